"""One model on one training set: the one fit that every panel asks about.

Members are fitted a chunk at a time, and kept while they fit a budget. Since each is a pure
function of its address, one that was not kept is simply fitted again.
"""

import itertools
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.data import splits
from engine.data.dataset import Dataset, TrainingSets
from engine.data.generators.dataset import TEST_ROWS
from engine.errors import NotApplicable
from engine.learners.learner import Members, Where, block_size
from engine.learners.registry import learner_for
from engine.learners.trees import Trees
from engine.runtime.cache import content_key
from engine.runtime.task import Part, Stop, Task
from engine.scene.models import Model

FOLDS = 5
_CELLS_SIDE_BY_SIDE = 2_000_000
"""Each fold sorts a copy of the rows, so those of a larger table are fitted one at a time."""
_FOLD_SHARE = 0.1
"""Of the room, for the fit of one fold."""
_LEAST_ROOM = 40 * 2**20
_BYTES_A_CELL = 40
"""Of data, with its order and its copies. Large data leaves its trees that much less room."""


@dataclass(eq=False)
class _Kept:
    """What outlasts any one study, and is shared by the threads of all that run."""

    members: dict[range | int, Members] = field(default_factory=dict)
    """By their span; or stages, whose runs only their learner knows, by the first."""
    locks: dict[range | None, threading.Lock] = field(default_factory=dict)
    size: int = 0
    is_full: bool = False
    stages: Iterator[Members] | None = None
    """A booster's stages still to come, which watch `stop`."""
    stop: Stop = field(default_factory=Stop)


class FittedModel:
    """A study's handle on the fit. Other `repeat`s give the members other randomness."""

    def __init__(self, task: Task, dataset: Dataset, model: Model, seed: int, repeat: int = 0):
        self.learner = learner = learner_for(model, dataset, seed)
        self._task, self._dataset, self._seed = task, dataset, seed
        self._sets = TrainingSets.of(dataset.train, repeat)
        rows = len(dataset.train.y)
        tested = TEST_ROWS if dataset.truth else len(dataset.test.y)
        self.chunk = block_size(learner.seconds(rows, 2 * rows + tested))
        """How many members are fitted at a time. Sums over them are then always made alike."""
        # An average of more members has the same first ones.
        kin = model.resized(0) if learner.combines == "average" else model
        self._key = content_key("fitted", dataset, kin, seed, repeat)
        self._kept = task.fits.shared(self._key, _Kept)
        room = max(task.fits.limit - _BYTES_A_CELL * dataset.train.x.size, _LEAST_ROOM)
        self._room = room if task.keeps_fits else 0

    @property
    def is_kept(self) -> bool:
        """Whether it has as many members at hand as it needs, so that asking is likely quick."""
        return sum(len(it.span) for it in [*self._kept.members.values()]) >= self.learner.size

    def ask(self, question: Callable[[Members], Part], span: range | None = None) -> Iterator[Part]:
        """`question(members)` for each chunk of these members, or of all, in order."""
        span = range(self.learner.size) if span is None else span
        if self.learner.combines == "add":
            return self._task.map(question, self._stages(span))
        ends = range(span.start - span.start % self.chunk + self.chunk, span.stop, self.chunk)
        runs = [range(*pair) for pair in itertools.pairwise([span.start, *ends, span.stop]) if span]
        return self._task.map(lambda run: question(self.members(run)), runs)

    def members(self, span: range) -> Members:
        """Some members of one chunk. Safe on any thread."""
        if self.learner.combines == "add":
            [stage] = self._stages(span)
            return stage
        first = span.start - span.start % self.chunk
        chunk = range(first, min(first + self.chunk, self.learner.size))
        # Only our own trees can be taken apart again.
        whole = chunk if self.learner.paints_grids else span
        with self._kept.locks.setdefault(whole, threading.Lock()):
            members = self._kept.members.get(whole)
            if members is None:
                members = self.learner.fit(self._sets, whole, self._task.stop)
                self._keep(whole, members)
        return members.part(span, self._task.stop)

    def member(self, index: int) -> Members:
        """Just one. Unless its chunk is at hand it is fitted alone, so that none wait for that."""
        span, first = range(index, index + 1), index - index % self.chunk
        chunk = range(first, min(first + self.chunk, self.learner.size))
        if self.learner.combines == "add" or chunk == span or chunk in self._kept.members:
            return self.members(span)
        return self.learner.fit(self._sets, span, self._task.stop)

    def predict(self, *places: Where, size: int | None = None) -> list[Floats]:
        """(points, outputs) at each place, from the first `size` members or from all."""
        span, totals = range(size or self.learner.size), [np.zeros(())] * len(places)
        asked = [self.learner.asked(where) for where in places]
        for answers in self.ask(lambda members: [members.total(at)[0] for at in asked], span):
            totals = list(map(np.add, totals, answers))
        return [self.learner.finish_at(*at, len(span)) for at in zip(places, totals, strict=True)]

    def leaves(self, x: Floats) -> Ints:
        """(members, points, parts): where each point ends, as a node counted from its root."""

        def leaves(members: Members) -> Ints:
            if not isinstance(members, Trees):
                raise NotApplicable("Its leaves cannot be seen. Use Tree, Forest or Boosting.")
            return members.leaves(x)

        return np.concatenate(list(self.ask(leaves)))

    def in_bag(self) -> Ints:
        """(members, training rows): how often each member drew each row."""
        return np.concatenate(list(self.ask(self._draws)))

    def unseen_predictions(self) -> Floats:
        """(training rows and then held-out rows, outputs), each from a model that never saw it.

        A training row gets the mean of the members that left it out of bag (Breiman 1996,
        "Out-of-bag estimation"). If none did, it gets that of a fit to the other four fifths.
        A row that no fold may score, as the earliest are under a split by time, gets NaN.
        """
        train, test, learner = self._dataset.train, self._dataset.test, self.learner
        total, votes = np.zeros((len(train.y), self._dataset.outputs)), np.zeros((len(train.y), 1))
        held_out = np.zeros(())

        def left_out(members: Members) -> tuple[Floats, Ints, Floats]:
            # Held-out rows ride along, so that members which are not kept are grown only once.
            unseen = self._draws(members)[..., None] == 0
            answers = (members.each(train.x)[0] * unseen).sum(axis=0)
            return (
                answers,
                unseen.sum(axis=0),
                members.total(test.x)[0] if len(test.y) else held_out,
            )

        for answers, count, at_test in self.ask(left_out) if learner.out_of_bag else ():
            total, votes, held_out = total + answers, votes + count, held_out + at_test
        predictions, is_seen = total / np.maximum(votes, 1), votes[:, 0] == 0
        predictions[is_seen] = np.nan

        def by_the_rest(fold: splits.FoldRows) -> tuple[Ints, Floats]:
            rows = fold.scored[is_seen[fold.scored]]
            return rows, learner.answer(self._fold_members(fold), train.x[rows])[0][0]

        wanted = (fold for fold in self._folds() if is_seen[fold.scored].any())
        in_turn = map if train.x.size > _CELLS_SIDE_BY_SIDE else self._task.map
        for rows, fitted in in_turn(by_the_rest, wanted):
            predictions[rows] = fitted
        if not len(test.y):
            return predictions
        if learner.out_of_bag:
            return np.concatenate([predictions, learner.finish(held_out, learner.size)])
        return np.concatenate([predictions, *self.predict(test.x)])

    def ask_unseen(
        self, question: Callable[[Members, Flags | None], Part], row: int | None
    ) -> Iterator[Part]:
        """`question(members, which)` for those that give a training row its unseen prediction.

        `which` marks those that left it out of bag. It is None where all count: in the fit of the
        row's fold, and with no `row` in the model itself.
        """

        def of_all(members: Members) -> Part:
            return question(members, None)

        def out_of_bag(members: Members) -> list[Part]:
            which = self._draws(members)[:, row] == 0
            return [question(members, which)] if which.any() else []

        if row is None:
            yield from self.ask(of_all)
            return
        is_answered = False
        for parts in self.ask(out_of_bag) if self.learner.out_of_bag else ():
            is_answered |= bool(parts)
            yield from parts
        if is_answered:
            return
        if (fold := next((it for it in self._folds() if row in it.scored), None)) is None:
            raise NotApplicable(
                "This row is among the earliest, so every fit has seen it or its future. "
                "Choose a later one."
                if self._dataset.split == "time"
                else "There are too few rows or groups to fit a model without this one."
            )
        yield from self._task.map(of_all, self._fold_members(fold))

    def _folds(self) -> list[splits.FoldRows]:
        return splits.folds(self._dataset.train, FOLDS, bool(self._dataset.classes), self._seed)

    def _fold_members(self, fold: splits.FoldRows) -> Iterator[Members]:
        """The model fitted without a fold. A small fit is kept, for the next question."""
        task, key, first = self._task, (self._key, self.learner.size), int(fold.scored[0])
        if kept := (task.fits.get(key) or {}).get(first):
            yield from (members.part(members.span, task.stop) for members in kept)
            return
        rest, kept, size = TrainingSets.of(self._dataset.train.taken(fold.fitted)), [], 0
        for members in self.learner.all_members(rest, task.stop):
            size += members.nbytes
            is_small = size < _FOLD_SHARE * self._room
            kept = [*kept, members.compacted()] if is_small else []
            yield members
        if kept:
            (folds := task.fits.shared(key, dict[int, list[Members]]))[first] = kept
            task.fits.put(key, folds, sum(it.nbytes for fit in [*folds.values()] for it in fit))

    def _draws(self, members: Members) -> Ints:
        draws = members.draws()
        return np.ones((len(members.span), self._sets.y.size), np.int32) if draws is None else draws

    def _stages(self, span: range) -> Iterator[Members]:
        """Each needs all those before it, so past the last one kept they are fitted afresh."""
        end, fresh = 0, None
        while end < span.stop:
            members = None if fresh else self._kept_stages(end)
            if members is None:
                fresh = fresh or self._fit_stages(self._task.stop, end)
                members = next(fresh)
            shared, end = (
                range(max(span.start, end), min(span.stop, members.span.stop)),
                members.span.stop,
            )
            if shared:
                yield members.part(shared, self._task.stop)

    def _kept_stages(self, start: int) -> Members | None:
        kept = self._kept
        with kept.locks.setdefault(None, threading.Lock()):
            found = kept.members.get(start)
            if found or kept.is_full or not self._room:
                return found
            # If this study is cancelled in mid-fit, the next must begin again.
            stages, kept.stages = kept.stages or self._fit_stages(kept.stop, start), None
            kept.stop.flag = self._task.stop.flag
            members = next(stages)
            self._keep(start, members)
            if members.span.stop < self.learner.size and not kept.is_full:
                kept.stages = stages
            return members

    def _fit_stages(self, stop: Stop, start: int) -> Iterator[Members]:
        stages = self.learner.chunks(self._sets, stop, self.chunk)
        return itertools.dropwhile(lambda members: members.span.start < start, stages)

    def _keep(self, place: range | int, members: Members) -> None:
        kept = self._kept
        if self._room and not kept.is_full:
            members = members.compacted()
            size = members.nbytes
            if kept.size + size > self._room:
                kept.is_full = True
                return
            kept.members[place], kept.size = members, kept.size + size
            self._task.fits.put(self._key, kept, kept.size)
