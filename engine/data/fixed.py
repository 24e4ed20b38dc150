"""Rows that are all there is: no truth, a held-out share, and halves for fresh samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.data import splits
from engine.data.dataset import Column, ColumnKind, Dataset, Halves, Rows, TrainingSets


@dataclass(frozen=True)
class Heading:
    """What is known of a feature before its training rows are chosen."""

    name: str
    kind: ColumnKind = "number"
    levels: tuple[str, ...] = ()


class FixedDataset(Dataset):
    """`fingerprint` need only tell these rows from others: the hold-out and seed are added."""

    truth = None
    is_table = True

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
        numbers: Ints | None = None,
    ) -> None:
        held = splits.held_out(rows, bool(classes), holdout, seed)
        self._train = rows.taken(~held)
        self._test = rows.taken(held)
        if rows.groups is not None or rows.times is not None:
            self.split = "time" if rows.groups is None else "groups"
        self._seed = seed
        numbers = np.arange(1, len(held) + 1) if numbers is None else numbers
        self._numbers = np.concatenate([numbers[~held], numbers[held]])
        self.set_size = splits.half_size(self._train, bool(held.any()))
        self.fingerprint = f"{fingerprint}, {len(self._test.y)} held out, seed {seed}"
        self.columns = tuple(map(_column, headings, self._train.x.T))
        self.target = target
        self.classes = classes
        self.rows = len(rows.y)
        self.notes = notes

    @property
    def train(self) -> Rows:
        return self._train

    @property
    def test(self) -> Rows:
        return self._test

    @property
    def row_numbers(self) -> Ints:
        return self._numbers

    def halves(self, pairs: range) -> Halves:
        train, repeats = self._train, range(2 * pairs.start, 2 * pairs.stop)
        drawn, spare = splits.halves(train, len(self._test.y) > 0, pairs, self._seed)
        source = drawn.reshape(len(repeats), self.set_size)
        may_score = np.hstack([spare, np.ones((len(pairs), len(self._test.y)), bool)])
        taken = train.taken(source)
        return Halves(TrainingSets(taken.x, taken.y, repeats, taken.groups), may_score)

    def training_sets(self, repeats: range) -> TrainingSets:
        return self.halves(range(repeats.start // 2, (repeats.stop + 1) // 2)).sets.part(repeats)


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
