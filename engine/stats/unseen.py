"""Every row's prediction by a model that never saw it, worked out once for all the panels."""

import functools
from collections.abc import Callable

import numpy as np

from engine.arrays import Flags, Floats
from engine.data.dataset import Dataset
from engine.learners.learner import Members
from engine.runtime.task import Steps, Task, shown_as
from engine.scene.models import Model
from engine.stats.fitted import FOLDS, FirstLook, FittedModel

_KEY = "unseen predictions"
_SLOW_SECONDS = 1.0


def unseen_predictions(task: Task, dataset: Dataset, model: Model, seed: int) -> Floats:
    """Those of `FittedModel.unseen_steps`. They are shared, so they must not be changed."""
    return task.once(
        (_KEY, dataset, model, seed),
        lambda: FittedModel(task, dataset, model, seed).unseen_predictions(),
    )


def unseen_in_steps(
    task: Task,
    dataset: Dataset,
    model: Model,
    seed: int,
    show: Callable[[FirstLook], object] | None = None,
) -> Steps[Floats]:
    """The same. A slow fit lets other panels have their turns, and has a first look to `show`."""
    fitted = FittedModel(task, dataset, model, seed)
    learner = fitted.learner
    fits = 1 if fitted.is_unseen_out_of_bag else 1 + FOLDS
    if fits * learner.size * learner.seconds(dataset.training_rows, dataset.rows) < _SLOW_SECONDS:
        return unseen_predictions(task, dataset, model, seed)
    steps = task.once_in_steps((_KEY, dataset, model, seed), fitted.unseen_steps())
    return (yield from shown_as(steps, show))


def summed_answers(x: Floats, members: Members, which: Flags | None) -> tuple[Floats, int]:
    """The sum (points, channels) over `which` members, or over all, and how many those are."""
    if which is None:
        return members.total(x)[0], len(members.span)
    # One after another, as for all rows at once, so that the very bits agree.
    return functools.reduce(np.add, members.each(x)[0, which]), int(which.sum())
