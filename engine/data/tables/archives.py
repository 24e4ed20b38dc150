"""A table inside a compressed file or an archive. Nothing is unpacked to disk."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from engine.data.tables import limits
from engine.data.tables.formats import TABLE_SUFFIXES
from engine.errors import InputError
from engine.wording import listed

_COMPRESSORS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\\(\xb5/\xfd": partial(pa.input_stream, compression="zstd"),
}
# Workbooks and other office documents are zip archives too.
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml", "xl/workbook.xml"}
_OTHER_DOCUMENT_PARTS = {"word/document.xml", "ppt/presentation.xml"}
_NO_TABLE = re.compile(r"(?i)^__MACOSX/|(?:^|/)(?:\.|read.?me|licen[cs]e)[^/]*$")
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError)
_MAX_LAYERS = 3
_CHUNK_BYTES = 2**26


def unpacked(data: bytes) -> bytes:
    """The file within, or the same bytes if they are not packed."""
    what = "workbook or zip archive" if data.startswith(b"PK") else "compressed file"
    with limits.as_damage(what, *_DAMAGE, zipfile.BadZipFile, tarfile.TarError):
        for _ in range(_MAX_LAYERS):
            if (opener := _opener(data)) is None:
                break
            data = _read(opener)
    return data


def _opener(data: bytes) -> Callable[[], Any] | None:
    if signature := next((start for start in _COMPRESSORS if re.match(start, data)), None):
        return lambda: _COMPRESSORS[signature](io.BytesIO(data))
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        archive = zipfile.ZipFile(io.BytesIO(data))
        sizes = {f.filename: f.file_size for f in archive.infolist() if not f.is_dir()}
        if _OTHER_DOCUMENT_PARTS & set(sizes) or b"opendocument.text" in data[:100]:
            raise InputError("The file is a text document or slides, not a table.", "data.path")
        if _WORKBOOK_PARTS.isdisjoint(sizes):
            return partial(archive.open, _only_table(sizes))
    if data.startswith((b"ustar\0", b"ustar  \0"), 257):
        tar = tarfile.TarFile(fileobj=io.BytesIO(data))
        return partial(tar.extractfile, _only_table({f.name: f.size for f in tar if f.isfile()}))
    return None


def _only_table(sizes: dict[str, int]) -> str:
    """The name of an archive's table. Beside any other table, a .txt is taken for its notes."""
    files = [name for name in sizes if not _NO_TABLE.search(name)]
    tables = [name for name in files if PurePosixPath(name).suffix.lower() in TABLE_SUFFIXES]
    tables = [name for name in tables if not name.lower().endswith(".txt")] or tables or files
    if len(tables) != 1:
        held = f"{listed(tables)}. Unpack the table that you want" if tables else "no table"
        raise InputError(f"The archive holds {held}.", "data.path")
    limits.check_limit(sizes[tables[0]], limits.MAX_FILE_BYTES, "bytes once unpacked")
    return tables[0]


def _read(opener: Callable[[], Any]) -> bytes:
    """A large file is measured first, so that one past the limit never fills the memory."""
    with opener() as stream:
        data = stream.read(_CHUNK_BYTES)
        size = len(data)
        while size <= limits.MAX_FILE_BYTES and (more := len(stream.read(_CHUNK_BYTES))):
            size += more
    limits.check_limit(size, limits.MAX_FILE_BYTES, "bytes or more once unpacked")
    if size == len(data):
        return data
    with opener() as stream:
        return stream.read(size)
