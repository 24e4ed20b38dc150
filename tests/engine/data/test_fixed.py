import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.data.dataset import Rows
from engine.data.fixed import FixedDataset, Heading


def numbered(y, **options):
    """Rows whose only feature is their position."""
    rows = Rows(np.arange(len(y), dtype=float)[:, None], np.array(y, float))
    return FixedDataset("rows", [Heading("x")], rows, target="y", **options)


@given(
    st.lists(st.integers(0, 4), min_size=2, max_size=40),
    st.lists(st.floats(0, 0.9), min_size=2, max_size=2).map(sorted),
    st.integers(0, 99),
)
def test_a_larger_share_only_adds_held_out_rows_and_keeps_every_class(y, shares, seed):
    less, more = (numbered(y, classes=tuple("abcde"), holdout=s, seed=seed) for s in shares)
    assert set(less.test.x.flat) <= set(more.test.x.flat)
    assert sorted([*more.train.x.flat, *more.test.x.flat]) == list(range(len(y)))
    assert set(more.train.y) == set(y) and len(more.train.y) >= 2


def test_the_share_is_held_out_and_the_seed_picks_the_rows():
    first, second = (numbered(range(200), holdout=0.25, seed=seed) for seed in (0, 1))
    assert (first.rows, len(first.test.y), len(numbered(range(200)).test.y)) == (200, 50, 0)
    assert set(first.test.y) != set(second.test.y) and first.fingerprint != second.fingerprint


def test_training_sets_are_halves_however_large_the_table():
    dataset = numbered(range(10_000))
    sets = dataset.training_sets(range(4))
    assert sets.y.shape == (4, dataset.set_size) == (4, 4500)
    assert not set(sets.y[2]) & set(sets.y[3])
    np.testing.assert_array_equal(dataset.training_sets(range(1, 3)).x, sets.x[1:3])


def test_columns_are_measured_on_training_rows_and_always_finite():
    x = np.column_stack([np.arange(20.0), np.full(20, np.nan), np.arange(20) % 5 > 0])
    headings = [Heading("x"), Heading("gaps"), Heading("c", "category", ("a", "b", "unseen"))]
    dataset = FixedDataset("rows", headings, Rows(x, x[:, 0]), target="y", holdout=0.4)
    seen = dataset.train.x[:, 0]
    assert [(c.low, c.high, c.typical) for c in dataset.columns] == [
        (seen.min(), seen.max(), np.median(seen)),
        (0, 0, 0),
        (0, 2, 1),
    ]


@given(st.integers(3, 60), st.sampled_from([0, 0.25, 0.9]))
def test_halves_are_disjoint_and_scored_by_all_other_rows(rows, holdout):
    dataset = numbered(range(rows), holdout=holdout)
    halves, y = dataset.halves(range(4)), np.concatenate([dataset.train.y, dataset.test.y])
    np.testing.assert_array_equal(dataset.row_numbers, y + 1)
    np.testing.assert_array_equal(dataset.halves(range(2, 3)).sets.y, halves.sets.y[4:6])
    assert halves.sets.y.shape == (8, dataset.set_size) and halves.sets.repeats == range(8)
    for pair, may_score in zip(halves.sets.y.reshape(4, -1), halves.may_score, strict=True):
        assert sorted([*pair, *y[may_score]]) == list(range(rows)) and may_score.any()
