"""CPU time for one full tree on one thread, against oneDAL and Snap ML.

They want libraries of their own, so FORESTSCOPE_PEERS names the Python of another environment.
"""

import math
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from engine.data.dataset import TrainingSets
from engine.learners.registry import learner_for
from engine.runtime.task import Stop
from engine.scene.models import Forest
from tests.benchmarks.headline import dataset_of, scene_of
from tests.benchmarks.tables import frame_of
from tests.benchmarks.timing import against, duration, heading, ours, row

CASES = [
    # rows, columns, classes, trees
    (50_000, 10, 0, 30),
    (50_000, 10, 2, 40),
    (10_240, 64, 2, 60),
    (554_238, 10, 2, 10),
]
_TURNS = 3
_PEER = """
import sys, time, numpy as np
peer, path, trees, tried = *sys.argv[1:3], *map(int, sys.argv[3:])
x, y = np.load(path).values()
if peer == "onedal":
    from sklearnex import ensemble as library
    settings = {"max_bins": 256}
else:
    import snapml as library
    settings = {"use_histograms": False}
kind = library.RandomForestClassifier if y.dtype.kind == "i" else library.RandomForestRegressor
for count in (1, trees):
    began = time.process_time()
    kind(n_estimators=count, max_features=tried, n_jobs=1, **settings).fit(x, y)
print((time.process_time() - began) / trees)
"""


def run():
    peers = "oneDAL, 256 bins", "Snap ML, exact"
    heading("One tree on one thread", "table", "Forestscope", "with the OOB curve", *peers)
    with tempfile.TemporaryDirectory() as folder:
        table, arrays = Path(folder, "table.csv"), Path(folder, "rows.npz")
        for rows, columns, classes, trees in CASES:
            frame_of(rows, columns, classes, 0).to_csv(table, index=False)
            data = {"kind": "table", "path": str(table), "target": "y", "holdout": 0}
            dataset = dataset_of(data)
            x, y = dataset.train.x, dataset.train.y
            np.savez(arrays, x=x.astype(np.float32), y=y.astype(int if classes else np.float32))
            peer = arrays, trees, int(math.sqrt(columns))
            # In turn, and the best of each, since the machine's speed drifts.
            turns = [
                (
                    seconds_a_tree(dataset, trees),
                    _scored(data, trees),
                    *(_peer(name, *peer) for name in ("onedal", "snapml")),
                )
                for _ in range(_TURNS)
            ]
            own, scored, *others = (min(it) if all(it) else None for it in zip(*turns, strict=True))
            kind = f"{classes} classes" if classes else "numbers"
            ratios = (against(it, own) for it in others)
            row(f"{rows:,} × {columns}, {kind}", duration(own), duration(scored), *ratios)


def seconds_a_tree(dataset, trees):
    """With its share of the sorting, as the peers' have of their binning."""
    learner = learner_for(Forest(n_estimators=trees), dataset, 0)
    sets = TrainingSets(dataset.train.x[None], dataset.train.y[None], range(1))
    began = time.process_time()
    for tree in range(trees):
        learner.fit(sets, range(tree, tree + 1), Stop())
    return (time.process_time() - began) / trees


def _scored(data, trees):
    began = time.process_time()
    ours(scene_of(data, {"kind": "forest", "n_estimators": trees}, oob={}), 1, patience=1e-9)
    return (time.process_time() - began) / trees


def _peer(*arguments):
    if not (python := os.environ.get("FORESTSCOPE_PEERS")):
        return None
    done = subprocess.run([python, "-c", _PEER, *map(str, arguments)], capture_output=True)
    return float(done.stdout.split()[-1]) if done.returncode == 0 else None
