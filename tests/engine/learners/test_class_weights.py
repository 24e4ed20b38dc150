"""Balanced classes against scikit-learn's."""

import importlib.util

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.utils import compute_sample_weight

from engine.data.dataset import TrainingSets
from engine.data.load import load_dataset
from engine.learners.class_weights import balanced_weights
from engine.learners.registry import learner_for
from engine.runtime.outcome import finished
from engine.runtime.task import Stop
from engine.scene.adapted_models import OptionalBooster, SklearnForest
from engine.scene.data.named import Blobs
from engine.scene.edits import validated
from engine.scene.kinds import MODEL_KINDS
from engine.scene.models import Bagging, Boosting, ExtraTrees, Forest, Tree
from tests.engine.learners.test_grower import (
    SEEDS,
    STOPPING_RULES,
    agree_until_a_tie,
    reference,
    sample,
)
from tests.fitting import fitted, table

BALANCED = {"class_weight": "balanced"}
CRITERIA = [("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 3)]
WEIGHTED_KINDS = [kind for kind in MODEL_KINDS.values() if "class_weight" in kind.model_fields]


def lopsided(seed, rows, features, classes, missing=0.0):
    x, y = sample(seed, rows, features, 0, missing)
    cuts = np.quantile(y, [0.53, 0.81, 0.93][1 - classes :])
    return x, np.digitize(y, cuts).astype(float)


def predicted(model, dataset, x):
    return learner_for(model, dataset, 0).predict(TrainingSets.of(dataset.train), Stop(), x)[0][0]


def test_weights_are_scikit_learns_in_every_set_whatever_classes_it_lacks():
    y = np.array([[0, 0, 0, 1, 2, 2], [2, 2, 2, 2, 2, 0], [1] * 6], float)
    expected = [compute_sample_weight("balanced", labels) for labels in y]
    assert balanced_weights(y) == pytest.approx(np.array(expected))


@given(SEEDS, st.sampled_from(CRITERIA), STOPPING_RULES, st.sampled_from([0.0, 0.15]))
def test_each_weighted_split_gains_what_scikit_learns_does(seed, task, rules, missing):
    criterion, classes = task
    # These look ahead, so after a tie they may rightly differ.
    rules = {key: rules[key] for key in rules.keys() - {"max_leaf_nodes", "ccp_alpha"}}
    if "min_weight_fraction_leaf" in rules:
        rules["min_weight_fraction_leaf"] += 0.00013  # Or rounding decides for a whole class.
    x, y = lopsided(seed, 120, 3, classes, missing)
    model = Bagging(n_estimators=1, bootstrap=False, max_samples=0.8, criterion=criterion)
    trees = fitted(model.model_copy(update=rules | BALANCED), x, y, classes, seed=seed)
    drawn = trees.draws()[0]
    theirs, _ = reference(criterion, classes, x, y, drawn, **rules, **BALANCED)
    # Our weights are scaled to add up to the draws.
    scale = drawn.sum() / theirs.tree_.weighted_n_node_samples[0]
    theirs, predict = reference(criterion, classes, x, y, scale * drawn, **rules, **BALANCED)
    if agree_until_a_tie(trees.forest, theirs.tree_, x, drawn, tolerance=1e-5):
        assert trees.total(x[drawn > 0])[0] == pytest.approx(predict(x[drawn > 0]))


@pytest.mark.parametrize(("criterion", "classes"), CRITERIA)
@pytest.mark.parametrize("rules", [{"max_leaf_nodes": 7}, {"ccp_alpha": 0.012, "max_depth": 4}])
def test_a_balanced_tree_is_scikit_learns(criterion, classes, rules):
    x, y = lopsided(3, 1500, 3, classes, missing=0.05)
    trees = fitted(Tree(criterion=criterion, **rules, **BALANCED), x, y, classes)
    theirs, predict = reference(criterion, classes, x, y, None, **rules, **BALANCED)
    assert trees.total(x)[0] == pytest.approx(predict(x))
    gains = theirs.tree_.compute_feature_importances(normalize=False)
    assert trees.impurity_decrease()[0] == pytest.approx(gains)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("classes", [2, 3])
def test_categories_split_as_if_the_rare_rows_were_repeated(criterion, classes):
    random = np.random.default_rng(1)
    y = np.repeat(np.arange(classes), [600, 120, 40][-classes:])
    x = np.floor(random.normal(4 + y, 2.5)) * 5 % 9
    x[::11] = np.nan
    times = len(y[y == 0]) // np.bincount(y)[y]
    model, levels = Tree(max_depth=2, criterion=criterion), np.r_[np.arange(9.0), np.nan][:, None]
    repeated = fitted(model, x.repeat(times), y.repeat(times), classes, {0: 9})
    weighted = fitted(model.model_copy(update=BALANCED), x, y, classes, {0: 9})
    assert weighted.total(levels) == pytest.approx(repeated.total(levels))


@pytest.mark.parametrize("classes", [2, 3])
def test_balanced_boosting_agrees_stage_by_stage(classes):
    x, y = lopsided(5, 400, 1, classes)  # Two features could tie.
    settings = {"n_estimators": 15, "learning_rate": 0.3, "min_samples_leaf": 40, "max_depth": 2}
    theirs = GradientBoostingClassifier(random_state=0, **settings)
    staged = theirs.fit(x, y, compute_sample_weight("balanced", y)).staged_decision_function(x)
    ours = fitted(Boosting(**settings, **BALANCED), x, y, classes).each(x)[0].cumsum(axis=0)
    assert ours == pytest.approx(np.reshape(list(staged), ours.shape), abs=1e-5)


def test_a_bootstrap_draws_by_weight_and_its_trees_count_the_draws_alike():
    x, y = lopsided(2, 200, 1, 3)
    ours = fitted(Bagging(n_estimators=200, max_depth=2, **BALANCED), x, y, 3)
    theirs = fitted(SklearnForest(n_estimators=200, max_depth=1, **BALANCED), x, y, 3)
    weights = compute_sample_weight("balanced", y)
    for draws in (ours.draws(), theirs.draws()):
        assert (abs(draws.mean(axis=0) - weights) < 4.5 * np.sqrt(weights / 200)).all()
    _, predict = reference("gini", 3, x, y, ours.draws()[0], max_depth=2)
    assert ours.each(x)[0, 0] == pytest.approx(predict(x))


@pytest.mark.parametrize(
    ("kind", "twin"), [(Forest, RandomForestClassifier), (ExtraTrees, ExtraTreesClassifier)]
)
def test_balanced_forests_predict_as_scikit_learns(kind, twin):
    (x, y), (unseen, _) = lopsided(4, 400, 4, 2), lopsided(5, 400, 4, 2)
    settings = {"n_estimators": 150, "min_samples_leaf": 3, **BALANCED}
    ours = predicted(kind(**settings), table(x, y, 2), unseen)
    theirs = twin(random_state=0, **settings).fit(x, y).predict_proba(unseen)
    assert abs(ours - theirs).mean() < 0.03
    assert ours.mean(axis=0) == pytest.approx(theirs.mean(axis=0), abs=0.01)


@pytest.mark.parametrize("kind", WEIGHTED_KINDS, ids=lambda kind: kind().kind)
def test_every_tree_model_finds_more_of_a_rare_class_when_balanced(kind):
    if issubclass(kind, OptionalBooster) and not importlib.util.find_spec(kind().kind):
        pytest.skip(f"{kind.title} is optional")
    data = load_dataset(Blobs(classes=2, noise=1.0, samples=1000, class_share=0.03), 0)
    small = {"n_estimators": 10, "max_depth": 2, "num_leaves": 4}
    small = {name: small[name] for name in small.keys() & kind.model_fields}
    rare = data.test.x[data.test.y == 1]
    plain, balanced = (
        predicted(kind(**small, **more), data, rare).argmax(axis=1).mean()
        for more in ({}, BALANCED)
    )
    assert plain < 0.3 and balanced > 0.5


def test_numbers_take_no_notice_of_class_weight():
    x, y = sample(0, 50, 2, 0)
    plain, weighted = (fitted(Forest(n_estimators=3, **more), x, y) for more in ({}, BALANCED))
    assert (plain.total(x) == weighted.total(x)).all()


@pytest.mark.parametrize("kind", ["forest", "sklearn_forest"])
def test_no_oob_error_is_given_that_would_pass_over_the_rare_class(kind):
    data = {"kind": "moons", "samples": 400, "class_share": 0.03}
    model = {"kind": kind, "n_estimators": 10, **BALANCED}
    models = [model, model | {"max_samples": 20}]
    report = finished(validated({"data": data, "models": models, "panels": {"oob": {}}})).report()
    usual, small = report["panels"]["oob"]
    assert set(usual["oob_error"]) == {None}
    assert 'seldom leave out a row of "lower"' in " ".join(report["notes"])
    assert small["oob_error"][-1] > 0
