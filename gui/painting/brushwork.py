"""Turns the pointer's presses and moves on a plot into edits of the painted data."""

from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal

from engine.arrays import Floats
from engine.data.load import load_dataset
from engine.data.painted_scenes import home_for, points_drawn
from engine.data.painting import strokes
from engine.errors import InputError
from engine.plotting.marks import Plot
from engine.plotting.paintable import class_heights, is_paintable
from engine.scene.data import PaintedData, SketchData
from engine.scene.edits import for_panel
from engine.scene.instances import made_in
from gui.canvas import Canvas
from gui.state.document import Document
from gui.widgets import ems

LOOK = "look"
"""The tool that paints nothing, and leaves the pointer to read values and to zoom."""
TOOLS = {"points": ("point", "spray", "erase", LOOK), "sketch": ("sketch", LOOK)}
"""For each kind of data, starting with the usual one."""

_POINT_STROKES = {"point": strokes.Place, "spray": strokes.Spray, "erase": strokes.Erase}


class Brushwork(QObject):
    """The chosen tool and what it paints with. One stroke is one undo step."""

    changed = Signal()
    """The tool, or the class or value that it paints, is different."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._chosen = ""
        self.class_index = 0
        self.value = 5.0
        self._pressed_on: Canvas | None = None
        self._stroke: strokes.BrushStroke | None = None
        self._painted: object = None
        self._panels: WeakKeyDictionary[Canvas, str] = WeakKeyDictionary()
        for signal in (document.changed, self.changed):
            signal.connect(self._arm)

    @classmethod
    def of(cls, document: Document) -> "Brushwork":
        """The document's own, which the strip of tools and every board share."""
        return document.findChild(cls) or cls(document)

    @property
    def tools(self) -> tuple[str, ...]:
        return TOOLS.get(self._document.scene.data.kind, (LOOK,))

    @property
    def tool(self) -> str:
        return self._chosen if self._chosen in self.tools else self.tools[0]

    def choose_tool(self, tool: str) -> None:
        self._chosen = tool
        self.changed.emit()

    def choose_class(self, index: int) -> None:
        """Picking a colour means wanting to paint with it."""
        self.class_index = index
        self.choose_tool("spray" if self.tool == "spray" else "point")

    def serve(self, canvas: Canvas, panel: str) -> None:
        """Paint on this panel's canvas whenever the data can be painted."""
        self._panels[canvas] = panel
        self._arm()

    def release(self, canvas: Canvas) -> None:
        """End the stroke on this canvas, if there is one."""
        if canvas is self._pressed_on:
            self._pressed_on = self._stroke = None
            self._document.end_drag()

    def _arm(self) -> None:
        for canvas in self._panels:
            canvas.tool = None if self.tool == LOOK else partial(self._follow, canvas)

    def _follow(
        self, canvas: Canvas, plot: Plot, x: float, y: float, buttons: Qt.MouseButton, _: object
    ) -> None:
        if not buttons:
            self.release(canvas)
            return
        place = np.array([y, x] if plot.features == (1, 0) else [x, y])
        try:
            if self._pressed_on is None:
                self._press(canvas, plot, erasing=bool(buttons & Qt.MouseButton.RightButton))
            # An undo in mid-stroke ends it, or the next move would bring the old points back.
            if self._stroke and self._document.scene.data is self._painted:
                scene, panel = self._document.scene, self._panels[canvas]
                self._document.edit(made_in(scene, panel, self._stroke.to(place)))
                self._painted = self._document.scene.data
        except InputError as error:
            self._stroke = None
            self._document.report(InputError(str(error)))

    def _press(self, canvas: Canvas, plot: Plot, erasing: bool) -> None:
        self._pressed_on = canvas
        self._document.begin_drag()
        panel, self._painted = self._panels[canvas], self._document.scene.data
        scene = for_panel(self._document.scene, panel)
        data = scene.data
        if type(data) is not type(self._painted):
            raise InputError("This panel has data of its own, which cannot be painted here.")
        dataset = load_dataset(data, scene.seed)
        if isinstance(data, SketchData):
            if not data.height_is_target or not is_paintable(plot, dataset):
                raise InputError(
                    "Sketch on a plot of y against x, with the task set to regression."
                )
            self._stroke = strokes.Sketch(data)
        elif isinstance(data, PaintedData):
            if not is_paintable(plot, dataset):
                home = home_for(scene, data.features)[1].heading
                raise InputError(f"Paint where the points are drawn, in the {home} panel.")
            brush = strokes.Brush(
                _em_on(canvas, plot),
                min(self.class_index, dataset.outputs - 1) if dataset.classes else self.value,
                class_heights(panel, scene, dataset),
            )
            self._stroke = _POINT_STROKES["erase" if erasing else self.tool](data, brush)
            self._document.edit(points_drawn(scene, panel))


def _em_on(canvas: Canvas, plot: Plot) -> Floats:
    """How far the height of a letter goes along each of a painting's axes."""
    x, y = plot.x, plot.y
    start, end = (canvas.position_of(plot.key, *at) for at in ((x.low, y.low), (x.high, y.high)))
    diagonal = end - start
    width, height = max(abs(diagonal.x()), 1), max(abs(diagonal.y()), 1)
    # A small tile gets a small brush.
    length = min(ems(1), min(width, height) / 12)
    unit = length * np.array([(x.high - x.low) / width, (y.high - y.low) / height])
    return unit[::-1] if plot.features == (1, 0) else unit
