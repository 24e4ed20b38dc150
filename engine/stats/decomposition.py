"""Bias², variance and noise, from a model's predictions over many training sets.

With f a fit, t the truth and y an observation, at each point

    E (y - f)² = (E f - t)² + E (f - E f)² + E (y - t)²

(Hastie, Tibshirani and Friedman, 2009, section 7.3). For classes the same sums are taken over the
probabilities and halved, which splits the Brier score. This module sums them over a grid, and
`engine.stats.pairs` over random points.
"""

import copy
import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints, writable
from engine.data.target import Target
from engine.kernels.moments import Moments, Targets, add_predictions, decompose
from engine.stats.intervals import errors_of_terms

_MOST_GROUPS = 24
_GROUP_CELLS = 2_000_000

DECOMPOSITION_KEYS = (
    *("bias2", "variance", "noise", "error", "bias2_plus_noise"),
    *("bias2_se", "variance_se", "noise_se", "error_se", "misclassification"),
)


@dataclass(frozen=True)
class Totals:
    """The terms averaged over points, with standard errors (`_se`). NaN is unknown.

    With no truth, `noise` is None and `bias2` holds bias² + noise.
    """

    bias2: float = np.nan
    variance: float = np.nan
    noise: float | None = None
    bias2_se: float = np.nan
    variance_se: float = np.nan
    noise_se: float | None = None
    error_se: float = np.nan
    misclassification: float | None = None
    signal: float = np.nan
    """The variance of the truth over the inputs: the bias² of the best constant answer."""

    @property
    def bias2_plus_noise(self) -> float:
        return self.bias2 + (self.noise or 0.0)

    @property
    def error(self) -> float:
        return self.bias2_plus_noise + self.variance

    def without_intervals(self) -> "Totals":
        return replace(self, bias2_se=np.nan, variance_se=np.nan, error_se=np.nan)

    def numbers(self) -> dict[str, Any]:
        numbers = {key: getattr(self, key) for key in DECOMPOSITION_KEYS}
        return numbers | {"bias2": None} if self.noise is None else numbers


@dataclass(frozen=True, eq=False)
class Pointwise:
    """The mean prediction (points, outputs), and at each point each term and the error rate."""

    mean: Floats
    bias2_at: Floats
    variance_at: Floats
    noise_at: Floats | None = None
    mistakes_at: Floats | None = None

    def taken(self, cells: slice | Ints) -> "Pointwise":
        return replace(self, **{key: at[cells] for key, at in vars(self).items() if at is not None})

    def totals(self, weights: Floats | None = None) -> Totals:
        """With no standard errors. Points that have no truth are left out."""
        mean = functools.partial(_weighted_mean, weights=weights)
        noise, mistakes = (
            None if at is None else mean(at) for at in (self.noise_at, self.mistakes_at)
        )
        return Totals(
            mean(self.bias2_at), mean(self.variance_at), noise, misclassification=mistakes
        )


def _weighted_mean(values: Floats, weights: Floats | None) -> float:
    if not (known := np.isfinite(values)).all():
        values, weights = values[known], None if weights is None else weights[known]
    if not len(values):
        return np.nan
    # From the first value, so that a constant noise comes back exactly.
    offsets = values - values[0]
    mean = offsets.mean() if weights is None else (offsets * weights).sum() / weights.sum()
    return values[0] + mean


def summed(squares: Floats) -> Floats:
    """Over the outputs, and for classes halved, as in the Brier score."""
    return squares[..., 0] if squares.shape[-1] == 1 else np.einsum("...k->...", squares) / 2


class RunningMoments:
    """Running sums of predictions on a grid.

    Given the `weights` of its points, repeats are dealt into groups, for the totals' jackknife.
    """

    def __init__(self, truth: Target, weights: Floats | None = None) -> None:
        self._truth, self._weights = Target(writable(truth.values), truth.noise), np.empty(0)
        if weights is not None:
            self._weights = weights = weights * np.isfinite(summed(truth.values))
            weights /= weights.sum()
            centred = truth.values - [_weighted_mean(output, weights) for output in truth.values.T]
            self._signal = _weighted_mean(summed(centred**2), weights)
        self._begin()

    def _begin(self) -> None:
        points, outputs = self._truth.values.shape
        groups = jackknife_groups(points * outputs) if len(self._weights) else 1
        self._moments = Moments.empty(groups, points, outputs)
        self._origin = np.zeros((points, outputs))
        self._mistakes = np.zeros(points)
        self._repeats = 0

    def emptied(self) -> "RunningMoments":
        """New sums against the same truth, which need not be weighed again."""
        twin = copy.copy(self)
        twin._begin()
        return twin

    def copy(self) -> "RunningMoments":
        return copy.deepcopy(self, {id(self._truth): self._truth})

    def add(self, predictions: Floats) -> None:
        """The next repeats' predictions, (sets, points, outputs)."""
        if not self._repeats:
            # Sums are of differences from the first prediction, so squaring loses no precision.
            self._origin = predictions[0].copy()
        targets = Targets(self._truth.values, self._origin, self._mistakes)
        add_predictions(writable(predictions), self._repeats, targets, self._moments)
        self._repeats += len(predictions)

    def totals(self) -> Totals:
        return self.decomposition()[1] or Totals()

    def decomposition(self) -> tuple[Pointwise, Totals | None]:
        """The terms at each point, and if the points have weights their totals."""
        truth, (points, outputs) = self._truth, self._origin.shape
        parts = Moments(*(part[: self._repeats] for part in self._moments))
        weights, groups = self._weights, len(parts.sums) if len(self._weights) else 0
        whole, at = Moments.empty(1, points, outputs), np.empty((2, points))
        without_each = np.empty((2, groups))
        decompose(parts, self._origin - truth.values, weights, whole, at, without_each)
        if outputs > 1:
            at, without_each = at / 2, without_each / 2
        mean = self._origin + whole.sums[0] / self._repeats
        mistakes = self._mistakes / self._repeats if outputs > 1 else None
        pointwise = Pointwise(mean, at[0], at[1], truth.noise, mistakes)
        if not groups:
            return pointwise, None
        # The jackknife's pseudo-values, but for their sign and a constant.
        bias2s, variances = (groups - 1) * without_each
        totals, draws = pointwise.totals(weights), np.array([bias2s, variances, bias2s + variances])
        errors = errors_of_terms(draws, totals.variance, self._repeats)
        totals = replace(
            totals,
            bias2_se=errors[0],
            variance_se=errors[1],
            noise_se=0.0,
            error_se=errors[2],
            signal=self._signal,
        )
        return pointwise, totals


def jackknife_groups(cells: int) -> int:
    """Into how many groups repeats are dealt, when each gives so many numbers."""
    return min(max(_GROUP_CELLS // cells, 4), _MOST_GROUPS)
