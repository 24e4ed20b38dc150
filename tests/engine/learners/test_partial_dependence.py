"""Partial dependence: a grid whose other features take each background row's values in turn."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.inspection import partial_dependence

from engine.data.background import SAMPLE_ROWS, background
from engine.data.dataset import TrainingSets
from engine.data.grid import Grid
from engine.data.load import load_dataset
from engine.data.slices import Slice
from engine.learners.registry import learner_for
from engine.runtime.task import Stop
from engine.scene.adapted_models import Linear
from engine.scene.edits import validated
from engine.scene.models import Boosting
from tests.engine.learners.test_trees import MODELS, SEEDS, mixed_rows
from tests.fitting import table
from tests.trying import pasted


def predicted(model, data, where):
    return learner_for(model, data, 0).predict(TrainingSets.of(data.train), Stop(), where)[0][0]


@given(
    SEEDS,
    MODELS | st.just(Linear()),
    st.sampled_from([0, 2, 3]),
    st.sampled_from([(0,), (1, 0), (2,), (0, 2), (2, 1)]),
)
def test_it_is_the_mean_of_each_rows_predictions(seed, model, classes, features):
    data = table(*mixed_rows(seed, classes), classes, {2: 7})
    ticks = [np.linspace(-2, 2, 9), np.linspace(-1, 3, 5), np.array([4.0, 0, 6, 1])]
    grid = Grid(features, tuple(ticks[it] for it in features), np.zeros(3), data.train.x[:30])
    by_row = predicted(model, data, replace(grid, apart=True).points()).reshape(30, len(grid), -1)
    np.testing.assert_allclose(predicted(model, data, grid), by_row.mean(axis=0), atol=1e-9)


@pytest.mark.parametrize("classes", [0, 2])
def test_it_is_scikit_learns(classes):
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 3)).astype(np.float32).astype(float)
    y = x[:, 0] * x[:, 1] + 2 * x[:, 2] + x[:, 0] + random.normal(size=300)
    data = table(x, y > 0 if classes else y, classes)
    rules = {"n_estimators": 15, "max_depth": 2, "min_samples_leaf": 20, "learning_rate": 0.3}
    theirs = (GradientBoostingClassifier if classes else GradientBoostingRegressor)(**rules)
    grid = Slice((0,), averaged=True).grid(data)
    grid = replace(grid, ticks=(grid.ticks[0][::25],))
    expected = partial_dependence(
        theirs.fit(x, data.train.y),
        x,
        [0],
        custom_values={0: grid.ticks[0]},
        method="brute",
    )
    ours = predicted(Boosting(**rules), data, grid)[:, -1]
    np.testing.assert_allclose(ours, expected["average"][0], atol=1e-6)


def test_a_plane_is_interpolated_exactly_from_a_coarse_grid():
    x = np.random.default_rng(0).normal(size=(SAMPLE_ROWS, 3))
    data = table(x, x @ [3, -2, 1])
    grid = Slice((0, 1), averaged=True).grid(data)
    across, up = np.meshgrid(*grid.ticks)
    expected = 3 * across - 2 * up + x[:, 2].mean()
    np.testing.assert_allclose(predicted(Linear(), data, grid)[:, 0], expected.ravel(), atol=1e-9)


def test_the_scores_that_are_kept_apart_do_not_grow_with_the_classes():
    data = table(np.random.default_rng(0).normal(size=(300, 3)), np.arange(300) % 150)
    data.classes = tuple(map(str, range(150)))
    asked = learner_for(Boosting(), data, 0).asked(Slice((0, 1), averaged=True).grid(data))
    assert asked.apart and len(asked) * 150 <= 2**21


@pytest.mark.parametrize("seed", range(5))
def test_the_truths_slope_is_accurate(seed):
    given = {"kind": "formula", "formula": "3*x1 - 2*x2 + 1.5*x3*x1", "inputs": "normal"}
    data = load_dataset(validated({"data": given | {"features": 3, "samples": 600}}).data, seed)
    along = Slice((0,), averaged=True)
    slope, _ = np.polyfit(along.grid(data).ticks[0], along.truth(data).values[:, 0], 1)
    assert slope == pytest.approx(3, abs=0.04)


def test_the_first_rows_of_a_background_stand_for_the_table():
    x = np.sort(np.random.default_rng(0).exponential(size=(600, 4)), axis=0)
    rows = background(table(x, x.sum(axis=1)))
    assert sorted(map(tuple, rows)) == sorted(map(tuple, x))
    # A random sample of this size would err by 0.14.
    np.testing.assert_allclose(rows[:SAMPLE_ROWS].mean(axis=0), x.mean(axis=0), atol=0.04)


@pytest.mark.parametrize("features", [2, 3, 10])
def test_the_background_has_its_share_of_the_tail_in_which_a_rare_class_lies(features):
    def risk(x):
        return 1 / (1 + np.exp(5.5 - 2.2 * x[:, 0]))

    random = np.random.default_rng(features)
    x = random.normal(size=(6000, features)).round(4)
    columns = {f"x{place}": column for place, column in enumerate(x.T)}
    data = pasted("y", y=(random.random(len(x)) < risk(x)) * 1, **columns)
    dataset = load_dataset(validated({"data": data}).data, 0)
    assert risk(background(dataset)).mean() == pytest.approx(risk(dataset.train.x).mean(), rel=0.1)
