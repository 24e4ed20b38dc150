"""The tuning panel's table, and the words and clicks that it shares with the plots."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.panels.tuning.settings import TuningSettings
from engine.panels.tuning.study import Evaluation, SearchResult
from engine.plotting.common import one_bar
from engine.plotting.marks import Axis, Extent, Line, Mark, Plot, Points, Spot, Text
from engine.runtime.panel import Series, View
from engine.wording import setting_text, short

LINE_EMS = 1.45
_LETTER_EMS = 0.42
_RANK_EMS = 2.6
_PARTS = ("Training", "Validation", "Test")


def one_word(label: str) -> str:
    word = label.removeprefix("Learning ").split()[0]
    return word.lower() if len(word) > 1 else word


class _Row(NamedTuple):
    label: str
    values: tuple[object, ...]
    errors: tuple[float, float, float]
    """Training, validation and test."""
    trial: int | None
    in_use: bool


class ModelSearch:
    """One model's trials, beside the settings that the model has now."""

    def __init__(
        self, series: Series[SearchResult], view: View[TuningSettings, SearchResult]
    ) -> None:
        self.series, self.trials = series, series.result
        self._classes = bool(view.dataset.classes)
        folds = self.trials.folds
        self._current = view.extra(
            Evaluation(view.dataset, series.model, view.scene.seed, folds, series.index)
        )
        self._now = tuple(getattr(series.model, span.name) for span in self.trials.ranges)
        # Compared as text, since 1 is a count and 1.0 a share.
        now = repr(self._now)
        self.in_use = [at for at in self.trials.ranking if repr(self.trials.values[at]) == now]
        now_error = self._current.validation_error if self._current else np.nan
        errors = np.append(self.trials.validation_error, now_error)
        plotted = 100 * errors if self._classes else np.sqrt(errors)
        self.errors, self.error_in_use = plotted[:-1], float(plotted[-1])
        self._measure = "error rate" if self._classes else "RMSE"

    @property
    def scheme(self) -> str:
        folds = self.trials.folds
        return f"{f'{folds}-fold validation' if folds else 'out-of-bag'} {self._measure}"

    def error_text(self, error: float) -> str:
        if not np.isfinite(error):
            return ""
        return f"{error:.1%}" if self._classes else short(error**0.5)

    def score_text(self, error: float, part: str) -> str:
        """R², against the variance of the rows that were scored."""
        split = self.trials.split
        variance = split.test_variance if part == "Test" else split.variance
        if not np.isfinite(error):
            return ""
        return short(1 - error / variance, like=1.0) if variance else "–"

    def settings_text(self, values: tuple[object, ...], brief: bool = False) -> str:
        labels = [one_word(span.label) if brief else span.label for span in self.trials.ranges]
        return ", ".join(f"{a} {setting_text(b)}" for a, b in zip(labels, values, strict=True))

    def spot(self, trial: int, extent: Extent) -> Spot:
        trials, measure = self.trials, self._measure
        lines = [
            self.settings_text(trials.values[trial]),
            f"training {measure} {self.error_text(trials.train_error[trial])}",
            f"validation {measure} {self.error_text(trials.validation_error[trial])}",
            "In use" if trial in self.in_use else "Click to adopt",
        ]
        owner = f"models.{self.series.index}"
        changes = {f"{owner}.{name}": value for name, value in trials.settings(trial).items()}
        return Spot(extent, "\n".join(lines), changes)

    def rows(self, count: int) -> list[_Row]:
        """The best trials, and the model as it stands if it is not among them."""
        trials, current = self.trials, self._current
        tested = current.test_error if current else np.nan
        shown = trials.ranking[:count]
        rows = []
        for rank, trial in enumerate(shown, 1):
            used = trial in self.in_use
            test = tested if used else trials.best_test_error if rank == 1 else np.nan
            errors = trials.train_error[trial], trials.validation_error[trial], test
            rows.append(_Row(str(rank), trials.values[trial], errors, trial, used))
        if any(row.in_use for row in rows):
            return rows
        errors = (
            (current.train_error, current.validation_error, tested) if current else (np.nan,) * 3
        )
        label = str(trials.ranking.index(self.in_use[0]) + 1) if self.in_use else ""
        return [*rows[: count - 1], _Row(label, self._now, errors, None, True)]


class Leaderboard:
    """Up to `count` rows for each model, within `size` ems. When narrow, it sheds columns."""

    def __init__(
        self,
        searches: list[ModelSearch],
        count: int,
        size: tuple[float, float],
        view: View[TuningSettings, SearchResult],
    ) -> None:
        self._theme, self._width = view.look.theme, max(size[0], 10.0)
        rows = [(search, row) for search in searches for row in search.rows(count)]
        self._rows = rows[: max(1, int(size[1] / LINE_EMS) - 2)]
        self.height = (len(self._rows) + 2) * LINE_EMS
        names = max(len(search.series.name) for search in searches)
        self._names = min(0.5 * names + 0.5, 0.16 * self._width)
        digits = max(len(search.error_text(error)) for search, row in rows for error in row.errors)
        # From the fullest table to the barest: parts, measures, and whether settings are brief.
        measures = ("error",) if view.dataset.classes else ("RMSE", "R²")
        forms = [
            (_PARTS, measures, False),
            (_PARTS, measures, True),
            (_PARTS, measures[:1], True),
            (_PARTS[1:], measures[:1], True),
        ]
        for form in forms:
            self._parts, self._measures, self._brief = form
            self._group = max(4.7, 1 + 0.5 * digits + 2.9 * (len(self._measures) - 1))
            self._room = self._width - len(self._parts) * self._group - self._names - _RANK_EMS
            words = (search.settings_text(row.values, self._brief) for search, row in rows)
            if _LETTER_EMS * max(map(len, words)) <= self._room:
                break

    def plot(self) -> Plot:
        theme, marks, spots = self._theme, list[Mark](), []
        for part in self._parts:
            marks.append(self._cell(part, self._measures[-1], 1.45, part, theme.ink, bold=True))
            marks += [self._cell(part, name, 0.5, name, theme.muted) for name in self._measures]
        for line, (search, row) in enumerate(self._rows):
            y, series = -line - 0.5, search.series
            if line == 0 or self._rows[line - 1][0] is not search:
                marks += [
                    Line(np.array([0, self._width]), np.full(2, y + 0.5), theme.muted, 0.5),
                    Text(
                        0, y, series.name, series.colour, (0, 0.5), bold=True, fit=self._names - 0.3
                    ),
                ]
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
            texts = search.error_text(error), search.score_text(error, part)
            for measure, text in zip(self._measures, texts, strict=False):
                yield self._cell(part, measure, y, text, theme.ink, bold=part == "Test")

    def _cell(
        self, part: str, measure: str, y: float, text: str, colour: str, bold: bool = False
    ) -> Text:
        after = self._group * self._parts[::-1].index(part)
        after += 2.6 * self._measures[::-1].index(measure)
        return Text(self._width - 0.3 - after, y, text, colour, (1, 0.5), bold=bold)
