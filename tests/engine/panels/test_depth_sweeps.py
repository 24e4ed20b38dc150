"""A sweep of depth reads shallow trees off deep ones, and must give what growing each would."""

import numpy as np
import pandas as pd
import pytest

from engine.learners import grown
from engine.stats import trials
from tests.dependent_tables import pasted, patients
from tests.fitting import numbers

DEPTHS = [3, 1, "none", 2, 6, 500]


def untidy(classes):
    random = np.random.default_rng(0)
    size, town = random.normal(size=150), random.integers(0, 60, 150)
    y = size + town % 3 + random.normal(size=150)
    frame = pd.DataFrame({"size": np.where(town % 7, size, np.nan), "town": town})
    frame["town"], frame["rooms"] = "t" + frame["town"].astype(str), random.poisson(1, 150)
    frame["y"] = pd.qcut(y, classes, list("abcd"[:classes])) if classes else y
    return pasted(frame, target="y", categories=["town"])


DATA = {
    "line": {"formula": "3*sin(x) + x", "samples": 25},
    "plane": {"formula": "3*sin(x1) + x2", "samples": 40},
    "blobs": {"kind": "blobs", "samples": 40},
    "untidy": untidy(0),
    "untidy classes": untidy(4),
    "groups": pasted(patients()),
}
MODELS = [
    {"kind": "tree", "min_impurity_decrease": 0.01},
    {"kind": "forest", "n_estimators": 6, "class_weight": "balanced", "min_samples_leaf": 2},
    {"kind": "bagging", "n_estimators": 5, "voting": "majority"},
    {"kind": "extra_trees", "n_estimators": 6},
    {"kind": "forest", "n_estimators": 4, "ccp_alpha": 0.02},
    {"kind": "forest", "n_estimators": 4, "max_leaf_nodes": 6},
    {"kind": "boosting", "n_estimators": 4},
]


def swept(data, model, values):
    [found] = numbers("tradeoff", data, model, parameter="max_depth", values=values, repeats=4)
    return found


@pytest.mark.parametrize("model", MODELS, ids=lambda model: " ".join(model)[5:] or model["kind"])
@pytest.mark.parametrize("name", DATA)
def test_each_depth_scores_as_if_it_were_grown_alone(name, model):
    together = swept(DATA[name], model, DEPTHS)
    for place, depth in enumerate(DEPTHS):
        alone = swept(DATA[name], model, [depth])
        for key in ("error", "variance", "train_error", "rho", "full_error"):
            if alone[key] is not None:
                assert together[key][place] == pytest.approx(alone[key][0], abs=1e-9), (key, depth)


@pytest.mark.parametrize(("cells", "growths"), [(2**20, 1), (1100, 3), (1, 6)])
def test_depths_share_a_growth_while_their_answers_fit(monkeypatch, cells, growths):
    expected, depths, grow = swept(DATA["plane"], MODELS[3], DEPTHS), set(), grown.grow

    def noting(training, balance, rules, *rest):
        depths.add(rules.max_depth)
        return grow(training, balance, rules, *rest)

    monkeypatch.setattr(grown, "grow", noting)
    monkeypatch.setattr(trials, "_DEPTH_CELLS", cells)
    found = swept(DATA["plane"], MODELS[3], DEPTHS[::-1])
    assert len(depths) == growths
    assert found["error"][::-1] == pytest.approx(expected["error"])
