"""Writes docs/pictures: the real window, and figures as the command line renders them."""

import sys
import tempfile
import time
from pathlib import Path

from PIL import Image
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))

from engine.sources import opening_scene  # noqa: E402
from gui.shell.window import MainWindow  # noqa: E402
from main import run  # noqa: E402

FOLDER = ROOT / "docs" / "pictures"
WINDOW_SIZE = (1600, 940)
PAUSE_MILLISECONDS = 500
"""For the layout, and then the status bar, to catch up."""
PAGE = "--width 22 --height 12 --text-size 10 --dpi 110"
FIGURES = {
    "tubes": "tree-vs-forest --panel tubes --set panels.tubes={repeats=1000}",
    "tradeoff": "complexity --panel tradeoff",
}


def photograph_window(path: Path) -> None:
    """The opening scene, with default preferences, drawn off screen so that any screen will do."""
    app = QApplication(["forestscope", "-platform", "offscreen", "-style", "Fusion"])
    with tempfile.TemporaryDirectory() as preferences:
        window = MainWindow(opening_scene(), folder=Path(preferences))
        window.showNormal()
        window.resize(*WINDOW_SIZE)
        QTest.qWait(PAUSE_MILLISECONDS)
        while not window.bridge.settled:
            time.sleep(0.01)
            app.processEvents()
        QTest.qWait(PAUSE_MILLISECONDS)
        window.grab().save(str(path))
        window.close()


def write_pictures(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, source in FIGURES.items():
        if status := run(["render", *f"{source} {PAGE}".split(), "-o", f"{folder / name}.png"]):
            sys.exit(status)
    # Last, so that the time in its status bar leaves out loading the kernels.
    photograph_window(folder / "window.png")
    for path in folder.glob("*.png"):
        with Image.open(path) as picture:
            plain = picture.convert("RGB")
        plain.save(path, optimize=True)


if __name__ == "__main__":
    write_pictures(Path(sys.argv[1]) if sys.argv[1:] else FOLDER)
