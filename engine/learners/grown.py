"""The models that the compiled grower fits: a tree, averaged trees, and gradient boosting."""

import functools
import math
from abc import abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from engine.arrays import Floats, Ints, softmax
from engine.data.dataset import Dataset, TrainingSets
from engine.data.grid import Grid
from engine.kernels.boosting import ABSOLUTE_ERROR, HUBER, RESIDUALS, Rounds
from engine.kernels.records import MOST_PROBES, Rules
from engine.kernels.routing import Routes
from engine.learners.class_weights import is_balanced
from engine.learners.growing import grow, most_nodes
from engine.learners.learner import Learner, Where, spans
from engine.learners.presorting import presorted
from engine.learners.rules import deepens_alike, robust_loss, rules_for
from engine.learners.sampling import (
    balance_of,
    class_kept_in_bag,
    group_draws,
    leak_out_of_bag,
    member_keys,
)
from engine.learners.trees import Trees
from engine.runtime.task import Stop
from engine.scene.models import AveragedTrees, BoostedTrees, TreeRules

_SHARE_STEPS = 1e12
_LEAST_SHARE = float(np.finfo(np.float64).eps)
"""The starting probability of a class that a training set lacks."""
_MANY_ROWS = 5_000
"""From here a tree that is grown alone notes its rows' leaves, to spare them the way down."""
_ROWS_FOR_PROBES = 100
"""With fewer, the plain grower makes a whole tree about as quickly."""
_ROBUST = {"huber": HUBER, "absolute_error": ABSOLUTE_ERROR}


class GrownLearner(Learner):
    """One tree, or the mean of many grown apart: bagging (Breiman, 1996) and its forests."""

    paints_grids = True
    _members = Trees
    _rules: Callable[[int], Rules]

    def __init__(self, model: TreeRules, dataset: Dataset, seed: int) -> None:
        self._model, self._dataset, self._seed = model, dataset, seed
        self._is_category = np.array([column.kind == "category" for column in dataset.columns])
        self._parts = 1
        self.size = model.n_estimators if isinstance(model, AveragedTrees | BoostedTrees) else 1
        self.combines = "average" if isinstance(model, AveragedTrees) else "single"
        self._rules = functools.cache(functools.partial(rules_for, model, dataset))
        rules = self._rules(dataset.training_rows)
        leaves_rows_out = rules.with_replacement or rules.draws < dataset.training_rows
        if self.combines == "average":
            self.why_no_oob = leak_out_of_bag(model, dataset) or class_kept_in_bag(model, dataset)
        self.out_of_bag = self.combines == "average" and leaves_rows_out and not self.why_no_oob

    def seconds(self, rows: int, points: int) -> float:
        rules = self._rules(rows)
        features, nodes = len(self._is_category), most_nodes(rules, rows)
        depth = min(rules.max_depth, 1.3 * math.log2(nodes + 1))
        ordering = features if rules.keeps_order else 6 * rules.max_features
        in_bag = min(rules.draws, rows) * (0.63 if rules.with_replacement else 1.0)
        growing = in_bag * depth * (2.5 * rules.max_features + ordering) + rules.draws
        building = nodes * (30 + 8 * rules.max_features + 2 * rules.classes)
        answering = points * (1.2 * depth + self._dataset.outputs)
        return 1e-9 * self._parts * (growing + building + answering)

    def fit(self, sets: TrainingSets, span: range, stop: Stop) -> Trees:
        return self._grow(sets, span, stop)

    def predict(self, sets: TrainingSets, stop: Stop, *places: Where) -> list[Floats]:
        """For a few points, only their branches are grown, where no other branch bears on them."""
        probes, *others = places
        if others or isinstance(probes, Grid) or probes.ndim > 2 or len(probes) > MOST_PROBES:
            return super().predict(sets, stop, *places)
        grows_apart = self.combines != "add" and deepens_alike(self._model)
        if not grows_apart or sets.x.shape[1] < _ROWS_FOR_PROBES:
            return super().predict(sets, stop, probes)
        runs = spans(self.size, self._chunk(sets))
        return self.answer((self._grow(sets, run, stop, probes=probes) for run in runs), probes)

    def finish(self, total: Floats, count: int | Ints) -> Floats:
        if not self._dataset.classes:
            return super().finish(total, count)
        # Running sums over a grid leave residue, which must not break a tie or leave 0..1.
        shares = total * (_SHARE_STEPS / (count if self.combines == "average" else 1))
        return np.divide(np.abs(np.rint(shares, shares), shares), _SHARE_STEPS, shares)

    def _rounds(self, method: int, sets: TrainingSets, state: Floats, classes: Ints) -> Rounds:
        routes = Routes.for_points(sets.x, self._rules(sets.x.shape[1]).most_levels)
        spare, says = np.empty(state.shape[1]), np.zeros((0, 0))
        return Rounds(method, state, classes.astype(np.int32), spare, routes, says)

    def _grow(
        self,
        sets: TrainingSets,
        span: range,
        stop: Stop,
        base: Floats | None = None,
        rounds: Rounds | None = None,
        probes: Floats | None = None,
    ) -> Trees:
        rows = sets.x.shape[1]
        rules = self._rules(rows)
        training = presorted(sets, self._is_category, stop)
        keys = member_keys(self._seed, sets.repeats, span)
        balance = balance_of(self._model, self._dataset, sets.y)
        if sets.groups is not None:
            drawn = group_draws(keys, sets.groups, rules.draws, rules.with_replacement)
            balance = balance._replace(drawn=drawn)
        is_large = keys.size == 1 and rounds is None and rows >= _MANY_ROWS
        leaves = np.zeros(rows, np.uint32) if is_large else None
        forest = grow(training, balance, rules, keys, stop, rounds, leaves, probes)
        by_vote = rules.classes > 0 and getattr(self._model, "voting", None) == "majority"
        drawn_by = sets.y[:1] if balance.chances.size else None
        return self._members(
            forest,
            rules,
            self._seed,
            sets.repeats,
            span,
            rows,
            self._is_category,
            by_vote,
            base,
            drawn_by,
            None if sets.groups is None else sets.groups[:1],
            leaves,
        )


class StagedLearner(GrownLearner):
    """Trees that add up, each grown in the light of those before it."""

    def __init__(self, model: TreeRules, dataset: Dataset, seed: int) -> None:
        super().__init__(model, dataset, seed)
        self.combines, self.sums_scores = "add", bool(dataset.classes)
        self.outputs = dataset.outputs

    def fit(self, sets: TrainingSets, span: range, stop: Stop) -> Trees:
        assert span.start == 0, "a stage needs all the stages before it"
        return next(self._stages(sets, [span], stop))

    def chunks(self, sets: TrainingSets, stop: Stop, size: int | None = None) -> Iterator[Trees]:
        return self._stages(sets, spans(self.size, size or self._chunk(sets)), stop)

    @abstractmethod
    def _stages(self, sets: TrainingSets, runs: list[range], stop: Stop) -> Iterator[Trees]: ...


class BoostedLearner(StagedLearner):
    """Gradient boosting, on log loss for classes (Friedman, 2001)."""

    def __init__(self, model: BoostedTrees, dataset: Dataset, seed: int) -> None:
        super().__init__(model, dataset, seed)
        self._parts = len(dataset.classes) if len(dataset.classes) > 2 else 1
        self._robust = _ROBUST.get(robust_loss(model, dataset))

    def finish(self, total: Floats, count: int | Ints) -> Floats:
        if not self._dataset.classes:
            return total
        scores = total if self._parts > 1 else np.concatenate([np.zeros_like(total), total], -1)
        return softmax(scores)

    def _stages(self, sets: TrainingSets, runs: list[range], stop: Stop) -> Iterator[Trees]:
        base = self._starting_scores(sets.y)
        scores = np.tile(base, sets.y.shape[1])
        rounds = self._rounds(self._robust or RESIDUALS, sets, scores, np.zeros(len(base), int))
        for span in runs:
            yield self._grow(sets, span, stop, base, rounds)

    def _starting_scores(self, y: Floats) -> Floats:
        """(sets, parts): the mean or the median, or the log odds of the class shares."""
        if self._robust is not None:
            return np.median(y, axis=1, keepdims=True)
        if not self._dataset.classes:
            return y[:, :1] + (y - y[:, :1]).mean(axis=1, keepdims=True)
        shares = np.stack([(y == label).mean(axis=1) for label in range(self._dataset.outputs)], 1)
        if is_balanced(self._model, True):
            shares = (shares > 0) / np.count_nonzero(shares, axis=1, keepdims=True)
        logs = np.log(np.maximum(shares, _LEAST_SHARE))
        return logs - logs.mean(axis=1, keepdims=True) if self._parts > 1 else np.diff(logs)
