"""A grid over every feature, weighted so that its mean is one over the inputs' distribution."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset
from engine.data.grid import Grid

_TAIL_END = 6.0
"""A picture of normal inputs ends at 3, beyond which lies a ninth of the mean of x⁴."""


@dataclass(frozen=True, eq=False)
class Quadrature:
    """The standard grid, carried on into any tails, with the trapezoid rule's weights."""

    grid: Grid
    weights: Floats
    standard: slice | Ints
    """Which of its cells are those of the standard grid."""

    @staticmethod
    def serves(dataset: Dataset, features: int) -> bool:
        """Whether a grid of so many features covers them all, and their density is known."""
        return len(dataset.columns) == features and all(it.density for it in dataset.columns)

    @classmethod
    def over(cls, dataset: Dataset, features: tuple[int, ...]) -> "Quadrature":
        grid, axes, weights, inside = Grid.over(dataset, features), [], [], []
        for feature, standard in zip(features, grid.ticks, strict=True):
            is_normal = dataset.columns[feature].density == "normal"
            ticks = _with_tails(standard) if is_normal else standard
            widths = np.convolve(np.diff(ticks), [0.5, 0.5])
            axes.append(ticks)
            weights.append(widths * np.exp(-(ticks**2) / 2) if is_normal else widths / widths.sum())
            inside.append((standard[0] <= ticks) & (ticks <= standard[-1]))
        weight, is_standard = (
            functools.reduce(np.multiply.outer, parts[::-1]).ravel() for parts in (weights, inside)
        )
        cells = np.flatnonzero(is_standard)
        is_a_run = cells[-1] - cells[0] < len(cells)  # Then a slice, which copies nothing.
        inner = slice(cells[0], cells[-1] + 1) if is_a_run else cells
        return cls(replace(grid, ticks=tuple(axes)), weight, inner)


def _with_tails(ticks: Floats) -> Floats:
    """A few more on each side, ever further apart."""
    tail = ticks[-1] + (_TAIL_END - ticks[-1]) * np.linspace(0, 1, 6 + len(ticks) // 20)[1:] ** 2
    return np.concatenate([-tail[::-1], ticks, tail])
