"""Which nodes of a tree fit in some room, and where each goes."""

from collections.abc import Callable, Container
from typing import NamedTuple

GAP = 0.45
"""Between neighbouring boxes, in ems."""


class _Branch(NamedTuple):
    """Relative to its top node: each node's middle, and each level's left and right edge."""

    middles: dict[str, float]
    edges: list[tuple[float, float]]


class Unfolding(NamedTuple):
    opened: set[str]
    middles: dict[str, float]
    """By branch, from the left edge."""
    width: float
    levels: int


def unfold(
    top: str,
    splits: list[str],
    width_of: Callable[[str, bool], float],
    room: float,
) -> Unfolding:
    """Open as many of `splits` as fit, in that order. `width_of` takes a node and if it is open."""
    opened: set[str] = set()
    placed: dict[str, _Branch] = {}
    whole = _place(top, opened, width_of, placed)
    for split in splits:
        if split == top or split[:-1] in opened:
            # Only the branches that hold this split need placing again.
            trial = {name: branch for name, branch in placed.items() if not split.startswith(name)}
            wider = _place(top, opened | {split}, width_of, trial)
            left, right = _extent(wider)
            if split == top or right - left <= room:
                whole, placed = wider, trial
                opened.add(split)
    left, right = _extent(whole)
    middles = {name: middle - left for name, middle in whole.middles.items()}
    return Unfolding(opened, middles, right - left, len(whole.edges))


def _extent(branch: _Branch) -> tuple[float, float]:
    return min(left for left, _ in branch.edges), max(right for _, right in branch.edges)


def _place(
    name: str,
    opened: Container[str],
    width_of: Callable[[str, bool], float],
    placed: dict[str, _Branch],
) -> _Branch:
    """The two sides are pushed together until they touch on some level (Reingold and Tilford)."""
    if name in placed:
        return placed[name]
    half = width_of(name, name in opened) / 2
    middles, edges = {name: 0.0}, [(-half, half)]
    if name in opened:
        yes, no = (_place(name + turn, opened, width_of, placed) for turn in "yn")
        apart = GAP + max(a[1] - b[0] for a, b in zip(yes.edges, no.edges, strict=False))
        for side, shift in ((yes, -apart / 2), (no, apart / 2)):
            middles |= {node: middle + shift for node, middle in side.middles.items()}
            for level, (left, right) in enumerate(side.edges, 1):
                if level < len(edges):
                    edges[level] = edges[level][0], right + shift
                else:
                    edges.append((left + shift, right + shift))
    placed[name] = _Branch(middles, edges)
    return placed[name]
