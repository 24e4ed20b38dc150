"""Which sliders come first, the values at which one stops, and how values are typed and shown."""

import contextlib
import math
from fractions import Fraction
from types import NoneType
from typing import Any

from engine.data.dataset import Dataset
from engine.rounding import by_ratio, by_step
from engine.scene.edits import value_at
from engine.scene.panel_settings import PanelSettings
from engine.scene.scene import Scene
from engine.scene.settings import Setting, Settings

_DIGITS = 1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, 1.8, 2, 2.2, 2.5, 2.8, 3, 3.5, 4, 4.5, 5, 5.5, 6, 7, 8, 9
_MOST_STOPS, _MOST_COUNTED = 120, 200
"""Of most sliders, and of one that picks among trees, rows or features."""

Stop = int | float | None


def in_order(group: Settings) -> dict[str, Setting]:
    """An ensemble's size is what one reaches for first, and a panel's axes are the last."""
    rank = dict.fromkeys(PanelSettings.declared(), 1) | {"n_estimators": -1, "title": -1}
    return dict(sorted(group.declared().items(), key=lambda item: rank.get(item[0], 0)))


def main_keys(scene: Scene) -> list[str]:
    """What to offer when a scene has no steps: the data's main sliders, and one of each model's."""

    def sliders(key: str) -> list[str]:
        declared = in_order(value_at(scene, key)).items()
        return [f"{key}.{name}" for name, setting in declared if setting.main and setting.slider]

    shown = [f"models.{index}" for index, model in enumerate(scene.models) if not model.hidden]
    return (sliders("data")[:2] + [key for model in shown for key in sliders(model)[:1]])[:4]


def last_count(key: str, scene: Scene, dataset: Dataset | None) -> int | None:
    """How many there are of what a setting counts, where that depends on the scene."""
    match key.split("."):
        case [*_, "max_features" | "first"] if dataset:
            return len(dataset.columns)
        case ["panels", _, "stage" | "tree"]:
            return max((it.size for it in scene.models if not it.hidden), default=None)
        case ["panels", _, "model"]:
            return len(scene.models)
        case ["panels", _, "row"] if dataset:
            return dataset.rows if dataset.truth else int(dataset.row_numbers.max(initial=1))
    return None


def slider_stops(name: str, setting: Setting, last: int | None = None) -> list[Stop]:
    """Round values from one end of the slider to the other. A count may end at `last` instead."""
    assert setting.slider is not None
    low, high = setting.slider
    whole = int in setting.types and float(low).is_integer()
    if last and whole:
        high = last
    # Early trees matter most, but one row is as good as another.
    logarithmic = setting.log or (name != "row" and (last or 0) > _MOST_COUNTED)
    most = _MOST_COUNTED if last else _MOST_STOPS
    if logarithmic and low > 0:
        between = by_ratio(low, high, _DIGITS)
    else:
        between = by_step(low, high, max((high - low) / most, 1 if whole else 1e-12))
    if setting.log and low == 0:
        # No ratio leads away from zero, so the first few steps are cut finer instead.
        between += [float(f"{between[1] * fifths / 5:.3g}") for fifths in range(30)]
    numbers = sorted({round(value) if whole else float(value) for value in (low, *between, high)})
    if NoneType not in setting.types:
        return [*numbers]
    # No maximum is more than any maximum; and no rare class is least rare; otherwise it is "off".
    comes_last = name.startswith("max_") or name == "class_share"
    return [*numbers, None] if comes_last else [None, *numbers]


def nearest_stop(stops: list[Stop], value: Any, features: int | None = None) -> int:
    """Where the knob goes for a value. With `features`, words and shares count features."""
    if features and not isinstance(value, int | None):
        counts = {"sqrt": math.sqrt(features), "log2": math.log2(features)}
        value = int(value * features if isinstance(value, float) else counts.get(value, features))
    if not isinstance(value, int | float):
        return stops.index(None) if None in stops else 0
    gaps = [math.inf if stop is None else abs(stop - value) for stop in stops]
    return gaps.index(min(gaps))


def shown(value: Any, setting: Setting) -> str:
    """A value as its field shows it. Where 1 and 1.0 differ, so do their texts."""
    if isinstance(value, float):
        return repr(value) if setting.takes_fraction else f"{value:.12g}"
    return "none" if value is None else str(value)


def spoken(word: str) -> str:
    """A setting's word as a label."""
    if word in ("ale", "oob", "rbf"):
        return word.upper()
    if word == "auto":
        return "Automatic"
    return word.replace("_", " ").capitalize() if word.islower() else word


def typed(text: str) -> Any:
    """The number in "1/3" or "25%". Anything else is left for the setting to read."""
    text = text.strip().replace("−", "-")
    top, slash, bottom = text.replace(",", ".").replace("%", "/100").partition("/")
    with contextlib.suppress(ValueError, ArithmeticError):
        if slash:
            return float(Fraction(str(float(top))) / Fraction(str(float(bottom))))
    return text
