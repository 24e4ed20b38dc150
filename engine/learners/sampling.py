"""The rows that each member of an ensemble draws, the same for every kind of model."""

import numpy as np

from engine import randomness
from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset, TrainingSets
from engine.data.splits import renumbered
from engine.kernels.records import Balance, Counts, Seeds
from engine.kernels.sampling import branch_keys, count_draws
from engine.learners.class_weights import balanced_weights, draws_by_weight, is_balanced
from engine.learners.rules import sampling_of
from engine.scene.adapted_models import SklearnForest
from engine.scene.models import AveragedTrees, Model

_LEAST_OUT_OF_BAG = 0.1
"""If fewer of the trees leave out a row of some class, an OOB error would neglect that class."""


def member_keys(seed: int, repeats: range, span: range, purpose: str = "member") -> Seeds:
    """(sets, members): all the randomness of each member."""
    keys = np.empty((len(repeats), len(span)), np.uint64)
    branch_keys(randomness.keys(seed, purpose, np.array(repeats)), span.start, keys)
    return keys


def bootstrap_draws(
    seed: int,
    repeats: range,
    span: range,
    rows: int,
    draws: int | None = None,
    replace: bool = True,
    chances: Floats | None = None,
) -> Counts:
    """How often each member draws each row: (sets, members, rows). By default, `rows` draws."""
    counts = np.empty((len(repeats) * len(span), rows), np.int32)
    chances = np.empty(0) if chances is None else chances
    count_draws(member_keys(seed, repeats, span).ravel(), draws or rows, replace, chances, counts)
    return counts.reshape(len(repeats), len(span), rows)


def groups_drawn(draws: int, rows: int, groups: int) -> int:
    """The same share of the groups as `draws` is of the rows."""
    return max(1, draws * groups // rows)


def group_draws(keys: Seeds, groups: Ints, draws: int, replace: bool = True) -> Counts:
    """(sets, members, rows), where a row is drawn as often as its group: the cluster bootstrap.

    `keys` is (sets, members), and `groups` is (sets, rows).
    """
    counts = np.empty((*keys.shape, groups.shape[1]), np.int32)
    for own_keys, group, out in zip(keys, map(renumbered, groups), counts, strict=True):
        by_group = np.empty((len(own_keys), group.max() + 1), np.int32)
        wanted = groups_drawn(draws, len(group), by_group.shape[1])
        count_draws(own_keys, wanted, replace, np.empty(0), by_group)
        by_group.take(group, axis=1, out=out)
    return counts


def bag_draws(seed: int, sets: TrainingSets, span: range) -> Counts:
    """(sets, copies, rows): the samples of bagged copies, which are those of bagged trees."""
    if sets.groups is None:
        return bootstrap_draws(seed, sets.repeats, span, sets.y.shape[1])
    return group_draws(member_keys(seed, sets.repeats, span), sets.groups, sets.y.shape[1])


def leak_out_of_bag(model: Model, dataset: Dataset) -> str:
    """Why the rows that an averaged member leaves out cannot score it, if they cannot."""
    if dataset.split == "time":
        return "A split by time has no OOB error: trees have seen a row's future."
    if dataset.split == "groups" and isinstance(model, SklearnForest):
        return "scikit-learn's forest draws rows, not groups, so it has no OOB error. Use Forest."
    return ""


def balance_of(model: Model, dataset: Dataset, y: Floats) -> Balance:
    """For training sets with the targets `y` (sets, rows)."""
    alike, undrawn = np.empty((len(y), 0)), np.empty((0, 0, 0), np.int32)
    if draws_by_weight(model, dataset):
        return Balance(balanced_weights(y).cumsum(axis=1), alike, undrawn)
    weights = balanced_weights(y) if is_balanced(model, bool(dataset.classes)) else alike
    return Balance(alike, weights, undrawn)


def class_kept_in_bag(model: Model, dataset: Dataset) -> str:
    """Why there is no OOB error, if a class is so rare that nearly all trees draw all its rows."""
    if not (isinstance(model, AveragedTrees) and draws_by_weight(model, dataset)):
        return ""
    y = dataset.train.y
    [chances] = balanced_weights(y[None]) / len(y)
    if (1 - chances.max()) ** sampling_of(model, len(y))[0] >= _LEAST_OUT_OF_BAG:
        return ""
    rarest = dataset.classes[int(y[chances.argmax()])]
    return (
        f'Balanced samples seldom leave out a row of "{rarest}", '
        "so there is no OOB error. Fewer rows per tree bring it back."
    )
