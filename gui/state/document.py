"""The open scene and its history. Every edit in the window goes through here."""

from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from engine.data.dataset import Dataset
from engine.data.load import load_dataset
from engine.errors import InputError
from engine.scene.edits import changed
from engine.scene.files import write_scene
from engine.scene.scene import Changes, Scene
from engine.scene.steps import adds_nothing, begun
from gui.painting.brushwork import Brushwork
from gui.state.implied_changes import misfits, with_consequences
from gui.state.player import Player

MAX_UNDO = 500


@dataclass(frozen=True)
class History:
    """A scene, the ones before and after it, and the file that it belongs to."""

    scene: Scene
    saved: Scene | None
    path: Path | None = None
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
    back, so the other controls keep working and whatever is saved opens again.
    """

    changed = Signal()
    """The scene, or whether it is saved or being dragged, is different."""
    loaded = Signal()
    """`dataset` is new."""
    failed = Signal()
    """`problem` is new. It lasts until the next change."""
    opened = Signal()
    """The scene is a different document altogether."""

    def __init__(self, scene: Scene, path: Path | None = None, parent: QObject | None = None):
        super().__init__(parent)
        self.dataset: Dataset | None = None
        self.problem: InputError | None = None
        self.player = Player(self)
        self.brushwork = Brushwork(self)
        scene = begun(scene)
        self._history = History(scene, scene, path)
        self._sound: History | None = None
        self._cause: str | None = None
        self._drags = 0
        self._drag: object = None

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

    def edit(self, changes: Changes, gesture: object = None) -> bool:
        """Apply changes, or else set `problem`. Edits with the same `gesture` are one undo step."""
        cause = next(iter(changes)) if len(changes) == 1 else None
        try:
            scene = changed(self.scene, with_consequences(self.scene, changes))
        except InputError as error:
            self.complain(InputError(str(error), cause or error.key))
            return False
        self._step(scene, gesture, cause)
        return True

    def replace(self, scene: Scene) -> None:
        """Change the whole scene, as one undo step."""
        self._step(scene, None, None)

    def open(
        self, scene: Scene, path: Path | None = None, saved: bool = True, undoable: bool = False
    ) -> None:
        """Start a new history, which leads back to the present scene only if it is `undoable`.

        Work that is not `saved` is kept even if its data fails.
        """
        self.player.stop()
        scene = begun(scene)
        if not saved:
            self._sound = None
        past = (*self._history.past, self.scene) if undoable else ()
        self._move(History(scene, scene if saved else None, path, past))
        self.opened.emit()

    def save(self, path: Path) -> None:
        """Raises InputError if the file cannot be written, which leaves any earlier one whole."""
        if self._sound not in (None, self._history) and self.scene.data.kind != "table":
            load_dataset(self.scene.data, self.scene.seed)
        write_scene(self.scene, path)
        self._move(replace(self._history, saved=self.scene, path=path, gesture=None))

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

    def complain(self, problem: InputError) -> None:
        """Show a message beside the control for its key, or failing that above the plots."""
        self.problem = problem
        self.failed.emit()

    def accept_data(self, dataset: Dataset) -> None:
        """The scene's data has loaded."""
        self._sound = self._history
        if self.dataset is not None and dataset.fingerprint == self.dataset.fingerprint:
            return
        self.dataset = dataset
        self.loaded.emit()
        # A file's own mistakes are reported rather than mended, so this follows edits only.
        if self.can_undo and (changes := misfits(self.scene, dataset)):
            self._move(replace(self._history, scene=changed(self.scene, changes)))

    def reject(self, error: InputError) -> None:
        """The scene has failed. If its data is why, go back to the last that loaded."""
        if self._sound is not None and self._sound is not self._history:
            has_field = self._cause not in (None, "data")
            message = str(error) if has_field else f"{error} The scene stays as it was."
            error = InputError(message, self._cause)
            self._history = self._sound = _with_later_edits(self._sound, self._history)
            # Set first, so that the field at fault keeps what was typed.
            self.problem = error
            self.changed.emit()
        self.complain(error if error.key else InputError(str(error), self._cause))

    def _step(self, scene: Scene, gesture: object, cause: str | None) -> None:
        if scene != self.scene:
            self._move(self._history.then(scene, self._drag or gesture), cause)
        elif self.problem:
            self._move(self._history)

    def _move(self, history: History, cause: str | None = None) -> None:
        self._history, self._cause, self.problem = history, cause, None
        known = self._sound.scene if self._sound else None
        if known and (known.seed, known.data) == (history.scene.seed, history.scene.data):
            self._sound = history
        self.changed.emit()


def _with_later_edits(sound: History, failed: History) -> History:
    """The last history that loaded, plus whatever else was edited while the failed data loaded."""
    if not any(scene is sound.scene for scene in failed.past[:-1]):
        return sound
    kept = changed(failed.scene, {"data": sound.scene.data, "seed": sound.scene.seed})
    return sound if kept == sound.scene else sound.then(kept, None)
