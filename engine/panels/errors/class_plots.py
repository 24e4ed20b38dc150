"""One class's ROC, precision-recall and calibration curves, each with a threshold to drag."""

import functools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import RARE
from engine.panels.errors.class_study import ClassErrors, Curves
from engine.panels.errors.confusion import confusion_plot
from engine.panels.errors.settings import ClassView, ErrorsSettings
from engine.plotting.common import class_name, in_rows
from engine.plotting.marks import Axis, Handle, Line, Mark, Plot, Points, Subplots, Text
from engine.runtime.panel import View
from engine.scene.scene import Changes

_LEAST_WIDTH, _LEAST_HEIGHT = 15.0, 14.0
"""Of a plot with its text, in ems."""
_ROOM_FOR_WORDS = 18.0
_LABEL_STEP = 11.5
_LEAST_PROJECTED = 22.0
"""The least width on a slide, where the words inside a plot cannot be set smaller."""


class ClassPlots:
    def __init__(self, view: View[ErrorsSettings, ClassErrors], height: float) -> None:
        self.view, self.theme, self.height = view, view.look.theme, height
        first = view.series[0].result
        self.name = class_name(view.dataset, first.label)
        self.decided = {it.index: it.result.decided(view.settings.threshold) for it in view.series}
        self.share = self.decided[view.series[0].index].shares[first.label]
        self.truth = first.true_curves if view.settings.truth else None
        self.curves = [(one, it) for one in view.series if (it := one.result.curves)]
        self.threshold = view.settings.threshold
        if self.threshold is None and view.dataset.outputs == 2:
            self.threshold = 0.5
        at = self.threshold
        self.rule = "likeliest class" if at is None else f"threshold {100 * at:.3g}%"

    def layout(self) -> Subplots:
        width, wanted = self.view.look.width, self.view.settings.view
        kinds: list[str] = ["confusion", "roc", "precision_recall", "calibration"]
        if self.share < RARE:  # False alarms then hardly move the ROC curve.
            kinds[1:3] = kinds[2], kinds[1]
        kinds = [wanted] if wanted in get_args(ClassView) else kinds
        kinds = kinds if self.curves else ["confusion"]
        height = max(self.height, 1.0)
        least = _LEAST_PROJECTED if self.view.look.projected else _LEAST_WIDTH
        # Long names beside the matrix take their room from it.
        least += np.clip(max(map(len, self.view.dataset.classes)) / 2 - 3, 0, 5)
        across, down = int(width / least), int(height / _LEAST_HEIGHT)
        if len(kinds) == 1 or max(across, down) < 2:
            across = down = 1
        elif min(across, down) < 2:
            # Another plot is not worth making them all slivers.
            count = min(
                max(across, down), max(2, int(1.4 * max(width / height, height / width))), 4
            )
            across, down = (count, 1) if across > down else (1, count)
        else:
            across, down = (3, 1) if across > 3 and width > 1.6 * height else (2, 2)
        if self.threshold is not None and width / across < _ROOM_FOR_WORDS:
            self.rule = self.rule.replace("threshold", "P ≥")
        draw = {
            "confusion": lambda: confusion_plot(
                self.view, self.decided, width / across, height / down
            ),
            "roc": self._roc,
            "precision_recall": self._precision_recall,
            "calibration": self._calibration,
        }
        plots: list[Plot | Subplots] = [draw[kind]() for kind in kinds[: across * down]]
        if across == 3 and height >= 2 * _LEAST_HEIGHT:
            plots[2] = Subplots(((plots[2],), (self._calibration(),)))
        return Subplots(in_rows(plots, across))

    def notes(self) -> list[str]:
        return [] if self.curves else [f"Curves need rows of {self.name}, and others."]

    def _of_class(self, label: str) -> Axis:
        """Another class's ghosts and annotations do not belong on it."""
        return replace(_shares(label), quantity=f"{label} of {self.name}")

    def _roc(self) -> Plot:
        chance = Line(np.array([0.0, 1.0]), np.array([0.0, 1.0]), self.theme.muted, 1.0, "dotted")
        marks, handles = self._traced("false_rate", "recall")
        labels = self._labels("auc", 0.5, (1.0, 0.0))
        axes = _shares("false positive rate"), self._of_class("recall")
        subtitle = f"AUC for {self.name}"
        return Plot("roc", *axes, (chance, *marks, *labels), "ROC", subtitle, handles=handles)

    def _precision_recall(self) -> Plot:
        chance = Line(np.array([0.0, 1.0]), np.full(2, self.share), self.theme.muted, 1.0, "dotted")
        is_low = max(curves.average_precision for _, curves in self.curves) < 0.6
        marks, handles = self._traced("recall", "precision", is_low)
        corner = (1.0, 1.0) if is_low else (0.0, self.share * (self.share < 0.25))
        labels = self._labels("average_precision", self.share, corner)
        return Plot(
            "precision_recall",
            _shares("recall"),
            self._of_class("precision"),
            (chance, *marks, *labels),
            "Precision and recall",
            f"average precision for {self.name}",
            handles=handles,
        )

    def _calibration(self) -> Plot:
        theme, ends = self.theme, np.array([0.0, 1.0])
        marks: list[Mark] = [
            Line(ends, ends, theme.ink, 1.0, "dashed", 0.7),
            Line(ends, np.full(2, self.share), theme.muted, 1.0, "dotted"),
        ]
        for one, curves in self.curves:
            x, y, rows = curves.calibration
            sizes = np.rint(4.5 + 8 * np.sqrt(rows / rows.sum()))
            marks.append(Line(x, y, one.colour, 1.6))
            marks.append(Points(x, y, one.colour, sizes, edge=theme.paper, label=one.name))
        at, words = 0.5 if self.threshold is None else self.threshold, self.rule
        side = 1.0 * (at > 0.35)
        marks += [
            Line(np.full(2, at), np.array([-1.0, 2.0]), theme.ink, 1.0),
            Points(np.array([at]), np.array([0.97]), theme.paper, 8.0, edge=theme.ink),
            Text(at, 0.97, words, theme.ink, (side, 0.5), offset=(7 - 14 * side, 0), fit=0.5),
            Text(1, self.share, "no skill", theme.muted, (1, 0), 8.5, backing=theme.paper),
        ]
        return Plot(
            "calibration",
            _shares(f"predicted P({self.name})"),
            _shares("actual share"),
            tuple(marks),
            "Calibration",
            "larger dots hold more rows",
            handles=(Handle(at, None, lambda x, y: self._set(round(x, 2))),),
        )

    def _traced(
        self, across: str, up: str, is_low: bool = False
    ) -> tuple[list[Mark], tuple[Handle, ...]]:
        """Each model's curve of one rate against another, with a knob where the threshold is."""
        lines, knobs, handles = list[Mark](), list[Mark](), []
        if self.truth:
            path = _path(self.truth, across, up)
            lines.append(Line(*path, self.theme.ink, 1.1, "dashed", label="truth"))
        for one, curves in self.curves:
            path, rates = _path(curves, across, up), self.decided[one.index].rates(one.result.label)
            lines.append(Line(*path, one.colour, 2.0, label=one.name))
            # A class that is never answered has no precision, so its knob waits at the start.
            x, y = rates[across], np.nan_to_num(rates[up], nan=path[1][0])
            label = f"{one.name}, {self.rule}"
            at = np.array([x]), np.array([y])
            knobs.append(Points(*at, one.colour, 9.0, edge=self.theme.ink, label=label))
            handles.append(Handle(x, y, functools.partial(self._slide, curves, across, up)))
        x, y, ink, paper = handles[0].x, handles[0].y or 0.0, self.theme.ink, self.theme.paper
        side = 1.0 * (x > 0.55)
        beside, edge = (9 - 18 * side, -5 if y > 0.12 else 18), 1
        if is_low:  # The words go above the curves that they would hide.
            paths = (_path(curves, across, up) for _, curves in self.curves)
            near = (ys[abs(xs - x - 0.25 + 0.5 * side) < 0.2] for xs, ys in paths)
            y = min(max(y, *(it.max(initial=0.0) for it in near)), 0.9)
            beside, edge = (beside[0], 3), 0
        lines.append(Text(x, y, self.rule, ink, (side, edge), 8.5, offset=beside, backing=paper))
        return lines + knobs, tuple(handles)

    def _slide(self, curves: Curves, across: str, up: str, x: float, y: float) -> Changes:
        nearest = np.hypot(getattr(curves, across) - x, getattr(curves, up) - y).argmin()
        return self._set(math.floor(round(curves.thresholds[nearest] * 1e4, 6)) / 1e4)

    def _set(self, threshold: float) -> Changes:
        return {self.view.key("threshold"): min(max(float(threshold), 0.0), 1.0)}

    def _labels(self, area: str, no_skill: float, corner: tuple[float, float]) -> Iterator[Text]:
        """Each curve's name and area, in its colour, in the corner that curves leave free."""
        theme, (x, y) = self.theme, corner
        named = [(one.name, curves, one.colour) for one, curves in self.curves]
        named += [("truth", self.truth, theme.ink)] if self.truth else []
        lines = [(f"{name} {getattr(it, area):.3f}", colour) for name, it, colour in named]
        lines.append((f"no skill {no_skill:.3f}", theme.muted))
        for place, (words, colour) in enumerate(lines):
            rise = _LABEL_STEP * (-place if y == 1 else len(lines) - 1 - place)
            yield Text(x, y, words, colour, (x, y == 1), offset=(0, rise), fit=0.9)


def _shares(label: str) -> Axis:
    return Axis(-0.03, 1.03, label, "percent")


def _path(curves: Curves, across: str, up: str) -> tuple[Floats, Floats]:
    """ROC joins its points from the origin. Precision holds up to each, as its average takes it."""
    x, y = np.append(0.0, getattr(curves, across)), getattr(curves, up)
    return (x.repeat(2)[1:-1], y.repeat(2)) if up == "precision" else (x, np.append(0.0, y))
