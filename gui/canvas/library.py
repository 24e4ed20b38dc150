"""Imports pyqtgraph without the half of its time that goes on mirroring Qt.

It copies every class of Qt's into modules of its own, which makes PySide build them all. Here Qt
lists none, and those modules look each one up when it is first used.
"""

import importlib
import sys
from functools import partial
from types import ModuleType

from PySide6 import QtCore, QtGui, QtWidgets

_LISTINGS = {module: module.__dir__ for module in (QtCore, QtGui, QtWidgets)}

for module in _LISTINGS:
    mirror = ModuleType(module.__name__.replace("PySide6", "pyqtgraph.Qt"))
    vars(mirror)["__getattr__"] = partial(getattr, module)
    sys.modules.setdefault(mirror.__name__, mirror)
    vars(module)["__dir__"] = list
importlib.import_module("pyqtgraph")
for module, listing in _LISTINGS.items():
    vars(module)["__dir__"] = listing
