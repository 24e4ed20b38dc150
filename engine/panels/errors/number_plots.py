"""Actual against predicted, and residuals, with a dot for each row."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.data.spread import Spread
from engine.panels.errors.number_study import WORST_ROWS, Envelope, NumberErrors
from engine.panels.errors.settings import ErrorsSettings
from engine.plotting.common import MOST_POINTS, in_rows, inner_axis, padded, point_size, unlabelled
from engine.plotting.marks import Axis, Band, Line, Mark, Plot, Points, RowPlaces, Subplots, Text
from engine.randomness import uniform
from engine.runtime.panel import Series, View
from engine.wording import counted, short

_ROOM_FOR_WORDS = 40.0
_LEAST_WIDTH, _LEAST_HEIGHT = 14.0, 13.0
"""Of a plot with its text, in ems. With less room the residuals are left out."""
_ALL_DRAWN = 2_500
"""Generated data's test rows are 2,000, and a small sample should not be thinned beside them."""


class NumberPlots:
    def __init__(self, view: View[ErrorsSettings, NumberErrors], height: float) -> None:
        self.view, self.theme, self.height = view, view.look.theme, height
        self.scored = view.series[0].result.scored
        self.count = len(self.scored.places)
        actual, predicted, residual = zip(*(it.result.spreads for it in view.series), strict=True)
        self.target = actual[0]
        self.x = Axis(*_ends(predicted + actual), "predicted", link="predicted")
        self.y = Axis(
            *_ends(predicted + actual),
            f"actual {view.dataset.target}",
            link="actual",
            discrete=self.target.values,
        )
        self.along = Axis(*_ends(predicted), "predicted", link="residuals")
        """Of residuals, unless they lie under the predictions."""
        worst = np.concatenate([_residuals(it.result, it.result.worst) for it in view.series])
        low, high = _ends(residual)
        near = worst[abs(worst - (low + high) / 2) < high - low]
        ends = padded(near.min(initial=low), near.max(initial=high), 0.03)
        self.residual = Axis(*ends, "actual − predicted", link="residual")
        dots = self.count if self.count <= _ALL_DRAWN else MOST_POINTS
        self.crowd = np.arange(dots) * self.count // dots
        selected = view.selected()
        selected = selected[thinned(len(selected), MOST_POINTS)]
        at = self.scored.places.searchsorted(selected).clip(max=self.count - 1)
        self.selected = at[self.scored.places[at] == selected]
        """They are lit whether or not they have a dot."""
        self.has_strays = False

    def layout(self) -> Subplots:
        series, width, wanted = self.view.series, self.view.look.width, self.view.settings.view
        if wanted not in ("predictions", "residuals"):
            if len(series) == 1 and width >= max(2 * _LEAST_WIDTH, self.height):
                [one] = series
                right = replace(self._residuals(one, 0), title="Residuals")
                return Subplots(((_headed(self._predictions(one, 0), one), right),))
            if self.height >= 2 * _LEAST_HEIGHT and width >= _LEAST_WIDTH * len(series) * 0.75:
                self.along = self.x
                above = (_headed(self._predictions(it, n), it) for n, it in enumerate(series))
                below = (self._residuals(one, column) for column, one in enumerate(series))
                upper = tuple(replace(plot, x=unlabelled(plot.x)) for plot in above)
                return Subplots((upper, tuple(below)), heights=(3, 2))
        across = max(
            range(1, len(series) + 1),
            key=lambda n: min((width - 4) / n, self.height / math.ceil(len(series) / n) - 5),
        )
        draw = self._residuals if wanted == "residuals" else self._predictions
        plots = [_headed(draw(one, place % across), one) for place, one in enumerate(series)]
        upper = tuple(replace(plot, x=unlabelled(plot.x)) for plot in plots[:-across])
        return Subplots(in_rows([*upper, *plots[-across:]], across))

    def notes(self) -> list[str]:
        notes = []
        if len(self.crowd) < self.count:
            dots = f"{len(self.crowd):,} of {counted(self.count, 'row')}"
            where = ", if in view" * self.has_strays
            notes.append(f"Dots: {dots}. Rings: the {WORST_ROWS} worst{where}.")
        return notes + ["Triangles lie off the axes."] * self.has_strays

    def _predictions(self, one: Series[NumberErrors], column: int) -> Plot:
        theme, ends = self.theme, np.array([self.x.low, self.x.high])
        mean = float(self.view.dataset.train.y.mean())
        guides = (
            Line(np.full(2, mean), ends, theme.muted, 1.0, "dotted"),
            Line(ends, ends, theme.ink, 1.0, opacity=0.7),
            Text(
                mean,
                self.y.low,
                "no skill",
                theme.muted,
                (0, 0),
                8.5,
                False,
                (4, 1),
                backing=theme.paper,
            ),
        )

        def placed(rows: Ints) -> tuple[Floats, Floats]:
            x, y = one.result.scored.predictions[rows, 0], self.scored.rows.y[rows]
            if not (step := self.target.step):
                return x, y
            jitter = 0.6 * step * (uniform(0, "jitter", np.arange(2)[:, None], rows) - 0.5)
            return x + jitter[0] * np.isin(x, self.target.values).all(), y + jitter[1]

        plot = Plot(f"predictions {one.index}", self.x, inner_axis(self.y, column), guides)
        return self._dotted(plot, one, placed)

    def _residuals(self, one: Series[NumberErrors], column: int) -> Plot:
        found, theme = one.result, self.theme
        marks: list[Mark] = [
            Line(np.array([self.along.low, self.along.high]), np.zeros(2), theme.muted, 1)
        ]
        said = ["90% prediction interval"] * bool(found.interval or found.awaits_interval)
        if found.interval:
            x, low, high = self._stretched(found.interval)
            marks.append(Band(x, low, high, one.colour, 0.16, said[0]))
            marks += [Line(x, edge, one.colour, 1.0) for edge in (low, high)]
            name = said[0] if self.view.look.width > _ROOM_FOR_WORDS else "90% interval"
            said[0] = f"{name} covers {found.interval.coverage:.0%}"
        if found.members:
            x, low, high = self._stretched(found.members)
            marks.append(Band(x, low, high, theme.ink, 0.3, "middle 90% of the trees"))
            said.append(f"grey: the trees' middle 90% covers {found.members.coverage:.0%}")
        marks.append(Line(found.trend[0], found.trend[1], theme.ink, 1.8, label="mean residual"))
        axis, words = (
            inner_axis(self.residual, column),
            " · ".join(said),
        )
        plot = Plot(f"residuals {one.index}", self.along, axis, tuple(marks), subtitle=words)
        predictions = found.scored.predictions[:, 0]
        return self._dotted(plot, one, lambda rows: (predictions[rows], _residuals(found, rows)))

    def _stretched(self, envelope: Envelope) -> tuple[Floats, Floats, Floats]:
        """Few rows make a single bin, which then holds for every prediction."""
        x, low, high, _ = envelope
        if len(x) > 1:
            return x, low, high
        return np.array([self.along.low, self.along.high]), low.repeat(2), high.repeat(2)

    def _drawn(self, one: Series[NumberErrors]) -> Ints:
        """The crowd, then the worst rows if that leaves any out, and then the selected ones."""
        worst = one.result.worst[: WORST_ROWS * (len(self.crowd) < self.count)]
        drawn = np.concatenate([self.crowd[~np.isin(self.crowd, worst)], worst])
        return np.concatenate([drawn, np.setdiff1d(self.selected, drawn)])

    def _dotted(
        self, plot: Plot, one: Series[NumberErrors], placed: Callable[[Ints], tuple[Floats, Floats]]
    ) -> Plot:
        """The rows beneath the plot's own marks. Those beyond its axes are held at the edge."""

        def held(rows: Ints) -> RowPlaces:
            (x, y), numbers = placed(rows), self.view.dataset.row_numbers[self.scored.places[rows]]
            return RowPlaces(
                numbers, x.clip(plot.x.low, plot.x.high), y.clip(plot.y.low, plot.y.high)
            )

        drawn = self._drawn(one)
        (x, y), at = placed(drawn), held(drawn)
        strays = (at.x != x) | (at.y != y)
        self.has_strays |= bool(strays.any())
        rings = np.isin(drawn, one.result.worst) & (len(self.crowd) < self.count) & ~strays
        dots = np.isin(drawn, self.crowd) & ~rings & ~strays
        room = math.sqrt(self.view.look.width * self.height / len(self.view.series))
        size = point_size(len(self.crowd), min(max(room / 4.5, 6.0), 10.0))
        opacity = 0.85 if self.count < 150 else 0.6 if self.count < 600 else 0.4
        marks = (
            Points(x[dots], y[dots], one.colour, size, opacity=opacity, label=one.name),
            Points(x[rings], y[rings], one.colour, size + 2.5, "ring", label=one.name),
            Points(at.x[strays], at.y[strays], one.colour, size + 2.5, "triangle"),
        )
        at = replace(at, every=lambda: held(np.arange(self.count)))
        return replace(plot, marks=(*marks, *plot.marks), rows=at)


def _ends(spreads: Sequence[Spread]) -> tuple[float, float]:
    low, high = min(it.low for it in spreads), max(it.high for it in spreads)
    margin = 0.2 * spreads[-1].step
    return padded(low - margin, high + margin, 0.04)


def _residuals(found: NumberErrors, rows: Ints) -> Floats:
    return found.scored.rows.y[rows] - found.scored.predictions[rows, 0]


def _headed(plot: Plot, one: Series[NumberErrors]) -> Plot:
    rmse, r2 = math.sqrt(one.result.scored.full.value), one.result.r2
    scores = f"RMSE {short(rmse)} · R² {short(r2, like=max(1.0, abs(r2)))}"
    return replace(plot, title=one.name, subtitle=plot.subtitle or scores, title_colour=one.colour)
