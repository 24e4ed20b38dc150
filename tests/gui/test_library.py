import subprocess
import sys

IMPORTING = """
from PySide6 import QtCore
names = set(dir(QtCore))
import gui.canvas, pyqtgraph
assert names <= set(dir(QtCore))
assert "QXmlStreamReader" not in vars(QtCore)
assert pyqtgraph.QtCore.QXmlStreamReader is QtCore.QXmlStreamReader
"""


def test_pyqtgraph_reaches_all_of_qt_but_builds_only_what_it_uses(pytestconfig):
    subprocess.run([sys.executable, "-c", IMPORTING], cwd=pytestconfig.rootpath, check=True)
