"""Compiling the kernels in a child process, since in this one it would hold up the window."""

import atexit
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

_COMMAND = "from engine.kernels.warm_up import compile_all; compile_all()"
_one_at_a_time = threading.Lock()
_tried = threading.Event()


def ensure_compiled(announce: Callable[[], None]) -> None:
    """Wait until the kernels are in the cache, calling `announce` first if that will take a while.

    If the child fails, they are compiled here when first called, which reports any error.
    """
    if _tried.is_set():
        return
    from engine.kernels.warm_up import is_compiled

    if not is_compiled():
        announce()
    with _one_at_a_time:
        if not _tried.is_set() and not is_compiled():
            child = subprocess.Popen(
                [sys.executable, "-c", _COMMAND],
                cwd=Path(__file__).parent.parent,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
            atexit.register(child.kill)
            child.wait()
        _tried.set()
