"""What the lesson on a forest as a smoother says holds for any sample."""

import pytest

from tests.engine.test_lesson_claims import shown


@pytest.mark.parametrize("seed", range(20))
def test_each_steps_claim_holds_for_a_new_sample(seed):
    def step(number):
        return shown("neighbours", number, "neighbours", {"seed": seed})

    tree, bagged = step(2)
    assert len(set(tree["weights"].values())) == 1
    assert bagged["weighted_rows"] > max(tree["weighted_rows"], bagged["effective_rows"])
    small, large = step(4)
    assert large["effective_rows"] > 4 * small["effective_rows"]
    tree, bagged = step(3)
    assert (tree["own_weight"], bagged["own_weight"]) == pytest.approx((1, 0.63), abs=0.07)
    widths = step(5)[1]["widths"]
    assert widths["x2"] > 2 * widths["x1"]
