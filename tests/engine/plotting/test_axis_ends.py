from datetime import UTC, datetime

import pytest

from engine.errors import InputError
from engine.plotting.marks import Axis
from engine.plotting.page.axis_ends import end_text, range_with


def seconds(*date):
    return datetime(*date, tzinfo=UTC).timestamp()


NUMBERS, SHARES = Axis(-5, 50_000), Axis(0, 1, kind="percent")
DATES = Axis(seconds(2020, 1, 1), seconds(2025, 6, 1), kind="date")
DAYS = Axis(-0.5, 2.5, ticks=tuple(enumerate(["Mon", "Tue", "Wed"])), levels=(0, 1, 2))
SWEEP = Axis(-0.5, 3.5, ticks=tuple(enumerate(["1", "5", "10", "50"])))


@pytest.mark.parametrize(
    ("axis", "text", "low"),
    [
        (NUMBERS, "12,000", 12_000),
        (NUMBERS, "0,125", 0.125),
        (NUMBERS, "−2e3", -2000),
        (SHARES, "7%", 0.07),
        (SHARES, "40", 0.4),
        (DATES, "2022", seconds(2022, 1, 1)),
        (DATES, "Mar 2024", seconds(2024, 3, 1)),
        (DATES, "29 Feb", seconds(2020, 2, 29)),
        (DATES, "06:30", seconds(2020, 1, 1, 6, 30)),
        (DATES, "2021-07-04", seconds(2021, 7, 4)),
        (DAYS, "tue", 0.5),
        (SWEEP, "5", 5),
    ],
)
def test_an_end_is_read_as_ticks_are_written(axis, text, low):
    assert range_with(axis, 0, text) == (low, 50 if axis is SWEEP else axis.high)


@pytest.mark.parametrize("axis", [NUMBERS, SHARES, DATES, DAYS])
@pytest.mark.parametrize("end", [0, 1])
def test_the_shown_end_reads_back(axis, end):
    assert range_with(axis, end, end_text(axis, end)) == (axis.low, axis.high)


@pytest.mark.parametrize(
    ("axis", "text", "cause"),
    [
        (NUMBERS, "inf", "Type a number"),
        (NUMBERS, "60000", "below the other end, 50,000"),
        (DATES, "soon", "a date, such as 1 Jan 2020"),
        (DAYS, "Fri", "names, such as Mon"),
        (Axis(1, 100, kind="log"), "0", "above 0"),
    ],
)
def test_a_bad_end_is_explained(axis, text, cause):
    with pytest.raises(InputError, match=cause):
        range_with(axis, 0, text)
