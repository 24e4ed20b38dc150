"""Asking before a file is replaced."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

KEEP_BOTH, REPLACE, CANCEL = "&Keep both", "&Replace", "Cancel"
_Role = QMessageBox.ButtonRole
_ROLES = {KEEP_BOTH: _Role.AcceptRole, REPLACE: _Role.DestructiveRole, CANCEL: _Role.RejectRole}


def ask_to_replace(parent: QWidget, text: str, detail: str, can_keep_both: bool = False) -> str:
    """One of the three answers. Neither Enter nor Esc gives the one that loses the file."""
    box = QMessageBox(parent, text=text, informativeText=detail)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setWindowTitle("Replace the file?")
    box.setWindowModality(Qt.WindowModality.WindowModal)
    answers = [answer for answer in _ROLES if can_keep_both or answer != KEEP_BOTH]
    buttons = {answer: box.addButton(answer, _ROLES[answer]) for answer in answers}
    box.setDefaultButton(buttons[KEEP_BOTH if can_keep_both else CANCEL])
    box.exec()
    box.deleteLater()
    return next((answer for answer in answers if buttons[answer] is box.clickedButton()), CANCEL)
