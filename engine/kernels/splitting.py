"""Choosing one node's split.

Every kind of split is a cut through some arrangement of the node's rows: by value, by value with
the missing ones first, or level by level. So one scan serves them all. A forest tries
only some features (Breiman, 2001), and extra trees only one cut of each, drawn at random (Geurts,
Ernst and Wehenkel, 2006).
"""

from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.kernels.categories import clear_levels, group_rows, order_levels, place_levels
from engine.kernels.compiler import long_step, step
from engine.kernels.criteria import NO_SPLIT, best_cut_of, best_level_cut
from engine.kernels.instructions import prefetch, run_of
from engine.kernels.ordering import (
    MISSING_RANK,
    rank_of,
    row_of,
    select,
    sort_key,
    sort_keys,
)
from engine.kernels.records import (
    SQUARED_ERROR,
    Keys,
    Records,
    Rules,
    Training,
    Workspace,
    at,
    copy,
)
from engine.kernels.sampling import branch, fraction
from engine.kernels.sparse import (
    complete_tail,
    is_sparse,
    pick_tail,
    picking_pays,
    sort_tail,
    tail_beats,
)

SCRATCH_LINES = 4
SORTED, REARRANGED, BEST, SPARE = range(-SCRATCH_LINES, 0)
"""The last lines of `Workspace.lines`."""
_UNGROUPED = -SCRATCH_LINES - 1
"""In place of a line, while a category's rows are on none."""
_CACHED_ROWS = 512
"""Up to here sorting is quicker than waiting for a feature's whole order to come from memory."""
_SORTING_STEPS = 6
"""Sorting a row costs as much as passing so many, to pick a node's out of that order."""


class Candidate(NamedTuple):
    """A split that puts the first `cut` of the node's rows, as ordered on `line`, on one side."""

    gain: float
    feature: int
    line: int
    cut: int
    threshold: float  # NaN unless it was drawn at random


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
    all of them have been constant.
    """
    start, feature_count = segment["start"], data.x.shape[1]
    own = run_of(work.lines[at(segment["line"])], start, size)
    spare = work.lines[SPARE]
    best = Candidate(NO_SPLIT, 0, 0, 0, np.nan)
    drawn, tried, count, any_varies, is_marked = 0, 0, 0, False, False
    is_large = size > max(_CACHED_ROWS, len(data.y) // _SORTING_STEPS)
    by_sums = rules.criterion == SQUARED_ERROR and not (rules.random_cuts or rules.min_leaf_weight)
    # With two rows, every feature that varies makes the same split.
    while tried < feature_count and not (any_varies and (tried >= rules.max_features or size == 2)):
        # Drawn together, as each would otherwise be waited for. The last is no choice.
        while drawn < min(max(tried + 1, rules.max_features * (size > 2)), feature_count - 1):
            draw_feature(work.features, drawn, key_of_try(segment, drawn))
            drawn += 1
        feature: Any = np.int64(np.uint32(work.features[0, at(tried)]))
        chance = np.uint64(0)
        if rules.random_cuts:
            chance = branch(key_of_try(segment, tried), chance)
        tried += 1
        line, is_category = feature, not rules.is_plain and data.is_category[feature]
        upcoming = data.ranks[at(work.features[0, at(min(tried, feature_count - 1))])]
        has_tail = not rules.is_plain and size > 2 and is_sparse(feature, data, rules)
        if not rules.is_plain and has_tail:
            tail, ranks = run_of(work.lines[SORTED], start, size), data.ranks[feature]
            if picking_pays(size, feature, data):
                is_marked = is_marked or _mark_rows(own, work.goes_left)
                count = pick_tail(data.order[feature], data.tails[feature], work.goes_left, tail)
            else:
                count = sort_tail(own, ranks, upcoming, tail, spare)
            if not tail_beats(best.gain, tail, count, rules, work, weight, mean):
                continue
        if not rules.is_plain and is_category and size > 2:  # Two rows split alike in any order.
            ranks, levels, line = data.ranks[feature], work.categories.levels, REARRANGED
            count = order_levels(own, ranks, mean, chance, work, spare)
            present = run_of(work.categories.keys, 0, count)
            if by_sums:  # Only the best cut of all needs its rows in order.
                gain, cut = best_level_cut(present, levels, size, rules.min_leaf, weight)
                if gain > best.gain:
                    best = Candidate(gain, feature, _UNGROUPED, cut, np.nan)
                    place_levels(present, levels)
            else:
                place_levels(present, levels)
                group_rows(own, ranks, levels, run_of(work.lines[line], start, size))
            clear_levels(present, levels)
            if by_sums:
                any_varies |= count > 1
                if count == size and rules.min_leaf == 1:
                    break  # With a level for each row, it had every split to choose from.
                continue
        elif not rules.is_plain and not (rules.keeps_order and needs_order(feature, data, rules)):
            line, keys = SORTED, run_of(work.lines[SORTED], start, size)
            if has_tail:
                complete_tail(own, data.ranks[feature], count, keys, spare)
            elif is_large:
                is_marked = is_marked or _mark_rows(own, work.goes_left)
                select(data.order[feature], work.goes_left, False, keys)
            else:
                _gather(own, data.ranks[feature], upcoming, keys)
                sort_keys(keys, spare)
        keys = run_of(work.lines[line], start, size)
        if rank_of(keys[0]) == rank_of(keys[at(size - 1)]):
            continue
        any_varies = True

        first, last, missing, threshold = 1, size - 1, 0, np.nan
        if rules.random_cuts and is_category:
            first = last = random_level_cut(keys, chance)
        elif not is_category:
            while not rules.is_plain and rank_of(keys[at(size - 1 - missing)]) == MISSING_RANK:
                missing += 1
            if rules.random_cuts:
                threshold, first = random_cut(keys[: size - missing], data.x[:, feature], chance)
                last = first

        while True:  # With the missing values last, and then, if there are any, first.
            arranged = run_of(work.lines[line], start, size)
            gain, cut = best_cut_of(
                arranged, first, last, rules, work, weight, mean, best.gain, None
            )
            if gain > best.gain:
                best = Candidate(gain, feature, line if line >= 0 else BEST, cut, threshold)
                if line < 0:
                    copy(arranged, run_of(work.lines[BEST], start, size))
            if rules.is_plain or missing == 0:
                break
            line = REARRANGED
            _rotate(keys, missing, run_of(work.lines[line], start, size))
            first, last, missing = first + missing, last + missing, 0

    _restore_features(work.features, drawn)
    if not rules.is_plain and best.line == _UNGROUPED:
        grouped = run_of(work.lines[BEST], start, size)
        group_rows(own, data.ranks[best.feature], work.categories.levels, grouped)
        return Candidate(best.gain, best.feature, BEST, best.cut, np.nan)
    return best


@step
def needs_order(feature: int, data: Training, rules: Rules) -> bool:
    """Whether a feature's line is worth keeping in order, where any are."""
    return not (data.is_category[at(feature)] or is_sparse(feature, data, rules))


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


@long_step
def _mark_rows(keys: Keys, is_inside: Any) -> bool:
    """Mark these rows and no others. Gives True, for the caller to remember that by."""
    is_inside.fill(0)
    for i in range(len(keys)):
        is_inside[row_of(keys[i])] = 1
    return True


@long_step
def _gather(keys: Keys, ranks: Records, upcoming: Records, out: Keys) -> None:
    """Wide data's ranks are seldom in the cache, so those of the next feature are sent for."""
    for i in range(len(keys)):
        row = row_of(keys[i])
        out[i] = sort_key(ranks[row], row)
        prefetch(upcoming, row)


@long_step
def _rotate(keys: Keys, count: int, out: Keys) -> None:
    """Bring the last `count` keys to the front."""
    copy(keys[len(keys) - count :], out)
    copy(keys[: len(keys) - count], out[count:])


@long_step
def random_cut(keys: Keys, values: Floats, chance: Any) -> tuple[float, int]:
    """A threshold drawn between the least and greatest value, and how many rows it puts left."""
    least, greatest = values[row_of(keys[0])], values[row_of(keys[-1])]
    if least == greatest:
        return np.inf, len(keys)
    threshold = least + fraction(chance) * (greatest - least)
    threshold = threshold if threshold < greatest else least
    low, high = 1, len(keys) - 1
    while low < high:
        middle = (low + high) >> 1
        if values[row_of(keys[middle])] <= threshold:
            low = middle + 1
        else:
            high = middle
    return threshold, low


@long_step
def random_level_cut(keys: Keys, chance: Any) -> int:
    last_left = int(fraction(chance) * rank_of(keys[-1]))
    cut = 1
    while rank_of(keys[cut]) <= last_left:
        cut += 1
    return cut
