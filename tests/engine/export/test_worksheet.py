import pytest

import engine.export.request
from engine.errors import InputError
from engine.export.embedded import embedded_scene
from engine.export.options import ExportOptions
from engine.export.pages import compose, page_for
from engine.export.render import exported, render
from engine.export.request import Request
from engine.plotting.page.shapes import Label, Stroke
from engine.scene.edits import changed
from engine.scene.files import scene_from_text, write_scene
from engine.scene.steps import without_steps
from main import run

SMALL = ExportOptions(dpi=50)
LESSON = scene_from_text("""
about = "Variance falls."
models = [{kind = "tree"}]
panels.tubes.repeats = 5
[[steps]]
title = "Start"
caption = "Ten rows."
notes = "Whisper"
[[steps]]
title = "Falls"
question = "With {data.samples} rows?"
choices = ["Up", "Down"]
answer = "B"
caption = "Because."
changes = {"data.samples" = 77, "models.0.name" = "Secret"}
[[steps]]
question = "Lower it."
goals = [{number = "tubes.0.error", value = 0.5, label = "*error*"}]
caption = "Leaves."
[[steps]]
title = "Summary"
text_only = true
caption = "We had {data.samples} rows."
changes = {"data.samples" = 9}
""")


def shapes_of(step, lesson=LESSON, worksheet=False):
    return compose(page_for(Request(lesson, step=step, worksheet=worksheet)), SMALL)


def labels_of(step, **details):
    return {it.text: it for it in shapes_of(step, **details) if isinstance(it, Label)}


def test_a_handout_has_the_question_above_the_plots_and_the_answer_below():
    labels = labels_of(1)
    order = ["Falls", "With 77 rows?", "Down", "Secret", "Because."]
    assert sorted(order, key=lambda text: labels[text].y) == order
    assert labels["Answer"].y == labels["Because."].y
    assert labels["Down"].colour != labels["Up"].colour
    assert {"*error* under 0.5", "Not yet", "Leaves."} <= labels_of(2).keys()
    assert "Whisper" not in labels_of(0)


def test_a_worksheet_is_the_same_bytes_whatever_the_answers_are():
    others = {"title": "Rises", "answer": "A", "caption": "No.", "notes": "Hush"}
    others["changes"] = {"data.samples": 77, "models.0.max_depth": 1}
    other = changed(LESSON, {f"steps.1.{key}": it for key, it in others.items()} | {"about": ""})
    one, two = (
        exported(Request(it, options=SMALL, handout=True, worksheet=True), ".pdf")
        for it in (LESSON, other)
    )
    assert one == two
    assert b"/Count 4" in one


def test_a_worksheet_asks_beside_the_evidence_with_lines_to_write_on():
    labels = labels_of(1, worksheet=True)
    assert {"Question", "With 77 rows?", "Up", "Down", "Tree"} <= labels.keys()
    lowest = max(label.y for label in labels.values())
    strokes = [it for it in shapes_of(1, worksheet=True) if isinstance(it, Stroke)]
    assert sum(it.xy[:, 1].min() > lowest and not it.clip for it in strokes) >= 3
    assert not {"Not yet", "Leaves."} & labels_of(2, worksheet=True).keys()


def test_a_step_of_text_alone_is_large_and_fits_nothing(monkeypatch):
    usual = labels_of(0)["Ten rows."].size
    monkeypatch.delattr(engine.export.request, "finished")
    labels = labels_of(3)
    assert list(labels) == ["Summary", "We had 9 rows."]
    assert labels["We had 9 rows."].size > 1.4 * usual


def test_long_words_stay_on_their_page():
    words = {"question": "Why is it so? " * 40, "choices": ["A long choice. " * 9] * 6}
    words |= {"caption": "- An item\n" * 30, "answer": "F"}
    lesson = changed(LESSON, {f"steps.3.{key}": value for key, value in words.items()})
    labels = [it for it in shapes_of(3, lesson) if isinstance(it, Label)]
    assert sum(it.text == "An item" for it in labels) == 30
    assert all(SMALL.page().holds(it.x, it.y) for it in labels)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("steps.2.goals", [{"number": "tubes.0.eror", "value": 1}], "Step 3: .*error"),
        ("steps.3.caption", "{tubes.0.error}", 'Step 4: .*No panel "tubes"'),
    ],
)
def test_a_number_that_never_comes_is_an_error(key, value, message, tmp_path):
    with pytest.raises(InputError, match=message):
        render(changed(LESSON, {key: value}), tmp_path / "x.pdf", options=SMALL)


@pytest.mark.parametrize(
    ("scene", "name", "panel", "message"),
    [
        (without_steps(LESSON), "x.pdf", None, "has no steps"),
        (LESSON, "x.csv", None, "whole steps"),
        (LESSON, "x.pdf", "tubes", "whole steps"),
    ],
)
def test_what_cannot_hold_its_answers_back_is_refused(scene, name, panel, message, tmp_path):
    with pytest.raises(InputError, match=message):
        render(scene, tmp_path / name, panel, worksheet=True)
    assert not list(tmp_path.iterdir())


def test_the_command_writes_a_worksheet_that_carries_no_scene(tmp_path):
    source, page = tmp_path / "lesson.toml", tmp_path / "page.svg"
    write_scene(LESSON, source)
    assert run(["render", str(source), "--step", "2", "--worksheet", "-o", str(page)]) == 0
    assert "With 77 rows?" in page.read_text("utf-8")
    assert "Secret" not in page.read_text("utf-8")
    with pytest.raises(InputError, match="carries no scene"):
        embedded_scene(page)
