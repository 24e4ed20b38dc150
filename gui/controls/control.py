"""What every control shares: its key, its label, and the message shown when an edit fails."""

from typing import Any

from PySide6.QtWidgets import QWidget

from engine.errors import InputError
from engine.scene.edits import setting_at, value_at
from gui.controls.inputs import TextField
from gui.state.document import Document
from gui.widgets import ElidedLabel, column, label, set_flag, tip


class Control(QWidget):
    """Edits one key of a document, and follows it in place."""

    stretches = False
    """Whether it has any use for more width."""

    def __init__(self, document: Document, key: str, title: str | None = None) -> None:
        super().__init__()
        self.document, self.key = document, key
        self.name = key.rpartition(".")[2]
        self.setting = setting_at(document.scene, key)
        self.value: Any = None
        self._state: object = None
        self.caption = ElidedLabel(title or self.setting.label)
        self.caption.setToolTip("")
        self.message = label(role="problem", wrap=True)
        self.body = column(spacing=0)
        self.setLayout(column(self.body, self.message, spacing=2))
        self.message.hide()
        self.setToolTip(tip(f"{self.setting.help}\n({self.name})"))
        self.build()
        for signal in (document.changed, document.loaded, document.failed):
            signal.connect(self._follow)
        self.refresh()

    def build(self) -> None:
        """Fill `body`."""
        raise NotImplementedError

    def show_value(self) -> None:
        """Make the inputs agree with `value`, without editing."""
        raise NotImplementedError

    def basis(self) -> object:
        """Whatever else `show_value` depends on."""
        return None

    def set_colour(self, colour: str) -> None:
        """Take a model's colour, where there is anything to colour."""

    def named(self, widget: QWidget) -> None:
        """Tell screen readers what an input is."""
        widget.setAccessibleName(self.caption.text())
        widget.setAccessibleDescription(self.setting.help)

    def edit(self, value: Any, gesture: object = None, sliding: bool = False) -> bool:
        if self.document.player.key == self.key:
            self.document.player.stop()
        return self.document.edit({self.key: value}, gesture, sliding)

    def refresh(self) -> None:
        self._state = None
        self._follow()

    def _follow(self) -> None:
        try:
            self.value = value_at(self.document.scene, self.key)
        except InputError:
            # Its model or kind of data has gone, and the control is about to follow.
            return
        # Most edits are another control's. The repr tells the count 1 from the share 1.0.
        state = repr(self.value), self.basis(), self.document.problem
        if state != self._state or self.message.text():
            self._state = state
            self.show_value()
            self.show_error(self.error_message())

    def error_message(self) -> str:
        problem = self.document.problem
        if problem is None or problem.key != self.key:
            return ""
        message = str(problem).removeprefix(f"{self.key}: ")
        return message.replace(self.key, self.setting.label)

    def show_error(self, error: str) -> None:
        # While new data is being checked a message stays, or it would flicker with every key.
        is_checked = self.document.sound.scene is self.document.scene
        if error != self.message.text() and (error or is_checked):
            self.message.setText(error)
            self.message.setVisible(bool(error))
            for field in self.findChildren(TextField):
                set_flag(field, "wrong", bool(error))
