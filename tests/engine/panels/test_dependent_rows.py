"""Tables on which a random split flatters every model, through each panel that gives an error."""

import numpy as np
import pytest

from engine.data.load import load_dataset
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.runtime.task import Task
from engine.scene.edits import validated
from engine.stats.fitted import FittedModel
from engine.wording import short
from tests.dependent_tables import pasted, patients, random_walk

FOREST = {"kind": "forest", "n_estimators": 30, "max_features": "none"}
PANELS = {
    "oob": {},
    "importance": {},
    "tuning": {"trials": 3},
    "tubes": {"repeats": 20},
    "mosaic": {"repeats": 20},
    "tradeoff": {"repeats": 10},
}


def reported(frame, panels, *models, **data):
    scene = {"data": pasted(frame, **data), "models": models or [FOREST], "panels": panels}
    return finished(validated(scene)).report()


def errors(report):
    """Every error on unseen rows that the first model has, at its full size."""
    found = {name: entries[0] for name, entries in report["panels"].items()}
    keys = {
        "oob": ("oob_error", "test_error"),
        "tuning": ("best_validation_error", "best_test_error"),
        "tubes": ("error", "full_error"),
        "mosaic": ("error", "full_error"),
        "tradeoff": ("error", "full_error"),
    }
    return {
        f"{name} {key}": np.array(found[name][key], float, ndmin=1)[-1]
        for name in keys
        for key in keys[name]
    }


def test_patients_with_random_labels_are_predicted_by_chance_in_every_panel():
    honest, flattered = (reported(patients(), PANELS, split=split) for split in ("auto", "random"))
    assert (honest["data"]["split"], flattered["data"]["split"]) == ("groups", "random")
    assert "patient_id" not in honest["data"]["features"]
    # Chance is an error rate of 0.5, and a Brier score of 0.25.
    assert all(0.2 < error < 0.8 for error in errors(honest).values()), errors(honest)
    assert all(error < 0.13 for error in errors(flattered).values()), errors(flattered)
    [honest_rises], [flattered_rises] = (it["panels"]["importance"] for it in (honest, flattered))
    for name, rise in honest_rises["permutation"].items():
        assert rise < 2 * honest_rises["permutation_se"][name]
    assert max(flattered_rises["permutation"].values()) > 0.05


def test_over_many_draws_of_patients_the_error_is_a_half():
    curves = [reported(patients(seed=seed), {"oob": {}})["panels"]["oob"][0] for seed in range(12)]
    for key in ("oob_error", "test_error"):
        assert np.mean([curve[key][-1] for curve in curves]) == pytest.approx(0.5, abs=0.1)


def test_library_models_report_no_leaking_error():
    models = [{"kind": "knn", "bags": 10}, {"kind": "sklearn_forest", "n_estimators": 10}]
    report = reported(patients(), {"oob": {}, "bootstrap": {}}, *models)
    bagged, forest = report["panels"]["oob"]
    assert bagged["oob_error"][-1] > 0.3 and forest["oob_error"][-1] is None
    assert any("draws rows, not groups" in note for note in report["notes"])
    drawn = [(it["groups"], it["draws"]) for it in report["panels"]["bootstrap"]]
    assert drawn == [(30, 30), (None, 180)]


def test_the_bootstrap_panel_shows_the_draws_that_the_trees_made():
    for model, split in ((FOREST, "auto"), (FOREST | {"class_weight": "balanced"}, "random")):
        frame = patients().assign(y=["ill"] * 36 + ["well"] * 204)
        scene = validated({"data": pasted(frame, split=split), "models": [model]})
        in_bag = FittedModel(Task(), load_dataset(scene.data, 0), scene.models[0], 0).in_bag()
        [shown] = reported(frame, {"bootstrap": {}}, model, split=split)["panels"]["bootstrap"]
        assert shown["share_in_bag"] == pytest.approx((in_bag > 0).mean(axis=1))
        assert shown["mean_share"] == pytest.approx(shown["expected_share"], abs=0.03)


def test_a_random_walk_is_scored_on_its_future_in_every_panel():
    honest, flattered = (reported(random_walk(), PANELS, split=it) for it in ("auto", "random"))
    high, low = errors(honest), errors(flattered)
    assert honest["data"]["split"] == "time" and np.isnan(high.pop("oob oob_error"))
    assert all(error > 2 * low[name] for name, error in high.items()), (high, low)
    assert high["oob test_error"] > 5 * low["oob test_error"]
    assert high["tubes error"] < 3 * high["oob test_error"]
    y = random_walk().y.to_numpy()
    past_means = [y[: min(row // 50 * 50, 300)].mean() for row in range(50, 400)]
    no_skill = honest["panels"]["tubes"][0]["no_skill_error"]
    assert no_skill == pytest.approx(np.mean((y[50:] - past_means) ** 2))
    assert honest["panels"]["tuning"][0]["scored_by"] == "cross_validation"
    honest_rise, flattered_rise = (
        it["panels"]["importance"][0]["permutation"]["date"] for it in (honest, flattered)
    )
    assert abs(honest_rise) < 1 < flattered_rise


@pytest.mark.parametrize("model", [FOREST, {"kind": "boosting"}, {"kind": "linear", "bags": 5}])
def test_no_unseen_prediction_changes_with_the_future(model):
    def unseen(frame):
        scene = validated({"data": pasted(frame), "models": [model]})
        dataset = load_dataset(scene.data, 0)
        return FittedModel(Task(), dataset, scene.models[0], 0).unseen_predictions()[:, 0]

    walk = random_walk()
    before, after = unseen(walk), unseen(walk.assign(y=walk.y + 50 * (walk.index >= 170)))
    np.testing.assert_array_equal(before[:171], after[:171])
    assert np.isfinite(before[50:]).all() and (before[250:] != after[250:]).all()


def test_with_nothing_held_out_a_withheld_oob_error_gives_way_to_folds():
    frame, model = patients().assign(y=["ill"] * 12 + ["well"] * 228), {"class_weight": "balanced"}
    scene = {"data": pasted(frame, split="random", holdout=0), "models": [FOREST | model]}
    scene = validated(scene | {"panels": {"oob": {}}})
    dataset, outcome = load_dataset(scene.data, 0), finished(scene)
    fitted = FittedModel(Task(), dataset, scene.models[0], 0)
    assert (fitted.in_bag()[:, :12] > 0).mean() > 0.99
    [curve], wrong = outcome.report()["panels"]["oob"], fitted.unseen_predictions().argmax(axis=1)
    assert curve["oob_error"][-1] is None
    assert curve["folds_error"] == pytest.approx(np.mean(wrong != dataset.train.y))
    [plot] = outcome.figure("oob", Look(load_theme())).layout.plots()
    assert any(getattr(mark, "label", "") == "Forest, by folds" for mark in plot.marks)


def test_under_a_split_by_time_no_skills_bar_is_scored_on_the_same_rows_as_the_models():
    panels = {"tubes": {"repeats": 2}, "oob": {}}
    outcome = finished(
        validated({"data": pasted(random_walk()), "models": [{"kind": "tree"}], "panels": panels})
    )
    *_, totals = outcome.figure("tubes", Look(load_theme(), 90, 45)).layout.plots()
    expected = outcome.report()["panels"]["oob"][0]["baseline_error"]
    assert totals.marks[-1].text.removeprefix("→ ").startswith(short(expected))
