"""The estimator that each model stands for. The adapter builds it; an exported script prints it."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from engine.data.dataset import Dataset
from engine.learners.adapted.encoding import Preparation, most_levels
from engine.learners.adapted.logistic_lasso import LogisticLasso
from engine.learners.class_weights import is_balanced
from engine.scene import adapted_models as adapted
from engine.scene import models

LINE_CUTOFF = 1e-6
CURVE_CUTOFF = 1e-12
"""Least squares ignores directions this much weaker than the strongest. Powers are so alike that
a polynomial needs the finer one to pass through as many points as it has terms."""

_LINEAR = "sklearn.linear_model"
_ENSEMBLE = "sklearn.ensemble"
_NOT_ARGUMENTS = {*models.Model.model_fields, "class_weight"}


@dataclass(frozen=True)
class Recipe:
    """A call of `module.name(*leading, **arguments)`. Arguments may be recipes themselves."""

    module: str
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    leading: tuple[Any, ...] = ()
    """Only for printing: the adapter chains and bags its estimators itself."""
    weighs_rows: bool = False
    """Whether it balances classes only if `fit` is given the rows' weights."""
    stand_in: Callable[[], Any] | None = None
    """Builds a better solver of the same problem, which a script would not have."""

    def build(self) -> Any:
        if self.stand_in:
            return self.stand_in()
        arguments = {
            name: value.build() if isinstance(value, Recipe) else value
            for name, value in self.arguments.items()
        }
        return getattr(importlib.import_module(self.module), self.name)(**arguments)


def preparation_for(model: models.Model, dataset: Dataset) -> Preparation:
    """Trees need no scaling, and most of them deal with missing values themselves."""
    levels = most_levels(dataset)
    if isinstance(model, adapted.AdaBoost | models.BoostedTrees):
        return Preparation(levels, scale=False)
    if isinstance(model, models.TreeRules | adapted.OptionalBooster):
        return Preparation(levels, impute=False, scale=False)
    return Preparation(levels, degree=getattr(model, "degree", 1))


def recipe_for(model: models.Model, classes: int, rows: int, state: int) -> Recipe:
    """One unbagged copy, for so many training rows and with this random state."""
    recipe = _unweighted(model, classes, rows, state)
    if not is_balanced(model, classes > 0):
        return recipe
    if isinstance(model, models.TargetTrees | adapted.LightGBM):
        return replace(recipe, arguments=recipe.arguments | {"class_weight": "balanced"})
    if isinstance(model, adapted.CatBoost):
        return replace(recipe, arguments=recipe.arguments | {"auto_class_weights": "Balanced"})
    return replace(recipe, weighs_rows=True)


def _unweighted(model: models.Model, classes: int, rows: int, state: int) -> Recipe:
    classify = classes > 0
    role = "Classifier" if classify else "Regressor"
    match model:
        case models.TreeRules():
            return _trees(model, role, rows, state)
        case adapted.OptionalBooster():
            return _optional_booster(model, role, rows, state)
        case adapted.AdaBoost():
            tree = Recipe(
                "sklearn.tree", f"DecisionTree{role}", {"max_depth": model.depth(classify)}
            )
            given = _picked(model, "n_estimators", "learning_rate", random_state=state)
            return Recipe(_ENSEMBLE, f"AdaBoost{role}", {"estimator": tree, **given})
        case adapted.Neighbours():
            given = _picked(model, "weights", n_neighbors=min(model.n_neighbors, rows))
            return Recipe("sklearn.neighbors", f"KNeighbors{role}", given)
        case adapted.SupportVectors():
            return _support_vectors(model, classify)
    return _logistic(model, classes, state) if classify else _least_squares(model)


def _picked(model: models.Model, *names: str, **further: Any) -> dict[str, Any]:
    return {name: getattr(model, name) for name in names} | further


def _least_squares(model: models.Model) -> Recipe:
    if isinstance(model, adapted.Lasso | adapted.Ridge):
        return Recipe(_LINEAR, model.kind.title(), _picked(model, "alpha"))
    cutoff = CURVE_CUTOFF if getattr(model, "degree", 1) > 1 else LINE_CUTOFF
    return Recipe(_LINEAR, "LinearRegression", {"tol": cutoff})


def _logistic(model: models.Model, classes: int, state: int) -> Recipe:
    given: dict[str, Any] = {"C": 1 / getattr(model, "alpha", 1.0), "max_iter": 1000}
    stand_in = None
    if isinstance(model, adapted.Lasso):
        given |= {"l1_ratio": 1.0, "solver": "saga", "random_state": state}
        if classes == 2:
            # Up to 300 times quicker. It penalises the intercept too, unless that is scaled up.
            given |= {"solver": "liblinear", "intercept_scaling": 1000, "tol": 1e-6}
            given["max_iter"] = 40  # Of Newton's steps. Later ones gain nothing, and take seconds.
        else:
            # For scripts. At its usual settings, saga stops with probabilities up to 0.5 out.
            given |= {"tol": 1e-5, "max_iter": 100_000}
            stand_in = partial(LogisticLasso, given["C"])
    return Recipe(_LINEAR, "LogisticRegression", given, stand_in=stand_in)


def _support_vectors(model: adapted.SupportVectors, classify: bool) -> Recipe:
    # With a high cost and a straight or cubic kernel, the solver might otherwise never finish.
    given = _picked(model, "C", "kernel", "gamma", max_iter=10_000_000)
    if classify:
        return Recipe("sklearn.svm", "SVC", given)
    # C and epsilon are in the target's units, so their defaults suit only a standardised one.
    parts = {
        "regressor": Recipe("sklearn.svm", "SVR", given | _picked(model, "epsilon")),
        "transformer": Recipe("sklearn.preprocessing", "StandardScaler"),
    }
    return Recipe("sklearn.compose", "TransformedTargetRegressor", parts)


def _trees(model: models.TreeRules, role: str, rows: int, state: int) -> Recipe:
    # Compared as text, since 1 is a count and 1.0 a share.
    rules = [
        name
        for name, rule in models.TreeRules.model_fields.items()
        if name not in _NOT_ARGUMENTS and repr(getattr(model, name)) != repr(rule.default)
    ]
    # The ensembles' defaults for these differ from a tree's, so they are always given.
    if isinstance(model, models.BoostedTrees):
        rules.append("max_depth")
    if isinstance(model, models.AveragedTrees):
        rules.append("max_features")
    given = _picked(model, *rules, random_state=state)
    if model.max_leaf_nodes:
        # scikit-learn sets memory aside for every leaf that is allowed.
        given["max_leaf_nodes"] = min(model.max_leaf_nodes, rows + 1)
    if model.min_samples_leaf == 1 and isinstance(model.min_samples_leaf, float):
        given["min_samples_leaf"] = rows  # scikit-learn takes only shares below 1.0 here.
    if model.max_features == "auto":
        given["max_features"] = "sqrt" if role == "Classifier" else 1.0
    if isinstance(model, models.BoostedTrees):
        given |= _picked(model, "n_estimators", "learning_rate", "subsample")
        if role == "Regressor" and model.loss != "squared_error":
            given["loss"] = model.loss
        return Recipe(_ENSEMBLE, f"GradientBoosting{role}", given)
    if (
        isinstance(model, models.TargetTrees)
        and model.criterion == "entropy"
        and role == "Classifier"
    ):
        given["criterion"] = "entropy"
    if isinstance(model, models.AveragedTrees):
        given |= _picked(model, "n_estimators", "bootstrap")
        if model.max_samples:
            given["max_samples"] = model.max_samples
        family = "ExtraTrees" if isinstance(model, models.ExtraTrees) else "RandomForest"
        return Recipe(_ENSEMBLE, family + role, given)
    return Recipe("sklearn.tree", f"DecisionTree{role}", given)


def _optional_booster(model: adapted.OptionalBooster, role: str, rows: int, state: int) -> Recipe:
    own = [name for name in type(model).model_fields if name not in _NOT_ARGUMENTS]
    given = _picked(model, *own, random_state=state)
    given["subsample"] = min(max(model.subsample, 2 / rows), 1.0)  # An empty sample is an error.
    if isinstance(model, adapted.XGBoost):
        given |= {"max_depth": model.max_depth or 0, "n_jobs": 1}
        return Recipe("xgboost", f"XGB{role}", given)
    if isinstance(model, adapted.LightGBM):
        # Left to itself, it ignores `subsample` and picks its method by timing both.
        given |= {"subsample_freq": 1, "force_col_wise": True, "n_jobs": 1, "verbose": -1}
        # It splits only between bins, which would hold three rows however small a leaf may be.
        given["min_data_in_bin"] = min(model.min_child_samples, 3)
        return Recipe("lightgbm", f"LGBM{role}", given)
    # It would otherwise tie its leaf steps to the number of trees, so that adding one changed all.
    given |= {"bootstrap_type": "Bernoulli", "leaf_estimation_iterations": 1}
    given |= {"thread_count": 1, "verbose": False, "allow_writing_files": False}
    return Recipe("catboost", f"CatBoost{role}", given)
