"""The one widget that shows figures."""

from gui.canvas import library  # noqa: F401 (before anything else imports pyqtgraph)
from gui.canvas.widget import Canvas, Tool

__all__ = ["Canvas", "Tool"]
