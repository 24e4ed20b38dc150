"""The one figure by which models and settings are ranked on a table.

It is the mean squared error, or the Brier score, of every row's prediction by a model that never
saw it: see `FittedModel.unseen_steps`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, thinned
from engine.data.dataset import Dataset, once_a_dataset
from engine.data.splits import folds
from engine.runtime.task import Task
from engine.scene.models import Model
from engine.stats.decomposition import Totals
from engine.stats.fitted import FOLDS, FittedModel
from engine.stats.intervals import drift_widening, standard_error
from engine.stats.measures import baseline, no_skill_answer, residuals, squared_errors
from engine.stats.pairs import all_targets
from engine.stats.samples import Samples
from engine.stats.scores import RMSE, Score, skill_notes
from engine.stats.unseen import unseen_predictions

RANKING_KEYS = ("set_size", "full_error", "full_error_se", "no_skill_error")
_ENOUGH_MEMBERS = 10


class FullError(NamedTuple):
    """With its standard error, and the same rows' error under the no-skill answer."""

    value: float = np.nan
    se: float = np.nan
    no_skill: float = np.nan
    gain_se: float = np.nan
    """Of the difference between the two, row by row."""


class Ranking(NamedTuple):
    """The `error` by which a model is ranked: with a truth the expected one, or else the full one.

    It is NaN in a rough picture of a table.
    """

    error: float
    se: float
    no_skill: float
    gain_se: float
    set_size: int | None
    """On a table, the rows in each half."""

    @classmethod
    def of(cls, samples: Samples, totals: Totals, full: FullError | None) -> "Ranking":
        if not samples.dataset.truth:
            return cls(*(full or FullError()), samples.size)
        # The mean of a training set is itself off by so much.
        no_skill = (totals.signal + (totals.noise or 0.0)) * (1 + 1 / samples.size)
        # Few repeats are no evidence that a model lacks skill.
        return cls(totals.error, totals.error_se, no_skill, 0.0, None)

    @property
    def wanders(self) -> bool:
        """Whether a table's error has no interval, so that its terms can have none either."""
        return bool(self.set_size and np.isfinite(self.error) and np.isnan(self.se))

    def numbers(self) -> dict[str, Any]:
        full = (self.error, self.se) if self.set_size else (None, None)
        return dict(zip(RANKING_KEYS, (self.set_size, *full, self.no_skill), strict=True))


def unskilled_notes(rankings: Mapping[str, Ranking], dataset: Dataset) -> list[str]:
    """Which of the named models do not beat no skill by two standard errors."""
    scores = {
        name: Score(one.error, baseline=one.no_skill, gain_se=one.gain_se)
        for name, one in rankings.items()
        if one.no_skill > 0
    }
    # Such a model may still be right more often than no skill is.
    return skill_notes(scores, RMSE, dataset, ", by Brier score." if dataset.classes else ".")


@once_a_dataset
def latest_no_skill(dataset: Dataset) -> float:
    """No skill's error on the rows that score the halves, under a split by time."""
    halves = dataset.halves(range(1))
    scored = all_targets(dataset).y[halves.may_score[0]]
    return baseline("squared", halves.sets.y.ravel(), scored, dataset.outputs)


def full_error(task: Task, dataset: Dataset, model: Model, seed: int) -> FullError:
    """Worked out once for all the panels that ask, and for all their numbers of repeats."""
    key = "full error", dataset, model, seed
    return task.once(key, lambda: _full_error(task, dataset, model, seed))


def _full_error(task: Task, dataset: Dataset, model: Model, seed: int) -> FullError:
    fitted = FittedModel(task, dataset, model, seed)
    predictions = unseen_predictions(task, dataset, model, seed)
    has_one = np.isfinite(predictions[:, 0])
    found = FullError()
    if has_one.any():
        rows = all_targets(dataset).taken(has_one)
        losses = squared_errors(predictions[has_one], rows.y)
        no_skill = squared_errors(_no_skill_answers(dataset, seed)[has_one], rows.y)
        se, gain_se = standard_error(np.array([losses, no_skill - losses]), rows.clusters)
        # A group's own losses average over many lenders, which hides more of what it lends.
        lent = 1.0 if rows.groups is None else 2.5
        # Generated test rows are many, and lend nothing.
        lent *= len(dataset.train.y) / len(losses) if dataset.truth else 1.0
        widening = np.sqrt(1 + lent * _optimism(fitted, dataset, losses.mean()))
        widening *= drift_widening(losses, rows.times, residuals(predictions[has_one], rows.y))
        found = FullError(losses.mean(), widening * se, no_skill.mean(), gain_se)
    return found


def _no_skill_answers(dataset: Dataset, seed: int) -> Floats:
    """One for each row. Under a split by time, they know no more of the future than a model."""
    train, outputs = dataset.train, dataset.outputs
    answers = np.tile(no_skill_answer(train.y, outputs), (len(dataset.row_numbers), 1))
    for fold in folds(train, FOLDS, False, seed) if dataset.split == "time" else ():
        answers[fold.scored] = no_skill_answer(train.y[fold.fitted], outputs)
    return answers


def _optimism(fitted: FittedModel, dataset: Dataset, error: float) -> float:
    """The share of its error that a model loses on its own training rows, from 0 to 1.

    A row that it copies is in its neighbours' losses too, so their mean varies up to twice as much
    as that of independent losses. The tests check this rule by simulation.
    """
    rows, learner = dataset.train.taken(thinned(dataset.training_rows, 2_000)), fitted.learner
    size = min(learner.size, _ENOUGH_MEMBERS) if learner.combines == "average" else None
    own = squared_errors(fitted.predict(rows.x, size=size)[0], rows.y).mean()
    return 1 - own / error if own < error else 0.0
