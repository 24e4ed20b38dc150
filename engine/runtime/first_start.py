"""Compiling the kernels in child processes, since in this one it would hold up the window."""

import contextlib
import gc
import importlib
import json
import os
import pickle
import subprocess
import sys
import threading
import zlib
from collections.abc import Callable
from pathlib import Path

COMPILING = "Compiling the tree grower for this computer. This happens only once…"
_FIRST_PARTS, _LATER_PARTS = ("compile_grower", "compile_opening"), ("compile_others",)
_CHECKSUMS = "checksums.json"
_one_at_a_time = threading.Lock()
_tried = threading.Event()


def _tell_terminal() -> None:
    if sys.stderr and sys.stderr.isatty():
        print(COMPILING, file=sys.stderr)


def ensure_compiled(announce: Callable[[], None] = _tell_terminal, in_full: bool = True) -> None:
    """Wait until the kernels are in the cache, calling `announce` first if that will take a while.

    Unless `in_full`, it waits only for those of the opening scene, and the others follow.
    One that is not there yet, or whose child failed, is compiled here when it is first called.
    """
    if _tried.is_set():
        return
    from engine.kernels.compiler import cache_folder  # Importing numba is slow, too.

    is_complete = keep_sound_files(cache_folder())
    if not is_complete:
        announce()

    def finish(*parts: str) -> None:
        if _compile(*parts):
            record_checksums(cache_folder())

    with _one_at_a_time:
        if not (is_complete or _tried.is_set()):
            if in_full:
                finish(*_FIRST_PARTS, *_LATER_PARTS)
            elif _compile(*_FIRST_PARTS):
                threading.Thread(target=finish, args=_LATER_PARTS, daemon=True).start()
        _tried.set()


def record_checksums(folder: Path) -> None:
    """Mark the cache as complete."""
    with contextlib.suppress(OSError):  # On a full disk, the next run tries again.
        checksums = {name: _checksum(file) for name, file in _cached_files(folder).items()}
        (folder / _CHECKSUMS).write_text(json.dumps(checksums))


def keep_sound_files(folder: Path) -> bool:
    """Delete the damaged files, which numba would trust. True if the cache is still complete."""
    try:
        checksums = dict(json.loads((folder / _CHECKSUMS).read_bytes()))
    except (OSError, ValueError, TypeError):
        checksums = {}
    files = _cached_files(folder)
    damaged = [file for name, file in files.items() if not _is_sound(file, checksums.get(name))]
    for file in damaged:
        with contextlib.suppress(OSError):
            file.unlink()
    return bool(checksums) and not damaged and checksums.keys() <= files.keys()


def _cached_files(folder: Path) -> dict[str, Path]:
    """numba's indexes and machine code, by their paths within the folder."""
    return {file.relative_to(folder).as_posix(): file for file in folder.glob("*/*.nb[ic]")}


def _checksum(file: Path) -> int:
    return zlib.crc32(file.read_bytes())


def _is_sound(file: Path, checksum: int | None) -> bool:
    is_index = file.suffix == ".nbi"
    try:
        if _checksum(file) == checksum:
            return True
        # A call with other types adds a file and extends an index, so those need only be legible.
        with file.open("rb") as content:
            for _ in range(2 if is_index else 1):  # An index starts with numba's version.
                pickle.load(content)
    except Exception:  # Unpickling rubbish can raise anything.
        return False
    return is_index or checksum is None


def _compile(*parts: str) -> bool:
    """Whether every part compiled. The children end when their input closes, as on any exit."""
    with contextlib.ExitStack() as running:
        children = [running.enter_context(_start(part)) for part in parts]
        return not sum(child.wait() != 0 for child in children)


def _start(part: str) -> "subprocess.Popen[bytes]":
    code = f"from {__name__} import compile_part; compile_part({part!r})"
    return subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def compile_part(part: str) -> None:
    """Called in a child, whose parent holds the other end of its input."""

    def end_with_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    gc.disable()  # Compiling makes many objects, and collecting them would slow it.
    getattr(importlib.import_module("engine.learners.warm_up"), part)()
    os._exit(0)  # Tidying up would only keep the parent waiting.
