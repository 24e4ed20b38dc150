"""Keeping glibc from holding on to memory that is free. Other allocators are left alone."""

import ctypes
import mmap
import sys
from pathlib import Path

SLACK_BYTES = 32 * 2**20
_M_ARENA_MAX = -8
_STATM = Path("/proc/self/statm")
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
_GLIBC = _LIBC if hasattr(_LIBC, "malloc_trim") and _STATM.exists() else None
_least_resident = 0
"""Since the last release."""


def share_one_heap() -> None:
    """Call it before any thread starts. With a heap each, none could use what another has freed."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def release_free_pages() -> None:
    """Only once the process has grown, as it takes some milliseconds, and so does their reuse."""
    global _least_resident
    if not _GLIBC:
        return
    _least_resident = min(_least_resident, resident := _resident())
    if resident > _least_resident + SLACK_BYTES:
        _GLIBC.malloc_trim(0)
        _least_resident = _resident()


def _resident() -> int:
    return int(_STATM.read_bytes().split()[1]) * mmap.PAGESIZE
