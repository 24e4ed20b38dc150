"""Prediction tubes: every refit along one feature, with the parts of the error beneath."""

import math
from dataclasses import replace

from engine.arrays import Floats, thinned
from engine.data.slices import numbered_set
from engine.panels.breakdown import (
    refit_notes,
    stack_axis,
    stacked,
    term_keys,
    terms_of,
    terms_text,
    totals_plot,
)
from engine.panels.slicing import slice_for, slice_notes
from engine.panels.tubes.bands import middle_band, opaque, outline, spread_plot
from engine.panels.tubes.settings import TubesSettings
from engine.plotting.common import (
    MOST_POINTS,
    inner_axis,
    one_bar,
    point_size,
    target_axis,
    truth_line,
    unlabelled,
)
from engine.plotting.marks import (
    HEAVY,
    Axis,
    Band,
    Figure,
    Key,
    Line,
    Mark,
    Plot,
    Points,
    RowPlaces,
    Subplots,
)
from engine.plotting.slices import grid_axes, line_cells, row_heights, row_places, tube_along
from engine.plotting.transforms import named_once
from engine.runtime.panel import Instance, Panel, Series, View
from engine.scene.models import Model
from engine.stats.samples import Effort, usual_repeats
from engine.stats.slice_fits import REFITTED_KEYS, OneFit, Refitted, SliceFits

_NARROWEST_PLOT, _LOWEST_ROW = 11.0, 7.0
_ROOM_FOR_ERRORS = 11.5
"""With fewer ems of height for the plots, the tubes get them all."""
_SUMS_WIDTH = 21.0
"""In fewer ems, the totals' sums would be written over their bars."""
_BEYOND_OPACITY = 0.13
_FEW_ROWS = 100
_USUAL_BAND = 0.9
_NOTE = 1.4
_LETTERING = 10.0
"""About how many ems of height the legend, titles, axis and note take."""
_UPRIGHT_NAMES = 6.0


def _repeats(panel: Instance[TubesSettings]) -> int:
    asked = panel.settings.repeats
    return usual_repeats(panel.dataset) if asked == "auto" else asked


def _study(panel: Instance[TubesSettings], model: Model) -> SliceFits:
    effort, channel = Effort.of(panel.dataset, _repeats(panel)), panel.channel()
    return SliceFits(
        panel.dataset,
        model,
        panel.scene.seed,
        slice_for(panel, "feature"),
        *effort,
        channel=channel,
    )


def _one_fit(panel: Instance[TubesSettings], model: Model) -> OneFit | None:
    """The highlighted fit, where it is not simply one of the tube's."""
    settings = panel.settings
    if settings.sample is None or (panel.dataset.truth and settings.sample <= _repeats(panel)):
        return None
    return OneFit(
        panel.dataset, model, panel.scene.seed, slice_for(panel, "feature"), settings.sample
    )


def _extras(panel: Instance[TubesSettings]) -> list[OneFit]:
    fits = [_one_fit(panel, model) for model in panel.scene.models if not model.hidden]
    return [fit for fit in fits if fit]


def _widest_first(series: list[Series[Refitted]]) -> list[Series[Refitted]]:
    """The narrowest lies on top, where it hides the least."""
    return sorted(series, key=lambda one: -one.result.scored.variance)


class _Drawing:
    def __init__(self, view: View[TubesSettings, Refitted]) -> None:
        self.view, self.theme, self.dataset = view, view.look.theme, view.dataset
        self.settings = view.settings
        self.channel = view.channel()
        first = view.series[0].result
        self.grid, self.truth = first.grid, first.truth
        self.column = view.dataset.columns[self.grid.features[0]]
        [self.x_axis] = grid_axes(self.dataset, self.grid)
        self.x, self.cells = line_cells(self.x_axis, self.grid)
        truth = self.truth.values[:, self.channel] if self.truth else None
        self.y_axis = target_axis(self.dataset, self.channel, truth, self._noise())
        self.reaches = self.settings.reach > 0 and self.column.kind != "category"
        self.bars = 1.15 * (len(view.series) + 1)
        names = sum(len(name) for _, name in self.x_axis.ticks or ()) * len(view.series)
        upright = _UPRIGHT_NAMES * (names > 2 * view.look.width)
        note = _NOTE * (len(self.dataset.columns) > 1)
        self.room = view.look.height - _LETTERING - self.bars - upright - note
        # In a cramped panel the totals go under the titles, and leave the height to the tubes.
        self.has_totals = self.settings.errors and self.room > 5 and view.look.width > _SUMS_WIDTH
        self.is_crowd = self.dataset.set_size > _FEW_ROWS
        """So many rows would hide the curves, so they are paler and lie beneath."""
        self.points, self.rows = self._points()

    def figure(self) -> Figure:
        series, look = self.view.series, self.view.look
        if self.settings.layout == "overlaid":
            layout = self._block([series], 0)
        else:
            most = max(1, int((look.width - 3) // _NARROWEST_PLOT))
            rows = min(math.ceil(len(series) / most), max(1, int(self.room // _LOWEST_ROW)))
            across = math.ceil(len(series) / rows)
            starts = range(0, len(series), across)
            blocks = [self._block([[one] for one in series[i : i + across]], i) for i in starts]
            layout = (
                blocks[0] if len(blocks) == 1 else Subplots(tuple((block,) for block in blocks))
            )
        if self.settings.spread:
            across = 1 if self.settings.layout == "overlaid" else len(series)
            layout = Subplots(((layout, self._spread()),), widths=(across, 1))
        if self.has_totals:
            totals = Subplots(((totals_plot(series, self.dataset, look),),))
            layout = Subplots(((layout,), (totals,)), heights=(self.room, self.bars))
        return Figure(layout, tuple(self._legend()), note=self._note())

    def _block(self, groups: list[list[Series[Refitted]]], first: int) -> Subplots:
        """A row of tubes, and a row of errors beneath if there is room."""
        tubes = named_once([self._tubes(group, at, first) for at, group in enumerate(groups)])
        if not self.has_totals or self.room < _ROOM_FOR_ERRORS:
            return Subplots((tubes,))
        label = "Brier" if self.dataset.classes else "error"
        if len(self.dataset.columns) > 1:
            label = "on slice" if self.truth else "on rows"
        y_axis = stack_axis(self.view.series, label)
        errors = [
            Plot(f"errors {first + at}", self.x_axis, inner_axis(y_axis, at), self._errors(group))
            for at, group in enumerate(groups)
        ]
        tubes = tuple(replace(plot, x=unlabelled(plot.x)) for plot in tubes)
        return Subplots((tubes, tuple(errors)), heights=(3.4, 1.0))

    def _tubes(self, group: list[Series[Refitted]], place: int, first: int) -> Plot:
        settings, alone = self.settings, len(group) == 1
        truth = self.truth.values[self.cells, self.channel] if self.truth else None
        marks = self._beyond(self.y_axis) if self.reaches else []
        marks += self.points * self.is_crowd
        outlines: list[Mark] = []
        for layer, one in enumerate(_widest_first(group)):
            curves = one.result.fits[:, self.cells, 0]
            if settings.tube:
                tube = tube_along(self.x_axis, self.x, curves, one.colour, 1.0 if alone else 0.85)
                marks.append(replace(tube, covers=layer > 0))
            if settings.band:
                band = self._band(one, settings.band)
                marks += [band] if settings.tube else opaque(band, layer, self.theme)
                has_name = (
                    alone or settings.mean or settings.spread or (settings.sample and settings.tube)
                )
                outlines += outline(band, settings.tube, "" if has_name else one.name)
        # After all the tubes, as one that covers another would fade its outline.
        marks += outlines
        if settings.truth and truth is not None:
            marks.append(truth_line(self.x, truth, self.theme))
        for one in group:
            marks += self._lines(one, alone)
        marks += self.points * (not self.is_crowd)
        key, y_axis = f"tubes {first + place}", inner_axis(self.y_axis, place)
        plot = Plot(
            key,
            self.x_axis,
            y_axis,
            tuple(marks),
            features=self.grid.features,
            held=self.grid.slice_at,
            rows=self.rows,
        )
        if not alone:
            return plot
        terms = (
            terms_text(group[0].result, self.dataset)
            if settings.errors and not self.has_totals
            else ""
        )
        return replace(plot, title=group[0].name, subtitle=terms, title_colour=group[0].colour)

    def _beyond(self, y_axis: Axis) -> list[Mark]:
        """Shade on both sides of the training range, tall enough for an axis that is held."""
        spare = 9 * (y_axis.high - y_axis.low)
        bottom, top = y_axis.low - spare, y_axis.high + spare
        sides = (self.x[0], self.column.low), (self.column.high, self.x[-1])
        return [
            one_bar((left, right, bottom, top), self.theme.muted, _BEYOND_OPACITY)
            for left, right in sides
        ]

    def _noise(self) -> Floats | None:
        """How far predictions may stray from the truth: by noise, and by the features not drawn."""
        if self.truth is None or self.truth.noise is None:
            return None
        if len(self.dataset.columns) == 1:
            return self.truth.noise
        return self.truth.noise + 0.12 * self.dataset.test.y.var()

    def _band(self, one: Series[Refitted], share: float) -> Band:
        return middle_band(self.x, one.result.fits[:, self.cells, 0], share, one.colour, one.name)

    def _spread(self) -> Plot:
        share, bands = self.settings.band or _USUAL_BAND, []
        for one in _widest_first(self.view.series):
            mean = one.result.drawn.mean[self.cells, self.channel]
            bands.append((one.name, self._band(one, share), mean))
        return spread_plot(bands, self.x_axis, self.theme)

    def _lines(self, one: Series[Refitted], alone: bool) -> list[Mark]:
        """The highlighted fit and the mean. On its own tube, each is set off by a pale edge."""
        marks: list[Mark] = []
        is_filled = self.settings.band and not (self.settings.tube or self.settings.mean)
        if not is_filled and (fit := self._fit(one)) is not None:
            colour = self.theme.ink if alone and self.settings.tube else one.colour
            is_main = not (self.settings.tube or self.settings.mean)
            name = "one fit" * (not is_main) if alone else one.name * (not self.settings.mean)
            # A fit to many rows may be too jagged for a heavy line.
            width = (1.8 if self.is_crowd else HEAVY) if is_main else 0.9
            label = f"{one.name}, this fit"
            marks.append(Line(self.x, fit[self.cells], colour, width, label=label, name=name))
        if self.settings.mean:
            mean = one.result.drawn.mean[self.cells, self.channel]
            if self.settings.tube:
                marks.append(Line(self.x, mean, self.theme.paper, HEAVY + 1.6, opacity=0.9))
            name = ("mean" if self.truth else "mean of halves") if alone else one.name
            marks.append(
                Line(self.x, mean, one.colour, HEAVY, label=f"{one.name}, mean", name=name)
            )
        return marks

    def _fit(self, one: Series[Refitted]) -> Floats | None:
        if study := _one_fit(self.view, one.model):
            fit = self.view.extra(study)
            return None if fit is None else fit[:, self.channel]
        number, fits = self.settings.sample, one.result.fits
        return fits[number - 1, :, 0] if number and number <= len(fits) else None

    def _points(self) -> tuple[list[Mark], RowPlaces | None]:
        """Only the first sample's dots are the data's own rows."""
        if self.settings.sample is None:
            return [], None
        sets = numbered_set(self.dataset, self.settings.sample)
        some = thinned(sets.y.shape[1], MOST_POINTS)
        [x] = row_places(self.dataset, self.grid, [self.x_axis], sets.x[0, some])
        y = row_heights(self.dataset, sets.y[0, some], self.channel)
        # Off the slice, a point need not lie near any curve, so it is drawn more quietly.
        on_slice = len(self.dataset.columns) == 1
        height = self.room + (self.bars + _LOWEST_ROW / 2) * (
            not self.has_totals and len(y) < _FEW_ROWS
        )
        size = point_size(len(y), 6.5 if on_slice and height > 2 * _LOWEST_ROW else 4.0)
        edge, opacity = (self.theme.paper, 1.0) if on_slice and not self.is_crowd else (None, 0.35)
        dots = Points(x, y, self.theme.ink, size, edge=edge, opacity=opacity, label="training row")
        if self.settings.sample > 1:
            return [dots], None
        return [dots], RowPlaces(self.dataset.training_numbers[some], x, y)

    def _errors(self, group: list[Series[Refitted]]) -> tuple[Mark, ...]:
        if len(group) == 1:
            terms = terms_of(group[0].result)
            heights = [term.along[self.cells] for term in terms]
            return tuple(stacked(self.x, terms, heights, group[0].colour, self.theme))
        marks: list[Mark] = []
        for one in group:
            bias2, variance, *noise = terms_of(one.result)
            if noise and not marks:
                marks += stacked(
                    self.x, noise, [noise[0].along[self.cells]], one.colour, self.theme
                )
            for term, opacity, width in ((variance, 0.45, 2.4), (bias2, 1.0, 1.3)):
                along, label = term.along[self.cells], f"{one.name}, {term.name}"
                marks.append(Line(self.x, along, one.colour, width, opacity=opacity, label=label))
        return tuple(marks)

    def _legend(self) -> list[Key]:
        settings, series, ink = self.settings, self.view.series, self.theme.ink
        overlaid = settings.layout == "overlaid" and len(series) > 1
        has_curves = settings.mean or settings.band or settings.sample is not None
        keys = [Key(one.name, one.colour, "fill") for one in series if overlaid and not has_curves]
        if settings.sample is not None:
            whole = not self.truth and settings.sample == 1
            keys.append(Key("the data" if whole else f"sample {settings.sample}", ink, "circle"))
        if settings.band or settings.spread:
            key = Key(
                f"middle {settings.band or _USUAL_BAND:.0%} of fits", self.theme.muted, "dotted"
            )
            is_dotted = settings.band and settings.tube
            keys.append(key if is_dotted else replace(key, style="fill", opacity=0.3))
        if self.reaches:
            keys.append(Key("beyond the data", self.theme.muted, "fill", 2 * _BEYOND_OPACITY))
        return keys + (term_keys(terms_of(series[0].result), self.theme) if self.has_totals else [])

    def _note(self) -> str:
        notes = refit_notes(self.view)
        shown = self.settings.y_range or (self.y_axis.low, self.y_axis.high)
        notes += slice_notes(self.view, self.grid, (shown[0], shown[1]))
        if self.truth and self.has_totals and len(self.dataset.columns) > 1:
            notes.append("The bars are over all inputs.")
        return " ".join(notes)


PANEL = Panel(
    _study, lambda view: _Drawing(view).figure(), Refitted.numbers, REFITTED_KEYS, _extras
)
