"""The question that a node asks, in words that give the model's own answer when applied by hand."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from engine.arrays import Flags, Floats
from engine.data.dataset import Column
from engine.plotting.marks import Region
from engine.wording import exact_text, with_true_minus

_DATE_FORMS = ((86_400, 10), (60, 16), (1, 19))
"""Seconds in a unit, and the length of an ISO date that is written to that unit."""


@dataclass(frozen=True)
class Question:
    """Is the feature among `levels`, or else at most `threshold`? With no levels, is it missing?"""

    feature: int
    threshold: float
    levels: frozenset[int] | None
    missing_yes: bool
    written: str = ""
    """The threshold, with as few digits as keep every row on its side."""

    @property
    def asks_if_missing(self) -> bool:
        return self.levels == frozenset()

    def answers(self, values: Floats) -> Flags:
        yes = values <= self.threshold if self.levels is None else np.isin(values, [*self.levels])
        return yes | np.isnan(values) if self.missing_yes else yes

    def condition(self, column: Column, room: int = 10_000) -> str:
        """What follows the feature's name. A set is cut short at about `room` characters."""
        if self.levels is None:
            return f"≤ {self.written}"
        return _membership(self.levels, column, room)


Answered = tuple[Question, bool]


def written_threshold(column: Column, threshold: float, below: float, above: float) -> str:
    """A short form of the threshold that lies from `below` up to, but not at, `above`."""
    if column.kind == "date":
        return _written_date(threshold, below, above)
    extent = column.high - column.low or abs(threshold) or 1.0
    decimals = 3 - math.ceil(math.log10(min(extent, 1e300)))
    if round(threshold, decimals + 1) == threshold:  # One more digit makes it exact.
        decimals += 1
    while not below <= (near := round(threshold, decimals)) < above:
        # A row that the tree left out may lie a rounding error above the threshold.
        if (
            math.isclose(near, threshold)
            and below < (less := round(near - 10.0**-decimals, decimals)) < above
        ):
            near = less
            break
        decimals += 1
    return with_true_minus(exact_text(near + 0.0))


def _written_date(threshold: float, below: float, above: float) -> str:
    """A day serves only if "up to that day" is right whether it means its start or its end."""
    for unit, length in _DATE_FORMS:
        start = threshold // unit * unit
        if below <= start and start + unit <= above:
            return _iso(start)[:length]
    return _iso(threshold)


def _iso(seconds: float) -> str:
    return (datetime(1970, 1, 1) + timedelta(seconds=seconds)).isoformat(" ")


def _membership(levels: frozenset[int], column: Column, room: int) -> str:
    names = [column.levels[level] for level in sorted(levels)]
    if len(names) < 2:
        return f"is {names[0] if names else 'missing'}"
    kept = max(1, int(np.searchsorted(np.cumsum([len(name) + 2 for name in names]), room)))
    rest = [f"+{len(names) - kept}"] if kept < len(names) else []
    return "in {" + ", ".join(names[:kept] + rest) + "}"


def region_of(
    path: Iterable[Answered], columns: tuple[Column, ...], within: Region | None = None
) -> dict[int, tuple[float, float] | frozenset[int]]:
    """The known values that give these answers. It is empty where only missing ones do."""
    region: dict[int, tuple[float, float] | frozenset[int]] = dict(within or {})
    for question, yes in path:
        column, levels = columns[question.feature], question.levels or frozenset()
        if (so_far := region.get(question.feature)) is None:
            so_far = frozenset(range(len(column.levels))) or (-math.inf, math.inf)
        if isinstance(so_far, frozenset):
            region[question.feature] = so_far & levels if yes else so_far - levels
        else:
            low, high = so_far
            cut = question.threshold
            region[question.feature] = (low, min(high, cut)) if yes else (max(low, cut), high)
    return region


def conditions(
    path: list[Answered], columns: tuple[Column, ...], has_gaps: frozenset[int], room: int
) -> Iterator[str]:
    """One phrase for each feature on a path. Those in `has_gaps` have missing values."""
    for feature, allowed in region_of(path, columns).items():
        column, asked = columns[feature], [step for step in path if step[0].feature == feature]
        written = {question.threshold: question.written for question, _ in asked}
        if isinstance(allowed, frozenset):
            empty, phrase = not allowed, f"{column.name} {_membership(allowed, column, room)}"
        else:
            low, high = (written.get(end, "") for end in allowed)
            empty = allowed[0] >= allowed[1]
            phrase = f"{column.name} is missing" if empty else _between(column.name, low, high)
        takes_missing = all(question.missing_yes == yes for question, yes in asked)
        or_missing = takes_missing and feature in has_gaps and not empty
        yield f"{phrase} or missing" if or_missing else phrase


def _between(name: str, low: str, high: str) -> str:
    """Either end may be blank, for none."""
    if low:
        return f"{low} < {name} ≤ {high}" if high else f"{name} > {low}"
    return f"{name} ≤ {high}" if high else f"{name} is not missing"
