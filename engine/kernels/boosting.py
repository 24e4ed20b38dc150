"""Growing trees in rounds, each in the light of those before. No forest waits for this kernel."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.kernels import adaboost, gradients
from engine.kernels.compiler import kernel, step
from engine.kernels.ensembles import draw_member
from engine.kernels.grower import Free, grow_tree
from engine.kernels.records import (
    Balance,
    Counts,
    NodeArrays,
    Rules,
    Seeds,
    Training,
    Workspace,
    one_set,
)
from engine.kernels.routing import Routes, find_leaves
from engine.kernels.sampling import branch

RESIDUALS, HUBER, ABSOLUTE_ERROR, SAMME, R2 = range(5)


class Rounds(NamedTuple):
    """What one round leaves for the next."""

    method: int
    state: Floats  # (sets, rows × parts): scores, or AdaBoost's weights, all 0 once it has stopped
    classes: Counts  # (sets,): how many each holds
    spare: Floats  # (rows × parts,)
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
    """Fill `forest` with a member for each of `keys` (sets, members), and move `rounds` on."""
    free, method, parts = (0, 0), rounds.method, forest.roots.shape[2]
    for index in range(len(keys)):
        data, y, state = one_set(sets, index), sets.y[index], rounds.state[index]
        scores, predicted = state.reshape(len(y), parts), rounds.spare.reshape(len(y), parts)
        for member in range(keys.shape[1]):
            key, limit = keys[index, member], 0.0
            if method < SAMME:
                draw_member(key, y, balance, index, member, rules, work)
            elif not adaboost.set_weights(y, state, work.rows):
                forest.roots[index, member, 0] = free[0]
                adaboost.add_silent_leaf(forest, free[0])
                free = free[0] + 1, free[1]
                continue
            if method == RESIDUALS:
                gradients.predict(scores, rules.log_loss, predicted)
            elif method < SAMME:
                limit = gradients.set_robust_targets(
                    y, state, method == HUBER, rounds.spare, work.rows
                )
            elif method == R2:
                adaboost.resample(key, state, rounds.spare, work)
            for part in range(parts):
                if method == RESIDUALS:
                    gradients.set_residuals(y, predicted, part, work.rows)
                forest.roots[index, member, part] = root = free[0]
                free = grow_tree(data, rules, branch(key, np.uint64(1 + part)), work, forest, free)
                if work.stop[0]:
                    return 0, 0
                find_leaves(forest, root, data.x, rounds.routes)
                steps, leaves = forest.values[root : free[0], 0], rounds.routes.leaves
                if method == RESIDUALS and rules.log_loss:
                    gradients.newton_steps(steps, forest.nodes, root, leaves, predicted, part, work)
                elif RESIDUALS < method < SAMME:
                    gradients.group_residuals(
                        y, state, root, len(steps), leaves, rounds.spare, work
                    )
                    gradients.set_steps(forest, root, free[0], rounds.spare, limit, work)
                if method < SAMME:
                    gradients.advance(steps, rules.learning_rate, leaves, root, scores[:, part])
                else:
                    _reweigh(y, rules, rounds, index, member, work, forest, free[0])
    return free


@step
def _reweigh(
    y: Floats,
    rules: Rules,
    rounds: Rounds,
    index: int,
    member: int,
    work: Workspace,
    forest: NodeArrays,
    end: int,
) -> None:
    """After AdaBoost's newest tree, whose nodes run to `end`."""
    root, leaves = forest.roots[index, member, 0], rounds.routes.leaves
    weights = rounds.state[index]
    if rounds.method == R2:
        for row in range(len(y)):
            rounds.spare[row] = abs(y[row] - forest.values[leaves[row], 0])
        rounds.says[index, member] = adaboost.reweigh_by_loss(rounds.spare, weights, rules)
    else:
        values, votes = forest.values[root:end], work.segments[: end - root]
        adaboost.choose_classes(values, votes)
        say = adaboost.reweigh(y, weights, leaves, root, votes, rounds.classes[index], rules)
        adaboost.cast_votes(values, votes, say)
