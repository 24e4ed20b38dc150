"""What can be chosen about an exported figure."""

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


class ExportOptions(Settings):
    """The size and looks of an exported figure."""

    width: float = Number(3, 200).setting(PRESETS["slide"][0], "Width", "In centimetres.")
    height: float = Number(3, 200).setting(PRESETS["slide"][1], "Height", "In centimetres.")
    text_size: float = Number(4, 72).setting(
        PRESETS["slide"][2], "Text size", "In points. Lines and symbols grow with it."
    )
    dpi: int = Number(50, 1200).setting(
        300, "Resolution", "Dots an inch of a PNG, and of the tubes and heatmaps in a PDF or SVG."
    )
    theme: Literal["light", "dark", "contrast"] = setting("light", "Theme", "The colours.")
    transparent: bool = setting(False, "Transparent", "Leave out the background.")

    @classmethod
    def preset(cls, name: str) -> "ExportOptions":
        width, height, text_size = PRESETS[name]
        return cls(width=width, height=height, text_size=text_size)

    def within(self, pixels: int) -> "ExportOptions":
        """The same page at the resolution that gives its longer side about so many pixels."""
        dpi = round(pixels * _INCH / max(self.width, self.height))
        return self.model_copy(update={"dpi": dpi})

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
