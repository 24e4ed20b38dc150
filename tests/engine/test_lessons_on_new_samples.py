"""What a step says stays true under "New sample". Its settings are made cheaper for the test."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from engine.runtime.outcome import finished
from engine.scene.edits import changed
from engine.scene.lessons import load_lesson
from engine.scene.steps import at_step

SEEDS = range(20)


@cache
def runs(lesson, step, panel, repeats=None, trees=None, rows=None):
    """For each seed, the panel's report on each model on show. `trees` caps every ensemble."""
    view = at_step(load_lesson(lesson), step - 1)
    models = [
        model.model_copy(update={"n_estimators": min(trees, model.n_estimators)})
        if trees and hasattr(model, "n_estimators")
        else model
        for model in view.models
        if not model.hidden
    ]
    cheaper = {"models": models, f"panels.{panel}.repeats": repeats, "data.samples": rows}
    if panel == "averaging":
        cheaper["panels.averaging.count"] = trees
    view = changed(view, {key: value for key, value in cheaper.items() if value})
    reports = (finished(changed(view, {"seed": seed}), [panel]).report() for seed in SEEDS)
    return [[SimpleNamespace(**entry) for entry in it["panels"][panel]] for it in reports]


def ranked(scores):
    return sorted(scores, key=scores.get, reverse=True)


def falls(values):
    return bool((np.diff(values) < 0).all())


def settles(errors):
    return np.ptp(errors[100:]) < np.ptp(errors[:50])


def is_u(errors, by=1.1):
    return min(errors[0], errors[-1]) > by * min(errors)


def trades_bias_for_variance(first, second):
    return second.bias2 > first.bias2 and second.variance < first.variance


def gains_by_variance(first, second):
    return second.variance < first.variance and second.error < first.error


def keeps_its_bias(one, many):
    return many.bias2 == approx(one.bias2, rel=0.3) and many.variance < one.variance


def levels_off(bagged):
    return 0 < bagged.floor < bagged.ensemble_variance * 1.05 < bagged.member_variance


def idle(scores):
    return max(abs(scores[f"x{number}"]) for number in range(4, 9))


# The lesson, step and panel; repeats, trees and rows, or 0 to keep them; a claim on the models.
CLAIMS = [
    ("one-sample", 4, "tubes", (20,), lambda tree, line: tree.bias2 < 0.1 < 3 < line.bias2),
    ("one-sample", 5, "tubes", (200,), trades_bias_for_variance),
    ("bias-variance", 4, "tubes", (200,), lambda a, b: a.variance > a.error / 2 < b.bias2),
    ("bias-variance", 4, "tubes", (200,), lambda _, line: line.bias2 > line.error / 2),
    ("bias-variance", 3, "dartboard", (), lambda a, b: sum(a.variance) > sum(b.variance)),
    ("bias-variance", 3, "dartboard", (), lambda a, b: sum(b.bias2) > 5 * sum(a.bias2)),
    ("bias-variance", 2, "tubes", (200,), lambda tree: min(tree.bias2, tree.variance) > 0.1),
    ("bias-variance", 5, "tubes", (30,), lambda a, b: a.bias2 < 0.1 < 0.8 < a.variance),
    ("bias-variance", 5, "tubes", (30,), lambda _, b: b.variance < 0.2 < 3.8 < b.bias2),
    ("averaging", 1, "averaging", (), lambda it: it.ensemble_variance == approx(0.01, rel=0.05)),
    ("averaging", 2, "averaging", (0, 10), lambda it: it.ensemble_variance == approx(1, rel=0.05)),
    ("averaging", 3, "averaging", (0, 50), lambda it: 0.3 < it.ensemble_variance < 0.33),
    ("averaging", 4, "averaging", (20,), levels_off),
    ("bootstrap", 2, "bootstrap", (), lambda it: it.mean_share == approx(2 / 3, abs=0.05)),
    ("bootstrap", 3, "bootstrap", (), lambda it: it.mean_share == approx(0.632, abs=0.005)),
    ("tree-vs-forest", 1, "tubes", (150, 20), gains_by_variance),
    ("tree-vs-forest", 2, "tubes", (150, 20), trades_bias_for_variance),
    ("tree-vs-forest", 3, "tubes", (600, 10), keeps_its_bias),
    ("tree-vs-forest", 4, "tubes", (100, 20), lambda one, many: many.error > 0.98 * one.error),
    ("mosaic", 2, "mosaic", (9, 10), lambda tree, bagged: bagged.variance < 0.6 * tree.variance),
    ("mosaic", 3, "mosaic", (20, 10), trades_bias_for_variance),
    ("mosaic", 4, "mosaic", (20, 30), trades_bias_for_variance),
    ("two-bumps", 1, "tubes", (150,), trades_bias_for_variance),
    ("two-bumps", 1, "tubes", (150,), gains_by_variance),
    ("two-bumps", 2, "tubes", (50,), lambda tree, _: tree.variance > 0.002),
    ("two-bumps", 3, "averaging", (12,), levels_off),
    ("smoothing", 1, "tubes", (20, 20), gains_by_variance),
    ("smoothing", 3, "tubes", (20, 20), lambda a, b: trades_bias_for_variance(b, a)),
    ("smoothing", 2, "tubes", (100, 20), keeps_its_bias),
    ("smoothing", 4, "tradeoff", (8,), lambda it: falls(it.error[:1] + it.error[3::4])),
    ("how-many-trees", 1, "oob", (), lambda _, it: settles(it.test_error)),
    ("how-many-trees", 3, "oob", (), lambda a, b: abs(a.test_error[-1] - b.test_error[-1]) < 0.03),
    ("how-many-trees", 4, "tree", (), lambda it: it.votes[it.prediction] >= 75),
    (
        "how-many-trees",
        5,
        "oob",
        (0, 0, 500),
        lambda it: abs(it.oob_error[-1] - it.test_error[-1]) < 0.05,
    ),
    ("decorrelation", 4, "tree", (), lambda a, b: a.first_splits["x1"] > 0.9),
    ("decorrelation", 4, "tree", (), lambda a, b: b.first_splits["x1"] < 0.5),
    ("decorrelation", 5, "tradeoff", (8, 20), lambda it: it.rho[0] < it.rho[-1]),
    ("decorrelation", 5, "tradeoff", (8, 20), lambda it: it.variance[0] < it.variance[-1]),
    ("decorrelation", 5, "tradeoff", (8, 20), lambda it: it.bias2[0] > it.bias2[-1]),
    ("decorrelation", 6, "tradeoff", (4, 10), lambda it: it.best_error < 0.85 * it.error[2]),
    ("complexity", 1, "tradeoff", (30,), lambda it: is_u(it.error)),
    ("complexity", 2, "tradeoff", (30,), lambda it: falls(it.train_error)),
    ("complexity", 3, "tradeoff", (12, 15), lambda a, b: is_u(a.error) and is_u(b.error, 1.05)),
    ("complexity", 3, "tradeoff", (12, 15), lambda a, b: b.best_error < a.best_error),
    ("complexity", 3, "tradeoff", (12, 15), lambda a, b: b.error[0] < a.error[0]),
    ("complexity", 4, "tradeoff", (4,), lambda it: 0.85 * it.error[3] < it.error[-1]),
    ("complexity", 4, "tradeoff", (4,), lambda it: it.bias2[-1] > it.error[-1] / 2),
    ("complexity", 5, "tradeoff", (4, 5), lambda it: falls(it.error[2:]) and falls(it.bias2[2::3])),
    ("taxi-fares", 1, "tree", (), lambda tree: tree.first_splits["distance"] == 1),
    ("taxi-fares", 2, "tree", (), lambda it: it.prediction == approx(np.mean(it.answers))),
    ("taxi-fares", 3, "oob", (), lambda it: it.test_error[0] > it.test_error[19]),
    ("taxi-fares", 3, "oob", (), lambda it: it.test_error[19] < 1.3 * it.test_error[-1]),
    ("taxi-fares", 3, "oob", (), lambda it: it.oob_error[0] > it.oob_error[-1]),
    ("taxi-fares", 4, "tradeoff", (4, 5), lambda it: falls(it.bias2[:1:-1])),
    ("taxi-fares", 5, "tradeoff", (4, 5), lambda it: it.error[0] > 1.5 * it.best_error),
    (
        "taxi-fares",
        7,
        "importance",
        (0, 0, 3000),
        lambda it: ranked(it.permutation)[0] == "distance",
    ),
    ("boosting", 1, "oob", (), lambda it: is_u([it.test_error[size] for size in (4, 49, -1)])),
    ("boosting", 3, "growth", (), lambda it: it.test_error[0] < 1.5 * 0.15**2),
    ("boosting", 4, "oob", (0, 500), lambda boosted, _: is_u(boosted.test_error)),
    ("boosting", 4, "oob", (0, 500), lambda _, it: it.test_error[-1] < 1.03 * it.test_error[99]),
    (
        "boosting",
        5,
        "oob",
        (),
        lambda a, b: 5 < np.argmin(b.test_error) / np.argmin(a.test_error) < 20,
    ),
    ("boosting", 5, "oob", (), lambda _, slow: is_u(slow.test_error)),
    (
        "importance",
        1,
        "importance",
        (0, 30),
        lambda it: ranked(it.impurity)[:3] == ["x1", "x2", "x3"],
    ),
    ("importance", 1, "oob", (0, 30), lambda it: it.oob_error[-1] < it.baseline_error / 4),
    (
        "importance",
        2,
        "importance",
        (0, 30),
        lambda it: idle(it.permutation) < 0.1 < it.permutation["x3"],
    ),
    (
        "importance",
        5,
        "importance",
        (0, 30),
        lambda it: it.permutation["copy of x1"] > 3 * idle(it.permutation),
    ),
]


@pytest.mark.parametrize(
    ("lesson", "step", "panel", "cheaper", "claim"),
    CLAIMS,
    ids=[f"{lesson}-{step}" for lesson, step, *_ in CLAIMS],
)
def test_the_claim_holds_for_every_seed(lesson, step, panel, cheaper, claim):
    found = runs(lesson, step, panel, *cheaper)
    assert [seed for seed in SEEDS if not claim(*found[seed])] == []


def test_the_dip_moves_with_the_seed_and_on_average_more_trees_help():
    forests = [forest for (forest,) in runs("how-many-trees", 5, "oob")]
    assert np.ptp([np.argmin(forest.oob_error[10:]) for forest in forests]) > 50
    assert falls(np.mean([forest.test_error for forest in forests], axis=0)[[0, 4, 24, -1]])
