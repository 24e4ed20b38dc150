"""Growing many trees in one call, each on a sample of its own."""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import kernel, long_step, step
from engine.kernels.grower import Free, grow_tree
from engine.kernels.ordering import row_of
from engine.kernels.records import (
    Balance,
    NodeArrays,
    Records,
    Rules,
    Seeds,
    Training,
    Workspace,
    at,
    copy,
    one_set,
)
from engine.kernels.routing import Leaves
from engine.kernels.sampling import branch, draw_rows


@kernel
def grow_trees(
    sets: Training, balance: Balance, rules: Rules, keys: Seeds, work: Workspace, forest: NodeArrays
) -> Free:
    """Fill `forest` with a tree for each of `keys` (sets, members)."""
    free = 0, 0
    for index in range(len(keys)):
        data = one_set(sets, index)
        for member in range(keys.shape[1]):
            key, forest.roots[index, member, 0] = keys[index, member], free[0]
            draw_member(key, data.y, balance, index, member, rules, work)
            free = grow_tree(data, rules, branch(key, np.uint64(1)), work, forest, free)
            if work.stop[0]:
                return 0, 0
    return free


@kernel
def note_leaves(splits: Records, work: Workspace, out: Leaves) -> None:
    """Set `out` (rows,) to each in-bag row's leaf, in the one tree that `work` has just grown."""
    leaves, count = work.frontier, 0
    for node in range(len(splits)):  # Listed first, as a branch on each would be a coin flip.
        leaves[at(count)] = node
        count += splits[node]["left"] == node
    for i in range(count - 1, -1, -1):  # A pruned branch's top then has the last word.
        segment = work.segments[at(leaves[i])]
        for place in range(segment["start"], segment["end"]):
            out[row_of(work.lines[at(segment["line"]), at(place)])] = leaves[i]


@step
def draw_member(
    key: Any, y: Floats, balance: Balance, index: int, member: int, rules: Rules, work: Workspace
) -> None:
    """Set `work.draws` and `work.rows` for one member of one set."""
    rows, draws = work.rows, work.draws
    if balance.drawn.shape[2]:
        copy(balance.drawn[index, member], draws)
    else:
        draw_rows(key, rules.draws, rules.with_replacement, balance.chances[index], draws)
    for row in range(len(y)):
        rows[row]["weight"], rows[row]["target"] = draws[row], y[row]
        rows[row]["label"] = y[row] if rules.classes else 0.0
    if balance.weights.shape[1]:
        _weigh_classes(balance.weights[index], work)


@long_step
def _weigh_classes(weights: Floats, work: Workspace) -> None:
    """The weights are scaled to add up to the draws, of which the stopping rules are shares."""
    drawn, total = 0, 0.0
    for row in range(len(weights)):
        drawn += work.draws[row]
        total += work.draws[row] * weights[row]
    for row in range(len(weights)):
        work.rows[row]["weight"] = work.draws[row] * weights[row] * (drawn / total)
