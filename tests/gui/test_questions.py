"""Questions, exercises and text steps, made and presented with clicks and keys."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from engine.errors import InputError
from engine.export.embedded import embedded_scene
from engine.export.web import plan
from engine.plotting.page.shapes import Label, Maths
from engine.scene.edits import changed
from engine.scene.files import read_scene, scene_from_text
from engine.scene.lessons import load_lesson
from engine.scene.steps import begun
from gui.chooser import Chooser
from gui.controls import Control
from gui.dialogs.export_dialog import ExportDialog
from gui.teaching.text_help import number_choices
from tests.web_lesson import lesson_in

Key, LEFT, CTRL = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
VIEW = {
    "data": {"formula": "3*sin(x) + x", "samples": 10},
    "models": [{"kind": "tree"}],
    "panels": {"tubes": {"repeats": 20}},
}
LESSON = scene_from_text("""
models = [{kind = "tree"}]
panels.tubes.repeats = 10
[[steps]]
title = "First"
[[steps]]
title = "It falls"
question = "Will it fall?"
choices = ["No", "Yes", "Perhaps"]
answer = "B"
changes = {"data.samples" = 40}
[[steps]]
question = "Lower it."
goals = [{number = "tubes.0.noise", value = 0.5}]
controls = ["data.noise"]
[[steps]]
title = "Words"
text_only = true
""")


def present(window, qtbot, size=None):
    qtbot.keyClick(window, Key.Key_F5)
    slideshow = window.teaching.presenter.slideshow
    if size:
        slideshow.showNormal()
        slideshow.resize(*size)
        qtbot.waitUntil(lambda: slideshow.size().toTuple() == size)
    qtbot.waitUntil(slideshow.isActiveWindow)
    return slideshow


def enter(qtbot, field, text):
    qtbot.mouseClick(field, LEFT)
    qtbot.keyClick(field, Key.Key_A, CTRL)
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, Key.Key_Return)


def click_choice(qtbot, view, index):
    box = view.words.choices[index]
    qtbot.mouseClick(view, LEFT, pos=QPoint(round(box.left) + 9, round(box.top) + 9))


def choose(qtbot, window, start):
    [choices] = [it.list for it in window.findChildren(Chooser) if it.isVisible()]
    item = choices.findItems(start, Qt.MatchFlag.MatchStartsWith)[0]
    choices.scrollToItem(item)
    qtbot.mouseClick(choices.viewport(), LEFT, pos=choices.visualItemRect(item).center())
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)


def rows_seen(qtbot, curtain):
    """The size of the training set in the finished picture that is on top."""
    qtbot.waitUntil(lambda: curtain.seen.bridge.settled and curtain.seen.cards["tubes"].isVisible())
    return curtain.seen.cards["tubes"].frame.numbers.panel.scene.data.samples


def smallest_text(view):
    return min(it.size for it in view.words.shapes if isinstance(it, Label | Maths))


@pytest.mark.parametrize("size", [(1024, 768), (1280, 720)])
def test_a_lesson_is_made_presented_and_handed_out(
    size, make_window, qtbot, settle, control, tmp_path, monkeypatch
):
    window = make_window(VIEW, size=size)
    walk = window.teaching.walk

    def add_step(title, **paragraphs):
        qtbot.keyClick(window, Key.Key_K, CTRL)
        qtbot.keyClicks(window.focusWidget(), title)
        for name, text in paragraphs.items():
            qtbot.keyClicks(window.teaching.editor.paragraphs[name], text)

    add_step("Ten rows", caption=r"The error is $b^2 + v + \sigma^2$.")
    editor = window.teaching.editor
    form = editor.asked
    enter(qtbot, control(window, "data.samples").field, "100")
    add_step("Variance falls", question="And with more rows?", caption="It is lower.")
    qtbot.mouseClick(form.choice, LEFT)
    for text in ("Slip", "It rises", "It falls"):
        qtbot.keyClicks(window.focusWidget(), text)
        qtbot.keyClick(window.focusWidget(), Key.Key_Return)
    settle(window)
    qtbot.mouseClick(form.choices[2].right, LEFT)
    qtbot.mouseClick(form.choices[3].remove, LEFT)
    qtbot.mouseClick(form.choices[0].remove, LEFT)
    enter(qtbot, control(window, "models.0.min_samples_leaf").field, "2")
    add_step("Larger leaves", question="Lower the error.", caption="Five rows a leaf.")
    settle(window)
    qtbot.mouseClick(form.goal, LEFT)
    choose(qtbot, window, "error =")
    enter(qtbot, form.goals[0].value, "lots")
    assert "must be a number" in str(window.document.problem)
    enter(qtbot, form.goals[0].value, "1,6")
    add_step("Blind", question="Is it biased?", caption="A little.")
    qtbot.keyClick(form.evidence, Key.Key_End)
    add_step("A look", caption="Just the plots.")
    add_step("In short", caption="Averaging lowers $v$.")
    qtbot.mouseClick(editor.text_only, LEFT)
    window.document.save(tmp_path / "mine.toml")
    steps = read_scene(tmp_path / "mine.toml").steps
    assert (steps[1].choices, steps[1].answer) == (("It rises", "It falls"), "B")
    assert [(it.number, it.value) for it in steps[2].goals] == [("tubes.0.error", 1.6)]
    assert (len(steps), steps[3].evidence, steps[5].text_only) == (6, "none", True)

    slideshow = present(window, qtbot, size)
    card, curtain, legible = slideshow.question, slideshow.curtain, size[1] / 40

    def press(*keys):
        for key in keys:
            qtbot.keyClick(slideshow, key)
        settle(window)

    press(Key.Key_Home)
    assert slideshow.caption.text() == r"The error is b^2 + v + \sigma^2."
    press(Key.Key_Right, Key.Key_A)
    assert (slideshow.title.text(), slideshow.caption.text()) == ("Question", "")
    assert (rows_seen(qtbot, curtain), walk.slide.picked, walk.slide.right) == (10, 0, None)
    press(Key.Key_Right)
    assert (rows_seen(qtbot, curtain), slideshow.title.text()) == (100, "Variance falls")
    assert card.accessibleName() == "And with more rows? A: It rises (picked) B: It falls (right)"
    assert smallest_text(card) >= legible
    press(Key.Key_Right)
    assert card.accessibleName().endswith("not yet")
    enter(qtbot, slideshow.knobs.controls[0].field, "5")
    qtbot.waitUntil(lambda: card.accessibleName().endswith(", met"))
    assert (slideshow.caption.text(), smallest_text(card) >= legible) == ("", True)
    press(Key.Key_Right, Key.Key_Right)
    assert (curtain.accessibleName(), curtain.evidence) == ("Question Is it biased?", None)
    press(Key.Key_End)
    assert (curtain.accessibleName(), window.bridge.frames) == ("In short Averaging lowers v.", {})
    assert smallest_text(curtain) >= 1.5 * legible
    press(Key.Key_Escape)

    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keyClick(window, Key.Key_E, CTRL)
    dialog, path = window.findChild(ExportDialog), tmp_path / "worksheet.pdf"
    for _ in range(dialog.form.part.findText("Lesson worksheet")):
        qtbot.keyClick(dialog.form.part, Key.Key_Down)
    with qtbot.waitSignal(dialog.exported, timeout=60_000):
        dialog.write(path)
    assert b"/Count 6" in path.read_bytes()
    with pytest.raises(InputError, match="carries no scene"):
        embedded_scene(path)

    monkeypatch.setattr(plan, "SECONDS", 5)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keyClick(window, Key.Key_E, CTRL)
    dialog = next(it for it in window.findChildren(ExportDialog) if it.isVisible())
    for _ in range(dialog.form.part.findText("Lesson web page")):
        qtbot.keyClick(dialog.form.part, Key.Key_Down)
    with qtbot.waitSignal(dialog.exported, timeout=120_000):
        dialog.write(path := tmp_path / "lesson.html")
    assert len(lesson_in(path.read_bytes())["steps"]) == 6
    assert b"It falls" in path.read_bytes()


def test_the_window_shows_the_evidence_and_takes_a_vote(make_window, qtbot):
    window = make_window(LESSON)
    walk, curtain, card = (
        window.teaching.walk,
        window.teaching.curtain,
        window.teaching.bar.question,
    )
    first = rows_seen(qtbot, curtain)
    qtbot.keyClick(window, Key.Key_PageDown)
    assert rows_seen(qtbot, curtain) == first != 40
    picks = []
    for key in (Key.Key_B, Key.Key_D, Key.Key_3, Key.Key_C):
        qtbot.keyClick(window.board, key)
        picks.append(walk.slide.picked)
    click_choice(qtbot, card, 0)
    assert [*picks, walk.slide.picked, walk.asking] == [1, 1, 2, None, 0, True]
    qtbot.keyClick(window, Key.Key_PageDown)
    click_choice(qtbot, card, 1)
    assert (rows_seen(qtbot, curtain), walk.slide.picked, card.isVisible()) == (40, 0, True)
    assert not window.document.dirty


def test_a_question_whose_evidence_cannot_be_read_says_so_and_is_answered(
    make_window, qtbot, tmp_path
):
    table = {"kind": "table", "path": str(tmp_path / "gone.csv")}
    window = make_window(changed(LESSON, {"steps.0.changes": {"data": table}, "shown_step": 3}))
    walk, slideshow = window.teaching.walk, present(window, qtbot)
    for key in (Key.Key_Home, Key.Key_PageDown):
        qtbot.keyClick(slideshow, key)
    qtbot.waitUntil(lambda: walk.asking and not walk.evidence)
    words = " ".join(it.text for it in slideshow.curtain.words.shapes if isinstance(it, Label))
    assert "Will it fall?" in words and "not found" in words
    qtbot.keyClick(slideshow, Key.Key_PageDown)
    assert (rows_seen(qtbot, slideshow.curtain), walk.slide.caption) == (40, "")


def test_a_choice_takes_a_live_number(make_window, qtbot, settle):
    window = make_window(LESSON)
    walk, editor = window.teaching.walk, window.teaching.editor
    window.teaching.toggle_editor()
    walk.go(1)
    settle(window)
    enter(qtbot, editor.asked.choices[2].text, "Only at ")
    qtbot.keyClicks(window.focusWidget(), "At ")
    qtbot.mouseClick(editor.number, LEFT)
    choose(qtbot, window, "Samples =")
    assert walk.slide.choices[2:] == ("Only at ", "At 40")


def test_numbers_on_offer_have_plain_names(make_window):
    walk = make_window(changed(LESSON, {"data.features": 2})).teaching.walk
    names = {it.title.partition(" = ")[0] for it in number_choices(walk.numbers, print)}
    assert {"bias² on the slice", "variance, standard error"} <= names


def test_b_is_a_choice_only_while_choices_are_up(make_window, qtbot):
    window = make_window(LESSON)
    slideshow, walk, states = present(window, qtbot), window.teaching.walk, []
    qtbot.keyClick(slideshow, Key.Key_Right)
    for key in (Key.Key_B, Key.Key_Period, Key.Key_B, Key.Key_Right, Key.Key_B):
        qtbot.keyClick(slideshow, key)
        states.append((walk.slide.picked, walk.blank))
    assert states == [(1, False), (1, True), (1, False), (1, False), (1, True)]


@pytest.mark.parametrize("width", [700, 1000, 1400])
def test_a_goal_is_shown_whole_at_any_width(make_window, width):
    window = make_window(begun(load_lesson("bias-variance"), 5), size=(width, 800))
    card, [verdict] = window.teaching.bar.question, window.teaching.walk.slide.verdicts
    shown = " ".join(it.text for it in card.words.shapes if isinstance(it, Label))
    assert verdict.wanted in " ".join(shown.split()) and f"Now {verdict.present}" in shown


def test_a_goal_is_judged_on_finished_results_alone(make_window, qtbot, settle):
    window = make_window(LESSON)
    walk, verdicts = window.teaching.walk, []
    walk.go(2)
    for noise in (1, 0.1, 2):
        window.document.edit({"data.noise": noise})
        verdicts.append(walk.slide.verdicts[0].met)
        qtbot.waitUntil(lambda: walk.slide.verdicts[0].met is not None)
        verdicts.append(walk.slide.verdicts[0][1:])
    assert verdicts == [None, ("1", False), None, ("0.01", True), None, ("4", False)]


def test_one_key_brings_out_every_control_for_the_plots_in_view(make_window, qtbot, settle):
    window = make_window(LESSON)
    slideshow, document = present(window, qtbot, (1024, 768)), window.document

    def field(key):
        controls = slideshow.all_controls.findChildren(Control)
        return next(it.field for it in controls if it.key == key)

    qtbot.keyClick(slideshow, Key.Key_S)
    tray = slideshow.all_controls
    qtbot.mouseClick(tray.tabs["Panels"], LEFT)
    qtbot.mouseClick(tray.panels.add, LEFT)
    choose(qtbot, slideshow, "Bootstrap")
    assert (list(document.scene.panels), slideshow.board.drawer) == (["tubes", "bootstrap"], None)
    qtbot.keyClick(slideshow, Key.Key_Escape)
    assert (slideshow.all_controls, slideshow.isVisible()) == (None, True)

    for key in (Key.Key_PageDown, Key.Key_S):
        qtbot.keyClick(slideshow, key)
    enter(qtbot, field("data.samples"), "17")
    assert (rows_seen(qtbot, slideshow.curtain), document.scene.data.samples) == (17, 40)
    qtbot.keyClick(slideshow, Key.Key_End)
    assert (document.scene.shown_step, slideshow.all_controls) == (4, None)
    for is_covered in (False, True):
        qtbot.keyClick(slideshow, Key.Key_S)
        settle(window)
        assert slideshow.curtain.isVisible() == is_covered == (not window.bridge.frames)


def test_both_screens_have_the_evidence_and_only_the_desk_the_answer(
    make_window, qtbot, monkeypatch
):
    window = make_window(LESSON)
    teaching = window.teaching
    monkeypatch.setattr(teaching.presenter, "audience_screen", window.screen)
    qtbot.keyClick(window, Key.Key_F5)
    slideshow = teaching.presenter.slideshow
    QApplication.processEvents()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    for key in (Key.Key_Right, Key.Key_B, Key.Key_S):
        qtbot.keyClick(window, key)
    assert rows_seen(qtbot, teaching.curtain) == rows_seen(qtbot, slideshow.curtain) != 40
    assert slideshow.question.accessibleName().endswith("B: Yes (picked) C: Perhaps")
    assert "The right choice is B." in teaching.bar.notes.text()
    assert slideshow.all_controls.isVisible()


def test_a_control_of_the_hidden_answer_reveals_it(make_window, qtbot, control):
    window = make_window(LESSON)
    qtbot.keyClick(window, Key.Key_PageDown)
    assert window.teaching.walk.asking
    assert rows_seen(qtbot, window.teaching.curtain) != 40
    enter(qtbot, control(window, "data.samples").field, "25")
    assert not window.teaching.walk.asking
    assert rows_seen(qtbot, window.teaching.curtain) == 25
