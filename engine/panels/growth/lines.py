"""The growth panel along one feature."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.panels.growth.drawing import GrowthDrawing
from engine.panels.growth.settings import GrowthSettings
from engine.panels.growth.study import Grown, LastMember, Stage
from engine.plotting.common import finite_range, padded, target_axis, truth_line
from engine.plotting.marks import HEAVY, Axis, Key, Line, Mark, Plot, Points
from engine.plotting.slices import line_cells, row_heights, tube_along
from engine.plotting.transforms import unnamed
from engine.runtime.panel import Series, View
from engine.scene.models import member_word
from engine.wording import counted

_ROOM_FOR_A_STAGE = 230.0
"""In square ems. With less for each, a model's stages share one plot."""


class GrowthLines(GrowthDrawing):
    def __init__(self, view: View[GrowthSettings, Grown]) -> None:
        super().__init__(view)
        self.x, self.cells = line_cells(self.axes[0], self.grid)
        truth, y = self.first.truth, self.rows.y
        self.truth = truth.values[self.cells, self.channel] if truth else None
        self.y = row_heights(self.dataset, y, self.channel)
        self.y_axis = target_axis(self.dataset, self.channel, None, None)
        if self.truth is not None and not (self.dataset.classes or self.dataset.target_range):
            low, high = padded(*finite_range(np.concatenate([self.truth, y])))
            self.y_axis = replace(self.y_axis, low=low, high=high)
        self.target_range = self.y_axis.low, self.y_axis.high

    def plots(self, one: Series[Grown]) -> list[Plot]:
        newest, stage = one.result.newest, one.result.stages[0]
        if newest is None:
            stages, look = one.result.stages, self.view.look
            has_room = look.width * look.height > _ROOM_FOR_A_STAGE * len(self.view.series) * len(
                self.settings.compared
            )
            return [self._stage(one, it) for it in stages] if has_room else [self._overlay(one)]
        marks: list[Mark] = []
        adds_up = newest.residuals is not None or newest.vote
        if not adds_up and len(newest.earlier):
            curves = np.ascontiguousarray(newest.earlier[:, self.cells, self.channel])
            marks.append(tube_along(self.axes[0], self.x, curves, one.colour, 0.8))
            self.key(Key(f"earlier {member_word(one.model)}s", one.colour, "solid", 0.3))
        marks += self._backdrop()
        if adds_up:
            before = self._line(newest.earlier[0], self.theme.muted, 1.1, "before this tree")
            marks.append(replace(before, name=before.label))
        marks.append(self._stage_line(stage, one.colour, HEAVY, one.name))
        whole = self.plot(f"whole {one.index}", self.y_axis, marks, self.y)
        return [
            self.titled_member(self._member(one, newest), one, newest),
            self.titled_stage(whole, one, stage),
        ]

    def _member(self, one: Series[Grown], newest: LastMember) -> Plot:
        y, y_axis, marks = self.y, self.y_axis, list[Mark]()
        if newest.residuals is not None:
            y, reach = newest.residuals[:, self.channel], 1.05 * self.residual_reach()
            y_axis = Axis(-reach, reach, "residual", link="residual")
            ends = np.array([self.axes[0].low, self.axes[0].high])
            marks.append(Line(ends, np.zeros(2), self.theme.muted, 0.7))
        marks += self.cut(newest.vote) if newest.vote else []
        if self.settings.points:
            draws, ink = newest.draws.astype(float), self.theme.ink
            marks += self.left_out(self.at[0], y, draws, self.theme.muted)
            seen = draws > 0
            sizes = (self.weighed_sizes(newest.vote.weights) if newest.vote else self.sizes(draws))[
                seen
            ]
            marks.append(Points(self.at[0, seen], y[seen], ink, sizes, opacity=0.7, label="row"))
        marks.append(self._line(newest.fit, one.colour, HEAVY, f"this {member_word(one.model)}"))
        return self.plot(f"member {one.index}", y_axis, marks, y)

    def _stage(self, one: Series[Grown], stage: Stage) -> Plot:
        name = counted(stage.count, member_word(one.model))
        marks = [*self._backdrop(), self._stage_line(stage, one.colour, 1.8, name)]
        if one is not self.view.series[-1] or stage is not one.result.stages[-1]:
            marks = unnamed(marks)
        plot = self.plot(f"stage {one.index} {stage.count}", self.y_axis, marks, self.y)
        return self.titled_stage(plot, one, stage)

    def _overlay(self, one: Series[Grown]) -> Plot:
        """Later stages are rougher, so they are drawn thinner and beneath."""
        marks = self._backdrop()
        stages, wanted, lines = one.result.stages, self.settings.compared, []
        for stage in stages:
            place = int(np.searchsorted(wanted, stage.count))
            name = counted(stage.count, member_word(one.model))
            colour = self.theme.class_colour(place) if len(wanted) > 1 else one.colour
            width = 2.4 - 1.3 * place / max(len(wanted) - 1, 1)
            lines.append(replace(self._stage_line(stage, colour, width, name), name=name))
        tested = [stage for stage in stages if np.isfinite(stage.test.value)]
        errors = [f"{self.measure.text(stage.test.value)} at {stage.count:,}" for stage in tested]
        plot = self.plot(f"whole {one.index}", self.y_axis, marks + lines[::-1], self.y)
        subtitle = f"{self.tested} {', '.join(errors)}" if errors else ""
        return replace(plot, title=one.name, subtitle=subtitle, title_colour=one.colour)

    def _backdrop(self) -> list[Mark]:
        marks: list[Mark] = []
        if self.settings.points:
            size = self.dot_size(5.5)
            marks.append(Points(self.at[0], self.y, self.theme.ink, size, opacity=0.4, label="row"))
        if self.settings.truth and self.truth is not None:
            marks.append(truth_line(self.x, self.truth, self.theme))
        return marks

    def _stage_line(self, stage: Stage, colour: str, width: float, label: str) -> Line:
        """Through its predictions at the rows too, so that it meets each row that it fits."""
        line = self._line(stage.prediction, colour, width, label)
        if stage.at_rows is None or self.axes[0].levels:
            return line
        at = self.rows.x[:, 0]
        within = (self.x[0] < at) & (at < self.x[-1])
        x, firsts = np.unique(np.append(line.x, at[within]), return_index=True)
        return replace(line, x=x, y=np.append(line.y, stage.at_rows[within, self.channel])[firsts])

    def _line(self, values: Floats, colour: str, width: float, label: str) -> Line:
        return Line(self.x, values[self.cells, self.channel], colour, width, label=label)
