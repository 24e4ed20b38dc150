"""Standard errors of which two, each way, make a 95% interval.

The plain ones do so only for many independent draws that are near normal. Student's t and the
Edgeworth term are textbook; the other constants are fitted to simulations, which the tests repeat.
"""

import numpy as np

from engine.arrays import Floats, Ints

_SHORT_STRETCHES = 40
_WANDERING = 0.6
"""With a higher correlation, those are worth fewer than ten."""


def student(draws: int) -> float:
    """The quantile of t that matches a normal's 2, over 2, by its series."""
    freedom = max(draws - 1, 1)
    return 1 + (1.25 + (1.53 + (1.43 + 0.9 / freedom) / freedom) / freedom) / freedom


def standard_error(terms: Floats, groups: Ints | None = None) -> Floats:
    """Of the mean over the last axis. Rows with one number in `groups` count as one draw.

    That is √(G / (G - 1) Σ r²) / rows, where r is a group's sum of deviations from the mean,
    widened because groups may be few.
    """
    rows = terms.shape[-1]
    deviations = terms - terms.sum(axis=-1, keepdims=True) / max(rows, 1)
    if groups is not None and rows:
        order = groups.argsort(kind="stable")
        starts = np.unique(groups[order], return_index=True)[1]
        sums = np.add.reduceat(deviations[..., order], starts, axis=-1)
        return error_of_mean(sums) * len(starts) / rows
    scale = 1 / (rows - 1) / rows if rows > 1 else np.nan
    return np.sqrt(scale * (deviations**2).sum(axis=-1))


def drift_widening(terms: Floats, times: Floats | None, residuals: Floats | None = None) -> Floats:
    """By how much luck that outlasts a stretch of time widens the `standard_error` of `terms`.

    B short stretches whose means have a lag-one correlation r are worth B (1 - r) / (1 + r)
    independent ones. If that is only a few, the terms wander about no steady level: it is NaN.
    Signed `residuals` show a drift more surely than their squares, whose correlation is r².
    """
    if times is None or len(times) < 2:
        return np.ones(terms.shape[:-1])
    count, order = min(len(times), _SHORT_STRETCHES), times.argsort(kind="stable")
    alike = _lag_one(terms[..., order], count)
    if residuals is not None:
        alike = np.maximum(alike, _lag_one(residuals[order], count) ** 2)
    worth = count * (1 - alike) / (1 + alike)
    return np.where(alike > _WANDERING, np.nan, 1 + 32 * (1 / worth - 1 / count))


def _lag_one(series: Floats, count: int) -> Floats:
    """The correlation, if above 0, of the means of neighbours among so many stretches."""
    starts = np.arange(count) * series.shape[-1] // count
    means = np.add.reduceat(series, starts, axis=-1) / np.diff(starts, append=series.shape[-1])
    means -= means.mean(axis=-1, keepdims=True)
    squares, lagged = (means**2).sum(axis=-1), (means[..., 1:] * means[..., :-1]).sum(axis=-1)
    return lagged.clip(0) / np.where(squares > 0, squares, 1.0)


def error_of_mean(draws: Floats) -> Floats:
    """Of the mean of independent draws along the last axis, which may be few and skewed."""
    count = draws.shape[-1]
    if count < 2:
        return np.full(draws.shape[:-1], np.nan)
    deviations = draws - draws.sum(axis=-1, keepdims=True) / count
    spread = np.sqrt((deviations**2).sum(axis=-1, keepdims=True) / count)
    scores = deviations / np.where(spread > 0, spread, 1.0)
    skewness = (scores * scores * scores).sum(axis=-1) / count
    return (student(count) + 7 / 6 * skewness**2 / count) * spread[..., 0] / np.sqrt(count - 1)


def errors_of_terms(draws: Floats, variance: float, repeats: int) -> Floats:
    """Of bias², variance and error, from the jackknife's pseudo-values or pairs' terms (3, draws).

    A sample that missed the rare wild fits shows too little variance, and no skew to warn of it.
    But squares have a long tail when they vary much beside their mean, and that does show.
    """
    count, (of_bias2, of_variance, of_error) = draws.shape[-1], standard_error(draws)
    variation = of_variance * np.sqrt(repeats) / variance if variance > 0 else 0.0
    widening = student(count) + 12 * max(variation - 0.2, 0.0) / repeats**0.75
    # Bias² squares the mean fit's luck. The jackknife counts that part twice, and it is lopsided.
    squared_luck = of_variance / np.sqrt(repeats)
    share = min(variation, 1.0)  # Near 1 if the fits move in few ways, as lines do.
    once = np.maximum(of_bias2**2 - squared_luck**2 / 2, (1 - share) * of_bias2**2 / 3)
    plain, lopsided = student(count) * np.sqrt(once), 0.75 * share * squared_luck
    lopsided *= repeats / (repeats + 9)
    return np.array([plain + lopsided, widening * of_variance, widening * of_error])
