"""Models that answer from dot products give the library's own answers."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from engine.data.dataset import TrainingSets
from engine.data.grid import Grid
from engine.learners.adapted.estimators import Fitted
from engine.learners.adapted.kernels import Machine
from engine.learners.adapted.members import Problem
from engine.learners.adapted.recipes import recipe_for
from engine.learners.adapter import adapted_learner
from engine.learners.learner import Members
from engine.learners.shuffles import Shuffles
from engine.runtime.task import Stop
from engine.scene.adapted_models import Lasso, Linear, Neighbours, Ridge, SupportVectors
from tests.fitting import fitted, table


@pytest.mark.parametrize("classes", [0, 2, 3, 7])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("settings", [{}, {"gamma": 0.7, "C": 5.0}, {"epsilon": 9.0}])
def test_an_svm_answers_as_scikit_learn_does(classes, kernel, settings):
    random = np.random.default_rng(classes)
    x, points = 2 * random.normal(size=(90, 3)), 2 * random.normal(size=(3000, 3))
    y = 40 + 5 * (x[:, 0] + random.normal(size=90))
    if classes:
        # Of seven classes, the first has no rows.
        y = np.maximum(y.argsort().argsort() * classes // 90, classes == 7).astype(float)
    model = SupportVectors(kernel=kernel, **settings)
    problem = Problem.of(model, table(x, y, classes), 0)
    ours = Machine.to(x, y, problem, recipe_for(model, classes, 90, 0).build())
    assert ours.answers(points) == pytest.approx(Fitted.answers(ours, points), abs=1e-6)


MODELS = [
    *(Ridge(), Ridge(bags=3), Lasso(bags=2)),
    *(SupportVectors(C=9), SupportVectors(kernel="poly", C=9, bags=2)),
    *(Neighbours(), Neighbours(weights="distance", bags=3)),
]


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("model", MODELS)
def test_a_grid_of_many_features_gets_the_answers_at_its_points(model, classes):
    random = np.random.default_rng(0)
    x = random.normal(size=(80, 201 if model.kind in ("svm", "knn") else 34))
    x[:, 5], x[3, 0], x[43, 1] = random.integers(0, 3, 80), np.nan, np.nan
    x[:40, 5] %= 2  # One set lacks a level.
    y = np.digitize(x[:, 7], [0, 1][: classes - 1]) if classes else 9 * x[:, 7] + x[:, 5]
    learner = adapted_learner(model, table(x, y, classes, {5: 3}), 0)
    sets = TrainingSets(x.reshape(2, 40, -1), y.reshape(2, 40).astype(float), range(2))
    members, ticks = learner.fit(sets, range(learner.size), Stop()), np.linspace(-40, 40, 9)
    for features in [(7,), (7, 1), (5, 7)]:
        axes = tuple(np.arange(3.0) if it == 5 else ticks for it in features)
        held = Grid(features, axes, x[0])
        apart = replace(held, background=x[40:45], apart=True)
        assert np.ptp(members.each(apart), axis=2).max() > 0.1
        for grid in (held, apart):
            assert np.allclose(members.each(grid), members.each(grid.points()), atol=1e-7)
        averaged = apart.by_row(members.total(apart.points())).mean(axis=1)
        assert np.allclose(members.total(replace(apart, apart=False)), averaged, atol=1e-7)


@pytest.mark.parametrize("shape", [(20, 300), (300, 20), (30, 30)])
@pytest.mark.parametrize("model", [Linear(), Ridge(alpha=1e-4), Ridge(alpha=30)])
def test_planes_of_any_shape_are_scikit_learns_even_with_copied_rows_and_columns(model, shape):
    random = np.random.default_rng(0)
    x, points = random.normal(size=shape), random.normal(size=(9, shape[1]))
    x[:, 1], x[1], y = x[:, 0], x[0], x[:, 0] + random.normal(size=len(x))
    x[:2, 1] = x[0, 0]
    theirs = make_pipeline(StandardScaler(), recipe_for(model, 0, len(x), 0).build()).fit(x, y)
    ours = fitted(model, x, y).total(points)[0, :, 0]
    assert ours == pytest.approx(theirs.predict(points), abs=1e-6)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("model", MODELS)
def test_many_features_are_shuffled_as_whole_copies_of_the_rows_would_be(model, classes):
    random = np.random.default_rng(0)
    x = random.normal(size=(80, 201 if model.kind in ("svm", "knn") else 34))
    x[:, 5], x[3, 0], x[43, 0] = random.integers(0, 3, 80), np.nan, np.nan
    x[40:, 1] *= 40
    x[50, 7] = 1e12 if model.kind == "svm" and model.kernel == "rbf" else 1e4
    # Of four classes, one has no rows.
    y = np.digitize(x[:, 1], [0, 1][: classes - 1]) if classes else 9 * x[:, 1] + x[:, 5]
    data = table(x[:40], y[:40], classes, {5: 3})
    learner, shuffles = adapted_learner(model, data, 0), Shuffles.of(x[40:], 2)
    members = learner.fit(TrainingSets.of(data.train), range(learner.size), Stop())
    unseen = members.draws() == 0 if model.bagged else None
    assert type(members).shuffled is not Members.shuffled
    found, expected = (
        members.shuffled(shuffles, unseen),
        Members.shuffled(members, shuffles, unseen),
    )
    assert abs(expected.changes).max() > 0.1
    assert found.unshuffled == pytest.approx(expected.unshuffled, abs=1e-9)
    assert np.allclose(found.changes, expected.changes, rtol=1e-6, atol=1e-9)


def test_tied_neighbours_are_taken_in_the_rows_order():
    random = np.random.default_rng(1)
    x = random.integers(0, 3, (90, 201)).astype(float)
    data = table(x[:60], x[:60, 0] + random.normal(size=60), 0, dict.fromkeys(range(201), 3))
    learner, shuffles = adapted_learner(Neighbours(), data, 0), Shuffles.of(x[60:], 1)
    members = learner.fit(TrainingSets.of(data.train), range(1), Stop())
    distances = (x[60:, None] != x[:60]).sum(axis=2)
    earliest = distances.argsort(axis=1, kind="stable")[:, :5]
    expected = data.train.y[earliest].mean(axis=1)
    assert members.shuffled(shuffles).unshuffled[:, 0] == pytest.approx(expected)
