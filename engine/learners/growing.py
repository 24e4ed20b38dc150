"""Handing training sets and memory to the compiled grower."""

import functools
import math
import operator
import threading
import weakref

import numpy as np

from engine.arrays import Flags, Floats, writable
from engine.data.dataset import TrainingSets
from engine.kernels import records
from engine.kernels.boosting import Rounds, boost_trees
from engine.kernels.ensembles import grow_trees, note_leaves
from engine.kernels.ordering import MISSING_RANK, RADIX, Marks
from engine.kernels.ranking import pack_rows, rank_rows
from engine.kernels.records import (
    Balance,
    LevelScratch,
    NodeArrays,
    PlainRules,
    Rules,
    Seeds,
    Training,
    Workspace,
)
from engine.kernels.routing import Leaves
from engine.kernels.sparse import SHORT_TAIL
from engine.runtime.task import Stop

_SORT_CELLS = 500_000
"""Values sorted at a time, between which the work can be cancelled."""
_MANY_ROWS = 200
"""With fewer, looking for sparse features costs more than it can save."""
_MANY_SPARSE = 0.5
"""With such a share of them, the general grower is the quicker."""
_fields_of = operator.attrgetter(*Rules._fields)


class _Sorted:
    """One batch of training sets, sorted by whichever thread first needs it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.training: Training | None = None


_sorted: weakref.WeakKeyDictionary[TrainingSets, _Sorted] = weakref.WeakKeyDictionary()


def presorted(sets: TrainingSets, is_category: Flags, stop: Stop) -> Training:
    entry = _sorted.setdefault(sets, _Sorted())
    with entry.lock:
        entry.training = entry.training or _sort(sets, is_category, stop)
        return entry.training


def _sort(sets: TrainingSets, is_category: Flags, stop: Stop) -> Training:
    count, rows, features = sets.x.shape
    order = np.empty((count, features, rows), np.int64)
    ranks, row_bits = np.empty(order.shape, np.int32), 2 ** rows.bit_length() - 1
    tails, in_tail = (
        np.zeros((count, features), records.TAIL),
        np.empty((count, features, 0), np.uint8),
    )
    x, y = writable(sets.x), writable(sets.y)
    training = Training(x, y, order, ranks, tails, in_tail, is_category, False)
    pack_rows(row_bits, training)
    stride = max(1, _SORT_CELLS // (count * rows))
    for first in range(0, features, stride):
        stop.check()
        order[:, first : first + stride].sort()
    rank_rows(row_bits, np.empty(rows + RADIX, np.int64), training)
    is_plain = not (order[..., -1].max() >> 32 == MISSING_RANK or is_category.any())
    if rows >= _MANY_ROWS:
        in_tail = _find_tails(training)
        is_short = tails["exists"] & (tails["rows"] < SHORT_TAIL * rows)
        is_plain = is_plain and bool(is_short.mean() < _MANY_SPARSE)
    return training._replace(in_tail=in_tail, is_plain=is_plain)


def _find_tails(training: Training) -> Marks:
    """Fill in `tails`, and give `in_tail`. A value that most rows have is the middle row's."""
    order, tails, rows = training.order, training.tails, training.y.shape[1]
    tails["usual"] = order[..., rows // 2]
    least, usual, greatest = (order[..., place] >> 32 for place in (0, rows // 2, -1))
    exists = ((usual == least) | (usual == greatest)) & (greatest != MISSING_RANK)
    if not exists.any():
        return training.in_tail
    in_tail = np.packbits(training.ranks != usual.astype(np.int32)[..., None], -1, "little")
    tails["rows"], tails["is_below"] = np.bitwise_count(in_tail).sum(axis=-1), usual != least
    innermost = np.where(tails["is_below"], tails["rows"] - 1, -tails["rows"])
    inner = np.take_along_axis(order, innermost[..., None], -1)[..., 0] >> 32
    tails["is_flat"] = inner == np.where(tails["is_below"], least, greatest)
    tails["exists"] = exists & (tails["is_flat"] | ~training.is_category)
    return in_tail


def most_nodes(rules: Rules, rows: int) -> int:
    """The most that one tree can have."""
    leaves = min(rows, rules.draws) // rules.min_leaf
    return 2 * max(1, min(leaves, 2 ** min(rules.max_depth, 32), rules.max_leaves or rows)) - 1


def grow(
    training: Training,
    balance: Balance,
    rules: Rules,
    keys: Seeds,
    stop: Stop,
    rounds: Rounds | None,
    leaves: Leaves | None = None,
) -> NodeArrays:
    """A member for each of `keys` (sets, members). Boosting moves its `rounds` on.

    A lone tree notes in any `leaves` (rows,) where its in-bag rows ended.
    """
    _, rows, features = training.x.shape
    parts = len(rounds.spare) // rows if rounds else 1
    # Groups differ in size, so the samples of them do.
    most_draws = int(balance.drawn.sum(axis=2).max()) if balance.drawn.size else rules.draws
    trees, nodes = keys.size * parts, most_nodes(rules._replace(draws=most_draws), rows)
    # A row is on the smaller side of a split, whose levels are listed, at most log2(rows) times.
    levels = min(nodes * rules.most_levels, rows * math.ceil(math.log2(rows + 1)))
    forest = NodeArrays(
        roots=np.empty((*keys.shape, parts), np.int64),
        splits=np.empty(trees * nodes, records.SPLIT),
        nodes=np.empty(trees * nodes, records.NODE),
        values=np.empty((trees * nodes, rules.classes or 1)),
        levels=np.empty(trees * levels),
    )
    work = workspace(rules, rows, features, nodes, stop)
    if rules.criterion == records.ENTROPY and not balance.weights.size:
        work = work._replace(terms=_entropy_terms(most_draws))
    plain = PlainRules(*rules[:-1], training.is_plain)
    if _fields_of(plain) == plain:  # What its class fixes is so already.
        rules = plain
    if rounds:
        used_nodes, used_levels = boost_trees(training, balance, rules, keys, rounds, work, forest)
    else:
        used_nodes, used_levels = grow_trees(training, balance, rules, keys, work, forest)
    stop.check()
    splits, facts, values = (array[:used_nodes] for array in forest[1:4])
    if leaves is not None:
        note_leaves(splits, work, leaves)
    return NodeArrays(forest.roots, splits, facts, values, forest.levels[:used_levels])


def workspace(rules: Rules, rows: int, features: int, nodes: int, stop: Stop) -> Workspace:
    lines = (features if rules.keeps_order else 1) + records.SCRATCH_LINES
    most_levels = rules.most_levels
    return Workspace(
        lines=np.empty((lines, rows + RADIX), np.int64),
        draws=np.empty(rows, np.int32),
        rows=np.empty(rows, records.ROW),
        goes_left=np.empty(rows, np.uint8),
        segments=np.empty(nodes, records.SEGMENT),
        frontier=np.empty(nodes, np.int32),
        gaps=np.empty(nodes, records.GAP),
        stretches=np.empty(rows // records.STRETCH_ROWS + 1, records.STRETCH),
        features=np.arange(2 * features, dtype=np.int32).reshape(2, features),
        by_class=np.empty((2, rules.classes)),
        terms=np.empty(0),
        categories=LevelScratch(
            levels=np.zeros(most_levels + 1, records.LEVEL),
            cells=np.empty(rows + 1 if most_levels else 0, records.CELL),
            axes=np.empty((2, rules.classes)),
            keys=np.empty(most_levels + 2, np.int64),
        ),
        stop=stop.flag,
    )


@functools.lru_cache(maxsize=4)
def _entropy_terms(most: int) -> Floats:
    counts = np.arange(most + 1.0)
    return counts * np.log2(np.maximum(counts, 1))
