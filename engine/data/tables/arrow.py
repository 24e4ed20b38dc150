"""Between Arrow, numpy and Python. Arrow's own conversions import pandas, which is slow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints

Texts = Any
"""An Arrow array of strings with no nulls."""


def texts(strings: Sequence[str]) -> Texts:
    encoded = [string.encode(errors="replace") for string in strings]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    data = pa.py_buffer(b"".join(encoded))
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), data)


def to_numpy(array: Any) -> np.ndarray:
    """A read-only view of an Arrow array of numbers with no nulls."""
    return np.from_dlpack(array)


def from_numpy(values: np.ndarray, known: Flags) -> Any:
    """An Arrow array of numbers, null where they are not `known`."""
    buffers = [pa.py_buffer(np.packbits(known, bitorder="little")), pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def to_flags(array: Any) -> Flags:
    """Arrow's booleans, with null as false."""
    bits = np.frombuffer(array.buffers()[1], np.uint8)
    flags = np.unpackbits(bits, count=array.offset + len(array), bitorder="little")[array.offset :]
    return flags.view(bool) & to_flags(array.is_valid()) if array.null_count else flags.view(bool)


def chosen(array: Any, flags: Flags) -> Any:
    if flags.all():
        return array
    bits = pa.py_buffer(np.packbits(flags, bitorder="little"))
    return array.filter(pa.Array.from_buffers(pa.bool_(), len(flags), [None, bits]))


def matching(cells: Texts, pattern: str) -> Flags:
    return to_flags(pc.match_substring_regex(cells, pattern))


def distinct(cells: Texts) -> tuple[Texts, Ints]:
    """The different cells in order of appearance, and which of them each cell is."""
    encoded = cells.dictionary_encode()
    return encoded.dictionary, to_numpy(encoded.indices)


def spread(cells: Texts, count: int) -> list[str]:
    """About `count` cells from all along a column."""
    return [cells[at].as_py() for at in range(0, len(cells), max(1, len(cells) // count))]
