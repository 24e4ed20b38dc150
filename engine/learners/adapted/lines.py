"""Linear models for thousands of small training sets at once, with scikit-learn's answers.

Terms `z` are (sets, rows, terms) and row `weights` (sets, members, rows). Coefficients come back as
(sets, members, 1 + terms, channels), with the intercept first.
"""

import numpy as np

from engine.arrays import Flags, Floats, Ints, softmax
from engine.data.dataset import TrainingSets
from engine.learners.adapted.members import Copies, Problem
from engine.learners.adapted.products import Products, grid_products, shuffled_products
from engine.learners.adapted.recipes import CURVE_CUTOFF, LINE_CUTOFF
from engine.learners.learner import Where, spans
from engine.learners.shuffles import ShuffledAnswers, Shuffles
from engine.runtime.task import Stop

ABSENT = -1e4
"""The score of a class that the training rows lack. Its probability is exactly zero."""

_NEWTON_STEPS = 100
_LONG, _MANY_TERMS = 4, 200
_WORST_CONDITION = 1e3
_ANSWER_CELLS = 2**17


def least_squares(z: Floats, y: Floats, weights: Floats, alpha: float, cutoff: float) -> Floats:
    """Minimises the squared error + alpha |slopes|². Of equal fits, it takes the flattest."""
    rows = weights.sum(axis=2, keepdims=True)
    level = y.mean(axis=1, keepdims=True)
    y = (y - level)[..., None]
    z_mean, y_mean = weights @ z / rows, weights @ y / rows
    if z.shape[2] == 1:
        squares = weights @ z**2
        spread = squares - rows * z_mean**2
        together = weights @ (z * y) - rows * z_mean * y_mean
        varies = spread > LINE_CUTOFF**2 * squares
        slopes = np.divide(together, spread + alpha, out=np.zeros_like(spread), where=varies)
    else:
        root = np.sqrt(weights)[..., None]
        centred = root * (z[:, None] - z_mean[:, :, None]), root * (y[:, None] - y_mean[:, :, None])
        slopes = _slopes(*centred, alpha, cutoff)[..., 0]
    intercept = level[..., None] + y_mean - (z_mean * slopes).sum(axis=2, keepdims=True)
    return np.concatenate([intercept, slopes], axis=2)[..., None]


def _slopes(z: Floats, y: Floats, alpha: float, cutoff: float) -> Floats:
    """By the SVD. That of a long matrix is taken of its QR triangle, in a third of the time."""

    def gains(sizes: Floats) -> Floats:
        # The terms are standardised, so a largest size under 1 is nothing but rounding.
        kept = sizes > cutoff * np.maximum(sizes[..., :1], 1)
        return np.divide(1, sizes**2 + alpha, out=np.zeros_like(sizes), where=kept)[..., None]

    rows, terms = z.shape[-2:]
    if rows > _LONG * terms:
        triangle = _triangle(np.concatenate([z, y], axis=-1))
        z, y = triangle[..., :-1], triangle[..., -1:]
    elif terms > _LONG * rows and terms > _MANY_TERMS:
        left, sizes, _ = np.linalg.svd(_triangle(z.mT).mT, False)
        # Doing without the right vectors squares the condition number, which powers cannot bear.
        if (gains(sizes) * sizes[..., :1, None] ** 2 < _WORST_CONDITION**2).all():
            return z.mT @ (left @ (gains(sizes) * (left.mT @ y)))
    left, sizes, right = np.linalg.svd(z, False)
    slopes: Floats = right.mT @ (sizes[..., None] * gains(sizes) * (left.mT @ y))
    return slopes


def _triangle(tall: Floats) -> Floats:
    return np.asarray(np.linalg.qr(tall, "r"))


def logistic(
    z: Floats, y: Floats, weights: Floats, alpha: float, classes: int, stop: Stop
) -> Floats:
    """Minimises the log loss + alpha |slopes|² / 2 (Newton). Two classes share a channel."""
    design = np.concatenate([np.ones((*z.shape[:2], 1)), z], axis=2)[:, None]
    labels = (y[:, None] == np.arange(classes)[:, None])[:, None].astype(float)
    weights = weights[:, :, None]
    present = (weights * labels).any(axis=3, keepdims=True)
    offset = np.where(present, 0.0, ABSENT)
    penalty = np.full((*present.shape[:2], 1, design.shape[3]), alpha)
    if classes == 2:
        labels, offset = labels[:, :, 1:], offset[:, :, 1:] - offset[:, :, :1]
    else:
        # Given just two, scikit-learn fits one channel, which is like two at twice the penalty.
        penalty *= np.where(present.sum(axis=2, keepdims=True) == 2, 2, 1)
    penalty[..., 0] = 0

    def assess(coefficients: Floats) -> tuple[Floats, Floats]:
        chances = _chances(coefficients @ design.mT + offset, axis=2)
        right = (chances * labels).sum(axis=2, keepdims=True)
        if classes == 2:
            right += (1 - chances) * (1 - labels)
        loss = -(weights * np.log(np.maximum(right, 1e-300))).sum(axis=3, keepdims=True)
        return chances, loss + (penalty * coefficients**2).sum(axis=(2, 3), keepdims=True) / 2

    coefficients = np.zeros((*offset.shape[:3], design.shape[3]))
    chances, loss = assess(coefficients)
    moving, stride = np.ones(loss.shape, bool), np.ones(loss.shape)
    for _ in range(_NEWTON_STEPS):
        stop.check()
        slope = (weights * (chances - labels)) @ design + penalty * coefficients
        step = _newton_step(design, weights, chances, penalty, slope)
        promise = (slope * step).sum(axis=(2, 3), keepdims=True)
        tried = coefficients - moving * stride * step
        new_chances, new_loss = assess(tried)
        better = new_loss <= loss
        coefficients = np.where(better, tried, coefficients)
        chances, loss = np.where(better, new_chances, chances), np.minimum(new_loss, loss)
        stride = np.where(better, np.minimum(2 * stride, 1), stride / 4)
        moving &= promise > 1e-6
        if not moving.any():
            break
    coefficients[..., :1] += offset
    return coefficients.mT


def _newton_step(
    design: Floats, weights: Floats, chances: Floats, penalty: Floats, slope: Floats
) -> Floats:
    channels, terms = slope.shape[2:]
    curvature = np.empty((*slope.shape, channels, terms))
    for one in range(channels):
        for other in range(one + 1):
            bend = weights[:, :, 0] * chances[:, :, one] * ((one == other) - chances[:, :, other])
            block = (design.mT * bend[:, :, None]) @ design
            curvature[:, :, one, :, other] = curvature[:, :, other, :, one] = block
    size = channels * terms
    square = curvature.reshape(*slope.shape[:2], size, size)
    # Adding the same to every intercept changes nothing; a little extra keeps that solvable.
    square[..., range(size), range(size)] += np.tile(penalty[:, :, 0], channels) + 1e-8
    step: Floats = np.linalg.solve(square, slope.reshape(*slope.shape[:2], size, 1)).astype(float)
    return step.reshape(slope.shape)


def _chances(scores: Floats, axis: int) -> Floats:
    return 0.5 + 0.5 * np.tanh(scores / 2) if scores.shape[axis] == 1 else softmax(scores, axis)


def plane_products(plane: Floats, classes: int) -> Products:
    """Of a `plane` (1 + terms, channels) of degree 1."""

    def finish(products: Floats, norms: Floats) -> Floats:
        scores = products + plane[0]
        chances = _chances(scores, axis=-1) if classes else scores
        return np.concatenate([1 - chances, chances], -1) if classes > scores.shape[-1] else chances

    return Products(plane[1:], finish)


class Lines(Copies):
    """Linear, polynomial or ridge models: one for each set, or for each of its `draws`."""

    def __init__(
        self, problem: Problem, sets: TrainingSets, span: range, draws: Ints | None, stop: Stop
    ) -> None:
        super().__init__(problem, sets.repeats[0], span, None if draws is None else draws[0])
        self._encode = problem.encoder(sets.x)
        z = self._encode(sets.x)
        weights = np.ones_like(sets.y)[:, None] if draws is None else draws.astype(float)
        alpha = getattr(problem.model, "alpha", 0.0)
        if problem.classes:
            self.coefficients = logistic(z, sets.y, weights, alpha or 1.0, problem.classes, stop)
        else:
            cutoff = CURVE_CUTOFF if alpha or problem.preparation.degree > 1 else LINE_CUTOFF
            self.coefficients = least_squares(z, sets.y, weights, alpha, cutoff)

    def each(self, where: Where) -> Floats:
        if self.problem.is_wide_grid(where):
            planes = [self._planes(index) for index in range(len(self.coefficients))]
            return grid_products(planes, self._encode, where)
        return self.problem.at(where, lambda x: self._answers(self.coefficients, self._encode(x)))

    def total(self, where: Where, squared: bool = False) -> Floats:
        if self.problem.is_wide_grid(where):
            return super().total(where, squared)
        return self.problem.at(where, lambda x: self._total(self._encode(x), squared))

    def shuffled(self, shuffles: Shuffles, unseen: Flags | None = None) -> ShuffledAnswers:
        if not self.problem.answers_by_products:
            return super().shuffled(shuffles, unseen)
        planes, classes = self._planes(0), self.problem.classes
        return shuffled_products(planes, self._encode, classes, shuffles, unseen)

    def _planes(self, index: int) -> list[Products]:
        return [plane_products(plane, self.problem.classes) for plane in self.coefficients[index]]

    def _total(self, z: Floats, squared: bool) -> Floats:
        if not (self.problem.classes or squared):
            # A sum of linear functions is the linear function of the summed coefficients.
            return self._answers(self.coefficients.sum(axis=1, keepdims=True), z)[:, 0]
        total = np.zeros((*z.shape[:2], self.problem.classes or 1))
        for run in spans(len(self.span), max(1, _ANSWER_CELLS // max(1, total.size))):
            answers = self._answers(self.coefficients[:, run], z)
            total += (answers**2 if squared else answers).sum(axis=1)
        return total

    def answer(self, member: int, x: Floats) -> Floats:
        return self._answers(self.coefficients[:1, [member]], self._encode(x[None])[:1])[0, 0]

    def _answers(self, coefficients: Floats, z: Floats) -> Floats:
        # Channels stay ahead of points until the end: numpy is slow along a short last axis.
        slopes, terms = coefficients[:, :, 1:].mT, z[:, None].mT
        scores = slopes * terms if z.shape[2] == 1 else slopes @ terms
        scores += coefficients[:, :, :1].mT
        if not self.problem.classes:
            return scores.mT
        chances = _chances(scores, axis=2)
        if self.problem.classes == 2:
            return np.stack([1 - chances[:, :, 0], chances[:, :, 0]], axis=3)
        return np.ascontiguousarray(chances.mT)
