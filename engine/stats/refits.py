"""One model fitted to one training set after another, shared by the panels that ask about it.

Our own trees are kept for the first repeats, so that tubes, mosaic and dartboard grow them once
between them, and moving a probe only asks them again.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset
from engine.learners.learner import Learner, Where
from engine.learners.registry import learner_for
from engine.learners.trees import Trees
from engine.runtime.cache import content_key
from engine.runtime.task import Task
from engine.scene.models import Model
from engine.stats import memory

KEPT_BYTES = 32 * 2**20


@dataclass(eq=False)
class _Batch:
    """The fits to a run of training sets, made by whichever thread first needs them."""

    repeats: range
    lock: threading.Lock = field(default_factory=threading.Lock)
    trees: list[Trees] = field(default_factory=list)
    source: Ints | None = None


@dataclass(eq=False)
class _Kept:
    batches: list[_Batch] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Refits:
    """A study's handle on the fits. Safe on any thread."""

    def __init__(self, task: Task, dataset: Dataset, model: Model, seed: int) -> None:
        self.learner = learner_for(model, dataset, seed)
        self._task, self._dataset = task, dataset
        self._key = content_key("refits", dataset, model, seed)
        self._kept = task.fits.shared(self._key, _Kept)
        member = memory.member_bytes(dataset, model, dataset.set_size)
        self._bytes = self.learner.size * member + memory.FLOAT * dataset.set_size
        self._room = KEPT_BYTES if task.keeps_fits and self.learner.paints_grids else 0

    def predict(self, repeats: range, *places: Where) -> tuple[list[Floats], Ints | None]:
        """(repeats, points, outputs) at each place; and for resamples, the rows in each."""
        if repeats.stop * self._bytes > self._room:
            sets = self._dataset.training_sets(repeats)
            return self.learner.predict(sets, self._task.stop, *places), sets.source
        parts, sources = [], []
        for batch in self._batches(repeats):
            first = batch.repeats.start
            shared = range(max(repeats.start, first), min(repeats.stop, batch.repeats.stop))
            trees = [chunk.of_sets(shared) for chunk in self._grown(batch)]
            parts.append(self.learner.answer(trees, *places))
            if batch.source is not None:
                sources.append(batch.source[shared.start - first : shared.stop - first])
        joined = (
            parts[0] if len(parts) == 1 else list(map(np.concatenate, zip(*parts, strict=True)))
        )
        return joined, np.concatenate(sources) if sources else None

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
                    self._task.fits.put(self._key, self._kept, size)
            yield batch
            start = batch.repeats.stop

    def _grown(self, batch: _Batch) -> list[Trees]:
        with batch.lock:
            if not batch.trees:
                sets = self._dataset.training_sets(batch.repeats)
                chunks = self.learner.chunks(sets, self._task.stop)
                batch.trees, batch.source = (
                    [it for it in chunks if isinstance(it, Trees)],
                    sets.source,
                )
            return batch.trees


def seconds_a_repeat(learner: Learner, dataset: Dataset, points: int) -> float:
    """A rough time to draw a training set, fit to it, and answer at so many points."""
    return dataset.seconds_a_set + learner.size * learner.seconds(dataset.set_size, points)


def subsample_notes(dataset: Dataset) -> tuple[str, ...]:
    """What a panel of repeats has to say if they are smaller than the table."""
    if dataset.set_size == dataset.training_rows:
        return ()
    return (
        f"Each repeat draws {dataset.set_size:,} of the {dataset.training_rows:,} training rows.",
    )
