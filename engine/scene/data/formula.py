"""Settings of data drawn around a typed formula."""

from typing import Literal

from engine.scene.data.generated import LARGEST_BOUND, SignalData, bound, sample_count
from engine.scene.limits import MAX_FEATURES
from engine.scene.settings import Number, setting


class FormulaData(SignalData):
    """A function of your own, with noise added."""

    title = "Formula"
    kind: Literal["formula"] = "formula"
    formula: str = setting(
        "3*sin(x) + x", "y =", "The true function of x, or of x1, x2 and so on.", main=True
    )
    samples: int = sample_count(10)
    threshold: float = Number(-LARGEST_BOUND, LARGEST_BOUND, task="classification").setting(
        0.0, "Threshold", "The class is whether formula + noise is above this."
    )
    features: int | None = Number(1, MAX_FEATURES, slider=(1, 50), log=True).setting(
        None, "Features", "How many inputs; any that the formula leaves out carry no signal."
    )
    inputs: Literal["uniform", "normal"] = setting(
        "uniform", "Inputs", "Uniform from low to high, or standard normal."
    )
    low: float = bound(0.0, "Low", "Where uniform inputs start.")
    high: float = bound(10.0, "High", "Where uniform inputs end.")
