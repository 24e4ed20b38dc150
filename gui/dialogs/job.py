"""A dialog's slow work, done off the GUI thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from engine.runtime.scheduler import State
from engine.runtime.task import Progress, Stop

WATCH_MILLISECONDS = 15

Work = Callable[[Stop, Callable[[Progress], None]], Any]
"""Is given a way to stop and to report. It must hold no widget, which its thread might destroy."""


class BackgroundCall(QObject):
    """One piece of work at a time. Starting another gives up the first."""

    failed = Signal(str)
    progressed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, "job")
        self._stop = Stop()
        self._future: Future[Any] | None = None
        self._progress: list[Progress] = []
        # Watched and not signalled, so that the thread never touches a dialog that has gone.
        self._watch = QTimer(self, interval=WATCH_MILLISECONDS)
        self._watch.timeout.connect(self._check)

    @property
    def running(self) -> bool:
        return self._future is not None

    def start(self, work: Work, then: Callable[[Any], None]) -> None:
        """`then` is given the result, on the GUI thread."""
        self.cancel()
        self._stop, self._progress, self._then = Stop(), [], then
        self._future = self._thread.submit(work, self._stop, self._progress.append)
        self._watch.start()

    def cancel(self) -> None:
        self._stop.set()
        self._watch.stop()
        if self._future:
            self._future.cancel()
        self._future = None

    def close(self) -> None:
        """Give up the work and the thread, without waiting for either."""
        self.cancel()
        self._thread.shutdown(wait=False)

    def _check(self) -> None:
        future = self._future
        if future and future.done():
            self.cancel()
            if isinstance(failure := future.exception(), Exception):
                self.failed.emit(State.failed(failure).problem)
            else:
                self._then(future.result())
        elif self._progress:
            self.progressed.emit(self._progress[-1])
