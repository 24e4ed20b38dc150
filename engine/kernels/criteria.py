"""The gain of every cut through a line of rows, and the best of them.

gain = w i(node) - wL i(left) - wR i(right), where w is the summed row weight and the impurity i is
the variance, Gini's 1 - Σ p², or the entropy -Σ p log2 p (Breiman, Friedman, Olshen and Stone,
1984). Positive floats order as their bits do, so with the cut packed into a gain's last bits,
keeping the best is one integer max where a branch would often be mispredicted. Gains that differ
only in those bits tie, and the first cut wins.
"""

import numpy as np

from engine.kernels.compiler import long_step, step
from engine.kernels.ordering import rank_of, row_of
from engine.kernels.records import GINI, SQUARED_ERROR, Keys, Records, Rules, Workspace, at

NO_SPLIT = -1.0


@step
def best_cut_of(
    keys: Keys, first: int, last: int, rules: Rules, work: Workspace, weight: int, mean: float
) -> tuple[float, int]:
    """The best gain, and its cut, among those that leave `first` to `last` rows on the left."""
    first, last = max(first, rules.min_leaf), min(last, len(keys) - rules.min_leaf)
    if rules.min_leaf_weight > 1:
        first = max(first, _rows_weighing(keys, work.rows, rules.min_leaf_weight))
        last = min(last, _rows_weighing(keys, work.rows, weight - rules.min_leaf_weight + 1) - 1)
    cut_bits = 0xFFFF if len(keys) <= 0xFFFF else 0xFFFFFF
    if rules.criterion == SQUARED_ERROR:
        best = _scan_squared_error(keys, first, last, cut_bits, work.rows, weight, mean)
    else:
        best = _scan_classes(keys, first, last, cut_bits, work, weight, rules.criterion == GINI)
    if best == 0:
        return NO_SPLIT, 0
    return np.int64(best & ~cut_bits).view(np.float64), cut_bits - (best & cut_bits) + 1


@long_step
def _rows_weighing(keys: Keys, rows: Records, weight: int) -> int:
    """How many rows from the start it takes to reach this weight."""
    count = 0
    while weight > 0 and count < len(keys):
        weight -= rows[row_of(keys[count])]["weight"]
        count += 1
    return count + (weight > 0)


@step
def _candidate(gain: float, keys: Keys, i: int, cut_bits: int) -> int:
    """The gain of cutting after row i, packed; 0 if that would part equal values."""
    packed = ((np.float64(gain).view(np.int64) + (cut_bits >> 1)) | cut_bits) - i
    return int(packed) & -int(rank_of(keys[i]) != rank_of(keys[i + 1]))


@step
def _scan_squared_error(
    keys: Keys, first: int, last: int, cut_bits: int, rows: Records, weight: int, mean: float
) -> int:
    """gain = S² w / (wL wR), where S is the left side's weighted sum of y - mean."""
    best, total, left_weight, left_sum = 0, float(weight), 0.0, 0.0
    for i in range(last):
        row = rows[row_of(keys[i])]
        left_weight += row["weight"]
        # Centred on the node's mean, so that a large offset in the target costs no precision.
        left_sum += row["weight"] * (row["target"] - mean)
        if i + 1 >= first:
            gain = left_sum * left_sum * total / (left_weight * (total - left_weight))
            best = max(best, _candidate(gain, keys, i, cut_bits))
    return best


@step
def _scan_classes(
    keys: Keys, first: int, last: int, cut_bits: int, work: Workspace, weight: int, gini: bool
) -> int:
    """With class weights c, w i is w - Σ c² / w for Gini, and w log w - Σ c log c for entropy.

    A row that crosses the cut changes only one of the `terms` in each sum.
    """
    rows, terms, in_node, on_left = work.rows, work.terms, work.counts[0], work.counts[1]
    best, left_weight, left_sum, right_sum = 0, 0, 0.0, 0.0
    for label in range(len(in_node)):
        on_left[label] = 0
        right_sum += terms[at(in_node[label])]
    before = right_sum / weight if gini else right_sum - terms[at(weight)]
    for i in range(last):
        row = rows[row_of(keys[i])]
        left = on_left[row["label"]]
        right = in_node[row["label"]] - left
        on_left[row["label"]] = left + row["weight"]
        left_sum += terms[at(left + row["weight"])] - terms[at(left)]
        right_sum += terms[at(right - row["weight"])] - terms[at(right)]
        left_weight += row["weight"]
        if i + 1 >= first:
            right_weight = weight - left_weight
            if gini:
                after = left_sum / left_weight + right_sum / right_weight
            else:
                after = left_sum - terms[at(left_weight)] + right_sum - terms[at(right_weight)]
            best = max(best, _candidate(abs(after - before), keys, i, cut_bits))
    return best
