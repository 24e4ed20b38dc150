"""The error curve and importances against their definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.data.dataset import TrainingSets
from engine.learners.registry import learner_for
from engine.runtime.cache import footprint
from engine.runtime.task import Stop, Task
from engine.scene.adapted_models import Linear
from engine.scene.models import Bagging, Boosting, ExtraTrees, Forest, Tree
from engine.stats.error_curve import Scoring
from engine.stats.importance import Shuffling
from engine.stats.staged import StagedFit
from tests.fitting import table


class Counting(Task):
    def __init__(self):
        super().__init__()
        self.blocks = 0

    def map(self, work, blocks):
        for block in blocks:
            self.blocks += 1
            yield work(block)


def staged(dataset, model, seed=0, task=None):
    return (task or Task()).complete(StagedFit(dataset, model, seed, (Scoring(), Shuffling())))


def noisy_table(seed, classes, rows=80, holdout=0.25):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3))
    y = 2 * x[:, 0] + x[:, 1] + random.normal(size=rows)
    return table(
        x, np.digitize(y, [-1, 1][: classes - 1]) if classes else y, classes, None, holdout
    )


def error(answers, y):
    if answers.shape[1] > 1:
        return np.mean(answers.round(9).argmax(axis=1) != y)
    return np.mean((answers[:, 0] - y) ** 2)


@given(st.integers(0, 1000), st.sampled_from([0, 2, 3]), st.booleans())
def test_the_curve_is_the_error_of_each_smaller_forest(seed, classes, bootstrap):
    dataset = noisy_table(seed, classes)
    model = Forest(n_estimators=12, bootstrap=bootstrap, max_samples=0.8, min_samples_leaf=3)
    train, test = dataset.train, dataset.test
    trees = learner_for(model, dataset, seed).fit(TrainingSets.of(train), range(12), Stop())
    on_train, on_test, out = trees.each(train.x)[0], trees.each(test.x)[0], trees.draws() == 0
    curve = staged(dataset, model, seed)[Scoring].usual
    for size in (1, 2, 5, 12):
        votes = out[:size].sum(axis=0)
        totals = (on_train * out[..., None])[:size].sum(axis=0)[votes > 0]
        oob = error(totals / votes[votes > 0, None], train.y[votes > 0])
        assert curve.oob_error[size - 1] == pytest.approx(oob)
        assert curve.coverage[size - 1] == pytest.approx(np.mean(votes > 0))
        assert curve.train_error[size - 1] == pytest.approx(error(on_train[:size].mean(0), train.y))
        assert curve.test_error[size - 1] == pytest.approx(error(on_test[:size].mean(0), test.y))
    assert curve.one_member == pytest.approx(np.mean([error(one, test.y) for one in on_test]))


def test_one_tree_is_scored_only_on_rows_that_have_a_vote():
    dataset = table([*range(10), *range(100, 110)], [0] * 10 + [1] * 10, 2)
    curves = [staged(dataset, Forest(n_estimators=1), seed)[Scoring].usual for seed in range(100)]
    assert {curve.oob_error[0] for curve in curves} == {0}
    assert np.mean([curve.coverage[0] for curve in curves]) == pytest.approx(0.36, abs=0.025)


def test_with_every_row_in_every_tree_it_says_why_there_is_no_oob_error():
    found = staged(noisy_table(0, 0), Forest(bootstrap=False))[Scoring]
    curve = found.usual
    assert np.isnan(curve.oob_error).all() and np.isfinite(curve.test_error).all()
    assert "bootstrap off" in found.notes[0]


@pytest.mark.parametrize(
    "model",
    [
        Tree(),
        Forest(),
        Forest(voting="majority", criterion="entropy"),
        Bagging(bootstrap=False, max_samples=0.6),
        ExtraTrees(bootstrap=True),
        Boosting(subsample=0.5),
        Linear(bags=5),
    ],
)
def test_a_coin_flip_cannot_be_learned_even_from_many_levels(model):
    random = np.random.default_rng(0)
    x = np.column_stack([random.random(1600), random.integers(0, 300, 1600)])
    dataset = table(x, random.integers(0, 2, 1600), 2, {1: 300}, holdout=0.4)
    curve = Task().complete(StagedFit(dataset, model, 0, (Scoring(),)))[Scoring].usual
    for last in (curve.oob_error[-1], curve.test_error[-1]):
        assert np.isnan(last) or last == pytest.approx(0.5, abs=0.07)
    assert np.isfinite(curve.test_error[-1])


@pytest.mark.parametrize("seed", range(3))
def test_permutation_is_not_fooled_by_a_column_with_many_values(seed):
    random = np.random.default_rng(seed)
    signal = random.integers(0, 2, 200)
    y = np.where(random.permutation(200) < 50, 1 - signal, signal)
    found = staged(table(np.column_stack([signal, random.random(200)]), y, 2), Forest())[Shuffling]
    assert found.permutation.mean[0] > found.permutation.mean[1] + 0.05
    assert found.impurity[1] > found.impurity[0]
    assert (found.permutation.mean[1] < 0) == any("negative" in note for note in found.notes)


@pytest.mark.parametrize("model", [Bagging(), ExtraTrees(), Boosting(), Tree(), Linear()])
def test_shuffling_a_linear_term_costs_twice_its_variance(model):
    found = staged(noisy_table(1, 0, rows=4000), model)[Shuffling]
    assert found.permutation.mean == pytest.approx([8, 2, 0], rel=0.2, abs=0.25)
    assert (found.permutation.spread[:2] > 0).all()


def test_a_constant_target_has_no_importance():
    found = staged(table(np.arange(40), np.full(40, 1234.567)), Forest())[Shuffling]
    assert not found.impurity.any() and not found.permutation.mean.any()
    assert "never varies" in found.notes[0]


def test_more_trees_continue_from_earlier_work_to_the_same_bits():
    dataset, task, fresh = noisy_table(0, 0, rows=3000), Counting(), Counting()
    staged(dataset, Forest(n_estimators=40), task=task)
    task.blocks = 0
    continued = staged(dataset, Forest(n_estimators=50), task=task)
    whole = staged(dataset, Forest(n_estimators=50), task=fresh)
    assert task.blocks < fresh.blocks / 2
    assert continued[Scoring].usual.oob_error.tobytes() == whole[Scoring].usual.oob_error.tobytes()
    assert continued[Shuffling].numbers() == whole[Shuffling].numbers()


def test_sums_that_are_remembered_do_not_keep_the_data_alive():
    dataset, task = noisy_table(0, 0, rows=3000), Task()
    staged(dataset, Forest(n_estimators=40), task=task)
    done, sums = task.recall(StagedFit(dataset, Forest().resized(0), 0, (Scoring(), Shuffling())))
    assert done and footprint([dataset, sums]) > footprint(sums) + dataset.train.x.nbytes
