"""Settings of the errors panel."""

from typing import Literal

from engine.scene.panel_settings import PanelSettings, class_choice
from engine.scene.settings import Number, setting

NumberView = Literal["predictions", "residuals"]
ClassView = Literal["confusion", "roc", "precision_recall", "calibration"]


class ErrorsSettings(PanelSettings):
    """Where each model goes wrong on rows that it never saw, and whether one beats another."""

    heading = "Errors"
    kind: Literal["errors"] = "errors"
    view: Literal["auto", NumberView, ClassView] = setting(
        "auto",
        "Show",
        "Predictions and residuals are for numbers, the rest for classes; auto is all that fit.",
        main=True,
        visual=True,
    )
    threshold: float | None = Number(
        0, 1, slider=(0, 1), main=True, visual=True, task="classification"
    ).setting(
        None,
        "Threshold",
        "Answer the class when its probability is at least this; otherwise the likeliest wins.",
    )
    shown_class: str = class_choice()
    spread: bool = setting(
        False,
        "Trees' spread",
        "Draw the middle 90% of an average's members beside the prediction interval.",
        task="regression",
    )
    truth: bool = setting(True, "Truth", "Draw how the truth itself would score.", visual=True)
