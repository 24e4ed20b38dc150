"""A model's errors on classes: its confusion matrix, and one class's curves against the rest."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.data.dataset import Dataset
from engine.kernels.records import TIE
from engine.panels.errors.scoring import Scored
from engine.runtime.budget import Need
from engine.runtime.task import Steps, Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.measures import log_losses, misrankings, squared_errors
from engine.stats.unseen import unseen_in_steps

_BLOCK_ROWS = 20_000
_CURVE_POINTS = 300
_CALIBRATION_BINS = 10


class Curves(NamedTuple):
    """For one class: what comes of answering it wherever its probability reaches each threshold."""

    thresholds: Floats
    """Falling. A long curve keeps evenly spaced points, but its areas are from all of them."""
    false_rate: Floats
    recall: Floats
    precision: Floats
    auc: float
    average_precision: float
    calibration: Floats
    """(3, bins): the mean probability, the class's share and the rows, in each tenth with any."""

    @classmethod
    def of(cls, chances: Floats, inside: Flags, ranks: Floats | None = None) -> "Curves | None":
        """None unless some rows are `inside` the class and some are not. Any `ranks` order them."""
        if inside.all() or not inside.any():
            return None
        ranks = chances if ranks is None else ranks
        order = np.argsort(-ranks, kind="stable")
        last = np.flatnonzero(np.diff(ranks[order], append=-1))
        hits = inside[order].cumsum()[last]
        answered = last + 1
        false_rate, recall = (answered - hits) / (~inside).sum(), hits / inside.sum()
        precision, gains = hits / answered, np.diff(recall, prepend=0)
        auc = (np.diff(false_rate, prepend=0) * (recall - gains / 2)).sum()
        stops = np.linspace(0, 2, _CURVE_POINTS)
        kept = np.unique((false_rate + recall).searchsorted(stops))
        bins = np.linspace(0, 1, _CALIBRATION_BINS + 1)[1:-1].searchsorted(chances)
        sums = np.array([np.bincount(bins, it) for it in (chances, inside, None)], float)
        sums = sums[:, sums[2] > 0]
        sums[:2] /= sums[2]
        thresholds, average = ranks[order[last[kept]]], (gains * precision).sum()
        return cls(thresholds, false_rate[kept], recall[kept], precision[kept], auc, average, sums)


class Decisions(NamedTuple):
    """The class answered for each row, and the counts by (true class, answer)."""

    answers: Ints
    confusion: Ints

    @property
    def accuracy(self) -> float:
        return self.confusion.trace() / self.confusion.sum()

    @property
    def shares(self) -> Floats:
        return self.confusion.sum(axis=1) / self.confusion.sum()

    def rates(self, label: int) -> dict[str, float]:
        """A class's place on its curves. Never answering it leaves the precision undefined."""
        matrix = self.confusion
        hits, inside, answered = matrix[label, label], matrix[label].sum(), matrix[:, label].sum()
        return {
            "false_rate": (answered - hits) / (matrix.sum() - inside or np.nan),
            "recall": hits / (inside or np.nan),
            "precision": hits / (answered or np.nan),
        }


@dataclass(frozen=True, eq=False)
class ClassErrors:
    """All that a threshold does not change, so that dragging one runs no study."""

    scored: Scored
    classes: tuple[str, ...]
    label: int
    """The class of the curves and the threshold."""
    likeliest: Ints
    likeliest_other: Ints
    """For each row, if that class is ruled out."""
    auc: float
    log_loss: float
    curves: Curves | None
    true_curves: Curves | None
    true_error: float
    """The Brier score of the true probabilities on the same rows, if they are known."""

    def decided(self, threshold: float | None) -> Decisions:
        """The class is answered where it reaches the threshold, and else the likeliest other."""
        answers, count = self.likeliest, len(self.classes)
        if threshold is not None:
            reached = self.scored.predictions[:, self.label] >= threshold - TIE
            answers = np.where(reached, self.label, self.likeliest_other)
        cells = self.scored.rows.y.astype(np.intp) * count + answers
        return Decisions(answers, np.bincount(cells, minlength=count**2).reshape(count, count))

    def numbers(self) -> dict[str, Any]:
        return self.scored.numbers() | {
            "classes": self.classes,
            "class": self.classes[self.label],
            "auc": self.auc,
            "log_loss": self.log_loss,
            "average_precision": self.curves and self.curves.average_precision,
        }

    def numbers_at(self, threshold: float | None) -> dict[str, Any]:
        decisions = self.decided(threshold)
        rates = decisions.rates(self.label)
        return {
            "confusion": decisions.confusion,
            "accuracy": decisions.accuracy,
            "no_skill_accuracy": decisions.shares.max(),
            "recall": rates["recall"],
            "precision": rates["precision"],
        }


@dataclass(frozen=True)
class ClassStudy:
    dataset: Dataset
    model: Model
    seed: int
    label: int

    def needs(self) -> Iterator[Need]:
        yield from memory.fitting(self.dataset, self.model, self.dataset.training_rows)
        yield memory.predictions(self.dataset, 4 * self.dataset.rows, "rows")

    def run(self, task: Task) -> Steps[ClassErrors]:
        dataset, ranks = self.dataset, None
        if (ranking := self.model.ranking()) is not self.model:
            ranks = yield from unseen_in_steps(task, dataset, ranking, self.seed)
        errors = functools.partial(self._errors, ranks)
        return errors((yield from Scored.of(task, dataset, self.model, self.seed, errors)))

    def _errors(self, ranks: Floats | None, scored: Scored) -> ClassErrors:
        """`ranks` order all the rows, where the predictions do not."""
        dataset = self.dataset
        chances, y, label = scored.predictions, scored.rows.y, self.label
        true_curves, true_error = None, np.nan
        if dataset.truth:
            blocks = np.array_split(scored.places, len(y) // _BLOCK_ROWS + 1)
            truth = np.concatenate([dataset.truth.mean(dataset.rows_at(it).x) for it in blocks])
            true_curves = Curves.of(truth[:, label], y == label)
            true_error = squared_errors(truth, y).mean()
        order = chances if ranks is None else ranks[scored.places]
        # Rounding residue must not part a tie.
        curves = Curves.of(chances[:, label].round(12), y == label, order[:, label].round(12))
        auc, log_loss = 1 - misrankings(order, y).mean(), log_losses(chances, y).mean()
        others = np.where(np.arange(dataset.outputs) == label, -1.0, chances)
        return ClassErrors(
            scored,
            dataset.classes,
            label,
            _likeliest(chances),
            _likeliest(others),
            auc,
            log_loss,
            curves,
            true_curves,
            true_error,
        )


def _likeliest(chances: Floats) -> Ints:
    """Of classes that tie, the first."""
    return (chances >= chances.max(axis=1, keepdims=True) - TIE).argmax(axis=1).astype(np.int32)
