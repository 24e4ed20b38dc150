"""Keeping glibc from holding on to memory that is free. Other allocators are left alone."""

import ctypes
import sys

_M_ARENA_MAX = -8
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
_GLIBC = _LIBC if hasattr(_LIBC, "malloc_trim") else None


def share_one_heap() -> None:
    """Call it before any thread starts. With a heap each, none could use what another has freed."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def release_free_pages() -> None:
    """It takes some milliseconds, and so does touching those pages again."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
