"""Starting the application."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from engine.scene.scene import Scene
from engine.sources import opening_scene
from gui.shell.window import MainWindow

START_MILLISECONDS = 2500


class Application(QApplication):
    file_opened = Signal(Path)

    def event(self, event: QEvent) -> bool:
        """macOS sends a file that is opened from the Finder or the Dock as an event."""
        if isinstance(event, QFileOpenEvent):
            self.file_opened.emit(Path(event.file()))
            return True
        return super().event(event)


def run(scene: Scene, path: Path | None = None, version: str | None = None) -> int:
    """Show a scene until the window is closed. It came from any `path`, then at `version`."""
    # Layouts take a point to be 4/3 of a pixel, which on macOS it otherwise is not.
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_Use96Dpi)
    # macOS sends the arguments as files to open too, and Qt drops those that it was told of.
    app = Application(["forestscope", *(sys.argv if sys.platform == "darwin" else ())])
    app.setApplicationName("Forestscope")
    QApplication.setStyle("Fusion")
    # Python would not see Ctrl+C until the next event. Unsaved work comes back as after any kill.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    window = MainWindow(scene, path, version=version)
    app.file_opened.connect(window.files.open)
    is_opening = path is None and scene == opening_scene()
    if is_opening:
        window.invite()
    window.files.recover(at_once=is_opening)
    window.show()
    QTimer.singleShot(START_MILLISECONDS, _resume_collecting)
    return app.exec()


def _resume_collecting() -> None:
    """It is off during a start. Later collections skip what is here now, and are short and rare."""
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
