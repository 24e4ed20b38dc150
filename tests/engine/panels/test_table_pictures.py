"""Pictures of a table tell the truth about it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.data.load import load_dataset
from engine.data.probes import placed_probes
from engine.data.spread import MOST_LEVELS, Spread
from engine.errors import InputError
from engine.export.options import ExportOptions
from engine.export.pages import Page, compose
from engine.export.painter import measure
from engine.plotting.marks import Bars, Image, Line, Points, Tube
from engine.plotting.page.placing import place
from engine.plotting.page.raster import image_pixels, rgb
from engine.plotting.page.readout import readings
from engine.plotting.page.shapes import Box, Label
from engine.plotting.page.sheet import Sheet
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.scene.edits import changed, validated
from engine.scene.migration import migrated
from engine.scene.steps import at_step
from tests.trying import faults, model, panel, pasted, untidy

LOOK = Look(load_theme(), 70, 40)
BOOSTING = {"kind": "boosting", "n_estimators": 40, "learning_rate": 0.2}
FOREST = {"kind": "forest", "n_estimators": 20}
SLICED = {"tubes": {"repeats": 4}, "mosaic": {"repeats": 2, "tiles": 2}, "growth": {}}


def passengers():
    """Most travel third class, where only 35% of the women survive; of all women, 65% do."""
    random = np.random.default_rng(0)
    sex, deck = random.choice(["male", "male", "female"], 900), random.choice([1, 2, 3, 3], 900)
    chance = np.where(sex == "male", 0.2, np.where(deck == 3, 0.35, 0.95))
    deck[:60], fare = 3, random.exponential(20, 900).round(2)
    survived = np.where(random.random(900) < chance, "yes", "no")
    return pasted("survived", sex=sex, deck=deck, fare=fare, survived=survived)


def birds():
    """The smallest species has the longest bills, and is told apart by other features too."""
    random = np.random.default_rng(0)
    kind = random.choice(3, 340, p=[0.45, 0.19, 0.36])
    means = {"flipper": (0, 1, 4), "bill": (0, 3, 3), "depth": (3, 3, 0), "carbon": (1, 4, 0)}
    means |= {"nitrogen": (2, 5, 0), "mass": (0, 0, 3)}
    sizes = {name: random.normal(np.take(it, kind)).round(2) for name, it in means.items()}
    return pasted("species", **sizes, species=np.take(["a", "b", "c"], kind))


def rides():
    """Two hundred zones, a few far-out rides, and a count of passengers."""
    random = np.random.default_rng(0)
    zone = random.choice(200, 2500, p=(shares := 1 / np.arange(1, 201)) / shares.sum())
    distance = random.uniform(0, 10, 2500).round(2)
    distance[:8] = 900
    fare = (3 * distance + 4 * (zone % 5) + random.normal(size=2500)).round(2)
    zones, riders = [f"Zone of the city {it}" for it in zone], random.integers(1, 5, 2500)
    table = pasted("fare", 0.0, distance=distance, zone=zones, riders=riders, fare=fare)
    return table | {"keep": ["zone"], "split": "random"}


def drawn(data, learner, kind, beside=None, **settings):
    panels = {kind: SLICED[kind] | settings, **(beside or {})}
    scene = validated({"data": data, "models": [learner], "panels": panels})
    return finished(scene).figure(kind, LOOK)


def marks(figure, kind, label=""):
    found = (mark for plot in figure.layout.plots() for mark in plot.marks)
    return [it for it in found if isinstance(it, kind) and label in getattr(it, "label", "")]


def mean_at(figure, level):
    middle = {name: at for at, name in next(figure.layout.plots()).x.ticks}[level]
    [mean] = marks(figure, Line, ", mean")
    return mean.y[np.nanargmin(abs(mean.x - middle))]


def test_tubes_average_over_the_other_features_and_a_slice_says_where_it_is():
    figure = drawn(passengers(), BOOSTING, "tubes", feature="sex")
    assert mean_at(figure, "female") == pytest.approx(0.65, abs=0.06)
    assert "Others averaged." in figure.note
    figure = drawn(passengers(), BOOSTING, "tubes", feature="sex", held=["deck=3"])
    assert mean_at(figure, "female") < 0.5
    assert "A slice at deck = 3 and fare = " in figure.note
    settings = {"feature": "sex", "held": ["deck=1"], "others": "average"}
    figure = drawn(passengers(), BOOSTING, "tubes", **settings)
    assert mean_at(figure, "female") > 0.8
    assert "Others averaged, with deck = 1." in figure.note


def test_a_slice_goes_through_a_row_of_the_file():
    data = passengers()
    sex, _, fare, _ = data["pasted"].splitlines()[17].split(",")
    figure = drawn(data, FOREST, "tubes", feature="deck", held=["row 17"])
    assert f"A slice at sex = {sex} and fare = {fare}." in figure.note


@pytest.mark.parametrize("entry", ["row 9999", "height=2", "sex=other"])
def test_what_cannot_be_held_is_named(entry):
    with pytest.raises(InputError, match=f'Cannot hold "{entry}"'):
        drawn(passengers(), FOREST, "tubes", held=[entry])


def test_generated_data_keeps_its_slice():
    figure = drawn({"formula": "x1 * x2", "low": 0, "high": 4}, FOREST, "tubes")
    assert "A slice at x2 = 2." in figure.note


@pytest.mark.parametrize("kind", ["mosaic", "growth"])
def test_every_species_has_its_region(kind):
    settings = {"across": "flipper", "up": "bill"} | ({"stage": 20} if kind == "growth" else {})
    image = marks(drawn(birds(), FOREST, kind, **settings), Image)[-1]
    tints = 255.0 - image_pixels(image, "#ffffff")[..., :3]
    hues = 255.0 - np.array([rgb(colour) for colour in image.scale.colours])
    nearest = (tints @ (hues / np.linalg.norm(hues, axis=1, keepdims=True)).T).argmax(axis=2)
    assert np.bincount(nearest.ravel(), minlength=3).min() > 0.1 * nearest.size
    # Short flippers and bills; short flippers and long bills; both long. Pixels run downward.
    assert [nearest[75, 25], nearest[25, 25], nearest[25, 80]] == [0, 1, 2]


def test_the_dots_on_top_show_each_class_in_its_true_share():
    figure = drawn(passengers(), FOREST, "mosaic", across="deck", up="sex")
    plot, on_top = next(figure.layout.plots()), {}
    for dots in plot.marks:
        on_top |= dict.fromkeys(zip(dots.x.round(1), dots.y.round(1), strict=True), dots.label)
    assert [name for _, name in plot.y.ticks] == ["male", "female"]
    men = [label == "yes" for (_, y), label in on_top.items() if y < 0.5]
    assert len(men) > 100
    assert np.mean(men) == pytest.approx(0.2, abs=0.1)


def test_outliers_flatten_no_axis_and_no_scale_and_are_owned_up_to():
    figure = drawn(rides(), FOREST, "tubes", feature="distance")
    plot = next(figure.layout.plots())
    assert plot.x.high < 11 and plot.y.high < 55
    assert "Left off: 8 far rows." in figure.note
    for kind in ("mosaic", "growth"):
        figure = drawn(rides(), FOREST, kind)
        assert figure.scale.high < 50
        assert "Range " in figure.note


def test_a_typed_range_brings_the_outliers_back():
    figure = drawn(rides(), FOREST, "tubes", feature="distance", x_range=[0, 1000])
    assert marks(figure, Line, ", mean")[0].x[-1] == 1000
    assert "8 far rows" in figure.note  # Their fares are still off the other axis.


def test_the_commonest_levels_are_shown_in_order_named_and_never_joined():
    figure = drawn(rides(), FOREST, "tubes", feature="zone")
    data, axis = load_dataset(validated({"data": rides()}).data, 0), next(figure.layout.plots()).x
    zone = data.train.x[:, data.feature_index("zone")]
    counts = np.bincount(zone.astype(int))
    assert sorted(counts[list(axis.levels)]) == sorted(counts)[-MOST_LEVELS:]
    assert (np.diff([data.train.y[zone == level].mean() for level in axis.levels]) > 0).all()
    assert "184 rarer levels" in figure.note
    for line in marks(figure, Line, "Forest"):
        assert not np.diff(line.y)[np.isfinite(np.diff(line.x))].any()
    assert np.nanmax(abs(np.diff(marks(figure, Tube)[0].curves))) == 0
    shapes = compose(Page({"tubes": lambda look: figure}), ExportOptions(width=16))
    assert sum(isinstance(it, Label) and it.text.startswith("Zone") for it in shapes) == MOST_LEVELS


def test_a_probe_is_dragged_to_the_level_that_is_drawn_there():
    figure = drawn(passengers(), FOREST, "tubes", {"dartboard": {"repeats": 2}}, feature="sex")
    plot = next(figure.layout.plots())
    for at, name in plot.x.ticks:
        assert f"sex={name}" in plot.handles[0].move(at, 0.0)["panels.dartboard.probe_a"]


def test_probes_start_at_rows_among_the_rest_and_keep_them_when_moved():
    scene = validated({"data": rides(), "panels": {"dartboard": {}}})
    data = load_dataset(scene.data, 0)
    a, b = placed_probes(scene, data)
    assert [a.point, b.point] == [tuple(data.train.x[it.row - 1]) for it in (a, b)]
    assert (a.point[0], b.point[0]) == pytest.approx((2, 8), abs=0.7)
    moved, _ = placed_probes(changed(scene, a.moved({0: 5.0})), data)
    assert moved.point == (5.0, *a.point[1:])


def test_dots_on_a_count_are_jittered_within_their_own_value():
    figure = drawn(rides(), FOREST, "tubes", feature="riders")
    [dots] = marks(figure, Points, "training row")
    assert len(set(dots.x)) == len(dots.x)
    assert abs(dots.x - dots.x.round()).max() <= 0.3
    sheet = Sheet(LOOK.theme, 14, measure)
    placed, *_ = place(figure.layout, Box(0, 0, 900, 600), sheet)[0]
    rows = readings(placed, placed.across(dots.x[9]), placed.down(dots.y[9]), sheet)
    assert rows[1].value == str(round(dots.x[9]))


@given(st.integers(0, 999), st.integers(20, 400), st.sampled_from([-1e9, 1e3, 1e200]))
def test_a_far_value_changes_no_range_much(seed, rows, far):
    values = np.random.default_rng(seed).uniform(size=rows)
    assert Spread.of(values) == Spread(values.min(), values.max())
    assert Spread.of(np.append(values, [far, np.nan])) == Spread.of(values)


@pytest.mark.parametrize("target", ["price", "grade"])
def test_gaps_dates_and_levels_can_be_held_and_shown(target):
    panels = panel("tubes", feature="town", held=["row 1"]) | panel("dartboard", probe_a=["row 1"])
    panels |= panel("mosaic", across="day", up="town") | panel("growth", across="town", up="size")
    assert not faults(untidy(target), [model("boosting"), model("linear", bags=3)], panels)


def test_a_scene_of_format_1_keeps_its_slices():
    steps = [{"changes": {"panels.growth.stage": 2}}, {"changes": {"panels": {"mosaic": {}}}}]
    scene = validated(migrated({"format": 1, "panels": {"tubes": {}}, "steps": steps}))
    shown = [panel for step in (0, 1) for panel in at_step(scene, step).panels.values()]
    assert [panel.others for panel in shown] == ["median"] * 3


@pytest.mark.parametrize(("samples", "is_on_top"), [(30, True), (300, False)])
def test_a_crowd_of_generated_rows_lies_beneath_the_curves(samples, is_on_top):
    figure = drawn({"samples": samples}, FOREST, "tubes", repeats=4)
    [dots], [mean] = marks(figure, Points, "training row"), marks(figure, Line, "Forest, mean")
    order = list(map(id, next(figure.layout.plots()).marks))
    assert (order.index(id(dots)) > order.index(id(mean))) == is_on_top == (dots.opacity == 1)


def test_a_legend_owns_up_to_classes_that_share_a_colour():
    x = np.arange(200)
    data = pasted("y", x=x / 3, z=x * 7 % 31, y=[f"c{it}" for it in x % 10])
    labels = [key.label for key in drawn(data, FOREST, "mosaic").legend]
    assert labels[:3] == ["c0 or 1 more", "c1 or 1 more", "c2"]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("growth", {"view": "line"}),
        ("neighbours", {"view": "line"}),
        ("tubes", {"sample": 3, "repeats": 4}),
    ],
)
def test_a_selected_row_with_no_dot_is_ringed_at_its_own_height(kind, settings):
    x = np.random.default_rng(0).random((2, 80))
    scene = validated({"data": pasted("y", a=x[0], b=x[1], y=9 + x[0]), "models": [FOREST]})
    row = int(load_dataset(scene.data, 0).row_numbers[-1])
    scene = changed(scene, {"panels": {kind: settings}, "selection": [row]})
    figure = finished(scene).figure(kind, LOOK)
    rings = [it for it in marks(figure, Points) if it.symbol == "ring" and it.size == 14]
    assert rings and all(it.y == pytest.approx(9 + x[0, row - 1]) for it in rings)


@pytest.mark.parametrize(
    ("levels", "classes", "said"),
    [([0, 1], 2, ""), (["a", "b"], 2, "A category's"), ([0, 1], 3, "Among several classes")],
)
def test_a_coefficient_that_has_no_sign_is_said_to_have_none(levels, classes, said):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    y = np.take([*"pqr"], np.digitize(noise - 2 * x, [0, 1][: classes - 1]))
    data = pasted("y", x=np.take(levels, 1 * (x > 0)), y=y)
    panels = {"importance": {"linear": True}}
    scene = validated({"data": data, "models": [{"kind": "tree"}], "panels": panels})
    figure = finished(scene).figure("importance", LOOK)
    *_, linear, lasso = marks(figure, Bars)
    assert (linear.left < 0) == (lasso.left < 0) == (not said)
    assert ("no sign" in figure.note) == bool(said)
    assert said in figure.note
