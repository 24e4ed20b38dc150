"""Where an export may go. Importing this does not import matplotlib."""

import os
from pathlib import Path

from engine.errors import InputError
from engine.export.request import SUFFIXES, Request
from engine.scene.atomic import check_replaceable
from engine.scene.table_sources import table_files

ROWS_SUFFIX = ".rows.csv"


def inputs_of(request: Request) -> set[Path]:
    return {*request.sources, *table_files(request.scene)}


def writes_rows(request: Request, suffix: str) -> bool:
    """Whether a second file goes beside the one that is named: the rows that a script loads."""
    return suffix.lower() == ".py" and request.scripted.data.kind == "table"


def check_destination(request: Request, path: Path) -> None:
    """Refuse, before any work is done, an export that cannot be written or would cost an input."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot tell what to write to {path}. End it in {', '.join(SUFFIXES)}.")
    if not os.path.isdir(path.parent):  # noqa: PTH112 (Path raises for a name that is too long)
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    inputs = inputs_of(request)
    check_replaceable(path, inputs)
    if writes_rows(request, path.suffix):
        try:
            check_replaceable(path.with_suffix(ROWS_SUFFIX), inputs)
        except InputError as error:
            raise InputError(f"The script's rows go in a file beside it. {error}") from None
