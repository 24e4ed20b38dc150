"""Which plots can be painted on, and one to paint on while there is too little to fit."""

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.data.slices import class_index
from engine.plotting.common import target_axis
from engine.plotting.marks import Axis, Figure, Plot, Points, Subplots
from engine.plotting.theme import Theme
from engine.scene.painting import PaintableSettings
from engine.scene.scene import Scene


def bare_points(panel: str, scene: Scene, dataset: Dataset, theme: Theme) -> Figure:
    """The bare points, in the panel where they are painted; in any other panel, nothing."""
    settings = scene.panels[panel]
    painted = settings.painted_features if isinstance(settings, PaintableSettings) else 0
    if not dataset.lack or painted != len(dataset.columns):
        return Figure()
    x, y = dataset.train.x, dataset.train.y
    across, *others = (Axis(c.low, c.high, c.name, link=c.name) for c in dataset.columns)
    if others:
        up, heights = others[0], x[:, 1]
    elif (levels := class_heights(panel, scene, dataset)) is not None:
        up, heights = target_axis(dataset, int(levels.argmax()), None, None), levels[y.astype(int)]
    else:
        up, heights = target_axis(dataset, 0, None, None), y
    colours = [theme.class_colour(int(value)) if dataset.classes else theme.ink for value in y]
    marks = tuple(
        Points(x[[row], 0], heights[[row]], colour, size=7) for row, colour in enumerate(colours)
    )
    features = tuple(range(len(dataset.columns)))
    plot = Plot("bare_points", across, up, marks, square=bool(others), features=features)
    return Figure(Subplots(((plot,),)))


def class_heights(panel: str, scene: Scene, dataset: Dataset) -> Floats | None:
    """For classes along one feature, the probability at which each class's points are drawn."""
    if len(dataset.columns) > 1 or not dataset.classes:
        return None
    chosen = getattr(scene.panels[panel], "shown_class", "")
    shown = class_index(dataset, chosen, f"panels.{panel}.shown_class")
    return np.eye(dataset.outputs)[shown]


def is_paintable(plot: Plot, dataset: Dataset) -> bool:
    """Whether a place in the plot is a place for a point, as it is not in a plot of errors."""
    if dataset.target_range or len(dataset.columns) == 1:
        return plot.features == (0,) and plot.y.link == "target"
    return len(plot.features) == 2
