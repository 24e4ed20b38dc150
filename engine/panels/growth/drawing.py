"""The growth panel's arrangement and words, whether it draws lines or surfaces."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.data.spread import target_spread
from engine.learners.rules import robust_loss
from engine.panels.growth.settings import GrowthSettings
from engine.panels.growth.study import Grown, LastMember, Stage
from engine.panels.growth.voting import Vote, vote_plots
from engine.panels.slicing import slice_notes
from engine.plotting.common import in_rows, inner_axis, point_size
from engine.plotting.marks import (
    Axis,
    ClassColours,
    Figure,
    Key,
    Line,
    Mark,
    Plot,
    Points,
    RowPlaces,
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
_ASPECT, _WIDE = 1.3, 1.6
_ROOM_FOR_VOTES = 15.0, 12.0
"""The least width and height of each plot, in ems, at which the says and margins are drawn."""
_NARROW, _SHORT = 13.0, 30.0
"""Plots this narrow, in a panel this short, get briefer subtitles and smaller dots."""
_FULL_DOTS = 22.0
"""The height, in ems, below which dots shrink with their panel."""
_DOT_AREAS = 0.12, 16.0
"""The least and the most for a row's weight, where the mean row has 1."""
_WEIGHT = "larger: more weight"
_FITTED_TO = {"huber": "the clipped residuals", "absolute_error": "the residuals' signs"}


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
        across = len(view.series) * (2 if first.newest else 1)
        self.cramped = view.look.width < across * _NARROW and view.look.height < _SHORT
        self._dot_scale = 0.7 if self.cramped else min(max(view.look.height / _FULL_DOTS, 0.6), 1)

    @abstractmethod
    def plots(self, one: Series[Grown]) -> list[Plot]:
        """One model's plots. Their legend keys are gathered on the way."""

    def figure(self) -> Figure:
        groups = [self.plots(one) for one in self.view.series]
        votes = [self._vote_plots(one) for one in self.view.series]
        layout = self._beside_votes(groups, votes) or self._in_rows(groups)
        scale = self.scale if isinstance(self.scale, Scale) else None
        return Figure(layout, tuple(self.keys.values()), scale, self._note())

    def _in_rows(self, groups: list[list[Plot]]) -> Subplots:
        plots, look = [plot for group in groups for plot in group], self.view.look
        choices = {1, len(plots), max(map(len, groups))} if self.first.newest else range(1, 7)
        across = max(
            sorted(choices),
            key=lambda n: min(
                (look.width / n - 5) / _ASPECT, (look.height - 3) / math.ceil(len(plots) / n) - 7
            ),
        )
        if len(self.axes) > 1 or not self.first.newest:
            plots = [replace(it, y=inner_axis(it.y, at % across)) for at, it in enumerate(plots)]
        return Subplots(in_rows(plots, across))

    def _vote_plots(self, one: Series[Grown]) -> list[Plot]:
        vote = one.result.newest and one.result.newest.vote
        return vote_plots(vote, one.index, one.colour, self.theme) if vote else []

    def _beside_votes(self, groups: list[list[Plot]], votes: list[list[Plot]]) -> Subplots | None:
        """The says and margins get what the pictures of the data can spare, if that is enough."""
        look, most = self.view.look, max(map(len, votes))
        if len(groups) > 1:
            across, down = 2 + most, len(groups)
            rows = zip(groups, votes, strict=True)
            layout = Subplots(tuple((*own, *more, None, None)[:across] for own, more in rows))
        elif look.width < _WIDE * look.height:
            across, down = 2, 2
            layout = Subplots((tuple(groups[0]), (*votes[0], None)[:2]), heights=(2, 1))
        else:
            across, down = 3, most
            beside = Subplots(tuple((plot,) for plot in votes[0]))
            layout = Subplots(((*groups[0], beside),), widths=(3, 3, 2))
        fits = (
            look.width >= across * _ROOM_FOR_VOTES[0] and look.height >= down * _ROOM_FOR_VOTES[1]
        )
        return layout if most and fits else None

    def plot(self, key: str, y_axis: Axis, marks: Sequence[Mark], heights: Floats) -> Plot:
        """`heights` are those of the rows' dots."""
        features, held = self.grid.features, self.grid.slice_at
        numbers = self.dataset.training_numbers[self.first.shown]
        rows = RowPlaces(numbers, self.at[0], heights) if self.settings.points else None
        return Plot(key, self.axes[0], y_axis, (*marks,), features=features, held=held, rows=rows)

    def key(self, key: Key) -> None:
        self.keys.setdefault(key.label, key)

    def titled_member(self, plot: Plot, one: Series[Grown], newest: LastMember) -> Plot:
        title = f"{member_word(one.model).capitalize()} {one.result.stages[0].count:,}"
        if newest.vote:
            subtitle = f"wrong on {newest.vote.error:.0%} of the weight"
            subtitle = subtitle if self.dataset.classes else f"mean loss {newest.vote.error:.2f}"
            subtitle = subtitle if newest.vote.says[-1] else "no say: AdaBoost has stopped"
            if self.cramped:
                subtitle = f"say {newest.vote.says[-1]:.2f}"
            if newest.vote.cut:
                title += f", on {self.dataset.feature_names[newest.vote.cut[0]]}"
        elif newest.residuals is None:
            subtitle = "and its sample"
        elif newest.shrunk:
            subtitle = "its step, and the residuals"
        else:
            loss = robust_loss(one.model, self.dataset)
            subtitle = "fitted to " * (not self.cramped) + _FITTED_TO.get(loss, "the residuals")
        return replace(plot, title=title, subtitle=subtitle, title_colour=one.colour)

    def titled_stage(self, plot: Plot, one: Series[Grown], stage: Stage) -> Plot:
        title = f"{one.name}, {counted(stage.count, member_word(one.model))}"
        parts = []
        if (newest := one.result.newest) and not self.cramped:
            whole = "mean" if newest.residuals is None else "sum"
            voted = "vote" if self.dataset.classes else "median"
            parts.append(f"their {voted if newest.vote else whole}")
        if np.isfinite(stage.test.value):
            parts.append(f"{self.tested} {self.measure.text(stage.test.value)}")
        return replace(plot, title=title, subtitle=" · ".join(parts), title_colour=one.colour)

    def dot_size(self, largest: float) -> float:
        return point_size(len(self.rows.y), largest * self._dot_scale)

    def sizes(self, draws: Floats) -> Floats:
        """A point's area shows how often it was drawn."""
        if draws.max() > 1:
            self._size_key("drawn (larger: more often)")
        return self.dot_size(6.0) * np.sqrt(draws)

    def weighed_sizes(self, weights: Floats) -> Floats:
        self._size_key(_WEIGHT)
        return self.dot_size(7.0) * np.sqrt(weights.clip(*_DOT_AREAS))

    def _size_key(self, label: str) -> None:
        """One key serves a forest's draws and AdaBoost's weights, as a draw is a weight too."""
        is_shared = "size" in self.keys and self.keys["size"].label != label
        self.keys["size"] = Key(_WEIGHT if is_shared else label, self.theme.ink, "circle")

    def cut(self, vote: Vote) -> list[Mark]:
        """A stump may vote alike on both sides, and its cut would then not show."""
        if (
            vote.cut is None
            or vote.cut[0] not in self.grid.features
            or not np.isfinite(vote.cut[1])
        ):
            return []
        place = self.grid.features.index(vote.cut[0])
        other = self.axes[1 - place] if len(self.axes) > 1 else Axis(0, 1)
        x, y = (np.full(2, vote.cut[1]), np.array([other.low, other.high]))[:: 1 - 2 * place]
        return [Line(x, y, self.theme.ink, 1.2, label="cut")]

    def left_out(self, x: Floats, y: Floats, draws: Floats, colour: str) -> list[Mark]:
        """Rings for the rows that were not drawn. A few rows also get their numbers."""
        if draws.all():
            return []
        self.key(Key("left out", self.theme.muted, "ring"))
        size = self.dot_size(6.0)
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
