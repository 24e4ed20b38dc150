"""Permutation importance: its definition, its interval, and cases that once misled."""

from dataclasses import replace

import numpy as np
import pytest

from engine.data import splits
from engine.data.dataset import Rows, TrainingSets
from engine.data.fixed import FixedDataset, Heading
from engine.learners.registry import learner_for
from engine.learners.shuffles import Shuffles
from engine.runtime.outcome import finished
from engine.runtime.task import Cancelled, Stop, Task
from engine.scene.adapted_models import Linear, Neighbours, SklearnBoosting
from engine.scene.edits import validated
from engine.scene.models import Boosting, Forest, Tree
from engine.stats.importance import ShuffledRows, Shuffling
from engine.stats.measures import squared_errors
from engine.stats.staged import StagedFit
from tests.fitting import fitted, numbers, table


def importance(dataset, model, **how):
    return Task().complete(StagedFit(dataset, model, 0, (Shuffling(**how),)))[Shuffling]


@pytest.mark.parametrize(("share", "rows"), [(0.5, 2_000), (0.2, 2_000), (0.02, 10_000)])
def test_a_rare_class_has_more_rows_shuffled(share, rows):
    x = np.arange(60_000.0)[:, None]
    labels = Rows(x, (x[:, 0] % round(1 / share) == 0) * 1.0)
    dataset = FixedDataset("", [Heading("x")], labels, target="y", classes=("a", "b"), holdout=0.25)
    sample = ShuffledRows(dataset, 0, Shuffling())
    assert len(sample.places) == pytest.approx(rows, rel=0.05) and sample.rows.y.sum() > 150


def unseen_predictor(dataset, model, places):
    """Predicts at copies of these rows, each from what never saw it, by the plainest means."""
    learner, train = learner_for(model, dataset, 0), dataset.train

    def fit(rows):
        return learner.fit(TrainingSets.of(rows), range(learner.size), Stop())

    whole = fit(train)
    if len(dataset.test.y):
        return lambda x: learner.answer([whole], x)[0][0]
    if learner.out_of_bag:
        out = (whole.draws() == 0)[:, places, None]
        return lambda x: (whole.each(x)[0] * out).sum(axis=0) / out.sum(axis=0)
    folds = splits.folds(train, 5, bool(dataset.classes), 0)
    fits = [(fit(train.taken(it.fitted)), np.isin(places, it.scored)[:, None]) for it in folds]
    return lambda x: sum(learner.answer([one], x)[0][0] * scores for one, scores in fits)


@pytest.mark.parametrize("holdout", [0, 0.5])
@pytest.mark.parametrize(
    ("model", "classes", "features"),
    [
        (Tree(), 0, 3),
        (Tree(), 2, 12),
        (Forest(n_estimators=40), 0, 12),
        (Forest(n_estimators=40, voting="majority"), 3, 3),
        (Boosting(n_estimators=8), 3, 12),
        (Boosting(n_estimators=8), 2, 12),
        (Linear(bags=30), 2, 3),
        (Neighbours(), 0, 3),
        (SklearnBoosting(n_estimators=3), 2, 3),
    ],
)
def test_it_is_the_whole_models_rise_in_loss_on_unseen_rows(model, classes, features, holdout):
    random = np.random.default_rng(0)
    x = random.normal(size=(40, features))
    x[:, 1] = random.integers(0, 4, 40)
    y = x[:, 0] + x[:, 1] % 2 + random.normal(size=40)
    x[::7, 2] = np.nan
    y = np.digitize(y, [0, 1][: classes - 1]) if classes else y
    dataset = table(x, y, classes, {1: 4}, holdout)
    sample = ShuffledRows(dataset, 0, Shuffling())
    predict, (own, *donors) = unseen_predictor(dataset, model, sample.places), sample.shuffles.x

    def loss(x):
        return squared_errors(predict(x), sample.rows.y).mean()

    found = importance(dataset, model).permutation
    for feature in range(3):
        is_it = np.arange(features) == feature
        rises = np.array([loss(np.where(is_it, donor, own)) for donor in donors]) - loss(own)
        assert found.mean[feature] == pytest.approx(rises.mean(), abs=1e-9)
        assert found.spread[feature] == pytest.approx(rises.std(ddof=1), abs=1e-9)
    assert found.rows == len(own)


@pytest.mark.parametrize("rows", [76, 400])
def test_two_standard_errors_cover_the_exact_rise(rows):
    """For a model with slopes b, where the true ones are β, a shuffle costs 2 b β."""
    random, covered = np.random.default_rng(rows), []
    slopes, true_slopes = np.array([[2], [1], [0.5]]), np.array([2, 0.5, 0])
    for seed in range(300):
        x = random.normal(size=(2 * rows, 3))
        dataset = table(x, x @ true_slopes + random.normal(size=2 * rows), holdout=0.5)
        sample = ShuffledRows(dataset, seed, Shuffling())
        found = sample.rises(sample.shuffles.answered(lambda x: x @ slopes, np.arange(3)))
        covered.append(abs(found.mean - 2 * slopes[:, 0] * true_slopes) < 2 * found.se)
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.05 if rows < 100 else 0.03)


@pytest.mark.parametrize("holdout", [0, 0.25])
def test_a_rare_class_that_balance_drives_makes_balance_alone_important(holdout):
    random = np.random.default_rng(0)
    student = random.random(10_000) < 0.3
    balance = np.maximum(random.normal(835, 480, 10_000), 0)
    income = np.where(student, random.normal(18e3, 4500, 10_000), random.normal(4e4, 1e4, 10_000))
    defaults = random.random(10_000) < 1 / (1 + np.exp(10.65 - 0.0055 * balance))
    dataset = table(np.column_stack([balance, income, student]), defaults, 2, {2: 2}, holdout)
    mean, se, *_ = importance(dataset, Forest(n_estimators=50)).permutation
    assert mean[0] > 4 * se[0] and mean[0] > 4 * abs(mean[1:]).max()


def test_on_friedman_1_a_tree_a_forest_and_the_truth_have_one_kind_of_bar():
    scene = {
        "data": {"kind": "friedman1", "samples": 500},
        "models": [{"kind": "tree"}, {"kind": "forest"}],
        "panels": {"importance": {"truth": True}},
    }
    report = finished(validated(scene)).report()
    (tree, forest), [truth] = report["panels"]["importance"], report["extras"]["importance"]
    assert tree["permutation_rows"] == forest["permutation_rows"] == "held-out"
    errors = tree["permutation_se"]["x4"], forest["permutation_se"]["x4"], truth["truth_se"]["x4"]
    assert max(errors) < 3 * min(errors)
    assert truth["truth"]["x4"] == pytest.approx(2 * 100 / 12, abs=3 * truth["truth_se"]["x4"])
    assert truth["truth"]["x6"] == 0


def test_breimans_measure_is_a_choice_and_claims_no_standard_error():
    data = {"formula": "3*x1", "features": 2, "inputs": "normal", "samples": 1000}
    [found] = numbers("importance", data, {"kind": "bagging"}, scored="members")
    assert found["permutation"] == pytest.approx({"x1": 18, "x2": 0}, rel=0.15, abs=0.1)
    assert (found["permutation_rows"], found["permutation_se"]) == ("out-of-bag", None)


def test_the_interval_covers_when_rows_come_in_groups():
    random, covered = np.random.default_rng(0), []
    for seed in range(200):
        x, noise = np.hsplit(random.normal(size=(100, 2)).repeat(5, axis=0), 2)
        dataset = table(x, (x + noise).ravel())
        sample = ShuffledRows(dataset, seed, Shuffling())
        sample.rows = replace(sample.rows, groups=sample.places // 5)
        found = sample.rises(sample.shuffles.answered(lambda x: x, np.arange(1)))
        covered.append(abs(found.mean - 2) < 2 * found.se)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.04)


def test_trees_give_up_shuffling_once_their_study_is_stopped():
    x, stop = np.random.default_rng(0).normal(size=(50, 3)), Stop()
    kept = fitted(Forest(n_estimators=4), x, x[:, 0])
    handed, shuffles = kept.part(kept.span, stop), Shuffles.of(x, 2)
    expected = handed.shuffled(shuffles).changes
    stop.set()
    with pytest.raises(Cancelled):
        handed.shuffled(shuffles)
    assert (handed.part(kept.span, Stop()).shuffled(shuffles).changes == expected).all()
