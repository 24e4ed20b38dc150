"""What the adapter's fitted models have in common."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeGuard

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset, Rows
from engine.data.grid import Grid
from engine.learners.adapted.encoding import Categories, Encoder, Preparation, categories_of
from engine.learners.adapted.recipes import preparation_for
from engine.learners.learner import BATCH_CELLS, Members, Where, in_batches, spans
from engine.randomness import keys
from engine.scene.adapted_models import AdaptedModel, Lasso, Linear, Polynomial, Ridge

_MANY_FEATURES, _MANY_FOR_DISTANCES = 32, 200


@dataclass(frozen=True)
class Problem:
    """A model, and all that it needs to know of the data but the rows."""

    model: AdaptedModel
    features: int
    categories: Categories
    classes: int
    """How many there are; 0 in regression."""
    seed: int
    preparation: Preparation

    @classmethod
    def of(cls, model: AdaptedModel, dataset: Dataset, seed: int) -> "Problem":
        preparation = preparation_for(model, dataset)
        features, categories = len(dataset.columns), categories_of(dataset)
        return cls(model, features, categories, len(dataset.classes), seed, preparation)

    @cached_property
    def terms(self) -> int:
        """The most that the columns can become."""
        return self.preparation.terms(self.features, self.categories)

    def encoder(self, x: Floats) -> Encoder:
        return Encoder(x, self.categories, self.preparation)

    @property
    def is_linear(self) -> bool:
        """In its terms."""
        return isinstance(self.model, Linear | Polynomial | Ridge | Lasso)

    @property
    def answers_by_products(self) -> bool:
        """Whether a row's dot products decide its answer, and its features are many."""
        if self.model.kind in ("svm", "knn"):
            return self.features > _MANY_FOR_DISTANCES
        is_plane = self.is_linear and getattr(self.model, "degree", 1) == 1
        return is_plane and self.features > _MANY_FEATURES

    def is_wide_grid(self, where: Where) -> TypeGuard[Grid]:
        """Whether to answer it by `grid_products`."""
        return isinstance(where, Grid) and self.answers_by_products

    def at(self, where: Where, answer: Callable[[Floats], Floats]) -> Floats:
        """`answer` at points (sets or 1, points, features), few enough at a time to encode."""
        return in_batches(where, self.terms + getattr(self.model, "n_neighbors", 0), answer)


def random_state(seed: int, repeat: int = 0, member: int = 0) -> int:
    """A library's seed for one fit. All of them accept 31 bits."""
    return int(keys(seed, "library", repeat, member)[0] >> np.uint64(33))


class Copies(Members):
    """Members that were fitted apart. `counts` is the first set's draws, if rows were drawn."""

    def __init__(self, problem: Problem, repeat: int, span: range, counts: Ints | None) -> None:
        self.problem, self.repeat, self.span, self.counts = problem, repeat, span, counts

    @abstractmethod
    def answer(self, member: int, x: Floats) -> Floats:
        """(points, outputs) from one of the first set's members, counted from the span's start."""

    def draws(self) -> Ints | None:
        return self.counts

    def permutation_importance(self, rows: Rows, out_of_bag: bool) -> Floats:
        draws = self.counts if out_of_bag else np.zeros((len(self.span), len(rows.y)))
        assert draws is not None
        rise = np.full((len(self.span), rows.x.shape[1]), np.nan)
        for member, unseen in enumerate(draws == 0):
            if unseen.any():
                rise[member] = self._rise(member, rows.x[unseen], rows.y[unseen])
        return rise

    def _rise(self, member: int, x: Floats, y: Floats) -> Floats:
        key = keys(self.problem.seed, "shuffle", self.repeat, self.span[member])
        shuffled = np.random.default_rng(key).permuted(x, axis=0)
        errors = []
        for features in spans(x.shape[1], max(1, BATCH_CELLS // (len(x) * self.problem.terms))):
            copies = np.tile(x, (len(features), 1, 1))
            copies[np.arange(len(features)), :, features] = shuffled[:, features].T
            errors.append(self._errors(member, copies, y))
        return np.concatenate(errors) - self._errors(member, x[None], y)

    def _errors(self, member: int, copies: Floats, y: Floats) -> Floats:
        answers = self.answer(member, np.concatenate(copies)).reshape(len(copies), len(y), -1)
        if self.problem.classes:
            return (answers.argmax(axis=2) != y).mean(axis=1)
        return ((answers[..., 0] - y) ** 2).mean(axis=1)
