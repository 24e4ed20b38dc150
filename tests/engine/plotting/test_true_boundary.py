"""The true boundary lies where the likeliest class changes, in every panel of class surfaces."""

import numpy as np
import pytest

from engine.plotting.marks import Line
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.scene.edits import validated
from tests.trying import untidy

DISC = {"formula": "(x1 - 4)^2 + (x2 - 6)^2", "task": "classification", "threshold": 9}
SWITCHES = {"mosaic": "boundary", "neighbours": "truth", "growth": "truth"}


def boundaries(data, kind, shown=True):
    panels = {kind: {SWITCHES[kind]: shown}}
    scene = validated({"data": data, "models": [{"kind": "forest"}], "panels": panels})
    found = finished(scene).numbers[kind]
    plots = found.figure(Look(load_theme())).layout.plots()
    lines = [[mark for mark in plot.marks if isinstance(mark, Line)] for plot in plots]
    return found.panel.dataset, [np.array([it.x, it.y]).T for own in lines for it in own]


@pytest.mark.parametrize("kind", SWITCHES)
def test_a_disc_is_bounded_by_its_circle(kind):
    _, lines = boundaries(DISC, kind)
    assert len(lines) == {"mosaic": 10, "neighbours": 1, "growth": 2}[kind]
    radii = np.hypot(*(lines[0] - (4, 6)).T)
    assert radii[:-1] == pytest.approx(3, abs=0.01)
    assert not boundaries(DISC, kind, shown=False)[1]
    assert not boundaries(untidy("grade"), kind)[1]


def test_among_many_classes_the_likeliest_two_tie_on_it_and_it_is_drawn_once():
    dataset, [line] = boundaries({"kind": "blobs", "classes": 4}, "neighbours")
    points = line[np.isfinite(line[:, 0])]
    chances = np.sort(dataset.truth.mean(points), axis=1)
    assert np.median(chances[:, -1] - chances[:, -2]) < 0.02
    assert len(np.unique(points.round(6), axis=0)) > 0.95 * len(points)
