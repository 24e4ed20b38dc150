"""Round numbers, for axes to end and tick at, sliders to stop at and sweeps to try."""

import itertools
import math
from collections.abc import Iterator, Sequence

_SLACK = 1e-9


def ladder(low: float, digits: Sequence[float] = (1, 2, 5)) -> Iterator[float]:
    """`digits`, which lie from 1 to under 10, times each power of ten: from `low` on up."""
    powers = itertools.count(math.floor(math.log10(low)))
    # Read from text, since 3 * 0.1 is not 0.3.
    values = (float(f"{digit}e{power}") for power in powers for digit in digits)
    return (value for value in values if value >= low * (1 - _SLACK))


def by_ratio(low: float, high: float, digits: Sequence[float] = (1, 2, 5)) -> list[float]:
    """The part of the `ladder` that lies in low..high."""
    return list(itertools.takewhile(lambda value: value <= min(high, 1e308), ladder(low, digits)))


def multiples(low: float, high: float, step: float) -> list[float]:
    first, last = math.ceil(low / step - _SLACK), math.floor(high / step + _SLACK)
    return [float(f"{index * step:.15g}") for index in range(first, last + 1)]


def by_step(low: float, high: float, least_step: float) -> list[float]:
    """The multiples in low..high of a step that is 1, 2 or 5 times a power of ten."""
    values = multiples(low, high, next(ladder(least_step)))
    return [value for value in values if low <= value <= high]


def round_up(value: float) -> float:
    """A round number at or above `value`, so that an axis does not twitch as a result sharpens."""
    digits = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
    return next(ladder(value, digits)) if 0 < value < math.inf else 1.0
