"""The steps of `choose_split` one feature at a time, so that what it weighed can be shown."""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.kernels.categories import arrange_levels
from engine.kernels.compiler import kernel
from engine.kernels.criteria import NO_SPLIT, best_cut_of
from engine.kernels.random_cuts import random_cut, random_level_cut
from engine.kernels.records import REARRANGED, Counts, Keys, Rules, Seeds, Workspace, copy
from engine.kernels.sampling import branch
from engine.kernels.splitting import draw_feature, key_of_try


@kernel
def draw_features(work: Workspace, chances: Seeds) -> None:
    """Shuffle `work.features` as the first segment does, and give each its random cut's key."""
    for tried in range(len(chances)):
        key = key_of_try(work.segments[0], tried)
        draw_feature(work.features, tried, key)
        chances[work.features[0, tried]] = branch(key, np.uint64(0))


@kernel
def line_up_levels(keys: Keys, ranks: Counts, mean: float, chance: Any, work: Workspace) -> int:
    """Put a category's keys in the order in which they are cut, and return the random cut."""
    arranged = work.lines[REARRANGED, : len(keys)]
    arrange_levels(keys, ranks, mean, chance, work, arranged)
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
