"""The steps of `choose_split` one feature at a time, so that what it weighed can be shown."""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.kernels.categories import clear_levels, group_rows, order_levels, place_levels
from engine.kernels.compiler import kernel
from engine.kernels.criteria import NO_SPLIT, best_cut_of
from engine.kernels.records import Counts, Keys, Rules, Seeds, Workspace, copy
from engine.kernels.sampling import branch
from engine.kernels.splitting import (
    REARRANGED,
    SPARE,
    draw_feature,
    key_of_try,
    random_cut,
    random_level_cut,
)


@kernel
def draw_features(work: Workspace, chances: Seeds) -> None:
    """Shuffle `work.features` as the first segment does, and give each its random cut's key."""
    for tried in range(len(chances)):
        key = key_of_try(work.segments[0], tried)
        draw_feature(work.features, tried, key)
        chances[work.features[0, tried]] = branch(key, np.uint64(0))


@kernel
def arrange_levels(keys: Keys, ranks: Counts, mean: float, chance: Any, work: Workspace) -> int:
    """Put a category's keys in the order in which they are cut, and return the random cut."""
    arranged, levels = work.lines[REARRANGED, : len(keys)], work.categories.levels
    count = order_levels(keys, ranks, mean, chance, work, work.lines[SPARE])
    present = work.categories.keys[:count]
    place_levels(present, levels)
    group_rows(keys, ranks, levels, arranged)
    clear_levels(present, levels)
    copy(arranged, keys)
    return random_level_cut(keys, chance)


@kernel
def draw_cut(known: Keys, values: Floats, chance: Any) -> tuple[float, int]:
    return random_cut(known, values, chance)


@kernel
def scan_cuts(
    keys: Keys, rules: Rules, work: Workspace, weight: float, mean: float, gains: Floats
) -> None:
    """Set `gains`, by the number of rows on the left, wherever the rules allow a cut."""
    best_cut_of(keys, 1, len(keys) - 1, rules, work, weight, mean, NO_SPLIT, gains)
