"""Says why no window can open, where Qt would abort."""

import builtins
import os
import sys
from typing import Any

from engine.errors import InputError
from resources import FOLDER

HEADLESS = "To write a figure without a window, use: forestscope render SOURCE -o figure.png"


def check_display() -> None:
    """Raise InputError if there is plainly no display, or Qt cannot load."""
    uses_variables = sys.platform not in ("win32", "darwin")
    named = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    if uses_variables and not named:
        raise InputError(f"There is no display to open a window on.\n{HEADLESS}")
    plain_import = builtins.__import__
    try:
        from PySide6 import QtCore, QtWidgets  # noqa: F401
    except ImportError as error:
        raise InputError(f"Qt could not be loaded: {error}.\n{_advice()}") from None
    # PySide would read the source of every later module, to see if it wants snake_case names.
    builtins.__import__ = plain_import

    def on_message(level: QtCore.QtMsgType, context: Any, message: str) -> None:
        if level == QtCore.QtMsgType.QtFatalMsg and "platform plugin" in message:
            cause = "The display does not answer, or a library that Qt needs is missing."
            print(f"forestscope: {cause}\n{_advice()}", file=sys.stderr, flush=True)
            os._exit(2)  # Qt aborts as soon as this returns.
        print(message, file=sys.stderr)

    QtCore.qInstallMessageHandler(on_message)


def _advice() -> str:
    if sys.platform != "linux":
        return HEADLESS
    packages = " ".join((FOLDER / "debian_packages.txt").read_text("utf-8").split())
    install = f"On Debian or Ubuntu, Qt's libraries come with: sudo apt-get install {packages}\n"
    return install + HEADLESS
