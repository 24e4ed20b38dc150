"""Comparing a scene with what a released version understood it to be."""

import json
from pathlib import Path

import numpy as np
import pytest

from engine.data.load import load_dataset
from engine.markup import plain_text
from engine.scene.edits import value_at
from engine.scene.panel_settings import USUAL_REPEATS
from engine.scene.steps import at_step

FOLDER = Path(__file__).resolve().parent / "released" / "format1"


def meaning_of(name):
    return json.loads((FOLDER / "meanings" / f"{name}.json").read_text("utf-8"))


def as_json(values):
    """As text, which tells the count 1 from the share 1.0."""
    return {key: json.dumps(value) for key, value in values.items()}


def check_view(scene, meant):
    assert (len(scene.models), list(scene.panels)) == (meant["models"], meant["panels"])
    found = {key: value_at(scene, key) for key in meant["settings"]}
    if found.get("data.path"):
        found["data.path"] = Path(found["data.path"]).relative_to(FOLDER).as_posix()
    if found.get("panels.tubes.others") == "auto" and scene.data.kind != "table":
        found["panels.tubes.others"] = "median"  # What it resolves to, in a file of no format.
    if found.get("panels.tubes.repeats") == "auto" and scene.data.kind != "table":
        found["panels.tubes.repeats"] = USUAL_REPEATS
    assert as_json(found) == as_json(meant["settings"])
    if "rows" in meant:
        check_rows(scene, meant["rows"])


def check_rows(scene, meant):
    dataset = load_dataset(scene.data, scene.seed)
    is_fixed = scene.data.kind in ("table", "points")
    parts = [dataset.train, dataset.test] if is_fixed else [dataset.train]
    cells = np.vstack([np.column_stack([part.x, part.y]) for part in parts])
    assert {
        "count": len(cells),
        "target": dataset.target,
        "classes": list(dataset.classes),
        "features": {column.name: column.kind for column in dataset.columns},
        "sums": pytest.approx(np.nansum(cells, axis=0).tolist(), rel=1e-8, abs=1e-9),
    } == meant


def check_steps(scene, meant):
    assert (scene.title, scene.about) == (meant["title"], meant["about"])
    for index, (step, meant_step) in enumerate(zip(scene.steps, meant["steps"], strict=True)):
        words = {key: value for key, value in meant_step.items() if key != "view"}
        # Texts are markup now, which must show what was typed then.
        shown = {key: plain_text(getattr(step, key)) for key in ("title", "caption", "question")}
        assert as_json({key: shown.get(key, getattr(step, key)) for key in words}) == as_json(words)
        check_view(at_step(scene, index), meant_step["view"])


def check_whole(scene, meant):
    assert scene.shown_step == meant["shown_step"]
    check_view(scene, meant["view"])
    check_steps(scene, meant)
