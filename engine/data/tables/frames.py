"""Stata, SPSS, SAS, ARFF and JSON, each read by its library into a pandas data frame."""

import io
import itertools
import json
import pickle
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.data.tables import readstat
from engine.data.tables.arrow import texts
from engine.data.tables.cells import Cells
from engine.data.tables.columnar import typed_cells
from engine.data.tables.limits import (
    MAX_CELLS,
    MAX_DOCUMENT_BYTES,
    MAX_ROWS,
    as_damage,
    check_limit,
    check_shape,
)
from engine.data.tables.names import Names, unique_names
from engine.errors import InputError
from engine.scene.data.table import TableData
from engine.wording import exact_text, listed, quoted

_BATCH_ROWS = 2_000
_READSTAT_READERS = {"Stata": "read_dta", "SPSS": "read_sav", "SAS": "read_sas7bdat"}
_NO_ANSWER = re.compile(
    r"(?i)refus|missing|unknown|(?:n.?t|not) know|no answer|not (?:appl|ans|ask|stat)|^(?:n/?a|dk)$"
)
_ARFF_ATTRIBUTE = re.compile(
    r"""(?i)@attribute\s+('(?:\\.|[^'])*'|"(?:\\.|[^"])*"|[^\s{]+)\s*(\{.*\}|[a-z]+)"""
)


def read_statistical(data: bytes, program: str, settings: TableData) -> Cells:
    """What the file itself declares as missing is missing."""
    reader = "read_xport" if data.startswith(b"HEADER") else _READSTAT_READERS[program]
    command = [sys.executable, "-P", readstat.__file__, reader, str(MAX_ROWS), str(MAX_CELLS)]
    child = subprocess.run(command, input=data, capture_output=True)
    with as_damage(f"{program} file", ValueError):
        if child.returncode:
            message = child.stderr.decode(errors="replace").rpartition("Error: ")[2].strip()
            raise ValueError(message if child.returncode == 1 else "its reader crashed")
    frame, about = pickle.loads(child.stdout)
    check_shape(about.number_rows, about.number_columns)
    for name, kind in about.readstat_variable_types.items():
        if kind == "float" and frame[name].dtype == float:
            frame[name] = frame[name].astype(np.float32)  # So that 1.1 is not 1.10000002.
    as_codes = Names(list(frame)).find_all(settings.numbers, "data.numbers")
    labelled, notes = [], []
    for name, labels in about.variable_value_labels.items():
        values = frame[name].replace("", None)
        if name not in as_codes and values.dropna().isin(labels).all():
            frame[name] = values.map(labels)
            labelled.append(name)
        elif settings.missing is None:
            gaps = [code for code in set(values) & set(labels) if _NO_ANSWER.search(labels[code])]
            if gaps:
                frame[name] = values.mask(values.isin(gaps))
                meanings = listed(sorted(labels[code] for code in gaps))
                notes.append(
                    f"In {quoted(name)}, values labelled {meanings} are missing (data.missing)."
                )
    if labelled:
        notes.append(f"Value labels stand for the codes in {listed(labelled)} (data.numbers).")
    cells = _cells(frame, program, settings, labelled)
    cells.notes += notes
    return cells


def read_arff(data: bytes, settings: TableData) -> Cells:
    import arff

    names: list[str] = []
    numbers = itertools.count(1)
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig")
    lines = (_plain_arff(line, names) for line, _ in zip(text, numbers, strict=False))
    with as_damage("ARFF file", ValueError, IndexError):
        try:
            content = arff.load(lines, return_type=arff.DENSE_GEN)
            check_shape(sum(1 for _ in re.finditer(rb"\n[ \t]*[^\s%@]", data)), len(names))
            frame = _joined(pd.DataFrame(batch) for batch in _batches(content["data"]))
        except arff.ArffException as error:
            error.line = next(numbers) - 1  # The library numbers only the header's lines.
            raise ValueError(error) from None
    declared = zip(names, content["attributes"], strict=True)
    nominal = [name for name, (_, kind) in declared if isinstance(kind, list)]
    return _cells(frame.rename(columns=dict(enumerate(names))), "ARFF", settings, nominal)


def _plain_arff(line: str, names: list[str]) -> str:
    """A line as liac-arff can read it, with any attribute's name moved to `names`.

    It knows no dates, ranges or tabs in declarations, cuts the fractions off "integer" values, and
    passes over bad numbers in silence. So every attribute but a nominal one is declared as text.
    """
    line = line.strip()
    if declared := _ARFF_ATTRIBUTE.match(line):
        name, kind = declared.groups()
        if kind.lower() == "relational":
            raise InputError(f"The ARFF attribute {quoted(name)} holds tables.", "data.path")
        names.append(re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] in "'\"" else name)
        return f"@attribute a{len(names)} {kind if kind[0] == '{' else 'string'}"
    return "@relation table" if line[:9].lower() == "@relation" else line


def read_json(data: bytes, settings: TableData) -> Cells:
    """Records, one a line or in a list, or columns. Nested keys are joined by dots."""
    with as_damage("JSON file", ValueError, TypeError, AttributeError, RecursionError):
        if re.match(rb"[^{\n]*\{.*\}\s*\n\{", data):
            check_shape(data.count(b"\n{") + 1, 1)
            frame = _flattened(_json_lines(data))
        else:
            check_limit(len(data), MAX_DOCUMENT_BYTES, "bytes in one JSON document")
            check_limit(data.count(b"{"), MAX_ROWS, "JSON objects")
            check_limit(data.count(b","), MAX_CELLS, "cells")
            # A call into Python for each object lets the window have the interpreter in between.
            frame = _json_table(json.loads(data, object_hook=lambda record: record))
    return _cells(frame, "JSON", settings)


def _json_lines(data: bytes) -> Iterator[Any]:
    for number, line in enumerate(io.BytesIO(data), 1):
        try:
            if line.strip():
                yield json.loads(line)
        except json.JSONDecodeError as error:
            raise ValueError(f"{error.msg}: line {number:,}") from None


def _json_table(content: Any) -> pd.DataFrame:
    if _is_list_of(content, dict):
        return _flattened(content)
    if _is_list_of(content, list):
        is_named = _is_list_of(content[0], str)
        content = {"columns": content[0] if is_named else None, "data": content[is_named:]}
    if isinstance(content, dict):
        if "columns" in content and _is_list_of(rows := content.get("data", []), list):
            if len(set(map(len, rows))) > 1:
                raise ValueError("its rows differ in length")
            check_shape(len(rows), len(rows[0]))
            return pd.DataFrame(rows, columns=content["columns"])
        parts = list(content.values())
        if records := [part for part in parts if _is_list_of(part, dict)]:
            return _flattened(max(records, key=len))
        if _is_list_of(parts, list):
            return pd.DataFrame(content)
        if _is_list_of(parts, dict):
            # Whichever keys are numbers are the rows'.
            by_rows = not all(key.isdigit() for key in parts[0])
            check_shape(*sorted((len(parts), len(set().union(*parts))), reverse=True))
            return _flattened(parts) if by_rows else pd.DataFrame(content)
    raise InputError("The JSON file holds no table: no list of records, no columns.", "data.path")


def _is_list_of(content: Any, kind: type) -> bool:
    return isinstance(content, list) and set(map(type, content)) == {kind}


def _flattened(records: Iterable[Any]) -> pd.DataFrame:
    def flatten(batch: list[Any]) -> pd.DataFrame:
        # Records that share no keys would make a vast frame of gaps, so it is measured first.
        paths = _key_paths(batch)
        check_shape(len(batch), len(paths))
        is_nested = any(len(path) > 1 for path in paths)
        return pd.json_normalize(batch) if is_nested else pd.DataFrame(batch)

    return _joined(map(flatten, _batches(records)))


def _key_paths(records: list[dict[str, Any]]) -> set[tuple[str, ...]]:
    inner: dict[str, list[Any]] = defaultdict(list)
    for record in records:
        if dict in map(type, record.values()):
            for key, value in record.items():
                inner[key] += [value] if isinstance(value, dict) else []
    nested = {(key, *path) for key, values in inner.items() for path in _key_paths(values)}
    return nested | {(key,) for key in set().union(*records) - {path[0] for path in nested}}


def _batches(rows: Iterable[Any]) -> Iterator[list[Any]]:
    rows = iter(rows)
    while batch := list(itertools.islice(rows, _BATCH_ROWS)):
        yield batch


def _joined(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Stops as soon as the table is past a limit."""
    parts, names, rows = [], set(), 0
    for frame in frames:
        parts.append(frame)
        names |= set(frame)
        rows += len(frame)
        check_shape(rows, len(names))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _cells(
    frame: pd.DataFrame, kind: str, settings: TableData, categories: Iterable[str] = ()
) -> Cells:
    names = [name if isinstance(name, str) else "" for name in frame]
    cells = typed_cells(names, [_arrow(column) for _, column in frame.items()], settings, kind)
    cells.categories = set(unique_names(list(categories)))
    return cells


def _arrow(column: pd.Series) -> Any:
    """A column of mixed types becomes text."""
    try:
        return pa.table([pa.array(column, from_pandas=True)], [""])[0]
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.chunked_array([texts([_written(value) for value in column.fillna("")])])


def _written(value: Any) -> str:
    if isinstance(value, list | dict):
        return ""
    return exact_text(value) if isinstance(value, float) else str(value)
