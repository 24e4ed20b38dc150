"""Where panels go: a tree of splits, whose leaves are the panels' names."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from pydantic import model_validator

from engine.scene.settings import Settings

Node: TypeAlias = "Split | str"
Path = tuple[int, ...]
"""The way down to a node: the place of each part in its split."""

_PANEL_ASPECT = 1.3
"""The shape that the automatic rows aim for."""
_LARGEST_SIZE = 1_000_000


class Split(Settings):
    """Parts side by side, or one above another. Each is a panel's name or a further split."""

    across: tuple[Node, ...] = ()
    down: tuple[Node, ...] = ()
    sizes: tuple[int | float, ...] = ()
    """The parts' widths or heights, in proportion. With none they are equal."""

    @model_validator(mode="before")
    @classmethod
    def _check(cls, given: Any) -> Any:
        return _checked(given) if isinstance(given, dict) else given

    @property
    def parts(self) -> tuple[Node, ...]:
        return self.across or self.down

    @property
    def shares(self) -> list[float]:
        """The sizes as fractions of the whole."""
        sizes = self.sizes or (1,) * len(self.parts)
        return [size / sum(sizes) for size in sizes]


def _checked(given: dict[str, Any]) -> dict[str, Any]:
    """Checks inner splits too, since a union's own messages would name the wrong cause."""
    ways = [key for key, value in given.items() if key != "sizes" and value != ()]
    if ways not in (["across"], ["down"]):
        raise ValueError('must have "across" or "down" in each split, and perhaps "sizes"')
    parts, sizes = given[ways[0]], given.get("sizes", ())
    is_list = isinstance(parts, list | tuple) and len(parts) > 0
    if not is_list or not all(isinstance(part, str | dict | Split) for part in parts):
        raise ValueError(f'must list panels by name, or further splits, in "{ways[0]}"')
    is_list = isinstance(sizes, list | tuple) and len(sizes) in (0, len(parts))
    if not is_list or not all(type(n) in (int, float) and 0 < n <= _LARGEST_SIZE for n in sizes):
        raise ValueError(f'must give "sizes" a number above 0 for each of {len(parts)} parts')
    parts = [Split(**_checked(part)) if isinstance(part, dict) else part for part in parts]
    return {ways[0]: parts, "sizes": sizes}


class Cell(NamedTuple):
    """A rectangle, measured from the room's top left."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


def split_of(across: bool, sized: Sequence[tuple["Node | None", float]]) -> "Node | None":
    """A split in its simplest form: none within one that runs the same way, and none of one part.

    Sizes come out as percentages, to a tenth.
    """
    kept: list[tuple[Node, float]] = []
    for part, size in sized:
        if isinstance(part, Split) and bool(part.across) == across:
            kept += zip(part.parts, (size * share for share in part.shares), strict=True)
        elif part is not None:
            kept.append((part, size))
    if len(kept) < 2:
        return kept[0][0] if kept else None
    parts, sizes = zip(*kept, strict=True)
    percents = [max(round(100 * size / sum(sizes), 1), 1.0) for size in sizes]
    written = [int(percent) if percent.is_integer() else percent for percent in percents]
    return Split.model_validate(
        {"across" if across else "down": parts, "sizes": written if len(set(written)) > 1 else ()}
    )


def automatic(names: Sequence[str], aspect: float) -> "Node | None":
    """Panels in rows, for a room `aspect` times as wide as it is high."""
    return next(arrangements(names, aspect), None)


def arrangements(names: Sequence[str], aspect: float) -> "Iterator[Node | None]":
    """The panels in each number of rows, starting with what suits the room's shape best."""

    def in_rows(count: int) -> list[Sequence[str]]:
        ends = [len(names) * index // count for index in range(count + 1)]
        return [names[start:end] for start, end in itertools.pairwise(ends)]

    def misfit(rows: list[Sequence[str]]) -> float:
        shapes = (max(aspect, 0.01) * len(rows) / len(row) for row in rows for _ in row)
        uneven = len(rows[0]) != len(rows[-1])
        return sum(math.log(shape / _PANEL_ASPECT) ** 2 for shape in shapes) + 0.6 * uneven

    for rows in sorted(map(in_rows, range(1, len(names) + 1)), key=misfit):
        yield split_of(False, [(split_of(True, [(name, 1) for name in row]), 1) for row in rows])


def names_in(node: "Node | None") -> list[str]:
    """The panels in reading order."""
    if isinstance(node, Split):
        return [name for part in node.parts for name in names_in(part)]
    return [node] if node else []


def placed(node: "Node | None", cell: Cell, path: Path = ()) -> Iterator[tuple[Path, Node, Cell]]:
    """Every split and panel with its part of `cell`, each split before its parts."""
    if node is not None:
        yield path, node, cell
    if isinstance(node, Split):
        start, length = (cell.left, cell.width) if node.across else (cell.top, cell.height)
        edges = [start + length * share for share in itertools.accumulate(node.shares, initial=0)]
        for place, (low, high) in enumerate(itertools.pairwise(edges)):
            sides = {"left": low, "right": high} if node.across else {"top": low, "bottom": high}
            yield from placed(node.parts[place], cell._replace(**sides), (*path, place))


def panel_cells(node: "Node | None", width: float, height: float) -> dict[str, Cell]:
    """Each panel's part of a room, in reading order. Window, presenter and files all use this."""
    found = placed(node, Cell(0, 0, width, height))
    return {part: cell for _, part, cell in found if isinstance(part, str)}
