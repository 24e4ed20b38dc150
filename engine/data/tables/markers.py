"""What people write where a value is missing."""

_WORDS = ("NA", "N/A", "NaN", "NaT", "NULL", "<NA>", "?", "\\N")
_SHEET_ERRORS = ("#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
_WEAK_WORDS = ("None", "missing", "unknown", "nil", "n.a.", "n.d.", "-", "--", "–", "—", ".", "..")


def _spellings(words: tuple[str, ...]) -> frozenset[str]:
    return frozenset(form for word in words for form in (word, word.lower(), word.upper()))


MARKERS = _spellings(_WORDS) | {"", *_SHEET_ERRORS}
"""Missing in any column."""

NUMBER_MARKERS = MARKERS | _spellings(_WEAK_WORDS)
"""Missing among numbers and dates. Among categories, "None" or "-" is an answer like any other."""
