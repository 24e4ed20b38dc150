"""Boosting with a robust loss, and AdaBoost. Their kernel is apart, so no forest waits for it.

Under Huber or absolute loss a tree is fitted to the residuals clipped, or to their signs. Each leaf
then steps by about its median residual (Friedman, 2001, algorithms 3 and 4).

AdaBoost for K classes is SAMME (Zhu, Zou, Rosset and Hastie, 2009). A tree that is wrong on a share
e of the weight has the say α = learning rate × (log((1 - e) / e) + log(K - 1)), and the rows that
it got wrong then weigh exp(α) times as much.

For numbers it is AdaBoost.R2 (Drucker, 1997). A tree is fitted to rows drawn by their weights. A
row's loss L is its error as a share of the greatest, and e is the weighted mean loss. The say is
α = learning rate × log((1 - e) / e), and each weight is then multiplied by exp(α (L - 1)).
"""

from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.kernels.compiler import kernel, long_step, step
from engine.kernels.grower import Free, grow_tree, make_leaf
from engine.kernels.records import (
    Balance,
    Counts,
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
from engine.kernels.routing import Routes, find_leaves
from engine.kernels.sampling import branch, draw_rows, fraction

HUBER, ABSOLUTE_ERROR, SAMME, R2 = range(4)

HUBER_QUANTILE = 0.9
"""The share of the residuals that Huber loss leaves unclipped: scikit-learn's `alpha`."""
LEAST_WEIGHT = 2.0**-52
"""As in scikit-learn. The grower gets multiples of it, whose sums are exact up to 1."""


class Rounds(NamedTuple):
    """What one round leaves for the next."""

    method: int
    state: Floats  # (sets, rows): the scores F; or AdaBoost's weights, all 0 once it has stopped
    classes: Counts  # (sets,): how many each holds
    spare: Floats  # (rows,)
    routes: Routes
    says: Floats  # (sets, members), zeros for R2 to fill in


@kernel
def boost_trees(
    sets: Training,
    balance: Balance,
    rules: Rules,
    keys: Seeds,
    rounds: Rounds,
    work: Workspace,
    forest: NodeArrays,
) -> Free:
    """Fill `forest` with a tree for each of `keys` (sets, members), and move `rounds` on."""
    free, leaves = (len(keys[:0]), len(keys[:0])), rounds.routes.leaves
    for index in range(len(keys)):
        x, y, state = sets.x[index], sets.y[index], rounds.state[index]
        data = one_set(sets, index)
        for member in range(keys.shape[1]):
            key, limit = keys[index, member], 0.0
            forest.roots[index, member, 0] = root = free[0]
            if rounds.method < SAMME:
                if balance.drawn.shape[2]:
                    copy(balance.drawn[index, member], work.draws)
                else:
                    chances = balance.chances[index]
                    draw_rows(key, rules.draws, rules.with_replacement, chances, work.draws)
                limit = _set_gradients(y, state, rounds, work)
            elif not _set_weights(y, state, work.rows):
                _add_silent_leaf(forest, root)
                free = root + 1, free[1]
                continue
            elif rounds.method == R2:
                _resample(key, state, rounds.spare, work)
            free = grow_tree(data, rules, branch(key, np.uint64(1)), work, forest, free)
            if work.stop[0]:
                return 0, 0
            find_leaves(forest, root, x, rounds.routes)
            values = forest.values[root : free[0]]
            if rounds.method == SAMME:
                votes = work.segments[: len(values)]
                _choose_classes(values, votes)
                say = _reweigh(y, state, leaves, root, votes, rounds.classes[index], rules)
                _cast_votes(values, votes, say)
            elif rounds.method == R2:
                for row in range(len(y)):
                    rounds.spare[row] = abs(y[row] - forest.values[leaves[row], 0])
                rounds.says[index, member] = _reweigh_by_loss(rounds.spare, state, rules)
            else:
                _group_residuals(y, state, root, len(values), rounds, work)
                _set_steps(forest, root, free[0], rounds.spare, limit, rules.learning_rate, work)
                for row in range(len(y)):
                    state[row] += forest.values[leaves[row], 0]
    return free


@long_step
def _set_gradients(y: Floats, scores: Floats, rounds: Rounds, work: Workspace) -> float:
    """Returns where Huber loss clips a residual; 0 for absolute loss."""
    limit = 0.0
    if rounds.method == HUBER:
        for row in range(len(y)):
            rounds.spare[row] = abs(y[row] - scores[row])
        limit = _quantile(rounds.spare, HUBER_QUANTILE)
    for row in range(len(y)):
        residual, out = y[row] - scores[row], work.rows[row]
        sign = 1.0 if residual >= 0.0 else -1.0
        out["target"] = min(max(residual, -limit), limit) if rounds.method == HUBER else sign
        out["weight"], out["label"] = work.draws[row], 0
    return limit


@long_step
def _group_residuals(
    y: Floats, scores: Floats, root: int, nodes: int, rounds: Rounds, work: Workspace
) -> None:
    """Put the drawn rows' residuals in `spare`, each leaf's from its start to its middle."""
    for node in range(nodes):
        work.segments[node]["middle"] = work.segments[node]["start"]
    for row in range(len(y)):
        if work.draws[row]:
            segment = work.segments[rounds.routes.leaves[row] - root]
            rounds.spare[segment["middle"]] = y[row] - scores[row]
            segment["middle"] += 1


@long_step
def _set_steps(
    forest: NodeArrays,
    root: int,
    end: int,
    residuals: Floats,
    limit: float,
    learning_rate: float,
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
            steps[node] = learning_rate * (median + total / len(own))


@long_step
def _quantile(values: Floats, share: float) -> float:
    """The least value that this share do not exceed, by quickselect, which reorders them."""
    wanted, low, high = int(np.ceil(share * len(values))) - 1, 0, len(values)
    while high - low > 1:
        # From a fixed place, residuals that rise and then fall would take quadratic time.
        luck = fraction(branch(np.uint64(low), np.uint64(high)))
        pivot = values[at(low + int(luck * (high - low)))]
        middle = _bring_forward(values, low, high, pivot, np.bool_(False))
        if middle == low:  # It is the least, and many may tie with it.
            middle = _bring_forward(values, low, high, pivot, np.bool_(True))
            if wanted < middle:
                return pivot
        low, high = (low, middle) if wanted < middle else (middle, high)
    return values[wanted]


@step
def _bring_forward(values: Floats, low: int, high: int, pivot: float, with_ties: Any) -> int:
    """Put those below `pivot` first, and give their end. A branch here would be a coin flip."""
    for i in range(low, high):
        value = values[at(i)]
        values[at(i)], values[at(low)] = values[at(low)], value
        low += not value > pivot if with_ties else value < pivot
    return low


@long_step
def _set_weights(y: Floats, weights: Floats, rows: Records) -> bool:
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
def _resample(key: Any, weights: Floats, chances: Floats, work: Workspace) -> None:
    total = 0.0
    for row in range(len(weights)):
        total += weights[row]
        chances[row] = total
    draw_rows(key, len(weights), True, chances, work.draws)
    for row in range(len(weights)):
        work.rows[row]["weight"], work.rows[row]["label"] = work.draws[row], 0


@long_step
def _reweigh_by_loss(errors: Floats, weights: Floats, rules: Rules) -> float:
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
def _add_silent_leaf(forest: NodeArrays, root: int) -> None:
    node = forest.nodes[root]
    make_leaf(forest.splits[root], node, root)
    node["rows"], node["weight"] = 0, 0.0
    for label in range(forest.values.shape[1]):
        forest.values[root, label] = 0.0


@long_step
def _choose_classes(shares: Floats, votes: Records) -> None:
    """Note each node's heaviest class as its "scratch"."""
    for node in range(len(shares)):
        best = 0
        for label in range(shares.shape[1]):
            best = label if shares[node, label] > shares[node, best] else best
        votes[node]["scratch"] = best


@long_step
def _reweigh(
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
def _cast_votes(values: Floats, votes: Records, say: float) -> None:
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
