"""The tuning panel's table, and the words and clicks that it shares with the plots."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.panels.tuning.settings import TuningSettings
from engine.panels.tuning.study import Evaluation, SearchResult
from engine.plotting.common import one_bar
from engine.plotting.marks import Axis, Extent, Line, Mark, Plot, Points, Spot, Text
from engine.runtime.panel import Series, View
from engine.stats.scores import R2, RMSE, Measure, measure_for
from engine.wording import setting_text

TuningView = View[TuningSettings, SearchResult]

LINE_EMS = 1.45
_LETTER_EMS = 0.42
_RANK_EMS = 2.6
_PARTS = ("Training", "Validation", "Test")
_HEADINGS = {"mse": "MSE", "error": "error", "brier": "Brier", "balanced_error": "balanced"}


def one_word(label: str) -> str:
    word = label.removeprefix("Learning ").split()[0]
    return word.lower() if len(word) > 1 else word


class _Row(NamedTuple):
    label: str
    values: tuple[object, ...]
    errors: tuple[float, ...]
    """Training, validation and test."""
    trial: int | None
    in_use: bool


class ModelSearch:
    """One model's trials, beside the settings that the model has now."""

    def __init__(self, series: Series[SearchResult], view: TuningView) -> None:
        self.series, self.trials = series, series.result
        is_plain = view.settings.measure not in ("mse", "score") and not view.dataset.classes
        self.measure = RMSE if is_plain else measure_for(view.settings.measure, view.dataset)
        evaluation = Evaluation.of(view, series.model, self.trials.folds, series.index)
        self._current = view.extra(evaluation)
        self._now = tuple(getattr(series.model, span.name) for span in self.trials.ranges)
        # Compared as text, since 1 is a count and 1.0 a share.
        now = repr(self._now)
        self.in_use = [at for at in self.trials.ranking if repr(self.trials.values[at]) == now]
        now_loss = self._current.losses[1] if self._current else np.nan
        losses = np.append(self.trials.losses[1], [now_loss, self.trials.baselines[1]])
        plotted = self.measure.shown(losses, self.trials.variance)
        plotted = plotted * (100 if self.measure.is_percent else 1)
        self.errors, (self.error_in_use, self.baseline) = plotted[:-2], plotted[-2:]

    @property
    def is_unbeaten(self) -> bool:
        """Whether the settings in use do better than every trial."""
        ranking, current = self.trials.ranking, self._current
        is_over = np.isfinite(self.trials.best.error)
        if not (is_over and current) or self.in_use:
            return False
        return bool(current.losses[1] < self.trials.losses[1, ranking[0]])

    @property
    def scheme(self) -> str:
        folds = self.trials.folds
        return f"{f'{folds}-fold validation' if folds else 'out-of-bag'} {self.measure.label}"

    def error_text(self, loss: float, part: str = "", measure: Measure | None = None) -> str:
        """R² is against the variance of the rows that were scored."""
        variance = self.trials.test_variance if part == "Test" else self.trials.variance
        return (measure or self.measure).text(loss, variance) if np.isfinite(loss) else ""

    def settings_text(self, values: tuple[object, ...], brief: bool = False) -> str:
        labels = [one_word(span.label) if brief else span.label for span in self.trials.ranges]
        return ", ".join(f"{a} {setting_text(b)}" for a, b in zip(labels, values, strict=True))

    def spot(self, trial: int, extent: Extent) -> Spot:
        trials, measure = self.trials, self.measure.label
        lines = [
            self.settings_text(trials.values[trial]),
            f"training {measure} {self.error_text(trials.losses[0, trial])}",
            f"validation {measure} {self.error_text(trials.losses[1, trial])}",
            "In use" if trial in self.in_use else "Click to adopt",
        ]
        owner = f"models.{self.series.index}"
        changes = {f"{owner}.{name}": value for name, value in trials.settings(trial).items()}
        return Spot(extent, "\n".join(lines), changes)

    def rows(self, count: int) -> list[_Row]:
        """The best trials, and the model as it stands if it is not among them."""
        trials, current = self.trials, self._current
        tested = current.tested.loss.value if current else np.nan
        shown = trials.ranking[:count]
        rows = []
        for rank, trial in enumerate(shown, 1):
            used = trial in self.in_use
            test = tested if used else trials.best.loss.value if rank == 1 else np.nan
            errors = *trials.losses[:, trial], test
            rows.append(_Row(str(rank), trials.values[trial], errors, trial, used))
        if any(row.in_use for row in rows):
            return rows
        errors = (*current.losses, tested) if current else (np.nan,) * 3
        label = str(trials.ranking.index(self.in_use[0]) + 1) if self.in_use else ""
        return [*rows[: count - 1], _Row(label, self._now, errors, None, True)]


class Leaderboard:
    """Up to `count` rows for each model, within `size` ems. When narrow, it sheds columns."""

    def __init__(
        self, searches: list[ModelSearch], count: int, size: tuple[float, float], view: TuningView
    ) -> None:
        self._theme, self._width = view.look.theme, max(size[0], 10.0)
        rows = [(search, row) for search in searches for row in search.rows(count)]
        self._rows = rows[: max(1, int(size[1] / LINE_EMS) - 2)]
        self.height = (len(self._rows) + 2) * LINE_EMS
        names = max(len(search.series.name) for search in searches)
        self._names = min(0.5 * names + 1.2, 0.16 * self._width)
        digits = max(len(search.error_text(error)) for search, row in rows for error in row.errors)
        # From the fullest table to the barest: parts, measures, and whether settings are brief.
        first = searches[0].measure
        measures = (first,) if view.dataset.classes or first is R2 else (first, R2)
        forms = [
            (_PARTS, measures, False),
            (_PARTS, measures, True),
            (_PARTS, measures[:1], True),
            (_PARTS[1:], measures[:1], True),
        ]
        for form in forms:
            self._parts, self._measures, self._brief = form
            self._group = max(5.1, 1 + 0.5 * digits + 2.9 * (len(self._measures) - 1))
            self._room = self._width - len(self._parts) * self._group - self._names - _RANK_EMS
            words = (search.settings_text(row.values, self._brief) for search, row in rows)
            if _LETTER_EMS * max(map(len, words)) <= self._room:
                break

    def plot(self) -> Plot:
        theme, marks, spots = self._theme, list[Mark](), []
        for part in self._parts:
            marks.append(self._cell(part, self._measures[-1], 1.45, part, theme.ink, bold=True))
            marks += [
                self._cell(part, it, 0.5, _HEADINGS.get(it.name, it.label), theme.muted)
                for it in self._measures
            ]
        for line, (search, row) in enumerate(self._rows):
            y, series = -line - 0.5, search.series
            if line == 0 or self._rows[line - 1][0] is not search:
                rule = Line(np.array([0, self._width]), np.full(2, y + 0.5), theme.muted, 0.5)
                name = Text(0, y, series.name, series.colour, (0, 0.5), bold=True)
                marks += [rule, replace(name, fit=self._names - 0.3)]
            marks += self._row(search, row, y)
            extent = (0.0, self._width, y - 0.5, y + 0.5)
            if row.trial is None:
                spots.append(Spot(extent, f"{search.settings_text(row.values)}\nIn use"))
            else:
                spots.append(search.spot(row.trial, extent))
        axes = Axis(0.0, self._width, follows=True), Axis(-len(self._rows), 2.0, follows=True)
        return Plot("table", *axes, tuple(marks), framed=False, spots=tuple(spots))

    def _row(self, search: ModelSearch, row: _Row, y: float) -> Iterator[Mark]:
        theme, start = self._theme, self._names + _RANK_EMS
        if row.in_use:
            yield one_bar((self._names - 0.2, self._width, y - 0.5, y + 0.5), theme.accent, 0.14)
            yield Points(np.array([self._names + 0.4]), np.array([y]), theme.accent, 6.0, "diamond")
        yield Text(start - 0.5, y, row.label, theme.muted, (1, 0.5))
        words = search.settings_text(row.values, self._brief)
        yield Text(start, y, words, theme.ink, (0, 0.5), fit=max(self._room + 1, 0.5))
        for part in self._parts:
            error = row.errors[_PARTS.index(part)]
            for measure in self._measures:
                text = search.error_text(error, part, measure)
                yield self._cell(part, measure, y, text, theme.ink, bold=part == "Test")

    def _cell(
        self, part: str, measure: Measure, y: float, text: str, colour: str, bold: bool = False
    ) -> Text:
        after = self._group * self._parts[::-1].index(part)
        after += 2.6 * self._measures[::-1].index(measure)
        return Text(self._width - 0.3 - after, y, text, colour, (1, 0.5), bold=bold)
