"""A file, read once into typed columns and kept for as long as it does not change."""

import functools
import os
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.data.dataset import ColumnKind, fingerprint_of
from engine.data.tables.cells import Cells
from engine.data.tables.fields import Field, FieldReader
from engine.data.tables.layout import Row
from engine.data.tables.limits import MAX_FILE_BYTES, check_limit
from engine.data.tables.names import Names, is_unnamed
from engine.data.tables.reading import read_cells
from engine.errors import InputError, TableNotFound
from engine.scene.atomic import stamp_of
from engine.scene.data.table import TableData
from engine.wording import listed, quoted, tidied

TYPE_SETTINGS: dict[ColumnKind, str] = {
    "number": "numbers",
    "date": "dates",
    "category": "categories",
}
"""The setting that lists the columns of each type."""

_NOT_ABOUT_READING = ("target", "task", "ignore", "keep", "holdout", "split", "group")
_THREADED_ROWS = 20_000
_reading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Table:
    fingerprint: str
    fields: dict[str, Field]
    lines: Ints
    """Where each row is in the file."""
    found: dict[str, Any]
    """The value that each setting which applies had in effect; None if it is still open."""
    notes: tuple[str, ...]
    above: tuple[Row, ...]
    """Titles and the like, which are neither the header nor data."""
    sheets: tuple[str, ...]


def read_table(settings: TableData) -> Table:
    """Raises TableNotFound if it has moved, and InputError if it cannot be read."""
    defaults = {name: TableData.model_fields[name].default for name in _NOT_ABOUT_READING}
    reading = settings.model_copy(update=defaults)
    with _reading:
        table = _read(reading, _stamp(settings))
        if line := _line_naming_target(table, settings):
            table = _read(reading.model_copy(update={"header": line}), _stamp(settings))
    return table


def _line_naming_target(table: Table, settings: TableData) -> int | None:
    """A target that is in another row than the guessed header shows which row is the header."""
    target = settings.target
    if not target or settings.header != "auto" or Names(list(table.fields)).meant(target):
        return None
    rows = list(table.above)
    if table.found.get("header") == 0 and len(table.lines):
        rows.append(Row(int(table.lines[0]), [f.first_cells[0] for f in table.fields.values()]))
    naming = (row for row in rows if len(row.filled) > 1 and target in map(tidied, row.cells))
    return next((row.line for row in naming), None)


def _stamp(settings: TableData) -> tuple[int, ...]:
    """Something that changes whenever the file does."""
    if settings.bundled or settings.pasted:
        return ()
    if not settings.path:
        lost = "This figure was made from pasted cells, which it does not carry. Paste them again."
        raise TableNotFound(lost if settings.sha256 else "Choose a table to open.", "data.path")
    try:
        status = Path(settings.path).stat()
    except (OSError, ValueError):
        raise TableNotFound(f"The table {settings.path} was not found.", "data.path") from None
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{settings.path} is not a file.", "data.path")
    check_limit(status.st_size, MAX_FILE_BYTES, "bytes")
    return stamp_of(Path(settings.path))


@functools.lru_cache(maxsize=2)
def _read(settings: TableData, stamp: tuple[int, ...]) -> Table:
    if settings.sha256 and not settings.bundled and settings.sha256 != settings.content_hash():
        raise TableNotFound(
            f"The content of {settings.source_name} is not what this figure was made from. "
            'To use it anyway, set data.sha256 to "".',
            "data.path",
        )
    cells = read_cells(settings)
    fields = _fields(cells, settings)
    cells.columns.clear()
    pa.default_memory_pool().release_unused()
    found = dict(cells.found)
    if orders := [field.orders for field in fields if field.orders]:
        found["date_order"] = orders[0][0] if len(orders[0]) == 1 else None
    found["missing"] = tuple(sorted({marker for field in fields for marker in field.markers}))
    # Separators at the ends of lines, and the margins of a sheet, are no columns.
    fields = [f for f in fields if not is_unnamed(f.name) or not np.isnan(f.values).all()]
    return Table(
        fingerprint_of(settings, stamp),
        {field.name: field for field in fields},
        cells.lines,
        found,
        (*_guesses(found, fields, settings), *cells.notes),
        cells.above,
        cells.sheets,
    )


def _fields(cells: Cells, settings: TableData) -> list[Field]:
    names = Names(cells.names)
    kinds: dict[str, ColumnKind] = dict.fromkeys(cells.categories, "category")
    kinds |= {
        name: kind
        for kind, key in TYPE_SETTINGS.items()
        for name in names.find_all(getattr(settings, key), f"data.{key}")
    }
    reader = FieldReader(settings, cells.lines, cells.found["decimal"])
    # A lesson's steps share this list whatever their tables, so a name may fit no column.
    verbatim = {name for given in settings.verbatim for name in names.meant(given)}

    def read(at: int) -> Field:
        name = cells.names[at]
        own = replace(reader, verbatim=name in verbatim or "*" in settings.verbatim)
        return own.read(name, cells.columns[at], kinds.get(name))

    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        each = pool.map if len(cells.lines) >= _THREADED_ROWS else map
        fields = list(each(read, range(len(cells.names))))
    # One column of dates can settle the order of another.
    settled = {field.orders[0] for field in fields if len(field.orders) == 1}
    if len(settled) == 1:
        reader = replace(reader, date_order=settled.pop())
        fields = [read(at) if len(f.orders) > 1 else f for at, f in enumerate(fields)]
    return fields


def _guesses(found: dict[str, Any], fields: list[Field], settings: TableData) -> list[str]:
    phrases = {
        "format": f"format {found.get('format')}",
        "sheet": f"sheet {quoted(found.get('sheet', ''))}",
        "encoding": f"encoding {found.get('encoding')}",
        "separator": f"separator {found.get('separator')}",
        "header": f"header on line {found['header']}" if found.get("header") else "no header",
        "decimal": f"decimal {found['decimal']}",
        "date_order": f"date order {found.get('date_order')}",
    }
    guessed = [
        phrase
        for name, phrase in phrases.items()
        if found.get(name) is not None and getattr(settings, name, "") in ("auto", "")
    ]
    notes = [f"Guessed: {', '.join(guessed)}."] if guessed and not settings.bundled else []
    for marker in found["missing"]:
        columns = [field.name for field in fields if marker in field.markers]
        notes.append(f"{quoted(marker)} is taken as missing in {listed(columns)} (data.missing).")
    for unit in sorted({field.unit for field in fields} - {""}):
        columns = [field.name for field in fields if field.unit == unit]
        notes.append(f"The numbers in {listed(columns)} are read without their {quoted(unit)}.")
    for kind, plural in TYPE_SETTINGS.items():
        if columns := [field.name for field in fields if field.kind == kind]:
            notes.append(f"Read as {plural}: {listed(columns)}.")
    return notes
