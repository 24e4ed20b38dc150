"""A real window, and a log of the new pictures that it paints."""

import contextlib
import gc
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QSlider

from engine.runtime.heap import share_one_heap
from engine.scene.edits import validated
from engine.scene.steps import begun
from gui.canvas.view import PageView
from gui.controls import Control
from gui.shell.window import MainWindow

share_one_heap()  # As the application does.
APP = QApplication.instance() or QApplication([])
APP.setStyle("Fusion")

paints = []
"""When each new figure was painted, and on which canvas."""

_paint = PageView.paintEvent


def _logged_paint(view, event):
    _paint(view, event)
    canvas = view.parent()
    if canvas.figure is not getattr(canvas, "logged", None) and canvas.figure.layout.cells:
        canvas.logged = canvas.figure
        paints.append((time.perf_counter(), id(canvas)))


PageView.paintEvent = _logged_paint


def pause(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def wait_for(condition, seconds=60.0):
    deadline = time.perf_counter() + seconds
    pause(0.005)
    while not condition() and time.perf_counter() < deadline:
        pause(0.01)
    return condition()


def settle(window, seconds=60.0):
    done = wait_for(lambda: window.bridge.settled, seconds)
    pause(0.03)
    return done


@contextlib.contextmanager
def opened(scene, presenting=False, patience=60.0):
    with tempfile.TemporaryDirectory() as folder:
        scene = validated(scene) if isinstance(scene, dict) else begun(scene)
        window = MainWindow(scene, None, Path(folder))
        window.resize(1920, 1080)
        window.show()
        if presenting:
            window.teaching.presenter.toggle()
        pause(0.2)
        settle(window, patience)
        gc.collect()
        gc.freeze()  # As the application does once it has started.
        yield window
        gc.unfreeze()
        window.files.may_discard = lambda: True
        window.close()
        window.deleteLater()
        APP.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def slider_of(key):
    """The one on show for a setting, if there is one."""
    controls = (one for top in APP.topLevelWidgets() for one in top.findChildren(Control))
    sliders = [one.findChild(QSlider) for one in controls if one.key == key and one.isVisible()]
    return sliders[-1] if sliders else None


def first_picture(window, edit, patience=2.0):
    """Seconds from an edit to the first new picture on screen; None if there is none.

    The edit is a dict of changes, or a slider, which an arrow key moves by one stop.
    """
    paints.clear()
    began = time.perf_counter()
    if isinstance(edit, QSlider):
        QTest.keyClick(edit, Qt.Key.Key_Left if edit.value() else Qt.Key.Key_Right)
    elif not window.document.edit(edit):
        return None
    wait_for(lambda: paints or window.bridge.settled, patience)
    wait_for(lambda: paints, 0.05)
    return paints[0][0] - began if paints else None


@contextlib.contextmanager
def stalls():
    """Yields a list that holds, afterwards, the GUI thread's longest absence in seconds."""
    beats, timer = [time.perf_counter()], QTimer(interval=2)
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start()
    longest = []
    yield longest
    timer.stop()
    longest.append(
        max(b - a for a, b in zip(beats, [*beats[1:], time.perf_counter()], strict=True))
    )


def drag(window, key, sweeps=3):
    """Drag a slider across with the mouse, a second a sweep, each on a seed that is not cached.

    Gives the frames a second of the slowest panel, and the values a second that the slider gave.
    """
    canvases, values = [], 0
    for _ in range(sweeps):
        window.document.edit({"seed": window.document.scene.seed + 1})
        settle(window, 0.5)
        values += _sweep(slider_of(key))
        canvases += [canvas for _, canvas in paints]
    return min(map(canvases.count, set(canvases)), default=0) / sweeps, values / sweeps


def _sweep(slider):
    began, timer = time.perf_counter(), QTimer(interval=16, timerType=Qt.TimerType.PreciseTimer)

    def place():
        share = 0.1 + 0.7 * (time.perf_counter() - began)
        return QPoint(round(share * slider.width()), slider.height() // 2)

    QTest.mousePress(slider, Qt.MouseButton.LeftButton, pos=place())
    timer.timeout.connect(lambda: QTest.mouseMove(slider, place()))
    values = {slider.value()}
    timer.timeout.connect(lambda: values.add(slider.value()))
    paints.clear()
    timer.start()
    pause(1.0)
    timer.stop()
    QTest.mouseRelease(slider, Qt.MouseButton.LeftButton, pos=place())
    return len(values)
