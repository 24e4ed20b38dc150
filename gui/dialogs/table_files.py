"""Asking for a table's file."""

from PySide6.QtWidgets import QFileDialog, QWidget

from engine.data.tables.formats import TABLE_SUFFIXES

TABLE_PATTERNS = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)


def ask_for_file(parent: QWidget, title: str, start: str = "") -> str:
    """The name of a table's file, or nothing if the user cancels."""
    kinds = f"Tables ({TABLE_PATTERNS});;All files (*)"
    return QFileDialog.getOpenFileName(parent, title, start, kinds)[0]
