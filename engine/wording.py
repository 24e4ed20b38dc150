"""Users' text, counts and lists as they appear in messages and labels."""

import re
import unicodedata
from collections.abc import Sequence

_LISTED = 8
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\u200b\ufeff]")


def tidied(text: str) -> str:
    """Text without the differences that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def quoted(text: str) -> str:
    return f'"{shortened(tidied(text[:200]), 70)}"'


def joined(phrases: Sequence[str], conjunction: str) -> str:
    """As in "a, b or c"."""
    if len(phrases) < 2:
        return "".join(phrases)
    return f"{', '.join(phrases[:-1])} {conjunction} {phrases[-1]}"


def listed(names: Sequence[str]) -> str:
    """The first few names, quoted, and how many more there are."""
    shown = [quoted(name) for name in names[:_LISTED]]
    if len(names) > _LISTED:
        shown.append(f"{len(names) - _LISTED:,} more")
    return joined(shown, "and")


def first_few(names: Sequence[str]) -> str:
    """The first few names, bare, as they would be typed."""
    return ", ".join(names[:_LISTED]) + (", …" if len(names) > _LISTED else "")


def exact_text(number: float) -> str:
    """The shortest text that reads back as the same number, and "3" rather than "3.0"."""
    return repr(float(number)).removesuffix(".0")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
