"""What a view's results cost. It is a formula and no clock, so a scene always gives one page."""

import math

from engine.errors import InputError, NotApplicable
from engine.learners.registry import learner_for
from engine.runtime.instances import Instances
from engine.runtime.scheduler import shared_scheduler
from engine.runtime.work import Work
from engine.scene.scene import Scene

_A_CELL = 1e-7
"""Seconds to make, sort and draw one value of the data."""
_SCORING = 1.5
"""How many times its fits alone a whole study takes."""


def fitting_seconds(view: Scene) -> float:
    """Rough seconds on one core. Infinite if the view cannot be worked out."""
    try:
        loaded = Instances.load(view, view.panels)
        names = [view.maximised] if view.maximised else view.panels
        works = [Work.of(shared_scheduler(), loaded, name) for name in names]
        cells = loaded.dataset.rows * len(loaded.dataset.columns)
        return _A_CELL * cells + _SCORING * sum(map(_seconds, works))
    except InputError:
        return math.inf


def _seconds(work: Work) -> float:
    seconds = 0.0
    for one in filter(None, (work, work.ghost)):
        scene, dataset, settings = one.panel.scene, one.panel.dataset, one.panel.settings
        for place, plan in one.planned.items():
            if plan.repeats:
                seconds += plan.repeats * plan.seconds_a_repeat
            elif isinstance(place, int):
                try:
                    learner = learner_for(scene.models[place], dataset, scene.seed)
                except NotApplicable:  # The panel will say so, at no cost.
                    continue
                variants = len(getattr(plan.study, "values", ())) or getattr(settings, "seeds", 1)
                fits = variants * (getattr(plan.study, "folds", None) or 1)
                seconds += (
                    fits * learner.size * learner.seconds(dataset.training_rows, dataset.rows)
                )
    return seconds
