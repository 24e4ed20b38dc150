"""A ghost stands only for the same feature, level and target, on the scale that is labelled."""

import numpy as np
import pytest

from engine.plotting.marks import Bars, Line
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.scene.edits import changed, pin_toggled, validated
from tests.trying import pasted

LOOK = Look(load_theme(), 90, 45)


def houses():
    random = np.random.default_rng(0)
    area, town, kind = random.random(300), random.integers(0, 30, 300), random.integers(0, 3, 300)
    price = 20 * area + town / 5 + kind + random.normal(size=300)
    names = {"town": [f"t{it}" for it in town], "kind": [f"k{it}" for it in kind]}
    return pasted("price", area=area, **names, price=price)


def before_and_after(kind, changes, **settings):
    models = [{"kind": "forest", "n_estimators": 10}]
    scene = validated({"data": houses(), "models": models, "panels": {kind: settings}})
    pinned = changed(changed(scene, pin_toggled(scene)), changes)
    return [finished(it).figure(kind, LOOK) for it in (scene, pinned)]


def plots_of(figure):
    return {plot.key: plot for plot in figure.layout.plots()}


def heights(plot, label):
    [line] = (it for it in plot.marks if getattr(it, "label", "") == label)
    found = {name: line.y[abs(line.x - place) < 0.5] for place, name in plot.x.named}
    return {name: y[0] for name, y in found.items() if len(y)}


@pytest.mark.parametrize("changes", [{"seed": 1}, {"data.ignore": ["area"]}])
def test_ghosts_follow_their_features_and_levels_on_one_scale(changes):
    before, after = map(plots_of, before_and_after("effects", changes))
    assert before["effect town"].x.named != after["effect town"].x.named or "seed" not in changes
    for key in ("effect town", "effect kind"):
        pinned = heights(before[key], "Forest, partial dependence")
        shown = {name: pinned[name] for _, name in after[key].x.named if name in pinned}
        assert shown and heights(after[key], "Forest, partial dependence (pinned)") == shown
    assert len({(it.y.low, it.y.high) for key, it in after.items() if "effect" in key}) == 1


def test_an_outline_follows_its_feature_to_another_rank():
    before, after = (
        next(it.layout.plots()) for it in before_and_after("importance", {"data.ignore": ["area"]})
    )

    def lengths(plot, is_outline):
        [bars] = (it for it in plot.marks if isinstance(it, Bars) and bool(it.edge) == is_outline)
        names = [dict(plot.y.ticks)[round(it)] for it in (bars.bottom + bars.top) / 2]
        return dict(zip(names, bars.right, strict=True))

    assert lengths(after, True) == {it: lengths(before, False)[it] for it in ("town", "kind")}


def test_tubes_along_another_feature_get_no_ghosts():
    changes = {"panels.tubes.feature": "x2"}
    scene = validated({"data": {"formula": "x1 + 9x2"}, "panels": {"tubes": {"repeats": 4}}})
    figure = finished(changed(changed(scene, pin_toggled(scene)), changes)).figure("tubes", LOOK)
    assert "Pinned" not in [key.label for key in figure.legend]


@pytest.mark.parametrize("kind", ["oob", "errors", "effects"])
def test_another_target_leaves_no_ghosts_and_says_why(kind):
    _, after = before_and_after(kind, {"data.target": "area"})
    assert "Pinned" not in [key.label for key in after.legend]
    assert "predicts something else" in after.note


def pinned_pair(kind, changes, data=None, **settings):
    """A tree and a forest, before and after an edit."""
    models = [{"kind": "tree"}, {"kind": "forest", "n_estimators": 5}]
    scene = validated(
        {"data": data or {"samples": 40}, "models": models, "panels": {kind: settings}}
    )
    pinned = changed(changed(scene, pin_toggled(scene)), changes)
    return [finished(it).figure(kind, LOOK) for it in (scene, pinned)]


def lines_of(figure):
    marks = (mark for plot in figure.layout.plots() for mark in plot.marks)
    return {mark.label: mark for mark in marks if isinstance(mark, Line)}


@pytest.mark.parametrize(
    "changes",
    [{"models.0": None}, {"models.0.hidden": True}, {"models.0.colour": 1, "models.1.colour": 0}],
)
@pytest.mark.parametrize(("kind", "curve"), [("tubes", "mean"), ("tradeoff", "error")])
def test_a_ghost_stays_with_its_model_when_another_goes(kind, curve, changes):
    lines = lines_of(pinned_pair(kind, changes, repeats=4)[1])
    assert np.array_equal(lines[f"Forest, {curve} (pinned)"].y, lines[f"Forest, {curve}"].y)


def test_a_sweeps_ghost_keeps_to_the_values_that_are_still_swept():
    figures = pinned_pair(
        "tradeoff", {"panels.tradeoff.values": [2, 3, 5]}, values=[1, 2, 5], repeats=4
    )
    before, ghost = (
        lines_of(figures[0])["Tree, error"],
        lines_of(figures[1])["Tree, error (pinned)"],
    )
    np.testing.assert_equal((ghost.x, ghost.y), ([np.nan, 0, 2], before.y))


@pytest.mark.parametrize(
    ("kind", "key", "value", "settings"),
    [
        ("dartboard", "shown_class", "upper", {}),
        ("splits", "node", 2, {"view": "split"}),
    ],
)
def test_another_class_or_node_gets_no_ghosts(kind, key, value, settings):
    moons = {"kind": "moons", "samples": 60}
    _, after = pinned_pair(kind, {f"panels.{kind}.{key}": value}, moons, **settings)
    assert "Pinned" not in [it.label for it in after.legend]


def test_an_outline_stays_on_its_own_models_bar_when_another_goes():
    _, after = pinned_pair("importance", {"models.0": None}, {"formula": "x1 + 2x2"})
    bar, outline = (it for it in next(after.layout.plots()).marks if isinstance(it, Bars))
    np.testing.assert_equal((outline.right, outline.top), (bar.right, bar.top))


def test_the_roc_curve_of_another_class_is_no_ghost():
    moons, changes = {"kind": "moons", "samples": 60}, {"panels.errors.shown_class": "upper"}
    lines = lines_of(pinned_pair("errors", changes, moons, view="roc")[1])
    assert "Forest" in lines and "Forest (pinned)" not in lines
