"""A table's settings in, a Dataset out."""

import numpy as np
import pandas as pd

from engine.data.dataset import Dataset, Rows
from engine.data.fixed import FixedDataset, Heading
from engine.errors import InputError
from engine.scene.data.table import TableData


def table_dataset(settings: TableData, seed: int) -> Dataset:
    frame = pd.read_csv(settings.path, na_values=["?"])
    target = settings.target or frame.columns[-1]
    if target not in frame:
        raise InputError(f'There is no column "{target}".', "data.target")
    frame = frame.dropna(subset=target).drop(columns=list(settings.ignore))
    headings, values = {}, {}
    for name, cells in frame.items():
        as_classes = name == target and settings.task == "classification"
        if pd.api.types.is_numeric_dtype(cells) and not as_classes:
            headings[name], values[name] = Heading(str(name)), cells.to_numpy(float)
        else:
            codes, levels = pd.factorize(cells, sort=True)
            headings[name] = Heading(str(name), "category", tuple(map(str, levels)))
            values[name] = np.where(codes < 0, np.nan, codes)
    classes, y = headings.pop(target).levels, values.pop(target)
    rows = Rows(np.column_stack(list(values.values())), y)
    return FixedDataset(
        repr(settings), list(headings.values()), rows,
        target=target, classes=classes, holdout=settings.holdout, seed=seed,
    )  # fmt: skip
