"""Random numbers that are a pure function of their address.

With no generator state, asking for more rows, repeats or trees leaves the earlier ones as they
were, and the order in which threads ask makes no difference.
"""

import functools
import zlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.arrays import Floats


def branch(key: Any, index: Any) -> Any:
    """The `index`-th key under `key`: SplitMix64 on uint64 arrays, or on scalars when compiled."""
    bits = key + (index + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def fraction(key: Any) -> Any:
    """A key's top 52 bits as a number strictly between 0 and 1."""
    return (np.int64(key >> np.uint64(12)) + 0.5) * 2.0**-52


def keys(seed: int, purpose: str, *address: ArrayLike) -> NDArray[np.uint64]:
    """One key for each address, such as (repeat, row, feature). The parts broadcast together."""
    key = np.array([_first_key(seed, purpose)], np.uint64)
    for part in address:
        key = branch(key, np.array(part, ndmin=1).astype(np.uint64))
    return key


@functools.lru_cache
def _first_key(seed: int, purpose: str) -> int:
    return int(branch(*np.array([[zlib.crc32(purpose.encode())], [seed]], np.uint64))[0])


def uniform(seed: int, purpose: str, *address: ArrayLike) -> Floats:
    """A uniform number on (0, 1) for each address."""
    return fraction(keys(seed, purpose, *address))


def normal(seed: int, purpose: str, *address: ArrayLike) -> Floats:
    """A standard normal number for each address (Box and Muller's method)."""
    key = keys(seed, purpose, *address)
    radius = np.sqrt(-2.0 * np.log(fraction(key)))
    return radius * np.cos(2.0 * np.pi * fraction(branch(key, np.zeros(1, np.uint64))))
