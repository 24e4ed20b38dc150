"""The file painter's pixels, for many pictures that have most of their words in common.

Setting text is two thirds of matplotlib's time, so each label is painted once, and then stamped.
"""

import functools
import math

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.transforms import Bbox

from engine.export.painter import measure, painted, painting
from engine.plotting.page.shapes import Box, Label, Pixels, Shape

_DPI = 72


def stamped(shapes: list[Shape], page: Box, paper: str) -> Pixels:
    """As in a PNG, but with each label on whole pixels."""
    with painting():
        renderer = RendererAgg(int(page.width), int(page.height), _DPI)
        pixels = np.asarray(renderer.buffer_rgba())
        pixels.view(np.uint32)[:] = np.rint(255 * np.array(to_rgba(paper))).astype("u1").view("u4")
        others: list[Shape] = [shape for shape in shapes if not isinstance(shape, Label)]
        artists = iter(painted(others, page, _DPI).artists)
        for shape in shapes:
            if not isinstance(shape, Label):
                next(artists).draw(renderer)
                continue
            stamp, left, top = _stamp(shape._replace(x=0, y=0, clip=None))
            context = renderer.new_gc()
            if clip := shape.clip:
                corners = [
                    (clip.left, page.height - clip.bottom),
                    (clip.right, page.height - clip.top),
                ]
                context.set_clip_rectangle(Bbox(corners))
            bottom = page.height - (round(shape.y) + top + len(stamp))
            renderer.draw_image(context, round(shape.x) + left, bottom, stamp)
        return pixels.copy()


@functools.lru_cache(maxsize=2048)
def _stamp(label: Label) -> tuple[Pixels, int, int]:
    """A label's pixels, bottom row first, and where their left and top are from its anchor."""
    length, margin = measure(label.text, label.bold, label.italic) * label.size, 1.3 * label.size
    before, after = label.align * length + margin, (1 - label.align) * length + margin
    reach = (margin, after, margin, before) if label.upright else (before, margin, after, margin)
    left, top, right, bottom = map(math.ceil, reach)
    renderer = RendererAgg(left + right, top + bottom, _DPI)
    room = Box(0, 0, left + right, top + bottom)
    painted([label._replace(x=left, y=top)], room, _DPI).artists[0].draw(renderer)
    return np.asarray(renderer.buffer_rgba())[::-1].copy(), -left, -top
