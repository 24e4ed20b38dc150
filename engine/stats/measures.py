"""How predictions are scored, how well no skill scores, and how unsure a score is.

A loss gives one term for each row, from `predictions` (rows, outputs) and targets `y` (rows,). Its
value is the terms' mean, lower is better, and its standard error is that of the mean. Where the
value is no plain mean over rows, each term is the value plus that row's influence on it.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from engine.arrays import Floats
from engine.kernels.records import TIE

Loss = Literal["squared", "mistakes", "balanced", "log", "ranking"]

LEAST_CHANCE = float(np.finfo(float).eps)
"""As in scikit-learn, so that a sure mistake costs 36 and not infinity."""


def squared_errors(predictions: Floats, y: Floats) -> Floats:
    """(f - y)². For classes the Brier score, ½ Σ (p - [y = class])², which runs from 0 to 1.

    Any axes before the rows are kept.
    """
    if predictions.shape[-1] == 1:
        return (predictions[..., 0] - y) ** 2
    return 0.5 * ((predictions - (y[:, None] == np.arange(predictions.shape[-1]))) ** 2).sum(-1)


def residuals(predictions: Floats, y: Floats) -> Floats:
    """y - f; for classes, that of the first one's probability."""
    return (y if predictions.shape[1] == 1 else y == 0) - predictions[:, 0]


def mistakes(predictions: Floats, y: Floats) -> Floats:
    """1 where the likeliest class is wrong. Of classes that tie, the first is the answer."""
    likeliest = predictions >= predictions.max(axis=-1, keepdims=True) - TIE
    return np.where(likeliest.any(axis=-1), likeliest.argmax(axis=-1) != y, np.nan)


def balanced_mistakes(predictions: Floats, y: Floats) -> Floats:
    """The mean of the error rates of the classes that occur."""
    _, label, counts = np.unique(y, return_inverse=True, return_counts=True)
    wrong = mistakes(predictions, y)
    rates = np.bincount(label, wrong) / counts
    return rates.mean() + (wrong - rates[label]) * len(y) / (len(counts) * counts[label])


def log_losses(predictions: Floats, y: Floats) -> Floats:
    """-ln of the probability given to the true class."""
    return -np.log(np.maximum(predictions[np.arange(len(y)), y.astype(np.intp)], LEAST_CHANCE))


def misrankings(predictions: Floats, y: Floats) -> Floats:
    """1 - AUC, averaged over each class that occurs against the rest. NaN if only one does.

    A row's influence is its share of the pairs in the wrong order, as in DeLong's variance.
    """
    labels = np.unique(y).astype(int)
    if len(labels) < 2:
        return np.full(len(y), np.nan)
    labels = labels[1:] if predictions.shape[1] == 2 else labels
    terms = np.zeros(len(y))
    for label in labels:
        # Rounding residue must not part a tie.
        score, inside = predictions[:, label].round(12), y == label
        beaten = 1.0 - _share_below(score[inside], score[~inside])
        beating = _share_below(score[~inside], score[inside])
        terms += (value := beaten.mean())
        terms[inside] += (beaten - value) / inside.mean()
        terms[~inside] += (beating - value) / (1.0 - inside.mean())
    return terms / len(labels)


def _share_below(scores: Floats, others: Floats) -> Floats:
    """For each score, the share of `others` below it. A tie counts half."""
    others = np.sort(others)
    return (others.searchsorted(scores) + others.searchsorted(scores, "right")) / (2 * len(others))


LOSSES: dict[Loss, Callable[[Floats, Floats], Floats]] = {
    "squared": squared_errors,
    "mistakes": mistakes,
    "balanced": balanced_mistakes,
    "log": log_losses,
    "ranking": misrankings,
}


def no_skill_answer(train_y: Floats, outputs: int) -> Floats:
    """(outputs,): the training rows' mean or their classes' shares, whatever the features say."""
    if outputs == 1:
        return train_y.mean(keepdims=True)
    return np.bincount(train_y.astype(np.intp), minlength=outputs) / len(train_y)


def no_skill_terms(loss: Loss, train_y: Floats, y: Floats, outputs: int) -> Floats:
    """Of always giving the `no_skill_answer`."""
    answer = no_skill_answer(train_y, outputs)
    if loss == "mistakes":
        return 1.0 * (y != answer.argmax())
    return LOSSES[loss](np.broadcast_to(answer, (len(y), outputs)), y)


def baseline(loss: Loss, train_y: Floats, y: Floats, outputs: int) -> float:
    """The loss on targets `y` of a model with no skill."""
    return float(no_skill_terms(loss, train_y, y, outputs).mean()) if len(y) else np.nan


def no_skill_claim(name: str, loss: Loss, classes: bool, by_luck: bool = False) -> str:
    """For models whose loss is not below the `baseline`, or is so perhaps only `by_luck`."""
    answer = "the commonest class" if loss in ("mistakes", "balanced") else "the classes' shares"
    better = "not clearly better" if by_luck else "no better"
    return f"{name}: {better} than always answering {answer if classes else 'the mean'}"
