"""Settings that all generated data shares, and the modifiers."""

import functools
from typing import Any, ClassVar

from engine.scene.limits import MAX_ROWS
from engine.scene.settings import Number, Setting, Settings, TaskName, setting

LARGEST_BOUND = 1e12


def sample_count(default: int, most: int = 1000) -> Any:
    return Number(2, MAX_ROWS, slider=(2, most), log=True, main=True).setting(
        default, "Samples", "Rows in each training set."
    )


def noise_level(default: float) -> Any:
    return Number(0, 1e9, slider=(0, 4 * default), log=True, main=True).setting(
        default, "Noise", "Standard deviation of the noise."
    )


def task_choice(default: TaskName) -> Any:
    return setting(
        default, "Task", "Predict the number, or whether it passes the threshold.", main=True
    )


def bound(default: float, label: str, help: str, **details: Any) -> Any:
    return setting(default, label, help, low=-LARGEST_BOUND, high=LARGEST_BOUND, **details)


class GeneratedData(Settings):
    """Data with a known truth, of which there is always more."""

    title: ClassVar[str]
    kind: str
    samples: int = sample_count(100)
    class_share: float | None = Number(
        0.001, 0.999, slider=(0.005, 0.5), log=True, task="classification"
    ).setting(
        None,
        "Class share",
        "The share of rows in the last class, to make it rare. It overrides any threshold.",
    )
    flipped: float = Number(0, 0.5, slider=(0, 0.5), task="classification").setting(
        0.0, "Flipped labels", "The share of rows that are given a wrong class."
    )
    noise_columns: int = Number(0, 5000, slider=(0, 30)).setting(
        0, "Noise columns", "Decoy features of pure noise."
    )
    near_copy: bool = setting(
        False, "Near copy", "A decoy feature that is the first one plus a little noise."
    )
    decoy_levels: int = Number(0, 250, slider=(0, 100)).setting(
        0, "Decoy category", "The number of levels of a meaningless category; 0 leaves it out."
    )

    @classmethod
    @functools.cache
    def declared(cls) -> dict[str, Setting]:
        """A generator's own settings come first, and the modifiers last."""
        found = super().declared()
        order = [name for name in found if name not in _SHARED] + list(_SHARED)
        return {name: found[name] for name in order if name in found}


class SignalData(GeneratedData):
    """A true function of the inputs, with noise added."""

    noise: float = noise_level(1.0)
    task: TaskName = task_choice("regression")
    threshold: float | None = Number(-LARGEST_BOUND, LARGEST_BOUND, task="classification").setting(
        None, "Threshold", "The class is whether the noisy value is above this, or its median."
    )
    correlation: float = Number(0, 0.99, slider=(0, 0.99)).setting(
        0.0, "Correlation", "The correlation between every two inputs."
    )
    noise_growth: float = Number(0, 1, slider=(0, 1)).setting(
        0.0,
        "Noise growth",
        "How the noise grows along the first feature: at 1, from none to double.",
    )
    outliers: float = Number(0, 0.5, slider=(0, 0.3)).setting(
        0.0, "Outliers", "The share of rows whose noise is ten times as large."
    )


_SHARED = (
    *("samples", "noise", "task", "threshold", "class_share"),
    *("correlation", "noise_growth", "outliers", "flipped"),
    *("noise_columns", "near_copy", "decoy_levels"),
)
