"""Values that scikit-learn 1.9 gives on the lessons' set-ups, each with its run-to-run spread."""

import numpy as np
import pytest

from tests.fitting import numbers

WAVE = {"formula": "3*sin(x) + x", "samples": 10}
RIDGES = {"formula": "3*sin(x1 + x2) + x1 - x2", "samples": 50}
BUMPS = {
    "formula": "exp(-x^2) + 1.5exp(-(x-2)^2)",
    "low": -5,
    "high": 5,
    "noise": 0.1,
    "samples": 50,
}
CUBIC = {"formula": "sin(2x) + 2(x-0.5)^3 - 0.5x", "high": 1, "noise": 0.15, "samples": 120}
PRODUCT = {"formula": "3x1 - 2x2 + 1.5x3*x1", "features": 8, "inputs": "normal", "samples": 600}
TREE, BAGGING = {"kind": "tree"}, {"kind": "bagging", "n_estimators": 100}


@pytest.mark.parametrize(
    ("panel", "data", "model", "repeats", "bias2", "variance"),
    [
        ("tubes", WAVE, TREE, 3000, (0.287, 0.006), (2.52, 0.035)),
        ("tubes", WAVE, {"kind": "linear"}, 3000, (3.98, 0.01), (1.33, 0.06)),
        ("tubes", WAVE, BAGGING, 1000, (0.628, 0.017), (1.63, 0.055)),
        ("tubes", WAVE, {"kind": "extra_trees"}, 1000, (0.45, 0.02), (1.42, 0.05)),
        ("mosaic", RIDGES, TREE, 400, (2.30, 0.04), (6.08, 0.08)),
        ("mosaic", RIDGES, BAGGING, 400, (3.17, 0.025), (1.88, 0.03)),
        ("mosaic", RIDGES, {"kind": "forest", "max_features": 1}, 400, (3.65, 0.03), (1.52, 0.02)),
        ("tubes", BUMPS, TREE, 2000, (0.0001, 0.000125), (0.0146, 0.000125)),
        (
            "tubes",
            BUMPS,
            BAGGING | {"n_estimators": 10},
            2000,
            (0.0004, 0.000125),
            (0.0089, 0.000125),
        ),
    ],
)
def test_bias_and_variance(panel, data, model, repeats, bias2, variance):
    (found,) = numbers(panel, data, model, repeats=repeats)
    assert found["bias2"] == pytest.approx(bias2[0], abs=4 * bias2[1])
    assert found["variance"] == pytest.approx(variance[0], abs=4 * variance[1])
    assert found["error"] == pytest.approx(found["bias2"] + found["variance"] + found["noise"])


def test_standard_errors_match_the_spread_over_seeds():
    runs = [numbers("tubes", WAVE, TREE, seed=seed, repeats=300)[0] for seed in range(200)]
    for term in ("bias2", "variance", "error"):
        spread = np.std([run[term] for run in runs], ddof=1)
        assert np.mean([run[f"{term}_se"] for run in runs]) == pytest.approx(spread, rel=0.35)


def test_boosting_overfits_where_a_forest_only_flattens():
    models = {"kind": "boosting", "n_estimators": 2000}, BAGGING | {"n_estimators": 500}
    runs = [numbers("oob", CUBIC, *models, seed=seed) for seed in range(8)]
    boosted, bagged = (np.mean([run[i]["test_error"] for run in runs], axis=0) for i in (0, 1))
    for trees, error, spread in [(5, 0.046, 0.002), (50, 0.0285, 0.001), (2000, 0.045, 0.004)]:
        assert runs[0][0]["test_error"][trees - 1] == pytest.approx(error, abs=4 * spread)
        assert boosted[trees - 1] == pytest.approx(error, abs=2 * spread)
    assert 17 <= boosted.argmin() + 1 <= 32
    assert bagged[-1] == pytest.approx(bagged[99], rel=0.02)
    assert set(runs[0][0]["oob_error"]) == {None}


def test_importance_finds_the_interaction():
    model = BAGGING | {"n_estimators": 300}
    impurity = list(numbers("importance", PRODUCT, model)[0]["impurity"].values())
    assert impurity[0] == 1
    assert impurity[1] == pytest.approx(0.41, abs=4 * 0.06)
    assert impurity[2] == pytest.approx(0.17, abs=4 * 0.02)
    assert impurity[3:] == pytest.approx([0.02] * 5, abs=4 * 0.003)
    assert numbers("oob", PRODUCT, model)[0]["oob_error"][-1] == pytest.approx(1.95, abs=4 * 0.14)


def test_pure_noise_has_no_bias():
    (found,) = numbers("tubes", {"formula": "0"}, TREE, repeats=2000)
    assert (found["bias2"], found["noise"]) == (pytest.approx(0, abs=0.003), 1)
    assert found["variance"] == pytest.approx(1, abs=0.06)
