"""Painted points and sketched functions: their text in a scene, and the data that it means."""

import math
from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset, Rows
from engine.data.fixed import MIN_TRAINING_ROWS, FixedDataset, Heading
from engine.data.generators.process import feature_names
from engine.data.generators.signal import Signal, check_range, uniform_inputs
from engine.errors import InputError
from engine.scene.data.generated import LARGEST_BOUND
from engine.scene.data.named import MAX_CLASSES
from engine.scene.data.painted import PaintedData, SketchData

MAX_POINTS = 5000
POINTS_KEY = "data.points"
HEIGHTS_KEY = "data.heights"
ACROSS, UP, VALUE = range(3)
"""The columns of an array of points."""


def painted_dataset(settings: PaintedData, seed: int, fingerprint: str) -> Dataset:
    _check_view(settings)
    points = read_points(settings)
    if len(points) < MIN_TRAINING_ROWS:
        missing = "one more point" if len(points) else "two points or more"
        raise InputError(f"Paint {missing}, and the models will follow.", POINTS_KEY)
    dataset = FixedDataset(
        fingerprint,
        [Heading(name) for name in painted_names(settings)],
        Rows(points[:, : settings.features], points[:, VALUE]),
        target=settings.target,
        classes=class_labels(settings, points),
        holdout=settings.holdout,
        seed=seed,
    )
    view = (settings.left, settings.right), (settings.bottom, settings.top)
    dataset.columns = tuple(
        replace(column, low=low, high=high)
        for column, (low, high) in zip(dataset.columns, view, strict=False)
    )
    if height_is_target(settings):
        dataset.target_range = view[UP]
    return dataset


def sketch_signal(settings: SketchData) -> Signal:
    _check_view(settings)
    heights = read_heights(settings)
    knots = np.linspace(settings.left, settings.right, len(heights))
    return Signal(
        uniform_inputs(["x"], settings.left, settings.right),
        lambda x: np.interp(x[:, 0], knots, heights),
    )


def height_is_target(settings: PaintedData | SketchData) -> bool:
    """Whether the vertical axis is the target's, rather than a feature's or a probability's."""
    flat = isinstance(settings, SketchData) or settings.features == 1
    return flat and settings.task == "regression"


def painted_names(settings: PaintedData) -> list[str]:
    fits = len(set(settings.names)) == len(settings.names) >= settings.features
    return list(settings.names[: settings.features]) if fits else feature_names(settings.features)


def class_labels(settings: PaintedData, points: Floats) -> tuple[str, ...]:
    """As many as were asked for, but never fewer than have been painted."""
    if settings.task == "regression":
        return ()
    count = max(settings.classes, int(points[:, VALUE].max(initial=0)) + 1)
    return tuple(dict.fromkeys([*settings.labels, *ascii_uppercase]))[:count]


def read_points(settings: PaintedData) -> Floats:
    """(points, 3): across, up and the target. Any points suit any task and either dimension."""
    entries = settings.points.split(",") if settings.points.strip() else []
    check_point_count(len(entries))
    points = np.empty((len(entries), 3))
    for index, entry in enumerate(entries):
        numbers = _numbers(entry)
        if len(numbers) not in (2, 3):
            complaint = (
                f'Point {index + 1} must be two or three numbers, not "{entry.strip():.40}".'
            )
            raise InputError(complaint, POINTS_KEY)
        points[index] = *numbers[:2], numbers[-1]
    values = points[:, VALUE]
    if height_is_target(settings):
        values[:] = points[:, UP]
    elif settings.task == "classification" and not np.isin(values, range(MAX_CLASSES)).all():
        values[:] = values > np.median(values)
    return points


def points_text(settings: PaintedData, points: Floats) -> str:
    check_point_count(len(points))
    kept = points[:, :VALUE] if height_is_target(settings) else points
    return ", ".join(map(numbers_text, kept.tolist()))


def check_point_count(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(f"A painting holds up to {MAX_POINTS:,} points.", POINTS_KEY)


def read_heights(settings: SketchData) -> Floats:
    heights = _numbers(settings.heights)
    if not 2 <= len(heights) <= MAX_POINTS:
        complaint = f"A sketch must be 2 to {MAX_POINTS:,} numbers with spaces between them."
        raise InputError(complaint, HEIGHTS_KEY)
    return np.array(heights)


def numbers_text(numbers: list[float]) -> str:
    return " ".join(repr(number + 0.0).removesuffix(".0") for number in numbers)


def rounded(values: Floats, span: float) -> Floats:
    """To the fewest digits that a screen showing this span cannot tell from the exact values."""
    digits = 3 - math.floor(math.log10(span / 3))
    return np.round(values, digits).clip(-LARGEST_BOUND, LARGEST_BOUND)


def _numbers(text: str) -> list[float]:
    """Empty unless all are numbers of a usable size."""
    try:
        numbers = [float(word) for word in text.split()]
    except ValueError:
        return []
    return numbers if all(abs(number) <= LARGEST_BOUND for number in numbers) else []


def _check_view(settings: PaintedData | SketchData) -> None:
    check_range(settings.left, settings.right, "data.right")
    check_range(settings.bottom, settings.top, "data.top")
