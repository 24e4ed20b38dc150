"""Summing trees over a grid, one leaf at a time rather than one pixel at a time.

A leaf is a rectangle. Its value is marked at the corners as +v, -v, -v and +v, so that running sums
across and up give the picture: a summed-area table (Crow, 1984) in reverse.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import kernel, step
from engine.kernels.ordering import count_up_to
from engine.kernels.records import NodeArrays, Records, at
from engine.kernels.routing import goes_left

BOX = np.dtype([("node", "u4"), ("left", "u4"), ("right", "u4"), ("bottom", "u4"), ("top", "u4")])


class Plane(NamedTuple):
    """A grid over two features. For a line, the second is -1 and `up` has one element."""

    features: tuple[int, int]
    across: Floats  # ascending
    up: Floats
    held: Floats  # (features,): the values of all the others


@kernel
def paint_leaves(forest: NodeArrays, plane: Plane, stack: Records, out: Floats) -> None:
    """Sum each set's trees into zeroed `out` (sets, len(up), len(across) + 1, channels)."""
    sets, members, parts = forest.roots.shape
    for index in range(sets):
        canvas = out[index]
        for member in range(members):
            for part in range(parts):
                _mark_corners(forest, forest.roots[index, member, part], part, plane, stack, canvas)
        _running_sums(canvas)


@step
def _mark_corners(
    forest: NodeArrays, root: int, part: int, plane: Plane, stack: Records, canvas: Floats
) -> None:
    features, across, up, held = plane
    waiting = _push(stack, 0, root, 0, len(across), 0, len(up))
    while waiting:
        waiting -= 1
        box = stack[at(waiting)]
        node, split = box["node"], forest.splits[box["node"]]
        left, right, bottom, top = box["left"], box["right"], box["bottom"], box["top"]
        threshold, feature, child = split["threshold"], split["feature"], split["left"]
        if child == node:
            for channel in range(forest.values.shape[1]):
                value, layer = forest.values[node, channel], at(part + channel)
                canvas[bottom, left, layer] += value
                canvas[bottom, right, layer] -= value
                if top < len(up):
                    canvas[top, left, layer] -= value
                    canvas[top, right, layer] += value
        elif feature == features[0]:
            cut = min(max(_ticks_up_to(across, threshold), left), right)
            waiting = _push(stack, waiting, child, left, cut, bottom, top)
            waiting = _push(stack, waiting, child + 1, cut, right, bottom, top)
        elif feature == features[1]:
            cut = min(max(_ticks_up_to(up, threshold), bottom), top)
            waiting = _push(stack, waiting, child, left, right, bottom, cut)
            waiting = _push(stack, waiting, child + 1, left, right, cut, top)
        else:
            side = goes_left(held[feature], threshold, forest.nodes[node], forest.levels)
            waiting = _push(stack, waiting, child + 1 - side, left, right, bottom, top)


@step
def _push(
    stack: Records, count: int, node: int, left: int, right: int, bottom: int, top: int
) -> int:
    box = stack[at(count)]
    box["node"], box["left"], box["right"] = node, left, right
    box["bottom"], box["top"] = bottom, top
    return count + ((right > left) & (top > bottom))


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
def _running_sums(canvas: Floats) -> None:
    for row in range(len(canvas)):
        for channel in range(canvas.shape[2]):
            so_far = 0.0
            for column in range(canvas.shape[1]):
                so_far += canvas[row, column, channel]
                below = canvas[at(row - 1), column, channel] if row else 0.0
                canvas[row, column, channel] = so_far + below
