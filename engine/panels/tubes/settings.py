"""Settings of the tubes panel."""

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


class TubesSettings(PaintableSettings, SlicedSettings):
    """Each model refitted to many samples: a wide tube is variance, a misplaced one bias."""

    heading = "Prediction tubes"
    painted_features = 1
    showing: ClassVar = {"points": {"sample": 1}, "sketch": {"truth": True}}
    kind: Literal["tubes"] = "tubes"
    repeats: int | Literal["auto"] = repeat_count("auto")
    sample: int | None = Number(1, 10_000, slider=(1, 50), main=True, visual=True).setting(
        1, "Training set", "The training set that is drawn, with each model's fit to it."
    )
    feature: str = feature_choice("Along", "The feature on the horizontal axis.")
    layout: Literal["side_by_side", "overlaid"] = setting(
        "side_by_side", "Layout", "A plot for each model, or all in one.", main=True, visual=True
    )
    band: float | None = Number(0.01, 0.99, slider=(0.5, 0.99), visual=True).setting(
        None, "Band", "Outline the middle share of the refits, such as 0.9."
    )
    spread: bool = setting(
        False, "Spread", "Also draw each band around its own mean, to compare widths.", visual=True
    )
    tube: bool = setting(True, "Tube", "Draw every refit.", visual=True)
    mean: bool = setting(True, "Mean", "Draw the mean of the refits.", visual=True)
    truth: bool = setting(True, "Truth", "Draw the true function.", visual=True)
    errors: bool = setting(True, "Errors", "Draw bias², variance and noise beneath.", visual=True)
    shown_class: str = class_choice()
    reach: float = view_reach()

    def training_set(self) -> int:
        return (self.sample or 1) - 1
