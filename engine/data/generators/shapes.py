"""Classes scattered around curves in the plane, with their probabilities by Bayes' rule."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.data.dataset import Column, Rows
from engine.data.gaussian import normal_cdf
from engine.data.generators.process import Draws, brier_noise
from engine.scene.data import named

Places = NDArray[np.complex128]
"""Points of the plane as x1 + i x2, in which turning is multiplication."""

_VIEW_MARGIN = 2.5
"""In standard deviations of the scatter."""
_BATCH_CELLS = 2**16


@dataclass(frozen=True)
class Shapes:
    """The process that picks a class, a place on its curve, and a normal scatter around that."""

    curve: Callable[..., Places]
    """Takes classes, shares of the way along, and the numbers in `form`."""
    form: tuple[float, ...]
    scatter: float
    classes: tuple[str, ...]
    last_share: float | None
    """The other classes divide the rest equally. With None, all are equally likely."""
    target: str = "class"

    @property
    def shares(self) -> Floats:
        count = len(self.classes)
        last = self.last_share or 1 / count
        return np.append(np.full(count - 1, (1 - last) / (count - 1)), last)

    @property
    def columns(self) -> tuple[Column, ...]:
        return _columns(self)

    def draw(self, draws: Draws) -> Rows:
        choice, along = draws.uniform("places", 2).T
        y = np.digitize(choice, self.shares.cumsum()[:-1]).astype(float)
        places = self.curve(y, along, *self.form)
        scatter = self.scatter * draws.normal("scatter", 2)
        return Rows(np.column_stack([places.real, places.imag]) + scatter, y)

    def mean(self, x: Floats) -> Floats:
        return _probabilities(self, np.asarray(x, float).tobytes()).copy()

    def noise(self, x: Floats) -> Floats:
        return brier_noise(self.mean(x))

    def quadrature(self) -> tuple[Places, Floats]:
        """Gauss-Legendre knots (classes, knots) and weights, for averaging along the curves."""
        classes = np.arange(len(self.classes), dtype=float)[:, None]
        speed = 100 * np.abs(np.diff(self.curve(classes, np.linspace(0, 1, 101), *self.form))).max()
        pieces = 1 + int(speed / (4 * self.scatter))
        nodes, weights = np.polynomial.legendre.leggauss(8 if speed else 1)
        along = (np.arange(pieces)[:, None] + (nodes + 1) / 2).ravel() / pieces
        return self.curve(classes, along, *self.form), np.tile(weights, pieces) / (2 * pieces)


@functools.lru_cache(maxsize=4)
def _columns(shapes: Shapes) -> tuple[Column, ...]:
    knots, weights = shapes.quadrature()
    columns = []
    for name, centres in (("x1", knots.real), ("x2", knots.imag)):
        margin = _VIEW_MARGIN * shapes.scatter
        ticks = np.linspace(centres.min() - margin, centres.max() + margin, 61)
        below = normal_cdf((ticks[:, None, None] - centres) / shapes.scatter) * weights
        median = np.interp(0.5, below.sum(axis=2) @ shapes.shares, ticks)
        low, high, typical = (np.round([ticks[0], ticks[-1], median], 2) + 0.0).tolist()
        columns.append(Column(name, low, high, typical))
    return tuple(columns)


# Cached because every model of every panel asks about the same grid.
@functools.lru_cache(maxsize=4)
def _probabilities(shapes: Shapes, points: bytes) -> Floats:
    x = np.frombuffer(points).reshape(-1, 2)
    knots, weights = shapes.quadrature()
    densities = np.empty((len(x), len(shapes.classes)))
    batch = max(1, _BATCH_CELLS // knots.size)
    for start in range(0, len(x), batch):
        x1, x2 = x[start : start + batch].T[..., None, None]
        exponents = ((x1 - knots.real) ** 2 + (x2 - knots.imag) ** 2) / (-2 * shapes.scatter**2)
        # Relative to the nearest knot, so that far from every curve the ratio is not 0 / 0.
        exponents -= exponents.max(axis=(1, 2), keepdims=True)
        densities[start : start + batch] = (np.exp(exponents.clip(-100)) * weights).sum(axis=2)
    if shapes.last_share:
        densities *= shapes.shares
    return densities / densities.sum(axis=1, keepdims=True)


def _turn(share: Floats) -> Places:
    return np.exp(2j * np.pi * share)


def _moon(y: Floats, along: Floats, gap: float) -> Places:
    return y * (1 + 0.5j) + (1 - 2 * y) * (_turn(along / 2) + 0.5j * gap)


def _ring(y: Floats, along: Floats, radius: float) -> Places:
    return np.where(y, radius, 1) * _turn(along)


def _arm(y: Floats, along: Floats, turns: float, arms: int) -> Places:
    radius = 0.15 + 0.85 * along
    return radius * _turn(turns * along + y / arms)


def _centre(y: Floats, along: Floats, count: int) -> Places:
    """Neighbours are √3 apart however many there are, so that the noise keeps its meaning."""
    radius = np.sqrt(3) / (2 * np.sin(np.pi / count))
    return radius * _turn(y / count + 1 / 8) * np.ones_like(along)


def moons(settings: named.Moons) -> Shapes:
    return Shapes(_moon, (settings.gap,), settings.noise, ("upper", "lower"), settings.class_share)


def circles(settings: named.Circles) -> Shapes:
    return Shapes(
        _ring, (settings.radius,), settings.noise, ("outer", "inner"), settings.class_share
    )


def spirals(settings: named.Spirals) -> Shapes:
    arms = tuple(ascii_uppercase[: settings.classes])
    return Shapes(_arm, (settings.turns, len(arms)), settings.noise, arms, settings.class_share)


def blobs(settings: named.Blobs) -> Shapes:
    clouds = tuple(ascii_uppercase[: settings.classes])
    return Shapes(_centre, (len(clouds),), settings.noise, clouds, settings.class_share)
