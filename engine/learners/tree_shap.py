"""Handing trees, a quadrature and memory to the kernel for Shapley values."""

import functools

import numpy as np

from engine.arrays import Flags, Floats, writable
from engine.kernels.records import NodeArrays
from engine.kernels.shapley import FORK, TERM, Walk, add_contributions, greatest_depth


def tree_shap(forest: NodeArrays, x: Floats, channel: int, which: Flags | None) -> Floats:
    """(points, features + 1): Shapley values and then the base, summed over `which` members."""
    features, (part, column) = x.shape[1], divmod(channel, forest.values.shape[1])
    roots = forest.roots[0, slice(None) if which is None else which, part].copy()
    depth = greatest_depth(forest.splits, roots, np.zeros(len(forest.splits), np.int32))
    # A path of d different features gives a polynomial of degree d - 1.
    known, weights = _quadrature(max(1, (min(depth, features) + 1) // 2))
    terms = np.empty((depth + 1, len(known)), TERM)
    terms["reach"][0] = weights
    walk = Walk(known, np.empty(depth, FORK), terms, np.ones(features))
    sums = np.zeros((len(x), features + 1))
    add_contributions(forest, roots, column, writable(x), walk, sums)
    return sums


@functools.cache
def _quadrature(count: int) -> tuple[Floats, Floats]:
    """Gauss-Legendre points on 0..1 and their weights, after a 0 that weighs nothing."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return np.append(0.0, (points + 1) / 2), np.append(0.0, weights / 2)
