"""Controls that are chosen from: switches, words, and the data's features and classes."""

from types import NoneType
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QSizePolicy, QToolButton

from engine.scene.scene import Scene
from engine.scene.settings import Settings
from gui.controls.control import Control
from gui.controls.inputs import Combo, Switch
from gui.widgets import row

Options = list[tuple[str, Any]]
"""What is shown, and the value that it stands for."""


def spoken(word: str) -> str:
    """A setting's word as a label."""
    if word in ("oob", "rbf"):
        return word.upper()
    if word == "auto":
        return "Automatic"
    return word.replace("_", " ").capitalize() if word.islower() else word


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
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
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
