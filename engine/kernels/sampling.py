"""Which rows a member draws."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.kernels.compiler import kernel, step
from engine.kernels.records import at, branch, fraction


@step
def draw_rows(member_key: Any, draws: int, with_replacement: bool, counts: Any) -> None:
    """Set how often each row is drawn."""
    key, rows = branch(member_key, np.uint64(0)), len(counts)
    if with_replacement:
        for row in range(rows):
            counts[row] = 0
        for draw in range(draws):
            counts[at(fraction(branch(key, np.uint64(draw))) * rows)] += 1
    else:
        # Selection sampling: take each row with the chance that leaves the rest just enough.
        for row in range(rows):
            remaining = rows - row
            taken = draws >= remaining or fraction(branch(key, np.uint64(row))) * remaining < draws
            counts[row] = taken
            draws -= taken


@kernel
def count_draws(
    member_keys: NDArray[np.uint64], draws: int, with_replacement: bool, out: NDArray[np.int32]
) -> None:
    """`out` is (members, rows)."""
    for member in range(len(member_keys)):
        draw_rows(member_keys[member], draws, with_replacement, out[member])


@kernel
def branch_keys(keys: NDArray[np.uint64], first: int, out: NDArray[np.uint64]) -> None:
    """Set `out` (keys, branches) to each key's branches from `first` on."""
    for index in range(len(keys)):
        for offset in range(out.shape[1]):
            out[index, offset] = branch(keys[index], np.uint64(first + offset))
