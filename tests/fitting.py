"""Fitting and reporting in one line, for tests."""

import numpy as np

from engine.data.dataset import Rows, TrainingSets
from engine.data.fixed import FixedDataset, Heading
from engine.data.load import load_dataset
from engine.learners.registry import learner_for
from engine.runtime.outcome import finished
from engine.runtime.panel import Instance
from engine.runtime.task import Stop
from engine.scene.edits import validated


def table(x, y, classes=0, levels=None, holdout=0.0, seed=0):
    """A dataset of these rows. `levels` gives, by feature, how many a category has."""
    x, y = np.array(x, float).reshape(len(y), -1), np.array(y, float)
    headings = [
        Heading(f"x{index}", "category", tuple(map(str, range(levels[index]))))
        if index in (levels or {})
        else Heading(f"x{index}")
        for index in range(x.shape[1])
    ]
    return FixedDataset(
        str(hash((x.tobytes(), y.tobytes(), classes, str(levels)))),
        headings,
        Rows(x, y),
        target="y",
        classes=tuple(chr(ord("a") + label) for label in range(classes)),
        holdout=holdout,
        seed=seed,
    )


def fitted(model, x, y, classes=0, levels=None, seed=0):
    """All the model's members, fitted to these rows."""
    dataset = table(x, y, classes, levels)
    learner = learner_for(model, dataset, seed)
    return learner.fit(TrainingSets.of(dataset.train), range(learner.size), Stop())


def numbers(panel, data, *models, seed=0, **settings):
    """A panel's entries in the report, one for each model."""
    scene = validated({"seed": seed, "data": data, "models": models, "panels": {panel: settings}})
    return finished(scene).report()["panels"][panel]


def first_panel(scene, dataset=None):
    name, settings = next(iter(scene.panels.items()))
    return Instance(name, settings, scene, dataset or load_dataset(scene.data, scene.seed))
