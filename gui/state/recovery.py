"""A copy of unsaved work, which comes back after a crash or a kill."""

import contextlib
import json
import uuid
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from engine.errors import InputError
from engine.scene.atomic import NO_FILE, replacing
from engine.scene.files import scene_from_text, scene_text
from engine.scene.scene import Scene
from gui.state.document import Document

DELAY_MILLISECONDS = 700
RETRY_MILLISECONDS = 3000


class Recovery(QObject):
    """Each window has a file of its own, and holds a lock on it for as long as it lives."""

    def __init__(self, document: Document, folder: Path) -> None:
        super().__init__(document)
        self._document, self._folder = document, folder
        self._file = folder / f"{uuid.uuid4().hex}.json"
        self._lock = _lock_for(self._file)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.write)
        self._closed = False
        self._failure: InputError | None = None
        document.changed.connect(self._write_soon)
        document.loaded.connect(self._write_soon)

    def abandoned(self) -> list[Path]:
        """The copies left by windows that have died, the latest first."""
        found = {}
        # A name that starts with a dot is a copy still being written.
        for file in self._folder.glob("[!.]*.json"):
            lock = _lock_for(file)
            if lock.tryLock(0):
                with contextlib.suppress(OSError):
                    found[file] = file.stat().st_mtime
                lock.unlock()
        return sorted(found, key=found.__getitem__, reverse=True)

    def claim(self, file: Path) -> tuple[Scene, Path | None, str] | None:
        """Take over a copy, unless another window was quicker.

        Gives its scene, its file, and the version of that file from which the work began.
        """
        try:
            self._hold()
            file.replace(self._file)
        except OSError:
            return None
        try:
            kept = json.loads(self._file.read_text("utf-8"))
            scene, path = scene_from_text(kept["scene"]), kept["path"]
            return scene, Path(path) if path else None, kept.get("version", NO_FILE)
        except (InputError, ValueError, LookupError, TypeError) as error:
            aside = self._file.replace(file.with_suffix(".unreadable"))
            raise InputError(f"Unsaved work could not be read: {error} It is in {aside}.") from None

    def write(self) -> None:
        """A failure is said once, and tried again until it passes."""
        try:
            self._keep_in_step()
        except (InputError, OSError) as error:
            if self._failure is None:
                self._failure = InputError(f"Unsaved work will not survive a crash. {error}")
                self._document.report(self._failure)
            self._timer.start(RETRY_MILLISECONDS)
            return
        failure, self._failure = self._failure, None
        if failure and self._document.problem is failure:
            self._document.clear_problem()

    def close(self) -> None:
        """The user has saved or given up the work."""
        self._closed = True
        self._timer.stop()
        with contextlib.suppress(OSError):
            self._file.unlink()
        self._lock.unlock()

    def _write_soon(self) -> None:
        """Not during a drag, which a write to disk would jolt. Its end counts as a change."""
        if not (self._closed or self._timer.isActive() or self._document.dragging):
            self._timer.start(DELAY_MILLISECONDS)

    def _keep_in_step(self) -> None:
        if not self._document.dirty:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                self._file.unlink()
            self._lock.unlock()
            return
        self._hold()
        # All from one state, or a scene could come back under the next file's name.
        sound = self._document.sound
        kept = {
            "scene": scene_text(sound.scene),
            "path": str(sound.path or ""),
            "version": sound.version,
        }
        with replacing(self._file) as draft:
            draft.write_text(json.dumps(kept), "utf-8")

    def _hold(self) -> None:
        # The folder may have been cleared since the lock was taken.
        if not (self._lock.isLocked() and Path(self._lock.fileName()).exists()):
            self._lock.unlock()
            self._folder.mkdir(parents=True, exist_ok=True)
            self._lock.tryLock(0)


def _lock_for(file: Path) -> QLockFile:
    lock = QLockFile(str(file.with_suffix(".lock")))
    # A lock is then stale only when its process has gone, however old it is.
    lock.setStaleLockTime(0)
    return lock
