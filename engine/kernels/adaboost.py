"""AdaBoost's weights and says.

For K classes it is SAMME (Zhu, Zou, Rosset and Hastie, 2009). A tree that is wrong on a share
e of the weight has the say α = learning rate × (log((1 - e) / e) + log(K - 1)), and the rows that
it got wrong then weigh exp(α) times as much.

For numbers it is AdaBoost.R2 (Drucker, 1997). A tree is fitted to rows drawn by their weights. A
row's loss L is its error as a share of the greatest, and e is the weighted mean loss. The say is
α = learning rate × log((1 - e) / e), and each weight is then multiplied by exp(α (L - 1)).
"""

from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.kernels.compiler import kernel, long_step
from engine.kernels.grower import make_leaf
from engine.kernels.records import NodeArrays, Records, Rules, Workspace, at
from engine.kernels.sampling import draw_rows

LEAST_WEIGHT = 2.0**-52
"""As in scikit-learn. The grower gets multiples of it, whose sums are exact up to 1."""


@long_step
def set_weights(y: Floats, weights: Floats, rows: Records) -> bool:
    """Scale the weights to add up to 1 and hand them to the grower, unless AdaBoost has stopped."""
    total = 0.0
    for row in range(len(y)):
        total += weights[row]
    if total == 0.0:
        return False
    for row in range(len(y)):
        if weights[row]:  # A bagged copy gives none to the rows that it left out.
            weights[row] = max(weights[row] / total, LEAST_WEIGHT)
        rows[row]["weight"] = (weights[row] + 1.0) - 1.0
        rows[row]["target"], rows[row]["label"] = y[row], y[row]
    return True


@long_step
def resample(key: Any, weights: Floats, chances: Floats, work: Workspace) -> None:
    total = 0.0
    for row in range(len(weights)):
        total += weights[row]
        chances[row] = total
    draw_rows(key, len(weights), True, chances, work.draws)
    for row in range(len(weights)):
        work.rows[row]["weight"], work.rows[row]["label"] = work.draws[row], 0


@long_step
def reweigh_by_loss(errors: Floats, weights: Floats, rules: Rules) -> float:
    """Returns the tree's say. A perfect tree, or one whose mean loss is a half, is the last."""
    greatest = total = 0.0
    for row in range(len(errors)):
        errors[row] *= weights[row] > 0.0
        greatest = max(greatest, errors[row])
        total += weights[row] * errors[row]
    loss = total / greatest if greatest else 0.0
    if loss <= 0.0 or loss >= 0.5:
        for row in range(len(errors)):
            weights[row] = 0.0
        return 1.0 if loss <= 0.0 else 0.0
    say = rules.learning_rate * np.log((1.0 - loss) / loss)
    for row in range(len(errors)):
        weights[row] *= np.exp(say * (errors[row] / greatest - 1.0))
    return say


@long_step
def add_silent_leaf(forest: NodeArrays, root: int) -> None:
    node = forest.nodes[root]
    make_leaf(forest.splits[root], node, root)
    node["rows"], node["weight"] = 0, 0.0
    for label in range(forest.values.shape[1]):
        forest.values[root, label] = 0.0


@long_step
def choose_classes(shares: Floats, votes: Records) -> None:
    """Note each node's heaviest class as its "scratch"."""
    for node in range(len(shares)):
        best = 0
        for label in range(shares.shape[1]):
            best = label if shares[node, label] > shares[node, best] else best
        votes[node]["scratch"] = best


@long_step
def reweigh(
    y: Floats, weights: Floats, leaves: Any, root: int, votes: Records, classes: int, rules: Rules
) -> float:
    """Returns the tree's say. A perfect tree, or one no better than chance, is the last."""
    error = total = 0.0
    for row in range(len(y)):
        error += weights[row] * (votes[at(leaves[row] - root)]["scratch"] != y[row])
        total += weights[row]
    error /= total
    if error <= 0.0 or error >= 1.0 - 1.0 / classes:
        for row in range(len(y)):
            weights[row] = 0.0
        return 1.0 if error <= 0.0 else 0.0
    say = rules.learning_rate * (np.log((1.0 - error) / error) + np.log(classes - 1.0))
    rise = np.exp(say) - 1.0
    for row in range(len(y)):
        weights[row] *= 1.0 + rise * (votes[at(leaves[row] - root)]["scratch"] != y[row])
    return say


@long_step
def cast_votes(values: Floats, votes: Records, say: float) -> None:
    for node in range(len(values)):
        for label in range(values.shape[1]):
            values[node, label] = say if label == votes[node]["scratch"] else 0.0


@kernel
def running_medians(
    answers: Floats, order: Ints, says: Floats, ranks: Ints, ranked_says: Floats, out: Floats
) -> None:
    """Set `out` (sets, stages, points) to the weighted median after each of the last members.

    That is the least of the `answers` (sets, points, members) so far that has half of the `says`
    (sets, members) at or below it. `order` sorts the answers, and the next two are scratch.
    """
    sets, points, members = answers.shape
    first = members - out.shape[1]
    for index in range(sets):
        for point in range(points):
            by_rank = order[index, point]
            for rank in range(members):
                ranks[at(by_rank[rank])], ranked_says[rank] = rank, 0.0
            middle, below, half = 0, 0.0, 0.0
            for member in range(members):
                say, rank = says[index, member], ranks[member]
                ranked_says[at(rank)] = say
                below, half = below + say * (rank <= middle), half + say / 2
                if member < first:
                    continue
                # One more member moves the median only a little, so it is sought from the last.
                while below < half and middle < members - 1:
                    middle += 1
                    below += ranked_says[at(middle)]
                while middle and below - ranked_says[at(middle)] >= half:
                    below -= ranked_says[at(middle)]
                    middle -= 1
                out[index, member - first, point] = answers[index, point, at(by_rank[at(middle)])]
