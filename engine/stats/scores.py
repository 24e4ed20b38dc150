"""The measures that a panel can show, and a model's score on unseen rows beside no skill's."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset, Rows
from engine.scene.models import Model
from engine.scene.panel_settings import MeasureName
from engine.stats.intervals import drift_widening, standard_error
from engine.stats.measures import LOSSES, Loss, no_skill_claim, no_skill_terms, residuals
from engine.wording import joined, short

_RESIDUE = 1e-9


@dataclass(frozen=True)
class Measure:
    """A way of showing a loss."""

    name: str
    label: str
    loss: Loss
    is_score: bool = False
    """1 is perfect, and higher is better."""
    is_percent: bool = False

    def shown(self, losses: Any, variance: float = 1.0) -> Any:
        """`variance` is that of the scored targets, which R² needs."""
        if self.name == "rmse":
            return np.sqrt(losses)
        scale = (variance or np.nan) if self.name == "r2" else 1.0
        return 1.0 - losses / scale if self.is_score else losses

    def text(self, loss: float, variance: float = 1.0) -> str:
        value = self.shown(loss, variance)
        if self.is_percent:
            return f"{value:.1%}"
        # An AUC moves in its third decimal.
        return short(value, like={"r2": 1.0, "auc": 0.1}.get(self.name))

    def interval_text(self, score: "Score", variance: float = 1.0) -> str:
        ends = (score.high, score.low) if self.is_score else (score.low, score.high)
        return " to ".join(self.text(end, variance) for end in ends)


RMSE, R2 = Measure("rmse", "RMSE", "squared"), Measure("r2", "R²", "squared", is_score=True)
_MSE = Measure("mse", "mean squared error", "squared")
_OF_NUMBERS = {"mse": _MSE, "rmse": RMSE, "score": R2}
_OF_CLASSES = {
    "error": Measure("error", "error rate", "mistakes", is_percent=True),
    "score": Measure("accuracy", "accuracy", "mistakes", is_score=True, is_percent=True),
    "brier": Measure("brier", "Brier score", "squared"),
    "log_loss": Measure("log_loss", "log loss", "log"),
    "auc": Measure("auc", "AUC", "ranking", is_score=True),
    "balanced_error": Measure("balanced_error", "balanced error", "balanced", is_percent=True),
}


def measure_for(name: MeasureName, dataset: Dataset) -> Measure:
    """One that is for the other task gives way to "error".

    That is in the target's units, but where the truth is known it is the square that others split.
    """
    if dataset.classes:
        return _OF_CLASSES.get(name, _OF_CLASSES["error"])
    return _OF_NUMBERS.get(name, _MSE if dataset.truth else RMSE)


def misfit_notes(name: MeasureName, dataset: Dataset) -> list[str]:
    if name == "error" or name in (_OF_CLASSES if dataset.classes else _OF_NUMBERS):
        return []
    return [f'The measure "{name}" is for {"numbers" if dataset.classes else "classes"}.']


def further_measure(name: MeasureName, dataset: Dataset) -> Measure | None:
    """The measure, if it does not follow from the squared error of numbers or the error rate."""
    measure = measure_for(name, dataset)
    return measure if dataset.classes and measure.loss != "mistakes" else None


def measured_model(model: Model, further: Measure | None) -> Model:
    """The model, with the answers that this measure is taken from."""
    return model.ranking() if further and further.loss == "ranking" else model


class Score(NamedTuple):
    """A loss on unseen rows, with its 95% interval."""

    value: float = np.nan
    se: float = np.nan
    low: float = np.nan
    high: float = np.nan
    baseline: float = np.nan
    gain_se: float = np.nan
    """The standard error of `baseline - value`, row by row."""

    @classmethod
    def of(cls, loss: Loss, predictions: Floats, rows: Rows, train_y: Floats) -> "Score":
        if not len(rows.y):
            return cls()
        terms = LOSSES[loss](predictions, rows.y)
        no_skill = no_skill_terms(loss, train_y, rows.y, predictions.shape[1])
        se, gain_se = standard_error(np.array([terms, no_skill - terms]), rows.clusters).tolist()
        if rows.times is not None:
            se *= float(drift_widening(terms, rows.times, residuals(predictions, rows.y)))
        value = float(terms.mean())
        return cls(value, se, *_interval(loss, value, se, rows), float(no_skill.mean()), gain_se)


def skill_notes(
    scores: Mapping[str, Score], measure: Measure, dataset: Dataset, ending: str = "."
) -> list[str]:
    """Which of the named scores beat the baseline neither row by row nor by their interval."""
    names: dict[bool, list[str]] = defaultdict(list)
    for name, score in scores.items():
        gain = score.baseline * (1 - _RESIDUE) - score.value
        # On a few rows, a large gain varies as much as the targets do.
        if gain <= 0 or (gain < 2 * score.gain_se and not score.high < score.baseline):
            names[gain > 0].append(name)
    return [
        no_skill_claim(joined(some, "and"), measure.loss, bool(dataset.classes), by_luck) + ending
        for by_luck, some in names.items()
    ]


def _interval(loss: Loss, value: float, se: float, rows: Rows) -> tuple[float, float]:
    """Two standard errors each way, on a scale where they cover: a small loss is skewed."""
    if math.isnan(se):
        return np.nan, np.nan
    if loss in ("squared", "log"):
        ratio = math.exp(2 * se / value) if value else 1.0
        return value / ratio, value * ratio
    # Wilson's interval, for as many coin flips as would have this standard error. A class with no
    # mistakes shows no spread, so the classes' sizes bound that number.
    flips = float(len(rows.y) if rows.clusters is None or se else len(np.unique(rows.clusters)))
    if loss != "mistakes":
        counts = np.unique(rows.y, return_counts=True)[1]
        flips = min(flips, len(counts) ** 2 / (1 / counts).sum())
    if se > _RESIDUE:
        flips = min(flips, value * (1 - value) / se**2)
    middle = (value * flips + 2) / (flips + 4)
    reach = 2 * math.sqrt(max(flips * value * (1 - value), 0.0) + 1) / (flips + 4)
    return max(middle - reach, 0.0), min(middle + reach, 1.0)
