"""What shuffling one feature does to trees' answers, for permutation importance.

Each row borrows its shuffled values from one donor row. Only a feature on the row's own
path can change its answer, and only from the first node at which the donor's value goes the other
way. So a row sends one walker down its path, and that sends another down each such detour.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Flags, Floats, Ints
from engine.kernels.compiler import kernel, long_step, step
from engine.kernels.records import Counts, Keys, NodeArrays, Records, Seeds, at
from engine.kernels.routing import goes_left
from engine.kernels.sampling import branch, fraction
from engine.kernels.scoring import loss_of

WALKER = np.dtype(
    [("node", "u4"), ("row", "u4"), ("donor", "u4"), ("feature", "u4"), ("leader", "u4")]
)

MOST_SHUFFLED = 20_000
"""Rows shuffled for one tree. More would cost as much as growing it, and change no bar."""

_BATCH = 128
"""Rows that step in turn, so that their waits for memory overlap."""


class Scored(NamedTuple):
    """The rows on which trees are scored."""

    x: Floats  # (rows, features)
    y: Floats
    draws: Counts  # (members, rows): a tree is scored on those that it drew 0 times
    classify: bool


class Walks(NamedTuple):
    """Room for the walks of so many rows."""

    left_out: Keys  # (2, rows): the rows, and their donors
    walkers: Records  # a batch's leaders, then their detours
    moving: NDArray[np.uint32]
    diverted: NDArray[np.bool_]  # (batch, features)
    losses: Floats

    @classmethod
    def for_rows(cls, rows: int, features: int) -> "Walks":
        most = _BATCH * (features + 1) + 1
        return cls(
            np.empty((2, rows), np.int64),
            np.empty(most, WALKER),
            np.empty(most, np.uint32),
            np.zeros((_BATCH, features), np.bool_),
            np.empty(_BATCH),
        )


@kernel
def permutation_importance(
    forest: NodeArrays, rows: Scored, member_keys: Seeds, walks: Walks, out: Floats
) -> None:
    """Set zeroed `out` (members, features) to each tree's rise in error.

    That is its mean loss on its out-of-bag rows with the feature shuffled among them, less their
    mean loss as they are (Breiman, 2001, section 10).
    """
    x, y, draws, classify = rows
    walkers, losses = walks.walkers, walks.losses
    for member in range(len(draws)):
        count = _shuffle_left_out(draws[member], member_keys[member], walks.left_out)
        for first in range(0, count, _BATCH):
            leaders = min(_BATCH, count - first)
            everyone = _send(forest, forest.roots[0, member, 0], x, walks, first, leaders)
            for i in range(everyone):
                walker = walkers[i]
                loss = loss_of(forest.values[walker["node"]], y[walker["row"]], classify)
                if i < leaders:
                    losses[i] = loss
                else:
                    out[member, walker["feature"]] += loss - losses[walker["leader"]]
        for feature in range(out.shape[1]):
            out[member, feature] /= count


@kernel
def add_shuffled_changes(
    forest: NodeArrays, x: Floats, unseen: Flags, places: Keys, walks: Walks, out: Floats
) -> None:
    """Add to `out` (places, shuffles * rows, channels) what each shuffle changes in the answers.

    `x` holds the rows and then their donors in each shuffle. A member answers for the rows that
    are `unseen` (members, rows), and `places` gives each feature's place in `out`.
    """
    walkers, values, rows = walks.walkers, forest.values, unseen.shape[1]
    for member in range(len(unseen)):
        count = 0
        for start in range(rows, len(x), rows):
            for row in range(rows):
                walks.left_out[0, at(count)], walks.left_out[1, at(count)] = row, start + row
                count += unseen[member, row]
        for part in range(forest.roots.shape[2]):
            for first in range(0, count, _BATCH):
                leaders = min(_BATCH, count - first)
                everyone = _send(forest, forest.roots[0, member, part], x, walks, first, leaders)
                for i in range(leaders, everyone):
                    walker = walkers[i]
                    new, old = walker["node"], walkers[walker["leader"]]["node"]
                    cell = out[places[walker["feature"]], walker["donor"] - rows]
                    for channel in range(values.shape[1]):
                        cell[part + channel] += values[new, channel] - values[old, channel]


@kernel
def add_at(places: Ints, lines: Floats, out: Floats) -> None:
    """`out[places] += lines`, for which numpy would copy them out and back."""
    for line in range(len(places)):
        source, target = lines[line], out[places[line]]
        for i in range(len(source)):
            target[i] += source[i]


@long_step
def _send(forest: NodeArrays, root: int, x: Floats, walks: Walks, first: int, leaders: int) -> int:
    """Take a batch of `left_out`, and their detours, to their leaves. Returns how many walked."""
    walkers = walks.walkers
    for i in range(leaders):
        row, donor = walks.left_out[0, first + i], walks.left_out[1, first + i]
        _place(walkers[i], root, row, donor, x.shape[1], i)
    everyone = _walk(forest, x, walks, 0, leaders, True)
    _walk(forest, x, walks, leaders, everyone, False)
    for i in range(leaders, everyone):
        walks.diverted[walkers[i]["leader"], walkers[i]["feature"]] = False
    return everyone


@step
def _shuffle_left_out(draws: Counts, key: Any, left_out: Keys) -> int:
    count = 0
    for row in range(len(draws)):
        left_out[0, at(count)] = row
        count += draws[row] == 0
    if count > MOST_SHUFFLED:
        # Evenly spaced, from a random start, so that every row has the same chance.
        start = fraction(key)
        for i in range(MOST_SHUFFLED):
            left_out[0, i] = left_out[0, int((i + start) * count / MOST_SHUFFLED)]
        count = MOST_SHUFFLED
    for i in range(count):
        pick = at(int(fraction(branch(key, np.uint64(i))) * (i + 1)))
        left_out[1, i] = left_out[1, pick]
        left_out[1, pick] = left_out[0, i]
    return count


@step
def _place(walker: Any, node: int, row: int, donor: int, feature: int, leader: int) -> None:
    walker["node"], walker["row"], walker["donor"] = node, row, donor
    walker["feature"], walker["leader"] = feature, leader


@step
def _walk(forest: NodeArrays, x: Floats, walks: Walks, first: int, end: int, leading: bool) -> int:
    """Take walkers first..end to their leaves. Leaders add detours; returns the new end."""
    splits, walkers, moving, count = forest.splits, walks.walkers, walks.moving, end - first
    for i in range(count):
        moving[i] = first + i
    while count:
        still = 0
        for i in range(count):
            index = moving[i]
            walker = walkers[index]
            here, row, donor = walker["node"], walker["row"], walker["donor"]
            threshold, feature = splits[here]["threshold"], splits[here]["feature"]
            child, node = splits[here]["left"], forest.nodes[here]
            source = row + (donor - row) * (feature == walker["feature"])
            side = goes_left(x[at(source), feature], threshold, node, forest.levels)
            moves = child != here
            walker["node"] = child + (moves & (not side))
            moving[at(still)] = index
            still += moves
            if leading:
                other = goes_left(x[donor, feature], threshold, node, forest.levels)
                turns = moves & (other != side) & (not walks.diverted[index, feature])
                walks.diverted[index, feature] |= turns
                _place(walkers[at(end)], child + side, row, donor, feature, index)
                end += turns
        count = still
    return end
