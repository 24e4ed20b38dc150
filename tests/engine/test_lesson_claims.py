"""What the lessons' captions say holds in their numbers. Reference values are scikit-learn's."""

import numpy as np
import pytest
from pytest import approx

from engine.runtime.outcome import finished
from engine.scene.edits import changed
from engine.scene.lessons import load_lesson
from engine.scene.steps import at_step
from engine.sources import opening_scene


def report(name, step, changes=None):
    return finished(changed(at_step(load_lesson(name), step - 1), changes or {})).report()


def shown(name, step, panel, changes=None):
    return report(name, step, changes)["panels"][panel]


def falls(values):
    return bool((np.diff(values) < 0).all())


@pytest.mark.parametrize(
    ("name", "step", "model", "bias2", "variance"),
    [
        ("bias-variance", 1, 0, (0.287, 0.006), (2.52, 0.035)),
        ("bias-variance", 1, 1, (3.98, 0.01), (1.33, 0.06)),
        ("tree-vs-forest", 1, 1, (0.628, 0.017), (1.63, 0.055)),
        ("tree-vs-forest", 5, 2, (0.45, 0.02), (1.42, 0.05)),
        ("mosaic", 1, 0, (2.30, 0.04), (6.08, 0.08)),
        ("mosaic", 1, 1, (3.17, 0.025), (1.88, 0.03)),
        ("mosaic", 1, 2, (3.65, 0.03), (1.52, 0.02)),
        ("two-bumps", 1, 0, (0.0001, 0.000125), (0.0146, 0.000125)),
        ("two-bumps", 1, 1, (0.0004, 0.000125), (0.0089, 0.000125)),
    ],
)
def test_bias_and_variance_are_within_four_spreads_of_the_reference(
    name, step, model, bias2, variance
):
    entries = shown(name, step, "mosaic" if name == "mosaic" else "tubes")
    assert entries[model]["bias2"] == approx(bias2[0], abs=4 * bias2[1])
    assert entries[model]["variance"] == approx(variance[0], abs=4 * variance[1])


def test_more_data_cures_neither_a_lines_bias_nor_a_trees_variance():
    tree, line = shown("bias-variance", 5, "tubes")
    assert (tree["bias2"], tree["variance"]) == approx((0, 1), abs=0.1)
    assert (line["bias2"], line["variance"]) == approx((3.98, 0), abs=0.1)
    tree, line = shown("bias-variance", 3, "dartboard")
    assert np.sum(tree["variance"]) > 2 * np.sum(line["variance"])
    assert np.sum(line["bias2"]) > 10 * np.sum(tree["bias2"])


@pytest.mark.parametrize(("step", "variance"), [(1, 0.01), (2, 1), (3, 0.3)])
def test_averaging_leaves_what_is_shared(step, variance):
    (mean,) = shown("averaging", step, "averaging")
    assert mean["ensemble_variance"] == approx(variance, rel=0.04)


def test_bootstrap_samples_repeat_rows_and_hold_63_per_cent():
    (few,), (ten,), (many,) = (shown("bootstrap", step, "bootstrap") for step in (1, 2, 3))
    assert (few["rows"], few["draws"], len(few["share_in_bag"])) == (10, 4, 5)
    assert min(few["share_in_bag"]) < 0.4
    assert ten["mean_share"] == approx(2 / 3, abs=0.04)
    assert many["mean_share"] == approx(0.632, abs=0.004)


def test_resampling_adds_bias_and_averaging_removes_none():
    tree, bagged = shown("tree-vs-forest", 2, "tubes")
    assert bagged["bias2"] > 1.8 * tree["bias2"]
    assert bagged["error"] < tree["error"]
    for name, step in [("tree-vs-forest", 3), ("smoothing", 2)]:
        one, many = shown(name, step, "tubes")
        assert many["bias2"] == approx(one["bias2"], rel=0.1)
        assert many["variance"] < one["variance"] / 2


def test_a_line_gains_nothing_from_bagging():
    line, bagged = shown("tree-vs-forest", 4, "tubes")
    assert 0.99 < bagged["error"] / line["error"] < 1.1


def test_a_tree_varies_without_noise():
    tree, _ = shown("two-bumps", 2, "tubes")
    assert tree["noise"] == 0
    assert tree["variance"] > 0.003


def test_depth_sets_flexibility_and_trees_do_not():
    shallow, deep = shown("smoothing", 3, "tubes")
    assert shallow["bias2"] > 10 * abs(deep["bias2"])
    assert deep["variance"] > 2 * shallow["variance"]
    _, bagged = shown("smoothing", 4, "tradeoff")
    assert falls(bagged["error"])
    assert np.ptp(bagged["bias2"]) < 0.0005


def test_the_holiday_forest_beats_the_tree_and_its_dip_is_noise():
    runs = [shown("how-many-trees", 1, "oob", {"seed": seed}) for seed in range(10, 22)]
    gains = [tree["test_error"][-1] - forest["test_error"][-1] for tree, forest in runs]
    assert min(gains[0], np.mean(gains)) > 0.02
    dips = [10 + np.argmin(forest["oob_error"][10:]) for _, forest in runs]
    assert np.ptp(dips) > 50
    _, forest = shown("how-many-trees", 6, "oob")
    assert forest["oob_error"][dips[0]] < forest["oob_error"][-1] - 0.05
    assert forest["test_error"][dips[0]] >= forest["test_error"][-1]
    gini, entropy = shown("how-many-trees", 3, "oob")
    assert gini["test_error"][-1] == approx(entropy["test_error"][-1], abs=0.02)


def test_a_tuned_oob_error_flatters_as_shown_and_on_average():
    """Over 200 seeds the gap is 0.15 ± 0.07, so about one in 50 has it the other way round."""
    changes = [{}, *({"seed": seed} for seed in range(20))]
    runs = [shown("how-many-trees", 7, "tuning", change)[1] for change in changes]
    own, *gaps = (run["best_test_error"] - run["best_validation_error"] for run in runs)
    assert own > 0.1
    assert np.mean(gaps) > 0.1
    assert np.mean(np.array(gaps) > 0) >= 0.9


def test_hiding_features_decorrelates_trees():
    (sweep,) = shown("decorrelation", 5, "tradeoff", {"panels.tradeoff.repeats": 25})
    assert sweep["rho"] == approx([0.017, 0.032, 0.050, 0.063], rel=0.25)
    assert falls(sweep["variance"][::-1])
    assert falls(sweep["bias2"])
    bagged, forest = shown("decorrelation", 4, "tree")
    assert bagged["first_splits"]["x1"] > 0.95
    assert forest["first_splits"]["x1"] == approx(0.3, abs=0.1)


def test_a_forest_beats_bagging_on_correlated_features_by_the_reference_margin():
    bagged, forest = shown("decorrelation", 2, "tubes")
    assert bagged["error"] == approx(6.5, abs=4 * 0.13)
    assert forest["error"] == approx(5.15, abs=4 * 0.12)


@pytest.mark.parametrize("seed", range(20))
def test_the_forest_wins_by_its_lower_floor_whatever_the_sample(seed):
    bagged, forest = shown("decorrelation", 2, "tubes", {"seed": seed, "panels.tubes.repeats": 40})
    assert forest["error"] < bagged["error"]
    assert forest["variance"] < 0.6 * bagged["variance"]
    assert forest["bias2"] == approx(bagged["bias2"], rel=0.2)
    fewer = {"seed": seed, "panels.averaging.repeats": 12}
    bagged, forest = shown("decorrelation", 3, "averaging", fewer)
    assert forest["member_variance"] > bagged["member_variance"]
    assert forest["rho"] < bagged["rho"]
    assert forest["floor"] < bagged["floor"]


def test_the_square_root_is_not_always_best():
    (sweep,) = shown("decorrelation", 6, "tradeoff", {"panels.tradeoff.repeats": 10})
    assert sweep["values"][2] == 5
    assert sweep["best_error"] < 0.75 * sweep["error"][2]


def test_test_error_makes_a_u_where_training_error_only_falls():
    (depths,) = shown("complexity", 2, "tradeoff")
    assert falls(depths["train_error"])
    tree, bagged = shown("complexity", 3, "tradeoff")
    for sweep in (depths, tree, bagged):
        assert min(sweep["error"][0], sweep["error"][-1]) > 1.15 * sweep["best_error"]
    assert bagged["best_error"] < tree["best_error"]


def test_more_rows_beat_more_trees():
    quick = {"panels.tradeoff.repeats": 10}
    (trees,), (rows,) = (shown("complexity", step, "tradeoff", quick) for step in (4, 5))
    assert (trees["values"][3], trees["values"][-1]) == (30, 300)
    assert (rows["values"][2], rows["values"][-1]) == (100, 1000)
    assert trees["error"][-1] > 0.9 * trees["error"][3]
    assert trees["bias2"][-1] > trees["error"][-1] / 2
    assert rows["error"][-1] < 0.6 * rows["error"][2]


def test_taxi_fares_hang_on_distance():
    assert shown("taxi-fares", 1, "tree")[0]["first_splits"]["distance"] == 1
    (poll,) = shown("taxi-fares", 2, "tree")
    assert poll["prediction"] == approx(np.mean(poll["answers"]))
    quick = {"panels.tradeoff.repeats": 5}
    (leaves,), (features,) = (shown("taxi-fares", step, "tradeoff", quick) for step in (4, 5))
    assert leaves["values"] == [1, 3, 5, 10, 20, 50]
    assert falls(leaves["bias2"][::-1])
    assert features["error"][0] > 2 * features["best_error"]
    assert at_step(load_lesson("taxi-fares"), 6).data.samples == 554_238
    (bars,) = shown("taxi-fares", 7, "importance", {"data.samples": 10_000})
    assert max(bars["permutation"], key=bars["permutation"].get) == "distance"


def test_boosting_turns_up_and_a_forest_flattens():
    (boosted,) = shown("boosting", 1, "oob")
    for trees, error, spread in [(5, 0.046, 0.002), (50, 0.0285, 0.001), (2000, 0.045, 0.004)]:
        assert boosted["test_error"][trees - 1] == approx(error, abs=4 * spread)
    _, forest = shown("boosting", 4, "oob")
    assert forest["test_error"][-1] == approx(min(forest["test_error"]), rel=0.02)
    fast, slow = (np.argmin(run["test_error"]) + 1 for run in shown("boosting", 5, "oob"))
    assert slow / fast == approx(10, rel=0.25)


def test_trees_find_the_interaction_that_lines_miss():
    panels = report("importance", 1)["panels"]
    impurity = panels["importance"][0]["impurity"]
    assert impurity["x2"] == approx(0.41, abs=4 * 0.06)
    assert impurity["x3"] == approx(0.17, abs=4 * 0.02)
    assert panels["oob"][0]["oob_error"][-1] == approx(1.95, abs=4 * 0.14)
    (lines,) = report("importance", 3)["extras"]["importance"]
    for measure in ("linear", "lasso"):
        assert abs(lines[measure]["x3"]) < 0.05 * lines[measure]["x1"]


@pytest.mark.parametrize("seed", range(20))
def test_lines_miss_an_interaction_and_a_decoy_fools_only_impurity(seed):
    found = report("importance", 3, {"seed": seed})
    (lines,), (bars,) = found["extras"]["importance"], found["panels"]["importance"]
    assert all(abs(lines[it]["x3"]) < 0.05 * lines[it]["x1"] for it in ("linear", "lasso"))
    assert bars["permutation"]["x3"] > 0.1 * bars["permutation"]["x1"]
    (bars,) = shown("importance", 4, "importance", {"seed": seed})
    assert bars["impurity"]["decoy category"] > bars["impurity"]["x2"]
    assert bars["permutation"]["decoy category"] < bars["permutation"]["x3"] / 2


def test_a_near_copy_takes_credit():
    (alone,), (copied,) = (shown("importance", step, "importance") for step in (2, 5))
    assert copied["permutation"]["copy of x1"] > 1
    assert copied["permutation"]["x1"] < 0.8 * alone["permutation"]["x1"]


@pytest.mark.parametrize("seed", range(20))
def test_the_opening_forest_beats_its_tree_by_a_third_in_a_far_narrower_tube(seed):
    scene = changed(opening_scene(), {"seed": seed})
    tree, forest = finished(scene, ["tubes"]).report()["panels"]["tubes"]
    assert forest["error"] < 2 / 3 * tree["error"]
    assert forest["on_slice"]["variance"] < tree["on_slice"]["variance"] / 3
    assert forest["on_slice"]["bias2"] < 0.1 * tree["error"]
