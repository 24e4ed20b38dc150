"""What the panels choose to show, and how they give way in little room."""

import numpy as np
import pandas as pd
import pytest

from engine.plotting.arrange import arrange
from engine.plotting.marks import Band, Bars, Line, Text, Tube
from engine.plotting.page.curve_names import with_names_in_legend
from engine.plotting.page.shapes import Box
from engine.plotting.page.sheet import Sheet
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.runtime.panel import panel_of_kind
from engine.scene.edits import validated
from engine.scene.panels import PANELS
from tests.dependent_tables import pasted, random_walk

THEME = load_theme()
MODELS = [{"kind": "forest", "n_estimators": 20}, {"kind": "tree"}]


def outcome(panel, data=None, models=MODELS, **settings):
    scene = {"data": data or {}, "models": models, "panels": {panel: settings}}
    return finished(validated(scene))


@pytest.mark.parametrize("height", [13, 16, 18, 22, 40])
@pytest.mark.parametrize("width", [22, 60])
def test_tubes_and_their_totals_keep_some_height(width, height):
    figure = outcome("tubes", repeats=20).figure("tubes", Look(THEME, width, height))
    sheet = Sheet(THEME, 10, lambda text, bold: 0.5 * len(text))
    for placed in arrange(figure, Box(0, 0, 10 * width, 10 * height), sheet).plots:
        assert placed.area.height > (8 if placed.plot.key.startswith("errors") else 18)


def test_the_narrower_of_overlaid_tubes_lies_on_top():
    figure = outcome("tubes", repeats=50, layout="overlaid").figure("tubes", Look(THEME))
    under, over = (mark for mark in next(figure.layout.plots()).marks if isinstance(mark, Tube))
    assert under.curves.var(axis=0).mean() > over.curves.var(axis=0).mean()
    assert (under.covers, over.covers) == (False, True)


def test_a_tables_map_passes_over_a_copy_for_a_feature_that_adds_something():
    size, blur, town = np.random.default_rng(0).random((3, 200))
    rows = [
        f"{a:.4f},{a + b / 9:.4f},{'north' if c > 0.5 else 'south'},{int(3 * a + (c > 0.5) > 2)}"
        for a, b, c in zip(size, blur, town, strict=True)
    ]
    data = {"kind": "table", "pasted": "\n".join(["size,copy,town,sold", *rows])}
    figure = outcome("mosaic", data).figure("mosaic", Look(THEME))
    assert next(figure.layout.plots()).y.label == "town"
    assert [key.label for key in figure.legend] == ["sold = 0", "sold = 1"]


def plots(done, panel, *size):
    return {plot.key: plot for plot in done.figure(panel, Look(THEME, *size)).layout.plots()}


def gappy_table():
    x = np.r_[np.linspace(0, 1, 100), np.linspace(3, 4, 100)]
    rows = [f"{a:.4f},{np.cos(7 * a):.4f},{np.sin(40 * a):.4f}" for a in x]
    return {"kind": "table", "pasted": "\n".join(["x,z,y", *rows])}


@pytest.mark.parametrize("panel", PANELS)
def test_a_panels_keys_are_those_of_its_numbers(panel):
    few = {name: 4 for name in ("repeats", "trials") if name in PANELS[panel].declared()}
    entry = outcome(panel, {"formula": "x1 + x2"}, **few).report()["panels"][panel][0]
    assert set(entry) == set(panel_of_kind(panel).keys)


def test_no_error_is_drawn_where_a_table_has_no_rows():
    errors = plots(outcome("tubes", gappy_table(), repeats=20, feature="x"), "tubes")["errors 0"]
    for band in errors.marks:
        assert np.isnan(band.high[abs(band.x - 2) < 0.5]).all()
        assert np.isfinite(band.high[abs(band.x - 2) > 1.1]).all()


def test_tubes_shade_what_lies_beyond_the_training_range():
    def shaded(reach):
        done = outcome("tubes", {"low": 0, "high": 10}, repeats=4, reach=reach)
        marks = plots(done, "tubes")["tubes 0"].marks
        return [(mark.left[0], mark.right[0]) for mark in marks if isinstance(mark, Bars)]

    assert shaded(0.0) == []
    assert shaded(0.5) == [(-5, 0), (10, 15)]


def test_tubes_get_the_height_of_a_small_panel():
    done = outcome("tubes", repeats=4)
    assert list(plots(done, "tubes", 40, 21)) == ["tubes 0", "tubes 1", "totals"]
    assert "errors 0" in plots(done, "tubes", 40, 30)


def test_each_seed_has_its_own_curve_within_the_band():
    figure = outcome("oob", {"samples": 50}, MODELS[:1], seeds=4).figure("oob", Look(THEME))
    marks = next(figure.layout.plots()).marks
    at = next(at for at, mark in enumerate(marks) if mark.label == "Forest, 4 seeds")
    band, lines = marks[at : at + 2]
    assert (type(band), type(lines)) == (Band, Line)
    curves = lines.y.reshape(3, -1)[:, :-1]
    assert len(np.unique(curves[:, -1])) == 3
    assert ((band.low <= curves) & (curves <= band.high)).all()
    assert {"3 other seeds", "their range"} <= {key.label for key in figure.legend}


def test_bagged_lines_are_not_called_trees():
    figure = outcome("oob", models=[{"kind": "linear", "bags": 5}]).figure("oob", Look(THEME))
    assert next(figure.layout.plots()).x.label == "fits"
    assert "one fit" in [name.text for name in next(figure.layout.plots()).names]


@pytest.mark.parametrize("size", [(70, 36), (40, 40)])
def test_a_small_variance_gets_a_scale_of_its_own(size):
    data = {"formula": "x1 + x2 + x3", "inputs": "normal", "samples": 100}
    done = outcome("tradeoff", data, MODELS[:1], values=[1, 2], repeats=10)
    shown = plots(done, "tradeoff", *size)
    most = max(done.report()["panels"]["tradeoff"][0]["variance"])
    assert most < shown["variance 0"].y.high < 1.5 * most < shown["errors 0"].y.high / 3


def test_the_importance_note_says_what_each_whisker_spans():
    note = outcome("importance", {"formula": "x1 + x2"}).figure("importance", Look(THEME)).note
    assert note.startswith("Scored on 200 fresh rows; 95% intervals.")


def test_a_whisker_is_pale_where_it_lies_on_its_bar():
    [plot] = plots(outcome("importance", {"formula": "x1 + x2"}, MODELS[:1]), "importance").values()
    bars, whole, pale = plot.marks[:3]
    assert (whole.colour, pale.colour) == (THEME.ink, THEME.paper)
    assert pale.x[::3] == pytest.approx(whole.x[::3]) and pale.x[1::3] == pytest.approx(bars.right)


@pytest.mark.parametrize(
    ("features", "live", "ending"),
    [(10, True, "; click the strip."), (10, False, "."), (60, False, "; the strip has all.")],
)
def test_importances_strip_is_in_a_file_only_for_a_long_tail(features, live, ending):
    done = outcome("importance", {"formula": "x1 + x2", "features": features})
    figure = done.figure("importance", Look(THEME, 40, 16, live=live))
    assert f" of {features}{ending}" in figure.note
    assert ("overview" in [plot.key for plot in figure.layout.plots()]) == ("strip" in ending)


def test_effects_lists_its_models_in_their_order():
    figure = outcome("effects", {"formula": "x1 + x2"}).figure("effects", Look(THEME))
    labels = [key.label for key in with_names_in_legend(figure).legend]
    assert labels[:3] == ["Forest", "Tree", "truth"]


def test_a_leaderboard_on_its_own_explains_its_diamond():
    figure = outcome("tuning", trials=3).figure("tuning", Look(THEME, 40, 16))
    assert len([*figure.layout.plots()]) == 1
    assert [(key.label, key.style) for key in figure.legend] == [("settings in use", "diamond")]


@pytest.mark.parametrize(("wild", "lines"), [(1, 1), (300, 2)])
def test_out_of_bag_rows_that_are_harder_have_their_own_line_of_no_skill(wild, lines):
    y = np.r_[wild, np.resize([-1.0, 1.0], 199)] + np.linspace(0, 0.01, 200)
    done = outcome("oob", pasted(pd.DataFrame({"x": np.sin(np.arange(200.0)), "y": y})))
    marks = plots(done, "oob")["curve"].marks
    found = {it.label: it.y[0] for it in marks if getattr(it, "label", "").startswith("no skill")}
    assert len(found) == lines
    if lines == 2:
        assert found["no skill, out of bag"] == pytest.approx(done.dataset.train.y.std())


def test_a_path_that_ends_in_a_folded_node_shows_its_leafs_answer():
    done = outcome("tree", {"formula": "x1 + x2", "samples": 2000}, [{"kind": "tree"}])
    figure = done.figure("tree", Look(THEME, 70, 45))
    texts = [it.text for plot in figure.layout.plots() for it in plot.marks if isinstance(it, Text)]
    [end] = [text for text in texts if text.startswith("→")]
    assert f"{end}." in figure.note


def test_a_bias_map_names_its_class():
    data = {"formula": "x1 - x2", "task": "classification", "samples": 30}
    figure = outcome("mosaic", data, view="bias").figure("mosaic", Look(THEME))
    assert figure.scale.label == "mean P(above) − truth"


def test_a_tables_first_tile_is_not_called_a_resample():
    figure = outcome("mosaic", gappy_table()).figure("mosaic", Look(THEME))
    assert figure.note.startswith("Tile 1: all rows. 4 pairs of halves.")


BOOSTING = {"kind": "boosting", "n_estimators": 300, "learning_rate": 0.5}


@pytest.mark.parametrize(
    ("models", "settings", "main"),
    [
        (MODELS[:1], {}, ["Forest, out of bag"]),
        (MODELS[:1], {"out_of_bag": False}, ["Forest, test"]),
        ([MODELS[0], BOOSTING], {}, ["Forest, test", "Boosting, test"]),
    ],
)
def test_the_error_that_models_share_is_the_solid_heavy_curve(models, settings, main):
    lines = plots(outcome("oob", {"samples": 50}, models, **settings), "oob")["curve"].named_lines
    assert [it.name for it in lines if it.curve_name.is_main and it.dash == "solid"] == main


def test_the_noise_floor_takes_little_of_an_error_curve_and_the_curve_is_whole():
    data = {"formula": "sin(2x)", "high": 1, "noise": 0.2, "samples": 100}
    plot = plots(outcome("oob", data, [BOOSTING], train=False), "oob")["curve"]
    [test] = (line for line in plot.named_lines if line.curve_name.is_main)
    assert 0 < (0.2**2 - plot.y.low) / (plot.y.high - plot.y.low) < 0.2
    assert plot.y.low < test.y.min() and test.y.max() < plot.y.high


def test_each_stage_has_a_plot_and_meets_the_rows_that_it_fits():
    model = BOOSTING | {"max_depth": 8, "learning_rate": 1}
    done = outcome("growth", {"samples": 400}, [model], stages="1, 300")
    assert len(plots(done, "growth", 20, 15)) == 1
    _, last = plots(done, "growth").values()
    curve, x, y = last.marks[-1], last.rows.x, last.rows.y
    assert np.interp(x, curve.x, curve.y) == pytest.approx(y, abs=1e-3)


def test_a_straightened_band_is_as_wide_as_the_middle_of_the_fits():
    found = plots(outcome("tubes", repeats=101, layout="overlaid", spread=True, band=0.8), "tubes")
    tubes = [mark for mark in found["tubes 0"].marks if isinstance(mark, Tube)]
    bands = [mark for mark in found["spread"].marks if isinstance(mark, Band) and mark.label]
    for tube, band, line in zip(tubes, bands, found["spread"].named_lines, strict=True):
        low, high = np.quantile(tube.curves - tube.curves.mean(axis=0), [0.1, 0.9], axis=0)
        assert np.append(band.low, band.high) == pytest.approx(np.append(low, high), abs=1e-4)
        assert float(line.name.split()[1]) == pytest.approx(np.mean(high - low), rel=0.01)


@pytest.mark.parametrize("width", [24, 34, 44, 90])
def test_effects_always_say_that_levels_are_left_out(width):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 3)), columns=list("aby"))
    frame.insert(0, "neighbourhood", [f"n{row % 30}" for row in range(300)])
    frame["y"] += np.arange(300) % 30
    figure = outcome("effects", pasted(frame)).figure("effects", Look(load_theme(), width, 14))
    texts = [figure.note, *(plot.x.label for plot in figure.layout.plots())]
    assert sum("(12 of 30)" in text for text in texts) == 1


def test_the_label_of_a_narrow_side_keeps_clear_of_the_cut():
    frame = pd.DataFrame({"x": np.arange(50.0), "y": 100.0 * (np.arange(50) == 49)})
    done = outcome("splits", pasted(frame, holdout=0, keep=["x"]), [{"kind": "tree"}])
    rows = plots(done, "splits", 50, 30)["rows"]
    [label] = [it for it in rows.marks if isinstance(it, Text) and it.text.startswith("1 row")]
    assert (label.x, label.anchor[0], label.text[-1]) == (48.5, 1, "→")


def test_the_trade_off_says_why_a_drifting_error_has_no_band():
    done = outcome("tradeoff", pasted(random_walk()), MODELS[:1], values=[2, 4], repeats=4)
    assert "drifts has no interval" in done.figure("tradeoff", Look(load_theme())).note
