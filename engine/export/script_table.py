"""A table for an exported script: its rows as we read them, and the lines that load them.

No few lines of pandas read an untidy file as we do, so the script gets a tidy copy beside it.
"""

import io

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.export.inert import inert
from engine.export.request import ROWS_SUFFIX


def table_source(dataset: Dataset) -> str:
    """Columns go by position, so that their names need not appear."""
    text = [at for at, column in enumerate(dataset.columns) if column.kind == "category"]
    if dataset.classes:
        text.append(len(dataset.columns))
    lines = [
        "# The table as Forestscope read it: the features, the target, and whether the row is held",
        "# out. Dates are in seconds since 1970.",
        "table = pd.read_csv(",
        f'    Path(__file__).with_suffix("{ROWS_SUFFIX}"),',
        *([f"    dtype=dict.fromkeys({text}, str),"] if text else []),
        '    keep_default_na=False, na_values=[""],',
        ")",
        "X, y, held_out = table.iloc[:, :-2], table.iloc[:, -2], table.iloc[:, -1]",
    ]
    if dataset.split == "groups":
        lines.insert(-1, "groups = table.pop(table.columns[-1])  # Held out and drawn whole.")
    if dataset.split == "time":
        lines.append("# The held-out rows are the latest.")
    if dataset.classes:
        lines += [f"classes = {list(map(inert, dataset.classes))!r}", "y = y.map(classes.index)"]
    last = "X_train, y_train, X_test, y_test = X[~held_out], y[~held_out], X[held_out], y[held_out]"
    return "\n".join([*lines, last])


def rows_bytes(dataset: Dataset) -> bytes:
    """The file of rows that the script loads."""
    train, test = dataset.train, dataset.test
    x, y = np.vstack([train.x, test.x]), np.concatenate([train.y, test.y])
    cells = [_cells(x[:, at], column.levels) for at, column in enumerate(dataset.columns)]
    cells += [_cells(y, dataset.classes), np.arange(len(y)) >= len(train.y)]
    names = [*(column.name for column in dataset.columns), dataset.target, "held out"]
    if train.groups is not None and test.groups is not None:
        cells.append(np.concatenate([train.groups, test.groups]))
        names.append("group")
    file = io.BytesIO()
    pd.DataFrame(dict(enumerate(cells))).to_csv(file, header=list(map(inert, names)), index=False)
    return file.getvalue()


def _cells(values: Floats, labels: tuple[str, ...]) -> np.ndarray:
    if not labels:
        return values
    return np.array([*map(inert, labels), ""], object)[np.nan_to_num(values, nan=-1).astype(int)]
