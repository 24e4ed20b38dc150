"""From hyperparameters, with scikit-learn's meanings, to the counts that the grower works with."""

import math

from engine.data.dataset import Dataset
from engine.kernels.records import ENTROPY, GINI, SQUARED_ERROR, Rules
from engine.scene.models import (
    AveragedTrees,
    BoostedTrees,
    Boosting,
    ExtraTrees,
    GrownModel,
    Model,
    TargetTrees,
    TreeRules,
    check_criterion,
)

_SORTING_COST, _PARTING_COST = 6, 3
"""So many features can be kept in order, for sorting one at a node or parting it at random."""


def rules_for(model: TreeRules, dataset: Dataset, rows: int) -> Rules:
    features = len(dataset.columns)
    draws, with_replacement = sampling_of(model, rows)
    min_leaf = row_count(model.min_samples_leaf, rows)
    max_features = features_per_split(model, dataset)
    has_numbers = any(column.kind != "category" for column in dataset.columns)
    random_cuts = isinstance(model, ExtraTrees)
    most_kept = max_features * (_PARTING_COST if random_cuts else _SORTING_COST)
    return Rules(
        criterion=_criterion(model, dataset) if isinstance(model, TargetTrees) else SQUARED_ERROR,
        classes=len(dataset.classes) if isinstance(model, TargetTrees) else 0,
        max_depth=model.max_depth or rows,
        min_split=max(row_count(model.min_samples_split, rows), 2 * min_leaf),
        min_leaf=min_leaf,
        min_leaf_weight=model.min_weight_fraction_leaf * draws,
        min_gain=model.min_impurity_decrease * draws,
        leaf_cost=model.ccp_alpha * draws,
        max_leaves=model.max_leaf_nodes or 0,
        max_features=max_features,
        most_levels=max(len(column.levels) for column in dataset.columns),
        random_cuts=random_cuts,
        keeps_order=has_numbers and features <= most_kept,
        draws=draws,
        with_replacement=with_replacement,
        learning_rate=model.learning_rate if isinstance(model, Boosting) else 0.0,
        log_loss=bool(dataset.classes),
    )


def sampling_of(model: TreeRules, rows: int) -> tuple[int, bool]:
    """How many of `rows` each tree draws, and whether with replacement."""
    if isinstance(model, Boosting):
        return max(1, int(model.subsample * rows)), False
    if not isinstance(model, AveragedTrees):
        return rows, False
    wanted = 1.0 if model.max_samples is None else model.max_samples
    draws = wanted if isinstance(wanted, int) else max(1, int(wanted * rows))
    return draws if model.bootstrap else min(draws, rows), model.bootstrap


def deepens_alike(model: Model) -> bool:
    """Whether its trees of any depth are the tops of its deeper ones."""
    if not isinstance(model, GrownModel) or isinstance(model, Boosting):
        return False
    return not (model.max_leaf_nodes or model.ccp_alpha)


def robust_loss(model: Model, dataset: Dataset) -> str:
    """Boosting's loss, if that is Huber or absolute error and applies to the data."""
    if dataset.classes or not isinstance(model, BoostedTrees) or model.loss == "squared_error":
        return ""
    return model.loss


def features_per_split(model: TreeRules, dataset: Dataset, encoded: int | None = None) -> int:
    """Of the dataset's features, or of the columns into which they are `encoded` for a library."""
    features, wanted = encoded or len(dataset.columns), model.max_features
    if wanted == "auto":
        wanted = "sqrt" if dataset.classes else None
    if wanted is None:
        return features
    if isinstance(wanted, str):
        return max(1, int(math.sqrt(features) if wanted == "sqrt" else math.log2(features)))
    return min(wanted, features) if isinstance(wanted, int) else max(1, int(wanted * features))


def root_impurity(dataset: Dataset) -> float:
    """About what a tree has to remove, which gives pruning settings their scale."""
    return 0.5 if dataset.classes else float(dataset.train.y.var()) or 1.0


def row_count(count_or_share: int | float, rows: int) -> int:
    return count_or_share if isinstance(count_or_share, int) else math.ceil(count_or_share * rows)


def _criterion(model: TargetTrees, dataset: Dataset) -> int:
    check_criterion(model, dataset.task)
    if model.criterion == "entropy":
        return ENTROPY
    return GINI if len(dataset.classes) > 2 else SQUARED_ERROR
