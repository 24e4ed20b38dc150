"""The growth panel: an ensemble's newest member beside the whole so far, or several stages."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.figures.common import (
    class_keys,
    class_points,
    feature_axis,
    finite_range,
    grid_extent,
    line_cells,
    padded,
    point_size,
    round_up,
    short,
    target_axis,
)
from engine.figures.marks import (
    Axis,
    ClassColours,
    Figure,
    Image,
    Key,
    Layout,
    Line,
    Mark,
    Plot,
    Points,
    Scale,
    Text,
    Tube,
)
from engine.figures.panel import Panel, Series, View
from engine.scene.models import Model
from engine.scene.panels.growth import GrowthSettings
from engine.scene.scene import Scene
from engine.studies.ensemble import member_word
from engine.studies.growth import GROWTH_KEYS, Grown, Growth, Newest, Stage
from engine.studies.slices import Slice, class_index
from engine.wording import counted

_MOST_NUMBERED = 15
_ASPECT = 1.3


def _study(scene: Scene, dataset: Dataset, model: Model) -> Growth:
    settings = scene.panel(GrowthSettings)
    class_index(dataset, settings.shown_class, "panels.growth.shown_class")
    names = {"panels.growth.across": settings.across}
    if settings.view == "surface" or (settings.view == "auto" and len(dataset.columns) > 1):
        names["panels.growth.up"] = settings.up
    along, stages = Slice.along(dataset, names, settings.reach), tuple(settings.compared)
    return Growth(dataset, model, scene.seed, along, stages or (settings.stage,), not stages)


class _Drawing:
    """What lines and surfaces share: the arrangement, and all the words."""

    def __init__(self, view: View[Grown]) -> None:
        self.view, self.theme, self.dataset = view, view.look.theme, view.dataset
        self.settings = view.scene.panel(GrowthSettings)
        self.first = first = view.series[0].result
        self.grid, self.rows = first.grid, first.rows
        self.channel = class_index(self.dataset, self.settings.shown_class, "")
        self.axes = [
            feature_axis(self.dataset.columns[feature], ticks, link)
            for feature, ticks, link in zip(self.grid.features, self.grid.ticks, "xy", strict=False)
        ]
        self.at = self.rows.x[:, self.grid.features].T
        self.keys: dict[str, Key] = {}
        self.scale: Scale | ClassColours | None = None

    def plots(self, one: Series[Grown]) -> list[Plot]:
        raise NotImplementedError

    def figure(self) -> Figure:
        groups = [self.plots(one) for one in self.view.series]
        plots, look = [plot for group in groups for plot in group], self.view.look
        choices = {1, len(plots), max(map(len, groups))} if self.first.newest else range(1, 7)
        across = max(
            sorted(choices),
            key=lambda n: min(
                (look.width / n - 5) / _ASPECT, (look.height - 3) / -(-len(plots) // n) - 7
            ),
        )
        cells = tuple(tuple(plots[i : i + across]) for i in range(0, len(plots), across))
        scale = self.scale if isinstance(self.scale, Scale) else None
        return Figure(Layout(cells), tuple(self.keys.values()), scale, self._note())

    def key(self, key: Key) -> None:
        self.keys.setdefault(key.label, key)

    def titled_member(self, plot: Plot, one: Series[Grown], newest: Newest) -> Plot:
        title = f"{member_word(one.model).capitalize()} {one.result.stages[0].count:,}"
        subtitle = "fitted to the residuals" if newest.residuals is not None else "and its sample"
        subtitle = "its step, and the residuals" if newest.shrunk else subtitle
        return replace(plot, title=title, subtitle=subtitle, title_colour=one.colour)

    def titled_stage(self, plot: Plot, one: Series[Grown], stage: Stage) -> Plot:
        title = f"{one.name}, {counted(stage.count, member_word(one.model))}"
        error = f"test error {short(stage.test_error)}" * bool(np.isfinite(stage.test_error))
        newest = one.result.newest
        whole = "" if not newest else "their mean" if newest.residuals is None else "their sum"
        subtitle = " · ".join(filter(None, [whole, error]))
        return replace(plot, title=title, subtitle=subtitle, title_colour=one.colour)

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
        size, few = point_size(len(draws), 6.0), len(draws) <= _MOST_NUMBERED
        rings = Points(x[draws == 0], y[draws == 0], colour, size, "ring", label="left out")
        numbers = [
            Text(x[row], y[row], str(row + 1), self.theme.ink, (0, 0), offset=(4, 2))
            for row in range(len(draws) * few)
        ]
        return [rings, *numbers]

    def residual_reach(self) -> float:
        """Fixed by the data, so that the residuals are seen to shrink."""
        y = self.rows.y
        return 1.0 if self.dataset.classes else round_up(float(abs(y - y.mean()).max()))

    def _note(self) -> str:
        notes, rows = [], len(self.dataset.train.y)
        if len(self.dataset.columns) > len(self.grid.features):
            notes.append("Other features are at their medians.")
        if self.settings.points and len(self.rows.y) < rows:
            notes.append(f"{len(self.rows.y):,} of the {rows:,} rows are shown.")
        wanted = max(self.settings.compared, default=0)
        notes += [
            f"{one.name} has only {counted(one.result.size, member_word(one.model))}."
            for one in self.view.series
            if one.result.size < wanted
        ]
        return " ".join(notes)


class _Lines(_Drawing):
    def __init__(self, view: View[Grown]) -> None:
        super().__init__(view)
        self.x, self.cells = line_cells(self.dataset.columns[self.grid.features[0]], self.grid)
        truth, y = self.first.truth, self.rows.y
        self.truth = truth.values[self.cells, self.channel] if truth else None
        self.y = (y == self.channel).astype(float) if self.dataset.classes else y
        self.y_axis = target_axis(self.dataset, self.channel, None, None)
        if self.truth is not None and not (self.dataset.classes or self.dataset.target_range):
            low, high = padded(*finite_range(np.concatenate([self.truth, y])))
            self.y_axis = replace(self.y_axis, low=low, high=high)

    def plots(self, one: Series[Grown]) -> list[Plot]:
        newest, stage = one.result.newest, one.result.stages[0]
        if newest is None:
            return [self._overlay(one)]
        marks: list[Mark] = []
        if newest.residuals is None and len(newest.earlier):
            curves = np.ascontiguousarray(newest.earlier[:, self.cells, self.channel])
            marks.append(Tube(self.x, curves, one.colour, 0.8))
            self.key(Key(f"earlier {member_word(one.model)}s", one.colour, "solid", 0.3))
        marks += self._backdrop()
        if newest.residuals is not None:
            marks.append(self._line(newest.earlier[0], self.theme.muted, 1.1, "before this tree"))
            self.key(Key("before this tree", self.theme.muted))
        marks.append(self._line(stage.prediction, one.colour, 2.4, one.name))
        whole = self._plot(f"whole {one.index}", self.y_axis, marks)
        return [
            self.titled_member(self._member(one, newest), one, newest),
            self.titled_stage(whole, one, stage),
        ]

    def _member(self, one: Series[Grown], newest: Newest) -> Plot:
        y, y_axis, marks = self.y, self.y_axis, list[Mark]()
        if newest.residuals is not None:
            y, reach = newest.residuals[:, self.channel], 1.05 * self.residual_reach()
            y_axis = Axis(-reach, reach, "residual", link="residual")
            marks.append(Line(self.x[[0, -1]], np.zeros(2), self.theme.muted, 0.7))
        if self.settings.points:
            draws, ink = newest.draws.astype(float), self.theme.ink
            marks += self.left_out(self.at[0], y, draws, self.theme.muted)
            seen = draws > 0
            sizes = self.sizes(draws)[seen]
            marks.append(Points(self.at[0, seen], y[seen], ink, sizes, opacity=0.7, label="row"))
        marks.append(self._line(newest.fit, one.colour, 2.0, f"this {member_word(one.model)}"))
        return self._plot(f"member {one.index}", y_axis, marks)

    def _overlay(self, one: Series[Grown]) -> Plot:
        """Later stages are rougher, so they are drawn thinner and beneath."""
        marks, stages = self._backdrop(), one.result.stages
        wanted = self.settings.compared
        for stage in reversed(stages):
            place = int(np.searchsorted(wanted, stage.count))
            name = counted(stage.count, member_word(one.model))
            width = 2.4 - 1.3 * place / max(len(wanted) - 1, 1)
            marks.append(self._line(stage.prediction, self.theme.class_colour(place), width, name))
        for stage in stages:
            colour = self.theme.class_colour(int(np.searchsorted(wanted, stage.count)))
            self.key(Key(counted(stage.count, member_word(one.model)), colour))
        errors = [f"{short(s.test_error)} at {s.count:,}" for s in stages if s.test_error >= 0]
        plot = self._plot(f"whole {one.index}", self.y_axis, marks)
        subtitle = f"test error {', '.join(errors)}" if errors else ""
        return replace(plot, title=one.name, subtitle=subtitle, title_colour=one.colour)

    def _backdrop(self) -> list[Mark]:
        marks: list[Mark] = []
        if self.settings.points:
            size = point_size(len(self.y), 5.5)
            marks.append(Points(self.at[0], self.y, self.theme.ink, size, opacity=0.4, label="row"))
        if self.settings.truth and self.truth is not None:
            marks.append(Line(self.x, self.truth, self.theme.ink, 1.3, "dashed", label="truth"))
            self.key(Key("truth", self.theme.ink, "dashed"))
        return marks

    def _line(self, values: Floats, colour: str, width: float, label: str) -> Line:
        return Line(self.x, values[self.cells, self.channel], colour, width, label=label)

    def _plot(self, key: str, y_axis: Axis, marks: list[Mark]) -> Plot:
        return Plot(key, self.axes[0], y_axis, tuple(marks), features=self.grid.features)


class _Surfaces(_Drawing):
    def __init__(self, view: View[Grown]) -> None:
        super().__init__(view)
        dataset, truth = self.dataset, self.first.truth
        if not dataset.classes:
            low, high = finite_range(truth.values if truth else dataset.train.y)
            self.scale = Scale(*padded(low, high, 0.0), "viridis", dataset.target)
            return
        colours = tuple(self.theme.class_colour(label) for label in range(dataset.outputs))
        self.scale = ClassColours(colours, dataset.classes)
        for key in class_keys(dataset, self.theme):
            self.key(key)

    def plots(self, one: Series[Grown]) -> list[Plot]:
        assert self.scale is not None
        newest, everyone = one.result.newest, np.ones(len(self.rows.y))
        points = self._points(everyone) if self.settings.points else []
        plots = [
            self.titled_stage(
                self._plot(f"whole {one.index} {i}", stage.prediction, self.scale, points),
                one,
                stage,
            )
            for i, stage in enumerate(one.result.stages)
        ]
        return [self._member(one, newest), *plots] if newest else plots

    def _member(self, one: Series[Grown], newest: Newest) -> Plot:
        assert self.scale is not None
        draws, key = newest.draws.astype(float), f"member {one.index}"
        ink = self.theme.ink
        points = self.left_out(self.at[0], self.at[1], draws, ink) if self.settings.points else []
        if newest.residuals is None:
            points += self._points(draws) if self.settings.points else []
            return self.titled_member(self._plot(key, newest.fit, self.scale, points), one, newest)
        reach, residuals = self.residual_reach(), newest.residuals[:, self.channel]
        low, high, pale = self.theme.class_colour(0), self.theme.class_colour(1), self.theme.paper
        if self.dataset.classes:
            low, high = self.theme.muted, self.theme.class_colour(self.channel)
            low = self.theme.class_colour(1 - self.channel) if self.dataset.outputs == 2 else low
        sizes = point_size(len(draws), 11.0) * np.sqrt(abs(residuals) / reach).clip(0.1, 1)
        of = f"P({self.dataset.classes[self.channel]})" if self.dataset.classes else "prediction"
        for sign, colour, name in ((1, high, f"{of} too low"), (-1, low, f"{of} too high")):
            chosen = (sign * residuals > 0) & (draws > 0) & self.settings.points
            x, y = self.at[:, chosen]
            points.append(Points(x, y, colour, sizes[chosen], edge=self.theme.ink, label=name))
            self.key(Key(name, colour, "circle"))
        scale = Scale(-0.7 * reach, 0.7 * reach, (low, pale, high), "fitted residual")
        plot = self._plot(key, newest.fit[:, [self.channel]], scale, points)
        return self.titled_member(plot, one, newest)

    def _points(self, draws: Floats) -> list[Mark]:
        theme, sizes, marks = self.theme, 0.8 * self.sizes(draws), list[Mark]()
        for count in np.unique(draws[draws > 0]):
            chosen = draws == count
            (x, y), size = self.at[:, chosen], float(sizes[chosen][0])
            if self.dataset.classes:
                marks += class_points(x, y, self.rows.y[chosen], self.dataset, theme, size)
            else:
                marks.append(Points(x, y, theme.paper, size, edge=theme.ink, label="row"))
        return marks

    def _plot(
        self, key: str, values: Floats, scale: Scale | ClassColours, points: list[Mark]
    ) -> Plot:
        cells = values.reshape(*self.grid.shape, -1)
        label = scale.label if isinstance(scale, Scale) else "probability"
        cells = cells[..., 0] if isinstance(scale, Scale) else cells
        marks = (Image(cells, grid_extent(self.grid), scale, label=label), *points)
        return Plot(key, self.axes[0], self.axes[1], marks, features=self.grid.features)


def _figure(view: View[Grown]) -> Figure:
    along_one = len(view.series[0].result.grid.features) == 1
    return (_Lines if along_one else _Surfaces)(view).figure()


PANEL = Panel(_study, _figure, Grown.numbers, GROWTH_KEYS)
