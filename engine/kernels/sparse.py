"""Passing over features that mostly take their least value, such as columns of 0 and 1.

A cut gains the same from whichever side its sums are taken. So the rows above that value, the
feature's tail, tell its best gain when scanned from the top down. Only if that beats the best so
far are all the node's rows put in order. A category of two levels may be passed over like this too.
"""

from typing import Any

from engine.kernels.compiler import long_step, step
from engine.kernels.criteria import best_cut_of
from engine.kernels.instructions import prefetch, run_of
from engine.kernels.ordering import rank_of, row_of, sort_key, sort_keys
from engine.kernels.records import Counts, Keys, Rules, Training, Workspace, at, copy

SPARSE_SHARE = 0.1
"""Of the rows, which a sparse feature's tail falls short of."""
_TAIL_STEPS, _MARKS_A_ROW = 16, 256
"""Fetching one row's rank costs as much as passing so many of a tail, or clearing so many marks."""
_LEAST = -1
"""A key that stands for all the rows below the tail. Its rank is that of no other."""


@step
def is_sparse(feature: int, data: Training, rules: Rules) -> bool:
    """A least weight for leaves would need the rows below the tail too."""
    return data.tails[at(feature)] < SPARSE_SHARE * len(data.y) and not rules.min_leaf_weight


@step
def picking_pays(size: int, feature: int, data: Training) -> bool:
    return size > max(data.tails[at(feature)] // _TAIL_STEPS, len(data.y) // _MARKS_A_ROW)


@long_step
def pick_tail(order: Keys, length: int, is_inside: Any, out: Keys) -> int:
    """List a large node's part of the last `length` keys, from the top down, and count it."""
    count = 0
    for i in range(length):
        out[at(count)] = key = order[at(len(order) - 1 - i)]
        count += is_inside[row_of(key)]
    return count


@long_step
def sort_tail(keys: Keys, ranks: Counts, upcoming: Counts, out: Keys, spare: Keys) -> int:
    """The same from the `keys` of a small node. The next feature's ranks are sent for."""
    count = 0
    for i in range(len(keys)):
        row = row_of(keys[i])
        out[at(count)] = sort_key(ranks[row], row)
        count += ranks[row] > 0
        prefetch(upcoming, row)
    if count > 1:
        sort_keys(run_of(out, 0, count), spare)
    for i in range(count >> 1):
        out[i], out[at(count - 1 - i)] = out[at(count - 1 - i)], out[i]
    return count


@step
def tail_beats(
    gain: float, tail: Keys, count: int, rules: Rules, work: Workspace, weight: float, mean: float
) -> bool:
    """`tail` has a place for each of the node's rows, and room for one more."""
    tail[at(count)], last = _LEAST, min(count, len(tail) - 1)
    if rank_of(tail[0]) == rank_of(tail[at(last)]):
        return False
    # Until some feature has a cut, one that varies counts as tried even if it allows none.
    return gain < 0 or best_cut_of(tail, 1, last, rules, work, weight, mean, gain, None)[0] > gain


@long_step
def complete_tail(keys: Keys, ranks: Counts, count: int, tail: Keys, spare: Keys) -> None:
    """Turn the first `count` of `tail` into all the node's `keys`, in order."""
    copy(run_of(tail, 0, count), spare)
    least = 0
    for i in range(len(keys)):
        tail[at(least)] = row = row_of(keys[i])
        least += ranks[row] == 0
    for i in range(count):
        tail[at(least + i)] = spare[at(count - 1 - i)]
