"""Features that mostly take their least or their greatest value, such as columns of 0 and 1.

A cut gains the same from whichever side its sums are taken. So the other rows, the feature's tail,
tell its best gain when scanned from the outer end. A category of two levels is such a feature too.
"""

from typing import Any

from engine.arrays import Floats
from engine.kernels.compiler import long_step, step
from engine.kernels.criteria import CONSTANT, best_cut_of
from engine.kernels.instructions import run_of
from engine.kernels.ordering import (
    gather,
    mark_of,
    mark_rows,
    rank_of,
    row_of,
    select,
    sort_key,
    sort_keys,
)
from engine.kernels.random_cuts import random_threshold
from engine.kernels.records import (
    SORTED,
    SPARE,
    Attempt,
    Counts,
    Keys,
    Marks,
    Rules,
    Training,
    Workspace,
    at,
)

SHORT_TAIL = 0.1
"""Of the rows. With a longer one, a feature is better kept in order, if the others are."""
_MARKS_A_ROW = 64
"""Looking one row up costs as much as clearing so many marks."""


@step
def is_sparse(feature: int, data: Training, rules: Rules) -> bool:
    """A least weight for leaves would need the other rows too."""
    tail = data.tails[at(feature)]
    is_short = tail["rows"] < SHORT_TAIL * len(data.y)
    could_be_kept = rules.keeps_order and not data.is_category[at(feature)]
    return tail["exists"] and not rules.min_leaf_weight and (is_short or not could_be_kept)


@step
def tail_gain(attempt: Attempt, data: Training, rules: Rules, work: Workspace) -> float:
    """The feature's gain if that beats `attempt.to_beat`, and otherwise any that does not."""
    feature, size = at(attempt.feature), len(attempt.keys)
    tail, keys = data.tails[feature], run_of(work.lines[SORTED], attempt.segment["start"], size)
    if size > max(tail["rows"], len(data.y) // _MARKS_A_ROW):
        mark_rows(attempt.segment, attempt.keys, work.goes_left)
        count = _pick(data.order[feature], tail, work.goes_left, keys)
    else:
        count = select(attempt.keys, data.in_tail[feature], True, keys)
        if count == 0:
            return CONSTANT
        _sort_inwards(run_of(keys, 0, count), data.ranks[feature], tail, work.lines[SPARE])
    keys[at(count)], last = tail["usual"], min(count, size - 1)
    if rank_of(keys[0]) == rank_of(keys[at(last)]):
        return CONSTANT
    first = last if tail["is_flat"] else 1
    if rules.random_cuts and not tail["is_flat"]:
        first = last = _random_cut(run_of(keys, 0, last + 1), data.x[:, feature], attempt.chance)
    gain, _ = best_cut_of(
        keys, first, last, rules, work, attempt.weight, attempt.mean, attempt.to_beat, None
    )
    return gain


@long_step
def sort_sparse(
    keys: Keys, ranks: Counts, tail: Any, in_tail: Marks, out: Keys, spare: Keys
) -> None:
    """Put all of a node's rows in order, of which only those in the tail need sorting."""
    low, high, usual = 0, len(keys) - 1, rank_of(tail["usual"])
    for i in range(len(keys)):
        is_high = mark_of(keys[i], in_tail, True) != tail["is_below"]
        out[at(low)] = out[at(high)] = sort_key(usual, row_of(keys[i]))
        low, high = low + 1 - is_high, high - is_high
    unusual = out[:low] if tail["is_below"] else out[low:]
    _sort(unusual, ranks, tail, spare)


@long_step
def _pick(order: Keys, tail: Any, is_inside: Marks, out: Keys) -> int:
    """List a large node's part of the tail, from the outer end, and count it."""
    count, place, stride = (0, 0, 1) if tail["is_below"] else (0, len(order) - 1, -1)
    for i in range(tail["rows"]):
        out[at(count)] = key = order[at(place + i * stride)]
        count += is_inside[row_of(key)]
    return count


@step
def _sort(keys: Keys, ranks: Counts, tail: Any, spare: Keys) -> None:
    if tail["is_flat"]:  # Any rank on that side will do, and theirs would be waited for.
        rank = 0 if tail["is_below"] else rank_of(tail["usual"]) + 1
        for i in range(len(keys)):
            keys[i] = sort_key(rank, row_of(keys[i]))
    else:
        gather(keys, ranks, ranks, keys)
        sort_keys(keys, spare)


@step
def _sort_inwards(keys: Keys, ranks: Counts, tail: Any, spare: Keys) -> None:
    _sort(keys, ranks, tail, spare)
    if not (tail["is_below"] or tail["is_flat"]):
        for i in range(len(keys) >> 1):
            keys[i], keys[at(len(keys) - 1 - i)] = keys[at(len(keys) - 1 - i)], keys[i]


@long_step
def _random_cut(keys: Keys, values: Floats, chance: Any) -> int:
    """How many rows lie beyond the threshold that `random_cut` would draw, from the outer end."""
    outer, inner = values[row_of(keys[0])], values[row_of(keys[-1])]
    threshold, cut = random_threshold(min(outer, inner), max(outer, inner), chance), 1
    while (values[row_of(keys[at(cut)])] <= threshold) == (outer <= threshold):
        cut += 1
    return cut
