import numpy as np
import pytest

from engine.data.probes import placed_probes
from engine.errors import InputError
from engine.panels.subject import subject_of
from engine.plotting.theme import Look, load_theme
from engine.runtime.instances import Instances
from engine.runtime.outcome import finished
from engine.scene.edits import changed, validated
from engine.scene.selection import selected_numbers, selecting
from engine.scene.steps import at_step, with_step_added
from tests.trying import pasted

# The third row has no target, so it is left out and the others keep their numbers.
TABLE = pasted(
    "y",
    a=[it * 1.5 % 7 for it in range(30)],
    b=[it % 11 / 2 for it in range(30)],
    y=[None if it == 2 else it / 3 for it in range(30)],
)


def scene_of(**more):
    panels = {"tree": {}, "other": {"kind": "tree"}, "mosaic": {"tiles": 1, "repeats": 2}}
    return validated({"data": TABLE, "models": [{"kind": "tree"}], "panels": panels} | more)


def subject(scene, name="tree"):
    return subject_of(Instances.load(scene, [name]).panels[name])


@pytest.mark.parametrize("number", [1, 4, 17, 30])
def test_the_first_selected_row_is_the_subject_by_its_number_in_the_file(number):
    found = subject(scene_of(selection=[3, 999, number, 5]))
    assert found.point == ((number - 1) * 1.5 % 7, (number - 1) % 11 / 2)
    assert found.actual == pytest.approx((number - 1) / 3)
    assert f"row {number} " in found.text


def test_a_panel_keeps_to_its_own_row_until_another_is_clicked():
    scene = changed(scene_of(selection="9"), {"panels.tree.row": 4})
    assert "row 4 " in subject(scene).text
    assert "row 9 " in subject(scene, "other").text
    assert "row 12 " in subject(changed(scene, selecting(scene.panels, [12, 1]))).text


def test_dragging_the_shared_probe_moves_it_for_all_and_ends_the_selection():
    scene = scene_of(selection="9")
    [probe] = placed_probes(scene, Instances.load(scene, []).dataset)
    moved = changed(scene, probe.moved({0: 2.25}))
    assert moved.selection == ""
    assert subject(moved).point == subject(moved, "other").point == (2.25, 4.0)
    assert subject(moved).place is None


def test_selected_rows_light_up_where_they_lie():
    scene = changed(scene_of(selection="9, 20"), {"panels.tree": None, "panels.other": None})
    *_, tile = finished(scene).figure("mosaic", Look(load_theme())).layout.plots()
    *_, lit, ringed = tile.marks
    np.testing.assert_allclose([lit.x, lit.y], [[5.0, 0.5], [4.0, 4.0]], atol=0.2)
    assert (ringed.x, ringed.y) == (lit.x[0], lit.y[0])


def test_a_step_keeps_the_selection():
    lesson = changed(with_step_added(scene_of(selection="9")), {"selection": ""})
    assert at_step(lesson, 0).selection == "9"


@pytest.mark.parametrize("text", ["first", "1.5", "-3", "1" * 13])
def test_a_selection_that_is_not_row_numbers_is_refused(text):
    with pytest.raises(InputError, match=r"selection.*row numbers"):
        scene_of(selection=text)


@pytest.mark.parametrize("share", [0.5, 0.99, 1.0])
def test_a_large_selection_is_written_as_ranges_and_keeps_its_subject(share):
    numbers = np.random.default_rng(0).permutation(20_000)[: int(share * 20_000)] + 1
    text = selecting({}, numbers)["selection"]
    assert selected_numbers(text).tolist() == [numbers[0], *sorted(numbers[1:])]
    assert share < 1 or len(text) < 30


def test_ranges_of_rows_can_be_typed():
    assert selected_numbers("9, 3-5 7-7,").tolist() == [9, 3, 4, 5, 7]
    assert not len(selected_numbers(" , "))
    for wrong in ("5-3", "-3", "3-", "1-2-3", "1-999999999999"):
        with pytest.raises(ValueError, match="must be"):
            selected_numbers(wrong)
