"""The error of an ensemble after each member: mean (f(x) - y)², or the share misclassified.

Out of bag, f(x) combines only the members that did not draw the row (Breiman, 2001, section 3.1).
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import kernel, step, summing_step
from engine.kernels.records import TIE, Counts, at

_Sums = tuple[float, float, float, float]
"""The ensemble's loss and the rows that it covers; then the same for one member."""


class Ensemble(NamedTuple):
    """The members so far, on some rows."""

    y: Floats  # (rows,)
    totals: Floats  # (rows, channels)
    votes: Floats  # (rows,): how many members are in each total
    averages: bool
    classify: bool


@step
def likeliest(scores: Floats) -> int:
    """The first class with the highest score. A single score is the log odds of class 1."""
    if len(scores) == 1:
        return int(scores[0] > TIE)
    best, to_beat = 0, -np.inf
    for label in range(len(scores)):
        if scores[label] > to_beat:
            best, to_beat = label, _clear_of(scores[label])
    return best


@step
def _clear_of(score: float) -> float:
    return score + TIE * (1.0 + abs(score))


@step
def loss_of(answer: Floats, y: float, classify: bool) -> float:
    return 1.0 * (likeliest(answer) != y) if classify else (answer[0] - y) ** 2


@kernel
def score_stages(answers: Floats, draws: Counts, ensemble: Ensemble, out: Floats) -> None:
    """Add members' `answers` (members, rows, channels) to the `ensemble`, scoring after each.

    A member skips the rows that it drew, unless `draws` is empty. `out` (members, 3) gets the
    ensemble's mean loss over the rows that have a vote, their share, and the member's own loss.
    """
    y, totals, votes, averages, classify = ensemble
    for member in range(len(answers)):
        drawn = draws[member] if len(draws) else draws.reshape(0)
        flat = answers[member].reshape(totals.size)
        if classify and totals.shape[1] == 2:
            sums = _add_two_scores(flat, y, drawn, totals.reshape(totals.size), votes)
        elif classify:
            sums = _add_scores(answers[member], y, drawn, totals, votes)
        elif averages:
            sums = _add_to_mean(flat, y, drawn, totals.reshape(totals.size), votes)
        else:
            sums = _add_to_sum(flat, y, totals.reshape(totals.size))
        loss, covered, own_loss, voted = sums
        out[member, 0], out[member, 1] = loss / covered, covered / len(y)
        out[member, 2] = own_loss / voted


@step
def _add_scores(scores: Floats, y: Floats, drawn: Counts, totals: Floats, votes: Floats) -> _Sums:
    loss = covered = own_loss = voted = 0.0
    for row in range(len(y)):
        if len(drawn) == 0 or drawn[row] == 0:
            for channel in range(totals.shape[1]):
                totals[row, channel] += scores[row, channel]
            votes[row] += 1.0
            own_loss += loss_of(scores[row], y[row], True)
            voted += 1.0
        if votes[row]:
            loss += loss_of(totals[row], y[row], True)
            covered += 1.0
    return loss, covered, own_loss, voted


@summing_step
def _add_two_scores(
    scores: Floats, y: Floats, drawn: Counts, totals: Floats, votes: Floats
) -> _Sums:
    """The same for two classes, whose scores alternate, and free of branches."""
    loss = covered = own_loss = voted = 0.0
    for row in range(len(y)):
        weight = 1.0 if len(drawn) == 0 else 1.0 * (drawn[row] == 0)
        first, second = at(2 * row), at(2 * row + 1)
        own = scores[first], scores[second]
        total = totals[first] + weight * own[0], totals[second] + weight * own[1]
        has_vote, is_second = min(votes[row] + weight, 1.0), y[row] == 1.0
        loss += has_vote if (total[1] > _clear_of(total[0])) != is_second else 0.0
        own_loss += weight if (own[1] > _clear_of(own[0])) != is_second else 0.0
        totals[first], totals[second] = total
        votes[row] += weight
        covered += has_vote
        voted += weight
    return loss, covered, own_loss, voted


@summing_step
def _add_to_mean(answer: Floats, y: Floats, drawn: Counts, total: Floats, votes: Floats) -> _Sums:
    """Free of branches, since whether a row was drawn is a coin flip."""
    loss = covered = own_loss = voted = 0.0
    for row in range(len(y)):
        weight = 1.0 if len(drawn) == 0 else 1.0 * (drawn[row] == 0)
        total[row] += weight * answer[row]
        votes[row] += weight
        has_vote = min(votes[row], 1.0)
        loss += has_vote * (total[row] / max(votes[row], 1.0) - y[row]) ** 2
        own_loss += weight * (answer[row] - y[row]) ** 2
        covered += has_vote
        voted += weight
    return loss, covered, own_loss, voted


@summing_step
def _add_to_sum(answer: Floats, y: Floats, total: Floats) -> _Sums:
    """A stage of boosting speaks for every row, and has no loss of its own."""
    loss = 0.0
    for row in range(len(y)):
        total[row] += answer[row]
        loss += (total[row] - y[row]) ** 2
    return loss, float(len(y)), np.nan, 0.0
