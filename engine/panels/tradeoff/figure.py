"""The trade-off: the parts of the error at each value of one setting, with variance and ρ apart."""

import math
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.panels.breakdown import error_text, refit_notes
from engine.panels.tradeoff.settings import TradeoffSettings
from engine.panels.tradeoff.study import TRADEOFF_KEYS, Curves, TradeOff
from engine.panels.tradeoff.sweeps import Sweep
from engine.plotting.common import finite_range, in_rows, inner_axis, one_bar, unlabelled
from engine.plotting.marks import (
    HEAVY,
    Axis,
    Band,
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
from engine.plotting.transforms import named_once
from engine.rounding import round_up
from engine.runtime.panel import Panel, Series, View
from engine.stats.scores import RMSE, measure_for
from engine.wording import setting_text, short

_NARROWEST_PLOT = 14.0
_HEIGHT_FOR_NOW = 17.0
"""In ems. Below it the word would lie on the curves, and the subtitle has it too."""
_HEIGHT_FOR_RHO, _HEIGHT_FOR_VARIANCE = 17.0, 28.0
"""The ems that a row of plots needs, to have these beneath it."""
_ROOM_FOR_NO_SKILL = 1.4
"""How much taller the axis may grow to take in the no-skill error."""
_NAMES = {
    "full_error": "full error",
    "error": "error",
    "bias2": "bias²",
    "bias2_plus_noise": "bias² + noise",
    "variance": "variance",
    "noise": "noise",
    "train_error": "training error",
    "misclassification": "error rate",
    "rho": "ρ",
}
_STYLES: dict[str, tuple[Dash, float, float]] = {
    "error": ("solid", HEAVY, 1.0),
    "full_error": ("solid", HEAVY, 1.0),
    "bias2": ("dashed", 1.6, 1.0),
    "bias2_plus_noise": ("dashed", 1.6, 1.0),
    "variance": ("solid", 1.6, 0.5),
    "train_error": ("dotted", 1.4, 1.0),
}
_Group = list[Series[Curves]]


def _above(plot: Plot) -> Plot:
    """The plot beneath it labels the axis that they share."""
    return replace(plot, x=unlabelled(plot.x))


class _Drawing:
    """The values are evenly spaced, so that counts, shares and words can lie on one axis."""

    def __init__(self, view: View[TradeoffSettings, Curves]) -> None:
        self.view, self.theme, self.dataset = view, view.look.theme, view.dataset
        self.settings = view.settings
        self.sweep = Sweep.of(view)
        self.has_best = "data" not in self.sweep.owners
        """Other data is another problem, and an easier one is not a better one."""
        self.owners = {
            one.index: key for one in view.series if (key := self.sweep.owner_for(one.index))
        }
        self.swept = [one for one in view.series if one.index in self.owners]
        self.references = [one for one in view.series if one.index not in self.owners]
        self.bias = "bias2" if view.dataset.truth else "bias2_plus_noise"
        self.lines = [self.bias, "variance"] if self.settings.terms else []
        # A rough picture of a table has no full error yet.
        self.error = "full_error" if view.series[0].result.has("full_error") else "error"
        self.lines += ["train_error", self.error] if self.settings.train else [self.error]
        self.as_root = measure_for(self.settings.measure, self.dataset) is RMSE
        no_skill = [one.result.terms["no_skill_error"] for one in view.series]
        self.no_skill = self._scaled(np.fmax.reduce(no_skill))
        self.x = np.arange(len(self.sweep.values), dtype=float)
        self.texts = [setting_text(value) for value in self.sweep.values]
        if not self.sweep.setting.takes_fraction:
            self.texts = [text.removesuffix(".0") for text in self.texts]
        ticks = tuple(zip(self.x.tolist(), self.texts, strict=True))
        label = self.sweep.setting.label.lower()
        self.x_axis = Axis(-0.5, len(self.x) - 0.5, label, ticks=ticks, link="value", follows=True)
        self.y_axis = self._error_axis()

    def figure(self) -> Figure:
        look, groups = self.view.look, [[one] for one in self.swept]
        most = max(1, int((look.width - 3) // _NARROWEST_PLOT))
        rows = math.ceil(len(groups) / most)
        cramped = rows > 1 and look.height < 13 * rows
        if self.settings.layout == "overlaid" or cramped or not rows:
            groups, rows = [self.swept], 1
        if cramped and len(self.swept) > 2:
            self.lines = [self.error]
        details = self._details(look.height / rows)
        if details and len(groups) == 1 and look.width > max(1.4 * look.height, 36):
            layout = self._beside(groups[0])
        else:
            layout = self._beneath(in_rows(groups, math.ceil(len(groups) / rows)), details)
        curve_keys = tuple(self._curve_keys(groups[0]))
        legend = [Key("95% interval", one.colour, "fill", 0.2) for one in self.swept[:1]]
        legend += [Key("best", self.theme.ink, "ring")] * self.has_best
        return Figure(layout, tuple(legend), note=self._note(), curve_keys=curve_keys)

    def _details(self, height: float) -> list[str]:
        """The terms that get plots of their own. Beside the error, they are too small to see."""
        averaged = any(one.result.has("rho") for one in self.swept)
        if not (self.settings.rho and averaged) or height < _HEIGHT_FOR_RHO:
            return []
        return ["variance", "rho"] if height >= _HEIGHT_FOR_VARIANCE else ["rho"]

    def _beside(self, group: _Group) -> Subplots:
        variance, rho = (self._detail(key, group, 0) for key in ("variance", "rho"))
        details = Subplots(((_above(variance),), (rho,)))
        return Subplots(((self._errors(group, 0), details),), widths=(3.0, 2.0))

    def _beneath(self, rows: tuple[tuple[_Group, ...], ...], details: list[str]) -> Subplots:
        cells: list[tuple[Plot, ...]] = []
        for groups in rows:
            row = list(enumerate(groups))
            stack = [named_once([self._errors(group, place) for place, group in row])]
            stack += [tuple(self._detail(key, group, at) for at, group in row) for key in details]
            cells += [*(tuple(map(_above, plots)) for plots in stack[:-1]), stack[-1]]
        return Subplots(tuple(cells), heights=(2.2, *(1.0 for _ in details)) * len(rows))

    def _error_axis(self) -> Axis:
        """High enough for all the errors, unless a wild few would flatten the rest."""
        errors = np.array([self._scaled(one.result.terms[self.error]) for one in self.view.series])
        known = np.isfinite(errors)
        medians = [np.median(row[has]) for row, has in zip(errors, known, strict=True) if has.any()]
        top = min(finite_range(errors)[1], 5 * max(medians, default=np.inf))
        top = max([top, *self.no_skill[self.no_skill < _ROOM_FOR_NO_SKILL * top]])
        label = "Brier score" if self.dataset.classes else "squared error"
        label = "RMSE" if self.as_root else label
        return Axis(0.0, round_up(1.1 * top), label, grid=True, link="error")

    def _scaled(self, squares: Floats) -> Floats:
        return np.sqrt(np.maximum(squares, 0.0)) if self.as_root else squares

    def _no_skill(self) -> list[Line]:
        """Its name has its value, as it may lie off the axis."""
        x, levels = self._widened(self.no_skill)
        if not np.isfinite(levels[0]):
            return []
        name = f"no skill: {short(levels[-1])}"
        return [Line(x, levels, self.theme.muted, 1.0, label="no skill", name=name)]

    def _errors(self, group: _Group, place: int) -> Plot:
        marks = self._present(group, self.y_axis, "now" * (self.view.look.height > _HEIGHT_FOR_NOW))
        if self.settings.terms and self.dataset.truth:
            noise = (group or self.references)[0].result.terms["noise"]
            x, noise = self._widened(self._scaled(noise))
            marks.append(
                Band(x, np.zeros(len(x)), noise, self.theme.muted, 0.16, "noise", stacked=True)
            )
            marks.append(Line(x, noise, self.theme.muted, 0.6, name="noise"))
        marks += self._no_skill()
        for one in self.references:
            x, error = self._widened(self._scaled(one.result.terms[self.error]))
            label = self._label(one, self.error, self.as_root)
            marks.append(Line(x, error, one.colour, 1.6, label=label, name=one.name))
        for one in group:
            marks += self._curves(one, f"{one.name}, " * (len(group) > 1))
        marks += [mark for one in group for mark in self._best(one)]
        y_axis, spots = inner_axis(self.y_axis, place), self._spots(group, self.y_axis)
        plot = Plot("errors", self.x_axis, y_axis, tuple(marks), spots=spots)
        if len(group) != 1:
            return plot
        [one] = group
        plot = replace(plot, key=f"errors {one.index}", subtitle=self._summary(one))
        return replace(plot, title=one.name, title_colour=one.colour)

    def _widened(self, levels: Floats) -> tuple[Floats, Floats]:
        """A curve carried on level to both edges of the plot."""
        x = np.concatenate([[self.x_axis.low], self.x, [self.x_axis.high]])
        return x, np.pad(levels, 1, "edge")

    def _curves(self, one: Series[Curves], whose: str) -> list[Mark]:
        marks: list[Mark] = []
        for key in self.lines:
            (dash, width, opacity), values = _STYLES[key], self._scaled(one.result.terms[key])
            if self.dataset.truth or key == self.error:  # A table's are too wide to overlay.
                marks += self._error_band(one, key, self.as_root)
            label, name = self._label(one, key, self.as_root), whose + self._curve_name(key)
            marks.append(Line(self.x, values, one.colour, width, dash, opacity, label, name))
            if key == self.error or len(self.x) == 1:
                marks.append(Points(self.x, values, one.colour, 5.5, edge=self.theme.paper))
        return marks

    def _label(self, one: Series[Curves], key: str, is_root: bool) -> str:
        """The report's key, unless it is the root of that which is drawn."""
        return f"{one.name}, {'root of ' * is_root}{key}"

    def _error_band(self, one: Series[Curves], key: str, is_root: bool = False) -> list[Mark]:
        values, errors = one.result.terms[key], self._standard_errors(one, key)
        if errors is None:
            return []
        ends = np.array([values - 2 * errors, values + 2 * errors])
        low, high = self._scaled(ends) if is_root else ends
        label = f"{self._label(one, key, is_root)}, 95% interval"
        return [Band(self.x, low, high, one.colour, 0.13, label)]

    def _standard_errors(self, one: Series[Curves], key: str) -> Floats | None:
        return one.result.terms.get(f"{key.removesuffix('_plus_noise')}_se")

    def _best(self, one: Series[Curves]) -> list[Mark]:
        if (best := one.result.best) is None or not self.has_best:
            return []
        at = self.x[[best]], self._scaled(one.result.terms[self.error][[best]])
        return [Points(*at, one.colour, 7.0), Points(*at, self.theme.ink, 13.0, "ring")]

    def _present(self, group: _Group, y_axis: Axis, label: str) -> list[Mark]:
        """A stripe at each model's present value."""
        places: dict[float | None, str] = {}
        for one in group:
            place = self.sweep.place(self.owners[one.index], self.dataset)
            places[place] = self.theme.muted if place in places else one.colour
        marks: list[Mark] = []
        half = min(0.3, len(self.x) / 36)
        for place, colour in places.items():
            if place is not None:
                marks.append(
                    one_bar((place - half, place + half, 0, 9 * y_axis.high), colour, 0.14)
                )
                anchor = 0.8 if place == self.x[-1] else 0.5, 1.0  # Clear of the curves' names.
                marks.append(Text(place, y_axis.high, label, colour, anchor, 8.0, True))
        return marks

    def _summary(self, one: Series[Curves]) -> str:
        now = getattr(self.sweep.owners[self.owners[one.index]], self.sweep.name)
        summary, best = f"now {setting_text(now)}", one.result.best
        if best is None or not self.has_best:
            return summary
        error = one.result.terms[self.error][best]
        summary += f" · best {self.texts[best]}"
        if self.as_root or not self.dataset.truth:
            return f"{summary}, {error_text(error, self.dataset)}"
        summary += f", error {short(error)}"
        wrong = one.result.terms["misclassification"][best]
        return f"{summary} ({wrong:.0%} wrong)" if np.isfinite(wrong) else summary

    def _detail(self, key: str, group: _Group, place: int) -> Plot:
        """The variance or ρ, on a scale of its own."""
        values = np.array([one.result.terms[key] for one in self.swept])
        most = 1.05 if key == "rho" else self.y_axis.high ** (1 + self.as_root)
        top = min(round_up(1.1 * finite_range(values)[1]), most)
        y_axis = Axis(0.0, top, _NAMES[key], grid=True, link=key)
        marks = self._present(group, y_axis, "")
        for one in group:
            marks += self._error_band(one, key)
            marks.append(
                Line(self.x, one.result.terms[key], one.colour, 2.0, label=f"{one.name}, {key}")
            )
            marks.append(Points(self.x, one.result.terms[key], one.colour, 5.0))
        if key == "rho" and not any(one.result.has(key) for one in group):
            marks.append(Text(self.x.mean(), top / 2, "nothing is averaged", self.theme.muted))
            y_axis = replace(y_axis, grid=False)
        name, spots = f"{key} {group[0].index}", self._spots(group, y_axis)
        return Plot(name, self.x_axis, inner_axis(y_axis, place), tuple(marks), spots=spots)

    def _spots(self, group: _Group, y_axis: Axis) -> tuple[Spot, ...]:
        owners = [self.owners[one.index] for one in group]
        other_bias = "bias2_plus_noise" if self.dataset.truth else "bias2"
        in_full = [key for key in _NAMES if key != other_bias]
        spots = []
        for at, value in enumerate(self.sweep.values):
            lines = [f"{self.sweep.setting.label} {self.texts[at]}"]
            if len(group) == 1:
                lines += self._readings(group[0], at, in_full, with_errors=True)
            for one in self.references if len(group) == 1 else self.view.series:
                readings = self._readings(one, at, [self.error, self.bias, "variance", "rho"])
                lines.append(f"{one.name}: {', '.join(readings)}")
            click = self.sweep.adopting(value, owners) or None
            if click:
                lines.append("Click to set it")
            spots.append(Spot((at - 0.5, at + 0.5, 0.0, y_axis.high), "\n".join(lines), click))
        return tuple(spots)

    def _readings(
        self, one: Series[Curves], at: int, keys: list[str], with_errors: bool = False
    ) -> list[str]:
        readings = []
        for key in keys:
            value, errors = one.result.terms[key][at], self._standard_errors(one, key)
            if np.isfinite(value):
                reading = f"{self._name(key)} {short(value)}"
                if with_errors and errors is not None and np.isfinite(errors[at]):
                    reading += f" ± {short(2 * errors[at], value)}"
                readings.append(reading)
        return readings

    def _name(self, key: str) -> str:
        """On a table, all but the full error are of halves, and say how large those are."""
        size = self.view.series[0].result.ranking.set_size
        return f"{_NAMES[key]} ({size:,} rows)" if size and key != "full_error" else _NAMES[key]

    def _curve_name(self, key: str) -> str:
        return "root of " * (self.as_root and key in (self.bias, "variance")) + self._name(key)

    def _curve_keys(self, group: _Group) -> list[Key]:
        theme, named = self.theme, self.references if len(group) == 1 else self.view.series
        keys = [Key(one.name, one.colour) for one in named]
        for key in (self.lines[-1], *self.lines[:-1]):
            opacity = 0.45 if key == "variance" else 1
            keys.append(Key(self._curve_name(key), theme.ink, _STYLES[key][0], opacity))
        if self.settings.terms and self.dataset.truth:
            keys.append(Key("noise", theme.muted, "fill", 0.25))
        return keys + [Key(line.name, line.colour) for line in self._no_skill()]

    def _note(self) -> str:
        series = self.view.series
        notes = refit_notes(self.view)
        if series[0].result.has("full_error"):
            rows = "the later" if self.dataset.split == "time" else f"all {self.dataset.rows:,}"
            notes.append(f"Full error: {rows} rows, each unseen.")
            if any(one.result.ranking.wanders for one in series):
                notes.append("An error that drifts has no interval.")
        return " ".join(notes)


PANEL = Panel(TradeOff.of, lambda view: _Drawing(view).figure(), Curves.numbers, TRADEOFF_KEYS)
