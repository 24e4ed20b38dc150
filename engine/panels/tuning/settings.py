"""Settings of the tuning panel."""

from typing import Any, Literal

from engine.scene.limits import MAX_ROWS
from engine.scene.panel_settings import MeasureName, PanelSettings, measure_choice
from engine.scene.settings import Number, setting


def _searched(label: str) -> Any:
    return setting(
        "",
        label,
        "A numeric setting to search; left automatic, those that matter most are taken.",
        picks="model parameter",
        main=label != "Third setting",
    )


def _end(label: str, which: str) -> Any:
    return Number(0, 1e12).setting(
        None, label, f"The {which} value to try; with none, one that suits the model and the data."
    )


class TuningSettings(PanelSettings):
    """Many settings tried and validated: click one to adopt it and see its score on unseen rows."""

    heading = "Tuning"
    kind: Literal["tuning"] = "tuning"
    search: Literal["random", "heatmap"] = setting(
        "random", "Search", "Random values of up to three settings, or a grid over two.", main=True
    )
    measure: MeasureName = measure_choice()
    trials: int = Number(1, 2000, slider=(5, 200), log=True, main=True).setting(
        30, "Trials", "How many combinations the random search draws."
    )
    first: str = _searched("First setting")
    first_low: float | None = _end("First from", "lowest")
    first_high: float | None = _end("First to", "highest")
    second: str = _searched("Second setting")
    second_low: float | None = _end("Second from", "lowest")
    second_high: float | None = _end("Second to", "highest")
    third: str = _searched("Third setting")
    third_low: float | None = _end("Third from", "lowest")
    third_high: float | None = _end("Third to", "highest")
    steps: int = Number(2, 30, slider=(3, 15)).setting(
        7, "Steps", "How many values the heatmap tries of each setting."
    )
    validation: Literal["auto", "oob", "cross_validation"] = setting(
        "auto", "Validation", 'How trials are scored; "auto" is out of bag where the model allows.'
    )
    folds: int = Number(2, 20, slider=(2, 10)).setting(
        5, "Folds", "The parts into which cross-validation cuts the rows."
    )
    rows: int | None = Number(100, MAX_ROWS, slider=(100, 100_000), log=True).setting(
        None, "Rows", "Search on a sample of this size, which is quicker but may rank otherwise."
    )
