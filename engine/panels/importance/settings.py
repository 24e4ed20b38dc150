"""Settings of the importance panel."""

from typing import Literal

from engine.scene.limits import MAX_FEATURES
from engine.scene.panel_settings import PanelSettings
from engine.scene.settings import Number, setting


class ImportanceSettings(PanelSettings):
    """How much each model leans on each feature, which is not the same as cause."""

    heading = "Importance"
    kind: Literal["importance"] = "importance"
    measure: Literal["permutation", "impurity", "both"] = setting(
        "permutation",
        "Measure",
        "The rise in error when a feature is shuffled, or its splits' gain.",
        main=True,
        visual=True,
    )
    scored: Literal["model", "members"] = setting(
        "model", "Scored", "Score the whole model, or each of its trees alone as Breiman did."
    )
    rows: int | None = Number(10, 1_000_000, slider=(100, 20_000), log=True).setting(
        None, "Rows", "The most unseen rows to shuffle; with none, a number that suits the data."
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
