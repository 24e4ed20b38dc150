"""Each row's loss under a model that never saw it, and two models' difference on the same rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset, Rows
from engine.errors import NotApplicable
from engine.learners.adapted.encoding import pooling_notes
from engine.runtime.task import Steps, Task
from engine.scene.models import Model
from engine.stats.fitted import FirstLook
from engine.stats.full_error import FullError, Ranking, full_error, unskilled_notes
from engine.stats.intervals import drift_widening, standard_error
from engine.stats.measures import no_skill_answer, squared_errors
from engine.stats.pairs import all_targets
from engine.stats.unseen import unseen_in_steps
from engine.wording import THIS_MODEL

_WIDENING, _WIDENING_OF_CLUSTERS = 1.3, 1.15
"""Each row also trains the models that score the others, so differences vary more from one sample
to the next than independent ones would. These are fitted to simulations, which the tests repeat."""


class Estimate(NamedTuple):
    value: float
    se: float


@dataclass(frozen=True, eq=False)
class Scored:
    """The rows that have an unseen prediction, which are the same for every model."""

    places: Ints
    """Among the training and then the held-out rows, in order."""
    rows: Rows
    """Without their inputs."""
    predictions: Floats
    losses: Floats
    """Squared errors, or Brier scores."""
    full: FullError
    notes: list[str]
    is_first_look: bool = False
    """Whether these are only some held-out rows, by which no model may be ranked."""

    @classmethod
    def of(
        cls,
        task: Task,
        dataset: Dataset,
        model: Model,
        seed: int,
        show: Callable[["Scored"], object],
    ) -> Steps["Scored"]:
        """`show` makes a partial result of a first look."""
        predictions = yield from unseen_in_steps(
            task, dataset, model, seed, lambda look: show(cls._of_first_look(dataset, look))
        )
        if not len(places := np.flatnonzero(np.isfinite(predictions[:, 0]))):
            raise NotApplicable("There are too few rows, groups or times to leave any out.")
        rows = all_targets(dataset).taken(places)
        predictions = predictions if len(places) == len(predictions) else predictions[places]
        losses = squared_errors(predictions, rows.y)
        full = full_error(task, dataset, model, seed)
        notes = unskilled_notes({THIS_MODEL: Ranking(*full, None)}, dataset)
        notes += pooling_notes(dataset, model, THIS_MODEL)
        return cls(places, rows, predictions, losses, full, notes)

    @classmethod
    def _of_first_look(cls, dataset: Dataset, look: FirstLook) -> "Scored":
        rows = all_targets(dataset).taken(look.places)
        losses = squared_errors(look.predictions, rows.y)
        no_skill = np.tile(no_skill_answer(dataset.train.y, dataset.outputs), (len(losses), 1))
        full = FullError(losses.mean(), no_skill=squared_errors(no_skill, rows.y).mean())
        return cls(look.places, rows, look.predictions, losses, full, [], is_first_look=True)

    @property
    def ranking(self) -> Ranking:
        return Ranking(*self.full, None)

    def shown(self, loss: Any) -> Any:
        """As the panel words it: the RMSE of numbers, or the Brier score of classes."""
        return np.sqrt(loss) if self.predictions.shape[1] == 1 else loss

    def numbers(self) -> dict[str, Any]:
        return {
            "scored_rows": len(self.places),
            "full_error": self.full.value,
            "full_error_se": self.full.se,
            "no_skill_error": self.full.no_skill,
            "notes": self.notes,
        }

    @property
    def slope(self) -> float:
        """Of what is `shown`, against the mean loss."""
        is_root = self.predictions.shape[1] == 1 and self.full.value > 0
        return 0.5 / np.sqrt(self.full.value) if is_root else 1.0


def difference(one: Scored, other: Scored) -> Estimate:
    """One RMSE or Brier score less the other, with the standard error of paired rows.

    A row that is hard for both cancels, so this is often far surer than either score. Roots are
    linearised by the delta method.
    """
    if one.is_first_look or other.is_first_look:
        return Estimate(np.nan, np.nan)
    terms = one.slope * one.losses - other.slope * other.losses
    widening = _WIDENING if one.rows.clusters is None else _WIDENING_OF_CLUSTERS
    widening *= float(drift_widening(terms, one.rows.times))
    value = one.shown(one.full.value) - other.shown(other.full.value)
    return Estimate(float(value), float(widening * standard_error(terms, one.rows.clusters)))
