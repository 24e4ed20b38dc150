"""The ends of an axis as people read and type them."""

import contextlib
import math
import re
from datetime import UTC, datetime

from engine.errors import InputError
from engine.plotting.marks import Axis
from engine.plotting.page.ticks import value_text

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_DATE_PATTERNS = ("%d %b %Y %H:%M", "%d %b %Y", "%d %B %Y", "%b %Y", "%B %Y", "%Y-%m", "%Y")


def end_text(axis: Axis, end: int) -> str:
    """Of the low end, 0, or the high one, 1."""
    return _named_ends(axis)[end][1] if axis.ticks else value_text(axis, (axis.low, axis.high)[end])


def range_with(axis: Axis, end: int, text: str) -> tuple[float, float]:
    """The range setting that moves one end to what was typed. Raises InputError."""
    ends = [axis.low, axis.high]
    if _is_sweep(axis):
        ends = [_number(name) for _, name in _named_ends(axis)]
        ends[end] = _number(text)
    elif axis.ticks:
        places = {name.casefold(): place for place, name in axis.named}
        ends[end] = places.get(text.casefold(), math.nan) + end - 0.5
    elif axis.kind == "date":
        ends[end] = _seconds(text, ends[end])
    elif axis.kind == "percent":
        ends[end] = float(f"{_number(text.removesuffix('%')) / 100:.12g}")
    else:
        ends[end] = _number(text)
    if not math.isfinite(ends[end]):
        kind = "a date" if axis.kind == "date" else "a number"
        kind = "one of the axis’s names" if axis.ticks and not _is_sweep(axis) else kind
        raise InputError(f"Type {kind}, such as {end_text(axis, end)}.")
    if axis.kind == "log" and ends[end] <= 0:
        raise InputError("A log axis needs a number above 0.")
    if ends[0] >= ends[1]:
        side = ("below", "above")[end]
        raise InputError(f"It must be {side} the other end, {end_text(axis, 1 - end)}.")
    return float(ends[0]), float(ends[1])


def _is_sweep(axis: Axis) -> bool:
    """Its names are numbers, and so is its range, wherever they lie."""
    return any(math.isfinite(_number(name)) for _, name in axis.ticks or ())


def _named_ends(axis: Axis) -> list[tuple[float, str]]:
    ticks = sorted(axis.named)
    ticks = [tick for tick in ticks if math.isfinite(_number(tick[1]))] or ticks
    shown = [tick for tick in ticks if axis.low <= tick[0] <= axis.high] or ticks
    return [shown[0], shown[-1]]


def _number(text: str) -> float:
    """Commas part thousands, as on the axes, or else are the decimal mark. NaN for no number."""
    text = text.strip().replace("−", "-")
    try:
        return float(text.replace(",", "" if _THOUSANDS.fullmatch(text) else "."))
    except ValueError:
        return math.nan


def _seconds(text: str, present: float) -> float:
    """A tick with no year, or no day, takes those of the `present` end. NaN for no date."""
    texts = [text]
    with contextlib.suppress(ValueError, OverflowError, OSError):
        now = datetime.fromtimestamp(present, UTC)
        texts += [f"{text} {now:%Y}", f"{now:%d %b %Y} {text}"]
    for whole in texts:
        for pattern in _DATE_PATTERNS:
            with contextlib.suppress(ValueError):
                return datetime.strptime(whole, pattern).replace(tzinfo=UTC).timestamp()
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
    return math.nan
