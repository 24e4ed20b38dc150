"""What growth, the error curve and the lessons say of AdaBoost and of robust losses."""

import numpy as np
import pytest
from pytest import approx
from sklearn.ensemble import AdaBoostClassifier

from engine.panels.growth.figure import PANEL
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.runtime.task import Task
from engine.scene.edits import changed, validated
from engine.scene.lessons import load_lesson
from engine.scene.steps import at_step
from engine.stats.error_curve import early_stop
from tests.fitting import first_panel, numbers


def grown(scene):
    return Task().complete(PANEL.study(first_panel(scene), scene.models[0]))


def growth(data, model, stage):
    scene = {"data": data, "models": [model], "panels": {"growth": {"stage": stage}}}
    return grown(validated(scene))


def test_growth_shows_adaboosts_own_stump_weights_and_margins():
    result = growth({"kind": "moons", "samples": 200}, {"kind": "adaboost"}, 6)
    x, y, vote = result.rows.x, result.rows.y, result.newest.vote
    reference = AdaBoostClassifier(n_estimators=6, random_state=0).fit(x, y)
    stump = reference.estimators_[-1]
    assert result.newest.fit[:, 1] == approx(stump.predict(result.grid.points()), abs=1e-9)
    assert vote.cut == approx((stump.tree_.feature[0], stump.tree_.threshold[0]), abs=1e-6)
    assert vote.says == approx(reference.estimator_weights_)
    assert vote.error == approx(reference.estimator_errors_[-1])
    on_left = vote.weights[stump.apply(x) == 1].sum() / len(y)
    assert on_left == approx(stump.tree_.weighted_n_node_samples[1])
    margins = (2 * y - 1) * reference.decision_function(x) / 2
    assert vote.least_margin == approx(margins.min())
    assert vote.margin_shares[:20].sum() == approx(1 - reference.score(x, y))


def test_growth_shows_the_tree_that_adaboost_fitted_to_numbers():
    data, model = {"samples": 80}, {"kind": "adaboost"}
    steps = [growth(data, model, stage) for stage in (1, 2, 3)]
    answers = np.array([it.newest.fit[:, 0] for it in steps])
    assert all(len(np.unique(tree.round(9))) <= 8 for tree in answers)
    assert steps[0].newest.vote.weights == approx(1)
    says = steps[-1].newest.vote.says
    assert says == approx([np.log(1 / it.newest.vote.error - 1) for it in steps])
    median = np.quantile(answers, 0.5, axis=0, weights=says, method="inverted_cdf")
    assert steps[-1].stages[0].prediction[:, 0] == approx(median)


def figure_of(panel, data, models, width=90, height=45, **settings):
    outcome = finished(validated({"data": data, "models": models, "panels": {panel: settings}}))
    return outcome.figure(panel, Look(load_theme(), width, height))


def test_a_cramped_growth_panel_keeps_the_pictures_of_the_data():
    scene = "growth", {"kind": "moons", "samples": 50}, [{"kind": "forest"}, {"kind": "adaboost"}]
    roomy, cramped = figure_of(*scene), figure_of(*scene, 38, 22)
    assert [len(list(it.layout.plots())) for it in (roomy, cramped)] == [6, 4]
    assert sum("larger" in key.label for key in cramped.legend) == 1
    assert all(it.rows.numbers.tolist() == [*range(1, 51)] for it in cramped.layout.plots())


@pytest.mark.parametrize("data", [{"kind": "moons"}, {"samples": 60}])
def test_the_diagram_draws_adaboosts_tree(data):
    figure = figure_of("tree", data, [{"kind": "adaboost"}], tree=4, first_splits=True)
    diagram, *_ = figure.layout.plots()
    assert diagram.title.startswith("AdaBoost, tree 4 of 50")


def test_a_robust_loss_starts_from_the_median():
    result = growth({"samples": 41}, {"kind": "boosting", "loss": "huber"}, 1)
    assert result.newest.residuals[:, 0] == approx(result.rows.y - np.median(result.rows.y))
    stepped = result.newest.earlier[0] + 0.1 * result.newest.fit
    assert result.stages[0].prediction == approx(stepped)


@pytest.mark.parametrize(("patience", "stop"), [(1, 2), (2, 2), (3, 5), (4, None)])
def test_early_stopping_cannot_see_past_its_patience(patience, stop):
    assert early_stop(np.array([5.0, 3, 3, 4, 2, 2, 3, 4]), patience) == stop


def test_only_boosting_with_test_rows_stops_early():
    models = {"kind": "boosting", "n_estimators": 200}, {"kind": "forest"}
    boosted, forest = numbers("oob", {"samples": 60}, *models)
    stop = boosted["early_stop"]
    assert np.argmin(boosted["test_error"][: stop + 20]) == stop - 1
    assert forest["early_stop"] is None
    assert early_stop(np.full(50, np.nan), 3) is None


def step(name, number, seed, **changes):
    return changed(at_step(load_lesson(name), number - 1), {"seed": seed} | changes)


def entries(scene):
    (panel,) = finished(scene).report()["panels"].values()
    return panel


@pytest.mark.parametrize("seed", range(20))
def test_the_claims_of_when_boosting_wins(seed):
    first = grown(step("boosting-wins", 1, seed))
    assert 0 < np.polyfit(first.grid.ticks[0], first.stages[0].prediction[:, 0], 1)[0] < 1
    forest, stumps = entries(step("boosting-wins", 2, seed))
    assert stumps["test_error"][-1] < 0.6 * forest["test_error"][-1]
    squared, *robust = entries(step("boosting-wins", 4, seed))
    assert max(it["test_error"][0] for it in robust) < squared["test_error"][0]
    squared, huber, absolute = entries(
        step("boosting-wins", 5, seed, **{"panels.tubes.repeats": 12})
    )
    assert squared["variance"] > huber["variance"] > absolute["variance"] > absolute["bias2"]


@pytest.mark.parametrize("seed", range(20))
def test_the_claims_of_adaboost(seed):
    first, second, later = (grown(step("adaboost", number, seed)) for number in (1, 2, 3))
    weights = second.newest.vote.weights
    assert first.newest.vote.error > 0
    assert weights[weights > 1].sum() == approx(len(weights) / 2)
    assert second.newest.vote.cut != first.newest.vote.cut
    assert later.stages[0].test.value < first.stages[0].test.value
    (curve,) = entries(step("adaboost", 5, seed))
    assert curve["train_error"][24] < 0.005
    assert curve["test_error"][-1] < curve["test_error"][24]
    (few,), (many,) = (
        entries(step("adaboost", 6, seed, **{"panels.growth.stage": size})) for size in (25, 200)
    )
    assert many["least_margin"] > few["least_margin"] + 0.05
