"""Compiling the kernels in child processes, since in this one it would hold up the window."""

import atexit
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

_PARTS = ("compile_grower", "compile_readers")
_one_at_a_time = threading.Lock()
_tried = threading.Event()


def ensure_compiled(announce: Callable[[], None] = lambda: None) -> None:
    """Wait until the kernels are in the cache, calling `announce` first if that will take a while.

    If a child fails, they are compiled here when first called, which reports any error.
    """
    if _tried.is_set():
        return
    from engine.kernels.compiler import cache_folder  # Importing numba is slow, too.

    done = cache_folder() / "complete"
    if not done.exists():
        announce()
    with _one_at_a_time:
        if not _tried.is_set() and not done.exists():
            children = [_start(part) for part in _PARTS]
            if not sum(child.wait() != 0 for child in children):
                done.touch()
        _tried.set()


def _start(part: str) -> "subprocess.Popen[bytes]":
    child = subprocess.Popen(
        [sys.executable, "-c", f"from engine.learners.warm_up import {part}; {part}()"],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
    )
    atexit.register(child.kill)
    return child
