"""Which settings a search varies, over what ranges, and the combinations that it tries."""

import itertools
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.errors import NotApplicable
from engine.learners.rules import root_impurity
from engine.panels.tuning.settings import TuningSettings
from engine.randomness import uniform
from engine.scene.models import Model
from engine.wording import quoted

Values = tuple[int | float, ...]
"""One combination: a value for each range."""

_TREE_SETTINGS = ("max_features", "min_samples_leaf", "max_depth", "num_leaves", "max_samples")
_OTHER_SETTINGS = ("C", "gamma", "epsilon", "alpha", "degree", "n_neighbors")
_MATTER_MOST = ("learning_rate", "n_estimators", *_TREE_SETTINGS, *_OTHER_SETTINGS)
_BOOSTERS_FIRST = ("learning_rate", "n_estimators", "max_depth")


@dataclass(frozen=True)
class Range:
    """The values that are tried of one setting."""

    name: str
    label: str
    low: float
    high: float
    log: bool
    whole: bool

    def at(self, shares: Floats, low: float, high: float) -> list[int | float]:
        """So far from `low` to `high`, rounded to what a person would type."""
        values = low * (high / low) ** shares if self.log else low + (high - low) * shares
        narrowness = self.high / (self.high - self.low) if self.high > self.low else 1e6
        digits = 2 + int(np.log10(3 * narrowness))
        kept = [min(max(float(f"{value:.{digits}g}"), self.low), self.high) for value in values]
        return [round(value) if self.whole else float(value) for value in kept]

    def evenly(self, steps: int) -> list[int | float]:
        return sorted(set(self.at(np.linspace(0, 1, steps), self.low, self.high)))

    def randomly(self, seed: int, count: int) -> list[int | float]:
        # Each whole number owns the stretch that rounds to it, so the ends get their fair share.
        reach = 0.5 if self.whole else 0.0
        shares = uniform(seed, f"tuning {self.name}", np.arange(count))
        return self.at(shares, self.low - reach, self.high + reach)


def grid_points(ranges: tuple[Range, ...], steps: int) -> list[Values]:
    return list(itertools.product(*(one.evenly(steps) for one in ranges)))


def random_points(ranges: tuple[Range, ...], seed: int, count: int) -> list[Values]:
    """Each combination once. More trials only add to those already drawn."""
    return list(dict.fromkeys(zip(*(one.randomly(seed, count) for one in ranges), strict=True)))


def ranges_for(settings: TuningSettings, dataset: Dataset, model: Model) -> tuple[Range, ...]:
    """They never depend on the searched settings' own values, which adopting a result changes."""
    slots = [
        (settings.first, settings.first_low, settings.first_high),
        (settings.second, settings.second_low, settings.second_high),
        (settings.third, settings.third_low, settings.third_high),
    ][: 2 if settings.search == "heatmap" else 3]
    named = [name for name, _, _ in slots if name]
    if len(set(named)) < len(named):
        raise NotApplicable("The same setting is chosen twice. Choose different ones to search.")
    usual = _usual_settings(dataset, model)
    if named and settings.search == "random":
        usual = []
    spare = (name for name in usual if name not in named)
    filled = [(name or next(spare, ""), low, high) for name, low, high in slots]
    return tuple(_range(dataset, model, *slot) for slot in filled if slot[0])


def _usual_settings(dataset: Dataset, model: Model) -> list[str]:
    declared = model.declared()
    if "learning_rate" in declared:
        return [name for name in (*_BOOSTERS_FIRST, "num_leaves") if name in declared]
    # More trees never hurt an average, so their number is not worth searching.
    useless = {"n_estimators"}
    if len(dataset.columns) == 1 or not getattr(declared.get("max_features"), "main", False):
        useless.add("max_features")
    if not getattr(model, "bootstrap", False):
        useless.add("max_samples")
    names = [name for name in _MATTER_MOST if name in declared and name not in useless]
    return [name for name in names if declared[name].task in (None, dataset.task)] or ["bags"]


def _range(
    dataset: Dataset, model: Model, name: str, low: float | None, high: float | None
) -> Range:
    declared = model.declared().get(name)
    if not (declared and declared.slider and declared.task in (None, dataset.task)):
        own = [one.label for one in model.declared().values() if one.slider]
        raise NotApplicable(
            f"This model has no numeric setting {quoted(name)} to search. "
            f"Choose from {', '.join(own)}."
        )
    usual = _usual_range(dataset, model, name) or declared.slider
    # One end alone may lie beyond the other's usual place.
    start = usual[0] if low is None else low
    if low is None and high is not None and high <= start:
        start = high / 10 if declared.takes_fraction else max(high / 10, declared.low or 0)
    end = max(usual[1], start) if high is None else high
    if start > end:
        raise NotApplicable(f"The range of {declared.label} runs backwards: {start:g} to {end:g}.")
    is_share = declared.takes_fraction and start < 1
    whole = int in declared.types and not is_share
    if is_share and high is None:
        end = 1.0
    try:
        for value in (start, end):
            declared.read(int(value) if whole and float(value).is_integer() else float(value))
    except ValueError as error:
        raise NotApplicable(f"{declared.label} {error}. Change the range to search.") from None
    return Range(name, declared.label, start, end, declared.log and start > 0, whole)


def _usual_range(dataset: Dataset, model: Model, name: str) -> tuple[float, float] | None:
    """Where the slider's stretch would waste trials, or takes no account of the target's units."""
    rows, boosted = dataset.training_rows, "learning_rate" in model.declared()
    match name:
        case "n_estimators" | "bags":
            return 5, 500 if model.kind == "boosting" else 200
        case "learning_rate":
            return 0.01, 1
        case "max_depth":
            return 1, 6 if boosted else min(20, rows.bit_length() + 4)
        case "max_features":
            return 1, len(dataset.columns)
        case "min_samples_leaf" | "min_child_samples" | "n_neighbors":
            return 1, min(max(2, rows // 3), 50)
        case "max_samples" | "subsample":
            return 0.2, 1.0
        case "degree":
            return 1, max(2, 10 // len(dataset.columns))
        case "gamma":  # Squared distances grow with the features.
            return _one_digit(0.01 / len(dataset.columns)), _one_digit(100 / len(dataset.columns))
        case "ccp_alpha" | "min_impurity_decrease":
            return 0, _one_digit(root_impurity(dataset) / 20)
        case "alpha" if model.kind == "lasso" and not dataset.classes:
            deviation = root_impurity(dataset) ** 0.5
            return _one_digit(deviation / 1000), _one_digit(deviation)
    return None


def _one_digit(value: float) -> float:
    return float(f"{value:.1g}")
