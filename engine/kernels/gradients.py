"""Gradient boosting's targets and steps, after Friedman (2001), "Greedy function approximation".

The scores F start at a constant. Each stage fits a tree to the residuals y - p, where p is what F
predicts, and adds it to F times the learning rate. With K > 2 classes a stage has a tree, or part,
for each. Under Huber or absolute loss a tree is fitted to the residuals clipped, or to their signs.
Each leaf then steps by about its median residual (his algorithms 3 and 4).
"""

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import long_step, step
from engine.kernels.records import NodeArrays, Records, Workspace, at
from engine.kernels.routing import Leaves
from engine.kernels.sampling import branch, fraction

HUBER_QUANTILE = 0.9
"""The share of the residuals that Huber loss leaves unclipped: scikit-learn's `alpha`."""
_FLAT = 1e-150
"""A curvature below which scikit-learn, too, takes no Newton step."""


@long_step
def predict(scores: Floats, log_loss: bool, out: Floats) -> None:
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
def set_residuals(y: Floats, predicted: Floats, part: int, rows: Records) -> None:
    for row in range(len(y)):
        observed = y[row] if predicted.shape[1] == 1 else 1.0 * (y[row] == part)
        rows[row]["target"] = observed - predicted[row, part]


@long_step
def newton_steps(
    steps: Floats,
    nodes: Records,
    root: int,
    leaves: Leaves,
    predicted: Floats,
    part: int,
    work: Workspace,
) -> None:
    """A leaf's step is Σ (y - p) / Σ p (1 - p), times (K - 1) / K for K > 2 classes."""
    segments, parts = work.segments, predicted.shape[1]
    for node in range(len(steps)):
        segments[node]["scratch"] = 0.0
    for row in range(len(predicted)):
        p = predicted[row, part]
        segments[leaves[row] - root]["scratch"] += work.rows[row]["weight"] * p * (1.0 - p)
    damping = (parts - 1) / parts if parts > 1 else 1.0
    for node in range(len(steps)):
        curvature = segments[node]["scratch"] / nodes[root + node]["weight"]
        steps[node] = damping * steps[node] / curvature if curvature >= _FLAT else 0.0


@long_step
def advance(steps: Floats, learning_rate: float, leaves: Leaves, root: int, scores: Floats) -> None:
    for node in range(len(steps)):
        steps[node] *= learning_rate
    for row in range(len(scores)):
        scores[row] += steps[leaves[row] - root]


@long_step
def set_robust_targets(
    y: Floats, scores: Floats, is_huber: bool, spare: Floats, rows: Records
) -> float:
    """Returns where Huber loss clips a residual; 0 for absolute loss."""
    limit = 0.0
    if is_huber:
        for row in range(len(y)):
            spare[row] = abs(y[row] - scores[row])
        limit = _quantile(spare, HUBER_QUANTILE)
    for row in range(len(y)):
        residual = y[row] - scores[row]
        sign = 1.0 if residual >= 0.0 else -1.0
        rows[row]["target"] = min(max(residual, -limit), limit) if is_huber else sign
    return limit


@long_step
def group_residuals(
    y: Floats, scores: Floats, root: int, nodes: int, leaves: Leaves, out: Floats, work: Workspace
) -> None:
    """Put the drawn rows' residuals in `out`, each leaf's from its start to its middle."""
    for node in range(nodes):
        work.segments[node]["middle"] = work.segments[node]["start"]
    for row in range(len(y)):
        if work.draws[row]:
            segment = work.segments[leaves[row] - root]
            out[segment["middle"]] = y[row] - scores[row]
            segment["middle"] += 1


@long_step
def set_steps(
    forest: NodeArrays,
    root: int,
    end: int,
    residuals: Floats,
    limit: float,
    work: Workspace,
) -> None:
    """A leaf's is its median, plus the mean clipped distance from that. Above, the leaves' mean."""
    steps, nodes = forest.values[:, 0], forest.nodes
    for node in range(end - 1, root - 1, -1):
        left, segment = np.int64(forest.splits[node]["left"]), work.segments[node - root]
        own = residuals[segment["start"] : segment["middle"]]
        if left != node:
            share = nodes[left]["weight"] / nodes[node]["weight"]
            steps[node] = share * steps[left] + (1.0 - share) * steps[left + 1]
        elif len(own):
            median, total = _quantile(own, 0.5), 0.0
            for i in range(len(own)):
                total += min(max(own[i] - median, -limit), limit)
            steps[node] = median + total / len(own)


@long_step
def _quantile(values: Floats, share: float) -> float:
    """The least value that this share do not exceed, by quickselect, which reorders them."""
    wanted, low, high = int(np.ceil(share * len(values))) - 1, 0, len(values)
    while high - low > 1:
        # From a fixed place, residuals that rise and then fall would take quadratic time.
        luck = fraction(branch(np.uint64(low), np.uint64(high)))
        pivot = values[at(low + int(luck * (high - low)))]
        middle = _bring_forward(values, low, high, pivot, False)
        if middle == low:  # It is the least, and many may tie with it.
            middle = _bring_forward(values, low, high, pivot, True)
            if wanted < middle:
                return pivot
        low, high = (low, middle) if wanted < middle else (middle, high)
    return values[wanted]


@step
def _bring_forward(values: Floats, low: int, high: int, pivot: float, with_ties: bool) -> int:
    """Put those below `pivot` first, and give their end. A branch here would be a coin flip."""
    for i in range(low, high):
        value = values[at(i)]
        values[at(i)], values[at(low)] = values[at(low)], value
        low += not value > pivot if with_ties else value < pivot
    return low
