"""The first screen's hint: what to see, and which slider to drag."""

from PySide6.QtWidgets import QFrame

from gui.controls import Control
from gui.widgets import column, discard, label

_HINT = "Averaging trees steadies the fit. Drag this down to 1 and watch the forest's tube widen."


class Invitation(QFrame):
    """Sits under the slider for the number of trees, until the first edit has been made."""

    def __init__(self, control: Control) -> None:
        super().__init__()
        self._document, self._scene = control.document, control.document.scene
        self.setLayout(column(label(_HINT, "hint", wrap=True), margins=(0, 2, 0, 2)))
        control.body.addWidget(self)
        self._document.changed.connect(self._leave)

    def _leave(self) -> None:
        if self._document.scene != self._scene and not self._document.dragging:
            discard(self)
