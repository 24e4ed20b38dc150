"""The tuning panel's table, and the words and clicks that it shares with the plots."""

from typing import NamedTuple

import numpy as np

from engine.figures.common import short
from engine.figures.marks import Axis, Bars, Extent, Line, Mark, Plot, Points, Spot, Text
from engine.figures.panel import Series, View
from engine.studies.tuning import Trial, Trials

LINE_EMS = 1.45
_PARTS = ("Training", "Validation", "Test")


def value_text(value: object) -> str:
    """As it would be typed, so that a share keeps its point."""
    if isinstance(value, float):
        return repr(value).replace("e-0", "e-")
    return f"{value:,}" if isinstance(value, int) else str(value).lower()


class _Row(NamedTuple):
    label: str
    values: tuple[object, ...]
    errors: tuple[float, float, float]
    """Training, validation and test."""
    trial: int | None
    in_use: bool


class Searched:
    """One model's trials, beside the settings that the model has now."""

    def __init__(self, series: Series[Trials], view: View[Trials]) -> None:
        self.series, self.trials = series, series.result
        self._classes = bool(view.dataset.classes)
        folds = self.trials.folds
        self._verdict = view.extra(
            Trial(view.dataset, series.model, view.scene.seed, folds, series.index)
        )
        self._now = tuple(getattr(series.model, span.name) for span in self.trials.ranges)
        # Compared as text, since 1 is a count and 1.0 a share.
        now = repr(self._now)
        self.in_use = [at for at in self.trials.ranking if repr(self.trials.values[at]) == now]
        now_error = self._verdict.validation_error if self._verdict else np.nan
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

    def settings_text(self, values: tuple[object, ...]) -> str:
        pairs = zip(self.trials.ranges, values, strict=True)
        return ", ".join(f"{span.label} {value_text(value)}" for span, value in pairs)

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
        trials, verdict = self.trials, self._verdict
        tested = verdict.test_error if verdict else np.nan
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
            (verdict.train_error, verdict.validation_error, tested) if verdict else (np.nan,) * 3
        )
        label = str(trials.ranking.index(self.in_use[0]) + 1) if self.in_use else ""
        return [*rows[: count - 1], _Row(label, self._now, errors, None, True)]


def table(
    searches: list[Searched], count: int, room: float, view: View[Trials]
) -> tuple[Plot, float]:
    """Up to `count` rows for each model within `room` ems, and the height that they take."""
    theme, width = view.look.theme, max(view.look.width - 6, 10.0)
    rows = [(search, row) for search in searches for row in search.rows(count)]
    rows = rows[: max(1, int(room / LINE_EMS) - 2)]
    measures = ["error"] if view.dataset.classes else ["RMSE", "R²"] if width >= 40 else ["RMSE"]
    texts = [search.error_text(error) for search, row in rows for error in row.errors]
    widths = [max(3.4 if len(measures) > 1 else 5.2, 1 + 0.52 * max(map(len, texts))), 3.2]
    group = sum(widths[: len(measures)]) + 0.6 * (len(measures) > 1)
    numbers_start = width - len(_PARTS) * group
    names = min(0.55 * max(len(search.series.name) for search in searches) + 0.8, 0.2 * width)

    def right_edge(part: int, measure: int) -> float:
        return numbers_start + (part + 1) * group - sum(widths[measure + 1 : len(measures)]) - 0.3

    marks: list[Mark] = []
    for part, title in enumerate(_PARTS):
        marks.append(
            Text(right_edge(part, len(measures)), 1.45, title, theme.ink, (1, 0.5), bold=True)
        )
        marks += [
            Text(right_edge(part, at), 0.5, name, theme.muted, (1, 0.5), 8)
            for at, name in enumerate(measures)
        ]
    spots = []
    for line, (search, row) in enumerate(rows):
        y, first = -line - 0.5, line == 0 or rows[line - 1][0] is not search
        if row.in_use:
            middle = np.array([y])
            left, right = np.array([[names - 0.2], [width]])
            marks.append(Bars(left, right, middle - 0.5, middle + 0.5, theme.accent, opacity=0.14))
            marks.append(Points(left + 0.6, middle, theme.accent, 6.0, "diamond"))
        if first:
            marks.append(Line(np.array([0, width]), np.full(2, -float(line)), theme.muted, 0.5))
            name = search.series
            marks.append(Text(0, y, name.name, name.colour, (0, 0.5), bold=True, fit=names - 0.4))
        marks.append(Text(names + 2.2, y, row.label, theme.muted, (1, 0.5)))
        words, fit = search.settings_text(row.values), numbers_start - names - 2.8
        if 0.5 * len(words) > fit:
            words = ", ".join(map(value_text, row.values))
        marks.append(Text(names + 2.8, y, words, theme.ink, (0, 0.5), fit=max(fit, 0.5)))
        for part, (title, error) in enumerate(zip(_PARTS, row.errors, strict=True)):
            cells = [search.error_text(error), search.score_text(error, title)][: len(measures)]
            marks += [
                Text(right_edge(part, at), y, cell, theme.ink, (1, 0.5), bold=title == "Test")
                for at, cell in enumerate(cells)
            ]
        extent = (0.0, width, y - 0.5, y + 0.5)
        if row.trial is None:
            spots.append(Spot(extent, f"{search.settings_text(row.values)}\nIn use"))
        else:
            spots.append(search.spot(row.trial, extent))
    axes = Axis(0.0, width, follows=True), Axis(-len(rows), 2.0, follows=True)
    plot = Plot("table", *axes, tuple(marks), framed=False, spots=tuple(spots))
    return plot, (len(rows) + 2) * LINE_EMS
