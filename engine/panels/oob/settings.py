"""Settings of the out-of-bag panel."""

from typing import Literal

from engine.scene.models import MAX_TREES, PATIENCE
from engine.scene.panel_settings import MeasureName, PanelSettings, measure_choice
from engine.scene.settings import Number, setting


class OobSettings(PanelSettings):
    """The error as trees are added, on out-of-bag, test and training rows."""

    heading = "Error against trees"
    kind: Literal["oob"] = "oob"
    measure: MeasureName = measure_choice()
    seeds: int = Number(1, 50, slider=(1, 20), main=True).setting(
        1, "Seeds", "Grow the ensemble with this many seeds, and draw the curve of each."
    )
    patience: int | None = Number(1, MAX_TREES, slider=(1, 200), log=True).setting(
        PATIENCE,
        "Patience",
        "Mark where boosting stops if so many trees bring no lower test error.",
    )
    out_of_bag: bool = setting(True, "OOB error", "Draw the error on out-of-bag rows.", visual=True)
    test: bool = setting(True, "Test error", "Draw the error on unseen rows.", visual=True)
    train: bool = setting(True, "Training error", "Draw the error on training rows.", visual=True)
    log_trees: bool = setting(False, "Log axis", "Space the trees by ratio.", visual=True)
