"""Sums of predictions over repeats, and the bias² and variance that follow from them.

At a point, over n repeats f with mean m: variance = Σ (f - m)² / (n - 1), and
bias² = (m - target)² - variance / n, so both are unbiased. Both are summed over the outputs.
The decomposition is that of Geman, Bienenstock and Doursat (1992).
"""

from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import kernel, step, summing_step
from engine.kernels.records import TIE


class Moments(NamedTuple):
    """By group of repeats and by point. Predictions are measured from an origin near them."""

    sums: Floats  # (groups, points, outputs)
    squares: Floats  # (groups, points)
    counts: Floats  # (groups,)

    @classmethod
    def empty(cls, groups: int, points: int, outputs: int) -> "Moments":
        shape = groups, points, outputs
        return cls(np.empty(shape), np.empty(shape[:2]), np.empty(groups))


@step
def _clear(moments: Moments, group: int) -> None:
    moments.sums[group].fill(0.0)
    moments.squares[group].fill(0.0)
    moments.counts[group] = 0.0


class Targets(NamedTuple):
    """What is kept of each point."""

    values: Floats  # (points, outputs)
    origin: Floats  # (points, outputs)
    mistakes: Floats  # (points,): for classes, the expected number of wrong predictions


@kernel
def add_predictions(predictions: Floats, first: int, targets: Targets, moments: Moments) -> None:
    """Deal repeats `first` onward into the groups."""
    repeats, points, outputs = predictions.shape
    for repeat in range(repeats):
        group = (first + repeat) % len(moments.sums)
        sums, squares = moments.sums[group], moments.squares[group]
        if first + repeat < len(moments.sums):
            _clear(moments, group)  # Only now, as a few repeats leave most groups unused.
        moments.counts[group] += 1.0
        if outputs == 1:
            # The usual case by itself, since it then vectorises.
            values, start = predictions[repeat].reshape(points), targets.origin.reshape(points)
            total = sums.reshape(points)
            for point in range(points):
                offset = values[point] - start[point]
                total[point] += offset
                squares[point] += offset * offset
        elif outputs == 2:  # A constant lets the compiler unroll the loops over the classes.
            _add_shares(predictions[repeat], 2, targets, sums, squares)
        else:
            _add_shares(predictions[repeat], outputs, targets, sums, squares)


@step
def _add_shares(
    shares: Floats, classes: int, targets: Targets, sums: Floats, squares: Floats
) -> None:
    """Of one repeat. Of classes that tie, the first is the answer."""
    truth, origin, mistakes = targets
    for point in range(len(shares)):
        right, to_beat, square = 0.0, -1.0, squares[point]
        for label in range(classes):
            share, chance = shares[point, label], truth[point, label]
            offset = share - origin[point, label]
            sums[point, label] += offset
            square += offset * offset
            right = chance if share > to_beat else right
            to_beat = share + TIE * (1.0 + share) if share > to_beat else to_beat
        squares[point] = square
        mistakes[point] += 1.0 - right


@step
def _add(values: Floats, total: Floats) -> None:
    for i in range(len(values)):
        total[i] += values[i]


@step
def _terms(
    whole: Moments, parts: Moments, group: int, share: float, gap: Floats, outputs: Any, at: Floats
) -> None:
    """Set bias² and variance `at` each point, with `share` (0 or 1) of one group taken out."""
    count = whole.counts[0] - share * parts.counts[group]
    by_count = 1.0 / max(count, 1.0)
    by_freedom = 1.0 / (count - 1.0) if count > 1.0 else np.nan
    sums, left_out = whole.sums.reshape(gap.size), parts.sums[group].reshape(gap.size)
    gaps = gap.reshape(gap.size)
    for point in range(len(gap)):
        scatter, distance = whole.squares[0, point] - share * parts.squares[group, point], 0.0
        for output in range(outputs):
            cell = np.uintp(point * outputs + output)
            mean = (sums[cell] - share * left_out[cell]) * by_count
            scatter -= count * mean * mean
            distance += (mean + gaps[cell]) ** 2
        variance = max(scatter, 0.0) * by_freedom
        # The mean of a few repeats is itself noisy, which would pass for bias.
        at[0, point], at[1, point] = distance - variance * by_count, variance


@summing_step
def _weighted_sum(values: Floats, weights: Floats) -> float:
    """A point with no weight may have no value."""
    total = 0.0
    for point in range(len(values)):
        term = weights[point] * values[point]
        total += term if weights[point] > 0.0 else 0.0
    return total


@kernel
def decompose(
    parts: Moments, gap: Floats, weights: Floats, whole: Moments, at: Floats, without: Floats
) -> None:
    """Set bias² and variance `at` each point (2, points), and their sums `without` each group.

    `gap` is the origin less the target. `without` is (2, groups), by `weights`, or may be empty.
    `whole`, of one group, gets the sum of the `parts`.
    """
    groups, points, outputs = parts.sums.shape
    _clear(whole, 0)
    for group in range(groups):
        whole.counts[0] += parts.counts[group]
        _add(parts.squares[group], whole.squares[0])
        _add(parts.sums[group].reshape(points * outputs), whole.sums.reshape(points * outputs))
    for group in range(without.shape[1]):
        if outputs == 1:  # As a constant, it lets the loop over the points vectorise.
            _terms(whole, parts, group, 1.0, gap, 1, at)
        else:
            _terms(whole, parts, group, 1.0, gap, outputs, at)
        for term in range(2):
            without[term, group] = _weighted_sum(at[term], weights)
    _terms(whole, parts, 0, 0.0, gap, outputs, at)
