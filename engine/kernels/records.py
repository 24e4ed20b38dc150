"""The flat arrays that kernels share.

A sort key holds a value's rank in its high half and its row in its low half. Ties then show, and
rows sort, without a look at the values themselves.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine import randomness
from engine.arrays import Flags, Floats
from engine.kernels.compiler import step

Records = NDArray[Any]
Keys = NDArray[np.int64]

SQUARED_ERROR, GINI, ENTROPY = range(3)
MISSING_RANK = 2**31 - 1
"""Above every other, so that missing values come last."""

TIE = 1e-10
"""Gains or votes this close, relatively, are equal: rounding must not choose between them."""

SCRATCH_LINES = 4
SORTED, REARRANGED, BEST, SPARE = range(-SCRATCH_LINES, 0)
"""The last lines of `Workspace.lines`."""

# A leaf is its own left child. The right child follows the left. A NaN threshold marks a category.
FORK = np.dtype([("threshold", "f8"), ("feature", "u4"), ("left", "u4")], align=True)
NODE = np.dtype(
    [
        ("gain", "f8"),  # the fall in impurity, times the node's weight
        ("low_levels", "u8"),  # a bit for each of the first 64 levels that goes left
        ("first_level", "i4"),  # where in `Forest.levels` all the levels that go left are listed
        ("level_count", "i4"),
        ("rows", "i4"),
        ("weight", "i4"),
        ("missing_left", "?"),
    ],
    align=True,
)
ROW = np.dtype([("target", "f8"), ("weight", "i4"), ("label", "u4")], align=True)
BUD = np.dtype(
    [
        ("key", "u8"),  # the node's own randomness, so that a deeper tree extends a shallower one
        ("tally", "f8"),  # free for passes over the finished tree
        ("start", "i4"),
        ("middle", "i4"),
        ("end", "i4"),
        ("depth", "i4"),
        ("line", "i4"),  # a line of the workspace whose start..end holds the node's rows
        ("swapped", "?"),  # middle..end is the left child
    ],
    align=True,
)


class Training(NamedTuple):
    """Training sets, sorted once for all their trees."""

    x: Floats  # (sets, rows, features)
    y: Floats  # (sets, rows)
    order: Keys  # (sets, features, rows), ascending
    ranks: NDArray[np.int32]  # (sets, features, rows), by row
    is_category: Flags  # (features,)


class Rules(NamedTuple):
    """Hyperparameters, resolved to counts and weights."""

    criterion: int
    classes: int  # of a tree's own target: 0 for numbers and for boosting's residuals
    max_depth: int
    min_split: int
    min_leaf: int
    min_leaf_weight: int
    min_gain: float
    leaf_cost: float
    max_leaves: int  # 0 for no limit
    max_features: int
    random_cuts: bool
    keeps_order: bool  # every feature's line stays sorted, rather than sorting the chosen ones
    draws: int
    with_replacement: bool
    learning_rate: float  # 0 unless boosting
    log_loss: bool


class Forest(NamedTuple):
    """Many trees. A member has one part, except a stage of boosting with one for each class."""

    roots: Keys  # (sets, members, parts)
    forks: Records
    nodes: Records
    values: Floats  # (nodes, 1 or classes)
    levels: Floats


class Workspace(NamedTuple):
    """What growing one tree needs, reused from tree to tree."""

    lines: Keys  # (features or 1, then the scratch lines; rows)
    rows: Records
    goes_left: NDArray[np.uint8]
    buds: Records
    frontier: NDArray[np.int32]
    features: NDArray[np.int32]  # (2, features): a permutation, and the swaps made to it
    counts: Keys  # (2, classes): in the node, and left of the cut
    terms: Floats  # by count: its square for Gini, count * log2(count) for entropy


branch = step(randomness.branch)
fraction = step(randomness.fraction)


@step
def row_of(key: Any) -> Any:
    return np.uint32(key)


@step
def rank_of(key: Any) -> Any:
    return key >> 32


@step
def sort_key(rank: Any, row: Any) -> Any:
    return (np.int64(rank) << 32) | np.int64(row)


@step
def at(index: Any) -> Any:
    """An index known not to be negative, which spares numba's wrap-around on every access."""
    return np.uintp(index)


@step
def copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    """Slice assignment would allocate, in case the two overlap."""
    for i in range(len(source)):
        target[i] = source[i]
