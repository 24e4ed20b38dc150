"""What a generator is: a way to draw rows, and the exact distribution of their target."""

import functools
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from engine import randomness
from engine.arrays import Floats
from engine.data.dataset import Column, Rows
from engine.data.gaussian import normal_cdf, normal_quantile

_KEPT_CELLS = 2**14


class Draws(NamedTuple):
    """Random numbers for some rows. Each depends only on its purpose, repeat, row and column."""

    seed: int
    stream: str
    """Keeps training rows and test rows apart."""
    repeats: range
    size: int
    """Rows for each repeat."""
    rows: range
    """Which of all those, laid end to end."""

    @classmethod
    def first(cls, rows: int, stream: str) -> "Draws":
        """Rows that are the same for every seed, for measuring a process."""
        return cls(0, stream, range(1), rows, range(rows))

    def uniform(self, purpose: str, columns: int = 1, correlation: float = 0.0) -> Floats:
        """(rows, columns), each uniform on (0, 1)."""
        shares = self._of(randomness.uniform, purpose, columns)
        if not correlation:
            return shares
        # A Gaussian copula, whose own correlation must be a little above the one asked for.
        latent = 2 * np.sin(np.pi * correlation / 6)
        return normal_cdf(self._correlate(normal_quantile(shares), purpose, latent))

    def normal(self, purpose: str, columns: int = 1, correlation: float = 0.0) -> Floats:
        """(rows, columns), each standard normal."""
        scores = self._of(randomness.normal, purpose, columns)
        return self._correlate(scores, purpose, correlation) if correlation else scores

    def _correlate(self, scores: Floats, purpose: str, correlation: float) -> Floats:
        shared = self.normal(f"shared {purpose}")
        return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * scores

    def _of(self, law: Callable[..., Floats], purpose: str, columns: int) -> Floats:
        drawn = _kept_numbers if len(self.rows) * columns <= _KEPT_CELLS else _numbers
        return drawn(self, law, purpose, columns)


def _numbers(draws: Draws, law: Callable[..., Floats], purpose: str, columns: int) -> Floats:
    which, row = np.divmod(np.arange(draws.rows.start, draws.rows.stop)[:, None], draws.size)
    repeat = draws.repeats.start + draws.repeats.step * which
    numbers = law(draws.seed, f"{draws.stream} {purpose}", repeat, row, np.arange(columns))
    numbers.flags.writeable = False
    return numbers


_kept_numbers = functools.lru_cache(maxsize=64)(_numbers)
"""A drag of anything but the number of rows asks for the same numbers again."""


class Process(Protocol):
    """A generator. `mean` and `noise` are those of `Truth`."""

    @property
    def columns(self) -> tuple[Column, ...]: ...

    @property
    def target(self) -> str: ...

    @property
    def classes(self) -> tuple[str, ...]: ...

    def draw(self, draws: Draws) -> Rows: ...

    def mean(self, x: Floats) -> Floats: ...

    def noise(self, x: Floats) -> Floats: ...


def brier_noise(probabilities: Floats) -> Floats:
    """The Brier score that knowing the class probabilities would still leave."""
    return np.einsum("pk,pk->p", probabilities, 1 - probabilities) / 2


def feature_names(count: int) -> list[str]:
    return ["x"] if count == 1 else [f"x{number}" for number in range(1, count + 1)]
