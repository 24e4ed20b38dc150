"""Splits a formula into numbers, features, names and signs, however people spell them."""

import difflib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from engine.data.formula.operations import CONSTANTS, FUNCTIONS
from engine.errors import InputError

KEY = "data.formula"

_SYNONYMS = """
    π pi   τ tau   ln log   asin arcsin   acos arccos   atan arctan   atan2 arctan2   sgn sign
    minimum min   maximum max   power pow   ifelse where   ** ^   × *   · *   ⋅ *   ∗ *   ÷ /
    − -   – -   ≤ <=   ≥ >=   ≠ !=   <> !=   = ==   & and   && and   … ...   ⋯ ...
    [ (   { (   ] )   } )
"""
_SPELLINGS = dict(re.findall(r"(\S+) (\S+)", _SYNONYMS))
_SIGNS = "+ - * / // % ^ ( ) , | √ < <= > >= == != ... if then else and or not"
_KNOWN = sorted({*_SPELLINGS, *FUNCTIONS, *CONSTANTS, *_SIGNS.split()}, key=len, reverse=True)
_TOKEN = re.compile(
    r"(?P<skipped>\s+|(?:np|numpy|math)\.)"
    r"|(?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?)"
    r"|(?P<feature>x(?:_?[0-9]+|[₀-₉]+)?)"
    r"|(?P<raised>[⁰¹²³⁴-⁹⁺⁻ˣ]+)"
    rf"|(?P<known>{'|'.join(map(re.escape, _KNOWN))})",
    re.IGNORECASE,
)
_LEFT_SIDE = re.compile(r"\s*(?:[yzfg]\s*(?:\([^()]*\)\s*)?)?=(?!=)", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d]+")


@dataclass(frozen=True)
class Token:
    """`kind` is "number", "feature", "end", or the usual spelling of a name or sign."""

    kind: str
    start: int
    end: int
    value: float = 0.0
    """A number's value, or the 2 of x2. A bare x has NaN."""


def mistake(message: str, position: int, advice: str = "") -> InputError:
    return InputError(f"{message} at character {position + 1}. {advice}".strip(), KEY)


def tokens_of(text: str) -> list[Token]:
    left_side = _LEFT_SIDE.match(text)
    start = left_side.end() if left_side else 0
    return [*_scan(text, start), Token("end", len(text), len(text))]


def _scan(text: str, position: int) -> Iterator[Token]:
    while position < len(text):
        match = _TOKEN.match(text, position)
        if not match:
            raise _unknown(text, position)
        start, position = match.span()
        plain = unicodedata.normalize("NFKC", match[0])
        if match.lastgroup == "number":
            yield Token("number", start, position, float(plain))
        elif match.lastgroup == "feature":
            yield Token("feature", start, position, float(plain[1:].lstrip("_") or "nan"))
        elif match.lastgroup == "raised":
            yield from (Token("^", start, start), Token("(", start, start))
            yield from (Token(t.kind, start, position, t.value) for t in _scan(plain, 0))
            yield Token(")", start, position)
        elif match.lastgroup == "known":
            spelling = match[0].lower()
            yield Token(_SPELLINGS.get(spelling, spelling), start, position)


def _unknown(text: str, position: int) -> InputError:
    word = next((w for w in _WORD.finditer(text) if w.start() <= position < w.end()), None)
    if word is None:
        return mistake(f"Unexpected {text[position]!r}".replace("'", '"'), position)
    close = difflib.get_close_matches(word[0].lower(), _KNOWN, 1, cutoff=0.76)
    is_call = text[word.end() :].lstrip().startswith("(")
    if close:
        advice = f'Did you mean "{close[0]}"?'
    elif is_call:
        advice = "Try sin, cos, exp, log, sqrt, abs, min, max or floor."
    else:
        advice = "The inputs are x, or x1, x2 and so on."
    what = "function" if is_call else "name"
    return mistake(f'Unknown {what} "{word[0][:40]}"', word.start(), advice)
