"""Every row of a listing as lines of CSV. Arrow writes them, as Python's writer is slow."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from engine.arrays import Ints
from engine.data.tables.arrow import from_numpy, texts
from engine.export.inert import inert
from engine.plotting.listing import ListedColumn

_BATCH_CELLS, _BATCH_LEVELS = 200_000, 20_000
_DAY = 86_400


def write_lines(
    file: BinaryIO, header: Sequence[str], cells: Mapping[str, ListedColumn | str], places: Ints
) -> None:
    """`cells` has a column, or one text for all lines, for some of the names in `header`."""
    makers = [_maker(cells.get(name), places) for name in header]
    options = pa.csv.WriteOptions(include_header=False, eol="\r\n")
    batch = max(1000, _BATCH_CELLS // len(header))
    for start in range(0, len(places), batch):
        arrays = [make(places[start : start + batch]) for make in makers]
        pa.csv.write_csv(pa.Table.from_arrays(arrays, list(header)), file, options)


def _maker(column: ListedColumn | str | None, places: Ints) -> Callable[[Ints], Any]:
    if column is None:
        return lambda at: pa.nulls(len(at), pa.string())
    if isinstance(column, str):
        return lambda at: texts([inert(column)]).take(from_numpy(np.zeros_like(at), at >= 0))

    def numbers(at: Ints, kind: Any) -> Any:
        values = column.values(at)
        known = np.isfinite(values)
        return from_numpy(np.where(known, values, 0).astype(kind), known)

    if column.kind == "category":
        starts = range(0, len(column.levels) + 1, _BATCH_LEVELS)
        parts = (column.levels.slice(start, _BATCH_LEVELS).to_pylist() for start in starts)
        levels = pa.concat_arrays([texts(list(map(inert, part))) for part in parts])
        return lambda at: levels.take(numbers(at, np.int64))
    values = np.nan_to_num(column.values(places))
    if column.kind == "date":
        kind = pa.timestamp("s") if (values % _DAY).any() else pa.date32()
        return lambda at: numbers(at, np.int64).cast(pa.timestamp("s")).cast(kind)
    # As a float, a long identifier would get an exponent.
    is_whole = not (values % 1).any() and np.abs(values).max(initial=0) < 2.0**63
    return lambda at: numbers(at, np.int64 if is_whole else float)
