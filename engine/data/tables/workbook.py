"""Spreadsheets: xlsx, xls and ods."""

import datetime
import io
from collections.abc import Iterator
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
)

from engine.data.tables.arrow import texts
from engine.data.tables.cells import Cells, gather
from engine.data.tables.layout import Row, find_layout
from engine.data.tables.limits import MAX_WORKBOOK_BYTES, check_limit, check_shape
from engine.data.tables.names import Names
from engine.data.tables.numbers import decimal_mark
from engine.errors import InputError
from engine.scene.data.table import TableData
from engine.wording import exact_text


def read_workbook(data: bytes, settings: TableData) -> Cells:
    check_limit(len(data), MAX_WORKBOOK_BYTES, "bytes in a workbook")
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            names = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            wanted = (
                [Names(names, "sheet").find(settings.sheet, "data.sheet")]
                if settings.sheet
                else names
            )
            sheet = _first_table(_sheet(book, name) for name in wanted)
    except CalamineError as error:
        message = f"The workbook is damaged, cut off, locked or too large ({error})."
        raise InputError(message, "data.path") from None
    check_shape(sheet.height - 1, sheet.width)

    # Stored numbers are written with the decimal mark of those that were typed as text.
    typed = {cell.strip() for row in sheet.iter_rows() for cell in row if type(cell) is str}
    decimal = decimal_mark([texts(sorted(typed))], settings)
    mark = "," if decimal == "comma" else "."
    cells = gather(_rows(sheet, mark), find_layout(_rows(sheet, mark), settings), settings)
    cells.found |= {"sheet": sheet.name, "decimal": decimal}
    cells.sheets = tuple(names)
    return cells


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _first_table(sheets: Iterator[CalamineSheet]) -> CalamineSheet:
    """The first sheet that is not just a cover or some notes, beside the largest."""
    filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        raise InputError("The table is empty.", "data.path")
    sizes = [sheet.height * (sheet.width - 0.9) for sheet in filled]
    return next(sheet for sheet, size in zip(filled, sizes, strict=True) if size > max(sizes) / 3)


def _rows(sheet: CalamineSheet, mark: str) -> Iterator[Row]:
    """A cell that is merged downwards holds for each of its rows."""
    margin = sheet.start[1] if sheet.start else 0
    merged: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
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
