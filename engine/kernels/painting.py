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

ACROSS, UP, ROWS = range(3)
# A node still to visit, and along each of those three what reaches it: ticks, or `Plane.order`.
BOX = np.dtype({"names": ["start", "end", "node"], "formats": ["3u4", "3u4", "u8"]}, align=True)


class Plane(NamedTuple):
    """A grid over two features. For a line, the second is -1 and has one tick."""

    features: tuple[int, int]
    ticks: Floats  # (2, the longer side): ascending, or levels in any order
    rows: Floats  # (rows, features): the values of all the others
    order: NDArray[np.uint32]  # 0, 1, 2 and so on, to be rearranged


@kernel
def paint_leaves(
    forest: NodeArrays, plane: Plane, stack: Records, corners: Floats, out: Floats
) -> None:
    """Set `out` (sets, pictures, up, across, channels) to the sum of each set's trees.

    There is one picture, of the mean over the rows, or else one for each row. `corners` is zeroed,
    and like one picture with one more row and column.
    """
    sets, members, parts = forest.roots.shape
    size, start, end = len(plane.rows) // out.shape[1], stack[0]["start"], stack[0]["end"]
    for index in range(sets):
        for picture in range(out.shape[1]):
            for member in range(members):
                for part in range(parts):
                    stack[0]["node"] = forest.roots[index, member, part]
                    start[ACROSS], start[UP], start[ROWS] = 0, 0, picture * size
                    end[ACROSS], end[UP], end[ROWS] = out.shape[3], out.shape[2], start[ROWS] + size
                    _mark_corners(forest, part, plane, stack, corners, 1.0 / size)
            _running_sums(corners, out[index, picture])


@step
def _mark_corners(
    forest: NodeArrays, part: int, plane: Plane, stack: Records, corners: Floats, share: float
) -> None:
    """Of the tree whose root is on the stack. `share` is that of one row."""
    waiting, (across, up), values = 1, plane.features, forest.values
    while waiting:
        box, other = stack[at(waiting - 1)], stack[at(waiting)]
        node, start, end = box["node"], box["start"], box["end"]
        split = forest.splits[node]
        threshold, feature, child = split["threshold"], split["feature"], split["left"]
        if child == node:
            weight, waiting = share * (end[ROWS] - start[ROWS]), waiting - 1
            if values.shape[1] == 1:  # Setting a loop up would take longer than this.
                _mark(start, end, part, weight * values[node, 0], corners)
            else:
                for channel in range(values.shape[1]):
                    _mark(start, end, part + channel, weight * values[node, channel], corners)
            continue
        # Which of the shown features it is would be a coin flip, and so is no branch.
        axis, first, second = at(feature == up), at(child), at(child + 1)
        if (feature != across) & (feature != up):
            axis, cut = at(ROWS), _divide(plane, start[ROWS], end[ROWS], forest, node)
        elif np.isnan(threshold):
            # Levels that go the same way need not be neighbours, so each goes by itself.
            level, cut = plane.ticks[axis, start[axis]], start[axis] + 1
            is_left = goes_left(level, threshold, forest.nodes[node], forest.levels)
            first, second = at(child + 1 - is_left), node
        else:
            cut = _first_above(plane.ticks[axis], start[axis], end[axis], threshold)
        if start[axis] < cut < end[axis]:
            stack[at(waiting)] = box
            end[axis] = other["start"][axis] = cut
            box["node"], other["node"], waiting = first, second, waiting + 1
        else:
            box["node"] = first if cut == end[axis] else second


@step
def _mark(start: Any, end: Any, channel: int, value: float, corners: Floats) -> None:
    corners[start[UP], start[ACROSS], at(channel)] += value
    corners[start[UP], end[ACROSS], at(channel)] -= value
    corners[end[UP], start[ACROSS], at(channel)] -= value
    corners[end[UP], end[ACROSS], at(channel)] += value


@step
def _divide(plane: Plane, start: int, end: int, forest: NodeArrays, node: int) -> Any:
    """Put the rows that go left first. Those of every waiting box stay the same, as a set."""
    split, record, order = forest.splits[node], forest.nodes[node], plane.order
    threshold, feature, middle = split["threshold"], split["feature"], np.intp(start)
    for place in range(start, end):
        row = order[at(place)]
        order[at(place)], order[at(middle)] = order[at(middle)], row
        middle += goes_left(plane.rows[row, feature], threshold, record, forest.levels)
    return middle


@step
def _first_above(ticks: Floats, start: int, end: int, threshold: float) -> Any:
    """Of start..end. Ticks are usually evenly spaced, so try arithmetic before searching."""
    least, greatest = ticks[start], ticks[at(end - 1)]
    if not least <= threshold < greatest:
        return np.intp(start if threshold < least else end)
    guess = start + int((threshold - least) / (greatest - least) * (end - 1 - start))
    if ticks[at(guess)] <= threshold < ticks[at(guess + 1)]:
        return guess + 1
    return start + count_up_to(ticks[start:end], threshold)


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
