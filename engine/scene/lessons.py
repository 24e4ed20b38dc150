"""The built-in lessons, and the numbers in any lesson's captions."""

import contextlib
import math
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from engine.errors import InputError
from engine.scene.files import SCENE_SUFFIX, read_scene
from engine.scene.messages import suggestion
from engine.scene.scene import Scene
from engine.scene.steps import at_step
from resources import FOLDER

LESSON_FOLDER = FOLDER / "lessons"
PENDING = "…"

# Not str.format, which would let a file reach attributes, or ask for a gigabyte of padding.
_NUMBER = re.compile(r"\{(\w[\w-]*(?:\.[^{}:.\n]+)+)(?::(\+?,?(?:\.\d)?[efg%]?))?\}")


class Listing(NamedTuple):
    """A lesson's place in the course."""

    part: str = "More lessons"
    in_an_hour: bool = False
    cover: tuple[str, ...] = ()
    """The step of its thumbnail, and perhaps the panel."""


def lesson_names() -> list[str]:
    """The lessons in teaching order, then any that `order.txt` does not list."""
    found = sorted(path.stem for path in LESSON_FOLDER.glob(f"*{SCENE_SUFFIX}"))
    return [name for name in dict.fromkeys([*_listed(), *found]) if name in found]


def load_lesson(name: str) -> Scene:
    names = lesson_names()
    if name not in names:
        raise InputError(f'There is no lesson "{name:.60}". {suggestion(name, names)}')
    return read_scene(LESSON_FOLDER / f"{name}{SCENE_SUFFIX}")


def lesson_cover(name: str) -> tuple[Scene, str]:
    """The view and the panel that stand for a lesson in the gallery."""
    cover = listing_of(name).cover
    view = at_step(load_lesson(name), int(cover[0]) - 1 if cover else 0)
    return view, next(panel for panel in (*cover[1:], *view.panels) if panel in view.panels)


def listing_of(name: str) -> Listing:
    return _listed().get(name, Listing())


def _listed() -> dict[str, Listing]:
    listed, part = {}, Listing().part
    for line in map(str.strip, (LESSON_FOLDER / "order.txt").read_text("utf-8").splitlines()):
        if line.startswith("["):
            part = line.strip("[]")
        elif line.lstrip("* ") and not line.startswith("#"):
            name, *cover = line.lstrip("*").split()
            listed[name] = Listing(part, line.startswith("*"), tuple(cover))
    return listed


def fill_caption(text: str, numbers: Mapping[str, Any]) -> str:
    """Put numbers in place of the likes of `{tubes.0.variance:.2f}` or `{oob.1.oob_error.-1}`.

    `numbers` holds each panel's, by its name. One that is not there yet is shown as an ellipsis.
    """

    def filled(match: re.Match[str]) -> str:
        value = number_at(numbers, match[1].split("."))
        if isinstance(value, str):
            return value
        if not isinstance(value, Real) or not math.isfinite(value):
            return PENDING
        usual = ",.0f" if abs(float(value)) >= 100 else ".3g"
        # "z" drops the sign from a number that rounds to zero.
        spec = re.sub(r"^\+?", r"\g<0>z", match[2] or usual)
        return re.sub(r"^-", "−", format(float(value), spec))

    return _NUMBER.sub(filled, text)


def number_at(value: Any, parts: list[str]) -> Any:
    with contextlib.suppress(LookupError, TypeError, ValueError):
        for part in parts:
            value = value[part if isinstance(value, Mapping) else int(part)]
        return value
    return None
