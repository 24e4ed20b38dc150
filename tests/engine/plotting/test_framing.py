import pytest

from engine.errors import InputError
from engine.export.pages import page_for
from engine.export.request import Request
from engine.plotting.framing import in_view
from engine.plotting.marks import Axis, Figure, Plot, Subplots, Text
from engine.plotting.theme import Look, load_theme
from engine.scene.edits import changed, validated
from engine.scene.files import read_scene, write_scene
from engine.scene.panel_settings import PanelSettings
from engine.scene.steps import at_step, with_step_added

SCENE = validated({"data": {"samples": 20}, "panels": {"tubes": {"repeats": 4}}})


def framed(axis, **view):
    figure = Figure(Subplots(((Plot("p", axis, Axis(0, 1), ()),),)))
    [plot] = in_view(figure, PanelSettings(kind="", **view)).layout.plots()
    return plot.x.low, plot.x.high


def test_typed_ranges_and_labels_reach_a_files_main_and_linked_axes():
    typed = {"x_range": "2,7", "y_range": "[-1, 1]", "x_label": "Age", "y_label": "Height"}
    scene = changed(SCENE, {f"panels.tubes.{key}": text for key, text in typed.items()})
    figure = page_for(Request(scene)).panels["tubes"](Look(load_theme()))
    plots = {plot.key: plot for plot in figure.layout.plots()}
    tubes, beside, errors = plots["tubes 0"], plots["tubes 1"], plots["errors 0"]
    assert {(plot.x.low, plot.x.high) for plot in (tubes, beside, errors)} == {(2, 7)}
    assert {(plot.y.low, plot.y.high) for plot in (tubes, beside)} == {(-1, 1)}
    assert (errors.y.low, errors.y.label) == (0, "error")
    assert [tubes.x.label, errors.x.label, tubes.y.label, beside.y.label] == [
        "",
        "Age",
        "Height",
        "",
    ]
    assert plots["totals"].x.high != 7


def test_a_probes_letter_stays_within_a_typed_range():
    scene = changed(SCENE, {"panels.tubes.y_range": (0, 1), "panels.dartboard.repeats": 4})
    figure = page_for(Request(scene)).panels["tubes"](Look(load_theme()))
    letters = [mark for mark in next(figure.layout.plots()).marks if isinstance(mark, Text)]
    assert [0 < letter.y < 1 for letter in letters] == [True, True]


def test_zoom_takes_shares_of_the_typed_range_as_it_is_drawn():
    zoom = {"x:p": (0.25, 0.5)}
    assert framed(Axis(0, 1), x_range=(10, 50), zoom=zoom) == (20, 30)
    assert framed(Axis(1, 1e8, kind="log"), zoom=zoom) == pytest.approx((100, 1e4))


def test_a_range_suits_a_log_axis_and_a_sweeps_values():
    assert framed(Axis(1, 1000, kind="log"), x_range=(0, 100)) == (1, 100)
    sweep = Axis(-0.5, 4.5, ticks=tuple(enumerate(["1", "10", "100", "1,000", "none"])))
    assert framed(sweep, x_range=(10, 1000)) == (0.5, 3.5)


def test_the_view_is_saved_and_kept_by_a_step(tmp_path):
    view = changed(
        SCENE, {"panels.tubes.zoom": {"x:x": (0.1, 0.6)}, "panels.tubes.y_range": (0, 3)}
    )
    write_scene(changed(with_step_added(view), {"panels.tubes.zoom": {}}), tmp_path / "s.toml")
    assert at_step(read_scene(tmp_path / "s.toml"), 0).panels == view.panels


@pytest.mark.parametrize(
    ("key", "value"),
    [("x_range", "3"), ("x_range", "5,1"), ("y_range", "a,b"), ("zoom", {"x:x": (0.5, 2)})],
)
def test_a_senseless_view_is_refused_by_name(key, value):
    with pytest.raises(InputError, match=f"panels.tubes.{key} must"):
        changed(SCENE, {f"panels.tubes.{key}": value})
