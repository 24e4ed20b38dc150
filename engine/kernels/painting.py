"""Summing trees over a grid, one leaf at a time rather than one pixel at a time.

A leaf is a rectangle. Its value is marked at the corners as +v, -v, -v and +v, so that running sums
across and up give the picture: a summed-area table (Crow, 1984) in reverse.

The features that are not shown come from some rows, which go down each tree together, both ways at
a shown feature. A leaf counts by the share of them that reach it, which gives their exact mean.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.kernels.compiler import kernel, step
from engine.kernels.ordering import count_up_to
from engine.kernels.records import NodeArrays, Records, at
from engine.kernels.routing import goes_left

# A node still to visit: the ticks that reach it, and the rows, as start..end of `Plane.order`.
BOX = np.dtype(
    [(name, "u4") for name in ("node", "left", "right", "bottom", "top", "start", "end")]
)


class Plane(NamedTuple):
    """A grid over two features. For a line, the second is -1 and `up` has one element."""

    features: tuple[int, int]
    across: Floats  # ascending, or levels in any order
    up: Floats
    rows: Floats  # (rows, features): the values of all the others
    order: NDArray[np.uint32]  # 0, 1, 2 and so on, to be rearranged


@kernel
def paint_leaves(
    forest: NodeArrays, plane: Plane, stack: Records, corners: Floats, out: Floats
) -> None:
    """Set `out` (sets, pictures, len(up), len(across), channels) to the sum of each set's trees.

    There is one picture, of the mean over the rows, or else one for each row. `corners` is zeroed,
    and like one picture with one more row and column.
    """
    sets, members, parts = forest.roots.shape
    size = len(plane.rows) // out.shape[1]
    for index in range(sets):
        for picture in range(out.shape[1]):
            rows = picture * size, (picture + 1) * size
            for member in range(members):
                for part in range(parts):
                    root = forest.roots[index, member, part]
                    _push(stack, 0, root, (0, len(plane.across)), (0, len(plane.up)), rows)
                    _mark_corners(forest, part, plane, stack, corners, 1.0 / size)
            _running_sums(corners, out[index, picture])


@step
def _mark_corners(
    forest: NodeArrays, part: int, plane: Plane, stack: Records, corners: Floats, share: float
) -> None:
    """Of the tree whose root is on the stack. `share` is that of one row."""
    features, across, up, x, order = plane
    waiting = 1
    while waiting:
        waiting -= 1
        box = stack[at(waiting)]
        node, split = box["node"], forest.splits[box["node"]]
        wide, tall = (box["left"], box["right"]), (box["bottom"], box["top"])
        (left, right), (bottom, top), rows = wide, tall, (box["start"], box["end"])
        threshold, feature, child = split["threshold"], split["feature"], split["left"]
        if child == node:
            weight = share * (rows[1] - rows[0])
            for channel in range(forest.values.shape[1]):
                value, layer = weight * forest.values[node, channel], at(part + channel)
                corners[bottom, left, layer] += value
                corners[bottom, right, layer] -= value
                corners[top, left, layer] -= value
                corners[top, right, layer] += value
        elif feature != features[0] and feature != features[1]:
            middle, record = np.intp(rows[0]), forest.nodes[node]
            # Rearranging these rows leaves those of every waiting box the same, as a set.
            for place in range(rows[0], rows[1]):
                row = order[at(place)]
                order[at(place)], order[at(middle)] = order[at(middle)], row
                middle += goes_left(x[row, feature], threshold, record, forest.levels)
            waiting = _push(stack, waiting, child, wide, tall, (rows[0], middle))
            waiting = _push(stack, waiting, child + 1, wide, tall, (middle, rows[1]))
        elif np.isnan(threshold):
            # Levels that go the same way need not be neighbours, so each goes by itself.
            is_across = feature == features[0]
            first, last = wide if is_across else tall
            for tick in range(first, last):
                level = across[tick] if is_across else up[tick]
                to = child + 1 - goes_left(level, threshold, forest.nodes[node], forest.levels)
                if is_across:
                    waiting = _push(stack, waiting, to, (tick, tick + 1), tall, rows)
                else:
                    waiting = _push(stack, waiting, to, wide, (tick, tick + 1), rows)
        elif feature == features[0]:
            cut = min(max(_ticks_up_to(across, threshold), left), right)
            waiting = _push(stack, waiting, child, (left, cut), tall, rows)
            waiting = _push(stack, waiting, child + 1, (cut, right), tall, rows)
        else:
            cut = min(max(_ticks_up_to(up, threshold), bottom), top)
            waiting = _push(stack, waiting, child, wide, (bottom, cut), rows)
            waiting = _push(stack, waiting, child + 1, wide, (cut, top), rows)


@step
def _push(stack: Records, count: int, node: int, wide: Any, tall: Any, rows: Any) -> int:
    """Each of the three is a start and an end. An empty box is dropped."""
    box = stack[at(count)]
    box["node"] = node
    box["left"], box["right"] = wide
    box["bottom"], box["top"] = tall
    box["start"], box["end"] = rows
    return count + ((wide[1] > wide[0]) & (tall[1] > tall[0]) & (rows[1] > rows[0]))


@step
def _ticks_up_to(ticks: Floats, threshold: float) -> int:
    """Ticks are usually evenly spaced, so try arithmetic before searching."""
    last = at(len(ticks) - 1)
    if ticks[0] <= threshold < ticks[last]:
        guess = min(int((threshold - ticks[0]) / (ticks[last] - ticks[0]) * last), len(ticks) - 2)
        if ticks[at(guess)] <= threshold < ticks[at(guess + 1)]:
            return guess + 1
    return count_up_to(ticks, threshold)


@step
def _running_sums(corners: Floats, picture: Floats) -> None:
    """Across and then up. It leaves zeros in all the corners that count."""
    rows, columns, channels = picture.shape
    for row in range(rows):
        for channel in range(channels):
            so_far = 0.0
            for column in range(columns):
                so_far += corners[row, column, channel]
                corners[row, column, channel] = 0.0
                below = picture[at(row - 1), column, channel] if row else 0.0
                picture[row, column, channel] = so_far + below
