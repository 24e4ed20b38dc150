"""Rows that are all there is: no truth, a held-out share, and resamples for fresh samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats
from engine.data.dataset import Column, ColumnKind, Dataset, Rows, TrainingSets
from engine.randomness import uniform

MIN_TRAINING_ROWS = 2
MAX_SET_ROWS = 2_000
MAX_SET_CELLS = 1_000_000


@dataclass(frozen=True)
class Heading:
    """What is known of a feature before its training rows are chosen."""

    name: str
    kind: ColumnKind = "number"
    levels: tuple[str, ...] = ()


class FixedDataset(Dataset):
    """`fingerprint` need only tell these rows from others: the hold-out and seed are added."""

    truth = None

    def __init__(
        self,
        fingerprint: str,
        headings: Sequence[Heading],
        rows: Rows,
        *,
        target: str,
        classes: tuple[str, ...] = (),
        holdout: float = 0.0,
        seed: int = 0,
        notes: tuple[str, ...] = (),
    ) -> None:
        held = _held_out(rows.y, bool(classes), holdout, seed)
        self._train = Rows(rows.x[~held], rows.y[~held])
        self._test = Rows(rows.x[held], rows.y[held])
        self._seed = seed
        self.fingerprint = f"{fingerprint}, {len(self._test.y)} held out, seed {seed}"
        self.columns = tuple(map(_column, headings, self._train.x.T))
        self.target = target
        self.classes = classes
        self.rows = len(rows.y)
        self.set_size = min(len(self._train.y), MAX_SET_ROWS, MAX_SET_CELLS // len(headings))
        self.notes = notes

    @property
    def train(self) -> Rows:
        return self._train

    @property
    def test(self) -> Rows:
        return self._test

    def training_sets(self, repeats: range) -> TrainingSets:
        draws = uniform(
            self._seed, "resample", np.array(repeats)[:, None], np.arange(self.set_size)
        )
        source = (draws * len(self._train.y)).astype(np.intp)
        return TrainingSets(self._train.x[source], self._train.y[source], repeats, source)


def _held_out(y: Floats, has_classes: bool, share: float, seed: int) -> Flags:
    """The first rows of a seeded queue, so that a larger share only adds rows."""
    queue = np.argsort(uniform(seed, "holdout", np.arange(len(y))))
    if has_classes:
        # The last row of each class never leaves, so the models meet every class.
        _, from_end = np.unique(y[queue[::-1]], return_index=True)
        queue = np.delete(queue, len(y) - 1 - from_end)
    held = np.zeros(len(y), bool)
    held[queue[: min(round(share * len(y)), max(0, len(y) - MIN_TRAINING_ROWS))]] = True
    return held


def _column(heading: Heading, values: Floats) -> Column:
    known = np.sort(values[~np.isnan(values)])
    if not len(known):
        known = np.zeros(1)
    if heading.kind == "category":
        low, high = 0, max(0, len(heading.levels) - 1)
        typical = np.bincount(known.astype(np.intp)).argmax()
    else:
        low, high = known[0], known[-1]
        typical = known[(len(known) - 1) // 2] / 2 + known[len(known) // 2] / 2
    return Column(
        heading.name, float(low), float(high), float(typical), heading.kind, heading.levels
    )
