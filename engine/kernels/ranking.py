"""Turning each feature's values into ranks and sort keys, once for all of a set's trees.

Sorting integers is three times as quick as an argsort. So a value becomes an integer of the same
order, whose last bits give way to its row. They wait in `ranks`, to settle the few near ties.
"""

from typing import Any

import numpy as np

from engine.kernels.compiler import kernel, long_step, step
from engine.kernels.instructions import run_of
from engine.kernels.ordering import MISSING_RANK, radix_sort, row_of, sort_key
from engine.kernels.records import Counts, Keys, Training, at

_GREATEST = 2**63 - 1
_BAND_ROWS = 64
"""Their values stay in the cache from one feature to the next."""


@kernel
def pack_rows(row_bits: int, out: Training) -> None:
    """Fill `out.order` with integers for the caller to sort. `row_bits` is a mask for any row."""
    sets, rows, features = out.x.shape
    for index in range(sets):
        for first in range(0, rows, _BAND_ROWS):
            for feature in range(features):
                for row in range(first, min(first + _BAND_ROWS, rows)):
                    code = _code_of(out.x[index, at(row), feature])
                    out.order[index, feature, at(row)] = (code & ~row_bits) | row
                    out.ranks[index, feature, at(row)] = code & row_bits


@step
def _code_of(value: float) -> Any:
    bits = np.float64(value + 0.0).view(np.int64)  # The sum turns -0 into 0.
    return _GREATEST if np.isnan(value) else bits ^ ((bits >> 63) & _GREATEST)


@kernel
def rank_rows(row_bits: int, spare: Keys, out: Training) -> None:
    """Set the ranks and order from the sorted integers. Tied rows are in order of row."""
    sets, features, rows = out.order.shape
    for index in range(sets):
        for feature in range(features):
            ranks, order = out.ranks[index, feature], out.order[index, feature]
            _settle_near_ties(order, ranks, row_bits, spare)
            is_category, rank, previous = out.is_category[feature], -1, ~_GREATEST
            for place in range(rows):
                row = at(order[place] & row_bits)
                code = (order[place] & ~row_bits) | ranks[row]
                rank, previous = rank + (code != previous), code
                known = int(np.int64(code).view(np.float64)) if is_category else rank
                ranks[row] = MISSING_RANK if code == _GREATEST else known
                order[place] = sort_key(ranks[row], row)


@step
def _settle_near_ties(order: Keys, last_bits: Counts, row_bits: int, spare: Keys) -> None:
    previous = 0
    for place in range(len(order)):
        code = (order[place] & ~row_bits) | last_bits[at(order[place] & row_bits)]
        if place and code < previous:
            _sort_run(order, place, last_bits, row_bits, spare)
            code = (order[place] & ~row_bits) | last_bits[at(order[place] & row_bits)]
        previous = code


@long_step
def _sort_run(order: Keys, place: int, last_bits: Counts, row_bits: int, spare: Keys) -> None:
    """Sort the values around `place` that differ from it only in their last bits."""
    shared, start, end = order[place] & ~row_bits, place, place
    while start > 0 and order[start - 1] & ~row_bits == shared:
        start -= 1
    while end < len(order) and order[end] & ~row_bits == shared:
        end += 1
    run = run_of(order, start, end - start)
    for i in range(len(run)):
        run[i] = sort_key(last_bits[at(run[i] & row_bits)], run[i] & row_bits)
    radix_sort(run, spare)
    for i in range(len(run)):
        run[i] = shared | row_of(run[i])
