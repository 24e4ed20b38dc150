"""What the tree panel says of one row, of missing values and of balanced classes."""

import itertools

import numpy as np
import pytest

from engine.data.load import load_dataset
from engine.errors import InputError
from engine.panels.tree_diagram.labels import text_width
from engine.plotting.theme import Look
from engine.runtime.outcome import finished
from engine.scene.edits import validated
from engine.scene.steps import at_step
from tests.engine.panels.test_anatomy import THEME, diagram, fitted, outcome_of, table, texts
from tests.fitting import numbers

FOREST = {"kind": "forest", "n_estimators": 40}


@pytest.fixture
def coins(tmp_path):
    """Labels that nothing predicts. The third row has none, and a quarter are held out."""
    random = np.random.default_rng(0)
    y = random.choice(["heads", "tails"], 80).astype(object)
    y[2] = None
    return table(tmp_path, x=random.normal(size=80), y=y) | {"holdout": 0.25}


def dataset_of(data):
    return load_dataset(validated({"data": data}).data, 0)


def answers_plot(outcome):
    return list(outcome.figure("tree", Look(THEME, 70, 40)).layout.plots())[-1]


def test_the_trees_that_trained_on_a_row_are_set_apart(coins):
    dataset, right = dataset_of(coins), []
    for index in range(12):
        label, row = dataset.classes[int(dataset.train.y[index])], int(dataset.row_numbers[index])
        outcome = outcome_of(coins, [FOREST, {"kind": "tree"}], tree={"row": row})
        forest, tree = outcome.report()["panels"]["tree"]
        in_bag, answers = np.array(forest["in_bag"]), np.array(forest["answers"])
        assert (in_bag == (fitted(outcome)[1].draws()[:, index] > 0)).all()
        assert (answers[in_bag] == label).all() and forest["prediction"] == label
        assert forest["oob_votes"][label] == (answers[~in_bag] == label).sum()
        assert sum(forest["oob_votes"].values()) == (~in_bag).sum()
        assert (tree["in_bag"], tree["oob_prediction"]) == ([True], None)
        right.append(forest["oob_prediction"] == label)
    assert 2 <= sum(right) <= 10

    plot = answers_plot(outcome)
    assert [name.rpartition(" (")[0] for _, name in plot.y.ticks] == [
        f"Forest, never saw it: {forest['oob_prediction']}",
        f"Forest, trained on it: {label}",
        f"Tree, trained on it: {label}",
    ]
    on_top = {spot.click["panels.tree.tree"] for spot in plot.spots if spot.extent[3] > 0}
    assert on_top == set(np.flatnonzero(~in_bag) + 1)


def test_the_oob_prediction_of_a_number_is_the_mean_of_the_trees_that_left_it_out():
    boosting = {"kind": "boosting", "subsample": 0.5, "n_estimators": 10}
    bagged = {"kind": "linear", "bags": 20}
    *averages, boosted = numbers("tree", {"samples": 30}, FOREST, bagged, boosting, row=7)
    for found in averages:
        unseen = np.array(found["answers"])[~np.array(found["in_bag"])]
        assert found["oob_prediction"] == pytest.approx(unseen.mean())
    assert all(boosted["in_bag"]) and boosted["oob_prediction"] is None


def test_a_held_out_row_goes_by_its_place_in_the_file_and_no_tree_saw_it(coins):
    dataset = dataset_of(coins)
    outcome = outcome_of(coins, [FOREST], tree={"row": int(dataset.row_numbers[-1])})
    [found] = outcome.report()["panels"]["tree"]
    choices = fitted(outcome)[1].each(dataset.test.x[-1:])[0, :, 0].argmax(axis=1)
    assert found["answers"] == [dataset.classes[choice] for choice in choices]
    assert found["in_bag"] is None
    assert f"row {dataset.row_numbers[-1]} (held out)" in answers_plot(outcome).subtitle


def test_a_row_that_is_not_there_is_an_error(coins):
    for data, row, cause in [
        (coins, 9999, "Row 9,999 cannot be followed: the last usable row is 80"),
        (coins, 3, "left out when the table was read"),
        ({"samples": 30}, 31, "only 30 training rows"),
    ]:
        with pytest.raises(InputError, match=cause) as caught:
            numbers("tree", data, FOREST, row=row)
        assert caught.value.key == "panels.tree.row"


def test_a_scene_of_format_1_still_follows_its_training_row(coins):
    steps = [{"caption": "a"}, {"caption": "b", "changes": {"panels.tree.row": 40}}]
    shared = {"format": 1, "data": coins, "models": [FOREST]}
    given = validated(shared | {"panels": {"tree": {"row": 40}}})
    stepped = at_step(validated(shared | {"panels": {"tree": {}}, "steps": steps}), 1)
    number = int(dataset_of(coins).row_numbers[39])
    assert number > 40
    for scene in (given, stepped):
        assert scene.data.split == "random"
        assert finished(scene).report()["panels"]["tree"] == numbers(
            "tree", coins, FOREST, row=number
        )


def test_a_branch_that_also_takes_missing_values_says_both(tmp_path):
    random = np.random.default_rng(0)
    first, age = np.repeat([0, 1], 100), random.uniform(0, 80, 200)
    y = 10 * first + (age < 40)
    age[(age < 40) & (np.arange(200) % 4 == 0)] = np.nan
    data = table(tmp_path, first=first, age=age, y=y) | {"task": "regression"}
    written = texts(diagram(outcome_of(data, [{"kind": "tree"}], tree={"answers": False})))
    assert [text for text in written if "missing" in text] == ["yes or missing"] * 2


def test_the_words_on_the_branches_keep_clear_of_each_other(tmp_path):
    random = np.random.default_rng(0)
    x = np.where(random.random((2, 300)) < 0.2, np.nan, random.integers(0, 9, (2, 300)))
    data = table(tmp_path, a=x[0], b=x[1], y=random.choice(["p", "q"], 300))
    plot = diagram(outcome_of(data, [{"kind": "tree"}], tree={}), 90, 50)
    words = [mark for mark in plot.marks if "or missing" in getattr(mark, "text", "")]
    words.sort(key=lambda word: (word.y, word.x))
    gaps = [right.x - left.x for left, right in itertools.pairwise(words) if left.y == right.y]
    assert len(gaps) > 3 and min(gaps) > 0.78 * text_width("no or missing")


@pytest.mark.parametrize("kind", ["tree", "bagging", "boosting"])
def test_a_balanced_tree_counts_its_real_rows_and_says_that_its_shares_are_not_theirs(kind):
    data = {"kind": "moons", "samples": 200, "class_share": 0.1}
    model = {"kind": kind, "class_weight": "balanced", "max_depth": 2}
    outcome = outcome_of(data, [model], tree={"answers": False})
    draws, y = fitted(outcome)[1].draws(), outcome.dataset.train.y
    upper, lower = np.bincount(y[slice(None) if draws is None else draws[0] > 0].astype(int))
    root = max(diagram(outcome).spots, key=lambda spot: spot.extent[3]).readout
    drawn = ", drawn 200 times in all" if kind == "bagging" else ""
    assert f"{upper + lower} rows{drawn}\nBy class: upper {upper}, lower {lower}\n" in root
    assert ("Balanced: " in root) == (kind != "boosting")
    assert ("balanced classes" in outcome.figure("tree", Look(THEME)).note) == (kind != "boosting")
