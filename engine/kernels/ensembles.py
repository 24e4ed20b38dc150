"""Growing many trees in one call: apart, or each on the residuals of those before.

Gradient boosting follows Friedman (2001), "Greedy function approximation". The scores F start at a
constant. Each stage fits a tree to the residuals y - p, where p is what F predicts, and adds it to
F times the learning rate. With K > 2 classes a stage has a tree, or part, for each.
"""

from typing import Any, NamedTuple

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
from engine.kernels.routing import Leaves, Routes, find_leaves
from engine.kernels.sampling import branch, draw_rows

_FLAT = 1e-150
"""A curvature below which scikit-learn, too, takes no Newton step."""


class Scores(NamedTuple):
    """Boosting's state on the training rows. It has no rows for trees that are grown apart."""

    raw: Floats  # F: (sets, rows, parts)
    predicted: Floats  # p, for the set in hand: (rows, parts)
    routes: Routes


@kernel
def grow_trees(
    sets: Training,
    balance: Balance,
    rules: Rules,
    keys: Seeds,
    scores: Scores,
    work: Workspace,
    forest: NodeArrays,
) -> Free:
    """Fill `forest` with a member for each of `keys` (sets, members), and move `scores` on."""
    boosting = rules.learning_rate > 0.0
    # Not a literal 0, for which numba would compile the whole grower a second time.
    free = len(keys[:0]), len(keys[:0])
    for index in range(len(keys)):
        x, y = sets.x[index], sets.y[index]
        data = one_set(sets, index)
        chances, weights = balance.chances[index], balance.weights[index]
        for member in range(keys.shape[1]):
            key = keys[index, member]
            if balance.drawn.shape[2]:
                copy(balance.drawn[index, member], work.draws)
            else:
                draw_rows(key, rules.draws, rules.with_replacement, chances, work.draws)
            _set_rows(y, rules, work)
            if len(weights):
                _weigh_classes(weights, work)
            if boosting:
                _predict(scores.raw[index], rules.log_loss, scores.predicted)
            for part in range(forest.roots.shape[2]):
                if boosting:
                    _set_residuals(y, scores.predicted, part, work.rows)
                forest.roots[index, member, part] = root = free[0]
                free = grow_tree(data, rules, branch(key, np.uint64(1 + part)), work, forest, free)
                if work.stop[0]:
                    return 0, 0
                if boosting:
                    find_leaves(forest, root, x, scores.routes)
                    steps, leaves = forest.values[root : free[0], 0], scores.routes.leaves
                    if rules.log_loss:
                        _newton_steps(steps, forest.nodes, root, scores, part, work)
                    _advance(steps, rules.learning_rate, leaves, root, scores.raw[index, :, part])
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
def _set_rows(y: Floats, rules: Rules, work: Workspace) -> None:
    rows, draws = work.rows, work.draws
    for row in range(len(y)):
        rows[row]["weight"], rows[row]["target"] = draws[row], y[row]
        rows[row]["label"] = y[row] if rules.classes else 0.0


@long_step
def _weigh_classes(weights: Floats, work: Workspace) -> None:
    """The weights are scaled to add up to the draws, of which the stopping rules are shares."""
    drawn, total = 0, 0.0
    for row in range(len(weights)):
        drawn += work.draws[row]
        total += work.draws[row] * weights[row]
    for row in range(len(weights)):
        work.rows[row]["weight"] = work.draws[row] * weights[row] * (drawn / total)


@long_step
def _predict(scores: Floats, log_loss: bool, out: Floats) -> None:
    """p is F itself, or under log loss its logistic function or softmax, taken in place."""
    rows, parts = scores.shape
    for row in range(rows):
        if parts == 1:
            out[row, 0] = 1.0 / (1.0 + np.exp(-scores[row, 0])) if log_loss else scores[row, 0]
            continue
        greatest, total = -np.inf, 0.0
        for part in range(parts):
            greatest = max(greatest, scores[row, part])
        for part in range(parts):
            out[row, part] = np.exp(scores[row, part] - greatest)
            total += out[row, part]
        for part in range(parts):
            out[row, part] /= total


@long_step
def _set_residuals(y: Floats, predicted: Floats, part: int, rows: Records) -> None:
    for row in range(len(y)):
        observed = y[row] if predicted.shape[1] == 1 else 1.0 * (y[row] == part)
        rows[row]["target"] = observed - predicted[row, part]


@long_step
def _newton_steps(
    steps: Floats, nodes: Records, root: int, scores: Scores, part: int, work: Workspace
) -> None:
    """A leaf's step is Σ (y - p) / Σ p (1 - p), times (K - 1) / K for K > 2 classes."""
    segments, leaves, parts = work.segments, scores.routes.leaves, scores.predicted.shape[1]
    for node in range(len(steps)):
        segments[node]["scratch"] = 0.0
    for row in range(len(scores.predicted)):
        p = scores.predicted[row, part]
        segments[leaves[row] - root]["scratch"] += work.rows[row]["weight"] * p * (1.0 - p)
    damping = (parts - 1) / parts if parts > 1 else 1.0
    for node in range(len(steps)):
        curvature = segments[node]["scratch"] / nodes[root + node]["weight"]
        steps[node] = damping * steps[node] / curvature if curvature >= _FLAT else 0.0


@long_step
def _advance(steps: Floats, learning_rate: float, leaves: Any, root: int, scores: Floats) -> None:
    for node in range(len(steps)):
        steps[node] *= learning_rate
    for row in range(len(scores)):
        scores[row] += steps[leaves[row] - root]
