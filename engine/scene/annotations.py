"""The arrows, labels and highlights that users put on a panel's plots."""

import datetime
import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, field_validator, model_validator

from engine.scene.settings import SettingError, Settings

MAX_ANNOTATIONS = 100
"""In one panel."""
MAX_LETTERS = 500

Place = float | str
"""A number, a date, or a name on the axis and perhaps a step from it, such as "Adelie +0.25"."""

_COUNTS = {
    "arrow": ({2}, "two places, the tail's and the head's, such as [1, 3]"),
    "label": ({1}, "one place, such as 3"),
    "highlight": ({0, 2}, "two ends, such as [1, 3], or be left out for a band"),
}


def _read_place(given: Any) -> Place:
    if isinstance(given, datetime.date):
        return given.isoformat()
    if isinstance(given, str) and 0 < len(given) <= MAX_LETTERS:
        return given
    if isinstance(given, int | float) and not isinstance(given, bool) and abs(given) < math.inf:
        return float(given)
    raise ValueError(f"must hold numbers, dates or names on the axis, not {given!r:.60}")


def _read_places(given: Any) -> Any:
    """A lone place is kept bare, and so written as a person would."""
    places = tuple(map(_read_place, given if isinstance(given, list | tuple) else [given]))
    return places[0] if len(places) == 1 else places


Places = Annotated[tuple[Place, ...] | Place, BeforeValidator(_read_places)]


class Annotation(Settings):
    """An arrow, a label or a highlight, in the units of one plot's axes."""

    kind: Literal["arrow", "label", "highlight"]
    text: str = ""
    x: Places = ()
    y: Places = ()
    plot: str = ""
    """The key of its plot. Left empty, it goes on the first one that suits it."""
    plot_title: str = ""
    x_axis: str = ""
    y_axis: str = ""
    """What its plot showed when it was placed. It is left out while the plot shows other things."""

    @property
    def places(self) -> list[tuple[Place, ...]]:
        """Along x and along y."""
        return [it if isinstance(it, tuple) else (it,) for it in (self.x, self.y)]

    @field_validator("text")
    @classmethod
    def _check_text(cls, text: str) -> str:
        if len(text) > MAX_LETTERS:
            raise ValueError(f"must be at most {MAX_LETTERS} characters, not {len(text):,}")
        return text

    @model_validator(mode="after")
    def _check_places(self) -> Self:
        counts, wanted = _COUNTS[self.kind]
        for name, places in zip("xy", self.places, strict=True):
            if len(places) not in counts:
                raise SettingError(name, f"must give the {self.kind} {wanted}")
        if not any(self.places):
            raise ValueError("must have x, y or both, such as x = [1, 3]")
        if self.kind == "label" and not self.text.strip():
            raise SettingError("text", "must be given for a label")
        return self
