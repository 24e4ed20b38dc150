"""A step that cannot be shown can still be reached, passed, edited, mended and deleted."""

import pytest
from PySide6.QtCore import Qt

from engine.scene.edits import changed, validated
from engine.scene.files import read_scene, write_scene
from engine.scene.steps import at_step, begun, is_at_step
from tests.gui.acts import drop

Key, LEFT, CTRL = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
FAULTS = {
    "moved table": {"data": {"path": "/gone/sales.csv"}},
    "bad formula": {"data.formula": "x +"},
    "unknown key": {"models.0.trees": 3},
}


def lesson(changes):
    steps = [{"title": "a"}, {"title": "b", "changes": changes}, {"changes": {"seed": 3}}]
    return validated({"models": [{"kind": "tree"}], "panels": {"oob": {}}, "steps": steps})


@pytest.fixture
def turn(qtbot, settle):
    """Gives the step on show, and whether its plots are covered."""

    def press(window, key=Key.Key_PageDown):
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        qtbot.keyClick(window, key)
        settle(window)
        return window.document.scene.shown_step, window.teaching.curtain.isVisible()

    return press


@pytest.mark.parametrize("fault", FAULTS)
def test_it_is_passed_both_ways(make_window, turn, fault):
    window = make_window(lesson(FAULTS[fault]))
    assert turn(window) == (2, True)
    assert not window.document.dirty
    assert turn(window) == (3, False)
    assert (window.document.scene.seed, window.banner.isVisible()) == (3, False)
    assert [turn(window, Key.Key_PageUp) for _ in range(2)] == [(2, True), (1, False)]


@pytest.mark.parametrize("fault", FAULTS)
def test_it_is_edited_saved_and_deleted(make_window, turn, qtbot, settle, tmp_path, fault):
    path = tmp_path / "lesson.toml"
    window = make_window(lesson(FAULTS[fault]), path)
    turn(window)
    qtbot.mouseClick(window.teaching.bar.edit, LEFT)
    editor = window.teaching.editor
    qtbot.keyClicks(editor.paragraphs["caption"], "Typed")
    settle(window)
    qtbot.keyClick(window, "s", CTRL)
    assert [step.caption for step in read_scene(path).steps] == ["", "Typed", ""]
    assert window.teaching.curtain.isVisible()
    qtbot.mouseClick(editor.remove, LEFT)
    settle(window)
    assert (window.teaching.walk.count, window.document.scene.seed) == (2, 3)
    assert not window.teaching.curtain.isVisible()


def test_it_asks_for_its_table(make_window, turn, qtbot, when_asked, settle, tmp_path):
    table = tmp_path / "sales.csv"
    table.write_text("size,price\n" + "".join(f"{n % 7}.5,{n}.25\n" for n in range(30)))
    again = {"steps.2.changes": {"data": {"path": "/gone/sales.csv", "holdout": 0.5}}}
    window = make_window(changed(lesson(FAULTS["moved table"]), again))
    turn(window)
    assert window.banner.button.text() == "Find the table…"

    def find(dialog):
        dialog.change({"path": str(table)})
        qtbot.waitUntil(dialog.use.isEnabled, timeout=60_000)
        qtbot.mouseClick(dialog.use, LEFT)

    when_asked(find)
    qtbot.mouseClick(window.banner.button, LEFT)
    settle(window)
    assert (window.document.dataset.rows, window.teaching.curtain.isVisible()) == (30, False)
    assert is_at_step(window.document.scene)
    later = at_step(window.document.scene, 2).data
    assert (later.path, later.holdout) == (str(table), 0.5)


def test_a_lesson_left_at_it_opens_without_the_table(window, turn, when_asked, settle, tmp_path):
    write_scene(begun(lesson(FAULTS["moved table"]), 1), tmp_path / "lesson.toml")
    when_asked(lambda dialog: dialog.reject())
    drop(window, tmp_path / "lesson.toml")
    settle(window)
    assert (window.document.scene.shown_step, window.banner.isVisible()) == (2, True)
    assert turn(window) == (3, False)
