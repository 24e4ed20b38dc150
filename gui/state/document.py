"""The open scene and its history. Every edit in the window goes through here."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from engine.data.dataset import Dataset
from engine.data.load import load_dataset
from engine.errors import InputError
from engine.runtime.events import Frame
from engine.scene.atomic import NO_FILE, same_file, version_of
from engine.scene.edits import changed
from engine.scene.files import write_scene
from engine.scene.scene import Changes, Scene
from engine.scene.steps import adds_nothing, begun, has_step_data
from gui.state.implied_changes import annotations_attached, stale_settings, with_implied_changes
from gui.state.player import Player

MAX_UNDO = 500
FOLLOW_MILLISECONDS = 50


@dataclass(frozen=True)
class History:
    """A scene, the ones before and after it, and the file that it belongs to."""

    scene: Scene
    saved: Scene | None
    path: Path | None = None
    version: str = NO_FILE
    """What the file held when it was opened or last saved. A save replaces nothing else."""
    past: tuple[Scene, ...] = ()
    future: tuple[Scene, ...] = ()
    gesture: object = None
    """What made the last step. Further edits by the same gesture join that step."""

    def then(self, scene: Scene, gesture: object) -> "History":
        joins = gesture is not None and gesture == self.gesture
        past = self.past if joins else (*self.past[1 - MAX_UNDO :], self.scene)
        if joins and past and past[-1] == scene:
            past, gesture = past[:-1], None
        return replace(self, scene=scene, past=past, future=(), gesture=gesture)


class Document(QObject):
    """Data is checked later, on another thread. If it fails, the change that brought it is taken
    back, so the other controls keep working and whatever is saved opens again. A turn to a lesson's
    step is not taken back, or that step could be neither passed nor mended.
    """

    changed = Signal()
    """The scene, or whether it is saved or being dragged, is different."""
    slid = Signal()
    """A knob or a handle has moved. `changed` follows shortly, once for several of these."""
    loaded = Signal()
    """`dataset` is new."""
    failed = Signal()
    """`problem` is new. It lasts until the next change."""
    opened = Signal()
    """The scene is a different document altogether."""

    def __init__(
        self,
        scene: Scene,
        path: Path | None = None,
        parent: QObject | None = None,
        version: str | None = None,
    ) -> None:
        """`version` is that of the file when the scene was read from it, if not just now."""
        super().__init__(parent)
        self.data_failure: InputError | None = None
        """Why there is no `dataset`, when there was no earlier data to go back to."""
        self.dataset: Dataset | None = None
        self.problem: InputError | None = None
        self.frames_on_show: Callable[[], Mapping[str, Frame]] = dict
        self.player = Player(self, parent=self)
        scene = begun(scene)
        if version is None:
            version = version_of(path) if path else NO_FILE
        self._history = History(scene, scene, path, version)
        self._sound: History | None = None
        self._cause: str | None = None
        self._drags = 0
        self._drag: object = None
        self._following = QTimer(self, singleShot=True, interval=FOLLOW_MILLISECONDS)
        self._following.timeout.connect(self.changed)
        self.changed.connect(self._following.stop)

    @property
    def scene(self) -> Scene:
        return self._history.scene

    @property
    def sound(self) -> History:
        """The latest state whose data is known to load, if there has been one."""
        return self._sound or self._history

    @property
    def path(self) -> Path | None:
        return self._history.path

    @property
    def dirty(self) -> bool:
        return not adds_nothing(self.scene, self._history.saved)

    @property
    def dragging(self) -> bool:
        return self._drags > 0

    @property
    def can_undo(self) -> bool:
        return bool(self._history.past)

    @property
    def can_redo(self) -> bool:
        return bool(self._history.future)

    def edit(self, changes: Changes, gesture: object = None, sliding: bool = False) -> bool:
        """Apply changes, or else set `problem`. Edits with the same `gesture` are one undo step.

        A `sliding` edit is one move of a knob or a handle, which adds and removes no control.
        """
        cause = next(iter(changes)) if len(changes) == 1 else None
        attached = annotations_attached(self.scene, changes, self.frames_on_show())
        try:
            scene = changed(self.scene, attached) if attached else self.scene
            scene = changed(scene, with_implied_changes(scene, changes))
        except InputError as error:
            self.report(InputError(str(error), cause or error.key))
            return False
        self._step(scene, gesture, cause, sliding)
        return True

    def replace(self, scene: Scene) -> None:
        """Change the whole scene, as one undo step."""
        self._step(scene, None, None)

    def open(
        self,
        scene: Scene,
        path: Path | None = None,
        version: str = NO_FILE,
        saved: bool = True,
        undoable: bool = False,
    ) -> None:
        """Start a new history, which leads back to the present scene only if it is `undoable`.

        Work that is not `saved` is kept even if its data fails.
        """
        self.player.stop()
        scene = begun(scene)
        if not saved:
            self._sound = None
        self.data_failure = None
        past = (*self._history.past, self.scene) if undoable else ()
        self._move(History(scene, scene if saved else None, path, version, past))
        self.opened.emit()

    def version_at(self, path: Path) -> str:
        """What a save to this path may replace unasked."""
        return self._history.version if self.path and same_file(path, self.path) else NO_FILE

    def save(self, path: Path, overwrite: bool = False, inputs: Collection[Path] = ()) -> None:
        """Raises InputError if the file cannot be written, which leaves any earlier one whole.

        Unless told to `overwrite`, raises Conflict for any file but the one that was opened.
        """
        if self._sound not in (None, self._history) and self.scene.data.kind != "table":
            load_dataset(self.scene.data, self.scene.seed)
        scene, expected = self.scene, None if overwrite else self.version_at(path)
        version = write_scene(scene, path, inputs, expected)
        if self._sound and self._sound.path == path:
            self._sound = replace(self._sound, saved=scene, version=version)
        self._move(replace(self._history, saved=scene, path=path, version=version, gesture=None))

    def reload(self) -> None:
        """Have the table read again, as its file has changed. That is no edit, and no undo step."""
        self._sound = self.data_failure = None
        # Loads are known by the identity of their settings.
        scene = self.scene.model_copy(update={"data": self.scene.data.model_copy()})
        self._move(replace(self._history, scene=scene))

    def begin_drag(self) -> None:
        """Until `end_drag`, edits are one undo step and the axes hold still."""
        self._drag = self._drag or object()
        self._drags += 1

    def end_drag(self) -> None:
        self._drags = max(self._drags - 1, 0)
        if self._drag and not self._drags:
            self._drag = None
            self.changed.emit()

    def undo(self) -> None:
        self.player.stop()
        now = self._history
        if now.past:
            past, future = now.past[:-1], (self.scene, *now.future)
            self._move(replace(now, scene=now.past[-1], past=past, future=future, gesture=None))

    def redo(self) -> None:
        self.player.stop()
        now = self._history
        if now.future:
            past, future = (*now.past, self.scene), now.future[1:]
            self._move(replace(now, scene=now.future[0], past=past, future=future, gesture=None))

    def report(self, problem: InputError) -> None:
        """Show a message beside the control for its key, or failing that above the plots."""
        self.problem = problem
        self.failed.emit()

    def clear_problem(self) -> None:
        self.problem = None
        self.changed.emit()

    def accept_data(self, dataset: Dataset) -> None:
        """The scene's data has loaded."""
        self._sound = self._history
        if self.data_failure:
            self.data_failure = None
            self.clear_problem()
        if self.dataset is not None and dataset.fingerprint == self.dataset.fingerprint:
            return
        self.dataset = dataset
        self.loaded.emit()
        # A file's own mistakes are reported rather than mended, so this follows edits only.
        if self.can_undo and (changes := stale_settings(self.scene, dataset)):
            self._move(replace(self._history, scene=changed(self.scene, changes)))

    def reject(self, error: InputError) -> None:
        """The scene has failed. If its data is why, go back to the last that loaded."""
        if not error.key:
            error = InputError(str(error), self._cause)
        if self._sound is None or (self._sound is not self._history and self._has_turned()):
            self._sound = self.dataset = None
            self.data_failure = error
            self.loaded.emit()
        elif self._sound is not self._history:
            has_field = self._cause not in (None, "data")
            message = str(error) if has_field else f"{error} The scene stays as it was."
            error = InputError(message, self._cause)
            self._history = self._sound = _with_later_edits(self._sound, self._history)
            # Set first, so that the field at fault keeps what was typed.
            self.problem = error
            self.changed.emit()
        self.report(error)

    def _has_turned(self) -> bool:
        """Whether the data on show came with a lesson's step, and not by an edit."""
        step = self.scene.shown_step
        return has_step_data(self.scene) or step not in (None, self.sound.scene.shown_step)

    def _step(
        self, scene: Scene, gesture: object, cause: str | None, sliding: bool = False
    ) -> None:
        if scene != self.scene:
            self._move(self._history.then(scene, self._drag or gesture), cause, sliding)
        elif self.problem:
            self._move(self._history)

    def _move(self, history: History, cause: str | None = None, sliding: bool = False) -> None:
        # Data that failed is explained for as long as it is on show, whatever else is edited.
        lasting = self.problem is self.data_failure and _same_data(self.scene, history.scene)
        self._history, self._cause = history, cause
        self.problem = self.problem if lasting else None
        if self._sound and _same_data(self._sound.scene, history.scene):
            self._sound = history
        if sliding and not self._following.isActive():
            self._following.start()
        (self.slid if sliding else self.changed).emit()


def _same_data(one: Scene, other: Scene) -> bool:
    return (one.seed, one.data) == (other.seed, other.data)


def _with_later_edits(sound: History, failed: History) -> History:
    """The last history that loaded, plus whatever else was edited while the failed data loaded."""
    if not any(scene is sound.scene for scene in failed.past[:-1]):
        return sound
    kept = changed(failed.scene, {"data": sound.scene.data, "seed": sound.scene.seed})
    return sound if kept == sound.scene else sound.then(kept, None)
