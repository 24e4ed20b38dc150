"""What people write where a value is missing."""

import re

import numpy as np

from engine.arrays import Floats
from engine.wording import exact_text

_WORDS = ("NA", "N/A", "NaN", "NaT", "NULL", "<NA>", "?", "\\N")
_SHEET_ERRORS = ("#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
_WEAK_WORDS = ("None", "missing", "unknown", "nil", "n.a.", "n.d.")
_SIGNS = ("-", "--", "–", "—", ".", "..", ":")
_CODE = re.compile(r"-[1789]|-?(?:9+[6-9]|77+|88+)(?:\.9+)?|-9\.9+")
_SURE_CODE = re.compile(r"-99+(?:\.9+)?")
_MOST_CODES = 4
_FAR = 2
"""How many times the range of the other values a code lies beyond them."""


def _spellings(words: tuple[str, ...]) -> frozenset[str]:
    return frozenset(form for word in words for form in (word, word.lower(), word.upper()))


MARKERS = _spellings(_WORDS) | {"", *_SHEET_ERRORS}
"""Missing in any column."""

NUMBER_MARKERS = MARKERS | _spellings(_WEAK_WORDS + _SIGNS)
"""Missing among numbers and dates. Among categories, "None" or "-" is an answer like any other."""


def missing_codes(values: Floats) -> list[float]:
    """Numbers such as -999 or 9999 that stand for gaps: repeated, and far outside all others.

    A cap, such as 500001, adjoins the other values, and a giant is not written in nines.
    """
    if not (_could_be_code(np.fmin.reduce(values)) or _could_be_code(np.fmax.reduce(values))):
        return []
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    ends = range(min(_MOST_CODES, len(levels) - 2) + 1)
    for below, above in sorted(((a, b) for a in ends for b in ends), key=sum, reverse=True):
        others = levels[below : len(levels) - above]
        outer = [*range(below), *range(len(levels) - above, len(levels))]
        count = counts[outer].sum()
        if len(others) > 1 and all(_is_code(code, count, others) for code in levels[outer]):
            return levels[outer].tolist()
    return []


def _could_be_code(value: float) -> bool:
    return bool(_CODE.fullmatch(exact_text(value))) or (value < 0 and value.is_integer())


def _is_code(value: float, count: int, others: Floats) -> bool:
    low, high, text = others[0], others[-1], exact_text(value)
    is_far = max(low - value, value - high) > _FAR * (high - low)
    if _SURE_CODE.fullmatch(text):
        return (is_far and len(others) > 2) or low >= 0
    if count < 2 or not is_far or not _could_be_code(value):
        return False
    if value == -1:
        # Among fractions, it is a loss of everything.
        return bool(high - low >= 1)
    if _CODE.fullmatch(text):
        # Among prices of 9, 19 and 29, there is nothing odd about 99.
        nines = [exact_text(other).endswith("9") for other in others[:50]]
        return value < 0 or sum(nines) < len(nines) / 2
    return len(others) > 10 and -value > _FAR * max(-low, high)
