"""Layouts: as typed, as rectangles, and as they are rearranged."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.scene.edits import changed, difference, validated
from engine.scene.files import scene_from_text, scene_text
from engine.scene.instances import duplicated
from engine.scene.layout import Cell, Split, automatic, names_in, panel_cells, placed
from engine.scene.rearranging import beside, nudged, resized, swapped
from engine.scene.scene import MAX_PANELS

TYPED = """
[layout]
across = ["tubes", { down = ["oob", "importance"], sizes = [3, 1] }]
sizes = [3, 2]

[panels.tubes]
[panels.oob]
[panels.importance]
"""
SCENE = scene_from_text(TYPED)
SIDES = ["left", "right", "top", "bottom"]


def cells(layout):
    found = panel_cells(layout, 100, 100)
    return {name: tuple(round(edge, 1) for edge in cell) for name, cell in found.items()}


def test_a_typed_layout_gives_its_rectangles_and_is_saved_as_typed():
    assert cells(SCENE.layout) == {
        "tubes": (0, 0, 60, 100),
        "oob": (60, 0, 100, 75),
        "importance": (60, 75, 100, 100),
    }
    assert scene_from_text(scene_text(SCENE)) == SCENE
    assert TYPED.split("\n\n")[0] in scene_text(SCENE)


@pytest.mark.parametrize(
    ("names", "aspect", "rows"),
    [("abcd", 16 / 9, ["ab", "cd"]), ("ab", 16 / 9, ["ab"]), ("ab", 0.7, ["a", "b"]), ("", 1, [])],
)
def test_with_no_layout_panels_go_in_rows(names, aspect, rows):
    found = cells(automatic(list(names), aspect))
    tops = sorted({top for _, top, _, _ in found.values()})
    assert ["".join(name for name in found if found[name][1] == top) for top in tops] == rows


@pytest.mark.parametrize(
    ("layout", "words"),
    [
        ({"across": ["tubes", "obb"]}, 'Did you mean "oob"'),
        ({"across": ["tubes", {"down": ["oob", "tubes"]}]}, "more than once"),
        ({"across": ["tubes", {"down": ["oob"], "sizes": [1, 2]}]}, "each of 1 parts"),
        ({"across": ["tubes", "oob"], "sizes": [1, 0]}, "above 0"),
        ({"across": ["tubes"], "down": ["oob"]}, '"across" or "down"'),
        ({"across": ["tubes", {"rows": ["oob"]}]}, '"across" or "down"'),
        ({"across": "tubes"}, "must list panels"),
        ({"across": ["tubes", ["oob"]]}, "must list panels"),
        (3, "table"),
    ],
)
def test_a_wrong_layout_is_explained(layout, words):
    with pytest.raises(InputError, match=f"^layout.*{words}") as caught:
        changed(SCENE, {"layout": layout})
    assert caught.value.key == "layout"


def test_a_layout_is_set_from_the_command_line():
    assert cells(changed(SCENE, {"layout.sizes": "1,3"}).layout)["tubes"] == (0, 0, 25, 100)
    fresh = changed(SCENE, {"layout": "none", "layout.down": "oob,tubes,importance"})
    assert fresh.layout == Split(down=("oob", "tubes", "importance"))


def test_closing_adding_and_duplicating_keep_the_arrangement():
    closed = changed(SCENE, {"panels.oob": None})
    assert cells(closed.layout) == {"tubes": (0, 0, 60, 100), "importance": (60, 0, 100, 100)}
    assert changed(closed, {"panels.tubes": None}).layout is None

    added = cells(changed(SCENE, {"panels.mosaic": {}}).layout)
    assert added == cells(SCENE.layout) | {"tubes": (0, 0, 60, 50), "mosaic": (0, 50, 60, 100)}

    twin, changes = duplicated(SCENE, "oob", 1.5)
    halves = {"oob": (60, 0, 80, 75), twin: (80, 0, 100, 75)}
    assert cells(changed(SCENE, changes).layout) == cells(SCENE.layout) | halves


@pytest.mark.parametrize("name", ["tubes", "mosaic", "oob", "importance"])
def test_a_copy_lies_beside_its_original_at_the_same_size(name):
    scene = validated({"panels": {it: {} for it in ("tubes", "mosaic", "oob", "importance")}})
    twin, changes = duplicated(scene, name, 1.6)
    found = panel_cells(changed(scene, changes).shown_layout(1.6), 100, 100)
    assert (found[twin].left, found[twin].top) == pytest.approx(
        (found[name].right, found[name].top)
    )
    assert found[twin].width == pytest.approx(found[name].width)


def test_a_nudge_swaps_with_a_neighbour_or_takes_the_edge():
    assert names_in(nudged(SCENE.layout, "tubes", "right")) == ["oob", "tubes", "importance"]
    assert cells(nudged(SCENE.layout, "oob", "top"))["oob"] == (0, 0, 100, 50)
    assert nudged(SCENE.layout, "tubes", "left") == SCENE.layout


def test_the_deepest_layout_is_saved_in_a_step_and_more_panels_are_refused():
    names = [f"p{number}" for number in range(MAX_PANELS)]
    layout = names[0]
    for number in range(1, MAX_PANELS):
        layout = beside(layout, names[number], names[number - 1], ["right", "bottom"][number % 2])
    scene = validated({"panels": {name: {"kind": "oob"} for name in names}})
    step = {"changes": difference(scene, changed(scene, {"layout": layout}))}
    lesson = changed(scene, {"steps": [step]})
    assert scene_from_text(scene_text(lesson)) == lesson
    with pytest.raises(InputError, match=f"at most {MAX_PANELS} panels"):
        changed(scene, {"panels.oob": {}})


@given(st.data())
def test_any_rearranging_tiles_the_room_and_can_be_saved(data):
    scene = SCENE
    for _ in range(12):
        layout = scene.shown_layout(1.5)
        name, other = (data.draw(st.sampled_from(list(scene.panels))) for _ in range(2))
        side, share = data.draw(st.sampled_from(SIDES)), data.draw(st.floats(0.01, 0.99))
        gutters = [path for path, _, _ in placed(layout, Cell(0, 0, 1, 1)) if path and path[-1]]
        edits = [
            {"layout": beside(layout, name, other, side)},
            {"layout": beside(layout, name, None, side)},
            {"layout": swapped(layout, name, other)},
            {"layout": nudged(layout, name, side)},
            {"layout": resized(layout, data.draw(st.sampled_from(gutters)), share)},
            duplicated(scene, name, 1.5)[1],
            {f"panels.{name}": None} if len(scene.panels) > 2 else {"panels.mosaic": {}},
        ]
        scene = changed(scene, data.draw(st.sampled_from(edits)))
        assert sorted(names_in(scene.shown_layout(1.5))) == sorted(scene.panels)
        found = panel_cells(scene.shown_layout(1.5), 1, 1).values()
        assert sum(cell.width * cell.height for cell in found) == pytest.approx(1)
    assert scene_from_text(scene_text(scene)) == scene
    assert changed(SCENE, difference(SCENE, scene)) == scene
