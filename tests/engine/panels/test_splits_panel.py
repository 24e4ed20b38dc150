"""The splits panel's numbers are the grower's, and scikit-learn's."""

import numpy as np
import pytest
from pytest import approx
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.plotting.marks import Line, Text
from engine.plotting.theme import Look, load_theme
from engine.runtime.cache import content_key
from engine.runtime.outcome import finished
from engine.runtime.panel import Instance, panel_of_kind
from engine.scene.edits import changed, validated
from engine.scene.lessons import load_lesson
from engine.scene.steps import at_step
from tests.trying import pasted, untidy

LOOK = Look(load_theme(), 90, 45)
DIABETES = {"kind": "table", "bundled": "diabetes", "holdout": 0}


def outcome_of(data, model, **settings):
    return finished(validated({"data": data, "models": [model], "panels": {"splits": settings}}))


def found_in(outcome):
    return outcome.numbers["splits"].models[0].result


def plots_of(outcome):
    return {plot.key: plot for plot in outcome.figure("splits", LOOK).layout.plots()}


def test_the_root_of_diabetes_has_the_reference_gains():
    [entry] = outcome_of(DIABETES, {"kind": "tree"}).report()["panels"]["splits"]
    s5, bmi = entry["features"]["s5"], entry["features"]["bmi"]
    assert (entry["chosen"], entry["impurity"]) == ("s5", approx(5929.88, abs=0.01))
    assert (s5["threshold"], bmi["threshold"]) == approx((4.6001, 27.25), abs=1e-4)
    assert (s5["gain"], bmi["gain"]) == approx((1728.8, 1650.7), abs=0.05)


@pytest.mark.parametrize(
    ("table", "criterion"),
    [
        ("diabetes", "squared_error"),
        ("wine", "gini"),
        ("wine", "entropy"),
        ("breast_cancer", "gini"),
    ],
)
def test_each_features_best_cut_is_that_of_scikit_learns_stump(table, criterion):
    model = {"kind": "tree", "criterion": criterion, "min_samples_leaf": 20}
    outcome = outcome_of(DIABETES | {"bundled": table}, model)
    found, train = found_in(outcome), outcome.dataset.train
    kind = DecisionTreeClassifier if outcome.dataset.classes else DecisionTreeRegressor
    for values, offer in zip(train.x.T, found.offers, strict=True):
        stump = kind(criterion=criterion, max_depth=1, min_samples_leaf=20)
        tree = stump.fit(values[:, None], train.y).tree_
        shares = tree.weighted_n_node_samples / len(values)
        assert found.impurity == approx(tree.impurity[0])
        assert offer.gain == approx(tree.impurity[0] - shares[1:] @ tree.impurity[1:])


MODELS = [
    {"kind": "tree"},
    {"kind": "tree", "max_leaf_nodes": 6, "class_weight": "balanced"},
    {"kind": "forest", "n_estimators": 3, "max_features": 1, "class_weight": "balanced"},
    {"kind": "forest", "n_estimators": 3, "max_features": 2, "min_samples_leaf": 2},
    {"kind": "extra_trees", "n_estimators": 3, "max_features": 2},
    {"kind": "boosting", "n_estimators": 3, "subsample": 0.8, "max_features": 1},
    {"kind": "boosting", "n_estimators": 1, "class_weight": "balanced"},
    {"kind": "boosting", "n_estimators": 3, "loss": "huber"},
    {"kind": "boosting", "n_estimators": 3, "loss": "absolute_error", "learning_rate": 1},
]


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("target", ["price", "sold", "grade"])
def test_the_best_of_the_tried_cuts_is_the_trees_at_every_node(model, target):
    if target == "grade" and model["kind"] == "forest":
        model = model | {"criterion": "entropy"}
    first = outcome_of(untidy(target), model, tree=3)
    splits, root_weight = found_in(first).so_far.splits, found_in(first).rows["weight"].sum()
    assert splits > 2
    for node in range(1, splits + 3):
        outcome = finished(changed(first.scene, {"panels.splits.node": node}))
        found, plots = found_in(outcome), plots_of(outcome)
        grown = found.so_far.outline.nodes[found.so_far.outline.leaf]
        assert (len(found.values), found.impurity) == (grown.rows, approx(grown.impurity))
        assert (found.chosen is None) == (node > splits)
        if found.chosen is None:
            continue
        offer, share = (
            found.offers[found.chosen],
            found.rows["weight"][found.cuts.rows].sum() / root_weight,
        )
        assert offer.tried
        assert offer.gain * share == approx(grown.gain, rel=1e-5, abs=1e-12)
        assert offer.gain == approx(np.nanmax([it.gain for it in found.offers if it.tried]))
        if grown.question.levels is None and len(found.values) > 2:
            assert offer.threshold == approx(grown.question.threshold)
        assert "the tree's" in plots["gain"].subtitle or not offer.gain
        children = [found.so_far.outline.nodes[found.so_far.outline.leaf + turn] for turn in "yn"]
        sides = [mark.text for mark in plots["rows"].marks if isinstance(mark, Text)][:2]
        assert sorted(int(text.split()[0]) for text in sides) == sorted(it.rows for it in children)


@pytest.mark.parametrize("table", ["wine", "breast_cancer", "diabetes"])
@pytest.mark.parametrize("tree", [1, 2, 30])
def test_adaboosts_tree_takes_the_best_cut_under_its_rows_weights(table, tree):
    model = {"kind": "adaboost", "n_estimators": 30, "class_weight": "balanced"}
    outcome = outcome_of(DIABETES | {"bundled": table}, model, tree=tree)
    found = found_in(outcome)
    root = found.so_far.outline.nodes[""]
    assert max(offer.gain for offer in found.offers) == approx(root.gain, rel=1e-5)
    assert found.offers[found.chosen].gain == approx(root.gain, rel=1e-5)
    assert root.value.sum() == approx(1) or table == "diabetes"
    assert plots_of(outcome)["gain"].subtitle.endswith(", the tree's")


def test_a_round_that_adaboost_never_reached_is_explained():
    data = {"formula": "x", "noise": 0, "task": "classification"}
    notes = outcome_of(data, {"kind": "adaboost"}, tree=5).report()["notes"]
    assert any("stopped before tree 5" in note for note in notes)


def test_max_features_hides_other_features_at_each_node():
    model = {"kind": "forest", "n_estimators": 1, "max_features": 3}
    offers = [found_in(outcome_of(DIABETES, model, node=node)).offers for node in range(1, 5)]
    tried = {tuple(offer.tried for offer in at_node) for at_node in offers}
    assert [sum(flags) for flags in tried] == [3] * 4


def test_a_threshold_of_ones_own_gains_what_the_curve_says_and_refits_nothing():
    outcome = outcome_of(DIABETES, {"kind": "tree"}, feature="bmi", threshold=30.05)
    x, y = outcome.dataset.train.x[:, 2], outcome.dataset.train.y
    after = sum(side.sum() * y[side].var() for side in (x <= 30.05, x > 30.05)) / len(y)
    assert np.fmax(*found_in(outcome).cuts.gains)[(x <= 30.05).sum()] == approx(y.var() - after)
    plot = plots_of(outcome)["gain"]
    assert f"→ {after:,.0f}: gain {y.var() - after:,.0f}" in plot.subtitle

    def study(scene):
        panel = Instance("splits", scene.panels["splits"], scene, outcome.dataset)
        return content_key(panel_of_kind("splits").study(panel, scene.models[0]))

    assert study(changed(outcome.scene, plot.handles[0].move(25.0, 0.0))) == study(outcome.scene)


def test_each_step_adds_one_cell_and_one_question():
    for node in (1, 2, 5):
        so_far = found_in(
            outcome_of({"kind": "moons", "samples": 200}, {"kind": "tree"}, node=node)
        ).so_far
        assert len(so_far.cells) == node + 1
        assert sum(bool(it.question) for it in so_far.outline.nodes.values()) == node


def test_the_tree_diagram_gives_each_nodes_impurity():
    scene = {"data": DIABETES, "models": [{"kind": "tree", "max_depth": 1}], "panels": {"tree": {}}}
    plot = next(finished(validated(scene)).figure("tree", LOOK).layout.plots())
    texts = {mark.text for mark in plot.marks if isinstance(mark, Text)}
    assert {"variance 5,930", "variance 3,241", "variance 5,136"} <= texts


@pytest.mark.parametrize("seed", range(20))
def test_the_lessons_captions_hold_on_any_sample(seed):
    def step(number, changes=None):
        scene = at_step(load_lesson("how-a-tree-grows"), number - 1)
        return found_in(finished(changed(scene, {"seed": seed} | (changes or {}))))

    first = step(1)
    assert first.offers[0].gain == np.nanmax(first.cuts.gains)
    assert step(2).so_far.splits == len(first.values) - 1
    impurities = [node.impurity for node in step(3).so_far.outline.nodes.values()]
    assert 0 <= min(impurities) < max(impurities) <= 0.5
    runner_up, winner = np.argsort([offer.gain for offer in step(4).offers])[-2:]
    assert (runner_up, winner) == (2, 8)
    forest = step(5)
    gains = [offer.gain for offer in forest.offers if offer.tried]
    assert (len(gains), max(gains)) == (3, forest.offers[forest.chosen].gain)
    chequered = step(7)
    assert max(offer.gain for offer in chequered.offers) < 0.05 * chequered.impurity


def test_a_low_panel_gives_the_rows_its_height_and_still_tells_the_cut():
    figure = outcome_of(DIABETES, {"kind": "tree"}).figure("splits", Look(LOOK.theme, 40, 18))
    rows, features = figure.layout.plots()
    assert (rows.x.label, features.key) == ("s5", "features")
    assert rows.subtitle == "s5 ≤ 4.6: gain 1,729"
    assert rows.handles


def test_missing_rows_that_go_left_get_the_left_sides_mean():
    x = np.where(np.arange(90) % 3, np.arange(90.0), np.nan)
    plot = plots_of(outcome_of(pasted("y", 0, x=x, y=9.5 * (x > 45)), {"kind": "tree"}))["rows"]
    at = plot.rows.x.max()
    levels = [it for it in plot.marks if isinstance(it, Line) and it.x[0] < at < it.x[1]]
    assert [it.y[0] for it in levels] == [0]
