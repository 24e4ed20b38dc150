"""Ordering a category's levels by their target, after which it splits like a number.

For numbers and for two classes, the best of all subsets is a cut through the levels in order of
their mean target (Hastie, Tibshirani and Friedman, 2009, section 9.2.4). For more classes they go
by the first principal component of their class shares (Coppersmith, Hong and Hosking, 1999).
Only the node's in-bag rows take part. Missing values count as one more level.
"""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import long_step, step
from engine.kernels.instructions import run_of
from engine.kernels.ordering import FEW_KEYS, rank_of, row_of, sort_key, sort_keys
from engine.kernels.records import SPARE, Counts, Keys, Records, Workspace, at
from engine.kernels.sampling import branch, fraction

_MAX_ITERATIONS = 12
_TOLERANCE = 1e-4
_SCORE_STEPS = 2.0**29
_LEAST_REACH = 1e-280


@step
def order_levels(
    keys: Keys, ranks: Counts, mean: float, shuffle: Any, work: Workspace, spare: Keys
) -> int:
    """Sum the levels that these rows have, and list them in order of score, which is within ±1.

    Given a `shuffle` key other than 0, the scores are random. `clear_levels` has to follow.
    """
    levels, cells, axes, present = work.categories
    count, reach = _sum_levels(keys, ranks, work.rows, mean, levels, present, spare)
    present, has_axis = run_of(present, 0, count), axes.shape[1] > 2 and count > 2
    if shuffle or has_axis or count > FEW_KEYS:  # Else the order in which they came has no say.
        for index in range(count):
            present[index] = sort_key(present[index], present[index])
        sort_keys(present, spare)
    if has_axis and not shuffle:
        place_levels(present, levels)
        group_rows(keys, ranks, levels, spare)
        _count_cells(spare, work.rows, present, levels, cells, axes[0])
        _score_by_principal_component(present, levels, cells, axes[0], axes[1])
    for index in range(count):
        place = row_of(present[index])
        level = levels[place]
        if shuffle:
            score = fraction(branch(shuffle, np.uint64(index)))
        else:
            score = level["sum"] if has_axis else level["sum"] / (level["weight"] * reach)
        present[index] = sort_key(score * _SCORE_STEPS + (2 * _SCORE_STEPS + 0.5), place)
    sort_keys(present, spare)
    return count


@step
def arrange_levels(
    keys: Keys, ranks: Counts, mean: float, shuffle: Any, work: Workspace, out: Keys
) -> None:
    """Put the rows together level by level, in that order."""
    count = order_levels(keys, ranks, mean, shuffle, work, work.lines[SPARE])
    present, levels = run_of(work.categories.keys, 0, count), work.categories.levels
    place_levels(present, levels)
    group_rows(keys, ranks, levels, out)
    clear_levels(present, levels)


@step
def clear_levels(present: Keys, levels: Records) -> None:
    for index in range(len(present)):
        level = levels[row_of(present[index])]
        level["rows"], level["weight"], level["sum"] = 0, 0.0, 0.0


@step
def _place_of(key: Any, ranks: Counts, levels: Records) -> Any:
    """Levels are kept by rank, and the missing one last."""
    return min(at(np.uint32(ranks[row_of(key)])), at(len(levels) - 1))


@step
def _sum_levels(
    keys: Keys,
    ranks: Counts,
    rows: Records,
    mean: float,
    levels: Records,
    present: Keys,
    spare: Keys,
) -> tuple[int, float]:
    """List the levels `present`. Gives their number, and how far the targets reach from `mean`."""
    reach = _LEAST_REACH
    # Looked up or listed in the main loop, each level's sums would wait for the last one's place.
    for i in range(len(keys)):
        spare[i] = _place_of(keys[i], ranks, levels)
    for i in range(len(keys)):
        place, row = at(spare[i]), rows[row_of(keys[i])]
        level, weight, centred = levels[place], row["weight"], row["target"] - mean
        spare[i] = sort_key(level["rows"], place)
        level["rows"] += 1
        level["weight"] += weight
        level["sum"] += weight * centred
        reach = reach if reach > abs(centred) else abs(centred)
    count = 0
    if len(keys) > len(levels):
        for place in range(len(levels)):
            present[at(count)] = place
            count += levels[place]["rows"] > 0
        return count, reach
    for i in range(len(keys)):
        present[at(count)] = spare[i]
        count += rank_of(spare[i]) == 0
    return count, reach


@step
def place_levels(present: Keys, levels: Records) -> None:
    """Make room for each level's rows, in the order of `present`. It outlasts `clear_levels`."""
    start = 0
    for rank in range(len(present)):
        level = levels[row_of(present[rank])]
        level["rank"], level["end"] = rank, start
        start += level["rows"]


@step
def group_rows(keys: Keys, ranks: Counts, levels: Records, out: Keys) -> None:
    """A counting sort into the places last made, by which the keys get new ranks."""
    for i in range(len(keys)):
        level = levels[_place_of(keys[i], ranks, levels)]
        end = level["end"]
        out[end], level["end"] = sort_key(level["rank"], row_of(keys[i])), end + 1


@long_step
def _count_cells(
    by_level: Keys, rows: Records, present: Keys, levels: Records, cells: Records, by_class: Floats
) -> None:
    """The level-by-class table, sparse so that it is never larger than the node."""
    for label in range(len(by_class)):
        by_class[label] = 0.0
    count = 0
    for index in range(len(present)):
        level, first = levels[row_of(present[index])], count
        for i in range(np.int64(level["end"]) - level["rows"], level["end"]):
            row = rows[row_of(by_level[at(i)])]
            cells[at(count)]["label"] = row["label"]
            count += by_class[row["label"]] == 0.0
            by_class[row["label"]] += row["weight"]
        for i in range(first, count):
            cells[i]["weight"] = by_class[cells[i]["label"]]
            by_class[cells[i]["label"]] = 0.0
        level["cells_end"] = count


@long_step
def _score_by_principal_component(
    present: Keys, levels: Records, cells: Records, axis: Floats, product: Floats
) -> None:
    """Power iteration on the weighted covariance of the levels' class shares."""
    for label in range(len(axis)):
        axis[label] = fraction(branch(np.uint64(0), np.uint64(label)))
    for _ in range(_MAX_ITERATIONS):
        cell, total, weight = 0, 0.0, 0.0
        for index in range(len(present)):
            level, projection = levels[row_of(present[index])], 0.0
            while cell < level["cells_end"]:
                projection += cells[cell]["weight"] * axis[cells[cell]["label"]]
                cell += 1
            level["sum"] = projection / level["weight"]
            total, weight = total + projection, weight + level["weight"]

        for label in range(len(axis)):
            product[label] = 0.0
        cell = 0
        for index in range(len(present)):
            level = levels[row_of(present[index])]
            centred = level["sum"] - total / weight
            while cell < level["cells_end"]:
                product[cells[cell]["label"]] += cells[cell]["weight"] * centred
                cell += 1

        length, alignment = 0.0, 0.0
        for label in range(len(axis)):
            length += product[label] ** 2
            alignment += product[label] * axis[label]
        if length == 0.0:
            return
        length = np.sqrt(length)
        if abs(alignment / length - 1.0) < _TOLERANCE:
            return
        for label in range(len(axis)):
            axis[label] = product[label] / length
