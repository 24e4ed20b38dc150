"""Start the application, print when it first paints and when it first plots, and leave."""

import os
import time

import main
from gui.canvas.view import PageView

_paint, _moments = PageView.paintEvent, []


def _watched_paint(view, event):
    _paint(view, event)
    _moments.append(time.time())
    if view.parent().figure.layout.cells:
        print(_moments[0], _moments[-1], flush=True)
        os._exit(0)


PageView.paintEvent = _watched_paint
main.main()
