"""The rows that each member of an ensemble draws, the same for every kind of model."""

import numpy as np

from engine import randomness
from engine.arrays import Floats
from engine.kernels.records import Counts, Seeds
from engine.kernels.sampling import branch_keys, count_draws


def member_keys(seed: int, repeats: range, span: range, purpose: str = "member") -> Seeds:
    """(sets, members): all the randomness of each member."""
    keys = np.empty((len(repeats), len(span)), np.uint64)
    branch_keys(randomness.keys(seed, purpose, np.array(repeats)), span.start, keys)
    return keys


def bootstrap_draws(
    seed: int,
    repeats: range,
    span: range,
    rows: int,
    draws: int | None = None,
    replace: bool = True,
    chances: Floats | None = None,
) -> Counts:
    """How often each member draws each row: (sets, members, rows). By default, `rows` draws."""
    counts = np.empty((len(repeats) * len(span), rows), np.int32)
    chances = np.empty(0) if chances is None else chances
    count_draws(member_keys(seed, repeats, span).ravel(), draws or rows, replace, chances, counts)
    return counts.reshape(len(repeats), len(span), rows)
