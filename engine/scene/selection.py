"""The selected rows, which light up in every panel. The first is the subject of those that ask.

They are held as text, such as "17, 3, 240": one object that edits and undo steps share, where a
list of half a million numbers would be checked again on every move of a slider.
"""

import functools
import re
from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from engine.arrays import Ints
from engine.scene.dotted import Changes
from engine.scene.panel_settings import PanelSettings
from engine.scene.probes import FollowingSettings


@functools.lru_cache(maxsize=4)
def selected_numbers(selection: str) -> Ints:
    if not re.fullmatch(r"(?:[ ,]*+[0-9]{1,12}+(?![0-9]))*+[ ,]*", selection):
        raise ValueError(f'must be row numbers, such as "17, 3": {selection!r:.60}')
    return np.array(selection.replace(",", " ").split(), np.int64)


def _as_text(given: Any) -> str:
    text = ", ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    selected_numbers(text)
    return text


Selection = Annotated[str, BeforeValidator(_as_text)]


def selecting(panels: dict[str, PanelSettings], numbers: Iterable[int]) -> Changes:
    """The edit that selects these rows, and has the panels let go of rows of their own."""
    following = [name for name, it in panels.items() if isinstance(it, FollowingSettings)]
    text = ", ".join(map(str, numbers))
    return {"selection": text} | {f"panels.{name}.row": None for name in following if text}


def toggled(selection: str, numbers: list[int]) -> list[int]:
    """The selection with these rows first, or without them if it has them all already."""
    selected = selected_numbers(selection)
    rest = selected[~np.isin(selected, numbers)].tolist()
    return rest if np.isin(numbers, selected).all() else numbers + rest
