"""Tubes, the mosaic, and the error curve with importances, against every peer."""

from engine.data.grid import Grid
from engine.data.load import load_dataset
from engine.scene.edits import validated
from tests.benchmarks import peers
from tests.benchmarks.timing import against, duration, heading, ours, row, timed

WAVE = {"formula": "3*sin(x) + x", "samples": 10}
RIDGES = {"formula": "3*sin(x1 + x2) + x1 - x2", "samples": 50}
PRODUCT = {"formula": "3x1 - 2x2 + 1.5x3*x1", "features": 8, "inputs": "normal", "samples": 600}
SPHERES = {
    "formula": " + ".join(f"x{feature}^2" for feature in range(1, 11)),
    "inputs": "normal",
    "samples": 2000,
    "noise": 0,
    "task": "classification",
    "threshold": 9.34,
}


def dataset_of(data):
    return load_dataset(validated({"data": data}).data, 0)


def scene_of(data, model, **panels):
    return {"data": data, "models": [model], "panels": panels}


def run():
    heading(
        "Against the peers",
        "work",
        "Forestscope",
        "scikit-learn, plain loop",
        "scikit-learn, all cores",
        "LightGBM",
        "XGBoost",
        "ranger",
    )
    _refits("tubes: 1,000 forests of 100 trees, 10 points", WAVE, "tubes", 1000)
    _refits("mosaic: 9 forests of 100 trees, 50 points", RIDGES, "mosaic", 9)
    _refits("the same with 200 forests, as the opening scene has", RIDGES, "mosaic", 200)
    _curve()
    _adaboost()


def _refits(name, data, panel, repeats):
    dataset = dataset_of(data)
    sets, features = dataset.training_sets(range(repeats)), len(dataset.columns)
    at = Grid.over(dataset, tuple(range(features))).points()
    own, _ = ours(scene_of(data, {"kind": "bagging"}, **{panel: {"repeats": repeats}}))
    pairs = list(zip(sets.x, sets.y, strict=True))
    times = [
        timed(lambda: [peers.refit("sklearn", x, y, at, 100) for x, y in pairs])[0],
        *(
            peers.refits(peer, sets.x, sets.y, at, 100)
            for peer in ("sklearn", "lightgbm", "xgboost")
        ),
        peers.ranger(sets.x, sets.y, 100, features, at),
    ]
    row(name, duration(own), *(against(time, own) for time in times))


def _curve():
    train = dataset_of(PRODUCT).train
    x, y = train.x, train.y
    model = {"kind": "bagging", "n_estimators": 300}
    own, _ = ours(scene_of(PRODUCT, model, oob={}, importance={}))
    times = [
        None,
        timed(lambda: peers.sklearn_curve(x, y, 300, 8, shuffle=True))[0],
        *(peers.library_fit(peer, x, y, 300, 8) for peer in peers.LIBRARY_FORESTS),
        peers.ranger(x[None], y, 300, 8, importance="permutation"),
    ]
    name = "300 trees on 600 × 8, OOB curve and importances"
    row(name, duration(own), *(against(time, own) for time in times))


def _adaboost():
    own, _ = ours(scene_of(SPHERES, {"kind": "adaboost", "n_estimators": 400}, oob={}))
    dataset = dataset_of(SPHERES)
    theirs, _ = timed(lambda: peers.adaboost_curves(dataset.train, dataset.test, 400))
    name = "400 AdaBoost stumps on 2,000 × 10, training and test curves"
    row(name, duration(own), against(theirs, own), *[against(None, own)] * 4)
