"""Start the application, print when it first paints and when it first plots, and leave."""

import time

import main
from gui.shell import display

_check_display, _moments = display.check_display, []


def _watch_from_here():
    """Imported any earlier, the canvas would not load as it does in a real start."""
    _check_display()
    from gui.canvas.view import PageView

    paint = PageView.paintEvent

    def watched_paint(view, event):
        paint(view, event)
        _moments.append(time.time())
        if view.parent().figure.layout.cells:
            print(_moments[0], _moments[-1], flush=True)
            main.exit_at_once(0)

    PageView.paintEvent = watched_paint


display.check_display = _watch_from_here
main.main()
