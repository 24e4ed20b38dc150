"""Axes, ranges and marks that several figures share."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.data.spread import target_spread
from engine.plotting.marks import Axis, Bars, Extent, Key, Line
from engine.plotting.theme import Theme
from engine.wording import short_among

T = TypeVar("T")

MOST_POINTS = 1_500
"""More than these only hide each other, so the points drawn are thinned."""


def padded(low: float, high: float, share: float = 0.06) -> tuple[float, float]:
    """low..high with a margin, which is never empty."""
    if not math.isfinite(high - low):
        return 0.0, 1.0
    margin = share * (high - low) if high > low else 0.5 * abs(high) or 1.0
    return low - margin, high + margin


def finite_range(values: Floats) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    return (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)


def in_rows(items: Sequence[T], across: int) -> tuple[tuple[T, ...], ...]:
    """The last row may be short."""
    return tuple(tuple(items[first : first + across]) for first in range(0, len(items), across))


def unlabelled(axis: Axis) -> Axis:
    return replace(axis, label="", labelled=False, quantity=axis.measured)


def inner_axis(axis: Axis, place: int) -> Axis:
    """Of plots that share an axis, only the first labels it."""
    return unlabelled(axis) if place else axis


def target_axis(dataset: Dataset, channel: int, truth: Floats | None, noise: Floats | None) -> Axis:
    """The axis of predictions. It depends on the data alone, so a tube is seen to narrow on it."""
    axis = functools.partial(Axis, link="target", channel=channel)
    if dataset.classes:
        return axis(-0.06, 1.06, f"P({class_name(dataset, channel)})", discrete=(0.0, 1.0))
    if dataset.target_range:
        return axis(*dataset.target_range, dataset.target)
    if truth is None or noise is None:
        spread = target_spread(dataset)
        low, high = padded(spread.low - spread.step / 4, spread.high + spread.step / 4)
        return axis(low, high, dataset.target, discrete=spread.values)
    (low, high), margin = finite_range(truth), 2.5 * math.sqrt(finite_range(noise)[1])
    return axis(*padded(low - margin, high + margin, 0.03), dataset.target)


def class_name(dataset: Dataset, label: int) -> str:
    """A bare 0 or 1 says nothing in a legend, so a number comes with the target's name."""
    name = dataset.classes[label]
    return f"{dataset.target} = {name}" if name.isdigit() else name


def class_keys(dataset: Dataset, theme: Theme) -> list[Key]:
    """With more classes than colours, a key owns up to the others that share its colour."""
    keys, count = [], len(dataset.classes)
    for label, colour in enumerate(theme.classes[:count]):
        others = len(range(label, count, len(theme.classes))) - 1
        keys.append(
            Key(class_name(dataset, label) + f" or {others} more" * bool(others), colour, "fill")
        )
    return keys


def target_text(dataset: Dataset, value: float) -> str:
    spread = target_spread(dataset)
    return short_among(value, spread.high - spread.low)


def truth_line(x: Floats, y: Floats, theme: Theme) -> Line:
    return Line(x, y, theme.ink, 1.4, "dashed", label="truth", name="truth")


def one_bar(extent: Extent, colour: str, opacity: float = 1.0) -> Bars:
    left, right, bottom, top = np.array(extent, float)[:, None]
    return Bars(left, right, bottom, top, colour, opacity=opacity)


def point_size(count: int, largest: float = 6.0) -> float:
    """Smaller as there are more of them."""
    return float(np.clip(largest * (30 / max(count, 1)) ** 0.25, min(2.0, largest), largest))


def error_bars(x: Floats, y: Floats, errors: Floats, colour: str) -> Line:
    """An upright stroke from one error below each point to one above."""
    ends = np.column_stack([y - errors, y + errors, np.full(len(x), np.nan)])
    return Line(x.repeat(3), ends.ravel(), colour, 1.0)
