"""Settings of the trade-off panel."""

import math
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from engine.scene.panel_settings import PanelSettings, repeat_count
from engine.scene.settings import setting

MOST_VALUES = 100

Value = int | float | str | None


def _read_values(given: Any) -> list[Value]:
    values = given if isinstance(given, list | tuple) else [given]
    if len(values) > MOST_VALUES:
        raise ValueError(f"must list at most {MOST_VALUES} values")
    for value in values:
        is_number = type(value) is int or (type(value) is float and math.isfinite(value))
        if not (is_number or isinstance(value, str | None)):
            raise ValueError(f'must list numbers or "none", not {value!r:.60}')
    return [None if str(value).strip().lower() == "none" else value for value in values]


class TradeoffSettings(PanelSettings):
    """Bias², variance and error as one setting is swept. Click a value to adopt it."""

    heading = "Trade-off"
    kind: Literal["tradeoff"] = "tradeoff"
    parameter: str = setting(
        "",
        "Sweep",
        'A setting of the models or the data: "max_depth", say, or "data.samples".',
        picks="parameter",
        main=True,
    )
    values: Annotated[tuple[Value, ...], BeforeValidator(_read_values)] = setting(
        (),
        "Values",
        "The values to try; left empty, they suit the setting and the data.",
        main=True,
    )
    repeats: int = repeat_count(100)
    layout: Literal["side_by_side", "overlaid"] = setting(
        "side_by_side", "Layout", "A plot for each model, or all in one.", visual=True
    )
    measure: Literal["error", "mse", "rmse"] = setting(
        "error",
        "Measure",
        'Squares, which add up, or their roots. "error" is the root where there is no truth.',
        main=True,
        visual=True,
        task="regression",
    )
    terms: bool = setting(True, "Terms", "Draw bias², variance and noise.", visual=True)
    train: bool = setting(True, "Training error", "Draw the error on training rows.", visual=True)
    rho: bool = setting(
        True, "Correlation", "Draw ρ and variance apart, for ensembles that average.", visual=True
    )
