"""The few controls that a step puts in front of the class."""

import contextlib

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QComboBox, QGridLayout, QSizePolicy, QWidget

from engine.errors import InputError
from engine.scene.dotted import split_own_key
from engine.scene.edits import setting_at, value_at
from engine.scene.instances import setting_title
from engine.scene.settings import Setting
from engine.stops import main_keys
from gui.controls import Control, control_for
from gui.state.preferences import Preferences
from gui.teaching.walk import Walk
from gui.widgets import clear

USUAL_COUNT = 3
_LONGEST_CHOICE = 16
_Policy = QSizePolicy.Policy


class Knobs(QWidget):
    """A row of controls, or more where it would cut their names.

    A key that the view no longer has is left out. A scene with no steps gets its `main_keys`,
    unless the row is for `steps_only`.
    """

    def __init__(self, walk: Walk, preferences: Preferences, steps_only: bool = False) -> None:
        super().__init__()
        self._walk, self._preferences, self._steps_only = walk, preferences, steps_only
        self.controls: list[Control] = []
        self._built: list[tuple[str, str, str | None, Setting]] = []
        self._across = 0
        self._spare = QWidget(self)
        self._spare.setSizePolicy(_Policy.Expanding, _Policy.Preferred)
        self.grid = QGridLayout(self)
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.setHorizontalSpacing(24)
        self.grid.setVerticalSpacing(4)
        for signal in (walk.changed, walk.document.changed, preferences.restyled):
            signal.connect(self.refresh)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._flow()
        return super().event(event)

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
        self.grid.removeWidget(self._spare)
        clear(self.grid)
        document = self._walk.document
        self.controls = [control_for(document, *built[:3]) for built in self._built]
        for control in self.controls:
            # A stretched switch, list or box would sit nearer to the next label than to its own.
            width = _Policy.Expanding if control.stretches else _Policy.Maximum
            control.setSizePolicy(width, _Policy.Preferred)
            for choices in control.findChildren(QComboBox):
                letters = max(
                    (len(choices.itemText(at)) for at in range(choices.count())), default=0
                )
                choices.setMinimumContentsLength(min(letters, _LONGEST_CHOICE))
        self._across = 0
        self._flow()

    def _flow(self) -> None:
        widths = [control.body.sizeHint().width() for control in self.controls]

        def fits(across: int) -> bool:
            columns = sum(max(widths[at::across]) for at in range(across))
            return columns + (across - 1) * self.grid.horizontalSpacing() <= self.width()

        across = next(filter(fits, range(len(widths), 1, -1)), 1)
        if across == self._across:
            return
        self._across = across
        is_filled = len(widths) >= USUAL_COUNT and any(it.stretches for it in self.controls)
        has_spare = not is_filled and across >= len(widths)
        for at, control in enumerate(self.controls):
            self.grid.addWidget(control, *divmod(at, across))
            # Under a narrow control, a message would take many lines.
            self.grid.addWidget(control.message, len(widths) + at, 0, 1, across + has_spare)
        self.grid.addWidget(self._spare, 0, across)
        self._spare.setVisible(has_spare)
