"""The rows panel: its cells, order, search, figure and CSV."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from engine.export.numbers import csv_bytes
from engine.plotting.marks import Text
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.runtime.report import report_text
from engine.runtime.scheduler import State
from engine.runtime.task import Task
from engine.scene.edits import validated
from engine.stats.fitted import FittedModel
from tests.trying import pasted

FOREST = {"kind": "forest", "n_estimators": 12}
QUARTER = Look(load_theme(), 40, 21)
NAMES = ["=1+1", *(f"Person {letter}{at}" for at, letter in enumerate("zyxwvutsrqponmlkjihgfed"))]
AGES = [None if at == 3 else 20.5 + at * 7 % 24 for at in range(24)]
PEOPLE = {
    "name": NAMES,
    "age": AGES,
    "town": ["Ayr", "Bath", "New Cork"] * 8,
    "day": [f"2024-0{1 + at % 3}-1{at % 7}" for at in range(24)],
    "card": [90_000_000_000 + at * 7919 % 23 for at in range(24)],
    "pay": [None if at == 1 else at * 13 % 17 + 0.25 for at in range(24)],
}
TABLE = pasted("pay", **PEOPLE) | {"split": "random"}


def outcome_of(data=TABLE, models=(FOREST,), selection="", **settings):
    scene = {"data": data, "models": list(models), "panels": {"rows": settings}}
    return finished(validated(scene | {"selection": selection}))


def cells(outcome, look=QUARTER):
    listing = outcome.figure("rows", look).listing
    return {it.name: it.texts(it.values(listing.lines)) for it in listing.columns}


def numbers(**settings):
    return [int(number) for number in cells(outcome_of(**settings))["row"]]


def exported(outcome):
    return list(csv.DictReader(io.StringIO(csv_bytes(outcome).decode("utf-8-sig"))))


def test_cells_are_as_written_and_a_row_keeps_its_number():
    shown = cells(outcome_of())
    assert list(shown)[:5] == ["row", "name", "pay", "Forest prediction", "Forest error"]
    kept = [at for at in range(24) if at != 1]
    assert shown["row"] == [str(at + 1) for at in kept]
    for name, written in PEOPLE.items():
        assert shown[name] == ["" if written[at] is None else str(written[at]) for at in kept]
    assert shown["set"].count("held out") == len(outcome_of().dataset.test.y) > 0


@pytest.mark.parametrize("kind", ["forest", "boosting", "linear"])
@pytest.mark.parametrize("target", ["pay", "town"])
def test_the_csv_has_every_rows_unseen_prediction(target, kind):
    outcome = outcome_of(TABLE | {"target": target}, [{"kind": kind}], search="Ayr", sort="age")
    dataset, [name], rows = outcome.dataset, outcome.scene.model_names(), exported(outcome)
    unseen = FittedModel(Task(), dataset, outcome.scene.models[0], 0).unseen_predictions()
    assert outcome.scene.seed == 0
    unseen = unseen[dataset.row_numbers.argsort()]
    assert list(rows[0])[:7] == ["row", *PEOPLE]
    assert [int(row["row"]) for row in rows] == sorted(dataset.row_numbers)
    for row, predicted in zip(rows, unseen, strict=True):
        if dataset.classes:
            assert [float(row[f"{name} P({it})"]) for it in dataset.classes] == list(predicted)
            assert row[f"{name} prediction"] == dataset.classes[predicted.round(9).argmax()]
            error = 1 - predicted[dataset.classes.index(row["town"])]
        else:
            assert float(row[f"{name} prediction"]) == predicted[0]
            error = float(row["pay"]) - predicted[0]
        assert float(row[f"{name} error"]) == pytest.approx(error)


def test_the_csv_keeps_text_inert_and_long_numbers_and_dates_whole():
    first = exported(outcome_of())[0]
    assert (first["name"], first["card"], first["day"]) == ("'=1+1", "90000000000", "2024-01-10")


def test_a_tables_own_names_are_kept_beside_those_of_the_panel_and_the_report():
    values = list(range(3, 27, 2))
    data = pasted("y", row=[5, 2, 7] * 4, model=["a", "b"] * 6, y=values)
    assert [row["row (2)"] for row in exported(outcome_of(data))][:2] == ["1", "2"]
    both = finished(
        validated({"data": data, "models": [FOREST], "panels": {"oob": {}, "rows": {}}})
    )
    listed = [row for row in exported(both) if row["panel"] == "rows"]
    assert [(row["row"], row["rows: model"]) for row in listed[:2]] == [("5", "a"), ("2", "b")]


def test_sorting_puts_gaps_last_either_way_and_text_by_the_alphabet():
    for descending in (False, True):
        ages = cells(outcome_of(sort="age", descending=descending))["age"]
        assert ages[-1] == ""
        assert ages[:-1] == sorted(ages[:-1], reverse=descending)
    names = cells(outcome_of(sort="name"))["name"]
    assert names == sorted(names)
    assert 'no column "gone"' in outcome_of(sort="gone").figure("rows", QUARTER).note


def test_thousands_of_names_are_sorted_too():
    names = [f"{'aB'[at % 2]}{at * 7919 % 6007:04}" for at in range(6000)]
    data = pasted("y", name=names, x=[at % 11 for at in range(6000)], y=[0.5, 1.5, 4] * 2000)
    shown = cells(outcome_of(data, [{"kind": "tree"}], sort="name"))
    assert shown["name"] == sorted(names, key=str.lower)


def test_worst_first_goes_by_the_models_mean_error_and_the_report_names_a_few():
    models = [FOREST, {"kind": "tree"}]
    outcome = outcome_of(models=models, worst_first=True)
    sizes = {
        row["row"]: [abs(float(row[f"{name} error"])) for name in ("Forest", "Tree")]
        for row in exported(outcome)
    }
    assert cells(outcome)["row"] == sorted(sizes, key=lambda row: -sum(sizes[row]))
    by_forest = numbers(models=models, sort="Forest error", descending=True)
    assert by_forest == [int(row) for row in sorted(sizes, key=lambda row: -sizes[row][0])]
    assert outcome.report()["panels"]["rows"][0] == {
        "predicted_rows": 23,
        "worst_rows": by_forest[:10],
    }


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("PERSON x", [4]),
        ('"new cork" 2024-03-12', [3, 24]),
        ("2024-02 bath 34,5", []),
        ("2024-02", [5, 8, 11, 14, 17, 20, 23]),
        ("34,5", [3]),
        ("=1+", [1]),
        ("2024-13 ( .*", []),
    ],
)
def test_search(search, found):
    assert numbers(search=search) == found


def test_selected_rows_can_be_listed_alone():
    assert numbers(selection="9, 3, 2, 999", selected_only=True) == [3, 9]


def test_generated_rows_come_with_their_truth():
    outcome = outcome_of({"formula": "2*x1 + x2", "samples": 30})
    for row in exported(outcome)[25:35]:
        truth = 2 * float(row["x1"]) + float(row["x2"])
        assert float(row["Truth prediction"]) == pytest.approx(truth)
        assert row["set"] == ("training" if int(row["row"]) <= 30 else "held out")
    assert len(report_text(outcome.report())) < 1000


def test_the_data_shows_before_any_model_is_fitted():
    found = outcome_of(worst_first=True).numbers["rows"]
    figure = replace(found, models={0: State()}).figure(QUARTER)
    assert "Still fitting Forest" in figure.note
    shown = {it.name: it.texts(it.values(figure.listing.lines)) for it in figure.listing.columns}
    assert shown["name"][0] == "=1+1"
    assert set(shown["Forest error"]) == {""}


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize("target", ["pay", "town"])
def test_what_matters_fits_a_quarter_of_a_small_screen(target, count):
    models = [FOREST | {"max_depth": depth + 1} for depth in range(count)]
    outcome = outcome_of(TABLE | {"target": target}, models)
    columns = outcome.figure("rows", QUARTER).listing.columns
    ends = np.cumsum([column.width for column in columns])
    seen = {it.name for it, end in zip(columns, ends, strict=True) if end < QUARTER.width}
    names = outcome.scene.model_names()
    assert seen >= {"row", "name", target, f"{names[0]} prediction"}
    assert seen >= {f"{name} error" for name in names}


def test_a_file_gets_the_first_lines_that_fit():
    outcome = outcome_of(sort="name")
    figure = outcome.figure("rows", replace(QUARTER, live=False))
    [plot] = figure.layout.plots()
    drawn = [it.text for it in plot.marks if isinstance(it, Text) and it.text in NAMES]
    assert 5 < len(drawn) < 23
    assert drawn == cells(outcome)["name"][: len(drawn)]
    assert f"the first {len(drawn)}." in figure.note


def test_features_come_before_what_is_left_out_and_lose_only_a_sums_residue():
    amounts = [0.1 + 0.2, 0, 12345678901.25, 37.123456, *(at / 4 for at in range(20))]
    shown = cells(outcome_of(pasted("pay", **PEOPLE, amount=amounts) | {"ignore": ["age"]}))
    assert list(shown)[-3:] == ["amount", "age", "set"]
    assert shown["amount"][:3] == ["0.3", "12345678901.25", "37.123456"]
