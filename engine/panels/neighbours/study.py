"""A forest's prediction at one point, as a weighted average of the training targets.

Tree b gives row i the weight d_bi c_i, its draws times its class weight, if the row is in the
point's leaf, and scales those to add up to 1. The forest's w_i is the mean over its trees, and it
predicts Σ w_i y_i (Lin and Jeon, 2006). The effective number of rows is 1 / Σ w_i² (Kish, 1965).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset
from engine.data.grid import Grid
from engine.data.slices import Slice
from engine.data.target import Target
from engine.errors import NotApplicable
from engine.learners.learner import Members
from engine.learners.sampling import balance_of
from engine.learners.trees import Trees
from engine.plotting.slices import grid_axes, row_heights, row_places
from engine.runtime.budget import Need
from engine.runtime.cache import content_key
from engine.runtime.task import Partial, Progress, Steps, Task
from engine.scene.models import Bagging, Boosting, ExtraTrees, Forest, Model, Tree
from engine.stats import memory
from engine.stats.fitted import FittedModel
from engine.stats.slice_fits import check_cells

NEIGHBOUR_KEYS = (
    "prediction",
    "probabilities",
    "weights",
    "weighted_rows",
    "effective_rows",
    "own_weight",
    "widths",
)

_KEPT_LEAVES = 6_000_000
"""Trees times rows, up to which each row's leaf is kept for the probe's next move."""


@dataclass(frozen=True, eq=False)
class Backdrop:
    """What holds still while the probe moves within the picture."""

    grid: Grid
    truth: Target | None
    places: Floats
    """(2, training rows): where each row's dot goes."""
    numbers: Ints
    """Each training row's number."""


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    backdrop: Backdrop
    trees: int
    """How many have been asked so far."""
    rows: Ints
    """The training rows that have any weight, the heaviest first."""
    weights: Floats
    prediction: Floats
    """(outputs,): the model's own, which owes nothing to `weights`."""
    same_leaf: Floats
    """(cells,): the share of the trees that put each place in the point's leaf."""
    fit: Floats
    """(cells,): the prediction along a line. Empty for a surface."""
    own_weight: float | None
    """If the point is a training row."""
    classes: tuple[str, ...]
    widths: dict[str, float]
    """The rows' weighted standard deviation along each number that is drawn."""

    @property
    def effective_rows(self) -> float:
        return float(1 / np.square(self.weights).sum())

    def numbers(self) -> dict[str, Any]:
        classes, numbers = self.classes, self.backdrop.numbers[self.rows].tolist()
        return {
            "prediction": classes[self.prediction.argmax()] if classes else self.prediction[0],
            "probabilities": dict(zip(classes, self.prediction, strict=False)) or None,
            "weights": dict(zip(map(str, numbers), self.weights.tolist(), strict=True)),
            "weighted_rows": len(numbers),
            "effective_rows": self.effective_rows,
            "own_weight": self.own_weight,
            "widths": self.widths,
        }


class _Sums(NamedTuple):
    """Over some trees."""

    trees: Any
    weights: Floats
    answers: Floats
    same_leaf: Floats
    fit: Floats


@dataclass(frozen=True)
class Neighbours:
    dataset: Dataset
    model: Model
    seed: int
    point: tuple[float, ...]
    training_row: int | None
    slice: Slice
    """Through the point."""
    channel: int

    def needs(self) -> Iterator[Need]:
        rows = self.dataset.training_rows
        yield from memory.fitting(self.dataset, self.model, rows)
        yield Need(8 * memory.FLOAT * rows, "rows")

    def run(self, task: Task) -> Steps[Neighbourhood]:
        dataset, model, point = self.dataset, self.model, np.array([self.point])
        _check_is_average(model, dataset)
        fitted, backdrop = FittedModel(task, dataset, model, self.seed), self._backdrop(task)
        learner, grid, x = fitted.learner, backdrop.grid, dataset.train.x
        [class_weights] = balance_of(model, dataset, dataset.train.y[None]).weights
        lineage = content_key("leaves", dataset, model.resized(0), self.seed)

        def ask(trees: Members) -> _Sums:
            assert isinstance(trees, Trees)
            if (drawn := task.recall((lineage, trees.span))) is None:
                drawn = _leaves_and_draws(trees, x)
                if learner.size * len(x) <= _KEPT_LEAVES:
                    task.remember((lineage, trees.span), drawn)
            own = trees.leaves(point)[:, 0, 0]
            weights = _summed_weights(drawn[0], drawn[1], own, class_weights)
            fit = trees.total(grid)[0, :, self.channel] if len(grid.features) == 1 else np.empty(0)
            answers = trees.total(point)[0, 0]
            return _Sums(len(own), weights, answers, _in_leaves(trees, own, grid), fit)

        def result() -> Neighbourhood:
            weights, count = sums.weights / sums.trees, sums.trees
            rows = np.flatnonzero(weights)
            rows = rows[np.argsort(-weights[rows], kind="stable")]
            own = None if self.training_row is None else float(weights[self.training_row])
            return Neighbourhood(
                backdrop=backdrop,
                trees=int(count),
                rows=rows,
                weights=weights[rows],
                prediction=learner.finish(sums.answers, count),
                same_leaf=sums.same_leaf / count,
                fit=sums.fit / count,
                own_weight=own,
                classes=dataset.classes,
                widths={
                    dataset.columns[it].name: _deviation(x[rows, it], weights[rows])
                    for it in grid.features
                    if dataset.columns[it].kind == "number"
                },
            )

        sums = _Sums(0, *np.zeros((4, 1)))
        for part in fitted.ask(ask):
            sums = _Sums(*map(np.add, sums, part))
            if sums.trees < learner.size:
                yield Partial(Progress(int(sums.trees), learner.size, "trees"), result)
        return result()

    def _backdrop(self, task: Task) -> Backdrop:
        dataset, key = self.dataset, ("backdrop", self.dataset, self.slice, self.channel)
        if (backdrop := task.recall(key)) is None:
            grid, train = self.slice.grid(dataset), dataset.train
            if dataset.truth or len(grid.features) == 1:  # Nothing else asks for every class.
                check_cells(dataset, grid)
            places = row_places(dataset, grid, grid_axes(dataset, grid), train.x)
            if len(places) == 1:
                places = np.array([*places, row_heights(dataset, train.y, self.channel)])
            numbers = dataset.row_numbers[: len(train.y)]
            task.remember(
                key, backdrop := Backdrop(grid, self.slice.truth(dataset), places, numbers)
            )
        return backdrop


def _check_is_average(model: Model, dataset: Dataset) -> None:
    if isinstance(model, Boosting):
        raise NotApplicable("It adds up corrections, so it is no weighted average of the rows.")
    if not isinstance(model, Tree | Bagging | Forest | ExtraTrees):
        raise NotApplicable("Only Tree, Bagging, Forest and Extra trees show their rows' weights.")
    if dataset.classes and getattr(model, "voting", None) == "majority":
        raise NotApplicable(
            "A count of votes is no weighted average of the rows. Combine by probabilities."
        )


def _leaves_and_draws(trees: Trees, x: Floats) -> tuple[Ints, Ints]:
    """Both (trees, rows), in the smallest types that hold them."""
    leaves, draws = trees.leaves(x)[..., 0], trees.draws()
    draws = np.ones(leaves.shape, np.uint8) if draws is None else draws
    leaves, draws = (it.astype(np.min_scalar_type(it.max())) for it in (leaves, draws))
    return leaves, draws


def _summed_weights(leaves: Ints, draws: Ints, own: Ints, class_weights: Floats) -> Floats:
    """(rows,), where `own` is the point's leaf in each tree. `class_weights` may be empty."""
    cells = np.flatnonzero(leaves == own.astype(leaves.dtype)[:, None])
    tree, row = np.divmod(cells, leaves.shape[1])
    mass = draws[tree, row] * (class_weights[row] if len(class_weights) else 1.0)
    shares = mass / np.bincount(tree, mass)[tree]
    return np.asarray(np.bincount(row, shares, leaves.shape[1]), np.float64)


def _in_leaves(trees: Trees, own: Ints, grid: Grid) -> Floats:
    """(cells,): how many trees put each in their leaf `own`, found by making only that answer 1."""
    values = np.zeros((len(trees.forest.values), 1))
    values[trees.forest.roots[0, :, 0] + own] = 1
    return replace(trees, forest=trees.forest._replace(values=values)).total(grid)[0, :, 0]


def _deviation(values: Floats, weights: Floats) -> float:
    known = ~np.isnan(values)
    if not known.any():
        return np.nan
    values, shares = values[known], weights[known] / weights[known].sum()
    return float(np.sqrt((shares * (values - (shares * values).sum()) ** 2).sum()))
