import html

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from engine.panels.tree.settings import TreeSettings
from engine.scene.edits import changed, validated, value_at
from engine.scene.kinds import DATA_KINDS, MODEL_KINDS
from engine.scene.panels import PANELS
from engine.stops import slider_stops
from gui.controls import Form, control_for
from gui.state.document import Document

LEFT = Qt.MouseButton.LeftButton
GROUPS = (
    [("data", {"kind": kind}) for kind in DATA_KINDS]
    + [("models.0", {"kind": kind}) for kind in MODEL_KINDS]
    + [(f"panels.{name}", {}) for name in PANELS]
)


@pytest.fixture
def document(qapp):
    return Document(validated({"panels": {"tubes": {}}}))


@pytest.fixture
def shown(qtbot, document):
    kept = []

    def show(key):
        kept.append(control := control_for(document, key))
        qtbot.addWidget(control)
        control.resize(260, control.sizeHint().height())
        control.show()
        return control

    return show


def enter(qtbot, field, text):
    field.selectAll()
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, Qt.Key.Key_Return)


@pytest.mark.parametrize(("key", "group"), GROUPS, ids=lambda value: str(value))
def test_every_group_has_a_form_whose_sliders_stop_at_valid_values(qtbot, document, key, group):
    document.edit({key: group})
    scene, form = document.scene, Form(document, key, folds=False)
    qtbot.addWidget(form)
    assert document.scene is scene
    for name, setting in value_at(scene, key).declared().items():
        if setting.task is None:
            assert setting.help in html.unescape(form.controls[name].toolTip())
        if setting.slider:
            stops = slider_stops(name, setting)
            assert 2 <= len(stops) <= 200
            assert [repr(setting.read(stop)) for stop in stops] == [*map(repr, stops)]


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("data.noise", "0,5", 0.5),
        ("data.noise", "0.001", 0.001),
        ("data.noise", "1/4", 0.25),
        ("data.samples", "5000", 5000),
        ("models.1.max_features", "1", 1),
        ("models.1.max_features", "1.0", 1.0),
        ("models.1.max_features", "50%", 0.5),
        ("models.1.max_features", "LOG2", "log2"),
        ("models.1.max_features", "none", None),
        ("data.low", "-2,5", -2.5),
    ],
)
def test_number_fields_read_what_people_type(qtbot, document, shown, key, text, value):
    control = shown(key)
    enter(qtbot, control.field, text)
    assert repr(value_at(document.scene, key)) == repr(value)
    assert repr(value_at(changed(document.scene, {key: control.field.text()}), key)) == repr(value)


@pytest.mark.parametrize("text", ["many", "1/0", "-3", "nan", "inf/2", "1e999"])
def test_a_bad_number_is_explained_beside_its_field(qtbot, document, shown, text):
    control = shown("data.noise")
    enter(qtbot, control.field, text)
    assert control.message.text().startswith("Noise must be a number from 0")
    assert control.field.text() == text
    assert not document.can_undo
    qtbot.keyClick(control.field, Qt.Key.Key_Escape)
    assert (control.field.text(), control.message.isVisible()) == ("1", False)


@pytest.mark.parametrize(
    ("text", "values"),
    [("1,2,8", (1, 2, 8)), ("1, 2, none", (1, 2, None)), ("0,5; 1/4 1.0", (0.5, 0.25, 1.0))],
)
def test_a_list_takes_any_separator_and_goes_with_its_setting(qtbot, document, shown, text, values):
    enter(qtbot, shown("panels.tradeoff.values").field, text)
    assert repr(document.scene.panels["tradeoff"].values) == repr(values)
    qtbot.keyClick(shown("panels.tradeoff.parameter").combo, Qt.Key.Key_End)
    swept = document.scene.panels["tradeoff"]
    assert (swept.parameter.startswith("data."), swept.values) == (True, ())


@pytest.mark.parametrize("key", ["panels.growth.stage", "panels.tree.tree"])
def test_a_slider_through_the_trees_ends_at_the_last(qtbot, document, shown, key):
    document.edit({key.rpartition(".")[0]: {}, "models": [{"kind": "boosting"}]})
    slider = shown(key).slider
    for trees in (7, 2000, 1):
        document.edit({"models.0.n_estimators": trees, key: 2})
        qtbot.keyClick(slider, Qt.Key.Key_End)
        assert value_at(document.scene, key) == max(trees, 2)


def test_one_drag_is_one_undo_step_and_ends_at_none(qtbot, document, shown):
    document.edit({"models.0.max_depth": 2})
    slider, seen = shown("models.0.max_depth").slider, []
    qtbot.mousePress(slider, LEFT, pos=slider.knob().toPoint())
    for x in range(30, slider.width() + 40, 20):
        qtbot.mouseMove(slider, QPoint(x, 5))
        seen.append(document.scene.models[0].max_depth)
        assert document.dragging
    qtbot.mouseRelease(slider, LEFT)
    assert len(set(seen)) > 8
    assert seen[-1] is None
    assert not document.dragging
    document.undo()
    assert document.scene.models[0].max_depth == 2
    assert slider.value() == 1


def test_taking_hold_of_the_knob_keeps_a_typed_value(qtbot, document, shown):
    document.edit({"data.samples": 137})
    slider = shown("data.samples").slider
    qtbot.mouseClick(slider, LEFT, pos=slider.knob().toPoint())
    assert document.scene.data.samples == 137


def test_a_log_slider_gives_each_decade_the_same_room(shown):
    stops = shown("panels.tubes.repeats").stops
    assert stops.index(100) - stops.index(10) == stops.index(10_000) - stops.index(1000)


@pytest.mark.parametrize(("name", "last", "middle"), [("tree", 150, 76), ("row", 10_000, 5_000)])
def test_a_slider_that_picks_spreads_its_stops_evenly(name, last, middle):
    stops = slider_stops(name, TreeSettings.declared()[name], last)
    assert (stops[len(stops) // 2], stops[-1]) == (middle, last)
    assert len(stops) >= min(last, 200)


def test_the_noise_slider_is_finer_near_zero(shown):
    stops = shown("data.noise").stops
    assert [stop for stop in stops if 0.08 <= stop <= 0.12] == [0.08, 0.09, 0.1, 0.11, 0.12]
    assert (stops[0], stops[-2:]) == (0, [3.95, 4])


def test_arrow_keys_step_a_slider(qtbot, document, shown):
    qtbot.keyClick(shown("data.samples").slider, Qt.Key.Key_Right)
    assert document.scene.data.samples == 11


@pytest.mark.parametrize(("key", "part"), [("data.samples", "slider"), ("data.inputs", "combo")])
def test_the_wheel_edits_nothing(document, shown, key, part):
    widget, at = getattr(shown(key), part), QPointF(5, 5)
    wheel = QWheelEvent(
        at,
        at,
        QPoint(),
        QPoint(0, -120),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(widget, wheel)
    assert not document.can_undo
    assert not wheel.isAccepted()


def test_switches_and_choices_edit_and_follow(qtbot, document, shown):
    switch, combo = shown("models.1.bootstrap").switch, shown("data.inputs").combo
    qtbot.mouseClick(switch, LEFT)
    qtbot.keyClick(combo, Qt.Key.Key_Down)
    assert (document.scene.models[1].bootstrap, document.scene.data.inputs) == (False, "normal")
    document.undo()
    document.undo()
    assert (switch.isChecked(), combo.currentText()) == (True, "Uniform")


def test_a_slider_plays_there_and_back_as_one_step(qtbot, document, shown, monkeypatch):
    monkeypatch.setattr("gui.controls.typed.SWEEP_SECONDS", 0.02)
    control, seen = shown("data.samples"), []
    document.slid.connect(lambda: seen.append(document.scene.data.samples))
    qtbot.mouseClick(control.play, LEFT)
    qtbot.waitUntil(lambda: 1000 in seen and seen[-1] < 1000 and seen[-1] != 10)
    qtbot.mouseClick(control.play, LEFT)
    assert seen[:3] == [11, 12, 13]
    assert not document.dragging
    document.undo()
    assert (document.scene.data.samples, document.can_undo) == (10, False)


def test_playing_stops_when_its_panel_is_closed(qtbot, document, shown):
    qtbot.mouseClick(shown("panels.tubes.repeats").play, LEFT)
    document.edit({"panels.tubes": None})
    qtbot.waitUntil(lambda: document.player.key is None)
    assert not document.scene.panels


def test_other_edits_leave_half_typed_text_alone(qtbot, document, shown):
    field = shown("data.noise").field
    field.selectAll()
    qtbot.keyClicks(field, "0,")
    document.edit({"data.samples": 30})
    assert (field.text(), field.cursorPosition()) == ("0,", 2)


def test_a_control_is_redrawn_only_for_what_it_shows(shown, document, monkeypatch):
    control, drawn = shown("models.1.max_features"), []
    monkeypatch.setattr(control, "show_value", lambda: drawn.append(repr(control.value)))
    for changes in ({"models.1.max_features": 1}, {"seed": 3}, {"models.1.max_features": 1.0}):
        document.edit(changes)
    assert drawn == ["1", "1.0"]


def test_in_a_drag_the_scene_follows_every_move_and_the_controls_catch_up(qtbot, document, shown):
    control, twin, told = shown("models.0.max_depth"), shown("models.0.max_depth"), []
    qtbot.mousePress(control.slider, LEFT, pos=control.slider.knob().toPoint())
    document.slid.connect(lambda: told.append(document.scene.models[0].max_depth))
    for place in (0, 1, 2):
        control.slider.setValue(place)
    assert told == [1, 2, 3]
    qtbot.waitUntil(lambda: control.field.text() == twin.field.text() == "3")
    control.slider.setValue(4)
    qtbot.mouseRelease(control.slider, LEFT)
    assert (twin.field.text(), twin.slider.value()) == ("5", 4)


def test_an_arrow_key_reaches_the_engine_and_its_own_field_before_other_controls(
    qtbot, document, shown
):
    document.edit({"models.0.max_depth": 3})
    control, twin = shown("models.0.max_depth"), shown("models.0.max_depth")
    with qtbot.waitSignal(document.slid, timeout=0):
        qtbot.keyClick(control.slider, Qt.Key.Key_Right)
    assert (control.field.text(), twin.field.text()) == ("4", "3")
    qtbot.waitUntil(lambda: twin.field.text() == "4")
    document.undo()
    assert control.field.text() == twin.field.text() == "3"
