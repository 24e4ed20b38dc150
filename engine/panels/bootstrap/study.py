"""The rows that each member of an ensemble draws.

In m draws with replacement from n rows (Efron, 1979), a row is drawn with chance 1 - (1 - 1/n)ᵐ.
For m = n that tends to 1 - 1/e, or 63.2%. Without replacement it is m / n. Where groups are
drawn whole, n counts them. Where a row has a chance p of its own, p takes the place of 1/n.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset
from engine.errors import NotApplicable
from engine.learners.class_weights import balanced_weights, draws_by_weight
from engine.learners.learner import block_size, spans
from engine.learners.registry import learner_for
from engine.learners.rules import sampling_of
from engine.learners.sampling import bootstrap_draws, groups_drawn
from engine.panels.bootstrap.settings import MOST_SAMPLES
from engine.runtime.budget import Need
from engine.runtime.task import Partial, Progress, Steps, Task
from engine.scene.adapted_models import Baggable, SklearnForest
from engine.scene.models import AveragedTrees, Boosting, GrownModel, Model
from engine.stats import memory
from engine.stats.fitted import FittedModel

BOOTSTRAP_KEYS = ("rows", "groups", "draws", "expected_share", "mean_share", "share_in_bag")

_KEPT_ROWS = 200
_SECONDS_A_DRAW = 5e-9


@dataclass(frozen=True, eq=False)
class Samples:
    """Of units: the rows, or their groups."""

    rows: int
    groups: int | None
    draws: int
    with_replacement: bool
    chances: tuple[Floats, Ints] | None
    """Where a draw does not treat all rows alike: each chance, and how many rows have it."""
    names: tuple[str, ...]
    """Of the first units."""
    counts: Ints
    """How often the first members drew the first units: (members, units)."""
    shares: Floats
    """For every member, the share of all units that it drew."""

    @property
    def units(self) -> int:
        return self.groups or self.rows

    @property
    def unit(self) -> str:
        return "group" if self.groups else "row"

    def expected_share(self, draws: Any) -> Any:
        """The share of the units that so many draws are expected to reach."""
        if self.chances:
            chances, rows = self.chances
            return 1 - np.power.outer(1 - chances, draws).T @ rows / self.rows
        return 1 - (1 - 1 / self.units) ** draws if self.with_replacement else draws / self.units

    @property
    def expected(self) -> float:
        return self.expected_share(self.draws)

    @property
    def limit(self) -> float | None:
        """With replacement, what the expected share tends to as units and draws grow together."""
        is_plain = self.with_replacement and not self.chances
        return -math.expm1(-self.draws / self.units) if is_plain else None

    def numbers(self) -> dict[str, Any]:
        shares = (self.expected, float(self.shares.mean()), self.shares)
        return dict(zip(BOOTSTRAP_KEYS, (self.rows, self.groups, self.draws, *shares), strict=True))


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
        rows, size = (
            self.dataset.training_rows,
            learner_for(self.model, self.dataset, self.seed).size,
        )
        draws, again = self._sampling(rows)
        # Only scikit-learn knows its own draws. All others need no fitting.
        by_fitting = isinstance(self.model, SklearnForest)
        fitted = FittedModel(task, self.dataset, self.model, self.seed) if by_fitting else None
        dataset, groups, chances, running = self.dataset, None, None, None
        if dataset.split == "groups" and dataset.train.groups is not None and not fitted:
            present = np.unique(dataset.train.groups)
            groups, names = len(present), tuple(map(dataset.group_name, present[:_KEPT_ROWS]))
            draws = groups_drawn(draws, rows, groups)
        else:
            numbers = range(1, rows + 1) if dataset.truth else dataset.row_numbers[:rows]
            names = tuple(map(str, numbers[:_KEPT_ROWS]))
        if draws_by_weight(self.model, dataset):
            [weights] = balanced_weights(dataset.train.y[None])
            chances, running = np.unique(weights / rows, return_counts=True), weights.cumsum()
        units = groups or rows

        def draw(span: range) -> tuple[Ints, Floats]:
            counts: Any = (
                fitted.members(span).draws()
                if fitted
                else bootstrap_draws(self.seed, range(1), span, units, draws, again, running)[0]
            )
            kept = counts[: max(0, MOST_SAMPLES - span.start), :_KEPT_ROWS].copy()
            return kept, np.count_nonzero(counts, axis=1) / units

        def result() -> Samples:
            counts, shares = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
            return Samples(rows, groups, draws, again, chances, names, counts, shares)

        block = fitted.chunk if fitted else block_size(_SECONDS_A_DRAW * (rows + draws))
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
