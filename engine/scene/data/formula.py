"""Settings of data drawn around a typed formula."""

from typing import ClassVar, Literal

from engine.scene.settings import Settings, TaskName, setting


class FormulaData(Settings):
    """A function of your own, with noise added."""

    title: ClassVar[str] = "Formula"
    kind: Literal["formula"] = "formula"
    formula: str = setting(
        "3*sin(x) + x", "y =", "The true function of x, or of x1, x2 and so on.", main=True
    )
    samples: int = setting(
        10, "Samples", "Rows in each training set.",
        low=2, high=5_000_000, slider=(2, 1000), log=True, main=True,
    )  # fmt: skip
    noise: float = setting(
        1.0, "Noise", "Standard deviation of the noise.", low=0, high=1e9, slider=(0, 4), main=True
    )
    task: TaskName = setting(
        "regression", "Task", "Predict the number, or whether it passes the threshold.", main=True
    )
    threshold: float = setting(
        0.0, "Threshold", "The class is whether formula + noise is above this.",
        low=-1e12, high=1e12, task="classification",
    )  # fmt: skip
    features: int | None = setting(
        None, "Features", "How many inputs; any that the formula leaves out carry no signal.",
        low=1, high=20_000, slider=(1, 50), log=True,
    )  # fmt: skip
    inputs: Literal["uniform", "normal"] = setting(
        "uniform", "Inputs", "Uniform from low to high, or standard normal."
    )
    low: float = setting(0.0, "Low", "Where uniform inputs start.", low=-1e12, high=1e12)
    high: float = setting(10.0, "High", "Where uniform inputs end.", low=-1e12, high=1e12)
