"""The window destroys no file unasked, and keeps its own work through mishaps."""

import shutil
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from engine.export.embedded import embedded_scene
from engine.export.options import ExportOptions
from engine.export.render import render
from engine.scene.edits import changed, validated
from engine.scene.files import read_scene, write_scene
from gui.dialogs.export_dialog import ExportDialog
from tests.gui.acts import answer, click, drop, name_file

Key, LEFT, CTRL = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
PATIENCE = 90_000
SCENE = validated({"models": [{"kind": "forest", "n_estimators": 5}], "panels": {"oob": {}}})


def rows(count):
    return "a,y\n" + "".join(f"{n * 7 % 23},{n % 11}.5\n" for n in range(count))


@pytest.fixture
def path(tmp_path):
    write_scene(SCENE, tmp_path / "lesson.toml")
    return tmp_path / "lesson.toml"


@pytest.fixture
def table(tmp_path):
    (tmp_path / "p.csv").write_text(rows(30))
    return tmp_path / "p.csv"


@pytest.fixture
def on_table(make_window, table):
    return make_window(changed(SCENE, {"data": {"path": str(table), "target": "y"}}))


@pytest.fixture
def press(qtbot):
    def keys(window, key):
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        qtbot.keyClick(window, key, CTRL)

    return keys


@pytest.fixture
def add_step(qtbot, press):
    def add(window, title):
        press(window, "k")
        qtbot.keyClicks(window.teaching.editor.title, title)

    return add


@pytest.fixture
def export(qtbot, when_asked):
    """`export(window, path, *acts)` saves through the dialog. Gives what it last said."""

    def save(window, path, *acts):
        window.export(None, path.suffix)
        dialog = window.findChildren(ExportDialog)[-1]
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        qtbot.waitUntil(lambda: not dialog.busy, timeout=PATIENCE)
        summary, named = dialog.status.text(), []

        def choose(chooser):
            chooser.setOption(chooser.Option.DontConfirmOverwrite)
            name_file(path)(chooser)
            named.append(path)

        for act in (choose, *acts):
            when_asked(act)
        qtbot.mouseClick(dialog.save, LEFT)
        qtbot.waitUntil(lambda: bool(named))
        qtbot.wait(20)
        qtbot.waitUntil(lambda: not dialog.busy, timeout=PATIENCE)
        dialog.close()
        return dialog.problem.text() or summary

    return save


def titles(path):
    return [step.title for step in read_scene(path).steps]


@pytest.fixture
def overtaken(make_window, path, add_step, press):
    """A window with a new step, whose file another window has saved with a step of its own."""
    first, second = make_window(SCENE, path), make_window(SCENE, path)
    add_step(second, "Theirs")
    press(second, "s")
    add_step(first, "Ours")
    return first


def test_two_windows_on_one_scene_can_keep_both(overtaken, path, press, when_asked, qtbot):
    when_asked(lambda box: qtbot.keyClick(box, Key.Key_Escape))
    press(overtaken, "s")
    assert (titles(path), overtaken.document.dirty) == (["Theirs"], True)

    path.with_name("lesson (2).toml").write_text("taken")
    when_asked(lambda box: qtbot.keyClick(box, Key.Key_Return))
    press(overtaken, "s")
    spare = path.with_name("lesson (3).toml")
    assert (titles(path), titles(spare)) == (["Theirs"], ["Ours"])
    assert (overtaken.document.path, overtaken.document.dirty) == (spare, False)
    assert spare.name in overtaken.banner.text.text()


def test_a_newer_file_is_replaced_once_agreed(overtaken, path, press, add_step, when_asked):
    when_asked(click("Replace", saying="lesson.toml has changed"))
    press(overtaken, "s")
    add_step(overtaken, "More")
    press(overtaken, "s")
    assert titles(path) == ["Ours", "More"]


def test_closing_does_not_save_over_a_newer_file(overtaken, path, when_asked):
    when_asked(answer(QMessageBox.StandardButton.Save))
    when_asked(click("Cancel"))
    assert not overtaken.close()
    assert titles(path) == ["Theirs"]


def test_a_name_that_the_user_did_not_type_is_asked_about(window, tmp_path, press, when_asked):
    (tmp_path / "week 1.2.toml").write_text("seed = 9")
    when_asked(name_file(tmp_path / "week 1.2"))
    when_asked(click("Keep both", saying="week 1.2.toml exists already"))
    press(window, "s")
    assert (tmp_path / "week 1.2.toml").read_text() == "seed = 9"
    assert read_scene(tmp_path / "week 1.2 (2).toml") == window.document.scene


def test_opening_a_file_again_shows_what_was_just_saved_to_it(
    make_window, path, add_step, when_asked
):
    window = make_window(SCENE, path)
    add_step(window, "Ours")
    when_asked(answer(QMessageBox.StandardButton.Save))
    drop(window, path)
    assert [step.title for step in window.document.scene.steps] == titles(path) == ["Ours"]


@pytest.mark.parametrize("saved_since", [True, False])
def test_recovered_work_replaces_only_the_file_that_it_began_from(
    make_window, path, tmp_path, add_step, press, when_asked, qtbot, saved_since
):
    killed, folder = make_window(SCENE, path), tmp_path / "preferences" / "unsaved"
    add_step(killed, "Stale")
    qtbot.waitUntil(lambda: any("Stale" in it.read_text() for it in folder.glob("[!.]*.json")))
    # What a kill leaves behind: the copy, and nobody holding its lock.
    shutil.copy(next(folder.glob("[!.]*.json")), folder / "left.json")
    if saved_since:
        write_scene(changed(SCENE, {"steps": [{"title": "Newer"}]}), path)
        when_asked(click("Keep both"))
    window = make_window()
    window.files.recover(at_once=True)
    assert ("has changed since" in window.banner.text.text()) == saved_since
    press(window, "s")
    assert titles(path) == ["Newer" if saved_since else "Stale"]
    assert titles(window.document.path) == ["Stale"]


@pytest.mark.skipif(sys.platform == "win32", reason="There the lock keeps its folder in place.")
def test_recovery_copies_resume_after_a_failure(window, tmp_path, add_step, qtbot):
    folder = tmp_path / "preferences" / "unsaved"

    def is_kept(title):
        return lambda: any(title in it.read_text() for it in folder.glob("[!.]*.json"))

    add_step(window, "One")
    qtbot.waitUntil(is_kept("One"))
    shutil.rmtree(folder)
    folder.touch()
    add_step(window, "Two")
    qtbot.waitUntil(window.banner.isVisible)
    assert "will not survive a crash" in window.banner.text.text()
    folder.unlink()
    qtbot.waitUntil(is_kept("Two"), timeout=PATIENCE)
    assert not window.banner.isVisible()
    assert not window.files.recovery.abandoned()


def test_the_window_exports_over_no_table(on_table, table, export):
    assert "an input of this scene" in export(on_table, table)
    assert table.read_text() == rows(30)


def test_a_scripts_rows_are_announced_and_replace_nothing_unasked(on_table, tmp_path, export):
    script, beside = tmp_path / "model.py", tmp_path / "model.rows.csv"
    beside.write_text("mine")
    said = export(on_table, script, click("Cancel", saying="model.rows.csv exists"))
    assert "All the table’s rows will be written" in said
    assert (script.exists(), beside.read_text()) == (False, "mine")
    export(on_table, script, click("Replace"))
    assert (script.exists(), len(beside.read_text().splitlines())) == (True, 31)


def test_an_opened_figure_is_made_again_only_once_agreed(window, tmp_path, export, settle):
    figure = tmp_path / "a.png"
    render(SCENE, figure, options=ExportOptions(dpi=50))
    drop(window, figure)
    window.document.edit({"seed": 4})
    settle(window)
    export(window, figure, click("Cancel", saying="opened from a.png"))
    assert embedded_scene(figure).seed == 0
    export(window, figure, click("Replace"))
    assert embedded_scene(figure).seed == 4


def test_the_window_and_its_exports_follow_a_rewritten_table(
    on_table, table, control, export, qtbot, settle
):
    table.write_text(rows(50))
    slider = control(on_table, "models.0.n_estimators").slider
    qtbot.mouseClick(slider, LEFT, pos=slider.rect().center())
    settle(on_table)
    assert on_table.document.dataset.rows == 50
    assert "p.csv changed on disk" in on_table.banner.text.text()
    assert on_table.banner.isVisible()
    export(on_table, table.with_name("model.py"))
    assert len(table.with_name("model.rows.csv").read_text().splitlines()) == 51


def test_a_table_is_followed_through_damage_and_absence(on_table, table, qtbot, settle):
    document, banner, curtain = on_table.document, on_table.banner, on_table.teaching.curtain
    table.write_text(rows(30).replace("a,y", "a,z"))
    qtbot.waitUntil(curtain.isVisible, timeout=PATIENCE)
    assert '"y"' in banner.text.text()
    table.write_text(rows(40))
    qtbot.waitUntil(lambda: not curtain.isVisible(), timeout=PATIENCE)
    assert (document.dataset.rows, document.dirty, document.can_undo) == (40, False, False)

    table.unlink()
    qtbot.waitUntil(lambda: "no longer there" in banner.text.text(), timeout=PATIENCE)
    document.edit({"models.0.n_estimators": 7})
    settle(on_table)
    assert (document.dataset.rows, document.problem) == (40, None)


@pytest.fixture
def retype(qtbot, control, settle):
    def enter(window, key, text):
        field = control(window, key).field
        field.setFocus()
        if text:
            field.selectAll()
            qtbot.keyClicks(field, text)
        qtbot.keyClick(field, Key.Key_Return)
        settle(window)
        return control(window, key).message.text()

    return enter


def test_the_features_grow_to_suit_the_formula(make_window, retype, press):
    window = make_window(changed(SCENE, {"data.features": 3}))
    assert not retype(window, "data.formula", "x1 + ... + x10")
    press(window, "k")
    data = window.document.scene.steps[0].changes["data"]
    assert (data["formula"], data["features"]) == ("x1 + ... + x10", 10)
    assert len(window.document.dataset.columns) == 10


def test_a_refused_formula_is_taken_once_another_setting_suits_it(make_window, retype):
    window = make_window(SCENE)
    window.sidebar.data.form.fold.click()
    assert retype(window, "data.formula", "log(x - 1)")
    assert not retype(window, "data.low", "2")
    assert not retype(window, "data.formula", "")
    assert window.document.scene.data.formula == "log(x - 1)"
