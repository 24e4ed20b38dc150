"""Every panel, learner, task and export, at two sizes, in the window and on the command line."""

import tempfile
from pathlib import Path
from typing import get_args

from engine.export.request import MOVIES, SUFFIXES, ffmpeg
from engine.scene.edits import validated
from engine.scene.files import write_scene
from engine.scene.panels import PANELS
from engine.scene.scene import AnyModel
from engine.sources import open_source
from tests.benchmarks.driver import first_picture, opened, paints, settle
from tests.benchmarks.tables import frame_of
from tests.benchmarks.timing import command, duration, heading, row

SAMPLES = (60, 600)
FORMULA = "4cos(x1 x2/9) + abs(x3 - 4) + sqrt(x4)"
KINDS = [model.model_fields["kind"].default for model in get_args(AnyModel)]
TABLE_ROWS = (30, 3_000)
PATIENCE = 30


def run():
    columns = [
        f"{what}, {rows} rows"
        for rows in SAMPLES
        for what in ("first picture", "finished", "command")
    ]
    heading("Every panel, with a forest", "panel", "task", *columns)
    for panel in PANELS:
        _time(panel, "forest", {panel: {"repeats": 100} if panel == "tubes" else {}})
    heading("Every learner, in the first four panels", "learner", "task", *columns)
    for kind in KINDS:
        _time(kind, kind, {"tubes": {"repeats": 20}, "mosaic": {}, "oob": {}, "importance": {}})
    _time_exports()


def _time(name, kind, panels):
    for task in ("regression", "classification"):
        times = []
        for samples in SAMPLES:
            data = {
                "formula": FORMULA,
                "features": 5,
                "samples": samples,
                "task": task,
                "threshold": 5,
            }
            times += _three_times({"data": data, "models": [{"kind": kind}], "panels": panels})
        row(name, task, *map(duration, times))


def _three_times(scene):
    with opened(scene, patience=PATIENCE) as window:
        first = first_picture(window, {"seed": 1}, PATIENCE)
        began = paints[0][0] - first if first else None
        whole = paints[-1][0] - began if settle(window, PATIENCE) and began else None
    with tempfile.TemporaryDirectory() as folder:
        write_scene(validated(scene), Path(folder, "scene.toml"))
        return first, whole, command("report", Path(folder, "scene.toml"))[0]


def _time_exports():
    heading(
        "Every export of a table's first panels", "file", *(f"{it:,} rows" for it in TABLE_ROWS)
    )
    with tempfile.TemporaryDirectory() as folder:
        scenes = [Path(folder, f"{rows}.toml") for rows in TABLE_ROWS]
        for scene, rows in zip(scenes, TABLE_ROWS, strict=True):
            frame_of(rows, 5, 0, 0).to_csv(table := scene.with_suffix(".csv"), index=False)
            write_scene(open_source(table, "y", explored=True), scene)
        for suffix in SUFFIXES if ffmpeg() else [it for it in SUFFIXES if it != ".mp4"]:
            play = ["--play", "seed=1..3"] * (suffix in MOVIES)
            files = [scene.with_name(f"from {scene.stem}{suffix}") for scene in scenes]
            runs = (
                command("render", it, "-o", file, *play)
                for it, file in zip(scenes, files, strict=True)
            )
            row(suffix, *(duration(seconds) for seconds, _ in runs))
