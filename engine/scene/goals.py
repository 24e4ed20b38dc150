"""Judging an exercise: a live number is compared with a value, and no code is evaluated."""

import math
import operator
from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

from engine.markup import PENDING
from engine.scene.step import Goal

_TESTS = {
    "under": operator.lt,
    "at most": operator.le,
    "at least": operator.ge,
    "over": operator.gt,
}


class Verdict(NamedTuple):
    """How a goal stands, in plain text: "Tree: error under 3", "3.41", and whether it is met."""

    wanted: str
    present: str
    met: bool | None
    """None until the results are finished, and if they have no such number."""

    @property
    def status(self) -> str:
        return {True: "met", False: "not yet", None: "no result yet"}[self.met]

    def __str__(self) -> str:
        return f"{self.wanted}: now {self.present}, {self.status}"


def judged(goal: Goal, known: Callable[[str], object], finished: bool = True) -> Verdict:
    """`known` is `LiveNumbers.known`. A rough picture's numbers are shown, but decide nothing."""
    wanted = f"{goal.label or goal.number} {goal.comparison} {_written(goal.value, 10)}"
    value = known(goal.number)
    if not isinstance(value, Real) or not math.isfinite(value):
        return Verdict(wanted, PENDING, None)
    test, present = _TESTS[goal.comparison], float(value)
    met = test(present, goal.value)
    # Enough digits that 2.9996 is not written as 3 beside "under 3: met".
    digits = next(n for n in range(3, 18) if test(float(f"{present:.{n}g}"), goal.value) == met)
    return Verdict(wanted, _written(present, digits), met if finished else None)


def _written(value: float, digits: int) -> str:
    whole_digits = len(f"{abs(value):.0f}")
    return f"{value:z,.{max(digits, min(whole_digits, 15))}g}".replace("-", "−")
