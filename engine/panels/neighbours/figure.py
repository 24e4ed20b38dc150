"""The neighbours panel: each training row swollen by its weight in the prediction at one point."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.data.slices import Slice
from engine.panels.neighbours.settings import NeighboursSettings
from engine.panels.neighbours.study import NEIGHBOUR_KEYS, Neighbourhood, Neighbours
from engine.panels.subject import subject_of
from engine.plotting.common import (
    MOST_POINTS,
    class_keys,
    class_name,
    in_rows,
    inner_axis,
    point_size,
    target_axis,
    target_text,
    truth_line,
    unlabelled,
)
from engine.plotting.marks import (
    Axis,
    Band,
    Figure,
    Image,
    Key,
    LazySpots,
    Line,
    Mark,
    Plot,
    Points,
    RowPlaces,
    Scale,
    Spot,
    Subplots,
)
from engine.plotting.slices import grid_axes, line_cells, places_on
from engine.plotting.surfaces import boundary_keys, surface, true_boundary
from engine.runtime.panel import Instance, Panel, Series, View
from engine.scene.models import Model
from engine.wording import counted

_SAME_LEAF = "trees sharing the leaf"
_MOST_SPOTS = 40
_DEEPEST_SHADE = 0.45
_SIZES = 8
"""Each size of dot is painted apart, so there must be few."""


def _study(panel: Instance[NeighboursSettings], model: Model) -> Neighbours:
    settings, dataset, subject = panel.settings, panel.dataset, subject_of(panel)
    is_surface = settings.view == "surface" or (settings.view == "auto" and len(subject.point) > 1)
    axes = ("across", "up")[: 1 + is_surface]
    along = Slice.along(dataset, {panel.key(axis): getattr(settings, axis) for axis in axes})
    held = tuple(it for it in enumerate(subject.point) if it[0] not in along.features)
    typed = (settings.x_range, settings.y_range)[: len(axes)] if dataset.is_table else ()
    along, seed = replace(along, held=held, ranges=typed), panel.scene.seed
    return Neighbours(
        dataset, model, seed, subject.point, subject.training_row, along, panel.channel()
    )


class _Drawing:
    def __init__(self, view: View[NeighboursSettings, Neighbourhood]) -> None:
        self.view, self.theme, self.dataset = view, view.look.theme, view.dataset
        self.backdrop, self.subject = view.series[0].result.backdrop, subject_of(view)
        self.grid, self.channel = self.backdrop.grid, view.channel()
        self.axes = grid_axes(self.dataset, self.grid)
        self.is_line = len(self.axes) == 1
        self.truth = self.backdrop.truth if view.settings.truth else None
        self.boundary = true_boundary(self.dataset, self.grid, self.truth, self.theme)
        count = len(self.backdrop.numbers)
        self.stride = thinned(count, MOST_POINTS).step
        self.crowd = np.arange(0, count, self.stride)
        """The rows that are drawn whatever their weight."""
        room = math.sqrt(view.look.width * view.look.height / len(view.series))
        self.most = min(max(0.9 * room, 16.0), 24.0 if self.is_line else 44.0)
        """The size of a row that has all the weight."""
        self.least = point_size(len(self.crowd), max(5.5, self.most / 4.5))
        point = np.array(self.subject.point)[self.grid.features, None]
        self.at = [places_on(*pair) for pair in zip(self.axes, point, strict=True)]

    def figure(self) -> Figure:
        series, look = self.view.series, self.view.look
        across = max(
            range(1, len(series) + 1),
            key=lambda n: min(look.width / n - 4, look.height / math.ceil(len(series) / n) - 6),
        )
        draw = self._line if self.is_line else self._surface
        plots = [draw(one, place % across) for place, one in enumerate(series)]
        return Figure(Subplots(in_rows(plots, across)), tuple(self._keys()), note=self._note())

    def _line(self, one: Series[Neighbourhood], column: int) -> Subplots:
        """The rows against their targets, above the kernel."""
        found, [x_axis], ink, known = one.result, self.axes, self.theme.ink, self.backdrop.truth
        x, cells = line_cells(x_axis, self.grid)
        values, noise = (known.values[:, self.channel], known.noise) if known else (None, None)
        y_axis = target_axis(self.dataset, self.channel, values, noise)
        curves = [Line(x, found.fit[cells], one.colour, 1.2, opacity=0.8, label=one.name)]
        if self.truth and values is not None:
            truth = truth_line(x, values[cells], self.theme)
            curves.append(truth if one is self.view.series[-1] else replace(truth, name=""))
        answer = Points(
            self.at[0], found.prediction[[self.channel]], ink, 9.0, "diamond", self.theme.paper
        )
        rows = self._plot(one, unlabelled(x_axis), inner_axis(y_axis, column), curves, [answer])
        share = found.same_leaf[cells]
        kernel = (
            Band(x, np.zeros(len(x)), share, one.colour, 0.35),
            Line(x, share, one.colour, label=_SAME_LEAF),
        )
        share_axis = Axis(0, 1.05, "same leaf", ticks=((0, "0%"), (1, "100%")))
        strip = Plot(f"kernel {one.index}", x_axis, inner_axis(share_axis, column), kernel)
        return Subplots(((rows,), (strip,)), heights=(3.0, 1.0))

    def _surface(self, one: Series[Neighbourhood], column: int) -> Plot:
        """The rows on two features, over the kernel."""
        shade = self.theme.muted if self.dataset.classes else one.colour
        scale = Scale(0.0, 1 / _DEEPEST_SHADE, (self.theme.paper, shade), _SAME_LEAF)
        kernel = _cropped(surface(one.result.same_leaf, self.grid, self.axes, scale))
        followed = (
            []
            if self.view.settings.row is None
            else [Points(self.at[0], self.at[1], self.theme.ink, 9.0, "cross", self.theme.paper)]
        )
        up = inner_axis(self.axes[1], column)
        return self._plot(one, self.axes[0], up, [kernel, *self.boundary], followed)

    def _plot(
        self,
        one: Series[Neighbourhood],
        x: Axis,
        y: Axis,
        under: Sequence[Mark],
        over: Sequence[Mark],
    ) -> Plot:
        found, backdrop = one.result, self.backdrop
        heavy, weights = found.rows[:MOST_POINTS], found.weights[:MOST_POINTS]
        # Areas are in proportion within a plot, and the largest shrinks as more rows share in it.
        largest = max(2 * round(self.most * found.effective_rows**-0.25 / 2), 1.5 * self.least)
        sizes = largest * np.rint(_SIZES * np.sqrt(weights / weights[0])) / _SIZES
        crowd = self._dots(self.crowd, self.least, self.theme.muted, None, 0.45)
        swollen = self._dots(heavy, sizes, one.colour, self.theme.ink, 0.85)
        drawn = np.concatenate([self.crowd, heavy[heavy % self.stride > 0]])
        return Plot(
            f"rows {one.index}",
            x,
            y,
            (*under, *crowd, *swollen, *over),
            one.name + f", first {found.trees:,} trees" * (found.trees < one.model.size),
            self._summary(found),
            one.colour,
            features=self.grid.features,
            held=np.array(self.subject.point),
            spots=LazySpots(self._spots(found, x, y)),
            rows=RowPlaces(backdrop.numbers[drawn], *backdrop.places[:, drawn]),
        )

    def _dots(
        self, rows: Ints, size: float | Floats, colour: str, edge: str | None, opacity: float
    ) -> Iterator[Points]:
        """In the colours of their classes, if they have any."""
        x, y = self.backdrop.places[:, rows]
        if not self.dataset.classes:
            yield Points(x, y, colour, size, edge=edge, opacity=opacity)
            return
        labels = self.dataset.train.y[rows]
        for label in np.flatnonzero(np.bincount(labels.astype(int))).tolist():
            own, colour = labels == label, self.theme.class_colour(label)
            sizes = size[own] if isinstance(size, np.ndarray) else size
            yield Points(x[own], y[own], colour, sizes, edge=edge, opacity=opacity)

    def _spots(self, found: Neighbourhood, across: Axis, up: Axis) -> Iterator[Spot]:
        wide, high = (0.015 * (axis.high - axis.low) for axis in (across, up))
        rows, weights = found.rows[:_MOST_SPOTS][::-1], found.weights[:_MOST_SPOTS][::-1]
        numbers, places = self.backdrop.numbers[rows].tolist(), self.backdrop.places[:, rows]
        for number, x, y, weight in zip(numbers, *places.tolist(), weights, strict=True):
            if math.isfinite(x + y):
                extent = (x - wide, x + wide, y - high, y + high)
                yield Spot(extent, f"Row {number:,}: {weight:.1%} of the weight")

    def _summary(self, found: Neighbourhood) -> str:
        said = f"predicts {target_text(self.dataset, found.prediction[0])}"
        if self.dataset.classes:
            is_chosen = self.is_line or self.view.settings.shown_class
            label = self.channel if is_chosen else int(found.prediction.argmax())
            said = f"P({class_name(self.dataset, label)}) {found.prediction[label]:.0%}"
        rows = f"{counted(len(found.rows), 'row')}, effectively {found.effective_rows:,.1f}"
        own = [] if found.own_weight is None else [f"own weight {found.own_weight:.0%}"]
        return " · ".join([said, rows, *own])

    def _keys(self) -> Iterator[Key]:
        theme = self.theme
        yield from class_keys(self.dataset, theme)
        yield Key("area: a row's weight", theme.muted, "circle")
        if self.is_line:
            yield Key("prediction", theme.ink, "diamond")
            return
        yield Key(_SAME_LEAF, theme.muted, "fill", 0.5)
        yield from boundary_keys(self.boundary)
        yield from [] if self.view.settings.row is None else [Key("the row", theme.ink, "cross")]

    def _note(self) -> str:
        notes, count = [f"Weights {self.subject.text}."], len(self.backdrop.numbers)
        if len(self.dataset.columns) > len(self.axes):
            drawn = "Curves are" if self.is_line else "Shading is"
            notes.append(f"{drawn} a slice through that point; rows differ in other features too.")
        if count > MOST_POINTS:
            notes.append(
                f"Drawn: {len(self.crowd):,} of {count:,} rows, and the heaviest neighbours."
            )
        unseen = [
            f"{one.name} {share:.0%}"
            for one in self.view.series
            if (share := self._unseen(one.result)) >= 0.005
        ]
        notes += [f"Weight off the axes or missing there: {', '.join(unseen)}."] * bool(unseen)
        return " ".join([*notes, *self.subject.notes])

    def _unseen(self, found: Neighbourhood) -> float:
        """The weight of the rows that have no place on the features' axes."""
        places = zip(self.axes, self.backdrop.places[:, found.rows], strict=False)
        seen = np.all([(axis.low <= at) & (at <= axis.high) for axis, at in places], axis=0)
        return float(found.weights[~seen].sum())


def _cropped(image: Image) -> Image:
    """Without its margins of zeros, which take as long to paint as the rest."""
    rows, columns = (np.flatnonzero(image.values.any(axis=side)) for side in (1, 0))
    if not len(rows):
        return replace(image, values=np.empty((0, 0)))
    across = np.linspace(*image.extent[:2], image.values.shape[1] + 1)
    up = np.linspace(*image.extent[2:], image.values.shape[0] + 1)
    left, right, bottom, top = columns[0], columns[-1] + 1, rows[0], rows[-1] + 1
    extent = across[left], across[right], up[bottom], up[top]
    return replace(image, values=image.values[bottom:top, left:right], extent=extent)


PANEL = Panel(_study, lambda view: _Drawing(view).figure(), Neighbourhood.numbers, NEIGHBOUR_KEYS)
