"""A table that a figure offers in place of plots. Its cells are worked out only when asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import ColumnKind
from engine.wording import exact_text

LINE_EMS = 1.65
PADDING_EMS = 0.35
"""On each side of a cell."""
BAR_OPACITY = 0.24


@dataclass(frozen=True, eq=False)
class ListedColumn:
    """Values are as in a Dataset: a number, a level's index or seconds since 1970, or NaN."""

    name: str
    """Unique in its listing: what it is sorted by, and called in a CSV."""
    values: Callable[[Ints], Floats]
    """Of the rows at these places."""
    text: Callable[[float], str] = exact_text
    kind: ColumnKind = "number"
    levels: Any = None
    """A category's, as an Arrow array."""
    flush_left: bool = False
    heading: tuple[str, str] = ("", "")
    """Two lines."""
    help: str = ""
    colour: str | None = None
    """Of its heading and its bars."""
    width: float = 4.0
    """In ems."""
    full_bar: float = 0.0
    """If given, a bar behind each value shows its size, and the column is sorted by size."""

    def texts(self, values: Floats) -> list[str]:
        """One line for each, and a gap is empty."""
        return [" ".join(self.text(it).split()) if it == it else "" for it in values.tolist()]

    def bars(self, values: Floats) -> Floats:
        """Each one's share of the cell."""
        return np.nan_to_num(np.abs(values) / (self.full_bar or np.inf)).clip(0, 1)


@dataclass(frozen=True, eq=False)
class Listing:
    columns: tuple[ListedColumn, ...]
    numbers: Ints
    """Of the row at each place."""
    lines: Ints
    """The place of the row on each line."""
    exported: Callable[[], list[ListedColumn]]
    """The columns of its CSV."""
    query: object = None
    """Differs when the lines were asked for in another way, and so are read from the top again."""
