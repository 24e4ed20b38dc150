"""Which rows may score a model that is fitted to which: the hold-out, folds and halves.

A model is scored on no group that it has met, and on no time before or at the last that it has met.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.data.dataset import Rows
from engine.randomness import uniform

MIN_TRAINING_ROWS = 2
"""Or groups, or times."""
_SPARE = 0.1
"""The share of the training rows that is in neither half, so that each has its turn to score."""


class FoldRows(NamedTuple):
    """Positions of the rows to fit to, and of those which may score that fit."""

    fitted: Ints
    scored: Ints


def renumbered(groups: Ints) -> Ints:
    """The same groups in the same order, numbered from 0 with no gaps."""
    return (np.cumsum(np.bincount(groups) > 0) - 1)[groups]


def held_out(rows: Rows, has_classes: bool, share: float, seed: int) -> Flags:
    """The head of a queue, so that a larger share only adds rows. The latest times come first."""
    unit: Ints
    if rows.times is not None:
        unit = np.unique(-rows.times, return_inverse=True)[1]
    else:
        unit = np.arange(len(rows.y)) if rows.groups is None else renumbered(rows.groups)
    sizes = np.bincount(unit)
    queue = np.arange(len(sizes))
    if rows.times is None:
        queue = uniform(seed, "holdout", queue).argsort()
    if rows.times is None and has_classes and len(unit):
        # The last row or group of each class never leaves, so the models meet every class.
        place, last = np.empty_like(queue), np.full(int(rows.y.max()) + 1, -1)
        place[queue] = np.arange(len(queue))
        np.maximum.at(last, rows.y.astype(np.intp), place[unit])
        queue = np.delete(queue, last[last >= 0])
    wanted = round(share * len(unit))
    count = max((sizes[queue].cumsum() - sizes[queue] / 2).searchsorted(wanted), min(wanted, 1))
    held = np.zeros(len(sizes), bool)
    held[queue[: min(count, max(0, len(sizes) - MIN_TRAINING_ROWS))]] = True
    return held[unit]


def folds(rows: Rows, count: int, by_class: bool, seed: int) -> list[FoldRows]:
    """At most `count` folds, stratified `by_class`. One group or one time gives none."""
    if rows.times is not None:
        return _forward_folds(rows.times, count)
    everyone = np.arange(len(rows.y))
    firsts = everyone if rows.groups is None else np.unique(rows.groups, return_index=True)[1]
    lots = uniform(seed, "folds", np.arange(len(firsts)))
    # Lots are below 1, so they only shuffle the rows or groups within each class.
    order = firsts[(rows.y[firsts] + lots if by_class else lots).argsort()]
    parts = [order[first::count] for first in range(min(count, len(order)))]
    if rows.groups is not None:
        parts = [np.flatnonzero(np.isin(rows.groups, rows.groups[part])) for part in parts]
    return [FoldRows(np.delete(everyone, part), part) for part in parts if len(parts) > 1]


def _forward_folds(times: Floats, count: int) -> list[FoldRows]:
    """Each of `count` + 1 periods scores a fit to all before it, so the first scores nothing."""
    moments, moment = np.unique(times, return_inverse=True)
    periods = min(count + 1, len(moments))
    period = (moment * periods + periods - 1) // len(moments)
    return [
        FoldRows(np.flatnonzero(period < now), np.flatnonzero(period == now))
        for now in range(1, periods)
    ]


def half_size(rows: Rows, has_test: bool) -> int:
    """The same for every pair, however the groups fall."""
    count = len(rows.y)
    if rows.times is not None:
        return max(1, int(_early(rows.times, has_test).sum()) // 2)
    size = int((1 - _SPARE) * count / 2)
    if rows.groups is not None:
        sizes = np.bincount(rows.groups)
        largest, step = int(sizes.max()), int(np.gcd.reduce(sizes))
        # No group can reach across the shorter gap, and the longer holds a whole one to score.
        gap = 2 * largest - step if 3 * largest <= count else largest - step
        size = min(size, (count - gap) // 2)
        size = max(step, size - size % step)
    return max(1, size)


def halves(rows: Rows, has_test: bool, pairs: range, seed: int) -> tuple[Ints, Flags]:
    """Positions (pairs, 2, size) of disjoint halves, and the rows (pairs, rows) left to score.

    To keep their size, halves may leave out part of one group each. That part scores nothing.
    """
    everyone, size = np.arange(len(rows.y)), half_size(rows, has_test)
    unit = everyone if rows.groups is None else rows.groups
    lots = uniform(seed, "halves", np.array(pairs)[:, None], unit)
    if rows.times is not None:
        late = ~_early(rows.times, has_test)
        drawn = (lots + late).argsort()[:, : 2 * size].reshape(len(pairs), 2, size)
        return drawn, late & (rows.times > rows.times[drawn].max(axis=(1, 2))[:, None])
    if rows.groups is None:
        drawn = lots.argsort()[:, : 2 * size]
        spare = lots > np.take_along_axis(lots, drawn[:, -1:], axis=1)
        return drawn.reshape(len(pairs), 2, size), spare
    order = lots.argsort(kind="stable")
    low, high = (np.take_along_axis(lots, order[:, [end]], axis=1) for end in (size - 1, -size))
    return np.stack([order[:, :size], order[:, -size:]], axis=1), (low < lots) & (lots < high)


def _early(times: Floats, has_test: bool) -> Flags:
    """All that can be fitted to. Sparing the latest would put the held-out rows further ahead."""
    if has_test:
        return np.ones(len(times), bool)
    first_late = np.quantile(times, 1 - _SPARE, method="higher")
    return (times < first_late) | (times == times.min())
