"""Settings of the mosaic panel."""

from typing import ClassVar, Literal

from engine.scene.painting import PaintableSettings
from engine.scene.panel_settings import (
    class_choice,
    feature_choice,
    repeat_count,
    view_reach,
)
from engine.scene.settings import Number, setting
from engine.scene.slicing import SlicedSettings

ColourMap = Literal["viridis", "cividis", "magma", "plasma", "turbo", "twilight", "RdBu_r"]


class MosaicSettings(PaintableSettings, SlicedSettings):
    """Each tile is a fit to another sample: the more alike the tiles, the less variance."""

    heading = "Mosaic"
    painted_features = 2
    showing: ClassVar = {"points": {"points": True}}
    roomy: ClassVar = {"tiles": 1}
    kind: Literal["mosaic"] = "mosaic"
    view: Literal["fits", "mean", "bias", "variance"] = setting(
        "fits",
        "Show",
        "Single fits, or a map of their mean, bias or variance.",
        main=True,
        visual=True,
    )
    tiles: int = Number(1, 6, slider=(1, 6)).setting(
        3, "Tiles a side", "Rows and columns of tiles for each model."
    )
    repeats: int = repeat_count(9)
    across: str = feature_choice("Across", "The feature on the horizontal axis.")
    up: str = feature_choice("Up", "The feature on the vertical axis.")
    points: bool = setting(False, "Points", "Draw the training points.", main=True, visual=True)
    truth: bool = setting(True, "Truth", "Draw the true function.", visual=True)
    boundary: bool = setting(
        False,
        "True boundary",
        "Draw where the truly likeliest class changes, if that is known.",
        main=True,
        visual=True,
        task="classification",
    )
    colours: ColourMap = setting("viridis", "Colours", "The colour map.", visual=True)
    square: bool = setting(
        False, "Square tiles", "Keep tiles square, not stretched to fill the panel.", visual=True
    )
    art: bool = setting(False, "Frameless", "Only the tiles, with no text.", visual=True)
    shown_class: str = class_choice()
    reach: float = view_reach()

    def chosen_features(self) -> tuple[str, ...]:
        return self.across, self.up
