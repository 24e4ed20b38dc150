import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from engine.scene.files import scene_from_text
from gui.chooser import Chooser

TEXT = r"""
models = [{kind = "tree"}, {kind = "forest", n_estimators = 5}]
panels.tubes = {repeats = 10, title = "*Noise* {data.noise}"}
[[steps]]
title = "**Variance** {tubes.0.variance:.3f}"
question = "With {data.samples} rows?"
caption = '$\dfrac{1}{B}$'
"""


def dark_pixels(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_Grayscale8)
    rows = np.array(image.constBits()).reshape(image.height(), -1)
    return rows[:, : image.width()] < 128


def test_titles_and_questions_follow_the_sliders(make_window, qtbot, settle):
    window = make_window(scene_from_text(TEXT))
    window.document.edit({"data.noise": 2.5, "data.samples": 12})
    settle(window)
    variance = window.bridge.frames["tubes"].numbers["0"]["variance"]
    assert window.teaching.walk.slide.question == "With 12 rows?"
    assert window.board.cards["tubes"].title.text() == "Noise 2.5"

    window.teaching.walk.reveal()
    assert window.teaching.bar.title.text() == f"Variance {variance:.3f}"
    rows, columns = np.nonzero(dark_pixels(window.teaching.bar.caption))
    assert np.ptp(rows) > 2 * np.ptp(columns) > 0


def test_the_editor_says_what_cannot_be_shown(make_window, qtbot, settle):
    window = make_window(scene_from_text(TEXT))
    qtbot.mouseClick(window.teaching.bar.edit, Qt.MouseButton.LeftButton)
    editor = window.teaching.editor
    for typed, cause in ((r"$\sigam$", r"unknown command \sigam"), ("{tubes.0.bias}", '"bias2"')):
        editor.title.selectAll()
        qtbot.keyClicks(editor.title, typed)
        qtbot.waitUntil(lambda cause=cause: cause in editor.fault.text())
        assert editor.fault.isVisible()

    editor.title.selectAll()
    qtbot.mouseClick(editor.number, Qt.MouseButton.LeftButton)
    offers = window.findChild(Chooser).list
    titles = [offers.item(at).text() for at in range(offers.count())]
    assert any(title.startswith("Noise = 1") for title in titles)
    offers.setCurrentRow(next(at for at, it in enumerate(titles) if it.startswith("mean at")))
    qtbot.keyClick(offers, Qt.Key.Key_Return)
    assert window.teaching.walk.step.title.startswith("{tubes.0.mean@")
    qtbot.waitUntil(editor.fault.isHidden)


def test_a_panels_texts_are_explained_by_their_keys(make_window, settle):
    window = make_window()
    for name, text, cause in (("title", "{data.nois}", '"noise"'), ("y_label", "$x^$", "after ^")):
        window.document.edit({f"panels.tubes.{name}": text})
        settle(window)
        assert window.document.problem.key == f"panels.tubes.{name}"
        assert cause in str(window.document.problem)
        window.document.undo()
        settle(window)
        assert window.document.problem is None
