"""The one link between the window and the engine's threads."""

import contextlib
import itertools
import threading
from typing import Protocol

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine.plotting.theme import Look
from engine.runtime.events import Busy, Drawn, Event, Failed, Frame, Loaded
from engine.runtime.live import Live
from engine.scene.edits import difference
from engine.scene.scene import Scene
from gui.state.document import Document

WATCH_MILLISECONDS = 30


class Audience(Protocol):
    def looks(self) -> dict[str, Look]:
        """The room that each panel on show has."""

    def prepare(self, frame: Frame) -> None:
        """Do ahead, on Live's thread, the part of showing a frame that needs no Qt."""


class Bridge(QObject):
    """Asks Live for the document's scene, and hands on what comes back.

    Events wait in a box that keeps only the newest of each sort, so the GUI thread cannot fall
    behind. The box is emptied before each request, so nothing older is drawn after it.
    """

    framed = Signal(object)
    """A Frame, which is also in `frames`."""
    changed = Signal()
    """Progress, `message` or `stopped` is different."""
    _posted = Signal()

    def __init__(self, document: Document, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.document = document
        self.live = Live(self._post)
        self.frames: dict[str, Frame] = {}
        """The newest of each panel on show."""
        self.message = ""
        self.stopped = False
        self.audiences: list[Audience] = []
        """Where two show the same panel, it is made to fit the later."""
        self._box: dict[object, Event | Frame] = {}
        self._lock = threading.Lock()
        self._asked: tuple[Scene, dict[str, Look], bool] | None = None
        self._generation = 0
        self._closed = self._resting = False
        self._asking = QTimer(self, singleShot=True, interval=0)
        self._asking.timeout.connect(self._ask)
        self._watching = QTimer(self, singleShot=True, interval=WATCH_MILLISECONDS)
        self._watching.timeout.connect(self._collect)
        self._posted.connect(self._collect, Qt.ConnectionType.QueuedConnection)
        document.changed.connect(self.request)
        document.frames_on_show = lambda: self.frames
        document.slid.connect(self.request)
        # So that the kernels and the data load while the window is being built.
        self.live.show(document.scene, {})

    @property
    def settled(self) -> bool:
        """Whether the pictures on show are all that the present scene will bring."""
        return not self._asking.isActive() and self.live.settled and not self._box

    def request(self) -> None:
        """Bring the pictures up to date, once the present event has been dealt with."""
        if not self._closed:
            self.live.expect()
            self._asking.start()

    def stop(self) -> None:
        """Cancel the work and keep the pictures, until `resume` or the next edit."""
        self.document.player.stop()
        self._ask()
        self.stopped = True
        self._ask()

    def resume(self) -> None:
        self.stopped = False
        self.request()

    def rest(self, resting: bool) -> None:
        """Fit nothing while no plots are wanted, whatever is edited."""
        if resting != self._resting:
            self._resting = resting
            self.request()

    def close(self) -> None:
        self._closed = True
        self.live.close()
        self._asking.stop()
        self._watching.stop()
        self._box.clear()

    def _ask(self) -> None:
        self._collect()
        scene = self.document.scene
        if self.stopped and self._asked:
            # Zooming in on a stopped picture, or annotating it, is no reason to go on with it.
            edited = difference(self._asked[0], scene)
            self.stopped = all(key.endswith((".zoom", ".annotations")) for key in edited)
        audiences = [] if self._resting else self.audiences
        looks = {name: look for it in audiences for name, look in it.looks().items()}
        self.frames = {name: frame for name, frame in self.frames.items() if name in looks}
        wanted = (scene, {} if self.stopped else looks, self.document.dragging)
        if not self._asked or self._asked[0] is not scene or self._asked[1:] != wanted[1:]:
            self._asked = wanted
            self._generation = self.live.show(*wanted)
            self.document.player.waiting = True
            self._watching.start()
        self.changed.emit()

    def _post(self, event: Event) -> None:
        """Runs on Live's thread."""
        frames = event.frames if isinstance(event, Drawn) else ()
        for frame, audience in itertools.product(frames, list(self.audiences)):
            # The canvas meets any failure again when it paints, and shows it there.
            with contextlib.suppress(Exception):
                audience.prepare(frame)
        news: dict[object, Event | Frame] = {frame.panel: frame for frame in frames}
        news = news or {type(event): event}
        with self._lock:
            was_empty = not self._box
            self._box = {sort: it for sort, it in self._box.items() if sort not in news} | news
        if was_empty:
            self._posted.emit()

    def _collect(self) -> None:
        if self._closed:
            return
        was_settled = self.live.settled
        with self._lock:
            events, self._box = self._box, {}
        for event in events.values():
            self._handle(event)
        if was_settled:
            self.document.player.waiting = False
        else:
            self._watching.start()
        if events or was_settled:
            self.changed.emit()

    def _handle(self, event: Event | Frame) -> None:
        is_newest = event.generation == self._generation
        is_current = is_newest and self._asked is not None and self._asked[0] is self.document.scene
        if isinstance(event, Frame):
            self.frames[event.panel] = event
            self.document.player.waiting &= not is_newest
            self.framed.emit(event)
            return
        self.message = event.message if isinstance(event, Busy) else ""
        if is_current and isinstance(event, Loaded):
            self.document.accept_data(event.dataset)
        elif is_current and isinstance(event, Failed):
            self.document.player.stop()
            self.document.reject(event.error)
