"""Which rows a search finds, and the order of a sort. Each is of all rows, by their places."""

import contextlib
import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Flags, Floats, Ints
from engine.data.tables.arrow import to_flags, to_numpy
from engine.data.tables.categories import MAX_SORTED_LEVELS
from engine.plotting.listing import ListedColumn

_WORD = re.compile(r'"([^"]+)"|(\S+)')
_NUMBER = re.compile(r"[-+]?(?:\d+|\d*[.,](\d{1,300}))")
_DATE = re.compile(r"\d{4}(-\d\d(-\d\d( \d\d:\d\d(:\d\d)?)?)?)?")


def found_by(search: str, columns: Sequence[ListedColumn], rows: int) -> Flags:
    """The rows in which each word or quoted phrase matches some cell."""
    places = np.arange(rows)
    for word in dict.fromkeys(phrase or word for phrase, word in _WORD.findall(search)):
        matches = np.zeros(len(places), bool)
        for column in columns:
            matches |= _matches(word, column, places)
        places = places[matches]
    return np.bincount(places, minlength=rows) > 0


def _matches(word: str, column: ListedColumn, places: Ints) -> Flags | bool:
    """Text holds the word, a number rounds to its decimals, and a date lies within it."""
    if column.kind == "category" and len(column.levels):
        holds = to_flags(pc.match_substring(column.levels, word, ignore_case=True))
        return np.append(holds, False)[np.nan_to_num(column.values(places), nan=-1).astype(int)]
    if column.kind == "number" and (number := _NUMBER.fullmatch(word.replace("−", "-"))):
        reach = 0.5 * 10.0 ** -len(number[1]) if number[1] else 0.0
        return np.abs(column.values(places) - float(number[0].replace(",", "."))) <= reach
    if column.kind == "date" and _DATE.fullmatch(word):
        with contextlib.suppress(ValueError):  # There is no such day.
            start = np.datetime64(word)
            low, high = np.array([start, start + 1], "datetime64[s]").astype(float)
            return (low <= (seconds := column.values(places))) & (seconds < high)
    return False


def sort_keys(column: ListedColumn, places: Ints) -> Floats:
    """Text goes by the alphabet and errors by their size."""
    values = column.values(places)
    if column.kind == "category" and len(column.levels) > MAX_SORTED_LEVELS:
        ranks = to_numpy(pc.rank(pc.utf8_lower(column.levels)))
        return np.append(ranks, np.nan)[np.nan_to_num(values, nan=-1).astype(int)]
    return np.abs(values) if column.full_bar else values


def ordered(places: Ints, keys: Floats, descending: bool) -> Ints:
    """Ties keep their order, and gaps come last, either way."""
    return places[np.argsort(-keys if descending else keys, kind="stable")]
