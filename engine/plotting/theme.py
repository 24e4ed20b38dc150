"""The colours that the window and its figures share."""

import functools
import tomllib
from dataclasses import dataclass

from resources import FOLDER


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


@functools.cache
def load_theme(name: str = "light") -> Theme:
    return Theme(**tomllib.loads((FOLDER / "themes" / f"{name}.toml").read_text("utf-8")))
