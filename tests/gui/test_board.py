"""Duplicating, moving and resizing panels, and what the scene keeps of it."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.export.options import ExportOptions
from engine.export.render import render
from engine.scene.files import read_scene
from engine.scene.layout import Split, names_in
from gui.chooser import Chooser
from tests.gui.conftest import SMALL_SCENE

LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key
MOVE = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
NOISE = "panels.tubes2.changes.data.noise"
THREE = SMALL_SCENE | {
    "panels": SMALL_SCENE["panels"] | {"importance": {}},
    "layout": {"across": ["tubes", {"down": ["oob", "importance"]}]},
}


def from_menu(card, title):
    next(action for action in card.menu.actions() if action.text() == title).trigger()


def choose(title):
    chooser = QApplication.activePopupWidget()
    assert isinstance(chooser, Chooser)
    item = chooser.list.findItems(title, Qt.MatchFlag.MatchExactly)[0]
    chooser.list.scrollToItem(item)
    QTest.mouseClick(chooser.list.viewport(), LEFT, pos=chooser.list.visualItemRect(item).center())


def enter(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Key.Key_Enter)


def carry(window, name, host, across, down):
    """Drag a panel's title to a place in another panel, and give the way to let go."""
    title, over = window.board.cards[name].title, window.board.cards[host]
    place = QPoint(round(across * over.width()), round(down * over.height()))
    start, end = title.mapTo(window, title.rect().center()), over.mapTo(window, place)
    QTest.mousePress(window.windowHandle(), LEFT, pos=start)
    for point in ((start + end) / 2, end):
        QTest.mouseMove(window.windowHandle(), point)
    return lambda: QTest.mouseRelease(window.windowHandle(), LEFT, pos=end)


def drag_gutter(window, place, way):
    gutter = window.board.gutters[place]
    start = gutter.mapTo(window, gutter.rect().center())
    QTest.mousePress(window.windowHandle(), LEFT, pos=start)
    for point in (start + way / 2, start + way):
        QTest.mouseMove(window.windowHandle(), point)
    QTest.mouseRelease(window.windowHandle(), LEFT, pos=start + way)


def places(window):
    return {name: it.geometry() for name, it in window.board.cards.items() if it.isVisible()}


@pytest.fixture
def three(make_window):
    return make_window(THREE)


@pytest.fixture
def compared(window, control, settle):
    """The tubes, and a copy of them with more noise."""
    from_menu(window.board.cards["tubes"], "&Duplicate")
    QTest.mouseClick(window.board.drawer.changes.add, LEFT)
    choose("Noise")
    QApplication.processEvents()
    enter(control(window, NOISE).field, "3")
    settle(window)
    return window


def test_the_same_tubes_at_two_noise_levels(compared):
    cards = compared.board.cards
    assert compared.document.scene.data.noise == 1
    assert cards["tubes"].y() == cards["tubes2"].y()
    assert [card.difference.text() for card in cards.values()] == ["Noise = 1", "Noise = 3", ""]
    frames = compared.bridge.frames
    assert [frames[name].numbers["0"]["noise"] for name in ("tubes", "tubes2")] == [1, 9]


def test_compared_panels_share_their_axes_and_their_zoom(compared, settle):
    def axes(name):
        plots = compared.bridge.frames[name].figure.layout.plots()
        return [(plot.y.low, plot.y.high) for plot in plots]

    shared = axes("tubes")
    assert axes("tubes2") == shared
    compared.board.cards["tubes2"].canvas.zoomed.emit({"y:target": (0.25, 0.5)}, None)
    assert [bool(it.zoom) for it in compared.document.scene.panels.values()] == [True, True, False]
    compared.document.undo()
    QTest.mouseClick(compared.board.cards["tubes2"].dismiss, LEFT)
    settle(compared)
    assert axes("tubes")[0][1] < shared[0][1]


def test_a_click_on_a_trade_off_moves_the_panels_own_value(make_window):
    panel = {"parameter": "max_depth", "repeats": 4, "changes": {"models.0.max_depth": 9}}
    window = make_window(
        SMALL_SCENE | {"models": [{"kind": "tree"}], "panels": {"tradeoff": panel}}
    )
    canvas = window.board.cards["tradeoff"].canvas
    plot = next(canvas.figure.layout.plots())
    place = canvas.position_of(plot.key, 1, (plot.y.low + plot.y.high) / 2)
    QTest.mouseClick(window.windowHandle(), LEFT, pos=canvas.mapTo(window, place).toPoint())
    scene = window.document.scene
    assert scene.panels["tradeoff"].changes == {"models.0.max_depth": 2}
    assert scene.models[0].max_depth is None


def test_a_panels_own_change_is_slid_played_and_removed(compared, control, qtbot):
    document, noise = compared.document, control(compared, NOISE)
    QTest.keyClick(noise.slider, Key.Key_Left)
    assert 1 < document.scene.panels["tubes2"].changes["data.noise"] < 3
    assert control(compared, NOISE) is noise
    QTest.mouseClick(noise.play, LEFT)
    line = compared.board.drawer.changes.lines["data.noise"]
    QTest.mouseClick(line.layout().itemAt(1).widget(), LEFT)
    qtbot.waitUntil(lambda: document.player.key is None)
    assert document.scene.panels["tubes2"].changes == {}
    assert not compared.board.cards["tubes2"].difference.isVisible()


def test_a_wrong_value_of_a_panels_own_is_explained_beside_it(compared, control):
    enter(control(compared, NOISE).field, "-1")
    assert control(compared, NOISE).message.text().startswith("Noise must be a number")
    assert compared.document.scene.panels["tubes2"].changes == {"data.noise": 3}


def test_a_panels_own_formula_is_explained_and_its_own_task_gets_a_threshold(
    compared, control, settle
):
    key = "panels.tubes2.changes.data.formula"
    QTest.mouseClick(compared.board.drawer.changes.add, LEFT)
    choose("y")
    QApplication.processEvents()
    enter(control(compared, key).field, "sin(")
    settle(compared)
    assert "own changes do not fit" in compared.bridge.frames["tubes2"].figure.note
    enter(control(compared, key).field, "x1 + 100")
    compared.document.edit({"panels.tubes2.changes.data.task": "classification"})
    settle(compared)
    assert not compared.document.problem
    assert 100 < compared.document.scene.panels["tubes2"].changes["data.threshold"] < 110


def test_a_typed_title_names_the_panel_everywhere(compared, control):
    enter(control(compared, "panels.tubes2.title").field, "<b>R&D</b>")
    card = compared.board.cards["tubes2"]
    assert card.title.text() == compared.board.drawer.title.text() == "<b>R&D</b>"
    assert card.menu.title() == "<b>R&&D</b>"
    assert card.dismiss.accessibleName() == "<b>R&D</b>: close"


def test_add_panel_adds_a_kind_again(window):
    window.menus.actions["panel"].trigger()
    choose("Prediction tubes")
    assert window.board.cards["tubes2"].title.text() == "Prediction tubes 2"
    assert window.board.drawer.name == "tubes2"


@pytest.mark.parametrize(
    ("across", "down", "word", "layout"),
    [
        (0.5, 0.5, "Swap", {"across": ["oob", {"down": ["tubes", "importance"]}]}),
        (0.5, 0.1, "Above", {"across": [{"down": ["oob", "tubes"]}, "importance"]}),
        (0.5, 0.9, "Below", {"across": [{"down": ["tubes", "oob"]}, "importance"]}),
        (0.9, 0.5, "Right", {"across": ["tubes", "oob", "importance"]}),
        (0.5, 0.995, "Below", {"down": [{"across": ["tubes", "importance"]}, "oob"]}),
    ],
)
def test_a_panel_goes_where_its_title_is_dropped(three, across, down, word, layout):
    before, drop = places(three), carry(three, "oob", "tubes", across, down)
    assert three.board.drop_mark.isVisible()
    assert three.board.drop_mark.text() == word
    drop()
    assert three.document.scene.layout == Split(**layout)
    assert places(three) != before
    assert not three.board.drop_mark.isVisible()
    three.document.undo()
    assert places(three) == before


def test_a_move_is_called_off_by_esc_or_by_dropping_where_it_began(window):
    drop = carry(window, "oob", "tubes", 0.5, 0.5)
    QTest.keyClick(window.windowHandle(), Key.Key_Escape)
    assert not window.board.drop_mark.isVisible()
    drop()
    carry(window, "oob", "oob", 0.5, 0.5)()
    assert window.document.scene.layout is None
    assert not window.document.can_undo


def test_a_gutter_follows_the_pointer_as_one_undo_step(window):
    before = places(window)
    drag_gutter(window, 0, QPoint(120, 0))
    assert places(window)["tubes"].width() == pytest.approx(before["tubes"].width() + 120, abs=2)
    assert not window.document.dragging
    window.document.undo()
    assert (places(window), window.document.scene.layout) == (before, None)
    drag_gutter(window, 0, QPoint(-900, 0))
    assert places(window)["tubes"].width() > 100
    QTest.mouseDClick(window.board.gutters[0], LEFT)
    assert places(window) == before


def test_keys_move_and_resize_panels_and_a_command_tidies_them(three):
    card, before = three.board.cards["importance"], places(three)
    QTest.mouseClick(three.windowHandle(), LEFT, pos=card.title.mapTo(three, QPoint(5, 5)))
    QTest.keyClick(three.windowHandle(), Key.Key_Up, MOVE)
    assert names_in(three.document.scene.layout) == ["tubes", "importance", "oob"]
    three.board.gutters[1].setFocus()
    QTest.keyClick(three.windowHandle(), Key.Key_Down)
    assert card.height() > before["oob"].height()
    QTest.keyClick(three.windowHandle(), Key.Key_2, Qt.KeyboardModifier.AltModifier)
    assert list(places(three)) == ["importance"]
    three.menus.actions["automatic"].trigger()
    assert (three.document.scene.layout, len(places(three))) == (None, 3)


def test_the_presenter_has_the_windows_layout(three, settle):
    drag_gutter(three, 0, QPoint(200, 0))
    three.teaching.presenter.toggle()
    settle(three)
    shares = [
        board.cards["tubes"].width() / board.width()
        for board in (three.board, three.teaching.presenter.slideshow.board)
    ]
    assert shares[0] > 0.6
    assert shares[1] == pytest.approx(shares[0], abs=0.01)


def test_all_that_is_seen_is_saved_and_comes_back_from_a_figure(compared, tmp_path):
    window, document = compared, compared.document
    window.board.show_settings(None)
    drag_gutter(window, 0, QPoint(60, 60))
    window.menus.actions["pin"].trigger()
    document.edit({"data.samples": 40})
    scene, seen = document.scene, places(window)
    document.save(tmp_path / "a.toml")
    assert read_scene(tmp_path / "a.toml") == scene

    page = ExportOptions(width=20, height=9, dpi=50)
    render(scene, tmp_path / "a.png", options=page)
    window.menus.actions["new"].trigger()
    window.files.open(tmp_path / "a.png")
    assert (document.scene, places(window)) == (scene, seen)
    assert document.scene.pinned.data.samples == 20
    assert window.menus.actions["pin"].isChecked()
    assert window.preferences.export_options == page


def test_steps_keep_their_layouts_and_their_maximised_panels(three):
    seen, actions = [], three.menus.actions
    for change in (
        lambda: None,
        lambda: carry(three, "oob", "tubes", 0.5, 0.5)(),
        lambda: QTest.mouseClick(three.board.cards["oob"].maximise, LEFT),
    ):
        change()
        actions["add_step"].trigger()
        QApplication.processEvents()
        seen.append(three.board.layout_on_show)
    assert len(set(seen)) == 3
    for layout in seen[1::-1]:
        actions["previous_step"].trigger()
        assert three.board.layout_on_show == layout
        assert sorted(places(three)) == sorted(names_in(layout))


def test_a_step_offers_a_panels_own_change_as_a_control(compared, settle):
    compared.document.edit({"steps": [{"controls": [NOISE], "caption": "{tubes2.0.noise}"}]})
    compared.teaching.walk.go(0)
    compared.teaching.presenter.toggle()
    settle(compared)
    [knob] = compared.teaching.presenter.slideshow.knobs.controls
    assert knob.caption.text() == "Prediction tubes 2: Noise"
    enter(knob.field, "2")
    settle(compared)
    assert compared.teaching.walk.caption == "4"


def test_painting_goes_to_the_panel_there_is_whatever_its_name(make_window, settle):
    window = make_window(SMALL_SCENE | {"panels": {"oob": {}, "mine": {"kind": "mosaic"}}})
    window.document.edit({"data": {"kind": "points", "features": 2}})
    settle(window)
    assert (list(window.board.cards), window.board.maximised) == (["oob", "mine"], "mine")
    canvas = window.board.cards["mine"].canvas
    QTest.mouseClick(window.windowHandle(), LEFT, pos=canvas.mapTo(window, canvas.rect().center()))
    assert len(window.document.scene.data.points.splitlines()) == 1
