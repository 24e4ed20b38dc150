"""The gain of every cut through a line of rows, and the best of them.

gain = w i(node) - wL i(left) - wR i(right), where w is the summed row weight and the impurity i is
the variance, Gini's 1 - Σ p², or the entropy -Σ p log2 p (Breiman, Friedman, Olshen and Stone,
1984). Positive floats order as their bits do, so with the cut packed into a gain's last bits,
keeping the best is one integer max where a branch would often be mispredicted. Gains that differ
only in those bits tie, and the first cut wins.
"""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import long_step, step
from engine.kernels.instructions import prefetch
from engine.kernels.ordering import rank_of, row_of
from engine.kernels.records import (
    GINI,
    SQUARED_ERROR,
    STRETCH_ROWS,
    UNCACHED_ROWS,
    Keys,
    Records,
    Rules,
    Workspace,
    at,
)

NO_SPLIT, CONSTANT = -1.0, -2.0
"""In place of a gain: where the rules allow no cut, and where a feature does not even vary."""
_LONG_LINE = 5 * STRETCH_ROWS
_SLACK = 1.0 + 1e-6
"""Far more than packing a cut into a gain can change it."""

_Node = tuple[float, float, int]
"""A node's weight, its mean target, and the bits of a gain that hold the cut."""


@step
def best_cut_of(
    keys: Keys,
    first: int,
    last: int,
    rules: Rules,
    work: Workspace,
    weight: float,
    mean: float,
    to_beat: float,
    gains: Any,
) -> tuple[float, int]:
    """The best gain, and its cut, among those that leave `first` to `last` rows on the left.

    No key past the one at `last` is read, unless leaves have a least weight.
    If no gain exceeds `to_beat`, the answer may be any that does not.
    Each allowed cut's gain is noted in `gains`. The grower passes None, which is compiled away.
    """
    first, last = max(first, rules.min_leaf), min(last, len(keys) - rules.min_leaf)
    if rules.min_leaf_weight:
        first = max(first, _rows_weighing(keys, work.rows, rules.min_leaf_weight, False))
        last = min(last, len(keys) - _rows_weighing(keys, work.rows, rules.min_leaf_weight, True))
    cut_bits = _cut_bits(len(keys))
    if rules.criterion == SQUARED_ERROR:
        node = weight, mean, cut_bits
        if gains is None and last >= _LONG_LINE:
            best = _scan_stretches(keys, first, last, work.rows, node, to_beat, work.stretches)
        else:
            best = _scan_squared_error(keys, 0, first, last, work.rows, node, (0.0, 0.0), gains)
    else:
        # A call would copy all of `work`, which can take longer than a small node's scan.
        sums, gini = (work.rows, work.terms, work.by_class), rules.criterion == GINI
        best = _scan_classes(keys, first, last, cut_bits, sums, weight, gini, gains)
    return _unpacked(best, cut_bits)


@step
def best_level_cut(
    present: Keys, levels: Records, size: int, min_leaf: int, weight: float
) -> tuple[float, int]:
    """The same for squared error and `size` rows, from the sums of their levels, in order."""
    best, cut, left_weight, left_sum, cut_bits = 0, 0, 0.0, 0.0, _cut_bits(size)
    for index in range(len(present) - 1):
        level = levels[row_of(present[index])]
        cut += level["rows"]
        left_weight, left_sum = left_weight + level["weight"], left_sum + level["sum"]
        packed = _packed(_squared_error_gain(left_weight, left_sum, weight), cut - 1, cut_bits)
        best = max(best, packed & -int(min(cut, size - cut) >= min_leaf))
    return _unpacked(best, cut_bits)


@step
def _cut_bits(rows: int) -> int:
    return 0xFFFF if rows <= 0xFFFF else 0xFFFFFF


@step
def _packed(gain: float, last_left: int, cut_bits: int) -> int:
    return int(((np.float64(gain).view(np.int64) + (cut_bits >> 1)) | cut_bits) - last_left)


@step
def _unpacked(best: int, cut_bits: int) -> tuple[float, int]:
    if best == 0:
        return NO_SPLIT, 0
    return np.int64(best & ~cut_bits).view(np.float64), cut_bits - (best & cut_bits) + 1


@long_step
def _rows_weighing(keys: Keys, rows: Records, weight: float, from_end: bool) -> int:
    """How many rows from one end it takes to reach this weight."""
    count = 0
    while weight > 0 and count < len(keys):
        weight -= rows[row_of(keys[len(keys) - 1 - count if from_end else count])]["weight"]
        count += 1
    return count + (weight > 0)


@step
def _candidate(gain: float, keys: Keys, i: int, cut_bits: int, gains: Any) -> int:
    """The gain of cutting after row i, packed; 0 if that would part equal values."""
    packed, differs = _packed(gain, i, cut_bits), rank_of(keys[at(i)]) != rank_of(keys[at(i + 1)])
    if gains is not None and differs:
        gains[i + 1] = np.int64(packed & ~cut_bits).view(np.float64)
    return packed & -int(differs)


@step
def _moved_left(row: Any, mean: float, left_weight: float, left_sum: float) -> tuple[float, float]:
    # Centred on the node's mean, so that a large offset in the target costs no precision.
    return left_weight + row["weight"], left_sum + row["weight"] * (row["target"] - mean)


@step
def _squared_error_gain(left_weight: float, left_sum: float, weight: float) -> float:
    """S² w / (wL wR), where S is the left side's weighted sum of y - mean."""
    return left_sum * left_sum * weight / (left_weight * (weight - left_weight))


@step
def _scan_squared_error(
    keys: Keys,
    start: int,
    first: int,
    last: int,
    rows: Records,
    node: _Node,
    left: tuple[float, float],
    gains: Any,
) -> int:
    """`left` is the weight and the sum of the rows before `start`."""
    best, (left_weight, left_sum), (weight, mean, cut_bits) = 0, left, node
    for i in range(start, last):
        left_weight, left_sum = _moved_left(rows[row_of(keys[at(i)])], mean, left_weight, left_sum)
        if i + 1 >= first:
            gain = _squared_error_gain(left_weight, left_sum, weight)
            best = max(best, _candidate(gain, keys, i, cut_bits, gains))
    return best


@long_step
def _scan_stretches(
    keys: Keys,
    first: int,
    last: int,
    rows: Records,
    node: _Node,
    to_beat: float,
    stretches: Records,
) -> int:
    """The same best cut, from the gains of only those stretches of rows that could hold it.

    Sums cost a third of what gains do. Within a stretch wL wR is least at one end, so the greatest
    |S| bounds every gain.
    """
    left_weight, left_sum, (weight, mean, _), whole = 0.0, 0.0, node, last // STRETCH_ROWS
    for index in range(whole):
        stretch, peak, end = stretches[index], 0.0, (index + 1) * STRETCH_ROWS
        stretch["left_weight"], stretch["left_sum"] = left_weight, left_sum
        if len(rows) > UNCACHED_ROWS and index + 2 < whole:
            for i in range(STRETCH_ROWS):
                prefetch(rows, row_of(keys[at(end + STRETCH_ROWS + i)]))
        for i in range(STRETCH_ROWS):
            row = rows[row_of(keys[at(end - STRETCH_ROWS + i)])]
            left_weight, left_sum = _moved_left(row, mean, left_weight, left_sum)
            peak = peak if peak > abs(left_sum) else abs(left_sum)
        lightest = max(min(stretch["left_weight"], weight - left_weight), 0.0)
        stretch["bound"] = _SLACK * _squared_error_gain(lightest, peak, weight)
        if end >= first and rank_of(keys[at(end - 1)]) != rank_of(keys[at(end)]):
            to_beat = max(to_beat, _squared_error_gain(left_weight, left_sum, weight))
    stretches[whole]["left_weight"], stretches[whole]["left_sum"] = left_weight, left_sum
    stretches[whole]["bound"], best = np.inf, 0
    for index in range(whole + 1):
        stretch, start = stretches[index], index * STRETCH_ROWS
        if not stretch["bound"] < to_beat:
            left, end = (
                (stretch["left_weight"], stretch["left_sum"]),
                min(start + STRETCH_ROWS, last),
            )
            best = max(best, _scan_squared_error(keys, start, first, end, rows, node, left, None))
    return best


@long_step
def _scan_classes(
    keys: Keys,
    first: int,
    last: int,
    cut_bits: int,
    sums: tuple[Records, Floats, Floats],
    weight: float,
    gini: bool,
    gains: Any,
) -> int:
    """With class weights c, w i is w - Σ c² / w for Gini, and w log w - Σ c log c for entropy.

    A row that crosses the cut changes only one term in each sum.
    """
    rows, terms, by_class = sums
    in_node, on_left = by_class[0], by_class[1]
    best, left_weight, left_sum, right_sum = 0, 0.0, 0.0, 0.0
    for label in range(len(in_node)):
        on_left[label] = 0.0
        right_sum += _term(in_node[label], terms, gini)
    before = right_sum / weight if gini else right_sum - _term(weight, terms, gini)
    for i in range(last):
        row = rows[row_of(keys[i])]
        left = on_left[row["label"]]
        right = in_node[row["label"]] - left
        on_left[row["label"]] = left + row["weight"]
        left_sum += _rise(left, row["weight"], terms, gini)
        right_sum -= _rise(right - row["weight"], row["weight"], terms, gini)
        left_weight += row["weight"]
        if i + 1 >= first:
            right_weight = weight - left_weight
            if gini:
                # Rounding is all that is left of the sum, if AdaBoost's lightest rows come last.
                after = left_sum / left_weight + min(abs(right_sum) / right_weight, right_weight)
            else:
                after = left_sum - _term(left_weight, terms, gini)
                after = after + right_sum - _term(right_weight, terms, gini)
            best = max(best, _candidate(abs(after - before), keys, i, cut_bits, gains))
    return best


@step
def _rise(weight: float, more: float, terms: Floats, gini: bool) -> float:
    if gini:
        return more * (weight + weight + more)
    return _term(weight + more, terms, gini) - _term(weight, terms, gini)


@step
def _term(weight: float, terms: Floats, gini: bool) -> float:
    if gini:
        return weight * weight
    if len(terms):
        return terms[at(np.int64(weight))]
    return weight * np.log2(weight) if weight > 0.0 else 0.0
