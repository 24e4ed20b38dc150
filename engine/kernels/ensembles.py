"""Growing many trees in one call: apart, or each on the residuals of those before."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.kernels.compiler import kernel, long_step
from engine.kernels.grower import grow_tree
from engine.kernels.records import Forest, Records, Rules, Training, Workspace, branch
from engine.kernels.routing import Routes, find_leaves
from engine.kernels.sampling import draw_rows

_FLAT = 1e-150
"""A curvature below which scikit-learn, too, takes no Newton step."""


@kernel
def grow_trees(
    training: Training, rules: Rules, member_keys: NDArray[np.uint64], scores: Floats,
    expected: Floats, counts: NDArray[np.int32], work: Workspace, level_scratch: Any,
    routes: Routes, forest: Forest, stop: NDArray[np.uint8],
) -> tuple[int, int]:  # fmt: skip
    """Fill `forest` with a member for each key (sets, members); return the nodes and levels used.

    Boosting starts from, and updates, the raw `scores` (sets, rows, parts).
    """
    sets, members, parts = forest.roots.shape
    rows, boosting = work.rows, rules.learning_rate > 0.0
    # Not a literal 0, for which numba would compile the whole grower a second time.
    free_node = free_level = len(counts[:0])
    for index in range(sets):
        x, y = training.x[index], training.y[index]
        for member in range(members):
            key = member_keys[index, member]
            draw_rows(key, rules.draws, rules.with_replacement, counts)
            for row in range(len(y)):
                rows[row]["weight"], rows[row]["target"] = counts[row], y[row]
                rows[row]["label"] = y[row] if rules.classes else 0.0
            if boosting:
                _expect(scores[index], rules.log_loss, expected)
            for part in range(parts):
                if boosting:
                    _set_residuals(y, expected, part, rows)
                forest.roots[index, member, part] = root = free_node
                size, free_level = grow_tree(
                    x, training.order[index], training.ranks[index], training.is_category, rules,
                    branch(key, np.uint64(1 + part)), work, level_scratch, forest, root, free_level,
                    stop,
                )  # fmt: skip
                if stop[0]:
                    return 0, 0
                free_node += size
                if boosting:
                    find_leaves(forest, root, x, routes)
                    steps = forest.values[root:free_node, 0]
                    if rules.log_loss:
                        _newton_steps(
                            work, expected, part, routes.leaves, forest.nodes, root, steps
                        )
                    _advance(
                        steps, rules.learning_rate, routes.leaves, root, scores[index, :, part]
                    )
    return free_node, free_level


@long_step
def _expect(scores: Floats, log_loss: bool, out: Floats) -> None:
    """What the scores predict: themselves, or probabilities by the logistic or softmax function."""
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
def _set_residuals(y: Floats, expected: Floats, part: int, rows: Records) -> None:
    for row in range(len(y)):
        observed = y[row] if expected.shape[1] == 1 else 1.0 * (y[row] == part)
        rows[row]["target"] = observed - expected[row, part]


@long_step
def _newton_steps(
    work: Workspace, expected: Floats, part: int, leaves: Any, nodes: Records, root: int,
    steps: Floats,
) -> None:  # fmt: skip
    """Divide each leaf's mean residual by its mean curvature p(1 - p) (Friedman, 2001)."""
    buds, parts = work.buds, expected.shape[1]
    for node in range(len(steps)):
        buds[node]["tally"] = 0.0
    for row in range(len(leaves)):
        chance = expected[row, part]
        buds[leaves[row] - root]["tally"] += work.rows[row]["weight"] * chance * (1.0 - chance)
    damping = (parts - 1) / parts if parts > 1 else 1.0
    for node in range(len(steps)):
        curvature = buds[node]["tally"] / nodes[root + node]["weight"]
        steps[node] = damping * steps[node] / curvature if curvature >= _FLAT else 0.0


@long_step
def _advance(steps: Floats, learning_rate: float, leaves: Any, root: int, scores: Floats) -> None:
    for node in range(len(steps)):
        steps[node] *= learning_rate
    for row in range(len(leaves)):
        scores[row] += steps[leaves[row] - root]
