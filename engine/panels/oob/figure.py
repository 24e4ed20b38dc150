"""Out-of-bag, test and training error against the number of trees."""

import math
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset, once_a_dataset
from engine.panels.oob.settings import OobSettings
from engine.panels.oob.study import Reseeded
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
from engine.rounding import round_up
from engine.runtime.panel import Instance, Panel, Series, View
from engine.scene.models import Model, member_word
from engine.stats.error_curve import CURVE_KEYS, NO_BOOSTED_OOB, ErrorCurve, ErrorCurves, Scoring
from engine.stats.measures import Loss, baseline
from engine.stats.scores import (
    R2,
    further_measure,
    measure_for,
    measured_model,
    misfit_notes,
    skill_notes,
)
from engine.stats.staged import StagedFit, StagedResults
from engine.wording import counted

_KINDS: dict[str, tuple[str, Dash]] = {
    "train_error": ("training", "dotted"),
    "test_error": ("test", "dashed"),
    "oob_error": ("out of bag", "dashed"),
}
"""Each error's name, and its line unless it is the main one. The last has first claim to be."""
_SEED_OPACITY = 0.45
_MOST_SEED_POINTS = 400
_UNLIKE = 1.1
"""The ratio from which the training and the test rows each get a line of no skill."""
_ROOM_FOR_PEAKS, _ROOM_FOR_NO_SKILL = 1.8, 1.4
"""How much taller the axis may grow to take in the whole of the main curves, and the baseline."""
_LEAST_SPAN = 0.3
"""The axis may leave out the stretch next to a perfect score, but keeps this share of the way."""
_BAR_STEP = 0.025
"""The share of the width that each model's interval takes, past the end of the curves."""


def _scoring(settings: OobSettings, dataset: Dataset) -> Scoring:
    return Scoring(further_measure(settings.measure, dataset), settings.patience)


def _study(panel: Instance[OobSettings], model: Model) -> StagedFit:
    further = further_measure(panel.settings.measure, panel.dataset)
    return StagedFit.of(panel, measured_model(model, further))


def _reseeded(panel: Instance[OobSettings], model: Model) -> Reseeded:
    scoring = _scoring(panel.settings, panel.dataset)
    fit = StagedFit(
        panel.dataset, measured_model(model, scoring.further), panel.scene.seed, (scoring,)
    )
    return Reseeded(fit, panel.settings.seeds - 1)


def _extras(panel: Instance[OobSettings]) -> list[Reseeded]:
    several = panel.settings.seeds > 1
    return [_reseeded(panel, model) for model in panel.scene.models if several and not model.hidden]


def _curves(result: StagedResults) -> ErrorCurves:
    return result[Scoring]


def _numbers(result: StagedResults) -> dict[str, Any]:
    return _curves(result).numbers()


def _has(curve: ErrorCurve, kind: str) -> bool:
    """An error by folds stands in for that out of bag."""
    by_folds = kind == "oob_error" and np.isfinite(curve.folds_error)
    return bool(by_folds or np.isfinite(getattr(curve, kind)).any())


@once_a_dataset
def _training_baseline(dataset: Dataset, loss: Loss) -> float:
    return baseline(loss, dataset.train.y, dataset.train.y, dataset.outputs)


class _Drawing:
    def __init__(self, view: View[OobSettings, StagedResults]) -> None:
        self.view, self.theme, self.dataset = view, view.look.theme, view.dataset
        self.settings = view.settings
        self.measure = measure_for(self.settings.measure, self.dataset)
        self.results = [_curves(one.result) for one in view.series]
        self.curves = [result.shown for result in self.results]
        self.unseen = "test_error" if len(self.dataset.test.y) else "oob_error"
        wanted = {"train_error": self.settings.train, "test_error": self.settings.test}
        wanted["oob_error"] = self.settings.out_of_bag
        having = {kind: sum(_has(curve, kind) for curve in self.curves) for kind in _KINDS}
        self.kinds = [kind for kind in _KINDS if wanted[kind] and having[kind]]
        # Models are compared by an error on unseen rows that as many of them have as can be.
        unseen = [kind for kind in reversed(self.kinds) if kind != "train_error"]
        self.main = max(unseen, key=having.__getitem__, default="train_error")
        sizes = [one.model.size for one in view.series]
        words = {member_word(one.model) for one in view.series if one.model.size > 1}
        self.members = "members" if len(words) > 1 else f"{min(words, default='tree')}s"
        self.most = max(2, *sizes, *(int(curve.trees[-1]) for curve in self.curves))
        self.has_intervals = self.settings.test and any(it.test.high > 0 for it in self.curves)

    def figure(self) -> Figure:
        end = self._past_the_end(len(self.curves) + 1) if self.has_intervals else self.most
        scale: Literal["log", "whole"] = "log" if self.settings.log_trees else "whole"
        x_axis, y_axis = Axis(1.0, end, self.members, scale, follows=True), self._y_axis()
        marks: list[Mark] = []
        keys: list[Key] = []
        curve_keys = [Key(one.name, one.colour, "fill") for one in self.view.series]
        for kind in reversed(self.kinds):
            if any(np.isfinite(getattr(curve, kind)).any() for curve in self.curves):
                curve_keys.append(Key(_KINDS[kind][0], self.theme.ink, self._style(kind)[1]))
        if np.isfinite(floor := self.curves[0].noise_floor):
            level = self._measured(np.full(2, floor), "test_error")
            edge, across = np.full(2, float(self.measure.is_score)), np.array([1.0, end])
            marks.append(Band(across, edge, level, self.theme.muted, 0.13))
            name = "noise floor"
            marks.append(
                Line(across, level, self.theme.muted, 0.6, label=name, name=name * bool(floor))
            )
            curve_keys.append(Key(name, self.theme.muted, "fill", 0.25))
        pairs = list(zip(self.view.series, self.curves, strict=True))
        if seeds := [mark for one, curve in pairs for mark in self._seeds(one, curve)]:
            marks += seeds
            others, colour = counted(self.settings.seeds - 1, "other seed"), pairs[0][0].colour
            keys.append(Key(others, colour, "solid", _SEED_OPACITY))
            keys.append(Key("their range", colour, "fill", 0.2))
        marks += [mark for one, curve in pairs for mark in self._lines(one, curve)]
        if any(np.isfinite(curve.folds_error) for curve in self.curves):
            curve_keys.append(Key("whole model, by folds", self.theme.ink))
        if lone := self._one_tree():
            marks += lone
            curve_keys.append(Key(f"one of its {self.members}", self.theme.muted, "solid", 0.6))
        for line in self._baselines(x_axis, y_axis):
            marks.append(line)
            curve_keys.append(Key(line.name, line.colour, width=line.width))
        marks += self._early_stops()
        bars, spots = self._intervals() if self.has_intervals else ([], [])
        plot = Plot(
            "curve", x_axis, y_axis, (*marks, *bars), spots=tuple(spots), unbundled=self._each_seed
        )
        layout = Subplots(((plot,),))
        return Figure(layout, tuple(keys), note=self._note(), curve_keys=tuple(curve_keys))

    def _style(self, kind: str) -> tuple[float, Dash]:
        return (HEAVY, "solid") if kind == self.main else (1.4, _KINDS[kind][1])

    def _note(self) -> str:
        notes = misfit_notes(self.settings.measure, self.dataset)
        scores = {one.name: _curves(one.result).shown.unseen for one in self.view.series}
        notes += skill_notes(scores, self.measure, self.dataset)
        if self.has_intervals:
            rows = counted(len(self.dataset.test.y), "test row")
            notes.append(f"At the right, 95% intervals from {rows}.")
        if self._early_stops():
            error = "error rate" if self.dataset.classes else "squared error"
            notes.append(
                f"Early stop: no lower {error} in {counted(self.settings.patience or 0, 'tree')}. "
                "The test rows chose it, so their error there flatters."
            )
        if self.dataset.split == "time" and any(
            it.test.value > 0 and np.isnan(it.test.se) for it in self.curves
        ):
            notes.append("An error that drifts has no interval.")
        own = [note for result in self.results for note in result.notes]
        notes += [note for note in own if self.settings.out_of_bag or note != NO_BOOSTED_OOB]
        return " ".join(dict.fromkeys(notes))

    def _ends(self) -> Floats:
        return np.array([1.0, self.most])

    def _past_the_end(self, steps: float) -> float:
        share = 1 + _BAR_STEP * steps
        return self.most**share if self.settings.log_trees else 1 + (self.most - 1) * share

    def _variance(self, kind: str) -> float:
        first = self.results[0]
        return first.test_variance if kind == "test_error" else first.train_variance

    def _measured(self, errors: Floats, kind: str) -> Floats:
        return self.measure.shown(errors, self._variance(kind))

    def _baselines(self, x: Axis, y: Axis) -> Iterator[Line]:
        """A name has its value, as it may lie off the axis."""
        loss, across = self.curves[0].baseline_error, np.array([x.low, x.high])
        losses = {"no skill": loss}
        has_oob = any(np.isfinite(curve.oob_error[-1]) for curve in self.curves)
        has_both = has_oob and self.settings.out_of_bag and self.unseen == "test_error"
        if has_both and not self.dataset.truth and self.measure is not R2:
            # Out of bag is on other rows, which a wild target or a rare class can make harder.
            own = _training_baseline(self.dataset, self.measure.loss)
            is_near = y.low <= self.measure.shown(min(own, loss)) <= y.high
            if is_near and max(own, loss) > _UNLIKE * min(own, loss):
                losses = {"no skill, test": loss, "no skill, out of bag": own}
        variance = self._variance(self.unseen)
        for label, loss in losses.items():
            if np.isfinite(level := self.measure.shown(loss, variance)):
                name = f"{label}: {self.measure.text(loss, variance)}"
                yield Line(across, np.full(2, level), self.theme.muted, 1.0, label=label, name=name)

    def _early_stops(self) -> list[Mark]:
        marks: list[Mark] = []
        for one, result in zip(self.view.series, self.results, strict=True):
            if self.settings.test and (stop := result.early_stop):
                x, curve = np.array([float(stop)]), result.shown
                y = self._measured(np.interp(x, curve.trees, curve.test_error), "test_error")
                label = f"{one.name}, early stop"
                marks.append(Points(x, y, one.colour, 8.0, "diamond", self.theme.ink, label=label))
                # On the side of lower errors, where the curve has yet to go.
                words, aside = f"early stop: {stop:,}", 13 if self.measure.is_score else -13
                marks.append(
                    Text(stop, y[0], words, one.colour, offset=(0, aside), backing=self.theme.paper)
                )
        return marks

    def _intervals(self) -> tuple[list[Mark], list[Spot]]:
        """Of each model's last test error."""
        marks, spots, variance = list[Mark](), [], self._variance("test_error")
        for place, (one, curve) in enumerate(zip(self.view.series, self.curves, strict=True), 1):
            test, x = curve.test, self._past_the_end(place)
            y = self._measured(np.array([test.low, test.value, test.high]), "test_error")
            left, right = self._past_the_end(place - 0.3), self._past_the_end(place + 0.3)
            across = np.array([x, x, np.nan, left, right])
            marks.append(Line(across, y[[0, 2, 1, 1, 1]], one.colour, 1.5))
            words = f"{one.name}, test {self.measure.text(test.value, variance)}"
            if np.isfinite(y).all():
                words += f"\n95% interval {self.measure.interval_text(test, variance)}"
                spots.append(Spot((left, right, y.min(), y.max()), words))
        return marks, spots

    def _lines(self, one: Series[StagedResults], curve: ErrorCurve) -> list[Mark]:
        marks: list[Mark] = []
        single = len(curve.trees) == 1 and one.model.size == 1
        for kind in sorted(self.kinds, key=self.main.__eq__):
            x, values = curve.trees.astype(float), self._measured(getattr(curve, kind), kind)
            if single:
                x, values = self._ends(), values.repeat(2)
            if np.isfinite(values).any():
                label, style = f"{one.name}, {_KINDS[kind][0]}", self._style(kind)
                name = label if kind == self.main or len(self.curves) > 1 else _KINDS[kind][0]
                marks.append(Line(x, values, one.colour, *style, label=label, name=name))
        if np.isfinite(curve.folds_error):
            level = self._measured(np.full(2, curve.folds_error), "oob_error")
            name = f"{one.name}, by folds"
            marks.append(Line(self._ends(), level, one.colour, HEAVY, label=name, name=name))
        return marks

    def _by_seed(self, one: Series[StagedResults], curve: ErrorCurve) -> Floats:
        """(seeds, sizes), with the model's own first. It is empty if there are no others."""
        others = self.settings.seeds > 1 and self.view.extra(_reseeded(self.view, one.model))
        if not others or len(curve.trees) < 2:
            return np.empty(0)
        kind = "oob_error" if np.isfinite(curve.oob_error).any() else "test_error"
        runs = curve, *(other.shown for other in others)
        errors = np.array([getattr(run, kind)[: len(curve.trees)] for run in runs])
        return self._measured(errors, kind)

    def _each_seed(self) -> Iterator[Points]:
        for one, curve in zip(self.view.series, self.curves, strict=True):
            for number, y in enumerate(self._by_seed(one, curve)[1:], 2):
                yield Points(curve.trees.astype(float), y, one.colour, label=f"seed {number}")

    def _seeds(self, one: Series[StagedResults], curve: ErrorCurve) -> list[Mark]:
        """The other seeds' curves, each with its own dips, on the range of them all."""
        if not len(values := self._by_seed(one, curve)):
            return []
        others, label = values[1:], f"{one.name}, {len(values)} seeds"
        x = curve.trees.astype(float)
        # Curves grow smooth as trees are added, so ever fewer of the later sizes are needed.
        some = np.unique(np.geomspace(1, len(x), _MOST_SEED_POINTS).round().astype(int)) - 1
        parted = np.column_stack([others[:, some], np.full(len(others), np.nan)])
        along = np.tile(np.append(x[some], np.nan), len(others))
        return [
            Band(x, values.min(0), values.max(0), one.colour, 0.12, label),
            Line(along, parted.ravel(), one.colour, 0.7, opacity=_SEED_OPACITY),
        ]

    def _one_tree(self) -> list[Mark]:
        """A lone tree for reference, unless the scene has a tree of its own to compare with."""
        if any(one.model.kind == "tree" for one in self.view.series):
            return []
        marks: list[Mark] = []
        for one, curve in zip(self.view.series, self.curves, strict=True):
            if np.isfinite(curve.one_member):
                level = self._measured(np.full(2, curve.one_member), self.unseen)
                colour = self.theme.muted if len(self.curves) == 1 else one.colour
                label = f"{one.name}, one of its {self.members}"
                name = f"one {self.members[:-1]}"
                name = f"{one.name}, {name}" if len(self.curves) > 1 else name
                marks.append(Line(self._ends(), level, colour, 1.0, "solid", 0.6, label, name))
        return marks

    def _y_axis(self) -> Axis:
        """It spans where the curves settle; their wild first steps may leave the plot."""
        settled, peaks, measure = [self.curves[0].noise_floor], [], self.measure
        for curve in self.curves:
            early = min(curve.trees.searchsorted(curve.trees[-1] // 30 + 3), len(curve.trees) - 1)
            # Log loss is at its limit for any row on which the first few trees all agree wrongly.
            early = -1 if measure.loss == "log" else early
            settled += [curve.one_member, curve.folds_error]
            settled += [curve.test.low, curve.test.high] * self.has_intervals
            for errors in (getattr(curve, kind) for kind in self.kinds):
                settled += [errors[early], errors[-1], np.fmin.reduce(errors)]
            peaks.append(np.fmax.reduce(getattr(curve, self.main)))
        losses = [np.fmin.reduce(settled), np.fmax.reduce(settled), self.curves[0].baseline_error]
        # How far each is from a perfect score.
        away = abs(self._measured(np.fmax([*losses, *peaks], 0), self.unseen) - measure.is_score)
        best, worst, no_skill, *highest = np.nan_to_num(away)
        worst = max([worst, *(it for it in highest if it < _ROOM_FOR_PEAKS * worst)])
        worst = max(worst, no_skill * (no_skill < _ROOM_FOR_NO_SKILL * worst))
        step = round_up(worst) / 10
        far = step * (math.ceil(1.04 * worst / step) or 10)
        far = min(far, 1.0) if measure.is_percent or measure.loss == "ranking" else far
        near = min(best - 0.12 * (far - best), (1 - _LEAST_SPAN) * far)
        near = step / 2 * (2 * near // step) if near > 0.1 * far else -0.02 * far
        ends = (1.0 - far, 1.0 - near) if measure.is_score else (near, far)
        return Axis(*ends, measure.label, "percent" if measure.is_percent else "number", grid=True)


PANEL = Panel(_study, lambda view: _Drawing(view).figure(), _numbers, CURVE_KEYS, _extras, _scoring)
