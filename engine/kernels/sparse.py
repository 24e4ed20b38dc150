"""Features that mostly take their least value, such as counts and columns of 0 and 1.

A cut gains the same from whichever side its sums are taken. So only the rows above that value, the
feature's tail, need to be put in order and scanned, from the top down.
"""

from typing import Any

from engine.kernels.compiler import long_step
from engine.kernels.instructions import prefetch, run_of
from engine.kernels.ordering import row_of, sort_key, sort_keys
from engine.kernels.records import Counts, Keys, at

_LEAST = -1
"""A key that stands for all the rows below the tail. Its rank is that of no other."""


@long_step
def pick_tail(tail: Keys, is_inside: Any, out: Keys) -> int:
    """List a large node's part of a feature's whole `tail`, from the top down, and count it."""
    count = 0
    for i in range(len(tail) - 1, -1, -1):
        out[at(count)] = key = tail[at(i)]
        count += is_inside[row_of(key)]
    out[at(count)] = _LEAST
    return count


@long_step
def sort_tail(keys: Keys, ranks: Counts, upcoming: Counts, out: Keys, spare: Keys) -> int:
    """The same from the `keys` of a small node. The next feature's ranks are sent for."""
    count = 0
    for i in range(len(keys)):
        row = row_of(keys[i])
        out[at(count)] = sort_key(ranks[row], row)
        count += ranks[row] > 0
        prefetch(upcoming, row)
    if count > 1:
        sort_keys(run_of(out, 0, count), spare)
    for i in range(count >> 1):
        out[i], out[at(count - 1 - i)] = out[at(count - 1 - i)], out[i]
    out[at(count)] = _LEAST
    return count
