"""Settings of the averaging panel."""

from typing import Literal

from engine.scene.models import MAX_TREES
from engine.scene.panel_settings import PanelSettings, repeat_count
from engine.scene.settings import setting


class AveragingSettings(PanelSettings):
    """Averaging B members removes the variance that they do not share, and leaves ρσ²."""

    heading = "Averaging"
    kind: Literal["averaging"] = "averaging"
    form: Literal["models", "pure"] = setting(
        "models", "Show", "The models' measured variance, or the mean of B standard normals.",
        main=True,
    )  # fmt: skip
    repeats: int = repeat_count(200)
    rho: float = setting(
        0.3, "Normals' ρ", "In the pure form, the correlation of any two of the normals.",
        low=0, high=1, slider=(0, 1), main=True,
    )  # fmt: skip
    count: int = setting(
        100, "Normals, B", "In the pure form, how many normals are averaged.",
        low=1, high=MAX_TREES, slider=(1, 500), log=True, main=True,
    )  # fmt: skip
    log_trees: bool = setting(True, "Log axis", "Space the trees by ratio.", visual=True)
