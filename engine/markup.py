"""The markup of captions, titles and labels: bold, italics, lists, maths and live numbers.

It is stricter than Markdown, which would find italics in `3*x1 + 2*x2`. Any text can be read:
a sign that has no partner is just that sign.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

# Not str.format, which would let a file reach attributes, or ask for a gigabyte of padding.
LIVE_NUMBER = re.compile(
    r"\{(?P<key>seed|(?!\d+\.)\w[\w-]*(?:\.[^{}:.\n]+)+)(?::(?P<format>\+?,?(?:\.\d)?[efg%]?))?\}"
)
# A price has a space before its dollar sign or a number after it, and a unit a bracket or a stroke.
# What starts with a command or a script may touch its neighbours, as in R$^2$ or 3$\times$4.
_MATHS = (
    r"(?:(?P<is_plainly>(?=\$\$?[\\^])|(?<=[^\W_])(?=\$_))|(?<![\w$}]))(?P<fence>\$\$?)(?![\s),/])"
    r"(?P<maths>(?:\\.|[^\\$\n])+)(?<!\s)(?P=fence)(?(is_plainly)|(?![\d{]))"
)
_TOKEN = re.compile(
    rf"\\(?P<escaped>[\\*${{}}.-])|{LIVE_NUMBER.pattern}|{_MATHS}|(?P<stars>\*+)|\$|[^\\*${{]+|."
)
_ITEM = re.compile(r" {0,3}(?:[-*]|(\d{1,2}\.)) +(?=\S)")
_BEFORE_EMPHASIS = "([\"'“‘«—–-/"
BULLET = "•"
PENDING = "…"
"""In place of a live number that is not there."""


class Run(NamedTuple):
    """Text in one style, or the source of a formula."""

    text: str
    bold: bool = False
    italic: bool = False
    is_maths: bool = False


class Paragraph(NamedTuple):
    """A typed line. An item of a list has a `marker`: a bullet, or its number and a full stop."""

    runs: tuple[Run, ...]
    marker: str = ""


@functools.lru_cache(maxsize=256)
def parse(text: str) -> tuple[Paragraph, ...]:
    paragraphs = []
    for line in text.splitlines():
        item = _ITEM.match(line)
        marker, rest = (item[1] or BULLET, line[item.end() :]) if item else ("", line)
        paragraphs.append(Paragraph(tuple(merged(_runs(rest))), marker))
    return tuple(paragraphs)


def plain_text(text: str) -> str:
    """The words alone, for lists, window titles and screen readers. A formula gives its source."""
    return "\n".join(
        f"{marker} " * bool(marker) + "".join(run.text for run in runs)
        for runs, marker in parse(text)
    )


def outline_text(text: str) -> str:
    """Plain text for where no numbers are at hand, with an ellipsis for each live one."""
    return plain_text(with_values(text, lambda key, spec: PENDING))


def formulas_in(text: str) -> list[str]:
    return [run.text for paragraph in parse(text) for run in paragraph.runs if run.is_maths]


def escaped(text: str, keep_numbers: bool = False) -> str:
    """Markup that shows just this text, though perhaps with its live numbers still live."""
    signs = (
        rf"(?P<kept>{LIVE_NUMBER.pattern})|[\\*$]" if keep_numbers else r"(?P<kept>(?!))|[\\*${]"
    )
    text = re.sub(signs, lambda found: found["kept"] or "\\" + found[0], text)
    return "".join(
        re.sub(r"[-.]", r"\\\g<0>", line, count=1) if _ITEM.match(line) else line
        for line in text.splitlines(keepends=True)
    )


def with_values(text: str, value_of: Callable[[str, str], str]) -> str:
    """Each live number replaced by `value_of(key, format)`, which is never read as markup."""

    def replaced(token: re.Match[str]) -> str:
        if token["key"]:
            # With a word after it, as a lone "-" could otherwise begin a list.
            return escaped(value_of(token["key"], token["format"] or "") + " x")[:-2]
        # Beside a value, a lone dollar sign might find a partner.
        return r"\$" if token[0] == "$" else token[0]

    if "{" not in text:
        return text
    return "".join(_TOKEN.sub(replaced, line) for line in text.splitlines(keepends=True))


def _runs(line: str) -> Iterator[Run]:
    tokens = list(_TOKEN.finditer(line))
    switches = _emphasis(tokens, line)
    style = 0
    for place, token in enumerate(tokens):
        if place in switches:
            style ^= switches[place]
        else:
            text = token["maths"] or token["escaped"] or token[0]
            yield Run(text, bool(style & 2), bool(style & 1), bool(token["maths"]))


def _emphasis(tokens: list[re.Match[str]], line: str) -> dict[int, int]:
    """The stars that have partners, by place. One is italic, two bold and three both."""
    switches: dict[int, int] = {}
    opened: dict[int, int] = {}
    """For italic (1) and bold (2), the place of the stars that would begin it."""
    for place, token in enumerate(tokens):
        if not 0 < (count := len(token["stars"] or "")) <= 3:
            continue
        before, after = line[token.start() - 1 : token.start()], line[token.end() : token.end() + 1]
        styles = [style for style in (1, 2) if count & style]
        is_product = count == 1 and after.isascii() and after.isalnum()
        if before.strip() and not is_product and all(style in opened for style in styles):
            for style in styles:
                start = opened.pop(style)
                switches[start] = switches.get(start, 0) | style
            switches[place] = count
        elif after.strip() and before.strip() in _BEFORE_EMPHASIS:
            opened |= dict.fromkeys(styles, place)
    return switches


def merged(runs: Iterable[Run]) -> Iterator[Run]:
    """With neighbours of one style made one."""
    for style, alike in itertools.groupby(runs, lambda run: run[1:]):
        group = list(alike)
        yield from group if style[-1] else [Run("".join(run.text for run in group), *style)]
