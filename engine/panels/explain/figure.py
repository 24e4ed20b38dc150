"""The explain panel: a waterfall for each model, from its base value down to its prediction."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.probes import value_text
from engine.panels.explain.settings import ExplainSettings
from engine.panels.explain.study import (
    EXPLAIN_KEYS,
    Explain,
    ExplainTruth,
    Explanation,
    Query,
    Scale,
)
from engine.panels.subject import Subject, subject_of
from engine.plotting.common import class_name, finite_range, inner_axis, padded, target_text
from engine.plotting.marks import (
    Axis,
    Bars,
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
from engine.runtime.panel import Instance, Panel, View
from engine.scene.models import Model
from engine.wording import counted, number_text, short, short_among

_FEWEST_BARS, _MOST_BARS = 3, 12
_NEGLIGIBLE = 0.005
"""Of a waterfall's largest contribution. Features below it in every waterfall are pooled."""
_PALE = 0.4
_ROW_EMS, _LETTER_EMS, _THICKEST_EMS = 1.2, 0.5, 2.2
_AROUND_EMS = 9.5
"""The height of the legend, the headings, the axis and the note."""


def _query(panel: Instance[ExplainSettings], subject: Subject) -> Query:
    """Of many classes, it is about the row's own, or the truly likeliest, unless one is chosen."""
    dataset, channel = panel.dataset, panel.channel()
    if dataset.outputs > 2 and not panel.settings.shown_class:
        if subject.actual is not None:
            channel = int(subject.actual)
        elif dataset.truth:
            channel = int(dataset.truth.mean(np.array([subject.point])).argmax())
    return Query(dataset, panel.scene.seed, subject.point, channel)


def _study(panel: Instance[ExplainSettings], model: Model) -> Explain:
    subject = subject_of(panel)
    return Explain(_query(panel, subject), model, subject.place)


def _truths(panel: Instance[ExplainSettings]) -> list[ExplainTruth]:
    is_wanted = panel.settings.truth and panel.dataset.truth
    return [ExplainTruth(_query(panel, subject_of(panel)))] if is_wanted else []


class _Waterfall(NamedTuple):
    key: str
    name: str
    colour: str
    found: Explanation


class _Drawing:
    """The waterfalls share their rows: the base at 0, a bar at -1, -2 and so on, and the result."""

    def __init__(self, view: View[ExplainSettings, Explanation]) -> None:
        self.view, self.theme, self.dataset = view, view.look.theme, view.dataset
        self.subject, self.query = subject_of(view), view.series[0].result.query
        self.falls = [
            _Waterfall(str(it.index), it.name, it.colour, it.result) for it in view.series
        ]
        truths = filter(None, map(view.extra, _truths(view)))
        self.falls += [_Waterfall("truth", "Truth", self.theme.muted, it) for it in truths]
        sizes = np.abs([it.found.contributions for it in self.falls])
        largest = sizes.max(axis=1, keepdims=True)
        sizes /= np.where(largest > 0, largest, 1.0)
        order = np.argsort(-sizes.mean(axis=0), kind="stable")
        height = max(view.look.height - _AROUND_EMS, 1.0)
        room = int(np.clip(height / _ROW_EMS - 2, _FEWEST_BARS, _MOST_BARS))
        self.is_low = height < (_FEWEST_BARS + 2) * _ROW_EMS
        """The legend then gives way, or some bars would go unnamed."""
        worthy = order[sizes.max(axis=0)[order] >= _NEGLIGIBLE]
        self.shown = order if len(order) <= min(room, len(worthy) + 1) else worthy[: room - 1]
        self.pooled = np.setdiff1d(order, self.shown)
        self.names = [self._feature_text(feature) for feature in self.shown]
        self.names += [counted(len(self.pooled), "other feature")] * bool(len(self.pooled))
        self.last = -1.0 - len(self.names)
        self.half = min(0.34, _THICKEST_EMS / 2 * (1 - self.last) / height)
        """Of a bar's thickness, in rows."""
        margin = min(_LETTER_EMS * max(map(len, self.names)) + 1, view.look.width / 3)
        self.width = max((view.look.width - margin) / len(self.falls) - 2, 1.0)
        """Of each waterfall, in ems."""

    def figure(self) -> Figure:
        rows = ["base value", *self.names, "prediction"]
        ticks = tuple((-float(row), text) for row, text in enumerate(rows))
        up = Axis(self.last - 0.6, 0.6, ticks=ticks, link="features", follows=True)
        plots = [self._plot(fall, inner_axis(up, place)) for place, fall in enumerate(self.falls)]
        keys = () if self.is_low else tuple(self._keys())
        return Figure(Subplots((tuple(plots),)), keys, note=self._note())

    def _feature_text(self, feature: int) -> str:
        column, value = self.dataset.columns[feature], self.subject.point[feature]
        if math.isnan(value):
            return f"{column.name} is missing"
        if column.kind != "number":
            return f"{column.name} = {value_text(column, value)}"
        # A year has no comma.
        digits = 5 if self.dataset.is_table else 3
        return f"{column.name} = {number_text(value, digits).replace(',', ',' * (value >= 1e4))}"

    def _steps(self, found: Explanation) -> Floats:
        """The length of each bar."""
        steps = np.append(found.contributions[self.shown], found.contributions[self.pooled].sum())
        return steps[: len(self.names)]

    def _levels(self, found: Explanation) -> Floats:
        """The base value, and where each bar ends."""
        return found.base + np.append(0.0, self._steps(found).cumsum())

    def _actual(self, scale: Scale) -> float | None:
        """A row's target, or whether it is of the class. At a probe, the truth if undrawn."""
        actual, is_told = self.subject.actual, self.falls[-1].key == "truth"
        if actual is None or (self.subject.place is None and is_told):
            return None
        return {"target": actual, "probability": float(actual == self.query.channel)}.get(scale)

    def _across(self, found: Explanation) -> Axis:
        """All the waterfalls on one scale share its range."""
        scale = found.scale
        alike = [it.found for it in self.falls if it.found.scale == scale]
        ends = [[*self._levels(it), *(it.interval or ())] for it in alike]
        low, high = finite_range(np.hstack([*ends, np.array(self._actual(scale), float)]))
        name = class_name(self.dataset, self.query.channel) if self.dataset.classes else ""
        label = {
            "target": self.dataset.target,
            "probability": f"P({name})",
            "log_odds": f"log-odds of {name}" if self.width > 12 else "log-odds",
            "score": f"score of {name}, before softmax" if self.width > 18 else "softmax score",
        }[scale]
        is_cut = _LETTER_EMS * len(label) > self.width + 1.5
        label = "" if is_cut and found is not alike[0] else label
        low, high = padded(low, high, 0.02 + 0.6 / self.width)
        kind: Literal["percent", "number"] = "percent" if scale == "probability" else "number"
        return Axis(low, high, label, kind, link=scale, follows=True)

    def _plot(self, fall: _Waterfall, up: Axis) -> Plot:
        found, across = fall.found, self._across(fall.found)
        steps, levels = self._steps(found), self._levels(found)
        like = max(across.high - across.low, 1e-9 * abs(found.base))
        base, *changes = (_amount(it, like, found.scale) for it in (found.base, *steps))
        texts = [base, *(it if it[0] == "−" or not it.strip("0.%") else f"+{it}" for it in changes)]
        marks = [*self._bars(fall, steps, levels), *self._ending(fall)]
        length = _LETTER_EMS * max(map(len, texts)) + 0.5
        if self.width > 3 * length:
            reach = length / self.width * (across.high - across.low)
            marks += self._labels(texts, levels, (across.low + reach, across.high - reach))
        readouts = [
            f"Expected before any feature is known: {base}",
            *map(": ".join, zip(self.names, texts[1:], strict=True)),
            f"{fall.name} {self._summary(found, math.inf)}",
        ]
        spots = tuple(
            Spot((across.low, across.high, -row - 0.5, 0.5 - row), text)
            for row, text in enumerate(readouts)
        )
        title, subtitle = fall.name, self._summary(found, self.width)
        return Plot(fall.key, across, up, tuple(marks), title, subtitle, fall.colour, spots=spots)

    def _bars(self, fall: _Waterfall, steps: Floats, levels: Floats) -> Iterator[Mark]:
        """Each begins where the one above it ends."""
        rows = -np.arange(len(levels), dtype=float)
        left, right = np.sort([levels[:-1], levels[1:]], axis=0)
        for some, opacity in ((steps >= 0, 1.0), (steps < 0, _PALE)):
            bottom, top = rows[1:][some] - self.half, rows[1:][some] + self.half
            yield Bars(left[some], right[some], bottom, top, fall.colour, opacity=opacity)
        joints = np.column_stack([rows + self.half, rows - 1 - self.half, rows * np.nan])
        joints[0, 0], joints[-1, 1] = 0, self.last
        yield Line(levels.repeat(3), joints.ravel(), self.theme.muted, 0.7)
        yield Points(levels[:1], rows[:1], self.theme.muted, 6.0)

    def _ending(self, fall: _Waterfall) -> Iterator[Mark]:
        """The last row: the prediction within its interval, beside what really happened."""
        found, theme, row = fall.found, self.theme, np.array([self.last])
        if found.interval:
            low, high = np.array(found.interval)[:, None]
            yield Line(np.hstack([low, high]), row.repeat(2), fall.colour, 2.0)
            for end in (low, high):
                yield Line(
                    end.repeat(2), row + 0.6 * np.array([-self.half, self.half]), fall.colour, 2.0
                )
        if (actual := self._actual(found.scale)) is not None:
            yield Line(
                np.full(2, actual), np.array([self.last - 0.6, 0.6]), theme.ink, 1.0, "dashed"
            )
        yield Points(np.array([found.prediction]), row, theme.ink, 10.0, "diamond", theme.paper)

    def _labels(
        self, texts: list[str], levels: Floats, room: tuple[float, float]
    ) -> Iterator[Text]:
        """Past a bar's end, or else before its start, or else on it. One beyond `room` is cut."""
        ink, paper = self.theme.ink, self.theme.paper
        for row, (text, end) in enumerate(zip(texts, levels, strict=True)):
            start = levels[max(row - 1, 0)]
            left, right = sorted((start, end))
            places = [(right, 0.0)] * bool(right <= room[1]) + [(left, 1.0)] * bool(left >= room[0])
            x, anchor = (places or [((left + right) / 2, 0.5)])[0 if end >= start else -1]
            yield Text(
                x, -row, text, ink, (anchor, 0.5), offset=(5 - 10 * anchor, 0), backing=paper
            )

    def _summary(self, found: Explanation, width: float) -> str:
        """As much as so many ems hold."""
        said = target_text(self.dataset, found.outcome)
        if self.dataset.classes:
            said = f"{found.outcome:.{int(abs(found.outcome - 0.5) > 0.4)}%}"
        parts = [f"predicts {said}" if width > 11 and found.source != "truth" else said]
        if found.is_rough:
            parts.append("first trees")
        elif found.interval and width > 17:
            low, high = (short_among(end, np.ptp(found.interval)) for end in found.interval)
            parts.append(f"{low} to {high}")
        if self.is_low and width > 17:
            parts += self._actual_texts()
        return " · ".join(parts + ["sampled"] * (not found.is_exact))

    def _keys(self) -> Iterator[Key]:
        theme = self.theme
        colour = self.falls[0].colour if len(self.view.series) == 1 else theme.muted
        yield Key("raises", colour, "fill")
        yield Key("lowers", colour, "fill", _PALE)
        # Its room is kept while the interval is awaited.
        if not self.dataset.classes:
            yield Key("90% prediction interval", colour)
        yield from (Key(text, theme.ink, "dashed") for text in self._actual_texts())

    def _actual_texts(self) -> Iterator[str]:
        """What the dashed line marks, if there is one."""
        marked = [self._actual(it.found.scale) for it in self.falls]
        if (actual := next((it for it in marked if it is not None), None)) is not None:
            text = (
                class_name(self.dataset, int(self.subject.actual or 0))
                if self.dataset.classes
                else target_text(self.dataset, actual)
            )
            yield f"{'truth' if self.subject.place is None else 'actual'}: {text}"

    def _note(self) -> str:
        sources = {it.found.source for it in self.falls} - {"truth"}
        way = ", from fits that did not see it" * (sources != {"model"})
        if sources == {"out_of_bag"} and all(it.result.is_exact for it in self.view.series):
            way = ", from the trees that left it out of bag"
        notes = [f"Shapley values {self.subject.text}{way}.", *self.subject.notes]
        is_unchosen = not (self.view.scene.selection or self.view.settings.row)
        if is_unchosen and self.dataset.is_table and self.view.look.live:
            notes.append("Click any row.")
        if any(it.found.interval == () for it in self.falls):
            notes.append("Too few other rows are scored to give an interval.")
        return " ".join(notes)


def _amount(value: float, like: float, scale: Scale) -> str:
    """With the decimals that suit an axis as long as `like`."""
    return (
        short(100 * value, min(100 * like, 99)) + "%"
        if scale == "probability"
        else short(value, like)
    )


PANEL = Panel(
    _study, lambda view: _Drawing(view).figure(), Explanation.numbers, EXPLAIN_KEYS, _truths
)
