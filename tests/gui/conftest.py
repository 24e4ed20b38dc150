import gc
import threading
import time

import pytest
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import QApplication

from engine.runtime.first_start import ensure_compiled
from engine.scene.edits import validated
from gui.controls import Control
from gui.shell.window import MainWindow

SMALL_SCENE = {
    "data": {"formula": "3*sin(x1) + x2", "samples": 20},
    "models": [{"kind": "tree"}, {"kind": "forest", "n_estimators": 5}],
    "panels": {"tubes": {"repeats": 10}, "oob": {}},
}
# The scheduler's threads are shared by every window, and live as long as the process.
SHARED_THREADS = ("worker",)
PATIENCE = 120_000


def own_threads():
    return {thread for thread in threading.enumerate() if thread.name not in SHARED_THREADS}


@pytest.fixture(scope="session", autouse=True)
def _kernels():
    """Or the first window would leave a thread compiling those that it does not need."""
    ensure_compiled()


@pytest.fixture
def settle(qtbot):
    """`settle(window)` waits until the pictures are finished."""

    def wait(window):
        QApplication.processEvents()
        qtbot.waitUntil(lambda: window.bridge.settled, timeout=PATIENCE)
        window.bridge._collect()  # Its timer would tell the window so only a moment later.

    return wait


@pytest.fixture
def make_window(qtbot, tmp_path, settle):
    """`make_window(scene)` shows a window that keeps its preferences in a temporary folder."""
    before, windows = own_threads(), []
    QApplication.setStyle("Fusion")

    def make(scene=SMALL_SCENE, path=None, size=(1366, 768), wait=True):
        scene = validated(scene) if isinstance(scene, dict) else scene
        window = MainWindow(scene, path, tmp_path / "preferences")
        windows.append(window)
        if size:
            window.setWindowState(Qt.WindowState.WindowNoState)
            window.resize(*size)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        if wait:
            settle(window)
        return window

    yield make
    for window in windows:
        window.files.may_discard = lambda: True
        window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    # Here, so that no Qt object is left for a worker thread to collect.
    gc.collect(1)
    deadline = time.monotonic() + 10
    for thread in own_threads() - before:
        thread.join(max(0, deadline - time.monotonic()))
    assert not own_threads() - before, "The window left threads running."


@pytest.fixture
def window(make_window):
    """A settled window with a small scene: a tree and a forest, in the tubes and the OOB panel."""
    return make_window()


@pytest.fixture
def control():
    """`control(window, key)` is the control on show for a key, or None."""

    def find(window, key):
        controls = window.findChildren(Control)
        return next((found for found in controls if found.key == key and found.isVisible()), None)

    return find


@pytest.fixture
def when_asked(qapp):
    """`when_asked(act)` calls `act(dialog)` on the next modal dialog."""
    timer, waiting = QTimer(interval=5), []

    def look():
        dialog = QApplication.activeModalWidget()
        if dialog and waiting:
            act = waiting.pop(0)
            # A timer does not fire again while its own handler is inside a further dialog.
            QTimer.singleShot(0, dialog, lambda: act(dialog))

    timer.timeout.connect(look)
    timer.start()
    yield waiting.append
    timer.stop()
    assert not waiting, "A dialog that was expected did not open."
