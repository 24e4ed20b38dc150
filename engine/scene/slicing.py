"""What a picture of one or two features does with all the others."""

from typing import Literal

from engine.scene.panel_settings import PanelSettings
from engine.scene.probes import Place
from engine.scene.settings import setting


class SlicedSettings(PanelSettings):
    """The settings of a panel that draws predictions along one or two features."""

    others: Literal["auto", "median", "average"] = setting(
        "auto",
        "Other features",
        "Hold the others at their medians, or average over them (partial dependence). "
        '"auto" averages on a table, unless some are held.',
    )
    held: Place = setting(
        (), "Held at", 'Values for the other features, such as "age=30, sex=male" or "row 17".'
    )
