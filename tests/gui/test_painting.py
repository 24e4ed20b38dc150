import numpy as np
import pytest
from PySide6.QtCore import Qt

from engine.data.load import load_dataset
from engine.data.painting.text import MAX_POINTS, read_points
from engine.plotting.marks import Line, Points
from engine.plotting.paintable import is_paintable

LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton
MODELS = [{"kind": "tree"}, {"kind": "forest", "n_estimators": 300}]


class Studio:
    """A window, driven with the mouse."""

    def __init__(self, window, panel, qtbot, settle):
        self.window, self.panel, self.qtbot, self.settle = window, panel, qtbot, settle
        self.document, self.strip = window.document, window.sidebar.painting

    @property
    def canvas(self):
        return self.window.board.cards[self.panel].canvas

    @property
    def plots(self):
        plots = self.canvas.figure.layout.plots()
        return [plot for plot in plots if is_paintable(plot, self.document.dataset)]

    @property
    def points(self):
        return read_points(self.document.scene.data)

    def click(self, button):
        assert button.isVisible()
        self.qtbot.mouseClick(button, LEFT)
        self.settle(self.window)

    def stroke(self, *path, button=LEFT, plot=None, release=True):
        key = (plot or self.plots[0]).key
        places = [self.canvas.position_of(key, *place).toPoint() for place in path]
        self.qtbot.mousePress(self.canvas, button, pos=places[0])
        for place in places[1:]:
            self.qtbot.mouseMove(self.canvas, place)
            self.settle(self.window)
        if release:
            self.qtbot.mouseRelease(self.canvas, button, pos=places[-1])
        self.settle(self.window)


@pytest.fixture
def studio(make_window, qtbot, settle):
    def make(panel="tubes", shown=(), **data):
        panels = {panel: {"repeats": 9, **dict(shown)}}
        scene = {"data": {"kind": "points"} | data, "models": MODELS, "panels": panels}
        return Studio(make_window(scene), panel, qtbot, settle)

    return make


def test_a_drag_moves_one_point_as_one_undo_step_on_axes_that_hold_still(studio):
    studio = studio()
    before, axes = studio.points, (studio.plots[0].x, studio.plots[0].y)
    studio.stroke((5, 3.5), (5, 5), (5, 7), (5, 9.5))
    np.testing.assert_allclose(studio.points[4, :2], (5, 9.5), atol=0.06)
    assert np.array_equal(np.delete(studio.points, 4, 0), np.delete(before, 4, 0))
    assert (studio.plots[0].x, studio.plots[0].y) == axes and not studio.document.dragging
    studio.document.undo()
    assert np.array_equal(studio.points, before) and not studio.document.can_undo


def test_the_drawn_tree_follows_all_the_way_and_the_forest_about_two_thirds(studio):
    studio = studio(shown={"mean": False})

    def fits():
        lines = [[m for m in plot.marks if isinstance(m, Line)][-1] for plot in studio.plots]
        return np.array([np.interp(5, line.x, line.y) for line in lines])

    before = fits()
    studio.stroke((5, 3.5), (5, 9.5))
    tree, forest = (fits() - before) / (studio.points[4, 1] - 3.5)
    assert tree == pytest.approx(1) and forest == pytest.approx(2 / 3, abs=0.1)


def test_a_click_adds_a_point_and_the_right_button_erases_it(studio):
    studio = studio()
    studio.stroke((2, 9))
    np.testing.assert_allclose(studio.points[-1, :2], (2, 9), atol=0.06)
    studio.stroke((2, 9), button=RIGHT)
    assert len(studio.points) == 9


def test_erasing_a_point_leaves_the_selection_on_its_own(studio):
    studio = studio(points="2 2, 5 7, 6 6, 8 3")
    studio.document.edit({"selection": "2, 1"})
    studio.stroke((2, 2), button=RIGHT)
    assert studio.document.scene.selection == "1" and studio.points[0, :2].tolist() == [5, 7]


def test_a_cleared_painting_says_what_to_do_and_can_be_painted_again(studio):
    studio = studio()
    studio.click(studio.strip.clear)
    assert "Paint two points" in studio.canvas.figure.note and not studio.document.problem
    studio.stroke((2, 2))
    assert "Paint one more point" in studio.canvas.figure.note
    assert [type(mark) for mark in studio.plots[0].marks] == [Points]
    studio.stroke((8, 8))
    assert len(studio.plots) == len(MODELS) and len(studio.points) == 2


@pytest.mark.parametrize("axes", [{}, {"across": "x2", "up": "x1"}])
def test_classes_are_sprayed_and_erased_on_the_mosaic(studio, axes):
    studio = studio("mosaic", axes, features=2, task="classification", points="1 1 0, 9 9 0")
    studio.click(studio.strip.tools["spray"])
    studio.click(studio.strip.swatches[1])
    studio.stroke((2, 7), (3, 7), (4, 7), plot=studio.plots[-1])
    sprayed = studio.points[2:]
    assert len(sprayed) > 5 and set(sprayed[:, 2]) == {1}
    np.testing.assert_allclose(sprayed[:, :2].mean(axis=0), (7, 3) if axes else (3, 7), atol=0.8)
    assert studio.document.scene.panels["mosaic"].points
    studio.click(studio.strip.tools["erase"])
    studio.stroke((1, 1))
    assert studio.points[0].tolist() == [9, 9, 0]


def test_a_class_point_along_one_feature_is_picked_up_where_it_is_drawn(studio):
    studio = studio(task="classification", points="2 0 0, 5 0 1, 8 0 0")
    drawn = [m for m in studio.plots[0].marks if isinstance(m, Points) and 5 in m.x]
    studio.stroke((5, drawn[0].y[drawn[0].x == 5][0]), (6.5, 0.5))
    np.testing.assert_allclose(studio.points[:, [0, 2]], [[2, 0], [6.5, 1], [8, 0]], atol=0.06)


def test_points_over_two_features_take_the_typed_value(studio, qtbot):
    studio = studio("mosaic", features=2)
    studio.strip.value.selectAll()
    qtbot.keyClicks(studio.strip.value, "-2,5\r")
    studio.stroke((1, 9))
    assert studio.points[-1, 2] == -2.5


def test_a_sketch_redraws_the_truth(studio):
    studio = studio(kind="sketch")
    studio.stroke((2, 1), (4, 1), (8, 9))
    truth = studio.document.dataset.truth.mean(np.array([[3.0], [6.0]]))[:, 0]
    np.testing.assert_allclose(truth, (1, 5), atol=0.15)


def test_a_generated_sample_turns_into_points_and_the_tools_appear(studio):
    studio = studio(kind="moons")
    sample = load_dataset(studio.document.scene.data, 0).train
    assert not studio.strip.tools["point"].isVisible() and studio.canvas.tool is None
    studio.click(studio.window.sidebar.to_points.button)
    np.testing.assert_allclose(studio.points, np.column_stack([sample.x, sample.y]), atol=1e-3)
    assert (
        studio.strip.tools["point"].isChecked() and studio.window.board.cards["mosaic"].canvas.tool
    )
    assert [swatch.isVisible() for swatch in studio.strip.swatches[:3]] == [True, True, False]


def test_looking_paints_nothing(studio):
    studio = studio()
    studio.click(studio.strip.tools["look"])
    studio.stroke((2, 9), (3, 9))
    assert not studio.document.can_undo


def test_a_slice_of_two_features_is_not_painted_on_and_says_where_to_paint(studio):
    studio = studio(features=2)
    studio.stroke((2, 5), plot=next(studio.canvas.figure.layout.plots()))
    assert "Mosaic" in studio.window.banner.text.text() and not studio.document.can_undo
    assert not studio.document.dragging


def test_a_full_painting_says_so_and_keeps_its_points(studio):
    studio = studio(points=", ".join(["1 1"] * MAX_POINTS))
    studio.stroke((8, 8))
    assert len(studio.points) == MAX_POINTS and "holds up to" in studio.window.banner.text.text()


def test_undo_or_closing_the_panel_ends_a_stroke(studio, qtbot):
    studio = studio()
    studio.stroke((2, 9), (3, 9), release=False)
    studio.document.undo()
    qtbot.mouseMove(studio.canvas, studio.canvas.rect().center())
    assert len(studio.points) == 9
    studio.document.edit({"panels.tubes": None})
    qtbot.waitUntil(lambda: not studio.document.dragging)
    qtbot.mouseRelease(studio.window, LEFT)


def test_hiding_the_panel_ends_a_stroke(studio):
    studio = studio()
    studio.document.edit({"panels.oob": {}})
    studio.settle(studio.window)
    studio.stroke((5, 3.5), (5, 5), release=False)
    assert studio.document.dragging
    studio.window.board.maximise("oob")
    assert not studio.document.dragging
    studio.qtbot.mouseRelease(studio.canvas, LEFT)
