"""The mosaic: fits to fresh training sets as heatmaps, or maps of their mean, bias and variance."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, thinned
from engine.data.slices import numbered_set
from engine.panels.breakdown import refit_notes, terms_text
from engine.panels.mosaic.blocks import as_squares, filling
from engine.panels.mosaic.settings import MosaicSettings
from engine.panels.slicing import slice_for, slice_notes
from engine.plotting.common import (
    MOST_POINTS,
    class_keys,
    class_name,
    in_rows,
    point_size,
)
from engine.plotting.marks import (
    ClassColours,
    Figure,
    Mark,
    Plot,
    Points,
    RowPlaces,
    Scale,
    Subplots,
)
from engine.plotting.page.raster import palette
from engine.plotting.slices import grid_axes, row_places
from engine.plotting.surfaces import (
    boundary_keys,
    class_points,
    in_layers,
    prediction_scale,
    scale_notes,
    surface,
    true_boundary,
)
from engine.rounding import round_up
from engine.runtime.panel import Instance, Panel, Series, View
from engine.scene.models import Model
from engine.stats.samples import Effort
from engine.stats.slice_fits import REFITTED_KEYS, OneFit, Refitted, SliceFits

_SHADES = 12
_STRETCH = 2.5
"""Tiles that were any longer for their width would be hard to read."""


def _study(panel: Instance[MosaicSettings], model: Model) -> SliceFits:
    settings = panel.settings
    panel.channel()
    plane = slice_for(panel, "across", "up")
    effort = Effort.of(panel.dataset, settings.repeats, settings.tiles**2)
    return SliceFits(panel.dataset, model, panel.scene.seed, plane, *effort, kept=settings.tiles**2)


def _own_fits(panel: Instance[MosaicSettings], model: Model) -> dict[int, OneFit]:
    """By tile, the fits that are not among the repeats: to all of a table, or past the last."""
    settings = panel.settings
    tiles = [*([] if panel.dataset.truth else [0]), *range(settings.repeats, settings.tiles**2)]
    plane = slice_for(panel, "across", "up")
    return {tile: OneFit(panel.dataset, model, panel.scene.seed, plane, tile + 1) for tile in tiles}


def _extras(panel: Instance[MosaicSettings]) -> list[OneFit]:
    shown = [model for model in panel.scene.models if not model.hidden]
    return [fit for model in shown for fit in _own_fits(panel, model).values()]


class _Dots(NamedTuple):
    marks: list[Points]
    rows: RowPlaces | None = None


class _Drawing:
    def __init__(self, view: View[MosaicSettings, Refitted]) -> None:
        self.view, self.theme, self.dataset = view, view.look.theme, view.dataset
        self.settings = view.settings
        first = view.series[0].result
        self.grid, self.truth = first.grid, first.truth
        self.channel = view.channel()
        self.axes = grid_axes(self.dataset, self.grid)
        self.scale = self._scale()
        self.stretch = 1.0 if self.settings.square or self.settings.art else _STRETCH
        side = self.settings.tiles if self.settings.view == "fits" else 1
        truth = self.truth if self.settings.boundary else None
        self.boundary = true_boundary(self.dataset, self.grid, truth, self.theme, 1.4 / side**0.4)
        self.points = [
            self._dots(tile + 1, side) if self.settings.points else _Dots([])
            for tile in range(side**2)
        ]

    def figure(self) -> Figure:
        settings = self.settings
        if settings.view == "bias" and not self.truth:
            return Figure(
                note="A bias map needs the truth, which is unknown here. Show the variance."
            )
        blocks = [self._block(one) for one in self.view.series]
        if settings.truth and self.truth and settings.view in ("fits", "mean") and not settings.art:
            tile = self._tile("truth", self.truth.values, _Dots([]), framed=True)
            blocks.insert(0, Subplots(((tile,),), title="Truth", tight=True))
        if not self.truth and settings.view == "fits" and settings.tiles > 1 and not settings.art:
            tile = self._tile("rows", None, self._dots(1, 1), framed=True)
            blocks.insert(0, Subplots(((tile,),), title="The data", tight=True))
        if self.stretch > 1:
            layout = filling(blocks, self.view.look)
        else:
            layout = as_squares(blocks, self.view.look, 0.6 if self.truth else 0.9)
        if settings.art:
            return Figure(layout)
        keys = boundary_keys(self.boundary)
        if isinstance(self.scale, Scale):
            return Figure(layout, tuple(keys), self.scale, self._note())
        return Figure(layout, (*class_keys(self.dataset, self.theme), *keys), note=self._note())

    def _block(self, one: Series[Refitted]) -> Subplots:
        if self.settings.view == "fits":
            cells = in_rows(self._fits(one), self.settings.tiles)
        else:
            cells = ((self._tile(f"{one.index} map", self._map(one), self.points[0], True),),)
        if self.settings.art:
            return Subplots(cells, tight=True)
        summary = terms_text(one.result, self.dataset)
        return Subplots(
            cells, title=one.name, subtitle=summary, title_colour=one.colour, tight=True
        )

    def _fits(self, one: Series[Refitted]) -> list[Plot]:
        fits: dict[int, Floats | None] = dict(enumerate(one.result.fits))
        for tile, study in _own_fits(self.view, one.model).items():
            fits[tile] = self.view.extra(study)
        alone = self.settings.tiles == 1
        return [
            self._tile(f"{one.index} {tile}", fits.get(tile), points, alone)
            for tile, points in enumerate(self.points)
        ]

    def _map(self, one: Series[Refitted]) -> Floats:
        if self.settings.view == "bias":
            return self._bias(one)
        drawn = one.result.drawn
        return drawn.mean if self.settings.view == "mean" else drawn.variance_at[:, None]

    def _tile(self, key: str, values: Floats | None, dots: _Dots, framed: bool) -> Plot:
        images = (
            []
            if values is None
            else [surface(values, self.grid, self.axes, self.scale, self.channel)]
        )
        (x, y), framed = self.axes, framed and not self.settings.art
        features, held = self.grid.features, self.grid.slice_at
        marks: tuple[Mark, ...] = (*images, *self.boundary, *dots.marks)
        return Plot(
            key,
            x,
            y,
            marks,
            framed=framed,
            square=True,
            features=features,
            held=held,
            rows=dots.rows,
            stretch=self.stretch,
        )

    def _bias(self, one: Series[Refitted]) -> Floats:
        assert self.truth is not None
        return one.result.drawn.mean - self.truth.values

    def _scale(self) -> Scale | ClassColours:
        settings, dataset, series = self.settings, self.dataset, self.view.series
        if settings.view == "variance":
            top = max(_nearly_most(one.result.drawn.variance_at) for one in series)
            return Scale(
                0.0, round_up(top), "magma", "variance" + " on slice" * (len(dataset.columns) > 2)
            )
        if settings.view == "bias" and self.truth:
            top = round_up(
                max(_nearly_most(abs(self._bias(one)[:, self.channel])) for one in series)
            )
            of = f" P({class_name(dataset, self.channel)})" if dataset.classes else ""
            return Scale(-top, top, "RdBu_r", f"mean{of} − truth")
        if dataset.classes and settings.shown_class:
            return Scale(0.0, 1.0, settings.colours, f"P({settings.shown_class})")
        return prediction_scale(dataset, self.grid, self.truth, settings.colours, self.theme)

    def _dots(self, number: int, side: int) -> _Dots:
        """A training set's rows, for one of `side`² tiles. The first set's are the data's own."""
        sets = numbered_set(self.dataset, number)
        some = thinned(sets.y.shape[1], MOST_POINTS // side**2)
        x, y = row_places(self.dataset, self.grid, self.axes, sets.x[0, some])
        rows = RowPlaces(self.dataset.training_numbers[some], x, y) if number == 1 else None
        return _Dots(self._points(x, y, sets.y[0, some], side), rows)

    def _points(self, x: Floats, y: Floats, targets: Floats, side: int) -> list[Points]:
        size, ink = point_size(len(x), 7.0 / side**0.6), self.theme.ink
        if self.dataset.classes:
            return class_points(x, y, targets, self.dataset, self.theme, size)
        shows_target = side == 1 and self.settings.view in ("fits", "mean")
        if not (shows_target and isinstance(self.scale, Scale)):
            return [Points(x, y, self.theme.paper, size, edge=ink, label="training row")]
        table, edge = (
            palette(self.theme.colour_map(self.scale.colours)),
            ink if size > 3.5 else None,
        )
        edges = np.linspace(self.scale.low, self.scale.high, _SHADES + 1)
        shades, marks = np.digitize(targets, edges[1:-1]), []
        for own, shade in in_layers(shades, self.dataset):
            colour = "#" + table[int((shade + 0.5) / _SHADES * 255), :3].tobytes().hex()
            marks.append(Points(x[own], y[own], colour, size, edge=edge, label="training row"))
        return marks

    def _note(self) -> str:
        settings, notes = self.settings, []
        tiled = settings.view == "fits" and settings.tiles > 1
        if tiled and self.truth and not settings.truth:
            notes.append(f"{self.axes[0].label} across, {self.axes[1].label} up.")
        if tiled and not self.truth:
            notes.append("Tile 1: all rows.")
        notes += refit_notes(self.view)
        notes += slice_notes(self.view, self.grid, None) + scale_notes(self.dataset, self.scale)
        if self.truth and len(self.dataset.columns) > 2:
            notes.append("Bias² and variance in the headings are over all inputs.")
        return " ".join(notes)


def _nearly_most(values: Floats) -> float:
    return float(np.quantile(np.nan_to_num(values), 0.99))


PANEL = Panel(
    _study, lambda view: _Drawing(view).figure(), Refitted.numbers, REFITTED_KEYS, _extras
)
