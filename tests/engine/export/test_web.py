"""What goes into a web page, and what stays out."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from engine.errors import InputError
from engine.export.formats import png_bytes
from engine.export.options import ExportOptions
from engine.export.pages import compose, page_for
from engine.export.render import export
from engine.export.request import Request
from engine.export.web import plan
from engine.export.web.pictures import steadied
from engine.export.web.stamping import stamped
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.runtime.pool import THREADS_VARIABLE
from engine.runtime.task import Cancelled, Stop
from engine.scene.edits import changed
from engine.scene.steps import at_step
from main import run
from tests.web_lesson import LEAF, LESSON, NOISE, lesson_in, page_bytes, values_of

VIEW = at_step(LESSON, 0)


def one_step(view, seconds=8, **step):
    said = []
    content = page_bytes(changed(view, {"steps": [step]}), seconds, warn=said.append)
    return lesson_in(content)["steps"][0], said


def test_a_page_has_no_notes_and_is_the_same_on_any_number_of_threads(monkeypatch):
    content = page_bytes()
    assert b"Whisper" not in content
    assert b"default-src 'none'" in content
    monkeypatch.setenv(THREADS_VARIABLE, "1")
    assert page_bytes() == content


def test_a_worksheet_has_no_answers_in_its_source():
    content = page_bytes(worksheet=True)
    for answer in (b"Calmer", b"average noise", b"bargain", b"Middling", b"Whisper"):
        assert answer not in content
    asked = lesson_in(content)["steps"][1]
    assert [slide["right"] for slide in asked["slides"]] == [None]
    assert [state["pictures"] for state in asked["states"]] == [[]]


def test_a_worksheet_neither_marks_nor_hints_at_the_values_that_meet_a_goal():
    exercise = lesson_in(page_bytes(worksheet=True))["steps"][2]
    goals = [goal for state in exercise["states"] for goal in state["goals"]]
    errors = [float(goal.pop("text").removeprefix("error under 6: now ")) for goal in goals]
    assert min(errors) < 6 < errors[0]
    assert not any(goals)
    places = [state["at"] for state in exercise["states"]]
    assert places == sorted(places)


def test_a_worksheets_exercise_on_an_answers_view_has_its_slider_but_no_picture():
    lesson = changed(LESSON, {"steps.2.changes": {LEAF: 10}})
    exercise = lesson_in(page_bytes(lesson, worksheet=True))["steps"][2]
    assert len(exercise["states"]) > 2
    assert not any(state["pictures"] for state in exercise["states"])


def test_panels_behind_a_maximised_one_take_nothing_from_its_sliders():
    lone = changed(VIEW, {"data.features": 2})
    crowded = changed(lone, {"panels.mosaic": {"repeats": 500}, "maximised": "tubes"})
    alone, behind = (one_step(view, controls=[NOISE])[0] for view in (lone, crowded))
    assert values_of(alone) == values_of(behind) != [("2",)]


def test_a_panel_behind_a_maximised_one_still_gives_its_numbers():
    view = changed(
        VIEW, {"data.features": 2, "panels.mosaic": {"repeats": 4}, "maximised": "tubes"}
    )
    error = finished(view).numbers["mosaic"]["0"]["error"]
    content = page_bytes(changed(view, {"steps": [{"caption": "It is {mosaic.0.error:.3f}"}]}))
    assert f"It is {error:.3f}".encode() in content


def test_one_step_brings_its_evidence_but_not_that_steps_words():
    content = page_bytes(handout=False, step=1)
    asked, evidence = lesson_in(content)["steps"]
    assert asked["slides"][0]["picture"] == evidence["index"] == 0
    assert evidence["states"][0]["pictures"] != asked["states"][0]["pictures"]
    assert b"At noise" not in content


def test_the_command_gives_a_scene_its_main_sliders_and_shows_progress(
    tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(plan, "SECONDS", 4)
    scene, page = tmp_path / "scene.toml", tmp_path / "x.HTML"
    scene.write_text('models = [{kind = "tree"}]\n[panels.tubes]\nrepeats = 10\n')
    assert run(["render", str(scene), "-o", str(page)]) == 0
    [step] = lesson_in(page.read_bytes())["steps"]
    assert [it["label"] for it in step["controls"]] == ["Samples", "Noise", "Depth"]
    assert all(len(it["values"]) > 1 for it in step["controls"])
    count = len(step["states"])
    assert capsys.readouterr().err.endswith(f"{count} of {count} pictures\n")


def test_a_step_with_no_panels_has_nothing_to_slide_through():
    step, _ = one_step(changed(VIEW, {"panels": {}}), controls=[NOISE, LEAF])
    assert values_of(step) == [()]


def test_a_goal_that_one_stop_alone_meets_is_on_the_ladder():
    goals = [
        {"number": LEAF, "comparison": "over", "value": 12},
        {"number": LEAF, "comparison": "under", "value": 14},
    ]
    step, said = one_step(VIEW, 1, goals=goals, controls=[LEAF])
    met = [all(goal["met"] for goal in state["goals"]) for state in step["states"]]
    assert [values for values, is_met in zip(values_of(step), met, strict=True) if is_met] == [
        ("13",)
    ]
    assert not said


def test_a_goal_out_of_reach_is_said_to_be():
    goals = [{"number": "tubes.0.error", "value": 0.1}]
    step, said = one_step(VIEW, goals=goals, controls=["panels.tubes.truth"])
    assert step["unmet"]
    assert said == ["Step 1: No values of its controls were found that meet its goals."]


def test_no_slider_names_a_tree_or_a_node_that_is_not_there():
    forest = {"models": [{"kind": "forest", "n_estimators": 6, "max_depth": 2}]}
    view = changed(VIEW, forest | {"panels": {"splits": {"tree": 5, "node": 6}}})
    step, _ = one_step(view, controls=["panels.splits.tree", "models.0.n_estimators"])
    assert len(step["states"]) > 2
    assert all(int(tree) <= int(trees) for tree, trees in values_of(step))
    step, _ = one_step(view, controls=["panels.splits.node", "models.0.max_depth"])
    assert len(step["states"]) > 2
    for node, depth in values_of(step):
        assert depth == "none" or int(node) < 2 ** (int(depth) + 1)


def test_a_steps_own_value_is_a_rung_though_no_slider_stops_there():
    view = changed(VIEW, {NOISE: 1.234, "models.0.max_features": "sqrt"})
    step, _ = one_step(view, 2, controls=[NOISE, "models.0.max_features"])
    assert values_of(step)[0] == ("1.234", "sqrt")
    noises = list(map(float, step["controls"][0]["values"]))
    assert noises == sorted(noises)


def test_axes_hold_still_unless_that_would_squash_a_picture():
    pages = [page_for(Request(changed(VIEW, {NOISE: noise}))) for noise in (2, 0.5, 2.2, 90)]

    def ranges(pages):
        plots = (next(page.panels["tubes"](Look(load_theme())).layout.plots()) for page in pages)
        return [(plot.y.low, plot.y.high) for plot in plots]

    before, after = ranges(pages), ranges(steadied(pages))
    assert before[0] != before[1]
    assert after[0] == after[1] == after[2]
    assert after[3] == before[3]


def test_stamped_labels_give_the_picture_that_a_png_has():
    page, options = page_for(Request(LESSON, step=0)), ExportOptions(dpi=100, theme="dark")
    ours = Image.fromarray(stamped(compose(page, options), options.page(), "#161a21"))
    theirs = Image.open(io.BytesIO(png_bytes(page, options)))
    one, other = (np.asarray(it.convert("L").reduce(8), float) for it in (ours, theirs))
    assert np.abs(one - other).max() < 35
    assert np.abs(one - other).mean() < 0.5


@pytest.mark.parametrize("failure", [Cancelled, InputError])
def test_a_cancelled_or_failed_page_replaces_nothing(failure, tmp_path):
    page, stop = tmp_path / "x.html", Stop()
    page.write_text("earlier")
    scene = LESSON if failure is Cancelled else changed(LESSON, {"steps.1.caption": "{oob.0.x}"})

    def announce(progress):
        if progress.unit == "pictures" and progress.done:
            stop.set()

    with pytest.raises(failure):
        export(Request(scene, handout=True, stop=stop, announce=announce), page)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


_RUNGS = st.lists(st.floats(0.01, 2), min_size=1, max_size=8).map(lambda it: dict(enumerate(it)))
_DEMANDS = st.builds(
    plan.Demand,
    st.lists(_RUNGS, max_size=3),
    st.none(),
    st.floats(0, 2),
    st.floats(0.05, 0.5),
    st.integers(20_000, 400_000),
)


@given(st.lists(_DEMANDS, min_size=1, max_size=8))
def test_a_plan_starts_with_each_steps_own_view_and_keeps_to_the_size(demands):
    plans = plan.planned(demands)
    assert sum(size for _, size in plans) <= plan.BYTES + 1
    for demand, (positions, size) in zip(demands, plans, strict=True):
        assert positions[0] == (0,) * len(demand.rungs)
        assert len(set(positions)) == len(positions) <= size / demand.bytes_a_picture
