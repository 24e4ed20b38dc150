"""Contributions add up to a prediction that never saw its row, and are drawn as a waterfall."""

import functools
import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from engine.data.load import load_dataset
from engine.errors import NotApplicable
from engine.learners.grown import GrownLearner
from engine.panels.explain import sampling
from engine.panels.explain.figure import PANEL
from engine.panels.explain.study import Explain, ExplainTruth, Query
from engine.plotting.marks import Bars, Line
from engine.plotting.theme import Look, load_theme
from engine.runtime.cache import Cache
from engine.runtime.outcome import finished
from engine.runtime.task import Task
from engine.scene.adapted_models import Linear
from engine.scene.edits import changed, validated
from engine.scene.models import Boosting, Forest, Tree
from engine.stats.unseen import unseen_predictions
from tests.dependent_tables import pasted, patients, random_walk
from tests.fitting import first_panel, numbers, table
from tests.trying import untidy

PLANE = {"formula": "3x1 - 2x2", "features": 4, "samples": 300, "noise": 0.3}
DATA = {
    "numbers": untidy("price"),
    "two classes": untidy("sold"),
    "three classes": untidy("grade"),
    "groups": pasted(patients().iloc[:120], split="groups", group="patient_id"),
    "time": pasted(random_walk(60), split="time", group="date"),
}
MODELS = [
    {"kind": "tree"},
    {"kind": "forest", "n_estimators": 30},
    {"kind": "bagging", "n_estimators": 2, "voting": "majority"},
    {"kind": "extra_trees", "n_estimators": 5},
    {"kind": "boosting", "n_estimators": 10},
    {"kind": "linear"},
    {"kind": "linear", "bags": 10},
]


def scene_of(data, *models, **settings):
    return validated({"data": data, "models": models, "panels": {"explain": settings}})


def explained(dataset, model, place, task=None, channel=0):
    point = tuple(dataset.rows_at(np.array([place])).x[0].tolist())
    return (task or Task()).complete(Explain(Query(dataset, 0, point, channel), model, place))


@pytest.mark.parametrize("name", DATA)
def test_a_rows_contributions_add_up_to_its_unseen_prediction(name):
    scene, task = scene_of(DATA[name], *MODELS), Task()
    dataset = load_dataset(scene.data, 0)
    last = dataset.training_rows - 1
    for model in scene.models:
        unseen = unseen_predictions(task, dataset, model, 0)
        for place, channel in [(last - 3, 0), (last, dataset.outputs - 1), (last + 1, 0)]:
            found = explained(dataset, model, place, task, channel)
            assert found.base + found.contributions.sum() == approx(found.prediction, abs=1e-10)
            assert found.outcome == approx(
                unseen[place, channel], abs=1e-12 * (not found.is_exact), rel=0
            )
            assert (found.source == "model") == (place > last)
            assert found.is_exact == (model.kind != "linear")


@pytest.mark.parametrize("model", [Tree(), Forest(n_estimators=20), Boosting(n_estimators=10)])
def test_a_training_rows_own_target_changes_nothing(model):
    x = np.random.default_rng(0).normal(size=(60, 3))
    y = x[:, 0] + x[:, 1] * x[:, 2]
    usual, wild = (explained(table(x, y + by * (np.arange(60) == 7)), model, 7) for by in (0, 1e3))
    assert (usual.base, usual.prediction) == approx((wild.base, wild.prediction), abs=1e-9)
    assert usual.contributions == approx(wild.contributions, abs=1e-9)


def test_the_earliest_rows_have_no_model_that_is_blind_to_their_future():
    dataset = load_dataset(scene_of(DATA["time"], {"kind": "tree"}).data, 0)
    with pytest.raises(NotApplicable, match="among the earliest"):
        explained(dataset, Forest(), 0)


@pytest.mark.parametrize("model", [Tree(), Forest(n_estimators=40), Boosting(n_estimators=10)])
def test_the_next_click_fits_nothing(monkeypatch, model):
    dataset, task = load_dataset(scene_of(PLANE, {"kind": "tree"}).data, 0), Task()
    unkept = [explained(dataset, model, row, Task(fits=Cache(0))).numbers() for row in range(1, 6)]
    explained(dataset, model, 0, task)
    explained(dataset, model, dataset.training_rows, task)
    monkeypatch.delattr(GrownLearner, "_grow")
    assert [explained(dataset, model, row, task).numbers() for row in range(1, 6)] == unkept


def test_boosting_adds_up_in_log_odds_for_either_class():
    yes, no = (
        numbers("explain", untidy("sold"), {"kind": "boosting"}, row=2, shown_class=name)[0]
        for name in ("yes", "no")
    )
    assert (yes["scale"], yes["class"], yes["interval"]) == ("log_odds", "yes", None)
    assert yes["probability"] == approx(1 / (1 + np.exp(-yes["prediction"])))
    assert no["contributions"] == approx({key: -it for key, it in yes["contributions"].items()})


def test_of_many_classes_a_rows_own_is_explained():
    scene = scene_of(untidy("grade"), {"kind": "forest"})
    dataset = load_dataset(scene.data, 0)
    for number, label in zip(dataset.row_numbers[:6], dataset.train.y, strict=False):
        panel = first_panel(changed(scene, {"selection": str(number)}), dataset)
        assert PANEL.study(panel, scene.models[0]).query.channel == label


def test_a_linear_model_earns_each_slope_times_the_distance_from_the_mean():
    scene = scene_of(PLANE, {"kind": "linear"}, probe=["x1=9", "x2=1", "x3=2", "x4=8"])
    dataset, [entry] = load_dataset(scene.data, 0), finished(scene).report()["panels"]["explain"]
    x, y = dataset.train.x, dataset.train.y
    slopes = np.linalg.lstsq(np.column_stack([x, np.ones(len(x))]), y)[0][:4]
    centre = sampling.background_rows(dataset).mean(axis=0)
    assert centre == approx([5] * 4, abs=0.1)
    assert list(entry["contributions"].values()) == approx(slopes * ([9, 1, 2, 8] - centre))
    assert entry["method"] == "sampled"


@pytest.mark.parametrize("block", [2**21, 20])
def test_sampling_is_exact_for_pairs_and_near_for_triples(monkeypatch, block):
    monkeypatch.setattr(sampling, "_BLOCK_CELLS", block)

    class Sampled:
        def __init__(self, answer):
            steps = functools.partial(sampling.sampled_shapley, answer, np.ones(4))
            self.run = lambda task: steps(np.zeros((100, 4)), 0)

    base, pair, end = Task().complete(Sampled(lambda x: 1 + 4 * x[:, 0] * x[:, 1] + x[:, 2]))
    assert (base, *pair, end) == approx([1, 2, 2, 1, 0, 6])
    _, triple, _ = Task().complete(Sampled(lambda x: 3 * x[:, :3].prod(axis=1)))
    assert triple == approx([1, 1, 1, 0], abs=0.2) and triple.sum() == approx(3)


def test_models_find_the_truths_contributions_and_give_idle_features_little():
    models = [{"kind": "bagging"}, {"kind": "boosting"}]
    report = finished(scene_of(PLANE, *models, probe=["x1=8", "x2=7", "x3=9", "x4=1"])).report()
    [truth] = report["extras"]["explain"]
    assert list(truth["contributions"].values()) == approx([9, -4, 0, 0], rel=0.05)
    assert truth["contributions"]["x3"] == 0 and truth["prediction"] == approx(10)
    for entry in report["panels"]["explain"]:
        assert list(entry["contributions"].values())[:2] == approx([9, -4], abs=1.2)
        assert list(entry["contributions"].values())[2:] == approx([0, 0], abs=0.25)
        assert entry["interval"][0] < entry["prediction"] < entry["interval"][1]


def test_the_sampled_base_of_a_rare_class_is_near_its_share():
    random = np.random.default_rng(0)
    x = np.column_stack([random.gamma(3, 300, 4000), random.normal(size=(4000, 2))])
    y = random.random(4000) < 1 / (1 + np.exp(10 - 0.004 * x[:, 0]))
    found = explained(table(x, y, classes=2), Linear(), 8, channel=1)
    assert found.base == approx(y.mean(), rel=0.2)


def test_sampling_refuses_data_that_is_too_wide(monkeypatch):
    monkeypatch.setattr(sampling, "MAX_SAMPLED_FEATURES", 3)
    dataset = load_dataset(scene_of(PLANE, {"kind": "tree"}).data, 0)
    with pytest.raises(NotApplicable, match="at most 3 features"):
        Task().complete(ExplainTruth(Query(dataset, 0, (1.0,) * 4, 0)))


@pytest.mark.parametrize("height", [14, 60])
def test_the_bars_lead_from_the_base_to_the_prediction_and_pool_the_small(height):
    scene = scene_of(PLANE | {"features": 30}, {"kind": "forest"}, row=4)
    found = finished(scene).numbers["explain"]
    plot, truth = found.figure(Look(load_theme(), 60, height)).layout.plots()
    entry, names = found["0"], [name for _, name in plot.y.ticks]
    rises, falls = ((it.right - it.left).sum() for it in plot.marks if isinstance(it, Bars))
    assert rises - falls == approx(entry["prediction"] - entry["base"])
    assert names[1].startswith(("x1 = ", "x2 = ")) and len(names) == {14: 5, 60: 14}[height]
    assert names[-2] == f"{30 - len(names) + 3} other features"
    assert (plot.x, truth.title) == (truth.x, "Truth")
    [actual] = [it for it in plot.marks if isinstance(it, Line) and it.dash == "dashed"]
    assert actual.x[0] == found.panel.dataset.train.y[3]


def drawn_for(offset, scale, height=30):
    x = np.random.default_rng(0).random((80, 6))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=offset + scale * x.sum(axis=1))
    scene = {"data": pasted(frame), "models": [{"kind": "tree"}], "panels": {"explain": {}}}
    return finished(validated(scene)).figure("explain", Look(load_theme(), 40, height))


def test_a_narrow_target_gets_the_digits_in_which_it_varies():
    figure = drawn_for(0.998, 1e-4)
    assert re.match(r"predicts 0\.998\d\d", next(figure.layout.plots()).subtitle)
    assert re.fullmatch(r"actual: 0\.998\d\d", figure.legend[-1].label)


def test_a_low_panel_gives_the_legends_room_to_the_bars():
    figure = drawn_for(0, 1, height=14)
    assert not figure.legend and "actual: " in next(figure.layout.plots()).subtitle
