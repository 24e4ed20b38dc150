"""Settings of the explain panel."""

from typing import Literal

from engine.scene.panel_settings import class_choice
from engine.scene.probes import FollowingSettings
from engine.scene.settings import setting


class ExplainSettings(FollowingSettings):
    """Why this prediction: how far each feature of a row moves it from the base value."""

    heading = "Explain"
    kind: Literal["explain"] = "explain"
    truth: bool = setting(True, "Truth", "Also explain the true function, where it is known.")
    shown_class: str = class_choice()
