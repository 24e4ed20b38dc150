"""What can be chosen about an exported figure."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Literal

from engine.errors import InputError
from engine.plotting.page.shapes import Box
from engine.scene.settings import Number, Settings, setting

PRESETS = {
    "slide": (25.4, 14.2875, 11.0),
    "paper column": (8.6, 7.0, 7.5),
    "full page": (18.0, 24.0, 9.0),
}
"""Width and height in centimetres, and the size of text in points."""
MAX_PIXELS = 60_000_000
_INCH = 2.54
_LONGEST_SIDE = 200
_WIDER, _HIGHER = (1, 1.3, 1.6, 2.1, 3, 5), (1, 1.15, 1.3, 1.5, 1.8, 2.2, 3, 5, 9)


class ExportOptions(Settings):
    """The size and looks of an exported figure."""

    width: float = Number(3, _LONGEST_SIDE).setting(PRESETS["slide"][0], "Width", "In centimetres.")
    height: float = Number(3, _LONGEST_SIDE).setting(
        PRESETS["slide"][1], "Height", "In centimetres."
    )
    text_size: float = Number(4, 72).setting(
        PRESETS["slide"][2], "Text size", "In points, as printed. Lines and symbols grow with it."
    )
    dpi: int = Number(50, 1200).setting(
        300, "Resolution", "Dots an inch of a PNG, and of the tubes and heatmaps in a PDF or SVG."
    )
    theme: Literal["light", "dark", "contrast", "greyscale"] = setting(
        "light", "Theme", "The colours."
    )
    transparent: bool = setting(False, "Transparent", "Leave out the background.")

    @classmethod
    def preset(cls, name: str) -> "ExportOptions":
        width, height, text_size = PRESETS[name]
        return cls(width=width, height=height, text_size=text_size)

    def within(self, pixels: int) -> "ExportOptions":
        """The same page at the resolution that gives its longer side about so many pixels."""
        dpi = round(pixels * _INCH / max(self.width, self.height))
        return self.model_copy(update={"dpi": dpi})

    def larger(self) -> Iterator["ExportOptions"]:
        """Ever larger pages, in half centimetres. A column's width is the last thing to give."""
        for growth in sorted(product(_WIDER, _HIGHER), key=lambda by: by[0] ** 2 * by[1])[1:]:
            width, height = (
                side if by == 1 else math.ceil(2 * by * side) / 2
                for side, by in zip((self.width, self.height), growth, strict=True)
            )
            if max(width, height) <= _LONGEST_SIDE:
                yield self.model_copy(update={"width": width, "height": height})

    @property
    def size_text(self) -> str:
        return f"{round(self.width, 1):g} × {round(self.height, 1):g} cm"

    @property
    def pixels_a_centimetre(self) -> float:
        return self.dpi / _INCH

    def page(self) -> Box:
        """The page in pixels. Raises InputError if there would be too many."""
        page = Box(0, 0, self.width * self.dpi / _INCH, self.height * self.dpi / _INCH).snapped()
        if page.width * page.height > MAX_PIXELS:
            raise InputError(
                f"{page.width:,} × {page.height:,} pixels is more than the limit of "
                f"{MAX_PIXELS // 10**6} million. Lower the resolution or the size.",
                "dpi",
            )
        return page
