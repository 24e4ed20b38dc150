import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog

from engine.export.embedded import embedded_scene
from engine.export.request import Play, Request
from engine.export.web import plan
from engine.scene.edits import changed, validated
from gui.dialogs.export_dialog import ExportDialog
from gui.dialogs.export_form import ExportForm
from tests.web_lesson import lesson_in

LEFT = Qt.MouseButton.LeftButton
PATIENCE = 90_000
SCENE = validated(
    {
        "data": {"formula": "3*sin(x) + x", "samples": 20},
        "models": [{"kind": "forest", "n_estimators": 10}],
        "panels": {"tubes": {"repeats": 20}, "oob": {}},
        "steps": [{"title": "One"}, {"title": "Two", "changes": {"data.samples": 30}}],
    }
)


@pytest.fixture
def dialog(qtbot, tmp_path):
    widget = ExportDialog(Request(SCENE, "oob"), folder=tmp_path)
    widget.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
    qtbot.addWidget(widget)
    widget.show()
    settle(qtbot, widget)
    yield widget
    QApplication.clipboard().clear()


def settle(qtbot, dialog):
    qtbot.waitUntil(lambda: not dialog.busy, timeout=PATIENCE)


def choose(combo, text):
    combo.setCurrentIndex(combo.findText(text, Qt.MatchFlag.MatchStartsWith))


def retype(qtbot, field, text):
    field.selectAll()
    qtbot.keyClicks(field, text)


def test_the_preview_follows_the_choices(qtbot, dialog):
    choose(dialog.form.theme, "Dark")
    choose(dialog.form.preset, "Full page")
    settle(qtbot, dialog)
    image = dialog.preview.image
    assert image.pixelColor(0, 0).lightness() < 50
    assert image.width() / image.height() == pytest.approx(0.75, abs=0.01)


def test_saving_writes_the_chosen_file_and_closes(qtbot, dialog, tmp_path):
    choose(dialog.form.format, "PNG")
    retype(qtbot, dialog.form.fields["dpi"], "50")
    retype(qtbot, dialog.form.fields["width"], "12,7")
    assert dialog.form.preset.currentText() == "Custom"
    qtbot.mouseClick(dialog.save, LEFT)
    with qtbot.waitSignal(dialog.exported, timeout=PATIENCE):
        dialog.findChild(QFileDialog).accept()
    with Image.open(tmp_path / "oob.png") as image:
        assert image.width == 250
    assert not dialog.isVisible()


def test_a_bad_number_or_place_is_explained_and_the_dialog_stays(qtbot, dialog, tmp_path):
    retype(qtbot, dialog.form.fields["height"], "tall")
    settle(qtbot, dialog)
    assert dialog.problem.text().startswith("Height must be a number")
    retype(qtbot, dialog.form.fields["height"], "9")
    dialog.write(tmp_path / "gone" / "figure.pdf")
    settle(qtbot, dialog)
    assert "no folder" in dialog.problem.text()
    assert dialog.isVisible()
    assert dialog.save.isEnabled()


def test_figures_and_numbers_go_to_the_clipboard(qtbot, dialog):
    choose(dialog.form.preset, "Paper column")
    qtbot.mouseClick(dialog.copy, LEFT)
    settle(qtbot, dialog)
    assert QApplication.clipboard().image().width() == 1016
    choose(dialog.form.format, "Numbers")
    qtbot.mouseClick(dialog.copy, LEFT)
    settle(qtbot, dialog)
    assert QApplication.clipboard().text().startswith("model,")
    assert "oob_error" in dialog.text.toPlainText()


def test_a_movie_plays_from_one_value_to_another(qtbot, dialog, tmp_path):
    choose(dialog.form.format, "GIF")
    choose(dialog.form.played, "Data: Noise")
    dialog.form.first.setCurrentIndex(2)
    dialog.form.last.setCurrentIndex(0)
    dialog.write(tmp_path / "noise.gif")
    settle(qtbot, dialog)
    with Image.open(tmp_path / "noise.gif") as movie:
        assert movie.n_frames == 3


def test_a_handout_carries_the_lesson(qtbot, dialog, tmp_path):
    choose(dialog.form.part, "Lesson handout")
    dialog.write(tmp_path / "handout.pdf")
    settle(qtbot, dialog)
    assert embedded_scene(tmp_path / "handout.pdf") == SCENE


def test_the_window_offers_a_panel_as_it_is_zoomed(qtbot, window):
    zoom = {"x:curve": (0.2, 0.4)}
    window.document.edit({"panels.oob.zoom": zoom})
    window.export("oob")
    dialog = window.findChild(ExportDialog)
    settle(qtbot, dialog)
    request = dialog.form.request()
    assert (request.panel, request.scene.panels["oob"].zoom) == ("oob", zoom)
    assert not dialog.isModal()


def test_an_ensemble_is_offered_growing_to_its_last_tree(qtbot):
    form = ExportForm(Request(changed(SCENE, {"panels.growth": {}}), "growth"), None)
    qtbot.addWidget(form)
    choose(form.format, "GIF")
    assert form.request().play == Play("panels.growth.stage", tuple(range(1, 11)))


@pytest.mark.parametrize(("part", "steps"), [("Lesson web page", 2), ("Whole layout", 1)])
def test_a_lesson_or_a_view_is_saved_as_a_web_page(
    qtbot, dialog, tmp_path, monkeypatch, part, steps
):
    monkeypatch.setattr(plan, "SECONDS", 5)
    choose(dialog.form.format, "Web page")
    choose(dialog.form.part, part)
    choose(dialog.form.theme, "Dark")
    settle(qtbot, dialog)
    assert dialog.form.theme.isVisible()
    assert not (dialog.form.preset.isVisible() or dialog.copy.isEnabled())
    assert dialog.preview.image.pixelColor(0, 0).lightness() < 50
    with qtbot.waitSignal(dialog.exported, timeout=PATIENCE):
        dialog.write(tmp_path / f"page{dialog.form.suffix}")
    content = (tmp_path / "page.html").read_bytes()
    assert len(lesson_in(content)["steps"]) == steps
    assert b"color-scheme:dark" in content
