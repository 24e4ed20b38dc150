"""Choosing one node's split.

Every kind of split is a cut through some arrangement of the node's rows: by value, by value with
the missing ones first, or level by level. So one scan serves them all.
"""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.kernels.categories import order_levels
from engine.kernels.compiler import long_step, step
from engine.kernels.criteria import NO_SPLIT, best_cut_of
from engine.kernels.ordering import sort_keys
from engine.kernels.records import (
    BEST,
    MISSING_RANK,
    REARRANGED,
    SORTED,
    SPARE,
    Keys,
    Records,
    Rules,
    Workspace,
    at,
    branch,
    copy,
    fraction,
    rank_of,
    row_of,
    sort_key,
)


@step
def choose_split(
    x: Floats, ranks: Any, is_category: Any, rules: Rules, work: Workspace, level_scratch: Any,
    bud: Any, weight: int, mean: float,
) -> tuple[float, int, int, int, float]:  # fmt: skip
    """The gain, feature, workspace line, cut and (if drawn at random) threshold of the best split.

    As in scikit-learn, features are tried in random order, and past `max_features` for as long as
    all of them have been constant.
    """
    start, end = bud["start"], bud["end"]
    size, feature_count = end - start, x.shape[1]
    spare = work.lines[SPARE]
    best_gain, best_feature, best_line, best_cut, best_threshold = NO_SPLIT, 0, 0, 0, np.nan
    tried, any_varies = 0, False
    # With two rows, every feature that varies makes the same split.
    while tried < feature_count and not (any_varies and (tried >= rules.max_features or size == 2)):
        key = branch(bud["key"], np.uint64(2 + tried))
        feature = _draw_feature(work.features, tried, key)
        tried += 1
        line = feature
        if not rules.keeps_order:
            line = SORTED
            _gather(work.lines[bud["line"], start:end], ranks[feature], work.lines[line, start:end])
            sort_keys(work.lines[line, start:end], spare)
        keys = work.lines[line, start:end]
        if rank_of(keys[0]) == rank_of(keys[at(size - 1)]):
            continue
        any_varies = True

        first, last, missing, threshold = 1, size - 1, 0, np.nan
        chance = branch(key, np.uint64(0)) if rules.random_cuts else np.uint64(0)
        if is_category[feature]:
            line = REARRANGED
            order_levels(keys, work.rows, chance, level_scratch, spare, work.lines[line, start:end])
            if rules.random_cuts:
                first = last = _random_level_cut(work.lines[line, start:end], chance)
        else:
            while rank_of(keys[at(size - 1 - missing)]) == MISSING_RANK:
                missing += 1
            if rules.random_cuts:
                threshold, first = _random_cut(keys[: size - missing], x[:, feature], chance)
                last = first

        while True:
            arranged = work.lines[line, start:end]
            gain, cut = best_cut_of(arranged, first, last, rules, work, weight, mean)
            if gain > best_gain:
                best_gain, best_feature, best_cut, best_threshold = gain, feature, cut, threshold
                best_line = line if line >= 0 else BEST
                if line < 0:
                    copy(arranged, work.lines[BEST, start:end])
            if missing == 0:
                break
            line = REARRANGED
            _rotate(keys, missing, work.lines[line, start:end])
            first, last, missing = first + missing, last + missing, 0

    _restore_features(work.features, tried)
    return best_gain, best_feature, best_line, best_cut, best_threshold


@step
def _draw_feature(features: Any, tried: int, key: Any) -> int:
    """One step of a Fisher-Yates shuffle, noted so that it can be undone."""
    pick = at(tried + int(fraction(key) * (features.shape[1] - tried)))
    features[1, tried] = pick
    features[0, tried], features[0, pick] = features[0, pick], features[0, tried]
    return int(features[0, tried])


@step
def _restore_features(features: Any, tried: int) -> None:
    """Undo the shuffle, so that a node's features depend on nothing but its key."""
    for i in range(tried - 1, -1, -1):
        pick = at(features[1, i])
        features[0, i], features[0, pick] = features[0, pick], features[0, i]


@step
def _gather(keys: Keys, ranks: Records, out: Keys) -> None:
    for i in range(len(keys)):
        out[i] = sort_key(ranks[row_of(keys[i])], row_of(keys[i]))


@long_step
def _rotate(keys: Keys, count: int, out: Keys) -> None:
    """Bring the last `count` keys to the front."""
    copy(keys[len(keys) - count :], out)
    copy(keys[: len(keys) - count], out[count:])


@long_step
def _random_cut(keys: Keys, values: Floats, chance: Any) -> tuple[float, int]:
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
def _random_level_cut(keys: Keys, chance: Any) -> int:
    last_left = int(fraction(chance) * rank_of(keys[-1]))
    cut = 1
    while rank_of(keys[cut]) <= last_left:
        cut += 1
    return cut
