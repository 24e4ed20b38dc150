"""Where a bundle's executable starts: `main.py`, and what only a bundle needs around it."""

import argparse
import ctypes
import io
import os
import runpy
import sys
import traceback
import warnings
from collections.abc import Sequence

from main import main
from scripts.bundling.portable import aim_at_any_computer


def launch() -> None:
    aim_at_any_computer()
    hide_own_libraries()
    if sys.argv[1:2] in (["-P"], ["-c"]):
        sys.exit(act_as_python(sys.argv[1:]))
    if sys.stderr is None:
        main_without_console()
    main()


def hide_own_libraries() -> None:
    """Or the system's programs, such as ffmpeg, would load the bundle's in place of theirs."""
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
        os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # Our own children then set it again.


def act_as_python(arguments: Sequence[str]) -> int:
    """The engine starts its child processes with `sys.executable`, which here is this program."""
    parser = argparse.ArgumentParser()
    parser.add_argument("-P", action="store_true")
    parser.add_argument("-W")
    parser.add_argument("-c")
    parser.add_argument("script", nargs=argparse.REMAINDER)
    options = parser.parse_args(arguments)
    if options.W:
        warnings.simplefilter(options.W)
    try:
        if options.c:
            exec(options.c, {"__name__": "__main__"})
        else:
            sys.argv = options.script
            runpy.run_path(sys.argv[0], run_name="__main__")
    except Exception:
        traceback.print_exc()  # On Windows, PyInstaller would show a dialog and wait.
        return 1
    return 0


def main_without_console() -> None:
    """After a double click on Windows, a box says why the window did not open."""
    sys.stdout = sys.stderr = said = io.StringIO()
    try:
        main()
    except SystemExit as end:
        if end.code:
            message = said.getvalue().rpartition("forestscope: ")[2]
            ctypes.windll.user32.MessageBoxW(None, message, "Forestscope", 0x10)
        raise


if __name__ == "__main__":
    launch()
