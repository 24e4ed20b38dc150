"""Handing training sets and memory to the compiled grower."""

import functools
import math
import operator

import numpy as np

from engine.arrays import Floats
from engine.kernels import records
from engine.kernels.boosting import Rounds, boost_trees
from engine.kernels.ensembles import grow_trees, note_leaves
from engine.kernels.ordering import RADIX
from engine.kernels.records import (
    Balance,
    LevelScratch,
    NodeArrays,
    PlainRules,
    Rules,
    Seeds,
    Training,
    Workspace,
)
from engine.kernels.routing import Leaves
from engine.runtime.task import Stop

_fields_of = operator.attrgetter(*Rules._fields)


def most_nodes(rules: Rules, rows: int) -> int:
    """The most that one tree can have."""
    leaves = min(rows, rules.draws) // rules.min_leaf
    return 2 * max(1, min(leaves, 2 ** min(rules.max_depth, 32), rules.max_leaves or rows)) - 1


def grow(
    training: Training,
    balance: Balance,
    rules: Rules,
    keys: Seeds,
    stop: Stop,
    rounds: Rounds | None,
    leaves: Leaves | None = None,
    probes: Floats | None = None,
) -> NodeArrays:
    """A member for each of `keys` (sets, members). Boosting moves its `rounds` on.

    A lone tree notes in any `leaves` (rows,) where its in-bag rows ended. Trees that are to
    answer only at some `probes` (points, features) grow just the branches that lead there.
    """
    _, rows, features = training.x.shape
    parts = len(rounds.spare) // rows if rounds else 1
    # Groups differ in size, so the samples of them do.
    most_draws = int(balance.drawn.sum(axis=2).max()) if balance.drawn.size else rules.draws
    trees, nodes = keys.size * parts, most_nodes(rules._replace(draws=most_draws), rows)
    # A row is on the smaller side of a split, whose levels are listed, at most log2(rows) times.
    levels = min(nodes * rules.most_levels, rows * math.ceil(math.log2(rows + 1)))
    forest = NodeArrays(
        roots=np.empty((*keys.shape, parts), np.int64),
        splits=np.empty(trees * nodes, records.SPLIT),
        nodes=np.empty(trees * nodes, records.NODE),
        values=np.empty((trees * nodes, rules.classes or 1)),
        levels=np.empty(trees * levels),
    )
    work = workspace(rules, rows, features, nodes, stop)
    if rules.criterion == records.ENTROPY and not balance.weights.size:
        work = work._replace(terms=_entropy_terms(most_draws))
    training, plainest = _plainest(training, rules)
    if probes is None:
        rules = plainest
    else:
        work = work._replace(probes=probes.copy())
    if rounds:
        used_nodes, used_levels = boost_trees(training, balance, rules, keys, rounds, work, forest)
    else:
        used_nodes, used_levels = grow_trees(training, balance, rules, keys, work, forest)
    stop.check()
    splits, facts, values = (array[:used_nodes] for array in forest[1:4])
    if leaves is not None:
        note_leaves(splits, work, leaves)
    return NodeArrays(forest.roots, splits, facts, values, forest.levels[:used_levels])


def _plainest(training: Training, rules: Rules) -> tuple[Training, Rules]:
    plain = PlainRules(*rules[:-1], True)
    if _fields_of(plain) != plain:  # What its class fixes is not so.
        return training, rules
    if training.is_plain.all():
        return training, plain
    # Tails change the order of sums, and a set's last digits must not depend on its company.
    tails = training.tails.copy()
    tails["exists"][training.is_plain] = False
    return training._replace(tails=tails), rules


def workspace(rules: Rules, rows: int, features: int, nodes: int, stop: Stop) -> Workspace:
    lines = (features if rules.keeps_order else 1) + records.SCRATCH_LINES
    most_levels = rules.most_levels
    return Workspace(
        lines=np.empty((lines, rows + RADIX), np.int64),
        draws=np.empty(rows, np.int32),
        rows=np.empty(rows, records.ROW),
        goes_left=np.empty(rows, np.uint8),
        segments=np.empty(nodes, records.SEGMENT),
        frontier=np.empty(nodes, np.int32),
        gaps=np.empty(nodes, records.GAP),
        stretches=np.empty(rows // records.STRETCH_ROWS + 1, records.STRETCH),
        features=np.arange(2 * features, dtype=np.int32).reshape(2, features),
        by_class=np.empty((2, rules.classes)),
        terms=np.empty(0),
        categories=LevelScratch(
            levels=np.zeros(most_levels + 1, records.LEVEL),
            cells=np.empty(rows + 1 if most_levels else 0, records.CELL),
            axes=np.empty((2, rules.classes)),
            keys=np.empty(most_levels + 2, np.int64),
        ),
        probes=np.empty((0, features)),
        stop=stop.flag,
    )


@functools.lru_cache(maxsize=4)
def _entropy_terms(most: int) -> Floats:
    counts = np.arange(most + 1.0)
    return counts * np.log2(np.maximum(counts, 1))
