"""What a user does to dialogs and with files."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit


def click(title, saying=""):
    """Press a question's button by its title, once the question is seen to say something."""

    def act(box):
        said = f"{box.text()} {box.informativeText()}"
        [button] = [it for it in box.buttons() if it.text().replace("&", "") == title]
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        assert saying in said

    return act


def answer(button):
    return lambda box: box.button(button).click()


def name_file(path):
    def act(dialog):
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    return act


def drop(window, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    rest = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(500, 300), *rest))
    QApplication.sendEvent(window, QDropEvent(QPointF(500, 300), *rest))
    QApplication.processEvents()
