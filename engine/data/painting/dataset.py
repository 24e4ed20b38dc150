"""The data that painted points and sketches stand for."""

from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset, Rows
from engine.data.fixed import FixedDataset, Heading
from engine.data.generators.process import feature_names
from engine.data.generators.signal import Signal, check_range, uniform_inputs
from engine.data.painting.text import UP, VALUE, read_heights, read_points
from engine.data.splits import MIN_TRAINING_ROWS
from engine.scene.data.painted import PaintedData, SketchData


def painted_dataset(settings: PaintedData, seed: int, fingerprint: str) -> Dataset:
    _check_view(settings)
    points = read_points(settings)
    dataset = FixedDataset(
        fingerprint,
        [Heading(name) for name in _names(settings)],
        Rows(points[:, : settings.features], points[:, VALUE]),
        target=settings.target,
        classes=class_labels(settings, points),
        holdout=settings.holdout,
        seed=seed,
    )
    dataset.is_table = False
    view = (settings.left, settings.right), (settings.bottom, settings.top)
    dataset.columns = tuple(
        replace(column, low=low, high=high)
        for column, (low, high) in zip(dataset.columns, view, strict=False)
    )
    if settings.height_is_target:
        dataset.target_range = view[UP]
    if len(points) < MIN_TRAINING_ROWS:
        missing = "one more point" if len(points) else "two points or more"
        dataset.lack = f"Paint {missing}, and the models will follow."
    return dataset


def sketch_signal(settings: SketchData) -> Signal:
    _check_view(settings)
    heights = read_heights(settings)
    knots = np.linspace(settings.left, settings.right, len(heights))
    return Signal(
        uniform_inputs(["x"], settings.left, settings.right),
        lambda x: np.interp(x[:, 0], knots, heights),
    )


def _names(settings: PaintedData) -> list[str]:
    fits = len(set(settings.names)) == len(settings.names) >= settings.features
    return list(settings.names[: settings.features]) if fits else feature_names(settings.features)


def class_labels(settings: PaintedData, points: Floats) -> tuple[str, ...]:
    """As many as were asked for, but never fewer than have been painted."""
    if settings.task == "regression":
        return ()
    count = max(settings.classes, int(points[:, VALUE].max(initial=0)) + 1)
    return tuple(dict.fromkeys([*settings.labels, *ascii_uppercase]))[:count]


def _check_view(settings: PaintedData | SketchData) -> None:
    check_range(settings.left, settings.right, "data.right")
    check_range(settings.bottom, settings.top, "data.top")
