"""Writes docs/pictures: drags in the real window, and figures as the command line renders them."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSlider

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))

from engine.sources import opening_scene  # noqa: E402
from gui.controls import Control  # noqa: E402
from gui.shell.window import MainWindow  # noqa: E402
from main import run  # noqa: E402

FOLDER = ROOT / "docs" / "pictures"
WINDOW_SIZE = (1440, 860)
DRAGS = {"models.1.n_estimators": 0.0, "data.noise": 0.1}
MOVES, MOVE_MILLISECONDS, REST_MILLISECONDS = 22, 70, 900
PAUSE_MILLISECONDS = 80
"""For the layout, the controls and the status bar to catch up."""
HANDLE_RADIUS = 8
POINTER = (0, 0), (0, 21), (5, 17), (9, 25), (13, 23), (9, 15), (15, 15)
PAGE = "--width 22 --height 12 --text-size 10 --dpi 110"
FIGURES = {
    "tubes": "tree-vs-forest --panel tubes --set panels.tubes={repeats=1000}",
    "tradeoff": "complexity --panel tradeoff",
}


class Film:
    """A frame for each move of the mouse, once the pictures have caught up with it."""

    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self.frames: list[Image.Image] = []
        self.milliseconds: list[int] = []

    def drag(self, key: str, share: float) -> None:
        """Take a slider to a share of its length, and back."""
        controls = self._window.findChildren(Control)
        slider = next(it for it in controls if it.key == key and it.isVisible()).findChild(QSlider)
        start = (slider.value() - slider.minimum()) / (slider.maximum() - slider.minimum())
        length, middle = slider.width() - 2 * HANDLE_RADIUS, slider.height() // 2
        eased = start + (share - start) * (1 - np.cos(np.linspace(0, np.pi, MOVES))) / 2
        places = [QPoint(round(HANDLE_RADIUS + length * it), middle) for it in eased]
        QTest.mousePress(slider, Qt.MouseButton.LeftButton, pos=places[0])
        there = []
        for place in places:
            QTest.mouseMove(slider, place)
            there.append(self._frame(slider.mapTo(self._window, place)))
        QTest.mouseRelease(slider, Qt.MouseButton.LeftButton, pos=places[-1])
        self._window.document.undo()
        self.frames += there + there[-2:0:-1]
        self.milliseconds += 2 * [REST_MILLISECONDS, *[MOVE_MILLISECONDS] * (MOVES - 2)]

    def _frame(self, pointer: QPoint) -> Image.Image:
        settle(self._window)
        frame = Image.fromqpixmap(self._window.grab()).convert("RGB")
        outline = [(pointer.x() + x, pointer.y() + y) for x, y in POINTER]
        ImageDraw.Draw(frame).polygon(outline, "black", "white")
        return frame


def settle(window: MainWindow) -> None:
    QTest.qWait(PAUSE_MILLISECONDS)
    while not window.bridge.settled:
        time.sleep(0.01)
        QApplication.processEvents()
    QTest.qWait(PAUSE_MILLISECONDS)


def film_window(path: Path) -> None:
    """The opening scene, with default preferences, drawn off screen so that any screen will do."""
    QApplication(["forestscope", "-platform", "offscreen", "-style", "Fusion"])
    with tempfile.TemporaryDirectory() as preferences:
        window = MainWindow(opening_scene(), folder=Path(preferences))
        window.showNormal()
        window.resize(*WINDOW_SIZE)
        settle(window)
        film = Film(window)
        for key, share in DRAGS.items():
            film.drag(key, share)
        window.close()
    first, *rest = film.frames
    first.save(path, save_all=True, append_images=rest, duration=film.milliseconds, quality=80)


def write_pictures(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, source in FIGURES.items():
        if status := run(["render", *f"{source} {PAGE}".split(), "-o", f"{folder / name}.png"]):
            sys.exit(status)
    for path in folder.glob("*.png"):
        with Image.open(path) as picture:
            plain = picture.convert("RGB")
        plain.save(path, optimize=True)
    # Last, so that the time in its status bar leaves out loading the kernels.
    film_window(folder / "drag.webp")


if __name__ == "__main__":
    write_pictures(Path(sys.argv[1]) if sys.argv[1:] else FOLDER)
