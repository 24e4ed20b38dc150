"""One tree of an ensemble, cut down to the part that can be drawn."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.data.dataset import Dataset
from engine.kernels.records import NodeArrays
from engine.learners.trees import Trees
from engine.panels.tree_diagram.split_rules import Answered, Question, written_threshold
from engine.scene.limits import MOST_LEVELS
from engine.stats.grown_tree import GrownTree, Summary


@dataclass(frozen=True, eq=False)
class Node:
    rows: int
    draws: int
    by_class: Ints | None
    """The rows of each class, where class weights make `value` differ from their shares."""
    value: Floats
    """A mean, the class shares, or in boosting what is added to the score."""
    impurity: float
    gain: float
    """The fall in impurity, times the node's share of the weight: scikit-learn's decrease."""
    leaves: int
    question: Question | None


@dataclass(frozen=True, eq=False)
class Outline:
    """Nodes go by their branch: the answers, y or n, that lead to them from the root."""

    nodes: dict[str, Node]
    top: str
    """The branch that was opened, as far as this tree has it."""
    leaf: str | None
    """Where the point ends."""
    number: int
    size: int
    depth: int
    has_gaps: frozenset[int]
    """The features asked about that have missing values."""
    names: tuple[str, ...]
    criterion: str
    """What its impurity is called."""

    def path(self, branch: str) -> list[Answered]:
        asked = [(self.nodes[branch[:i]].question, turn == "y") for i, turn in enumerate(branch)]
        return [(question, yes) for question, yes in asked if question]

    def rows_reaching(self, branch: str, dataset: Dataset) -> Ints:
        """Their numbers, whether or not the tree was grown on them."""
        reach = []
        for x in _own_rows(dataset):
            answers = [
                asked.answers(x[:, asked.feature]) == yes for asked, yes in self.path(branch)
            ]
            reach.append(np.all([np.ones(len(x), bool), *answers], axis=0))
        return dataset.row_numbers[np.flatnonzero(np.concatenate(reach))]

    def numbers(self) -> dict[str, Any]:
        root = self.nodes[""]
        first = self.names[root.question.feature] if root.question else None
        return {"tree": self.number, "leaves": root.leaves, "depth": self.depth, "first": first}


class Reader:
    """Turns the grower's arrays into nodes, sending the rows down to word each threshold."""

    def __init__(self, tree: GrownTree, dataset: Dataset) -> None:
        self.tree, self.forest, self.root = tree, tree.trees.forest, tree.root
        self.dataset, self.draws = dataset, tree.draws
        self.leaves, self.means, self.depth = _summaries(self.forest, tree.levels(), tree.trees)
        self.tables = _own_rows(dataset)
        self.nodes: dict[str, Node] = {}
        self._gains, self._weight = (
            self.forest.nodes["gain"],
            self.forest.nodes["weight"][self.root],
        )
        self._missing_left = self.forest.nodes["missing_left"]
        self._drawn_once = self.draws.max() == 1
        self._values: dict[int, Floats] = {}

    def values(self, feature: int) -> Floats:
        if feature not in self._values:
            self._values[feature] = np.concatenate([x[:, feature] for x in self.tables])
        return self._values[feature]

    def outline(self, opened: str, point: tuple[float, ...] | None = None) -> Outline:
        top, leaf = self._read(opened, point)
        asked = {node.question.feature for node in self.nodes.values() if node.question}
        has_gaps = frozenset(at for at in asked if np.isnan(self.values(at)).any())
        tree, names = self.tree, self.dataset.feature_names
        return Outline(
            self.nodes,
            top,
            leaf,
            tree.number,
            tree.size,
            self.depth,
            has_gaps,
            names,
            tree.criterion,
        )

    def _read(self, opened: str, point: tuple[float, ...] | None) -> tuple[str, str | None]:
        """Keep the levels beneath the opened branch, the way to it, and the point's whole path."""
        if point:
            self.tables.append(np.array([point]))
        rows = np.arange(sum(map(len, self.tables)))
        probe, leaf = rows[-1] if point else -1, None
        opened = self._reachable(opened)
        waiting, found = [("", self.root, rows)], []
        weighs = np.zeros(len(rows), bool)
        weighs[: len(self.draws)] = self.draws > 0
        while waiting:
            branch, index, rows = waiting.pop()
            on_path = len(rows) > 0 and rows[-1] == probe
            question = self.question(index)
            if question is None:
                leaf = branch if on_path else leaf
            else:
                values = self.values(question.feature)[rows]
                yes = question.answers(values)
                question = self._worded(question, values, yes)
                beneath = branch.startswith(opened) and len(branch) < len(opened) + MOST_LEVELS
                if on_path or beneath or opened.startswith(branch):
                    first, second = self.children(index)
                    waiting += [
                        (branch + "y", first, rows[yes]),
                        (branch + "n", second, rows[~yes]),
                    ]
            found.append((branch, index, rows[weighs[rows]], question))
        summaries = self.tree.summaries([rows for _, _, rows, _ in found])
        for (branch, index, rows, question), summary in zip(found, summaries, strict=True):
            self.nodes[branch] = self._node(index, rows, question, summary)
        return opened, leaf

    def _node(self, index: int, rows: Ints, question: Question | None, summary: Summary) -> Node:
        dataset, by_class = self.dataset, None
        # Unless classes or rounds have weighed them, the rows' weights are their draws.
        draws = len(rows) if self._drawn_once else round(summary.weight)
        if self.tree.balanced:
            by_class = np.bincount(dataset.train.y[rows].astype(int), minlength=dataset.outputs)
            draws = int(self.draws[rows].sum())
        gain, leaves = float(self._gains[index] / self._weight), int(self.leaves[index])
        # AdaBoost's nodes hold their votes, so class shares are taken from the rows.
        value = summary.value if self.tree.trees.rules.classes else self.means[index].copy()
        return Node(len(rows), draws, by_class, value, summary.impurity, gain, leaves, question)

    def _reachable(self, branch: str) -> str:
        """As much of a branch as leads to a question."""
        index = self.root
        for length, turn in enumerate(branch):
            if self.leaves[index] > 1:
                yes, no = self.children(index)
                index = yes if turn == "y" else no
            if self.leaves[index] == 1:
                return branch[:length]
        return branch

    def children(self, index: int) -> tuple[int, int]:
        """For yes and for no. Beyond an infinite threshold lie only the missing values."""
        threshold, _, left = self.forest.splits[index].item()
        return (left + 1, left) if threshold == np.inf else (left, left + 1)

    def question(self, index: int) -> Question | None:
        threshold, feature, left = self.forest.splits[index].item()
        if left == index:
            return None
        if threshold == np.inf:
            return Question(feature, -np.inf, frozenset(), True)
        levels = None
        if math.isnan(threshold):
            facts = self.forest.nodes[index]
            listed = self.forest.levels[facts["first_level"] :][: facts["level_count"]]
            levels = frozenset(listed.astype(int).tolist())
        return Question(feature, threshold, levels, bool(self._missing_left[index]))

    def _worded(self, question: Question, values: Floats, yes: Flags) -> Question:
        if question.levels is not None:
            return question
        feature, threshold = question.feature, question.threshold
        below = float(np.fmax.reduce(values[yes], initial=-np.inf))
        above = float(np.fmin.reduce(values[~yes], initial=np.inf))
        written = written_threshold(self.dataset.columns[feature], threshold, below, above)
        return Question(feature, threshold, None, question.missing_yes, written)


def _own_rows(dataset: Dataset) -> list[Floats]:
    """A table's held-out rows are the user's own too, and may be tried by hand."""
    return [dataset.train.x] if dataset.truth else [dataset.train.x, dataset.test.x]


def _summaries(forest: NodeArrays, splits: list[Ints], trees: Trees) -> tuple[Ints, Floats, int]:
    """The leaves beneath each node, each node's value, and the tree's depth."""
    left, weight = forest.splits["left"], forest.nodes["weight"][:, None]
    # Newton steps are taken only in leaves, so a split gets the mean of those beneath it.
    stepped = trees.base is not None and trees.rules.log_loss
    leaves, means = np.ones(len(left), int), forest.values.copy() if stepped else forest.values
    for level in reversed(splits):
        one, other = left[level], left[level] + 1
        leaves[level] = leaves[one] + leaves[other]
        if stepped:
            means[level] = (means[one] * weight[one] + means[other] * weight[other]) / weight[level]
    return leaves, means, len(splits)
