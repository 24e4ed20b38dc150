"""A table as columns of text: what every format is brought to before anything is interpreted."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints
from engine.data.tables.arrow import Texts, chosen, matching, texts, to_numpy
from engine.data.tables.layout import Row, TableLayout
from engine.data.tables.limits import check_shape
from engine.data.tables.names import unique_names
from engine.errors import InputError
from engine.scene.data.table import TableData
from engine.wording import counted, tidied

_BATCH_CELLS = 100_000
_LABEL_COLUMNS = 3
_TOTAL = re.compile(r"(grand |sub-?)?totals?|sum|summe|gesamt|insgesamt|totale|totaal|average|mean")


@dataclass
class Cells:
    names: list[str]
    columns: list[Texts]
    lines: Ints
    """Where each row is in the file."""
    found: dict[str, Any] = field(default_factory=dict)
    """The value that each setting had in effect, guessed or not."""
    notes: list[str] = field(default_factory=list)
    above: tuple[Row, ...] = ()
    """Titles and the like, which are neither the header nor data."""
    sheets: tuple[str, ...] = ()
    categories: set[str] = field(default_factory=set)
    """The columns that the file itself declares as categories."""

    def row(self, index: int) -> Row:
        return Row(int(self.lines[index]), [column[index].as_py() for column in self.columns])

    def keep(self, flags: Flags) -> None:
        if not flags.all():
            self.lines = self.lines[flags]
            for at, column in enumerate(self.columns):
                self.columns[at] = chosen(column, flags)


def gather(rows: Iterable[Row], layout: TableLayout, settings: TableData) -> Cells:
    """Cells from rows of any length."""
    width = len(layout.header.cells)
    notes: list[str] = []
    last = np.inf if settings.last_line == "auto" else settings.last_line
    data = itertools.takewhile(lambda row: row.line <= last, rows)
    even = _evened((row for row in data if row.line >= layout.first_line), width, notes)
    parts: list[list[Texts]] = [[texts([])] for _ in range(width)]
    lines: list[int] = []
    while batch := list(itertools.islice(even, max(200, _BATCH_CELLS // width))):
        lines += [row.line for row in batch]
        check_shape(len(lines), width)
        for at, column in enumerate(zip(*(row.cells for row in batch), strict=True)):
            parts[at].append(texts(column))
    columns = [pa.concat_arrays(parts.pop(0)) for _ in range(width)]
    cells = trimmed(columns, np.array(lines, int), layout, settings)
    cells.notes += notes
    return cells


def trimmed(columns: list[Texts], lines: Ints, layout: TableLayout, settings: TableData) -> Cells:
    """Cells from even columns, without empty rows, repeats of the header and a foot."""
    header = layout.header
    for at, column in enumerate(columns):
        columns[at] = pc.utf8_trim_whitespace(column)
    cells = Cells(unique_names(header.cells), columns, lines, above=layout.above)
    cells.notes += [
        f"Line {row.line} ({row.quotation}) is not read as data (data.first_line)."
        for row in layout.above
        if row.line > header.line
    ][:3]
    cells.keep(~_rows_like(cells, [""] * len(columns)))
    if header.line and (repeats := _rows_like(cells, header.cells)).any():
        cells.notes.append(f"Dropped {counted(repeats.sum(), 'row')} repeating the header.")
        cells.keep(~repeats)
    if settings.last_line == "auto":
        _drop_foot(cells)
        _drop_subtotals(cells)
    else:
        cells.keep(cells.lines <= settings.last_line)
    last_line = int(cells.lines[-1]) if len(cells.lines) else layout.first_line
    cells.found |= {"header": header.line, "first_line": layout.first_line, "last_line": last_line}
    return cells


def _evened(rows: Iterable[Row], width: int, notes: list[str]) -> Iterator[Row]:
    short: list[int] = []
    for row in rows:
        count = len(row.cells)
        if count == width:
            yield row
        elif row.is_decoration or row.cells[0].startswith("# "):
            continue
        elif any(map(str.strip, row.cells[width:])):
            raise InputError(
                f"Line {row.line:,} has {count} cells, not {width}: {row.quotation}. "
                "Put quotes round cells that hold the separator, "
                "or set data.separator or data.header.",
                "data.separator",
            )
        else:
            if 1 < count < width:
                short.append(row.line)
            yield Row(row.line, [*row.cells[:width], *[""] * (width - count)])
    if short:
        notes.append(
            f"Too few cells in {counted(len(short), 'row')}, first on line {short[0]:,}: "
            "the last columns are taken as missing there."
        )


def _rows_like(cells: Cells, wanted: Sequence[str]) -> Flags:
    same = np.ones(len(cells.lines), bool)
    for column, cell in zip(cells.columns, wanted, strict=True):
        if not same.any():
            break
        same &= matching(column, f"^{re.escape(cell.strip())}$")
    return same


def _drop_foot(cells: Cells) -> None:
    """Drop the totals and remarks below the data."""
    end = len(cells.lines)
    while end > max(2, len(cells.lines) - 20) and _is_foot(cells, end - 1):
        end -= 1
    if end < len(cells.lines):
        row = cells.row(end)
        cells.notes.append(
            f"From line {row.line:,} ({row.quotation}) on, the rows look like totals or remarks, "
            "and are not read as data (data.last_line)."
        )
        cells.keep(np.arange(len(cells.lines)) < end)


def _is_foot(cells: Cells, index: int) -> bool:
    row = cells.row(index)
    label, *others = row.filled or [""]
    column = cells.columns[row.cells.index(label)]
    is_total = bool(_TOTAL.fullmatch(tidied(label).casefold().rstrip(":")))
    is_remark = not others and len(row.cells) > 2 and any(map(str.isalpha, label))
    return (is_total or is_remark) and matching(column, f"^{re.escape(label)}$").sum() == 1


def _drop_subtotals(cells: Cells) -> None:
    """Drop the totals among the data. An answer of "Average" has words beside it, or no gaps."""

    def gaps(column: Texts) -> Flags:
        return to_numpy(pc.binary_length(column)) == 0

    for labels in cells.columns[:_LABEL_COLUMNS]:
        totals = matching(labels, rf"(?i)(^| )({_TOTAL.pattern}):?$")
        if not 0 < totals.sum() <= len(totals) / 3:
            continue
        emptied = sum(
            it[totals].all() and it[~totals].mean() < 0.1 for it in map(gaps, cells.columns)
        )
        others = (chosen(it, totals) for it in cells.columns[_LABEL_COLUMNS:])
        if emptied > 1 and not any(matching(it, r"^\pL+( |$)").any() for it in others):
            row = cells.row(int(totals.argmax()))
            cells.notes.append(
                f"Dropped {counted(totals.sum(), 'row')} of totals, first on line {row.line:,} "
                f"({row.quotation}). To read them as data, set data.last_line."
            )
            cells.keep(~totals)
            return
