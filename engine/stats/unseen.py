"""Every row's prediction by a model that never saw it, worked out once for all the panels."""

from collections.abc import Callable

from engine.arrays import Floats
from engine.data.dataset import Dataset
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
    fits = 1 if learner.out_of_bag else 1 + FOLDS
    if fits * learner.size * learner.seconds(dataset.training_rows, dataset.rows) < _SLOW_SECONDS:
        return unseen_predictions(task, dataset, model, seed)
    steps = task.once_in_steps((_KEY, dataset, model, seed), fitted.unseen_steps())
    return (yield from shown_as(steps, show))
