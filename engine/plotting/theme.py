"""The colours that the window and its figures share."""

import functools
import tomllib
from dataclasses import dataclass

from resources import FOLDER

_GREY_RAMP = ("#383838", "#f2f2f2")
TICK_TEXT = 9
"""The size of ticks' labels, in points beside 10-point text."""


@dataclass(frozen=True, eq=False)
class Theme:
    paper: str
    ink: str
    muted: str
    """Secondary text and reference lines."""
    faint: str
    """Grid lines and quiet fills."""
    accent: str
    warning: str
    models: list[str]
    classes: list[str]
    is_grey: bool = False
    """Figures have no colour at all, and use symbols and hatching in its place."""

    def colour_map(self, colours: str | tuple[str, ...]) -> str | tuple[str, ...]:
        """In grey, named and diverging maps run from dark to light: no grey has two meanings."""
        if not self.is_grey:
            return colours
        if isinstance(colours, str) or len(colours) == 3:
            return _GREY_RAMP
        return tuple(map(grey_of, colours))

    def model_colour(self, index: int) -> str:
        return self.models[index % len(self.models)]

    def class_colour(self, index: int) -> str:
        return self.classes[index % len(self.classes)]


@dataclass(frozen=True)
class Look:
    """The theme, and the room that a figure has, in ems: multiples of the text size."""

    theme: Theme
    width: float = 60.0
    height: float = 36.0
    live: bool = True
    """False in a file, where there is nothing to click or drag."""
    projected: bool = False

    @property
    def smallest_text(self) -> float:
        """As in `Sheet`. Detail that would need smaller text is left out."""
        return 0.0 if self.live and not self.projected else TICK_TEXT


@functools.lru_cache(maxsize=1024)
def grey_of(colour: str) -> str:
    """The grey of the same luma, by BT.601."""
    red, green, blue = bytes.fromhex(colour[1:7])
    return "#" + f"{round(0.299 * red + 0.587 * green + 0.114 * blue):02x}" * 3


@functools.cache
def load_theme(name: str = "light") -> Theme:
    return Theme(**tomllib.loads((FOLDER / "themes" / f"{name}.toml").read_text("utf-8")))
