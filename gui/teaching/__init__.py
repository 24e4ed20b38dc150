"""Lessons in the window: the gallery, the step bar and its editor, and presenter mode."""

from gui.teaching.teaching import Teaching

__all__ = ["Teaching"]
