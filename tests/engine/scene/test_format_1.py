"""The upgrade of a lesson of format 1 keeps its pictures, whatever the order of a step's keys."""

from pathlib import Path

import pytest
import tomli_w
from hypothesis import example, given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.scene.files import scene_from_text
from engine.scene.steps import at_step

CHANGES = [
    ("panels", {"oob": {}, "growth": {}}),
    ("panels.mosaic", {}),
    ("panels.mosaic", "none"),
    ("panels.mosaic.across", "x1"),
    ("panels.tree.row", 2),
    ("panels.tree", "none"),
    ("panels.tubes.sample", 1),
    ("data", {"kind": "moons"}),
    ("data", {"kind": "table", "bundled": "iris"}),
    ("data.kind", "table"),
    ("data.bundled", "wine"),
]


def step_of(version, panels, changes):
    raw = {"format": version, "panels": panels, "steps": [{"changes": dict(changes)}]}
    return at_step(scene_from_text(tomli_w.dumps(raw), Path()), 0)


@given(st.sampled_from([{}, {"oob": {}}]), st.lists(st.sampled_from(CHANGES), max_size=5))
@example({}, [])
@example({}, [CHANGES[3], CHANGES[0]])
@example({}, [CHANGES[4], CHANGES[5]])
@example({}, [CHANGES[9], CHANGES[7], CHANGES[3]])
def test_a_step_has_the_same_panels_and_data_with_the_old_defaults(panels, changes):
    try:
        meant = step_of(2, panels, changes)
    except InputError:
        with pytest.raises(InputError):
            step_of(1, panels, changes)
        return
    view = step_of(1, panels, changes)
    assert (list(view.panels), view.data.kind) == (list(meant.panels), meant.data.kind)
    for name in view.panels.keys() & {"tubes", "mosaic", "growth"}:
        assert view.panels[name].others == "median"
    assert "tubes" not in view.panels or view.panels["tubes"].repeats == 1000
