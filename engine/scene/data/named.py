"""Settings of the named generators."""

from typing import Any, ClassVar, Literal

from engine.scene.data.generated import (
    GeneratedData,
    SignalData,
    noise_level,
    sample_count,
    task_choice,
)
from engine.scene.settings import Number, TaskName

MAX_CLASSES = 8


def _feature_count(least: int, help: str) -> Any:
    return Number(least, 1000, slider=(least, 50), main=True).setting(10, "Features", help)


def _scatter(default: float) -> Any:
    return Number(0.02, 10, slider=(0.02, round(3 * default, 6)), main=True).setting(
        default, "Noise", "Standard deviation of the scatter around each class's shape."
    )


def class_count(default: int, **details: Any) -> Any:
    count = Number(2, MAX_CLASSES, slider=(2, MAX_CLASSES), main=True, **details)
    return count.setting(default, "Classes", "How many classes there are.")


class Friedman1(SignalData):
    """A wave, a bowl and two slopes in five features; any others carry no signal."""

    title = "Friedman 1"
    kind: Literal["friedman1"] = "friedman1"
    features: int = _feature_count(5, "How many inputs; only the first five matter.")


class Friedman2(SignalData):
    """The impedance of a circuit: four features on very different scales."""

    title = "Friedman 2"
    kind: Literal["friedman2"] = "friedman2"
    noise: float = noise_level(125.0)


class Friedman3(SignalData):
    """The phase shift of a circuit: flat nearly everywhere, with one steep edge."""

    title = "Friedman 3"
    kind: Literal["friedman3"] = "friedman3"
    noise: float = noise_level(0.1)


class Steps(SignalData):
    """A staircase, which a tree can fit exactly and a line cannot."""

    title = "Step"
    kind: Literal["step"] = "step"
    steps: int = Number(1, 100, slider=(1, 10), main=True).setting(
        1, "Steps", "How many times it rises by 1."
    )
    samples: int = sample_count(50)
    noise: float = noise_level(0.25)


class Checkerboard(SignalData):
    """Alternating squares: neither feature says anything by itself."""

    title = "Checkerboard"
    kind: Literal["checkerboard"] = "checkerboard"
    squares: int = Number(2, 50, slider=(2, 10), main=True).setting(
        4, "Squares", "Squares along each side."
    )
    samples: int = sample_count(300)
    noise: float = noise_level(0.5)
    task: TaskName = task_choice("classification")


class Dominant(SignalData):
    """One strong predictor among weak ones, so that bagged trees all start alike."""

    title = "Dominant predictor"
    kind: Literal["dominant"] = "dominant"
    strength: float = Number(0, 1000, slider=(1, 10), main=True).setting(
        4.0, "Strength", "The slope along x1; along every other feature it is 1."
    )
    features: int = _feature_count(2, "How many inputs, the strong one included.")


class Holiday(SignalData):
    """Beach or countryside, from days off, budget, forecast, family and mood."""

    title = "Holiday choice"
    kind: Literal["holiday"] = "holiday"
    weather: float = Number(0, 100, slider=(0, 4), main=True).setting(
        1.5, "Weather", "How strongly sun draws people to the beach, and rain keeps them off it."
    )
    samples: int = sample_count(30)
    noise: float = noise_level(0.5)
    task: TaskName = task_choice("classification")


class Taxi(SignalData):
    """Fares in an invented city, from distance, place, time and passengers."""

    title = "Taxi fares"
    kind: Literal["taxi"] = "taxi"
    rate: float = Number(0, 100, slider=(0, 4), main=True).setting(
        1.8, "Rate", "The price of a kilometre."
    )
    rush: float = Number(0, 10, slider=(0, 2)).setting(
        0.5, "Rush hour", "The share by which the rate rises at the weekday peaks."
    )
    samples: int = sample_count(500, most=554_238)


class ShapeData(GeneratedData):
    """Classes, each scattered around a shape of its own in two features."""

    task: ClassVar[TaskName] = "classification"
    noise: float


class Moons(ShapeData):
    """Two interlocking half circles."""

    title = "Moons"
    kind: Literal["moons"] = "moons"
    gap: float = Number(-2, 5, slider=(-0.5, 1), main=True).setting(
        0.0, "Gap", "How far the moons are pulled apart."
    )
    noise: float = _scatter(0.25)


class Circles(ShapeData):
    """One ring inside another."""

    title = "Circles"
    kind: Literal["circles"] = "circles"
    radius: float = Number(0, 1, slider=(0, 1), main=True).setting(
        0.5, "Inner radius", "The radius of the inner ring; that of the outer is 1."
    )
    noise: float = _scatter(0.15)


class Spirals(ShapeData):
    """Arms that wind around each other, one for each class."""

    title = "Spirals"
    kind: Literal["spirals"] = "spirals"
    turns: float = Number(0, 4, slider=(0, 3), main=True).setting(
        1.25, "Turns", "How often each arm goes round."
    )
    classes: int = class_count(2)
    samples: int = sample_count(300)
    noise: float = _scatter(0.08)


class Blobs(ShapeData):
    """A round cloud for each of several classes."""

    title = "Blobs"
    kind: Literal["blobs"] = "blobs"
    classes: int = class_count(3)
    noise: float = _scatter(0.5)
