"""The compiled inner loops. They allocate nothing and run without the interpreter's lock."""

import importlib
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    """`kernels.density` imports that module when first used, as numba would delay the window."""
    if name not in ("colouring", "density", "geometry"):
        raise AttributeError(name)
    return importlib.import_module(f"{__name__}.{name}")
