"""Typing on a panel, and a journal's figure made through the window alone."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu

from gui.dialogs.export_dialog import ExportDialog
from tests.gui.acts import drop, name_file

LEFT, KEY, CONTROL = Qt.MouseButton.LeftButton, Qt.Key, Qt.KeyboardModifier.ControlModifier
PATIENCE = 20_000


def spot(card, what):
    """Where the label or an end of an axis is, in the first plot that writes that axis."""
    side = what[0]
    placed = next(it for it in card.canvas.plots() if getattr(it.plot, side).labelled)
    (left, top, right, bottom), outer = placed.area, placed.margins.around(placed.area)
    x, y = {
        "x label": ((left + right) / 2, outer.bottom - 6),
        "x low": (left + 2, bottom + 10),
        "x high": (right - 2, bottom + 10),
        "y label": (outer.left + 6, (top + bottom) / 2),
        "y low": (left - 10, bottom - 2),
        "y high": (left - 10, top + 2),
    }[what]
    return QPoint(round(x), round(y))


def press(window, key, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.keyClick(window.windowHandle(), key, modifier)


def type_at(qtbot, card, what, text, key=KEY.Key_Return):
    if what == "title":
        QTest.mouseClick(
            card.window().windowHandle(), LEFT, pos=card.title.mapTo(card.window(), QPoint(8, 8))
        )
    else:
        QTest.mouseClick(card.canvas, LEFT, pos=spot(card, what))
    qtbot.waitUntil(card.in_place.field.hasFocus)
    press(card.window(), KEY.Key_Delete)
    QTest.keyClicks(card.in_place.field, text)
    press(card.window(), key)


def test_words_are_typed_dropped_restored_and_undone(qtbot, window, settle):
    card = window.board.cards["oob"]

    def panel():
        return window.document.scene.panels["oob"]

    type_at(qtbot, card, "title", "Mine")
    type_at(qtbot, card, "x label", "Size")
    type_at(qtbot, card, "y label", "Dropped", KEY.Key_Escape)
    assert (card.title.text(), panel().x_label, panel().y_label) == ("Mine", "Size", "")
    assert card.canvas.plots()[0].plot.x.label == "Size"
    assert not card.in_place.field.isVisible()
    type_at(qtbot, card, "x label", "")
    assert panel().x_label == ""
    press(window, KEY.Key_Z, CONTROL)
    assert panel().x_label == "Size"


def test_an_end_is_typed_and_a_bad_one_is_explained(qtbot, window, settle):
    card = window.board.cards["tubes"]
    type_at(qtbot, card, "x low", "2,5")
    type_at(qtbot, card, "x high", "1")
    assert card.in_place.problem.isVisible()
    assert card.in_place.problem.text() == "It must be above the other end, 2.5."
    assert card.in_place.field.text() == "1"
    press(window, KEY.Key_Escape)
    assert window.document.scene.panels["tubes"].x_range == (2.5, 10)
    type_at(qtbot, card, "y high", "30")
    assert card.canvas.plots()[0].plot.y.high == 30
    type_at(qtbot, card, "x high", "")
    assert window.document.scene.panels["tubes"].x_range == ()


def test_a_double_click_on_a_title_still_maximises(window):
    card = window.board.cards["oob"]
    QTest.mouseDClick(window.windowHandle(), LEFT, pos=card.title.mapTo(window, QPoint(8, 8)))
    assert window.board.maximised == "oob"
    assert not (card.in_place.title_click.isActive() or card.in_place.field.isVisible())


def choose(qtbot, window, menu, *titles):
    """Click through a menu. With no display, it then does not give the keyboard back."""
    menu.popup(window.mapToGlobal(QPoint(50, 50)))
    for title in titles:
        qtbot.waitUntil(menu.isVisible)
        [action] = [it for it in menu.actions() if title in it.text().replace("&", "")]
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        menu = QMenu.menuInAction(action)
    QApplication.processEvents()
    window.activateWindow()
    QApplication.processEvents()


def pick(combo, text):
    QTest.keyClick(combo, KEY.Key_Home)
    for _ in range(combo.count()):
        if not combo.currentText().lower().startswith(text):
            QTest.keyClick(combo, KEY.Key_Down)
    assert combo.currentText().lower().startswith(text)


def open_export(qtbot, window):
    press(window, KEY.Key_E, CONTROL)
    [dialog] = [it for it in window.findChildren(ExportDialog) if it.isVisible()]
    qtbot.waitUntil(lambda: not dialog.busy, timeout=PATIENCE)
    return dialog


def save(qtbot, dialog, path):
    QTest.mouseClick(dialog.save, LEFT)
    with qtbot.waitSignal(dialog.exported, timeout=PATIENCE):
        name_file(path)(dialog.findChild(QFileDialog))


def is_grey(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, :3]
    return not np.ptp(pixels, axis=1).any()


def test_a_journal_figure_is_made_in_the_window_and_reopens_unchanged(
    qtbot, make_window, settle, control, tmp_path
):
    models = [{"kind": "tree"}, {"kind": "forest", "n_estimators": 40}]
    panels = {"tubes": {"repeats": 60}, "oob": {}}
    window = make_window({"data": {"samples": 40}, "models": models, "panels": panels})
    tubes, oob = window.board.cards.values()
    [view] = [it for it in window.menuBar().findChildren(QMenu) if it.title() == "&View"]
    choose(qtbot, window, view, "Letter the panels")
    choose(qtbot, window, view, "Greyscale")
    QTest.mouseClick(oob.settings, LEFT)
    pick(control(window, "panels.oob.legend").combo, "below")
    pick(control(window, "panels.oob.footnote").combo, "foot")
    press(window, KEY.Key_Escape)
    settle(window)
    for card, what, text in (
        (tubes, "title", "Refits to new samples"),
        (tubes, "x label", "Dose (mg)"),
        (tubes, "y label", "Response"),
        (oob, "title", "Error as trees are added"),
        (oob, "x label", "Number of trees, *B*"),
        (oob, "y label", "MSE"),
        (oob, "y high", "4"),
    ):
        type_at(qtbot, card, what, text)
        settle(window)
    choose(qtbot, window, oob.menu, "Annotate", "Add arrow")
    key = oob.canvas.plots()[0].plot.key
    tail, head = (oob.canvas.position_of(key, *at).toPoint() for at in ((16, 3.2), (8.5, 1.8)))
    QTest.mousePress(oob.canvas, LEFT, pos=tail)
    QTest.mouseMove(oob.canvas, head)
    QTest.mouseRelease(oob.canvas, LEFT, pos=head)
    QTest.keyClicks(oob.annotator.field, "levels off")
    press(window, KEY.Key_Return)
    settle(window)
    assert tubes.title.text() == "(a) Refits to new samples"
    assert is_grey(oob.canvas.grab().toImage())

    dialog = open_export(qtbot, window)
    pick(dialog.form.preset, "paper")
    pick(dialog.form.theme, "grey")
    for height, warning in (("4", "8.6 × 4 cm is too small"), ("12", "")):
        dialog.form.fields["height"].selectAll()
        QTest.keyClicks(dialog.form.fields["height"], height)
        qtbot.waitUntil(lambda: not dialog.busy, timeout=PATIENCE)
        assert dialog.problem.text().partition(" for ")[0] == warning
    assert is_grey(dialog.preview.image)
    save(qtbot, dialog, tmp_path / "first.pdf")

    made = window.document.scene
    assert made.panels["oob"].annotations[0].text == "levels off"
    window.preferences.export_options = type(window.preferences.export_options)()
    other = make_window()
    drop(other, tmp_path / "first.pdf")
    settle(other)
    assert other.document.scene == made
    save(qtbot, open_export(qtbot, other), tmp_path / "again.pdf")
    assert (tmp_path / "again.pdf").read_bytes() == (tmp_path / "first.pdf").read_bytes()
