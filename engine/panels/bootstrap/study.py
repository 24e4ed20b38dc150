"""The rows that each member of an ensemble draws.

In m draws with replacement from n rows (Efron, 1979), a row is drawn with chance 1 - (1 - 1/n)ᵐ.
For m = n that tends to 1 - 1/e, or 63.2%. Without replacement it is m / n.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset
from engine.errors import NotApplicable
from engine.learners.learner import block_size, spans
from engine.learners.rules import sampling_of
from engine.learners.sampling import bootstrap_draws
from engine.panels.bootstrap.settings import MOST_SAMPLES
from engine.runtime.budget import Need
from engine.runtime.task import Partial, Progress, Steps, Task
from engine.scene.adapted_models import Baggable, SklearnForest
from engine.scene.models import AveragedTrees, Boosting, GrownModel, Model
from engine.stats import memory
from engine.stats.fitted import FittedModel

BOOTSTRAP_KEYS = ("rows", "draws", "expected_share", "mean_share", "share_in_bag")

_KEPT_ROWS = 200
_SECONDS_A_DRAW = 5e-9


def expected_share(rows: int, draws: Any, with_replacement: bool) -> Any:
    """The chance that a given row is drawn at least once."""
    return 1 - (1 - 1 / rows) ** draws if with_replacement else draws / rows


@dataclass(frozen=True, eq=False)
class Samples:
    rows: int
    draws: int
    with_replacement: bool
    counts: Ints
    """How often the first members drew the first rows: (members, rows)."""
    shares: Floats
    """For every member, the share of all rows that it drew."""

    @property
    def expected(self) -> float:
        return expected_share(self.rows, self.draws, self.with_replacement)

    @property
    def limit(self) -> float:
        """With replacement, what the expected share tends to as rows and draws grow together."""
        return -math.expm1(-self.draws / self.rows)

    def numbers(self) -> dict[str, Any]:
        values = (self.rows, self.draws, self.expected, float(self.shares.mean()), self.shares)
        return dict(zip(BOOTSTRAP_KEYS, values, strict=True))


@dataclass(frozen=True)
class Bootstrap:
    dataset: Dataset
    model: Model
    seed: int

    def needs(self) -> Iterator[Need]:
        rows = self.dataset.training_rows
        if isinstance(self.model, SklearnForest):
            yield from memory.fitting(self.dataset, self.model, rows)
        yield Need(2 * memory.FLOAT * rows, "rows", lasting=False)

    def run(self, task: Task) -> Steps[Samples]:
        fitted = FittedModel(task, self.dataset, self.model, self.seed)
        rows, size = len(self.dataset.train.y), fitted.learner.size
        draws, again = self._sampling(rows)
        # Only scikit-learn knows its own draws. All others need no fitting.
        by_fitting = isinstance(self.model, SklearnForest)

        def draw(span: range) -> tuple[Ints, Floats]:
            counts: Any = (
                fitted.members(span).draws()
                if by_fitting
                else bootstrap_draws(self.seed, range(1), span, rows, draws, again)[0]
            )
            kept = counts[: max(0, MOST_SAMPLES - span.start), :_KEPT_ROWS].copy()
            return kept, np.count_nonzero(counts, axis=1) / rows

        def result() -> Samples:
            counts, shares = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
            return Samples(rows, draws, again, counts, shares)

        block = fitted.chunk if by_fitting else block_size(_SECONDS_A_DRAW * (rows + draws))
        blocks, parts = spans(size, block), []
        for span, part in zip(blocks, task.map(draw, blocks), strict=True):
            parts.append(part)
            yield Partial(Progress(span.stop, size, "trees"), result)
        return result()

    def _sampling(self, rows: int) -> tuple[int, bool]:
        model = self.model
        if model.bagged:
            return rows, True
        if isinstance(model, GrownModel | SklearnForest):
            draws, again = sampling_of(model, rows)
            if again or draws < rows:
                return draws, again
        if isinstance(model, AveragedTrees):
            raise NotApplicable("Every tree sees every row. Turn Bootstrap on to draw samples.")
        if isinstance(model, Boosting):
            raise NotApplicable("Every stage sees every row. Lower Subsample to draw samples.")
        if hasattr(model, "subsample"):
            raise NotApplicable("Its library does not tell which rows it draws. Use Boosting.")
        remedy = "Set Bagged copies" if isinstance(model, Baggable) else "Use Bagging or Forest"
        raise NotApplicable(f"Fitted once, to all the rows. {remedy} to draw samples.")
