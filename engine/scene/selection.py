"""The selected rows, which light up in every panel. The first is the subject of those that ask.

They are held as text, such as "17, 3, 240-300": one object that edits and undo steps share, where a
list of half a million numbers would be checked again on every move of a slider.
"""

import functools
import re
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from engine.arrays import Ints
from engine.scene.dotted import Changes
from engine.scene.limits import MAX_ROWS
from engine.scene.panel_settings import PanelSettings
from engine.scene.probes import FollowingSettings

_ROWS = re.compile(r"(?:[ ,]*+[0-9]{1,12}+(?:-[1-9][0-9]{0,11}+)?+(?![0-9]))*+[ ,]*")
_MOST_IN_ORDER = 5_000
"""Of more rows, only the subject keeps its place, so that the others can be written as ranges."""


@functools.lru_cache(maxsize=4)
def selected_numbers(selection: str) -> Ints:
    problem = f'must be row numbers, such as "17, 3, 40-60": {selection!r:.60}'
    if not _ROWS.fullmatch(selection):
        raise ValueError(problem)
    # The end of a range is read as a negative number, and stands for the rows after its start.
    read = np.fromstring(selection.replace(",", " ").replace("-", " -").strip(), np.int64, sep=" ")
    counts = np.where(read < 0, -read - np.roll(read, 1), 1)
    if (counts < 0).any() or counts.sum(dtype=float) > MAX_ROWS:
        raise ValueError(f"must be rising ranges, of {MAX_ROWS:,} rows at most: {selection!r:.60}")
    return np.repeat(abs(read) - counts.cumsum(), counts) + np.arange(1, counts.sum() + 1)


def _written(numbers: Sequence[int] | Ints) -> str:
    if len(numbers) <= _MOST_IN_ORDER:
        return ", ".join(map(str, numbers))
    rest = np.sort(numbers[1:])
    is_next = np.diff(rest) == 1
    follows, is_followed = np.append(False, is_next), np.append(is_next, False)
    ends = np.where(follows, -rest, rest)[~(follows & is_followed)]
    return f"{numbers[0]}, " + str(ends.tolist())[1:-1].replace(", -", "-")


def _as_text(given: Any) -> str:
    text = ", ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    selected_numbers(text)
    return text


Selection = Annotated[str, BeforeValidator(_as_text)]


def selecting(panels: dict[str, PanelSettings], numbers: Sequence[int] | Ints) -> Changes:
    """The edit that selects these rows, and has the panels let go of rows of their own."""
    following = [name for name, it in panels.items() if isinstance(it, FollowingSettings)]
    text = _written(numbers)
    return {"selection": text} | {f"panels.{name}.row": None for name in following if text}


def toggled(selection: str, numbers: Sequence[int] | Ints) -> Ints:
    """The selection with these rows first, or without them if it has them all already."""
    selected = selected_numbers(selection)
    rest = selected[~np.isin(selected, numbers)]
    return rest if np.isin(numbers, selected).all() else np.concatenate([numbers, rest])
