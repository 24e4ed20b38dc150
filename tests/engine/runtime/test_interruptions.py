"""Edits that come while real studies are at work. For a long run, set INTERRUPTION_SEEDS."""

import os
import random
import time

import numpy as np
import pytest

from engine.plotting.theme import Look, load_theme
from engine.runtime.events import Drawn
from engine.runtime.live import Live
from engine.runtime.outcome import finished
from engine.runtime.report import report
from engine.runtime.scheduler import Scheduler
from engine.scene.edits import changed, validated
from engine.scene.panels import PANELS
from tests.engine.stats.test_large_forests import large  # noqa: F401
from tests.trying import panel, pasted
from tests.waiting import until

SEEDS = range(int(os.environ.get("INTERRUPTION_SEEDS", 4)))
LOOK = Look(load_theme())
MODELS = [{"kind": "forest", "n_estimators": 60}, {"kind": "boosting", "n_estimators": 40}]
EDITS = {
    "seed": [0, 1],
    "selection": ["", "3", "5", "3-40"],
    "models.0.n_estimators": [30, 60, 200],
    "models.0.hidden": [True, False, False],
    "models.1.max_depth": [1, 3],
    "models.1.n_estimators": [10, 40],
}


def some_data(chance):
    task = chance.choice(["regression", "classification"])
    if chance.random() < 0.5:
        return {"formula": "x1*x2 - 25", "features": 3, "samples": 400, "task": task}
    a, b, noise = np.random.default_rng(0).normal(size=(3, 900)).round(2)
    y = a * b + noise
    return pasted("y", a=a, b=b, y=y if task == "regression" else np.where(y > 0, "up", "down"))


@pytest.mark.parametrize("seed", SEEDS)
def test_interrupted_work_ends_with_the_numbers_of_a_fresh_run(seed, request):
    chance, frames = random.Random(seed), {}
    if seed % 2:
        request.getfixturevalue("large")
    kinds = chance.sample(list(PANELS), 5)
    panels = {name: settings for kind in kinds for name, settings in panel(kind).items()}
    scenes = [validated({"data": some_data(chance), "models": MODELS, "panels": panels})]

    def keep(event):
        frames.update({it.panel: it for it in event.frames} if isinstance(event, Drawn) else {})

    used, fresh = Scheduler(2), Scheduler(2)
    live = Live(keep, used)
    try:
        for _ in range(25):
            key = chance.choice(list(EDITS))
            scenes.append(changed(scenes[-1], {key: chance.choice(EDITS[key])}))
            shown = chance.sample(kinds, chance.choice([2, 5, 5]))
            live.show(scenes[-1], dict.fromkeys(shown, LOOK), dragging=chance.random() < 0.3)
            time.sleep(chance.choice([0, 0.002, 0.01, 0.03]))
        # Earlier scenes too, as what their cancelled work left in the caches must be whole.
        for scene in (scenes[-1], *chance.sample(scenes, 2)):
            scene = changed(scene, {"models.0.hidden": False})
            live.show(scene, dict.fromkeys(kinds, LOOK))
            until(lambda: live.settled)
            outcome = finished(scene, scheduler=fresh)
            assert not outcome.crashed
            assert (
                report(outcome.dataset, {it: frames[it].numbers for it in kinds})
                == outcome.report()
            )
            fresh.forget()
    finally:
        live.close()
        used.close()
        fresh.close()
