"""An ensemble part-way through its growth, and the member that was added last.

After b members an average is Σ f / b (Breiman, 1996). Boosting is F + learning rate × f, where F is
the sum so far and f was fitted to the residuals y - F (Friedman, 2001).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.data.dataset import Dataset, Rows
from engine.data.grid import Grid
from engine.data.slices import Slice
from engine.data.target import Target
from engine.errors import NotApplicable
from engine.learners.adaboost import VotingTrees
from engine.learners.learner import Members, Where
from engine.learners.medians import MedianStages
from engine.learners.rules import robust_loss
from engine.learners.sampling import balance_of
from engine.learners.trees import Trees
from engine.panels.growth.voting import Vote
from engine.runtime.budget import Need
from engine.runtime.task import Partial, Progress, Steps, Task
from engine.scene.adapted_models import Baggable
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.fitted import FittedModel
from engine.stats.scores import Score, measure_for, skill_notes
from engine.stats.slice_fits import MOST_CELLS, check_cells
from engine.wording import THIS_MODEL

GROWTH_KEYS = ("stages", "test_error", "baseline_error", "says", "least_margin")

_MOST_ROWS = 1_500
_ROWS_ON_A_SURFACE = 500
"""A table's rows bunch together, and more would hide the surface just where it matters."""
_RECENT_MEMBERS = 60
_BLOCKS_TO_STEP_BACK = 8


@dataclass(frozen=True, eq=False)
class Stage:
    """The ensemble's first `count` members."""

    count: int
    prediction: Floats
    """(cells, outputs)."""
    test: Score
    at_rows: Floats | None = None
    """(rows shown, outputs), if there is one feature. A spike at a row may miss every cell."""


@dataclass(frozen=True, eq=False)
class LastMember:
    """The last member of a stage."""

    fit: Floats
    """(cells, outputs). In boosting, the residuals that it predicts."""
    draws: Ints
    """How often it drew each of the rows shown."""
    earlier: Floats
    """(curves, cells, outputs): the members just before it, or in boosting their sum."""
    residuals: Floats | None = None
    """(rows shown, outputs): what boosting had left to explain."""
    shrunk: bool = False
    """Whether `fit` is only the step that it took, as a library's own tree is hidden."""
    vote: Vote | None = None
    """AdaBoost's, whose `fit` is the tree's own answer: for classes, 1 for the one it votes for."""


@dataclass(frozen=True, eq=False)
class Grown:
    grid: Grid
    truth: Target | None
    rows: Rows
    """The training rows, thinned for drawing."""
    shown: slice
    size: int
    stages: list[Stage]
    newest: LastMember | None
    notes: list[str]

    def numbers(self) -> dict[str, Any]:
        vote = self.newest.vote if self.newest else None
        return {
            "stages": [stage.count for stage in self.stages],
            "test_error": [stage.test.value for stage in self.stages],
            "baseline_error": self.stages[0].test.baseline,
            "says": vote and vote.says,
            "least_margin": vote and vote.least_margin,
            "notes": self.notes,
        }


@dataclass(frozen=True)
class Growth:
    dataset: Dataset
    model: Model
    seed: int
    slice: Slice
    stages: tuple[int, ...]
    stepping: bool
    """Whether to look into the one stage's newest member."""

    def needs(self) -> Iterator[Need]:
        dataset, rows = self.dataset, self.dataset.training_rows
        yield from memory.fitting(dataset, self.model, rows, 2 * max(self.stages))
        cells = min(self.slice.cells(dataset), MOST_CELLS // dataset.outputs)
        points = cells + dataset.rows if self.stepping or not dataset.truth else cells
        yield memory.predictions(dataset, 4 * points + len(self.stages) * cells, "rows")

    def run(self, task: Task) -> Steps[Grown]:
        sums = _Sums(self, task)
        size = sums.learner.size
        counts = sorted({min(count, size) for count in self.stages})
        if self.stepping:
            stage, newest = yield from sums.step(counts[0])
            stages = [stage]
        else:
            stages, newest = [], None
            for count in counts:
                stages.append(sums.stage(count, (yield from sums.totals(count))))
        dataset = self.dataset
        notes = skill_notes({THIS_MODEL: stages[-1].test}, measure_for("error", dataset), dataset)
        truth = self.slice.truth(dataset)
        return Grown(sums.grid, truth, sums.rows, sums.shown, size, stages, newest, notes)


class _Sums:
    """The members' summed answers on the grid, at the test rows and at the rows shown."""

    def __init__(self, study: Growth, task: Task) -> None:
        self.task, self.dataset = task, study.dataset
        self.fitted = FittedModel(task, study.dataset, study.model, study.seed)
        self.learner = self.fitted.learner
        if self.learner.combines == "single":
            remedy = "Set Bagged copies" if isinstance(study.model, Baggable) else "Use an ensemble"
            raise NotApplicable(f"Fitted in one go. {remedy} to see one grow.")
        self.grid = study.slice.grid(study.dataset)
        check_cells(self.dataset, self.grid)
        train, test = self.dataset.train, self.dataset.test
        [weights] = balance_of(study.model, self.dataset, train.y[None]).weights
        self.weights = weights if len(weights) else np.ones(len(train.y))
        is_crowded = self.dataset.is_table and len(self.grid.features) > 1
        self.shown = thinned(len(train.y), _ROWS_ON_A_SURFACE if is_crowded else _MOST_ROWS)
        self.rows = Rows(train.x[self.shown].copy(), train.y[self.shown].copy())
        needs_rows = self.learner.combines == "add" or len(self.dataset.columns) == 1
        # End to end, as asking at all costs about as much as the points do.
        points = np.concatenate([test.x, self.rows.x if needs_rows else self.rows.x[:1]])
        self.asked, self.points = self.learner.asked(self.grid), points
        self.starts_at_median = bool(robust_loss(study.model, self.dataset))
        self.block = self.fitted.chunk
        self.lineage = replace(study, stages=(), stepping=False)

    def totals(self, count: int) -> Steps[list[Floats]]:
        """Of the first `count` members, going on from a whole block that was summed before."""
        done = count - count % self.block if self.learner.combines == "average" else 0
        while done and (earlier := self.task.recall((self.lineage, done))) is None:
            done -= self.block
        totals: list[Floats] = earlier if done else [np.zeros(())] * 3
        for end, answers in self.fitted.ask(self._answers, range(done, count)):
            totals = list(map(np.add, totals, answers))
            if count - end < _BLOCKS_TO_STEP_BACK * self.block:
                self._keep(end, totals)
            yield Partial(Progress(end, count, "trees"))
        return totals

    def stage(self, count: int, totals: list[Floats]) -> Stage:
        on_grid = self.learner.finish_at(self.grid, totals[0], count)
        on_test = self.learner.finish(totals[1], count)
        loss, dataset = measure_for("error", self.dataset).loss, self.dataset
        score = Score.of(loss, on_test, dataset.test, dataset.train.y)
        at_rows = self.learner.finish(totals[2], count) if len(dataset.columns) == 1 else None
        return Stage(count, on_grid, score, at_rows)

    def step(self, count: int) -> Steps[tuple[Stage, LastMember]]:
        before = yield from self.totals(count - 1)
        member = self.fitted.members(range(count - 1, count))
        _, answers = self._answers(member)
        totals = list(map(np.add, before, answers))
        if self.block == 1:
            self._keep(count, totals)
        stage, drawn = self.stage(count, totals), member.draws()
        draws = np.ones(len(self.rows.y), int) if drawn is None else drawn[0, self.shown].copy()
        if self.learner.combines == "average":
            fit = self.learner.finish_at(self.grid, answers[0], 1)
            return stage, LastMember(fit, draws, self._recent(count - 1))
        on_grid = self._boosted(before[0], count - 1, self.grid)
        if isinstance(member, VotingTrees):
            tree = replace(member, base=None)
            fit = tree.total(self.grid)[0] / (tree.says()[0] or 1)
            return stage, LastMember(fit, draws, on_grid[None], vote=self._vote(tree))
        if isinstance(member, MedianStages):
            own, weights, _, loss = member.last_round(self.dataset.train)
            vote = Vote(member.says[0, :count], len(weights) * weights[self.shown], loss)
            was_grown = own.forest.nodes["rows"][_root(own)] > 0
            fit = np.where(was_grown, own.total(self.grid)[0], np.nan)
            return stage, LastMember(fit, draws, on_grid[None], vote=_with_cut(vote, own))
        on_rows = self._boosted(before[2], count - 1, self.rows.x)
        residuals = Target.observed(self.dataset, self.rows.y).values - on_rows
        if isinstance(member, Trees):
            fit = self._fitted_residuals(member)
            return stage, LastMember(fit, draws, on_grid[None], residuals)
        return stage, LastMember(stage.prediction - on_grid, draws, on_grid[None], residuals, True)

    def _vote(self, newest: VotingTrees) -> Vote:
        train, says, votes = self.dataset.train, [], np.zeros(())
        for run in self.fitted.ask(lambda run: run, range(newest.span.stop)):
            assert isinstance(run, VotingTrees)
            says.append(run.says())
            votes = votes + run.total(train.x)[0]
        last = newest.total(train.x)[0]
        vote = Vote.of(np.concatenate(says), votes, last, train.y, self.weights, self.shown)
        return _with_cut(vote, newest)

    def _answers(self, members: Members) -> tuple[int, list[Floats]]:
        on_grid, at_points = members.total(self.asked)[0], members.total(self.points)[0]
        return members.span.stop, [on_grid, *np.split(at_points, [len(self.dataset.test.y)])]

    def _keep(self, count: int, totals: list[Floats]) -> None:
        if self.learner.combines == "average" and count % self.block == 0:
            self.task.remember((self.lineage, count), totals)

    def _recent(self, count: int) -> Floats:
        """As many of the last members as can be fitted again at once."""
        span = range(max(0, count - min(_RECENT_MEMBERS, 4 * (self.block - 1))), count)
        if not span or len(self.grid.features) > 1:
            return np.empty((0, len(self.grid), self.dataset.outputs))
        answers = self.fitted.ask(lambda run: run.each(self.asked)[0], span)
        return self.learner.finish_at(self.grid, np.concatenate(list(answers)), 1)

    def _boosted(self, total: Floats, count: int, where: Where) -> Floats:
        """Boosting's predictions after `count` stages. Before any, the mean or the median."""
        if count:
            return self.learner.finish_at(where, total, count)
        if self.starts_at_median:
            return np.full((len(where), 1), np.median(self.dataset.train.y))
        observed = Target.observed(self.dataset, self.dataset.train.y).values
        return np.tile(np.average(observed, axis=0, weights=self.weights), (len(where), 1))

    def _fitted_residuals(self, stage: Trees) -> Floats:
        """The typical residual of each cell's leaf, before the learning rate shrinks it."""
        stage = replace(stage, base=None)
        if not self.dataset.classes:
            return stage.total(self.grid)[0] / stage.rules.learning_rate
        # For classes a leaf keeps only its Newton step, so the mean is taken again.
        train, count, nodes = self.dataset.train, stage.span.start, len(stage.forest.values)
        total: Any = sum(self.fitted.ask(lambda run: run.total(train.x)[0], range(count)))
        observed = Target.observed(self.dataset, train.y).values
        residuals = observed - self._boosted(total, count, train.x)
        leaves = stage.leaves(train.x)[0] + stage.forest.roots[0, 0]
        drawn, parts = stage.draws(), leaves.shape[1]
        weights = self.weights * (1 if drawn is None else drawn[0])
        totals = np.bincount(leaves.ravel(), weights.repeat(parts), nodes)
        weighted = residuals[:, -parts:] * weights[:, None]
        sums = np.bincount(leaves.ravel(), weighted.ravel(), nodes)
        means = stage.forest._replace(values=(sums / np.where(totals, totals, 1))[:, None])
        fit = replace(stage, forest=means).total(self.grid)[0]
        return fit if parts > 1 else np.hstack([-fit, fit])


def _root(tree: Trees) -> int:
    return int(tree.forest.roots[0, 0, 0])


def _with_cut(vote: Vote, tree: Trees) -> Vote:
    threshold, feature, left = tree.forest.splits[_root(tree)].item()
    is_stump = tree.rules.max_depth == 1 and left != _root(tree)
    return replace(vote, cut=(feature, threshold)) if is_stump else vote
