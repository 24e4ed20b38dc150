"""The errors panel: each model on rows that it never saw, and how the models compare."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.data.dataset import RARE
from engine.learners.adapted.encoding import pooling_notes
from engine.panels.errors.class_plots import ClassPlots
from engine.panels.errors.class_study import ClassErrors, ClassStudy
from engine.panels.errors.number_plots import NumberPlots
from engine.panels.errors.number_study import NumberErrors, NumberStudy
from engine.panels.errors.scoring import difference
from engine.panels.errors.settings import ErrorsSettings
from engine.plotting.common import one_bar
from engine.plotting.marks import Axis, Figure, Key, Line, Mark, Plot, Subplots, Text
from engine.runtime.panel import Instance, Panel, View
from engine.scene.models import Model
from engine.stats.full_error import unskilled_notes
from engine.wording import counted, short

Errors = NumberErrors | ClassErrors

_KEYS = (
    *("scored_rows", "full_error", "full_error_se", "no_skill_error"),
    *("behind_best", "behind_best_se", "rmse", "r2", "interval_coverage", "spread_coverage"),
    *("classes", "confusion", "accuracy", "no_skill_accuracy", "auc", "log_loss"),
    *("class", "recall", "precision", "average_precision"),
)
_NOTE_HEIGHT, _BAR_HEIGHT, _BARS_TITLE = 3.0, 1.4, 2.5
_LEAST_PLOTS_HEIGHT = 28.0
"""In ems. With less left for the plots, the bars give way and the note speaks for them."""


def _study(panel: Instance[ErrorsSettings], model: Model) -> NumberStudy | ClassStudy:
    dataset, settings, seed = panel.dataset, panel.settings, panel.scene.seed
    if not dataset.classes:
        return NumberStudy(dataset, model, seed, settings.spread)
    label = panel.channel()
    if dataset.is_table and dataset.outputs == 2 and not settings.shown_class:
        label = int(np.mean(dataset.train.y == 0) >= RARE)
    return ClassStudy(dataset, model, seed, label)


def _further(settings: ErrorsSettings, result: Errors, shown: Sequence[Errors]) -> dict[str, Any]:
    best = min((it.scored for it in shown), key=lambda scored: scored.full.value)
    gap = difference(result.scored, best)
    decided = result.numbers_at(settings.threshold) if isinstance(result, ClassErrors) else {}
    return decided | {"behind_best": gap.value, "behind_best_se": gap.se}


class _Drawing:
    def __init__(self, view: View[ErrorsSettings, Any]) -> None:
        # Models are compared on the same rows or not at all.
        whole = [one for one in view.series if not one.result.scored.is_first_look]
        self.awaited = [
            one.name for one in view.series if whole and one.result.scored.is_first_look
        ]
        view = replace(view, series=whole) if whole else view
        self.view, self.theme, self.dataset = view, view.look.theme, view.dataset
        self.ranked = sorted(view.series, key=lambda one: one.result.scored.full.value)
        self.best = self.ranked[0].result.scored
        self.measure = "Brier score" if self.dataset.classes else "RMSE"
        self.references = {"no skill": self.best.shown(self.best.full.no_skill)}
        if self.dataset.truth and view.settings.truth:
            if self.dataset.classes:
                self.references["truth"] = self.ranked[0].result.true_error
            else:
                self.references["noise floor"] = math.sqrt(self.dataset.noise_floor)

    def figure(self) -> Figure:
        view, height = self.view, self.view.look.height - _NOTE_HEIGHT
        bars = _BAR_HEIGHT * (len(view.series) + len(self.references))
        is_first_look = self.best.is_first_look
        has_bars = height - bars - _BARS_TITLE >= _LEAST_PLOTS_HEIGHT and not is_first_look
        height -= has_bars * (bars + _BARS_TITLE)
        plots = (ClassPlots if self.dataset.classes else NumberPlots)(view, height)
        layout, rankings = plots.layout(), {it.name: it.result.scored.ranking for it in view.series}
        notes = unskilled_notes(rankings, self.dataset)
        notes += () if is_first_look else self._verdict()
        for one in view.series:
            notes += pooling_notes(self.dataset, one.model, one.name)
        if has_bars:
            layout = Subplots(((layout,), (self._bars(),)), heights=(height - 5, bars))
        elif not self.dataset.classes:
            levels = (f"{name} {short(value)}" for name, value in self.references.items())
            notes.append(f"RMSE: {', '.join(levels)}.")
        if unscored := len(self.dataset.row_numbers) - len(self.best.places):
            notes.append(f"Not scored: the earliest {counted(unscored, 'row')}.")
        if is_first_look:
            rows = counted(len(self.best.places), "held-out row")
            notes = [f"A first look at {rows}, while fitting goes on."]
        notes += [f"{name} is still being fitted." for name in self.awaited]
        # Only a confusion matrix by itself leaves its models unnamed.
        # Names in a model's colour say nothing of its symbol or hatching.
        is_patterned = view.look.theme.is_grey and view.dataset.classes
        is_bare = is_patterned or [plot.key for plot in layout.plots()] == ["confusion"]
        is_named = not is_bare or len(view.series) == 1
        legend = () if is_named else tuple(Key(it.name, it.colour, "fill") for it in view.series)
        return Figure(layout, legend, note=" ".join(notes + plots.notes()))

    def _verdict(self) -> Iterator[str]:
        """The best model against the next."""
        for second in self.ranked[1:2]:
            best, gap = self.ranked[0].name, difference(second.result.scored, self.best)
            size = f"{self.measure} lower by {self._gap_text(*gap)}"
            if gap.value == gap.se == 0:
                yield f"{best} and {second.name} make the same errors."
            elif math.isnan(gap.se):  # That is no sign of a tie.
                yield f"{best} does better than {second.name} on these rows: {size}."
            elif gap.value > 2 * gap.se:
                yield f"{best} beats {second.name}: {size}."
            else:
                yield f"{best} does not clearly beat {second.name}: {size}."

    def _gap_text(self, value: float, se: float) -> str:
        if math.isnan(se):
            why = "it drifts" if self.dataset.split == "time" else "too few rows"
            return f"{short(value)} (no interval: {why})"
        low, middle, high = (short(value + it * se, max(value, 2 * se)) for it in (-2, 0, 2))
        return f"{middle} (95% interval {low} to {high})"

    def _bars(self) -> Plot:
        """Each model's score with its interval, and how far it is behind the best."""
        bars = []
        for one in self.ranked:
            scored = one.result.scored
            value, gap = scored.shown(scored.full.value), difference(scored, self.best)
            behind = f"   behind by {self._gap_text(*gap)}" * (scored is not self.best)
            bars.append((one.name, value, 2 * scored.slope * scored.full.se, one.colour, behind))
        bars += [(name, it, np.nan, self.theme.muted, "") for name, it in self.references.items()]
        marks, ink, longest = list[Mark](), self.theme.ink, 0.0
        for place, (_, value, reach, colour, behind) in enumerate(bars):
            ends, end = value + np.array([-reach, reach]), np.fmax(value + reach, value)
            marks += [
                one_bar(
                    (0, value, -place - 0.34, -place + 0.34), colour, 0.35 + 0.4 * (reach >= 0)
                ),
                Line(ends, np.full(2, -place), ink, 1.2),
                Text(end, -place, short(value) + behind, ink, (0, 0.5), offset=(5, 0)),
            ]
            words = 0.5 * len(short(value) + behind) + 1
            longest = max(longest, end / max(1 - words / max(self.view.look.width - 9, 1), 0.15))
        names = tuple((-place, bar[0]) for place, bar in enumerate(bars))
        across = Axis(0, longest or 1.0, ticks=(), follows=True, quantity=self.measure)
        up = Axis(0.5 - len(bars), 0.5, ticks=names, follows=True)
        title = f"{self.measure} on {counted(len(self.best.places), 'unseen row')}"
        return Plot("scores", across, up, tuple(marks), subtitle=f"{title}, with 95% intervals")


PANEL = Panel(
    _study,
    lambda view: _Drawing(view).figure(),
    lambda result: dict.fromkeys(_KEYS) | result.numbers(),
    _KEYS,
    further=_further,
)
