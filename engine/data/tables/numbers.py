"""Numbers as people write them: 1.234,5 or $1,234.50 or (12) or 7 %."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats
from engine.data.tables.arrow import Texts, chosen, distinct, matching, spread, to_numpy
from engine.scene.data.table import DecimalMark, TableData
from engine.wording import quoted

_SPACES = " \u00a0\u202f\u2009"
_MONEY = "(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|Rs\\.?|kr\\.?)"
_AMOUNT = re.compile(
    rf"[-+−(]?({_MONEY})?\s?[-+−(]?[.,]?\d[\d.,'’\s]*?(?:[eE][-+]?\d+)?"
    r"(\s?(?:[%‰°$€£¥₹₽₺]|[^\W\d_])[^\d\s()]{0,7})?\)?"
)
_DOUBTFUL = r"^[^\d.,]{0,4}[1-9]\d{0,2}[.,]\d{3}(?:[^\d.,eE]\D{0,8})?$"
"""1.234: either a thousand and more, or just over one."""
_MULTIPLES = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9, "t": 12}
"""Powers of ten."""
_MULTIPLE = r"(?i)^(.*\d) ?([kmbt]|[mb]n)$"
_FLAG = r"(\d%?)(?: [bcdefnprsuz]{1,3}| [aijqxAEPRSU]| ?\([a-zA-Z]\)| ?\[\w{1,3}\]| ?[*†‡]+)$"
"""A footnote, or the letters by which statistical offices mark estimates, breaks and the like."""
_VOTING_CELLS = 50_000
_PLAIN_CHARACTERS = {"−": "-", "．": ".", "，": ",", "－": "-"} | {
    chr(ord("０") + digit): str(digit) for digit in range(10)
}


@dataclass(frozen=True)
class Numbers:
    values: Floats
    """NaN where a cell is no number."""
    unit: str = ""
    """A sign or a word that stood beside the numbers."""
    remark: str = ""
    """How they were read, if that was a guess. It follows the column's name in a note."""


def plain_numbers(cells: Texts) -> Floats | None:
    """The values, if every cell is a number as a program writes it."""
    try:
        # A cast that fails is slow, so the first cells go ahead.
        float(cells[0].as_py())
        if len(cells) > 1000:
            cells[:1000].cast(pa.float64())
        return to_numpy(cells.cast(pa.float64()))
    except (ValueError, IndexError):
        return None


def parse_numbers(cells: Texts, decimal: DecimalMark) -> Numbers:
    thousands = "," if decimal == "point" else "."
    if thousands.encode() not in _bytes(cells):
        pointed = cells if decimal == "point" else pc.replace_substring(cells, ",", ".")
        if (plain := plain_numbers(pointed)) is not None:
            return Numbers(plain)
    cells = _swapped(cells, _PLAIN_CHARACTERS)
    unit = _usual_unit(cells)
    bare = pc.replace_substring(cells, unit, "") if unit else cells
    if b"-" in _bytes(bare):  # Accounts put the sign last. With no decimals, 2- may be a grade.
        bare = pc.replace_substring_regex(bare, r"^([\d.,]*[.,]\d+)-$", r"-\1")
    space = f"[{_SPACES}]?"
    number = rf"{space}{_digits(decimal)}{space}"
    fits = matching(bare, rf"^{space}(?:[-+]?{number}|\({number}\){space})$")
    if unit == "%":
        # Beside 12%, a bare 0.5 could be half a per cent or fifty.
        fits &= matching(cells, "%|^0$")
    digits = _swapped(chosen(bare, fits), dict.fromkeys(f"{thousands}{_SPACES}'’)", ""))
    digits = _swapped(digits, {"(": "-", ",": "."})
    values = np.full(len(cells), np.nan)
    values[fits] = to_numpy(digits.cast(pa.float64()))
    return Numbers(values, unit)


def parse_multiples(cells: Texts, decimal: DecimalMark) -> Numbers | None:
    """Numbers such as 950, 1.5K and 1.2M. A single letter beside them all is only a unit."""
    has_letter = matching(cells, _MULTIPLE)
    if not has_letter.any():
        return None
    lettered = chosen(cells, has_letter)
    letters, which = distinct(pc.replace_substring_regex(lettered, _MULTIPLE, r"\2"))
    used = set(letters.to_pylist())
    powers = np.zeros(len(cells))
    powers[has_letter] = np.array([_MULTIPLES[s.lower()] for s in letters.to_pylist()])[which]
    # Alone, m is metres and 12B a house; 4K and 8K beside 1080 are labels.
    is_scale = used & {"k", "K", "M", "mn", "bn"} and np.ptp(powers[~matching(cells, "^0$")])
    is_few = len(cells.unique()) <= min(10, len(cells) / 2) and not matching(cells, "[.,]").any()
    if not is_scale or is_few:
        return None
    numbers = parse_numbers(pc.replace_substring_regex(cells, _MULTIPLE, r"\1"), decimal)
    values = np.where(has_letter, np.round(numbers.values * 10**powers, 3), numbers.values)
    if has_letter.sum() == 1 and values[has_letter] > 100 * np.fmax.reduce(values[~has_letter]):
        return None  # One cell far beyond all others is a slip.
    return Numbers(values, numbers.unit, "is read with K for thousands, M for millions and so on")


def parse_flagged(cells: Texts, decimal: DecimalMark) -> Numbers | None:
    """Numbers of which some carry a mark, as in 6855 e or 12.5*. Few values make them labels."""
    flagged = matching(cells, _FLAG)
    if not flagged.any() or flagged.all():
        return None
    numbers = parse_numbers(pc.replace_substring_regex(cells, _FLAG, r"\1"), decimal)
    if len(np.unique(numbers.values)) <= min(10, len(cells) / 2):
        return None
    example = quoted(cells[int(flagged.argmax())].as_py())
    return replace(numbers, remark=f"is read without the marks in cells such as {example}")


def parse_clock(cells: Texts, verbatim: bool = False) -> Numbers:
    """Times such as 13:30, in units of their first part. Beside 1:01:00, 59:30 is minutes."""
    fits = matching(cells, r"^\d{1,3}:[0-5]\d(?::[0-5]\d)?(?:\.\d+)?$")
    values = np.full(len(cells), np.nan)
    if not fits.any():
        return Numbers(values)
    parts = pc.split_pattern(chosen(cells, fits), ":")
    starts = to_numpy(parts.offsets)
    numbers = to_numpy(parts.flatten().cast(pa.float64()))
    places = np.arange(len(numbers)) - np.repeat(starts[:-1], np.diff(starts))
    values[fits] = times = np.add.reduceat(numbers / 60.0**places, starts[:-1])
    is_long = np.diff(starts) == 3
    short, long = times[~is_long], times[is_long]
    if verbatim or not len(short) or not len(long):
        return Numbers(values)
    # Times in hours cover the same hours whether or not they show their seconds.
    if short.max() <= 24 and long.max() >= max(2, np.median(short) / 2):
        return Numbers(values, remark="is read in hours, with 1:30 as an hour and a half")
    values[fits] = np.where(is_long, times * 60, times)
    return Numbers(values, remark="is read in minutes, with 1:30 as a minute and a half")


def decimal_mark(
    columns: Sequence[Texts], settings: TableData, usual: DecimalMark | None = None
) -> DecimalMark | None:
    """The mark that the table's numbers show. None if it matters and they leave it open."""
    if settings.decimal != "auto":
        return settings.decimal
    if not columns:
        return "point"
    tops = pa.concat_arrays([column[: _VOTING_CELLS // len(columns) + 1] for column in columns])
    if voted := _vote([tops]) or usual:
        return voted
    if not any(doubtful_cell(column) is not None for column in columns):
        return "point"
    return _vote(columns)


def doubtful_cell(cells: Texts) -> int | None:
    """The first cell whose value depends on the decimal mark, if there is one."""
    flags = matching(cells, _DOUBTFUL)
    return int(flags.argmax()) if flags.any() else None


def _vote(columns: Sequence[Texts]) -> DecimalMark | None:
    """Count the cells that are numbers under one mark only."""
    lead = 0
    for cells in columns:
        point, comma = (
            matching(cells, rf"^[-+−(]?{_MONEY}? ?-?{_digits(mark)}(?:[^\d.,]\D{{0,8}})?$")
            for mark in ("point", "comma")
        )
        lead += int(point.sum()) - int(comma.sum())
    return "point" if lead > 0 else "comma" if lead < 0 else None


def _bytes(cells: Texts) -> bytes:
    """All the cells run together, which is much quicker to search than each cell."""
    return cells.buffers()[2].to_pybytes() if len(cells) else b""


def _swapped(cells: Texts, swaps: dict[str, str]) -> Texts:
    present = _bytes(cells)
    for old, new in swaps.items():
        if old.encode() in present:
            cells = pc.replace_substring(cells, old, new)
    return cells


def _digits(decimal: str) -> str:
    """The pattern of an unsigned number. Groups of two are how India writes large ones."""
    mark, thousands = (r"\.", ",") if decimal == "point" else (",", ".")
    gap = f"[{thousands}{_SPACES}'’]"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if decimal == "point" else ""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{gap}\d{{3}})+{lakhs})"
    return rf"(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:[eE][-+]?\d+)?"


def _usual_unit(cells: Texts) -> str:
    """What stands beside most of the numbers. "3G" or "2nd" is a label unless there are many."""
    sample = spread(cells, 50)
    amounts = filter(None, (_AMOUNT.fullmatch(cell) for cell in sample if len(cell) < 60))
    units = Counter(amount[1] or amount[2] or "" for amount in amounts)
    # Spreadsheets often put the currency beside only some of the amounts.
    money = next((unit for unit in units if re.fullmatch(_MONEY, unit.strip())), "")
    unit = (units.most_common(1)[0][0] if units else "") or money
    return "" if unit.isalpha() and unit != money and len(set(sample)) <= 10 else unit.strip()
