"""The kernel's Shapley values are those that enumerating every set of features gives."""

import functools
import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from engine.kernels.routing import goes_left
from engine.scene.models import Bagging, Boosting, ExtraTrees, Forest, Tree
from tests.fitting import fitted

LEVELS = {1: 5}
MODELS = [
    Tree(),
    Tree(ccp_alpha=0.02, class_weight="balanced"),
    Tree(max_leaf_nodes=6),
    Bagging(n_estimators=2),
    Forest(n_estimators=3, min_samples_leaf=3, voting="majority"),
    ExtraTrees(n_estimators=2, max_depth=6),
    Boosting(n_estimators=3),
    Boosting(n_estimators=3, loss="huber", subsample=0.7),
]


def untidy_rows(seed, rows, features, classes):
    """With gaps, a category, and an interaction that makes features recur on a path."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, features))
    x[:, 1] = random.integers(LEVELS[1], size=rows)
    y = np.sin(3 * x[:, 0]) * (x[:, 1] % 2 + x[:, -1]) + random.normal(0, 0.3, rows)
    x[random.random(x.shape) < 0.1] = np.nan
    return x, y.argsort().argsort() * classes // rows if classes else y


def worth(trees, channel, point, known):
    """The mean answer, going both ways by the children's weights at features that are unknown."""
    forest = trees.forest
    part, column = divmod(channel, forest.values.shape[1])

    def mean(node):
        threshold, feature, left = forest.splits[node].item()
        if left == node:
            values = forest.values[node]
            return float(values.argmax() == column) if trees.by_vote else values[column]
        if feature in known:
            facts = forest.nodes[node]
            if np.isnan(threshold) and not np.isnan(point[feature]):
                listed = forest.levels[facts["first_level"] :][: facts["level_count"]]
                return mean(left + (point[feature] not in listed))
            return mean(left + (not goes_left.py_func(point[feature], threshold, facts, None)))
        weights = forest.nodes["weight"][left : left + 2]
        return (weights[0] * mean(left) + weights[1] * mean(left + 1)) / weights.sum()

    start = 0 if trees.base is None else trees.base[0, channel]
    return start + sum(map(mean, forest.roots[0, :, part].tolist()))


def enumerated(value, count):
    """Shapley's own formula, and last the worth of nothing."""
    value, shares = functools.cache(value), np.zeros(count)
    for feature, size in itertools.product(range(count), repeat=2):
        for others in map(frozenset, itertools.combinations({*range(count)} - {feature}, size)):
            gain = value(others | {feature}) - value(others)
            shares[feature] += gain / (count * math.comb(count - 1, size))
    return [*shares, value(frozenset())]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.kind)
@pytest.mark.parametrize(("features", "classes"), [(5, 0), (4, 2), (3, 3)])
def test_the_values_are_those_of_enumeration(model, features, classes):
    x, y = untidy_rows(0, 60, features, classes)
    trees, points = fitted(model, x, y, classes, LEVELS), untidy_rows(1, 3, features, 0)[0]
    points[0, 0] = points[1, 1] = np.nan
    for channel in range(trees.total(points).shape[2]):
        for point, found in zip(points, trees.contributions(points, channel), strict=True):
            expected = enumerated(functools.partial(worth, trees, channel, point), features)
            assert found == approx(expected, abs=1e-12)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from(MODELS),
    st.integers(0, 10**6),
    st.integers(3, 200),
    st.integers(3, 30),
    st.sampled_from([0, 2, 4]),
)
def test_base_and_contributions_add_up_to_the_answer(model, seed, rows, features, classes):
    x, y = untidy_rows(seed, rows, features, classes)
    x[:, 2] = 7
    trees, points = fitted(model, x, y, classes, LEVELS), untidy_rows(seed + 1, 5, features, 0)[0]
    answers = trees.total(points)[0]
    found = trees.contributions(points, answers.shape[1] - 1)
    assert found.sum(axis=1) == approx(answers[:, -1], abs=1e-11)
    assert not found[:, 2].any()


def test_a_path_of_two_hundred_features_loses_no_digits():
    """Each split peels off one row, so the tree is 1 only where all its features are 0."""
    count = 200
    x = np.vstack([np.eye(count), np.zeros((count, count))])
    trees = fitted(Tree(), x, 1 - x.sum(axis=1))
    assert len(trees.forest.splits) == 2 * count + 1
    [found] = trees.contributions(x[-1:], 0)
    assert found[-1] == approx(0.5, abs=1e-13) and found.sum() == approx(1, abs=1e-12)
    # The worth is a product of the shares z of the unknown features, which has this integral.
    z = 1 - 1 / np.arange(2 * count, count, -1)
    t = (np.arange(4000)[:, None] + 0.5) / 4000
    factors = t + z * (1 - t)
    expected = ((1 - z) / factors * factors.prod(axis=1, keepdims=True)).mean(axis=0)
    assert np.sort(found[:-1]) == approx(np.sort(expected), rel=1e-7)


def test_a_category_of_many_levels_and_a_choice_of_members():
    random = np.random.default_rng(0)
    x = np.column_stack([random.integers(150, size=600), random.normal(size=600)])
    trees = fitted(Forest(n_estimators=4), x, np.sin(x[:, 0]) + x[:, 1], levels={0: 150})
    which = np.array([True, False, False, True])
    expected = trees.each(x[:40])[0, which, :, 0].sum(axis=0)
    assert trees.contributions(x[:40], 0, which).sum(axis=1) == approx(expected, abs=1e-11)
