"""Which rows a member draws: a bootstrap sample (Efron, 1979), or a subsample."""

from typing import Any

import numpy as np

from engine import randomness
from engine.arrays import Floats
from engine.kernels.compiler import brief_kernel, kernel, step
from engine.kernels.ordering import count_up_to
from engine.kernels.records import Counts, Seeds, at

branch = step(randomness.branch)
fraction = step(randomness.fraction)


@step
def draw_rows(
    member_key: Any, draws: int, with_replacement: bool, chances: Floats, counts: Counts
) -> None:
    """Set `counts` (rows,) to how often each row is drawn. `chances` is as in `Balance`."""
    key, rows = branch(member_key, np.uint64(0)), len(counts)
    if with_replacement:
        for row in range(rows):
            counts[row] = 0
        for draw in range(draws):
            luck = fraction(branch(key, np.uint64(draw)))
            if len(chances):
                counts[at(count_up_to(chances[:-1], luck * chances[-1]))] += 1
            else:
                counts[at(np.int64(luck * rows))] += 1
    else:
        # Each row is taken with chance (draws left) / (rows left): Knuth, vol. 2, 3.4.2 S.
        for row in range(rows):
            remaining = rows - row
            taken = draws >= remaining or fraction(branch(key, np.uint64(row))) * remaining < draws
            counts[row] = taken
            draws -= taken


@kernel
def count_draws(
    member_keys: Seeds, draws: int, with_replacement: bool, chances: Floats, out: Counts
) -> None:
    """Set `out` (members, rows) to each member's draws."""
    for member in range(len(member_keys)):
        draw_rows(member_keys[member], draws, with_replacement, chances, out[member])


@brief_kernel
def branch_keys(keys: Seeds, first: int, out: Seeds) -> None:
    """Set `out` (keys, branches) to each key's branches from `first` on."""
    for index in range(len(keys)):
        for offset in range(out.shape[1]):
            out[index, offset] = branch(keys[index], np.uint64(first + offset))
