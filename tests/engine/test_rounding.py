from hypothesis import given
from hypothesis import strategies as st

from engine.data.dataset import Column
from engine.panels.tree_diagram.split_rules import written_threshold
from engine.rounding import by_ratio, by_step, multiples, round_up
from engine.wording import number_text, short

SIZES = st.floats(1e-200, 1e200)


def test_round_values_are_exactly_as_they_would_be_typed():
    assert by_ratio(0.1, 3, (1, 3)) == [0.1, 0.3, 1, 3]
    assert by_step(0.05, 0.4, 0.07) == [0.1, 0.2, 0.3, 0.4]
    assert multiples(-0.3, 0.3, 0.3) == [-0.3, 0, 0.3]


@given(SIZES)
def test_rounding_up_adds_at_most_a_third_and_then_stays(value):
    top = round_up(value)
    assert value * (1 - 1e-9) <= top <= value * 4 / 3
    assert round_up(top) == top


def test_a_ladder_ends_even_if_its_range_does_not():
    assert by_ratio(1e307, float("inf")) == [1e307, 2e307, 5e307, 1e308]


def test_exponents_and_signs_are_written_alike():
    assert short(-2.01e-5) == number_text(-2.01e-5) == "−2.01e−5"
    assert short(3e15) == number_text(3e15) == "3e15"


def test_prices_are_written_out_and_a_narrow_range_gets_its_decimals():
    assert (short(1_457_800), short(-9_319, like=2e7)) == ("1,457,800", "−9,319")
    assert short(0.998604, like=5e-5) == "0.9986040"


def test_a_threshold_just_under_a_left_out_row_is_still_short():
    assert written_threshold(Column("bmi", 15, 40, 25), 23.799999999999997, 23.7, 23.8) == "23.79"
