"""Text with columns: CSV, its relatives, and pasted cells."""

import codecs
import contextlib
import csv
import functools
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import get_args

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from engine.data.tables.cells import Cells, gather, trimmed
from engine.data.tables.layout import HEAD_ROWS, Row, TableLayout, find_layout
from engine.data.tables.limits import check_shape
from engine.data.tables.numbers import decimal_mark
from engine.errors import InputError
from engine.scene.data.table import Separator, TableData
from engine.wording import quoted

BULK_BYTES = 100_000
"""From this size on, regular files go through Arrow's parser."""

ASSUMED_CODE_PAGE = "cp1252"
"""A table has too few words to tell code pages apart, so only the commonest is a candidate."""

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_DELIMITERS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "gaps": "\t", "space": " "}
_SPACED_NUMBERS = re.compile(
    r'(?:^|\t) *(?![-+]?\d{1,3}(?: \d{3})+\b[.\d]*\t[^"])[-+.\d]+(?: +[-+.\d?]+)+ *\t'
)
"""Several numbers before a tab. With no quoted cell after it, 1 234 is one number."""
_ENCODING_BYTES = 16_000_000
_SAMPLE_CHARACTERS = 300_000


def decoded(data: bytes, encoding: str) -> tuple[bytes, str]:
    """A file's text as UTF-8, and the encoding that it was in."""
    if encoding == "auto":
        candidates = (*_ENCODINGS, ASSUMED_CODE_PAGE)
        guess = chardet.detect(data, max_bytes=_ENCODING_BYTES, include_encodings=candidates)
        if guess["encoding"] is None and guess["mime_type"] != "application/octet-stream":
            message = f"The file is of the type {guess['mime_type']}. Save its table as CSV."
            raise InputError(message, "data.path")
        if guess["encoding"] is None:
            raise InputError(
                "The file is binary, not a table. If it is text after all, set data.encoding.",
                "data.encoding",
            )
        encoding = guess["encoding"].replace("ascii", "utf-8")
    try:
        name = codecs.lookup(encoding).name
        return (data if name == "utf-8" and data.isascii() else data.decode(name).encode()), name
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"Line {line:,} is not {encoding} text. Set data.encoding to the file's own."
        raise InputError(message, "data.encoding") from None
    except (LookupError, ValueError):
        raise InputError(f'There is no text encoding "{encoding}".', "data.encoding") from None


def code_page_note(data: bytes) -> str:
    """Quotes a word of the text that depends on the assumed code page, for a reader to judge."""
    at = int((np.frombuffer(data, np.uint8) > 127).argmax())
    nearby = data[max(0, at - 20) : at + 40].decode(errors="ignore")
    word = next((word for word in re.split(r"[\n\r\t ,;|\"]", nearby) if not word.isascii()), "")
    return (
        f"The file does not name its encoding, and is read as Western European. If {quoted(word)} "
        "is garbled, set data.encoding: cp1250 is Central European, cp1251 Cyrillic, cp932 "
        "Japanese and gb18030 Chinese."
    )


def read_text(data: bytes, settings: TableData) -> Cells:
    """The cells in UTF-8 text."""
    ends_line = data.endswith((b"\n", b"\r"))
    line_count = (data.count(b"\n") or data.count(b"\r")) + (0 if ends_line else 1)
    check_shape(line_count - 1, 1)
    separator = _guess_separator(data) if settings.separator == "auto" else settings.separator
    layout = find_layout(_rows(_lines(data), separator), settings)
    check_shape(line_count - layout.first_line + 1, len(layout.header.cells))
    cells = _read_in_bulk(data, line_count, separator, layout, settings)
    if cells is None:
        rows = _rows(_lines(data), separator)
        if settings.last_line == "auto" and not settings.pasted:
            rows = _unless_cut_off(rows, layout, ends_line)
        cells = gather(rows, layout, settings)
    # Where commas part the columns, 1.234 has a decimal point unless other numbers say otherwise.
    decimal = decimal_mark(cells.columns, settings, "point" if separator == "comma" else None)
    cells.found |= {"separator": separator, "decimal": decimal}
    return cells


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")


def _rows(lines: Iterable[str], separator: Separator) -> Iterator[Row]:
    if separator == "space":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    elif separator == "gaps":
        lines = (re.sub(r"\s\s+", "\t", line.strip()) + "\n" for line in lines)
    parse = functools.partial(csv.reader, delimiter=_DELIMITERS[separator], skipinitialspace=True)
    # The extra line makes an unclosed quote on the last one run over, like any other.
    ahead, behind = itertools.tee(itertools.chain(lines, ["\n"]))
    reader = parse(ahead)
    line = 1
    with contextlib.suppress(csv.Error):
        for cells in reader:
            spanned = list(itertools.islice(behind, reader.line_num + 1 - line))
            if len(spanned) > 1:
                # A stray quote would swallow rows in silence, so these must be quoted properly.
                next(parse(spanned, strict=True))
            if cells:
                yield Row(line, cells)
            line = reader.line_num + 1
        return
    raise InputError(
        f"A cell on line {line:,} never ends: a closing quote is missing, or the file is cut off.",
        "data.path",
    )


def _guess_separator(data: bytes) -> Separator:
    """The one under which most rows are as long as the row before."""
    lines: list[str] = []
    size = 0
    for line in itertools.islice(_lines(data), HEAD_ROWS):
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(lines) > 10:
            break
        lines.append(line)

    def regularity(separator: Separator) -> tuple[float, int]:
        widths: list[int] = []
        with contextlib.suppress(InputError):
            rows = _rows(lines, separator)
            widths.extend(len(row.cells) for row in rows if not row.is_decoration)
        pairs = [a == b > 1 for a, b in itertools.pairwise(widths)] or [w > 1 for w in widths]
        # Spaces also occur inside cells, so they must part every row alike.
        weight = 0.4 if separator in ("space", "gaps") and not all(pairs) else 1
        return weight * sum(pairs), -list(_DELIMITERS).index(separator)

    best = max(get_args(Separator), key=regularity)
    if best == "tab" and regularity("space")[0] >= regularity("tab")[0]:
        # Spaces between numbers part columns too, whatever else does.
        best = "space" if all(map(_SPACED_NUMBERS.search, lines[1:][:10])) else best
    return best if regularity(best)[0] else "comma"


def _unless_cut_off(rows: Iterable[Row], layout: TableLayout, ends_line: bool) -> Iterator[Row]:
    """The same rows, but an InputError if only the last is short."""
    short = 0
    last = layout.header
    for row in rows:
        if row.line >= layout.first_line and not row.is_decoration:
            short += len(row.cells) < len(layout.header.cells)
            last = row
        yield row
    count, width = len(last.cells), len(layout.header.cells)
    is_remark = " " in last.cells[0].strip() and (count == 1 or ends_line)
    if short == 1 and count < width and not is_remark and (count > 1 or not ends_line):
        raise InputError(
            f"The file seems to be cut off: line {last.line:,} has {count} of {width} cells. "
            f"To read the rest, set data.last_line to {last.line - 1}.",
            "data.last_line",
        )


def _read_in_bulk(
    data: bytes, line_count: int, separator: Separator, layout: TableLayout, settings: TableData
) -> Cells | None:
    """A large file with one full row on each line, outside the GIL. None for any other file."""
    delimiter = _DELIMITERS[separator]
    if len(data) < BULK_BYTES or separator in ("space", "gaps"):
        return None
    if b'"' in data and (data.count(b'"') % 2 or f'{delimiter} "'.encode() in data):
        return None
    names = [str(at) for at in range(len(layout.header.cells))]
    above = layout.first_line - 1
    reading = pa.csv.ReadOptions(column_names=names, skip_rows=above, block_size=2**24)
    parsing = pa.csv.ParseOptions(
        delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
    )
    converting = pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    try:
        chunked = pa.csv.read_csv(pa.BufferReader(data), reading, parsing, converting).columns
    except pa.ArrowInvalid:
        return None
    lines = np.arange(layout.first_line, line_count + 1)
    if len(chunked[0]) != len(lines):
        return None
    columns = [chunked.pop(0).combine_chunks() for _ in names]
    return trimmed(columns, lines, layout, settings)
