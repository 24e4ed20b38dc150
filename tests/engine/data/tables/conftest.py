import itertools

import pytest

from engine.data.tables.dataset import table_dataset
from engine.scene.data.table import TableData


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a new file."""
    count = itertools.count()

    def save(content, suffix=".csv"):
        path = tmp_path / f"table{next(count)}{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def opened(saved):
    """The dataset in a path, text or bytes, with no rows held out."""

    def open_table(source, **settings):
        path = saved(source) if isinstance(source, str | bytes) else source
        return table_dataset(TableData(**{"path": str(path), "holdout": 0} | settings), 0)

    return open_table


@pytest.fixture
def column(opened):
    """The dataset of a file whose feature x has these cells."""

    def open_column(cells, separator=";", **settings):
        rows = [f'"{cell}"{separator}{"ab"[at % 2]}' for at, cell in enumerate(cells)]
        return opened("\n".join([f"x{separator}y", *rows, ""]), target="y", **settings)

    return open_column
