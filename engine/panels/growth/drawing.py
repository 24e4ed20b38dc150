"""The growth panel's arrangement and words, whether it draws lines or surfaces."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.data.spread import target_spread
from engine.panels.growth.settings import GrowthSettings
from engine.panels.growth.study import Grown, LastMember, Stage
from engine.panels.slicing import slice_notes
from engine.plotting.common import in_rows, inner_axis, point_size
from engine.plotting.marks import (
    Axis,
    ClassColours,
    Figure,
    Key,
    Mark,
    Plot,
    Points,
    Scale,
    Subplots,
    Text,
)
from engine.plotting.slices import grid_axes, row_places
from engine.plotting.surfaces import scale_notes
from engine.rounding import round_up
from engine.runtime.panel import Series, View
from engine.scene.models import member_word
from engine.stats.scores import RMSE, measure_for, skill_notes
from engine.wording import counted

_MOST_NUMBERED = 15
_ASPECT = 1.3


class GrowthDrawing(ABC):
    scale: Scale | ClassColours | None = None
    target_range: tuple[float, float] | None = None

    def __init__(self, view: View[GrowthSettings, Grown]) -> None:
        self.view, self.theme, self.dataset = view, view.look.theme, view.dataset
        self.settings = view.settings
        self.first = first = view.series[0].result
        self.grid, self.rows = first.grid, first.rows
        self.channel = view.channel()
        self.axes = grid_axes(self.dataset, self.grid)
        self.at = row_places(self.dataset, self.grid, self.axes, self.rows.x)
        self.measure = measure_for("error", self.dataset)
        self.tested = "test RMSE" if self.measure is RMSE else "test error"
        self.keys: dict[str, Key] = {}

    @abstractmethod
    def plots(self, one: Series[Grown]) -> list[Plot]:
        """One model's plots. Their legend keys are gathered on the way."""

    def figure(self) -> Figure:
        groups = [self.plots(one) for one in self.view.series]
        plots, look = [plot for group in groups for plot in group], self.view.look
        choices = {1, len(plots), max(map(len, groups))} if self.first.newest else range(1, 7)
        across = max(
            sorted(choices),
            key=lambda n: min(
                (look.width / n - 5) / _ASPECT, (look.height - 3) / math.ceil(len(plots) / n) - 7
            ),
        )
        if len(self.axes) > 1:
            plots = [replace(it, y=inner_axis(it.y, at % across)) for at, it in enumerate(plots)]
        scale = self.scale if isinstance(self.scale, Scale) else None
        layout = Subplots(in_rows(plots, across))
        return Figure(layout, tuple(self.keys.values()), scale, self._note())

    def plot(self, key: str, y_axis: Axis, marks: Sequence[Mark]) -> Plot:
        features, held = self.grid.features, self.grid.slice_at
        return Plot(key, self.axes[0], y_axis, (*marks,), features=features, held=held)

    def key(self, key: Key) -> None:
        self.keys.setdefault(key.label, key)

    def titled_member(self, plot: Plot, one: Series[Grown], newest: LastMember) -> Plot:
        title = f"{member_word(one.model).capitalize()} {one.result.stages[0].count:,}"
        subtitle = "fitted to the residuals" if newest.residuals is not None else "and its sample"
        subtitle = "its step, and the residuals" if newest.shrunk else subtitle
        return replace(plot, title=title, subtitle=subtitle, title_colour=one.colour)

    def titled_stage(self, plot: Plot, one: Series[Grown], stage: Stage) -> Plot:
        title = f"{one.name}, {counted(stage.count, member_word(one.model))}"
        parts = []
        if newest := one.result.newest:
            parts.append("their mean" if newest.residuals is None else "their sum")
        if np.isfinite(stage.test.value):
            parts.append(f"{self.tested} {self.measure.text(stage.test.value)}")
        return replace(plot, title=title, subtitle=" · ".join(parts), title_colour=one.colour)

    def sizes(self, draws: Floats) -> Floats:
        """A point's area shows how often it was drawn."""
        if draws.max() > 1:
            self.key(Key("drawn (larger: more often)", self.theme.ink, "circle"))
        return point_size(len(draws), 6.0) * np.sqrt(draws)

    def left_out(self, x: Floats, y: Floats, draws: Floats, colour: str) -> list[Mark]:
        """Rings for the rows that were not drawn. A few rows also get their numbers."""
        if draws.all():
            return []
        self.key(Key("left out", self.theme.muted, "ring"))
        size = point_size(len(draws), 6.0)
        rings = Points(x[draws == 0], y[draws == 0], colour, size, "ring", label="left out")
        if len(draws) > _MOST_NUMBERED:
            return [rings]
        numbers = [
            Text(x[row], y[row], str(row + 1), self.theme.ink, (0, 0), offset=(4, 2))
            for row in range(len(draws))
        ]
        return [rings, *numbers]

    def residual_reach(self) -> float:
        """Fixed by the data, so that the residuals are seen to shrink."""
        y = target_spread(self.dataset).clip(self.rows.y)
        return 1.0 if self.dataset.classes else round_up(float(abs(y - y.mean()).max()))

    def _note(self) -> str:
        rows = len(self.dataset.train.y)
        notes = slice_notes(self.view, self.grid, self.target_range)
        notes += scale_notes(self.dataset, self.scale)
        if self.settings.points and len(self.rows.y) < rows:
            notes.append(f"{len(self.rows.y):,} of the {rows:,} rows are drawn.")
        if np.isfinite(no_skill := self.first.stages[0].test.baseline):
            notes.append(f"With no skill, the {self.tested} is {self.measure.text(no_skill)}.")
        scores = {one.name: one.result.stages[-1].test for one in self.view.series}
        notes += skill_notes(scores, self.measure, self.dataset)
        wanted = max(self.settings.compared, default=0)
        notes += [
            f"{one.name} has only {counted(one.result.size, member_word(one.model))}."
            for one in self.view.series
            if one.result.size < wanted
        ]
        return " ".join(notes)
