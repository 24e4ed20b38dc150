"""Memory over many edits. It comes first, before the peers' libraries are in the process."""

import gc
import os
import random
import subprocess
import threading

import numpy as np
from PySide6.QtWidgets import QApplication

from engine.sources import opening_scene
from tests.benchmarks.driver import opened, pause, settle
from tests.benchmarks.timing import heading, row


def _resident():
    """Megabytes, where `ps` can tell."""
    size = subprocess.run(["ps", "-o", "rss=", "-p", str(os.getpid())], capture_output=True).stdout
    return f"{int(size) // 1024:,}"


def run():
    heading("A long sitting", "measure", "result")
    chance, counts = random.Random(0), []
    edits = {
        "seed": range(1000),
        "data.samples": range(5, 200),
        "data.noise": np.arange(40) / 10,
        "models.1.n_estimators": range(1, 300),
        "models.0.max_depth": range(1, 12),
        "panels.tubes.repeats": range(2, 2000),
        "panels.mosaic": [None, {}],
        "models.2": [{"kind": "boosting"}, {"kind": "linear"}],
    }
    with opened(opening_scene()) as window:
        base = window.document.scene
        for _ in range(5):
            for _ in range(1000):
                key = chance.choice(list(edits))
                value = chance.choice(edits[key])
                window.document.edit(
                    {key: value.item() if isinstance(value, np.generic) else value}
                )
                pause(chance.choice([0.001, 0.005, 0.04]))
            window.document.replace(base)
            settle(window)
            gc.collect()
            counts.append((_resident(), threading.active_count(), len(QApplication.allWidgets())))
    for name, values in zip(
        ("MB in use", "threads", "widgets"), zip(*counts, strict=True), strict=True
    ):
        row(f"{name} after each 1,000 of 5,000 random edits", " → ".join(map(str, values)))
