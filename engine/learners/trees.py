"""Fitted trees, and what can be asked of them."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from engine.arrays import Flags, Floats, Ints, writable
from engine.data.dataset import Rows
from engine.data.grid import Grid
from engine.kernels.painting import BOX, Plane, paint_leaves
from engine.kernels.records import NodeArrays, Rules
from engine.kernels.routing import Leaves, Routes, add_answers, add_answers_by_depth
from engine.kernels.shuffling import Scored, Walks, add_shuffled_changes, permutation_importance
from engine.lazy import lazy
from engine.learners.class_weights import balanced_weights
from engine.learners.learner import Members, Where
from engine.learners.sampling import bootstrap_draws, group_draws, member_keys
from engine.learners.shuffles import ShuffledAnswers, Shuffles
from engine.learners.tree_shap import tree_shap
from engine.runtime.task import Stop

_FEW_FEATURES = 8
"""Up to here, routing a whole copy of the rows for each beats walking only the detours."""
_CACHED_CELLS = 2**15
"""Of the copies that are routed at a time: they stay in the cache, and a study can stop soon."""


@dataclass(frozen=True, eq=False)
class Trees(Members):
    """Members grown by the compiled grower."""

    forest: NodeArrays
    rules: Rules
    seed: int
    repeats: range
    span: range
    rows: int
    is_category: Flags
    by_vote: bool = False
    base: Floats | None = None
    """Boosting's starting scores, (sets, channels)."""
    drawn_by: Floats | None = None
    """The first set's labels, (1, rows), if its rows were drawn so as to balance them."""
    groups: Ints | None = None
    """The first set's, (1, rows), if they were drawn whole."""
    in_bag_leaves: Leaves | None = None
    """(rows,), if it is one large tree. The rows that it left out are at its root."""
    stop: Stop | None = None
    """That of the study which was handed this `part`."""
    depths: tuple[int | None, ...] = ()
    """If given, a `total` has each point once for each, with the trees topped at that depth."""

    def each(self, where: Where) -> Floats:
        forest, members = self._answering, len(self.span)
        if isinstance(where, Grid):
            # Each member is painted as if it were a set of its own.
            alone = forest._replace(roots=forest.roots.reshape(-1, 1, forest.roots.shape[2]))
            answers = self._paint(alone, where).reshape(-1, members, len(where), self._channels)
        else:
            answers = self._route(forest, where, members)
        if self.base is not None and self.span.start == 0:
            answers[:, 0] += self.base[:, None]
        return answers

    def on_training(self, x: Floats) -> Floats:
        if self.in_bag_leaves is None:
            return super().on_training(x)
        return self._route(self._answering, x, 1, self.in_bag_leaves)[0]

    def total(self, where: Where, squared: bool = False) -> Floats:
        if squared and self.base is not None:
            return super().total(where, squared)
        forest = self._answering
        if squared:
            forest = forest._replace(values=forest.values**2)
        if self.depths:
            total = self._by_depth(forest, where.points() if isinstance(where, Grid) else where)
        elif isinstance(where, Grid):
            total = self._paint(forest, where)
        elif self._lies_on_a_line(where):
            ticks, places = np.unique(where, return_inverse=True)
            total = self._paint(forest, Grid((0,), (ticks,), np.zeros(1)))[:, places.ravel()]
        else:
            total = self._route(forest, where, 1)[:, 0]
        if self.base is not None and self.span.start == 0:
            total += self.base[:, None]
        return total

    def leaves(self, x: Floats) -> Ints:
        """(members, points, parts): each point's leaf in the first set, counted from its root."""
        # With each node's number as its value, a tree answers with the point's leaf.
        count = len(self.forest.values)
        numbered = self.forest._replace(values=_node_numbers(count.bit_length())[:count])
        nodes = replace(self, forest=numbered)._route(numbered, x, len(self.span))[0]
        return nodes.astype(np.intp) - self.forest.roots[0, :, None]

    def contributions(self, x: Floats, channel: int, which: Flags | None = None) -> Floats:
        """(points, features + 1): Shapley values and then the base, summed over `which` members."""
        sums = tree_shap(self._answering, x, channel, which)
        if self.base is not None and self.span.start == 0:
            sums[:, -1] += self.base[0, channel]
        return sums

    def part(self, span: range, stop: Stop | None = None) -> "Trees":
        if span == self.span:
            return replace(self, stop=stop)  # Or a kept one would also keep its draws.
        roots = self.forest.roots[:, span.start - self.span.start : span.stop - self.span.start]
        return replace(self, forest=self.forest._replace(roots=roots.copy()), span=span, stop=stop)

    def of_sets(self, repeats: range) -> "Trees":
        """Those fitted to some of the training sets, to be asked for their answers."""
        some = slice(repeats.start - self.repeats.start, repeats.stop - self.repeats.start)
        forest = self.forest._replace(roots=self.forest.roots[some])
        base = None if self.base is None else self.base[some]
        return replace(self, forest=forest, repeats=repeats, base=base)

    def compacted(self) -> "Trees":
        """Without the room that was set aside for nodes which never grew, or anything by row."""
        # As bytes, since numpy would copy records field by field.
        copies = (array.view(np.uint8).copy().view(array.dtype) for array in self.forest)
        return replace(self, forest=NodeArrays._make(copies), in_bag_leaves=None)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.forest)

    def draws(self) -> Ints | None:
        return self._draws

    def impurity_decrease(self) -> Floats:
        """Σ gain / draws over each feature's splits: scikit-learn's importances, unnormalised."""
        roots, features = self.forest.roots, len(self.is_category)
        end = roots[1, 0, 0] if len(roots) > 1 else len(self.forest.splits)
        member = np.repeat(np.arange(len(self.span)), np.diff(roots[0, :, 0], append=end))
        cell = member * features + self.forest.splits["feature"][:end]
        gains = np.bincount(cell, self.forest.nodes["gain"][:end], len(self.span) * features)
        return gains.reshape(-1, features) / self.rules.draws

    def shuffled(self, shuffles: Shuffles, unseen: Flags | None = None) -> ShuffledAnswers:
        copies, rows, width = shuffles.x.shape
        if unseen is None and width <= _FEW_FEATURES:
            return shuffles.answered(self._total_unless_stopped, np.arange(width), _CACHED_CELLS)
        features = np.flatnonzero(np.bincount(self.forest.splits["feature"]))
        places = features.searchsorted(np.arange(width))
        changes = np.zeros((len(features), copies - 1, rows, self._channels))
        add_shuffled_changes(
            self._answering,
            writable(shuffles.x.reshape(-1, width)),
            np.ones((len(self.span), rows), bool) if unseen is None else unseen,
            places,
            Walks.for_rows(copies * rows, width),
            changes.reshape(len(features), -1, self._channels),
        )
        return ShuffledAnswers(self._unseen_total(shuffles.x[0], unseen), features, changes)

    def _total_unless_stopped(self, x: Floats) -> Floats:
        if self.stop:
            self.stop.check()
        return self.total(x)[0]

    def permutation_importance(self, rows: Rows, out_of_bag: bool) -> Floats:
        draws = self._draws if out_of_bag else np.zeros((len(self.span), len(rows.y)), np.int32)
        assert draws is not None
        rise = np.zeros((len(self.span), len(self.is_category)))
        scored = Scored(writable(rows.x), writable(rows.y), draws, self.rules.classes > 0)
        keys = member_keys(self.seed, self.repeats[:1], self.span, "shuffle")[0]
        permutation_importance(self.forest, scored, keys, Walks.for_rows(*rows.x.shape), rise)
        return rise

    @lazy
    def _draws(self) -> np.ndarray | None:
        draws, again = self.rules.draws, self.rules.with_replacement
        if draws == self.rows and not again:
            return None
        chances = None if self.drawn_by is None else balanced_weights(self.drawn_by).cumsum()
        first = self.repeats[:1]
        if self.groups is not None:
            keys = member_keys(self.seed, first, self.span)
            return group_draws(keys, self.groups, draws, again)[0]
        return bootstrap_draws(self.seed, first, self.span, self.rows, draws, again, chances)[0]

    @property
    def _answering(self) -> NodeArrays:
        """The forest with the values that it answers by: for a vote, 1 for the leaf's top class."""
        if not self.by_vote:
            return self.forest
        shares = self.forest.values
        return self.forest._replace(values=np.eye(shares.shape[1])[shares.argmax(axis=1)])

    @property
    def _channels(self) -> int:
        return self.forest.roots.shape[2] * self.forest.values.shape[1]

    def _lies_on_a_line(self, points: Floats) -> bool:
        """Shared points of one number are a grid once sorted, and painting beats routing."""
        on_one_axis = points.ndim == 2 and points.shape[1] == 1 and not self.is_category[0]
        return on_one_axis and len(points) > 0 and not np.isnan(points).any()

    def _route(
        self, forest: NodeArrays, where: Floats, members: int, start: Leaves | None = None
    ) -> Floats:
        points, routes = self._routes(forest, where)
        answers = np.zeros((len(self.repeats), members, points.shape[1], self._channels))
        if start is not None:
            routes = routes._replace(leaves=start.copy(), resumes=True)
        add_answers(forest, points, routes, answers)
        return answers

    def _by_depth(self, forest: NodeArrays, where: Floats) -> Floats:
        (points, routes), nodes = self._routes(forest, where), len(forest.splits)
        depths = np.array([min(depth or nodes, nodes) for depth in self.depths], np.uint32)
        tops = np.empty((nodes, len(depths) + 1), np.uint32)
        answers = np.zeros((len(self.repeats), points.shape[1], len(depths), self._channels))
        add_answers_by_depth(forest, points, routes, depths, tops, answers)
        return answers.reshape(len(answers), -1, self._channels)

    def _routes(self, forest: NodeArrays, where: Floats) -> tuple[Floats, Routes]:
        points = writable(where if where.ndim == 3 else where[None])
        sizes = self.rules.most_levels, forest.roots.size, len(forest.splits)
        return points, Routes.for_points(points, *sizes)

    def _paint(self, forest: NodeArrays, grid: Grid) -> Floats:
        features = (int(grid.features[0]), int((*grid.features, -1)[1]))
        across, up = (*grid.ticks, np.zeros(1))[:2]
        ticks = np.empty((2, max(len(across), len(up))))
        ticks[0, : len(across)], ticks[1, : len(up)] = across, up
        rows, sets = writable(grid.rows), len(forest.roots)
        pictures = len(rows) if grid.apart else 1
        sums = np.empty((sets, pictures, len(up), len(across), self._channels))
        corners = np.zeros((len(up) + 1, len(across) + 1, self._channels))
        stack = np.empty(len(across) + len(up) + len(rows) + 2, BOX)
        plane = Plane(features, ticks, rows, np.arange(len(rows), dtype=np.uint32))
        paint_leaves(forest, plane, stack, corners, sums)
        return sums.reshape(sets, len(grid), self._channels)


@lru_cache(maxsize=2)
def _node_numbers(bits: int) -> Floats:
    """Kept, as counting a tree's nodes takes far longer than sending one point down it."""
    return np.arange(2.0**bits)[:, None]
