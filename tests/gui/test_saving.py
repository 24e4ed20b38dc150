import gzip
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

import main
from engine.export.options import ExportOptions
from engine.export.render import render
from engine.scene.edits import changed
from engine.scene.files import read_scene, write_scene
from engine.scene.lessons import lesson_names, load_lesson
from engine.scene.steps import at_step
from engine.sources import open_source, opening_scene
from gui.dialogs.export_dialog import ExportDialog
from tests.gui.acts import answer, drop, name_file

CTRL = Qt.KeyboardModifier.ControlModifier
Answer = QMessageBox.StandardButton

DOOMED = """
import sys
from pathlib import Path
from PySide6.QtCore import QCoreApplication
from engine.scene.scene import Scene
from gui.state.document import Document
from gui.state.recovery import Recovery

app = QCoreApplication()
document = Document(Scene())
recovery = Recovery(document, Path(sys.argv[1]))
document.edit({"data.samples": 77})
app.exec()
"""


def test_a_saved_scene_includes_what_is_being_typed(window, control, qtbot, when_asked, tmp_path):
    field = control(window, "data.noise").field
    field.setFocus()
    field.selectAll()
    qtbot.keyClicks(field, "2,5")
    when_asked(name_file(tmp_path / "week 1.2"))
    qtbot.keyClick(field, "s", CTRL)
    path = tmp_path / "week 1.2.toml"
    assert read_scene(path) == window.document.scene
    assert window.document.scene.data.noise == 2.5
    assert not window.isWindowModified()
    assert window.preferences.recent == [path]


def test_a_scene_saved_with_a_bad_formula_opens(make_window, control, qtbot, settle, tmp_path):
    window = make_window(path=tmp_path / "scene.toml")
    field = control(window, "data.formula").field
    field.setFocus()
    qtbot.keyClicks(field, "(((")
    settle(window)
    qtbot.keyClick(field, "s", CTRL)
    assert read_scene(tmp_path / "scene.toml").data.formula == "3*sin(x1) + x2"


def test_closing_with_unsaved_changes_asks(make_window, when_asked, tmp_path):
    window = make_window(path=tmp_path / "scene.toml")
    window.document.edit({"data.samples": 31})
    when_asked(answer(Answer.Cancel))
    assert not window.close()
    when_asked(answer(Answer.Save))
    assert window.close()
    assert read_scene(tmp_path / "scene.toml").data.samples == 31


def test_a_failed_save_keeps_the_window_open(make_window, when_asked, tmp_path):
    (tmp_path / "file").touch()
    window = make_window(path=tmp_path / "file" / "scene.toml")
    window.document.edit({"data.samples": 31})
    when_asked(answer(Answer.Save))
    assert not window.close()
    assert window.banner.text.text().startswith("Not saved.")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("bad.toml", b"[data", "not valid TOML"),
        ("bad.toml", b"format = 99", "newer"),
        ("bad.toml", b'[data]\nformula = "wobble(x)"', "wobble"),
        ("bad.png", b"\x89PNG", "carries no scene"),
    ],
)
def test_a_bad_file_keeps_the_open_scene(window, settle, tmp_path, name, content, cause):
    window.document.edit({"data.samples": 31})
    window.document.save(tmp_path / "good.toml")
    settle(window)
    scene = window.document.scene
    (tmp_path / name).write_bytes(content)
    drop(window, tmp_path / name)
    settle(window)
    assert (window.document.scene, window.document.path) == (scene, tmp_path / "good.toml")
    assert window.document.can_undo
    assert window.banner.isVisible()
    assert cause in window.banner.text.text()


@pytest.mark.parametrize("name", ["scene.toml", "figure.svg"])
def test_dropped_scenes_and_figures_open(window, settle, tmp_path, name):
    scene = changed(window.document.scene, {"data.samples": 12, "panels.tubes": None})
    (write_scene if name.endswith("toml") else render)(scene, tmp_path / name)
    drop(window, tmp_path / name)
    settle(window)
    assert window.document.scene == scene
    assert window.document.path == (tmp_path / name if name.endswith("toml") else None)


def test_unsaved_work_comes_back_after_a_kill_and_not_before(make_window, qtbot, tmp_path):
    folder = tmp_path / "preferences" / "unsaved"
    command = [sys.executable, "-c", DOOMED, str(folder)]
    with subprocess.Popen(command, cwd=Path(main.__file__).parent) as other:
        try:
            window, second = make_window(), make_window()
            qtbot.waitUntil(lambda: any(folder.glob("[!.]*.json")), timeout=60_000)
            window.files.recover(at_once=True)
            assert window.document.scene.data.samples == 20
        finally:
            other.kill()
    window.files.recover(at_once=True)
    second.files.recover(at_once=True)
    assert (window.document.scene.data.samples, window.document.dirty) == (77, True)
    assert second.document.scene.data.samples == 20


def test_discarded_work_does_not_come_back(make_window, qtbot, when_asked, tmp_path):
    window, folder = make_window(), tmp_path / "preferences" / "unsaved"
    window.document.edit({"data.samples": 31})
    qtbot.waitUntil(lambda: any(folder.glob("[!.]*.json")))
    when_asked(answer(Answer.Discard))
    window.close()
    assert not any(folder.iterdir())


def test_an_unreadable_copy_is_set_aside(window, tmp_path):
    folder = tmp_path / "preferences" / "unsaved"
    folder.mkdir(parents=True)
    (folder / "old.json").write_text("{")
    window.files.recover(at_once=True)
    assert "could not be read" in window.banner.text.text()
    assert (folder / "old.unreadable").read_text() == "{"


@pytest.mark.parametrize("dropped", [True, False])
def test_a_packed_table_opens_by_a_drop_or_the_open_dialog(
    window, tmp_path, when_asked, qtbot, monkeypatch, dropped
):
    path = tmp_path / "sales.jsonl.gz"
    records = "".join(f'{{"size": {n % 7}.5, "price": {n}.25}}\n' for n in range(30))
    path.write_bytes(gzip.compress(records.encode()))

    def choose(*arguments):
        return (str(path) if "*.gz" in arguments[3].split(";;")[0] else ""), ""

    def use(dialog):
        qtbot.waitUntil(dialog.use.isEnabled, timeout=60_000)
        dialog.use.click()

    monkeypatch.setattr(QFileDialog, "getOpenFileName", choose)
    when_asked(use)
    drop(window, path) if dropped else window.files.browse()
    assert (window.document.scene.data.path, window.document.scene.data.target) == (
        str(path),
        "price",
    )


def test_finding_a_lessons_table_mends_every_step(window, tmp_path, when_asked, qtbot):
    table, gone = tmp_path / "sales.csv", str(tmp_path / "gone" / "sales.csv")
    table.write_text("size,price\n" + "".join(f"{n % 7}.5,{n}.25\n" for n in range(30)))
    steps = [{}, {"changes": {"data": {"path": gone, "holdout": 0.5}}}]
    lesson = changed(window.document.scene, {"data": {"path": gone}, "steps": steps})

    def find(dialog):
        dialog.change({"path": str(table)})
        qtbot.waitUntil(dialog.use.isEnabled, timeout=60_000)
        dialog.use.click()

    when_asked(find)
    assert window.files.open_scene(lesson)
    assert [at_step(window.document.scene, step).data.path for step in (0, 1)] == [str(table)] * 2


@pytest.mark.parametrize(("name", "dropped"), [("a.pdf", True), ("a.svg", True), ("a.png", False)])
def test_a_figure_reopens_at_its_panel_and_its_page(make_window, tmp_path, name, dropped):
    window, path, page = make_window(), tmp_path / name, ExportOptions.preset("paper column")
    scene = window.document.scene
    render(scene, path, "oob", options=page)
    if dropped:
        drop(window, path)
    else:
        window = make_window(open_source(path), path)
    alone = changed(scene, {"panels.tubes": None})
    assert (window.document.scene, window.document.path) == (alone, None)
    window.export()
    request = window.findChild(ExportDialog).form.request()
    assert (request.panel, request.options) == (None, page)


def test_a_lesson_opens_unasked_after_the_first_drag_and_can_be_undone(make_window, when_asked):
    window, lesson = make_window(opening_scene(), wait=False), load_lesson(lesson_names()[0])
    document = window.document
    document.edit({"models.1.n_estimators": 1})
    tried = document.scene
    assert window.files.open_scene(lesson)
    assert (document.scene.title, document.dirty) == (lesson.title, False)
    document.undo()
    assert (document.scene, document.dirty) == (tried, True)

    when_asked(answer(Answer.Cancel))
    assert not window.files.open_scene(lesson, Path("lesson.toml"))
    for start, changes in ((tried, {"data.noise": 3}), (opening_scene(), {"data.formula": "x1"})):
        document.replace(changed(start, changes))
        when_asked(answer(Answer.Cancel))
        assert not window.files.open_scene(lesson)


def test_unsaved_work_never_comes_back_under_another_files_name(window, tmp_path):
    document, recovery = window.document, window.files.recovery
    document.open(changed(document.scene, {"data.samples": 31}), tmp_path / "other.toml")
    document.edit({"title": "Edited while its data loads"})
    recovery.write()
    (copy,) = (tmp_path / "preferences" / "unsaved").glob("*.json")
    scene, path, _ = recovery.claim(copy)
    assert (scene.data.samples, path) == (20, None)
