"""The grower against scikit-learn, given the same row weights."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.data.dataset import TrainingSets
from engine.learners import growing, presorting
from engine.learners.registry import learner_for
from engine.learners.rules import rules_for
from engine.learners.sampling import balance_of
from engine.runtime.task import Stop
from engine.scene.adapted_models import AdaBoost
from engine.scene.models import Bagging, Boosting, ExtraTrees, Forest, Tree
from tests.fitting import fitted, table

STOPPING_RULES = st.fixed_dictionaries(
    {},
    optional={
        "max_depth": st.integers(1, 6),
        "min_samples_split": st.integers(2, 20) | st.sampled_from([0.05, 0.3]),
        "min_samples_leaf": st.integers(1, 10) | st.sampled_from([0.04, 0.15]),
        "min_weight_fraction_leaf": st.sampled_from([0.02, 0.1, 0.25]),
        "max_leaf_nodes": st.integers(2, 12),
        "min_impurity_decrease": st.sampled_from([0.0011, 0.0107, 0.0503]),
        "ccp_alpha": st.sampled_from([0.0013, 0.0109, 0.0507]),
    },
)
CRITERIA = st.sampled_from(
    [("squared_error", 0), ("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 3)]
)
SPARSE_FITS = st.tuples(*map(st.sampled_from, ([Forest, ExtraTrees], [4, 30], [200, 1500])))
SEEDS = st.integers(0, 10_000)


def sample(seed, rows, features, classes, missing=0.0, levels=4096):
    """Inputs that float32 holds exactly, since scikit-learn rounds to it."""
    random = np.random.default_rng(seed)
    x = random.integers(0, levels, (rows, features)) / levels
    y = np.sin(5 * x[:, 0]) + x[:, -1] + random.normal(0, 0.4, rows)
    if classes:
        y = np.digitize(y, np.quantile(y, np.linspace(0, 1, classes + 1)[1:-1])).astype(float)
    x[random.random(x.shape) < missing] = np.nan
    return x, y


def reference(criterion, classes, x, y, weights, **rules):
    kind = DecisionTreeClassifier if classes else DecisionTreeRegressor
    tree = kind(criterion=criterion, **rules).fit(x, y, sample_weight=weights)
    return tree, tree.predict_proba if classes else lambda x: tree.predict(x)[:, None]


def node_gains(tree):
    weighted = tree.impurity * tree.weighted_n_node_samples
    gains = weighted - weighted[tree.children_left] - weighted[tree.children_right]
    return np.where(tree.children_left < 0, 0.0, gains)


def agree_until_a_tie(ours, theirs, x, weights, tolerance=1e-9):
    """Walk both trees together. Returns whether every split divided the rows in the same way."""
    forks, gains, alike = ours.splits, node_gains(theirs), True
    waiting = [(0, 0, np.flatnonzero(weights))]
    while waiting:
        node, twin, rows = waiting.pop()
        assert ours.nodes["rows"][node] == theirs.n_node_samples[twin] == len(rows)
        assert ours.values[node] == pytest.approx(theirs.value[twin, 0])
        assert ours.nodes["gain"][node] == pytest.approx(gains[twin], abs=tolerance)
        child = int(forks["left"][node])
        if child == node or theirs.children_left[twin] < 0:
            alike &= (child == node) == (theirs.children_left[twin] < 0)
            continue
        value, other = x[rows, forks["feature"][node]], x[rows, theirs.feature[twin]]
        left = np.where(
            np.isnan(value), ours.nodes["missing_left"][node], value <= forks["threshold"][node]
        )
        twin_left = np.where(
            np.isnan(other), theirs.missing_go_to_left[twin], other <= theirs.threshold[twin]
        ).astype(bool)
        twins = [theirs.children_left[twin], theirs.children_right[twin]]
        alike &= forks["feature"][node] == theirs.feature[twin] and (left == twin_left).all()
        if (left == twin_left).all() or (left != twin_left).all():
            twins = twins if left[0] == twin_left[0] else twins[::-1]
            waiting += [(child, twins[0], rows[left]), (child + 1, twins[1], rows[~left])]
    return alike


@given(SEEDS, CRITERIA, STOPPING_RULES, st.integers(1, 5), st.sampled_from([0.0, 0.0, 0.15]))
def test_each_split_gains_what_scikit_learns_does(seed, task, rules, features, missing):
    criterion, classes = task
    if classes and features > 1:
        # These two look ahead, so after a tie below a node they may rightly differ at the node.
        rules = {key: rules[key] for key in rules.keys() - {"max_leaf_nodes", "ccp_alpha"}}
    elif classes:
        rules.pop("max_leaf_nodes", None)
    x, y = sample(seed, 120, features, classes, missing)
    trees = fitted(Bagging(n_estimators=1, criterion=criterion, **rules), x, y, classes, seed=seed)
    weights = trees.draws()[0]
    theirs, predict = reference(criterion, classes, x, y, weights, **rules)

    if agree_until_a_tie(trees.forest, theirs.tree_, x, weights):
        unseen, _ = sample(seed + 1, 300, features, classes, missing)
        assert trees.total(unseen)[0] == pytest.approx(predict(unseen))


@given(SEEDS, st.sampled_from([0, 1, 2]), STOPPING_RULES, st.sampled_from([Bagging, Boosting]))
def test_the_kernel_for_plain_rules_grows_what_the_general_one_does(seed, classes, rules, kind):
    x, y = sample(seed, 90, 3, classes, levels=32)
    model = kind(n_estimators=3, max_features=2, **rules)
    quick = fitted(model, x, y, classes, seed=seed).forest
    with mock.patch.object(growing, "_fields_of", lambda rules: None):
        general = fitted(model, x, y, classes, seed=seed).forest
    assert np.array_equal(quick.splits, general.splits)
    assert np.array_equal(quick.values, general.values)


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize(("levels", "missing", "leaf"), [(4096, 0, 1), (30, 0, 70), (4096, 0.1, 9)])
def test_passing_over_stretches_of_a_long_line_loses_no_gain(classes, levels, missing, leaf):
    x, y = sample(7, 4000, 3, classes, missing, levels)
    rules = {"max_depth": 5, "min_samples_leaf": leaf}
    trees = fitted(Bagging(n_estimators=1, **rules), x, y, classes)
    weights, criterion = trees.draws()[0], "gini" if classes else "squared_error"
    theirs, _ = reference(criterion, classes, x, y, weights, **rules)
    agree_until_a_tie(trees.forest, theirs.tree_, x, weights, tolerance=1e-7)
    assert trees.forest.nodes["gain"].sum() == pytest.approx(node_gains(theirs.tree_).sum())


@given(SEEDS, STOPPING_RULES)
def test_with_no_ties_the_predictions_are_scikit_learns(seed, rules):
    x, y = sample(seed, 80, 1, 0)
    trees = fitted(Bagging(n_estimators=1, **rules), x, y, seed=seed)
    _, predict = reference("squared_error", 0, x, y, trees.draws()[0], **rules)
    unseen = np.arange(-100, 4200)[:, None] / 4096
    assert trees.total(unseen)[0] == pytest.approx(predict(unseen))


@pytest.mark.parametrize(("criterion", "classes"), [("gini", 2), ("gini", 3), ("entropy", 3)])
@pytest.mark.parametrize("rules", [{"max_leaf_nodes": 7}, {"ccp_alpha": 0.012, "max_depth": 4}])
def test_rules_that_look_ahead_match_on_classes(criterion, classes, rules):
    x, y = sample(3, 1500, 3, classes)
    trees = fitted(Bagging(n_estimators=1, criterion=criterion, **rules), x, y, classes)
    theirs, predict = reference(criterion, classes, x, y, trees.draws()[0], **rules)
    assert trees.total(x)[0] == pytest.approx(predict(x))
    gains = trees.impurity_decrease()[0]
    assert gains / gains.sum() == pytest.approx(theirs.feature_importances_)


@given(SEEDS, st.sampled_from([0, 3]))
def test_repeated_values_are_never_separated(seed, classes):
    x, y = sample(seed, 150, 3, classes, levels=4)
    _, predict = reference("gini" if classes else "squared_error", classes, x, y, None)
    assert fitted(Tree(), x, y, classes).total(x)[0] == pytest.approx(predict(x))


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("rate", [0.1, 0.6])
def test_boosting_agrees_stage_by_stage(classes, rate):
    x, y = sample(5, 400, 3, classes)
    settings = {"n_estimators": 25, "learning_rate": rate, "min_samples_leaf": 25}
    kind = GradientBoostingClassifier if classes else GradientBoostingRegressor
    theirs = kind(random_state=0, **settings).fit(x, y)
    staged = theirs.staged_decision_function(x) if classes else theirs.staged_predict(x)
    ours = fitted(Boosting(**settings), x, y, classes).each(x)[0].cumsum(axis=0)
    assert ours == pytest.approx(np.reshape(list(staged), ours.shape), abs=1e-7)


@given(SEEDS, CRITERIA, STOPPING_RULES, st.sampled_from([2, 4, 4096]), SPARSE_FITS)
def test_passing_over_sparse_features_changes_no_tree(seed, task, rules, levels, fit):
    (criterion, classes), (kind, tried, rows), random = task, fit, np.random.default_rng(seed)
    x, y = sample(seed, rows, 30, classes, levels=levels)
    x[:, 4:8] = random.integers(0, [2, 2, 2, 3], (rows, 4))
    x[random.random(x.shape) < random.random(30) ** 0.3] = 0
    x[:, ::3] = x[:, ::3].max(axis=0) - x[:, ::3]
    x[random.random(rows) < 0.1, 3:5] = np.nan
    # After a tie below a node, these two may rightly differ at the node.
    rules = {key: rules[key] for key in rules.keys() - {"max_leaf_nodes", "ccp_alpha"}}
    model = kind(n_estimators=2, max_features=tried, criterion=criterion, **rules)
    given = model, x, y, classes, {4: 2, 5: 2, 6: 2, 7: 3}, seed
    quick, sort = fitted(*given).forest, presorting._sort

    def as_if_dense(*arguments):
        training = sort(*arguments)
        return training._replace(tails=np.zeros_like(training.tails))

    with mock.patch.object(presorting, "_sort", as_if_dense):
        whole = fitted(*given).forest
    # Rounding may choose between two features that gain the same. The trees then go their own ways.
    count = min(len(quick.splits), len(whole.splits))
    parted = np.flatnonzero(quick.splits["feature"][:count] != whole.splits["feature"][:count])
    end = min(parted, default=count)
    assert quick.nodes["gain"][: end + 1] == pytest.approx(whole.nodes["gain"][: end + 1])
    np.testing.assert_array_equal(quick.splits["threshold"][:end], whole.splits["threshold"][:end])


def test_a_sets_trees_do_not_depend_on_the_sets_beside_it():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 600, 3)), random.normal(size=(2, 600))
    x[..., 0], x[1, 0, 1] = random.random((2, 600)) < 0.05, np.nan
    y += 5 * x[..., 0]
    learner = learner_for(Bagging(max_depth=1), table(x[1], y[1]), 0)
    both = TrainingSets(x, y, range(2))
    alone, beside = (learner.fit(it, range(100), Stop()) for it in (both.part(range(1)), both))
    values = alone.forest.values
    np.testing.assert_array_equal(values, beside.forest.values[: len(values)])


@given(
    st.sampled_from([Tree, Bagging, Forest, ExtraTrees, Boosting]),
    STOPPING_RULES,
    st.sampled_from([0, 2, 4]),
    st.sampled_from([0.0, 0.2]),
    st.sampled_from([None, {0: 60}]),
    SEEDS,
)
def test_a_few_points_get_the_answers_of_whole_trees(kind, rules, classes, missing, levels, seed):
    x, y = sample(seed, 258, 3, classes, missing, levels=60)
    x = np.round(60 * x)
    sets = TrainingSets.of((dataset := table(x[8:], y[8:], classes, levels)).train)
    size = {} if kind is Tree else {"n_estimators": 4}
    learner, probes = learner_for(kind(**rules, **size), dataset, seed), x[: 1 + seed % 8]
    whole = learner.answer(learner.all_members(sets, Stop()), probes)
    assert np.array_equal(learner.predict(sets, Stop(), probes), whole)


def test_a_few_points_need_only_their_own_branches_but_adaboost_needs_every_row():
    x, y = sample(0, 400, 3, 2)
    dataset = table(x, y, 2)
    sets, rules = TrainingSets.of(dataset.train), rules_for(Tree(), dataset, 400)
    training = presorting.presorted(sets, np.zeros(3, bool), Stop())
    given = training, balance_of(Tree(), dataset, sets.y), rules, np.zeros((1, 1), np.uint64)
    whole, paths = (growing.grow(*given, Stop(), None, None, at) for at in (None, x[:2]))
    assert len(paths.splits) < len(whole.splits) / 3
    booster = learner_for(AdaBoost(max_depth=3), dataset, 0)
    few, many = (booster.predict(sets, Stop(), points)[0] for points in (x[:2], x))
    assert np.allclose(few, many[:, :2])
