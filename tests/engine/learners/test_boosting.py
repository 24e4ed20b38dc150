"""Robust losses and AdaBoost agree with scikit-learn, stage by stage."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor, GradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import compute_sample_weight

from engine.data.dataset import TrainingSets
from engine.data.grid import Grid
from engine.learners.adapted.recipes import recipe_for
from engine.learners.registry import learner_for
from engine.learners.sampling import bootstrap_draws
from engine.learners.trees import Trees
from engine.runtime.task import Stop
from engine.scene.adapted_models import AdaBoost
from engine.scene.models import Boosting
from tests.fitting import fitted, table

ROBUST = ["huber", "absolute_error"]


def rows(count, features, classes=0, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, features)).astype(np.float32).astype(float)
    y = (x**2).sum(axis=1) + 0.5 * random.standard_t(2, count)
    if classes:
        y = np.digitize(y, np.quantile(y, np.linspace(0, 1, classes + 1)[1:-1] ** 1.5))
    return x, y


def root_gain(stump):
    return (stump.tree_.impurity * stump.tree_.weighted_n_node_samples) @ [1, -1, -1]


def staged(model, x, y, classes=0):
    """Grown seven at a time, so that the state has to pass from call to call."""
    dataset = table(x, y, classes)
    learner = learner_for(model, dataset, 0)
    chunks = learner.chunks(TrainingSets.of(dataset.train), Stop(), 7)
    return learner.finish(np.concatenate([it.each(x)[0] for it in chunks]).cumsum(axis=0), 1)


@pytest.mark.parametrize("count", [200, 201])
@pytest.mark.parametrize(
    "rules", [{"max_depth": 3}, {"max_leaf_nodes": 5, "max_depth": None}, {"ccp_alpha": 0.02}]
)
def test_huber_loss_is_scikit_learns(count, rules):
    x, y = rows(count, 3)
    model = Boosting(loss="huber", n_estimators=30, min_samples_leaf=5, **rules)
    reference = recipe_for(model, 0, count, 0).build().fit(x, y)
    assert reference.loss == "huber"
    assert staged(model, x, y)[..., 0] == approx(np.array(list(reference.staged_predict(x))))


@pytest.mark.parametrize("count", [500, 501])
def test_absolute_loss_is_scikit_learns(count):
    """Gains of signs often tie. The two may part there, and only there."""
    x, y = rows(count, 3)
    given = {"loss": "absolute_error", "n_estimators": 30, "max_depth": 1, "min_samples_leaf": 20}
    reference = GradientBoostingRegressor(random_state=0, **given).fit(x, y)
    expected = list(reference.staged_predict(x))
    agrees = np.isclose(staged(Boosting(**given), x, y)[..., 0], expected).all(axis=1)
    assert agrees[:15].all()
    forest = fitted(Boosting(**given), x, y).forest
    for stage in np.flatnonzero(~agrees)[:1]:
        root, theirs = forest.roots[0, stage, 0], reference.estimators_[stage, 0]
        assert forest.nodes["gain"][root] == approx(root_gain(theirs), rel=1e-9)
        assert forest.splits["threshold"][root] != approx(theirs.tree_.threshold[0])


@pytest.mark.parametrize("seed", range(4))
def test_a_leaf_steps_by_the_median_of_the_rows_that_were_drawn(seed):
    x, y = rows(90, 8, seed=seed)
    x[:, 0], x[::7, 1] = np.arange(90) % 5, np.nan
    given = {"subsample": 0.6, "max_features": 1 + seed, "learning_rate": 0.5, "n_estimators": 5}
    trees = fitted(Boosting(loss="absolute_error", **given), x, y, levels={0: 5})
    steps, scores = trees.each(x)[0, ..., 0], np.full(90, np.median(y))
    steps[0] -= scores
    for step, leaves, drawn in zip(steps, trees.leaves(x)[..., 0], trees.draws(), strict=True):
        for leaf in set(leaves):
            own = (y - scores)[(leaves == leaf) & (drawn > 0)]
            assert step[leaves == leaf] == approx(np.quantile(own, 0.5, method="lower") / 2)
        scores += step


@pytest.mark.parametrize("loss", ROBUST)
def test_a_robust_loss_keeps_a_constant_and_leaves_classes_alone(loss):
    x, y = rows(40, 2, 2)
    model = Boosting(loss=loss, n_estimators=5)
    assert (staged(model, x, np.full(40, 7.5)) == 7.5).all()
    assert (staged(model, x, y, 2) == staged(Boosting(n_estimators=5), x, y, 2)).all()


@pytest.mark.parametrize("weight", ["none", "balanced"])
@pytest.mark.parametrize(("classes", "depth", "rate"), [(2, 1, 1), (2, 2, 0.3), (4, 2, 1)])
def test_adaboost_is_scikit_learns(classes, depth, rate, weight):
    x, y = rows(400, 4, classes)
    given = {"n_estimators": 60, "learning_rate": rate}
    model = AdaBoost(max_depth=depth, class_weight=weight, **given)
    reference = AdaBoostClassifier(DecisionTreeClassifier(max_depth=depth), random_state=0, **given)
    reference.fit(x, y, compute_sample_weight("balanced", y) if weight == "balanced" else None)
    expected = np.array(list(reference.staged_predict_proba(x)))
    assert abs(staged(model, x, y, classes) - expected).max() < 1e-9
    trees = fitted(model, x, y, classes)
    assert trees.says() == approx(reference.estimator_weights_)
    if depth == 1:
        gains = trees.impurity_decrease().sum(axis=0)
        assert gains / gains.sum() == approx(reference.feature_importances_)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_lightest_rows_do_not_mislead_a_split(classes):
    """Weights come to span sixteen orders of magnitude, and each root must still be the best."""
    x, y = rows(120, 3, classes)
    trees = fitted(AdaBoost(n_estimators=120, max_depth=4), x, y, classes)
    gains, weights, least = trees.forest.nodes["gain"][trees.forest.roots.ravel()], np.ones(120), 1
    for gain, say, votes in zip(gains, trees.says(), trees.each(x)[0], strict=True):
        weights = np.maximum(weights / weights.sum(), np.finfo(float).eps)
        best = DecisionTreeClassifier(max_depth=1).fit(x, y, weights)
        assert gain == approx(root_gain(best), abs=1e-6)
        least = min(least, weights.min())
        weights *= np.exp(say * (votes.argmax(axis=1) != y))
    assert least < 1e-15


def test_adaboost_stops_at_a_perfect_tree_or_a_useless_one():
    x, model = np.arange(4.0)[:, None], AdaBoost(n_estimators=9)
    assert fitted(model, x, [0, 0, 1, 1], 2).says().tolist() == [1] + [0] * 8
    assert not fitted(model, x // 2, [0, 1, 0, 1], 2).says().any()
    assert (staged(model, x // 2, [0, 1, 0, 1], 2) == 0.5).all()


def test_a_class_that_the_rows_lack_gets_nothing():
    x, y = rows(80, 2, 2)
    model = AdaBoost(n_estimators=10)
    of_three = staged(model, x, 2 * y, 3)
    assert not of_three[..., 1].any()
    assert of_three[..., ::2] == approx(staged(model, x, y, 2))
    assert (staged(model, x, np.ones(80), 3) == [0, 1, 0]).all()


class OurDraws(np.random.RandomState):
    """Draws rows by scikit-learn's own weights, but with our luck."""

    member = 0

    def choice(self, places, size, replace, p):
        self.member += 1
        span = range(self.member - 1, self.member)
        return places.repeat(bootstrap_draws(0, range(1), span, size, chances=p.cumsum())[0, 0])


@pytest.mark.parametrize(("features", "depth", "rate"), [(1, 3, 1), (3, 2, 0.3), (3, 1, 1)])
def test_adaboost_for_numbers_is_scikit_learns(features, depth, rate):
    x, _ = rows(400, features)
    y = np.sin(2 * x).sum(axis=1) + np.random.default_rng(1).uniform(-0.5, 0.5, 400)
    given = {"n_estimators": 70, "learning_rate": rate}
    model, tree = AdaBoost(max_depth=depth, **given), DecisionTreeRegressor(max_depth=depth)
    reference = AdaBoostRegressor(tree, random_state=OurDraws(0), **given).fit(x, y)
    expected = list(reference.staged_predict(x))
    assert len(expected) > 10
    expected += expected[-1:] * (70 - len(expected))
    assert staged(model, x, y)[..., 0] == approx(np.array(expected))
    stages = fitted(model, x, y)
    assert not isinstance(stages, Trees)
    assert stages.says[0] == approx(reference.estimator_weights_)
    assert stages.total(x)[0, :, 0] == approx(expected[-1])
    gains = stages.impurity_decrease().sum(axis=0)
    assert gains / gains.sum() == approx(reference.feature_importances_)
    tenth = stages.part(range(9, 10), Stop()).last_round(table(x, y).train)
    assert tenth.loss == approx(reference.estimator_errors_[9])
    again = tree.fit(x, y, tenth.draws).predict(x)
    assert tenth.tree.total(x)[0, :, 0] == approx(again)


def test_a_median_is_averaged_over_rows_only_once_it_is_taken():
    x, y = rows(60, 3)
    stages, grid = fitted(AdaBoost(n_estimators=9), x, y), Grid.over(table(x, y), (0,))
    by_row = [stages.total(replace(grid, held=row).points()) for row in x[:5]]
    assert stages.total(replace(grid, background=x[:5])) == approx(np.mean(by_row, axis=0))


def test_adaboost_for_numbers_keeps_a_perfect_or_a_poor_first_tree():
    x, model = np.zeros((40, 1)), AdaBoost(n_estimators=9)
    assert (staged(model, x, np.full(40, 7.5)) == 7.5).all()
    y = np.arange(40.0) % 2
    assert fitted(model, x, y).says.tolist() == [[1] + [0] * 8]
    assert staged(model, x, y) == approx(0.5, abs=0.25)


@pytest.mark.parametrize("weight", ["none", "balanced"])
def test_a_bagged_copy_is_scikit_learns_adaboost_on_its_sample(weight):
    x, y = rows(300, 3, 3)
    copies = fitted(AdaBoost(bags=3, n_estimators=20, class_weight=weight), x, y, 3)
    assert (copies.draws() == bootstrap_draws(0, range(1), range(3), 300)[0]).all()
    for answers, draws in zip(copies.each(x)[0], copies.draws(), strict=True):
        own = np.arange(300).repeat(draws)
        weights = compute_sample_weight("balanced" if weight == "balanced" else None, y[own])
        reference = AdaBoostClassifier(n_estimators=20).fit(x[own], y[own], weights)
        assert answers[own] == approx(reference.predict_proba(x[own]))


def test_a_bagged_median_learns_nothing_from_the_rows_that_it_left_out():
    x, y = rows(100, 2)
    model = AdaBoost(bags=1, n_estimators=20)
    copy = fitted(model, x, y)
    spoilt = fitted(model, x, np.where(copy.draws()[0], y, 1e3))
    assert spoilt.each(x) == approx(copy.each(x))
    assert np.corrcoef(copy.each(x).ravel(), y)[0, 1] > 0.5
