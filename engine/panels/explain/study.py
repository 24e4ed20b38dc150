"""One prediction as a base value plus a contribution from each feature: its Shapley values.

A feature's is the mean, over all orders of the features, of what learning its value adds to the
expected prediction (Shapley, 1953). Our own trees give them exactly, and all else by sampling.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.data.dataset import Dataset
from engine.errors import NotApplicable
from engine.learners.learner import Members
from engine.learners.trees import Trees
from engine.panels.explain import sampling
from engine.runtime.budget import Need
from engine.runtime.task import Partial, Progress, Steps, Task, within
from engine.scene.models import GrownModel, Model
from engine.stats import memory
from engine.stats.fitted import FittedModel
from engine.stats.prediction_intervals import prediction_intervals
from engine.stats.unseen import summed_answers, unseen_in_steps

EXPLAIN_KEYS = (
    "base",
    "contributions",
    "prediction",
    "interval",
    "scale",
    "class",
    "probability",
    "method",
    "explained_by",
)

Scale = Literal["target", "probability", "log_odds", "score"]
Source = Literal["model", "out_of_bag", "fold", "truth"]


@dataclass(frozen=True, eq=False)
class Query:
    """What is to be explained: one output of the data's models, at one point."""

    dataset: Dataset
    seed: int
    point: tuple[float, ...]
    channel: int


@dataclass(frozen=True, eq=False)
class Explanation:
    """`base` and the `contributions` (features,) add up to the `prediction`, on the `scale`."""

    query: Query
    base: float
    contributions: Floats
    prediction: float
    outcome: float
    """The prediction as a value of the target, or as a probability."""
    scale: Scale
    source: Source
    is_exact: bool = False
    interval: tuple[float, ...] | None = None
    """Its two ends, once they are known. It is empty if there are too few rows to tell."""
    is_rough: bool = False
    """Whether some trees have yet to be asked."""

    def numbers(self) -> dict[str, Any]:
        dataset = self.query.dataset
        return {
            "base": self.base,
            "contributions": dict(zip(dataset.feature_names, self.contributions, strict=True)),
            "prediction": self.prediction,
            "interval": self.interval or None,
            "scale": self.scale,
            "class": dataset.classes[self.query.channel] if dataset.classes else None,
            "probability": self.outcome if dataset.classes else None,
            "method": "exact" if self.is_exact else "sampled",
            "explained_by": self.source,
        }


class _Sums(NamedTuple):
    """Over the trees that count, among those before `end`."""

    parts: Floats
    """The contributions, and then the base."""
    answers: Floats
    trees: int
    end: int
    source: Source

    def plus(self, later: "_Sums") -> "_Sums":
        parts, answers = self.parts + later.parts, self.answers + later.answers
        return later._replace(parts=parts, answers=answers, trees=self.trees + later.trees)


@dataclass(frozen=True)
class Explain:
    query: Query
    model: Model
    place: int | None
    """If the point is a row, its place among the training and then the held-out rows."""

    def needs(self) -> Iterator[Need]:
        dataset = self.query.dataset
        yield from memory.fitting(dataset, self.model, dataset.training_rows)
        yield sampling.NEED

    def run(self, task: Task) -> Steps[Explanation]:
        dataset, seed = self.query.dataset, self.query.seed
        task.keeps_fits = True  # Even alone, it asks twice: the interval needs the same fits.
        fitted = FittedModel(task, dataset, self.model, seed)
        explain = self._exact if isinstance(self.model, GrownModel) else self._sampled
        found = yield from explain(fitted)
        if dataset.classes:
            return found
        # The first interval has to wait for every row's residual.
        so_far = Partial(Progress(fitted.learner.size, fitted.learner.size, "trees"), lambda: found)
        yield so_far
        yield from within(unseen_in_steps(task, dataset, self.model, seed), so_far)
        places = None if self.place is None else np.array([self.place])
        [[low, high]] = prediction_intervals(task, dataset, self.model, seed).around(
            np.array([self.query.point]), np.array([found.prediction]), places
        )
        return replace(found, interval=(low, high) if np.isfinite(high - low) else ())

    def _exact(self, fitted: FittedModel) -> Steps[Explanation]:
        learner, dataset = fitted.learner, self.query.dataset
        x, channel = np.array([self.query.point]), self.query.channel
        # Boosting has one score for two classes: the log-odds of the second.
        is_odds = learner.sums_scores and dataset.outputs == 2
        scored, sign = (0, 2 * channel - 1) if is_odds else (channel, 1)

        def ask(trees: Members, which: Flags | None) -> _Sums:
            assert isinstance(trees, Trees)
            parts = trees.contributions(x, scored, which)[0]
            return _Sums(
                parts, *summed_answers(x, trees, which), trees.span.stop, self._source(which)
            )

        def result(is_rough: bool = True) -> Explanation:
            finish = np.divide if sums.source == "out_of_bag" else learner.finish
            outcome = float(finish(sums.answers, sums.trees)[0, channel])
            parts = sign * sums.parts / (sums.trees if learner.combines == "average" else 1) + 0.0
            found = _plain(self.query, (parts[-1], parts[:-1], outcome), sums.source)
            if learner.sums_scores:
                score = sign * float(sums.answers[0, scored])
                found = replace(found, prediction=score, scale="log_odds" if is_odds else "score")
            return replace(found, is_exact=True, is_rough=is_rough)

        for sums in itertools.accumulate(fitted.ask_unseen(ask, self._training_row), _Sums.plus):
            if sums.end < learner.size:
                yield Partial(Progress(sums.end, learner.size, "trees"), result)
        return result(is_rough=False)

    def _sampled(self, fitted: FittedModel) -> Steps[Explanation]:
        query, sources = self.query, list[Source]()

        def predict(x: Floats) -> Floats:
            def ask(members: Members, which: Flags | None) -> tuple[Floats, int]:
                sources.append(self._source(which))
                return summed_answers(x, members, which)

            total, count = np.zeros(()), 0
            for answers, members in fitted.ask_unseen(ask, self._training_row):
                total, count = total + answers, count + members
            return fitted.learner.finish(total, count)[:, query.channel]

        learner, fitted_rows = fitted.learner, query.dataset.training_rows
        seconds = learner.seconds(fitted_rows, 1) - learner.seconds(fitted_rows, 0)
        rows = sampling.background_rows(query.dataset, learner.size * seconds)
        found = yield from sampling.sampled_shapley(
            predict, np.array(query.point), rows, query.seed
        )
        return _plain(query, found, sources[0])

    @property
    def _training_row(self) -> int | None:
        is_training = self.place is not None and self.place < self.query.dataset.training_rows
        return self.place if is_training else None

    def _source(self, which: Flags | None) -> Source:
        if self._training_row is None:
            return "model"
        return "fold" if which is None else "out_of_bag"


@dataclass(frozen=True)
class ExplainTruth:
    query: Query

    def needs(self) -> Iterator[Need]:
        yield sampling.NEED

    def run(self, task: Task) -> Steps[Explanation]:
        query, truth = self.query, self.query.dataset.truth
        assert truth is not None

        def mean(x: Floats) -> Floats:
            if not np.isfinite(means := truth.mean(x)[:, query.channel]).all():
                raise NotApplicable("The truth is not defined everywhere on the way to this point.")
            return means

        rows, point = sampling.background_rows(query.dataset), np.array(query.point)
        found = yield from sampling.sampled_shapley(mean, point, rows, query.seed)
        return _plain(query, found, "truth")


def _plain(query: Query, found: tuple[float, Floats, float], source: Source) -> Explanation:
    """Of a base, contributions and a prediction that are in the target's units, or chances."""
    scale: Scale = "probability" if query.dataset.classes else "target"
    return Explanation(query, *found, found[-1], scale, source)
