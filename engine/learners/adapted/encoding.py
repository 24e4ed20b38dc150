"""Turns the user's columns into the terms that a model can take, learning from training rows only.

It does what scikit-learn's SimpleImputer, StandardScaler, PolynomialFeatures and OneHotEncoder
would, but for thousands of training sets at once.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.data.dataset import Dataset, once_a_dataset
from engine.scene.adapted_models import AdaBoost
from engine.scene.models import GrownModel, Model
from engine.wording import quoted

USUAL_LEVELS, _MOST_LEVELS = 50, 500
_ENOUGH_ROWS = 3
"""To tell a level's effect, so that pooling it would lose something."""
_LEVEL_CELLS = 10_000_000

Categories = dict[int, int]
"""How many levels each has, by its place. Whole columns are slow to send to another process."""


@dataclass(frozen=True)
class Preparation:
    """What a model needs done to its inputs."""

    levels: int = USUAL_LEVELS
    """The most terms for one category. Its rarest levels share the last."""
    impute: bool = True
    scale: bool = True
    degree: int = 1

    def terms(self, features: int, categories: Categories) -> int:
        """The most terms that the features can become."""
        numbers = features - len(categories)
        levels = sum(min(count + 1, self.levels) for count in categories.values())
        return max(1, math.comb(numbers + self.degree, self.degree) - 1 + levels)


@once_a_dataset
def categories_of(dataset: Dataset) -> Categories:
    return {at: len(it.levels) for at, it in enumerate(dataset.columns) if it.kind == "category"}


@once_a_dataset
def _frequent_levels(dataset: Dataset) -> dict[str, int]:
    """Of each category that may need more than the usual terms, how many levels deserve one."""
    many = {it.name: at for at, it in enumerate(dataset.columns) if len(it.levels) >= USUAL_LEVELS}
    sizes = (np.unique(dataset.train.x[:, at], return_counts=True)[1] for at in many.values())
    return {name: int((it >= _ENOUGH_ROWS).sum()) for name, it in zip(many, sizes, strict=True)}


def most_levels(dataset: Dataset) -> int:
    """The terms for one category: enough for its frequent levels, as far as there is room."""
    wanted = [count + 1 for count in _frequent_levels(dataset).values() if count >= USUAL_LEVELS]
    if not wanted:
        return USUAL_LEVELS
    room = _LEVEL_CELLS // (dataset.training_rows * len(wanted))
    return max(USUAL_LEVELS, min(max(wanted), room, _MOST_LEVELS))


def pooling_notes(dataset: Dataset, model: Model, name: str) -> list[str]:
    """Where the named model is denied levels that our own trees can use."""
    if isinstance(model, GrownModel | AdaBoost):
        return []
    kept = most_levels(dataset) - 1
    return [
        f"{name} can tell only the {kept} commonest levels of {quoted(column)} apart."
        for column, count in _frequent_levels(dataset).items()
        if count > kept + 1
    ]


class Standardiser:
    """Gives each column of each set mean 0 and variance 1. Missing values become the mean."""

    def __init__(self, x: Floats, least: float = 0.0) -> None:
        known = ~np.isnan(x)
        # Measured from one of its own values, a constant column comes out as exactly zero.
        origin = np.nan_to_num(np.fmax.reduce(x, axis=1, keepdims=True))
        shifted = np.where(known, x - origin, 0.0)
        count = np.maximum(known.sum(axis=1, keepdims=True), 1)
        self.mean = origin + shifted.sum(axis=1, keepdims=True) / count
        spread = np.sqrt((np.where(known, x - self.mean, 0.0) ** 2).mean(axis=1, keepdims=True))
        # A column that never varied teaches nothing, so it stays at zero wherever it goes later.
        self.factor = np.divide(1.0, spread, out=np.zeros_like(spread), where=spread > least)

    def __call__(self, x: Floats, columns: slice | Flags = slice(None)) -> Floats:
        scaled = x - self.mean[..., columns]
        scaled *= self.factor[..., columns]
        missing = np.isnan(x)
        if missing.any():
            np.copyto(scaled, 0.0, where=missing)
        return scaled


class OneHot:
    """A 0/1 term for each level that a set holds, "missing" among them. Others are all zeros."""

    def __init__(self, values: Floats, levels: int, most: int) -> None:
        self._missing = levels
        slots = levels + 1
        codes = self._codes(values) + slots * np.arange(len(values))[:, None]
        counts = np.bincount(codes.ravel(), minlength=slots * len(values)).reshape(-1, slots)
        rarer = np.argsort(np.argsort(counts, axis=1, kind="stable"), axis=1)
        common = (counts > 0) & (rarer > slots - most)
        term = np.where(common, np.cumsum(common, axis=1) - 1, most - 1)
        self._term = np.where(counts > 0, term, -1)
        self.width = int(self._term.max()) + 1

    def _codes(self, values: Floats) -> Ints:
        return np.where(np.isnan(values), self._missing, values).astype(np.intp)

    def __call__(self, values: Floats) -> Floats:
        term = np.take_along_axis(self._term, self._codes(values), axis=1)
        return (term[..., None] == np.arange(self.width)).astype(float)


def encoded_width(dataset: Dataset) -> int:
    """The terms that the training rows become, where the degree is 1."""
    most = most_levels(dataset)
    return sum(
        OneHot(dataset.train.x[None, :, at], len(column.levels), most).width if column.levels else 1
        for at, column in enumerate(dataset.columns)
    )


class Encoder:
    """Fitted to `x` (sets, rows, features). Numeric terms come first, then each category's."""

    def __init__(self, x: Floats, categories: Categories, preparation: Preparation) -> None:
        self._preparation = preparation
        self._features = x.shape[2]
        self._numbers = np.delete(np.arange(self._features), list(categories))
        numbers = x[..., self._numbers] if categories else x
        self._standard = Standardiser(numbers)
        self._categories = {
            at: OneHot(x[..., at], levels, preparation.levels) for at, levels in categories.items()
        }
        if preparation.degree > 1:
            # The square of a column of ±1 varies only by rounding, which must not be magnified.
            self._standard_powers = Standardiser(self._powers(numbers), least=1e-6)

    def __call__(self, x: Floats) -> Floats:
        """(sets, points, terms) for `x` (sets or 1, points, features)."""
        if not self._categories:
            return self._numeric(x)
        levels = [one_hot(x[..., at]) for at, one_hot in self._categories.items()]
        return np.concatenate([self._numeric(x[..., self._numbers]), *levels], axis=2)

    def only(self, values: dict[int, Floats]) -> Floats:
        """(sets, points, terms) from some features' values alone, scaled and of degree 1."""
        numbers = [
            self._standard(values[at].reshape(1, -1, 1), self._numbers == at)
            for at in sorted(values.keys() - self._categories.keys())
        ]
        categories = sorted(values.keys() & self._categories.keys())
        levels = [self._categories[at](values[at].reshape(1, -1)) for at in categories]
        return np.concatenate(numbers + levels, axis=2)

    def sources(self) -> Ints:
        """The feature that each term comes from, where the degree is 1."""
        levels = [at for at, one_hot in self._categories.items() for _ in range(one_hot.width)]
        return np.append(self._numbers, np.array(levels, np.intp))

    def by_feature(self, amounts: Floats) -> Floats:
        """Amounts for each term, added up for each feature."""
        return np.bincount(self.sources(), amounts, self._features).astype(float)

    def _numeric(self, x: Floats) -> Floats:
        if self._preparation.degree > 1:
            return self._standard_powers(self._powers(x))
        if self._preparation.scale:
            return self._standard(x)
        # Trees work in single precision, and refuse what does not fit in it.
        largest = float(np.finfo(np.float32).max) / 2
        filled = np.where(np.isnan(x), self._standard.mean, x) if self._preparation.impute else x
        return np.clip(filled, -largest, largest)

    def _powers(self, x: Floats) -> Floats:
        base = self._standard(x)
        features = range(base.shape[2])
        terms: dict[tuple[int, ...], Floats] = {(at,): base[..., at] for at in features}
        for degree in range(2, self._preparation.degree + 1):
            for factors in itertools.combinations_with_replacement(features, degree):
                terms[factors] = terms[factors[:-1]] * base[..., factors[-1]]
        return np.stack(list(terms.values()), axis=2) if terms else base
