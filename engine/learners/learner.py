"""What studies may ask of any model.

A model is a number of members (trees, bagged copies, boosting stages, or just the one) whose
answers are summed and then `finish`ed. Members come in chunks, so a large ensemble can be folded
into running sums and need never be held whole.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.data.background import SAMPLE_ROWS
from engine.data.dataset import Rows, TrainingSets
from engine.data.grid import Grid
from engine.learners.shuffles import ShuffledAnswers, Shuffles
from engine.runtime.cache import footprint
from engine.runtime.task import Stop

Where = Grid | Floats
"""A grid, (points, features) shared by all sets, or (sets, points, features)."""

BLOCK_SECONDS = 0.005
"""Long enough to hide the cost of a call, short enough to stream and to cancel."""

_PAINTED_POINTS, _PREDICTED_POINTS = 50_000, 5_000
"""Rows times cells that an average may take, where each has to be worked out."""
_FEW_CLASSES, _MOST_SCORES = 4, 2**21
_LEAVES_A_ROW = 10
_SECONDS_TO_FINISH = 2.5e-8

_MANY_FEATURES = 32
BATCH_CELLS = 2**21


def spans(count: int, size: int, start: int = 0) -> list[range]:
    """start..count cut into runs of `size`."""
    return [range(first, min(first + size, count)) for first in range(start, count, size)]


def block_size(seconds_each: float) -> int:
    """How many such things make one block of work."""
    return max(1, int(BLOCK_SECONDS / seconds_each))


def in_batches(where: Where, width: int, answer: Callable[[Floats], Floats]) -> Floats:
    """`answer` at points (sets or 1, points, features), few enough to hold `width` cells each."""
    if isinstance(where, Grid) and where.averages:
        return where.mean_of(lambda rows: in_batches(rows, width, answer))
    count = len(where) if isinstance(where, Grid) else where.shape[-2]
    size, parts = max(1, BATCH_CELLS // width), []
    for first in range(0, max(count, 1), size):
        some = slice(first, first + size)
        points = where.points(some) if isinstance(where, Grid) else where[..., some, :]
        parts.append(answer(points if points.ndim == 3 else points[None]))
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-2)


class Members(ABC):
    """A run of fitted members, for each of some training sets.

    An answer has one channel for each output, except in boosting, where channels are raw scores
    and the first member includes the starting score.
    """

    span: range

    @abstractmethod
    def each(self, where: Where) -> Floats:
        """Every member's answer: (sets, members, points, channels)."""

    def total(self, where: Where, squared: bool = False) -> Floats:
        """The sum of the members' answers, or of their squares: (sets, points, channels)."""
        answers = self.each(where)
        return (answers**2 if squared else answers).sum(axis=1)

    def part(self, span: range, stop: Stop) -> "Members":
        """Some of these, for a study that watches `stop`. Only trees and stages come apart."""
        assert span == self.span
        return self

    def compacted(self) -> "Members":
        """The same, holding no more memory than it must, to be kept."""
        return self

    @property
    def nbytes(self) -> int:
        return footprint(self)

    def draws(self) -> Ints | None:
        """How often each member drew each row of the first set, (members, rows); None if once."""
        return None

    def impurity_decrease(self) -> Floats | None:
        """The gain of the first set's splits, (members, features); None if there are no trees."""
        return None

    def on_training(self, x: Floats) -> Floats:
        """(members, rows, channels), where `x` is the one set that they were fitted to."""
        return self.each(x)[0]

    def shuffled(self, shuffles: Shuffles, unseen: Flags | None = None) -> ShuffledAnswers:
        """Summed over the members, or for each row over those to which it is `unseen`."""
        features = np.arange(shuffles.x.shape[2])
        if len(features) > _MANY_FEATURES and (gains := self._deciding_gains()) is not None:
            features = np.flatnonzero(gains.any(axis=0))
        return shuffles.answered(lambda x: self._unseen_total(x, unseen), features)

    def _deciding_gains(self) -> Floats | None:
        """Those of all the trees on which these members' answers depend."""
        return self.impurity_decrease()

    def _unseen_total(self, x: Floats, unseen: Flags | None) -> Floats:
        if unseen is None:
            return self.total(x)[0]
        return (self.each(x)[0] * np.tile(unseen, len(x) // unseen.shape[1])[..., None]).sum(axis=0)

    def permutation_importance(self, rows: Rows, out_of_bag: bool) -> Floats:
        """Each averaged member's rise in error with each feature shuffled: (members, features).

        `rows` are held out, or else the training rows, of which each member takes those that it
        left `out_of_bag`. NaN for a member that left none.
        """
        raise NotImplementedError


class Learner(ABC):
    """A model's settings, bound to one dataset's columns and to a seed."""

    size: int
    """How many members."""
    combines: Literal["single", "average", "add"]
    """How the members' answers make the model's. Only `Trees` answer with their own leaves."""
    out_of_bag: bool
    """Whether members are fitted apart and each leaves rows out."""
    why_no_oob = ""
    """The reason, if they leave rows out and `out_of_bag` is false all the same."""
    paints_grids = False
    """Whether a whole grid costs it little more than one point."""
    outputs = 1
    """Of a booster, whose scores for every class and row are kept apart in an average."""
    sums_scores = False
    """Whether `finish` bends the sum, so that the mean prediction is not that of the mean sum."""

    def is_wild(self, rows: int) -> bool:
        """Whether rare fits to so many rows are so far out that no interval of a variance holds."""
        return False

    @abstractmethod
    def seconds(self, rows: int, points: int) -> float:
        """A rough time to fit one member and answer at so many points. A formula, never a clock."""

    @abstractmethod
    def fit(self, sets: TrainingSets, span: range, stop: Stop) -> Members:
        """Fit just these members. Where they add up, `span` must start at 0."""

    def chunks(self, sets: TrainingSets, stop: Stop, size: int | None = None) -> Iterator[Members]:
        """All the members in order, `size` at a time or else as many as is economical."""
        size = size or self._chunk(sets)
        for span in spans(self.size, size if self.combines == "average" else self.size):
            yield self.fit(sets, span, stop)

    def _chunk(self, sets: TrainingSets) -> int:
        return block_size(len(sets.x) * self.seconds(sets.x.shape[1], 0) / 4)

    def finish(self, total: Floats, count: int | Ints) -> Floats:
        """Predictions (..., outputs) from the summed answers (..., channels) of `count` members."""
        return total / count if self.combines == "average" else total

    def averaged_rows(self, rows: int, cells: int) -> int:
        """How many of a background's rows it averages over. Painting takes all at once."""
        if self.paints_grids and not self.sums_scores:
            return rows
        points = _PREDICTED_POINTS if self._is_coarse else _PAINTED_POINTS
        room = _MOST_SCORES // (self._asked_cells(cells) * self.outputs)
        return min(rows, max(SAMPLE_ROWS, points // cells), max(room, 1))

    @property
    def _is_coarse(self) -> bool:
        """Whether an average is costly enough to be taken on a coarser grid."""
        return not self.paints_grids or self.outputs > _FEW_CLASSES

    def _asked_cells(self, cells: int) -> int:
        """Or a few more."""
        return min(cells, max(cells // 8, 100)) if self._is_coarse else cells

    def grid_seconds(self, rows: int, cells: int, background: int = 0) -> float:
        """A rough time for all members, fitted to so many rows, to answer on a grid."""
        averaged = self.averaged_rows(background, cells)
        points = apart = self._asked_cells(cells) * averaged
        if self.paints_grids:
            # A row goes both ways at each split on a shown feature, and so reaches many leaves.
            points, apart = _LEAVES_A_ROW * averaged, apart * self.sums_scores
        elif not background:
            points = cells
        answering = self.seconds(rows, points) - self.seconds(rows, 0)
        return self.size * answering + apart * self.outputs * _SECONDS_TO_FINISH

    def asked(self, where: Where) -> Where:
        """What to ask the members, so that `finish_at` can give the predictions at `where`."""
        if not isinstance(where, Grid) or where.background is None:
            return where
        rows = where.background[: self.averaged_rows(len(where.background), where.cells)]
        grid = where.coarse() if self._is_coarse else where
        return replace(grid, background=rows, apart=self.sums_scores)

    def finish_at(self, where: Where, total: Floats, count: int) -> Floats:
        predictions, asked = self.finish(total, count), self.asked(where)
        if asked is where or not (isinstance(asked, Grid) and isinstance(where, Grid)):
            return predictions
        if asked.apart:
            predictions = asked.by_row(predictions).mean(axis=-3)
        return where.interpolated(asked, predictions)

    def predict(self, sets: TrainingSets, stop: Stop, *places: Where) -> list[Floats]:
        """Fit to each set, and predict at each of `places`: (sets, points, outputs) apiece."""
        return self.answer(self.all_members(sets, stop), *places)

    def all_members(self, sets: TrainingSets, stop: Stop) -> Iterable[Members]:
        """In the chunks that cost least, for when nobody watches them come."""
        return self.chunks(sets, stop)

    def answer(self, chunks: Iterable[Members], *places: Where) -> list[Floats]:
        """The predictions of the whole model whose members these are."""
        totals: list[Floats] = []
        for members in chunks:
            answers = [members.total(self.asked(where)) for where in places]
            totals = list(map(np.add, totals, answers)) if totals else answers
        return [self.finish_at(*pair, self.size) for pair in zip(places, totals, strict=True)]
