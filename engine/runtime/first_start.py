"""Compiling the kernels in child processes, since in this one it would hold up the window."""

import contextlib
import gc
import importlib
import json
import os
import pickle
import shutil
import subprocess
import sys
import threading
import zlib
from collections.abc import Callable
from pathlib import Path

COMPILING = "Compiling the tree grower for this computer. This happens only once…"
SHIPPED = Path(__file__).with_name("compiled")
"""Where a bundle has a full cache, as a zip file that is named after its key."""
PARTS = ("compile_grower", "compile_other_growers"), ("compile_opening", "compile_others")
"""Of `warm_up`, for each child: what the first plot waits for, and what follows."""
_CHECKSUMS = "checksums.json"
_one_at_a_time = threading.Lock()
_begun, _first_parts_have_ended = threading.Event(), threading.Event()


def _tell_terminal() -> None:
    if sys.stderr and sys.stderr.isatty():
        print(COMPILING, file=sys.stderr)


def begin_compiling() -> None:
    """Set children to compile whatever the cache lacks, once in a run, and do not wait for them."""
    from engine.kernels.compiler import (  # numba is slow to import.
        cache_folder,
        children_have_ended,
    )

    def see_through() -> None:
        try:
            if _compile(_first_parts_have_ended.set):
                record_checksums(cache_folder())
        finally:
            _first_parts_have_ended.set()
            children_have_ended.set()

    with _one_at_a_time:
        if _begun.is_set():
            return
        if keep_sound_files(cache_folder()) or _unpack_shipped(cache_folder()):
            _first_parts_have_ended.set()
        else:
            children_have_ended.clear()
            threading.Thread(target=see_through, daemon=True).start()
        _begun.set()


def ensure_compiled(announce: Callable[[], None] = _tell_terminal, in_full: bool = True) -> None:
    """Wait until the kernels are in the cache, calling `announce` first if that will take a while.

    Unless `in_full`, or once the window has begun it, it waits only for the opening scene's. Any
    other waits for itself when it is first called, and is compiled here only if its child failed.
    """
    from engine.kernels.compiler import children_have_ended

    awaited = children_have_ended if in_full and not _begun.is_set() else _first_parts_have_ended
    begin_compiling()
    if not awaited.is_set():
        announce()
        awaited.wait()


def _unpack_shipped(folder: Path) -> bool:
    """Whether that filled the cache. They are not used in place, as numba writes beside them."""
    from engine.kernels.compiler import cache_key

    try:
        shutil.unpack_archive(SHIPPED / f"{cache_key()}.zip", folder)
    except Exception:  # A missing or damaged one means compiling.
        return False
    return keep_sound_files(folder)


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


def _compile(after_first_parts: Callable[[], None]) -> bool:
    """Whether every part compiled. The children end when their input closes, as on any exit."""
    with contextlib.ExitStack() as running:
        children = [running.enter_context(_start(*parts)) for parts in PARTS]
        for child in children:
            assert child.stdout
            child.stdout.read(1)  # A sign that its first part is done, or nothing if it failed.
        after_first_parts()
        return not sum(child.wait() != 0 for child in children)


def _start(first: str, later: str) -> "subprocess.Popen[bytes]":
    code = f"from {__name__} import compile_parts; compile_parts({first!r}, {later!r})"
    return subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def compile_parts(first: str, later: str) -> None:
    """Called in a child, whose parent holds the other ends of its input and output."""
    # On Windows, a library that loads looks at the standard input, and would wait for the read.
    from_parent = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def end_with_parent() -> None:
        os.read(from_parent, 1)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    gc.disable()  # Compiling makes many objects, and collecting them would slow it.
    # numba would load the one's linear algebra, and colour every overload that it passes over.
    sys.modules.update(scipy=None, colorama=None)  # type: ignore[call-overload]
    warm_up = importlib.import_module("engine.learners.warm_up")
    getattr(warm_up, first)()
    os.write(1, b".")
    getattr(warm_up, later)()
    os._exit(0)  # Tidying up would only keep the parent waiting.
