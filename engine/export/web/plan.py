"""Which positions of the controls a page holds, within its time and its size.

A step starts with its own view. Its ladders then gain a rung at a time, first to be moved singly,
and then in every combination. The next turn is always that of the step that has had the least.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.export.web.ladders import Position

SECONDS, BYTES = 42.0, 13_500_000
"""For a lesson, with the seconds summed over all cores."""
_FEWEST_STEPS, _MOST_STEPS = 3, 8
"""A lesson of fewer steps gets less than all that, and one of more gets more, in proportion."""
_LEAD = 1.7
"""How many times the others' rungs the first control has. It is what the step is about."""
_LEAST_COMBINED = 3
_HEADROOM = 1.12
"""Other pictures than the step's own may be busier."""


class Demand(NamedTuple):
    """What a step could use."""

    rungs: list[dict[int, float]]
    """For each control, as `Ladder.rungs` gives them."""
    solution: Position | None
    """An exercise's, which gets a double share."""
    seconds_spent: float
    seconds_a_picture: float
    bytes_a_picture: int


@dataclass(frozen=True)
class Plan:
    positions: list[Position]
    """The step's own comes first, and the most dispensable last."""
    seconds: float
    size: float
    is_bare: bool
    """No control has more than one other value."""


def planned(demands: Sequence[Demand]) -> list[tuple[list[Position], float]]:
    """For each step, its positions and the most bytes that their pictures may take."""
    steps = sum(bool(demand.bytes_a_picture or demand.rungs) for demand in demands)
    scale = min(steps / _FEWEST_STEPS, 1) if steps <= _MOST_STEPS else steps / _MOST_STEPS
    seconds, size = SECONDS * scale or 1, BYTES * scale or 1
    growing = [_plans(demand) for demand in demands]
    plans = [next(offers) for offers in growing]
    floors = list(plans)
    offers = {at: offer for at, more in enumerate(growing) if (offer := next(more, None))}

    def had(at: int) -> tuple[bool, float]:
        offer, floor = offers[at], floors[at]
        share = (offer.seconds - floor.seconds) / seconds + (offer.size - floor.size) / size
        return not offer.is_bare, share / (2 if demands[at].solution else 1)

    while offers:
        offer = offers.pop(at := min(offers, key=had))
        trial = [*plans[:at], offer, *plans[at + 1 :]]
        if sum(it.seconds for it in trial) <= seconds and sum(it.size for it in trial) <= size:
            plans, floors[at] = trial, offer if offer.is_bare else floors[at]
            if further := next(growing[at], None):
                offers[at] = further
    spare = max(size / (sum(plan.size for plan in plans) or 1), 1)
    return [(plan.positions, plan.size * spare) for plan in plans]


def essential(own: Position, solution: Position | None) -> list[Position]:
    """A step's own position, and the way from there to its solution, a control at a time."""
    end = solution or own
    return list(dict.fromkeys((*end[:at], *own[at:]) for at in range(len(own) + 1)))


def _plans(demand: Demand) -> Iterator[Plan]:
    """Ever larger ones."""
    own = tuple(next(iter(rungs)) for rungs in demand.rungs)
    first = essential(own, demand.solution)
    own_seconds = demand.rungs[0][own[0]] if own else 0.0

    def seconds(position: Position) -> float:
        """Controls are taken to multiply the cost independently. The own view is fitted by now."""
        if position == own or not 0 < own_seconds < math.inf:
            return demand.seconds_a_picture
        factors = (
            it[place] / own_seconds for it, place in zip(demand.rungs, position, strict=True)
        )
        return demand.seconds_a_picture + own_seconds * math.prod(factors)

    def plan(counts: tuple[int, ...], combined: bool) -> Plan:
        chosen = [list(rungs)[:count] for rungs, count in zip(demand.rungs, counts, strict=True)]
        singly = (
            (*own[:at], places[rank], *own[at + 1 :])
            for rank in range(max(counts, default=0))
            for at, places in enumerate(chosen)
            if rank < len(places)
        )
        together = itertools.product(*chosen) if combined else ()
        positions = list(dict.fromkeys([*first, *singly, *together]))
        size = _HEADROOM * demand.bytes_a_picture * len(positions)
        spent = demand.seconds_spent + sum(map(seconds, positions))
        return Plan(positions, spent, size, max(counts, default=0) <= 2)

    most = [len(rungs) for rungs in demand.rungs]
    growth = list(_growth(most))
    least = [min(count, _LEAST_COMBINED) for count in most]
    grids = [it for it in growth if all(a >= b for a, b in zip(it, least, strict=True))]
    for counts in growth:
        if counts == growth[0] or sum(counts) - len(counts) + 1 < math.prod(grids[0]):
            yield plan(counts, combined=False)
    # A grid that no page could hold is not even listed.
    for counts in grids:
        if math.prod(counts) * demand.bytes_a_picture <= BYTES:
            yield plan(counts, combined=True)


def _growth(most: list[int]) -> Iterator[tuple[int, ...]]:
    """Numbers of rungs, from one each to all there are."""
    counts = [1] * len(most)
    yield tuple(counts)
    while short := [at for at, count in enumerate(counts) if count < most[at]]:
        at = min(short, key=lambda at: (counts[at] > 1, (counts[at] + 1) / (1 if at else _LEAD)))
        counts[at] += 1
        yield tuple(counts)
