"""Where an axis has its ticks, and how its values are written."""

import functools
import itertools
import math
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TypeVar

import numpy as np

from engine.arrays import Floats
from engine.plotting.marks import Axis
from engine.plotting.page.sheet import SMALL, Sheet
from engine.rounding import by_ratio, multiples
from engine.wording import number_text, with_true_minus

Ticks = tuple[tuple[float, str], ...]
Values = TypeVar("Values", float, Floats)

quietly = np.errstate(over="ignore", invalid="ignore")
"""For drawing: a number too large to place is merely off the page."""

_EPOCH = datetime(1970, 1, 1)
_DAY = 86_400
_HOUR = 3600
_CLOCK_STEPS = (1, 5, 15, 60, 300, 900, _HOUR, 3 * _HOUR, 6 * _HOUR)
_DAY_STEPS = (_DAY, 2 * _DAY, 7 * _DAY, 14 * _DAY)
_MONTH = 30.44 * _DAY
_DATES = ((datetime(2, 1, 1) - _EPOCH).total_seconds(), 253e9)
_TINY = 1e-300


def span(axis: Axis) -> tuple[float, float]:
    """The axis's ends as they are drawn: finite, apart, and for a log axis as logarithms."""
    low, high = axis.low, axis.high
    if not math.isfinite(high - low):
        return 0.0, 1.0
    if axis.kind == "log":
        low, high = math.log10(max(low, _TINY)), math.log10(max(high, _TINY))
    if abs(high - low) <= max(1e-13 * abs(low), _TINY):
        margin = max(0.5, 1e-3 * abs(low))
        return low - margin, high + margin
    return low, high


def as_drawn(axis: Axis, values: Values) -> Values:
    """Values in the units of `span`."""
    return np.log10(np.maximum(values, _TINY)) if axis.kind == "log" else values


def share_of(axis: Axis, values: Values) -> Values:
    """How far along the axis values lie, from 0 to 1."""
    low, high = span(axis)
    return (as_drawn(axis, values) - low) / (high - low)


def value_of(axis: Axis, share: float) -> float:
    low, high = span(axis)
    drawn = low + share * (high - low)
    return 10 ** min(drawn, 300) if axis.kind == "log" else drawn


def value_text(axis: Axis, value: float) -> str:
    """A position on the axis, for a read-out."""
    if axis.ticks:
        position, name = min(axis.ticks, key=lambda tick: abs(tick[0] - value))
        if abs(position - value) <= (0.5 if axis.kind != "log" else 0):
            return name
    if axis.kind == "date" and _DATES[0] < value < _DATES[1]:
        long = abs(axis.high - axis.low) > 20 * _DAY
        return _date_text(value, "%d %b %Y" if long else "%d %b %Y %H:%M")
    if axis.kind == "percent":
        return number_text(100 * value, 3) + "%"
    reach = abs(axis.high - axis.low)
    extra = math.log10(abs(value) / reach) if 0 < reach < abs(value) < math.inf else 0
    return number_text(value, 4 + int(extra))


@functools.lru_cache(maxsize=512)
def ticks_for(axis: Axis, length: float, across: bool, sheet: Sheet) -> Ticks:
    """Shares of the axis with their labels, which never overlap. `across` means horizontal."""
    if axis.ticks is not None:
        return _named(axis, length, across, sheet)
    # Evenly spaced ticks keep a calm distance, which grows a little with the plot.
    pitch = (2.6 if across else 1.5) * sheet.em + length / 16
    most = max(length / pitch, 3)
    if len(_shown(axis, next(_choices(axis, most), ()))) < 2:
        most *= 2.5
    sparsest: Ticks = ()
    for choice in _choices(axis, most):
        ticks = _shown(axis, choice)
        if len(ticks) < 2 and sparsest:
            break
        sparsest = ticks
        if _clear(ticks, length, across, sheet, gap=0.8):
            return ticks
    return _thinned(sparsest, length, across, sheet)


def _shown(axis: Axis, ticks: Ticks) -> Ticks:
    shares = ((float(share_of(axis, float(value))), text) for value, text in ticks)
    return tuple(sorted(tick for tick in shares if -1e-9 <= tick[0] <= 1 + 1e-9))


def _clear(ticks: Ticks, length: float, across: bool, sheet: Sheet, gap: float) -> bool:
    for (first, before), (second, after) in itertools.pairwise(ticks):
        widths = sheet.width(before, SMALL) + sheet.width(after, SMALL) if across else 0
        needed = widths / 2 + gap * sheet.em if across else (0.75 + gap / 2) * sheet.em
        if (second - first) * length < needed:
            return False
    return True


def _thinned(
    ticks: Ticks, length: float, across: bool, sheet: Sheet, keeps_last: bool = False
) -> Ticks:
    fewest = max(1, int(len(ticks) * sheet.em / max(length, 1) / 2))
    kept = (len(ticks) - 1) * keeps_last
    subsets = (ticks[kept % stride :: stride] for stride in itertools.count(fewest))
    return next(subset for subset in subsets if _clear(subset, length, across, sheet, gap=0.3))


def _named(axis: Axis, length: float, across: bool, sheet: Sheet) -> Ticks:
    ticks = _shown(axis, axis.ticks or ())
    if across and not _clear(ticks, length, across, sheet, gap=0.3):
        nearest = min(second[0] - first[0] for first, second in itertools.pairwise(ticks))
        room = max(nearest * length - 0.4 * sheet.em, 3.5 * sheet.em)
        shares, names = zip(*ticks, strict=True)
        ticks = tuple(zip(shares, sheet.abridge_all(names, SMALL, room), strict=True))
    # Numbers may end in a word, such as "none", which could not be guessed from its neighbours.
    keeps_last = len(ticks) > 1 and ticks[-2][1][-1:].isdigit() and ticks[-1][1].isalpha()
    return _thinned(ticks, length, across, sheet, keeps_last)


def _choices(axis: Axis, most: float) -> Iterator[Ticks]:
    """Ever sparser sets of ticks, starting with about `most` or fewer."""
    low, high = sorted((value_of(axis, 0), value_of(axis, 1)))
    if axis.kind == "log" and high > 4 * low:
        yield from _log_choices(low, high, most)
    elif axis.kind == "date" and _DATES[0] < low and high < _DATES[1]:
        yield from _date_choices(low, high, most)
    else:
        factor, unit = (100, "%") if axis.kind == "percent" else (1, "")
        least = max((high - low) / most, 1 if axis.kind == "whole" else 0)
        for step in by_ratio(least, 1000 * least):
            values = multiples(low, high, step)
            texts = _aligned([factor * value for value in values], factor * step)
            yield tuple((value, text + unit) for value, text in zip(values, texts, strict=True))


def _aligned(values: list[float], step: float) -> list[str]:
    """Values written to the same number of places, or with exponents when that would be long."""
    largest = max([step, *map(abs, values)])
    places = -math.floor(math.log10(step) + 1e-9)
    if 1e-4 <= largest < 1e9:
        texts = (f"{value:,.{max(places, 0)}f}" if value else "0" for value in values)
        # Years and other four-digit numbers read better without a separator.
        return [with_true_minus(text).replace(",", "," * bool(largest >= 1e4)) for text in texts]
    digits = math.floor(math.log10(largest)) + places
    return [with_true_minus(f"{value:.{max(digits, 0)}e}") if value else "0" for value in values]


def _log_choices(low: float, high: float, most: float) -> Iterator[Ticks]:
    patterns = [((1, 2, 5), 1), ((1, 3), 1), *(((1,), every) for every in (1, 2, 3, 5, 20, 100))]
    for digits, every in patterns:
        values = by_ratio(0.999 * low, 1.001 * high, digits)
        values = [value for value in values if round(math.log10(value)) % every == 0]
        if len(values) <= most + 1:
            yield tuple((value, number_text(value)) for value in values)


def _date_choices(low: float, high: float, most: float) -> Iterator[Ticks]:
    least = (high - low) / most
    for seconds in (*_CLOCK_STEPS, *_DAY_STEPS):
        if seconds >= least:
            clock = "%H:%M" if seconds >= 60 else "%H:%M:%S"
            values = multiples(low, high, seconds)
            yield tuple(
                (value, _date_text(value, clock if value % _DAY else "%d %b")) for value in values
            )
    first, last = (_EPOCH + timedelta(seconds=end) for end in (low, high))
    years = by_ratio(max(1, least / 12 / _MONTH), 10_000)
    for months in (1, 2, 3, 6, *(12 * int(count) for count in years)):
        if months * _MONTH >= least:
            indices = multiples(12 * first.year, 12 * last.year + 11, months)
            starts = [datetime(int(index) // 12, int(index) % 12 + 1, 1) for index in indices]
            values = [(start - _EPOCH).total_seconds() for start in starts]
            yield tuple(
                (value, _date_text(value, "%b %Y" if months < 12 else "%Y")) for value in values
            )


def _date_text(seconds: float, pattern: str) -> str:
    text = (_EPOCH + timedelta(seconds=seconds)).strftime(pattern)
    return text.removeprefix("0") if pattern.startswith("%d") else text
