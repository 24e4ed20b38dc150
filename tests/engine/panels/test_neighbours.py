"""A forest's weights on the training rows give its prediction, and are drawn where the rows are."""

import numpy as np
import pytest
from pytest import approx
from sklearn.tree import DecisionTreeRegressor

from engine.data.load import load_dataset
from engine.learners.grown import GrownLearner
from engine.panels.neighbours import study
from engine.panels.neighbours.figure import PANEL
from engine.plotting.marks import Points
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.runtime.task import Task
from engine.scene.edits import changed, validated
from engine.stats.fitted import FittedModel
from tests.dependent_tables import pasted, patients
from tests.fitting import first_panel, numbers
from tests.trying import untidy

WAVE = {"formula": "3*sin(x) + x", "samples": 200}
DATA = {
    "line": WAVE,
    "many features": {"formula": "x1 * x2", "features": 6, "samples": 80},
    "classes": {"kind": "blobs", "classes": 4, "samples": 90},
    "untidy numbers": untidy("price"),
    "untidy classes": untidy("grade"),
    "groups": pasted(patients().iloc[:200], split="groups", group="patient_id"),
}
MODELS = [
    {"kind": "tree", "min_samples_leaf": 5},
    {"kind": "tree", "max_depth": 2, "class_weight": "balanced"},
    {"kind": "tree", "ccp_alpha": 0.03},
    {"kind": "bagging"},
    {"kind": "forest", "min_samples_leaf": 7, "class_weight": "balanced"},
    {"kind": "forest", "max_leaf_nodes": 4, "bootstrap": False, "max_samples": 0.5},
    {"kind": "extra_trees", "max_depth": 3, "class_weight": "balanced"},
]


def scene_of(data, *models, **settings):
    return validated({"data": data, "models": models, "panels": {"neighbours": settings}})


@pytest.mark.parametrize("name", DATA)
@pytest.mark.parametrize("row", [None, 4, 8])
def test_the_weights_reproduce_the_prediction(name, row):
    scene = scene_of(DATA[name], *MODELS, row=row)
    dataset = load_dataset(scene.data, scene.seed)
    targets = dict(zip(map(str, dataset.row_numbers), dataset.train.y, strict=False))
    point = np.array([PANEL.study(first_panel(scene, dataset), scene.models[0]).point])
    entries = finished(scene).report()["panels"]["neighbours"]
    for model, entry in zip(scene.models, entries, strict=True):
        [[expected]] = FittedModel(Task(), dataset, model, scene.seed).predict(point)
        weights = np.array(list(entry["weights"].values()))
        y = np.array([targets[number] for number in entry["weights"]])
        assert weights.min() > 0 and weights.sum() == approx(1, abs=1e-12)
        assert entry["effective_rows"] == approx(1 / (weights @ weights))
        if dataset.classes:
            shares = np.bincount(y.astype(int), weights, dataset.outputs)
            # The grower holds class weights in single precision.
            assert shares == approx(expected, abs=1e-11 if model.class_weight == "none" else 1e-7)
            assert list(entry["probabilities"].values()) == approx(expected, abs=1e-11)
        else:
            assert [weights @ y, entry["prediction"]] == approx([expected[0]] * 2, abs=1e-11)


def test_a_tree_is_a_box_round_scikit_learns_leaf():
    scene = scene_of(WAVE, {"kind": "tree", "min_samples_leaf": 9}, probe="x=4")
    panel = first_panel(scene)
    found, train = Task().complete(PANEL.study(panel, scene.models[0])), panel.dataset.train
    tree = DecisionTreeRegressor(min_samples_leaf=9).fit(train.x, train.y)
    [leaf] = tree.apply([[4]])
    assert list(found.rows) == list(np.flatnonzero(tree.apply(train.x) == leaf))
    assert found.effective_rows == approx(len(found.rows))
    assert found.same_leaf == approx(1.0 * (tree.apply(found.backdrop.grid.points()) == leaf))
    assert found.widths == approx({"x": train.x[found.rows].std()})


def test_a_rows_own_weight_is_its_chance_of_being_drawn():
    [entry] = numbers("neighbours", WAVE, {"kind": "bagging", "n_estimators": 2000}, row=17)
    assert entry["own_weight"] == entry["weights"]["17"] == approx(0.633, abs=0.04)


@pytest.mark.parametrize("kept", [0, 10**6])
def test_a_move_of_the_probe_fits_nothing(monkeypatch, kept):
    monkeypatch.setattr(study, "_KEPT_LEAVES", kept)
    here = scene_of(WAVE, {"kind": "forest", "n_estimators": 300}, probe="x=2")
    there, task = changed(here, {"panels.neighbours.probe": "x=7"}), Task()
    first, second = (PANEL.study(first_panel(it), it.models[0]) for it in (here, there))
    afresh = Task().complete(second).numbers()
    task.complete(first)
    monkeypatch.delattr(GrownLearner, "_grow")
    assert task.complete(second).numbers() == afresh


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ({"kind": "boosting"}, "adds up corrections"),
        ({"kind": "forest", "voting": "majority"}, "count of votes"),
        ({"kind": "linear"}, "Only Tree, Bagging"),
    ],
)
def test_other_models_say_why_they_have_no_weights(model, reason):
    outcome = finished(scene_of(DATA["classes"], {"kind": "tree"}, model))
    tree, other = outcome.report()["panels"]["neighbours"]
    assert tree["weights"] and other["weights"] is None
    assert reason in outcome.numbers["neighbours"].figure(Look(load_theme())).note


def test_rows_can_be_found_by_number_and_the_heaviest_is_largest():
    outcome = finished(scene_of(untidy("price"), {"kind": "forest"}, view="line", across="size"))
    found = outcome.numbers["neighbours"]
    plot, dataset = next(found.figure(Look(load_theme())).layout.plots()), found.panel.dataset
    assert list(plot.rows.numbers) == list(dataset.row_numbers[: dataset.training_rows])
    np.testing.assert_array_equal(plot.rows.y, dataset.train.y)
    [swollen] = [it for it in plot.marks if isinstance(it, Points) and np.ndim(it.size)]
    heaviest = int(max(weights := found["0"]["weights"], key=weights.get))
    assert swollen.y[swollen.size.argmax()] == plot.rows.y[plot.rows.numbers == heaviest]


def test_a_table_of_hundreds_of_classes_has_neighbours(tmp_path):
    path = tmp_path / "many.csv"
    path.write_text(
        "a,b,y\n" + "".join(f"{n * 0.37 % 9},{n**0.5},c{n % 300}\n" for n in range(900))
    )
    models, data = [{"kind": "forest", "n_estimators": 3}], {"path": str(path), "target": "y"}
    outcome = finished(validated({"data": data, "models": models, "panels": {"neighbours": {}}}))
    [found] = outcome.report()["panels"]["neighbours"]
    assert sum(found["weights"].values()) == pytest.approx(1)
