"""Spreadsheets: xlsx, xls and ods."""

import contextlib
import datetime
import io
import itertools
from collections.abc import Iterator
from typing import Any

import python_calamine as calamine

from engine.data.tables.arrow import texts
from engine.data.tables.cells import Cells, gather
from engine.data.tables.layout import HEAD_ROWS, Row, find_layout
from engine.data.tables.limits import MAX_DOCUMENT_BYTES, check_limit, check_shape
from engine.data.tables.names import Names
from engine.data.tables.numbers import decimal_mark
from engine.errors import InputError
from engine.scene.data.table import TableData
from engine.wording import exact_text, quoted

_COVER_CELLS = 5


def read_workbook(data: bytes, settings: TableData) -> Cells:
    check_limit(len(data), MAX_DOCUMENT_BYTES, "bytes in a workbook")
    notes: list[str] = []
    with _guarded("workbook"), calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        names = [s.name for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        if settings.sheet or len(names) == 1:
            name = Names(names, "sheet").find(settings.sheet or names[0], "data.sheet")
            sheet = _sheet(book, name)
        else:
            sheet, notes = _first_table(book, names)
    check_shape(sheet.height - 1, sheet.width)
    with _guarded(f"sheet {quoted(sheet.name)}"):
        cells = _cells(sheet, settings)
    cells.sheets = tuple(names)
    cells.notes += notes
    return cells


@contextlib.contextmanager
def _guarded(what: str) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in calamine is no Exception, and its class cannot be imported.
        if isinstance(error, OverflowError) or type(error).__name__ == "PanicException":
            cause = "has a cell that cannot be read, such as a date or time far out of range"
        elif not isinstance(error, calamine.CalamineError):
            raise
        elif "Cell limit" in str(error):
            cause = "is too large, perhaps through a stray cell far from the table"
        else:
            cause = "is damaged, cut off or locked"
        raise InputError(f"The {what} {cause} ({error!s:.100}).", "data.path") from None


def _cells(sheet: calamine.CalamineSheet, settings: TableData) -> Cells:
    # Stored numbers are written with the decimal mark of those that were typed as text.
    typed = {cell.strip() for row in sheet.iter_rows() for cell in row if type(cell) is str}
    decimal = decimal_mark([texts(sorted(typed))], settings)
    mark = "," if decimal == "comma" else "."
    cells = gather(_rows(sheet, mark), find_layout(_rows(sheet, mark), settings), settings)
    cells.found |= {"sheet": sheet.name, "decimal": decimal}
    return cells


def _sheet(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    with _guarded(f"sheet {quoted(name)}"):
        try:
            return book.get_sheet_by_name(name, load_merged_cells=True)
        except calamine.MergedCellsNotSupported:
            return book.get_sheet_by_name(name, load_merged_cells=False)


def _first_table(
    book: calamine.CalamineWorkbook, names: list[str]
) -> tuple[calamine.CalamineSheet, list[str]]:
    """The first sheet that is not just a cover or notes, and why any others could not be read."""
    sized: list[tuple[calamine.CalamineSheet, float]] = []
    failures: list[str] = []
    for name in names:
        try:
            with _guarded(f"sheet {quoted(name)}"):
                sized.append((sheet := _sheet(book, name), _size(sheet)))
        except InputError as error:
            failures.append(str(error))
    largest = max((size for _, size in sized), default=0)
    if not largest or (failures and largest < _COVER_CELLS):
        raise InputError(next(iter(failures), "The table is empty."), "data.path")
    return next(sheet for sheet, size in sized if size > largest / 3), failures


def _size(sheet: calamine.CalamineSheet) -> float:
    """The area of the cells above the first long gap, below which there are only strays."""
    rows = itertools.islice(sheet.iter_rows(), sheet.start[0] if sheet.start else 0, None)
    height = width = 0
    while any(filled := [len(r) - r.count("") for r in itertools.islice(rows, HEAD_ROWS)]):
        height, width = height + sum(map(bool, filled)), max(width, *filled)
    return height * (width - 0.9)


def _rows(sheet: calamine.CalamineSheet, mark: str) -> Iterator[Row]:
    """A cell that is merged downwards holds for each of its rows."""
    margin = sheet.start[1] if sheet.start else 0
    merged: dict[int, list[tuple[int, int]]] = {}
    with contextlib.suppress(calamine.MergedCellsNotSupported):  # In ods.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            if 0 <= left - margin < sheet.width:
                merged.setdefault(top, []).append((left - margin, bottom))
    running: list[tuple[int, int, str]] = []
    for index, values in enumerate(sheet.iter_rows()):
        cells = [_written(value, mark) for value in values]
        running += [(at, bottom, cells[at]) for at, bottom in merged.get(index, ())]
        running = [merge for merge in running if merge[1] >= index]
        for at, _, text in running:
            cells[at] = text
        yield Row(index + 1, cells)


def _written(cell: Any, mark: str) -> str:
    if isinstance(cell, float):
        return exact_text(cell).replace(".", mark)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.timedelta):
        return _written(cell.total_seconds() / 3600, mark)
    return str(cell)
