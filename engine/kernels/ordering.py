"""Sorting, searching and partitioning without unpredictable branches.

A sort key holds a value's rank in its high half and its row in its low half. Ties then show, and
rows sort, without a look at the values themselves.
"""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import long_step, step
from engine.kernels.instructions import count_bits, prefetch, run_of
from engine.kernels.records import Counts, Keys, Marks, at, copy

MISSING_RANK = 2**31 - 1
"""Above every other, so that missing values come last."""
RADIX = 256
FEW_KEYS = 64
"""Up to here, keys of one rank are sorted by row. More keep the order that they had."""
_VERY_FEW_KEYS = 7
_WORDS_A_KEY = 4


@step
def row_of(key: Any) -> Any:
    return np.uint32(key)


@step
def rank_of(key: Any) -> Any:
    return key >> 32


@step
def sort_key(rank: Any, row: Any) -> Any:
    return (np.int64(rank) << 32) | np.int64(row)


@long_step
def gather(keys: Keys, ranks: Counts, upcoming: Counts, out: Keys) -> None:
    """Give rows these ranks. Wide data's are seldom in the cache, so the next are sent for."""
    for i in range(len(keys)):
        row = row_of(keys[i])
        out[i] = sort_key(ranks[row], row)
        prefetch(upcoming, row)


@long_step
def sort_keys(keys: Keys, spare: Keys) -> None:
    """Sort distinct keys by rank. `spare` has room for them and for RADIX more."""
    count = len(keys)
    if count > _VERY_FEW_KEYS and _sort_untied(keys, spare):
        return
    if count <= FEW_KEYS:
        # Quadratic, but the comparisons vectorise and nothing is mispredicted.
        for i in range(count):
            place = 0
            for j in range(count):
                place += keys[j] < keys[i]
            spare[at(place)] = keys[i]
        copy(run_of(spare, 0, count), keys)
    else:
        radix_sort(keys, spare)


@step
def radix_sort(keys: Keys, spare: Keys) -> None:
    """Keys of one rank keep their order."""
    count, varying = len(keys), 0
    for i in range(count):
        varying |= rank_of(keys[i] ^ keys[0])
    places = spare[count : count + RADIX]
    for shift in range(32, 64, 8):
        if (varying >> (shift - 32)) % RADIX:
            _sort_by_byte(keys, shift, places, spare)
            copy(run_of(spare, 0, count), keys)


@step
def _sort_untied(keys: Keys, spare: Keys) -> bool:
    """With a bit set for each rank, a key's place is the number of bits below its own.

    Gives up, with the keys as they were, if ranks tie or lie too far apart.
    """
    count, highest, total = len(keys), 0, 0
    for i in range(count):
        highest = max(highest, keys[i])
    words = (rank_of(highest) >> 6) + 1
    if rank_of(highest) + 1 < count or words > min(_WORDS_A_KEY * count, (len(spare) - count) >> 1):
        return False
    bits, before = spare[count:], spare[count + words :]
    for word in range(words):
        bits[word] = 0
    for i in range(count):
        spare[i], rank = keys[i], rank_of(keys[i])
        bits[at(rank >> 6)] |= 1 << (rank & 63)
    for word in range(words):
        before[word] = total
        total += count_bits(bits[word])
    if total < count:
        return False
    for i in range(count):
        rank = rank_of(spare[i])
        below = bits[at(rank >> 6)] & ((1 << (rank & 63)) - 1)
        keys[at(before[at(rank >> 6)] + count_bits(below))] = spare[i]
    return True


@step
def _sort_by_byte(keys: Keys, shift: int, places: Keys, out: Keys) -> None:
    for byte in range(RADIX):
        places[byte] = 0
    for i in range(len(keys)):
        places[(keys[i] >> shift) & (RADIX - 1)] += 1
    before = 0
    for byte in range(RADIX):
        before, places[byte] = before + places[byte], before
    for i in range(len(keys)):
        byte = (keys[i] >> shift) & (RADIX - 1)
        out[at(places[byte])] = keys[i]
        places[byte] += 1


@long_step
def mark_rows(segment: Any, keys: Keys, is_inside: Marks) -> None:
    """Mark a node's rows and no others, unless that has been done."""
    if not segment["is_marked"]:
        segment["is_marked"] = True
        is_inside.fill(0)
        for i in range(len(keys)):
            is_inside[row_of(keys[i])] = 1


@step
def mark_of(key: Any, marks: Marks, as_bits: bool) -> Any:
    """Bits are slower to read than bytes, but many more of them stay in the cache."""
    row = row_of(key)
    return (marks[row >> 3] >> (row & 7)) & 1 if as_bits else marks[row]


@step
def select(keys: Keys, is_wanted: Marks, as_bits: bool, out: Keys) -> int:
    """Copy the keys of the wanted rows to `out`, which has room for one more, and count them."""
    count = 0
    for i in range(len(keys)):
        key = keys[i]
        out[at(count)] = key
        count += mark_of(key, is_wanted, as_bits)
    return count


@step
def partition(keys: Keys, goes_left: Marks, as_bits: bool, spare: Keys) -> None:
    """Move the keys of rows that go left to the front, keeping the order on both sides."""
    left = 0
    for i in range(len(keys)):
        # Write to both sides and advance one: a branch here would be a coin flip.
        key = keys[i]
        keys[at(left)] = key
        spare[at(i - left)] = key
        left += mark_of(key, goes_left, as_bits)
    for i in range(len(keys) - left):
        keys[at(left + i)] = spare[i]


@step
def count_up_to(ascending: Floats, value: float) -> int:
    """How many elements are at most `value`."""
    first, size = 0, len(ascending)
    if size == 0:
        return 0
    while size > 1:
        half = size >> 1
        first += half * (ascending[at(first + half)] <= value)
        size -= half
    return first + (ascending[at(first)] <= value)
