"""Figures without colour, in which models and classes differ by symbols and hatching.

Dashes are left alone, as they tell the truth, test and training curves apart. Whose a mark is,
its grey says.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.plotting.marks import (
    Bars,
    Figure,
    Image,
    Key,
    Line,
    Mark,
    Points,
    Scale,
    Symbol,
    Tube,
)
from engine.plotting.page.placing import Placed
from engine.plotting.page.shapes import Blocks, Box, Dots, Shape, Stroke
from engine.plotting.page.sheet import Sheet
from engine.plotting.page.tracing import DASHES, glyph_for, mark_shapes, positions
from engine.plotting.theme import Theme, grey_of
from engine.plotting.transforms import each_plot

_MODEL_SYMBOLS: tuple[Symbol, ...] = (
    "square",
    "triangle",
    "diamond",
    "wedge",
    "cross",
    "plus",
    "left",
    "right",
)
_CLASS_SYMBOLS: tuple[Symbol, ...] = (
    "circle",
    "triangle",
    "square",
    "diamond",
    "wedge",
    "cross",
    "plus",
    "left",
)
_HATCHES = ((45,), (), (135,), (45, 135), (90,), (0,), (0, 90), (20, 160))
"""The slopes of each model's lines, in degrees."""
_SYMBOL, _SYMBOL_PITCH, _HATCH_PITCH, _HATCH_WIDTH = 5.0, 46.0, 3.6, 0.7
"""In points."""
_FAINT = 0.4
"""Lines paler than this are context, and stay plain."""
_FEW_CORNERS = 20
_MOST_HATCHED = 200
"""Bars in one mark. More are the cells of a grid."""


class Pattern(NamedTuple):
    symbol: Symbol | None
    hatch: tuple[int, ...]
    phase: float
    """Where its symbols begin along a curve, so that those of two curves do not meet."""


Patterns = dict[str, Pattern]
"""By grey."""


def in_greys(figure: Figure, theme: Theme) -> Figure:
    """With greys for the colours that do not come from the theme."""

    def greyed(item: Any) -> Any:
        colours = {name: getattr(item, name, None) for name in ("colour", "edge", "backing")}
        new: dict[str, Any] = {
            name: grey_of(old) for name, old in colours.items() if old and grey_of(old) != old
        }
        if isinstance(item, Image | Figure) and isinstance(scale := item.scale, Scale):
            new["scale"] = replace(scale, colours=theme.colour_map(scale.colours))
        return replace(item, **new) if new else item

    figure = each_plot(figure, lambda plot: replace(plot, marks=tuple(map(greyed, plot.marks))))
    return replace(greyed(figure), legend=tuple(map(greyed, figure.legend)))


def patterns_for(items: tuple[Mark | Key, ...], theme: Theme) -> Patterns:
    """Those of the models and classes among the items. One on its own needs none."""
    present, patterns = {getattr(item, "colour", None) for item in items}, {}
    kinds = (theme.models, _MODEL_SYMBOLS, _HATCHES), (theme.classes, _CLASS_SYMBOLS, [()] * 8)
    for greys, symbols, hatches in kinds:
        if len(present & {*greys}) > 1:
            for place, (grey, symbol, hatch) in enumerate(
                zip(greys, symbols, hatches, strict=True)
            ):
                patterns[grey] = Pattern(symbol, hatch, (0.3 + 0.382 * place) % 1)
    return patterns


def patterned_shapes(placed: Placed, legend: tuple[Key, ...], sheet: Sheet) -> Iterator[Shape]:
    """A plot's marks, each with the symbols or hatching of its model or class."""
    marks = placed.plot.marks
    patterns = patterns_for(marks, sheet.theme) | patterns_for(legend, sheet.theme)
    # Symbols along a curve that has points of its own would pass for more of them.
    dotted = {
        it.colour for it in marks if _takes_symbol(it) and isinstance(it, Points) and len(it.x) > 2
    }
    for mark in marks:
        pattern = patterns.get(getattr(mark, "colour", ""))
        if pattern and isinstance(mark, Points) and _takes_symbol(mark):
            mark = replace(mark, symbol=pattern.symbol or mark.symbol)
        for shape in mark_shapes(mark, placed, sheet):
            yield shape
            if not pattern:
                continue
            if isinstance(shape, Stroke) and _takes_symbol(mark) and shape.colour not in dotted:
                yield from _symbols_along(shape, pattern, placed.area, sheet)
            elif isinstance(shape, Blocks) and _takes_hatching(mark):
                yield from _hatched_bars(shape, pattern, placed, sheet)
        if pattern and isinstance(mark, Tube) and len(mark.curves):
            yield from _hatching(placed.area, pattern, sheet, _inside_tube(mark, placed))


def key_patterns(figure: Figure, theme: Theme) -> tuple[tuple[str, Pattern], ...]:
    """For the legend: of each pattern, the parts that the plots do use."""
    marks = [mark for plot in figure.layout.plots() for mark in plot.marks]
    marked = {getattr(mark, "colour", "") for mark in marks if _takes_symbol(mark)}
    hatched = {getattr(mark, "colour", "") for mark in marks if _takes_hatching(mark)}
    return tuple(
        (
            grey,
            Pattern(it.symbol if grey in marked else None, it.hatch * (grey in hatched), it.phase),
        )
        for grey, it in patterns_for(figure.legend, theme).items()
        if grey in marked | hatched
    )


def patterned_swatch(key: Key, pattern: Pattern, box: Box, sheet: Sheet) -> Iterator[Shape]:
    middle = np.array([((box.left + box.right) / 2, (box.top + box.bottom) / 2)])
    is_class = key.colour in sheet.theme.classes
    if pattern.hatch or not pattern.symbol or (is_class and key.style == "fill"):
        opacity = 0.5 if pattern.symbol else key.opacity
        yield Blocks(np.array([box.snapped()], float), key.colour, opacity, radius=sheet.point)
        yield from _hatching(box, pattern, sheet)
    elif key.style in (*DASHES, "fill"):
        ends = np.array([(box.left, middle[0, 1]), (box.right, middle[0, 1])])
        yield Stroke(ends, key.colour, 1.5 * sheet.point, DASHES.get(key.style, ()))
    if pattern.symbol:
        edge = sheet.theme.ink if is_class else None
        size = (_SYMBOL + 1.4 * (not is_class)) * sheet.point
        yield Dots(middle, glyph_for(pattern.symbol, size, key.colour, edge, 1.0, sheet.point))


def _takes_symbol(mark: Mark) -> bool:
    """Curves and the outlines of bands do. Error bars and connectors do not."""
    if isinstance(mark, Line):
        is_outline = len(mark.x) > _FEW_CORNERS and bool(np.all(np.diff(mark.x) >= 0))
        return bool(mark.label or mark.name or is_outline) and mark.opacity >= _FAINT
    return isinstance(mark, Points) and mark.symbol == "circle"


def _takes_hatching(mark: Mark) -> bool:
    if isinstance(mark, Bars):
        return not mark.rounded and np.size(mark.left) <= _MOST_HATCHED
    return isinstance(mark, Tube)


def _symbols_along(curve: Stroke, pattern: Pattern, area: Box, sheet: Sheet) -> Iterator[Shape]:
    """Evenly across the plot, wherever the curve is in view."""
    pitch = min(_SYMBOL_PITCH * sheet.point, area.width / 3)
    wanted = np.arange(area.left + pattern.phase * pitch, area.right, pitch)
    start, end = curve.xy[:-1], curve.xy[1:]
    crosses = (start[:, 0] <= wanted[:, None]) != (end[:, 0] <= wanted[:, None])
    crosses &= np.isfinite(start + end).all(axis=1)
    wanted, piece = wanted[crosses.any(axis=1)], crosses.argmax(axis=1)[crosses.any(axis=1)]
    start, step = start[piece], end[piece] - start[piece]
    xy = start + step * ((wanted - start[:, 0]) / step[:, 0])[:, None]
    xy = xy[(area.top <= xy[:, 1]) & (xy[:, 1] <= area.bottom)]
    if len(xy) and pattern.symbol:
        size = _SYMBOL * sheet.point + curve.width
        looks = curve.colour, None, curve.opacity, sheet.point
        yield Dots(xy, glyph_for(pattern.symbol, size, *looks))


def _hatched_bars(bars: Blocks, pattern: Pattern, placed: Placed, sheet: Sheet) -> Iterator[Shape]:
    """Paper would not show on pale ones. Outside axes, those lie behind a table's numbers."""
    area, is_pale = placed.area, bars.opacity < _FAINT
    for sides in bars.sides if placed.plot.framed or not is_pale else ():
        box = Box(*np.maximum(sides[:2], area[:2]), *np.minimum(sides[2:], area[2:]))
        for lines in _hatching(box, pattern, sheet):
            yield lines._replace(colour=bars.fill or "", opacity=0.35) if is_pale else lines


def _inside_tube(tube: Tube, placed: Placed) -> Callable[[Floats, Floats], Any]:
    """Whether points of the page lie among the middle 98% of its curves."""
    ranked = np.sort(tube.curves[:200], axis=0)
    outside = len(ranked) // 100
    low, high = (
        positions(placed, tube.x, ranked[at].astype(float)) for at in (outside, -1 - outside)
    )
    return lambda x, y: (np.interp(x, *high.T) <= y) & (y <= np.interp(x, *low.T))


def _hatching(
    box: Box, pattern: Pattern, sheet: Sheet, holds: Callable[[Floats, Floats], Any] | None = None
) -> Iterator[Stroke]:
    """Lines of the paper's colour across a box, or the part of it that `holds`."""
    if min(box.width, box.height) < sheet.point:
        return
    for slope in pattern.hatch:
        starts, ends = _rules(box, slope, _HATCH_PITCH * sheet.point * len(pattern.hatch) ** 0.5)
        if holds:
            shares = np.linspace(0, 1, int(max(box.width, box.height) / sheet.point) + 2)
            points = starts[:, None] + (ends - starts)[:, None] * shares
            inside = np.diff(holds(points.real, points.imag), prepend=False, append=False)
            rule, place = np.nonzero(inside)
            starts, ends = points[rule[::2], place[::2]], points[rule[1::2], place[1::2] - 1]
        path = np.column_stack([starts, ends, np.full(len(ends), complex(np.nan, np.nan))]).ravel()
        if len(path):
            xy = np.column_stack([path.real, path.imag])
            yield Stroke(xy, sheet.theme.paper, _HATCH_WIDTH * sheet.point, clip=box)


@functools.lru_cache(maxsize=64)
def _rules(box: Box, degrees: int, pitch: float) -> tuple[Any, Any]:
    """Where parallel lines enter and leave a box, as across + down * 1j."""
    along = np.exp(-1j * np.radians(degrees + 1e-6))
    corners = np.array([complex(x, y) for x in box[::2] for y in box[1::2]])
    offsets = (corners / along).imag / pitch
    feet = np.arange(np.ceil(offsets.min()), offsets.max()) * pitch * 1j * along
    across = np.sort((np.array(box[::2])[:, None] - feet.real) / along.real, axis=0)
    down = np.sort((np.array(box[1::2])[:, None] - feet.imag) / along.imag, axis=0)
    enter, leave = np.maximum(across[0], down[0]), np.minimum(across[1], down[1])
    return feet + enter * along, feet + leave * along
