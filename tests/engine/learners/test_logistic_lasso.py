"""The lasso of classes reaches its optimum."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from engine.learners.adapted.logistic_lasso import LogisticLasso
from engine.learners.adapted.recipes import recipe_for
from engine.scene.adapted_models import Lasso


def rows_of(count, terms, classes, seed=0):
    """With a rare level, a constant, a repeated term and a last class that is rare."""
    random = np.random.default_rng(seed)
    z = random.normal(size=(count, terms))
    z[:, -3:] = np.column_stack([np.arange(count) < 3, np.ones(count), z[:, 0]])
    y = (2 * z[:, :classes] + random.gumbel(size=(count, classes)))[:, :-1].argmax(axis=1)
    y[-4:] = classes - 1
    return z, y


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize("alpha", [0.5, 5.0])
def test_it_gives_scikit_learns_probabilities_where_that_converges(classes, alpha):
    z, y = rows_of(200, 8, classes + 1)
    y = 3.0 * (y % classes)
    exact = LogisticRegression(C=1 / alpha, l1_ratio=1, solver="saga", tol=1e-9, max_iter=10**5)
    ours, exact = LogisticLasso(1 / alpha).fit(z, y), exact.fit(z, y)
    assert ours.predict_proba(z) == pytest.approx(exact.predict_proba(z), abs=2e-3)
    assert ours.coef_.shape == exact.coef_.shape
    assert ours.classes_.tolist() == exact.classes_.tolist()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("count", "terms", "alpha"), [(60, 800, 1), (60, 800, 0.1), (500, 20, 2)])
def test_the_model_meets_the_conditions_for_an_optimum(count, terms, alpha, seed):
    z, y = rows_of(count, terms, 4, seed)
    lasso = recipe_for(Lasso(alpha=alpha), 4, count, 0).build().fit(z, y)
    residuals = (y[:, None] == range(4)) - lasso.predict_proba(z)
    pull, used = residuals.T @ z, lasso.coef_ != 0
    assert residuals.sum(axis=0) == pytest.approx(0, abs=0.01)
    assert pull[used] == pytest.approx(alpha * np.sign(lasso.coef_[used]), abs=0.01)
    assert np.abs(pull).max() < alpha + 0.01


def test_the_estimator_that_a_script_prints_reaches_the_same_optimum():
    z, y = rows_of(60, 40, 4)
    recipe = recipe_for(Lasso(alpha=0.1), 4, 60, 0)
    ours, printed = (it.build().fit(z, y) for it in (recipe, replace(recipe, stand_in=None)))
    assert printed.predict_proba(z) == pytest.approx(ours.predict_proba(z), abs=5e-3)


def test_the_sparse_columns_of_many_levels_give_what_dense_ones_do():
    random = np.random.default_rng(0)
    levels = random.integers(30, size=400)
    z, y = np.eye(30)[levels], (levels + random.integers(2, size=400)) % 3
    sparse, dense = (LogisticLasso().fit(it, y).predict_proba(it) for it in (z, z + 1))
    assert sparse == pytest.approx(dense, abs=1e-3)
    assert sparse.std(axis=0).min() > 0.1


def test_a_penalty_that_leaves_no_slope_gives_the_classes_shares():
    z, y = rows_of(50, 8, 3)
    lasso = LogisticLasso().fit(z, y)
    lasso.C = 1e-3
    assert not lasso.fit(z, y).coef_.any()
    assert lasso.predict_proba(z)[0] == pytest.approx(np.bincount(y) / 50, abs=1e-3)
