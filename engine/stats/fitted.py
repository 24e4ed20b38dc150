"""One model on one training set: the one fit that every panel asks about.

Members are fitted a chunk at a time, and kept while they fit a budget. Since each is a pure
function of its address, one that was not kept is simply fitted again.
"""

import itertools
import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints, thinned
from engine.data import splits
from engine.data.dataset import Dataset, TrainingSets
from engine.data.generators.dataset import TEST_ROWS
from engine.errors import NotApplicable
from engine.learners.learner import Members, Where, block_size
from engine.learners.registry import learner_for
from engine.learners.rules import sampling_of
from engine.learners.trees import Trees
from engine.runtime.cache import content_key
from engine.runtime.task import Part, Partial, Progress, Steps, Stop, Task, last_of
from engine.scene.models import AveragedTrees, Model
from engine.stats.shared_passes import Pass, SharedPasses

FOLDS = 5
_MOST_EXCESS = 0.035
"""Of the variance among members, which an out-of-bag mean has above the whole model's. This much,
as at 50 bootstrapped trees, raises the error about as much as a fold's loss of rows does."""
_CELLS_SIDE_BY_SIDE = 2_000_000
"""Each fold sorts a copy of the rows, so those of a larger table are fitted one at a time."""
_FOLD_SHARE = 0.1
"""Of the room, for the fit of one fold."""
_LEAST_ROOM = 40 * 2**20
_BAG_BYTES = 2**20
_BYTES_A_CELL = 52
"""Of data, with its order and its copies. Large data leaves its trees that much less room."""
_FIRST_LOOK_ROWS, _FIRST_LOOK_CELLS = 10_000, 500_000


class FirstLook(NamedTuple):
    """Some held-out rows' predictions, by the members so far."""

    places: Ints
    """Among the training and then the held-out rows."""
    predictions: Floats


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
    bags: dict[range, Ints] = field(default_factory=dict)
    """For some members, a bit for each training row that they drew."""
    passes: SharedPasses = field(default_factory=SharedPasses)


def _excess(model: Model, rows: int) -> float:
    """1/k − 1/B, where k of the B members are expected to leave a row out."""
    draws, again = sampling_of(model, rows) if isinstance(model, AveragedTrees) else (rows, True)
    left_out = math.exp(-draws / rows) if again else 1 - draws / rows
    return (1 / left_out - 1) / model.size if left_out else math.inf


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
        self.is_unseen_out_of_bag = learner.out_of_bag and _excess(model, rows) <= _MOST_EXCESS
        """Whether so many members leave each row out that they can stand for the whole model."""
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
        if self.learner.paints_grids and self._room and not self.is_kept:
            return self._ask_with_others(question, runs)
        return self._task.map(lambda run: question(self.members(run)), runs)

    def _ask_with_others(
        self, question: Callable[[Members], Part], runs: list[range]
    ) -> Iterator[Part]:
        kept, own = self._kept, Pass(question, self._task.stop, dict.fromkeys(runs))

        def answer(run: range) -> Part:
            if kept.is_full and run not in kept.members:
                return kept.passes.answer(own, run, self.members)
            own.unanswered.pop(run, None)
            return question(self.members(run))

        with kept.passes.joined(own):
            yield from self._task.map(answer, runs)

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

    def drew(self, members: Members, row: int) -> Flags:
        """(members,): which drew a training row. Any row may be clicked next, so all are noted."""
        if (bits := self._kept.bags.get(members.span)) is None:
            bits = np.packbits(self._draws(members) > 0, axis=1, bitorder="little")
            if self.learner.size * bits.shape[1] <= _BAG_BYTES:
                self._kept.bags[members.span] = bits
        return (bits[:, row // 8] >> row % 8) % 2 == 1

    def unseen_predictions(self) -> Floats:
        return last_of(self.unseen_steps())

    def unseen_steps(self) -> Steps[Floats]:
        """(training rows and then held-out rows, outputs), each from a model that never saw it.

        A training row gets the mean of the members that left it out of bag (Breiman 1996,
        "Out-of-bag estimation"). If few do, it gets that of a fit to the other four fifths.
        A row that no fold may score, as the earliest are under a split by time, gets NaN.
        On the way it gives a `FirstLook`, if any rows are held out.
        """
        train, test, learner = self._dataset.train, self._dataset.test, self.learner
        total, votes = np.zeros((len(train.y), self._dataset.outputs)), np.zeros((len(train.y), 1))
        held_out = np.zeros(())

        def answers(
            members: Members,
        ) -> tuple[int, tuple[Ints | slice, Floats, Ints] | None, Floats]:
            # Held-out rows ride along, so that members which are not kept are grown only once.
            at_test = members.total(test.x)[0] if len(test.y) else np.zeros(())
            left_out = self._left_out(members) if self.is_unseen_out_of_bag else None
            return members.span.stop, left_out, at_test

        look = None
        for done, left_out, at_test in (
            self.ask(answers) if self.is_unseen_out_of_bag or len(test.y) else ()
        ):
            if left_out:
                rows, summed, count = left_out
                total[rows] += summed
                votes[rows] += count
            held_out = held_out + at_test
            look = partial(self._first_look, held_out, done) if len(test.y) else None
            yield Partial(Progress(done, learner.size, "trees"), look)
        predictions, is_seen = np.divide(total, np.maximum(votes, 1), total), votes[:, 0] == 0
        predictions[is_seen] = np.nan

        def by_the_rest(fold: splits.FoldRows) -> tuple[Ints, Floats]:
            rows = fold.scored[is_seen[fold.scored]]
            return rows, learner.answer(self._fold_members(fold), train.x[rows])[0][0]

        folds = self._folds() if is_seen.any() else []
        wanted = [fold for fold in folds if is_seen[fold.scored].any()]
        in_turn = map if train.x.size > _CELLS_SIDE_BY_SIDE else self._task.map
        for done, (rows, fitted) in enumerate(in_turn(by_the_rest, wanted), 1):
            predictions[rows] = fitted
            yield Partial(Progress(done, len(wanted), "folds"), look)
        if not len(test.y):
            return predictions
        return np.concatenate([predictions, learner.finish(held_out, learner.size)])

    def _left_out(self, members: Members) -> tuple[Ints | slice, Floats, Ints]:
        """Training rows, the summed answers of the members that left each out, and their count."""
        x, unseen = self._dataset.train.x, self._draws(members)[..., None] == 0
        # A large tree comes alone, and need not see the two thirds of the rows that it drew.
        is_alone = len(unseen) == 1 and isinstance(members, Trees) and unseen.any()
        rows = np.flatnonzero(unseen) if is_alone else slice(None)
        unseen = unseen[:, rows]
        return rows, (members.each(x[rows])[0] * unseen).sum(axis=0), unseen.sum(axis=0)

    def _first_look(self, held_out: Floats, members: int) -> FirstLook:
        some = thinned(len(held_out), min(_FIRST_LOOK_ROWS, _FIRST_LOOK_CELLS // held_out.shape[1]))
        places = self._dataset.training_rows + np.arange(len(held_out))[some]
        return FirstLook(places, self.learner.finish(held_out[some].copy(), members))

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
            assert row is not None
            which = ~self.drew(members, row)
            return [question(members, which)] if which.any() else []

        if row is None:
            yield from self.ask(of_all)
            return
        is_answered = False
        for parts in self.ask(out_of_bag) if self.is_unseen_out_of_bag else ():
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
