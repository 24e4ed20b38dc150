"""Bias², variance and noise over the inputs' distribution, from pairs of independent fits.

With fA and fB fitted to two independent training sets, and scored at test points of their own,

    variance = mean (fA - fB)² / 2        bias² = mean (t - fA)(t - fB)

are both unbiased. On a table the sets are disjoint halves, the points are rows in neither, and the
observed y stands for the truth t, which makes the second bias² + noise.
"""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset, Rows
from engine.kernels.records import TIE
from engine.stats.decomposition import Totals, summed
from engine.stats.intervals import drift_widening, error_of_mean, errors_of_terms, standard_error


class Scored(NamedTuple):
    """Some repeats' predictions at their pairs' test points, and what those are held against."""

    predictions: Floats
    """(sets, points, outputs)"""
    values: Floats
    """(sets, points, outputs): the truth, or the observed target."""
    noise: Floats | None
    """(sets, points), if there is a truth."""
    rows: Ints | None
    """(sets, points), on a table: which row each point is, or -1 for one that only fills up."""

    def of_sets(self, some: slice) -> "Scored":
        return Scored._make(None if part is None else part[some] for part in self)


def all_targets(dataset: Dataset) -> Rows:
    """The training and then the held-out rows, without their inputs."""
    both: Any = dataset.train, dataset.test
    train, test = both
    groups = None if train.groups is None else np.hstack([it.groups for it in both])
    times = None if train.times is None else np.hstack([it.times for it in both])
    y = np.append(train.y, test.y)
    return Rows(np.empty((len(y), 0)), y, groups, times)


def in_pairs(waiting: Floats, new: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
    """Runs of whole pairs: where their second fits lie in `new`, the first fits, and the second.

    `waiting` is the first fit of a pair that the last run of repeats ended in, or else empty.
    """
    start = len(waiting)
    if start:
        points = min(waiting.shape[1], new.shape[1])
        yield slice(1), waiting[:, :points], new[:1, :points]
    if len(new) > start + 1:
        seconds = slice(start + 1, None, 2)
        yield seconds, new[start:-1:2], new[seconds]


def left_waiting(waiting: Floats, new: Floats) -> Floats:
    return new[len(new) - (len(waiting) + len(new)) % 2 :].copy()


class PairedSums:
    """Each pair's terms, and on a table each row's."""

    def __init__(self, dataset: Dataset) -> None:
        # Not the dataset itself, which sums that are remembered would keep alive.
        self._dependent = all_targets(dataset) if dataset.split != "random" else None
        self._is_table, self._has_classes = not dataset.truth, bool(dataset.classes)
        self._waiting = np.empty(0)
        self._pairs: tuple[Floats, ...] = ()
        # Single precision, as a sweep of a large table has many. Scaled, so that squares fit.
        self._rows = np.zeros((3, 0 if dataset.truth else dataset.rows), np.float32)
        self._unit = 0.0

    def copy(self) -> "PairedSums":
        twin = copy.copy(self)
        twin._rows = self._rows.copy()
        return twin

    def add(self, scored: Scored) -> None:
        for seconds, one, other in in_pairs(self._waiting, scored.predictions):
            _, values, noise, rows = scored.of_sets(seconds)
            values = values[:, : one.shape[1]]
            terms = [summed((values - one) * (values - other)), summed((one - other) ** 2) / 2]
            if self._has_classes:
                terms.append(1 - (_chance(one, values) + _chance(other, values)) / 2)
            if rows is None:
                assert noise is not None
                # The points are independent, so any two differ by twice the truth's variance.
                signal = summed((values - values[:, ::-1]) ** 2) / 2
                self._pairs += (np.array([*terms, noise, signal]).mean(axis=2),)
            else:
                self._add_rows(np.array(terms), rows[:, : one.shape[1]])
        self._waiting = left_waiting(self._waiting, scored.predictions)

    def _add_rows(self, terms: Floats, rows: Ints) -> None:
        """One pair at a time, so that no digit depends on how the repeats were cut into runs."""
        for own, pair in zip(rows, terms.swapaxes(0, 1), strict=True):
            own, pair = own[own >= 0], np.ascontiguousarray(pair[:, own >= 0])
            if len(own):
                self._pairs += (pair.mean(axis=1, keepdims=True),)
                self._unit = self._unit or float(np.abs(pair[:2]).max())
                self._rows[:2, own] += pair[:2] / (self._unit or 1.0)
                self._rows[2, own] += 1.0

    def by_row(self) -> Floats:
        """(2, rows): each row's bias² + noise and variance; NaN if it never had a turn."""
        counts = np.where(self._rows[2], self._rows[2], np.nan).astype(float)
        return self._unit * (self._rows[:2] / counts)

    def totals(self) -> Totals:
        pairs = np.hstack(self._pairs or [np.empty((5, 0))])
        if not pairs.size:
            return Totals(noise=None if self._is_table else np.nan)
        bias2s, variances, means = *pairs[:2], pairs.mean(axis=1)
        mistakes = means[2] if self._has_classes else None
        if self._is_table:
            return self._table_totals(np.array([bias2s, variances, bias2s + variances]), mistakes)
        noises = pairs[-2]
        draws = np.array([bias2s, variances, bias2s + variances + noises])
        _, variance_se, error_se = errors_of_terms(draws, means[1], 2 * len(noises))
        # A pair's product of two errors is no square, so the plain rule serves for bias².
        bias2_se, noise_se = error_of_mean(np.array([bias2s, noises]))
        errors = bias2_se, variance_se, noise_se, error_se
        ses = dict(zip(("bias2_se", "variance_se", "noise_se", "error_se"), errors, strict=True))
        return Totals(
            means[0], means[1], means[-2], misclassification=mistakes, signal=means[-1], **ses
        )

    def _table_totals(self, pairs: Floats, mistakes: float | None) -> Totals:
        """Every row that had a turn counts once. More repeats do not undo the luck of the rows.

        A row sways the variance twice: as a test point, and through the fits that it trains, by
        about its share of the squared residuals, as it does in least squares.
        """
        had_turn = self._rows[2] > 0
        bias2s, variances = self.by_row()[:, had_turn]
        bias2, variance = bias2s.mean(), variances.mean()
        sways = variances + bias2s * (variance / max(bias2, variance) if variance else 0.0)
        influences = np.array([bias2s, sways, bias2s + sways])
        rows = self._dependent.taken(had_turn) if self._dependent else None
        of_rows = standard_error(influences, rows.clusters if rows else None)
        of_rows *= drift_widening(influences, rows.times if rows else None)
        of_pairs = error_of_mean(pairs)
        if rows and rows.groups is not None:  # Halves of few groups give the variance a long tail.
            of_pairs[1] = errors_of_terms(pairs, variance, 2 * pairs.shape[1])[1]
        errors = np.hypot(of_rows, of_pairs)
        ses = dict(zip(("bias2_se", "variance_se", "error_se"), errors, strict=True))
        return Totals(bias2, variance, misclassification=mistakes, **ses)


def _chance(predictions: Floats, values: Floats) -> Floats:
    """That the likeliest class is right. Of classes that tie, the first is the answer."""
    if predictions.shape[-1] == 2:  # Many times quicker than a search along so short an axis.
        is_second = predictions[..., 1] > predictions[..., 0] + TIE
        return np.where(is_second, values[..., 1], values[..., 0])
    likeliest = (predictions >= predictions.max(axis=-1, keepdims=True) - TIE).argmax(axis=-1)
    return np.take_along_axis(values, likeliest[..., None], -1)[..., 0]
