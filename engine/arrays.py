"""Short names for the array types in signatures."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Flags = NDArray[np.bool_]


def writable(values: Floats) -> Floats:
    """The one layout that kernels are compiled for, copying only if need be."""
    values = np.ascontiguousarray(values, np.float64)
    return values if values.flags.writeable else values.copy()
