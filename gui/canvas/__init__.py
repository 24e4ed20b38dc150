"""The one widget that shows figures."""

from gui.canvas.widget import Canvas, Tool

__all__ = ["Canvas", "Tool"]
