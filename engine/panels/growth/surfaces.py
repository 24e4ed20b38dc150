"""The growth panel over two features."""

import numpy as np

from engine.arrays import Floats
from engine.panels.growth.drawing import GrowthDrawing
from engine.panels.growth.settings import GrowthSettings
from engine.panels.growth.study import Grown, LastMember
from engine.plotting.common import class_keys, class_name
from engine.plotting.marks import ClassColours, Key, Mark, Plot, Points, Scale
from engine.plotting.surfaces import (
    boundary_keys,
    class_points,
    in_layers,
    prediction_scale,
    surface,
    true_boundary,
)
from engine.runtime.panel import Series, View


class GrowthSurfaces(GrowthDrawing):
    scale: Scale | ClassColours

    def __init__(self, view: View[GrowthSettings, Grown]) -> None:
        super().__init__(view)
        truth = self.first.truth
        self.scale = prediction_scale(self.dataset, self.grid, truth, "viridis", self.theme)
        shown = truth if self.settings.truth else None
        self.boundary = true_boundary(self.dataset, self.grid, shown, self.theme)
        for key in class_keys(self.dataset, self.theme) + boundary_keys(self.boundary):
            self.key(key)

    def plots(self, one: Series[Grown]) -> list[Plot]:
        newest, everyone = one.result.newest, np.ones(len(self.rows.y))
        points = self._points(everyone) if self.settings.points else []
        plots = []
        for place, stage in enumerate(one.result.stages):
            plot = self._plot(f"whole {one.index} {place}", stage.prediction, self.scale, points)
            plots.append(self.titled_stage(plot, one, stage))
        return [self._member(one, newest), *plots] if newest else plots

    def _member(self, one: Series[Grown], newest: LastMember) -> Plot:
        draws, key = newest.draws.astype(float), f"member {one.index}"
        ink = self.theme.ink
        points = self.left_out(self.at[0], self.at[1], draws, ink) if self.settings.points else []
        if newest.vote:
            points += self.cut(newest.vote)
            points += self._weighed_points(newest.vote.weights) if self.settings.points else []
            fit = newest.fit
            if self.dataset.classes:
                # Paler than certainty, so that the dots stand out. A tree with no say is blank.
                fit = 0.5 * fit + (1 - 0.5 * fit.sum(axis=1))[:, None] / fit.shape[1]
            return self.titled_member(self._plot(key, fit, self.scale, points), one, newest)
        if newest.residuals is None:
            points += self._points(draws) if self.settings.points else []
            return self.titled_member(self._plot(key, newest.fit, self.scale, points), one, newest)
        reach, residuals = self.residual_reach(), newest.residuals[:, self.channel]
        low, high, pale = self.theme.class_colour(0), self.theme.class_colour(1), self.theme.paper
        of = "prediction"
        if self.dataset.classes:
            of = f"P({class_name(self.dataset, self.channel)})"
            low, high = self.theme.muted, self.theme.class_colour(self.channel)
            low = self.theme.class_colour(1 - self.channel) if self.dataset.outputs == 2 else low
        sizes = self.dot_size(11.0) * np.sqrt(abs(residuals) / reach).clip(0.1, 1)
        for sign, colour, name in ((1, high, f"{of} too low"), (-1, low, f"{of} too high")):
            chosen = (sign * residuals > 0) & (draws > 0) & self.settings.points
            x, y = self.at[:, chosen]
            points.append(Points(x, y, colour, sizes[chosen], edge=self.theme.ink, label=name))
            self.key(Key(name if sign > 0 else "too high", colour, "circle"))
        scale = Scale(-0.7 * reach, 0.7 * reach, (low, pale, high), "fitted residual")
        plot = self._plot(key, newest.fit[:, [self.channel]], scale, points)
        return self.titled_member(plot, one, newest)

    def _weighed_points(self, weights: Floats) -> list[Mark]:
        sizes, marks = self.weighed_sizes(weights), list[Mark]()
        if not self.dataset.classes:
            x, y = self.at
            return [Points(x, y, self.theme.ink, sizes, edge=self.theme.paper, label="row")]
        for own, label in in_layers(self.rows.y, self.dataset):
            (x, y), colour = self.at[:, own], self.theme.class_colour(label)
            name = self.dataset.classes[label]
            marks.append(Points(x, y, colour, sizes[own], edge=self.theme.ink, label=name))
        return marks

    def _points(self, draws: Floats) -> list[Mark]:
        theme, sizes, marks = self.theme, 0.8 * self.sizes(draws), list[Mark]()
        for count in np.unique(draws[draws > 0]):
            chosen = draws == count
            (x, y), size = self.at[:, chosen], float(sizes[chosen][0])
            if self.dataset.classes:
                marks += class_points(x, y, self.rows.y[chosen], self.dataset, theme, size)
            else:
                marks.append(Points(x, y, theme.ink, size, edge=theme.paper, label="row"))
        return marks

    def _plot(
        self, key: str, values: Floats, scale: Scale | ClassColours, points: list[Mark]
    ) -> Plot:
        image = surface(values, self.grid, self.axes, scale)
        return self.plot(key, self.axes[1], (image, *self.boundary, *points), self.at[1])
