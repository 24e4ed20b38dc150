"""No row scores a fit that has met its group or its future."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import TimeSeriesSplit

from engine.data.dataset import Rows
from engine.data.fixed import FixedDataset, Heading
from engine.data.splits import folds
from engine.stats.validation import TrainTestSplit

UNITS = st.lists(st.integers(0, 12), min_size=3, max_size=60).filter(lambda u: len(set(u)) > 2)
SHARES = st.sampled_from([0, 0.25, 0.9])


def dependent(split, units, holdout, seed=0):
    """The only feature is the row's group or time."""
    units = np.array(units)
    given = {"groups": units} if split == "groups" else {"times": 1.0 * units}
    rows = Rows(1.0 * units[:, None], np.arange(len(units)) % 2.0, **given)
    options = {"classes": ("a", "b"), "holdout": holdout, "seed": seed}
    return FixedDataset("rows", [Heading("x")], rows, target="y", **options)


@pytest.mark.parametrize("split", ["groups", "time"])
@given(units=UNITS, holdout=SHARES, seed=st.integers(0, 9))
def test_every_way_of_splitting_keeps_dependent_rows_apart(split, units, holdout, seed):
    dataset = dependent(split, units, holdout, seed)
    train, test = dataset.train.x, dataset.test.x
    tuning, halves = TrainTestSplit.of(dataset, seed), dataset.halves(range(3))
    pairs = [(train, test), (tuning.search.x, tuning.test.x)]
    pairs += [(train[fitted], train[scored]) for fitted, scored in folds(dataset.train, 5, True, 0)]
    pairs += [(fold.fitted.x, fold.scored.x) for fold in tuning.folds(3, True, seed)]
    for both, may_score in zip(halves.sets.x.reshape(3, 2, -1), halves.may_score, strict=True):
        pairs.append((both, np.concatenate([train, test])[may_score]))
        assert split == "time" or not set(both[0]) & set(both[1])
    assert dataset.split == split and len(train) + len(test) == len(units)
    for fitted, scored in pairs:
        assert fitted.size and not set(fitted.flat) & set(scored.flat)
        assert split == "groups" or (scored > fitted.max()).all()


@pytest.mark.parametrize("split", ["groups", "time"])
@given(units=UNITS)
def test_a_larger_share_only_adds_groups_or_times(split, units):
    less, more = (set(dependent(split, units, share).test.x.flat) for share in (0.2, 0.6))
    assert less <= more


def test_even_groups_give_the_share_whole_halves_and_one_fold_for_each_row():
    dataset = dependent("groups", np.arange(240) // 6, 0.25)
    halves = dataset.halves(range(5))
    assert (len(dataset.test.y), dataset.set_size) == (60, 78)
    assert all(set(np.unique(half, return_counts=True)[1]) == {6} for half in halves.sets.groups)
    assert (halves.may_score.sum(axis=1) == 240 - 2 * 78).all()
    scored = np.concatenate([fold.scored for fold in folds(dataset.train, 5, True, 0)])
    assert sorted(scored) == list(range(180))


def test_folds_in_time_are_scikit_learns():
    rows = dependent("time", range(120), 0).train
    for ours, theirs in zip(
        folds(rows, 5, False, 0), TimeSeriesSplit(5).split(rows.x), strict=True
    ):
        assert [part.tolist() for part in ours] == [part.tolist() for part in theirs]
