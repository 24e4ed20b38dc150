"""Choosing one node's split, from among its features. A forest tries only some (Breiman, 2001)."""

from typing import Any

import numpy as np

from engine.kernels.categories import clear_levels, group_rows, order_levels, place_levels
from engine.kernels.compiler import step
from engine.kernels.criteria import CONSTANT, NO_SPLIT, best_level_cut
from engine.kernels.cutting import best_cut_along
from engine.kernels.instructions import run_of
from engine.kernels.records import (
    BEST,
    SCRATCH_LINES,
    SPARE,
    SQUARED_ERROR,
    Attempt,
    Candidate,
    Rules,
    Training,
    Workspace,
    at,
)
from engine.kernels.sampling import branch, fraction
from engine.kernels.sparse import is_sparse, tail_gain

_UNGROUPED, _PROMISED = -SCRATCH_LINES - 1, -SCRATCH_LINES - 2
"""In place of a line, while only a category's sums are known, or a sparse feature's gain."""


@step
def choose_split(
    data: Training,
    rules: Rules,
    work: Workspace,
    segment: Any,
    size: int,
    weight: float,
    mean: float,
) -> Candidate:
    """The best split of a node with this weight and mean target. Its gain may be NO_SPLIT.

    As in scikit-learn, features are tried in random order, and past `max_features` for as long as
    all of them have been constant. Of the sparse ones, only the best is tried in full, and last.
    """
    own, features = run_of(work.lines[at(segment["line"])], segment["start"], size), work.features
    best = nothing = Candidate(NO_SPLIT, 0, 0, 0, np.nan)
    count, drawn, tried, promising, any_varies = data.x.shape[1], 0, 0, 0, False
    by_sums = rules.criterion == SQUARED_ERROR and not (rules.random_cuts or rules.min_leaf_weight)
    while True:
        # With two rows, every feature that varies makes the same split.
        is_new = tried < count and not (any_varies and (tried >= rules.max_features or size == 2))
        if is_new:
            # Drawn together, as each would otherwise be waited for. The last is no choice.
            while drawn < min(max(tried + 1, rules.max_features * (size > 2)), count - 1):
                draw_feature(features, drawn, key_of_try(segment, drawn))
                drawn += 1
            turn, tried = tried, tried + 1
        elif not rules.is_plain and best.line == _PROMISED:
            turn, best = promising, nothing
        else:
            break
        feature: Any = np.int64(np.uint32(features[0, at(turn)]))
        chance = np.uint64(0)
        if rules.random_cuts:
            chance = branch(key_of_try(segment, turn), chance)
        upcoming = features[0, at(min(tried, count - 1))]
        attempt = Attempt(segment, own, weight, mean, feature, upcoming, chance, best.gain)

        if not rules.is_plain and is_new and is_sparse(feature, data, rules):
            found = Candidate(tail_gain(attempt, data, rules, work), feature, _PROMISED, 0, np.nan)
            promising = turn if found.gain > best.gain else promising
        elif not rules.is_plain and data.is_category[feature] and by_sums and size > 2:
            found, levels = _best_cut_by_sums(attempt, data, rules, work)
            if levels == size and rules.min_leaf == 1:
                tried = count  # With a level for each row, it had every split to choose from.
        else:
            found = best_cut_along(attempt, data, rules, work)
        any_varies |= found.gain != CONSTANT
        if found.gain > best.gain:
            best = found

    _restore_features(features, drawn)
    if not rules.is_plain and best.line == _UNGROUPED:
        grouped = run_of(work.lines[BEST], segment["start"], size)
        group_rows(own, data.ranks[best.feature], work.categories.levels, grouped)
        return Candidate(best.gain, best.feature, BEST, best.cut, np.nan)
    return best


@step
def _best_cut_by_sums(
    attempt: Attempt, data: Training, rules: Rules, work: Workspace
) -> tuple[Candidate, int]:
    """Of a category, and how many levels it has. Its rows are grouped only if it wins."""
    keys, ranks, levels = attempt.keys, data.ranks[attempt.feature], work.categories.levels
    count = order_levels(keys, ranks, attempt.mean, attempt.chance, work, work.lines[SPARE])
    present = run_of(work.categories.keys, 0, count)
    gain, cut = best_level_cut(present, levels, len(keys), rules.min_leaf, attempt.weight)
    if gain > attempt.to_beat:
        place_levels(present, levels)
    clear_levels(present, levels)
    return Candidate(
        gain if count > 1 else CONSTANT, attempt.feature, _UNGROUPED, cut, np.nan
    ), count


@step
def key_of_try(segment: Any, tried: int) -> Any:
    return branch(segment["key"], np.uint64(2 + tried))


@step
def draw_feature(features: Any, tried: int, key: Any) -> None:
    """One step of a Fisher-Yates shuffle, noted so that it can be undone."""
    pick = at(tried + int(fraction(key) * (features.shape[1] - tried)))
    features[1, tried] = pick
    features[0, tried], features[0, pick] = features[0, pick], features[0, tried]


@step
def _restore_features(features: Any, tried: int) -> None:
    """Undo the shuffle, so that a node's features depend on nothing but its key."""
    for i in range(tried - 1, -1, -1):
        pick = at(features[1, i])
        features[0, i], features[0, pick] = features[0, pick], features[0, i]
