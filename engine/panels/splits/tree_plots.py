"""The tree as far as one node: its cuts on the data, and its diagram."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import thinned
from engine.data.grid import Grid
from engine.panels.splits.node_plots import heights, row_dots
from engine.panels.splits.settings import SplitsSettings
from engine.panels.splits.study import NodeSplit
from engine.panels.tree_diagram.diagram import Detail, Diagram
from engine.panels.tree_diagram.labels import Wording
from engine.plotting.common import MOST_POINTS, finite_range, one_bar
from engine.plotting.marks import Bars, Extent, Line, Mark, Plot, RowPlaces
from engine.plotting.overlays import shadow
from engine.plotting.slices import grid_axes, row_places
from engine.plotting.theme import Look
from engine.runtime.panel import Series, View
from engine.scene.limits import MOST_LEVELS
from engine.scene.scene import Changes
from engine.wording import counted

SplitsView = View[SplitsSettings, NodeSplit]

_latest = WeakKeyDictionary[NodeSplit, tuple[object, tuple[Plot, Plot]]]()


def tree_plots(view: SplitsView, series: Series[NodeSplit], room: Look) -> tuple[Plot, Plot]:
    """The cuts, and the diagram in this room. They are kept, as a dragged cut changes neither."""
    given = view.name, view.settings.across, view.settings.up, series.colour, room
    latest = _latest.get(series.result)
    if latest is None or latest[0] != given:
        plots = _cuts_plot(view, series), _diagram_plot(view, series, room)
        latest = _latest[series.result] = given, plots
    return latest[1]


def _features(view: SplitsView, found: NodeSplit) -> tuple[int, ...]:
    """Those named, or else the whole tree's most telling, which last as it grows."""
    names = {view.key(side): getattr(view.settings, side) for side in ("across", "up")}
    named = [view.dataset.feature_index(it, key) if it else None for key, it in names.items()]
    spare = sorted(
        [it for it in found.so_far.telling.tolist() if it not in named][: named.count(None)]
    )
    features = (spare.pop(0) if it is None and spare else it for it in named)
    return tuple(dict.fromkeys(it for it in features if it is not None))


def _cuts_plot(view: SplitsView, series: Series[NodeSplit]) -> Plot:
    dataset, theme, found = view.dataset, view.look.theme, series.result
    so_far, features = found.so_far, _features(view, found)
    grid = Grid.over(dataset, features)
    axes = grid_axes(dataset, grid)
    rows = np.flatnonzero(found.rows["weight"] > 0)
    rows = rows[thinned(len(rows), MOST_POINTS)]
    across, *others = row_places(dataset, grid, axes, dataset.train.x[rows])
    x, (y, up) = axes[0], (axes[1], others[0]) if others else heights(dataset, found, rows)
    at = RowPlaces(dataset.row_numbers[rows], across, up)

    # Beneath a cut on another feature, cells overlap in the picture and have no one value.
    elsewhere = sum(feature not in features for feature in so_far.asked)
    cells = [(box, it.value) for it in so_far.cells for box in shadow(it.region, features, x, y)]
    marks = [] if elsewhere else _values(view, series, cells, bool(others))
    marks += row_dots(dataset, found, at, rows, theme)
    marks += _outlines([box for box, _ in cells], theme.muted, 1.0)
    own = [box for region in so_far.regions for box in shadow(region, features, x, y)]
    marks += _outlines(own, theme.accent, 2.0)
    drawn, made = len(so_far.asked) - elsewhere, min(found.node, so_far.splits)
    title = f"After {counted(made, 'split')}"
    subtitle = f"{drawn:,} drawn, on these features" if drawn < made else ""
    plot = Plot("cuts", x, y, tuple(marks), title, subtitle, rows=at)
    return replace(plot, features=features if others else ())


def _values(
    view: SplitsView,
    series: Series[NodeSplit],
    cells: list[tuple[Extent, np.ndarray]],
    filled: bool,
) -> list[Mark]:
    """Each cell tinted by its answer, or along one feature drawn at that height."""
    theme, found = view.look.theme, series.result
    if not cells:
        return []
    if found.classes:
        tints = ((box, int(it.argmax()), it.max()) for box, it in cells)
        return [
            one_bar(box, theme.class_colour(label), 0.28 * share**2) for box, label, share in tints
        ]
    values = np.array([value[0] for _, value in cells])
    left, right, bottom, top = np.array([box for box, _ in cells], float).T
    if not filled:
        x = np.column_stack([left, right, np.full(len(left), np.nan)]).ravel()
        return [Line(x, values.repeat(3), series.colour, 2.5, label="prediction")]
    low, high = finite_range(values)
    shades = np.rint(15 * (values - low) / (high - low or 1.0))
    return [
        Bars(
            left[own], right[own], bottom[own], top[own], series.colour, None, 0.04 + 0.035 * shade
        )
        for shade in np.unique(shades)
        for own in [shades == shade]
    ]


def _outlines(boxes: list[Extent], colour: str, width: float) -> list[Mark]:
    if not boxes:
        return []
    sides = np.column_stack([boxes, np.full(len(boxes), np.nan)])
    x, y = sides[:, [0, 1, 1, 0, 0, 4]].ravel(), sides[:, [2, 2, 3, 3, 2, 4]].ravel()
    return [Line(x, y, colour, width)]


class _NodeChooser(Diagram):
    """A click opens a node in the panel, where the tree panel's would open a branch."""

    selects_rows = False
    view: SplitsView
    numbers: dict[str, int]

    def click(self, branch: str) -> tuple[Changes | None, str]:
        return self._going_to(branch), f"Click to see node {self.numbers[branch]:,}"

    def ways_back(self) -> list[tuple[str, Changes]]:
        return [("Root", self._going_to("")), ("Up", self._going_to(self.outline.top[:-1]))]

    def _going_to(self, branch: str) -> Changes:
        key = self.view.key
        return {self.key: self.numbers[branch], key("feature"): "", key("threshold"): None}


def _diagram_plot(view: SplitsView, series: Series[NodeSplit], room: Look) -> Plot:
    """From as near the root as still shows the node's split."""
    so_far = series.result.so_far
    outline, branch = so_far.outline, so_far.outline.leaf or ""
    wanted = branch if outline.nodes[branch].question else branch[:-1]
    for depth in range(len(outline.top), len(wanted) + 1):
        words = Wording(replace(outline, top=branch[:depth]), view.dataset, series.result.boosted)
        diagram = _NodeChooser(
            words, room, Detail(MOST_LEVELS, True), series.colour, view.key("node")
        )
        if wanted in diagram.plan.tree.opened:
            break
    diagram.view, diagram.numbers = view, so_far.numbers
    return diagram.plot("")
