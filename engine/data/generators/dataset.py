"""A dataset that draws its rows from a process, as they are asked for."""

import numpy as np

from engine.arrays import Floats
from engine.checkpoint import checkpoint
from engine.data.dataset import Dataset, Rows, TrainingSets
from engine.data.generators.process import Draws, Process
from engine.errors import InputError
from engine.lazy import lazy
from engine.scene.limits import MAX_CELLS

TEST_ROWS = 2000
_TEST_CELLS = 10_000_000
_BATCH_CELLS = 2**16
"""Drawn at a time, so that the working arrays stay in the processor's cache."""
_LEAST_BATCH_ROWS = 128


class GeneratedDataset(Dataset):
    """Training sets of `samples` rows, and a test set that is none of them."""

    def __init__(self, process: Process, samples: int, seed: int, fingerprint: str) -> None:
        if samples * len(process.columns) > MAX_CELLS:
            raise InputError(
                f"{samples:,} samples of {len(process.columns):,} features are too many: "
                f"the limit is {MAX_CELLS:,} values.",
                "data.samples",
            )
        self._process = process
        self._seed = seed
        self.fingerprint = fingerprint
        self.columns = process.columns
        self.target = process.target
        self.classes = process.classes
        self.rows = self.set_size = samples
        self.notes = ()
        self.truth = process

    @lazy
    def train(self) -> Rows:
        return self._draw("training", range(1), self.rows)

    @lazy
    def test(self) -> Rows:
        return self._draw("test", range(1), min(TEST_ROWS, _TEST_CELLS // len(self.columns)))

    def training_sets(self, repeats: range) -> TrainingSets:
        rows = self._draw("training", repeats, self.rows)
        shape = len(repeats), self.rows
        return TrainingSets(
            rows.x.reshape(*shape, len(self.columns)), rows.y.reshape(shape), repeats
        )

    def test_points(self, pairs: range, count: int) -> Floats:
        return self._draw("scoring", pairs, count).x

    def _draw(self, stream: str, repeats: range, size: int) -> Rows:
        """`size` rows for each repeat, end to end."""
        total = len(repeats) * size
        x, y = np.empty((total, len(self.columns))), np.empty(total)
        batch = max(_BATCH_CELLS // len(self.columns), _LEAST_BATCH_ROWS)
        for start in range(0, total, batch):
            checkpoint()
            some = range(total)[start : start + batch]
            rows = self._process.draw(Draws(self._seed, stream, repeats, size, some))
            x[start : start + batch], y[start : start + batch] = rows.x, rows.y
        return Rows(x, y)
