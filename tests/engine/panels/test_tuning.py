import copy
import importlib.util
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from engine.data.dataset import Rows
from engine.data.fixed import FixedDataset, Heading
from engine.errors import NotApplicable
from engine.panels.tuning import study as tuning
from engine.panels.tuning.search_space import Range
from engine.panels.tuning.study import Search
from engine.plotting.marks import Text
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.runtime.task import Task
from engine.scene.adapted_models import OptionalBooster
from engine.scene.edits import changed, validated
from engine.scene.scene import AnyModel
from engine.stats.error_curve import Scoring
from engine.stats.staged import StagedFit
from engine.stats.validation import TrainTestSplit
from tests.fitting import first_panel

DATA = {"formula": "3sin(x1) + x2", "samples": 60}
CLASSES = DATA | {"task": "classification", "threshold": 5}


def scene_of(*models, data=DATA, **settings):
    models = [{"kind": model} if isinstance(model, str) else model for model in models]
    panels = {"tuning": {"trials": 6, "steps": 3} | settings}
    return validated({"data": data, "models": models, "panels": panels})


def search_of(scene, dataset=None):
    return Search.of(first_panel(scene, dataset), scene.models[0])


def table(x, y, holdout=0.0):
    headings = [Heading(f"x{at}") for at in range(x.shape[1])]
    return FixedDataset("rows", headings, Rows(x, y), target="y", holdout=holdout)


def test_the_heatmap_is_scikit_learns_from_one_fit_for_each_rate_and_fold(monkeypatch):
    model, data = {"kind": "boosting", "max_depth": 2}, {"samples": 53}
    search = search_of(scene_of(model, data=data, search="heatmap", second_low=2, second_high=18))
    fits, errors = [], tuning.staged_errors
    monkeypatch.setattr(tuning, "staged_errors", lambda *given: fits.append(1) or errors(*given))
    result = Task().complete(search)
    assert len(fits) == 3 * 5 + 1
    split = TrainTestSplit.of(search.dataset, 0)
    for trial in range(9):
        booster, misses = GradientBoostingRegressor(max_depth=2, **result.settings(trial)), []
        for fitted, scored in split.folds(5, False, 0):
            misses += list(booster.fit(fitted.x[0], fitted.y[0]).predict(scored.x) - scored.y)
        assert len(misses) == 53
        assert result.validation_error[trial] == pytest.approx(np.mean(np.square(misses)))
    best = GradientBoostingRegressor(max_depth=2, **result.numbers()["best"])
    best.fit(split.search.x, split.search.y)
    tested = ((best.predict(split.test.x) - split.test.y) ** 2).mean()
    assert result.best.error == pytest.approx(tested)


def test_error_rates_are_scikit_learns_on_folds_that_share_out_each_class():
    search = search_of(scene_of("knn", data=CLASSES, folds=3))
    result, folds = Task().complete(search), TrainTestSplit.of(search.dataset, 0).folds(3, True, 0)
    assert np.ptp([fold.scored.y.sum() for fold in folds]) <= 1
    for trial in range(len(result.values)):
        model = make_pipeline(StandardScaler(), KNeighborsClassifier(**result.settings(trial)))
        scores = [
            (model.fit(fit.x[0], fit.y[0]).score(fit.x[0], fit.y[0]), model.score(left.x, left.y))
            for fit, left in folds
        ]
        found = result.train_error[trial], result.validation_error[trial]
        assert found == pytest.approx(1 - np.mean(scores, axis=0))


def test_a_forest_is_scored_by_the_oob_error_that_its_own_panel_shows():
    scene = scene_of({"kind": "forest", "n_estimators": 20})
    search = search_of(scene)
    numbers = Task().complete(search).numbers()
    best = scene.models[0].model_copy(update=numbers["best"])
    curve = Task().complete(StagedFit(search.dataset, best, 0, (Scoring(),)))[Scoring].usual
    assert numbers["scored_by"] == "oob"
    assert numbers["best_validation_error"] == pytest.approx(curve.oob_error[-1])
    assert numbers["best_test_error"] == pytest.approx(curve.test_error[-1])


@pytest.mark.parametrize("holdout", [0.0, 0.25])
def test_the_tested_rows_have_no_part_in_the_search(holdout):
    random = np.random.default_rng(0)
    x = random.normal(size=(80, 2))
    y = x[:, 0] + random.normal(size=80)
    tested = np.isin(x[:, 0], TrainTestSplit.of(table(x, y, holdout), 0).test.x[:, 0])
    one, other = (
        Task().complete(search_of(scene_of("tree"), table(x, target, holdout)))
        for target in (y, y + 100 * tested)
    )
    assert tested.sum() == 20
    assert (one.validation_error == other.validation_error).all()
    assert other.best.error > 1000 * one.best.error


def test_a_search_uses_every_row_unless_a_sample_is_asked_for():
    dataset = table(np.arange(30_000.0)[:, None], np.arange(30_000.0) % 7, 0.1)
    assert len(TrainTestSplit.of(dataset, 0).search.y) == 27_000
    for rows, is_sampled in ((None, False), (400, True)):
        search = search_of(scene_of("tree", trials=1, rows=rows), dataset)
        notes = Task().complete(search).numbers()["notes"]
        assert ("sample of 400 rows" in " ".join(notes)) == is_sampled


@pytest.mark.parametrize("search", ["random", "heatmap"])
@pytest.mark.parametrize("data", [DATA, CLASSES], ids=["numbers", "classes"])
@pytest.mark.parametrize("kind", get_args(AnyModel), ids=lambda kind: kind().kind)
def test_adopting_any_trial_is_valid_and_leaves_the_search_as_it_was(kind, data, search):
    scene = scene_of(kind().kind, data=data, search=search)
    study = search_of(scene)
    for values in study.values:
        names = [f"models.0.{span.name}" for span in study.ranges]
        adopted = changed(scene, dict(zip(names, values, strict=True)))
        assert repr(search_of(adopted)) == repr(study)


@pytest.mark.parametrize("data", [DATA, CLASSES], ids=["numbers", "classes"])
@pytest.mark.parametrize("kind", get_args(AnyModel), ids=lambda kind: kind().kind)
def test_every_kind_of_model_can_be_searched(kind, data):
    if issubclass(kind, OptionalBooster) and not importlib.util.find_spec(kind().kind):
        pytest.skip(f"{kind.title} is optional")
    model, ranges = {"kind": kind().kind}, {}
    if "learning_rate" in kind.model_fields:
        ranges = {"second_high": 8}
    elif "n_estimators" in kind.model_fields:
        model["n_estimators"] = 8
    result = Task().complete(search_of(scene_of(model, data=data, trials=2, folds=2, **ranges)))
    assert np.isfinite([*result.train_error, *result.validation_error, result.best.error]).all()


@pytest.mark.parametrize("kind", get_args(AnyModel), ids=lambda kind: kind().kind)
def test_every_numeric_setting_has_a_usable_range(kind):
    for name in [name for name, declared in kind.declared().items() if declared.slider]:
        scene = scene_of(kind().kind, first=name, trials=20)
        values = search_of(scene).values
        assert len(values) > 1
        for (value,) in values:
            assert repr(
                getattr(changed(scene, {f"models.0.{name}": value}).models[0], name)
            ) == repr(value)


@given(st.floats(1e-6, 1e4), st.floats(1.001, 1e4), st.booleans())
def test_values_spread_over_their_range_and_more_trials_only_add(low, ratio, log):
    span = Range("alpha", "Penalty", low, low * ratio, log, False)
    drawn = span.randomly(0, 30)
    assert low <= min(drawn) < max(drawn) <= span.high
    assert span.randomly(0, 10) == drawn[:10]
    assert len(span.evenly(7)) == 7


def test_each_whole_number_is_as_likely_as_the_next():
    counts = np.bincount(Range("max_depth", "Depth", 1, 4, False, True).randomly(0, 4000))
    assert counts[1:] == pytest.approx(1000, abs=100)


@pytest.mark.parametrize(
    ("model", "settings", "reason"),
    [
        ("knn", {"first": "max_depth"}, 'no numeric setting "max_depth".*Neighbours'),
        ("tree", {"first": "max_depth", "second": "max_depth"}, "chosen twice"),
        ("tree", {"first": "max_depth", "first_low": 5, "first_high": 2}, "backwards"),
        ("boosting", {"first_high": 50}, "Learning rate must be a number from"),
        ("boosting", {"validation": "oob"}, "no rows out of bag"),
        ("tree", {"data": {"samples": 3}}, "at least 4"),
    ],
)
def test_a_search_that_cannot_run_says_why(model, settings, reason):
    with pytest.raises(NotApplicable, match=reason):
        Task().complete(search_of(scene_of(model, **settings)))


def test_trials_too_large_to_fit_are_left_out_and_the_rest_go_on():
    data = DATA | {"features": 30, "samples": 12}
    scene = scene_of("polynomial", data=data, search="heatmap", first_low=1, first_high=9)
    numbers = Task().complete(search_of(scene)).numbers()
    assert numbers["best"] == {"degree": 1}
    assert "Lower the degree" in numbers["notes"][-1]


def test_rough_results_fill_in_and_are_never_changed():
    roughs = (partial.result() for partial in search_of(scene_of("tree")).run(Task()))
    offers = [(rough, copy.deepcopy(rough.validation_error)) for rough in roughs]
    assert len(offers) > 5
    assert [len(rough.ranking) for rough, _ in offers] == list(range(1, len(offers) + 1))
    for rough, errors in offers:
        assert np.array_equal(rough.validation_error, errors, equal_nan=True)


@pytest.mark.parametrize("search", ["random", "heatmap"])
def test_a_click_adopts_a_trial_and_its_test_score_appears(search):
    scene, look = scene_of("knn", "tree", search=search, first="max_depth"), Look(load_theme())
    figure = finished(scene).figure("tuning", look)
    assert "Nearest neighbours: This model has no numeric setting" in figure.note
    *plots, listing = figure.layout.plots()
    assert all(plot.spots for plot in plots)
    outcome = finished(changed(scene, listing.spots[1].click))
    report = outcome.report()
    [current] = report["extras"]["tuning"]
    assert current["model"] == 1
    assert (
        current["validation_error"] == sorted(report["panels"]["tuning"][1]["validation_error"])[1]
    )
    *_, listing = outcome.figure("tuning", look).layout.plots()
    texts = [mark.text for mark in listing.marks if isinstance(mark, Text)]
    assert f"{current['test_error'] ** 0.5:.2f}" in texts
    assert listing.spots[1].readout.endswith("In use")


@pytest.mark.parametrize(("share", "measure"), [(0.03, "error"), (0.03, "auc"), (0.5, "error")])
def test_a_search_with_no_skill_on_a_rare_class_names_a_sharper_measure(share, measure):
    data = {"formula": "0", "samples": 200, "task": "classification", "class_share": share}
    scene = scene_of("tree", data=data, measure=measure)
    note = finished(scene).figure("tuning", Look(load_theme(), 90, 45)).note
    assert ("set Measure to AUC" in note) == ((share, measure) == (0.03, "error"))


def test_a_search_that_finds_nothing_better_says_so():
    def note(**ranges):
        scene = scene_of({"kind": "tree", "max_depth": 5}, first="min_samples_leaf", **ranges)
        return finished(scene).figure("tuning", Look(load_theme(), 90, 45)).note

    assert "Tree: no trial beats the settings in use." in note(first_low=20, first_high=25)
    assert "no trial beats" not in note(first_low=1, first_high=3)


def test_an_svms_gammas_lie_about_its_own_scale():
    _, gamma, _ = search_of(scene_of("svm", data=DATA | {"features": 200})).ranges
    assert gamma.low < 1 / 200 / 10 and 10 / 200 < gamma.high < 1
