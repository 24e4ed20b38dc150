"""The scene as a short script that builds its data, and fits and scores scikit-learn's models."""

import ast
from collections import defaultdict

import numpy as np

from engine.data.dataset import Dataset
from engine.data.load import load_dataset
from engine.errors import InputError, NotApplicable
from engine.export.script_data import generated_source, painted_source
from engine.learners.adapted.members import random_state
from engine.learners.adapted.recipes import Recipe, preparation_for, recipe_for
from engine.learners.rules import sampling_of
from engine.scene import models
from engine.scene.adapted_models import SklearnForest, SklearnTree, XGBoost, check_sampling
from engine.scene.data import PaintedData, TableData
from engine.scene.scene import Scene

_WIDTH = 100
_PREPROCESSING = "sklearn.preprocessing"
_WEIGHED = "weighed"
"""Among the modules that are used: the estimators that need a subclass to balance their classes."""
_OWN = "own"
"""Among the modules that are used: what the script defines itself."""
_CONSTANT = Recipe("sklearn.dummy", "DummyClassifier")
_HEADING = '''\
"""A Forestscope scene in scikit-learn: the same rows, and the equivalent models.

Errors are {measure}. Where a model draws random numbers or breaks ties, its errors
are close to Forestscope's rather than equal. Trees on categories of many levels can be far off.
"""'''
_SCORING = """\
for name, model in models.items():
    model.fit(X_train, y_train)
    print(name)
    print(f"  training error: {{{error}(y_train, model.predict(X_train)):.6g}}")"""
_TESTING = """
    print(f"  test error: {{{error}(y_test, model.predict(X_test)):.6g}}")"""
_BALANCED = """\
class Balanced{0}({0}):
    def fit(self, X, y):
        return super().fit(X, y, sample_weight=compute_sample_weight("balanced", y))"""
_GROUP_BAGGING = '''\
class GroupBagging(BaseEstimator):
    """Bagging that draws whole groups, as scikit-learn's own cannot."""

    def __init__(self, estimator, n_estimators, share=1.0, bootstrap=True, weighted=False):
        self.estimator, self.n_estimators, self.weighted = estimator, n_estimators, weighted
        self.share, self.bootstrap = share, bootstrap

    def fit(self, X, y):
        X, y, random = np.asarray(X), np.asarray(y), np.random.default_rng(0)
        names, group = np.unique(groups[~held_out], return_inverse=True)
        self.members_ = []
        for _ in range(self.n_estimators):
            drawn = random.choice(len(names), max(1, int(self.share * len(names))), self.bootstrap)
            counts = np.bincount(drawn, minlength=len(names))[group]
            member, rows = clone(self.estimator), np.repeat(np.arange(len(y)), counts)
            if "random_state" in member.get_params():
                member.set_params(random_state=random.integers(2**31))
            fitted = (X, y, counts) if self.weighted else (X[rows], y[rows])
            self.members_.append(member.fit(*fitted))
        return self

    def predict(self, X):
        X = np.asarray(X)
{}'''
_GROUP_MEAN = "        return np.mean([member.predict(X) for member in self.members_], axis=0)"
_GROUP_VOTE = """\
        votes = np.zeros((len(X), len(classes)))
        for member in self.members_:
            if hasattr(member, "predict_proba"):
                votes[:, member.classes_] += member.predict_proba(X)
            else:
                votes[np.arange(len(X)), member.predict(X)] += 1
        return votes.argmax(axis=1)"""
_RENUMBERING = """
# XGBoost needs the classes that it meets to be numbered from 0, without gaps.
y_train, y_test = (np.array({0})[y] for y in (y_train, y_test))"""
_DATA_IMPORTS = {
    "zlib": "import zlib",
    "Path": "from pathlib import Path",
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "ndtr": "from scipy.special import ndtr",
    "ndtri": "from scipy.special import ndtri",
}


def scene_script(scene: Scene) -> str:
    """For a table, the script needs the rows that `export` puts beside it."""
    dataset = load_dataset(scene.data, scene.seed)
    if dataset.lack:
        raise InputError(dataset.lack)
    error = "zero_one_loss" if dataset.classes else "mean_squared_error"
    used: dict[str, set[str]] = defaultdict(set, {"sklearn.metrics": {error}})
    named = list(zip(scene.model_names(), scene.models, strict=True))
    shown = [pair for pair in named if not pair[1].hidden] or named
    absent = np.isin(range(len(dataset.classes)), dataset.train.y, invert=True)
    entries = []
    if has_one_class := np.count_nonzero(~absent) == 1:
        entries.append("    # The training rows are of one class, which every model predicts.")
    for name, model in shown:
        try:
            check_sampling(model)
        except NotApplicable as reason:
            raise InputError(f"{name}: {reason}") from None
        models.check_criterion(model, dataset.task)
        if dataset.classes and getattr(model, "voting", "") == "majority":
            entries.append("    # scikit-learn averages probabilities; it cannot count votes.")
        if dataset.split == "groups" and isinstance(model, models.Boosting) and model.subsample < 1:
            entries.append("    # scikit-learn subsamples rows; it cannot take whole groups.")
        recipe = _CONSTANT if has_one_class else _pipeline(model, dataset, scene.seed)
        entries.append(f"    {_source(recipe, used, 1, f'{name!r}: ')},")
    data = _data_source(scene, dataset)
    if absent.any() and any(isinstance(model, XGBoost) for _, model in shown):
        data += _RENUMBERING.format(absent.argsort(kind="stable").argsort().tolist())
    subclasses = [_BALANCED.format(name) for name in sorted(used.pop(_WEIGHED, ()))]
    if used.pop(_OWN, None):
        subclasses.append(_GROUP_BAGGING.format(_GROUP_VOTE if dataset.classes else _GROUP_MEAN))
        used["sklearn.base"] |= {"BaseEstimator", "clone"}
    scoring = _SCORING + _TESTING if len(dataset.test.y) else _SCORING
    parts = [
        _HEADING.format(measure="misclassification rates" if dataset.classes else "mean squares"),
        _imports("\n".join([data, *subclasses]), used),
        data,
        *subclasses,
        "\n".join(["models = {", *entries, "}"]),
        scoring.format(error=error),
    ]
    return "\n\n".join(parts) + "\n"


def _data_source(scene: Scene, dataset: Dataset) -> str:
    if isinstance(scene.data, TableData):
        from engine.export.script_table import table_source

        return table_source(dataset)
    if isinstance(scene.data, PaintedData):
        return painted_source(dataset)
    return generated_source(scene.data, dataset, scene.seed)


def _imports(data: str, used: dict[str, set[str]]) -> str:
    names = {node.id for node in ast.walk(ast.parse(data)) if isinstance(node, ast.Name)}
    lines = [line for name, line in _DATA_IMPORTS.items() if name in names]
    lines += [f"from {module} import {', '.join(sorted(used[module]))}" for module in sorted(used)]
    return "\n".join(lines)


def _pipeline(model: models.Model, dataset: Dataset, seed: int) -> Recipe:
    """The model, after whatever the adapter would do to these columns."""
    preparation = preparation_for(model, dataset)
    levels = [at for at, column in enumerate(dataset.columns) if column.kind == "category"]
    numbers = [at for at, column in enumerate(dataset.columns) if column.kind != "category"]
    steps = []
    has_gaps = any(np.isnan(rows.x[:, numbers]).any() for rows in (dataset.train, dataset.test))
    if preparation.impute and has_gaps:
        steps.append(Recipe("sklearn.impute", "SimpleImputer", {"keep_empty_features": True}))
    if preparation.scale:
        steps.append(Recipe(_PREPROCESSING, "StandardScaler"))
    if preparation.degree > 1:
        given = {"degree": preparation.degree, "include_bias": False}
        steps.append(Recipe(_PREPROCESSING, "PolynomialFeatures", given))
        steps.append(Recipe(_PREPROCESSING, "StandardScaler"))
    if levels:
        coding = {
            "handle_unknown": "ignore",
            "max_categories": preparation.levels,
            "sparse_output": False,
        }
        one_hot = Recipe(_PREPROCESSING, "OneHotEncoder", coding)
        parts = (_chained(steps) if steps else "passthrough", numbers), (one_hot, levels)
        steps = [Recipe("sklearn.compose", "make_column_transformer", leading=parts)]
    return _chained([*steps, _estimator(model, dataset, random_state(seed))])


def _chained(steps: list[Recipe]) -> Recipe:
    if len(steps) == 1:
        return steps[0]
    return Recipe("sklearn.pipeline", "make_pipeline", leading=tuple(steps))


def _estimator(model: models.Model, dataset: Dataset, state: int) -> Recipe:
    rows, role = len(dataset.train.y), "Classifier" if dataset.classes else "Regressor"
    recipe = recipe_for(model, len(dataset.classes), rows, state)
    bagging = {"n_estimators": getattr(model, "bags", None), "random_state": state}
    by_group = dataset.split == "groups" and not isinstance(model, SklearnForest)
    if isinstance(model, models.AveragedTrees) and (
        by_group or (model.max_samples and not model.bootstrap)
    ):
        # scikit-learn's forests cannot subsample, but its bagging can.
        shape = {*models.TreeRules.model_fields, "criterion"}
        rules = {name: value for name, value in recipe.arguments.items() if name in shape}
        family = "ExtraTree" if isinstance(model, models.ExtraTrees) else "DecisionTree"
        recipe = Recipe("sklearn.tree", family + role, rules)
        if by_group:
            draws, again = sampling_of(model, rows)
            given = {"share": draws / rows, "bootstrap": again, "weighted": True}
            return Recipe(_OWN, "GroupBagging", given, (recipe, model.n_estimators))
        drawn = min(model.max_samples or rows, rows)
        bagging |= {"n_estimators": model.n_estimators, "bootstrap": False, "max_samples": drawn}
    if not bagging["n_estimators"]:
        return recipe
    if by_group:
        return Recipe(_OWN, "GroupBagging", leading=(recipe, bagging["n_estimators"]))
    if isinstance(model, SklearnTree):
        # A bare tree is given weights, so that a row drawn twice would count once in a leaf.
        recipe = Recipe("sklearn.pipeline", "make_pipeline", leading=(recipe,))
    return Recipe("sklearn.ensemble", f"Bagging{role}", bagging, leading=(recipe,))


def _source(value: object, used: dict[str, set[str]], depth: int, lead: str = "") -> str:
    """A value as Python, on one line if it fits. Its imports are added to `used`."""
    if isinstance(value, Recipe):
        used[value.module].add(value.name)
        if value.weighs_rows:
            used[_WEIGHED].add(value.name)
            used["sklearn.utils"].add("compute_sample_weight")
            lead += "Balanced"
        lead += value.name
        members = [("", part) for part in value.leading]
        members += [(f"{name}=", part) for name, part in value.arguments.items()]
    elif isinstance(value, tuple):
        members = [("", part) for part in value]
    else:
        return lead + repr(value)
    parts = [_source(part, used, depth + 1, name) for name, part in members]
    flat, indent = f"{lead}({', '.join(parts)})", "    " * depth
    if "\n" not in flat and len(indent + flat) < _WIDTH:
        return flat
    return f"{lead}(\n" + "".join(f"{indent}    {part},\n" for part in parts) + f"{indent})"
