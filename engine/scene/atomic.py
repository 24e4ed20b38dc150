"""Writing a file without destroying another. Every save and export goes through here.

A failure part of the way leaves the earlier file whole, and some files are not replaced at all.
"""

import contextlib
import errno
import hashlib
import os
import secrets
import shutil
import sys
from collections.abc import Collection, Iterator
from pathlib import Path

from engine.errors import InputError

NO_FILE = ""
"""The version of a file that is not there, or is not known."""


class Conflict(InputError):
    """The file in the way is not the one that was expected. The window asks what to do."""


def version_for(content: bytes) -> str:
    """A file is known by a hash. Times would not do: clocks differ, and syncing sets them."""
    return hashlib.sha256(content).hexdigest()


def version_of(path: Path) -> str:
    """`version_for` its content, or `NO_FILE` if that cannot be read."""
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return NO_FILE


def stamp_of(path: Path) -> tuple[int, ...]:
    """Changes whenever the file does, and is quick however large that is. Empty if it has gone."""
    with contextlib.suppress(OSError, ValueError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
    return ()


def same_file(one: Path, other: Path) -> bool:
    """Whether both lead to one file, by any spelling or link."""
    with contextlib.suppress(OSError, ValueError):
        return one.samefile(other)
    return False


def check_replaceable(
    path: Path, inputs: Collection[Path] = (), expected: str | None = None
) -> None:
    """Raises InputError if `path` is one of `inputs`, and Conflict if it is not as `expected`.

    `expected` is the only version that may be replaced: the one that was opened, or `NO_FILE` for
    a name that the user did not give. With None, the user has agreed to replace whatever is there.
    """
    target = Path(os.path.realpath(path))
    for source in inputs:
        if same_file(target, source):
            alias = "" if source.name == path.name else f"{source.name}, "
            raise InputError(
                f"Cannot write {path}: it is {alias}an input of this scene. Choose another name."
            )
    if expected is None or not stamp_of(target):
        return
    if expected == NO_FILE:
        raise Conflict(f"{path} exists already.")
    if version_of(target) != expected:
        raise Conflict(f"{path} has changed since it was opened.")


@contextlib.contextmanager
def replacing(
    path: Path | str, inputs: Collection[Path] = (), expected: str | None = None
) -> Iterator[Path]:
    """An empty file with the suffix of `path`, which takes its place if the block succeeds.

    It is held to `check_replaceable` at the last moment. A full disk or a read-only folder is
    raised as an InputError.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".forestscope-{secrets.token_hex(6)}{Path(path).suffix}"
    try:
        if target.exists() and not target.is_file():
            raise OSError(errno.EINVAL, "it is not an ordinary file")
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        check_replaceable(Path(path), inputs, expected)
        try:
            draft.replace(target)
        except PermissionError as error:
            if sys.platform == "win32":  # Which says only that access is denied.
                error.strerror = "another program has it open. Close it there and try again"
            raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
