"""Where in the first rows of a file the table begins: past titles, at a header, after units."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.data.tables.markers import NUMBER_MARKERS
from engine.errors import InputError
from engine.scene.data.table import TableData
from engine.wording import quoted

HEAD_ROWS = 120
"""How many rows the guesses look at."""

_JUDGED_COLUMNS = 60
_NUMERIC = re.compile(r"[^\w#]{0,4}\d[\d\W]*(?:[eET][\d\W]+)?(?: ?[^\W\d]{1,3})?")
_PLAIN = re.compile(r"-?[0-9]+\.?[0-9]*")
_MOST_DESCRIPTIVE = 3
_TYPE_OR_ROLE = re.compile(
    r"(?i)[cdimstw]|discrete|continuous|nominal|ordinal|binary|categor(?:y|ical)|factor|string|str"
    r"|text|char(?:acter)?|object|numeric|number|real|double|(?:int|float)\d*|integer|bool(?:ean)?"
    r"|logical|date|time|class|target|label|meta|ignore|weight|feature|input|output|id|<\w+>"
    r"|(?:open-ended )?response|\{.*\}"
)
_RULE = re.compile(r"[-=+:| ]*(?:---|===)[-=+:| ]*|```\w*")


class Row(NamedTuple):
    """Cells, and the line of the file or row of the sheet on which they start."""

    line: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in map(str.strip, self.cells) if cell]

    @property
    def is_decoration(self) -> bool:
        """Whether it is empty, or only a ruled line."""
        return all(_RULE.fullmatch(cell) for cell in map(str.strip, self.cells) if cell)

    @property
    def is_technical(self) -> bool:
        """Whether every cell could be a column's type or role."""
        return all(map(_TYPE_OR_ROLE.fullmatch, self.filled))

    @property
    def quotation(self) -> str:
        return quoted(", ".join(self.filled[:20]))


@dataclass(frozen=True)
class TableLayout:
    header: Row
    """On line 0, with empty cells, if the table has none."""
    first_line: int
    above: tuple[Row, ...]
    """The other rows before the data."""


def find_layout(all_rows: Iterable[Row], settings: TableData) -> TableLayout:
    """Guess what the settings leave open. Raises InputError if there are no cells."""
    count = HEAD_ROWS + (0 if settings.header == "auto" else settings.header)
    rows = [row for row in itertools.islice(all_rows, count) if not row.is_decoration]
    if not rows:
        raise InputError("The table is empty.", "data.path")
    body = _Body(rows)
    header = _guess_header(rows, body) if settings.header == "auto" else _at(rows, settings.header)
    if header is None:
        start = next(row for row in rows if body.is_full(row))
        header, below = Row(0, [""] * body.width), [row for row in rows if row.line >= start.line]
    else:
        below = [row for row in rows if row.line > header.line]
    if settings.first_line != "auto":
        first_line = max(settings.first_line, header.line + 1)
    elif below:
        first_line = below[_descriptive_rows(below, body) if header.line else 0].line
    else:
        first_line = header.line + 1
    above = tuple(row for row in rows if row.line < first_line and row.line != header.line)
    data = [row for row in below if row.line >= first_line]
    return TableLayout(_covering(header, data), first_line, above)


def _descriptive_rows(below: Sequence[Row], body: "_Body") -> int:
    """How many of the rows below a header give the columns' units, types, roles or wording."""
    count = 0
    for at, row in enumerate(below[:-1][:_MOST_DESCRIPTIVE]):
        # Below the first, a row that repeats one word is data with gaps.
        is_units = body.is_units(row) and (at == 0 or (count == at and len(set(row.filled)) > 1))
        if is_units or _describes(row, below[at + 1 :], body):
            count = at + 1
        elif not row.is_technical and not any(" " in cell for cell in row.filled):
            break
    return count


def _describes(row: Row, data: Sequence[Row], body: "_Body") -> bool:
    """Whether a row is foreign to its columns, and either names types or is wordier than they."""
    later = data[_MOST_DESCRIPTIVE - 1 :] if len(data) > 2 * _MOST_DESCRIPTIVE else data
    pairs = [
        (cell, [_cell(other, at) for other in later])
        for at in body.columns
        if (cell := _cell(row, at)) not in NUMBER_MARKERS
    ]
    if not pairs or not all(body.words(row)) or any(cell in cells for cell, cells in pairs):
        return False
    if row.is_technical:
        # Among other single letters, c and d are levels.
        is_letters = all(len(cell) == 1 for cell, _ in pairs)
        return not is_letters or len(pairs) > 2 or any(len(max(c, key=len)) > 1 for _, c in pairs)
    asked = [cell.endswith("?") and "?" not in cells[-1] for cell, cells in pairs]
    wordier = [
        len(cell) > max(map(len, cells)) + 2 or cell.count(" ") > 1
        for cell, cells in pairs
        if len(set(cells)) <= len(cells) / 2
    ]
    return sum(asked) > max(1, len(asked) / 2) or sum(wordier) > max(1, len(wordier) / 2)


class _Body:
    """What the data looks like, judged by the later half of the first rows."""

    def __init__(self, rows: Sequence[Row]) -> None:
        later = rows[len(rows) // 2 :]
        self.fill = sorted(len(row.filled) for row in later)[len(later) // 2]
        self.width = sorted(len(row.cells) for row in later)[len(later) // 2]
        self.widest = max(len(row.cells) for row in later)
        self.first_line, self.last = later[0].line, later[-1]
        edge = _JUDGED_COLUMNS // 2
        places = [at for at in range(self.width) if at < edge or at >= self.width - edge]
        self.columns = {at: [_cell(row, at) for row in later] for at in places}
        self.numeric = [
            at
            for at, cells in self.columns.items()
            if (known := [cell for cell in cells if cell not in NUMBER_MARKERS])
            and sum(map(_is_numeric, known)) > 0.6 * len(known)
        ]
        self.with_units = {
            at
            for at in self.numeric
            if any(_is_numeric(cell) and cell[-1].isalpha() for cell in self.columns[at])
        }

    def is_full(self, row: Row) -> bool:
        # R and pandas leave the cell above their row names empty.
        lacks_corner = len(row.cells) == self.width == 2 and not row.cells[0]
        return len(row.filled) + lacks_corner > self.fill / 2

    def words(self, row: Row) -> list[bool]:
        """For each cell in a numeric column that says anything: whether it is no number."""
        return [
            not _is_numeric(cell) or (cell[-1].isalpha() and at not in self.with_units)
            for at in self.numeric
            if (cell := _cell(row, at)) not in NUMBER_MARKERS
        ]

    def is_data(self, row: Row) -> bool:
        words = self.words(row)
        return self.is_full(row) and sum(words) < len(words) / 2

    def is_units(self, row: Row) -> bool:
        words = self.words(row)
        return bool(words) and all(words) and not self.shares_a_label(row)

    def shares_a_label(self, row: Row) -> bool:
        """Whether it has a category in common with the data, and so is data, however odd."""
        own = row.line >= self.first_line
        return any(
            cells.count(cell) > own
            for at, cells in self.columns.items()
            if at not in self.numeric and (cell := _cell(row, at)) not in NUMBER_MARKERS
        )

    def could_name(self, row: Row) -> bool:
        """Whether a row with no words above numbers is a header all the same."""
        if _is_scale(row) and not _is_scale(self.last):
            return True
        labels = {at: _cell(row, at) for at in self.columns if at not in self.numeric}
        strangers = [it not in self.columns[at] for at, it in labels.items() if it[:1].isalpha()]
        return sum(strangers) > len(strangers) / 2 and not self.shares_its_numbers(row)

    def shares_its_numbers(self, row: Row) -> bool:
        """Whether its numbers lie among the data's, and do not go up as the names of columns do."""
        own, near = [], []
        for at in self.numeric:
            values = [float(cell) for cell in self.columns[at] if _PLAIN.fullmatch(cell)]
            if values and _PLAIN.fullmatch(cell := _cell(row, at)):
                own.append(float(cell))
                reach = max(values) - min(values)
                near.append(min(values) - reach <= own[-1] <= max(values) + reach)
        steps = [b - a for a, b in itertools.pairwise(own)]
        goes_up = steps == [1] or (len(steps) > 1 and all(s > 0 and s.is_integer() for s in steps))
        return sum(near) > len(near) / 2 and not goes_up


def _guess_header(rows: Sequence[Row], body: _Body) -> Row | None:
    full = [row for row in rows if body.is_full(row)]
    if not body.numeric:
        widest = max(len(row.filled) for row in full[:10])
        first = next(row for row in full if len(row.filled) >= widest - (widest > 2))
        rest = [row for row in rows if row.line > first.line]
        is_typed = any(row.is_technical for row in rest[: _descriptive_rows(rest, body)])
        return first if len(full) < 3 or is_typed or body.could_name(first) else None
    # One line of numbers may be part of a title. The data starts where several follow each other.
    is_data = [body.is_data(row) for row in full]
    start = next((at for at in range(len(full)) if all(is_data[at : at + 3])), len(full))
    named = [row for row in full[:start] if any(body.words(row)) and not body.is_data(row)]
    named = [row for row in named if row is full[0] or not body.shares_a_label(row)]
    named = [row for row in named if len(row.filled) <= body.widest] or named
    if named:
        # Types come below names, though a header may itself be made of such words.
        fullest = max(named, key=lambda row: len(row.filled))
        named = [row for row in named if row.line <= fullest.line or not row.is_technical]
        best = max(map(_naming_power, named))
        rivals = [row for row in named if _naming_power(row) == best]
        # Of equals, the first that has units or plain data right below it.
        plain = (r for r in full if body.shares_a_label(r) or all(map(_is_numeric, r.filled)))
        below = {row.line for row in (*plain, rivals[-1])}
        return next((row for row in rivals if row.line + 1 in below), rivals[-1])
    first = full[0]
    return first if any(body.words(first)) or body.could_name(first) else None


def _is_scale(row: Row) -> bool:
    """Whether its numbers go in even steps, as in a header of years, wavelengths or 0, 1, 2."""
    numbers = [float(cell) for cell in row.filled if re.fullmatch(r"[0-9]+(\.[0-9]+)?", cell)]
    steps = {round(b - a, 6) for a, b in itertools.pairwise(numbers)}
    are_years = all(number.is_integer() and 1800 < number < 2100 for number in numbers)
    is_telling = are_years or len(numbers) > 4 or numbers[:3] == [0, 1, 2]
    return is_telling and len(steps) == 1 and steps != {0}


def _naming_power(row: Row) -> float:
    """Headers have many different names. Comments, labels of details and numbers count less."""
    cells = row.filled
    is_remark = cells[0].startswith(("#", "sep=")) or cells[0].endswith(":")
    names = [cell for cell in cells if not _is_numeric(cell) and cell not in NUMBER_MARKERS]
    return (len(names) + len(set(names))) / 2 + (len(cells) - len(names)) / 2 - 0.75 * is_remark


def _at(rows: Sequence[Row], line: int) -> Row | None:
    found = next((row for row in rows if row.line == line), None)
    if line and found is None:
        raise InputError(f"Line {line} holds no names, so it cannot be the header.", "data.header")
    return found


def _covering(header: Row, data: Sequence[Row]) -> Row:
    """The header with a cell for every column."""
    cells = list(header.cells)
    if len(cells) > 1 and cells[0].strip() == "#" and data and len(data[0].cells) < len(cells):
        cells = cells[1:]
    # R writes no header above its row names.
    one_longer = len(cells) > 1 and all(len(row.cells) == len(cells) + 1 for row in data)
    if one_longer and any(row.cells[-1].strip() for row in data) and _have_row_names(data):
        cells.insert(0, "")
    return Row(header.line, cells)


def _have_row_names(data: Sequence[Row]) -> bool:
    """Names or a count from 1, and so not the whole parts of numbers with decimal commas."""
    firsts = [row.cells[0].strip() for row in data]
    are_unique = len(set(firsts)) == len(firsts)
    return are_unique and (firsts[:2] == ["1", "2"] or not any(map(_is_numeric, firsts)))


def _cell(row: Row, at: int) -> str:
    return row.cells[at].strip() if at < len(row.cells) else ""


def _is_numeric(cell: str) -> bool:
    """Roughly: whether it is a number, an amount or a date."""
    return len(cell) < 60 and bool(_NUMERIC.fullmatch(cell))
