"""Short names for the array types in signatures, and a few everyday uses of arrays."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Flags = NDArray[np.bool_]


def writable(values: Floats) -> Floats:
    """The one layout that kernels are compiled for, copying only if need be."""
    values = np.ascontiguousarray(values, np.float64)
    return values if values.flags.writeable else values.copy()


def softmax(scores: Floats, axis: int = -1) -> Floats:
    odds = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return odds / odds.sum(axis=axis, keepdims=True)


def standardised(columns: Floats) -> Floats:
    """Each centred and of length 1, or else all zero."""
    centred = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 0, lengths, 1.0)


def thinned(count: int, most: int) -> slice:
    """An even choice of at most `most` among `count`."""
    return slice(None, None, max(1, math.ceil(count / most)))
