"""How one node chose its split, and the tree as it stood by then.

gain = i(node) - (wL i(left) + wR i(right)) / w, for impurity i and summed row weights w (Breiman,
Friedman, Olshen and Stone, 1984). So it is per row of the node, in scikit-learn's units.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from engine import randomness
from engine.arrays import Flags, Floats, Ints
from engine.data.dataset import Dataset, TrainingSets
from engine.kernels.records import Records
from engine.learners.node_scan import Cuts, NodeScan
from engine.learners.presorting import presorted
from engine.learners.rules import robust_loss
from engine.learners.sampling import member_keys
from engine.panels.tree_diagram.outline import Outline, Reader
from engine.panels.tree_diagram.split_rules import Answered, region_of
from engine.plotting.marks import Region
from engine.runtime.budget import Need
from engine.runtime.task import Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.grown_tree import GrownTree, grown_tree

SPLIT_KEYS = ("tree", "node", "rows", "impurity", "features", "chosen")
MOST_CUTS = 500
"""More than these, drawn on the data, only hide it."""
_LEVELS_ABOVE = 4


class Offer(NamedTuple):
    """A feature's best cut, or for extra trees the one drawn. The gain is NaN if there is none."""

    threshold: float
    gain: float
    tried: bool
    levels: list[str | None] | None
    """Of a category, those on the first side. None stands for missing."""


class Cell(NamedTuple):
    region: Region
    value: Floats


@dataclass(frozen=True, eq=False)
class SoFar:
    """The tree up to and including one node's split."""

    outline: Outline
    """Its `leaf` is that node."""
    numbers: dict[str, int]
    """Of the outline's nodes."""
    splits: int
    """In the whole tree."""
    cells: list[Cell]
    asked: list[int]
    """The feature of each split that parts the cells."""
    regions: list[Region]
    """The node's, and then its children's."""
    telling: Ints
    """The root's feature, and then the others by their gain in the whole tree."""


@dataclass(frozen=True, eq=False)
class NodeSplit:
    node: int
    impurity: float
    offers: list[Offer]
    chosen: int | None
    """The feature that the tree split on. A leaf has none."""
    feature: int
    cuts: Cuts
    values: Floats
    """The feature's, for the rows of `cuts`."""
    rows: Records
    """Every training row's target and weight."""
    inside: Records
    """Those of the rows of `cuts`."""
    classes: int
    boosted: bool
    loss: str
    """Boosting's, if it is a robust one."""
    random_cuts: bool
    so_far: SoFar

    def numbers(self) -> dict[str, Any]:
        outline = self.so_far.outline
        features = dict(zip(outline.names, (it._asdict() for it in self.offers), strict=True))
        chosen = None if self.chosen is None else outline.names[self.chosen]
        entry = outline.number, self.node, len(self.values), self.impurity, features, chosen
        return dict(zip(SPLIT_KEYS, entry, strict=True))


@dataclass(frozen=True)
class SplitSearch:
    dataset: Dataset
    model: Model
    seed: int
    tree: int
    part: int
    node: int
    feature: int | None

    def needs(self) -> Iterator[Need]:
        return memory.fitting(self.dataset, self.model, self.dataset.training_rows, 2 * self.tree)

    def run(self, task: Task) -> NodeSplit:
        dataset = self.dataset
        tree = grown_tree(task, dataset, self.model, self.seed, self.tree, self.part)
        nodes = _Numbered(Reader(tree, dataset))
        node = min(self.node, len(nodes.order))
        index = int(nodes.order[node - 1])
        scan = self._scan(task, tree, nodes.path(index))
        tried, offers = set(scan.tried().tolist()), []
        for feature in range(len(dataset.columns)):
            task.stop.check()
            offers.append(self._offer(feature, scan.cuts(feature), feature in tried))
        question = nodes.reader.question(index)
        best = int(np.nan_to_num([offer.gain for offer in offers], nan=-1).argmax())
        chosen = question.feature if question else None
        shown = next(it for it in (self.feature, chosen, best) if it is not None)
        cuts, rules = scan.cuts(shown), tree.trees.rules
        return NodeSplit(
            node=node,
            impurity=tree.summary(cuts.rows).impurity,
            offers=offers,
            chosen=chosen,
            feature=shown,
            cuts=cuts,
            values=dataset.train.x[cuts.rows, shown],
            rows=tree.rows,
            inside=tree.rows.take(cuts.rows),
            classes=rules.classes,
            boosted=tree.trees.base is not None and not rules.classes,
            loss=robust_loss(self.model, dataset),
            random_cuts=rules.random_cuts,
            so_far=nodes.so_far(node),
        )

    def _scan(self, task: Task, tree: GrownTree, path: list[Answered]) -> NodeScan:
        """Follow the path with the rows, and with the key from which a node draws its features."""
        train, trees = self.dataset.train, tree.trees
        training = presorted(TrainingSets.of(train), trees.is_category, task.stop)
        inside = np.flatnonzero(tree.rows["weight"] > 0)
        member = member_keys(trees.seed, trees.repeats, trees.span)[0]
        key = randomness.branch(member, np.array([1 + tree.part], np.uint64))

        def scan() -> NodeScan:
            return NodeScan(training, trees.rules, tree.rows, inside, key[0])

        for question, yes in path:
            task.stop.check()
            values, yes_is_first = train.x[:, question.feature], not question.asks_if_missing
            if trees.is_category[question.feature]:
                first = scan().cuts(question.feature).rows[:1]
                yes_is_first = question.answers(values[first])[0]
            key = randomness.branch(key, np.array([yes != yes_is_first], np.uint64))
            inside = inside[question.answers(values[inside]) == yes]
        return scan()

    def _offer(self, feature: int, cuts: Cuts, tried: bool) -> Offer:
        names, levels = self.dataset.columns[feature].levels, None
        if names and cuts.best:
            first = np.unique(self.dataset.train.x[cuts.rows[: cuts.best], feature])
            levels = [None if np.isnan(level) else names[int(level)] for level in first]
        return Offer(cuts.threshold, cuts.gain, tried, levels)


class _Numbered:
    """A tree's splits level by level, or best first if they were made so, and then its leaves."""

    def __init__(self, reader: Reader) -> None:
        self.reader, tree = reader, reader.tree
        left = reader.forest.splits["left"].astype(np.intp)
        self.splits = splits = np.concatenate([np.zeros(0, np.intp), *tree.levels()])
        if tree.trees.rules.max_leaves:
            self.splits = splits = splits[left[splits].argsort()]
        children = np.column_stack([left[splits], left[splits] + 1]).ravel()
        everything = np.r_[tree.root, children]
        is_leaf: Flags = left[everything] == everything
        self.order = np.r_[splits, everything[is_leaf]]
        self.number, self.parent = np.zeros((2, len(left)), np.intp)
        self.number[self.order] = np.arange(1, len(self.order) + 1)
        self.parent[children] = splits.repeat(2)

    def path(self, index: int) -> list[Answered]:
        path = []
        while index != self.reader.root:
            above = int(self.parent[index])
            question = self.reader.question(above)
            assert question is not None
            path.append((question, self.reader.children(above)[0] == index))
            index = above
        return path[::-1]

    def so_far(self, node: int) -> SoFar:
        reader, index = self.reader, int(self.order[node - 1])
        branch = "".join("y" if yes else "n" for _, yes in self.path(index))
        outline, indices = reader.outline(branch[:-_LEVELS_ABOVE]), {"": reader.root}
        nodes = {}
        for name in sorted(outline.nodes, key=len):
            if name not in indices:
                continue
            nodes[name] = outline.nodes[name]
            if self.number[indices[name]] > node:
                nodes[name] = replace(nodes[name], question=None, leaves=1)
            elif nodes[name].question:
                indices[name + "y"], indices[name + "n"] = reader.children(indices[name])
        numbers = {name: int(self.number[indices[name]]) for name in nodes}

        made = self.splits[: min(node, MOST_CUTS)].tolist()
        inside = {reader.root: np.flatnonzero(reader.tree.rows["weight"] > 0)}
        # Each from its parent's, as a path may ask about thousands of levels at every step.
        regions: dict[int, Region] = {reader.root: {}}
        for split in made:
            rows, question = inside.pop(split), reader.question(split)
            assert question is not None
            yes = question.answers(reader.dataset.train.x[rows, question.feature])
            inside.update(zip(reader.children(split), (rows[yes], rows[~yes]), strict=True))
            whole = regions.pop(split)
            for child, side in zip(reader.children(split), (True, False), strict=True):
                regions[child] = region_of([(question, side)], reader.dataset.columns, whole)
        cells = [Cell(regions[it], reader.tree.summary(inside[it]).value) for it in inside]
        features, gains = reader.forest.splits["feature"], reader.forest.nodes["gain"]
        by_feature = np.bincount(features[self.splits], gains[self.splits], len(outline.names))
        by_feature[features[reader.root]] = by_feature.max() * 2 + 1
        family = [index, *(reader.children(index) if node <= len(self.splits) else ())]
        return SoFar(
            outline=replace(outline, nodes=nodes, leaf=branch),
            numbers=numbers,
            splits=len(self.splits),
            cells=cells,
            asked=features[made].tolist(),
            regions=[self._region(it) for it in family],
            telling=np.argsort(-by_feature, kind="stable"),
        )

    def _region(self, index: int) -> Region:
        return region_of(self.path(index), self.reader.dataset.columns)
