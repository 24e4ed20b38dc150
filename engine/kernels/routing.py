"""Sending points down trees, with no branch that depends on which way a point goes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.kernels.compiler import kernel, long_step, step
from engine.kernels.ordering import count_up_to
from engine.kernels.records import LOW_LEVELS, NodeArrays, Records, at

Leaves = NDArray[np.uint32]

_ABREAST = 128
_STRIDE = 3
_MOST_RANKS = np.iinfo(np.int16).max
_WIDE = 64
"""Features past which a look for missing values costs more than it saves."""


class Routes(NamedTuple):
    """Room to route some points, and what is known of them."""

    leaves: Leaves  # where each one ended
    moving: Leaves  # those of a few that have yet to
    is_whole: bool  # if so, no value is missing
    most_levels: int  # of any category
    ascending: Floats  # (sets, features or 0, points): each feature's values
    ranks: NDArray[np.int16]  # like it: each point's place among those
    reached: NDArray[np.int16]  # (points,): a node, counted from the root
    resumes: bool = False  # if so, `leaves` has each point at the one tree's root, or at its leaf

    @classmethod
    def for_points(cls, x: Floats, most_levels: int, trees: int = 0, nodes: int = 0) -> "Routes":
        """`x` is (sets, points, features). It is ranked if that pays for these trees' `nodes`."""
        sets, points, features = x.shape
        # One tree looks as it goes, which also fetches the values that it is about to need.
        is_whole = (
            _may_be_simple(features, most_levels)
            and trees != 1
            and not np.isnan(x.min(initial=0.0))
        )
        pays = trees > 3 * features * sets and _sweep_pays(nodes // trees, points)
        is_ranked = is_whole and pays and not most_levels
        ascending = x[..., : features * is_ranked].transpose(0, 2, 1).copy()
        ranks = np.empty(ascending.shape, np.int16)
        if ranks.size:
            lines, places = ascending.reshape(-1, points), ranks.reshape(-1, points)
            places[np.arange(len(lines))[:, None], lines.argsort()] = np.arange(points)
            lines.sort()
        leaves, moving = np.empty(points, np.uint32), np.empty(_ABREAST, np.uint32)
        reached = np.empty(points, np.int16)
        return cls(leaves, moving, is_whole, most_levels, ascending, ranks, reached)


def _may_be_simple(features: int, most_levels: int) -> bool:
    """Whether points take a quicker walk if none of their values is missing."""
    return features <= _WIDE and most_levels <= LOW_LEVELS


def _sweep_pays(nodes: int, points: int) -> bool:
    """A sweep costs each node a search and a pass, and a walk costs each point a few steps."""
    return nodes * (points + 430) < 370 * points and points <= _MOST_RANKS


_is_worth_checking, _is_worth_sweeping = step(_may_be_simple), step(_sweep_pays)


@step
def goes_left(value: float, threshold: float, node: Any, levels: Floats) -> bool:
    if np.isnan(value):
        return node["missing_left"]
    if not np.isnan(threshold):
        return value <= threshold
    if value < LOW_LEVELS:
        return _has_bit(threshold, value)
    return _is_listed(value, levels, node["first_level"], node["level_count"])


@step
def _has_bit(threshold: float, level: float) -> bool:
    """Adding 2⁵² brings a whole number into the last bits, and is safe for any other."""
    place = np.float64(level + 2.0**52).view(np.int64) & 63
    return bool((np.float64(threshold).view(np.int64) >> place) & 1)


@long_step
def _is_listed(value: float, levels: Floats, first: int, count: int) -> bool:
    place = count_up_to(levels[first : first + count], value)
    return place > 0 and levels[first + place - 1] == value


@long_step
def find_leaves(forest: NodeArrays, root: int, x: Floats, routes: Routes) -> None:
    """Set `routes.leaves` to where the points `x` (points, features) end in one tree."""
    may_be_simple = _is_worth_checking(x.shape[1], routes.most_levels)
    for first in range(0, len(x), _ABREAST):
        # As constants, these leave the usual loops few enough values to hold in registers.
        if not (may_be_simple and (routes.is_whole or _is_whole(x[first : first + _ABREAST]))):
            _walk(forest, root, x, first, routes, routes.most_levels > 0, False)
        elif routes.most_levels:
            _walk(forest, root, x, first, routes, True, True)
        else:
            _walk(forest, root, x, first, routes, False, True)


@step
def _is_whole(x: Floats) -> bool:
    values, missing = x.reshape(x.size), 0
    for i in range(len(values)):
        missing += np.isnan(values[i])
    return missing == 0


@step
def _walk(
    forest: NodeArrays,
    root: int,
    x: Floats,
    first: int,
    routes: Routes,
    has_levels: bool,
    is_simple: bool,
) -> None:
    """Some points step in turn, so that their waits for memory overlap, until none moves."""
    leaves, moving, count = routes.leaves, routes.moving, 0
    for row in range(first, min(first + _ABREAST, len(x))):
        start = leaves[at(row)] if routes.resumes else np.uint32(root)
        leaves[at(row)], moving[at(count)] = start, row
        count += start == root
    while count:
        for _ in range(_STRIDE):
            for i in range(count):
                point = moving[i]
                leaves[point] = _child(forest, at(leaves[point]), x[point], has_levels, is_simple)
        stepped, count = count, 0
        for i in range(stepped):
            point = moving[at(count)] = moving[i]
            count += forest.splits[leaves[point]]["left"] != leaves[point]


@step
def _child(forest: NodeArrays, here: Any, point: Floats, has_levels: bool, is_simple: bool) -> Any:
    """If `is_simple`, no value is missing, and any level is among the first LOW_LEVELS."""
    split = forest.splits[here]
    threshold, left, value = split["threshold"], at(split["left"]), point[split["feature"]]
    if not has_levels and (is_simple or not np.isnan(value)):
        return left + at(value > threshold)  # Never at a leaf, whose threshold is infinite.
    is_category = np.isnan(threshold)
    if not is_simple and np.isnan(value) | (is_category & (value >= LOW_LEVELS)):
        is_left = goes_left(value, threshold, forest.nodes[here], forest.levels)
        return left + at((not is_left) & (left != here))
    # With no branch on the kind of split, as points meet one kind and then another.
    return left + at((value > threshold) | (is_category & (not _has_bit(threshold, value))))


@step
def _sweep(splits: Records, root: int, routes: Routes, which: int) -> None:
    """Each split in turn looks at all the points, and moves on those that have reached it.

    That is far more steps than walking takes, but on 16-bit ranks one instruction makes many.
    """
    leaves, reached = routes.leaves, routes.reached
    ascending, ranks = routes.ascending[which], routes.ranks[which]
    for point in range(len(reached)):
        reached[point] = 0
    node, end = 0, 1
    while node < end:
        split = splits[at(root + node)]
        here, child = np.int16(node), np.int16(split["left"] - root)
        if child != here:
            rank = ranks[split["feature"]]
            last_left = np.int16(count_up_to(ascending[split["feature"]], split["threshold"]) - 1)
            for point in range(len(reached)):
                to = np.int16(child + np.int16(rank[point] > last_left))
                # A child comes after its parent, so the greater of the two is the newer.
                reached[point] = max(
                    reached[point], np.int16(to & -np.int16(reached[point] == here))
                )
            end = max(end, int(child) + 2)
        node += 1
    for point in range(len(reached)):
        leaves[point] = root + reached[point]


@step
def _reach(forest: NodeArrays, tree: int, x: Floats, index: int, routes: Routes) -> tuple[int, int]:
    """Set `routes.leaves` for one set's points, and give the start and end of the tree's nodes."""
    roots, which = forest.roots.reshape(forest.roots.size), min(index, len(x) - 1)
    end = roots[tree + 1] if tree + 1 < len(roots) else len(forest.splits)
    if routes.ranks.size and _is_worth_sweeping(end - roots[tree], x.shape[1]):
        _sweep(forest.splits, roots[tree], routes, which)
    else:
        find_leaves(forest, roots[tree], x[which], routes)
    return roots[tree], end


@kernel
def add_answers(forest: NodeArrays, x: Floats, routes: Routes, out: Floats) -> None:
    """Add each member's answers at `x` (sets, points, features) to `out`.

    That is (sets, members, points, channels). As in broadcasting, one set of points serves all
    sets, and one member of `out` takes the sum.
    """
    (sets, members, parts), values = forest.roots.shape, forest.values
    for index in range(sets):
        for member in range(members):
            answers = out[index, min(member, out.shape[1] - 1)]
            for part in range(parts):
                _reach(forest, (index * members + member) * parts + part, x, index, routes)
                # A loop over so few channels is quick only if the compiler knows how many.
                if values.shape[1] == 1:
                    _add_values(values, 1, routes.leaves, answers[:, part:])
                elif values.shape[1] == 2:
                    _add_values(values, 2, routes.leaves, answers)
                else:
                    _add_values(values, values.shape[1], routes.leaves, answers)


@step
def _add_values(values: Floats, channels: int, leaves: Leaves, answers: Floats) -> None:
    for point in range(len(answers)):
        leaf = leaves[point]
        for channel in range(channels):
            answers[point, channel] += values[leaf, channel]


@kernel
def add_answers_by_depth(
    forest: NodeArrays, x: Floats, routes: Routes, depths: Leaves, tops: Leaves, out: Floats
) -> None:
    """Add to `out` (sets, points, depths, channels) the answers of trees topped at each depth.

    `tops` has a line for each node: where its points stop at each depth, and then its own depth.
    """
    (sets, members, _), values, last = forest.roots.shape, forest.values, len(depths)
    for index in range(sets):
        for member in range(members):
            root, end = _reach(forest, index * members + member, x, index, routes)
            tops[0], tops[0, last] = root, 0
            for node in range(root, end):  # A child comes after its parent.
                left, above = forest.splits[node]["left"], tops[at(node - root)]
                for child in range(left, left + 2 * (left != node)):
                    own = tops[at(child - root)]
                    own[last] = depth = above[last] + 1
                    for place in range(last):
                        own[place] = child if depth <= depths[place] else above[place]
            for point in range(x.shape[1]):
                stops, answers = tops[at(routes.leaves[point] - root)], out[index, point]
                if values.shape[1] == 1:
                    _add_values(values, 1, stops, answers)
                elif values.shape[1] == 2:
                    _add_values(values, 2, stops, answers)
                else:
                    _add_values(values, values.shape[1], stops, answers)
