"""Bias², variance and noise, from a model's predictions over many training sets.

For classes the same sums are taken over the probabilities and halved, which splits the Brier score.
"""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Flags, Floats
from engine.data.dataset import Dataset, Rows, TrainingSets
from engine.learners.learner import spans

_MOST_GROUPS = 24
_GROUP_CELLS = 2_000_000
_BATCH_CELLS = 12_000
_MOST_SCORED_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Target:
    """What predictions at some points are judged against.

    That is the truth, with its `noise`; or where none is known the observed targets, with None.
    """

    values: Floats
    """(points, outputs)"""
    noise: Floats | None

    @classmethod
    def true(cls, dataset: Dataset, x: Floats) -> "Target":
        assert dataset.truth is not None
        return cls(dataset.truth.mean(x), dataset.truth.noise(x))

    @classmethod
    def observed(cls, dataset: Dataset, y: Floats) -> "Target":
        values = y[:, None] == np.arange(dataset.outputs) if dataset.classes else y[:, None]
        return cls(values.astype(float), None)


class ScoredRows:
    """A table's rows, thinned evenly if there are many. Each judges models that never saw it."""

    def __init__(self, dataset: Dataset, most: int = _MOST_SCORED_ROWS) -> None:
        train, test = dataset.train, dataset.test
        stride = -(-(len(train.y) + len(test.y)) // most)
        self.rows = Rows(
            np.concatenate([train.x[::stride], test.x[::stride]]),
            np.concatenate([train.y[::stride], test.y[::stride]]),
        )
        self.target = Target.observed(dataset, self.rows.y)
        self._stride = stride

    def unseen(self, sets: TrainingSets) -> Flags:
        """(sets, rows): whether each set lacks each row."""
        assert sets.source is not None
        unseen = np.ones((len(sets.source), len(self.rows.y)), bool)
        which, place = np.nonzero(sets.source % self._stride == 0)
        unseen[which, sets.source[which, place] // self._stride] = False
        return unseen


@dataclass(frozen=True, eq=False)
class Decomposition:
    """Point by point (`_at`), and averaged over the points with standard errors (`_se`).

    With no truth, `noise` is None and `bias2` holds bias² + noise.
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


class Tally:
    """Running sums of predictions. Repeats are dealt into groups, for a jackknife."""

    def __init__(self, target: Target) -> None:
        points, outputs = target.values.shape
        groups = int(np.clip(_GROUP_CELLS // target.values.size, 4, _MOST_GROUPS))
        self._target = target
        self._scale = 0.5 if outputs > 1 else 1.0
        # Sums are of differences from the first prediction, so that squaring loses no precision.
        self._origin = np.zeros((points, outputs))
        self._sums = np.zeros((groups, points, outputs))
        self._squares = np.zeros((groups, points))
        self._counts = np.zeros((groups, 1))
        self._mistakes = np.zeros(points)
        self._repeats = 0

    def copy(self) -> "Tally":
        return copy.deepcopy(self, {id(self._target): self._target})

    def add(self, predictions: Floats, counted: Flags | None = None) -> None:
        """The next repeats' predictions (sets, points, outputs), perhaps only some `counted`."""
        if not self._repeats:
            self._origin = predictions[0].copy()
            if counted is not None:
                self._counts = np.zeros_like(self._squares)
        weights = np.ones((len(predictions), 1)) if counted is None else counted
        offsets = predictions - self._origin
        if counted is not None:
            offsets *= counted[..., None]
        squares = _squared_length(offsets)
        done, groups = 0, len(self._sums)
        while done < len(predictions):
            group = (self._repeats + done) % groups
            count = min(groups - group, len(predictions) - done)
            into, part = np.s_[group : group + count], np.s_[done : done + count]
            self._sums[into] += offsets[part]
            self._squares[into] += squares[part]
            self._counts[into] += weights[part]
            done += count
        self._repeats += done
        if predictions.shape[2] > 1:
            right = self._target.values[np.arange(predictions.shape[1]), predictions.argmax(axis=2)]
            self._mistakes += ((1.0 - right) * weights).sum(axis=0)

    def decomposition(self) -> Decomposition:
        parts = [part[: self._repeats] for part in (self._sums, self._squares, self._counts)]
        sums, squares, counts = (part.sum(axis=0) for part in parts)
        with np.errstate(divide="ignore", invalid="ignore"):
            mean = self._origin + sums / counts[:, None]
            bias2_at, variance_at = self._terms(sums, squares, counts)
            known = np.isfinite(bias2_at)
            # A few groups at a time stay in the cache.
            batches = spans(len(parts[0]), max(1, _BATCH_CELLS // sums.size))
            rests = (
                [
                    whole - part[batch.start : batch.stop]
                    for whole, part in zip((sums, squares, counts), parts, strict=True)
                ]
                for batch in batches
            )
            without_each = np.concatenate([self._terms(*rest) for rest in rests], axis=1)
            bias2s, variances = _mean_where(without_each, np.isfinite(without_each[0]).all(axis=0))
            mistakes = _mean_where(self._mistakes / counts, known)
        noise_at = self._target.noise
        return Decomposition(
            mean=mean,
            bias2_at=bias2_at,
            variance_at=variance_at,
            noise_at=noise_at,
            bias2=float(_mean_where(bias2_at, known)),
            variance=float(_mean_where(variance_at, known)),
            noise=None if noise_at is None else float(_mean_where(noise_at, np.isfinite(noise_at))),
            bias2_se=jackknife_error(bias2s),
            variance_se=jackknife_error(variances),
            error_se=jackknife_error(bias2s + variances),
            misclassification=float(mistakes) if mean.shape[1] > 1 else None,
        )

    def _terms(self, sums: Floats, squares: Floats, counts: Floats) -> tuple[Floats, Floats]:
        """Bias² and variance at each point; NaN where there are fewer than two predictions."""
        counts = np.where(counts > 1, counts, np.nan)
        offset = sums / counts[..., None]
        variance = np.maximum(squares - counts * _squared_length(offset), 0.0) / (counts - 1)
        offset += self._origin - self._target.values
        # The mean of a few repeats is itself noisy, which would pass for bias.
        bias2 = _squared_length(offset) - variance / counts
        return self._scale * bias2, self._scale * variance


def jackknife_error(estimates: Floats) -> float:
    """The standard error, from estimates that each leave one group out."""
    return float(np.sqrt((len(estimates) - 1) * np.var(estimates)))


def _squared_length(vectors: Floats) -> Floats:
    return (
        vectors[..., 0] ** 2 if vectors.shape[-1] == 1 else np.einsum("...k,...k", vectors, vectors)
    )


def _mean_where(values: Floats, chosen: Any) -> Floats:
    """Along the last axis; NaN if nothing is chosen."""
    if chosen.all():
        return values.mean(axis=-1)
    return values[..., chosen].mean(axis=-1) if chosen.any() else np.full(values.shape[:-1], np.nan)
