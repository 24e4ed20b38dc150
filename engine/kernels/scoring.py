"""Errors of a growing ensemble, and of trees whose features are shuffled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.kernels.compiler import kernel, step, summing_kernel
from engine.kernels.records import TIE, Forest, Keys, at, branch, fraction
from engine.kernels.routing import goes_left

Counts = NDArray[np.int32]


@step
def _likeliest(scores: Floats) -> int:
    """The first class with the highest score. A single score is the log odds of class 1."""
    if len(scores) == 1:
        return int(scores[0] > TIE)
    best, to_beat = 0, -np.inf
    for label in range(len(scores)):
        if scores[label] > to_beat:
            best, to_beat = label, scores[label] + TIE * (1.0 + abs(scores[label]))
    return best


@step
def _loss(answer: Floats, y: float, classify: bool) -> float:
    return 1.0 * (_likeliest(answer) != y) if classify else (answer[0] - y) ** 2


@summing_kernel
def fold_errors(
    answers: Floats, y: Floats, draws: Counts, averages: bool, classify: bool, totals: Floats,
    votes: Floats, out: Floats,
) -> None:  # fmt: skip
    """Add members' `answers` (members, rows, channels) to running `totals`, scoring after each.

    A member has no say on rows that it drew, unless `draws` is empty. `out` (members, 3) gets the
    ensemble's mean loss over the rows that have a vote, their share, and the member's own mean loss.
    """
    for member in range(len(answers)):
        loss = own_loss = covered = voted = 0.0
        if classify:
            for row in range(len(y)):
                if len(draws) == 0 or draws[member, row] == 0:
                    for channel in range(totals.shape[1]):
                        totals[row, channel] += answers[member, row, channel]
                    votes[row] += 1.0
                    own_loss += _loss(answers[member, row], y[row], True)
                    voted += 1.0
                if votes[row]:
                    loss += _loss(totals[row], y[row], True)
                    covered += 1.0
        else:
            # Flat and free of branches, so that it vectorises.
            answer, total = answers[member].reshape(len(y)), totals.reshape(len(y))
            for row in range(len(y)):
                say = 1.0 if len(draws) == 0 else 1.0 * (draws[member, row] == 0)
                total[row] += say * answer[row]
                votes[row] += say
                has_vote = min(votes[row], 1.0)
                prediction = total[row] / max(votes[row], 1.0) if averages else total[row]
                miss, own_miss = prediction - y[row], answer[row] - y[row]
                loss += has_vote * miss * miss
                own_loss += say * own_miss * own_miss
                covered += has_vote
                voted += say
        out[member, 0], out[member, 1] = loss / covered, covered / len(y)
        out[member, 2] = own_loss / voted


@kernel
def shuffled_rise(
    forest: Forest, x: Floats, y: Floats, draws: Counts, member_keys: NDArray[np.uint64],
    classify: bool, left_out: Keys, seen: Keys, out: Floats,
) -> None:  # fmt: skip
    """Add to `out` (members, features) each tree's rise in out-of-bag error, feature by feature.

    Each row borrows its shuffled values from one donor row. Only features on the row's own path can
    change its answer, and only from the first node at which the donor's value goes the other way.
    """
    forks, visit = forest.forks, 0
    for member in range(len(draws)):
        count = _shuffle_left_out(draws[member], member_keys[member], left_out)
        root = forest.roots[0, member, 0]
        for i in range(count):
            own, donor, target = x[left_out[0, i]], x[left_out[1, i]], y[left_out[0, i]]
            loss = _loss(forest.values[_walk(forest, root, own, -1, 0.0)], target, classify)
            node, visit = root, visit + 1
            while forks[at(node)]["left"] != node:
                feature = forks[at(node)]["feature"]
                child, detour = _child(forest, node, own[feature]), _child(forest, node, donor[feature])
                if detour != child and seen[feature] != visit:
                    seen[feature] = visit
                    leaf = _walk(forest, detour, own, feature, donor[feature])
                    out[member, feature] += _loss(forest.values[leaf], target, classify) - loss
                node = child
        for feature in range(out.shape[1]):
            out[member, feature] /= count


@step
def _shuffle_left_out(draws: Counts, key: Any, left_out: Keys) -> int:
    """List the rows never drawn, and beneath them the same rows shuffled."""
    count = 0
    for row in range(len(draws)):
        if draws[row] == 0:
            pick = int(fraction(branch(key, np.uint64(count))) * (count + 1))
            left_out[0, count], left_out[1, count] = row, left_out[1, pick]
            left_out[1, pick] = row
            count += 1
    return count


@step
def _child(forest: Forest, node: int, value: float) -> int:
    fork = forest.forks[at(node)]
    side = goes_left(value, fork["threshold"], forest.nodes[at(node)], forest.levels)
    return fork["left"] + 1 - side


@step
def _walk(forest: Forest, node: int, point: Floats, replaced: int, replacement: float) -> int:
    while forest.forks[at(node)]["left"] != node:
        feature = forest.forks[at(node)]["feature"]
        node = _child(forest, node, replacement if feature == replaced else point[feature])
    return node
