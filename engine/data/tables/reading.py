"""From a source to its cells. A file's format is told by its content, never by its name.

Each reader is imported only when it is needed.
"""

import re
from pathlib import Path

from engine.data.tables.archives import unpacked
from engine.data.tables.cells import Cells
from engine.data.tables.limits import MAX_PASTED_CHARACTERS, check_limit
from engine.data.tables.text import ASSUMED_CODE_PAGE, code_page_note, decoded, read_text
from engine.errors import InputError
from engine.scene.data.table import TableData

_SIGNATURES = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1\x15",
    "Stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "SPSS": rb"\$FL[23]@",
    "SAS": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
}
_UNREADABLE = {
    "R data": rb"RD[ABX]\d\n|X\n\0\0\0",
    "HDF5": rb"\x89HDF",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "a NumPy array": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05][\x95c\]}(]",
    "a web page": rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|table)[\s>]",
    "XML": rb"(?:\xef\xbb\xbf)?\s*<\?xml",
    "rich text": rb"\{\\rtf",
    "a Git LFS pointer to a file that was not fetched": rb"version https://git-lfs",
}
"""Beside these, the detector of encodings knows the common binary formats by name."""
_ARFF = rb"(?i)(?:\xef\xbb\xbf)?(?:\s|%[^\n]*+)*+@relation\s"
_JSON = rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*(?:"[^\n]*?"\s*:|\})|\[\s*[\[{\]])'


def read_cells(settings: TableData) -> Cells:
    if settings.bundled:
        from engine.data.tables.columnar import read_bundled

        return read_bundled(settings.bundled, settings)
    if settings.pasted:
        check_limit(len(settings.pasted), MAX_PASTED_CHARACTERS, "pasted characters")
        return _read_written(settings.pasted.encode(errors="replace"), settings)
    try:
        data = Path(settings.path).read_bytes()
    except OSError as error:
        message = f"{settings.source_name} cannot be read: {error.strerror}."
        raise InputError(message, "data.path") from None
    data = unpacked(data)
    if other := _format(data, _UNREADABLE):
        raise InputError(f"The file is {other}. Save its table as CSV.", "data.path")
    match _format(data, _SIGNATURES):
        case "workbook":
            from engine.data.tables.workbook import read_workbook

            return read_workbook(data, settings)
        case "Parquet":
            from engine.data.tables.columnar import read_parquet

            return read_parquet(data, settings)
        case str(program):
            from engine.data.tables.frames import read_statistical

            return read_statistical(data, program, settings)
    data, encoding = decoded(data, settings.encoding)
    cells = _read_written(data, settings)
    cells.found["encoding"] = encoding
    if settings.encoding == "auto" and encoding == ASSUMED_CODE_PAGE:
        cells.notes.append(code_page_note(data))
    return cells


def _read_written(data: bytes, settings: TableData) -> Cells:
    """The cells in UTF-8 text. A separator, if given, says that it is neither ARFF nor JSON."""
    kind = _format(data, {"ARFF": _ARFF, "JSON": _JSON})
    if kind is None or settings.separator != "auto":
        return read_text(data, settings)
    from engine.data.tables.frames import read_arff, read_json

    return (read_arff if kind == "ARFF" else read_json)(data, settings)


def _format(data: bytes, signatures: dict[str, bytes]) -> str | None:
    return next((name for name, start in signatures.items() if re.match(start, data)), None)
