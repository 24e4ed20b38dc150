"""How large a table may be."""

from engine.errors import InputError
from engine.scene.limits import MAX_CELLS, MAX_FEATURES, MAX_ROWS

MAX_COLUMNS = MAX_FEATURES
MAX_CLASSES = 500
MAX_FILE_BYTES = 1_000_000_000
MAX_WORKBOOK_BYTES = 200_000_000
MAX_PASTED_CHARACTERS = 5_000_000


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"The table has {count:,} {what}; the limit is {limit:,}.", "data.path")


def check_shape(rows: int, columns: int) -> None:
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(columns, MAX_COLUMNS, "columns")
    check_limit(rows * columns, MAX_CELLS, "cells")
