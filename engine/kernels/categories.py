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
from engine.kernels.ordering import MISSING_RANK, rank_of, row_of, sort_key, sort_keys
from engine.kernels.records import Keys, LevelScratch, Records, at
from engine.kernels.sampling import branch, fraction

_MAX_ITERATIONS = 12
_TOLERANCE = 1e-4


@long_step
def order_levels(
    by_level: Keys, rows: Records, shuffle: Any, scratch: LevelScratch, spare: Keys, out: Keys
) -> None:
    """Write the keys to `out` level by level, in order of score, with new ranks to match.

    Given a `shuffle` key other than 0, the scores are random.
    """
    levels, cells, axes, level_keys = scratch
    count = _find_levels(by_level, rows, levels)
    levels = levels[:count]
    if shuffle:
        for index in range(count):
            levels[index]["score"] = fraction(branch(shuffle, np.uint64(index)))
    elif axes.shape[1] > 2 and count > 2:
        _count_cells(by_level, rows, levels, cells, axes[0])
        _score_by_principal_component(levels, cells, axes[0], axes[1])

    low, high = np.inf, -np.inf
    for index in range(count):
        low, high = min(low, levels[index]["score"]), max(high, levels[index]["score"])
    for index in range(count):
        share = (levels[index]["score"] - low) / (high - low) if high > low else 0.0
        level_keys[index] = sort_key(share * (MISSING_RANK - 1) + 0.5, index)
    sort_keys(level_keys[:count], spare)

    written = 0
    for rank in range(count):
        level = levels[row_of(level_keys[rank])]
        for i in range(level["start"], level["end"]):
            out[at(written)] = sort_key(rank, row_of(by_level[at(i)]))
            written += 1


@step
def _find_levels(by_level: Keys, rows: Records, levels: Records) -> int:
    """Note each run of equal ranks, scored by its mean target."""
    count, start, weight, total = 0, 0, 0.0, 0.0
    for i in range(len(by_level)):
        row = rows[row_of(by_level[i])]
        weight += row["weight"]
        total += row["weight"] * row["target"]
        if i + 1 == len(by_level) or rank_of(by_level[i + 1]) != rank_of(by_level[i]):
            level = levels[count]
            level["start"], level["end"] = start, i + 1
            level["weight"], level["score"] = weight, total / weight
            count, start, weight, total = count + 1, i + 1, 0.0, 0.0
    return count


@step
def _count_cells(
    by_level: Keys, rows: Records, levels: Records, cells: Records, by_class: Floats
) -> None:
    """The level-by-class table, sparse so that it is never larger than the node."""
    for label in range(len(by_class)):
        by_class[label] = 0.0
    count = 0
    for index in range(len(levels)):
        first = count
        for i in range(levels[index]["start"], levels[index]["end"]):
            row = rows[row_of(by_level[at(i)])]
            cells[at(count)]["label"] = row["label"]
            count += by_class[row["label"]] == 0.0
            by_class[row["label"]] += row["weight"]
        for i in range(first, count):
            cells[i]["weight"] = by_class[cells[i]["label"]]
            by_class[cells[i]["label"]] = 0.0
        levels[index]["cells_end"] = count


@step
def _score_by_principal_component(
    levels: Records, cells: Records, axis: Floats, product: Floats
) -> None:
    """Power iteration on the weighted covariance of the levels' class shares."""
    for label in range(len(axis)):
        axis[label] = fraction(branch(np.uint64(0), np.uint64(label)))
    for _ in range(_MAX_ITERATIONS):
        cell, total, weight = 0, 0.0, 0.0
        for index in range(len(levels)):
            level, projection = levels[index], 0.0
            while cell < level["cells_end"]:
                projection += cells[cell]["weight"] * axis[cells[cell]["label"]]
                cell += 1
            level["score"] = projection / level["weight"]
            total, weight = total + projection, weight + level["weight"]

        for label in range(len(axis)):
            product[label] = 0.0
        cell = 0
        for index in range(len(levels)):
            centred = levels[index]["score"] - total / weight
            while cell < levels[index]["cells_end"]:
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
