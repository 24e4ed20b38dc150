"""Extra trees' one cut of each feature, drawn at random (Geurts, Ernst and Wehenkel, 2006)."""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import long_step, step
from engine.kernels.ordering import MISSING_RANK, rank_of, row_of, sort_key
from engine.kernels.records import Keys, at
from engine.kernels.sampling import fraction


@step
def random_threshold(least: float, greatest: float, chance: Any) -> float:
    """Infinite if the two are equal, when only missing values can lie beyond it."""
    if not least < greatest:
        return np.inf
    threshold = least + fraction(chance) * (greatest - least)
    return threshold if threshold < greatest else least


@long_step
def random_cut(keys: Keys, values: Floats, chance: Any) -> tuple[float, int]:
    """A threshold for rows that are in order of value, and how many of them it puts left."""
    threshold = random_threshold(values[row_of(keys[0])], values[row_of(keys[-1])], chance)
    low, high = 1, len(keys)
    while low < high:
        middle = (low + high) >> 1
        if values[row_of(keys[middle])] <= threshold:
            low = middle + 1
        else:
            high = middle
    return threshold, low


@long_step
def part_at_random(
    keys: Keys, values: Floats, chance: Any, out: Keys, spare: Keys
) -> tuple[float, int]:
    """The same for rows in any order, which go to `out` with their side for a rank."""
    own, least, greatest, missing = spare.view(np.float64), np.inf, -np.inf, 0
    for i in range(len(keys)):
        own[i] = value = values[row_of(keys[i])]
        least = value if value < least else least
        greatest = value if value > greatest else greatest
        missing += np.isnan(value)
    threshold, left, right = random_threshold(least, greatest, chance), 0, len(keys) - missing - 1
    for i in range(len(keys)):
        if missing and np.isnan(own[i]):
            out[at(len(keys) - missing)] = sort_key(MISSING_RANK, row_of(keys[i]))
            missing -= 1
            continue
        # Write to both sides and advance one: a branch here would be a coin flip.
        is_right = own[i] > threshold
        out[at(left)] = out[at(right)] = sort_key(is_right, row_of(keys[i]))
        left, right = left + 1 - is_right, right - is_right
    return threshold, left


@long_step
def random_level_cut(keys: Keys, chance: Any) -> int:
    last_left = int(fraction(chance) * rank_of(keys[-1]))
    cut = 1
    while rank_of(keys[cut]) <= last_left:
        cut += 1
    return cut
