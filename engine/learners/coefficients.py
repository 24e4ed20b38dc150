"""What a linear model and the lasso make of each feature, to set beside a forest's importance."""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset, Rows
from engine.learners.adapted import costs, processes
from engine.learners.adapted.encoding import Encoder
from engine.learners.adapted.logistic_lasso import LogisticLasso
from engine.learners.adapted.members import Problem, random_state
from engine.learners.adapted.recipes import recipe_for
from engine.runtime.task import Stop
from engine.scene.adapted_models import Linear

FOLDS = 5
PENALTIES = 7
CHOOSING_ROWS = 2_000
"""Each penalty for classes takes an iterative fit, so it is chosen on at most this many rows."""
OVERFITTED = 1.1
"""Once the loss is this far past its least, weaker penalties are not tried. They take longest."""


def standardised_coefficients(
    dataset: Dataset, seed: int, stop: Stop | None = None
) -> tuple[Floats, Floats]:
    """Linear and lasso coefficients from the training rows, one for each of the user's columns.

    The lasso (Tibshirani, 1996) adds λ Σ |coefficient| to the loss, with λ cross-validated.
    Each is the change in the target, or in the second class's log odds, for one standard deviation
    of the feature. A category, or any feature among three classes or more, has no one direction:
    it gets the standard deviation of what it adds to the scores.
    """
    problem = Problem.of(Linear(), dataset, seed)
    costs.refuse_if_hopeless(problem, len(dataset.train.y))
    return processes.call("sklearn.linear_model", stop or Stop(), _both, problem, dataset.train)


def _both(problem: Problem, train: Rows) -> tuple[Floats, Floats]:
    encoder = problem.encoder(train.x[None])
    z, y = encoder(train.x[None])[0], train.y
    if (y == y[0]).all():
        return np.zeros(problem.features), np.zeros(problem.features)
    state = random_state(problem.seed)
    linear = recipe_for(problem.model, problem.classes, len(y), state).build().fit(z, y)
    lasso = (_logistic_lasso if problem.classes else _lasso)(z, y, state)
    return (
        _by_column(linear.coef_, z, encoder, problem),
        _by_column(lasso.coef_, z, encoder, problem),
    )


def _lasso(z: Floats, y: Floats, state: int) -> Any:
    """As LassoCV, which spends most of its time checking its input again at every penalty."""
    from sklearn.linear_model import Lasso, lasso_path
    from sklearn.model_selection import KFold

    largest = np.abs((y - y.mean()) @ z).max() / len(y) or 1.0
    penalties, loss = np.geomspace(largest, largest / 1000, 100), np.zeros(100)
    for fitted_to, left_out in KFold(min(FOLDS, len(y)), shuffle=True, random_state=state).split(z):
        inputs, targets = z - z[fitted_to].mean(axis=0), y - y[fitted_to].mean()
        rows = np.asfortranarray(inputs[fitted_to])
        slopes = lasso_path(rows, targets[fitted_to], alphas=penalties, check_input=False)[1]
        loss += ((inputs[left_out] @ slopes - targets[left_out, None]) ** 2).mean(axis=0)
    return Lasso(penalties[loss.argmin()]).fit(z, y)


def _logistic_lasso(z: Floats, y: Floats, state: int) -> Any:
    """The penalty with the least cross-validated Brier score, which a rare class cannot upset.

    It is never under the linear model's. Where a plane parts the classes, the weakest always wins,
    and the slopes then tell only how weak that was.
    """
    rows = np.random.default_rng(state).permutation(len(y))[:CHOOSING_ROWS]
    strengths = np.geomspace(0.01, 1, PENALTIES)
    folds = [
        (LogisticLasso(), fitted_to, left_out)
        for left_out in np.array_split(rows, min(FOLDS, len(rows)))
        if np.ptp(y[fitted_to := np.setdiff1d(rows, left_out)])
    ]
    losses: list[float] = []
    for strength in strengths:
        losses.append(0.0)
        for lasso, fitted_to, left_out in folds:
            lasso.C = strength
            lasso.fit(z[fitted_to], y[fitted_to])
            right = y[left_out, None] == lasso.classes_
            losses[-1] += ((lasso.predict_proba(z[left_out]) - right) ** 2).sum()
        if losses[-1] > OVERFITTED * min(losses):
            break
    return LogisticLasso(strengths[np.argmin(losses)]).fit(z, y)


def _by_column(coefficients: Floats, z: Floats, encoder: Encoder, problem: Problem) -> Floats:
    slopes, sources = np.atleast_2d(coefficients), encoder.sources()
    values = np.zeros(problem.features)
    for feature in range(problem.features):
        own = sources == feature
        if feature not in problem.categories and problem.classes <= 2:
            values[feature] = slopes[0, own].item()
        else:
            values[feature] = np.sqrt((z[:, own] @ slopes[:, own].T).var(axis=0).mean())
    return values
