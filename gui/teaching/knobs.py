"""The few controls that a step puts in front of the class."""

import contextlib

from PySide6.QtWidgets import QComboBox, QWidget

from engine.errors import InputError
from engine.scene.dotted import split_own_key
from engine.scene.edits import setting_at, value_at
from engine.scene.instances import setting_title
from engine.scene.settings import Setting
from engine.stops import main_keys
from gui.controls import Control, control_for
from gui.state.preferences import Preferences
from gui.teaching.walk import Walk
from gui.widgets import clear, row

USUAL_COUNT = 3
_LONGEST_CHOICE = 16
_BESIDE_TITLE = 14
"""About how many letters a slider's value and buttons take."""


class Knobs(QWidget):
    """A row of controls. A key that the view no longer has is left out.

    A scene with no steps gets its `main_keys`, unless the row is for `steps_only`.
    """

    def __init__(self, walk: Walk, preferences: Preferences, steps_only: bool = False) -> None:
        super().__init__()
        self._walk, self._preferences, self._steps_only = walk, preferences, steps_only
        self.controls: list[Control] = []
        self._built: list[tuple[str, str, str | None, Setting]] = []
        self.line = row(spacing=24)
        self.setLayout(self.line)
        for signal in (walk.changed, walk.document.changed, preferences.restyled):
            signal.connect(self.refresh)

    def refresh(self) -> None:
        scene, wanted = self._walk.document.scene, []
        keys = self._walk.slide.controls if scene.steps or self._steps_only else main_keys(scene)
        for key in keys:
            with contextlib.suppress(InputError):
                title, setting = setting_title(scene, key), setting_at(scene, key)
                wanted.append((key, title, self._colour(key), setting))
        if wanted != self._built:
            self._built = wanted
            self._rebuild()
        self.setHidden(not wanted)

    def _colour(self, key: str) -> str | None:
        if not split_own_key(key)[1].startswith("models."):
            return None
        model = value_at(self._walk.document.scene, key.rpartition(".")[0])
        return self._preferences.theme.model_colour(model.colour)

    def _rebuild(self) -> None:
        clear(self.line)
        document = self._walk.document
        self.controls = [control_for(document, *built[:3]) for built in self._built]
        # A stretched switch, list or box would sit nearer to the next label than to its own.
        for control, (_, title, *_) in zip(self.controls, self._built, strict=True):
            self.line.addWidget(control, (_BESIDE_TITLE + len(title)) * control.stretches)
            for choices in control.findChildren(QComboBox):
                letters = max(
                    (len(choices.itemText(at)) for at in range(choices.count())), default=0
                )
                choices.setMinimumContentsLength(min(letters, _LONGEST_CHOICE))
        if len(self.controls) < USUAL_COUNT or not any(it.stretches for it in self.controls):
            self.line.addStretch(_BESIDE_TITLE)
