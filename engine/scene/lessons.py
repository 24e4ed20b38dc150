"""The built-in lessons."""

from typing import NamedTuple

from engine.errors import InputError
from engine.scene.files import SCENE_SUFFIX, read_scene
from engine.scene.messages import suggestion
from engine.scene.scene import Scene
from engine.scene.steps import at_step
from resources import FOLDER

LESSON_FOLDER = FOLDER / "lessons"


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
