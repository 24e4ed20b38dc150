"""Where a scene's tables are: its files, as seen from the scene's own, and its pasted cells.

A table may be named by the scene or by any set of changes in it, so these work on plain values.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.scene.edits import plain
from engine.scene.scene import Scene


def places(raw: Any, name: str, owner: str = "") -> Iterator[tuple[dict[str, Any], str]]:
    """Each group and key that holds the setting `data.NAME`, whole or by a dotted key."""
    if isinstance(raw, list):
        for member in raw:
            yield from places(member, name)
    elif isinstance(raw, dict):
        for key, value in raw.items():
            if f".{owner}.{key}".endswith(f".data.{name}"):
                yield raw, key
            else:
                yield from places(value, name, key)


def table_files(scene: Scene) -> set[Path]:
    """The files that a scene reads, at any of its steps."""
    paths = (group[key] for group, key in places(plain(scene), "path"))
    return {Path(path) for path in paths if path and isinstance(path, str)}


def absolute(path: str, folder: Path | None = None) -> str:
    """A table's path as scenes hold it in memory. Links stay, unless ".." steps out of one."""
    found = Path()
    for part in (folder or Path()).absolute().joinpath(path).parts:
        if part == ".." and os.path.islink(found):  # noqa: PTH114 (Path raises for a bad name)
            found = Path(os.path.realpath(found))
        found = found.parent if part == ".." else found / part
    return str(found)


def located(path: str, folders: Sequence[Path]) -> str:
    """A table's path, from the first of the folders in which it is found.

    Format 1 wrote ".." without regard to links, so that reading is tried last.
    """
    tried = [absolute(path, folder) for folder in folders]
    tried.append(os.path.normpath(folders[-1].absolute() / path))
    return next(filter(os.path.exists, tried), tried[0])


def relative(path: str, folder: Path) -> str:
    """The shortest way from a folder to a table that holds however the folder is reached."""
    real = os.path.realpath
    # There is no relative path from one Windows drive to another.
    with contextlib.suppress(ValueError):
        table = Path(path)
        ways = [
            os.path.relpath(table, folder),
            os.path.relpath(Path(real(table.parent), table.name), real(folder)),
        ]
        right = [way for way in ways if real(folder / way) == real(table)]
        path = min(right, key=lambda way: len(Path(way).parts), default=path)
    return Path(path).as_posix()


def gather_pasted(raw: dict[str, Any]) -> list[str]:
    """Take the pasted tables out, each once, leaving in their places their numbers from 1."""
    numbers: dict[str, int] = {}
    for group, key in places(raw, "pasted"):
        if group[key] and isinstance(group[key], str):
            group[key] = numbers.setdefault(group[key], len(numbers) + 1)
    return list(numbers)


def spread_pasted(raw: dict[str, Any]) -> None:
    """Put a file's `[[pasted]]` tables where they are used. All uses of one share its memory."""
    try:
        numbered = dict(enumerate((entry["cells"] for entry in raw.pop("pasted", ())), 1))
    except (TypeError, KeyError):
        raise InputError('Each [[pasted]] table needs its text, as cells = "…".') from None
    shared: dict[str, str] = {}
    for group, key in places(raw, "pasted"):
        cells = group[key]
        if type(cells) is int:
            if cells not in numbered:
                raise InputError(f"There is no [[pasted]] table {cells}.", "data.pasted")
            cells = numbered[cells]
        group[key] = shared.setdefault(cells, cells) if isinstance(cells, str) else cells
