"""Permutation importance of a model whose every prediction meets all the training rows."""

import numpy as np

from engine.learners.registry import learner_for
from engine.scene.adapted_models import Linear, Neighbours
from engine.scene.models import Forest
from engine.stats.importance import ModelSums, Shuffling
from tests.fitting import table


def test_it_shuffles_the_first_of_the_others_rows_unless_a_number_is_given():
    x = np.random.default_rng(0).random((20_000, 100))
    data = table(x, x[:, 0])

    def rows(model, most=None):
        shuffling = Shuffling(most_rows=most)
        return ModelSums(data, learner_for(model, data, 0), 0, shuffling).sample.places.tolist()

    usual, few = rows(Forest()), rows(Neighbours())
    assert len(usual) == 2_000 and rows(Linear()) == usual == rows(Neighbours(), 2_000)
    assert 200 <= len(few) < 400 and few == usual[: len(few)]
