"""Start the application, print when it first paints and when it first plots, and leave."""

import os
import time

import main
from gui.canvas import Canvas

_paint, _moments = Canvas._paint, []


def _watched_paint(canvas, painter):
    _paint(canvas, painter)
    _moments.append(time.time())
    if canvas.figure.layout.cells:
        print(_moments[0], _moments[-1], flush=True)
        os._exit(0)


Canvas._paint = _watched_paint
main.main()
