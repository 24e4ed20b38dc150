"""Tables that come as typed columns: Parquet files, and scikit-learn's bundled sets."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from engine.data.tables.arrow import Texts, texts
from engine.data.tables.cells import Cells
from engine.data.tables.formats import BUNDLED
from engine.data.tables.limits import as_damage, check_shape
from engine.data.tables.names import unique_names
from engine.data.tables.numbers import decimal_mark
from engine.errors import InputError
from engine.scene.data.table import TableData

_BUNDLED_TARGETS = {
    "iris": "species",
    "wine": "cultivar",
    "breast_cancer": "diagnosis",
    "diabetes": "progression",
}


def read_parquet(data: bytes, settings: TableData) -> Cells:
    with as_damage("Parquet file", pa.ArrowException, OSError):
        file = pa.parquet.ParquetFile(pa.BufferReader(data))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    return typed_cells(table.column_names, table.columns, settings, "Parquet")


def read_bundled(name: str, settings: TableData) -> Cells:
    from sklearn import datasets

    options = {"scaled": False} if name == "diabetes" else {}
    bunch = getattr(datasets, f"load_{name}")(**options)
    target = bunch.target_names[bunch.target] if "target_names" in bunch else bunch.target
    names = [*map(str, bunch.feature_names), _BUNDLED_TARGETS[name]]
    columns = [pa.chunked_array([column]) for column in (*bunch.data.T, target)]
    cells = typed_cells(names, columns, settings)
    cells.notes.append("{}: data by {}, as bundled with scikit-learn.".format(*BUNDLED[name]))
    return cells


def typed_cells(
    names: list[str], columns: list[Any], settings: TableData, format_name: str | None = None
) -> Cells:
    """Cells from Arrow's chunked arrays."""
    if not columns or not len(columns[0]):
        raise InputError("The table is empty.", "data.path")
    written = [_written(column) for column in columns]
    stored = [pa.types.is_floating(c.type) or pa.types.is_decimal(c.type) for c in columns]
    # Stored numbers are written with the decimal mark of those that were typed as text.
    typed = [text for text, is_stored in zip(written, stored, strict=True) if not is_stored]
    decimal = decimal_mark(typed, settings, "point" if format_name == "ARFF" else None)
    if decimal == "comma":
        for at in np.flatnonzero(stored):
            written[at] = pc.replace_substring(written[at], ".", ",")
    lines = np.arange(1, len(written[0]) + 1)
    return Cells(unique_names(names), written, lines, {"format": format_name, "decimal": decimal})


def _written(column: Any) -> Texts:
    """A column as text. One of lists or of raw bytes has no values that a model could use."""
    if pa.types.is_timestamp(column.type) and column.type.tz:
        # Stored in UTC, and left so: the system may not know the zone that it names.
        utc = column.cast(pa.timestamp(column.type.unit))
        return pc.replace_substring_regex(_written(utc), "^(.+)$", r"\1Z")
    try:
        text = column.cast(pa.string()).combine_chunks()
    except pa.ArrowException:
        return texts([""] * len(column))
    return pc.utf8_trim_whitespace(pc.coalesce(text, texts([""])[0]))
