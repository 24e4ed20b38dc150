"""Exact Shapley values of trees, in one walk of each for a point.

The worth v(S) of some known features is the tree's mean answer when a split on one of them follows
the point, and any other goes both ways by its children's weights. This is path-dependent TreeSHAP
(Lundberg, Erion and Lee, 2018).

Let each feature be known with chance t. A feature's Shapley value is the integral over t, from 0
to 1, of what knowing it adds to the mean worth (Owen, 1972). That is a polynomial in t, so a few
Gauss-Legendre points give it exactly. At each t the walk handles only chances and weighted means,
so no depth can make its errors grow.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import kernel, step
from engine.kernels.records import Counts, Keys, NodeArrays, Records, at
from engine.kernels.routing import goes_left

# A split on the way from the root. Its near child is on the point's side, and the other is far.
FORK = np.dtype([("share", "f8"), ("feature", "u4"), ("far", "u4"), ("went_far", "?")], align=True)
# A node on that way, at one t.
TERM = np.dtype(
    [
        ("reach", "f8"),  # the chance of getting here, times the quadrature's weight
        ("far", "f8"),  # the chance of then going to the far child
        ("rate", "f8"),  # what its feature earns for each unit by which the near child is higher
        ("mean", "f8"),  # the mean answer from here down
    ]
)


class Walk(NamedTuple):
    """Room to walk trees of some depth."""

    known: Floats  # the values of t. The first is 0, where the mean answer is the base value.
    forks: Records  # (depth,) of FORK
    terms: Records  # (depth + 1, len(known)) of TERM. The root's reach is set beforehand.
    shares: Floats
    """(features,), from 1: the chance that a feature's splits so far were all passed on the near
    side, if it is unknown. After a far side it is 0, as the feature is then surely unknown."""


@kernel
def greatest_depth(splits: Records, roots: Keys, depths: Counts) -> int:
    """Of the trees at these roots. `depths` has a zero for each node."""
    greatest = 0
    for root in roots:
        node, end = root, root + 1
        while node < end:
            left = np.int64(splits[at(node)]["left"])
            if left != node:
                depths[at(left)] = depths[at(left + 1)] = depth = depths[at(node)] + 1
                greatest, end = max(greatest, depth), max(end, left + 2)
            node += 1
    return greatest


@kernel
def add_contributions(
    forest: NodeArrays, roots: Keys, column: int, x: Floats, walk: Walk, out: Floats
) -> None:
    """Add to `out` (points, features + 1) the Shapley values at `x`, and last the base value.

    They are of one `column` of the values, summed over the trees at `roots`.
    """
    for root in roots:
        for point in range(len(x)):
            node, level = at(root), 0
            while True:
                level = _descend(forest, node, level, column, x[point], walk)
                level = _ascend(level, walk, out[point])
                if level == 0:
                    break
                node = _turn_far(level, walk)
            out[point, x.shape[1]] += walk.terms[0, 0]["mean"]


@step
def _descend(forest: NodeArrays, node: int, level: int, column: int, x: Floats, walk: Walk) -> int:
    """Follow the point from this node to a leaf, whose level it returns."""
    known, forks, terms, shares = walk
    while forest.splits[node]["left"] != node:
        split, record = forest.splits[node], forest.nodes[node]
        feature, left, fork = split["feature"], at(split["left"]), forks[at(level)]
        is_left = at(goes_left(x[feature], split["threshold"], record, forest.levels))
        node, far = left + at(1) - is_left, left + is_left
        share, aside = shares[feature], forest.nodes[far]["weight"] / record["weight"]
        fork["share"], fork["feature"], fork["far"], fork["went_far"] = share, feature, far, False
        shares[feature] = share * (1.0 - aside)
        for i in range(len(known)):
            term, chance, rate = terms[at(level), i], aside, 0.0
            if share > 0.0:
                # Bayes' rule: each near side that was passed makes it likelier to be known.
                inverse = 1.0 / (known[i] + share * (1.0 - known[i]))
                pull = aside * share * inverse
                chance, rate = pull * (1.0 - known[i]), term["reach"] * pull * inverse
            term["far"], term["rate"] = chance, rate
            terms[at(level + 1), i]["reach"] = term["reach"] * (1.0 - chance)
        level += 1
    for i in range(len(known)):
        terms[at(level), i]["mean"] = forest.values[node, at(column)]
    return level


@step
def _ascend(level: int, walk: Walk, out: Floats) -> int:
    """Close the splits whose two sides are done. Returns the level of a near child, or 0."""
    known, forks, terms, shares = walk
    while level > 0 and forks[at(level - 1)]["went_far"]:
        level -= 1
        fork, earned = forks[at(level)], 0.0
        for i in range(len(known)):
            term = terms[at(level), i]
            higher = term["mean"] - terms[at(level + 1), i]["mean"]
            earned += term["rate"] * higher
            term["mean"] -= term["far"] * higher
        out[fork["feature"]] += earned
        shares[fork["feature"]] = fork["share"]
    return level


@step
def _turn_far(level: int, walk: Walk) -> int:
    """Leave a finished near child, whose mean waits in its parent, for the far one."""
    fork = walk.forks[at(level - 1)]
    fork["went_far"], walk.shares[fork["feature"]] = True, 0.0
    for i in range(len(walk.known)):
        parent, child = walk.terms[at(level - 1), i], walk.terms[at(level), i]
        parent["mean"], child["reach"] = child["mean"], parent["reach"] * parent["far"]
    return at(fork["far"])
