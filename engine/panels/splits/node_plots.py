"""A node's rows along one feature, the gain of each cut through them, and each feature's best."""

import functools
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.data.dataset import Dataset
from engine.panels.splits.settings import SplitsSettings
from engine.panels.splits.study import NodeSplit
from engine.panels.tree_diagram.labels import text_width
from engine.panels.tree_diagram.split_rules import written_threshold
from engine.plotting.common import (
    MOST_POINTS,
    class_name,
    finite_range,
    one_bar,
    padded,
    point_size,
    target_text,
    unlabelled,
)
from engine.plotting.marks import (
    Axis,
    Band,
    Handle,
    Line,
    Mark,
    Plot,
    Points,
    RowPlaces,
    Spot,
    Text,
)
from engine.plotting.surfaces import in_layers
from engine.plotting.theme import Theme
from engine.randomness import uniform
from engine.runtime.panel import Series, View
from engine.stats.grown_tree import summary_of
from engine.wording import counted, short, shortened, told_apart

_NAME_LETTERS = 18
_LABEL_HEIGHT = 2.6
"""In ems, of the words about each side."""
_ROOM_FOR_GAINS = 9.5
"""In fewer ems, the features' names get all the width."""
_FLATTEST = 4
"""The tree's gain is left off the axis of a feature that gains so many times less."""
_MISSING_GAP = 0.1
"""Rows with no value stand this share of the range beyond the greatest."""


def heights(dataset: Dataset, found: NodeSplit, rows: Ints) -> tuple[Axis, Floats]:
    """The axis of what the tree is fitted to, with a lane for each class, and the rows on it."""
    targets = found.rows["target"][rows]
    if not found.classes:
        robust = {"huber": "clipped residual", "absolute_error": "sign of the residual"}
        name = robust.get(found.loss, "residual") if found.boosted else dataset.target
        return Axis(*padded(*finite_range(targets)), name), targets
    names = told_apart(dataset.classes, functools.partial(shortened, most=12))
    ticks = tuple((float(label), name) for label, name in enumerate(names))
    axis = Axis(-0.5, found.classes - 0.5, dataset.target, ticks=ticks)
    return axis, targets + 0.6 * (uniform(0, "jitter", 2, rows) - 0.5)


def row_dots(
    dataset: Dataset, found: NodeSplit, at: RowPlaces, rows: Ints, theme: Theme
) -> list[Points]:
    """A dot's area is its row's weight."""
    weights = found.rows["weight"][rows].astype(float)
    sizes = point_size(len(rows)) * np.sqrt(weights / weights.mean()).clip(0.4, 3)
    if not found.classes:
        return [Points(at.x, at.y, theme.ink, sizes, opacity=0.55)]
    return [
        Points(at.x[own], at.y[own], theme.class_colour(label), sizes[own], edge=theme.paper)
        for own, label in in_layers(found.rows["label"][rows], dataset)
    ]


class NodePlots:
    def __init__(self, view: View[SplitsSettings, NodeSplit], series: Series[NodeSplit]) -> None:
        self.view, self.dataset, self.theme = view, view.dataset, view.look.theme
        self.found, self.colour = series.result, series.colour
        found, self.column = self.found, view.dataset.columns[self.found.feature]
        self.criterion = found.so_far.outline.criterion
        self.known = int((~np.isnan(found.values)).sum())
        self.axis, self.places = self._levels() if self.column.levels else self._numbers()
        places, own, best = self.places, view.settings.threshold, found.cuts.best
        self.best_at = None if best is None else float(places[best - 1] / 2 + places[best] / 2)
        if np.isfinite(found.cuts.threshold):
            self.best_at = found.cuts.threshold
        self.is_own = own is not None and places[0] <= own < places[-1]
        self.at = own if self.is_own else self.best_at
        if self.at is None and places[0] < places[-1]:
            self.at = float(places[0] / 2 + places[-1] / 2)
        self.cut = 0 if self.at is None else int(places.searchsorted(self.at, "right"))
        if not self.is_own and best is not None:
            self.cut = best
        self._divide()

    def _levels(self) -> tuple[Axis, Floats]:
        codes = np.nan_to_num(self.found.values, nan=-1).astype(int)
        is_new = np.diff(codes, prepend=-2) != 0
        names = [(*self.column.levels, "missing")[code] for code in codes[is_new]]
        ticks = tuple((float(place), name) for place, name in enumerate(names))
        axis = Axis(-0.5, len(names) - 0.5, self.column.name, ticks=ticks, link="cut")
        return axis, is_new.cumsum() - 1.0

    def _numbers(self) -> tuple[Axis, Floats]:
        values, kind = self.found.values, self.column.kind
        low, high = finite_range(values)
        places = np.nan_to_num(values, nan=high + _MISSING_GAP * (high - low or abs(high) or 1.0))
        ends = padded(float(places[0]), float(places[-1]), 0.05)
        return Axis(
            *ends, self.column.name, "date" if kind == "date" else "number", link="cut"
        ), places

    def _divide(self) -> None:
        """Missing numbers go to whichever side gains more, as in the grower."""
        found, cut = self.found, self.cut
        gains = np.nan_to_num(found.cuts.gains[:, cut], nan=-1)
        self.is_allowed, self.missing_left = gains.max() >= 0, gains[1] > gains[0]
        rows, end = found.inside, self.known if self.missing_left else len(found.values)
        left = np.concatenate([rows[:cut], rows[end:]]) if self.missing_left else rows[:cut]
        self.sides = left, rows[cut:end]
        self.summaries = [summary_of(side, found.classes, self.criterion) for side in self.sides]
        weight = sum(side.weight for side in self.summaries)
        self.after = sum(side.weight * side.impurity for side in self.summaries) / weight
        self.gain = max(found.impurity - self.after, 0.0)

    def _handles(self) -> tuple[Handle, ...]:
        if self.at is None:
            return ()
        key, low = self.view.key("threshold"), float(self.places[0])
        high = float(np.nextafter(self.places[-1], low))
        return (Handle(self.at, None, lambda x, _: {key: min(max(float(x), low), high)}),)

    def _at_node(self, axis: Axis) -> Axis:
        """Another node's ghosts and annotations do not belong on it."""
        return replace(axis, quantity=f"{axis.label} at node {self.found.node}")

    def _stretches(self, side: int) -> list[tuple[float, float]]:
        """Where a side's rows lie. Missing ones stand at the far right, even if they go left."""
        assert self.at is not None
        left, right = (self.axis.low, self.at), (self.at, self.axis.high)
        if not self.missing_left:
            return [(left, right)[side]]
        gap = float(self.places[self.known - 1] + self.places[-1]) / 2
        return [(self.at, gap)] if side else [left, (gap, self.axis.high)]

    def _uprights(self, y: Axis) -> list[Mark]:
        ends, marks = np.array([y.low, y.high]), list[Mark]()
        if self.is_own and self.best_at is not None:
            marks.append(Line(np.full(2, self.best_at), ends, self.theme.muted, 1.2, "dashed"))
        if self.at is not None:
            marks.append(Line(np.full(2, self.at), ends, self.theme.accent, 2.0))
        return marks

    def rule(self) -> str:
        """The cut that is shown, in words."""
        name, cut, places = shortened(self.column.name, 2 * _NAME_LETTERS), self.cut, self.places
        if self.at is None:
            return f"{name} does not vary here"
        if self.axis.ticks:
            first = [level for _, level in self.axis.ticks[: int(places[cut])]]
            if len(listed := " or ".join(first)) > 2 * _NAME_LETTERS:
                return f"{name}: {len(first):,} of {len(self.axis.ticks):,} levels"
            return f"{name} is {listed}"
        if cut == self.known:
            return f"{name} is not missing"
        written = written_threshold(self.column, self.at, places[cut - 1], places[cut])
        return f"{name} ≤ {written}" + " or missing" * bool(self.missing_left)

    def rows_plot(self, title: str, width: float, height: float) -> Plot:
        found, theme, x = self.found, self.theme, self.axis
        some = thinned(len(self.places), MOST_POINTS)
        rows, across = found.cuts.rows[some], self.places[some]
        if x.ticks:
            across = across + 0.6 * (uniform(0, "jitter", 0, rows) - 0.5)
        y, up = heights(self.dataset, found, rows)
        if not found.classes:
            y = Axis(*padded(*finite_range(found.inside["target"])), y.label)
        headroom = _LABEL_HEIGHT / max(height - _LABEL_HEIGHT, _LABEL_HEIGHT)
        y = replace(self._at_node(y), high=y.high + headroom * (y.high - y.low), follows=True)
        at = RowPlaces(self.dataset.row_numbers[rows], across, up)
        marks: list[Mark] = [*row_dots(self.dataset, found, at, rows, theme)]
        if self.at is not None:
            shades = (
                one_bar((*it, y.low, y.high), theme.accent, 0.07) for it in self._stretches(0)
            )
            marks = [*shades, *marks]
            marks += [*self._uprights(y), *self._side_marks(self.at, y, width)]
        if self.known < len(self.places) and not x.ticks:
            marks.append(Text(self.places[-1], y.low, "missing", theme.muted, (0.7, 0), 8.0))
        plot = Plot("rows", unlabelled(replace(x, follows=True)), y, tuple(marks), title)
        return replace(plot, title_colour=self.colour, handles=self._handles(), rows=at)

    def _side_marks(self, cut: float, y: Axis, width: float) -> list[Mark]:
        x, theme, marks = self.axis, self.theme, list[Mark]()
        for side, (rows, summary) in enumerate(zip(self.sides, self.summaries, strict=True)):
            end, value, size = (x.low, x.high)[side], summary.value, counted(len(rows), "row")
            if self.found.classes:
                name = shortened(class_name(self.dataset, int(value.argmax())), _NAME_LETTERS)
                answer = f"{value.max():.0%} {name}"
            else:
                answer = f"mean {target_text(self.dataset, value[0])}"
                marks += [
                    Line(np.array(it), value.repeat(2), self.colour, 2.5)
                    for it in self._stretches(side)
                ]
            impurity = f"{self.criterion} {short(summary.impurity)}"
            room = min(abs(end - cut) / (x.high - x.low), 0.5) * width
            if room < text_width(impurity) + 1 < 0.5 * width - room - 1:
                # A side too narrow for its label has it just across the cut, pointing back.
                end, room = cut, 0.5 * width - room
                impurity = f"{impurity} →" if side else f"← {impurity}"
            text = size + f" · {answer}" * bool(text_width(size + answer) < room - 1)
            text += f"\n{impurity}"
            label = Text(end, y.high, text, theme.ink, (side, 1), 8.5, offset=(4 - 8 * side, -2))
            marks.append(replace(label, fit=0.48 * (x.high - x.low), backing=theme.paper))
        return marks

    def gain_plot(self) -> Plot:
        found, places, theme = self.found, self.places, self.theme
        gains = np.fmax(*found.cuts.gains)
        cuts = np.flatnonzero(~np.isnan(gains))
        # The gain holds from one row's value to the next.
        x, steps = np.column_stack([places[cuts - 1], places[cuts]]).ravel(), gains[cuts].repeat(2)
        peak = steps.max(initial=0.0)
        taken = 0.0 if found.chosen is None else found.offers[found.chosen].gain
        taken *= taken <= _FLATTEST * peak
        y = Axis(0, 1.2 * (max(peak, taken) or found.impurity or 1.0), "gain", follows=True)
        y = self._at_node(y)
        marks: list[Mark] = []
        if len(cuts):
            some = thinned(len(x), 4 * MOST_POINTS)
            marks.append(Band(x[some], 0 * x[some], steps[some], self.colour, 0.15))
            marks.append(Line(x, steps, self.colour, 1.8, label="gain"))
        if taken and (self.is_own or found.chosen != found.feature):
            level = np.full(2, taken)
            marks.append(
                Line(np.array([self.axis.low, self.axis.high]), level, theme.muted, 1.0, "dashed")
            )
            marks.append(
                Text(
                    self.axis.high, level[0], "the tree's", theme.muted, (1, 1), 8.0, offset=(-3, 0)
                )
            )
        marks += self._uprights(y)
        subtitle = f"{self.criterion} {short(found.impurity)}"
        if self.at is not None:
            dot = np.array([self.at]), np.array([min(self.gain, y.high)])
            marks.append(Points(*dot, theme.accent, 10.0, "circle" if self.is_allowed else "ring"))
            subtitle += (
                f" → {short(self.after, found.impurity)}: gain {short(self.gain)}{self._verdict()}"
            )
        plot = Plot(
            "gain", replace(self.axis, follows=True), y, tuple(marks), self.rule(), subtitle
        )
        return replace(plot, handles=self._handles())

    def _verdict(self) -> str:
        found = self.found
        if not self.is_allowed:
            return ", leaf too small"
        if found.chosen is None or not (taken := found.offers[found.chosen].gain):
            return ""
        if found.chosen == found.feature and self.cut == found.cuts.best:
            return ", the tree's"
        # Rounded down, so that only a cut as good as the tree's reads 100%.
        return f", {int(100 * self.gain / taken + 1e-6)}% of the tree's"

    def features_plot(self, width: float, height: float) -> Plot:
        """The best first. If not all fit, the chosen and the shown one are among those that do."""
        found, theme, names = self.found, self.theme, self.dataset.feature_names
        key = self.view.key
        gains = np.nan_to_num([offer.gain for offer in found.offers], nan=-1)
        ranked = sorted(range(len(gains)), key=lambda it: (-gains[it], it != found.chosen))
        kept = sorted(ranked, key=lambda it: it not in (found.chosen, found.feature))
        shown = sorted(kept[: max(2, int(height / 1.4))], key=ranked.index)
        top, marks, spots = 1.02 * (gains.max() if gains.max() > 0 else 1.0), list[Mark](), []
        has_gains = width >= _ROOM_FOR_GAINS
        letters = max(int(2 * width) - (7 if has_gains else 4), 6)
        brief = told_apart([names[it] for it in shown], functools.partial(shortened, most=letters))
        for place, feature in enumerate(shown):
            offer, is_chosen = found.offers[feature], feature == found.chosen
            colour, ink = (self.colour, theme.ink) if offer.tried else (theme.muted, theme.muted)
            bar = (0, max(gains[feature], 0.0), -place - 0.4, -place + 0.4)
            marks.append(one_bar(bar, colour, 0.6 if is_chosen else 0.28 if offer.tried else 0.16))
            if feature == found.feature:
                marks.append(
                    replace(one_bar((0, 0.99 * top, *bar[2:]), ink), colour=None, edge=theme.accent)
                )
            gain = short(gains[feature], gains.max()) if gains[feature] >= 0 else "no cut"
            # Names lie on the bars, as a margin for them would leave the bars no room.
            name = Text(0, -place, brief[place], ink, (0, 0.5), 9.0, is_chosen, (4, 0))
            marks.append(
                replace(
                    name, fit=top * max(1 - (1 + has_gains * (text_width(gain) + 1)) / width, 0.3)
                )
            )
            if has_gains:
                marks.append(Text(top, -place, gain, ink, (1, 0.5), 8.5, is_chosen, (-6, 0)))
            role = "Chosen" if is_chosen else "Tried" if offer.tried else "Not tried at this node"
            click = {key("feature"): "" if is_chosen else names[feature], key("threshold"): None}
            readout = f"{names[feature]}: {gain}\n{role}\nClick to see its cuts"
            spots.append(Spot((0, top, -place - 0.5, -place + 0.5), readout, click))
        y = Axis(0.5 - max(len(shown), height / 2.6), 0.5, ticks=(), follows=True)
        title = "Random cuts" if found.random_cuts else "Best cuts"
        subtitle = f"{len(shown)} of {len(names):,} features" if len(shown) < len(names) else ""
        plot = Plot(
            "features", Axis(0, top, "gain", follows=True), y, tuple(marks), title, subtitle
        )
        return replace(plot, spots=tuple(spots))
