"""The flat arrays that kernels share, and what each field holds."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Flags, Floats
from engine.kernels.compiler import step

Records = NDArray[Any]
Keys = NDArray[np.int64]
Counts = NDArray[np.int32]
Seeds = NDArray[np.uint64]
Marks = NDArray[np.uint8]
"""A byte for each row, or a bit."""

SQUARED_ERROR, GINI, ENTROPY = range(3)
UNCACHED_ROWS = 2**17
"""With more, looking a row up usually means waiting for memory."""

TIE = 1e-10
"""Gains or votes this close, relatively, are equal: rounding must not choose between them."""

# A leaf is its own left child, and has an infinite threshold. The right child follows the left.
# A NaN threshold marks a category. Its spare bits tell which of the first LOW_LEVELS go left.
LOW_LEVELS, NAN_BITS = 51, 0x7FF8 << 48
SPLIT = np.dtype([("threshold", "f8"), ("feature", "u4"), ("left", "u4")], align=True)
NODE = np.dtype(
    [
        ("gain", "f8"),  # the fall in impurity, times the node's weight
        ("weight", "f8"),
        ("first_level", "i4"),  # where in `NodeArrays.levels` the levels that go left are listed
        ("level_count", "i4"),
        ("rows", "i4"),
        ("missing_left", "?"),
    ],
    align=True,
)
# A weight is a row's draws times its class's weight. Its few digits keep the sums of them exact.
ROW = np.dtype([("target", "f8"), ("weight", "f4"), ("label", "u4")], align=True)
MOST_PROBES = 8
SEGMENT = np.dtype(  # Where a node's rows are while its tree grows: start..end of one line.
    [
        ("key", "u8"),  # the node's own randomness, so that a deeper tree extends a shallower one
        ("scratch", "f8"),  # free for passes over the finished tree
        ("start", "i4"),
        ("middle", "i4"),
        ("end", "i4"),
        ("depth", "i4"),
        ("line", "i4"),
        ("swapped", "?"),  # middle..end is the left child
        ("is_marked", "?"),  # its rows are those of `Workspace.goes_left`
        ("probes", "u1"),  # a bit for each of `Workspace.probes` that reaches it
    ],
    align=True,
)
# A split whose threshold is still to be set, between the values of two rows.
GAP = np.dtype([("node", "u4"), ("below", "u4"), ("above", "u4")])
LEVEL = np.dtype(
    [
        ("sum", "f8"),  # of weight × (target - the node's mean)
        ("weight", "f8"),
        ("rows", "u4"),
        ("rank", "u4"),  # among the node's levels
        ("end", "u4"),  # of its rows, once they are together
        ("cells_end", "i4"),
    ],
    align=True,
)
# Some rows of a line: the sums before them, and a gain that no cut among them exceeds.
STRETCH = np.dtype([("left_weight", "f8"), ("left_sum", "f8"), ("bound", "f8")])
STRETCH_ROWS = 16
CELL = np.dtype([("weight", "f8"), ("label", "u4")], align=True)
TAIL = np.dtype(  # A feature's rows apart from its usual value, if that is its least or greatest.
    [
        ("usual", "i8"),  # the sort key of a row with that value, which most rows have
        ("rows", "i4"),
        ("exists", "?"),
        ("is_below", "?"),
        ("is_flat", "?"),  # they all have one value
    ],
    align=True,
)


class Training(NamedTuple):
    """Training sets, sorted once for all their trees. The grower takes one, without that axis."""

    x: Floats  # (sets, rows, features)
    y: Floats  # (sets, rows)
    order: Keys  # (sets, features, rows), ascending
    ranks: NDArray[np.int32]  # (sets, features, rows), by row; a category's are its levels
    tails: Records  # (sets, features) of TAIL
    in_tail: Marks  # (sets, features, a bit for each row, if any feature has a tail)
    is_category: Flags  # (features,)
    is_plain: Flags  # (sets,): no value is missing or a category, and few features are sparse


class Balance(NamedTuple):
    """How rows are drawn and weighted: (sets, rows), or (sets, 0) where all rows are alike."""

    chances: Floats  # of being drawn, as running sums
    weights: Floats  # once drawn
    drawn: Counts  # (sets, members, rows or 0), where whole groups were drawn beforehand


class Rules(NamedTuple):
    """Hyperparameters, resolved to counts and weights."""

    criterion: int
    classes: int  # of a tree's own target: 0 for numbers and for boosting's residuals
    max_depth: int
    min_split: int
    min_leaf: int
    min_leaf_weight: float
    min_gain: float
    leaf_cost: float
    max_leaves: int  # 0 for no limit
    max_features: int
    most_levels: int  # of any category
    random_cuts: bool
    keeps_order: bool  # every feature's line stays sorted, rather than sorting the chosen ones
    draws: int
    with_replacement: bool
    learning_rate: float  # 0 unless boosting
    log_loss: bool
    is_plain: bool = False  # true only of `PlainRules`


class PlainRules(Rules):
    """The usual settings, on data with no missing values or categories.

    Kernels are compiled a second time for this class, with the fields that it fixes as constants.
    All that does not apply falls away: much of the work at a small node, and half of the compiling.
    """

    criterion, min_leaf_weight, max_leaves, random_cuts = SQUARED_ERROR, 0.0, 0, False
    keeps_order = is_plain = True


class NodeArrays(NamedTuple):
    """Many trees. A member has one part, except a stage of boosting with one for each class."""

    roots: Keys  # (sets, members, parts)
    splits: Records  # (nodes,) of SPLIT: the little that prediction reads, so that it stays cached
    nodes: Records  # (nodes,) of NODE
    values: Floats  # (nodes, 1 or classes)
    levels: Floats


class LevelScratch(NamedTuple):
    """What ordering one category's levels needs."""

    levels: Records  # of LEVEL, by rank; its sums are 0 between uses
    cells: Records  # of CELL: the weight of one class within one level
    axes: Floats  # (2, classes): the principal component, and the next estimate of it
    keys: Keys


SCRATCH_LINES = 4
SORTED, REARRANGED, BEST, SPARE = range(-SCRATCH_LINES, 0)
"""The last of `Workspace.lines`."""


class Workspace(NamedTuple):
    """What growing one tree needs, reused from tree to tree. A line is one ordering of the rows."""

    lines: Keys  # (features or 1, then the scratch lines; rows) of sort keys
    draws: Counts  # (rows,): how often the tree drew each
    rows: Records  # (rows,) of ROW
    goes_left: Marks
    segments: Records  # (nodes,) of SEGMENT
    frontier: NDArray[np.int32]  # the nodes whose split is chosen but not yet made
    gaps: Records  # (nodes,) of GAP
    stretches: Records  # of STRETCH
    features: NDArray[np.int32]  # (2, features): a permutation, and the swaps made to it
    by_class: Floats  # (2, classes): the weight in the node, and left of the cut
    terms: Floats  # for entropy, w log2 w by weight; empty unless the weights are whole numbers
    categories: LevelScratch
    probes: Floats  # (points, features); if there are any, only their branches are grown
    stop: NDArray[np.uint8]  # set by another thread, to cancel


class Attempt(NamedTuple):
    """One feature's turn at a node."""

    segment: Any
    keys: Keys  # the node's rows, in any order
    weight: float
    mean: float  # of their targets
    feature: int
    upcoming: int  # the feature after it
    chance: Any  # the key of its random cut, or 0
    to_beat: float  # the best gain so far


class Candidate(NamedTuple):
    """A split that puts the first `cut` of the node's rows, as ordered on `line`, on one side."""

    gain: float
    feature: int
    line: int
    cut: int
    threshold: float  # NaN unless it was drawn at random


@step
def one_set(sets: Training, index: int) -> Training:
    x, y, order, ranks, tails, in_tail, is_category, is_plain = sets
    return Training(
        x[index],
        y[index],
        order[index],
        ranks[index],
        tails[index],
        in_tail[index],
        is_category,
        is_plain,
    )


@step
def at(index: Any) -> Any:
    """An index known not to be negative, which spares numba's wrap-around on every access."""
    return np.uintp(index)


@step
def copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    """Slice assignment would allocate, in case the two overlap."""
    for i in range(len(source)):
        target[i] = source[i]
