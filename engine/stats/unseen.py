"""Every row's prediction by a model that never saw it, worked out once for all the panels."""

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.runtime.task import Task
from engine.scene.models import Model
from engine.stats.fitted import FittedModel


def unseen_predictions(task: Task, dataset: Dataset, model: Model, seed: int) -> Floats:
    """Those of `FittedModel.unseen_predictions`. They are shared, so they must not be changed."""
    return task.once(
        ("unseen predictions", dataset, model, seed),
        lambda: FittedModel(task, dataset, model, seed).unseen_predictions(),
    )
