"""The list of keys and gestures."""

import sys
from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from gui.shell.menus import spelled
from gui.widgets import column, label, row

GESTURES = (
    ("Move a slider by steps", "Arrows, Page Up and Down"),
    ("Type a number", "0.5 or 0,5 or 1/2 or 50% or none"),
    ("Drop what you typed", "Esc"),
    ("Maximise a panel", "Alt+1 to Alt+9, or double-click its title"),
    ("Move a panel", "Drag its title, or click it and Ctrl+Shift+arrows"),
    ("Resize panels", "Drag their gutter, or Tab to it and arrows"),
    ("Even out two panels", "Double-click their gutter"),
    ("Zoom", "Wheel or pinch; with Shift across, with Ctrl up"),
    ("Pan", "Drag a zoomed plot"),
    ("Select rows", "Click or drag among dots; Ctrl+click adds; Esc clears"),
    ("Add an arrow, label or highlight", "Right-click a plot, or Annotate in its panel’s menu"),
    ("Change one", "Drag, or click and arrows; double-click for text; Delete"),
    ("Type a title, axis label or range", "Click it, or an end of the axis; Enter or Esc"),
    ("Reset a zoom", "Double-click"),
    ("Open a scene, table or figure", "Drop it on the window"),
    ("Presenting: turn, blank, leave", "Arrows or Page Up and Down; B; Esc"),
    ("Presenting: new sample, pin, reset", "N, or Shift+N to play; P; R"),
    ("Presenting: all controls, pen, wipe its ink", "S; D; E"),
    ("Presenting: theme, text, pointer ring", "T; + and −; H"),
)


class Help(QDialog):
    def __init__(self, actions: Iterable[QAction], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys and gestures")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        keys = [spelled(action) for action in actions if not action.shortcut().isEmpty()]
        half = (len(keys) + 1) // 2
        lists = (
            column(label(heading, "heading"), _listed(pairs), None, spacing=10)
            for heading, pairs in (("KEYS", keys[:half]), ("", keys[half:]), ("GESTURES", GESTURES))
        )
        self.setLayout(row(*lists, spacing=28, margins=(24, 20, 24, 20)))


def _listed(pairs: Iterable[tuple[str, str]]) -> QFormLayout:
    layout = QFormLayout(horizontalSpacing=18, verticalSpacing=4)
    for what, how in pairs:
        layout.addRow(label(what), label(_native(how), "muted"))
    return layout


def _native(keys: str) -> str:
    """Qt's Ctrl is a Mac's Command key."""
    on_mac = sys.platform == "darwin"
    return keys.replace("Ctrl", "Command").replace("Alt", "Option") if on_mac else keys
