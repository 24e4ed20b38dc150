"""AdaBoost's vote after some rounds: the rows' weights, each tree's say, and the margins.

A row's margin is the share of the vote for its own class, less the greatest share for another
(Schapire, Freund, Bartlett and Lee, 1998). It runs from -1 to 1, and is negative for a mistake.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, softmax
from engine.plotting.marks import Axis, Bars, Line, Plot, Points
from engine.plotting.theme import Theme
from engine.rounding import round_up

_EDGES = np.linspace(-1, 1, 41)
_LEAST_ROUNDS = 10


@dataclass(frozen=True, eq=False)
class Vote:
    says: Floats
    """Of each round so far; 0 once AdaBoost has stopped."""
    weights: Floats
    """Those that the newest tree was fitted to, for the rows shown. The mean row's is 1."""
    error: float
    """The share of the weight that it got wrong, or for numbers its mean loss."""
    margin_shares: Floats | None = None
    """Of all the training rows, in each bin. Only classes have margins."""
    least_margin: float | None = None
    cut: tuple[int, float] | None = None
    """The newest tree's feature and threshold, if it is a stump. NaN marks a category."""

    @classmethod
    def of(
        cls, says: Floats, votes: Floats, newest: Floats, y: Floats, first: Floats, shown: slice
    ) -> "Vote":
        """From all the `votes` and the `newest` tree's (rows, classes), and the `first` weights."""
        is_own = y[:, None] == np.arange(votes.shape[1])
        # Every tree that got a row wrong has multiplied its weight by exp(say).
        weights = softmax(np.log(first) - (votes - newest)[is_own])
        margins = (votes[is_own] - np.where(is_own, 0, votes).max(axis=1)) / (says.sum() or 1)
        shares = np.histogram(margins.clip(-1, 1), _EDGES)[0] / len(y)
        error = float(weights[newest[is_own] == 0].sum())
        return cls(says, len(y) * weights[shown], error, shares, float(margins.min()))


def vote_plots(vote: Vote, index: int, colour: str, theme: Theme) -> list[Plot]:
    says, shares, count = vote.says, vote.margin_shares, len(vote.says)
    rounds, floor = np.arange(1.0, count + 1), np.zeros(count)
    earlier = Bars(rounds - 0.4, rounds + 0.4, floor, says, colour, opacity=0.5)
    newest = Bars(rounds[-1:] - 0.4, rounds[-1:] + 0.4, floor[-1:], says[-1:], colour)
    by_round = Plot(
        f"says {index}",
        Axis(0.4, max(count, _LEAST_ROUNDS) + 0.6, "tree", "whole", follows=True),
        Axis(0, round_up(1.05 * says.max() or 1), "say", grid=True),
        (earlier, newest),
        "Each tree's say",
        f"{says[-1]:.2f} for the newest",
        colour,
    )
    if shares is None:
        return [by_round]
    top, half = min(round_up(1.1 * shares.max()), 1), len(shares) // 2
    bars = [
        Bars(_EDGES[:-1][side], _EDGES[1:][side], np.zeros(half), shares[side], fill, opacity=0.8)
        for side, fill in ((np.s_[:half], theme.muted), (np.s_[half:], colour))
    ]
    margins = Plot(
        f"margins {index}",
        Axis(-1, 1, "margin"),
        Axis(0, top, "rows", "percent", grid=True, follows=True),
        (*bars, Line(np.zeros(2), np.array([0, top]), theme.ink, 0.8)),
        "Training margins",
        f"the least is {vote.least_margin:.2f}".replace("-", "−"),
        colour,
        unbundled=lambda: [Points((_EDGES[:-1] + _EDGES[1:]) / 2, shares, colour, label="rows")],
    )
    return [by_round, margins]
