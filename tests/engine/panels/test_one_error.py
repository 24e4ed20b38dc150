"""One name is one quantity in every panel, and its interval covers the exact value."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LinearRegression

from engine.data.dataset import Rows
from engine.data.fixed import FixedDataset, Heading
from engine.data.load import load_dataset
from engine.plotting.marks import Line, Text
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.runtime.panel import panel_of_kind
from engine.runtime.task import Task
from engine.scene.edits import changed, validated
from engine.scene.lessons import load_lesson
from engine.scene.steps import at_step
from engine.stats.fitted import FittedModel
from engine.stats.samples import Effort
from tests.fitting import first_panel, numbers, table
from tests.trying import pasted

LOOK = Look(load_theme())
TREE, LINE, FOREST = {"kind": "tree"}, {"kind": "linear"}, {"kind": "forest", "n_estimators": 8}
BOOSTING = {"kind": "boosting", "n_estimators": 10}
WAVE = {"formula": "3*sin(x) + x", "samples": 40}
RIDGES = {"formula": "3*sin(x1 + x2) + x1 - x2", "samples": 50}
PRODUCT = {"formula": "3x1 - 2x2 + 1.5x3*x1", "inputs": "normal", "samples": 600}
TERMS = ("bias2", "variance", "error")


def study_of(panel, data, model, seed=0, **settings):
    """`data` is its settings, or a Dataset."""
    dataset, data = (None, data) if isinstance(data, dict) else (data, {})
    scene = validated({"seed": seed, "data": data, "models": [model], "panels": {panel: settings}})
    return panel_of_kind(panel).study(first_panel(scene, dataset), scene.models[0])


def entry(panel, *given, **settings):
    return panel_of_kind(panel).numbers(Task().complete(study_of(panel, *given, **settings)))


def coverage(runs, term, exact=None):
    """The share of runs within two standard errors of `exact`, or else of their own mean."""
    values = np.ravel([run[term] for run in runs])
    errors = np.ravel([run[f"{term.removesuffix('_plus_noise')}_se"] for run in runs])
    assert np.median(errors) < 2 * values.std(), "An interval can also cover by being far too wide."
    return np.mean(abs(values - (values.mean() if exact is None else exact)) <= 2 * errors)


def wave_table(seed, rows=400):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 10, rows)
    return table(x, 3 * np.sin(x) + x + random.normal(0, 1.5, rows), holdout=0.25, seed=seed)


def test_tubes_rank_a_forest_above_a_tree_on_taxi_rides():
    changes = {"data": {"kind": "taxi"}, "panels.tubes.repeats": 100, "models.1.n_estimators": 30}
    changes |= {"models.1.kind": "forest", "panels.tradeoff": {"values": ["none"], "repeats": 20}}
    panels = finished(changed(at_step(load_lesson("tree-vs-forest"), 0), changes)).report()[
        "panels"
    ]
    (tree, forest), swept = panels["tubes"][:2], panels["tradeoff"]
    assert forest["error"] < 0.9 * tree["error"]
    assert forest["on_slice"]["error"] > 1.5 * tree["on_slice"]["error"]
    assert [tree["error"], forest["error"]] == approx([it["error"][0] for it in swept[:2]], rel=0.2)


@pytest.mark.parametrize(
    ("panel", "data", "bias2"),
    [
        ("tubes", {"formula": "x^2", "inputs": "normal"}, 2),
        ("tubes", {"formula": "x^2", "low": -1, "high": 1}, 4 / 45),
        ("mosaic", {"formula": "x1*x2", "low": -1, "high": 1}, 1 / 9),
        ("mosaic", {"formula": "x1*x2", "inputs": "normal"}, 1),
    ],
)
@pytest.mark.parametrize("reach", [0, 0.5])
def test_a_grid_over_every_feature_is_weighted_by_density(panel, data, bias2, reach):
    found = entry(panel, data | {"samples": 20_000, "noise": 0}, LINE, repeats=4, reach=reach)
    assert found["bias2"] == approx(bias2, rel=0.004)
    assert found["on_slice"]["bias2"] > 1.004 * bias2


@pytest.mark.parametrize("repeats", [9, 24])
def test_the_linear_trade_off_covers_its_exact_bias(repeats):
    sweep = {"parameter": "data.samples", "values": [600], "repeats": repeats}
    runs = [entry("tradeoff", PRODUCT, LINE, seed, **sweep) for seed in range(60)]
    assert coverage(runs, "bias2", 2.25) >= 0.88


@pytest.mark.parametrize(
    ("panel", "data", "model", "repeats"),
    [
        ("mosaic", RIDGES, TREE, 9),
        ("mosaic", RIDGES | {"features": 3}, TREE, 9),
        ("tubes", WAVE, FOREST, 9),
        ("tubes", WAVE, TREE, 100),
        ("tubes", RIDGES | {"task": "classification"}, TREE, 60),
    ],
)
def test_intervals_cover_with_few_repeats_and_many(panel, data, model, repeats):
    runs = [entry(panel, data, model, seed, repeats=repeats) for seed in range(80)]
    shares = [coverage(runs, term) for term in TERMS]
    assert min(shares) >= 0.86 and np.mean(shares) >= 0.91


@pytest.mark.parametrize(("leaf", "bias2_plus_noise"), [(1, 2.26), (12, 2.35)])
def test_on_a_table_flexibility_raises_no_bias_and_intervals_cover(leaf, bias2_plus_noise):
    """Each seed is a table of its own, so the intervals must count the luck of the rows."""
    model = TREE | {"min_samples_leaf": leaf}
    runs = [entry("tubes", wave_table(seed), model, seed, repeats=40) for seed in range(60)]
    fresh = entry("tubes", WAVE | {"noise": 1.5, "samples": runs[0]["set_size"]}, model)
    assert fresh["bias2_plus_noise"] == approx(bias2_plus_noise, abs=0.03)
    for term in ("bias2_plus_noise", "variance", "error"):
        assert np.mean([run[term] for run in runs]) == approx(fresh[term], rel=0.05)
        assert coverage(runs, term, fresh[term]) >= 0.85
    assert coverage(runs, "full_error") >= 0.88


def test_a_line_through_few_points_has_intervals_only_if_its_squares_have_a_skewness():
    few, enough = (entry("tubes", WAVE | {"samples": rows}, LINE, repeats=20) for rows in (7, 8))
    sweep = {"parameter": "data.samples", "values": [7, 8], "repeats": 20}
    swept = entry("tradeoff", WAVE, LINE, **sweep)
    for key in ("bias2_se", "variance_se", "error_se"):
        assert np.isnan(few[key]) and np.isnan(swept[key][0])
        assert enough[key] == approx(swept[key][1])


def test_rows_of_one_group_share_their_luck():
    def patients(seed):
        random, groups = np.random.default_rng(seed), np.arange(300) // 6
        rows = Rows(random.normal(size=(300, 1)), random.normal(size=50)[groups], groups)
        return FixedDataset(str(seed), [Heading("x")], rows, target="y", holdout=0.25, seed=seed)

    runs = [entry("tubes", patients(seed), LINE, seed, repeats=40) for seed in range(50)]
    assert min(coverage(runs, term) for term in ("bias2_plus_noise", "full_error")) >= 0.88


def test_a_tables_terms_are_those_of_its_halves():
    dataset = wave_table(0, 60)
    x, y = (np.concatenate([getattr(dataset.train, it), getattr(dataset.test, it)]) for it in "xy")
    halves = dataset.halves(range(3))
    fits = np.array(
        [
            LinearRegression().fit(*rows).predict(x)
            for rows in zip(halves.sets.x, halves.sets.y, strict=True)
        ]
    )
    one, other = (np.ma.masked_array(fits[side::2], ~halves.may_score) for side in (0, 1))
    found = entry("tubes", dataset, LINE, repeats=7)
    assert found["variance"] == approx(((one - other) ** 2).mean(axis=0).mean() / 2)
    assert found["bias2_plus_noise"] == approx(((y - one) * (y - other)).mean(axis=0).mean())
    assert found["set_size"] == halves.sets.y.shape[1]


def housing_like(rows):
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, (rows, 4))
    y = np.sin(9 * x[:, 0]) * np.cos(7 * x[:, 1]) + 2 * x[:, 2] + random.normal(0, 0.4, rows)
    return table(x, 1e5 * y, holdout=0.25)


def test_the_best_depth_is_that_for_all_the_rows():
    sweep = {"values": [4, 6, 8, 10, 12, "none"], "repeats": 10}
    dataset = housing_like(20_640)
    study = study_of("tradeoff", dataset, TREE, **sweep)
    whole, rough = (Task().complete(it).numbers() for it in (study, replace(study, repeats=2)))
    few = entry("tradeoff", housing_like(2_000), TREE, **sweep)
    assert whole["best"] == 10 > few["best"]
    assert whole["best_error"] == min(whole["full_error"])
    unseen = FittedModel(Task(), dataset, study.variants[3].own_model, 0).unseen_predictions()
    y = np.concatenate([dataset.train.y, dataset.test.y])
    assert whole["best_error"] == approx(np.mean((unseen[:, 0] - y) ** 2))
    assert (whole["set_size"], rough["set_size"]) == (dataset.set_size, 500)
    assert rough["best"] is rough["full_error"] is None
    assert "rough" in rough["notes"][0] and "2 pairs of halves" in whole["notes"][0]


def test_tubes_on_a_table_choose_their_repeats_unless_told():
    chosen = [study_of("tubes", it, TREE).repeats for it in (WAVE, *map(housing_like, (200, 2000)))]
    assert chosen == [1000, 1000, 148]
    assert study_of("tubes", housing_like(2000), TREE, repeats=1000).repeats == 1000


def test_a_large_table_gets_fewer_repeats_but_more_can_be_asked_for():
    large, small = housing_like(20_640), housing_like(2_000)
    assert [Effort.of(large, asked).repeats for asked in (2, 9, 1000, 2000)] == [2, 4, 288, 574]
    assert Effort.of(small, 1000) == (1000, 0)
    assert entry("tubes", large, TREE, repeats=2)["set_size"] == large.set_size


@pytest.mark.parametrize("model", [TREE, FOREST, BOOSTING, LINE], ids=lambda it: it["kind"])
@pytest.mark.parametrize(
    "data",
    [
        WAVE | {"inputs": "normal", "noise_growth": 0.5},
        WAVE | {"task": "classification"},
        RIDGES,
        RIDGES | {"correlation": 0.7, "task": "classification"},
        {"kind": "friedman1"},
        {"kind": "holiday"},
        {"kind": "blobs", "classes": 3},
    ],
)
def test_panels_agree_on_each_quantity_that_they_name(data, model):
    """Each has a seed of its own, so that they share no luck."""
    data, sweep = data | {"samples": 40}, {"parameter": "data.samples", "values": [40]}
    found = [entry("tubes", data, model, 1, repeats=60)]
    found += [entry("tradeoff", data, model, 2, repeats=30, **sweep)]
    if data.get("formula") != WAVE["formula"]:
        found += [entry("mosaic", data, model, 3, repeats=30)]
    averaging = entry("averaging", data, model, 4, repeats=20)
    size = averaging["trees"].index(model.get("n_estimators", 1))
    found += [{key: averaging[key][size] for key in ("variance", "variance_se")}]
    for other in found[1:]:
        for term in {*TERMS, "noise"} & set(other):
            apart = np.hypot(found[0][f"{term}_se"], other[f"{term}_se"])
            assert abs(found[0][term] - other[term]) <= 3.5 * apart + 1e-9, term


@pytest.mark.parametrize("model", [TREE, FOREST, BOOSTING], ids=lambda it: it["kind"])
def test_test_errors_of_one_sample_average_to_the_error(model):
    tubes, errors = entry("tubes", RIDGES, model, repeats=200), []
    for seed in range(12):
        panels = {"oob": {}, "growth": {"stage": model.get("n_estimators", 1)}}
        scene = validated({"seed": seed, "data": RIDGES, "models": [model], "panels": panels})
        (oob,), (growth,) = finished(scene).report()["panels"].values()
        errors.append(oob["test_error"][-1])
        if model is not TREE:
            assert np.ravel(growth["test_error"])[-1] == approx(errors[-1])
    apart = np.hypot(tubes["error_se"], np.std(errors, ddof=1) / np.sqrt(12))
    assert abs(np.mean(errors) - tubes["error"]) < 3 * apart


@pytest.mark.parametrize("model", [TREE, FOREST, BOOSTING], ids=lambda it: it["kind"])
def test_panels_agree_on_a_table(model):
    dataset = housing_like(200)
    sweep = {"parameter": "min_samples_leaf", "values": [1]}
    tubes, mosaic = (entry(panel, dataset, model, repeats=10) for panel in ("tubes", "mosaic"))
    swept = entry("tradeoff", dataset, model, repeats=10, **sweep)
    for key in ("bias2_plus_noise", "variance", "error_se", "full_error", "no_skill_error"):
        assert mosaic[key] == approx(tubes[key]) == swept[key][0]
    averaged = entry("averaging", dataset, model, repeats=10)["ensemble_variance"]
    assert averaged == approx(tubes["variance"])


def test_darts_on_tables_scatter_as_those_of_fresh_samples_do():
    probes = {"probe_a": 2, "probe_b": 8}
    found = [
        entry("dartboard", wave_table(seed), LINE, seed, **probes)["variance"] for seed in range(30)
    ]
    data = WAVE | {"noise": 1.5, "samples": wave_table(0).set_size}
    fresh = entry("dartboard", data, LINE, repeats=2000, **probes)["variance"]
    assert np.mean(found, axis=0) == approx(fresh, rel=0.12)


def test_no_skill_is_the_error_of_the_training_sets_mean():
    data = {"formula": "x1 + x2", "samples": 10}
    exact = (2 * 100 / 12 + 1) * 1.1
    assert numbers("mosaic", data, TREE)[0]["no_skill_error"] == approx(exact, rel=0.001)
    assert numbers("tubes", data, TREE)[0]["no_skill_error"] == approx(exact, rel=0.03)


@pytest.mark.parametrize("panel", ["tubes", "mosaic", "tradeoff"])
@pytest.mark.parametrize("is_table", [False, True])
def test_a_model_with_no_skill_is_said_to_have_none(panel, is_table):
    data = {"formula": "x1 + x2", "noise": 8, "samples": 200}
    if is_table:
        rows = load_dataset(validated({"data": data}).data, 0).train
        data = pasted("y", a=rows.x[:, 0], b=rows.x[:, 1], y=rows.y)
    settings = {"repeats": 20} | ({"values": [12, "none"]} if panel == "tradeoff" else {})
    scene = validated({"data": data, "models": [TREE, LINE], "panels": {panel: settings}})
    outcome, said = finished(scene), "Tree: no better than always answering the mean."
    figure = outcome.figure(panel, LOOK)
    assert said in figure.note and said in outcome.report()["notes"]
    assert figure.note.count("no better") == 1
    texts = [it.text for plot in figure.layout.plots() for it in plot.marks if isinstance(it, Text)]
    texts += [name.text for plot in figure.layout.plots() for name in plot.names]
    assert panel == "mosaic" or any(text.startswith("no skill") for text in texts)


def test_the_trade_off_can_be_read_in_the_targets_units():
    panels = {"tradeoff": {"repeats": 4, "measure": "rmse", "terms": False, "train": False}}
    outcome = finished(validated({"data": WAVE, "models": [TREE], "panels": panels}))
    [plot] = outcome.figure("tradeoff", LOOK).layout.plots()
    heaviest = max((it for it in plot.marks if isinstance(it, Line)), key=lambda it: it.width)
    assert heaviest.y**2 == approx(outcome.report()["panels"]["tradeoff"][0]["error"])
    assert "RMSE" in plot.subtitle


@pytest.mark.parametrize("data", [RIDGES | {"features": 3}, housing_like(300)])
def test_no_digit_depends_on_which_panel_fitted_first(data):
    tubes, task = study_of("tubes", data, FOREST, repeats=30), Task()
    task.complete(study_of("dartboard", data, FOREST, repeats=3))
    task.complete(study_of("mosaic", data, FOREST))
    assert task.complete(tubes).scored == Task().complete(tubes).scored


@pytest.mark.parametrize("model", [TREE, LINE])
def test_two_rows_leave_none_to_score(model):
    found = entry("tubes", table([0, 1], [0, 1]), model, repeats=4)
    assert np.isnan(found["error"]) and found["on_slice"]["variance"] == approx(0.5)


@pytest.mark.parametrize("data", [WAVE, PRODUCT | {"samples": 60}])
def test_a_rough_trade_off_infers_a_forests_terms_from_a_few_trees(data):
    def terms(trees, inferred):
        forest = {"kind": "forest", "n_estimators": trees}
        study = study_of("tradeoff", data, forest, parameter="min_samples_leaf", values=[1, 3])
        found = Task().complete(replace(study, repeats=1200, few_trees_below=9999 * inferred))
        return np.array([found.terms[key] for key in ("variance", "train_error", "error")])

    whole, inferred = terms(60, False), terms(60, True)
    assert inferred[1:] == approx(whole[1:], rel=0.02)
    assert inferred[0] == approx(whole[0], rel=0.05)  # Three of its standard errors.
    assert terms(8, False)[0] != approx(whole[0], rel=0.1)


@pytest.mark.parametrize("repeats", [2, 3, 5])
def test_a_finished_trade_off_grows_every_tree(repeats):
    study = study_of("tradeoff", WAVE, {"kind": "forest"}, values=[3], repeats=repeats)
    task = Task()
    task.complete(replace(study, repeats=2))
    whole = Task().complete(replace(study, few_trees_below=0))
    assert task.complete(study).terms["variance"] == whole.terms["variance"]
