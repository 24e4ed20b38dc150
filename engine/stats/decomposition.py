"""Bias², variance and noise, from a model's predictions over many training sets.

With f a fit, t the truth and y an observation, at each point

    E (y - f)² = (E f - t)² + E (f - E f)² + E (y - t)²

(Hastie, Tibshirani and Friedman, 2009, section 7.3). For classes the same sums are taken over the
probabilities and halved, which splits the Brier score.
"""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Flags, Floats, Ints, thinned, writable
from engine.data.dataset import Dataset, Rows
from engine.data.target import Target
from engine.kernels.moments import Moments, Targets, add_predictions, decompose

_MOST_GROUPS = 24
_GROUP_CELLS = 2_000_000
SCORED_ROWS = 2_000


class ScoredRows:
    """A table's rows, thinned evenly if there are many. Each scores models that never saw it."""

    def __init__(self, dataset: Dataset, most: int = SCORED_ROWS) -> None:
        train, test = dataset.train, dataset.test
        some = thinned(len(train.y) + len(test.y), most)
        train, test = train.taken(some), test.taken(some)
        self.rows = Rows(np.concatenate([train.x, test.x]), np.concatenate([train.y, test.y]))
        self.target = Target.observed(dataset, self.rows.y)
        self._stride = some.step

    def unseen(self, source: Ints | None) -> Flags:
        """(sets, rows): whether each resample, given by its rows, lacks each row."""
        assert source is not None
        unseen = np.ones((len(source), len(self.rows.y)), bool)
        which, place = np.nonzero(source % self._stride == 0)
        unseen[which, source[which, place] // self._stride] = False
        return unseen


@dataclass(frozen=True, eq=False)
class Decomposition:
    """Point by point (`_at`), and averaged over the points with standard errors (`_se`).

    `mean` is (points, outputs). With no truth, `noise` is None and `bias2` holds bias² + noise.
    """

    mean: Floats
    bias2_at: Floats
    variance_at: Floats
    noise_at: Floats | None
    bias2: float
    variance: float
    noise: float | None
    bias2_se: float
    variance_se: float
    error_se: float
    misclassification: float | None

    @property
    def error(self) -> float:
        return self.bias2 + self.variance + (self.noise or 0.0)

    def numbers(self) -> dict[str, Any]:
        known = self.noise is not None
        return {
            "bias2": self.bias2 if known else None,
            "variance": self.variance,
            "noise": self.noise,
            "error": self.error,
            "bias2_plus_noise": self.bias2 + (self.noise or 0.0),
            "bias2_se": self.bias2_se,
            "variance_se": self.variance_se,
            "error_se": self.error_se,
            "misclassification": self.misclassification,
        }


DECOMPOSITION_KEYS = (
    *("bias2", "variance", "noise", "error", "bias2_plus_noise"),
    *("bias2_se", "variance_se", "error_se", "misclassification"),
)


class RunningMoments:
    """Running sums of predictions. Repeats are dealt into groups, for a jackknife."""

    def __init__(self, target: Target) -> None:
        points, outputs = target.values.shape
        self._target = Target(writable(target.values), target.noise)
        self._moments = Moments.empty(jackknife_groups(target.values.size), points, outputs)
        self._origin = np.zeros((points, outputs))
        self._mistakes = np.zeros(points)
        self._repeats = 0

    def copy(self) -> "RunningMoments":
        return copy.deepcopy(self, {id(self._target): self._target})

    def add(self, predictions: Floats, counted: Flags | None = None) -> None:
        """The next repeats' predictions (sets, points, outputs), perhaps only some `counted`."""
        if not self._repeats:
            # Sums are of differences from the first prediction, so squaring loses no precision.
            self._origin = predictions[0].copy()
        counted = np.empty((0, 0), bool) if counted is None else counted
        targets = Targets(self._target.values, self._origin, self._mistakes)
        add_predictions(writable(predictions), counted, self._repeats, targets, self._moments)
        self._repeats += len(predictions)

    def decomposition(self) -> Decomposition:
        (points, outputs), noise_at = self._origin.shape, self._target.noise
        parts = Moments(*(part[: self._repeats] for part in self._moments))
        whole = Moments.empty(1, points, outputs)
        at, without_each = np.empty((2, points)), np.empty((2, len(parts.sums)))
        decompose(parts, self._origin - self._target.values, whole, at, without_each)
        scale = 0.5 if outputs > 1 else 1.0
        (bias2_at, variance_at), (bias2s, variances) = scale * at, scale * without_each
        if self._repeats < 3:  # With one left out, no variance could be taken.
            bias2s = variances = np.full(2, np.nan)
        known, counts = np.isfinite(bias2_at), np.maximum(whole.counts[0], 1.0)
        return Decomposition(
            mean=self._origin + whole.sums[0] / counts[:, None],
            bias2_at=bias2_at,
            variance_at=variance_at,
            noise_at=noise_at,
            bias2=_mean_where(bias2_at, known),
            variance=_mean_where(variance_at, known),
            noise=None if noise_at is None else _mean_where(noise_at, np.isfinite(noise_at)),
            bias2_se=jackknife_error(bias2s),
            variance_se=jackknife_error(variances),
            error_se=jackknife_error(bias2s + variances),
            misclassification=_mean_where(self._mistakes / counts, known) if outputs > 1 else None,
        )


def jackknife_groups(cells: int) -> int:
    """Into how many groups repeats are dealt, when each gives so many numbers."""
    return min(max(_GROUP_CELLS // cells, 4), _MOST_GROUPS)


def jackknife_error(estimates: Floats) -> float:
    """√((g - 1) / g Σ (θ - mean θ)²), from g estimates θ that each leave one group out."""
    return float(np.sqrt((len(estimates) - 1) * np.var(estimates)))


def _mean_where(values: Floats, chosen: Any) -> float:
    return float(values[chosen].mean()) if chosen.any() else np.nan
