"""Out-of-bag, test and training error against the number of trees."""

from typing import Any, Literal

import numpy as np

from engine.arrays import Floats
from engine.panels.oob.settings import OobSettings
from engine.plotting.common import error_name
from engine.plotting.marks import Axis, Band, Dash, Figure, Key, Line, Mark, Plot, Subplots
from engine.rounding import round_up
from engine.runtime.panel import Instance, Panel, Series, View
from engine.scene.models import Model, member_word
from engine.stats.error_curve import CURVE_KEYS, ErrorCurve
from engine.stats.staged import Reseeded, StagedFit, StagedResults
from engine.wording import counted

_STYLES: dict[str, tuple[str, Dash, float]] = {
    "train_error": ("training", "dotted", 1.3),
    "test_error": ("test", "dashed", 1.5),
    "oob_error": ("out of bag", "solid", 2.2),
}
_SEED_OPACITY = 0.45
_MOST_SEED_POINTS = 400


def _reseeded(panel: Instance[OobSettings], model: Model) -> Reseeded:
    return Reseeded(StagedFit(panel.dataset, model, panel.scene.seed), panel.settings.seeds - 1)


def _extras(panel: Instance[OobSettings]) -> list[Reseeded]:
    several = panel.settings.seeds > 1
    return [_reseeded(panel, model) for model in panel.scene.models if several and not model.hidden]


def _curve(result: StagedResults) -> ErrorCurve:
    assert result.curve is not None
    return result.curve


def _numbers(result: StagedResults) -> dict[str, Any]:
    return _curve(result).numbers()


class _Drawing:
    def __init__(self, view: View[OobSettings, StagedResults]) -> None:
        self.view, self.theme, self.dataset = view, view.look.theme, view.dataset
        self.settings = view.settings
        self.curves = [_curve(one.result) for one in view.series]
        wanted = {"train_error": self.settings.train, "test_error": self.settings.test}
        wanted["oob_error"] = self.settings.out_of_bag
        self.kinds = [kind for kind in _STYLES if wanted[kind]]
        sizes = [one.model.size for one in view.series]
        words = {member_word(one.model) for one in view.series if one.model.size > 1}
        self.members = "members" if len(words) > 1 else f"{min(words, default='tree')}s"
        self.most = max(2, *sizes, *(len(curve.trees) for curve in self.curves))

    def figure(self) -> Figure:
        marks: list[Mark] = []
        keys = [Key(one.name, one.colour, "fill") for one in self.view.series]
        for kind in reversed(self.kinds):
            if any(np.isfinite(getattr(curve, kind)).any() for curve in self.curves):
                keys.append(Key(_STYLES[kind][0], self.theme.ink, _STYLES[kind][1]))
        if np.isfinite(floor := self.curves[0].noise_floor):
            level = self._measured(np.full(2, floor), "test_error", self.curves[0])
            edge = np.full(2, 1.0 if self.settings.measure == "score" else 0.0)
            marks.append(Band(self._ends(), edge, level, self.theme.muted, 0.13))
            marks.append(Line(self._ends(), level, self.theme.muted, 0.6, label="noise floor"))
            keys.append(Key("noise floor", self.theme.muted, "fill", 0.25))
        pairs = list(zip(self.view.series, self.curves, strict=True))
        if seeds := [mark for one, curve in pairs for mark in self._seeds(one, curve)]:
            marks += seeds
            others, colour = counted(self.settings.seeds - 1, "other seed"), pairs[0][0].colour
            keys.append(Key(others, colour, "solid", _SEED_OPACITY))
            keys.append(Key("their range", colour, "fill", 0.2))
        marks += [mark for one, curve in pairs for mark in self._lines(one, curve)]
        if lone := self._one_tree():
            marks += lone
            keys.append(Key(f"one of its {self.members}", self.theme.muted, "solid", 0.6))
        is_log = self.settings.log_trees
        x_axis = Axis(1.0, self.most, self.members, "log" if is_log else "whole", follows=True)
        notes = dict.fromkeys(note for curve in self.curves for note in curve.notes)
        plot = Plot("curve", x_axis, self._y_axis(), tuple(marks))
        return Figure(Subplots(((plot,),)), tuple(keys), note=" ".join(notes))

    def _ends(self) -> Floats:
        return np.array([1.0, self.most])

    def _measured(self, errors: Floats, kind: str, curve: ErrorCurve) -> Floats:
        if self.settings.measure == "error":
            return errors
        variance = curve.test_variance if kind == "test_error" else curve.train_variance
        return 1.0 - errors / (1.0 if self.dataset.classes else variance or np.nan)

    def _lines(self, one: Series[StagedResults], curve: ErrorCurve) -> list[Mark]:
        marks: list[Mark] = []
        single = len(curve.trees) == 1 and one.model.size == 1
        for kind in self.kinds:
            (name, dash, width), x = _STYLES[kind], curve.trees.astype(float)
            values = self._measured(getattr(curve, kind), kind, curve)
            if single:
                x, values = self._ends(), values.repeat(2)
            if np.isfinite(values).any():
                marks.append(Line(x, values, one.colour, width, dash, label=f"{one.name}, {name}"))
        return marks

    def _seeds(self, one: Series[StagedResults], curve: ErrorCurve) -> list[Mark]:
        """The other seeds' curves, each with its own dips, on the range of them all."""
        others = self.view.extra(_reseeded(self.view, one.model))
        if not others or len(curve.trees) < 2:
            return []
        kind = "oob_error" if np.isfinite(curve.oob_error).any() else "test_error"
        errors = np.array([getattr(run, kind)[: len(curve.trees)] for run in (curve, *others)])
        values = self._measured(errors, kind, curve)
        label = f"{one.name}, {len(errors)} seeds"
        x = curve.trees.astype(float)
        # Curves grow smooth as trees are added, so ever fewer of the later sizes are needed.
        some = np.unique(np.geomspace(1, len(x), _MOST_SEED_POINTS).round().astype(int)) - 1
        parted = np.column_stack([values[1:, some], np.full(len(others), np.nan)])
        along = np.tile(np.append(x[some], np.nan), len(others))
        return [
            Band(x, values.min(0), values.max(0), one.colour, 0.12, label),
            Line(along, parted.ravel(), one.colour, 0.7, opacity=_SEED_OPACITY),
        ]

    def _one_tree(self) -> list[Mark]:
        """A lone tree for reference, unless the scene has a tree of its own to compare with."""
        if any(one.model.kind == "tree" for one in self.view.series):
            return []
        kind = "test_error" if len(self.dataset.test.y) else "oob_error"
        marks: list[Mark] = []
        for one, curve in zip(self.view.series, self.curves, strict=True):
            if np.isfinite(curve.one_member):
                level = self._measured(np.full(2, curve.one_member), kind, curve)
                colour = self.theme.muted if len(self.curves) == 1 else one.colour
                label = f"{one.name}, one of its {self.members}"
                marks.append(Line(self._ends(), level, colour, 1.0, opacity=0.6, label=label))
        return marks

    def _y_axis(self) -> Axis:
        """Tall enough for where the curves settle; their wild first steps may leave the plot."""
        levels = [0.0]
        for curve in self.curves:
            settled = len(curve.trees) // 30
            levels += [curve.one_member, curve.noise_floor]
            for kind in _STYLES:
                errors = getattr(curve, kind)
                levels += [errors[min(settled + 2, len(errors) - 1)], errors[-1]]
        top = round_up(1.12 * np.nanmax(levels))
        classes = bool(self.dataset.classes)
        top = min(top, 1.0) if classes else top
        unit: Literal["percent", "number"] = "percent" if classes else "number"
        if self.settings.measure == "error":
            return Axis(-0.02 * top, top, error_name(self.dataset), unit, grid=True)
        depth = top if classes else round_up(top / (self.curves[0].train_variance or 1.0))
        return Axis(
            1.0 - depth, 1.0 + 0.02 * depth, "accuracy" if classes else "R²", unit, grid=True
        )


PANEL = Panel(StagedFit.of, lambda view: _Drawing(view).figure(), _numbers, CURVE_KEYS, _extras)
