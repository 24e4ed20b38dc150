"""Full-depth forests on large, wide, many-class, category-heavy and sparse tables."""

import math
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks import peers
from tests.benchmarks.headline import dataset_of, scene_of
from tests.benchmarks.timing import CORES, against, command, duration, heading, ours, row, timed

CASES = [
    # rows, columns, classes, levels in each column (2 for rare 1s among 0s), trees
    (50_000, 10, 0, 0, 40),
    (50_000, 10, 2, 0, 40),
    (554_238, 10, 0, 0, 20),
    (554_238, 10, 2, 0, 20),
    (200, 5_000, 0, 0, 300),
    (20_000, 10, 50, 0, 40),
    (20_000, 12, 0, 40, 40),
    (20_000, 400, 2, 2, 40),
]
_TIMED_IN_FULL = 5.0
"""Seconds."""
_MOST_FOR_LIGHTGBM = 100_000
"""Above this, one of its trees takes longer than our whole forest."""


def frame_of(rows, columns, classes, levels):
    random = np.random.default_rng(rows)
    x = random.random((rows, columns)).round(6)
    if levels == 2:
        x, levels = (x < 0.03) * 1, 0
    elif levels:
        codes = random.integers(0, levels, x.shape)
        x = random.random(levels)[codes]
    y = 8 * np.cos(4 * x[:, 0] * x[:, 1]) + 9 * abs(x[:, 2] - 0.4) + 6 * x[:, 3] * x[:, 4]
    y = (y + random.normal(0, 1.5, rows)).round(4)
    frame = pd.DataFrame(np.char.add("level ", codes.astype(str)) if levels else x).add_prefix("v")
    return frame.assign(
        y=np.char.add("c", pd.qcut(y, classes, labels=False).astype(str)) if classes else y
    )


def run():
    heading(
        "Tables",
        "table",
        "trees",
        "Forestscope",
        "with importances",
        "scikit-learn",
        "OOB error, ours / theirs",
        "LightGBM*",
        "XGBoost*",
        "ranger*",
    )
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.csv") for number in range(len(CASES))]
        for path, (*shape, trees) in zip(paths, CASES, strict=True):
            frame_of(*shape).to_csv(path, index=False)
            _compare(path, *shape, trees)
        heading("The whole command, 554,238 × 10", "trees", "time", "peak memory")
        for trees in (10, 100):
            sets = ["--set", f"models.0.n_estimators={trees}", "--set", "data.holdout=0"]
            seconds, peak = command("report", paths[2], "--target", "y", *sets)
            row(trees, duration(seconds), f"{peak:,.0f} MB" if peak else "–")


def _compare(path, rows, columns, classes, levels, trees):
    data = {"kind": "table", "path": str(path), "target": "y", "holdout": 0}
    train, tried = dataset_of(data).train, int(math.sqrt(columns))
    model = {"kind": "forest", "n_estimators": trees}
    own, report = ours(scene_of(data, model, oob={}))
    both, _ = ours(scene_of(data, model, oob={}, importance={}))

    # Categories go to the peers as codes, which is quicker for them than one column a level.
    x, y = train.x, train.y.astype(int) if classes else train.y
    forest = peers.sklearn_forest(trees, tried, classes, n_jobs=CORES, oob_score=True)
    with warnings.catch_warnings(action="ignore"):
        theirs, _ = timed(lambda: forest.fit(x, y))
    voted = sum(np.bincount(drawn, minlength=rows) == 0 for drawn in forest.estimators_samples_) > 0
    if classes:
        error = np.mean(forest.oob_decision_function_.argmax(axis=1)[voted] != y[voted])
    else:
        error = np.mean((forest.oob_prediction_ - y)[voted] ** 2)
    # Where these would take long, they are timed on a few trees and on twice as many.
    fits = [partial(peers.library_fit, peer, x, y) for peer in peers.LIBRARY_FORESTS]
    if rows > _MOST_FOR_LIGHTGBM:
        fits[0] = lambda *_, **__: None
    others = [
        _extrapolated(partial(fit, features=tried, classes=bool(classes)), few, trees)
        for fit, few in zip(
            [*fits, partial(peers.ranger, x[None], y)], (2, trees // 4, trees // 10), strict=True
        )
    ]
    kind = (
        f"{classes} classes" if classes else f"{levels}-level categories" if levels else "numbers"
    )
    kind += ", 3% ones" * (levels == 2)
    oob = report["panels"]["oob"][0]["oob_error"][-1]
    row(
        f"{rows:,} × {columns:,}, {kind}",
        trees,
        duration(own),
        duration(both),
        against(theirs, own),
        f"{oob:.3g} / {error:.3g}",
        *(against(time, own) for time in others),
    )


def _extrapolated(seconds_for, few, trees):
    first = seconds_for(few)
    if first and first * trees / few < _TIMED_IN_FULL:
        return seconds_for(trees)
    return first and first + max(seconds_for(2 * few) - first, 0) * (trees - few) / few
