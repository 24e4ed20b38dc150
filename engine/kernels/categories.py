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
from engine.kernels.ordering import FEW_KEYS, MISSING_RANK, rank_of, row_of, sort_key, sort_keys
from engine.kernels.records import Keys, LevelScratch, Records, at
from engine.kernels.sampling import branch, fraction

_MAX_ITERATIONS = 12
_TOLERANCE = 1e-4


@step
def order_levels(
    keys: Keys, rows: Records, shuffle: Any, scratch: LevelScratch, spare: Keys, out: Keys
) -> None:
    """Write the keys, which may come in any order, to `out` level by level in order of score.

    They get new ranks to match. Given a `shuffle` key other than 0, the scores are random.
    """
    levels, cells, axes, present = scratch
    count = _sum_levels(keys, rows, levels, present)
    present, has_axis = run_of(present, 0, count), axes.shape[1] > 2 and count > 2
    if shuffle or has_axis or count > FEW_KEYS:  # Else the order in which they came has no say.
        sort_keys(present, spare)
    if shuffle:
        for index in range(count):
            levels[row_of(present[index])]["score"] = fraction(branch(shuffle, np.uint64(index)))
    elif has_axis:
        _group_rows(keys, present, levels, out)
        _count_cells(out, rows, present, levels, cells, axes[0])
        _score_by_principal_component(present, levels, cells, axes[0], axes[1])

    low, high = np.inf, -np.inf
    for index in range(count):
        score = levels[row_of(present[index])]["score"]
        low, high = min(low, score), max(high, score)
    for index in range(count):
        place = row_of(present[index])
        share = (levels[place]["score"] - low) / (high - low) if high > low else 0.0
        present[index] = sort_key(share * (MISSING_RANK - 1) + 0.5, place)
    sort_keys(present, spare)
    _group_rows(keys, present, levels, out)
    for index in range(count):
        level = levels[row_of(present[index])]
        level["rows"], level["weight"], level["score"] = 0, 0.0, 0.0


@step
def _place_of(key: Any, levels: Records) -> Any:
    """Levels are kept by rank, and the missing one last."""
    return at(min(rank_of(key), len(levels) - 1))


@step
def _sum_levels(keys: Keys, rows: Records, levels: Records, present: Keys) -> int:
    """Score the zeroed `levels` by their mean target, and list and count those `present`."""
    count = 0
    for i in range(len(keys)):
        place, row = _place_of(keys[i], levels), rows[row_of(keys[i])]
        level = levels[place]
        present[at(count)] = sort_key(place, place)
        count += level["rows"] == 0
        level["rows"] += 1
        level["weight"] += row["weight"]
        level["score"] += row["weight"] * row["target"]
    for index in range(count):
        level = levels[row_of(present[index])]
        level["score"] /= level["weight"]
    return count


@step
def _group_rows(keys: Keys, present: Keys, levels: Records, out: Keys) -> None:
    """A counting sort, into the order of `present`."""
    start = 0
    for rank in range(len(present)):
        level = levels[row_of(present[rank])]
        level["rank"], level["end"] = rank, start
        start += level["rows"]
    for i in range(len(keys)):
        level = levels[_place_of(keys[i], levels)]
        out[level["end"]] = sort_key(level["rank"], row_of(keys[i]))
        level["end"] += 1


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
            level["score"] = projection / level["weight"]
            total, weight = total + projection, weight + level["weight"]

        for label in range(len(axis)):
            product[label] = 0.0
        cell = 0
        for index in range(len(present)):
            level = levels[row_of(present[index])]
            centred = level["score"] - total / weight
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
