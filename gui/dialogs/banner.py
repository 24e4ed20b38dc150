"""A strip above the plots, for messages that belong beside no field."""

from collections.abc import Callable

from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QPushButton

from gui.widgets import Button, label, row, set_flag


class Banner(QFrame):
    """One message at a time, perhaps with one thing to do about it."""

    def __init__(self) -> None:
        super().__init__()
        self.text = label(wrap=True)
        self.button = QPushButton()
        self.button.clicked.connect(self._act)
        self.dismiss = Button("close", "Dismiss", self.hide)
        self._action: Callable[[], object] | None = None
        layout = row(self.text, self.button, self.dismiss, spacing=8, margins=(14, 5, 12, 5))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    @property
    def is_error(self) -> bool:
        return bool(self.property("wrong"))

    def say(
        self,
        message: str,
        wrong: bool = False,
        offer: tuple[str, Callable[[], object]] | None = None,
    ) -> None:
        self.text.setText(message)
        title, self._action = offer or ("", None)
        self.button.setText(title)
        self.button.setVisible(offer is not None)
        set_flag(self, "wrong", wrong)
        self.show()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, message))

    def _act(self) -> None:
        self.hide()
        if self._action:
            self._action()
