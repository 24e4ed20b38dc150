"""A tile for each feature, all on one vertical scale, each above a rug of the rows."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats, thinned
from engine.data.grid import Grid
from engine.data.spread import MOST_LEVELS
from engine.panels.effects.requests import detailed_model, selection_studies
from engine.panels.effects.shared import EffectsView, drawn_rows, feature_axis, predicted_name
from engine.panels.effects.study import Curves
from engine.plotting.common import finite_range, in_rows, inner_axis, padded, truth_line, unlabelled
from engine.plotting.marks import (
    HEAVY,
    Axis,
    Figure,
    Key,
    Line,
    Mark,
    Plot,
    Points,
    RowPlaces,
    Spot,
    Subplots,
)
from engine.plotting.slices import row_places
from engine.plotting.transforms import unnamed
from engine.wording import beginning, counted, short, shortened, told_apart

_NARROWEST, _LOWEST = 9.0, 7.5
"""Of a tile with its lettering, in ems."""
_BESIDE, _ABOVE_AND_BELOW, _LETTERING, _RUG = 5.0, 4.0, 3.2, 0.55
"""Ems that go to the vertical axis, the legend and note, a tile's own axis, and its rug."""
_RUG_MARKS = 250
_STRAY, _CRAMPED_STRAY = 0.03, 0.15
"""The share of the individual curves that may run off each end of the scale."""
_LETTER = 0.48
"""About how wide one is, in ems."""
_FEWEST_LETTERS = 8
_PLATEAU = 0.33
"""How far to each side of a level its marks reach, in gaps between levels."""


class Tiles:
    def __init__(self, view: EffectsView) -> None:
        self.view, self.theme, self.dataset = view, view.look.theme, view.dataset
        self.found = view.series[0].result
        self.is_ale = view.settings.view == "ale"
        self.quantity = "ALE" if self.is_ale else "partial dependence"
        self.truth = self.found.truth if view.settings.truth else None
        index = detailed_model(view)
        self.detailed = next((one for one in view.series if one.index == index), view.series[0])
        has_crowd = view.settings.individual and not self.is_ale and len(self.dataset.columns) > 1
        self.crowd = self.detailed.result.individual if has_crowd else None
        studies = selection_studies(view) if self.detailed.index == index else []
        lit = [*map(view.extra, studies)]
        self.lit = [*map(np.vstack, zip(*filter(None, lit), strict=True))] if lit and lit[0] else []
        """For each feature, the subject's curve and then those of other selected rows."""
        self.numbers, self.x = drawn_rows(self.dataset)

        width, height = view.look.width - _BESIDE, view.look.height - _ABOVE_AND_BELOW
        most_across, most_down = max(1, int(width / _NARROWEST)), max(1, int(height / _LOWEST))
        self.count = count = min(len(self.found.features), most_across * most_down)

        def merit(across: int) -> float:
            down = math.ceil(count / across)
            size = min(width / across / 1.3, height / down - _LETTERING)
            return size * math.sqrt(count / (across * down))

        self.across = max(range(math.ceil(count / most_down), most_across + 1), key=merit)
        self.height = height / math.ceil(count / self.across)
        self.width = width / self.across
        self.is_roomy = min(self.width, self.height) > 14

    def figure(self) -> Figure:
        y_axis = self._y_axis()
        tiles = [self._tile(at, inner_axis(y_axis, at % self.across)) for at in range(self.count)]
        hidden = len(self.found.features) - self.count
        axes = (feature_axis(self.dataset, it) for it in self.found.features[: self.count])
        unsaid = [it for it in axes if self._label_that_fits(it) == it.measured != it.label]
        notes = [f"Drawn: {', '.join(shortened(it.label, 40) for it in unsaid)}."] * bool(unsaid)
        notes += [f"No room for {counted(hidden, 'more feature')}."] * bool(hidden)
        layout = Subplots(in_rows(tiles, self.across))
        # In the models' order, whichever is drawn on top.
        curves = [Key(one.name, one.colour, width=HEAVY) for one in self.view.series]
        curves += [Key("truth", self.theme.ink, "dashed")] * bool(self.truth)
        return Figure(layout, tuple(self._keys()), note=" ".join(notes), curve_keys=tuple(curves))

    def _main(self, curves: Curves) -> list[Floats]:
        return curves.ale if self.is_ale else curves.partial_dependence

    def _y_axis(self) -> Axis:
        every = [one.result.curves for one in self.view.series] + [self.truth] * bool(self.truth)
        heights = [line for curves in every if curves for line in self._main(curves)[: self.count]]
        heights += [rows.ravel() for rows in self.lit[: self.count]]
        if self.crowd:
            crowd = np.sort(np.hstack(self.crowd[: self.count]), axis=None)
            stray = int((_STRAY if self.is_roomy else _CRAMPED_STRAY) * len(crowd))
            heights.append(crowd[[stray, -1 - stray]])
        low, high = finite_range(np.concatenate(heights))
        # Sums leave residue in a flat curve, which must not be blown up to fill the scale.
        low, high = padded(low, high if high - low > 1e-9 * abs(high) else low)
        name = "change in " * self.is_ale + predicted_name(self.view)
        # The note names the quantity too, so a label that would be cut gives its room to the plots.
        label = name * (_LETTER * len(name) < self.height - _LETTERING - 1)
        return Axis(low, high, label, grid=True, link="effect", quantity=name)

    def _tile(self, at: int, y_axis: Axis) -> Subplots:
        feature = self.found.features[at]
        axis = replace(feature_axis(self.dataset, feature), link=f"feature {feature}")
        marks = list(self._level_marks(at) if axis.levels else self._line_marks(at))
        if at != min(self.across, self.count) - 1:  # The first row's last tile names them for all.
            marks = unnamed(marks)
        if self.is_ale:
            zero = np.linspace(axis.low, axis.high, 3), np.zeros(3)
            marks.insert(0, Line(*zero, self.theme.muted, 0.7))
        spots = tuple(self._spots(at, axis, y_axis))
        bare = replace(unlabelled(axis), ticks=(), full_ticks=axis.named)
        singly = partial(self._single_rows, at)
        curves = Plot(
            f"effect {axis.measured}", bare, y_axis, tuple(marks), spots=spots, unbundled=singly
        )
        axis = self._with_names_that_fit(replace(axis, label=self._label_that_fits(axis)))
        rug = _RUG * (1 + 0.5 * self.is_roomy)
        heights = (max(self.height - _LETTERING - rug, 2.0), rug)
        return Subplots(((curves,), (self._rug(feature, axis),)), heights=heights, tight=True)

    def _label_that_fits(self, axis: Axis) -> str:
        """Only the name is cut, since a part of the count after it would read as another."""
        count = axis.label.removeprefix(axis.measured)
        letters = int((self.width - 1) / _LETTER) - len(count)
        if not count or letters < min(len(axis.measured), _FEWEST_LETTERS):
            return axis.measured
        return beginning(axis.measured, letters) + count

    def _with_names_that_fit(self, axis: Axis) -> Axis:
        """A low tile has no room for names on end, so it names only its first and last levels."""
        if not axis.ticks or self.height > 15:
            return axis
        ticks, room = axis.ticks, (self.width - 2) / _LETTER
        letters = int(room / len(ticks) - 0.5)
        if len(ticks) > 3 and letters < min(max(len(name) for _, name in ticks), 4):
            ticks, letters = ticks[:: len(ticks) - 1], int(room / 3)
        names = told_apart([name for _, name in ticks], partial(beginning, most=letters))
        cut = tuple(zip((at for at, _ in ticks), names, strict=True))
        return replace(axis, ticks=cut, full_ticks=axis.ticks)

    def _line_marks(self, at: int) -> Iterator[Mark]:
        x, theme, heavy = self.found.places[at], self.theme, 2.8 if self.is_roomy else HEAVY

        def bundle(rows: Floats, colour: str, width: float, opacity: float) -> Line:
            y = np.column_stack([rows, np.full(len(rows), np.nan)]).ravel()
            return Line(np.tile(np.append(x, np.nan), len(rows)), y, colour, width, opacity=opacity)

        if self.crowd:
            faint = 0.16 if self.lit else 0.25
            yield bundle(self._some(self.crowd[at]), self.detailed.colour, 0.6, faint)
        if self.lit:
            yield bundle(self.lit[at][1:], theme.accent, 0.9, 0.6)
        for one in sorted(self.view.series, key=lambda one: one is self.detailed):
            y = self._main(one.result.curves)[at]
            yield Line(x, y, one.colour, heavy, label=f"{one.name}, {self.quantity}", name=one.name)
            if len(x) <= MOST_LEVELS:
                yield Points(x, y, one.colour, 2.2 * heavy, edge=theme.paper)
        if self.truth:
            yield truth_line(x, self._main(self.truth)[at], theme)
        if self.lit:
            yield Line(x, self.lit[at][0], theme.ink, 1.4, label=self._subject())

    def _level_marks(self, at: int) -> Iterator[Mark]:
        """Levels have no order of their own, so nothing joins one to the next."""
        x, theme, series = self.found.places[at], self.theme, self.view.series
        reach = min(_PLATEAU, 0.12 * len(x) + 0.06)

        def dots(rows: Floats, colour: str, size: float, opacity: float) -> Points:
            aside = np.linspace(-reach, reach, len(rows) + 2)[1:-1, None]
            return Points((x + aside).ravel(), rows.ravel(), colour, size, opacity=opacity)

        def plateaus(y: Floats, left: float, right: float) -> tuple[Floats, Floats]:
            return (x[:, None] + [left, right, np.nan]).ravel(), y.repeat(3)

        if self.crowd:
            size = 3.0 if self.is_roomy else 2.0
            yield dots(self._some(self.crowd[at]), self.detailed.colour, size, 0.25)
        if self.lit:
            yield dots(self.lit[at][1:], theme.accent, 3.0, 0.7)
        sides = np.linspace(-reach, reach, len(series) + 1)
        for one, left, right in zip(series, sides, sides[1:], strict=False):
            y = self._main(one.result.curves)[at]
            yield Line(
                *plateaus(y, left, right),
                one.colour,
                3.4 if self.is_roomy else 2.6,
                label=f"{one.name}, {self.quantity}",
                name=one.name,
            )
        if self.truth:
            y = self._main(self.truth)[at]
            yield truth_line(*plateaus(y, -reach, reach), theme)
        if self.lit:
            yield Points(
                x, self.lit[at][0], theme.ink, 4.5, edge=theme.paper, label=self._subject()
            )

    def _single_rows(self, at: int) -> Iterator[Points]:
        bundles = {"single": self.crowd[at]} if self.crowd else {}
        bundles |= {"selected": self.lit[at][1:]} if self.lit else {}
        for kind, rows in bundles.items():
            for number, y in enumerate(rows, 1):
                yield Points(self.found.places[at], y, self.theme.ink, label=f"{kind} row {number}")

    def _some(self, rows: Floats) -> Floats:
        return rows if self.is_roomy else rows[: 2 * len(rows) // 3 or 1]

    def _spots(self, at: int, axis: Axis, y_axis: Axis) -> Iterator[Spot]:
        """Each level's whole name, and its heights."""
        curves = [(one.name, self._main(one.result.curves)[at]) for one in self.view.series]
        curves += [("truth", self._main(self.truth)[at])] if self.truth else []
        curves += [(self._subject(), self.lit[at][0])] if self.lit else []
        for level, (place, name) in enumerate(axis.ticks or ()):
            lines = [name, *(f"{label}: {short(y[level])}" for label, y in curves)]
            yield Spot((place - 0.5, place + 0.5, y_axis.low, y_axis.high), "\n".join(lines))

    def _rug(self, feature: int, axis: Axis) -> Plot:
        """A plot of its own, so that it stays at the foot whatever the scale above does."""
        [x] = row_places(self.dataset, Grid((feature,), (), np.empty(0)), [axis], self.x)
        some = x[thinned(len(x), _RUG_MARKS)]
        some = some[~np.isnan(some)]
        opacity = 0.3 if len(some) > _RUG_MARKS / 3 else 0.55
        upright = some.repeat(3), np.tile([0, 1, np.nan], len(some))
        marks = Line(*upright, self.theme.muted, 0.7, opacity=opacity)
        rows = RowPlaces(self.numbers, x, np.full(len(x), 0.5), rug=(feature,))
        return Plot(f"rug {axis.measured}", axis, Axis(0, 1, ticks=()), (marks,), rows=rows)

    def _subject(self) -> str:
        return f"row {self.dataset.row_numbers[self.view.selected()[0]]:,}"

    def _keys(self) -> Iterator[Key]:
        theme, whose = self.theme, f" ({self.detailed.name})" * (len(self.view.series) > 1)
        if self.lit:
            yield Key(self._subject() + whose, theme.ink)
            if others := len(self.lit[0]) - 1:
                selected = len(self.view.selected()) - 1
                share = f"{others} of " * (others < selected)
                yield Key(f"{share}{selected:,} more selected", theme.accent)
        if self.crowd and (self.is_roomy or not self.lit):
            yield Key("single rows" + whose, self.detailed.colour, opacity=0.3)
