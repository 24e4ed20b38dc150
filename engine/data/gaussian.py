"""The standard normal distribution on arrays, without the time that importing scipy takes."""

import functools
import math

import numpy as np

from engine.arrays import Floats

_REACH = 8.5
_STEP = 1 / 256


@functools.cache
def _table() -> tuple[Floats, Floats, Floats]:
    """Knots, and the distribution function and the density at each."""
    knots = np.arange(-_REACH, _REACH + _STEP, _STEP)
    below = np.array([math.erfc(-knot / math.sqrt(2)) / 2 for knot in knots.tolist()])
    return knots, below, np.exp(-(knots**2) / 2) / math.sqrt(2 * math.pi)


def normal_cdf(z: Floats) -> Floats:
    """Φ(z) to within 1e-12, by a Taylor series from the nearest knot. NaN stays NaN."""
    knots, below, density = _table()
    z = np.clip(z, -_REACH, _REACH)
    nearest = np.rint((np.fmax(z, -_REACH) + _REACH) / _STEP).astype(np.intp)
    knot = knots[nearest]
    gap = z - knot
    return below[nearest] + density[nearest] * gap * (
        1 - gap * (knot / 2 - gap * (knot**2 - 1) / 6)
    )


def normal_quantile(share: Floats) -> Floats:
    """The inverse of Φ, to about five decimals."""
    knots, below, _ = _table()
    return np.interp(share, below, knots)
