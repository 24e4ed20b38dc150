"""A fitted SVM or nearest-neighbour model, answering from dot products with its training rows."""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.lazy import lazy
from engine.learners.adapted.estimators import Fitted
from engine.learners.adapted.products import Products


def _distances(products: Floats, norms: Floats, other_norms: Floats) -> Floats:
    """Squared."""
    distances = -2 * products
    distances += norms[:, None]
    distances += other_norms
    return distances


class Machine(Fitted):
    """An SVM. The library answers one point at a time, which a product of matrices far outruns."""

    def keep(self, z: Floats, target: Any) -> None:
        gamma = self._svm.gamma
        self._gamma = 1 / (z.shape[1] * z.var()) if gamma == "scale" else gamma
        self._norms = (self._svm.support_vectors_**2).sum(axis=1)

    @property
    def _svm(self) -> Any:
        return self.estimator.regressor_ if self.present is None else self.estimator

    def answers(self, z: Floats) -> Floats:
        if self.estimator is None or not len(z):
            return super().answers(z)
        return self.products(z.shape[1]).answers(z)

    def products(self, terms: int) -> Products:
        if self.estimator is None:
            return super().products(terms)
        return Products(self._svm.support_vectors_.T, self._finish, len(self.prior) ** 2)

    def _finish(self, products: Floats, norms: Floats) -> Floats:
        svm, kernel = self._svm, products
        if svm.kernel == "rbf":
            kernel = _distances(products, norms, self._norms)
            np.exp(np.multiply(kernel, -self._gamma, kernel), kernel)
        elif svm.kernel == "poly":
            kernel = self._gamma**3 * products * products * products
        if self.present is not None and len(self.present) > 2:
            return np.eye(len(self.prior))[self.present[self._votes(kernel).argmax(axis=1)]]
        scores = kernel @ svm.dual_coef_.T + svm.intercept_
        if self.present is None:
            return scores * self.estimator.transformer_.scale_ + self.estimator.transformer_.mean_
        return np.eye(len(self.prior))[self.present[(scores[:, 0] >= 0).astype(int)]]

    def _votes(self, kernel: Floats) -> Floats:
        """Each pair of classes has a machine, made of the support vectors of those two."""
        svm, ends = self._svm, np.cumsum(self._svm.n_support_)[:-1]
        blocks = zip(np.hsplit(kernel, ends), np.hsplit(svm.dual_coef_, ends), strict=True)
        parts = np.array([duals @ own.T for own, duals in blocks])
        first, second = np.triu_indices(len(parts), 1)
        wins = parts[first, second - 1] + parts[second, first] + svm.intercept_[:, None] > 0
        votes = np.zeros((len(parts), len(parts), len(kernel)), bool)
        votes[first, second], votes[second, first] = wins, ~wins
        return votes.sum(axis=1).T


class Nearest(Fitted):
    """Nearest neighbours. Only shuffles and grids of many features are answered from products."""

    def keep(self, z: Floats, target: Any) -> None:
        self._rows, self._target = z, target

    @lazy
    def _norms(self) -> Floats:
        norms: Floats = (self._rows**2).sum(axis=1)
        return norms

    @lazy
    def _earlier_first(self) -> Floats:
        """Ties would otherwise fall differently after a shuffle that has no bearing on them."""
        return np.linspace(0, 1e-7, len(self._rows))

    def products(self, terms: int) -> Products:
        if self.estimator is None:
            return super().products(terms)
        return Products(self._rows.T, self._finish, self.estimator.n_neighbors * len(self.prior))

    def _finish(self, products: Floats, norms: Floats) -> Floats:
        count, distances = self.estimator.n_neighbors, _distances(products, norms, self._norms)
        nearest = (distances + self._earlier_first).argpartition(count - 1, axis=1)[:, :count]
        weights = np.ones(nearest.shape)
        if self.estimator.weights == "distance":
            weights = np.maximum(np.take_along_axis(distances, nearest, 1), 1e-100) ** -0.5
        values = self._target[nearest]
        if self.present is not None:
            values = self.present[values][..., None] == np.arange(len(self.prior))
        summed = np.einsum("pk,pko->po", weights, np.atleast_3d(values))
        return summed / weights.sum(axis=1, keepdims=True)


BY_PRODUCTS: dict[str, type[Fitted]] = {"svm": Machine, "knn": Nearest}
