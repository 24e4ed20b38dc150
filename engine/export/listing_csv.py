"""Every row of a listing as lines of CSV. Arrow writes them ten times as fast as Python would."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from engine.arrays import Ints
from engine.data.tables.arrow import texts
from engine.export.inert import inert
from engine.plotting.listing import ListedColumn

_BATCH_CELLS = 500_000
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
        pa.csv.write_csv(pa.table(arrays, names=list(header)), file, options)


def _maker(column: ListedColumn | str | None, places: Ints) -> Callable[[Ints], Any]:
    if not isinstance(column, ListedColumn):
        return lambda at: pa.repeat(pa.scalar(inert(column), pa.string()), len(at))

    def numbers(at: Ints, kind: Any) -> Any:
        values = column.values(at)
        gaps = ~np.isfinite(values)
        return pa.array(np.where(gaps, 0, values).astype(kind), mask=gaps)

    if column.kind == "category":
        levels = texts([inert(level) for level in column.levels.to_pylist()])
        return lambda at: levels.take(numbers(at, np.int64))
    values = np.nan_to_num(column.values(places))
    if column.kind == "date":
        kind = pa.timestamp("s") if (values % _DAY).any() else pa.date32()
        return lambda at: numbers(at, np.int64).cast(pa.timestamp("s")).cast(kind)
    # As a float, a long identifier would get an exponent.
    is_whole = not (values % 1).any() and np.abs(values).max(initial=0) < 2.0**63
    return lambda at: numbers(at, np.int64 if is_whole else float)
