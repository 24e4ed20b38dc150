"""The bootstrap panel: each tree's sample, and the share of the rows that is in bag."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.panels.bootstrap.settings import BootstrapSettings
from engine.panels.bootstrap.study import BOOTSTRAP_KEYS, Bootstrap, Samples
from engine.plotting.common import MOST_POINTS
from engine.plotting.marks import (
    Axis,
    Bars,
    Dash,
    Figure,
    Key,
    Line,
    Mark,
    Plot,
    Points,
    Spot,
    Subplots,
    Text,
)
from engine.plotting.theme import Look
from engine.runtime.panel import Instance, Panel, Series, View
from engine.scene.models import Model, member_word
from engine.wording import counted

_STRENGTHS = (0.28, 0.6, 0.95)
"""For a row drawn once, twice, and more often."""
_TIMES = ("drawn once", "twice", "more")
_NARROWEST_CHIP = 1.3
_NARROWEST_CELL = 0.3
_LOWEST_CELL = 0.5
_LARGEST_CELL = 5.0
_MOST_SPOTS = 1_000


def _study(panel: Instance[BootstrapSettings], model: Model) -> Bootstrap:
    return Bootstrap(panel.dataset, model, panel.scene.seed)


class _SampleTable:
    """A line for each tree, in the room of `look`: its draws by number, or a cell a row."""

    def __init__(
        self, one: Series[Samples], panel: Instance[BootstrapSettings], look: Look
    ) -> None:
        self.one, self.samples, self.theme = one, one.result, look.theme
        self.panel, settings = panel, panel.settings
        self.word = member_word(one.model)
        self.width, height = max(look.width - 8.5, 4.0), max(look.height - 5.5, 2.0)
        self.counts = self.samples.counts[: min(settings.samples, int(height / _LOWEST_CELL))]
        self.line = min(height / len(self.counts), _LARGEST_CELL)
        self.lines = height / self.line
        self.places = self.samples.draws + 0.6 + max((self.counts == 0).sum(axis=1).max(), 2)
        room = self.width / self.places
        whole = self.counts.shape[1] == self.samples.units
        # Chips are made for two digits.
        self.length = max(2, *map(len, self.samples.names)) / 2
        least = {"auto": _NARROWEST_CHIP, "draws": _NARROWEST_CHIP / 2, "counts": np.inf}
        self.smallest = look.smallest_text
        narrowest = max(least[settings.view], _NARROWEST_CHIP * self.smallest / 10)
        self.lists_draws = whole and min(room / self.length, self.line) >= narrowest
        if not self.lists_draws:
            self.counts = self.counts[:, : int(self.width / _NARROWEST_CELL)]
            self.places = self.counts.shape[1]
        self.cell = min(self.width / self.places, _LARGEST_CELL)
        across = self.cell / self.length if self.lists_draws else self.cell
        self.size = min(14.0, 5.6 * min(across, self.line))

    def plot(self) -> Plot:
        samples, count = self.samples, len(self.counts)
        tree, row, place = self._chips() if self.lists_draws else self._cells()
        times = self.counts[tree, row]
        marks = self._boxes(place, -tree, times)
        if not samples.groups and (is_lit := np.isin(row, self.panel.selected())).any():
            sides = self._sides(place[is_lit], -tree[is_lit])
            marks.append(Bars(*sides, None, self.theme.ink, rounded=self.size >= 6))
        if self.lists_draws or self.size >= max(6, 0.65 * self.smallest):
            shown = [samples.names[at] for at in row] if self.lists_draws else times
            colours = [self.theme.muted, self.theme.ink, self.theme.ink, self.theme.paper]
            marks += [
                Text(x, -y, str(number), colours[min(n, 3)], size=self.size, bold=bool(n > 1))
                for x, y, number, n in zip(place, tree, shown, times, strict=True)
                if number
            ]
        end = self.places + 0.5
        if self.line >= 1:
            marks += [
                Text(end, -y, f"{share:.0%}", self.theme.ink, (0, 0.5), offset=(6, 0))
                for y, share in enumerate(samples.shares[:count])
            ]
        marks += self._headings(end)
        spots = [
            Spot(
                (x - 0.5, x + 0.5, -y - 0.5, -y + 0.5),
                self._readout(y, number, n),
                rows=self._rows(number),
            )
            for x, y, number, n in zip(place, tree, row, times, strict=True)
            if len(place) <= _MOST_SPOTS
        ]
        named = range(0, count, int(np.ceil(1.15 / self.line)))
        ticks = tuple((-float(y), f"{self.word} {y + 1}") for y in named)
        x = Axis(0.5, 0.5 + (self.width + 3.6) / self.cell, ticks=(), follows=True)
        top = 0.5 + 1.4 / self.line
        y = Axis(0.5 - self.lines, top, ticks=ticks, follows=True)
        how = "with" if samples.with_replacement else "without"
        source = counted(samples.units, samples.unit)
        subtitle = f"{counted(samples.draws, 'draw')} from {source}, {how} replacement"
        key, name, colour = f"samples {self.one.index}", self.one.name, self.one.colour
        return Plot(key, x, y, tuple(marks), name, subtitle, colour, spots=tuple(spots))

    def _cells(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        tree, row = np.indices(self.counts.shape).reshape(2, -1)
        return tree, row, row + 1.0

    def _chips(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each tree's draws in order of their rows, then after a gap the rows that it left out."""
        rows, draws = np.arange(self.samples.units), self.samples.draws
        lists = [np.r_[rows.repeat(counts), rows[counts == 0]] for counts in self.counts]
        place = np.concatenate([np.arange(1.0, len(listed) + 1) for listed in lists])
        tree = np.arange(len(lists)).repeat([len(listed) for listed in lists])
        return tree, np.concatenate(lists), place + 0.6 * (place > draws)

    def _boxes(self, x: np.ndarray, y: np.ndarray, times: np.ndarray) -> list[Mark]:
        looks = [(self.theme.faint, 0.7), *((self.one.colour, level) for level in _STRENGTHS)]
        marks: list[Mark] = []
        for count, (colour, opacity) in enumerate(looks):
            chosen = np.minimum(times, 3) == count
            sides = self._sides(x[chosen], y[chosen])
            marks.append(Bars(*sides, colour, opacity=opacity, rounded=self.size >= 6))
        return marks

    def _sides(self, x: Floats, y: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        across, up = (0.5 - min(0.12 / side, 0.08) for side in (self.cell, self.line))
        return x - across, x + across, y - up, y + up

    def _rows(self, row: int) -> Callable[[], Ints] | None:
        return None if self.samples.groups else lambda: self.panel.dataset.training_numbers[[row]]

    def _headings(self, end: float) -> list[Mark]:
        def heading(x: float, text: str, anchor: float = 0.0, offset: float = 0.0) -> Text:
            return Text(x, 0.5, text, self.theme.muted, (anchor, 0), 8.5, offset=(offset, 1))

        marks: list[Mark] = [heading(end, "in bag", offset=6)] if self.line >= 1 else []
        if self.lists_draws:
            return [
                *marks,
                heading(0.6, f"{self.samples.unit}s drawn"),
                heading(self.samples.draws + 1.2, "left out"),
            ]
        width = 0.5 + 1.1 * max(map(len, self.samples.names[: self.counts.shape[1]])) / 2
        step = next((step for step in (1, 2, 5, 10, 20) if step * self.cell >= width), 50)
        # Over a narrow last cell, a number would run into the heading beside it.
        last = self.counts.shape[1] if self.cell > 1 else self.counts.shape[1] - 1
        numbers = range(step, last + 1, step)
        return marks + [heading(number, self.samples.names[number - 1], 0.5) for number in numbers]

    def _readout(self, tree: int, row: int, times: int) -> str:
        name = f"{self.samples.unit} {self.samples.names[row]}"
        verb = f"drew {name} {counted(times, 'time')}" if times else f"left out {name}"
        return f"{self.word.capitalize()} {tree + 1} {verb}"


def _share_plot(series: list[Series[Samples]], look: Look) -> Plot:
    """The formula against the number of draws, and each tree's share at the number that it made."""
    theme, first = look.theme, series[0].result
    most = max(max(2 * one.result.units, 1.1 * one.result.draws) for one in series)
    marks: list[Mark] = []
    for (label, dash), samples in _formulas(series).items():
        end = most if samples.with_replacement else samples.units
        draws = np.unique(np.linspace(0, end, 200).round())
        marks.append(
            Line(draws, samples.expected_share(draws), theme.ink, 1.8, dash, 1.0, label, label)
        )
    if limit := first.limit:
        across, name = np.array([0, most]), f"large n: {limit:.1%}"
        marks.append(Line(across, np.full(2, limit), theme.muted, 1, "dotted", name=name))
    for one in series:
        samples = one.result
        some = thinned(len(samples.shares), MOST_POINTS)
        levels, counts = np.unique(samples.shares[some], return_counts=True)
        x = np.full(len(levels), float(samples.draws))
        sizes = 3 + 9 * np.sqrt(counts / counts.max())
        name = member_word(one.model)
        marks.append(Points(x, levels, one.colour, sizes, opacity=0.35, label=f"some {name}s"))
        mean = samples.shares.mean(keepdims=True)
        marks.append(Points(x[:1], mean, one.colour, 7, "diamond", theme.ink, label="mean"))
    lines = [
        f"mean {one.result.shares.mean():.1%}, formula {one.result.expected:.1%}" for one in series
    ]
    x_axis = Axis(0, most, f"draws m, from n = {first.units:,}", "whole")
    y_axis = Axis(0, 1.03, kind="percent", grid=True)
    return Plot("share", x_axis, y_axis, tuple(marks), "Share in bag", "; ".join(lines))


def _formulas(series: list[Series[Samples]]) -> dict[tuple[str, Dash], Samples]:
    """The label and line style of each formula that is needed, and samples which follow it."""
    formulas: dict[tuple[str, Dash], Samples] = {}
    formula: tuple[str, Dash]
    for samples in (one.result for one in series):
        if samples.chances:
            formula = "mean of 1 − (1 − p)ᵐ", "dotted"
        elif samples.units != series[0].result.units:
            formula = f"n = {counted(samples.units, samples.unit)}", "dotted"
        else:
            formula = ("1 − (1 − 1/n)ᵐ", "solid") if samples.with_replacement else ("m/n", "dashed")
        formulas.setdefault(formula, samples)
    return formulas


def _merged(series: list[Series[Samples]]) -> list[Series[Samples]]:
    """Models that draw the very same samples are shown once."""
    groups: dict[bytes, Series[Samples]] = {}
    for one in series:
        key = one.result.shares.tobytes() + one.result.counts.tobytes()
        same = groups.get(key)
        groups[key] = replace(same, name=f"{same.name} and {one.name}") if same else one
    return list(groups.values())


def _figure(view: View[BootstrapSettings, Samples]) -> Figure:
    settings, look, series = view.settings, view.look, _merged(view.series)
    width, height = look.width, look.height - 3.5
    beside = width > 1.1 * height
    curve = 0.0
    if settings.share:
        curve = min(0.3 * width, 24.0) if beside else 0.4 * height
    width, height = (width - curve - 1, height) if beside else (width, height - curve)
    room = replace(look, width=width, height=height / len(series))
    tables = [_SampleTable(one, view, room) for one in series]
    layout = Subplots(tuple((table.plot(),) for table in tables))
    colour, theme = series[0].colour, look.theme
    keys = [Key("left out", theme.faint, "fill")]
    named = list(zip(_TIMES, _STRENGTHS, strict=True))
    again = any(one.result.with_replacement for one in series)
    keys += [Key(name, colour, "fill", level) for name, level in named[: 3 if again else 1]]
    if settings.share:
        share = _share_plot(series, look)
        layout = (
            Subplots(((layout, share),), widths=(width - 4, curve - 3))
            if beside
            else Subplots(((layout,), (share,)), heights=(height - 3, max(curve - 5, 1)))
        )
    notes = [
        f"The first {table.counts.shape[1]:,} of {counted(drawn.units, drawn.unit)} are shown; "
        "the shares count them all."
        for table in tables
        if table.counts.shape[1] < (drawn := table.samples).units
    ]
    return Figure(layout, tuple(keys), note=notes[0] if notes else "")


PANEL = Panel(_study, _figure, Samples.numbers, BOOTSTRAP_KEYS)
