"""Numbers, dates, categories and missing values, as people spell them."""

import datetime
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.data.tables.arrow import texts
from engine.data.tables.dates import parse_dates
from engine.data.tables.numbers import parse_numbers
from engine.errors import InputError

nan = np.nan


def seconds(*moments):
    return [float(np.datetime64(moment, "s").astype(int)) for moment in moments]


def noted(dataset, *parts):
    return any(all(part in note for part in parts) for note in dataset.notes)


def test_decimal_commas_beside_semicolons(opened):
    assert opened("t;y\n28,7;a\n28,95;b\n").train.x[:, 0].tolist() == [28.7, 28.95]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["2.124,30", "1.500", "-7,5"], [2124.3, 1500, -7.5]),
        (["2,124.30", "1,500", "-7.5"], [2124.3, 1500, -7.5]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1 234,5", "12\u00a0000", "3"], [1234.5, 12000, 3]),
        (["1'234.5", "1,23,456"], [1234.5, 123456]),
        (["$1,200.50", "-$3", "($40)", "7"], [1200.5, -3, -40, 7]),
        (["12,5 €", "−3 €"], [12.5, -3]),
        (["12.5%", "7%", "0"], [12.5, 7, 0]),
        (["12 kg", "7.5 kg"], [12, 7.5]),
        (["1e-3", "+2E4", ".5", "１２"], [0.001, 20000, 0.5, 12]),
        (["13:30", "0:15:36", "18:00:00"], [13.5, 0.26, 18]),
        (["59:30", "1:01:00"], [59.5, 61]),
        (["19:30", "0:45", "1:01:00"], [19.5, 0.75, 61]),
        (["1.5K", "1.2M", "950", "3B"], [1500, 1.2e6, 950, 3e9]),
        (["$1.1m", "$500k", "$2bn"], [1.1e6, 5e5, 2e9]),
        (["1,5 K", "950", "2,25 K"], [1500, 950, 2250]),
        (["2:30", "3:15:00", "4:45"], [2.5, 3.25, 4.75]),
        (["950", "40", "1.2K"], [950, 40, 1200]),
        (["273 K", "300 K"], [273, 300]),
        (["5 m", "7.5 m", "3"], [5, 7.5, 3]),
        (["6855 e", "12", "7.5*", "31 (p)", "40[2]", ":", "8"], [6855, 12, 7.5, 31, 40, nan, 8]),
        (["20180131", "20180132"], [20180131, 20180132]),
        (["1", "?", "NA", "", "n/a", "-", "#DIV/0!", "None", "4"], [1, *[nan] * 7, 4]),
    ],
)
def test_numbers(column, cells, values):
    dataset = column(cells)
    assert dataset.columns[0].kind == "number"
    np.testing.assert_allclose(dataset.train.x[:, 0], values, rtol=1e-15)


@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_grouped_numbers_come_back(cents, marks):
    cells = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    numbers = parse_numbers(texts(cells), "point" if marks[1] == "." else "comma")
    assert numbers.values.tolist() == [cent / 100 for cent in cents]


def test_a_mark_that_could_be_either_is_asked_about(column, opened):
    cells = ["7", "1.234", "2.500"]
    with pytest.raises(InputError, match=r'"1\.234" on line 3, in column "x".*data\.decimal'):
        column(cells)
    assert column(cells, decimal="point").train.x[1, 0] == 1.234
    assert column(cells, decimal="comma").train.x[1, 0] == 1234
    assert column(cells, separator=",").train.x[1, 0] == 1.234
    assert opened("x;y\n1.234;0,5\n2.500;1,5\n").train.x[0, 0] == 1234
    assert opened("x;z;y\n1.234;4;1\n2.500;7;5\n", ignore=["x"]).rows == 2


@pytest.mark.parametrize("odd", ["about 3", "inf", "2,5", "5k", "50%"])
def test_an_odd_cell_among_numbers_is_missing_and_named(column, odd):
    dataset = column(["1.5", "2.25", odd, "4.5", "7.5"])
    np.testing.assert_array_equal(dataset.train.x[:, 0], [1.5, 2.25, nan, 4.5, 7.5])
    assert noted(dataset, f'"{odd}" on line 4')


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "2", "3+"],
        ["3G", "4G", "5G"],
        ["1 kg", "500 g"],
        ["4K", "8K", "1080"],
        ["5K", "100M"],
        ["12A", "12B", "14K", "14M"],
        ["1", "2", "2*"],
    ],
)
def test_labels_with_digits_are_categories(column, cells):
    assert set(column(cells * 3).columns[0].levels) == set(cells)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%y",
        "%d-%b-%y",
        "%B %d, %Y",
        "%a, %d %b %Y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%m/%d/%y %I:%M %p",
        "%Y年%m月%d日",
    ],
)
def test_dates(column, spelling):
    days = [datetime.datetime(2024, 2, 1), datetime.datetime(1999, 12, 31)]
    # A field at a time, as on Windows strftime takes only the letters of the code page.
    cells = [re.sub("%.", lambda field, day=day: f"{day:{field[0]}}", spelling) for day in days]
    dataset = column(cells)
    assert dataset.columns[0].kind == "date"
    assert dataset.train.x[:, 0].tolist() == seconds(*days)


@pytest.mark.parametrize(
    ("cells", "moments"),
    [
        (
            ["2024-03-01 12:00+02:00", "2024-03-01 12:00 -0530"],
            ["2024-03-01T10", "2024-03-01T17:30"],
        ),
        (["2024-03", "Jan 2024", "11/2023"], ["2024-03", "2024-01", "2023-11"]),
        (["3. März 2024", "1st Sept 2024"], ["2024-03-03", "2024-09-01"]),
        (["01.02.2024", "03.04.2024"], ["2024-02-01", "2024-04-03"]),
    ],
)
def test_other_dates(column, cells, moments):
    assert column(cells).train.x[:, 0].tolist() == seconds(*moments)


@given(st.datetimes(datetime.datetime(1700, 1, 1), datetime.datetime(2300, 1, 1)))
def test_any_moment_comes_back(moment):
    for order, spelling in (("dmy", "%d/%m/%Y %H:%M:%S"), ("mdy", "%m-%d-%Y %I:%M:%S %p")):
        read = parse_dates(texts([f"{moment:{spelling}}"]))[order]
        assert read.tolist() == seconds(moment.replace(microsecond=0))


def test_a_day_that_does_not_exist_is_missing(column):
    dataset = column(["2023-02-27", "2023-02-28", "2023-02-30", "2023-03-01"])
    assert np.isnan(dataset.train.x[:, 0]).tolist() == [False, False, True, False]
    assert noted(dataset, '"2023-02-30" on line 4', "not a date")


def test_a_date_that_could_be_either_is_asked_about(column, opened):
    cells = ["01/01/2024", "01/02/2024"]
    with pytest.raises(InputError, match=r'"01/02/2024" on line 3.*data\.date_order'):
        column(cells)
    assert column(cells, date_order="dmy").train.x[1].tolist() == seconds("2024-02-01")
    assert column(cells, date_order="mdy").train.x[1].tolist() == seconds("2024-01-02")
    settled = opened("a,b,y\n01/02/2024,12/25/2024,1\n03/04/2024,12/26/2024,5\n")
    assert settled.train.x[0].tolist() == seconds("2024-01-02", "2024-12-25")


def test_a_column_can_be_given_its_type(column):
    assert column(["01", "1", "2"], categories=["X"]).columns[0].levels == ("01", "1", "2")
    for cells in (["20240131", "20240201"], ["45322", "45323"]):
        assert column(cells, dates=["x"]).train.x[:, 0].tolist() == seconds("2024-01-31", "2024-02")
    np.testing.assert_array_equal(
        column(["1", "a", "b"], numbers=["x"]).train.x[:, 0], [1, nan, nan]
    )
    with pytest.raises(InputError, match='"a" on line 2, in column "x", is not a number'):
        column(["a", "b"], numbers=["x"], keep=["x"])


def test_na_can_be_a_region_or_a_gap_and_the_user_is_told(column):
    regions = ["EU", "NA", "AS"] * 2
    guessed, told = column(regions), column(regions, missing=["NA"])
    assert guessed.columns[0].levels == ("AS", "EU", "NA")
    assert noted(guessed, '"NA"', "data.missing")
    assert told.columns[0].levels == ("AS", "EU")
    assert noted(told, '"NA" is taken as missing in "x"')
    words = ["Europe", "NA", "None"] * 2
    assert column(words).columns[0].levels == ("Europe", "None")
    assert column(words, missing=[]).columns[0].levels == ("Europe", "NA", "None")


def test_a_number_can_be_a_missing_marker(column):
    np.testing.assert_array_equal(
        column(["1", "-999", "3"], missing=["-999"]).train.x[:, 0], [1, nan, 3]
    )


def test_slips_in_spelling_are_one_level_but_codes_are_not(column):
    cells = ["Café", "Café", "cafe\u0301", " CAFÉ.", "bar", "bar"]
    assert column(cells).columns[0].levels == ("bar", "Café")
    assert len(column(cells, categories=["x"]).columns[0].levels) == 4
    assert len(column(["AA", "Aa", "aa", "AaBb", "AABB"] * 2).columns[0].levels) == 5


@pytest.mark.parametrize("cells", [["1,234.50-", "7.25", "0.50-"], ["1.234,50-", "7,25", "0,50-"]])
def test_a_minus_after_an_amount_is_its_sign(column, cells):
    assert column(cells).train.x[:, 0].tolist() == [-1234.5, 7.25, -0.5]
    assert column(["2-", "2", "3-", "1"]).columns[0].kind == "category"
