"""What Windows and macOS do differently."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtWidgets import QLabel

from gui.shell.help import Help

ROOT = Path(__file__).parents[2]
FONTS = """
import json
from PySide6.QtWidgets import *
from engine.plotting.theme import load_theme
from gui.style import apply_style

app = QApplication([])
app.setStyle("Fusion")
apply_style(load_theme("light"), 20)
widgets = [kind() for kind in (QLabel, QMenuBar, QMenu, QTableView, QMessageBox)]
code = QPlainTextEdit(styleSheet="font-family: monospace")

def sizes():
    for widget in (*widgets, code):
        widget.ensurePolished()
    return sorted({round(widget.font().pointSizeF()) for widget in widgets})

at_start = sizes()
apply_style(load_theme("light"), 40)
widths = [code.fontMetrics().horizontalAdvance(letter) for letter in "iW"]
print(json.dumps([at_start, sizes(), widths]))
"""
FINDER = """
import platformdirs, sys
from pathlib import Path
from PySide6.QtGui import QFileOpenEvent
from engine.scene.scene import Scene
from gui.shell import app

def open_from_finder(application):
    [window] = [it for it in application.topLevelWidgets() if isinstance(it, app.MainWindow)]
    application.sendEvent(application, QFileOpenEvent(sys.argv[1]))
    print(window.document.path.name, window.document.scene.seed)
    window.close()

platformdirs.user_data_path = lambda *_, **__: Path(sys.argv[1]).parent
app.Application.exec = open_from_finder
app.run(Scene())
"""


def printed_by(script, *arguments, **variables):
    """These happen once in an application's life, so each needs a process."""
    command = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | variables, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


@pytest.fixture(scope="module")
def fonts():
    native = {"win32": "windows", "darwin": "cocoa"}.get(sys.platform, "offscreen")
    return json.loads(printed_by(FONTS, QT_QPA_PLATFORM=native))


def test_menus_tables_and_messages_take_the_text_size_at_the_start_and_later(fonts):
    assert fonts[:2] == [[21], [42]]


def test_code_is_in_a_fixed_font(fonts):
    narrow, wide = fonts[2]
    assert narrow == wide > 0


def test_a_file_from_the_finder_opens(tmp_path):
    (tmp_path / "mine.toml").write_text("seed = 77")
    assert printed_by(FINDER, tmp_path / "mine.toml") == "mine.toml 77"


@pytest.mark.parametrize(
    ("system", "keys", "others"),
    [
        ("darwin", ("Command+click", "Option+1"), ("Ctrl", "Alt")),
        ("win32", ("Ctrl+click", "Alt+1"), ("Command", "Option")),
    ],
)
def test_help_names_the_keys_of_the_system(system, keys, others, qtbot, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        dialog = Help([], None)
    qtbot.addWidget(dialog)
    text = " ".join(label.text() for label in dialog.findChildren(QLabel))
    assert all(key in text for key in keys)
    assert not any(key in text for key in others)
