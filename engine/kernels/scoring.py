"""The errors of a growing ensemble."""

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.kernels.compiler import step, summing_kernel
from engine.kernels.records import TIE

Counts = NDArray[np.int32]


@step
def likeliest(scores: Floats) -> int:
    """The first class with the highest score. A single score is the log odds of class 1."""
    if len(scores) == 1:
        return int(scores[0] > TIE)
    best, to_beat = 0, -np.inf
    for label in range(len(scores)):
        if scores[label] > to_beat:
            best, to_beat = label, scores[label] + TIE * (1.0 + abs(scores[label]))
    return best


@step
def loss_of(answer: Floats, y: float, classify: bool) -> float:
    return 1.0 * (likeliest(answer) != y) if classify else (answer[0] - y) ** 2


@summing_kernel
def fold_errors(
    answers: Floats, y: Floats, draws: Counts, averages: bool, classify: bool, totals: Floats,
    votes: Floats, out: Floats,
) -> None:  # fmt: skip
    """Add members' `answers` (members, rows, channels) to running `totals`, scoring after each.

    A member has no say on rows that it drew, unless `draws` is empty. `out` (members, 3) gets the
    ensemble's mean loss over the rows that have a vote, their share, and the member's own loss.
    """
    for member in range(len(answers)):
        loss = own_loss = covered = voted = 0.0
        if classify:
            for row in range(len(y)):
                if len(draws) == 0 or draws[member, row] == 0:
                    for channel in range(totals.shape[1]):
                        totals[row, channel] += answers[member, row, channel]
                    votes[row] += 1.0
                    own_loss += loss_of(answers[member, row], y[row], True)
                    voted += 1.0
                if votes[row]:
                    loss += loss_of(totals[row], y[row], True)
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
