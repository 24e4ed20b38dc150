"""Formulas set by matplotlib's mathtext, as outlines that any painter can fill."""

import functools
import itertools
import logging
import re
import threading
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.markup import formulas_in
from engine.wording import quoted

MOST_FORMULAS = 100
"""In one text."""
_LONGEST, _DEEPEST = 500, 6
_LARGEST = 150, 15
"""The width and height in ems."""
_SET_AT = 200
_MISSING_GLYPH = "¤"
_NESTING = re.compile(r"(?P<opens>\{|\\left\b)|(?P<closes>\}|\\right\b)|\\.")
_LIVE_NUMBER = re.compile(r"\{(?:data\.\w+|[^\W\d][\w-]*\.\d+\.[^{}]+)(?::[^{}]*)?\}")
_TURN = threading.Lock()
"""All threads share mathtext's one parser. Nothing else here uses it."""

# It logs each glyph that it lacks, which is an error here.
logging.getLogger("matplotlib.mathtext").setLevel(logging.ERROR)


class Formula(NamedTuple):
    """In ems from the start of its baseline, with y downwards. Fill by the non-zero rule."""

    contours: tuple[Floats, ...] = ()
    width: float = 0.0
    ascent: float = 0.0
    descent: float = 0.0
    fault: str = ""
    """Why it cannot be set, if it cannot."""


def check_maths(text: str, key: str | None = None) -> None:
    """Raise InputError for the first formula in some markup that cannot be set."""
    if len(sources := formulas_in(text)) > MOST_FORMULAS:
        raise InputError(f"A text can hold at most {MOST_FORMULAS} formulas.", key)
    for source in sources:
        if fault := formula(source).fault:
            raise InputError(f"The formula {quoted(f'${source}$')} {fault}.", key)


@functools.lru_cache(maxsize=512)
def formula(source: str) -> Formula:
    if fault := _plain_fault(source):
        return Formula(fault=fault)
    try:
        with _TURN:
            return _set(source)
    except RecursionError:
        return Formula(fault="is nested too deeply")
    except Exception as error:  # Its parser lets out several kinds, on odd input.
        return Formula(fault=_explained(str(error), source))


def _plain_fault(source: str) -> str:
    """What can be told without the parser, whose time grows steeply with depth."""
    if len(source) > _LONGEST:
        return f"is longer than {_LONGEST} characters"
    if number := _LIVE_NUMBER.search(source):
        return f"holds the live number {number[0]}, which must go outside the dollar signs"
    steps = (bool(it["opens"]) - bool(it["closes"]) for it in _NESTING.finditer(source))
    depths = list(itertools.accumulate(steps, initial=0))
    if max(depths) > _DEEPEST:
        return f"is nested more than {_DEEPEST} deep"
    if min(depths) < 0 or depths[-1]:
        return r"has a {, }, \left or \right without its partner"
    return ""


def _explained(message: str, source: str) -> str:
    if unknown := re.search(r"Unknown symbol: (\\\w+|\\.)", message):
        return f"has the unknown command {unknown[1]}"
    if sign := re.search(r"(?<!\\)[%#]", source):
        return rf"needs \{sign[0]} for {sign[0]}"
    if sign := re.search(r"(?<!\\)([_^])\s*(?:$|\}|\\right)", source):
        return f"needs something after {sign[1]}"
    reason = re.search(
        r"Exception: (?!Expected (?:end|\{))(.{1,80}?)(?:, found|\s+\(at char)", message
    )
    return f"cannot be read: {reason[1][0].lower()}{reason[1][1:]}" if reason else "cannot be read"


def _set(source: str) -> Formula:
    # Late, as matplotlib takes most of a second to import.
    import matplotlib
    from matplotlib.font_manager import FontProperties
    from matplotlib.ft2font import LoadFlags
    from matplotlib.mathtext import MathTextParser
    from matplotlib.path import Path

    matplotlib.rcParams["mathtext.default"] = matplotlib.rcParamsDefault["mathtext.default"]
    face = FontProperties(family="DejaVu Sans", style="normal", weight=400, size=_SET_AT)
    face.set_math_fontfamily("stixsans")
    source = re.sub(r"(\\[lg]e)(?![a-zA-Z])", r"\1q", source)  # It knows only \leq and \geq.
    width, _, _, glyphs, rules = MathTextParser("path").parse(f"${source}$", 72, face)
    contours = [np.array([(x, y), (x, y + h), (x + w, y + h), (x + w, y)]) for x, y, w, h in rules]
    for font, size, code, index, x, y in glyphs:
        if chr(code) == _MISSING_GLYPH:
            return Formula(fault="has a letter that maths lacks: put it outside the dollar signs")
        font.set_size(size, 72)
        font.load_glyph(index, LoadFlags.NO_HINTING)
        corners, codes = font.get_path()
        if len(corners):
            contours += [np.add(it, (x, y)) for it in Path(corners, codes).to_polygons()]
    contours = [contour * (1, -1) / _SET_AT for contour in contours]
    ink = np.vstack([[(0, 0), (width / _SET_AT, 0)], *contours])
    if not (np.ptp(ink, axis=0) <= _LARGEST).all():
        return Formula(fault="is too large to show")
    (left, top), (right, bottom) = ink.min(axis=0).tolist(), ink.max(axis=0).tolist()
    return Formula(tuple(it - (left, 0) for it in contours), right - left, -top, bottom)
