"""Playing a setting by itself."""

from collections.abc import Iterator
from typing import Any, Protocol

from PySide6.QtCore import QObject, QTimer, Signal

from engine.scene.scene import Changes, Scene

SAMPLE_SECONDS = 0.7


class Editable(Protocol):
    """What the player needs of the document that owns it."""

    @property
    def scene(self) -> Scene: ...
    def edit(self, changes: Changes, *, sliding: bool = False) -> bool: ...
    def begin_drag(self) -> None: ...
    def end_drag(self) -> None: ...


class Player(QObject):
    """Feeds values to one key of a document, as one long drag."""

    changed = Signal()

    def __init__(self, document: Editable, parent: QObject) -> None:
        super().__init__(parent)
        self.key: str | None = None
        self.waiting = False
        """Set while the last value has no picture yet, so that slow models skip none."""
        self._document = document
        self._values: Iterator[Any] = iter(())
        self._owner: object = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)

    def play(self, key: str, values: Iterator[Any], seconds: float) -> None:
        """Take the next value every so many seconds, until one fails or `stop` is called."""
        self.stop()
        self.key, self._values, self.waiting = key, values, False
        self._owner = self._present_owner()
        self._document.begin_drag()
        self._timer.start(round(seconds * 1000))
        self.changed.emit()
        self._advance()

    def toggle_samples(self) -> None:
        """Draw one new sample after another, or stop whatever is playing."""
        if self.key:
            self.stop()
        else:
            self.play("seed", iter(self._next_seed, None), SAMPLE_SECONDS)

    def next_sample(self) -> None:
        self._document.edit({"seed": self._next_seed()})

    def stop(self) -> None:
        if self.key is not None:
            self.key = None
            self._timer.stop()
            self._document.end_drag()
            self.changed.emit()

    def _next_seed(self) -> int:
        return (self._document.scene.seed + 1) % 2**32

    def _present_owner(self) -> object:
        """What the key belongs to. It differs once that data, model or panel has gone."""
        scene = self._document.scene
        match (self.key or "").split("."):
            case ["data", _]:
                return scene.data.kind
            case ["models", *_]:
                return [model.kind for model in scene.models]
            case ["panels", name, _]:
                return name in scene.panels
            case ["panels", name, "changes", *key] if name in scene.panels:
                return ".".join(key) in scene.panels[name].changes
        return None

    def _advance(self) -> None:
        if self._present_owner() != self._owner:
            self.stop()
        elif self.key and not self.waiting:
            is_accepted = self._document.edit({self.key: next(self._values)}, sliding=True)
            if not is_accepted:
                self.stop()
