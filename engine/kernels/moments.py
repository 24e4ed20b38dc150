"""Sums of predictions over repeats, and the bias² and variance that follow from them.

At a point, over n repeats f with mean m: variance = Σ (f - m)² / (n - 1), and
bias² = (m - target)² - variance / n, so both are unbiased. Both are summed over the outputs.
The decomposition is that of Geman, Bienenstock and Doursat (1992).
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.kernels.compiler import kernel, step
from engine.kernels.scoring import likeliest


class Moments(NamedTuple):
    """By group of repeats and by point. Predictions are measured from an origin near them."""

    sums: Floats  # (groups, points, outputs)
    squares: Floats  # (groups, points)
    counts: Floats  # (groups, points)

    @classmethod
    def empty(cls, groups: int, points: int, outputs: int) -> "Moments":
        return cls(np.empty((groups, points, outputs)), *np.empty((2, groups, points)))


@step
def _clear(moments: Moments, group: int) -> None:
    moments.sums[group].fill(0.0)
    moments.squares[group].fill(0.0)
    moments.counts[group].fill(0.0)


class Targets(NamedTuple):
    """What is kept of each point."""

    values: Floats  # (points, outputs)
    origin: Floats  # (points, outputs)
    mistakes: Floats  # (points,): for classes, the expected number of wrong predictions


@kernel
def add_predictions(
    predictions: Floats, counted: Flags, first: int, targets: Targets, moments: Moments
) -> None:
    """Deal repeats `first` onward into the groups. An empty `counted` counts every prediction."""
    target, origin, mistakes = targets
    repeats, points, outputs = predictions.shape
    for repeat in range(repeats):
        group = (first + repeat) % len(moments.sums)
        sums, squares, counts = moments.sums[group], moments.squares[group], moments.counts[group]
        if first + repeat < len(moments.sums):
            _clear(moments, group)  # Only now, as a few repeats leave most groups unused.
        if outputs == 1 and not len(counted):
            # The usual case by itself, since it then vectorises.
            values, start = predictions[repeat].reshape(points), origin.reshape(points)
            total = sums.reshape(points)
            for point in range(points):
                offset = values[point] - start[point]
                total[point] += offset
                squares[point] += offset * offset
                counts[point] += 1.0
            continue
        for point in range(points):
            if len(counted) and not counted[repeat, point]:
                continue
            counts[point] += 1.0
            for output in range(outputs):
                offset = predictions[repeat, point, output] - origin[point, output]
                sums[point, output] += offset
                squares[point] += offset * offset
            if outputs > 1:
                mistakes[point] += 1.0 - target[point, likeliest(predictions[repeat, point])]


@step
def _add(values: Floats, total: Floats) -> None:
    for i in range(len(values)):
        total[i] += values[i]


@step
def _terms(
    whole: Moments, parts: Moments, group: int, share: float, gap: Floats, point: int
) -> tuple[float, float]:
    """Bias² and variance at a point, with `share` (0 or 1) of one group taken out."""
    count = whole.counts[0, point] - share * parts.counts[group, point]
    scatter = whole.squares[0, point] - share * parts.squares[group, point]
    distance, by_pairs = 0.0, 1.0 / (count * max(count - 1.0, 1.0))  # Dividing once is quicker.
    by_count = by_pairs * max(count - 1.0, 1.0)
    for output in range(gap.shape[1]):
        mean = (whole.sums[0, point, output] - share * parts.sums[group, point, output]) * by_count
        scatter -= count * mean * mean
        distance += (mean + gap[point, output]) ** 2
    variance = max(scatter, 0.0) * count * by_pairs if count > 1.0 else np.nan
    # The mean of a few repeats is itself noisy, which would pass for bias.
    return distance - variance * by_count, variance


@kernel
def decompose(parts: Moments, gap: Floats, whole: Moments, at: Floats, without: Floats) -> None:
    """Set bias² and variance `at` each point (2, points), and their means `without` each group.

    `gap` is the origin less the target. `whole`, of one group, gets the sum of the `parts`.
    """
    groups, points, outputs = parts.sums.shape
    _clear(whole, 0)
    for group in range(groups):
        _add(parts.counts[group], whole.counts[0])
        _add(parts.squares[group], whole.squares[0])
        _add(parts.sums[group].reshape(points * outputs), whole.sums.reshape(points * outputs))
    for point in range(points):
        at[0, point], at[1, point] = _terms(whole, parts, 0, 0.0, gap, point)
    for group in range(groups):
        bias2s = variances = known = 0.0
        for point in range(points):
            bias2, variance = _terms(whole, parts, group, 1.0, gap, point)
            if np.isnan(bias2):
                # Too few predictions are left here, so the point keeps its value from them all.
                bias2, variance = at[0, point], at[1, point]
            if np.isfinite(bias2):
                bias2s, variances, known = bias2s + bias2, variances + variance, known + 1.0
        without[0, group], without[1, group] = bias2s / known, variances / known
