"""Every kind of table file, at two sizes, in the window and on the command line."""

import tempfile
from pathlib import Path

import pandas as pd
import pyreadstat

from engine.scene.edits import validated
from engine.scene.files import write_scene
from tests.benchmarks.driver import first_picture, opened, stalls
from tests.benchmarks.tables import frame_of
from tests.benchmarks.timing import command, duration, heading, row

ROWS = (1_000, 100_000)
MOST_ROWS = {".ods": 10_000}
"""odfpy takes minutes to write more."""
PATIENCE = 60


def _write_arff(frame, path):
    names = "".join(f"@attribute {name} numeric\n" for name in frame)
    path.write_text(f"@relation table\n{names}@data\n{frame.to_csv(index=False, header=False)}")


def _without_index(write):
    return lambda frame, path: write(frame, path, index=False)


WRITERS = {
    ".csv": _without_index(pd.DataFrame.to_csv),
    ".csv.gz": _without_index(pd.DataFrame.to_csv),
    ".zip": _without_index(pd.DataFrame.to_csv),
    ".parquet": pd.DataFrame.to_parquet,
    ".xlsx": _without_index(pd.DataFrame.to_excel),
    ".ods": _without_index(pd.DataFrame.to_excel),
    ".json": lambda frame, path: frame.to_json(path, orient="records"),
    ".jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    ".arff": _write_arff,
    ".dta": pyreadstat.write_dta,
    ".sav": pyreadstat.write_sav,
    ".xpt": pyreadstat.write_xport,
}


def run():
    measures = "first picture", "longest stall", "command"
    columns = (f"{what}, {rows:,} rows" for rows in ROWS for what in measures)
    heading("Every kind of table, with ten features and ten trees", "file", *columns)
    with tempfile.TemporaryDirectory() as folder:
        for suffix, write in WRITERS.items():
            times = []
            for rows in ROWS:
                rows, path = min(rows, MOST_ROWS.get(suffix, rows)), Path(folder, f"{rows}{suffix}")
                write(frame_of(rows, 10, 0, 0), path)
                times += _times(path)
            row(suffix + f", {rows:,} rows at most" * (suffix in MOST_ROWS), *map(duration, times))


def _times(path):
    scene = {"models": [{"kind": "forest", "n_estimators": 10}], "panels": {"oob": {}}}
    table = {"data": {"kind": "table", "path": str(path), "target": "y"}}
    with opened(scene) as window, stalls() as longest:
        first = first_picture(window, table, PATIENCE)
    write_scene(validated(scene | table), file := path.with_name("scene.toml"))
    return first, longest[0], command("report", file)[0]
