"""Keeping the window's rows those of the table's file, which is what an export reads."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from engine.scene.atomic import stamp_of
from gui.dialogs.banner import Banner
from gui.state.document import Document

LOOK_MILLISECONDS = 1000


class TableWatch(QObject):
    """It looks by the clock, as the system's notices miss network folders and swapped files."""

    reloaded = Signal()

    def __init__(self, document: Document, banner: Banner, find: Callable[[], None]) -> None:
        super().__init__(document)
        self._document, self._banner, self._find = document, banner, find
        self._path = ""
        self._stamp: tuple[int, ...] = ()
        self._timer = QTimer(self, interval=LOOK_MILLISECONDS)
        self._timer.timeout.connect(self.look)
        document.changed.connect(self._follow)
        document.opened.connect(self._begin)
        self._begin()

    def look(self) -> None:
        path = Path(self._path)
        if not self._path or (stamp := stamp_of(path)) == self._stamp:
            return
        had_file, self._stamp = bool(self._stamp), stamp
        if not stamp:
            # A lecture goes on when a memory stick is pulled out.
            news = f"{path.name} is no longer there. The plots keep its rows, but exports need it."
            self._banner.say(news, offer=("Find the table…", self._find))
            return
        self._document.reload()
        news = "changed on disk" if had_file else "is back"
        self._banner.say(f"{path.name} {news}. The plots and exports use its rows as they are now.")
        self.reloaded.emit()

    def _follow(self) -> None:
        if self._shown_path() != self._path:
            self._begin()
        elif self._path:
            # Soon but not at once, so that all hear of this change before the next.
            QTimer.singleShot(0, self, self.look)

    def _begin(self) -> None:
        self._path = self._shown_path()
        self._stamp = stamp_of(Path(self._path))
        (self._timer.start if self._path else self._timer.stop)()

    def _shown_path(self) -> str:
        data = self._document.scene.data
        return data.path if data.kind == "table" and not (data.pasted or data.bundled) else ""
