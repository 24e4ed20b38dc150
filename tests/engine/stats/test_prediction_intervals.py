"""90% prediction intervals cover 87 to 93% of fresh rows, in quiet places and in noisy ones."""

import numpy as np
import pytest

from engine.data.dataset import Rows
from engine.data.fixed import FixedDataset, Heading
from engine.errors import NotApplicable
from engine.runtime.task import Task
from engine.scene.adapted_models import Linear
from engine.scene.models import Boosting, Forest, Tree
from engine.stats import prediction_intervals as module
from engine.stats.fitted import FittedModel
from engine.stats.prediction_intervals import prediction_intervals
from engine.stats.unseen import unseen_predictions
from tests.fitting import table

FOREST = Forest(n_estimators=50, min_samples_leaf=5, max_features=None)
NOISES = {
    "constant": lambda random, x: random.normal(size=len(x)),
    "growing": lambda random, x: (0.2 + 0.3 * x) * random.normal(size=len(x)),
    "skewed": lambda random, x: random.lognormal(size=len(x)),
}


def drawn(random, rows, noise, features=1):
    x = random.uniform(0, 10, (rows, features))
    return x, 3 * np.sin(x[:, 0]) + x[:, 0] + NOISES[noise](random, x[:, 0])


def on_fresh_rows(model, rows, noise, features=1, samples=6):
    """The fresh rows' first feature, targets and ends, and each sample's stated coverage."""
    found = []
    for seed in range(samples):
        random, task = np.random.default_rng(seed), Task()
        dataset = table(*drawn(random, rows, noise, features), holdout=0.25)
        x, y = drawn(random, 1000, noise, features)
        intervals = prediction_intervals(task, dataset, model, seed)
        ends = intervals.around(x, *FittedModel(task, dataset, model, seed).predict(x))
        found.append((x[:, 0], y, *ends.T, [intervals.coverage]))
    return [np.concatenate(part) for part in zip(*found, strict=True)]


@pytest.mark.parametrize(
    ("model", "rows", "noise", "features", "samples"),
    [
        (FOREST, 40, "constant", 1, 40),
        (FOREST, 150, "growing", 1, 15),
        (FOREST, 600, "skewed", 1, 6),
        (FOREST, 400, "growing", 30, 6),
        (FOREST, 12_000, "growing", 2, 1),
        (Tree(), 500, "growing", 3, 6),
        (Boosting(), 500, "constant", 3, 6),
        (Linear(), 500, "skewed", 3, 6),
    ],
)
def test_nine_fresh_rows_in_ten_are_covered(model, rows, noise, features, samples):
    _, y, low, high, stated = on_fresh_rows(model, rows, noise, features, samples)
    assert 0.87 <= np.mean((low <= y) & (y <= high)) <= 0.93
    assert 0.87 <= stated.mean() <= 0.93


@pytest.mark.parametrize("features", [1, 10])
def test_intervals_widen_where_the_noise_does(features):
    x, y, low, high, _ = on_fresh_rows(FOREST, 1500, "growing", features, samples=4)
    quiet, noisy = x < 3, x > 7
    for region in (quiet, noisy):
        assert 0.86 <= ((low <= y) & (y <= high))[region].mean() <= 0.94
    # The noise is 4.2 times as large.
    assert (high - low)[noisy].mean() > 3 * (high - low)[quiet].mean()


def test_skewed_noise_is_missed_as_often_on_either_side():
    _, y, low, high, _ = on_fresh_rows(FOREST, 1000, "skewed")
    assert [np.mean(y < low), np.mean(y > high)] == pytest.approx([0.05, 0.05], abs=0.015)


def dependent(x, y, **dependence):
    return FixedDataset(
        str(hash(y.tobytes())), [Heading("x")], Rows(x, y, **dependence), target="y"
    )


@pytest.mark.parametrize(
    ("dependence", "changed"),
    [
        ({}, slice(150, 151)),
        ({"groups": np.arange(300) // 6}, slice(150, 156)),
        ({"times": np.arange(300.0)}, slice(150, None)),
    ],
)
def test_a_rows_interval_owes_nothing_to_itself_its_group_or_its_future(
    monkeypatch, dependence, changed
):
    x, y = drawn(np.random.default_rng(0), 300, "growing")
    monkeypatch.setattr(module, "unseen_predictions", lambda *_: x)
    wild = y.copy()
    wild[changed] += 1000
    before, after = (
        prediction_intervals(Task(), dependent(x, it, **dependence), FOREST, 0).around(
            x, x, np.arange(300)
        )
        for it in (y, wild)
    )
    assert np.isfinite(before[150]).all() and (before[150] == after[150]).all()
    assert not np.allclose(before, after, equal_nan=True)


def test_the_rows_of_new_groups_are_covered():
    def patients(random, count):
        who = np.arange(count).repeat(6)
        x, y = drawn(random, count, "constant")
        return x[who] + 0.01 * random.normal(size=(len(who), 1)), y[who], who

    covered = []
    for seed in range(30):
        random, task = np.random.default_rng(seed), Task()
        x, y, who = patients(random, 80)
        dataset, (x, y, _) = dependent(x, y, groups=who), patients(random, 300)
        [predictions] = FittedModel(task, dataset, FOREST, 0).predict(x)
        low, high = prediction_intervals(task, dataset, FOREST, 0).around(x, predictions).T
        covered.append((low <= y) & (y <= high))
    assert 0.87 <= np.mean(covered) <= 0.93


def test_the_stated_coverage_is_that_of_the_rows_own_intervals():
    task, dataset = Task(), table(*drawn(np.random.default_rng(0), 200, "growing"))
    intervals, rows = prediction_intervals(task, dataset, FOREST, 0), dataset.train
    low, high = intervals.around(
        rows.x, unseen_predictions(task, dataset, FOREST, 0), np.arange(200)
    ).T
    assert intervals.coverage == np.mean((low <= rows.y) & (rows.y <= high))
    assert prediction_intervals(task, dataset, FOREST, 0) is intervals


def test_too_few_rows_have_no_interval_and_classes_are_refused():
    x, y = drawn(np.random.default_rng(0), 18, "constant")
    intervals = prediction_intervals(Task(), table(x, y), FOREST, 0)
    assert np.isnan(intervals.coverage) and np.isnan(intervals.around(x, y)).all()
    with pytest.raises(NotApplicable, match="numeric target"):
        prediction_intervals(Task(), table(x, y > 5, classes=2), FOREST, 0)


def test_a_constant_target_has_intervals_of_no_width():
    x = np.arange(50.0)[:, None]
    intervals = prediction_intervals(Task(), table(x, np.ones(50)), FOREST, 0)
    assert (intervals.around(x, np.ones(50)) == 1).all() and intervals.coverage == 1
