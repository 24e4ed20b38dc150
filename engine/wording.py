"""Users' text, numbers and lists as they appear in messages and labels."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from os.path import commonprefix

THIS_MODEL = "This model"
"""Opens a study's note in place of the model's name, which only the report knows."""

_LISTED = 8
_QUOTED_LETTERS = 70
_CONTEXT_LETTERS, _FEWEST_LETTERS = 12, 3
_NUMBER = re.compile(r"−?\d+([,.]\d+)*(e[−-]?\d+)?")
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\u200b\ufeff]")


def tidied(text: str) -> str:
    """Text without the differences that nobody can see."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def shortened(text: str, most: int) -> str:
    """At most so many letters. The middle goes, since long names tend to differ at their ends."""
    if len(text) <= most:
        return text
    start = len(text) - (most - 1) // 2
    if len(text) - (whole := before_number(text, start)) < most - _FEWEST_LETTERS:
        start = whole
    end = most - 1 - (len(text) - start)
    if (whole := before_number(text, end)) >= _FEWEST_LETTERS:
        end = whole
    head, tail = text[:end], text[start:]
    # Cut at a space, where one is within a few letters.
    return re.sub(r"(?<=\S) \S{0,3}$", "", head) + "…" + re.sub(r"^\S{0,3} (?=\S)", "", tail)


def before_number(text: str, cut: int) -> int:
    """The cut, moved back to the start of any number that it would part and so falsify."""
    near = _NUMBER.finditer(text, max(cut - _QUOTED_LETTERS, 0), cut + _QUOTED_LETTERS)
    return next((it.start() for it in near if it.start() < cut < it.end()), cut)


def beginning(text: str, most: int) -> str:
    """At most so many letters. Of only a few, the first say more than some from each end."""
    mark = "…" if most > 6 else "."  # An ellipsis is as wide as two letters.
    return text if len(text) <= most else text[: max(most - 1, 1)].rstrip() + mark


def told_apart(names: Sequence[str], shorten: Callable[[str], str]) -> list[str]:
    """The names shortened so that those that differ still do, if there is room for a number.

    Names that would look alike give up what they share. If that is not enough, their words
    are abbreviated, or else they are numbered.
    """
    short = {name: shorten(name) for name in names}
    alike = defaultdict(list)
    for name, text in short.items():
        alike[text].append(name)
    for group in alike.values():
        if len(group) > 1:
            short |= zip(group, map(shorten, _differences(group)), strict=True)
    uses = Counter(short.values())
    if len(clashing := [name for name, text in short.items() if uses[text] > 1]) > 1:
        short |= _abbreviated(clashing, shorten)
    uses = Counter(short.values())
    for number, (name, text) in enumerate(short.items(), 1):
        if uses[text] > 1 and shorten(name) != name:
            short[name] = shorten(f"{number}: {name}")
    return [short[name] for name in names]


def _abbreviated(names: list[str], shorten: Callable[[str], str]) -> dict[str, str]:
    """By their words, or the first letters of those, if they fit and tell the names apart."""
    words = [it.strip("…").split() for it in _differences(names)]
    for letters in (None, 3, 2):
        texts = [
            " ".join(word[:letters] if word.isalpha() else word for word in it) for it in words
        ]
        if len(set(texts)) == len(names) and all(it and shorten(it) == it for it in texts):
            return {
                name: name if shorten(name) == name else it
                for name, it in zip(names, texts, strict=True)
            }
    return {}


def _differences(names: list[str]) -> list[str]:
    """Each name from the first word in which they differ to the last."""
    start = commonprefix(names)  # noqa: RUF071 (these are not paths)
    end = commonprefix([name[len(start) :][::-1] for name in names])  # noqa: RUF071
    partial_word = rf"[^\W_]{{0,{_CONTEXT_LETTERS}}}\Z"
    before, after = (len(re.sub(partial_word, "", shared)) for shared in (start, end))
    return [
        "…" * bool(before) + name[before : len(name) - after] + "…" * bool(after) for name in names
    ]


def _quotable(text: str) -> str:
    return shortened(tidied(shortened(text, 400)), _QUOTED_LETTERS)


def quoted(text: str) -> str:
    return f'"{_quotable(text)}"'


def joined(phrases: Sequence[str], conjunction: str) -> str:
    """As in "a, b or c"."""
    if len(phrases) < 2:
        return "".join(phrases)
    return f"{', '.join(phrases[:-1])} {conjunction} {phrases[-1]}"


def listed(names: Sequence[str]) -> str:
    """The first few names, quoted, and how many more there are."""
    shown = [f'"{name}"' for name in told_apart(names[:_LISTED], _quotable)]
    if len(names) > _LISTED:
        shown.append(f"{len(names) - _LISTED:,} more")
    return joined(shown, "and")


def first_few(names: Sequence[str]) -> str:
    """The first few names, bare, as they would be typed."""
    return ", ".join(names[:_LISTED]) + (", …" if len(names) > _LISTED else "")


def no_font_for(letters: str) -> str:
    """The first is given by its name, since the message itself has no font to show it in."""
    example = unicodedata.name(letters[0], f"U+{ord(letters[0]):04X}")
    return (
        f"No installed font has letters such as {example}, so they show as boxes. "
        "Install a font for that script, such as one of Noto's, and start Forestscope again."
    )


def exact_text(number: float) -> str:
    """The shortest text that reads back as the same number, and "3" rather than "3.0"."""
    return repr(float(number)).removesuffix(".0")


def with_true_minus(number: str) -> str:
    """A formatted number with a real minus sign, and no padding in its exponent."""
    return number.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")


def number_text(value: float, digits: int = 4) -> str:
    """A number to read at a glance, with no zeros at the end of its decimals."""
    whole = 10 ** (digits - 1) <= abs(value) < 1e12
    return with_true_minus(f"{value:,.0f}" if whole else f"{value + 0.0:,.{digits}g}")


def short(value: float, like: float | None = None) -> str:
    """Three digits of `value`, or as many decimals as three digits of `like` would have."""
    size = abs(value if like is None else like)
    if not math.isfinite(value):
        return "–"
    if size < 1e-13 or not any(1e-4 <= it < 1e7 for it in (size, abs(value))):
        return with_true_minus(f"{value:.3g}")
    decimals = max(0, 2 - math.floor(math.log10(size)))
    return with_true_minus(f"{round(float(value), decimals) + 0.0:,.{decimals}f}")


def short_among(value: float, spread: float) -> str:
    """Three digits, or more if it is one of some numbers that differ only further on."""
    return short(value, min(abs(value), 10 * spread) or None)


def setting_text(value: object) -> str:
    """A setting's value as it would be typed, so that a share keeps its point."""
    if isinstance(value, float):
        return "1.0" if value == 1 else f"{value:g}".replace("e-0", "e-")
    return f"{value:,}" if isinstance(value, int) else str(value).lower()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
