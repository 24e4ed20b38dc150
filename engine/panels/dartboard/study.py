"""A model's errors at two probes, over many training sets."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.kernels.records import NodeArrays
from engine.learners.learner import Learner, block_size, spans
from engine.learners.registry import learner_for
from engine.learners.trees import Trees
from engine.runtime.budget import Need
from engine.runtime.cache import footprint
from engine.runtime.task import Progress, Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.refits import subsample_notes

DARTBOARD_KEYS = ("probe", "truth", "mean", "bias", "bias2", "variance")

_KEPT_BYTES = 32 * 2**20
_SECONDS_A_DRAW = 3e-8

_Block = tuple[Trees, ...]
"""All the trees of a run of repeats."""


@dataclass(frozen=True, eq=False)
class Darts:
    predictions: Floats
    """(repeats, probes)"""
    truth: Floats | None
    notes: tuple[str, ...]

    @property
    def errors(self) -> Floats:
        """The darts: from the truth, or where it is unknown from their own mean."""
        return self.predictions - (self.mean if self.truth is None else self.truth)

    @property
    def mean(self) -> Floats:
        return self.predictions.mean(axis=0)

    @property
    def variance(self) -> Floats:
        several = len(self.predictions) > 1
        return self.predictions.var(axis=0, ddof=1) if several else np.full(2, np.nan)

    @property
    def bias2(self) -> Floats | None:
        if self.truth is None:
            return None
        return (self.mean - self.truth) ** 2 - self.variance / len(self.predictions)

    def numbers(self) -> dict[str, Any]:
        return {
            "probe": ["A", "B"],
            "truth": self.truth,
            "mean": self.mean,
            "bias": None if self.truth is None else self.mean - self.truth,
            "bias2": self.bias2,
            "variance": self.variance,
            "notes": self.notes,
        }


@dataclass(frozen=True)
class Throws:
    """Trees are kept while they fit in a budget, so that moving a probe only asks them again."""

    dataset: Dataset
    model: Model
    seed: int
    probes: tuple[tuple[float, ...], ...]
    channel: int
    repeats: int
    notes: tuple[str, ...] = ()

    def needs(self) -> Iterator[Need]:
        yield from memory.refitting(self.dataset, self.model)
        yield memory.predictions(self.dataset, 3 * len(self.probes) * self.repeats, "repeats")

    def run(self, task: Task) -> Darts:
        dataset, points = self.dataset, np.array(self.probes)
        learner = learner_for(self.model, dataset, self.seed)
        truth = dataset.truth.mean(points)[:, self.channel] if dataset.truth else None
        notes = (*self.notes, *subsample_notes(dataset))
        drawing = dataset.set_size * (len(dataset.columns) + 1) * _SECONDS_A_DRAW
        size = block_size(learner.size * learner.seconds(dataset.set_size, 2) + drawing)
        blocks = spans(self.repeats, size)
        key = repr(("fits behind darts", dataset, self.model, self.seed, self.repeats))
        kept: list[_Block] = list(task.recall(key) or ())
        room = _KEPT_BYTES - footprint(kept)
        parts = [_answers(learner, block, points) for block in kept]

        def darts() -> Darts:
            return Darts(np.concatenate(parts)[..., self.channel], truth, notes)

        def throw(repeats: range) -> tuple[Floats, _Block]:
            sets, trees, bytes_left = dataset.training_sets(repeats), [], room
            if not learner.paints_grids:
                return learner.predict(sets, task.stop, points)[0], ()
            total = np.zeros(())
            for members in learner.chunks(sets, task.stop):
                total = total + members.total(points)
                if bytes_left > 0 and isinstance(members, Trees):
                    trees.append(_compact(members))
                    bytes_left -= footprint(trees[-1])
            return learner.finish(total, learner.size), tuple(trees) if bytes_left > 0 else ()

        rest, recalled = blocks[len(kept) :], len(kept)
        if kept and rest:
            task.offer(Progress(rest[0].start, self.repeats, "repeats"), darts)
        try:
            for span, (part, block) in zip(rest, task.map(throw, rest), strict=True):
                room = room - footprint(block) if block else 0
                if room > 0:
                    kept.append(block)
                parts.append(part)
                task.offer(Progress(span.stop, self.repeats, "repeats"), darts)
        finally:
            # Also when cancelled, so that each step of a drag carries the work on.
            if len(kept) > recalled:
                task.remember(key, tuple(kept))
        return darts()


def _answers(learner: Learner, block: _Block, points: Floats) -> Floats:
    total = sum((trees.total(points) for trees in block), np.zeros(()))
    return learner.finish(total, learner.size)


def _compact(trees: Trees) -> Trees:
    """Without the room that was set aside for nodes which never grew."""
    return replace(trees, forest=NodeArrays._make(map(copy.copy, trees.forest)))
