"""The effects panel, against scikit-learn, a plain ALE, closed forms and the other panels."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.inspection import partial_dependence
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from engine.data.slices import Slice
from engine.errors import InputError
from engine.export.numbers import csv_bytes
from engine.learners.trees import Trees
from engine.panels.effects.ale import Bins
from engine.panels.effects.figure import PANEL
from engine.panels.effects.study import Choice, Effects, RowCurves
from engine.plotting.marks import Line
from engine.plotting.selected import rows_within
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.runtime.task import Task
from engine.scene.adapted_models import Linear, Neighbours
from engine.scene.edits import changed, validated
from engine.scene.models import Boosting, Forest
from engine.stats.fitted import FittedModel
from tests.fitting import first_panel, numbers, table
from tests.trying import pasted, untidy

KEYS = ("x", "partial_dependence", "ale")
FOREST = {"kind": "forest", "n_estimators": 10}
STUMPS = {"n_estimators": 15, "max_depth": 2, "min_samples_leaf": 10, "learning_rate": 0.3}
PRODUCT = {"formula": "3x1 - 2x2 + 1.5x3*x1", "features": 5, "inputs": "normal", "samples": 300}


def rows(count, classes=0):
    random = np.random.default_rng(0)
    x = random.normal(size=(count, 3)).astype(np.float32).astype(float)
    y = x[:, 0] * x[:, 1] + 2 * x[:, 2] + x[:, 0] + random.normal(size=count)
    return table(x, np.digitize(y, [0, 1][: classes - 1]) if classes else y, classes)


def effects(data, model, features=(0, 1, 2), channel=0, has_map=False):
    choice = Choice(data, 0, features, len(features), 20, channel)
    return Task().complete(Effects(choice, model, has_map))


def scene_of(data, *models, selection="", **settings):
    panels = {"effects": settings}
    return validated({"data": data, "models": models, "panels": panels, "selection": selection})


def plots_of(scene, *room):
    figure = finished(scene).figure("effects", Look(load_theme(), *room))
    return figure, {plot.key: plot for plot in figure.layout.plots()}


@pytest.mark.parametrize(
    ("data", "ours", "theirs"),
    [
        (rows(300), Boosting(**STUMPS), GradientBoostingRegressor(**STUMPS)),
        (rows(100, 2), Boosting(**STUMPS), GradientBoostingClassifier(**STUMPS)),
        (rows(50), Neighbours(), make_pipeline(StandardScaler(), KNeighborsRegressor())),
    ],
)
def test_partial_dependence_and_individual_curves_are_scikit_learns(data, ours, theirs):
    x, y = data.train.x, data.train.y
    found = effects(data, ours, channel=data.outputs - 1)
    theirs.fit(x, y)
    for feature, entry in enumerate(found.numbers()["features"].values()):
        ticks = {feature: entry["x"]}
        expected = partial_dependence(
            theirs, x, [feature], custom_values=ticks, method="brute", kind="both"
        )
        np.testing.assert_allclose(entry["partial_dependence"], expected["average"][0], atol=1e-6)
        gaps = abs(found.individual[feature][:, None] - expected["individual"][0]).max(axis=2)
        assert gaps.min(axis=1).max() < 1e-6


def test_the_map_is_scikit_learns():
    data = rows(120)
    plane = effects(data, Boosting(**STUMPS), (2, 0), has_map=True).numbers()["map"]
    theirs = GradientBoostingRegressor(**STUMPS).fit(data.train.x, data.train.y)
    ticks = {2: plane["x"][::20], 0: plane["y"][::25]}
    expected = partial_dependence(theirs, data.train.x, [2, 0], custom_values=ticks, method="brute")
    np.testing.assert_allclose(plane["partial_dependence"][::25, ::20].T, expected["average"][0])


@pytest.mark.parametrize(
    ("model", "classes"), [(Forest(n_estimators=5), 3), (Boosting(**STUMPS), 2), (Linear(), 0)]
)
def test_partial_dependence_is_that_of_the_tubes(model, classes):
    data = rows(1300, classes)
    found, tubes = effects(data, model, (1,)), Slice((1,), averaged=True).grid(data)
    fitted = FittedModel(Task(), data, model, 0)
    assert found.averaged_rows == [len(fitted.learner.asked(tubes).rows)]
    [ticks], [curve] = found.places, found.curves.partial_dependence
    tubes.ticks[0][:] = np.sort([*ticks, *np.linspace(-2, 2, len(tubes) - len(ticks))])
    if fitted.learner.paints_grids:
        along = fitted.predict(tubes)[0][:, 0]
        np.testing.assert_allclose(curve, along[tubes.ticks[0].searchsorted(ticks)], atol=1e-9)


@given(st.integers(0, 1000), st.integers(1, 120), st.booleans())
def test_ale_is_the_running_sum_of_each_bins_mean_change(seed, count, is_discrete):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 4, (count, 2))
    x[:, 0] = np.where(random.random(count) < 0.1, np.nan, x[:, 0].round(0 if is_discrete else 9))
    ticks = np.linspace(0, 4, 5)

    def model(a, b):
        return np.sin(a * b) + a**2

    bins = Bins.of_numbers(x, 0, ticks, is_discrete)
    known, heights = x[~np.isnan(x[:, 0])], [0.0]
    for low, high in zip(bins.edges, bins.edges[1:], strict=False):
        inside = [b for a, b in known if low < a <= high or a == low == 0]
        assert inside or not len(known)
        changes = [model(high, b) - model(low, b) for b in inside]
        heights.append(heights[-1] + np.mean(changes or [0]))
    centre = np.mean([np.interp(a, bins.edges, heights) for a, _ in known] or [0])
    expected = np.interp(ticks, bins.edges, heights) - centre
    np.testing.assert_allclose(bins.accumulated(model(*bins.points.T)), expected, atol=1e-9)


def test_ale_of_levels_is_their_effects_less_the_mean():
    levels = np.random.default_rng(0).integers(0, 4, 200)
    x, effect = np.column_stack([levels, levels + np.arange(200) % 3]), np.array([5.0, -1, 9, 2])
    data = table(x, effect[levels] + 3 * x[:, 1], levels={0: 4})
    entry = effects(data, Linear(), (0,)).numbers()["features"]["x0"]
    assert entry["x"] == ["1", "0", "3", "2"]
    expected = effect[[1, 0, 3, 2]] - effect[levels].mean()
    np.testing.assert_allclose(entry["ale"], expected, atol=1e-6)


def test_the_truths_curves_have_their_closed_forms():
    # For x1 x2 with correlation r, partial dependence is flat and ALE is r x1² / 2.
    data = {"formula": "x1*x2 + 2x3", "inputs": "normal", "correlation": 0.8, "samples": 1000}
    panel = first_panel(scene_of(data, FOREST, features=["x1", "x3"]))
    found = Task().complete(PANEL.study(panel, panel.scene.models[0]))
    x, truth = found.places[0], found.truth
    inner = abs(x) < 1.7
    assert np.polyfit(x[inner], truth.ale[0][inner], 2)[0] == pytest.approx(0.4, abs=0.04)
    assert np.ptp(truth.partial_dependence[0]) < 0.2
    for curve in truth.ale[1], truth.partial_dependence[1]:
        np.testing.assert_allclose(np.diff(curve) / np.diff(x), 2)


def plain_slopes(forest, x):
    """On the second feature, of partial dependence and of ALE, written out directly."""
    edges = np.quantile(x[:, 1], np.linspace(0, 1, 21))
    bins = np.digitize(x[:, 1], edges[1:-1], right=True)
    lower, upper = (
        forest.predict(np.column_stack([x[:, 0], edges[it]])) for it in (bins, bins + 1)
    )
    ale = np.cumsum([0, *((upper - lower)[bins == it].mean() for it in range(20))])
    mean = partial_dependence(forest, x[:100], [1], custom_values={1: edges}, method="brute")
    return [np.polyfit(edges[1:-1], it[1:-1], 1)[0] for it in (mean["average"][0], ale)]


def test_partial_dependence_leaves_the_data_and_ale_does_less():
    data = {"formula": "x1", "features": 2, "inputs": "normal", "correlation": 0.9, "noise": 0.5}
    forest, ours, theirs = {"kind": "forest", "max_features": 1}, [], []
    for seed in range(8):
        scene = changed(scene_of(data | {"samples": 1000}, forest, features=["x2"]), {"seed": seed})
        [entry] = finished(scene).report()["panels"]["effects"]
        x, *curves = (np.array(entry["features"]["x2"][it]) for it in KEYS)
        ours.append([np.polyfit(x[abs(x) < 1.65], it[abs(x) < 1.65], 1)[0] for it in curves])
        train = first_panel(scene).dataset.train
        oracle = RandomForestRegressor(30, max_features=1, random_state=seed).fit(train.x, train.y)
        theirs.append(plain_slopes(oracle, train.x))
    mean, se = np.mean(ours, axis=0), np.std(ours, axis=0, ddof=1) / np.sqrt(len(ours))
    assert (abs(mean - [0.22, 0.11]) < 4 * se).all() and mean[1] < 0.7 * mean[0]
    assert mean == pytest.approx(np.mean(theirs, axis=0), abs=0.04)


def test_no_slider_moves_a_tile():
    for samples, noise, depth in ((20, 0, 1), (300, 1, 3), (90, 9, None)):
        data = PRODUCT | {"samples": samples, "noise": noise}
        [entry] = numbers("effects", data, FOREST | {"max_depth": depth}, top=4)
        assert list(entry["features"]) == ["x1", "x2", "x3", "x4"]


@pytest.mark.parametrize("holdout", [0, 0.25])
def test_a_tables_features_are_ranked_by_what_they_do_and_not_by_their_levels(holdout):
    random = np.random.default_rng(0)
    idle, curved, flag = random.normal(size=600), random.normal(size=600), random.random(600) < 0.5
    zone = [f"z{it}" for it in random.integers(0, 40, 600)]
    y = 3 * abs(curved) + 1.5 * flag + random.normal(size=600)
    data = pasted("y", holdout, idle=idle, zone=zone, flag=flag, curved=curved, y=y)
    for entry in numbers("effects", data, FOREST | {"max_depth": 1}, {"kind": "linear"}, top=2):
        assert list(entry["features"]) == ["curved", "flag"]


def test_the_hold_out_moves_no_tile():
    noise = dict(zip("abcdefy", np.random.default_rng(0).random((7, 60)), strict=True))
    orders = {
        tuple(numbers("effects", pasted("y", share, **noise), FOREST)[0]["features"])
        for share in (0, 0.2, 0.5)
    }
    assert len(orders) == 1


def test_a_name_that_the_data_lacks_is_named():
    with pytest.raises(InputError, match=r'no feature "x9"\. The features are x1') as refusal:
        numbers("effects", PRODUCT, FOREST, features=["x1", "x9"])
    assert refusal.value.key == "panels.effects.features"


def test_levels_are_never_joined_and_gaps_are_owned_up_to():
    scene = scene_of(untidy("sold"), FOREST, selection="3, 5", features=["town", "size", "day"])
    _, plots = plots_of(scene)
    for mark in plots["effect town"].marks:
        assert not (
            isinstance(mark, Line) and np.nan_to_num(np.diff(mark.x) * np.diff(mark.y)).any()
        )
    assert "% missing" in plots["rug size"].x.label and plots["rug day"].x.kind == "date"
    scales = [plots[f"effect {name}"].y for name in ("town", "size", "day")]
    assert len({(scale.low, scale.high) for scale in scales}) == 1
    assert finished(scene).report()["panels"]["effects"][0]["shown_class"] == "yes"


@pytest.mark.parametrize(("view", "key"), [("dependence", "partial_dependence"), ("ale", "ale")])
def test_the_csv_has_each_drawn_curve_once_under_its_own_name(view, key):
    outcome = finished(scene_of(untidy("price"), FOREST, features=["town", "size"], view=view))
    lines = list(csv.DictReader(csv_bytes(outcome).decode("utf-8-sig").splitlines()))
    column, *singles = (name for name in lines[0] if name.startswith("curve_"))
    assert singles == [f"curve_single row {it}" for it in range(1, 31) if view == "dependence"]
    assert column.lower() == f"curve_{key.replace('_', ' ')}"
    for name, entry in outcome.report()["panels"]["effects"][0]["features"].items():
        own = [(it["x"], float(it[column])) for it in lines if it["x_name"].startswith(name)]
        assert own == list(zip(map(str, entry["x"]), entry[key], strict=True))


def test_the_csvs_single_rows_average_to_its_partial_dependence():
    x = np.random.default_rng(0).random((2, 30))
    outcome = finished(scene_of(pasted("y", 0, a=x[0], b=x[1], y=x[0] * x[1]), FOREST))
    lines = csv.DictReader(csv_bytes(outcome).decode("utf-8-sig").splitlines())
    rows = np.array([[it[key] for key in it if "curve_" in key] for it in lines if it["x"]], float)
    assert rows.shape == (2 * 50, 31)
    np.testing.assert_allclose(rows[:, 1:].mean(axis=1), rows[:, 0])


def test_a_cramped_panel_drops_tiles_and_says_so():
    figure, plots = plots_of(scene_of(PRODUCT, FOREST), 26, 14)
    assert len(plots) == 4 and "No room for 3 more features." in figure.note


def test_a_selection_draws_its_rows_curves_and_averages_nothing(monkeypatch):
    scene = scene_of(PRODUCT | {"samples": 301}, FOREST | {"n_estimators": 50}, individual=False)
    finished(scene)
    monkeypatch.setattr(Trees, "_paint", None)
    _, plots = plots_of(scene := changed(scene, {"selection": "17, 4"}))
    [subject] = (it for it in plots["effect x2"].marks if getattr(it, "label", "") == "row 17")
    data = first_panel(scene).dataset
    points = np.tile(data.train.x[16], (50, 1))
    points[:, 1] = subject.x
    fitted = FittedModel(Task(), data, scene.models[0], 0)
    each = np.concatenate(list(fitted.ask(lambda trees: trees.each(points)[0])))
    np.testing.assert_allclose(subject.y, each[fitted.in_bag()[:, 16] == 0, :, 0].mean(axis=0))


@pytest.mark.parametrize("model", [FOREST, {"kind": "tree"}, {"kind": "boosting"}])
def test_the_subjects_curve_passes_through_the_prediction_that_explain_gives(model):
    random = np.random.default_rng(0)
    a, b = random.integers(0, 8, 200), random.random(200)
    data = pasted("y", 0.25, a=a, b=b, y=a + 5 * random.normal(size=200))
    for row in range(1, 7):
        _, plots = plots_of(scene_of(data, model, selection=str(row), features=["a"]))
        [curve] = (it for it in plots["effect a"].marks if getattr(it, "label", "") == f"row {row}")
        [explained] = numbers("explain", data, model, row=row)
        assert curve.y[a[row - 1]] == pytest.approx(explained["prediction"])


def test_a_tables_tiles_are_in_the_order_of_its_importances():
    noise = dict(zip("abcdefy", np.random.default_rng(0).random((7, 90)), strict=True))
    data, forest = pasted("y", 0.25, **noise), {"kind": "forest"}
    rises = numbers("importance", data, forest)[0]["permutation"]
    assert [*numbers("effects", data, forest)[0]["features"]] == sorted(rises, key=rises.get)[::-1]


def test_a_low_tile_names_all_its_levels_by_their_beginnings():
    kinds = np.resize(["typical", "nonanginal", "nontypical", "asymptomatic"], 80)
    data = pasted("y", pain=kinds, y=np.arange(80) % 4 + np.linspace(0, 0.5, 80))
    ticks = plots_of(scene_of(data, FOREST), 20, 14)[1]["rug pain"].x.ticks
    assert [name for _, name in ticks] == ["typic.", "nonan.", "nonty.", "asymp."]


def test_individual_curves_average_to_the_partial_dependence():
    data, model = rows(40, 3), Boosting(**STUMPS)
    curves = Task().complete(RowCurves(Choice(data, 0, (1,), 1, 20, 2), model, tuple(range(40))))
    [mean] = effects(data, model, (1,), channel=2).curves.partial_dependence
    np.testing.assert_allclose(curves[0].mean(axis=0), mean)


def test_the_first_trees_give_a_rough_picture_of_the_selected_rows_too():
    panel = first_panel(scene_of(PRODUCT | {"samples": 3000}, {"kind": "forest"}, selection="5"))
    studies = PANEL.study(panel, panel.scene.models[0]), *PANEL.extras(panel)
    found, lit = (next(Task().steps(study)).result() for study in studies)
    assert found.members < 20 and np.ptp(found.curves.partial_dependence[0]) > 3
    assert lit[0].shape == (1, 50)


def test_a_brush_on_the_rug_takes_rows_that_it_does_not_draw():
    x = np.random.default_rng(0).random((2, 4000))
    scene = scene_of(pasted("y", a=x[0], b=x[1], y=x[0] + x[1]), {"kind": "linear"})
    brushed = rows_within(plots_of(scene)[1]["rug b"], first_panel(scene).dataset, (0.2, 0.3, 0, 1))
    assert sorted(brushed) == (np.flatnonzero((x[1] >= 0.2) & (x[1] <= 0.3)) + 1).tolist()
