"""The curves and surfaces of any figure as columns of numbers, read off its marks."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from engine.arrays import Flags, Floats
from engine.plotting.marks import (
    Axis,
    Band,
    ClassColours,
    Figure,
    Image,
    Line,
    Plot,
    Points,
    Tube,
)

PREFIX = "curve_"
_MOST_CLASSES = 8
_TUBE_PERCENTILES = (5, 95)
Drawn = Line | Band | Points | Image | Tube
Columns = dict[str, list[Any]]


@dataclass
class Curves:
    """Those that share their places, and so their rows."""

    places: dict[str, Any]
    """`x_name` and a list `x`; for a surface also `y_name` and `y`."""
    is_named: bool
    """Whether the places are levels or swept values."""
    plot: str
    """The title of the first plot that has one of them, or "surface"."""
    columns: Columns = field(default_factory=dict)
    scattered: set[str] = field(default_factory=set)
    """The columns that are separate points, with no heights between them."""

    def add(self, name: str, values: list[Any], mark: Drawn) -> None:
        """Namesakes, such as a mosaic's tiles, are numbered. Halos and fills are only copies."""
        if isinstance(mark, Line | Band):
            is_filler = values in self.columns.values() or len(set(values)) == 1
            if values == self.columns.get(name) or (is_filler and not mark.label):
                return
        key, count = name, 1
        while key in self.columns:
            key = f"{name} {(count := count + 1)}"
        self.columns[key] = values
        if isinstance(mark, Points):
            self.scattered.add(key)

    def rows(self) -> Iterator[dict[str, Any]]:
        columns = self.places | self.columns
        for at in range(len(self.places["x"]) if self.columns else 0):
            yield {key: it[at] if isinstance(it, list) else it for key, it in columns.items()}


def curves_of(figure: Figure, model: str) -> tuple[dict[str, float], list[Curves]]:
    """The heights of the level lines, and the curves, in a figure of the one `model`."""
    levels, groups = dict[str, float](), list[Curves]()
    plots = [
        (next((it.title for it in lineage if it.title), ""), plot)
        for plot, lineage in figure.layout.lineages()
    ]
    axes = [axis for _, plot in plots for axis in (plot.x, plot.y)]
    linked = {axis.link: axis.label for axis in axes if axis.link and axis.label}
    named = {axis.link: axis for axis in axes if axis.link and axis.ticks}
    for title, own in plots:
        plot = replace(own, x=named.get(own.x.link, own.x)) if own.x.ticks == () else own
        x_name, y_name = (it.label or linked.get(it.link, "") for it in (plot.x, plot.y))
        # Labelled ones first, so that a copy is known for one.
        for mark in sorted(_data_marks(plot), key=lambda mark: not _label(mark)):
            label = _label(mark).removeprefix(f"{model}, ")
            name = PREFIX + (label if label not in ("", model) else y_name or "y")
            if isinstance(mark, Line) and len(mark.y) == 2 and mark.y[0] == mark.y[1]:
                levels.setdefault(name, float(mark.y[0]))
                continue
            if isinstance(mark, Image):
                x, y, columns = _surface(mark, plot, name)
                places = {"x_name": x_name, "x": x, "y_name": y_name, "y": y}
                if title not in ("", model):
                    columns = {f"{key} ({title})": values for key, values in columns.items()}
            else:
                x, columns = _curve(mark, plot, name)
                places = {"x_name": x_name, "x": x}
            group = next((it for it in groups if it.places == places), None)
            if group is None:
                where = "surface" if isinstance(mark, Image) else title or plot.key
                groups.append(group := Curves(places, _is_named(plot.x), where))
            for key, values in columns.items():
                if any(value is not None for value in values):
                    group.add(key, values, mark)
    return levels, [group for group in groups if group.columns]


def _label(mark: Drawn) -> str:
    return "tube" if isinstance(mark, Tube) else mark.label


def _data_marks(plot: Plot) -> Iterator[Drawn]:
    """No rule, whisker or outline, nor the dots of the data's own rows, which are jittered."""
    for mark in plot.marks[plot.backdrop :]:
        if isinstance(mark, Line | Band) and not mark.label:
            steps, turns_back = np.diff(mark.x), (np.diff(mark.x[np.isfinite(mark.x)]) < 0).any()
            is_function = plot.framed and not turns_back and (steps > 0).any()
            if is_function and np.isfinite(np.diff(steps)).any():
                yield mark
        elif isinstance(mark, Points) and (plot.features or plot.rows):
            continue
        elif isinstance(mark, Drawn) and _label(mark):
            yield mark
    yield from plot.unbundled()


def _curve(mark: Line | Band | Points | Tube, plot: Plot, name: str) -> tuple[list[Any], Columns]:
    known = np.isfinite(mark.x)
    if isinstance(mark, Tube):
        heights = {f"{name} {it}%": np.percentile(mark.curves, it, 0) for it in _TUBE_PERCENTILES}
        known &= np.isfinite(mark.curves).any(axis=0)
    elif not isinstance(mark, Band):
        heights = {name: mark.y}
    elif mark.stacked or not (mark.label or mark.low.any()):
        heights = {name: mark.high - mark.low}
    else:
        heights = {f"{name}_low": mark.low, f"{name}_high": mark.high}
    x, heights = mark.x[known], {key: values[known] for key, values in heights.items()}
    if _is_named(plot.x) and not isinstance(mark, Points):
        # A level's plateau is one value.
        kept = _changes(_nearest_ticks(plot.x, x), *heights.values())
        x, heights = x[kept], {key: values[kept] for key, values in heights.items()}
    return _read(plot.x, x), {key: _numbers(values) for key, values in heights.items()}


def _changes(*columns: Floats) -> Flags:
    values = np.nan_to_num(np.array(columns, float))
    return np.diff(values, prepend=np.nan).any(axis=0)


def _surface(mark: Image, plot: Plot, name: str) -> tuple[list[Any], list[Any], Columns]:
    """At the cells' centres. Of many classes, it gives what is drawn: the likeliest."""
    (left, right, bottom, top), (rows, across) = mark.extent, mark.values.shape[:2]
    x = left + (np.arange(across) + 0.5) * (right - left) / across
    y = bottom + (np.arange(rows) + 0.5) * (top - bottom) / rows
    places = _read(plot.x, np.tile(x, rows)), _read(plot.y, y.repeat(across))
    cells = mark.values.reshape(rows * across, -1)
    if not isinstance(mark.scale, ClassColours):
        return *places, {name: _numbers(cells[:, 0])}
    if len(classes := mark.scale.names) > _MOST_CLASSES:
        likeliest = [classes[at] for at in cells.argmax(axis=1)]
        return *places, {f"{PREFIX}class": likeliest, name: _numbers(cells.max(axis=1))}
    return *places, {f"{name} of {it}": _numbers(cells[:, at]) for at, it in enumerate(classes)}


def _is_named(axis: Axis) -> bool:
    """Whether its ticks are all that there is: names one apart, with half a step at each end."""
    return bool(axis.ticks) and abs(axis.high - axis.low - len(axis.ticks or ())) < 0.5


def _nearest_ticks(axis: Axis, places: Floats) -> Any:
    ticks = np.array([place for place, _ in axis.ticks or ()])
    return np.abs(places[:, None] - ticks).argmin(axis=1)


def _read(axis: Axis, places: Floats) -> list[Any]:
    """Places as the axis names them."""
    if axis.ticks and _is_named(axis):
        return [axis.ticks[at][1] for at in _nearest_ticks(axis, places)]
    if axis.kind == "date":
        return [str(it).replace("T", " ") for it in places.round().astype("datetime64[s]")]
    return _numbers(places)


def _numbers(values: Floats) -> list[Any]:
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()
