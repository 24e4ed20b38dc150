"""Settings of the bootstrap panel."""

from typing import Literal

from engine.scene.panel_settings import PanelSettings
from engine.scene.settings import Number, setting

MOST_SAMPLES = 100


class BootstrapSettings(PanelSettings):
    """The rows that each tree drew, how often it drew them, and the rows that it left out."""

    heading = "Bootstrap"
    kind: Literal["bootstrap"] = "bootstrap"
    samples: int = Number(1, MOST_SAMPLES, slider=(1, 40), main=True, visual=True).setting(
        8, "Samples shown", "How many trees' samples are drawn. The numbers cover all the trees."
    )
    view: Literal["auto", "draws", "counts"] = setting(
        "auto",
        "Show",
        'Each draw by its row number, or a grid of counts; "auto" lists the draws if they fit.',
        main=True,
        visual=True,
    )
    share: bool = setting(
        True,
        "Share in bag",
        "Draw the trees' share of the rows against its formula.",
        main=True,
        visual=True,
    )
