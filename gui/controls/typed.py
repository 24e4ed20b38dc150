"""Controls that are typed in: text, numbers, lists, and numbers with a slider."""

import itertools
import re
from functools import partial
from types import NoneType
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtWidgets import QMenu

from engine.stats.samples import usual_repeats
from engine.stops import Stop, last_count, nearest_stop, shown, slider_stops, typed
from gui.controls.control import Control
from gui.controls.inputs import Slider, TextField
from gui.widgets import RESTYLED, Button, ems, row

SWEEP_SECONDS = 6.0
SLOWEST_STEP_SECONDS = 0.7


class TextControl(Control):
    """Applied on Enter or on leaving. Text that fails stays, with its message, to be put right."""

    role = ""
    stretches = True

    def build(self) -> None:
        self.field = TextField(self.role)
        self._shown: str | None = None
        self._entered: str | None = None
        self._error = ""
        self._failed_in: object = None
        self.field.editingFinished.connect(self.commit)
        self.field.abandoned.connect(self._abandon)
        self.named(self.field)
        self.arrange()

    def arrange(self) -> None:
        self.body.addLayout(row(self.caption, self.field, spacing=8))

    def as_text(self) -> str:
        return shown(self.value, self.setting)

    def from_text(self, text: str) -> Any:
        return text

    def commit(self, gesture: object = None) -> None:
        # Text that failed may suit the scene once another setting has changed.
        is_retry = self.field.text() == self._entered and self.document.scene == self._failed_in
        if self.field.isModified() and not (self._error and is_retry):
            self._entered, self._error = self.field.text(), ""
            if self.edit(self.from_text(self._entered), gesture):
                self._shown = None
                self.refresh()

    def show_value(self) -> None:
        text, error = self.as_text(), super().error_message()
        if error and self.field.text() == self._entered:
            self._error, self._failed_in = error, self.document.scene
            self.field.setModified(True)
        elif text != self._shown:
            self._error = ""
            self.field.put(text)
        self._shown = text

    def error_message(self) -> str:
        return super().error_message() or self._error

    def _abandon(self) -> None:
        self._shown = self._entered = None
        self.edit(self.value)
        self.refresh()


class FormulaControl(TextControl):
    """Applied as it is typed, with one spell of typing as one undo step."""

    def arrange(self) -> None:
        super().arrange()
        self._spell = object()
        self.field.textEdited.connect(self._apply)
        self.field.editingFinished.connect(self._end_spell)

    def _apply(self) -> None:
        self.field.setModified(True)
        self.commit(self._spell)

    def _end_spell(self) -> None:
        self._spell = object()


class ListControl(TextControl):
    """Several values in one field."""

    def arrange(self) -> None:
        super().arrange()
        self.field.setPlaceholderText("automatic")

    def as_text(self) -> str:
        items = ("none" if item is None else str(item) for item in self.value or ())
        return ", ".join(items)

    def from_text(self, text: str) -> Any:
        # Beside spaces or semicolons, a comma inside a number can only be its decimal mark.
        is_numbers = re.fullmatch(r"[-\d\s.,;/%]*", text.replace("none", ""))
        if is_numbers and re.search(r"[;\s]", text.strip()):
            items = (str(typed(item.strip(","))) for item in re.split(r"[;\s]+", text))
            return ",".join(item.replace(",", ".") for item in items)
        return text


class NumberControl(TextControl):
    """A number, or one of the setting's words."""

    stretches = False
    field_ems, gap = 6.5, 8

    def arrange(self) -> None:
        self.field.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.field.setAccessibleDescription(f"{self.setting.help} Takes {self.setting.expected}.")
        self.line = row(self.caption, None, self.field, spacing=self.gap)
        self.body.addLayout(self.line)
        if self.setting.words:
            self.words = Button("down", f"{self.caption.text()}: named values", self._offer_words)
            self.words.setProperty("role", "quiet")
            self.line.insertWidget(1, self.words)
        self._fit_field()

    def from_text(self, text: str) -> Any:
        return None if NoneType in self.setting.types and not text.strip() else typed(text)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in RESTYLED:
            self._fit_field()

    def _fit_field(self) -> None:
        self.field.setFixedWidth(ems(self.field_ems, self))

    def _offer_words(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for word in self.setting.words:
            menu.addAction(word, partial(self.edit, word))
        if NoneType in self.setting.types:
            menu.addAction("none", partial(self.edit, "none"))
        menu.popup(self.words.mapToGlobal(self.words.rect().bottomLeft()))


class SliderControl(NumberControl):
    """A number with a slider, which can play by itself."""

    role = "bare"
    stretches = True
    field_ems, gap = 4.6, 1

    def arrange(self) -> None:
        super().arrange()
        self.stops: list[Stop] = []
        self._last: int | None = None
        self.slider = Slider()
        self.slider.valueChanged.connect(self._slide)
        self.slider.sliderPressed.connect(self.document.begin_drag)
        self.slider.sliderReleased.connect(self.document.end_drag)
        self.play = Button("play", f"Play {self.caption.text()}", self._toggle_play, role="quiet")
        self.document.player.changed.connect(self._show_playing)
        self.line.addWidget(self.play)
        self.body.addWidget(self.slider)
        self.named(self.slider)

    def set_colour(self, colour: str) -> None:
        self.slider.colour = colour
        self.slider.update()

    def basis(self) -> object:
        dataset = self.document.dataset
        last = last_count(self.key, self.document.scene, dataset)
        shares_of = dataset.fingerprint if dataset and self.setting.takes_fraction else None
        return last, shares_of, self.slider.isSliderDown()

    def show_value(self) -> None:
        super().show_value()
        last = last_count(self.key, self.document.scene, self.document.dataset)
        with QSignalBlocker(self.slider):
            if not self.stops or last != self._last:
                self.stops = slider_stops(self.name, self.setting, last)
                self._last = last
                self.slider.setMaximum(len(self.stops) - 1)
            self.slider.set_vague(isinstance(self.value, str) and self.name != "max_features")
            if not self.slider.isSliderDown():
                self.slider.setValue(self._place())

    def _place(self) -> int:
        value, dataset = self.value, self.document.dataset
        if self.name == "repeats" and value == "auto" and dataset:
            value = usual_repeats(dataset)
        if self.name != "max_features":
            is_count = self.setting.takes_fraction and isinstance(value, int)
            if is_count and dataset and isinstance(self.stops[0], float):
                value /= dataset.training_rows
            return nearest_stop(self.stops, value)
        if value == "auto" and dataset and dataset.classes:
            value = "sqrt"
        return nearest_stop(self.stops, value, self._last)

    def _slide(self, place: int) -> None:
        self.edit(self.stops[place], sliding=True)
        if not self.slider.isSliderDown():
            self._follow()

    def _toggle_play(self) -> None:
        if self.document.player.key == self.key:
            self.document.player.stop()
            return
        there_and_back = itertools.cycle(self.stops + self.stops[-2:0:-1])
        values = itertools.islice(there_and_back, self.slider.value() + 1, None)
        seconds = min(SWEEP_SECONDS / len(self.stops), SLOWEST_STEP_SECONDS)
        self.document.player.play(self.key, values, seconds)

    def _show_playing(self) -> None:
        verb = "Pause" if self.document.player.key == self.key else "Play"
        self.play.show_as(verb.lower(), f"{verb} {self.caption.text()}")
