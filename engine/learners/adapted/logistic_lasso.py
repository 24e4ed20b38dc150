"""Logistic regression with an L1 penalty. On many terms, scikit-learn's `saga` stops far short."""

import numpy as np

from engine.arrays import Floats, Ints, softmax

TOLERANCE = 1e-4
"""Of each slope of the loss, in that slope's standard errors."""
MAX_STEPS = 2_000
_SPARSE = 0.2


class LogisticLasso:
    """Minimises the log loss + |slopes| / C, with the names of scikit-learn's estimator.

    A further `fit`, to the same rows with another `C`, starts from the last one's answer.
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C
        self._plane: Floats | None = None

    def fit(self, z: Floats, y: Floats | Ints) -> "LogisticLasso":
        self.classes_ = np.unique(y)
        labels = (y == self.classes_[:, None]).astype(float)
        design = _Design(z)
        if self._plane is None:
            self._plane = np.zeros((len(labels), 1 + z.shape[1]))
            self._plane[:, 0] = np.log(labels.mean(axis=1))
        plane = self._plane = _descend(design, labels, 1 / self.C, self._plane)
        # An L1 penalty is the same on two channels as on their difference.
        plane = np.diff(plane, axis=0) if len(plane) == 2 else plane
        self.coef_, self.intercept_ = plane[:, 1:], plane[:, 0] - plane[:, 1:] @ design.centre
        return self

    def predict_proba(self, z: Floats) -> Floats:
        scores = self.coef_ @ z.T + self.intercept_[:, None]
        return softmax(np.pad(scores, ((len(self.classes_) - len(scores), 0), (0, 0))), axis=0).T


class _Design:
    """A column of ones and the centred terms, whose intercepts are free of their slopes.

    The centre is taken off after each product, so that the columns of many levels stay sparse.
    """

    def __init__(self, z: Floats) -> None:
        from scipy import sparse

        self.centre, self.squares = z.mean(axis=0), len(z) * np.append(1, z.var(axis=0))
        self._terms = sparse.csr_array(z) if np.count_nonzero(z) < _SPARSE * z.size else z
        self._across = self._terms.T

    def scores(self, plane: Floats) -> Floats:
        slopes = plane[:, 1:]
        products = np.ascontiguousarray((self._terms @ slopes.T).T)
        return np.asarray(products + (plane[:, 0] - slopes @ self.centre)[:, None])

    def gradient(self, residuals: Floats) -> Floats:
        total = residuals.sum(axis=1, keepdims=True)
        return np.hstack([total, (self._across @ residuals.T).T - total * self.centre])


def _descend(design: _Design, labels: Floats, alpha: float, plane: Floats) -> Floats:
    """FISTA (Beck and Teboulle, 2009), restarted when it overshoots (O'Donoghue and Candès, 2015).

    Steps are scaled by the curvature at the classes' shares, so rare classes and levels keep up.
    """
    shares = labels.mean(axis=1, keepdims=True)
    curvature = np.maximum(shares * (1 - shares) * design.squares, 1e-12)
    penalty = alpha * (np.arange(plane.shape[1]) > 0)

    def slopes(scores: Floats) -> Floats:
        return softmax(scores, axis=0) - labels

    scores = design.scores(plane)
    ahead, ahead_scores, momentum, stiffness = plane, scores, 1.0, 1.0
    for _ in range(MAX_STEPS):
        residuals = slopes(ahead_scores)
        gradient = design.gradient(residuals)
        stiffness *= 0.8
        while True:
            scale = stiffness * curvature
            moved = ahead - gradient / scale
            tried = moved - np.clip(moved, -penalty / scale, penalty / scale)
            step, tried_scores = tried - ahead, design.scores(tried)
            is_done = np.abs(stiffness * np.sqrt(curvature) * step).max() < TOLERANCE
            bend = np.vdot(slopes(tried_scores) - residuals, tried_scores - ahead_scores)
            if is_done or bend <= np.vdot(scale * step, step):
                break
            stiffness *= 2
        if is_done:
            return tried
        momentum = 1.0 if np.vdot(curvature * step, tried - plane) < 0 else momentum
        following = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        push = (momentum - 1) / following
        ahead = tried + push * (tried - plane)
        ahead_scores = tried_scores + push * (tried_scores - scores)
        plane, scores, momentum = tried, tried_scores, following
    return plane
