import threading
import time

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QLineEdit, QSlider

import engine.runtime.live
from engine.scene.kinds import DATA_KINDS
from engine.sources import opening_scene
from gui.chooser import Chooser
from gui.dialogs.export_dialog import ExportDialog
from gui.shell.invitation import Invitation
from gui.shell.status import Notes, duration
from gui.state.preferences import THEMES

LEFT = Qt.MouseButton.LeftButton
CTRL = Qt.KeyboardModifier.ControlModifier
LONG_RUN = {
    "data": {"samples": 20_000},
    "models": [{"kind": "forest", "n_estimators": 10_000}],
    "panels": {"oob": {"seeds": 20}},
}


def choose(qtbot, title):
    chooser = QApplication.activePopupWidget()
    assert isinstance(chooser, Chooser)
    window = chooser.parent()
    (item,) = chooser.list.findItems(title, Qt.MatchFlag.MatchExactly)
    chooser.list.scrollToItem(item)
    qtbot.mouseClick(chooser.list.viewport(), LEFT, pos=chooser.list.visualItemRect(item).center())
    # With no window manager, nothing gives the focus back after a pop-up.
    with qtbot.waitActive(window):
        window.activateWindow()


def pick(menu, title):
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text().replace("&", "") == title).trigger()


def figure(window, panel="tubes"):
    return window.board.cards[panel].canvas.figure


def test_the_opening_scene_draws_four_panels_and_invites_a_drag(make_window, control, qtbot):
    window = make_window(opening_scene())
    window.invite()
    assert len(window.board.cards) == 4
    assert all(any(figure(window, name).layout.plots()) for name in window.board.cards)
    qtbot.waitUntil(lambda: " of " in window.status.text.text())
    invitation = window.findChild(Invitation)
    qtbot.waitUntil(lambda: invitation.sentence.isVisible() and invitation.tag.isVisible())
    visible = []  # Noted at once, as the sentence is deleted soon after it is hidden.
    window.document.changed.connect(
        lambda: visible.append(invitation.sentence.isVisible()),
        Qt.ConnectionType.SingleShotConnection,
    )
    qtbot.keyClick(control(window, "models.1.n_estimators").slider, Qt.Key.Key_Home)
    qtbot.waitUntil(lambda: visible == [False])


def test_the_picture_follows_a_drag_and_one_undo_takes_it_back(window, control, qtbot, settle):
    slider = control(window, "data.samples").slider
    qtbot.mousePress(slider, LEFT, pos=slider.knob().toPoint())
    for x in (110, 130, 150):
        before = figure(window)
        qtbot.mouseMove(slider, QPoint(x, 5))
        qtbot.waitUntil(lambda before=before: figure(window) is not before)
    qtbot.mouseRelease(slider, LEFT)
    settle(window)
    assert control(window, "data.samples").slider is slider
    assert window.document.dataset.rows == window.document.scene.data.samples > 20
    assert window.isWindowModified()
    qtbot.keyClick(window, "z", CTRL)
    assert window.document.scene.data.samples == 20
    assert not window.isWindowModified()


def test_a_formula_applies_as_typed_and_a_bad_one_keeps_the_picture(window, control, qtbot, settle):
    formula, first = control(window, "data.formula"), window.document.scene.data.formula
    formula.field.setFocus()
    qtbot.keyClick(formula.field, Qt.Key.Key_End)
    before = figure(window)
    qtbot.keyClicks(formula.field, "+ ")
    settle(window)
    assert formula.message.isVisible()
    assert not window.banner.isVisible()
    assert figure(window) is before
    assert formula.field.text() == f"{first}+ "

    window.document.edit({"data.noise": 2})
    settle(window)
    assert figure(window) is not before
    assert formula.message.isVisible()

    qtbot.keyClicks(formula.field, "x3")
    settle(window)
    assert window.document.scene.data.formula == f"{first}+ x3"
    assert len(window.document.dataset.columns) == 3
    assert not formula.message.isVisible()
    qtbot.keyClick(formula.field, "z", CTRL)
    assert formula.field.text().strip() == first


def test_typing_in_the_middle_of_a_formula_keeps_the_caret(window, control, qtbot, settle):
    field = control(window, "data.formula").field
    field.setFocus()
    field.setCursorPosition(2)
    for letter in "cos(x2) * ":
        qtbot.keyClicks(field, letter)
        settle(window)
    assert window.document.scene.data.formula == field.text() == "3*cos(x2) * sin(x1) + x2"
    window.document.undo()
    assert not window.document.can_undo


def test_a_failure_in_a_folded_setting_unfolds_it(window, control, settle):
    window.document.edit({"data.low": 50})
    settle(window)
    assert control(window, "data.low").message.isVisible()
    assert window.document.scene.data.low == 0


def test_a_failure_in_a_closed_drawer_leads_to_its_setting(make_window, control, qtbot, settle):
    window = make_window({"panels": {"tubes": {"repeats": 5, "feature": "age"}}})
    assert '"age"' in window.banner.text.text()
    qtbot.mouseClick(window.banner.button, LEFT)
    qtbot.waitUntil(lambda: control(window, "panels.tubes.feature") is not None)
    picker = control(window, "panels.tubes.feature")
    assert picker.message.isVisible()
    qtbot.keyClick(picker.combo, Qt.Key.Key_Home)
    settle(window)
    assert not (picker.message.isVisible() or window.banner.isVisible())
    assert any(figure(window).layout.plots())


def test_settings_follow_the_task_and_the_features(window, control, qtbot, settle):
    qtbot.mouseClick(window.sidebar.models.cards[1].form.fold, LEFT)
    assert control(window, "models.1.max_features").stops == [1, 2, None]
    assert control(window, "models.1.voting") is control(window, "data.threshold") is None
    qtbot.mouseClick(control(window, "data.task").buttons.button(1), LEFT)
    window.document.edit({"data.features": 5})
    settle(window)
    assert control(window, "models.1.voting") and control(window, "data.threshold")
    features = control(window, "models.1.max_features")
    assert features.stops == [1, 2, 3, 4, 5, None]
    assert features.stops[features.slider.value()] == 2


def test_every_kind_of_data_can_be_chosen(window, qtbot, settle):
    window.document.edit({"panels": {}})
    for name, kind in DATA_KINDS.items():
        qtbot.mouseClick(window.sidebar.data.kind, LEFT)
        choose(qtbot, "Iris flowers" if name == "table" else kind.title)
        settle(window)
        assert window.document.scene.data.kind == name
        assert window.sidebar.data.form.kind is kind
        assert window.document.problem is None


def test_notes_on_the_data_are_one_click_away(window, qtbot, settle):
    window.document.edit({"data": {"kind": "table", "bundled": "iris"}})
    settle(window)
    qtbot.mouseClick(window.status.notes, LEFT)
    notes = QApplication.activePopupWidget()
    assert isinstance(notes, Notes)
    assert window.document.dataset.notes[-1].startswith(window.status.last_note.text()[:-1])
    assert len(notes.findChildren(QLabel)) == 1 + len(window.document.dataset.notes)
    notes.close()


def test_models_are_added_renamed_duplicated_hidden_and_removed(window, qtbot, settle):
    models, document = window.sidebar.models, window.document
    qtbot.mouseClick(models.add, LEFT)
    choose(qtbot, "Boosting")
    models.cards[2].name.selectAll()
    qtbot.keyClicks(models.cards[2].name, "<b>A & B")
    qtbot.keyClick(models.cards[2].name, Qt.Key.Key_Return)
    pick(models.cards[2].menu, "Duplicate")
    assert document.scene.model_names() == ["Tree", "Forest", "<b>A & B", "<b>A & B 2"]
    assert "<b>" not in models.cards[2].eye.toolTip()
    qtbot.mouseClick(models.cards[1].eye, LEFT)
    pick(models.cards[0].menu, "Remove")
    pick(models.cards[1].menu, "Colour 6")
    settle(window)
    assert [(model.kind, model.hidden, model.colour) for model in document.scene.models] == [
        ("forest", True, 1),
        ("boosting", False, 5),
        ("boosting", False, 3),
    ]
    assert [card.name.text() for card in models.cards] == document.scene.model_names()
    assert [card.form.isVisible() for card in models.cards] == [False, True, True]


def test_panels_are_added_maximised_and_closed(window, qtbot, settle):
    board = window.board
    qtbot.mouseClick(window.menus.buttons["panel"], LEFT)
    choose(qtbot, "Importance")
    settle(window)
    assert any(figure(window, "importance").layout.plots())
    assert board.drawer.name == "importance"
    boxes = [card.geometry() for card in board.cards.values()]
    assert all(board.rect().contains(box) for box in boxes)
    assert sum(one.intersects(other) for one in boxes for other in boxes) == len(boxes)

    qtbot.mouseClick(board.cards["oob"].maximise, LEFT)
    settle(window)
    before = figure(window)
    window.document.edit({"data.samples": 33})
    settle(window)
    assert figure(window) is before
    assert board.cards["oob"].width() > 0.95 * board.width()
    qtbot.keyClick(window, Qt.Key.Key_Escape)
    settle(window)
    assert figure(window) is not before

    qtbot.mouseClick(board.cards["tubes"].dismiss, LEFT)
    assert list(window.document.scene.panels) == list(board.cards) == ["oob", "importance"]


def test_taking_up_a_brush_gives_its_panel_all_the_room(window):
    for changes, panel in (
        ({"data": {"kind": "points"}}, "tubes"),
        ({"data.features": 2}, "mosaic"),
    ):
        window.document.edit(changes)
        assert window.board.maximised == panel
    window.board.step_back()
    window.document.edit({"data.points": "1 1 1, 2 2 2"})
    assert window.board.maximised is None


def test_an_export_is_announced_and_its_page_kept_for_another_day(make_window, qtbot, tmp_path):
    window, path = make_window(), tmp_path / "figure.svg"
    window.export("oob")
    dialog = window.findChild(ExportDialog)
    dialog.form.preset.setCurrentText("Paper column")
    with qtbot.waitSignal(dialog.exported, timeout=90_000):
        dialog.write(path)
    assert "figure.svg" in window.status.currentMessage()
    later = make_window()
    later.export()
    assert later.findChild(ExportDialog).form.preset.currentText() == "Paper column"
    assert later.preferences.recent == [path]


def test_a_panels_settings_leave_its_plot_in_view(window, control, qtbot, settle):
    card = window.board.cards["tubes"]
    qtbot.mouseClick(card.settings, LEFT)
    assert not window.board.drawer.geometry().intersects(card.geometry())
    combo = control(window, "panels.tubes.feature").combo
    assert [combo.itemText(at) for at in range(combo.count())] == ["Automatic", "x1", "x2"]
    qtbot.keyClick(combo, Qt.Key.Key_End)
    settle(window)
    assert next(figure(window).layout.plots()).features == (1,)
    qtbot.mouseClick(card.maximise, LEFT)
    qtbot.mouseClick(card.dismiss, LEFT)
    assert window.board.drawer is None
    assert window.board.cards["oob"].isVisible()


def test_new_sample_play_and_pin(window, qtbot, settle, monkeypatch):
    def marks():
        return sum(len(plot.marks) for plot in figure(window, "oob").layout.plots())

    monkeypatch.setattr("gui.state.player.SAMPLE_SECONDS", 0.01)
    before = marks()
    qtbot.mouseClick(window.menus.buttons["pin"], LEFT)
    qtbot.keyClick(window, "r", CTRL)
    settle(window)
    assert window.document.scene.seed == 1
    assert marks() > before
    qtbot.mouseClick(window.menus.buttons["samples"], LEFT)
    qtbot.waitUntil(lambda: window.document.scene.seed > 4)
    qtbot.mouseClick(window.menus.buttons["samples"], LEFT)
    window.document.undo()
    assert window.document.scene.seed == 1


def test_a_long_run_shows_time_left_and_stops_and_resumes(make_window, qtbot):
    window = make_window(LONG_RUN, wait=False)
    status = window.status
    qtbot.waitUntil(
        lambda: "left" in status.text.text() and status.stop.isVisible(), timeout=60_000
    )
    qtbot.mouseClick(status.stop, LEFT)
    qtbot.waitUntil(lambda: window.bridge.settled and "Stopped at" in status.text.text())
    before = figure(window, "oob")
    assert any(before.layout.plots())
    qtbot.mouseClick(status.stop, LEFT)
    qtbot.waitUntil(lambda: figure(window, "oob") is not before, timeout=60_000)
    assert window.close()


def test_theme_text_size_and_geometry_are_remembered(make_window, qtbot, settle):
    window = make_window(size=(720, 540))
    for name in THEMES:
        window.menus.actions[f"theme_{name}"].trigger()
        settle(window)
        assert window.grab().toImage().pixelColor(3, 200).name() == window.preferences.theme.paper
    window.menus.actions["larger"].trigger()
    size = window.size()
    window.close()
    again = make_window(size=None)
    assert (again.preferences.theme_name, again.preferences.text_size) == (THEMES[-1], 11)
    assert again.size() == size


def test_every_input_is_named_and_reached_by_tab(window, qtbot):
    window.board.show_settings("tubes")
    QApplication.processEvents()
    kinds = (QAbstractButton, QComboBox, QLineEdit, QSlider)
    inputs = {it for kind in kinds for it in window.findChildren(kind) if it.isVisible()}
    assert all(it.accessibleName() or it.text() for it in inputs)
    reached = set()
    for _ in range(len(inputs) + 20):
        qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
        reached.add(window.focusWidget())
    grouped = {it for it in inputs if isinstance(it, QAbstractButton) and it.group()}
    assert {it for it in inputs if it.isEnabled()} - grouped <= reached


def test_tab_goes_down_the_sidebar_whenever_a_control_was_made(window, control, qtbot):
    qtbot.mouseClick(window.sidebar.data.form.fold, LEFT)
    qtbot.waitUntil(lambda: control(window, "data.high").y() > control(window, "data.low").y())
    control(window, "data.low").field.setFocus()
    qtbot.keyClick(window.focusWidget(), Qt.Key.Key_Tab)
    assert window.focusWidget() is control(window, "data.high").field


def test_the_drawer_shows_the_focus_and_hands_it_back(window, qtbot):
    window.resize(1100, 500)
    with qtbot.waitActive(window):
        window.activateWindow()
    button = window.board.cards["tubes"].settings
    button.setFocus()
    qtbot.keyClick(button, Qt.Key.Key_Space)
    QApplication.processEvents()
    drawer, reached = window.board.drawer, []
    while window.focusWidget() not in reached:
        reached.append(window.focusWidget())
        qtbot.keyClick(reached[-1], Qt.Key.Key_Backtab)
        assert not (
            drawer.isAncestorOf(it := window.focusWidget()) and it.visibleRegion().isEmpty()
        )
    assert any(drawer.isAncestorOf(it) and it.visibleRegion().isEmpty() for it in reached)
    qtbot.mouseClick(window.board.drawer.dismiss, LEFT)
    assert window.board.drawer is None and window.focusWidget() is button


def test_a_narrow_toolbar_drops_names_and_no_buttons(window, qtbot):
    buttons = window.menus.buttons.values()

    def named():
        return sum(it.toolButtonStyle() != Qt.ToolButtonStyle.ToolButtonIconOnly for it in buttons)

    window.resize(1400, 800)
    qtbot.waitUntil(lambda: window.menus.toolbar.width() == 1400)
    wide = named()
    window.resize(window.menus.toolbar.sizeHint().width() - 60, 800)
    qtbot.waitUntil(lambda: 0 < named() < wide and all(it.isVisible() for it in buttons))
    window.resize(1400, 800)
    qtbot.waitUntil(lambda: named() == wide)


def test_no_two_commands_share_a_key(window):
    keys = [key.toString() for it in window.menus.actions.values() for key in it.shortcuts()]
    assert len(keys) == len(set(keys))


@pytest.mark.parametrize(
    ("seconds", "text"), [(0.07, "70 ms"), (2.34, "2.3 s"), (45, "45 s"), (600, "10 min")]
)
def test_durations_read_naturally(seconds, text):
    assert duration(seconds) == text


def test_waiting_for_the_compiler_is_not_counted_as_run_time(make_window, monkeypatch, qtbot):
    compile_kernels, compiled = engine.runtime.live.ensure_compiled, threading.Event()

    def compile_slowly(announce, in_full):
        compiled.wait()
        compile_kernels(announce, in_full=in_full)

    monkeypatch.setattr(engine.runtime.live, "ensure_compiled", compile_slowly)
    window, starts = make_window(wait=False), []
    window.bridge.framed.connect(lambda frame: starts.append(time.perf_counter() - frame.seconds))
    qtbot.waitUntil(lambda: bool(window.bridge.message))
    compiled_at = time.perf_counter()
    compiled.set()
    qtbot.waitUntil(lambda: bool(starts), timeout=120_000)
    assert starts[0] > compiled_at
