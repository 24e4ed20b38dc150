"""Balanced classes: each class that a training set holds weighs the same, as in scikit-learn.

A row of class c weighs n / (K n_c). A bootstrap draws rows in proportion to that, and its trees
then count every draw alike. All other models weigh their rows, as does a bootstrap of whole groups.
"""

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.kernels.records import Balance
from engine.learners.rules import sampling_of
from engine.scene.adapted_models import SklearnForest
from engine.scene.models import AveragedTrees, Model

_LEAST_OUT_OF_BAG = 0.1
"""If fewer of the trees leave out a row of some class, an OOB error would neglect that class."""


def is_balanced(model: Model, classify: bool) -> bool:
    return classify and getattr(model, "class_weight", "none") == "balanced"


def draws_by_weight(model: Model, dataset: Dataset) -> bool:
    bootstraps = isinstance(model, AveragedTrees) and model.bootstrap
    bootstraps = bootstraps and (dataset.split != "groups" or isinstance(model, SklearnForest))
    return bootstraps and is_balanced(model, bool(dataset.classes))


def balanced_weights(y: Floats) -> Floats:
    """Each row's weight, for labels (sets, rows). A set's weights add up to its rows."""
    classes = int(y.max()) + 1
    cells = y.astype(np.intp) + classes * np.arange(len(y))[:, None]
    counts = np.bincount(cells.ravel(), minlength=classes * len(y))
    present = np.count_nonzero(counts.reshape(-1, classes), axis=1)
    return y.shape[1] / (present[:, None] * counts[cells])


def balance_of(model: Model, dataset: Dataset, y: Floats) -> Balance:
    """For training sets with the targets `y` (sets, rows)."""
    alike, undrawn = np.empty((len(y), 0)), np.empty((0, 0, 0), np.int32)
    if draws_by_weight(model, dataset):
        return Balance(balanced_weights(y).cumsum(axis=1), alike, undrawn)
    weights = balanced_weights(y) if is_balanced(model, bool(dataset.classes)) else alike
    return Balance(alike, weights, undrawn)


def class_kept_in_bag(model: Model, dataset: Dataset) -> str:
    """Why there is no OOB error, if a class is so rare that nearly all trees draw all its rows."""
    if not (isinstance(model, AveragedTrees) and draws_by_weight(model, dataset)):
        return ""
    y = dataset.train.y
    [chances] = balanced_weights(y[None]) / len(y)
    if (1 - chances.max()) ** sampling_of(model, len(y))[0] >= _LEAST_OUT_OF_BAG:
        return ""
    rarest = dataset.classes[int(y[chances.argmax()])]
    return (
        f'Balanced samples seldom leave out a row of "{rarest}", '
        "so there is no OOB error. Fewer rows per tree bring it back."
    )
