"""What the lesson on scores that flatter says holds for any seed."""

import pytest
from pytest import approx

from tests.engine.test_lesson_claims import shown


@pytest.mark.parametrize("seed", range(20))
def test_each_steps_claim_holds_for_a_new_sample(seed):
    def step(number, changes=None):
        return shown("flattering-scores", number, "errors", {"seed": seed} | (changes or {}))[0]

    [patches] = shown("flattering-scores", 1, "mosaic", {"seed": seed})
    assert patches["full_error"] < 0.4 * patches["no_skill_error"]
    flattered, honest = step(2), step(3)
    assert flattered["accuracy"] > 0.88 and flattered["auc"] > 0.95
    assert 0.3 < honest["accuracy"] < 0.62 and honest["full_error"] > honest["no_skill_error"]
    useless = step(4)
    assert (useless["accuracy"], useless["no_skill_accuracy"]) == approx((0.97, 0.97), abs=0.012)
    assert useless["recall"] < 0.03
    useful, at_half = step(5), step(5, {"panels.errors.threshold": 0.5})
    assert useful["accuracy"] < useful["no_skill_accuracy"] - 0.01
    assert useful["recall"] > 0.5 > at_half["recall"] and useful["precision"] > 0.15
    spread = step(7)
    assert spread["spread_coverage"] == approx(0.4, abs=0.12)
    assert spread["interval_coverage"] == approx(0.9, abs=0.03)
