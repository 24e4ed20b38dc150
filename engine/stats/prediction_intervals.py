"""90% prediction intervals for a numeric target, as wide as the noise is there, for any learner.

Normalised conformal prediction: a small forest learns the size s(x) of the unseen residuals r, and
the interval about a prediction f is f + s(x) q, with q the 5th and 95th percentiles of r / s. Each
tail has its own, so skewed noise gives a lopsided interval. A row's s comes from the trees that
left it out of bag, so that its r / s is distributed like that of a fresh row.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.data.dataset import Dataset, Rows, TrainingSets
from engine.data.fixed import FixedDataset, Heading
from engine.data.splits import folds
from engine.errors import NotApplicable
from engine.learners.learner import Members
from engine.learners.registry import learner_for
from engine.runtime.task import Task
from engine.scene.models import Forest, Model
from engine.stats.fitted import FOLDS
from engine.stats.intervals import standard_error
from engine.stats.pairs import all_targets
from engine.stats.unseen import unseen_predictions

LEVEL = 0.9
LEAST_ROWS = 19
"""A fresh row lies beyond the extremes of fewer more than a tenth of the time."""
_TAILS = np.array([1 - LEVEL, 1 + LEVEL]) / 2
_TREES = 30
_ENOUGH_ROWS, _ENOUGH_CELLS = 8_000, 400_000
"""To calibrate on. So many rows fix the coverage to a third of a percentage point."""
_LEAST_ROOT = 0.1
"""Of the mean root size, so that rows which happen to be exact leave their neighbours room."""


class _Calibration(NamedTuple):
    """Trees that answer with √s(x), and the percentiles of r / s."""

    trees: Members
    least_root: float
    percentiles: Floats

    def offsets(self, inputs: Floats) -> Floats:
        """(points, 2): the ends of the intervals, less the predictions."""
        roots = self.trees.total(inputs)[0] / _TREES
        return np.maximum(roots, self.least_root) ** 2 * self.percentiles


@dataclass(frozen=True, eq=False)
class PredictionIntervals:
    """One model's on one dataset."""

    coverage: float
    """The share of the rows inside intervals that they had no part in. NaN if none has one."""
    _for_fresh: _Calibration | None
    _row_offsets: Floats
    """(training and then held-out rows, 2), each calibrated on the other folds, or on its past."""

    def around(self, x: Floats, predictions: Floats, places: Ints | None = None) -> Floats:
        """(points, 2): the ends about `predictions` at `x`, or NaN with too few rows to tell.

        Rows of the data give their `places` and their unseen predictions. Neither their own
        residuals nor those of their groups or their futures then play a part.
        """
        centres = np.reshape(predictions, (-1, 1))
        if places is not None:
            return centres + self._row_offsets[places]
        if self._for_fresh is None:
            return np.full((len(centres), 2), np.nan)
        return centres + self._for_fresh.offsets(np.hstack([x, centres]))


def prediction_intervals(
    task: Task, dataset: Dataset, model: Model, seed: int
) -> PredictionIntervals:
    """Worked out once for all the panels that ask."""
    if dataset.classes:
        raise NotApplicable("Prediction intervals need a numeric target.")
    return task.once(
        ("prediction intervals", dataset, model, seed),
        lambda: _cross_calibrated(
            task, dataset, unseen_predictions(task, dataset, model, seed), seed
        ),
    )


def _cross_calibrated(
    task: Task, dataset: Dataset, predictions: Floats, seed: int
) -> PredictionIntervals:
    def residual_rows(places: Ints) -> Rows:
        """Noise often grows with the prediction, so that is one more input."""
        rows, centres = dataset.rows_at(places), predictions[places]
        return replace(rows, x=np.hstack([rows.x, centres]), y=rows.y - centres[:, 0])

    def calibrated(places: Ints) -> _Calibration | None:
        enough = min(_ENOUGH_ROWS, max(_ENOUGH_CELLS // len(dataset.columns), 1_000))
        if len(places) < LEAST_ROWS:
            return None
        return _calibrate(task, dataset, residual_rows(places[thinned(len(places), enough)]), seed)

    scored = np.flatnonzero(np.isfinite(predictions[:, 0]))
    offsets, inside = np.full((len(predictions), 2), np.nan), []
    parts = folds(all_targets(dataset).taken(scored), FOLDS, False, seed) if len(scored) else []
    for_fresh, *by_fold = task.map(calibrated, [scored, *(scored[it.fitted] for it in parts)])
    for fold, calibration in zip(parts, by_fold, strict=True):
        if calibration:
            rows = residual_rows(places := scored[fold.scored])
            low, high = (ends := calibration.offsets(rows.x)).T
            offsets[places] = ends
            inside.append((low <= rows.y) & (rows.y <= high))
    coverage = float(np.concatenate(inside).mean()) if inside else np.nan
    return PredictionIntervals(coverage, for_fresh, offsets)


def _calibrate(task: Task, dataset: Dataset, residuals: Rows, seed: int) -> _Calibration | None:
    # One wild row would decide a mean of sizes, but hardly a mean of their roots.
    sizes = Rows(residuals.x, np.sqrt(np.abs(residuals.y)), residuals.clusters)
    headings = [Heading(it.name, it.kind, it.levels) for it in dataset.columns]
    table = FixedDataset("", [*headings, Heading("prediction")], sizes, target="size")
    alike = _design_effect(sizes)
    leaf = round(max(10 * alike, 0.6 * (alike * len(sizes.y)) ** 0.5))
    forest = Forest(n_estimators=_TREES, min_samples_leaf=leaf, max_features=0.5)
    sets = TrainingSets(sizes.x[None], sizes.y[None], range(1))
    if sizes.groups is not None:
        sets = replace(sets, groups=sizes.groups[None])
    trees = learner_for(forest, table, seed).fit(sets, range(_TREES), task.stop)
    left_out = np.asarray(trees.draws()) == 0
    has_votes = left_out.any(axis=0)
    if has_votes.sum() < LEAST_ROWS:
        return None
    totals = (trees.each(sizes.x)[0, ..., 0] * left_out).sum(axis=0)
    least_root = _LEAST_ROOT * float(sizes.y.mean()) or 1.0
    roots = np.maximum(totals[has_votes] / left_out.sum(axis=0)[has_votes], least_root)
    # At rank p (n + 1), a fresh score falls below with probability p, however few there are.
    worth = max(has_votes.sum() / alike, LEAST_ROWS)
    ranks = (_TAILS * (worth + 1) - 0.5) / worth
    percentiles = np.quantile(residuals.y[has_votes] / roots**2, ranks, method="hazen")
    return _Calibration(trees.compacted(), least_root, percentiles)


def _design_effect(rows: Rows) -> float:
    """How many rows are worth one independent row, as those of a group share their luck."""
    apart, together = standard_error(rows.y), standard_error(rows.y, rows.groups)
    return float(together / apart) ** 2 if together > apart > 0 else 1.0
