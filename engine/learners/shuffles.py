"""Rows in which one feature at a time takes its values from other rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints

_CELLS = 2**19
"""Of the shuffled copies that are made at a time."""


class ShuffledAnswers(NamedTuple):
    """Some members' summed answers, and how shuffling changes them."""

    unshuffled: Floats  # (rows, channels)
    features: Ints  # those that can change an answer
    changes: Floats  # (features, shuffles, rows, channels)


@dataclass(frozen=True, eq=False)
class Shuffles:
    x: Floats
    """(1 + shuffles, rows, features): the rows, and then each one's donor in each shuffle."""

    @classmethod
    def of(cls, x: Floats, count: int) -> "Shuffles":
        """Of rows in random order. In shuffle k, each borrows from the row k places on."""
        return cls(x[(np.arange(count + 1)[:, None] + np.arange(len(x))) % len(x)])

    def taken(self, rows: Ints) -> "Shuffles":
        return Shuffles(self.x.take(rows, axis=1))

    def answered(
        self, answer: Callable[[Floats], Floats], features: Ints, cells: int = _CELLS
    ) -> ShuffledAnswers:
        """`answer` takes (points, features), which are whole copies of the rows, end to end."""
        own, donors = self.x[0], self.x[1:]
        unshuffled = answer(own)
        changes = np.empty((len(features), len(donors), *unshuffled.shape))
        size = max(1, cells // donors.size)
        for first in range(0, len(features), size):
            some, block = features[first : first + size], changes[first : first + size]
            copies = np.tile(own, (len(some), len(donors), 1, 1))
            copies[np.arange(len(some)), :, :, some] = donors[:, :, some].transpose(2, 0, 1)
            block[:] = answer(copies.reshape(-1, own.shape[1])).reshape(block.shape) - unshuffled
        return ShuffledAnswers(unshuffled, features, changes)
