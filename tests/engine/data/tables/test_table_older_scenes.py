"""What a scene of format 1 names in its table is still there, though the guesses have changed."""

import pytest

from engine.data.load import load_dataset
from engine.scene.files import scene_from_text, scene_text
from engine.scene.steps import at_step

CELLS = "PID,zip,views,y\\n" + "".join(
    f"{526301100 + at**3},0{1234 + at % 3},{1.5 + at % 2}{'KM'[at % 2]},{at * 7 % 11}.5\\n"
    for at in range(20)
)
TABLE = f'kind = "table", target = "y", pasted = "{CELLS}"'
NOW = {"zip": "category", "views": "number"}
THEN = {"PID": "number", "zip": "number", "views": "category"}


def kinds(scene):
    return {column.name: column.kind for column in load_dataset(scene.data, 0).columns}


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("[panels.oob]", NOW),
        ('[panels.tubes]\nfeature = "PID"', NOW | {"PID": "number"}),
        ('[panels.tree]\nprobe = ["zip=1234.5", "views=1.5K"]', {k: THEN[k] for k in NOW}),
        ("[panels.dartboard]\nprobe_a = [526301100, 1234]", THEN),
        ('[[steps]]\nchanges = { "panels.mosaic.up" = "PID" }', NOW | {"PID": "number"}),
        ('[[steps]]\ncaption = "{importance.0.permutation.PID:.2f}"', NOW | {"PID": "number"}),
    ],
)
def test_named_columns_are_read_as_they_were(rest, expected):
    body = f"data = {{ {TABLE} }}\n{rest}"
    scene = scene_from_text(f"format = 1\n{body}")
    assert kinds(at_step(scene, 0)) == kinds(scene_from_text(scene_text(scene))) == expected
    assert kinds(scene_from_text(f"format = 2\n{body}")) == NOW


def test_a_step_s_own_table_is_upgraded_too():
    changes = f'data = {{ {TABLE} }}, "panels.tubes.feature" = "PID"'
    scene = scene_from_text(f"format = 1\n[[steps]]\nchanges = {{ {changes} }}")
    assert "PID" in kinds(at_step(scene, 0))


def test_a_target_in_the_first_row_makes_that_the_header(opened):
    content = "".join(f"car {at},{18 + at * 7 % 5}.5,{at * 3 % 7}.5\n" for at in range(12))
    assert (opened(content).rows, opened(content, target="18.5").rows) == (12, 11)


def test_a_target_padded_with_zeros_is_still_an_amount(opened):
    dataset = opened("x,y\n" + "".join(f"{at % 7},{at * 37:05}\n" for at in range(30)))
    assert dataset.train.y[:3].tolist() == [0, 37, 74] and not dataset.classes
