"""One model fitted to one training set after another, shared by the panels that ask about it.

Our own trees are kept for the first repeats, so that tubes, mosaic and dartboard grow them once
between them, and moving a probe only asks them again. So are their predictions at the test points,
from which tubes and mosaic both take their totals.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.learners.learner import Learner, Where
from engine.learners.registry import learner_for
from engine.learners.trees import Trees
from engine.runtime.cache import content_key
from engine.runtime.task import Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.pairs import Scored
from engine.stats.samples import Samples, test_point_count

KEPT_BYTES = 32 * 2**20


@dataclass(eq=False)
class _Batch:
    """The fits to a run of training sets, made by whichever thread first needs them."""

    repeats: range
    lock: threading.Lock = field(default_factory=threading.Lock)
    trees: list[Trees] = field(default_factory=list)
    scored: Scored | None = None


@dataclass(eq=False)
class _Kept:
    batches: list[_Batch] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Refits:
    """A study's handle on the fits. Safe on any thread."""

    def __init__(
        self, task: Task, dataset: Dataset, model: Model, seed: int, rough: bool = False
    ) -> None:
        self.learner, self.samples = (
            learner_for(model, dataset, seed),
            Samples(task, dataset, rough),
        )
        self._task = task
        self._key = content_key("refits", dataset, model, seed, rough)
        self._kept = task.refits.shared(self._key, _Kept)
        member = memory.member_bytes(dataset, model, self.samples.size)
        points = self.samples.size if rough else test_point_count(dataset)
        self._bytes = self.learner.size * member + memory.FLOAT * points * (2 * dataset.outputs + 1)
        self._room = KEPT_BYTES if task.keeps_fits and self.learner.paints_grids else 0

    def predict(
        self, repeats: range, *places: Where, score: bool = False
    ) -> tuple[list[Floats], list[Scored]]:
        """(repeats, points, outputs) at each place; and if asked, runs of them at test points."""
        if repeats.stop * self._bytes >= self._room:
            sets, test_points = self.samples.draw(repeats)
            if not score:
                return self.learner.predict(sets, self._task.stop, *places), []
            points = test_points()
            *answers, at_points = self.learner.predict(sets, self._task.stop, *places, points.x)
            return answers, [points.scoring(at_points)]
        parts, scores = [], []
        for batch in self._batches(repeats):
            first = batch.repeats.start
            shared = range(max(repeats.start, first), min(repeats.stop, batch.repeats.stop))
            self._fill(batch, score)
            parts.append(self.learner.answer([it.of_sets(shared) for it in batch.trees], *places))
            if score and batch.scored:
                scores.append(
                    batch.scored.of_sets(slice(shared.start - first, shared.stop - first))
                )
        joined = (
            parts[0] if len(parts) == 1 else list(map(np.concatenate, zip(*parts, strict=True)))
        )
        return joined, scores

    def _batches(self, repeats: range) -> Iterator[_Batch]:
        """Those that hold these repeats, with new ones in any gaps."""
        start, batches = repeats.start, self._kept.batches
        while start < repeats.stop:
            with self._kept.lock:
                batch = next((batch for batch in batches if start in batch.repeats), None)
                if batch is None:
                    later = (it.repeats.start for it in batches if it.repeats.start > start)
                    batches.append(batch := _Batch(range(start, min([repeats.stop, *later]))))
                    size = self._bytes * sum(len(it.repeats) for it in batches)
                    self._task.refits.put(self._key, self._kept, size)
            yield batch
            start = batch.repeats.stop

    def _fill(self, batch: _Batch, score: bool) -> None:
        with batch.lock:
            if not batch.trees:
                chunks = self.learner.chunks(self.samples.draw(batch.repeats)[0], self._task.stop)
                batch.trees = [it for it in chunks if isinstance(it, Trees)]
            if score and not batch.scored:
                points = self.samples.points(batch.repeats)
                batch.scored = points.scoring(*self.learner.answer(batch.trees, points.x))


def seconds_a_repeat(learner: Learner, dataset: Dataset, points: int) -> float:
    """A rough time to draw a training set, fit to it, and answer at so many points."""
    return dataset.seconds_a_set + learner.size * learner.seconds(dataset.set_size, points)
