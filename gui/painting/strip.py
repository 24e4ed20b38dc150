"""The painting tools, or for generated data the button that leads to them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QButtonGroup, QSizePolicy, QToolButton, QWidget

from engine.data.painted_scenes import sample_as_points
from engine.data.painting.text import POINTS_KEY
from engine.errors import InputError
from engine.scene.data import PaintedData
from engine.scene.data.generated import LARGEST_BOUND, GeneratedData
from engine.scene.data.named import MAX_CLASSES
from engine.scene.settings import Setting
from gui.controls.inputs import TextField
from gui.painting.brushwork import LOOK, Brushwork
from gui.state.document import Document
from gui.state.preferences import Preferences
from gui.widgets import Button, column, label, row, smooth_painter, tip

_HINTS = {
    "point": "Click to add a point, or drag one. The right button erases.",
    "spray": "Drag to scatter points. The right button erases.",
    "erase": "Drag over points to remove them.",
    "sketch": "Drag across the plot to redraw the true function.",
    LOOK: "Read values and zoom, without painting.",
}
_ABOUT_VALUE = "Value of new points", "The target of the points that you paint next."
_VALUE = Setting(*_ABOUT_VALUE, -LARGEST_BOUND, LARGEST_BOUND, types=frozenset({float}))


class PaintStrip(QWidget):
    """Shows only what suits the scene's data."""

    def __init__(self, document: Document, preferences: Preferences) -> None:
        super().__init__()
        self._document, self._preferences = document, preferences
        self._brushwork = brushwork = Brushwork.of(document)
        self.tools = {name: self._tool_button(name) for name in _HINTS}
        self.swatches = [self._swatch(index) for index in range(MAX_CLASSES)]
        for buttons in (self.tools.values(), self.swatches):
            group = QButtonGroup(self)
            for button in buttons:
                group.addButton(button)
        self.clear = _segment("close", "Clear", "Remove every point.", self._clear)
        self.value = TextField()
        self.value.setAccessibleName(_VALUE.label)
        self.value.setToolTip(tip(_VALUE.help))
        self.value.editingFinished.connect(self._read_value)
        self._value_caption = label("Paint value")
        self.hint = label(role="hint", wrap=True)
        tools = row(*self.tools.values(), self.clear, spacing=2)
        paint = row(*self.swatches, self._value_caption, self.value, spacing=2)
        self.setLayout(column(tools, paint, self.hint))
        for signal in (document.changed, document.loaded, brushwork.changed, preferences.restyled):
            signal.connect(self._follow)
        self._shown: object = None
        self._follow()

    def _tool_button(self, name: str) -> Button:
        choose = partial(self._brushwork.choose_tool, name)
        button = _segment(name, name.capitalize(), _HINTS[name], choose)
        button.setCheckable(True)
        return button

    def _swatch(self, index: int) -> QToolButton:
        button = QToolButton()
        button.setCheckable(True)
        button.setProperty("role", "segment")
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        button.clicked.connect(lambda: self._brushwork.choose_class(index))
        return button

    def _follow(self) -> None:
        data, dataset = self._document.scene.data, self._document.dataset
        brushwork = self._brushwork
        is_painted = isinstance(data, PaintedData)
        classes = dataset.classes[:MAX_CLASSES] if is_painted and dataset else ()
        has_values = (
            isinstance(data, PaintedData) and data.features == 2 and data.task == "regression"
        )
        theme = self._preferences.theme
        shown = (data.kind, classes, has_values, brushwork.tool, brushwork.class_index, theme)
        if shown == self._shown:
            return
        self._shown, paints = shown, brushwork.tools != (LOOK,)
        for name, button in self.tools.items():
            button.setVisible(paints and name in brushwork.tools)
        self.tools[brushwork.tool].setChecked(True)
        for swatch in self.swatches[len(classes) :]:
            swatch.hide()
        for index, (name, swatch) in enumerate(zip(classes, self.swatches, strict=False)):
            swatch.setIcon(_dot(theme.class_colour(index)))
            swatch.setAccessibleName(f"Paint class {name}")
            swatch.setToolTip(tip(swatch.accessibleName()))
            swatch.setChecked(index == min(brushwork.class_index, len(classes) - 1))
            swatch.show()
        self._value_caption.setVisible(has_values)
        self.value.setVisible(has_values)
        self.value.put(f"{brushwork.value:.10g}")
        self.clear.setVisible(is_painted)
        self.hint.setText(_HINTS[brushwork.tool])
        self.hint.setVisible(paints)

    def _read_value(self) -> None:
        try:
            self._brushwork.value = _VALUE.read(self.value.text())
        except ValueError as error:
            self._document.report(InputError(f"{_VALUE.label} {error}."))
        self.value.put(f"{self._brushwork.value:.10g}")

    def _clear(self) -> None:
        self._document.edit({POINTS_KEY: ""})
        if self._brushwork.tool != "spray":
            self._brushwork.choose_tool("point")


class ToPoints(QWidget):
    """A button that turns generated data into points."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.button = Button("point", "Edit this sample as points", self._convert, True, "quiet")
        self.setLayout(row(self.button, None))
        document.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        self.button.setVisible(isinstance(self._document.scene.data, GeneratedData))

    def _convert(self) -> None:
        try:
            self._document.edit(sample_as_points(self._document.scene))
        except InputError as error:
            self._document.report(error)
        else:
            Brushwork.of(self._document).choose_tool("point")


def _segment(symbol: str, name: str, help: str, clicked: Callable[[], object]) -> Button:
    button = Button(symbol, name, clicked, labelled=True, role="segment")
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
    button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    button.setToolTip(tip(help))
    return button


def _dot(colour: str) -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with smooth_painter(pixmap) as painter:
        painter.setBrush(QColor(colour))
        painter.drawEllipse(6, 6, 52, 52)
    return QIcon(pixmap)
