"""Points and heights as a scene keeps them."""

import math

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.scene.data.generated import LARGEST_BOUND
from engine.scene.data.named import MAX_CLASSES
from engine.scene.data.painted import PaintedData, SketchData
from engine.wording import exact_text

MAX_POINTS = 1500
"""As many as a plot draws without thinning them."""
POINTS_KEY = "data.points"
HEIGHTS_KEY = "data.heights"
ACROSS, UP, VALUE = range(3)
"""The columns of an array of points."""


def read_points(settings: PaintedData) -> Floats:
    """(points, 3): across, up and the target. Any points suit any task and either dimension."""
    entries = settings.points.split(",") if settings.points.strip() else []
    _check_count(len(entries))
    points = np.empty((len(entries), 3))
    for index, entry in enumerate(entries):
        numbers = _numbers(entry)
        if len(numbers) not in (2, 3):
            message = f'Point {index + 1} must be two or three numbers, not "{entry.strip():.40}".'
            raise InputError(message, POINTS_KEY)
        points[index] = *numbers[:2], numbers[-1]
    values = points[:, VALUE]
    if settings.height_is_target:
        values[:] = points[:, UP]
    elif settings.task == "classification" and not np.isin(values, range(MAX_CLASSES)).all():
        values[:] = values > np.median(values)
    return points


def points_text(settings: PaintedData, points: Floats) -> str:
    _check_count(len(points))
    kept = points[:, :VALUE] if settings.height_is_target else points
    return ", ".join(map(numbers_text, kept.tolist()))


def _check_count(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(f"A painting holds up to {MAX_POINTS:,} points.", POINTS_KEY)


def read_heights(settings: SketchData) -> Floats:
    heights = _numbers(settings.heights)
    if not 2 <= len(heights) <= MAX_POINTS:
        message = f"A sketch must be 2 to {MAX_POINTS:,} numbers with spaces between them."
        raise InputError(message, HEIGHTS_KEY)
    return np.array(heights)


def numbers_text(numbers: list[float]) -> str:
    return " ".join(exact_text(number + 0.0) for number in numbers)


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
