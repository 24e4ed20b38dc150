"""Settings of the averaging panel."""

from typing import Literal

from engine.scene.models import MAX_TREES
from engine.scene.panel_settings import PanelSettings, repeat_count
from engine.scene.settings import Number, setting


class AveragingSettings(PanelSettings):
    """Averaging B members removes the variance that they do not share, and leaves ρσ²."""

    heading = "Averaging"
    kind: Literal["averaging"] = "averaging"
    form: Literal["models", "pure"] = setting(
        "models",
        "Show",
        "The models' measured variance, or the mean of B standard normals.",
        main=True,
    )
    repeats: int = repeat_count(200)
    rho: float = Number(0, 1, slider=(0, 1), main=True).setting(
        0.3, "Normals' ρ", "In the pure form, the correlation of any two of the normals."
    )
    count: int = Number(1, MAX_TREES, slider=(1, 500), log=True, main=True).setting(
        100, "Normals, B", "In the pure form, how many normals are averaged."
    )
    log_trees: bool = setting(True, "Log axis", "Space the trees by ratio.", visual=True)
