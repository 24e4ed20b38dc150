"""Marks, themes, and how a figure is laid out on a page."""
