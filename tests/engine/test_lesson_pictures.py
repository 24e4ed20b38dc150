"""What a caption says of the fits on show, which no report holds, stays true under "New sample"."""

from typing import NamedTuple

import numpy as np
import pytest
from pytest import approx

from engine.data.load import load_dataset
from engine.learners.registry import learner_for
from engine.runtime.outcome import finished
from engine.runtime.task import Stop
from engine.scene.edits import changed
from engine.scene.lessons import load_lesson
from engine.scene.steps import at_step

SEEDS = range(20)


class Step(NamedTuple):
    scene: object
    dataset: object

    def sets(self, count=1):
        return self.dataset.training_sets(range(count))

    def members(self, model, count=1):
        learner = learner_for(self.scene.models[model], self.dataset, self.scene.seed)
        return learner.fit(self.sets(count), range(learner.size), Stop())

    def fits(self, model, x, count=1):
        """(training sets, points)."""
        learner = learner_for(self.scene.models[model], self.dataset, self.scene.seed)
        return learner.predict(self.sets(count), Stop(), x)[0][..., 0]

    def report(self, panel, changes):
        return finished(changed(self.scene, changes), [panel]).report()["panels"][panel]


def along(low, high):
    return np.linspace(low, high, 100)[:, None]


def each_tree_passes_through_its_points(step):
    sets = step.sets(3)
    return step.fits(0, sets.x, 3) == approx(sets.y)


def the_trees_tube_is_wider_and_the_lines_further_off(step):
    tree, line = step.report("tubes", {"panels.tubes.repeats": 300})
    return tree["variance"] > line["variance"] and line["bias2"] > 5 * tree["bias2"]


def the_average_is_calmer_than_its_trees(step):
    trees = step.members(0).each(along(0, 10))[0, ..., 0]
    jumps = (np.diff(trees) ** 2).sum(axis=1)
    return (
        len(np.unique(trees[:5], axis=0)) == 5
        and (np.diff(trees.mean(0)) ** 2).sum() < jumps.mean()
    )


def each_box_holds_one_dot_and_the_tiles_differ(step):
    trees = step.members(0, 9)
    is_leaf = trees.forest.splits["threshold"] == np.inf
    tiles = trees.total(step.sets().x[0])
    return (trees.forest.nodes["rows"][is_leaf] == 1).all() and len(np.unique(tiles, axis=0)) == 9


def variance_lies_on_the_flanks(step):
    flat, flank = (
        step.fits(0, along(*ends), 200).var(axis=0).mean() for ends in [(-5, -3), (2.5, 3)]
    )
    return flat < flank / 1000


def fits_are_level_past_the_data_and_wrong(step):
    fits = np.concatenate([step.fits(model, along(2, 4.8), 20) for model in (0, 1)])
    return np.ptp(fits, axis=1).max() < 1e-9 and fits.mean() > 1


def every_leaf_is_pure_and_the_last_are_small(step):
    forest = step.members(0).forest
    is_leaf = forest.splits["left"] == np.arange(len(forest.splits))
    return (forest.values[is_leaf].max(axis=1) == 1).all() and forest.nodes["rows"].min() <= 3


def the_dots_rise_far_more_steeply_than_the_curve(step):
    x, y = step.dataset.train.x, step.dataset.train.y
    line = np.hstack([along(-2, 2), np.zeros((100, 9))])
    curve = np.polyfit(line[:, 0], step.fits(1, line)[0], 1)[0]
    return np.polyfit(x[:, 0], y, 1)[0] > 4 * abs(curve)


def most_questions_are_about_distance(step):
    splits = step.members(0).forest.splits
    asked = splits["feature"][splits["left"] != np.arange(len(splits))]
    return (asked == step.dataset.feature_names.index("distance")).mean() > 0.5


def a_fraction_of_a_tree_is_added_to_the_mean(step):
    x, y = step.dataset.train.x, step.dataset.train.y
    first = step.members(0).part(range(1))
    sums, leaves = first.total(x)[0, :, 0], first.leaves(x)[0, :, 0]
    means = np.array([(y - y.mean())[leaves == leaf].mean() for leaf in leaves])
    return sums == approx(y.mean() + 0.1 * means)


def the_fit_spikes_towards_the_wildest_row(step):
    x, y = step.dataset.train.x, step.dataset.train.y
    truth = 3 * np.sin(x[:, 0]) + x[:, 0]
    wildest = abs(y - truth).argmax()
    return (step.fits(0, x)[0] - truth)[wildest] / (y - truth)[wildest] > 0.2


def the_leafs_rows_weigh_alike(step):
    tree = step.report("neighbours", {})[0]
    rows = np.array(list(tree["weights"]), int) - 1
    return tree["prediction"] == approx(step.dataset.train.y[rows].mean())


CLAIMS = [
    ("one-sample", 1, each_tree_passes_through_its_points),
    ("bias-variance", 1, the_trees_tube_is_wider_and_the_lines_further_off),
    ("bias-variance", 2, each_tree_passes_through_its_points),
    ("bootstrap", 4, the_average_is_calmer_than_its_trees),
    ("mosaic", 1, each_box_holds_one_dot_and_the_tiles_differ),
    ("two-bumps", 2, variance_lies_on_the_flanks),
    ("two-bumps", 5, fits_are_level_past_the_data_and_wrong),
    ("how-many-trees", 2, every_leaf_is_pure_and_the_last_are_small),
    ("decorrelation", 1, the_dots_rise_far_more_steeply_than_the_curve),
    ("taxi-fares", 1, most_questions_are_about_distance),
    ("boosting", 2, a_fraction_of_a_tree_is_added_to_the_mean),
    ("boosting-wins", 3, the_fit_spikes_towards_the_wildest_row),
    ("neighbours", 1, the_leafs_rows_weigh_alike),
]


@pytest.mark.parametrize(("lesson", "number", "claim"), CLAIMS)
def test_the_picture_is_as_described_for_every_seed(lesson, number, claim):
    view = at_step(load_lesson(lesson), number - 1)
    steps = [Step(changed(view, {"seed": it}), load_dataset(view.data, it)) for it in SEEDS]
    assert [seed for seed in SEEDS if not claim(steps[seed])] == []
