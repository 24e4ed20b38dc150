"""Shapes painted with matplotlib, for files."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import BoxStyle, PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from PIL import Image

from engine.export.fonts import font_for, warn_of_boxes
from engine.plotting.page.maths import formula
from engine.plotting.page.shapes import Area, Blocks, Box, Dots, Label, Maths, Raster, Shape, Stroke

_SETTINGS: dict[Any, Any] = {
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "forestscope",
    "text.hinting": "no_hinting",
}
_TURN = threading.RLock()


@contextlib.contextmanager
def painting() -> Iterator[None]:
    """Matplotlib's settings are global, so threads take turns, and the user's own are set aside."""
    with _TURN, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        yield


@functools.lru_cache(maxsize=8192)
def measure(text: str, bold: bool, italic: bool = False) -> float:
    """The width of a line in ems."""
    with _TURN:
        # Only ink is measured, so the text goes between bars for its spaces to count.
        font = font_for(text, 1, bold, italic)
        widths = [
            text_to_path.get_text_width_height_descent(line, font, ismath=False)[0]
            for line in (f"|{text}|", "||")
        ]
    return widths[0] - widths[1]


def painted(shapes: list[Shape], page: Box, dpi: float, any_typeface: bool = False) -> Figure:
    """A matplotlib figure with no background, whose pixels at `dpi` are those of the page.

    For a viewer that may use `any_typeface`, labels that abut are outlines under unseen text.
    """
    warn_of_boxes("".join(shape.text for shape in shapes if isinstance(shape, Label)))
    figure = Figure(figsize=(page.width / dpi, page.height / dpi), dpi=dpi)
    to_inches = Affine2D().translate(0, -page.height).scale(1 / dpi, -1 / dpi)
    transform = to_inches + figure.dpi_scale_trans
    for order, shape in enumerate(shapes):
        artists = [_artist(shape, 72 / dpi)]
        if any_typeface and isinstance(shape, Label) and shape.abuts:
            artists.append(_artist(shape, 72 / dpi))
            artists[0].set_path_effects([Normal()])
            artists[1].set_alpha(0)
        for artist in artists:
            artist.set(transform=transform, zorder=order, snap=False)
            if clip := shape.clip:
                corners = Bbox([(clip.left, clip.top), (clip.right, clip.bottom)])
                artist.set_clip_box(TransformedBbox(corners, transform))
            figure.add_artist(artist)
    return figure


def _artist(shape: Shape, points: float) -> Artist:
    """`points` is the size of a pixel."""
    match shape:
        case Stroke(xy, colour, width, dashes, opacity):
            line = Line2D(*xy.T, color=colour, linewidth=width * points, alpha=opacity)
            line.set(linestyle=(0, dashes) if dashes else "-", solid_capstyle="butt")
            return line
        case Area(low, high, colour, opacity):
            outline = Path(np.vstack([low, high[::-1], low[:1]]), closed=True)
            return PathPatch(outline, facecolor=colour, edgecolor="none", alpha=opacity)
        case Dots(xy, glyph):
            corners = np.array([*glyph.corners, glyph.corners[0]]) * (1, -1)
            dots = Line2D(*xy.T, linestyle="none", marker=MarkerStyle(Path(corners, closed=True)))
            dots.set(markersize=2 * np.abs(corners).max() * points, alpha=glyph.opacity)
            dots.set(markerfacecolor=glyph.fill or "none", markeredgecolor=glyph.edge or "none")
            dots.set(markeredgewidth=glyph.edge_width * points)
            return dots
        case Blocks(sides, fill, opacity, edge, edge_width, radius):
            path, fill, edge = _rectangles(sides, radius), fill or "none", edge or "none"
            return PathPatch(
                path, facecolor=fill, edgecolor=edge, alpha=opacity, linewidth=edge_width * points
            )
        case Raster():
            return _Pixels(shape)
        case Maths(x, y, source, colour, size, upright):
            place = Affine2D().scale(size).rotate_deg(-90 * upright).translate(x, y)
            parts = (Path([*it, it[0]], closed=True) for it in formula(source).contours)
            outline = Path.make_compound_path(*parts).transformed(place)
            return PathPatch(outline, facecolor=colour, edgecolor="none")
        case Label(x, y, text, colour, size, bold, align, upright, _, italic):
            if align not in (0, 0.5, 1):
                x, align = x - align * measure(text, bold, italic) * size, 0
            label = Text(x, y, text, color=colour, rotation_mode="anchor", parse_math=False)
            label.set(
                fontproperties=font_for(text, size * points, bold, italic), rotation=90 * upright
            )
            label.set(horizontalalignment=("left", "center", "right")[int(2 * align)])
            return label


def _rectangles(sides: np.ndarray, radius: float) -> Path:
    if not radius:
        return Path.make_compound_path_from_polys(sides[:, [[0, 1], [2, 1], [2, 3], [0, 3]]])
    paths = []
    for box in map(Box._make, sides):
        style = BoxStyle.Round(0, min(radius, box.width / 2, box.height / 2))
        paths.append(style(box.left, box.top, box.width, box.height, 1))
    return Path.make_compound_path(*paths)


class _Pixels(Artist):
    """A picture, embedded at the page's resolution so that no viewer blurs its cells."""

    def __init__(self, picture: Raster) -> None:
        super().__init__()
        self._picture = picture

    def draw(self, renderer: RendererBase) -> None:
        pixels, box, smooth, clip = self._picture
        clip = clip or box
        shown = Box(*np.maximum(box[:2], clip[:2]), *np.minimum(box[2:], clip[2:]))
        if shown.width < 1 or shown.height < 1:
            return
        size = np.tile(pixels.shape[1::-1], 2)
        shares = (np.array(shown) - np.tile(box[:2], 2)) / np.tile((box.width, box.height), 2)
        part, shown = tuple(shares.clip(0, 1) * size), shown.snapped()
        method = Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST
        # A band at a time, as premultiplying would add noise that does not compress.
        bands = [
            np.asarray(band.resize((int(shown.width), int(shown.height)), method, part))
            for band in Image.fromarray(pixels).split()
        ]
        x, y = self.get_transform().transform((shown.left, shown.bottom))
        context = renderer.new_gc()
        renderer.draw_image(context, round(x, 3), round(y, 3), np.dstack(bands)[::-1].copy())
        context.restore()
