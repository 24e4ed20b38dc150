"""Members that a library fits. They live in another process, and `Remote` speaks for them here."""

import functools
import itertools
import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.data.dataset import Rows, TrainingSets
from engine.learners.adapted import processes
from engine.learners.adapted.estimators import STAGED, Fitted
from engine.learners.adapted.kernels import BY_PRODUCTS
from engine.learners.adapted.members import Copies, Problem, random_state
from engine.learners.adapted.products import Products, grid_products, shuffled_products
from engine.learners.adapted.recipes import recipe_for
from engine.learners.learner import Members, Where, spans
from engine.learners.shuffles import ShuffledAnswers, Shuffles
from engine.runtime.task import Stop
from engine.scene.adapted_models import Margins, SklearnForest

T = TypeVar("T")


class _Sets:
    """For each of some training sets, its encoder and the estimators that were fitted to it."""

    def __init__(self, problem: Problem, sets: TrainingSets) -> None:
        self.problem = problem
        self._encoders = [problem.encoder(x[None]) for x in sets.x]
        self._fits: list[Any] = []

    def _encoded(self, index: int, x: Floats) -> Floats:
        return self._encoders[index](x[None])[0]

    def _for_each(self, where: Where, answer: Callable[[Any, Floats], Any]) -> Floats:
        """`answer(fits, terms)` for each set, stacked."""

        def stacked(points: Floats) -> Floats:
            pairs = enumerate(zip(self._fits, itertools.cycle(points)))
            return np.array([answer(fits, self._encoded(at, x)) for at, (fits, x) in pairs])

        return self.problem.at(where, stacked)

    def _estimator(self, rows: int, repeat: int, member: int = 0) -> Any:
        state = random_state(self.problem.seed, repeat, member)
        return recipe_for(self.problem.model, self.problem.classes, rows, state).build()


class Estimators(_Sets, Copies):
    """A single model, bagged copies of one, or the trees of scikit-learn's forest."""

    def __init__(
        self, problem: Problem, sets: TrainingSets, span: range, draws: Ints | None
    ) -> None:
        Copies.__init__(self, problem, sets.repeats[0], span, None if draws is None else draws[0])
        super().__init__(problem, sets)
        for index, repeat in enumerate(sets.repeats):
            z, y = self._encoded(index, sets.x[index]), sets.y[index]
            if isinstance(problem.model, SklearnForest):
                self._fits.append(self._forest(z, y, repeat))
                continue
            self._fits.append([])
            for place, member in enumerate(span):
                rows = np.repeat(np.arange(len(y)), 1 if draws is None else draws[index, place])
                estimator = self._estimator(len(rows), repeat, member)
                kind = BY_PRODUCTS.get(problem.model.kind, Fitted)
                self._fits[-1].append(kind.to(z[rows], y[rows], problem, estimator))

    def _forest(self, z: Floats, y: Floats, repeat: int) -> list[Fitted]:
        forest = self._estimator(len(y), repeat)
        # Passing over the earlier trees' seeds gives the very trees of the whole forest.
        seeds = np.random.RandomState(forest.random_state)
        seeds.randint(np.iinfo(np.int32).max, size=self.span.start)
        forest.set_params(n_estimators=len(self.span), random_state=seeds)
        whole = Fitted.to(z, y, self.problem, forest, always=True)
        if repeat == self.repeat and forest.bootstrap:
            drawn = forest.estimators_samples_
            self.counts = np.array([np.bincount(rows, minlength=len(y)) for rows in drawn])
        return [Fitted(tree, whole.present, whole.prior) for tree in forest.estimators_]

    def each(self, where: Where) -> Floats:
        if self.problem.is_wide_grid(where):
            sets = enumerate(self._encoders)
            return np.concatenate(
                [grid_products([self._products(at)], it, where) for at, it in sets]
            )
        return self._for_each(where, lambda fits, z: [self._answers(fit, z) for fit in fits])

    def total(self, where: Where, squared: bool = False) -> Floats:
        if self.problem.is_wide_grid(where):
            return super().total(where, squared)

        def summed(fits: list[Fitted], z: Floats) -> Any:
            return sum(self._answers(fit, z) ** (2 if squared else 1) for fit in fits)

        return self._for_each(where, summed)

    def answer(self, member: int, x: Floats) -> Floats:
        return self._answers(self._fits[0][member], self._encoded(0, x))

    def impurity_decrease(self) -> Floats:
        encoder, fits = self._encoders[0], self._fits[0]
        return np.array([encoder.by_feature(fit.gain(len(encoder.sources()))) for fit in fits])

    def shuffled_products(self, shuffles: Shuffles, unseen: Flags | None) -> ShuffledAnswers:
        members, classes = self._products(0), self.problem.classes
        return shuffled_products(members, self._encoders[0], classes, shuffles, unseen)

    def _products(self, index: int) -> list[Products]:
        terms = len(self._encoders[index].sources())
        return [fit.products(terms) for fit in self._fits[index]]

    def _answers(self, fit: Fitted, z: Floats) -> Floats:
        answers = fit.margins(z) if isinstance(self.problem.model, Margins) else fit.answers(z)
        if self.problem.classes and getattr(self.problem.model, "voting", "") == "majority":
            return np.eye(self.problem.classes)[answers.argmax(axis=1)]
        return answers


class Stages(_Sets):
    """A booster's first so many stages, for each of some training sets."""

    counts = None

    def __init__(self, problem: Problem, sets: TrainingSets, span: range, draws: None) -> None:
        super().__init__(problem, sets)
        for index, repeat in enumerate(sets.repeats):
            z, y = self._encoded(index, sets.x[index]), sets.y[index]
            booster = self._estimator(len(y), repeat).set_params(n_estimators=span.stop)
            self._fits.append(STAGED[problem.model.kind].to(z, y, problem, booster))

    def steps(self, where: Where, runs: list[range]) -> Floats:
        return self._for_each(where, lambda booster, z: booster.steps(z, runs))

    def gains(self, span: range) -> Floats:
        encoder, booster = self._encoders[0], self._fits[0]
        if booster.estimator is None:
            return np.zeros((len(span), self.problem.features))
        terms = len(encoder.sources())
        return np.array([encoder.by_feature(booster.stage_gain(stage, terms)) for stage in span])


def fit_packed(
    kind: type[Estimators | Stages], problem: Problem, sets: TrainingSets, span: range, draws: Any
) -> tuple[bytes, Ints | None]:
    """Fit, and pack the result so that the parent can keep it without importing its library."""
    import sklearn

    sklearn.set_config(skip_parameter_validation=True)
    fitted = kind(problem, sets, span, draws)
    return pickle.dumps(fitted, pickle.HIGHEST_PROTOCOL), fitted.counts


_unpacked = functools.lru_cache(maxsize=1)(pickle.loads)


def _apply(packed: bytes, method: Callable[..., T], *arguments: object) -> T:
    return method(_unpacked(packed), *arguments)


@dataclass(eq=False)
class Remote(Members):
    """Packed `Estimators`. Any process can unpack and question them."""

    holds: ClassVar[type[Estimators | Stages]] = Estimators
    module: str
    stop: Stop
    span: range
    has_gain: bool
    packed: bytes
    counts: Ints | None

    def each(self, where: Where) -> Floats:
        return self._ask(Estimators.each, where)

    def total(self, where: Where, squared: bool = False) -> Floats:
        return self._ask(Estimators.total, where, squared)

    def draws(self) -> Ints | None:
        return self.counts

    def impurity_decrease(self) -> Floats | None:
        return self._ask(Estimators.impurity_decrease) if self.has_gain else None

    def permutation_importance(self, rows: Rows, out_of_bag: bool) -> Floats:
        return self._ask(Estimators.permutation_importance, rows, out_of_bag)

    def part(self, span: range, stop: Stop) -> "Remote":
        return replace(self, span=span, stop=stop)

    def _ask(self, method: Callable[..., T], *arguments: object) -> T:
        return processes.call(self.module, self.stop, _apply, self.packed, method, *arguments)


class RemoteProducts(Remote):
    """Packed models whose `Problem.answers_by_products`."""

    def shuffled(self, shuffles: Shuffles, unseen: Flags | None = None) -> ShuffledAnswers:
        return self._ask(Estimators.shuffled_products, shuffles, unseen)


@dataclass(eq=False)
class RemoteStages(Remote):
    """A run of packed `Stages`."""

    holds = Stages
    ends_fit: bool = True

    @property
    def nbytes(self) -> int:
        """Runs of stages share one fit, which is counted with the last of them."""
        return len(self.packed) if self.ends_fit else 0

    def each(self, where: Where) -> Floats:
        return self._ask(Stages.steps, where, spans(self.span.stop, 1, self.span.start))

    def total(self, where: Where, squared: bool = False) -> Floats:
        if squared:
            return (self.each(where) ** 2).sum(axis=1)
        return self._ask(Stages.steps, where, [self.span])[:, 0]

    def impurity_decrease(self) -> Floats | None:
        return self._ask(Stages.gains, self.span) if self.has_gain else None
