"""Which plots can be painted on, and one to paint on while there is too little to fit."""

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.data.painting.scenes import PAINTED_PANELS
from engine.figures.marks import Axis, Figure, Layout, Plot, Points
from engine.figures.theme import Theme
from engine.scene.panels.tubes import TubesSettings
from engine.scene.scene import Scene
from engine.studies.slices import class_index


def easel(panel: str, scene: Scene, dataset: Dataset, theme: Theme) -> Figure:
    """The bare points, in the panel where they are painted; in any other panel, nothing."""
    if not dataset.lack or panel != PAINTED_PANELS[len(dataset.columns)]:
        return Figure()
    x, y = dataset.train.x, dataset.train.y
    across, *others = (Axis(c.low, c.high, c.name, grid=True) for c in dataset.columns)
    if (levels := class_heights(scene, dataset)) is not None:
        up = Axis(-0.1, 1.1, f"P({dataset.classes[levels.argmax()]})")
        heights = levels[y.astype(int)]
    elif dataset.target_range:
        up, heights = Axis(*dataset.target_range, dataset.target, grid=True), y
    else:
        up, heights = others[0], x[:, 1]
    colours = [theme.class_colour(int(value)) if dataset.classes else theme.ink for value in y]
    marks = tuple(
        Points(x[[row], 0], heights[[row]], colour, size=7) for row, colour in enumerate(colours)
    )
    features = tuple(range(len(dataset.columns)))
    plot = Plot("easel", across, up, marks, square=bool(others), features=features)
    return Figure(Layout(((plot,),)))


def class_heights(scene: Scene, dataset: Dataset) -> Floats | None:
    """For classes along one feature, the probability at which each class's points are drawn."""
    if len(dataset.columns) > 1 or not dataset.classes:
        return None
    shown = class_index(dataset, scene.panel(TubesSettings).shown_class, "panels.tubes.shown_class")
    return np.eye(dataset.outputs)[shown]


def is_paintable(plot: Plot, dataset: Dataset) -> bool:
    """Whether a place in the plot is a place for a point, as it is not in a plot of errors."""
    if len(plot.features) != len(dataset.columns):
        return False
    return not dataset.target_range or plot.y.label == dataset.target
