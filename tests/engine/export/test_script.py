import ast
import csv
import importlib.util
import runpy
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest

from engine.data.dataset import TrainingSets
from engine.data.load import load_dataset
from engine.errors import InputError
from engine.export.render import render
from engine.export.script import scene_script
from engine.learners.registry import learner_for
from engine.runtime.task import Stop
from engine.scene.adapted_models import OptionalBooster
from engine.scene.data import Data
from engine.scene.data.generated import GeneratedData, SignalData
from engine.scene.edits import validated
from engine.scene.scene import AnyModel
from tests.dependent_tables import pasted, patients

GENERATORS = [kind for kind in get_args(Data) if issubclass(kind, GeneratedData)]
DECOYS = {"noise_columns": 2, "near_copy": True, "decoy_levels": 4, "flipped": 0.2}
DECOYS |= {"class_share": 0.1}
OWN_DRAWS = {"tree", "bagging", "forest", "extra_trees", "boosting"}


@pytest.fixture
def run(tmp_path, capsys):
    """Export and run a scene's script. Gives its variables, and its errors for each model."""

    def run(scene):
        render(scene, tmp_path / "scene.py")
        variables = runpy.run_path(str(tmp_path / "scene.py"))
        lines = [line for line in capsys.readouterr().out.splitlines() if " error: " in line]
        errors = [float(line.split(": ")[1]) for line in lines]
        return variables, np.reshape(errors, (len(variables["models"]), -1))

    return run


def own_errors(scene):
    data = load_dataset(scene.data, scene.seed)
    parts = [rows for rows in (data.train, data.test) if len(rows.y)]

    def error(answers, y):
        return (
            (answers.argmax(1) != y).mean() if data.classes else ((answers[:, 0] - y) ** 2).mean()
        )

    def errors(model):
        learner, sets = learner_for(model, data, scene.seed), TrainingSets.of(data.train)
        return [error(learner.predict(sets, Stop(), rows.x)[0][0], rows.y) for rows in parts]

    return np.array([errors(model) for model in scene.models])


def write_table(path, names=("size", "colour", "day", "y"), colours=("blue", "green", "red")):
    random = np.random.default_rng(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow([*names, "label"])
        for row in range(240):
            size, colour = random.normal(), random.integers(3)
            y = 2 * size + colour + random.normal()
            cells = [f"{size:.4f}".replace(".", ","), colours[colour], f"2024-03-{row % 28 + 1:02}"]
            cells[row % 2] = cells[row % 2] if row % 11 else "?"
            writer.writerow([*cells, f"{y:.4f}".replace(".", ","), colours[np.digitize(y, [0, 2])]])
    return {"kind": "table", "path": str(path)}


@pytest.mark.parametrize("modified", [False, True])
@pytest.mark.parametrize("kind", GENERATORS, ids=lambda kind: kind().kind)
def test_a_generators_script_draws_the_very_same_rows(kind, modified, run):
    data = {"kind": kind().kind, "samples": 50} | (DECOYS if modified else {})
    if modified and issubclass(kind, SignalData):
        task = "classification" if kind().task == "regression" else "regression"
        data |= {"task": task, "correlation": 0.5, "noise_growth": 0.6, "outliers": 0.1}
    scene = validated({"seed": 5, "data": data, "models": [{"kind": "ridge"}]})
    variables, errors = run(scene)
    dataset = load_dataset(scene.data, scene.seed)
    for name, rows in (("train", dataset.train), ("test", dataset.test)):
        drawn = np.column_stack([variables[f"X_{name}"], variables[f"y_{name}"]])
        # Our normal quantiles have five decimals, so now and then a taxi's ride rounds otherwise.
        same = np.isclose(drawn, np.column_stack([rows.x, rows.y]), atol=1e-4)
        assert same.all() or (kind().kind == "taxi" and same.mean(axis=0).min() > 0.9)
    assert errors == pytest.approx(own_errors(scene), rel=1e-3, abs=0.003)


@pytest.mark.parametrize(
    "data",
    [
        {"formula": "3sin(x1) + x2² if x3 > 0 else 2", "inputs": "normal", "correlation": 0.3},
        {"formula": "7", "low": -3, "high": -1},
        {"kind": "points"},
        {"kind": "points", "holdout": 0.3},
        {
            "kind": "points",
            "features": 2,
            "task": "classification",
            "points": "1 1 0, 2 3 1, 5 1 0",
        },
        {"kind": "table", "bundled": "wine", "holdout": 0},
    ],
)
def test_other_data_gives_the_same_errors(data, run):
    scene = validated({"data": data, "models": [{"kind": "linear"}, {"kind": "knn"}]})
    assert run(scene)[1] == pytest.approx(own_errors(scene), rel=1e-5, abs=1e-9)


@pytest.mark.parametrize("target", ["y", "label"])
@pytest.mark.parametrize("kind", get_args(AnyModel), ids=lambda kind: kind().kind)
def test_every_model_scores_as_in_the_app_on_an_untidy_table(kind, target, run, tmp_path):
    if issubclass(kind, OptionalBooster) and not importlib.util.find_spec(kind().kind):
        pytest.skip(f"{kind.title} is optional")
    data = write_table(tmp_path / "table.csv") | {"target": target}
    data["ignore"] = ["label" if target == "y" else "y"]
    chosen = {"n_estimators": 25, "min_samples_leaf": 10, "alpha": 0.1}
    model = {name: chosen[name] for name in chosen if name in kind.model_fields}
    scene = validated({"data": data, "models": [{"kind": kind().kind, **model}]})
    is_ours = kind().kind in OWN_DRAWS or kind().kind == "adaboost"
    tolerance = 0.4 if is_ours else 1e-4
    assert run(scene)[1] == pytest.approx(own_errors(scene), rel=tolerance)


def test_our_trees_match_where_nothing_is_random(run):
    models = [{"kind": "tree", "max_depth": 3}, {"kind": "boosting", "max_depth": "none"}]
    models += [{"kind": "boosting", "loss": "huber"}]
    models += [{"kind": "boosting", "loss": "absolute_error", "max_depth": 1, "n_estimators": 5}]
    scene = validated({"data": {"samples": 40}, "models": models})
    assert run(scene)[1] == pytest.approx(own_errors(scene), rel=1e-3)


def test_bagged_and_subsampled_models_come_close(run):
    models = [
        {"kind": "knn", "bags": 30},
        {"kind": "forest", "n_estimators": 30, "bootstrap": False, "max_samples": 0.5},
        {"kind": "extra_trees", "n_estimators": 30, "max_samples": 100},
    ]
    scene = validated({"data": {"samples": 200}, "models": models})
    assert run(scene)[1] == pytest.approx(own_errors(scene), rel=0.15)


@pytest.mark.parametrize(
    "kind",
    [kind for kind in get_args(AnyModel) if "class_weight" in kind.model_fields],
    ids=lambda kind: kind().kind,
)
def test_balanced_models_score_as_in_the_app(kind, run):
    if issubclass(kind, OptionalBooster) and not importlib.util.find_spec(kind().kind):
        pytest.skip(f"{kind.title} is optional")
    data = {"kind": "blobs", "samples": 600, "noise": 1, "class_share": 0.04, "decoy_levels": 2}
    chosen = {"n_estimators": 20, "max_depth": 3, "num_leaves": 4}
    model = {name: chosen[name] for name in chosen if name in kind.model_fields}
    model |= {"kind": kind().kind, "class_weight": "balanced"}
    scene = validated({"data": data, "models": [model]})
    tolerance = 0.25 if kind().kind in OWN_DRAWS - {"tree", "boosting"} else 1e-4
    assert run(scene)[1] == pytest.approx(own_errors(scene), rel=tolerance, abs=0.002)
    assert "alanced" in scene_script(scene)


def test_a_training_set_of_one_class_is_predicted_everywhere(run):
    models = [{"kind": kind} for kind in ("boosting", "sklearn_boosting", "linear", "svm", "tree")]
    data = {"kind": "moons", "samples": 5, "class_share": 0.02}
    scene = validated({"data": data, "models": models})
    assert not load_dataset(scene.data, scene.seed).train.y.any()
    assert run(scene)[1] == pytest.approx(own_errors(scene))


def test_xgboost_runs_on_a_training_set_that_lacks_a_class(run):
    pytest.importorskip("xgboost")
    data = {"kind": "blobs", "classes": 8, "samples": 12}
    scene = validated({"data": data, "models": [{"kind": "xgboost", "n_estimators": 5}]})
    assert np.diff(np.unique(load_dataset(scene.data, scene.seed).train.y)).max() > 1
    assert run(scene)[1] == pytest.approx(own_errors(scene), rel=1e-4)


def test_a_model_that_the_app_refuses_has_no_script():
    model = {"kind": "sklearn_forest", "bootstrap": False, "max_samples": 0.5, "name": "Theirs"}
    with pytest.raises(InputError, match=r"Theirs: .* cannot subsample without bootstrap"):
        scene_script(validated({"models": [model]}))


def test_users_text_stays_text(run, tmp_path):
    odd = "\"\"\"'''\nraise SystemExit  # {x} \\"
    names, colours = ("=1+1", "cost_$_per_$", "<b>x</b>", "y"), ("=2+2", "a');exit(3)#", 'z"""')
    data = write_table(tmp_path / "table.csv", names, colours) | {"target": "label"}
    model = {"kind": "linear", "name": odd}
    scene = validated({"title": odd, "about": odd, "data": data, "models": [model]})
    variables, errors = run(scene)
    assert list(variables["models"]) == [odd]
    assert errors == pytest.approx(own_errors(scene), abs=0.02)
    script = scene_script(scene)
    assert not any(isinstance(node, ast.Raise) for node in ast.walk(ast.parse(script)))
    assert tmp_path.name not in script
    with (tmp_path / "scene.rows.csv").open(newline="", encoding="utf-8") as file:
        assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)


def test_the_script_is_short_and_stands_alone(tmp_path):
    render(validated({}), tmp_path / "scene.py")
    text = (tmp_path / "scene.py").read_text("utf-8")
    done = subprocess.run(
        [sys.executable, "scene.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stderr, done.stdout.count("test error")) == ("", 2)
    assert len(text.splitlines()) < 70
    assert "engine" not in text


def test_an_empty_painting_has_no_script():
    with pytest.raises(InputError, match="Paint"):
        scene_script(validated({"data": {"kind": "points", "points": ""}}))


COUNTS_AND_SHARES = {
    "min_samples_leaf": [1.0, 0.999, 0.3, 1000],
    "min_samples_split": [1.0, 0.5, 1000],
    "max_features": [1.0, 50],
    "max_samples": [1.0, 0.5, 61],
}


@pytest.mark.parametrize(
    "model",
    [
        {"kind": "tree", "max_depth": 3},
        {"kind": "boosting", "n_estimators": 10},
        {"kind": "sklearn_tree", "max_depth": 3, "bags": 60},
        {"kind": "forest", "max_depth": 3, "n_estimators": 60},
        {"kind": "forest", "max_depth": 3, "max_samples": 0.9, "bootstrap": False},
    ],
    ids=lambda model: model["kind"],
)
def test_counts_and_shares_mean_in_the_script_what_they_do_in_the_app(model, run):
    known = type(validated({"models": [model]}).models[0]).model_fields
    models = [
        model | {name: value}
        for name, values in COUNTS_AND_SHARES.items()
        if name in known
        for value in values
    ]
    scene = validated({"data": {"samples": 60, "formula": "x", "noise": 1}, "models": models})
    tolerance = 1e-3 if model["kind"] in ("tree", "boosting") else 0.2
    assert run(scene)[1] == pytest.approx(own_errors(scene), rel=tolerance)


def test_lightgbm_with_leaves_of_one_row_tells_every_row_apart(run):
    pytest.importorskip("lightgbm")
    model = {"kind": "lightgbm", "min_child_samples": 1}
    scene = validated({"data": {"samples": 10}, "models": [model]})
    data = load_dataset(scene.data, scene.seed)
    learner = learner_for(scene.models[0], data, scene.seed)
    assert len(np.unique(learner.predict(TrainingSets.of(data.train), Stop(), data.train.x))) == 10
    assert run(scene)[1] == pytest.approx(own_errors(scene), rel=1e-3)


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_a_script_holds_out_and_draws_whole_groups(run, task):
    frame = patients(400, 3).assign(side=["left", "right", "left"] * 400)
    frame["y"] = frame.a + (frame.y == "ill") if task == "regression" else frame.a + frame.b > 0
    forests = [{"max_samples": 0.05}, {"class_weight": "balanced"}]
    models = [{"kind": "forest", "n_estimators": 30} | given for given in forests]
    scene = validated({"data": pasted(frame), "models": [*models, {"kind": "linear", "bags": 20}]})
    variables, errors = run(scene)
    groups, held_out = variables["groups"], variables["held_out"]
    assert groups[held_out].nunique() == 100 and not set(groups[held_out]) & set(groups[~held_out])
    assert {type(model[-1]).__name__ for model in variables["models"].values()} == {"GroupBagging"}
    assert errors == pytest.approx(own_errors(scene), rel=0.25, abs=0.06)
