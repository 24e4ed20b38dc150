"""Beside a step's texts in the editor: the live numbers on offer, and what is wrong."""

import itertools
import re
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLabel

from engine.errors import InputError
from engine.export.live_numbers import LiveNumbers, offered_keys, value_text
from engine.markup import LIVE_NUMBER
from engine.scene.edits import setting_at
from engine.scene.scene import Scene
from gui.chooser import Choice
from gui.teaching.walk import Walk
from gui.wording import titled_groups

_MOST_OFFERED = 20
"""Of a model's single numbers, and of its curves."""
_PAUSE_MS = 300


class TextFault(QLabel):
    """Says why a formula or a live number of the step cannot be shown. It waits for a pause."""

    def __init__(self, walk: Walk) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.hide()
        self.setProperty("role", "problem")
        self._walk = walk
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._timer.timeout.connect(self._check)
        for signal in (walk.document.changed, walk.bridge.framed):
            signal.connect(self._wait)
        self._wait()

    def _wait(self, _: object = None) -> None:
        if self._walk.index is not None or self.text():
            self._timer.start()

    def _check(self) -> None:
        step, numbers, fault = self._walk.step, self._walk.numbers, ""
        try:
            for text in (step.title, step.caption, step.question, *step.choices):
                numbers.checked(text)
            for goal in step.goals:
                numbers.value(goal.number)
        except InputError as error:
            fault = "" if self._walk.obstacle or self._walk.index is None else str(error)
        self.setText(fault)
        self.setVisible(bool(fault))


def number_choices(numbers: LiveNumbers, insert: Callable[[str], None]) -> list[Choice]:
    """Under headings, each live number with its present value."""
    choices = []
    for heading, named in itertools.chain(_results(numbers), _settings(numbers.scene)):
        group = []
        for name, key in named:
            mark = f"{{{key}}}"
            if LIVE_NUMBER.fullmatch(mark) and (value := numbers.known(key)) is not None:
                title = f"{name} = {value_text(value)}"
                group.append(Choice(title, run=partial(insert, mark)))
        choices += [Choice(heading), *group] if group else []
    return choices


def goal_choices(numbers: LiveNumbers, add: Callable[[str, str, float], None]) -> list[Choice]:
    """The results that a goal can be set for. `add` gets the key, a label and the present value."""
    choices = []
    for heading, named in _results(numbers):
        model = heading.rpartition(": ")[2]
        group = [
            Choice(f"{name} = {value_text(now)}", run=partial(add, key, f"{model}’s {name}", now))
            for name, key in named
            if isinstance(now := numbers.known(key), float)
        ]
        choices += [Choice(heading), *group] if group else []
    return choices


def _results(numbers: LiveNumbers) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    for panel in (name for name in numbers.scene.panels if name in numbers.findings):
        found = numbers.findings[panel]
        for index, model in enumerate(found.panel.scene.model_names()):
            groups = itertools.groupby(offered_keys(found, index), lambda key: "@" in key)
            keys = [key for _, group in groups for key in itertools.islice(group, _MOST_OFFERED)]
            named = [(_spoken(key), f"{panel}.{index}.{key}") for key in keys]
            yield f"{numbers.scene.panel_title(panel)}: {model}", named


def _spoken(key: str) -> str:
    name, sign, place = key.partition("@")
    name = re.sub(r"^on_slice\.(.*)", r"\1 on the slice", name).replace(".-1", " (last)")
    name = re.sub(r"_se$", ", standard error", name).replace(".", " of ").replace("bias2", "bias²")
    return name.replace("_", " ") + f" at {place.replace('=', ' ')}" * bool(sign)


def _settings(scene: Scene) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    for prefix, heading, group in titled_groups(scene):
        keys = [f"{prefix}.{name}" for name, it in group.declared().items() if it.main or it.slider]
        yield f"Settings: {heading}", [(setting_at(scene, key).label, key) for key in keys]
