"""The other panels, against the scikit-learn code that a user would write for each."""

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.model_selection import ParameterSampler
from sklearn.tree import export_text

from engine.data.grid import Grid
from tests.benchmarks.headline import PRODUCT, RIDGES, WAVE, dataset_of, scene_of
from tests.benchmarks.timing import against, duration, heading, ours, row, timed

CUBIC = {"formula": "sin(2x) + 2(x-0.5)^3 - 0.5x", "high": 1, "noise": 0.15, "samples": 120}
BAGGING = {"kind": "bagging"}
DEPTHS = list(range(1, 13))
SAMPLED_REPEATS = 10
"""scikit-learn's loops over repeats are timed for this many, and scaled."""


def _forests(dataset, **settings):
    sets = dataset.training_sets(range(SAMPLED_REPEATS))
    return (
        RandomForestRegressor(**settings).fit(*rows) for rows in zip(sets.x, sets.y, strict=True)
    )


def _each_tree(forest, x):
    x = x.astype(np.float32)
    return np.array([tree.predict(x, check_input=False) for tree in forest.estimators_])


def _boosting(dataset):
    train, test = dataset.train, dataset.test
    model = GradientBoostingRegressor(n_estimators=2000).fit(train.x, train.y)
    return [np.mean((answer - test.y) ** 2) for answer in model.staged_predict(test.x)]


def _sweep(dataset):
    x = dataset.test.x[:500]
    return [[forest.predict(x) for forest in _forests(dataset, max_depth=d)] for d in DEPTHS]


def _averaging(dataset):
    return [_each_tree(forest, dataset.test.x[:500]).cumsum(axis=0) for forest in _forests(dataset)]


def _darts(dataset):
    return [forest.predict(dataset.test.x[:2]) for forest in _forests(dataset)]


def _one_forest(dataset):
    return RandomForestRegressor().fit(dataset.train.x, dataset.train.y)


def _growth(dataset):
    return _each_tree(_one_forest(dataset), Grid.over(dataset, (0,)).points()).cumsum(axis=0)


def _tree(dataset):
    forest = _one_forest(dataset)
    roots = [tree.tree_.feature[0] for tree in forest.estimators_]
    return (
        export_text(forest.estimators_[0], max_depth=3),
        roots,
        _each_tree(forest, dataset.test.x[:1]),
    )


def _tuning(dataset):
    ranges = {"min_samples_leaf": range(1, 21), "max_features": range(1, 9)}
    return [
        RandomForestRegressor(oob_score=True, **trial).fit(dataset.train.x, dataset.train.y)
        for trial in ParameterSampler(ranges, 20, random_state=0)
    ]


SEARCH = {
    "trials": 20,
    "first": "min_samples_leaf",
    "first_low": 1,
    "first_high": 20,
    "second": "max_features",
}
CASES = [
    (
        "2,000 boosting stages on 120 points, whole curve",
        CUBIC,
        {"kind": "boosting", "n_estimators": 2000},
        "oob",
        {},
        _boosting,
    ),
    (
        "trade-off: 12 depths × 100 repeats × 100 trees, 100 points",
        WAVE | {"samples": 100},
        BAGGING,
        "tradeoff",
        {"parameter": "max_depth", "values": DEPTHS, "repeats": 100},
        _sweep,
    ),
    (
        "averaging: 200 repeats × 100 trees",
        RIDGES,
        BAGGING,
        "averaging",
        {"repeats": 200},
        _averaging,
    ),
    ("dartboard: 200 repeats × 100 trees", RIDGES, BAGGING, "dartboard", {"repeats": 200}, _darts),
    (
        "bootstrap: 100 trees",
        CUBIC,
        BAGGING,
        "bootstrap",
        {},
        lambda dataset: _one_forest(dataset).estimators_samples_,
    ),
    ("growth: 100 trees", CUBIC, BAGGING, "growth", {"stage": 100}, _growth),
    (
        "tree: diagram, votes and first splits of 100 trees",
        PRODUCT,
        BAGGING,
        "tree",
        {"answers": True, "first_splits": True},
        _tree,
    ),
    ("tuning: 20 trials of 100 trees on 600 × 8", PRODUCT, BAGGING, "tuning", SEARCH, _tuning),
]


def run():
    heading("The other panels", "work", "Forestscope", "scikit-learn")
    for name, data, model, panel, settings, by_hand in CASES:
        own, _ = ours(scene_of(data, model, **{panel: settings}))
        dataset, repeats = dataset_of(data), settings.get("repeats", SAMPLED_REPEATS)
        theirs, _ = timed(lambda: by_hand(dataset))  # noqa: B023
        scaled = against(theirs * repeats / SAMPLED_REPEATS, own) + "*" * ("repeats" in settings)
        row(name, duration(own), scaled)
