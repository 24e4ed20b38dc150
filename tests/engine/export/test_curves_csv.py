"""Every panel's CSV holds the curves that it draws, and still all that its report holds."""

import csv
import io

import numpy as np
import pytest

from engine.export.numbers import csv_bytes
from engine.plotting.marks import Band, Image, Line
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.scene.edits import validated
from engine.scene.panels import PANELS
from tests.trying import model, panel, untidy

DATA = {"formula": {"formula": "3*sin(x1) + x2", "samples": 30}, "table": untidy("sold")}
MODELS = [model("forest", n_estimators=6), model("boosting")]


def exported(data, panels):
    outcome = finished(validated({"data": data, "models": MODELS, "panels": panels}))
    return outcome, list(csv.DictReader(io.StringIO(csv_bytes(outcome).decode("utf-8-sig"))))


def drawn_values(plot):
    """Of whatever is labelled, and of any other long line that runs from left to right."""
    for mark in plot.marks[plot.backdrop :]:
        if isinstance(mark, Line):
            is_long = plot.framed and len(np.unique(mark.x)) > 5 and (np.diff(mark.x) >= 0).all()
            yield from [mark.y[np.isfinite(mark.x)]] * bool(mark.label or is_long)
        elif isinstance(mark, Band) and mark.label:
            yield from [mark.high - mark.low] if mark.stacked else [mark.low, mark.high]
        elif isinstance(mark, Image) and mark.label:
            yield mark.values.ravel()


def as_number(cell):
    try:
        return float(cell)
    except ValueError:
        return np.nan


@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize("kind", PANELS)
def test_the_values_of_the_drawn_curves_are_in_the_csv(kind, data):
    outcome, rows = exported(DATA[data], panel(kind))
    written = np.array([as_number(cell) for cell in {it for row in rows for it in row.values()}])
    assert np.isfinite(written).any()
    for plot in outcome.figure(kind, Look(load_theme(), 120, 70, live=False)).layout.plots():
        for values in drawn_values(plot):
            assert np.isin(values[np.isfinite(values)], written).all(), plot.key


def test_a_tube_is_a_table_along_x_with_its_totals_on_every_row():
    data = {"formula": "2*x1", "samples": 30}
    outcome, rows = exported(data, {"tubes": {"repeats": 40, "band": 0.5}})
    entry = outcome.report()["panels"]["tubes"][0]
    rows = [row for row in rows if row["model"] == "Forest"]
    assert {float(row["variance"]) for row in rows} == {entry["variance"]}
    curve = [row for row in rows if row["plot"]]
    assert {row["x_name"] for row in curve} == {"x1"}
    names = "truth", "bias²", "variance", "tube 5%", "middle 50%_low", "middle 50%_high", "tube 95%"
    truth, bias2, variance, *spread = ([float(it[f"curve_{n}"]) for it in curve] for n in names)
    assert truth == pytest.approx([2 * float(row["x"]) for row in curve])
    assert (np.diff(spread, axis=0) >= -1e-6).all()
    assert np.mean(variance) == pytest.approx(entry["on_slice"]["variance"], rel=0.1)
    assert min(bias2) >= 0


@pytest.mark.parametrize(
    "panels", [panel("tubes", feature="town"), panel("effects", features=["town"])]
)
def test_a_partial_dependence_on_a_category_has_a_row_for_each_level(panels):
    _, rows = exported(untidy("price"), panels)
    levels = [row["x"] for row in rows if row["plot"] and row["model"] == "Forest"]
    assert sorted(levels) == ["Ayr", "Bath", "Cork"]


def test_a_surface_has_a_row_for_each_cell():
    _, rows = exported(DATA["formula"], panel("mosaic", view="mean"))
    cells = [row for row in rows if row["plot"]][::97]
    x, y, truth = (
        np.array([float(it[key]) for it in cells]) for key in ("x", "y", "curve_y (Truth)")
    )
    assert truth == pytest.approx(3 * np.sin(x) + y, abs=1e-6)
    assert all(row["curve_y"] for row in cells)


@pytest.mark.parametrize(("kind", "key"), [("oob", "trees"), ("tradeoff", "values")])
def test_curves_along_the_reports_own_arrays_add_no_rows(kind, key):
    outcome, rows = exported(DATA["formula"], panel(kind))
    entry = outcome.report()["panels"][kind][0]
    assert [int(row[key]) for row in rows if row["model"] == "Forest"] == entry[key]


def test_each_seeds_curve_is_in_the_csv_within_their_range():
    _, rows = exported(DATA["formula"], {"oob": {"seeds": 3}})
    last = next(it for it in rows if it["model"] == "Forest" and it["trees"] == "6")
    errors = [float(last[key]) for key in ("oob_error", "curve_seed 2", "curve_seed 3")]
    ends = [float(last[f"curve_3 seeds_{end}"]) for end in ("low", "high")]
    assert len(set(errors)) == 3 and [min(errors), max(errors)] == ends


def test_the_bars_of_adaboosts_margins_are_in_the_csv():
    scene = {"data": DATA["table"], "models": [model("adaboost")], "panels": {"growth": {}}}
    rows = csv.DictReader(csv_bytes(finished(validated(scene))).decode("utf-8-sig").splitlines())
    shares = [float(it["curve_rows"]) for it in rows if it["x_name"] == "margin"]
    assert len(shares) == 40 and sum(shares) == pytest.approx(1)
