"""The controls beside the plots: the data, then the models."""

from gui.sidebar.sidebar import Sidebar

__all__ = ["Sidebar"]
