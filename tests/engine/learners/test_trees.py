"""What the grower does that scikit-learn does not, and the ways of reading its trees."""

import itertools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.data.dataset import TrainingSets
from engine.data.grid import Grid
from engine.errors import InputError
from engine.kernels.ordering import MISSING_RANK
from engine.kernels.records import LOW_LEVELS, UNCACHED_ROWS
from engine.learners import grown, rules
from engine.learners.presorting import presorted
from engine.learners.registry import learner_for
from engine.learners.sampling import bootstrap_draws
from engine.runtime.task import Cancelled, Stop
from engine.scene.models import Boosting, ExtraTrees, Forest, Tree
from tests.fitting import fitted, table

BLANK = np.nan
SEEDS = st.integers(0, 10_000)
LIMITS = st.fixed_dictionaries(
    {},
    optional={
        "max_depth": st.integers(1, 6),
        "min_samples_leaf": st.integers(1, 9),
        "max_leaf_nodes": st.integers(2, 30),
        "ccp_alpha": st.sampled_from([0.002, 0.02, 9.0]),
    },
)
MODELS = st.sampled_from(
    [
        Tree(),
        Forest(n_estimators=5),
        Forest(n_estimators=5, voting="majority", max_depth=3),
        ExtraTrees(n_estimators=5),
        Boosting(n_estimators=5, subsample=0.7),
    ]
)


def column(values):
    return np.array(values, float)[:, None]


def mixed_rows(seed, classes, rows=90):
    """Two numbers and a category, all with gaps."""
    random = np.random.default_rng(seed)
    x = np.column_stack([random.normal(size=(rows, 2)), random.integers(0, 7, rows)])
    y = x[:, 0] + x[:, 2] % 3 + random.normal(0, 0.5, rows)
    x[random.random(x.shape) < 0.1] = BLANK
    return x, (y.argsort().argsort() * classes // rows if classes else y)


def test_missing_values_share_a_leaf():
    x = column([BLANK, BLANK, 3, 4, 5, 6])
    assert fitted(Tree(), x, range(6)).total(x).ravel().tolist() == [0.5, 0.5, 2, 3, 4, 5]


@pytest.mark.parametrize("model", [Tree(), ExtraTrees(n_estimators=1)])
def test_being_missing_can_be_the_whole_split(model):
    x = column([0, 0, 0, BLANK, BLANK])
    trees = fitted(model, x, [0, 0, 0, 1, 1])
    assert len(trees.forest.splits) == 3
    assert trees.total(column([-5, 5, BLANK])).ravel().tolist() == [0, 0, 1]


@pytest.mark.parametrize("low", [20180131.0, 1e15, 1e-300, -1.7e308])
def test_the_closest_values_are_told_apart(low):
    x = column([low, np.nextafter(low, np.inf)])
    assert fitted(Tree(), x, [0, 1]).each(x).ravel().tolist() == [0, 1]


@pytest.mark.parametrize("model", [Tree(), Forest(n_estimators=3), Boosting(n_estimators=3)])
def test_a_constant_target_gives_one_leaf(model):
    trees = fitted(model, np.arange(30), np.full(30, 1234.567))
    assert len(trees.forest.splits) == len(trees.span)
    assert not trees.impurity_decrease().any()
    assert trees.each(column([3]))[0, 0, 0, 0] == 1234.567


@given(SEEDS, st.sampled_from([(1e-8, 0.0), (1e9, 0.0), (1.0, 1e7)]))
def test_the_targets_scale_does_not_change_the_tree(seed, change):
    random = np.random.default_rng(seed)
    x = random.random((300, 3))  # With few rows two features can tie, and rounding then decides.
    y = (x[:, 0] > 0.5) + 2.0 * (x[:, 1] > 0.7)
    plain, moved = (fitted(Tree(), x, target).forest for target in (y, y * change[0] + change[1]))
    assert plain.splits.tolist() == moved.splits.tolist()


@given(SEEDS, st.sampled_from([0, 2]))
def test_a_category_splits_into_the_best_of_all_sets(seed, classes):
    random = np.random.default_rng(seed)
    level = random.integers(0, 6, 60)
    y = random.normal(size=6)[level] + random.normal(size=60)
    y = (y > np.median(y)).astype(float) if classes else y
    x = np.where(level == 5, BLANK, level)

    def gain(chosen):
        left = np.isin(level, chosen)
        sides = [y[left], y[~left]]
        return 60 * y.var() - sum(len(side) * side.var() for side in sides if len(side))

    best = max(gain(chosen) for n in (1, 2, 3) for chosen in itertools.combinations(range(6), n))
    trees = fitted(Tree(max_depth=1), x, y, classes, levels={0: 5})
    assert trees.forest.nodes["gain"][0] == pytest.approx(best * (2 if classes else 1))
    left_over = ((trees.total(x[:, None])[0, :, -1] - y) ** 2).sum()
    assert 60 * y.var() - left_over == pytest.approx(best)


@given(SEEDS, st.integers(3, 7))
def test_a_category_with_a_level_for_each_row_leaves_no_better_split_untried(seed, rows):
    random = np.random.default_rng(seed)
    x, y = random.integers(0, 12, (rows, 4)).astype(float), random.normal(size=rows)

    def best_gain(columns):
        levels = dict.fromkeys(range(len(columns)), 12)
        return fitted(Tree(max_depth=1), x[:, columns], y, 0, levels, seed).forest.nodes["gain"][0]

    assert best_gain([0, 1, 2, 3]) == pytest.approx(max(best_gain([one]) for one in range(4)))


def test_many_classes_are_ordered_by_their_principal_component():
    level = np.arange(900) % 90
    y = np.array([0, 1, 0, 2, 0, 1])[level % 6]
    trees = fitted(Tree(max_depth=2), level, y, 3, levels={0: 90})
    assert (trees.total(column(level))[0].argmax(axis=1) == y).all()


@pytest.mark.parametrize("blanks", [0, 5])
@pytest.mark.parametrize("levels", [LOW_LEVELS - 1, LOW_LEVELS, LOW_LEVELS + 1, 64, 65, 130])
def test_every_level_finds_its_leaf_however_many_there_are(levels, blanks):
    random = np.random.default_rng(levels)
    level, number = np.arange(4 * levels) % levels, random.normal(0, 100, 4 * levels)
    x = np.column_stack([level, np.where(level < blanks, BLANK, number)])
    y = random.normal(size=levels)[level] + (x[:, 1] > 0)
    trees = fitted(Tree(), x, y, levels={0: levels})
    np.testing.assert_allclose(trees.total(x).ravel(), y)


@given(SEEDS, st.sampled_from([Tree, Forest, ExtraTrees]), st.sampled_from([0, 2, 3]), LIMITS)
def test_the_leaves_that_a_tree_notes_are_those_that_its_rows_reach(seed, kind, classes, limits):
    x, y = mixed_rows(seed, classes, 400)
    model = kind(**limits).resized(1)
    with (
        mock.patch.multiple(grown, _MANY_ROWS=1),
        mock.patch.multiple(rules, _SORTING_COST=seed % 4, _PARTING_COST=seed % 4),
    ):
        trees = fitted(model, x, y, classes, {2: 7}, seed)
    assert trees.in_bag_leaves is not None
    assert np.array_equal(trees.on_training(x), trees.each(x)[0])
    assert trees.compacted().in_bag_leaves is None  # It could outweigh a shallow tree.


@pytest.mark.parametrize("common", [0, 1])
def test_an_unseen_level_goes_to_the_larger_child(common):
    x = [common] * 7 + [1 - common] * 3
    trees = fitted(Tree(), x, x, levels={0: 3})
    assert trees.total(column([2, BLANK])).ravel().tolist() == [common, common]


def test_turning_the_target_over_turns_a_forest_on_categories_over():
    random = np.random.default_rng(0)
    x, y = random.integers(0, 20, (2400, 4)).astype(float), random.normal(size=400)
    levels, forest = dict.fromkeys(range(4), 20), Forest(n_estimators=200)
    up, down = (fitted(forest, x[:400], it, 0, levels).each(x[400:]).mean() for it in (y, -y))
    assert up == pytest.approx(-down, abs=0.02)


def test_between_children_of_one_size_an_unseen_level_goes_either_way():
    trees = fitted(Forest(n_estimators=400, bootstrap=False), [0, 1], [0, 1], levels={0: 3})
    assert trees.each(column([2])).mean() == pytest.approx(0.5, abs=0.08)


@given(SEEDS, MODELS, st.sampled_from([0, 2, 3]), st.sampled_from([(0,), (1, 0), (2,), (0, 2)]))
def test_painting_a_grid_equals_routing_its_points(seed, model, classes, features):
    x, y = mixed_rows(seed, classes)
    grid = Grid.over(table(x, y, classes, {2: 7}), features, reach=0.1)
    trees = fitted(model, x, y, classes, {2: 7}, seed)
    answers = trees.each(grid.points())
    np.testing.assert_allclose(trees.each(grid), answers, atol=1e-9)
    np.testing.assert_allclose(trees.total(grid), answers.sum(axis=1), atol=1e-9)
    np.testing.assert_allclose(trees.total(grid, True), (answers**2).sum(axis=1), atol=1e-9)


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (Forest(n_estimators=4), 1000),
        (ExtraTrees(n_estimators=4), 1000),
        (Forest(n_estimators=1, max_depth=10), UNCACHED_ROWS + 5),
    ],
)
def test_sorting_chosen_features_equals_keeping_all_in_order(model, rows, classes, monkeypatch):
    x, y = mixed_rows(1, classes, rows=rows)
    kept = fitted(model, x, y, classes, {2: 7})
    monkeypatch.setattr(rules, "_SORTING_COST", 0)
    monkeypatch.setattr(rules, "_PARTING_COST", 0)
    sorted_ = fitted(model, x, y, classes, {2: 7})
    assert kept.rules.keeps_order and not sorted_.rules.keeps_order
    np.testing.assert_allclose(sorted_.each(x), kept.each(x), atol=1e-12)


@given(SEEDS, st.sampled_from([0, 3]))
def test_a_full_tree_fits_its_own_rows(seed, classes):
    x, y = mixed_rows(seed, classes)
    x[:, 1] = np.arange(len(y))
    for model in (Tree(max_features=1), ExtraTrees(n_estimators=1)):
        answers = fitted(model, x, y, classes, {2: 7}, seed).total(x)[0]
        assert (answers.argmax(axis=1) if classes else answers[:, 0]) == pytest.approx(y)


def test_more_trees_or_depth_add_to_what_was_there():
    x, y = mixed_rows(0, 0)
    few, many = (fitted(Forest(n_estimators=count), x, y, 0, {2: 7}) for count in (3, 8))
    assert (few.each(x) == many.each(x)[:, :3]).all()
    stumps = fitted(Forest(n_estimators=8, max_depth=1), x, y, 0, {2: 7}).forest
    assert (
        stumps.nodes["gain"][stumps.roots] == many.forest.nodes["gain"][many.forest.roots]
    ).all()


def test_features_are_tried_evenly():
    x = np.random.default_rng(0).random((40, 4))
    trees = fitted(Forest(n_estimators=2000, max_features=1, max_depth=1), x, x[:, 0]).forest
    shares = np.bincount(trees.splits["feature"][trees.roots.ravel()]) / 2000
    assert shares == pytest.approx(0.25, abs=0.04)


@pytest.mark.parametrize(
    ("wanted", "count"), [("sqrt", 7), ("log2", 5), (1, 1), (1.0, 50), (0.3, 15), (None, 50)]
)
def test_max_features(wanted, count):
    dataset = table(np.zeros((2, 50)), [0, 1])
    assert rules.features_per_split(Forest(max_features=wanted), dataset) == count


def test_votes_are_whole_and_probabilities_are_not():
    x, y = mixed_rows(2, 3)
    votes = fitted(Forest(voting="majority", max_depth=2), x, y, 3, {2: 7}).total(x)
    shares = fitted(Forest(max_depth=2), x, y, 3, {2: 7}).total(x)
    assert (votes == votes.round()).all() and (votes.sum(axis=2) == 100).all()
    assert (shares != shares.round()).any()


@pytest.mark.parametrize("replace", [True, False])
def test_every_row_is_equally_likely_to_be_drawn(replace):
    draws = bootstrap_draws(0, range(1), range(4000), 10, 4, replace)[0]
    assert (draws.sum(axis=1) == 4).all()
    assert (draws > 0).mean(axis=0) == pytest.approx(1 - 0.9**4 if replace else 0.4, abs=0.03)


@pytest.mark.parametrize("model", [Forest(n_estimators=5), Boosting(n_estimators=5)])
def test_a_resample_may_lack_a_class(model):
    dataset = table(np.arange(10), [0] * 9 + [1], 2)
    sets = dataset.training_sets(range(50))
    (shares,) = learner_for(model, dataset, 0).predict(sets, Stop(), dataset.train.x)
    assert shares.sum(axis=2) == pytest.approx(1.0)
    assert shares[sets.y.max(axis=1) == 0, :, 1].max() < 1e-9


def test_a_criterion_for_the_other_task_is_refused():
    with pytest.raises(InputError, match=r"gini.*regression"):
        fitted(Tree(criterion="gini"), [0, 1], [0, 1])


def test_a_stopped_fit_gives_no_trees():
    dataset, stop = table(*mixed_rows(0, 0)), Stop()
    learner, sets = learner_for(Forest(), dataset, 0), TrainingSets.of(dataset.train)
    learner.fit(sets, range(1), stop)
    stop.set()
    with pytest.raises(Cancelled):
        learner.fit(sets, range(100), stop)


@pytest.mark.parametrize("features", [1, 3])
def test_fitting_leaves_the_rows_as_they_were(features):
    dataset = table(np.random.default_rng(0).random((20, features)), range(20))
    before = dataset.train.x.copy()
    learner_for(Forest(), dataset, 0).predict(TrainingSets.of(dataset.train), Stop(), before)
    assert (dataset.train.x == before).all()


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("model", [Forest(n_estimators=20), Boosting(n_estimators=20)])
def test_many_points_at_once_get_the_answers_that_a_few_at_a_time_do(model, classes):
    random = np.random.default_rng(0)
    y = random.integers(0, classes or 50, 40)
    trees = fitted(model, random.integers(0, 9, (40, 3)), y, classes)
    # Halves tie with each other, and lie exactly on thresholds.
    points = random.integers(-2, 20, (603, 3)) / 2
    apart = [trees.each(few) for few in np.split(points, 201)]
    assert (trees.each(points) == np.concatenate(apart, axis=2)).all()


def test_each_training_set_is_answered_at_its_own_points():
    random = np.random.default_rng(0)
    x, y, points = random.random((3, 30, 2)), random.random((3, 30)), random.random((3, 600, 2))
    learner = learner_for(Forest(n_estimators=20), table(x[0], y[0]), 0)
    trees = learner.fit(TrainingSets(x, y, range(3)), range(20), Stop())
    a_few_at_a_time = [trees.each(part) for part in np.split(points, 60, axis=1)]
    assert (trees.each(points) == np.concatenate(a_few_at_a_time, axis=2)).all()


def test_rows_are_ranked_by_value_and_then_by_row():
    x = np.array([[0.5, BLANK, -1, 0.5, BLANK, -1, 7], [5, 2, BLANK, 5, 2, 0, 5]]).T
    sets = TrainingSets(x[None], np.zeros((1, 7)), range(1))
    training, last = presorted(sets, np.array([False, True]), Stop()), MISSING_RANK
    assert training.ranks[0].tolist() == [[1, last, 0, 1, last, 0, 2], [5, 2, last, 5, 2, 0, 5]]
    assert (training.order[0] % 2**32 == x.T.argsort(kind="stable")).all()


@given(SEEDS, st.integers(1, 700), st.sampled_from([3, 300, 30_000]))
def test_values_that_differ_only_in_their_last_bits_are_ranked_apart(seed, rows, most_steps):
    random = np.random.default_rng(seed)
    x = random.choice([-1e300, -1.0, -0.0, 0.0, 0.1, 1.7e9, BLANK], (2, rows, 2))
    steps = random.integers(most_steps, size=x.shape)
    x = np.where(steps, x + steps * np.spacing(np.nan_to_num(x)), x)
    training = presorted(TrainingSets(x, x[..., 0], range(2)), np.zeros(2, bool), Stop())
    lines = x.transpose(0, 2, 1)
    assert (training.order % 2**32 == lines.argsort(kind="stable")).all()
    for line, ranks in zip(lines.reshape(4, rows), training.ranks.reshape(4, rows), strict=True):
        dense = np.unique(line, return_inverse=True)[1]
        assert (ranks == np.where(np.isnan(line), MISSING_RANK, dense)).all()
