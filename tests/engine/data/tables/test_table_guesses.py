"""Codes, descriptive rows and identifiers: each is found, noted and can be overruled, and what
only looks like one is left alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.data.tables.markers import missing_codes

RANDOM = np.random.default_rng(1)
SPREAD = list(range(2, 82, 2))
SIZES = RANDOM.normal(size=50).round(2).tolist()
ANSWERS = "".join(
    f"{('red', 'blue', 'green')[at % 3]}\t{('big', 'small')[at % 2]}\t{('yes', 'no')[at % 5 > 1]}\n"
    for at in range(12)
)


def with_column(name, cells):
    rows = (f"{cell},{SIZES[at % 50]},{'ab'[at % 2]}\n" for at, cell in enumerate(cells))
    return f"{name},size,y\n" + "".join(rows)


def features(dataset):
    return [column.name for column in dataset.columns]


@pytest.mark.parametrize(
    ("cells", "marker"),
    [(["-200", "-200.0", "-2e2", "1.5"], "-200"), (["-200", "-200,0", "-200,00", "1,5"], "-200.0")],
)
def test_missing_numbers_match_by_value(column, cells, marker):
    values = column([*cells, "7"], missing=[marker]).train.x[:, 0]
    np.testing.assert_array_equal(values, [np.nan] * 3 + [1.5, 7])


def test_a_code_in_the_target_is_missing_unless_overruled(opened):
    content = "x,y\n" + "".join(f"{SIZES[at]},{y}\n" for at, y in enumerate(SPREAD + [-999] * 3))
    dataset = opened(content)
    assert dataset.train.y.tolist() == SPREAD
    assert '"-999" is taken as missing in "y" (data.missing).' in dataset.notes
    assert opened(content, missing=[]).rows == opened(content, verbatim=["y"]).rows == 43


@pytest.mark.parametrize(
    ("others", "codes"),
    [
        (SPREAD, [9999, 9999]),
        (SPREAD, [-999]),
        (SPREAD, [-200, -200]),
        (SPREAD, [-999, -998, -998, 999.9, 999.9]),
        ([1, 2, 3, 4, 5] * 4, [98, 98, 99, 99]),
        ([0, 1] * 9, [-9, -9]),
        (range(0, 90_000, 1000), [-99, -99]),
        (range(1990, 2020), [-1, -1]),
    ],
)
def test_codes_are_found(others, codes):
    assert missing_codes(np.array([*others, *codes, np.nan], float)) == sorted(set(codes))


@pytest.mark.parametrize(
    "values",
    [
        [*range(1000, 1040), 0, 0, 0],
        [*range(15_000, 500_000, 5000), 500_001, 500_001],
        [*range(0, 42_000, 500), 99_999, 99_999],
        [*range(60, 100), 99],
        [*SPREAD, 999],
        [*SPREAD, 2_300_000, 2_300_000],
        [9.99, 19.99, 99.99] * 5,
        [-1, 0, 1] * 5,
        [0, 99] * 5,
        [-1, -1, 0.05, 0.1, 0.25],
        [*range(80, 120), -100, -100],
        [*range(-99, 50)],
    ],
)
def test_zeros_caps_giants_and_losses_are_values(values):
    assert missing_codes(np.array(values, float)) == []


@given(st.integers(0, 10**6), st.floats(0.5, 1.5), st.sampled_from([1, 10, 100, 1000]))
def test_skewed_counts_have_no_codes(seed, skew, scale):
    values = np.rint(np.random.default_rng(seed).lognormal(0, skew, 300) * scale)
    assert missing_codes(values) == []


@pytest.mark.parametrize(
    "rows",
    [
        "d\td\td\n\t\tclass\n",
        "d\td\td\n",
        "discrete\tdiscrete\tdiscrete\nmeta\t\tclass\n",
        "red blue green\tbig small\tyes no\n\t\tclass\n",
        "Which colour do you like?\tHow large is it?\tWould you buy it?\n",
        'Favourite colour\tSize of the box\tBought before\n{"Id":"1"}\t{"Id":"2"}\t{"Id":"3"}\n',
        "I like it\tIs it big\tBuy\n",
        "Response\tResponse\tResponse\n",
    ],
)
def test_rows_that_describe_columns_of_text_are_skipped(opened, rows):
    content = f"a\tb\ty\n{rows}{ANSWERS}"
    dataset = opened(content)
    assert (features(dataset), dataset.rows, dataset.classes) == (["a", "b"], 12, ("no", "yes"))
    assert any("is not read as data (data.first_line)" in note for note in dataset.notes)
    assert opened(content, first_line=2).rows == 12 + rows.count("\n")


@pytest.mark.parametrize(
    "rows",
    [
        "c,c,d\n,,class\n",
        "float,float,string\nkg,cm,\n",
        'Your weight,Your height,Your group\n"{""Id"":1}","{""Id"":2}","{""Id"":3}"\n',
    ],
)
def test_rows_that_describe_columns_of_numbers_are_skipped(opened, rows):
    names, data = with_column("mass", SIZES[::-1]).split("\n", 1)
    dataset = opened(f"{names}\n{rows}{data}")
    assert (features(dataset), dataset.rows, dataset.classes) == (["mass", "size"], 50, ("a", "b"))


@pytest.mark.parametrize(
    "row", ["mauve\ttiny\tmaybe\n", "ultramarine blue\tabsolutely huge\tyes\n", "\t\tunsure\n"]
)
def test_a_first_row_of_rare_answers_is_data(opened, row):
    assert opened(f"a\tb\ty\n{row}{ANSWERS}").rows == 13


def test_letters_that_could_be_types_are_data_where_they_recur(opened):
    assert opened("p,q,y\nd,d,d\n" + "a,b,c\nd,a,d\nc,d,a\n" * 4).rows == 13


def test_a_header_above_types_may_look_like_the_data(opened):
    dataset = opened("a\tb\ty\nd\td\td\n\t\tclass\n" + "a\td\ty\nd\tb\tn\nb\tb\ty\n" * 5)
    assert (features(dataset), dataset.rows, dataset.classes) == (["a", "b"], 15, ("n", "y"))


def test_questions_are_data_in_columns_of_questions(opened):
    rows = "".join(f"How is {at % 4}?,Why is {at % 3}?,{'ab'[at % 2]}\n" for at in range(4))
    assert opened("p,q,y\nWho?,What?,c\n" + rows).rows == 5


def test_marked_numbers_are_noted_and_can_be_overruled(opened):
    amounts = [6000 + 37 * (at * 7 % 50) for at in range(50)]
    flagged = [f"{amount} e" if at % 5 == 0 else amount for at, amount in enumerate(amounts)]
    scaled = [f"{amount / 1000}{'KM'[at % 2]}" for at, amount in enumerate(amounts)]
    for cells, factors in ((flagged, 1), (scaled, [1, 1000] * 25)):
        dataset = opened(content := with_column("x", cells))
        assert dataset.train.x[:, 0].tolist() == np.multiply(amounts, factors).tolist()
        assert any(note.endswith("(data.verbatim).") for note in dataset.notes)
        assert opened(content, verbatim=["*"], keep=["x"]).columns[0].kind == "category"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Order", [*range(1, 51), 17]),
        ("Order", [1, *range(1, 51)]),
        ("Case", [at for at in range(1, 54) if at not in (9, 30)]),
        ("PID", RANDOM.integers(5 * 10**8, 10**9, 50)),
        ("custid", RANDOM.integers(10**5, 10**7, 50)),
    ],
)
def test_more_identifiers_are_left_out(opened, name, cells):
    content = with_column(name, cells)
    assert features(opened(content)) == ["size"]
    assert features(opened(content, keep=[name])) == [name, "size"]
    assert features(opened(content, verbatim=[name, "absent"])) == [name, "size"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("population", RANDOM.integers(10**8, 10**9, 50)),
        ("amount paid", RANDOM.integers(10**5, 10**6, 50)),
        ("timestamp", 1_700_000_000 + 3600 * np.arange(50)),
        ("birth order", [1, 2, 3, 1, 2] * 10),
        ("week", [*range(1, 51), 17]),
        ("visit", [*range(1, 26)] * 2),
        ("month", [f"{at % 12 + 1:02}" for at in range(50)]),
        ("dep_time", ["0930", "1415", "0605"] * 9),
        ("reading", [f"{at * 37 % 360:03}" for at in range(50)]),
    ],
)
def test_numbers_that_only_look_like_codes_stay(opened, name, cells):
    column = opened(with_column(name, cells)).columns[0]
    assert (column.name, column.kind) == (name, "number")


def test_codes_keep_their_zeros(opened):
    content = with_column("zip", ["01234", "04098", "90210", "-"] * 5)
    assert opened(content).columns[0].levels == ("01234", "04098", "90210")
    assert any("starts with a zero" in note for note in opened(content).notes)
    assert opened(content, numbers=["zip"]).train.x[:3, 0].tolist() == [1234, 4098, 90210]
    assert opened(content, target="zip", task="regression").train.y[:2].tolist() == [1234, 4098]


@pytest.mark.parametrize("gap", [" ", "   "])
@pytest.mark.parametrize("count", [6, 200])
def test_spaces_then_a_tab_and_a_quoted_name_with_no_header(opened, gap, count):
    numbers = [[18.0 + at * 7 % 11, 4 + at % 3 * 2, 3504.0 - 13 * at] for at in range(count)]
    lines = (f'{gap.join(map(str, row))}\t"car no {at}"\n' for at, row in enumerate(numbers))
    dataset = opened("".join(lines), target="column 1", keep=["column 4"])
    assert np.column_stack([dataset.train.y, dataset.train.x[:, :2]]).tolist() == numbers
    assert dataset.columns[2].levels[0] == "car no 0"


def test_spaces_inside_cells_between_tabs_part_nothing(opened):
    dataset = opened("net pay\ty\n1 200\t3\n2 350\t4\n7 100\t9\n")
    assert dataset.train.x.tolist() == [[1200], [2350], [7100]]
