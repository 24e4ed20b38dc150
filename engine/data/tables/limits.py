"""How large a table may be, and what is said of a file that its library cannot read."""

import contextlib
from collections.abc import Iterator

from engine.errors import InputError
from engine.scene.limits import MAX_CELLS, MAX_FEATURES, MAX_ROWS

MAX_COLUMNS = MAX_FEATURES
MAX_CLASSES = 500
MAX_FILE_BYTES = 1_000_000_000
MAX_DOCUMENT_BYTES = 200_000_000
"""Of a workbook or a JSON document, which are parsed whole and take many times their size."""
MAX_PASTED_CHARACTERS = 5_000_000


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"The table has {count:,} {what}; the limit is {limit:,}.", "data.path")


def check_shape(rows: int, columns: int) -> None:
    check_limit(rows, MAX_ROWS, "rows")
    check_limit(columns, MAX_COLUMNS, "columns")
    check_limit(rows * columns, MAX_CELLS, "cells")


@contextlib.contextmanager
def as_damage(what: str, *failures: type[Exception]) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except failures as error:
        message = f"The {what} is damaged, cut off or locked ({str(error).rstrip('.'):.150})."
        raise InputError(message, "data.path") from None
