"""One of a model's trees, with the targets and weights that it was grown on."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, softmax
from engine.data.dataset import Dataset
from engine.errors import NotApplicable
from engine.kernels.gradients import HUBER_QUANTILE
from engine.kernels.records import ENTROPY, Records
from engine.learners.adaboost import VotingTrees
from engine.learners.class_weights import is_balanced
from engine.learners.medians import MedianStages
from engine.learners.node_scan import weighted_rows
from engine.learners.rules import robust_loss
from engine.learners.sampling import balance_of
from engine.learners.trees import Trees
from engine.runtime.task import Task
from engine.scene.adapted_models import has_own_trees
from engine.scene.models import Model
from engine.stats.fitted import FittedModel

_ROWS_AT_A_TIME = 50_000


class Summary(NamedTuple):
    weight: float
    value: Floats
    """The weighted mean, or the class shares."""
    impurity: float
    """The weighted variance, Gini's 1 - Σ p², or the entropy -Σ p log2 p."""


def summary_of(rows: Records, classes: int, criterion: str) -> Summary:
    if not len(rows := rows[rows["weight"] > 0]):
        return Summary(0.0, np.zeros(classes or 1), 0.0)
    return _summaries_of(rows, [len(rows)], classes, criterion)[0]


def _summaries_of(rows: Records, sizes: list[int], classes: int, criterion: str) -> list[Summary]:
    """Of runs of so many rows, end to end, each of which has some weight."""
    weights, starts = rows["weight"].astype(float), np.cumsum([0, *sizes[:-1]])
    totals = np.add.reduceat(weights, starts)
    if classes:
        cells = rows["label"] + classes * np.arange(len(sizes)).repeat(sizes)
        by_class = np.bincount(cells, weights, classes * len(sizes)).reshape(-1, classes)
        values = by_class / by_class.sum(axis=1, keepdims=True)
        terms = np.log2(1 / np.where(values, values, 1)) if criterion == "entropy" else 1 - values
        impurities = (values * terms).sum(axis=1)
    else:
        # Measured from one of the targets, so that equal targets have no variance at all.
        origins = rows["target"][starts]
        offsets = rows["target"] - origins.repeat(sizes)
        means = np.add.reduceat(weights * offsets, starts) / totals
        squares = weights * (offsets - means.repeat(sizes)) ** 2
        values, impurities = (origins + means)[:, None], np.add.reduceat(squares, starts) / totals
    return list(map(Summary, totals.tolist(), values, impurities.tolist()))


@dataclass(frozen=True, eq=False)
class GrownTree:
    trees: Trees
    """Just the member that holds it."""
    part: int
    size: int
    """The model's members."""
    draws: Ints
    rows: Records
    """Each training row's weight and target, which in boosting is its residual."""
    balanced: bool

    @property
    def number(self) -> int:
        return self.trees.span.stop

    @property
    def root(self) -> int:
        return int(self.trees.forest.roots[0, 0, self.part])

    @property
    def criterion(self) -> str:
        rules = self.trees.rules
        return "entropy" if rules.criterion == ENTROPY else "Gini" if rules.classes else "variance"

    def summary(self, rows: Ints) -> Summary:
        return summary_of(self.rows.take(rows), self.trees.rules.classes, self.criterion)

    def summaries(self, nodes: list[Ints]) -> Iterator[Summary]:
        """Of the rows that weigh in each of some nodes. Small nodes are taken many at a time."""
        sizes = [len(rows) for rows in nodes]
        cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // _ROWS_AT_A_TIME)) + 1
        for start, end in itertools.pairwise([0, *cuts, len(nodes)]):
            rows, classes = (
                self.rows.take(np.concatenate(nodes[start:end])),
                self.trees.rules.classes,
            )
            yield from _summaries_of(rows, sizes[start:end], classes, self.criterion)

    def levels(self) -> list[Ints]:
        """The nodes that split, at each depth."""
        left, level, splits = self.trees.forest.splits["left"], np.array([self.root]), []
        while len(level := level[left[level] != level]):
            splits.append(level)
            level = np.column_stack([left[level], left[level] + 1]).ravel().astype(np.intp)
        return splits


def grown_tree(
    task: Task, dataset: Dataset, model: Model, seed: int, number: int, part: int
) -> GrownTree:
    """Tree `number`, or the last. `part` is the class, where a stage has a tree for each."""
    fitted, y = FittedModel(task, dataset, model, seed), dataset.train.y
    if not has_own_trees(model):
        raise NotApplicable("Its splits cannot be seen. Use Tree, Forest or Boosting.")
    number = min(number, fitted.learner.size)
    trees = fitted.member(number - 1)
    if isinstance(trees, MedianStages):
        tree, _, resample, _ = trees.last_round(dataset.train)
        _check_reached(tree)
        rows = weighted_rows(y, resample.astype(float), 0)
        return GrownTree(tree, 0, fitted.learner.size, resample, rows, False)
    assert isinstance(trees, Trees)
    part, drawn = min(part, trees.forest.roots.shape[2] - 1), trees.draws()
    draws = np.ones(len(y), np.intp) if drawn is None else drawn[0]
    weights, [by_class] = draws.astype(float), balance_of(model, dataset, y[None]).weights
    if len(by_class):
        weights = draws * by_class * (draws.sum() / (draws * by_class).sum())
    if isinstance(trees, VotingTrees):
        targets, weights = y, _boosted_weights(fitted, dataset, trees, weights)
    elif loss := robust_loss(model, dataset):
        targets = _pseudo_residuals(fitted, dataset, trees, loss)
    else:
        targets = y if trees.base is None else _residuals(fitted, dataset, trees, part)
    rows = weighted_rows(targets, weights, trees.rules.classes)
    balanced = is_balanced(model, bool(dataset.classes))
    return GrownTree(trees, part, fitted.learner.size, draws, rows, balanced)


def _check_reached(tree: Trees) -> None:
    if not tree.forest.nodes["rows"][tree.forest.roots[0, 0, 0]]:
        raise NotApplicable(f"It stopped before tree {tree.span.stop:,}. Choose an earlier one.")


def _boosted_weights(
    fitted: FittedModel, dataset: Dataset, tree: VotingTrees, first: Floats
) -> Floats:
    """AdaBoost's: every earlier tree that got a row wrong multiplied its weight by exp(say)."""
    _check_reached(tree)
    train, votes = dataset.train, np.zeros(len(first))
    for cast in fitted.ask(lambda run: run.total(train.x)[0], range(tree.span.start)):
        votes += cast[np.arange(len(first)), train.y.astype(np.intp)]
    # Rounded as the grower's are, so that their sums are exact.
    return (np.maximum(softmax(np.log(first) - votes), np.finfo(float).eps) + 1.0) - 1.0


def _pseudo_residuals(fitted: FittedModel, dataset: Dataset, stage: Trees, loss: str) -> Floats:
    """Summed in the grower's own order, since rounding decides the sign of a residual near 0."""
    assert stage.base is not None
    train, before = dataset.train, range(stage.span.start)
    scores = np.zeros(1) if before else stage.base[0]
    for steps in fitted.ask(lambda run: run.each(train.x)[0, ..., 0], before):
        scores = sum(steps, scores)
    residuals = train.y - scores
    if loss == "absolute_error":
        return np.where(residuals >= 0, 1.0, -1.0)
    limit = np.quantile(abs(residuals), HUBER_QUANTILE, method="inverted_cdf")
    return residuals.clip(-limit, limit)


def _residuals(fitted: FittedModel, dataset: Dataset, stage: Trees, part: int) -> Floats:
    assert stage.base is not None
    train, before = dataset.train, stage.span.start
    if before:
        [predicted] = fitted.predict(train.x, size=before)
    else:
        predicted = fitted.learner.finish(stage.base, 1)
    if not dataset.classes:
        return train.y - predicted[:, 0]
    label = part if dataset.outputs > 2 else 1
    return (train.y == label) - predicted[:, label]
