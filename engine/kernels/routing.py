"""Sending points down trees."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.kernels.compiler import kernel, long_step, step
from engine.kernels.ordering import count_up_to
from engine.kernels.records import NodeArrays, Records, at

BATCH = np.dtype([("node", "u4"), ("start", "u4"), ("end", "u4"), ("line", "u4")])


class Routes(NamedTuple):
    """Room to route some points; `leaves` holds where each one ended."""

    leaves: NDArray[np.uint32]
    lines: NDArray[np.uint32]
    stack: Records

    @classmethod
    def for_points(cls, count: int) -> "Routes":
        leaves, lines = np.empty(count, np.uint32), np.empty((2, count), np.uint32)
        return cls(leaves, lines, np.empty(count + 2, BATCH))


@step
def goes_left(value: float, threshold: float, node: Any, levels: Floats) -> bool:
    if np.isnan(value):
        return node["missing_left"]
    if not np.isnan(threshold):
        return value <= threshold
    if value < 64:
        return bool((node["low_levels"] >> at(int(value))) & at(1))
    return _is_listed(value, levels, node["first_level"], node["level_count"])


@long_step
def _is_listed(value: float, levels: Floats, first: int, count: int) -> bool:
    place = count_up_to(levels[first : first + count], value)
    return place > 0 and levels[first + place - 1] == value


@long_step
def find_leaves(forest: NodeArrays, root: int, x: Floats, routes: Routes) -> None:
    """Send the points `x` (points, features) down one tree together, parting them at each node.

    Walking them one by one would mispredict a branch, and on a large tree miss the cache, at every
    step. Here each node is read once, and its points are divided without branching.
    """
    leaves, lines, stack = routes
    for point in range(len(x)):
        lines[0, point] = point
    waiting = _push(stack, 0, root, 0, len(x), 0)
    while waiting:
        waiting -= 1
        batch = stack[at(waiting)]
        index, start, end, line = batch["node"], batch["start"], batch["end"], batch["line"]
        points, divided = lines[line, start:end], lines[at(1 - line), start:end]
        split, node = forest.splits[index], forest.nodes[index]
        threshold, feature, child = split["threshold"], split["feature"], split["left"]
        if child == index:
            for i in range(len(points)):
                leaves[points[i]] = index
            continue
        left = 0
        for i in range(len(points)):
            point = points[i]
            divided[at(left)] = divided[at(len(points) - 1 - i + left)] = point
            left += goes_left(x[point, feature], threshold, node, forest.levels)
        waiting = _push(stack, waiting, child, start, start + left, 1 - line)
        waiting = _push(stack, waiting, child + 1, start + left, end, 1 - line)


@step
def _push(stack: Records, waiting: int, node: int, start: int, end: int, line: int) -> int:
    batch = stack[at(waiting)]
    batch["node"], batch["start"], batch["end"], batch["line"] = node, start, end, line
    return waiting + (end > start)


@kernel
def add_answers(forest: NodeArrays, x: Floats, routes: Routes, out: Floats) -> None:
    """Add each member's answers at `x` (sets, points, features) to `out`.

    That is (sets, members, points, channels). As in broadcasting, one set of points serves all
    sets, and one member of `out` takes the sum.
    """
    sets, members, parts = forest.roots.shape
    values, leaves, width = forest.values, routes.leaves, forest.values.shape[1]
    for index in range(sets):
        points = x[min(index, len(x) - 1)]
        for member in range(members):
            answers = out[index, min(member, out.shape[1] - 1)]
            for part in range(parts):
                find_leaves(forest, forest.roots[index, member, part], points, routes)
                if width == 1:
                    for point in range(len(points)):
                        answers[point, part] += values[leaves[point], 0]
                else:
                    for point in range(len(points)):
                        for channel in range(width):
                            answers[point, channel] += values[leaves[point], channel]
