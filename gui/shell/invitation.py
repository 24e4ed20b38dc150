"""The first screen's hint: what to see, and which slider to drag."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QBoxLayout

from gui.controls.typed import SliderControl
from gui.widgets import ElidedLabel, discard, label

_HINT = "Averaging trees steadies the fit. Drag Trees down to 1 and watch the forest’s tube widen."


class Invitation(QObject):
    """A sentence in `place` and a tag on the slider for the trees, until the first edit is made."""

    def __init__(self, control: SliderControl, place: QBoxLayout) -> None:
        super().__init__(control)
        self._document, self._scene = control.document, control.document.scene
        self.sentence, self.tag = ElidedLabel(_HINT, "lead"), label("drag me", "tag")
        place.insertWidget(1, self.sentence)
        control.line.insertSpacing(1, 8)
        control.line.insertWidget(2, self.tag)
        self._document.changed.connect(self._leave)
        self.tag.destroyed.connect(self.sentence.deleteLater)

    def _leave(self) -> None:
        if self._document.scene != self._scene and not self._document.dragging:
            self._document.changed.disconnect(self._leave)
            self.sentence.hide()
            discard(self.tag)
            self.deleteLater()
