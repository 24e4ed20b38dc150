"""One node's search for a split, done again by the grower's own scan with every gain kept."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.kernels import records
from engine.kernels.node_scan import draw_cut, draw_features, line_up_levels, scan_cuts
from engine.kernels.records import Records, Rules, Training
from engine.learners.growing import workspace
from engine.runtime.task import Stop

_ROW_BITS = 0xFFFFFFFF


def weighted_rows(targets: Floats, weights: Floats, classes: int) -> Records:
    rows = np.zeros(len(targets), records.ROW)
    rows["target"], rows["weight"], rows["label"] = targets, weights, targets if classes else 0
    return rows


@dataclass(frozen=True, eq=False)
class Cuts:
    """Of one feature. Cut c puts the first c of `rows` on the left."""

    rows: Ints
    """By value with the missing ones last, or level by level in the order that is scanned."""
    gains: Floats
    """(2, cuts): per unit of the node's weight, with missing numbers on the right and on the left.
    NaN where values tie or a side would be too small for a leaf."""
    best: int | None
    """The best cut, or for extra trees the one drawn; None if that is not allowed."""
    gain: float
    threshold: float
    """NaN for a category, and infinite if only missing values lie beyond."""


class NodeScan:
    """`inside` lists the node's in-bag rows, and `key` is its randomness."""

    def __init__(
        self,
        training: Training,
        rules: Rules,
        rows: Records,
        inside: Ints,
        key: np.uint64,
    ) -> None:
        self._training, self._rules = training, rules
        self._is_inside = np.zeros(len(rows), bool)
        self._is_inside[inside] = True
        features, own = len(training.is_category), rows[inside]
        work = workspace(rules._replace(keeps_order=False), len(inside), features, 1, Stop())
        self._work = work._replace(rows=rows)
        weights = own["weight"].astype(float)
        self._weight, self._mean = weights.sum(), np.average(own["target"], weights=weights)
        work.by_class[0] = np.bincount(own["label"], weights, rules.classes)[: rules.classes]
        work.segments["key"], self._chances = key, np.zeros(features, np.uint64)
        draw_features(self._work, self._chances)
        self._chances *= rules.random_cuts
        self._inside = inside

    def tried(self) -> Ints:
        """The features that the node looks at, in turn: `max_features`, or on until one varies."""
        order, ranks = self._work.features[0].astype(np.intp), self._training.ranks[0]
        varying = (count for count, it in enumerate(order, 1) if np.ptp(ranks[it, self._inside]))
        return order[: max(self._rules.max_features, next(varying, len(order)))]

    def cuts(self, feature: int) -> Cuts:
        rules, chance = self._rules, self._chances[feature]
        keys = self._training.order[0, feature]
        keys = keys[self._is_inside[keys & _ROW_BITS]]
        values = self._training.x[0, :, feature].copy()
        is_category, known = self._training.is_category[feature], len(keys)
        gains, threshold, drawn = np.full((2, len(keys) + 1), np.nan), np.nan, 0
        if keys[0] >> 32 != keys[-1] >> 32:
            if is_category:
                ranks = self._training.ranks[0, feature]
                drawn = line_up_levels(keys, ranks, self._mean, chance, self._work)
            else:
                known -= np.isnan(values[self._inside]).sum()
                threshold, drawn = draw_cut(keys[:known], values, chance)
            node = rules, self._work, self._weight, self._mean
            scan_cuts(keys, *node, gains[0])
            if missing := len(keys) - known:
                scan_cuts(np.roll(keys, missing), *node, gains[1])
                gains[1] = np.r_[np.nan, gains[1, missing + 1 :], np.full(missing, np.nan)]
        # Two classes are scanned as 0 and 1; Gini is twice that variance.
        gains *= 2.0 if rules.classes and rules.criterion == records.SQUARED_ERROR else 1.0
        gains /= self._weight
        rows, offered = keys & _ROW_BITS, gains[:, [drawn]] if rules.random_cuts else gains
        if np.isnan(offered).all():
            return Cuts(rows, gains, None, np.nan, np.nan)
        best = drawn if rules.random_cuts else int(np.nanargmax(gains)) % gains.shape[1]
        if not (is_category or rules.random_cuts):
            below, above = values[rows[best - 1 : best + 1]]
            halfway = below / 2 + above / 2
            threshold = np.inf if best == known else halfway if halfway < above else below
        return Cuts(rows, gains, best, float(np.nanmax(offered)), float(threshold))
