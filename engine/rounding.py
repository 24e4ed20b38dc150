"""Round numbers between two ends, for sliders to stop at and sweeps to try."""

import math
from collections.abc import Sequence


def by_ratio(low: float, high: float, digits: Sequence[float]) -> list[float]:
    """Those of `digits` times a power of ten that lie in low..high. `digits` run from 1 to 10."""
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    # Read from text, since 3 * 0.1 is not 0.3.
    values = (float(f"{digit}e{power}") for power in powers for digit in digits)
    return [value for value in values if low <= value <= high]


def by_step(low: float, high: float, least_step: float) -> list[float]:
    """The multiples in low..high of a step that is 1, 2 or 5 times a power of ten."""
    power = math.floor(math.log10(least_step))
    digit = next(digit for digit in (1, 2, 5, 10) if digit * 10.0**power >= least_step)
    step = digit * 10.0**power
    places = range(math.floor(low / step), math.ceil(high / step) + 1)
    values = (float(f"{place * digit}e{power}") for place in places)
    return [value for value in values if low <= value <= high]
