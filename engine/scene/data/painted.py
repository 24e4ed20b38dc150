"""Settings of data made with the mouse. Its numbers are kept as text, which saves compactly."""

from typing import ClassVar, Literal

from pydantic import Field

from engine.scene.data.generated import SignalData, bound, noise_level, sample_count
from engine.scene.data.named import MAX_CLASSES, class_count
from engine.scene.settings import Number, Settings, TaskName, setting


class PaintedData(Settings):
    """Points that you add, drag, spray and erase on the plots."""

    title: ClassVar[str] = "Painted points"
    kind: Literal["points"] = "points"
    features: int = Number(1, 2, slider=(1, 2), main=True).setting(
        1, "Features", "Paint along one feature in the tubes, or over two in the mosaic."
    )
    task: TaskName = setting("regression", "Task", "Predict a number or a class.", main=True)
    classes: int = class_count(2, task="classification")
    holdout: float = Number(0, 0.9, slider=(0, 0.9)).setting(
        0.0, "Held out", "The share of points kept back for testing."
    )
    left: float = bound(0.0, "Left", "Where the view starts.")
    right: float = bound(10.0, "Right", "Where the view ends.")
    bottom: float = bound(0.0, "Bottom", "The bottom of the view.")
    top: float = bound(10.0, "Top", "The top of the view.")
    names: tuple[str, ...] = Field((), max_length=2)
    """Of the features, if they are not x, or x1 and x2."""
    target: str = "y"
    labels: tuple[str, ...] = Field((), max_length=MAX_CLASSES)
    """Of the first classes; the rest are lettered."""
    points: str = "1 2, 2 4.5, 3 5.5, 4 5, 5 3.5, 6 4, 7 6, 8 8, 9 7.5"
    """For each: across, up and then its value or class, which is the height if left out."""

    @property
    def height_is_target(self) -> bool:
        """Whether the vertical axis is the target's, rather than a feature's or a probability's."""
        return self.features == 1 and self.task == "regression"


class SketchData(SignalData):
    """A true function that you draw, with noise added."""

    title = "Sketch"
    kind: Literal["sketch"] = "sketch"
    samples: int = sample_count(30)
    noise: float = noise_level(0.75)
    left: float = bound(0.0, "Left", "Where the inputs start.")
    right: float = bound(10.0, "Right", "Where the inputs end.")
    bottom: float = bound(0.0, "Bottom", "The bottom of the view.")
    top: float = bound(10.0, "Top", "The top of the view.")
    heights: str = (
        "2.2 2.3 2.7 3.2 3.9 4.7 5.7 6.6 7.3 7.5 7.3 6.6 5.7 4.8 3.9 3.2 "
        "2.7 2.4 2.3 2.4 2.6 3.1 3.8 4.7 5.4 5.9 6.2 6.3 6.4 6.5 6.5"
    )
    """The function at even steps from left to right, joined by straight lines."""

    @property
    def height_is_target(self) -> bool:
        return self.task == "regression"
