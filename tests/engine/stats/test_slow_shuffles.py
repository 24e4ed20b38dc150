"""Permutation importance where time or memory limits the rows that are shuffled."""

import numpy as np
import pytest

from engine.errors import InputError
from engine.learners.registry import learner_for
from engine.runtime.budget import MAX_BYTES, Need
from engine.runtime.outcome import finished
from engine.scene.adapted_models import Linear, Neighbours
from engine.scene.edits import validated
from engine.scene.models import Forest
from engine.stats.importance import ModelSums, ShuffledRows, Shuffling
from tests.fitting import table


def test_a_slow_model_shuffles_the_first_of_the_others_rows_unless_a_number_is_given():
    x = np.random.default_rng(0).random((20_000, 100))
    data = table(x, x[:, 0])

    def rows(model, most=None):
        shuffling = Shuffling(most_rows=most)
        return ModelSums(data, learner_for(model, data, 0), 0, shuffling).sample.places.tolist()

    usual, few = rows(Forest()), rows(Neighbours())
    assert len(usual) == 2_000 and rows(Linear()) == usual == rows(Neighbours(), 2_000)
    assert 200 <= len(few) < 400 and few == usual[: len(few)]


@pytest.mark.parametrize(("features", "classes"), [(50, 2), (2_000, 50), (5_000, 500)])
@pytest.mark.parametrize("most", [None, 12, 150])
def test_the_memory_that_is_asked_for_covers_the_shuffles_that_are_made(features, classes, most):
    data = table(np.zeros((1_000, features)), np.arange(1_000) % classes, classes, holdout=0.2)
    shuffling = Shuffling(most_rows=most)
    copies, rows, _ = ShuffledRows(data, 0, shuffling).shuffles.x.shape
    asked = shuffling.need(data).size
    assert copies > 1 and asked >= 6 * 8 * (copies - 1) * rows * features * classes
    assert rows == most if most else 3 * asked < MAX_BYTES


def test_importances_too_large_for_memory_leave_the_error_curve_alone(monkeypatch):
    monkeypatch.setattr(Shuffling, "need", lambda *_: Need(2 * MAX_BYTES, "shuffled rows"))
    scene = validated({"models": [{"kind": "forest"}], "panels": {"oob": {}, "importance": {}}})
    assert finished(scene, ["oob"]).report()["panels"]["oob"][0]["oob_error"][-1] > 0
    with pytest.raises(InputError, match="fewer shuffled rows"):
        finished(scene, ["importance"])
