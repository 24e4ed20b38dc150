"""A model's errors at two probes, over many training sets.

Over n refits f with mean m: variance = Σ (f - m)² / (n - 1), and
bias² = (m - truth)² - variance / n. This is `engine.stats.decomposition` at single points.
On a table only the two halves of a pair are independent, so variance = mean (fA - fB)² / 2.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.learners.learner import block_size
from engine.learners.registry import learner_for
from engine.runtime.budget import Need
from engine.runtime.task import Steps, Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.refits import Refits, seconds_a_repeat
from engine.stats.streaming import Gathered, accumulate

DARTBOARD_KEYS = ("probe", "truth", "mean", "bias", "bias2", "variance")


@dataclass(frozen=True, eq=False)
class Darts:
    predictions: Floats
    """(repeats, probes)"""
    truth: Floats | None
    notes: tuple[str, ...]

    @property
    def errors(self) -> Floats:
        """The darts: from the truth, or on a table ±(fA - fB) / √2, which scatter as widely."""
        if self.truth is not None:
            return self.predictions - self.truth
        apart = (self.predictions[:-1:2] - self.predictions[1::2]) / np.sqrt(2)
        return np.concatenate([apart, -apart])

    @property
    def mean(self) -> Floats:
        return self.predictions.mean(axis=0)

    @property
    def variance(self) -> Floats:
        return self.errors.var(axis=0, ddof=self.truth is not None)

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
class ProbeRefits:
    """Each refit's predictions at the probes."""

    dataset: Dataset
    model: Model
    seed: int
    probes: tuple[tuple[float, ...], ...]
    channel: int
    repeats: int
    rough_below: int = 0
    notes: tuple[str, ...] = ()

    def needs(self) -> Iterator[Need]:
        yield from memory.refitting(self.dataset, self.model)
        yield memory.predictions(self.dataset, 3 * len(self.probes) * self.repeats, "repeats")

    def seconds_a_repeat(self) -> float:
        learner = learner_for(self.model, self.dataset, self.seed)
        return seconds_a_repeat(learner, self.dataset, len(self.probes))

    def run(self, task: Task) -> Steps[Darts]:
        dataset, points = self.dataset, np.array(self.probes)
        rough = self.repeats < self.rough_below
        refits = Refits(task, dataset, self.model, self.seed, rough)
        truth = dataset.truth.mean(points)[:, self.channel] if dataset.truth else None

        def predict(repeats: range) -> Floats:
            [predictions], _ = refits.predict(repeats, points)
            return predictions[..., self.channel]

        lineage, size = (replace(self, repeats=0), rough), block_size(self.seconds_a_repeat())
        gathered = yield from accumulate(task, lineage, Gathered, predict, self.repeats, size)
        return Darts(gathered.result(), truth, (*self.notes, *refits.samples.notes(self.repeats)))
