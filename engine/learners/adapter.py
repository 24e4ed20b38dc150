"""The one adapter that makes learners of scikit-learn's models, and of those that imitate them."""

import importlib.util
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from engine.arrays import Floats, Ints, softmax
from engine.data.dataset import Dataset, TrainingSets
from engine.errors import NotApplicable
from engine.learners.adapted import costs, processes
from engine.learners.adapted.estimators import STAGED
from engine.learners.adapted.library import Remote, RemoteProducts, RemoteStages, fit_packed
from engine.learners.adapted.lines import Lines
from engine.learners.adapted.members import Problem
from engine.learners.adapted.recipes import recipe_for
from engine.learners.learner import Learner, Members, spans
from engine.learners.sampling import bag_draws, class_kept_in_bag, leak_out_of_bag
from engine.runtime.task import Stop
from engine.scene import adapted_models as adapted
from engine.scene.models import check_criterion

R = TypeVar("R", bound=Remote)

BATCHED_SECONDS = 0.1
"""A linear fit that is slower than this goes to scikit-learn, where it can be interrupted."""
LIBRARY_BLOCK_SECONDS = 0.03
"""Enough work to be worth the trip to another process."""
PREVIEW_SECONDS = 0.5
MAX_SINGLE_TARGET = 1e15
"""Sums of the squares of larger targets overflow in single precision."""

_TRIP_STAGES, _TRIP_CELLS = 16, 2**22
_WITH_GAIN = {"sklearn_tree", "sklearn_forest", *STAGED} - {"catboost"}


def adapted_learner(model: adapted.AdaptedModel, dataset: Dataset, seed: int) -> Learner:
    """The learner for one of the adapted models. It imports no library until it fits."""
    problem = Problem.of(model, dataset, seed)
    if isinstance(model, adapted.OptionalBooster) and not importlib.util.find_spec(model.kind):
        raise NotApplicable(
            f"{model.title} is not installed. Add it to Forestscope's environment and start again: "
            f'pip install ".[{model.kind}]" in a checkout, or pipx inject forestscope {model.kind}.'
        )
    adapted.check_sampling(model)
    check_criterion(model, dataset.task)
    if model.kind in STAGED and not model.bagged:
        return Booster(problem)
    return Adapter(problem, leak_out_of_bag(model, dataset) or class_kept_in_bag(model, dataset))


class Adapter(Learner):
    """A model that is fitted once, or whose members are fitted apart."""

    def __init__(self, problem: Problem, why_no_oob: str = "") -> None:
        model = problem.model
        self._problem = problem
        self._module = recipe_for(model, problem.classes, 1, 0).module
        self._bags: int | None = getattr(model, "bags", None)
        costs.refuse_if_hopeless(problem, 1)
        averages = bool(self._bags) or isinstance(model, adapted.SklearnForest)
        self.size = model.size
        self.combines = "average" if averages else "single"
        self.why_no_oob = why_no_oob if averages else ""
        self.out_of_bag = bool(self._bags or getattr(model, "bootstrap", False)) and not why_no_oob

    def is_wild(self, rows: int) -> bool:
        """A plane's squared errors have moments only below half of its rows less its slopes.

        An interval needs the third. A polynomial needs more rows, to fill the gaps at the edges.
        """
        model, problem = self._problem.model, self._problem
        if problem.classes or not isinstance(model, adapted.Linear | adapted.Polynomial):
            return False
        return abs(rows - problem.terms) <= 2 * (getattr(model, "degree", 1) + 1) ** 2 - 2

    def seconds(self, rows: int, points: int) -> float:
        cost = costs.line_seconds if self._batched(rows) else costs.library_seconds
        return cost(self._problem, rows, points)

    def fit(self, sets: TrainingSets, span: range, stop: Stop) -> Members:
        rows = sets.x.shape[1]
        costs.refuse_if_hopeless(self._problem, rows)
        stop.check()
        draws = bag_draws(self._problem.seed, sets, span) if self._bags else None
        if self._batched(rows):
            return Lines(self._problem, sets, span, draws, stop)
        remote = RemoteProducts if self._problem.answers_by_products else Remote
        return self._fit_remotely(remote, sets, span, draws, stop)

    def chunks(self, sets: TrainingSets, stop: Stop, size: int | None = None) -> Iterator[Members]:
        each = len(sets.x) * self.seconds(sets.x.shape[1], 0)
        return super().chunks(sets, stop, size or max(1, int(LIBRARY_BLOCK_SECONDS / each)))

    def _batched(self, rows: int) -> bool:
        linear = isinstance(
            self._problem.model, adapted.Linear | adapted.Polynomial | adapted.Ridge
        )
        return linear and costs.line_seconds(self._problem, rows, 0) < BATCHED_SECONDS

    def _fit_remotely(
        self, remote: type[R], sets: TrainingSets, span: range, draws: Ints | None, stop: Stop
    ) -> R:
        packed, counts = processes.call(
            self._module, stop, fit_packed, remote.holds, self._problem, sets, span, draws
        )
        has_gain = self._problem.model.kind in _WITH_GAIN
        return remote(self._module, stop, span, has_gain, packed, counts)


class Booster(Adapter):
    """A model whose stages add up."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.combines = "add"
        self.outputs = problem.classes or 1
        self.sums_scores = bool(problem.classes)

    def fit(self, sets: TrainingSets, span: range, stop: Stop) -> RemoteStages:
        costs.refuse_if_hopeless(self._problem, sets.x.shape[1])
        model = self._problem.model
        if isinstance(model, adapted.OptionalBooster) and abs(sets.y).max() > MAX_SINGLE_TARGET:
            raise NotApplicable(
                f"{model.title} works in single precision, and cannot fit a target beyond "
                f"{MAX_SINGLE_TARGET:g}. Give the target in larger units."
            )
        return self._fit_remotely(RemoteStages, sets, span, None, stop)

    def chunks(self, sets: TrainingSets, stop: Stop, size: int | None = None) -> Iterator[Members]:
        """A slow booster is first fitted with far fewer stages, which are the same as its first.

        No library can go on from where it stopped and still draw the same random numbers.
        """
        each = len(sets.x) * self.seconds(sets.x.shape[1], 0)
        ends = [self.size]
        while ends[0] * each > PREVIEW_SECONDS and ends[0] >= 4:
            ends.insert(0, ends[0] // 4)
        # Each question sends all its points to another process, so it should cover several stages.
        least = min(_TRIP_STAGES, _TRIP_CELLS // (sets.y.size * (self._problem.classes or 1)))
        for start, end in zip([0, *ends], ends, strict=False):
            stages = self.fit(sets, range(end), stop)
            for span in spans(end, max(size or end, least), start):
                yield replace(stages, span=span, ends_fit=span.stop == end)

    def all_members(self, sets: TrainingSets, stop: Stop) -> list[Members]:
        return [self.fit(sets, range(self.size), stop)]

    def finish(self, total: Floats, count: int | Ints) -> Floats:
        return softmax(total) if self.sums_scores else total
