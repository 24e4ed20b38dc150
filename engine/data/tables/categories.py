"""Text as levels."""

import re
import unicodedata
from collections import Counter

import numpy as np

from engine.arrays import Floats
from engine.data.tables.arrow import Texts, distinct, texts
from engine.wording import tidied

MAX_SORTED_LEVELS = 5_000
"""More levels than this are names or sentences, which are not worth sorting one by one."""


def parse_levels(cells: Texts, merge: bool) -> tuple[Floats, Texts, dict[str, str]]:
    """Each cell's level, the levels, and which spellings were merged into which."""
    different, which = distinct(cells)
    if len(different) > MAX_SORTED_LEVELS:
        return which.astype(float), different, {}
    labels = [tidied(cell) or cell for cell in different.to_pylist()]
    merged = _respellings(labels, np.bincount(which).tolist()) if merge else {}
    labels = [merged.get(label, label) for label in labels]
    levels = sorted(set(labels), key=_natural)
    places = {level: place for place, level in enumerate(levels)}
    return np.array([places[label] for label in labels], float)[which], texts(levels), merged


def _respellings(labels: list[str], counts: list[int]) -> dict[str, str]:
    """From "yes" and "Yes." to the commonest of their kind. Codes such as AA and Aa stay apart."""
    groups: dict[str, Counter[str]] = {}
    for label, count in zip(labels, counts, strict=True):
        word = unicodedata.normalize("NFKC", label).casefold().removesuffix(".")
        groups.setdefault(word, Counter())[label] += count
    merged: dict[str, str] = {}
    for word, spellings in groups.items():
        is_word = len(word) > 2 or word == "no"
        if len(spellings) > 1 and is_word and all(map(_is_plain, spellings)):
            usual = spellings.most_common(1)[0][0]
            merged |= {spelling: usual for spelling in spellings if spelling != usual}
    return merged


def _is_plain(word: str) -> bool:
    return word in (word.lower(), word.upper(), word.title(), word.capitalize())


def _natural(label: str) -> tuple[list[str], str]:
    """Sorts "2" before "10"."""
    parts = re.split(r"(\d+)", label.casefold())
    return [part.zfill(20) if part.isdecimal() else part for part in parts], label
