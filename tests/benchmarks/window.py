"""How the real window feels. Run it on a display of 1920 × 1080, or under xvfb-run."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import pyqtgraph as pg

from engine.scene.edits import setting_at, validated
from engine.scene.lessons import lesson_names, load_lesson
from engine.sources import opening_scene, table_scene
from engine.stops import slider_stops
from tests.benchmarks.driver import (
    drag,
    first_picture,
    opened,
    paints,
    pause,
    settle,
    slider_of,
    stalls,
)
from tests.benchmarks.tables import frame_of
from tests.benchmarks.timing import MAIN, against, duration, heading, row, timed

WAVE = {"models": [{"kind": "tree"}, {"kind": "bagging"}], "panels": {"tubes": {}}}
FOUR = {name: {} for name in ("tubes", "mosaic", "oob", "importance")}
HEAVY = {
    "SVM and scikit-learn's forest, 4,000 rows": {
        "data": {"kind": "friedman1", "samples": 4000},
        "models": [{"kind": "svm"}, {"kind": "sklearn_forest"}],
        "panels": FOUR,
    },
    "554,238 rows": {
        "data": {"kind": "taxi", "samples": 554_238},
        "models": [{"kind": "forest"}],
        "panels": {"oob": {}, "importance": {}},
    },
}


def run():
    heading(
        "Edit to first new picture, in every step of every lesson",
        "mode",
        "median",
        "95th in 100",
        "edits",
        "slowest steps",
    )
    for presenting in (False, True):
        _latency(presenting)
    heading("Frames a second in a drag", "scene", "slider", "window", "presenter")
    _drags()
    heading("The rest", "measure", "result")
    _lesson_drags()
    _clicks()
    _tube_frame()
    for name, scene in HEAVY.items():
        with opened(scene, patience=0) as window, stalls() as longest:
            for seed in range(1, 4):
                settle(window, 3)
                window.document.edit({"seed": seed})
        row(f"longest stall: {name}", duration(longest[0]))
    _starts()


def _latency(presenting):
    """An arrow key on each slider that a step offers."""
    times = []
    for name in lesson_names():
        with opened(load_lesson(name), presenting, patience=3) as window:
            for index, step in enumerate(window.document.scene.steps):
                window.teaching.walk.go(index, ask=False)
                for key in step.controls:
                    settle(window, 3)
                    if (slider := slider_of(key)) and (seconds := first_picture(window, slider)):
                        times.append((seconds, f"{name} {index + 1}"))
    middle, high = np.quantile([seconds for seconds, _ in times], [0.5, 0.95])
    worst = ", ".join(f"{step} ({duration(seconds)})" for seconds, step in sorted(times)[:-4:-1])
    row(
        "presenter" if presenting else "window", duration(middle), duration(high), len(times), worst
    )


def _drags():
    for name, scene, key in [
        ("tubes of 1,000 trees and 1,000 forests", WAVE, "data.noise"),
        ("the same", WAVE, "models.1.n_estimators"),
        ("the opening scene, four panels", dict(opening_scene()), "data.noise"),
    ]:
        rates = []
        for presenting in (False, True):
            with opened(
                scene | {"steps": [{"controls": [key]}]} if presenting else scene, presenting
            ) as window:
                rates.append(f"{drag(window, key)[0]:.0f}")
        row(name, key, *rates)


def _lesson_drags():
    """Each step's first slider with many stops. One that counts trees or rows may have fewer."""
    rates = []
    for name in lesson_names():
        with opened(load_lesson(name), patience=1) as window:
            for index, step in enumerate(window.document.scene.steps):
                window.teaching.walk.go(index, ask=False)
                scene = window.document.scene
                settings = {key: setting_at(scene, key) for key in step.controls}
                fine = [
                    key
                    for key, it in settings.items()
                    if it.slider and len(slider_stops(key.rpartition(".")[2], it, 0)) >= 60
                ]
                has_plots = any(panel.kind != "rows" for panel in scene.panels.values())
                if fine and has_plots and getattr(scene.data, "samples", 0) < 500_000:
                    rates.append((*drag(window, fine[0], 2), f"{name} {index + 1}"))
    values = np.array([rate for rate, *_ in rates])
    slowest = ", ".join(
        f"{step} ({rate:.0f}, of {given:.0f} values)"
        for rate, given, step in sorted(rates)
        if rate < 30
    )
    row(f"frames a second in {len(rates)} lesson steps: median", f"{np.median(values):.0f}")
    row("steps with at least 30, and the others", f"{(values >= 30).sum()}; {slowest}")


def _clicks():
    data = {"kind": "table", "pasted": frame_of(20_640, 9, 0, 0).to_csv(index=False), "target": "y"}
    with opened(dict(table_scene(validated({"data": data}).data, explored=True))) as window:
        times = []
        for number in range(1, 20_000, 997):
            began = time.perf_counter()
            window.document.edit({"selection": str(number)})
            settle(window)
            times.append(paints[-1][0] - began)
        figures = f"{duration(np.median(times))}, {duration(max(times))}"
        row("a row of 20,640 × 9 selected, to the last picture: median and most", figures)


def _tube_frame():
    with opened(WAVE | {"models": [{"kind": "tree"}]}) as window:
        pause(1)
        began = time.process_time()
        pause(2)
        row("CPU time in 2 idle seconds", duration(time.process_time() - began))
        card = window.board.cards["tubes"]
        findings, canvas = card.frame.numbers, card.canvas

        def frame():
            canvas.show_figure(findings.figure(canvas.look()))
            canvas.grab()

        own, _ = timed(frame)
        result, plot = findings.models[0].result, pg.PlotWidget()
        plot.resize(canvas.size())

        def one_by_one():
            plot.clear()
            for curve in result.fits[..., 0]:
                plot.addItem(pg.PlotCurveItem(result.grid.ticks[0], curve, pen=(200, 90, 0, 20)))
            plot.grab()

        row("a frame of a 1,000-curve tube", duration(own))
        row("the same curves one by one in pyqtgraph", against(timed(one_by_one)[0], own))
        plot.deleteLater()


def _start(folder, fresh_cache):
    """Seconds from launch to the window's first paint, and to its first plot."""
    places = [
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "XDG_STATE_HOME",
        *["XDG_CACHE_HOME"] * fresh_cache,
    ]
    environment = os.environ | dict.fromkeys(places, folder)
    command = [sys.executable, "-m", "tests.benchmarks.start"]
    began = time.time()
    done = subprocess.run(
        command, cwd=MAIN.parent, env=environment, capture_output=True, check=True
    )
    return [float(moment) - began for moment in done.stdout.split()]


def _starts():
    with tempfile.TemporaryDirectory() as folder:
        usual = np.median([_start(folder, False) for _ in range(5)], axis=0)
        row("start to window, and to first plot", ", ".join(map(duration, usual)))
        first = np.median([_start(tempfile.mkdtemp(dir=folder), True) for _ in range(3)], axis=0)
        row("the same while the kernels compile", ", ".join(map(duration, first)))
