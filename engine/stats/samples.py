"""The training set of each repeat, the test points of each pair of them, and how many there are."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.data.dataset import Dataset, TrainingSets
from engine.data.target import Target
from engine.runtime.cache import content_key
from engine.runtime.task import Task
from engine.scene.panel_settings import USUAL_REPEATS
from engine.stats.pairs import Scored
from engine.wording import counted

FEW_POINTS, MANY_POINTS = 64, 500
"""The least for each pair: beside a picture that must follow a drag, and where numbers are all."""
_MOST_POINTS = 2_000
_CHUNK_POINTS = 320
"""Drawn at a time: enough for a rough picture's repeats, and no more."""
_KEPT_CELLS = 1_000_000

_FULL_EFFORT_ROWS = 2_000
"""Larger halves get fewer repeats, in proportion, so that the work stays the same."""
_FEWEST_REPEATS = 4
_USUAL_ROWS, _FEWEST_USUAL = 100_000, 50
"""Of all the halves together, and the fewest that make a dense tube."""
_ROUGH_ROWS, _ROUGH_CELLS, _ROUGH_BELOW = 500, 100_000, 4


class Effort(NamedTuple):
    """How many repeats a study finishes with, and below how many it takes fewer rows."""

    repeats: int
    rough_below: int = 0

    @classmethod
    def of(cls, dataset: Dataset, asked: int, least: int = 0) -> "Effort":
        if dataset.truth or dataset.set_size <= 2 * _rough_rows(dataset):
            return cls(asked)
        affordable = 2 * round(asked * _FULL_EFFORT_ROWS / dataset.set_size / 2)
        repeats = min(asked, max(affordable, least, _FEWEST_REPEATS))
        return cls(repeats, min(repeats, _ROUGH_BELOW))


def usual_repeats(dataset: Dataset) -> int:
    """For tubes. A table's halves soon repeat its rows, whose luck no further repeat undoes."""
    if dataset.truth:
        return USUAL_REPEATS
    return min(max(_USUAL_ROWS // dataset.set_size // 2 * 2, _FEWEST_USUAL), USUAL_REPEATS)


def _rough_rows(dataset: Dataset) -> int:
    return max(50, min(_ROUGH_ROWS, _ROUGH_CELLS // len(dataset.columns)))


def test_point_count(dataset: Dataset, least: int = FEW_POINTS) -> int:
    """About how many a pair has. With a truth, few enough to cost much less than its fits."""
    if dataset.truth:
        return min(max(dataset.set_size // 4 * 2, least), _MOST_POINTS)
    return dataset.rows - 2 * dataset.set_size


class TestPoints(NamedTuple):
    """For each of some repeats: inputs (sets, points, features), and the rest as in `Scored`."""

    x: Floats
    values: Floats
    noise: Floats | None
    rows: Ints | None

    def scoring(self, predictions: Floats) -> Scored:
        return Scored(predictions, self.values, self.noise, self.rows)


Drawn = tuple[TrainingSets, Callable[[], TestPoints]]
"""Some repeats' training sets, and a way to their test points, which not every study wants."""


class Samples:
    """Fresh samples and fresh points, or a table's halves and the rows in neither. Thread-safe.

    A `rough` picture of a large table takes only the first few rows of each.
    """

    def __init__(
        self, task: Task, dataset: Dataset, rough: bool, least_points: int = FEW_POINTS
    ) -> None:
        self.dataset, self.rough = dataset, rough
        self.size = _rough_rows(dataset) if rough else dataset.set_size
        self._count = test_point_count(dataset, least_points)
        self._fits, self._key = task.refits, content_key("test points", dataset, self._count)

    def notes(self, repeats: int) -> tuple[str, ...]:
        """What a panel of repeats has to say about a table."""
        if self.dataset.truth:
            return ()
        if self.rough:
            return (f"A rough look, at {self.size:,} rows.",)
        scored = ", scored on the latest rows" * (self.dataset.split == "time")
        return (f"{counted(repeats // 2, 'pair')} of halves{scored}.",)

    def draw(self, repeats: range) -> Drawn:
        dataset = self.dataset
        if dataset.truth:
            return dataset.training_sets(repeats), functools.partial(self.points, repeats)
        halves = dataset.halves(range(repeats.start // 2, (repeats.stop + 1) // 2))
        may_score = halves.may_score[np.array(repeats) // 2 - repeats.start // 2]
        return halves.sets.part(repeats, self.size), functools.partial(self._rows, may_score)

    def points(self, repeats: range) -> TestPoints:
        if not self.dataset.truth:
            return self.draw(repeats)[1]()
        size, pairs = max(1, _CHUNK_POINTS // self._count), np.array(repeats) // 2
        first, last = pairs[0] // size, pairs[-1] // size
        chunks = [self._chunk(index, size) for index in range(first, last + 1)]
        parts = (np.concatenate(part)[pairs - first * size] for part in zip(*chunks, strict=True))
        x, values, noise = parts
        return TestPoints(x, values, noise, None)

    def _chunk(self, index: int, size: int) -> tuple[Floats, ...]:
        """The points of `size` pairs. The first chunks are kept, for every model and panel."""
        dataset, count = self.dataset, self._count
        kept: dict[int, tuple[Floats, ...]] = self._fits.shared(self._key, dict)
        if chunk := kept.get(index):
            return chunk
        x = dataset.test_points(range(index * size, (index + 1) * size), count)
        truth = Target.true(dataset, x)
        assert truth.noise is not None
        chunk = tuple(
            part.reshape(size, count, *part.shape[1:]) for part in (x, truth.values, truth.noise)
        )
        cells = sum(part.size for part in chunk)
        if (index + 1) * cells <= _KEPT_CELLS:
            kept[index] = chunk
            self._fits.put(self._key, kept, 8 * cells * len(kept))
        return chunk

    def _rows(self, may_score: Flags) -> TestPoints:
        found = [np.flatnonzero(flags) for flags in may_score]
        if self.rough:
            found = [rows[:: 1 + len(rows) // (2 * self.size)] for rows in found]
        rows = np.full((len(found), max(1, *map(len, found))), -1)
        for padded, own in zip(rows, found, strict=True):
            padded[: len(own)] = own
        taken = self.dataset.rows_at(np.maximum(rows, 0).ravel())
        values = Target.observed(self.dataset, taken.y).values
        x, values = (part.reshape(*rows.shape, -1) for part in (taken.x, values))
        return TestPoints(x, values, None, rows)
