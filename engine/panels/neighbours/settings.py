"""Settings of the neighbours panel."""

from typing import Literal

from engine.scene.panel_settings import class_choice, feature_choice
from engine.scene.probes import FollowingSettings
from engine.scene.settings import setting


class NeighboursSettings(FollowingSettings):
    """A prediction is a weighted average of training rows: drag P to see which, and how much."""

    heading = "Neighbours"
    kind: Literal["neighbours"] = "neighbours"
    view: Literal["auto", "line", "surface"] = setting(
        "auto", "Show", "One feature against the target, or two features; auto is two if it can."
    )
    across: str = feature_choice("Across", "The feature on the horizontal axis.")
    up: str = feature_choice("Up", "The feature on the vertical axis of a surface.")
    truth: bool = setting(True, "Truth", "Draw the true function or boundary.", visual=True)
    shown_class: str = class_choice()
