"""Starting the application."""

import gc
import signal
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from engine.scene.scene import Scene
from engine.sources import opening_scene
from gui.shell.window import MainWindow

START_MILLISECONDS = 2500


def run(scene: Scene, path: Path | None = None, version: str | None = None) -> int:
    """Show a scene until the window is closed. It came from any `path`, then at `version`."""
    # Layouts take a point to be 4/3 of a pixel, which on macOS it otherwise is not.
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_Use96Dpi)
    app = QApplication.instance() or QApplication(["forestscope"])
    app.setApplicationName("Forestscope")
    QApplication.setStyle("Fusion")
    # Python would not see Ctrl+C until the next event. Unsaved work comes back as after any kill.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    window = MainWindow(scene, path, version=version)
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
