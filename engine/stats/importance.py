"""Feature importance, by impurity and by permutation.

Impurity importance is the gain of all the splits on a feature. Permutation importance is the whole
model's mean loss on unseen rows with that feature shuffled, less its mean loss without. Every
member meets the same shuffles, so the model's answers are sums over members, made in one pass.

Breiman's measure (2001, section 10) scores each averaged member alone, and averages the rises.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints, writable
from engine.data import splits
from engine.data.dataset import RARE, Dataset, Rows, TrainingSets, minority_share
from engine.data.generators.dataset import TEST_ROWS
from engine.kernels.shuffling import MOST_SHUFFLED, add_at
from engine.learners.learner import Learner, Members
from engine.learners.shuffles import ShuffledAnswers, Shuffles
from engine.randomness import uniform
from engine.runtime.budget import Need
from engine.runtime.task import Progress, Task
from engine.stats import memory
from engine.stats.fitted import FOLDS, FittedModel
from engine.stats.intervals import drift_widening, standard_error
from engine.stats.measures import mistakes, squared_errors
from engine.stats.staged import RunningSums

_PERMUTATION_KEYS = ("permutation", "permutation_se", "permutation_spread", "permutation_rows")
IMPORTANCE_KEYS = ("impurity", *_PERMUTATION_KEYS, "shuffled_rows")

MOST_ROWS = 2_000
_MOST_RARITY = 10
_FEWEST_FRESH_ROWS, _MOST_SECONDS = 200, 5.0
_FEWEST_HELD_OUT = 10
"""Fewer have too little to shuffle, and the training rows are used."""
_ANSWERS = 400
"""Rows times shuffles. Few rows are shuffled more often, to make up this many."""
_CELLS, _FEWEST_ROWS = 2**20, 100
_COPIES = 6
"""Of the sums: themselves, a copy to go on from, and the steps from them to the rises."""
_MOST_BYTES, _LEAST_ANSWERS = 1_200_000_000, 10
"""For each model, so that a panel has room for three."""
_CACHED_CELLS = 2**15
"""Worked on at a time, so that the many passes over them stay in the processor's cache."""

Unseen = Literal["held-out", "out-of-bag", "cross-validated"]


@dataclass(frozen=True)
class Shuffling:
    """How permutation importance is measured."""

    by_member: bool = False
    most_rows: int | None = None

    def source(self, dataset: Dataset) -> Rows:
        """The same for every model."""
        return dataset.test if len(dataset.test.y) >= _FEWEST_HELD_OUT else dataset.train

    def rows(self, dataset: Dataset) -> int:
        """The most that are shuffled. By default, that costs about as much as the fit."""
        usual = MOST_ROWS
        if dataset.truth:
            usual = min(usual, max(_FEWEST_FRESH_ROWS, dataset.training_rows // 3))
        return self.most_rows or min(usual * rarity(dataset), _room(dataset))

    def afforded(self, dataset: Dataset, learner: Learner) -> "Shuffling":
        """By default, a model that is slow to predict gets only the first of the rows."""
        if self.most_rows or learner.paints_grids:
            return self
        fitted, points = dataset.training_rows, 2 * len(dataset.columns) + 1
        each_row = learner.size * (learner.seconds(fitted, points) - learner.seconds(fitted, 0))
        most = max(_FEWEST_FRESH_ROWS, int(_MOST_SECONDS / max(each_row, 1e-9)))
        return replace(self, most_rows=min(self.rows(dataset), most))

    def need(self, dataset: Dataset) -> Need:
        unseen = TEST_ROWS if dataset.truth else len(self.source(dataset).y)
        rows = min(self.most_rows or _room(dataset), unseen)
        answers = min(max(_ANSWERS, 2 * rows), max(rows, _most_answers(dataset)))
        remedy = "shuffled rows" if rows > _LEAST_ANSWERS else "features"
        return memory.predictions(dataset, _COPIES * answers * len(dataset.columns), remedy)

    def sums(self, dataset: Dataset, learner: Learner, seed: int) -> "ImportanceSums":
        return ImportanceSums(dataset, learner, seed, self)


def rarity(dataset: Dataset) -> int:
    """How many times the usual rows it takes to meet enough of a rare class, where the loss is."""
    share = minority_share(dataset.train.y) if dataset.classes else 0.0
    return min(max(round(RARE / share), 1), _MOST_RARITY) if share else 1


def _room(dataset: Dataset) -> int:
    """The most rows by default. Unlike their number, it is known before any are drawn."""
    fitting = max(_FEWEST_ROWS, _CELLS // (2 * len(dataset.columns) * dataset.outputs))
    return min(fitting, _MOST_RARITY * MOST_ROWS, _most_answers(dataset))


def _most_answers(dataset: Dataset) -> int:
    """Rows times shuffles for which there is memory. Each has a sum for every feature and class."""
    each = _COPIES * memory.FLOAT * len(dataset.columns) * dataset.outputs
    return max(_MOST_BYTES // each, _LEAST_ANSWERS)


class Rises(NamedTuple):
    """For each feature, the mean rise in loss. NaN stands wherever it does not apply."""

    mean: Floats
    se: Floats
    spread: Floats
    """The standard deviation over shuffles, or over members that are scored alone."""
    rows: int | None = None


@dataclass(frozen=True, eq=False)
class Importance:
    names: tuple[str, ...]
    impurity: Floats
    """Relative to the largest; NaN for a model with no trees."""
    permutation: Rises
    unseen: Unseen
    notes: tuple[str, ...]

    def numbers(self) -> dict[str, Any]:
        return {
            "impurity": by_name(self.names, self.impurity),
            "permutation": by_name(self.names, self.permutation.mean),
            "permutation_se": by_name(self.names, self.permutation.se),
            "permutation_spread": by_name(self.names, self.permutation.spread),
            "permutation_rows": self.unseen,
            "shuffled_rows": self.permutation.rows,
            "notes": self.notes,
        }


def by_name(names: Iterable[str], values: Floats) -> dict[str, float] | None:
    return None if np.isnan(values).all() else dict(zip(names, values.tolist(), strict=True))


@functools.lru_cache(maxsize=4)
def _random_places(seed: int, rows: int, count: int) -> Ints:
    """Remembered, as they are the same for every model and all through a drag."""
    return uniform(seed, "shuffle rows", np.arange(rows)).argsort()[:count].copy()


class ShuffledRows:
    """A random sample of the rows, in random order, and its shuffles."""

    def __init__(self, dataset: Dataset, seed: int, shuffling: Shuffling) -> None:
        source = shuffling.source(dataset)
        self.places = _random_places(seed, len(source.y), shuffling.rows(dataset))
        self.rows, count = source.taken(self.places), len(self.places)
        turns = min(max(2, _ANSWERS // count), count // 3, _most_answers(dataset) // count)
        self.shuffles = Shuffles.of(self.rows.x, turns or 1)
        # Breiman counted mistakes, and bars that stand beside his must too.
        self._loss = mistakes if shuffling.by_member and dataset.classes else squared_errors

    def rises(
        self, answers: ShuffledAnswers, finish: Callable[[Floats], Floats] = np.asarray
    ) -> Rises:
        """`finish` turns answers into predictions. Rows for which it gives NaN are left out."""
        y, (unshuffled, _, changes) = self.rows.y, answers
        before, size = self._loss(finish(unshuffled), y), max(1, _CACHED_CELLS // changes[0].size)
        blocks = [
            self._loss(finish(unshuffled + changes[first : first + size]), y) - before
            for first in range(0, len(changes), size)
        ]
        is_scored = np.all([np.isfinite(rises).all(axis=(0, 1)) for rises in blocks], axis=0)
        if not is_scored.any():
            return Rises(*np.full((3, len(changes)), np.nan))
        mean, se, spread = np.hstack([self._summary(rises, is_scored) for rises in blocks])
        return Rises(mean, se, spread, int(is_scored.sum()))

    def _summary(self, rises: Floats, is_scored: Flags) -> Floats:
        """The mean, standard error and spread of some features' rises (features, shuffles, rows).

        A row enters the mean twice, as itself and as a donor, so its influence is the sum of both
        parts. Their variance counts each pair of row and donor twice, and one count is taken off.
        """
        (features, shuffles, rows), scored = rises.shape, int(is_scored.sum())
        rises[..., ~is_scored] = 0.0
        by_shuffle = rises.sum(axis=2) / scored
        mean = by_shuffle.mean(axis=1)
        parts = (rises - mean[:, None, None]) * (is_scored * (rows / scored / shuffles))
        own = parts.sum(axis=1)
        lent = sum(np.roll(parts[:, turn], turn + 1, axis=1) for turn in range(shuffles))
        of_both, of_own = standard_error(np.array([own + lent, own]), self.rows.clusters) ** 2
        # The difference can fall too low by chance.
        se = np.sqrt(np.maximum(of_both - (parts**2).sum(axis=(1, 2)) / rows**2, of_own))
        se *= drift_widening(own, self.rows.times)
        spread = by_shuffle.std(axis=1, ddof=1) if shuffles > 1 else np.full(features, np.nan)
        return np.array([mean, se, spread])


class _Answered(NamedTuple):
    """What some members add to the whole model's answers on some of the shuffled rows."""

    answers: ShuffledAnswers
    votes: Ints | int
    rows: Ints | slice


class ModelSums:
    """The whole model's answers on unseen rows, shuffled and not, as its members arrive."""

    def __init__(self, dataset: Dataset, learner: Learner, seed: int, shuffling: Shuffling) -> None:
        self._learner = learner
        self.sample = ShuffledRows(dataset, seed, shuffling.afforded(dataset, learner))
        self.unseen: Unseen = "held-out"
        if shuffling.source(dataset) is dataset.train:
            self.unseen = "out-of-bag" if learner.out_of_bag else "cross-validated"
        self._features = len(dataset.columns)
        self._votes = np.zeros(len(self.sample.places))
        self._sums: ShuffledAnswers | None = None

    def examine(self, members: Members) -> _Answered | None:
        """Safe on any thread."""
        if self.unseen == "cross-validated":
            return None
        if self.unseen == "held-out":
            return _Answered(members.shuffled(self.sample.shuffles), len(members.span), slice(None))
        draws = members.draws()
        assert draws is not None
        left_out = draws.take(self.sample.places, axis=1) == 0
        answers = members.shuffled(self.sample.shuffles, left_out)
        return _Answered(answers, left_out.sum(axis=0), slice(None))

    def examine_fold(self, members: Members, rows: Ints) -> _Answered:
        """Members that were fitted without these `rows` of the sample."""
        answers = members.shuffled(self.sample.shuffles.taken(rows))
        return _Answered(answers, len(members.span), rows)

    def add(self, part: _Answered | None) -> None:
        if part is None:
            return
        (unshuffled, features, changes), votes, rows = part
        if self._sums is None:
            shape = self._features, changes.shape[1], len(self._votes), changes.shape[3]
            self._sums = ShuffledAnswers(np.zeros(shape[2:]), np.arange(shape[0]), np.zeros(shape))
        self._sums.unshuffled[rows] += unshuffled
        sums = self._sums.changes
        if isinstance(rows, slice):
            lines = writable(changes).reshape(len(features), sums[0].size)
            add_at(features, lines, sums.reshape(len(sums), -1))
        else:
            sums[np.ix_(features, np.arange(changes.shape[1]), rows)] += changes
        self._votes[rows] += votes

    def rises(self) -> Rises:
        if self._sums is None:
            return Rises(*np.full((3, self._features), np.nan))
        votes = self._votes[:, None]
        counts = np.maximum(votes, 1).astype(int)
        return self.sample.rises(
            self._sums, lambda total: np.where(votes, self._learner.finish(total, counts), np.nan)
        )


class MemberSums:
    """Breiman's measure. Its members share their rows, so their spread gives no standard error."""

    def __init__(self, dataset: Dataset, learner: Learner) -> None:
        self._dataset = dataset
        self.unseen: Unseen = "out-of-bag" if learner.out_of_bag else "held-out"
        self._count = 0
        self._rise, self._squares = np.zeros((2, len(dataset.columns)))

    def examine(self, members: Members) -> Floats:
        dataset, out_of_bag = self._dataset, self.unseen == "out-of-bag"
        return members.permutation_importance(
            dataset.train if out_of_bag else dataset.test, out_of_bag
        )

    def add(self, rises: Floats) -> None:
        rises = rises[~np.isnan(rises[:, 0])]
        self._count += len(rises)
        self._rise = self._rise + rises.sum(axis=0)
        self._squares = self._squares + (rises**2).sum(axis=0)

    def rises(self) -> Rises:
        nothing = np.full(len(self._rise), np.nan)
        mean = self._rise / self._count if self._count else nothing
        scatter = np.maximum(self._squares - self._rise * mean, 0.0)
        spread = np.sqrt(scatter / (self._count - 1)) if self._count > 1 else nothing
        return Rises(mean, nothing, spread)


class ImportanceSums(RunningSums):
    def __init__(self, dataset: Dataset, learner: Learner, seed: int, shuffling: Shuffling) -> None:
        self._dataset, self._seed = dataset, seed
        self._gains: Floats | None = None
        self._notes: tuple[str, ...] = ()
        self.permutation: MemberSums | ModelSums
        unseen = len(dataset.train.y) / np.e if learner.out_of_bag else len(dataset.test.y)
        if shuffling.by_member and learner.combines == "average" and unseen:
            self.permutation = MemberSums(dataset, learner)
            if unseen > MOST_SHUFFLED:
                self._notes = (f"Each member shuffles up to {MOST_SHUFFLED:,} of its unseen rows.",)
        else:
            self.permutation = ModelSums(dataset, learner, seed, shuffling)
        if np.ptp(dataset.train.y) == 0:
            self._notes = ("The target never varies, so no feature matters.",)

    def examine(self, members: Members) -> tuple[Floats | None, Any]:
        return members.impurity_decrease(), self.permutation.examine(members)

    def add(self, part: tuple[Floats | None, Any]) -> None:
        gains, shuffled = part
        if gains is not None:
            self._gains = gains.sum(axis=0) + (0.0 if self._gains is None else self._gains)
        self.permutation.add(shuffled)

    def finish(self, task: Task, fitted: FittedModel) -> Iterator[Progress]:
        """With no rows held out and none out of bag, each row is scored by a fit without it."""
        sums, train = self.permutation, self._dataset.train
        if not isinstance(sums, ModelSums) or sums.unseen != "cross-validated":
            return
        folds = splits.folds(train, FOLDS, bool(self._dataset.classes), self._seed)
        for done, fold in enumerate(folds):
            rows = np.flatnonzero(np.isin(sums.sample.places, fold.scored))
            sets = TrainingSets.of(train.taken(fold.fitted))
            chunks = fitted.learner.chunks(sets, task.stop, fitted.chunk) if len(rows) else ()
            for part in task.map(functools.partial(sums.examine_fold, rows=rows), chunks):
                sums.add(part)
                yield Progress(done, len(folds), "folds")
        yield Progress(len(folds), len(folds), "folds")

    def result(self) -> Importance:
        names = self._dataset.feature_names
        gains = np.full(len(names), np.nan) if self._gains is None else self._gains
        rises, notes = self.permutation.rises(), self._notes
        if (rises.mean < 0).any():
            notes += ("A rise below 0 is chance.",)
        if self._dataset.split == "time":
            notes += tuple(self._time_notes(rises, gains))
        impurity = gains / (gains.max() or 1.0)
        return Importance(names, impurity, rises, self.permutation.unseen, notes)

    def _time_notes(self, rises: Rises, gains: Floats) -> Iterator[str]:
        for at in np.flatnonzero((rises.mean == 0) & (gains > 0)):
            if (column := self._dataset.columns[at]).kind == "date":
                yield f"Trees are flat past their last {column.name}, so shuffling it does nothing."
        if rises.rows and (np.isnan(rises.se) & ~np.isnan(rises.mean)).any():
            yield "A rise that drifts with time has no interval."
