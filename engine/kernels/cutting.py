"""One feature's best cut at one node.

Every kind of split is a cut through some arrangement of the node's rows: by value, by value with
the missing ones first, level by level, or either side of a threshold. So one scan serves them all.
"""

import numpy as np

from engine.kernels.categories import arrange_levels
from engine.kernels.compiler import long_step, step
from engine.kernels.criteria import CONSTANT, NO_SPLIT, best_cut_of
from engine.kernels.instructions import run_of
from engine.kernels.ordering import MISSING_RANK, gather, mark_rows, rank_of, select, sort_keys
from engine.kernels.random_cuts import part_at_random, random_cut, random_level_cut
from engine.kernels.records import (
    BEST,
    REARRANGED,
    SORTED,
    SPARE,
    Attempt,
    Candidate,
    Keys,
    Rules,
    Training,
    Workspace,
    at,
    copy,
)
from engine.kernels.sparse import is_sparse, sort_sparse

_CACHED_ROWS = 512
"""Up to here sorting is quicker than waiting for a feature's whole order to come from memory."""
_SORTING_STEPS = 6
"""Sorting a row costs as much as passing so many, to pick a node's out of that order."""


@step
def best_cut_along(attempt: Attempt, data: Training, rules: Rules, work: Workspace) -> Candidate:
    """If it beats `attempt.to_beat`, the rows stay on its line. Extra trees have only one cut."""
    feature, start, size = attempt.feature, attempt.segment["start"], len(attempt.keys)
    is_category = not rules.is_plain and data.is_category[at(feature)]
    line, threshold, first, last, missing = feature, np.nan, 1, size - 1, 0
    if not rules.is_plain and not (rules.keeps_order and needs_order(feature, data, rules)):
        line = SORTED
        threshold, first = _arrange(
            attempt, data, rules, work, run_of(work.lines[line], start, size)
        )
    keys = run_of(work.lines[line], start, size)
    if rank_of(keys[0]) == rank_of(keys[at(size - 1)]):
        return Candidate(CONSTANT, 0, 0, 0, np.nan)

    if not rules.is_plain and not is_category:
        while rank_of(keys[at(size - 1 - missing)]) == MISSING_RANK:
            missing += 1
        last = min(last, size - missing)
    if rules.random_cuts:
        if is_category:
            first = random_level_cut(keys, attempt.chance)
        elif np.isnan(threshold):
            threshold, first = random_cut(
                keys[: size - missing], data.x[:, feature], attempt.chance
            )
        last = first

    best, to_beat = Candidate(NO_SPLIT, 0, 0, 0, np.nan), attempt.to_beat
    while True:  # With the missing values last, and then, if there are any, first.
        arranged = run_of(work.lines[line], start, size)
        gain, cut = best_cut_of(
            arranged, first, last, rules, work, attempt.weight, attempt.mean, to_beat, None
        )
        if rules.is_plain:
            return Candidate(gain, feature, line, cut, threshold)
        if gain > to_beat:
            to_beat = gain
            best = Candidate(gain, feature, line if line >= 0 else BEST, cut, threshold)
            if line < 0:
                copy(arranged, run_of(work.lines[BEST], start, size))
        if missing == 0:
            return best
        line = REARRANGED
        _rotate(keys, missing, run_of(work.lines[line], start, size))
        first, last, missing = first + missing, last + missing, 0


@step
def needs_order(feature: int, data: Training, rules: Rules) -> bool:
    """Whether a feature's line is worth keeping in order, where any are."""
    return not (data.is_category[at(feature)] or is_sparse(feature, data, rules))


@step
def _arrange(
    attempt: Attempt, data: Training, rules: Rules, work: Workspace, out: Keys
) -> tuple[float, int]:
    """Order the node's rows, or just part them at a random threshold, and give that and its cut."""
    keys, feature, spare = attempt.keys, at(attempt.feature), work.lines[SPARE]
    if data.is_category[feature] and len(keys) > 2:  # Two rows split alike in any order.
        arrange_levels(keys, data.ranks[feature], attempt.mean, attempt.chance, work, out)
    elif len(keys) > 2 and is_sparse(feature, data, rules):
        sort_sparse(
            keys, data.ranks[feature], data.tails[feature], data.in_tail[feature], out, spare
        )
    elif rules.random_cuts and len(keys) > 2:
        return part_at_random(keys, data.x[:, feature], attempt.chance, out, spare)
    elif len(keys) > max(_CACHED_ROWS, len(data.y) // _SORTING_STEPS):
        mark_rows(attempt.segment, keys, work.goes_left)
        select(data.order[feature], work.goes_left, False, out)
    else:
        gather(keys, data.ranks[feature], data.ranks[at(attempt.upcoming)], out)
        sort_keys(out, spare)
    return np.nan, 1


@long_step
def _rotate(keys: Keys, count: int, out: Keys) -> None:
    """Bring the last `count` keys to the front."""
    copy(keys[len(keys) - count :], out)
    copy(keys[: len(keys) - count], out[count:])
