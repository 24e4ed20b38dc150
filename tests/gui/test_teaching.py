import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QWidget

import engine.scene.lessons
from engine.plotting.theme import load_theme
from engine.runtime.outcome import finished
from engine.scene.files import read_scene, scene_from_text
from engine.scene.lessons import load_lesson
from engine.scene.steps import at_step
from gui.chooser import Chooser
from gui.teaching.gallery import Gallery

Key, LEFT, CTRL = Qt.Key, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier

TEXT = """
title = "Trial"
models = [{kind = "tree"}, {kind = "forest", n_estimators = 5}]
panels.tubes.repeats = 10
[[steps]]
title = "First"
caption = "Variance {tubes.0.variance:.3f}."
notes = "Go slowly."
controls = ["data.noise", "models.1.n_estimators", "models.9.gone"]
[[steps]]
title = "Second"
question = "Will it fall?"
caption = "Now {tubes.0.variance:.3f}."
changes = {"data.samples" = 40}
[[steps]]
title = "Third"
changes = {"panels.oob" = {}}
"""
LESSON = scene_from_text(TEXT)


def variance(step):
    return finished(at_step(LESSON, step)).report()["panels"]["tubes"][0]["variance"]


def titles(window):
    return [step.title for step in window.document.scene.steps]


@pytest.fixture
def window(make_window):
    return make_window(LESSON)


@pytest.fixture
def slideshow(window, qtbot, settle):
    qtbot.keyClick(window, Key.Key_F5)
    shown = window.teaching.presenter.slideshow
    qtbot.waitUntil(shown.isActiveWindow)
    settle(window)
    return shown


def test_a_question_holds_back_the_picture_and_captions_quote_their_own_step(window, qtbot, settle):
    bar, curtain, walk = window.teaching.bar, window.teaching.curtain, window.teaching.walk
    assert bar.caption.text() == f"Variance {variance(0):.3f}."
    assert [control.key for control in bar.knobs.controls] == [
        "data.noise",
        "models.1.n_estimators",
    ]
    said = []
    walk.captioned.connect(lambda: said.append(walk.caption))
    qtbot.keyClick(window, Key.Key_PageDown)
    settle(window)
    assert (curtain.isVisible(), bar.caption.text()) == (True, "")
    qtbot.mouseClick(bar.reveal, LEFT)
    qtbot.waitUntil(lambda: bar.caption.text() == f"Now {variance(1):.3f}.")
    assert not curtain.isVisible()
    assert f"Now {variance(0):.3f}." not in said
    assert not window.document.dirty


def test_the_arrows_stay_under_the_pointer(window, qtbot):
    bar, places, heights = window.teaching.bar, set(), set()
    for _ in range(4):
        qtbot.wait(20)
        places.add(bar.forward.mapTo(window, bar.forward.rect().center()).toTuple())
        heights.add(bar.height())
        qtbot.mouseClick(bar.forward, LEFT)
    assert len(heights) > 1 == len(places)


def test_tab_reaches_a_steps_sliders_before_its_arrows(window, qtbot):
    bar, reached = window.teaching.bar, []
    with qtbot.waitActive(window):
        window.activateWindow()
    bar.edit.setFocus()
    while bar.isAncestorOf(focused := QApplication.focusWidget()) and focused not in reached:
        reached.append(focused)
        qtbot.keyClick(focused, Key.Key_Tab)
    sliders = [control.slider for control in bar.knobs.controls]
    assert [it for it in reached if it in sliders] == sliders
    assert reached[-1] is bar.forward
    assert reached.index(sliders[0]) < reached.index(bar.knobs.controls[1].field)


def test_the_focus_stays_in_the_bar_when_a_step_takes_its_slider_away(window, qtbot):
    bar = window.teaching.bar
    with qtbot.waitActive(window):
        window.activateWindow()
    (slider := bar.knobs.controls[0].slider).setFocus()
    qtbot.keyClick(slider, Key.Key_PageDown)
    assert window.teaching.walk.index == 1 and QApplication.focusWidget() is bar
    qtbot.keyClick(bar, Key.Key_Tab)
    assert bar.isAncestorOf(focused := QApplication.focusWidget()) and focused is not bar


def test_a_message_about_a_steps_control_has_the_whole_row(window, qtbot):
    knobs = window.teaching.bar.knobs
    (control := knobs.controls[0]).field.selectAll()
    qtbot.keyClicks(control.field, "-5")
    qtbot.keyClick(control.field, Key.Key_Return)
    qtbot.waitUntil(lambda: control.message.isVisible() and control.message.y() > control.y())
    assert control.message.width() == knobs.width() > control.width()


@pytest.mark.parametrize("width", [700, 1000, 1400])
def test_a_steps_controls_show_whole_at_any_width(window, qtbot, width):
    keys = ["data.task", "data.noise", "models.0.min_samples_leaf", "models.0.max_depth"]
    window.document.edit({"steps.0.controls": keys})
    window.resize(width, 700)
    qtbot.wait(50)
    knobs = window.teaching.bar.knobs
    task, *sliders = knobs.controls
    for words in [*task.buttons.buttons(), *(control.caption for control in sliders)]:
        assert words.width() >= words.fontMetrics().horizontalAdvance(words.text())
    assert all(knobs.rect().contains(control.geometry()) for control in knobs.controls)
    assert (sliders[-1].y() == sliders[0].y()) == (width == 1400)
    qtbot.mouseClick(task.buttons.button(1), LEFT)
    assert window.document.scene.data.task == "classification"


def test_a_changed_view_can_be_undone_into_or_kept(window, qtbot):
    document, bar = window.document, window.teaching.bar
    document.edit({"data.noise": 3})
    qtbot.mouseClick(bar.forward, LEFT)
    assert document.scene.data.noise == 1
    document.undo()
    assert (bar.title.text(), document.scene.data.noise, document.dirty) == ("First", 3, True)
    qtbot.mouseClick(bar.keep, LEFT)
    assert [at_step(document.scene, index).data.noise for index in range(3)] == [3, 1, 1]
    assert not bar.keep.isVisible()


def test_a_lesson_is_written_in_the_window_and_saved(make_window, qtbot, settle, tmp_path):
    window = make_window()
    qtbot.keyClick(window, Key.Key_K, CTRL)
    editor = window.teaching.editor
    qtbot.keyClicks(QApplication.focusWidget(), "Calm")
    qtbot.keyClicks(editor.paragraphs["caption"], "<b>Error</b> ")
    settle(window)
    qtbot.mouseClick(editor.number, LEFT)
    qtbot.keyClick(window.findChild(Chooser).list, Key.Key_Return)
    window.document.edit({"models.0.max_depth": 2})
    qtbot.mouseClick(editor.add, LEFT)
    qtbot.keyClicks(editor.title, "Shallow")
    qtbot.mouseClick(editor.earlier, LEFT)
    window.document.save(tmp_path / "mine.toml")

    saved = read_scene(tmp_path / "mine.toml")
    assert [step.title for step in saved.steps] == ["Shallow", "Calm"]
    assert [at_step(saved, index).models[0].max_depth for index in (0, 1)] == [2, None]
    assert saved.steps[0].controls[0] == "models.0.max_depth"
    assert saved.steps[1].caption.startswith("<b>Error</b> {")

    qtbot.mouseClick(editor.remove, LEFT)
    assert titles(window) == ["Calm"]
    qtbot.waitUntil(lambda: window.teaching.walk.caption[-1].isdigit())
    window.document.undo()
    assert titles(window) == ["Shallow", "Calm"]


def test_steps_are_dragged_into_order(window, qtbot):
    window.teaching.toggle_editor()
    steps = window.teaching.editor.steps
    steps.model().moveRow(steps.rootIndex(), 0, steps.rootIndex(), 3)
    qtbot.waitUntil(lambda: titles(window) == ["Second", "Third", "First"])
    assert (steps.currentRow(), steps.item(2).text()) == (2, "3  First")


def test_a_clicker_gives_the_whole_lesson(window, slideshow, qtbot, settle):
    assert slideshow.isFullScreen()
    assert not window.board.isVisible()
    qtbot.mouseClick(slideshow.knobs.controls[0].slider, LEFT, pos=QPoint(5, 5))
    assert window.document.scene.data.noise < 1
    qtbot.keyClick(QApplication.focusWidget(), Key.Key_Right)
    assert (slideshow.title.text(), slideshow.curtain.isVisible()) == ("Question", True)
    qtbot.keyClick(slideshow, Key.Key_B)
    assert slideshow.grab().toImage().pixelColor(slideshow.rect().center()) == QColor("black")
    for _ in range(3):
        qtbot.keyClick(slideshow, Key.Key_PageDown)
    settle(window)
    assert (slideshow.place.text(), slideshow.cover.isVisible()) == ("3 / 3", False)
    assert all(card.frame.finished for card in slideshow.board.cards.values())
    qtbot.keyClick(slideshow, Key.Key_PageUp)
    assert (slideshow.title.text(), slideshow.curtain.isVisible()) == ("Second", False)
    qtbot.keyClick(slideshow, Key.Key_Escape)
    settle(window)
    assert window.teaching.presenter.slideshow is None
    assert window.board.cards["tubes"].isVisible()


def test_a_second_screen_can_come_and_go(window, slideshow, qtbot, monkeypatch):
    presenter, bar = window.teaching.presenter, window.teaching.bar
    with monkeypatch.context() as patch:
        patch.setattr(presenter, "audience_screen", window.screen)
        QApplication.instance().screenAdded.emit(window.screen())
        qtbot.waitUntil(lambda: presenter.has_desk and window.isActiveWindow())
    assert bar.notes.isVisible()
    assert bar.notes.text() == "Go slowly.\nNext: Second"
    assert not slideshow.knobs.isVisible()
    qtbot.keyClick(window, Key.Key_Right)
    window.document.edit({"data.noise": 2})
    presenter.place()
    assert (slideshow.title.text(), slideshow.isFullScreen(), presenter.has_desk) == (
        "Question",
        True,
        False,
    )
    assert window.document.scene.data.noise == 2


def test_f1_lists_the_keys_in_a_menu_that_works(window, slideshow, qtbot):
    assert slideshow.hint.isVisible()
    qtbot.keyClick(slideshow, Key.Key_F1)
    menu = window.teaching.presenter.menu
    [entry] = [it for it in menu.actions() if it.text() == "All the controls\tS"]
    assert menu.isVisible()
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())
    assert slideshow.all_controls
    qtbot.keyClick(slideshow, Key.Key_F1)
    qtbot.keyClick(menu, Key.Key_D)
    assert (window.teaching.presenter.pen.is_on, menu.isVisible()) == (True, False)


def test_the_controls_brought_out_are_next_for_the_keyboard(slideshow, qtbot):
    for key in (Key.Key_S, Key.Key_Tab, Key.Key_Right):
        qtbot.keyClick(QApplication.focusWidget(), key)
        QApplication.processEvents()
    assert slideshow.all_controls.models.isVisible()


def test_tab_goes_to_a_slider_that_the_arrows_move_and_r_wipes_the_slate(window, slideshow, qtbot):
    for key in (Key.Key_Tab, Key.Key_Right):
        qtbot.keyClick(QApplication.focusWidget(), key)
    assert (window.document.scene.data.noise > 1, slideshow.place.text()) == (True, "1 / 3")
    pen = window.teaching.presenter.pen
    qtbot.keyClick(slideshow, Key.Key_D)
    qtbot.mouseClick(pen.pad, LEFT)
    assert pen.strokes
    qtbot.keyClick(slideshow, Key.Key_R)
    assert (window.document.scene.data.noise, pen.strokes) == (1, [])


@pytest.mark.parametrize(("key", "title"), [(Key.Key_Return, "Other"), (Key.Key_Escape, "Trial")])
def test_a_talk_goes_on_after_the_gallery(
    key, title, window, slideshow, qtbot, monkeypatch, tmp_path
):
    (tmp_path / "order.txt").touch()
    (tmp_path / "other.toml").write_text(TEXT.replace("Trial", "Other"))
    monkeypatch.setattr(engine.scene.lessons, "LESSON_FOLDER", tmp_path)
    monkeypatch.setattr(window.files, "may_discard", lambda: not window.document.dirty)
    qtbot.keyClick(slideshow, Key.Key_End)
    qtbot.keyClick(slideshow, Key.Key_N)
    qtbot.keyClick(slideshow, Key.Key_L, CTRL)
    teaching = window.teaching
    assert (teaching.gallery.isVisible(), teaching.presenter.slideshow) == (True, None)
    qtbot.keyClick(teaching.gallery.tiles[0], key)
    assert teaching.presenter.slideshow.isFullScreen()
    assert window.document.scene.title == title


def test_the_pointer_is_ringed(slideshow, qtbot):
    qtbot.mouseMove(slideshow.windowHandle(), QPoint(200, 150))
    qtbot.waitUntil(slideshow.halo.isVisible)
    assert slideshow.halo.geometry().center() == QPoint(200, 150)


def test_a_new_lesson_file_appears_in_the_gallery(make_window, qtbot, monkeypatch, tmp_path):
    (tmp_path / "order.txt").write_text("zebra 2 tubes\n")
    for name in ("apple", "zebra"):
        (tmp_path / f"{name}.toml").write_text(TEXT)
    monkeypatch.setattr(engine.scene.lessons, "LESSON_FOLDER", tmp_path)
    window = make_window()
    qtbot.keyClick(window, Key.Key_L, CTRL)
    tiles = window.teaching.gallery.tiles
    assert [tile.name for tile in tiles] == ["zebra", "apple"]
    qtbot.waitUntil(lambda: not any(tile.picture.isNull() for tile in tiles), timeout=30_000)
    assert tiles[0].picture.toImage() != tiles[1].picture.toImage()
    qtbot.mouseClick(tiles[1], LEFT)
    assert window.teaching.bar.title.text() == "First"


def test_a_new_step_is_titled_and_captioned_from_the_keyboard(window, qtbot):
    qtbot.keyClick(window, "k", Qt.KeyboardModifier.ControlModifier)
    QApplication.processEvents()
    qtbot.keyClicks(window.focusWidget(), "Mine")
    qtbot.keyClick(window.focusWidget(), Key.Key_Tab)
    qtbot.keyClicks(window.focusWidget(), "My caption")
    step = window.teaching.walk.step
    assert (step.title, step.caption, step.question) == ("Mine", "My caption", "")


def test_leaving_the_stage_in_mid_drag_ends_the_drag(window, slideshow, qtbot):
    slideshow.board.cards["tubes"].canvas.dragging.emit(True)
    assert window.document.dragging
    qtbot.keyClick(slideshow, Key.Key_Escape)
    assert not window.document.dragging


def test_a_box_on_the_stage_stays_beside_its_label(window, slideshow, settle):
    window.document.edit({"steps.0.controls": ["seed", "data.noise"]})
    settle(window)
    seed = slideshow.knobs.controls[0]
    assert 0 < seed.field.x() - seed.caption.geometry().right() < 20


def test_the_gallery_is_a_course_with_a_one_hour_path(qtbot):
    qtbot.addWidget(parent := QWidget())
    gallery = Gallery(parent, load_theme())
    gallery.show()
    tiles = {tile.name: tile for tile in gallery.tiles}
    qtbot.waitUntil(
        lambda: tiles["boosting"].y() > tiles["averaging"].y() > tiles["one-sample"].y()
    )
    assert tiles["boosting"].x() == tiles["averaging"].x() == tiles["how-a-tree-grows"].x()
    qtbot.keyClick(gallery.in_an_hour, Qt.Key.Key_Space)
    path = [name for name, tile in tiles.items() if tile.isVisible()]
    assert {"bias-variance", "decorrelation", "boosting"} <= set(path)
    assert 25 <= sum(len(load_lesson(name).steps) for name in path) <= 35
    gallery.close()
