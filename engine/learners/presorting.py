"""Sorting training sets once for all their trees, and finding their sparse features."""

import threading
import weakref

import numpy as np

from engine.arrays import Flags, writable
from engine.data.dataset import TrainingSets
from engine.kernels import records
from engine.kernels.ordering import MISSING_RANK, RADIX
from engine.kernels.ranking import pack_rows, rank_rows
from engine.kernels.records import Marks, Training
from engine.kernels.sparse import SHORT_TAIL
from engine.runtime.task import Stop

_SORT_CELLS = 500_000
"""Values sorted at a time, between which the work can be cancelled."""
_MANY_ROWS = 200
"""With fewer, looking for sparse features costs more than it can save."""
_MANY_SPARSE = 0.5
"""With such a share of them, the general grower is the quicker."""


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
    tails, is_plain = np.zeros((count, features), records.TAIL), np.empty(count, bool)
    x, y, in_tail = writable(sets.x), writable(sets.y), np.empty((count, features, 0), np.uint8)
    training = Training(x, y, order, ranks, tails, in_tail, is_category, is_plain)
    pack_rows(row_bits, training)
    stride = max(1, _SORT_CELLS // (count * rows))
    for first in range(0, features, stride):
        stop.check()
        order[:, first : first + stride].sort()
    rank_rows(row_bits, np.empty(rows + RADIX, np.int64), training)
    is_plain[:] = not is_category.any() and order[..., -1].max(axis=1) >> 32 != MISSING_RANK
    if rows < _MANY_ROWS:
        return training
    in_tail = _find_tails(training)
    is_plain &= (tails["exists"] & (tails["rows"] < SHORT_TAIL * rows)).mean(axis=1) < _MANY_SPARSE
    return training._replace(in_tail=in_tail)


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
