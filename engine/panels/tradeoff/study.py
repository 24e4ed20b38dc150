"""A model's bias², variance and error at each value of one setting.

Each value's error = bias² + variance + noise is that of `engine.stats.decomposition`. All values
share their training sets, so their differences are paired. On a table the terms are of
halves of the rows, so the values are ranked by `engine.stats.full_error`, on all of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.data.load import load_dataset
from engine.errors import InputError, NotApplicable
from engine.learners.registry import learner_for
from engine.learners.rules import deepens_alike
from engine.panels.tradeoff.settings import TradeoffSettings, Value
from engine.panels.tradeoff.sweeps import Sweep
from engine.runtime.budget import Need, afford, total
from engine.runtime.panel import Instance
from engine.runtime.task import Partial, Progress, Steps, Task
from engine.scene.data import Data
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.decomposition import DECOMPOSITION_KEYS
from engine.stats.full_error import RANKING_KEYS, FullError, Ranking, full_error, unskilled_notes
from engine.stats.samples import MANY_POINTS, Effort
from engine.stats.trials import (
    Score,
    Scoring,
    Trial,
    answer_needs,
    most_depths,
    run_trials,
    score_needs,
    trial_seconds,
)
from engine.wording import THIS_MODEL

_TERMS = (*DECOMPOSITION_KEYS, *RANKING_KEYS[1:], "train_error", "rho")
TRADEOFF_KEYS = ("values", *_TERMS, "set_size", "best", "best_error")

_FEW_TREES = 8
"""From which a rough picture infers the terms of a larger forest."""
_FEW_TREES_BELOW = 4
"""The repeats from which all of a forest is grown."""


@dataclass(frozen=True)
class Variant:
    """What is fitted for one value: a model on some data.

    Perhaps only its first `members` are scored, or its trees only down to a `depth`.
    """

    data: Dataset | Data
    model: Model
    members: int | None = None
    depth: int | None = None

    @property
    def own_model(self) -> Model:
        if self.depth:
            return self.model.model_copy(update={"max_depth": self.depth})
        return self.model.resized(self.members) if self.members else self.model


@dataclass(frozen=True, eq=False)
class Curves:
    values: tuple[Value, ...]
    terms: dict[str, Floats]
    """By the report's keys, a number for each value; NaN where there is none."""
    best: int | None
    """Where the error is least, or on a table the full error."""
    best_error: float | None
    ranking: Ranking
    """By which skill is judged: that of the best value, or if there is none yet of any."""
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        values: tuple[Value, ...],
        found: list[tuple[Score, Ranking] | None],
        notes: tuple[str, ...],
    ) -> "Curves":
        rows = [_numbers(*pair) if pair else {} for pair in found]
        terms = {key: np.array([row.get(key) for row in rows], float) for key in _TERMS}
        errors = [pair[1].error if pair and not pair[0].outgrown else np.nan for pair in found]
        best = int(np.nanargmin(errors)) if np.isfinite(errors).any() else None
        ranking = next(pair[1] for pair in found[best or 0 :] if pair)
        return cls(values, terms, best, None if best is None else errors[best], ranking, notes)

    def has(self, key: str) -> bool:
        return bool(np.isfinite(self.terms[key]).any())

    def numbers(self) -> dict[str, Any]:
        values = ["none" if value is None else value for value in self.values]
        terms = {key: term if self.has(key) else None for key, term in self.terms.items()}
        best = self.best
        return {
            "values": values,
            **terms,
            "set_size": self.ranking.set_size,
            "best": None if best is None else values[best],
            "best_error": self.best_error,
            "notes": self.notes,
        }


def _numbers(score: Score, ranking: Ranking) -> dict[str, Any]:
    more = {"train_error": score.train_error, "rho": score.rho}
    parts = score.parts.without_intervals() if ranking.wanders else score.parts
    return parts.numbers() | ranking.numbers() | more


@dataclass(frozen=True)
class TradeOff:
    """It does not hold the setting's present value, so changing that refits nothing."""

    values: tuple[Value, ...]
    variants: tuple[Variant | None, ...]
    seed: int
    repeats: int
    rough_below: int
    few_trees_below: int
    values_key: str = field(repr=False)
    dataset: Dataset = field(repr=False)
    model: Model = field(repr=False)

    @classmethod
    def of(cls, panel: Instance[TradeoffSettings], model: Model) -> "TradeOff":
        scene, dataset, sweep = panel.scene, panel.dataset, Sweep.of(panel)
        owner = sweep.owner_for(next(i for i, other in enumerate(scene.models) if other is model))
        variants: list[Variant | None] = [Variant(dataset, model)] * len(sweep.values)
        if owner == "data":
            sources = (sweep.variant(scene.data, value) for value in sweep.values)
            variants = [Variant(data, model) if data else None for data in sources]
        elif owner:
            variants = [_model_variant(sweep, dataset, model, value) for value in sweep.values]
        if not any(variants):
            raise NotApplicable(f"It takes none of these values of {sweep.name}.")
        effort, key = Effort.of(dataset, panel.settings.repeats), panel.key("values")
        # Neither a table's ranking nor a share of mistakes follows from the trees' variance.
        few = min(effort.repeats, _FEW_TREES_BELOW) if dataset.truth and not dataset.classes else 0
        return cls(sweep.values, tuple(variants), scene.seed, *effort, few, key, dataset, model)

    def needs(self) -> Iterator[Need]:
        """Data that is swept is not yet made, so its needs are added when it is."""
        return self._needs({data: data for data in self._sources if isinstance(data, Dataset)})

    def seconds_a_repeat(self) -> float:
        """Swept data is taken to cost what the scene's own does, row for row."""
        dataset, seconds = self.dataset, 0.0
        for (data, model), variants in self._fits.items():
            rows = getattr(data, "samples", dataset.set_size) / dataset.set_size
            learner, depths = learner_for(model, dataset, self.seed), _depths(variants)
            seconds += rows * trial_seconds(learner, dataset, depths=len(depths))
        return seconds

    def run(self, task: Task) -> Steps[Curves]:
        scored, failures = self._scored_points(task)
        trials: list[Trial] = []
        has_few_trees = self.repeats < self.few_trees_below
        places: dict[Variant, tuple[int, int]] = {}
        for (data, model), variants in self._fits.items():
            if data not in scored:
                continue
            learner = learner_for(model, scored[data].dataset, self.seed)
            sizes, depths = (
                sorted({it.members or learner.size for it in variants}),
                _depths(variants),
            )
            first = sum(len(trial.depths) for trial in trials)
            for it in variants:
                places[it] = first + depths.index(it.depth), sizes.index(it.members or learner.size)
            trial = Trial(scored[data], learner, tuple(sizes), depths=depths)
            trials.append(self._of_few_trees(trial, model) if has_few_trees else trial)
        samples = trials[0].scored.samples
        notes = samples.notes(self.repeats)
        notes += tuple(f"Some values are left out. {reason}" for reason in failures[:1])
        full: dict[Variant, FullError] = {}
        for variant in () if self.dataset.truth or samples.rough else dict.fromkeys(self.variants):
            if variant:
                full[variant] = full_error(task, self.dataset, variant.own_model, self.seed)
                yield Partial(Progress(len(full), len(places), "values"))
        lineage = replace(self, repeats=0), samples.rough, has_few_trees
        scores = yield from run_trials(task, lineage, trials, self.repeats)

        def found(variant: Variant) -> tuple[Score, Ranking]:
            trial, size = places[variant]
            score = scores[trial][size]
            return score, Ranking.of(scored[variant.data].samples, score.parts, full.get(variant))

        rows = [found(it) if it and it in places else None for it in self.variants]
        curves = Curves.of(self.values, rows, notes)
        if len(scored) > 1:
            # Swept data moves the no-skill error too, so the least error may show the least skill.
            most = min((it[1] for it in rows if it), key=_share_of_no_skill)
            curves = replace(curves, ranking=most)
        unskilled = unskilled_notes({THIS_MODEL: curves.ranking}, self.dataset)
        return replace(curves, notes=(*unskilled, *notes))

    def _of_few_trees(self, trial: Trial, model: Model) -> Trial:
        learner, [size, *others] = trial.learner, trial.sizes
        is_own_forest = learner.combines == "average" and learner.paints_grids
        if others or size <= _FEW_TREES or not is_own_forest:
            return trial
        fewer = learner_for(model.resized(_FEW_TREES), trial.scored.dataset, self.seed)
        return replace(trial, learner=fewer, sizes=(_FEW_TREES,), stands_for=size)

    @property
    def _fits(self) -> dict[tuple[Dataset | Data, Model], list[Variant]]:
        """The variants that are read off each fit."""
        fits: dict[tuple[Dataset | Data, Model], list[Variant]] = {}
        for variant in filter(None, self.variants):
            fits.setdefault((variant.data, variant.model), []).append(variant)
        return fits

    @property
    def _sources(self) -> list[Dataset | Data]:
        return list(dict.fromkeys(variant.data for variant in self.variants if variant))

    def _needs(self, datasets: dict[Dataset | Data, Dataset]) -> Iterator[Need]:
        made = [(datasets[it.data], it.model) for it in self.variants if it and it.data in datasets]
        fits = (list(memory.ranking(dataset, model)) for dataset, model in made)
        yield from max(fits, key=total, default=[])
        depths = max(len(_depths(variants)) for variants in self._fits.values())
        if depths > 1:
            yield answer_needs(self.dataset, depths)
        yield from (score_needs(dataset, 1, "values") for dataset, _ in made)
        for dataset in datasets.values():
            # Each keeps its last training sets, with their order and their test points.
            cells = len(dataset.columns) * (5 * dataset.set_size + 4 * MANY_POINTS)
            yield Need(memory.FLOAT * cells, "values, rows or features")

    def _scored_points(self, task: Task) -> tuple[dict[Dataset | Data, Scoring], list[str]]:
        """One for each of the data that can be made, and why any other cannot."""
        datasets, scored, failures = {}, {}, []
        for data in self._sources:
            task.stop.check()
            try:
                dataset = data if isinstance(data, Dataset) else load_dataset(data, self.seed)
                datasets[data] = dataset
            except InputError as error:
                failures.append(str(error))
        if datasets.keys() - {self.dataset}:
            afford([self._needs(datasets)])
        for data, dataset in datasets.items():
            task.stop.check()
            try:
                scored[data] = Scoring(task, dataset, self.repeats < self.rough_below)
            except InputError as error:
                failures.append(str(error))
        if not scored:
            message = f"The data cannot be made with these values. {failures[0]}"
            raise InputError(message, self.values_key)
        return scored, failures


def _share_of_no_skill(ranking: Ranking) -> float:
    return ranking.error / ranking.no_skill if ranking.no_skill > 0 else np.inf


def _depths(variants: list[Variant]) -> tuple[int | None, ...]:
    return tuple(dict.fromkeys(variant.depth for variant in variants))


def _model_variant(sweep: Sweep, dataset: Dataset, model: Model, value: Value) -> Variant | None:
    """An ensemble is grown once, at its largest or deepest, and the others are parts of that."""
    members = depth = None
    if sweep.name in ("bags", model.size_setting) and isinstance(value, int):
        members, value = value, max(other for other in sweep.values if isinstance(other, int))
    elif sweep.name == "max_depth" and deepens_alike(model) and isinstance(value, int):
        depths = sorted({other for other in sweep.values if isinstance(other, int)}, reverse=True)
        in_turn, together = [None] * (None in sweep.values) + depths, most_depths(dataset)
        deepest = in_turn[in_turn.index(value) // together * together]
        depth, value = None if value == deepest else value, deepest
    varied = sweep.variant(model, value)
    return Variant(dataset, varied, members, depth) if varied else None
