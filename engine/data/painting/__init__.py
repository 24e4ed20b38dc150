"""Data made with the mouse: painted points, and sketched functions."""
