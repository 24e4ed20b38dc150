"""The errors panel: scikit-learn's metrics, honest comparisons, and rows that can be picked."""

import itertools

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from engine.data.dataset import Rows
from engine.data.fixed import FixedDataset, Heading
from engine.data.load import load_dataset
from engine.learners.adapted import encoding
from engine.panels.errors.class_study import Curves
from engine.panels.errors.scoring import Scored, difference
from engine.plotting.marks import Line, Points, Text
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.runtime.task import Task, last_of
from engine.scene.edits import changed, validated
from engine.scene.models import Boosting, Forest, Tree
from engine.stats.fitted import FittedModel
from engine.stats.pairs import all_targets
from engine.stats.unseen import unseen_predictions
from tests.dependent_tables import pasted, random_walk
from tests.fitting import numbers

FOREST, STUMP = {"kind": "forest", "n_estimators": 30}, {"kind": "tree", "max_depth": 1}
QUARTER, WHOLE = Look(load_theme(), 40, 21), Look(load_theme(), 120, 70)


def frame(classes=0, rows=300):
    random = np.random.default_rng(0)
    a, b, noise = random.normal(size=(3, rows))
    y = a + 0.5 * b + 0.5 * noise
    labels = pd.qcut(y, classes, [f"kind {it:02}" for it in range(classes)]) if classes else y
    return pd.DataFrame({"a": a, "b": b, "y": labels}).round(4)


def scene_of(data, *models, **settings):
    return validated({"data": data, "models": models or [FOREST], "panels": {"errors": settings}})


def unseen(scene):
    """The first model's predictions, the targets, and the rows' numbers."""
    dataset = load_dataset(scene.data, scene.seed)
    predictions = unseen_predictions(Task(), dataset, scene.models[0], scene.seed)
    return predictions, all_targets(dataset).y, dataset.row_numbers


def entry_of(scene):
    return finished(scene).report()["panels"]["errors"][0]


def plots_of(scene, look=QUARTER):
    return {plot.key: plot for plot in finished(scene).figure("errors", look).layout.plots()}


@pytest.mark.parametrize("data", [pasted(frame()), {"samples": 100}], ids=["table", "formula"])
def test_the_scores_of_numbers_are_scikit_learns(data):
    predictions, y, _ = unseen(scene := scene_of(data))
    entry = entry_of(scene)
    assert entry["rmse"] == approx(metrics.root_mean_squared_error(y, predictions))
    assert entry["r2"] == approx(metrics.r2_score(y, predictions))
    assert entry["interval_coverage"] == approx(0.9, abs=0.03)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_scores_of_classes_are_scikit_learns(classes):
    chances, y, _ = unseen(scene := scene_of(pasted(frame(classes)), FOREST, STUMP))
    entry, answers, label = entry_of(scene), chances.argmax(axis=1), int(classes == 2)
    ranked = chances[:, 1].round(12) if classes == 2 else chances.round(12)
    assert entry["confusion"] == metrics.confusion_matrix(y, answers).tolist()
    assert entry["auc"] == approx(metrics.roc_auc_score(y, ranked, multi_class="ovr"))
    assert entry["log_loss"] == approx(metrics.log_loss(y, chances))
    assert entry["accuracy"] == approx(metrics.accuracy_score(y, answers))
    assert entry["recall"] == approx(metrics.recall_score(y == label, answers == label))
    assert entry["precision"] == approx(metrics.precision_score(y == label, answers == label))


@pytest.mark.parametrize("digits", [1, 2, 9])
def test_the_curves_are_scikit_learns(digits):
    random = np.random.default_rng(digits)
    chances = random.uniform(size=2000).round(digits)
    inside = random.uniform(size=2000) < chances**2
    curves = Curves.of(chances, inside)
    assert curves.auc == approx(metrics.roc_auc_score(inside, chances))
    assert curves.average_precision == approx(metrics.average_precision_score(inside, chances))
    false_rate, recall, thresholds = metrics.roc_curve(inside, chances, drop_intermediate=False)
    kept = np.isin(thresholds, curves.thresholds)
    assert (curves.false_rate, curves.recall) == (approx(false_rate[kept]), approx(recall[kept]))
    precision, _, thresholds = metrics.precision_recall_curve(inside, chances)
    assert curves.precision[::-1] == approx(precision[:-1][np.isin(thresholds, curves.thresholds)])
    shares, means = calibration_curve(inside, chances, n_bins=10)
    assert curves.calibration[:2] == approx(np.array([means, shares]))


@pytest.mark.parametrize("classes", [0, 2])
def test_the_full_error_is_that_of_the_other_panels(classes):
    data = pasted(frame(classes))
    [ours], [theirs] = numbers("errors", data, FOREST), numbers("tubes", data, FOREST, repeats=2)
    for key in ("full_error", "full_error_se", "no_skill_error"):
        assert ours[key] == theirs[key]


@pytest.mark.parametrize("classes", [2, 3])
def test_a_knob_dragged_along_the_roc_curve_moves_the_matrix_with_it(classes):
    scene = scene_of(pasted(frame(classes)), shown_class="kind 01")
    moved = changed(scene, plots_of(scene)["roc"].handles[0].move(0.55, 0.97))
    chances, y, _ = unseen(scene)
    answered = chances[:, 1].round(12) >= moved.panels["errors"].threshold
    [knob], confusion = plots_of(moved)["roc"].handles, np.array(entry_of(moved)["confusion"])
    assert (knob.x, knob.y) == approx((answered[y != 1].mean(), answered[y == 1].mean()))
    assert (knob.x, knob.y) == approx((0.55, 0.97), abs=0.15)
    assert confusion[:, 1].tolist() == np.bincount(y[answered].astype(int)).tolist()


def test_a_cell_selects_its_rows_with_the_worst_first():
    chances, y, numbered = unseen(scene := scene_of(pasted(frame(2))))
    missed = (y == 1) & (chances.argmax(axis=1) == 0)
    spots = plots_of(scene)["confusion"].spots
    [cell] = [it for it in spots if "actual: kind 01\npredicted: kind 00" in it.readout]
    assert sorted(cell.rows()) == sorted(numbered[missed])
    assert chances[numbered == cell.rows()[0], 1] == chances[missed, 1].min()


def test_many_classes_are_pooled_to_fit_and_no_row_is_lost():
    scene = scene_of(pasted(frame(20, 600)), FOREST, STUMP, view="confusion")
    small, large = (plots_of(scene, look)["confusion"] for look in (QUARTER, WHOLE))
    assert small.title.endswith("best of 2") and small.y.ticks[-1][1].endswith("others")
    assert len(small.y.ticks) <= 8 and len(large.y.ticks) == 20
    assert sorted(np.concatenate([it.rows() for it in small.spots])) == list(range(1, 601))


def test_thinned_dots_keep_the_worst_rows_apart_and_light_any_selected_row():
    predictions, y, numbered = unseen(scene := scene_of(pasted(frame(rows=6000))))
    plot = plots_of(scene)["predictions 0"]
    worst = np.argsort(-abs(y - predictions[:, 0]))[:20]
    dots, rings, strays = (mark for mark in plot.marks if isinstance(mark, Points))
    assert set(numbered[worst]) <= set(plot.rows.numbers)
    assert len(dots.x) <= 1500 and sorted(rings.y) == sorted(y[worst]) and not len(strays.x)
    hidden = np.flatnonzero(~np.isin(numbered, plot.rows.numbers))[0]
    rows = plots_of(changed(scene, {"selection": str(numbered[hidden])}))["predictions 0"].rows
    assert rows.y[rows.numbers == numbered[hidden]] == y[hidden]


def test_a_wild_row_is_held_at_the_edge_and_flattens_nothing():
    table = frame()
    table.loc[7, "y"] = 5000
    plot = plots_of(scene_of(pasted(table, missing=[]), STUMP | {"min_samples_leaf": 100}))
    plot = plot["predictions 0"]
    assert plot.y.high < 500 and plot.rows.y[plot.rows.numbers == 8] == plot.y.high


def test_a_rare_class_opens_on_its_precision_and_no_skill_is_named():
    table = (
        frame(rows=1000).assign(y=["fraud"] * 30 + ["fine"] * 970).sample(frac=1, random_state=0)
    )
    scene = scene_of(pasted(table.replace({"fine": "sound"})))
    report, plots = finished(scene).report(), plots_of(scene)
    [entry] = report["panels"]["errors"]
    assert (entry["class"], entry["no_skill_accuracy"]) == ("fraud", 0.97)
    assert any(note.startswith("Forest: no better than") for note in report["notes"])
    texts = [it.text for it in plots["precision_recall"].marks if isinstance(it, Text)]
    assert "no skill 0.030" in texts and "no skill 97.0%" in plots["confusion"].subtitle


def test_generated_data_shows_how_the_truth_scores():
    plots = plots_of(scene_of({"kind": "moons", "noise": 0.4}), WHOLE)
    curves = {it.label: it for it in plots["roc"].marks if isinstance(it, Line)}
    truth, forest = (np.trapezoid(curves[it].y, curves[it].x) for it in ("truth", "Forest"))
    assert 0.8 < forest < truth < 1
    assert "noise floor 2.00" in finished(scene_of({"noise": 2})).figure("errors", QUARTER).note


def test_the_comparison_is_said_in_words():
    def note(data, *models):
        return finished(scene_of(data, *models)).figure("errors", QUARTER).note

    data = pasted(frame())
    assert note(data, STUMP, FOREST).startswith("Forest beats Tree: RMSE lower by 0.")
    assert "does not clearly beat" in note(data, FOREST, FOREST | {"n_estimators": 31})
    assert "make the same errors" in note(data, FOREST, FOREST)
    assert "Not scored: the earliest 50 rows" in note(pasted(random_walk()), FOREST, STUMP)
    stump, forest = numbers("errors", data, STUMP, FOREST)
    assert (stump["behind_best"], forest["behind_best"]) == approx(
        (stump["rmse"] - forest["rmse"], 0)
    )


def drawn(random, kind, rows):
    """Rows of one group nearly repeat each other, and neighbours in time share their noise."""
    who = np.arange(rows) // (5 if kind == "groups" else 1)
    x = random.uniform(0, 10, (rows, 2))[who] + 0.01 * random.normal(size=(rows, 2))
    noise = random.normal(size=rows)[who]
    if kind == "times":
        noise = np.convolve(noise, np.ones(4) / 2, "same")
    y = 3 * np.sin(x[:, 0]) + x[:, 0] + 1.5 * noise
    dependence = {"groups": {"groups": who}, "times": {"times": 1.0 * who}}.get(kind, {})
    return Rows(x, 1.0 * (y > 5) if kind == "classes" else y, **dependence)


@pytest.mark.parametrize("kind", ["random", "classes", "groups", "times"])
def test_the_interval_of_a_difference_covers_its_mean_over_samples(kind):
    boosting = Boosting(n_estimators=20, learning_rate=0.3)
    models = Tree(), Tree(max_depth=2), Forest(n_estimators=25), boosting
    headings, classes, gaps = [Heading("a"), Heading("b")], ("no", "yes") * (kind == "classes"), []
    for seed in range(200):
        rows, task = drawn(np.random.default_rng(seed), kind, 300), Task()
        dataset = FixedDataset(str(seed), headings, rows, target="y", classes=classes, holdout=0.25)
        scored = [last_of(Scored.of(task, dataset, model, seed, str)) for model in models]
        gaps.append([difference(*pair) for pair in itertools.combinations(scored, 2)])
    value, se = np.array(gaps).T
    covered = np.mean(abs(value - value.mean(axis=1, keepdims=True)) <= 2 * se, axis=1)
    assert covered.min() >= 0.9 and 0.93 <= covered.mean() <= 0.98, covered


def test_the_trees_spread_covers_what_their_percentiles_do():
    data = {"samples": 1000, "noise_growth": 1}
    scene = scene_of(data, {"kind": "bagging", "min_samples_leaf": 20}, STUMP, spread=True)
    bagged, stump = finished(scene).report()["panels"]["errors"]
    dataset = load_dataset(scene.data, 0)
    trees = FittedModel(Task(), dataset, scene.models[0], 0).ask(lambda it: it.each(dataset.test.x))
    low, high = np.quantile(np.concatenate(list(trees), axis=1)[0, ..., 0], [0.05, 0.95], axis=0)
    inside = np.mean((low <= dataset.test.y) & (dataset.test.y <= high))
    assert bagged["spread_coverage"] == approx(inside, abs=0.02)
    assert inside == approx(0.4, abs=0.1) and stump["spread_coverage"] is None


def test_on_generated_data_the_error_of_the_fitted_model_is_covered():
    scene, covered = scene_of({"samples": 100}, FOREST), []
    x = np.linspace(0, 10, 2000)[:, None]
    for seed in range(200):
        task, dataset, [model] = Task(), load_dataset(scene.data, seed), scene.models
        [fit] = FittedModel(task, dataset, model, seed).predict(x)
        full = last_of(Scored.of(task, dataset, model, seed, str)).full
        covered.append(abs(full.value - 1 - np.mean((fit - dataset.truth.mean(x)) ** 2)) / full.se)
    assert 0.92 <= np.mean(np.array(covered) <= 2) <= 0.98


def test_long_names_of_classes_leave_the_matrix_its_room():
    data, look = frame(3), Look(load_theme(), 48, 21)
    assert len(plots_of(scene_of(pasted(data.assign(y=data.y.cat.codes))), look)) == 3
    names = [f"{it} penguin (Pygoscelis)" for it in ("Adelie", "Chinstrap", "Gentoo")]
    plots = plots_of(scene_of(pasted(data.assign(y=data.y.cat.rename_categories(names)))), look)
    assert list(plots) == ["confusion", "roc"]
    assert [name for _, name in plots["confusion"].y.ticks] == names
    assert [name for _, name in plots["confusion"].x.ticks] == ["Adelie…", "Chinstr…", "Gentoo…"]


def test_an_svm_ranks_by_its_decision_function_and_still_answers_one_class():
    table = frame()
    data = pasted(table.assign(y=np.where(table.y > 1.7, "rare", "usual")))
    svm, dataset = {"kind": "svm"}, load_dataset(scene_of(data).data, 0)
    reference = make_pipeline(StandardScaler(), SVC()).fit(dataset.train.x, dataset.train.y)
    expected = metrics.roc_auc_score(dataset.test.y, reference.decision_function(dataset.test.x))
    [curve], [errors] = numbers("oob", data, svm, measure="auc"), numbers("errors", data, svm)
    assert curve["measured"]["test"] == approx([expected])
    assert curve["test_error"] == numbers("oob", data, svm)[0]["test_error"]
    assert errors["auc"] > 0.85 and errors["full_error"] == approx(1 - errors["accuracy"])
    assert numbers("tuning", data, svm, measure="auc", trials=3)[0]["measured"]["best_test"] > 0.85


def towns(count):
    random = np.random.default_rng(0)
    town, noise = random.integers(0, count, 3000), random.normal(size=3000)
    y = 5 * random.normal(size=count)[town] + noise
    return pasted(pd.DataFrame({"town": [f"t{it}" for it in town], "y": y}), split="random")


def test_a_line_has_a_term_for_each_of_many_frequent_levels():
    [line] = numbers("errors", towns(100), {"kind": "linear"})
    assert line["rmse"] == approx(1, abs=0.08)


def test_levels_that_there_is_no_room_for_are_owned_up_to_beside_the_verdict(monkeypatch):
    monkeypatch.setattr(encoding, "_LEVEL_CELLS", 0)
    note = finished(scene_of(towns(90), FOREST, {"kind": "linear"})).figure("errors", QUARTER).note
    assert 'Linear can tell only the 49 commonest levels of "town" apart.' in note
    assert "Forest can tell" not in note


def test_a_gap_with_no_interval_is_not_called_a_tie():
    trend = random_walk().assign(y=lambda it: it.y + np.arange(len(it)))
    figure = finished(scene_of(pasted(trend), FOREST, {"kind": "linear"})).figure("errors", QUARTER)
    assert "Linear does better than Forest on these rows" in figure.note
    notes = finished(
        validated({"data": pasted(trend), "models": [FOREST], "panels": {"importance": {}}})
    ).report()["notes"]
    assert "Trees are flat past their last date, so shuffling it does nothing." in notes
