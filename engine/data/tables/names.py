"""Column names: making them unique, and finding them."""

import difflib
import functools
import re
import unicodedata
from collections.abc import Sequence

from engine.errors import InputError
from engine.wording import listed, quoted, tidied

_UNNAMED = re.compile(r"column \d+")


def unique_names(header: Sequence[str]) -> list[str]:
    given = [tidied(cell) for cell in header]
    reserved, copies = set(given), dict.fromkeys(given, 0)
    names = []
    for place, name in enumerate(given, 1):
        if not name or copies[name]:
            stem = name or f"column {place}"
            name = stem
            while name in reserved:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem} ({copies[stem]})"
            reserved.add(name)
        copies[name] = copies.get(name) or 1
        names.append(name)
    return names


def is_unnamed(name: str) -> bool:
    return bool(_UNNAMED.fullmatch(name))


class UnknownName(InputError):
    """A setting names a column or a sheet that the table lacks."""

    def __init__(self, message: str, key: str, name: str) -> None:
        super().__init__(message, key)
        self.name = name


class Names:
    """Finds a name as typed, or else whatever its case, spacing and punctuation."""

    def __init__(self, names: Sequence[str], what: str = "column") -> None:
        self._exact = dict.fromkeys(names)
        self._what = what

    def meant(self, wanted: str) -> list[str]:
        """Every name that it could stand for."""
        return [wanted] if wanted in self._exact else self._loose.get(_bare(wanted), [])

    def find(self, wanted: str, key: str) -> str:
        alike = self.meant(wanted)
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise UnknownName(f"{quoted(wanted)} could mean any of {listed(alike)}.", key, wanted)
        close = difflib.get_close_matches(wanted, self._exact, 1)
        hint = f"Did you mean {listed(close)}? " if close else ""
        known = f"The {self._what}s are {listed(list(self._exact))}."
        raise UnknownName(f"There is no {self._what} {quoted(wanted)}. {hint}{known}", key, wanted)

    def find_all(self, wanted: Sequence[str], key: str) -> set[str]:
        return {self.find(name, key) for name in wanted}

    @functools.cached_property
    def _loose(self) -> dict[str, list[str]]:
        loose: dict[str, list[str]] = {}
        for name in self._exact:
            loose.setdefault(_bare(name), []).append(name)
        return loose


def _bare(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(filter(str.isalnum, folded)) or folded.strip()


def words_of(name: str) -> list[str]:
    """In lower case, whether they are parted by spaces, punctuation or capitals."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
