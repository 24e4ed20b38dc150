"""Dates in the usual spellings, as seconds since 1970. Those with no time zone count as UTC."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats
from engine.data.tables.arrow import Texts, chosen, distinct, to_flags, to_numpy
from engine.scene.data.table import DateOrder

_MONTHS = """
    january januar janvier enero, february februar février febrero, march märz mrz mars marzo,
    april avril abril, may mai mayo, june juni juin junio, july juli juillet julio,
    august août agosto, september septembre septiembre, october oktober octobre octubre,
    november novembre noviembre, december dezember décembre diciembre
"""
_PART = r"[0-9]{1,4}|[A-Za-zäéû]{3,10}"
_DATE = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<first>{_PART})(?:st|nd|rd|th)?(?P<gap>[-/., 年]{{1,2}})"
    rf"(?P<second>{_PART})(?:st|nd|rd|th)?"
    r"(?:[-/., 月]{1,2}(?P<third>[0-9]{1,4})日?"
    r"(?:[ T,]+(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])"
    r"(?::(?P<seconds>[0-6][0-9](?:\.[0-9]+)?))?"
    r"[ \x{202f}]?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|GMT|[-+][0-9]{2}(?::?[0-9]{2})?)?)?)?$"
)
_PLACES: dict[DateOrder, tuple[int, ...]] = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}
"""Where the year, the month and the day stand."""
_HALVES = {"am": 0, "pm": 12, "": np.nan}
_CENTURY_TURNS = 69
"""Two-digit years below this are in the 2000s, as in POSIX."""


def parse_dates(cells: Texts) -> dict[DateOrder, Floats]:
    """The dates under each order, NaN where a cell is none. Clear spellings are alike under all."""
    if (iso := _iso_dates(cells)) is not None:
        return dict.fromkeys(_PLACES, iso)
    parts = pc.extract_regex(cells, _DATE)
    fits = to_flags(parts.is_valid())
    readings = {order: np.full(len(cells), np.nan) for order in _PLACES}
    if fits.any():
        for order, values in _readings(chosen(parts, fits)).items():
            readings[order][fits] = values
    return readings


def with_dashes(cells: Texts) -> Texts:
    """20180131 and 2018 as dates, for a column that is said to hold dates."""
    cells = pc.replace_substring_regex(cells, r"^(\d{4})$", r"\1-01-01")
    return pc.replace_substring_regex(cells, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")


def from_serials(days: Floats) -> Floats | None:
    """Dates from a spreadsheet's counts of days, if all are between 1927 and 2099."""
    return np.rint((days - 25_569) * 86_400) if ((days >= 10_000) & (days < 73_051)).all() else None


def is_dotted(cell: str) -> bool:
    """Whether it is like 01.02.2024, which is only ever written day first."""
    return bool(re.match(r"\d\d?\. ?\d\d?\. ?\d\d", cell))


def _iso_dates(cells: Texts) -> Floats | None:
    try:
        cells[:20].cast(pa.timestamp("us"))
        return to_numpy(cells.cast(pa.timestamp("us")).cast(pa.int64())) / 1e6
    except pa.ArrowInvalid:
        return None


def _readings(parts: pa.StructArray) -> dict[DateOrder, Floats]:
    def each(name: str, read: Callable[[str], float]) -> Floats:
        different, which = distinct(parts.field(name))
        return np.array([read(text) for text in different.to_pylist()], float)[which]

    names = ("first", "second", "third")
    numbers = np.array([each(name, _number) for name in names])
    digits = np.array([each(name, lambda text: len(text) * text.isdigit()) for name in names])
    named = [each(name, str.isalpha) > 0 for name in names[:2]]
    hour, half = each("hour", _number), each("half", lambda text: _HALVES[text.lower()])
    hour = np.where(np.isnan(half), hour, hour % 12 + half)
    time = hour * 3600 + each("minute", _number) * 60 + each("seconds", _number)
    time -= each("zone", _offset)
    time[hour > 24] = np.nan

    def under(order: DateOrder) -> Floats:
        year, month, day = _PLACES[order]
        return _days(numbers[year], digits[year], numbers[month], numbers[day], digits[day])

    days = {order: under(order) for order in _PLACES}
    # A month alone: 2024-01, 01/2024 or Jan 2024, but not the number 2024.01.
    no_day = digits[2] == 0
    year_first = digits[0] == 4
    year, month = np.where(year_first, numbers[:2], numbers[1::-1])
    is_month = (digits[:2].max(axis=0) == 4) & (year > 1000)
    is_month &= named[0] | named[1] | (each("gap", lambda gap: gap in "-/") > 0)
    firsts = _days(year, np.full(len(year), 4), month, np.ones(len(year)), digits[2])
    months, by_year = np.where(is_month, firsts, np.nan), np.where(named[0], np.nan, days["ymd"])
    clear = [no_day, year_first, named[0], named[1] & (digits[2] == 4), named[1]]
    readings = {}
    for order in _PLACES:
        month_second = days["ymd" if order == "ymd" else "dmy"]
        meant = [months, by_year, days["mdy"], days["dmy"], month_second]
        readings[order] = np.select(clear, meant, days[order]) * 86_400 + time
    return readings


def _days(
    year: Floats, year_digits: Floats, month: Floats, day: Floats, day_digits: Floats
) -> Floats:
    """Days since 1970, or NaN where the calendar has no such day."""
    year = np.where(year_digits == 2, year + np.where(year < _CENTURY_TURNS, 2000, 1900), year)
    months = ((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    start, end = (first.astype("datetime64[D]").astype(float) for first in (months, months + 1))
    real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    real &= np.isin(year_digits, (2, 4)) & (day_digits <= 2)
    return np.where(real, start + day - 1, np.nan)


def _number(text: str) -> float:
    """A number, or that of a month's name; 0 if neither."""
    if not text.isalpha():
        return float(text or 0)
    start = f" {text.lower()}"
    months = [at for at, names in enumerate(_MONTHS.split(","), 1) if start in f" {names}"]
    return months[0] if len(months) == 1 else 0


def _offset(zone: str) -> float:
    if not zone.startswith(("+", "-")):
        return 0
    return int(f"{zone[0]}1") * (int(zone[1:3]) * 3600 + int(zone[3:].lstrip(":") or 0) * 60)
