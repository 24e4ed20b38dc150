"""Every panel with every kind of model, task and data, and with data that teaches nothing."""

import numpy as np
import pytest

from engine.errors import InputError
from engine.runtime.outcome import finished
from engine.runtime.report import report_text
from engine.runtime.scheduler import Scheduler
from engine.scene.edits import validated
from engine.scene.kinds import DATA_KINDS, MODEL_KINDS
from engine.scene.panels import PANELS
from tests.fitting import numbers
from tests.trying import ends, faults, model, panel, pasted, tiny, untidy

ALL_PANELS = {name: panel(name)[name] for name in PANELS}
MODELS = [model(kind) for kind in MODEL_KINDS]
MODELS += [model("linear", bags=3), model("sklearn_forest", bootstrap=False)]
FORMULA = {"formula": "3*sin(x1) + x2", "samples": 12}
A, B, Y = np.random.default_rng(0).uniform(size=(3, 20))
CLASSES = {"task": "classification"}
SOURCES = {
    **{name: tiny(kind, kind=name) for name, kind in DATA_KINDS.items() if name != "table"},
    "formula of classes": FORMULA | CLASSES,
    "sketch of classes": {"kind": "sketch"} | CLASSES,
    "painted classes": {"kind": "points", "features": 2} | CLASSES,
    **{f"table of {target}": untidy(target) for target in ("price", "sold", "grade")},
}
DEGENERATE = {
    "two rows": pasted("y", a=A[:2], b=B[:2], y=Y[:2]),
    "two rows of eight classes": {"kind": "blobs", "samples": 2, "classes": 8},
    "constant target": pasted("y", a=A, b=B, y=[1234.567] * 20),
    "constant features": pasted("y", a=[0] * 20, b=["k"] * 20, y=Y) | {"keep": ["a", "b"]},
    "missing feature": pasted("y", a=[None] * 19 + [1.5], b=B, y=Y) | {"keep": ["a"]},
    "one class": FORMULA | CLASSES | {"threshold": 1e9},
    "no noise or signal": {"formula": "0", "noise": 0, "features": 2},
    "huge": pasted("y", a=A * 1e60, b=B * -1e60, y=Y * 1e60),
    "tiny": pasted("y", a=A * 1e-300, b=B * 1e-310, y=Y * 1e-300),
    "nothing held out": untidy("grade") | {"holdout": 0},
    "awkward names": pasted(
        "=1+1", **{"<b>x</b>": A, "cost_$_per_$": B, "=1+1": ["$a_^$", "{0}%s"] * 10}
    ),
    "nothing painted": {"kind": "points", "points": ""},
}


@pytest.mark.parametrize(("place", "source"), list(enumerate(SOURCES)))
def test_every_source_in_every_panel_with_a_share_of_the_models(place, source):
    models = MODELS[place % 10 :: 10]
    assert not faults(SOURCES[source], [model("forest"), *models], ALL_PANELS, paint=place < 2)


NOTES = [
    {"kind": "arrow", "x": [1, 3], "y": [0.2, 0.8], "text": "*Here*"},
    {"kind": "label", "x": "2024-03-01", "y": "size +0.25", "text": "$x^2$"},
    {"kind": "highlight", "x": [-1e300, 1e300]},
    {"kind": "highlight", "y": [0, 0]},
]
TWINS = {
    "classes beside numbers": (FORMULA, {"data": {"kind": "blobs", "samples": 20}}),
    "a table beside a formula": (untidy("grade"), {"data": FORMULA | {"kind": "formula"}}),
    "another model": (untidy("price"), {"models.0": model("knn"), "seed": 1}),
}


@pytest.mark.parametrize("name", PANELS)
@pytest.mark.parametrize("twins", TWINS)
def test_a_panel_beside_its_changed_twin_with_rows_selected_notes_and_a_pin(twins, name):
    (data, changes), [own] = TWINS[twins], panel(name, annotations=NOTES).values()
    panels = {name: own, "twin": own | {"kind": name, "changes": changes}}
    view = {"selection": "3, 1, 8-11", "layout": {"down": ["twin", name], "sizes": [2, 3]}}
    view |= {"lettered": True, "pinned": {"seed": 2}}
    assert not faults(data, [model("forest")], panels, view=view)


@pytest.mark.parametrize("name", DEGENERATE)
def test_data_that_teaches_little(name):
    assert not faults(DEGENERATE[name], [model("forest"), model("boosting")], ALL_PANELS)


@pytest.mark.parametrize("name", DEGENERATE)
def test_adaboost_on_data_that_teaches_little(name):
    models, paints = (
        [model("adaboost"), model("adaboost", bags=2)],
        "class" in name or "out" in name,
    )
    assert not faults(DEGENERATE[name], models, ALL_PANELS, paint=paints or name == "two rows")


def test_no_kind_of_model_can_learn_a_coin_flip():
    data = {"formula": "0", "features": 2, "samples": 200} | CLASSES
    for entry in numbers("oob", data, *MODELS):
        if entry["trees"]:  # An optional package may be absent.
            assert entry["test_error"][-1] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("columns", [{"a": A * 1e300, "y": Y}, {"a": A, "y": Y * 1e100}])
def test_values_that_would_overflow_are_refused(columns):
    with pytest.raises(InputError, match=r"beyond ±1e\+60"):
        faults(pasted("y", **columns), [model("tree")], panel("oob"))


@pytest.mark.parametrize("name", PANELS)
def test_a_panels_settings_at_both_ends_of_their_ranges(name):
    for key, value in ends(PANELS[name]):
        is_slow = key in ("repeats", "trials", "steps", "count") and value > 2
        if key == "row" and value > 2:
            with pytest.raises(InputError, match="cannot be followed"):
                faults(FORMULA, [model("forest")], panel(name, row=value))
        elif not is_slow:
            assert not faults(FORMULA, [model("forest")], panel(name, **{key: value})), (key, value)


@pytest.mark.parametrize("kind", ["forest", "boosting"])
def test_a_models_settings_at_both_ends_of_their_ranges(kind):
    panels = panel("oob") | panel("importance") | panel("tree")
    for key, value in ends(MODEL_KINDS[kind]):
        if key not in ("criterion", "hidden"):
            assert not faults(FORMULA, [model(kind, **{key: value})], panels), (key, value)


@pytest.mark.parametrize("name", ["tubes", "mosaic", "growth"])
def test_the_view_may_reach_where_the_truth_is_undefined(name):
    data = {"formula": "log(x1) + x2", "low": 1}
    assert not faults(data, [model("forest")], panel(name, reach=2), paint=True)


def test_the_first_trees_may_leave_no_row_out():
    assert not faults({"samples": 2}, [model("forest", max_samples=5)], panel("oob"), paint=True)


@pytest.mark.parametrize("kind", ["forest", "sklearn_tree"])
def test_a_criterion_for_the_other_task_blames_its_own_key(kind):
    with pytest.raises(InputError) as refusal:
        faults(FORMULA, [model("tree"), model(kind, criterion="gini")], panel("oob"))
    assert refusal.value.key == "models.1.criterion"


@pytest.mark.parametrize("data", [FORMULA, untidy("grade")], ids=["formula", "table"])
def test_every_panel_gives_the_same_bytes_on_any_number_of_threads(data):
    models = [{"kind": "forest", "n_estimators": 40}, model("boosting"), model("linear", bags=5)]
    repeated = {name: {"repeats": 40} for name, it in ALL_PANELS.items() if "repeats" in it}
    panels = {name: it | repeated.get(name, {}) for name, it in ALL_PANELS.items()}
    scene, reports = validated({"data": data, "models": models, "panels": panels}), set()
    for threads in (1, 2, 8):
        scheduler = Scheduler(threads)
        reports.add(report_text(finished(scene, scheduler=scheduler).report()))
        scheduler.close()
    assert len(reports) == 1
