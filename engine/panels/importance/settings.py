"""Settings of the importance panel."""

from typing import Literal

from engine.scene.limits import MAX_FEATURES
from engine.scene.panel_settings import PanelSettings
from engine.scene.settings import Number, setting


class ImportanceSettings(PanelSettings):
    """How much each model leans on each feature, which is not the same as cause."""

    heading = "Importance"
    staged = "importance"
    kind: Literal["importance"] = "importance"
    measure: Literal["permutation", "impurity", "both"] = setting(
        "permutation",
        "Measure",
        "The rise in error when a feature is shuffled, or its splits' gain.",
        main=True,
        visual=True,
    )
    linear: bool = setting(
        False, "Linear and lasso", "Add standardised linear and lasso coefficients.", main=True
    )
    truth: bool = setting(
        False, "Truth", "Add the permutation importance of the true function.", main=True
    )
    first: int = Number(1, MAX_FEATURES, slider=(1, 300), log=True, visual=True).setting(
        1, "From rank", "The rank of the top bar, for when the features do not all fit."
    )
