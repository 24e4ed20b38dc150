"""A true function with noise added, as a number or as the class that a threshold makes of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Column, Rows
from engine.data.gaussian import normal_cdf
from engine.data.generators.process import Draws, brier_noise
from engine.errors import InputError
from engine.scene.data.generated import LARGEST_BOUND, SignalData

OUTLIER_SIZE = 10.0
NORMAL_RANGE = 3.0
_MEASURED_ROWS = 4000
_SURVEYED_ROWS = 50_000
"""More, since a rare class is placed by the few of them that fall into it."""
_MEASURED_CELLS = 4_000_000
_MEDIAN_SLACK = 0.02
"""The share of rows that may change class for the sake of a rounder threshold."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """Features, and how to draw them with a given correlation."""

    columns: tuple[Column, ...]
    draw: Callable[[Draws, float], Floats]


def uniform_inputs(
    names: Sequence[str], low: float | Sequence[float], high: float | Sequence[float]
) -> Inputs:
    lows, highs = np.full(len(names), low, float), np.full(len(names), high, float)
    ranges = zip(names, lows.tolist(), highs.tolist(), strict=True)
    return Inputs(
        tuple(
            Column(name, start, end, (start + end) / 2, density="uniform")
            for name, start, end in ranges
        ),
        lambda draws, rho: lows + (highs - lows) * draws.uniform("inputs", len(names), rho),
    )


def normal_inputs(names: Sequence[str]) -> Inputs:
    return Inputs(
        tuple(Column(name, -NORMAL_RANGE, NORMAL_RANGE, 0.0, density="normal") for name in names),
        lambda draws, rho: draws.normal("inputs", len(names), rho),
    )


def check_range(low: float, high: float, key: str) -> None:
    """Refuse a range that runs backwards, or is too narrow to hold a grid of distinct numbers."""
    if high <= low:
        raise InputError(f"The range must end above where it starts: {low:g} to {high:g}.", key)
    if high - low < max(1e-11 * abs(high), 1e-100):
        raise InputError(f"The range from {low!r} to {high!r} is too narrow to draw from.", key)


@dataclass(frozen=True, eq=False)
class Signal:
    """A true `function` of `inputs`, from (rows, features) to (rows,)."""

    inputs: Inputs
    function: Callable[[Floats], Floats]
    target: str = "y"
    classes: tuple[str, str] = ("below", "above")
    explain: Callable[[Floats], InputError] | None = None
    """For a function that can give NaN: why it does so for this row."""

    def median(self, correlation: float) -> float:
        """A round number that splits the function's values as evenly as they can be split."""
        rows = min(_MEASURED_ROWS, _MEASURED_CELLS // len(self.inputs.columns))
        found = self.function(self.inputs.draw(Draws.first(rows, "median"), correlation))
        values, counts = np.unique(found[np.isfinite(found)], return_counts=True)
        middle = values[0] if len(values) == 1 else _round_middle(values, counts)
        return float(np.clip(middle, -LARGEST_BOUND, LARGEST_BOUND)) + 0.0


def _round_middle(values: Floats, counts: Ints) -> float:
    """It lies between two values, because a step function's median is one of its levels."""
    below = np.concatenate([[0], np.cumsum(counts)]) / counts.sum()
    cut = 1 + np.argmin(np.abs(below[1:-1] - 0.5))
    middle = float(values[cut - 1] + values[cut]) / 2
    coarsest = -int(np.floor(np.log10(values[-1] - values[0])))
    for digits in range(coarsest, coarsest + 12):
        candidate = round(middle, digits)
        moved = abs(below[np.searchsorted(values, candidate)] - below[cut])
        if moved < _MEDIAN_SLACK and candidate not in values:
            return candidate
    return middle


def cut_at_share(targets: Floats, share: float) -> tuple[float, float]:
    """The threshold that has most nearly this share of `targets` above it, and what it has."""
    values, counts = np.unique(targets[np.isfinite(targets)], return_counts=True)
    if len(values) == 1:
        return float(values[0]), 0.0
    above = 1 - counts.cumsum()[:-1] / counts.sum()
    cut = np.abs(above - share).argmin()
    return float(values[cut : cut + 2].mean()), float(above[cut])


class NoisySignal:
    """The process in which the target is the signal plus normal noise."""

    def __init__(self, signal: Signal, settings: SignalData, threshold: float = 0.0) -> None:
        self._signal = signal
        self._settings = settings
        self.columns = signal.inputs.columns
        if settings.correlation and len(self.columns) > 1:
            self.columns = tuple(replace(column, density=None) for column in self.columns)
        self.target = signal.target
        self.classes: tuple[str, ...] = signal.classes if settings.task == "classification" else ()
        self._threshold = threshold

    def survey(self) -> tuple[Floats, Floats]:
        """The signal and the noise of many rows, which are the same for every seed."""
        rows = min(_SURVEYED_ROWS, _MEASURED_CELLS // len(self.columns))
        x, errors = self._inputs_and_errors(Draws.first(rows, "survey"))
        return self._signal.function(x), errors

    def draw(self, draws: Draws) -> Rows:
        x, errors = self._inputs_and_errors(draws)
        y = self._signal.function(x) + errors
        if self._signal.explain and np.isnan(y).any():
            raise self._signal.explain(x[np.isnan(y).argmax()])
        return Rows(x, (y > self._threshold).astype(float) if self.classes else y)

    def mean(self, x: Floats) -> Floats:
        values = self._signal.function(x)
        if not self.classes:
            return values[:, None]
        margin, deviation = values - self._threshold, self._deviation(x)
        with np.errstate(all="ignore"):
            scores = margin / deviation
        # With no noise, a value on the threshold is not above it.
        scores[(margin == 0) & (deviation == 0)] = -np.inf
        above, outliers = normal_cdf(scores), self._settings.outliers
        if outliers:
            above = (1 - outliers) * above + outliers * normal_cdf(scores / OUTLIER_SIZE)
        return np.column_stack([1 - above, above])

    def noise(self, x: Floats) -> Floats:
        if self.classes:
            return brier_noise(self.mean(x))
        return self._deviation(x) ** 2 * (1 + self._settings.outliers * (OUTLIER_SIZE**2 - 1))

    def _inputs_and_errors(self, draws: Draws) -> tuple[Floats, Floats]:
        x = self._signal.inputs.draw(draws, self._settings.correlation)
        errors = self._deviation(x) * draws.normal("noise")[:, 0]
        if self._settings.outliers:
            errors[draws.uniform("outliers")[:, 0] < self._settings.outliers] *= OUTLIER_SIZE
        return x, errors

    def _deviation(self, x: Floats) -> Floats:
        """The standard deviation of the noise at each row, outliers aside."""
        if not self._settings.noise_growth:
            return np.full(len(x), float(self._settings.noise))
        first = self.columns[0]
        along = np.clip((x[:, 0] - first.low) / (first.high - first.low), 0, 1)
        return self._settings.noise * (1 + self._settings.noise_growth * (2 * along - 1))
