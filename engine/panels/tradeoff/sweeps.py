"""Which setting the trade-off panel sweeps, and over which values."""

import contextlib
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from engine.data.dataset import Dataset
from engine.errors import InputError, NotApplicable
from engine.learners.rules import features_per_split, root_impurity
from engine.panels.tradeoff.settings import TradeoffSettings, Value
from engine.rounding import by_ratio, by_step
from engine.runtime.panel import Instance
from engine.scene.kinds import KINDS
from engine.scene.messages import suggestion
from engine.scene.models import GrownModel, TreeRules
from engine.scene.scene import Changes, Scene
from engine.scene.settings import Setting, Settings
from engine.wording import quoted

S = TypeVar("S", bound=Settings)

SIZES = ("n_estimators", "bags")
"""Settings that count members, so that the largest ensemble holds all the smaller ones."""

_USUAL_COUNT = 10
_LADDERS = ((1, 1.5, 2, 3, 4, 5, 7), (1, 2, 3, 5), (1, 2, 5), (1, 3), (1,))
"""The round values in one decade, from the finest choice to the coarsest."""
_MOST_SAMPLES = 1_000
_MOST_LIBRARY_MEMBERS = 200
_ROW_COUNTS = {"min_samples_leaf": 0.3, "min_child_samples": 0.3, "min_samples_split": 1.0}
_ROW_COUNTS |= {"max_leaf_nodes": 1.0, "num_leaves": 1.0, "n_neighbors": 1.0}
"""The share of the rows beyond which a setting is not worth trying."""


@dataclass(frozen=True)
class Sweep:
    name: str
    setting: Setting
    owners: dict[str, Settings]
    """The groups in which it is swept, by their keys: "data", or some of "models.0" and so on."""
    values: tuple[Value, ...]

    @classmethod
    def of(cls, panel: Instance[TradeoffSettings]) -> "Sweep":
        scene, dataset, settings = panel.scene, panel.dataset, panel.settings
        prefix, _, name = (settings.parameter.strip() or _usual(scene, dataset)).rpartition(".")
        owners = _owners(panel, prefix, name)
        declared = [owner.declared()[name] for owner in owners.values()]
        values = tuple(
            _read(value, name, declared, panel.key("values")) for value in settings.values
        )
        values = values or _usual_values(name, declared[0], list(owners.values()), dataset)
        return cls(name, declared[0], owners, values)

    def owner_for(self, model_index: int) -> str | None:
        """The key of the group that varies for this model; None if it is only a reference."""
        return next((key for key in ("data", f"models.{model_index}") if key in self.owners), None)

    def variant(self, group: S, value: Value) -> S | None:
        """The group with this value; None if it takes no such value."""
        overriding = {"class_share": None} if self.name == "threshold" else {}
        with contextlib.suppress(ValueError):
            return group.model_validate(dict(group) | overriding | {self.name: value})
        return None

    def adopting(self, value: Value, owners: list[str]) -> Changes:
        return {
            f"{key}.{self.name}": value for key in owners if self.variant(self.owners[key], value)
        }

    def place(self, owner: str, dataset: Dataset) -> float | None:
        """Where the owner's present value lies, counting the values from 0; None if beyond them."""
        group = self.owners[owner]
        # Compared as text, since 1 is a count and 1.0 a share.
        now, texts = repr(getattr(group, self.name)), [repr(value) for value in self.values]
        if now in texts:
            return float(texts.index(now))
        amounts = np.array([self._amount(self.variant(group, v), dataset) for v in self.values])
        order = np.argsort(amounts)[: np.isfinite(amounts).sum()]
        amount = self._amount(group, dataset)
        if len(order) and amounts[order[0]] <= amount <= amounts[order[-1]]:
            return float(np.interp(amount, amounts[order], order))
        return None

    def _amount(self, group: Settings | None, dataset: Dataset) -> float:
        """The group's value as a number: words and shares as the counts that they stand for."""
        value = getattr(group, self.name, None)
        if self.name == "max_features" and isinstance(group, TreeRules):
            return features_per_split(group, dataset)
        if self.setting.takes_fraction and isinstance(value, float):
            return value * dataset.training_rows
        if self.name == "max_samples" and group and value is None:
            return dataset.training_rows
        return value if isinstance(value, int | float) else np.nan


def _numeric(kind: type[Settings]) -> list[str]:
    declared = kind.declared().items()
    return [name for name, it in declared if it.types & {int, float} and name != "colour"]


def _usual(scene: Scene, dataset: Dataset) -> str:
    """Depth if there are trees, or else what else sets a model's flexibility."""
    names = [name for model in scene.models for name in _numeric(type(model))]
    flexible = ["max_depth", *(name for name in names if name not in SIZES)]
    fallback = "data.samples" if dataset.truth else names[0]
    return next((name for name in flexible if name in names), fallback)


def _owners(panel: Instance[TradeoffSettings], prefix: str, name: str) -> dict[str, Settings]:
    scene, dataset = panel.scene, panel.dataset
    groups: dict[str, Settings] = {f"models.{i}": model for i, model in enumerate(scene.models)}
    groups = {"data": scene.data} if prefix == "data" else groups
    owners = {
        key: group
        for key, group in groups.items()
        if prefix in ("", key) and name in _numeric(type(group))
    }
    if prefix == "data" and not dataset.truth:
        raise NotApplicable("These rows are fixed, so only a model's setting can be swept.")
    if owners:
        return owners
    known = {
        start + setting: None
        for start, family in (("", "models"), ("data.", "data"))
        for kind in KINDS[family].values()
        for setting in _numeric(kind)
    }
    given = f"{prefix}.{name}".lstrip(".")
    if given in known or (prefix in groups and name in known):
        whose = "This data has no" if prefix == "data" else "No model here has the"
        raise NotApplicable(f'{whose} setting "{given}". Choose another to sweep.')
    raise InputError(
        f"There is no numeric setting {quoted(given)} to sweep. {suggestion(given, known)}",
        panel.key("parameter"),
    )


def _read(value: Value, name: str, declared: list[Setting], key: str) -> Value:
    """The value as the first owner that takes it reads it."""
    errors = []
    for setting in declared:
        try:
            return setting.read(value)
        except ValueError as error:
            errors.append(error)
    raise InputError(f"Each value of {name} {errors[0]}.", key)


def _usual_values(
    name: str, setting: Setting, owners: list[Settings], dataset: Dataset
) -> tuple[Value, ...]:
    """About ten round values. They do not depend on the present one, so a click refits nothing."""
    rows, whole = dataset.training_rows, int in setting.types
    if name in ("ccp_alpha", "min_impurity_decrease"):
        impurity = root_impurity(dataset)
        return 0.0, *_spread(impurity * 1e-4, impurity / 3, log=True, whole=False)
    if setting.slider is None:
        raise NotApplicable(f'Type the values of "{name}" to try.')
    (low, high), log = setting.slider, setting.log
    if name == "max_features":
        high, log = len(dataset.columns), True
    elif name == "max_depth":
        high, log = min(high, 1.5 * np.log2(rows) + 1), True
    elif name == "samples":
        low, high = max(low, 5), _MOST_SAMPLES
    elif name in _ROW_COUNTS:
        high = max(low, min(high, _ROW_COUNTS[name] * rows))
    elif name in SIZES and not all(isinstance(owner, GrownModel) for owner in owners):
        high = _MOST_LIBRARY_MEMBERS
    elif name in SIZES:
        high = high / 2
    values = _spread(low, high, log and low > 0, whole and float(low).is_integer())
    unlimited = name in ("max_depth", "max_leaf_nodes") and type(None) in setting.types
    return (*values, None) if unlimited else values


def _spread(low: float, high: float, log: bool, whole: bool) -> tuple[int | float, ...]:
    if whole and high - low < _USUAL_COUNT + 2:
        return tuple(range(int(low), int(high) + 1))
    if log:
        for digits in _LADDERS:
            values = by_ratio(low, high, digits)
            if len(values) <= _USUAL_COUNT + 1:
                break
        if whole and high > 1.3 * values[-1]:
            values.append(high)
    else:
        values = by_step(low, high, (high - low) / (_USUAL_COUNT + 2))
    return tuple(dict.fromkeys(int(value) if whole else value for value in values))
