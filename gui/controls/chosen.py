"""Controls that are chosen from: switches, words, and the data's features and classes."""

from functools import partial
from types import NoneType
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QSizePolicy, QToolButton, QWidget

from engine.scene.scene import Scene
from engine.scene.settings import Settings
from engine.stops import spoken
from gui.controls.control import Control
from gui.controls.inputs import Combo, Switch
from gui.widgets import Button, ElidedLabel, column, discard, row

Options = list[tuple[str, Any]]
"""What is shown, and the value that it stands for."""


class SwitchControl(Control):
    """True or false."""

    def build(self) -> None:
        self.switch = Switch()
        self.switch.clicked.connect(lambda: self.edit(self.switch.isChecked()))
        self.named(self.switch)
        self.body.addLayout(row(self.caption, None, self.switch, margins=(0, 1, 0, 1)))

    def set_colour(self, colour: str) -> None:
        self.switch.colour = colour
        self.switch.update()

    def show_value(self) -> None:
        self.switch.setChecked(bool(self.value))


class PairControl(Control):
    """One of two words that explain themselves, side by side."""

    def build(self) -> None:
        self.buttons = QButtonGroup(self)
        for place, word in enumerate(self.setting.words):
            button = QToolButton(self)
            button.setText(spoken(word))
            button.setCheckable(True)
            button.setProperty("role", "segment")
            button.setAccessibleName(f"{self.caption.text()}: {spoken(word)}")
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            self.buttons.addButton(button, place)
        self.buttons.idClicked.connect(lambda place: self.edit(self.setting.words[place]))
        self.caption.setParent(self)
        self.caption.hide()
        self.body.addLayout(row(*self.buttons.buttons(), margins=(0, 2, 0, 2)))

    def show_value(self) -> None:
        if self.value in self.setting.words:
            self.buttons.button(self.setting.words.index(self.value)).setChecked(True)


class ChoiceControl(Control):
    """One of a list."""

    def build(self) -> None:
        self.combo = Combo()
        self._options: Options = []
        self.combo.activated.connect(lambda place: self.edit(self._options[place][1]))
        self.named(self.combo)
        line = row(self.caption, self.combo, spacing=8, margins=(0, 1, 0, 1))
        line.setStretch(0, 1)
        line.setStretch(1, 1)
        self.body.addLayout(line)

    def options(self) -> Options:
        words: Options = [(spoken(word), word) for word in self.setting.words]
        return [*words, ("None", None)] if NoneType in self.setting.types else words

    def show_value(self) -> None:
        options = self.options()
        if all(value != self.value for _, value in options):
            options = [*options, (str(self.value), self.value)]
        if options != self._options:
            self._options = options
            self.combo.clear()
            self.combo.addItems([text for text, _ in options])
        self.combo.setCurrentIndex([value for _, value in options].index(self.value))


class PickerControl(ChoiceControl):
    """One of the data's features or classes, or one of the scene's numeric settings."""

    def basis(self) -> object:
        return self.options()

    def options(self) -> Options:
        dataset = self.document.dataset
        options: Options = [] if self.setting.default else [("Automatic", self.setting.default)]
        if self.setting.picks in ("parameter", "model parameter"):
            return options + _parameters(self.document.scene, self.setting.picks == "parameter")
        if dataset is None:
            return options
        features = (column.name for column in dataset.columns)
        names = dataset.classes if self.setting.picks == "class" else features
        return options + [(name, name) for name in names]


class FeaturesControl(ChoiceControl):
    """Some of the data's features, in order: a list to add from, and a line for each."""

    def build(self) -> None:
        super().build()
        self.lines: list[QWidget] = []
        self._list = column(spacing=0, margins=(10, 0, 0, 0))
        self.body.addLayout(self._list)

    def basis(self) -> object:
        return self.document.dataset and self.document.dataset.feature_names

    def options(self) -> Options:
        """Each stands for the whole list that choosing it would leave."""
        names = self.document.dataset.feature_names if self.document.dataset else ()
        first: Options = [("Add…", self.value)] if self.value else []
        more = [(name, (*self.value, name)) for name in names if name not in self.value]
        return [*first, ("Automatic", ()), *more]

    def show_value(self) -> None:
        super().show_value()
        while self.lines:
            discard(self.lines.pop())
        for name in self.value:
            line = QWidget()
            remove = Button("close", f"Remove {name}", partial(self._remove, name), role="quiet")
            line.setLayout(row(ElidedLabel(name), None, remove))
            self._list.addWidget(line)
            self.lines.append(line)

    def _remove(self, name: str) -> None:
        self.combo.setFocus()
        self.edit(tuple(it for it in self.value if it != name))


def _parameters(scene: Scene, with_data: bool) -> Options:
    groups: list[tuple[str, Settings]] = [("", model) for model in scene.models]
    if with_data:
        groups.append(("data.", scene.data))
    labels = {
        prefix + name: f"Data: {declared.label.lower()}" if prefix else declared.label
        for prefix, group in groups
        for name, declared in group.declared().items()
        if declared.slider
    }
    return [(text, key) for key, text in labels.items()]
