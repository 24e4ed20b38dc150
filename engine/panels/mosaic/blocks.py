"""How the mosaic's blocks of tiles, one for each model and one for the truth, share a panel."""

import math
from collections.abc import Iterable

from engine.plotting.common import in_rows
from engine.plotting.marks import Subplots
from engine.plotting.theme import Look


def as_squares(blocks: list[Subplots], look: Look, lone: float) -> Subplots:
    """In however many rows make them largest. A `lone` tile gets that share of a block's width."""
    count = len(blocks)
    across = max(range(1, count + 1), key=lambda n: min(_room(look, n, math.ceil(count / n))))
    widths = _weights(blocks, blocks, lone) if across == count else ()
    return Subplots(in_rows(blocks, across), widths)


def filling(blocks: list[Subplots], look: Look) -> Subplots:
    """In the rows that stretch them least. If one is short it comes first, with wider blocks."""
    count = len(blocks)

    def stretch(across: int) -> float:
        rooms = (_room(look, n, math.ceil(count / across)) for n in (across, count % across) if n)
        return max(max(room) / max(min(room), 0.1) for room in rooms)

    across = min(range(count, 0, -1), key=stretch)
    short = count % across
    rows = (*in_rows(blocks[:short], across), *in_rows(blocks[short:], across))
    heights = _weights((row[-1] for row in rows), blocks)
    if short:
        return Subplots(tuple((Subplots((row,)),) for row in rows), heights=heights)
    return Subplots(rows, _weights(rows[-1], blocks), heights)


def _room(look: Look, across: int, down: int) -> tuple[float, float]:
    """Roughly a block's width and height, without its headings and axes."""
    return (look.width - 5) / across - 1, (look.height - 2) / down - 3.5


def _weights(
    some: Iterable[Subplots], blocks: list[Subplots], lone: float = 0.8
) -> tuple[float, ...]:
    """One picture of the truth needs less room than a model's many tiles."""
    most = max(len(block.cells) for block in blocks)
    return tuple(1.0 if len(block.cells) == most else lone for block in some)
