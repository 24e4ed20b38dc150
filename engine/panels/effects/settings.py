"""Settings of the effects panel."""

from typing import Literal

from pydantic import field_validator

from engine.scene.panel_settings import PanelSettings, class_choice
from engine.scene.settings import Number, setting

MOST_FEATURES = 24


class EffectsSettings(PanelSettings):
    """How the prediction changes along each feature, which is not the same as cause."""

    heading = "Effects"
    kind: Literal["effects"] = "effects"
    view: Literal["dependence", "ale", "map"] = setting(
        "dependence",
        "Show",
        "Partial dependence; accumulated local effects (ALE), which stay near the data; "
        "or partial dependence on the first two features as a map.",
        main=True,
    )
    features: tuple[str, ...] = setting(
        (), "Features", "The features to draw. With none, the most important.", picks="features"
    )
    top: int = Number(1, MOST_FEATURES, slider=(1, 12), main=True).setting(
        6, "Top features", "How many of the most important to draw, if none are chosen."
    )
    individual: bool = setting(
        True, "Individual curves", "Draw some single rows' curves.", main=True, visual=True
    )
    truth: bool = setting(True, "Truth", "Draw the true function's effects.", visual=True)
    points: int = Number(2, 100, slider=(10, 100)).setting(
        50, "Points", "How many places along a number each curve is worked out at."
    )
    shown_class: str = class_choice()

    @field_validator("features")
    @classmethod
    def _check_features(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if len(names := tuple(dict.fromkeys(names))) > MOST_FEATURES:
            raise ValueError(f"must name at most {MOST_FEATURES} features, not {len(names):,}")
        return names
