"""Balanced classes: each class that a training set holds weighs the same, as in scikit-learn.

A row of class c weighs n / (K n_c). A bootstrap draws rows in proportion to that, and its trees
then count every draw alike. All other models weigh their rows, as does a bootstrap of whole groups.
"""

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.scene.adapted_models import SklearnForest
from engine.scene.models import AveragedTrees, Model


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
