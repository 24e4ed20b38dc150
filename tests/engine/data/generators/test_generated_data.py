import re
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest
from scipy import stats
from sklearn import datasets

from engine.data.gaussian import normal_cdf, normal_quantile
from engine.data.grid import Grid
from engine.data.load import load_dataset, median_threshold
from engine.errors import InputError
from engine.scene.data import Data, FormulaData, named
from engine.scene.data.generated import GeneratedData, SignalData
from resources import FOLDER

KINDS = [kind for kind in get_args(Data) if issubclass(kind, GeneratedData)]
SIGNALS = [kind for kind in KINDS if issubclass(kind, SignalData)]
DECOYS = {"noise_columns": 2, "near_copy": True, "decoy_levels": 7}
NOISES = {"correlation": 0.5, "noise_growth": 0.8, "outliers": 0.1}


def modified(kind, **settings):
    return kind(flipped=0.15, **DECOYS, **NOISES if kind in SIGNALS else {}, **settings)


def scores_by_decile(deviations, order):
    """How many standard errors from zero the mean deviation is, in each tenth along `order`."""
    groups = np.array_split(deviations[np.argsort(order)], 10)
    return np.array([g.mean() / (g.std() / np.sqrt(len(g)) + 1e-3) for g in groups])


@pytest.mark.parametrize("kind", KINDS)
def test_a_point_depends_only_on_seed_repeat_and_row(kind):
    few, many = (load_dataset(modified(kind, samples=n), 3) for n in (7, 9000))
    sets, more = few.training_sets(range(4)), many.training_sets(range(1, 4, 2))
    assert np.array_equal(sets.x[1::2], more.x[:, :7]) and np.array_equal(
        sets.y[1::2], more.y[:, :7]
    )
    assert np.array_equal(few.train.x, sets.x[0]) and np.array_equal(few.train.y, sets.y[0])
    assert np.array_equal(few.test.x, many.test.x) and len(few.test.y) == 2000
    assert not np.array_equal(few.test.x[:7], few.train.x)
    other = load_dataset(modified(kind, samples=7), 4)
    assert other.fingerprint != few.fingerprint and not np.array_equal(other.train.x, few.train.x)


def test_more_features_add_columns_and_more_noise_stretches_the_same_errors():
    plain = load_dataset(FormulaData(formula="x"), 0)
    wider = load_dataset(FormulaData(formula="x", features=3, noise=2), 0)
    assert [column.name for column in plain.columns + wider.columns] == ["x", "x1", "x2", "x3"]
    x = plain.train.x[:, 0]
    assert np.array_equal(wider.train.x[:, 0], x)
    np.testing.assert_allclose(wider.train.y - x, 2 * (plain.train.y - x))


@pytest.mark.parametrize("kind", SIGNALS)
@pytest.mark.parametrize("make", [lambda kind, **settings: kind(**settings), modified])
def test_numeric_targets_have_the_true_mean_and_variance(kind, make):
    data = load_dataset(make(kind, samples=40_000, task="regression"), 1)
    x, y = data.train.x, data.train.y
    mean, noise = data.truth.mean(x)[:, 0], data.truth.noise(x)
    scores = (y - mean) / np.sqrt(noise)
    for order in (mean, x[:, 0]):
        assert np.abs(scores_by_decile(scores, order)).max() < 4.5
        assert np.abs(scores_by_decile(scores**2 - 1, order)).max() < 4.5


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("share", [0.01, 0.03, 0.8])
def test_the_last_class_has_the_share_asked_for_and_the_truth_knows(kind, share):
    task = {"task": "classification", "threshold": 1, **NOISES} if kind in SIGNALS else {}
    data = load_dataset(kind(samples=20_000, class_share=share, **task), 2)
    others = data.outputs - 1
    shares = np.array([*[(1 - share) / others] * others, share])
    allowed = 4.5 * np.sqrt(shares * (1 - shares) / 20_000)
    assert (abs(np.bincount(data.train.y.astype(int)) / 20_000 - shares) < allowed).all()
    chance = data.truth.mean(data.train.x)[:, -1]
    assert np.abs(scores_by_decile((data.train.y == others) - chance, chance)).max() < 4.5
    assert not data.notes


def test_a_rare_ring_follows_bayes_rule():
    data = load_dataset(named.Circles(noise=0.2, class_share=0.03), 0)
    points = Grid.over(data, (0, 1)).points()
    outer, inner = (stats.rice.pdf(np.hypot(*points.T), r / 0.2, scale=0.2) for r in (1, 0.5))
    exact = 0.03 * inner / (0.03 * inner + 0.97 * outer)
    np.testing.assert_allclose(data.truth.mean(points)[:, 1], exact, atol=1e-4)
    np.testing.assert_allclose(data.truth.noise(points), exact * (1 - exact), atol=1e-4)


def test_a_share_that_no_threshold_gives_is_said_to_be_missed():
    steps = named.Steps(steps=3, noise=0, task="classification", class_share=0.03)
    [note] = load_dataset(steps, 0).notes
    assert re.fullmatch(r'The class "above" has 2[45]\.\d% of the rows. Add noise .* 3.0%.', note)
    flat = FormulaData(formula="7", noise=0, task="classification", class_share=0.03)
    assert "has 0.0%" in load_dataset(flat, 0).notes[0]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("make", [lambda kind, **settings: kind(**settings), modified])
def test_class_probabilities_are_calibrated(kind, make):
    task = {"task": "classification"} if kind in SIGNALS else {}
    data = load_dataset(make(kind, samples=30_000, **task), 2)
    x, happened = data.train.x, data.train.y[:, None] == np.arange(data.outputs)
    chances = data.truth.mean(x)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    for chance, outcome in zip(chances.T, happened.T, strict=True):
        for order in (chance, x[:, 0]):
            assert np.abs(scores_by_decile(outcome - chance, order)).max() < 4.5
    brier = ((happened - chances) ** 2).sum(axis=1) / 2
    assert brier.mean() == pytest.approx(data.truth.noise(x).mean(), abs=0.004)


def test_ring_probabilities_match_the_closed_form():
    data = load_dataset(named.Circles(noise=0.2), 0)
    points = Grid.over(data, (0, 1)).points()
    outer, inner = (stats.rice.pdf(np.hypot(*points.T), r / 0.2, scale=0.2) for r in (1, 0.5))
    np.testing.assert_allclose(data.truth.mean(points)[:, 1], inner / (inner + outer), atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "oracle"),
    [
        (named.Friedman1, datasets.make_friedman1),
        (named.Friedman2, datasets.make_friedman2),
        (named.Friedman3, datasets.make_friedman3),
    ],
)
def test_friedman_functions_and_ranges_are_scikit_learns(kind, oracle):
    x, y = oracle(2000, random_state=0)
    data = load_dataset(kind(), 0)
    np.testing.assert_allclose(data.truth.mean(x)[:, 0], y)
    np.testing.assert_allclose([column.high for column in data.columns], x.max(axis=0), rtol=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_columns_describe_what_is_drawn(kind):
    data = load_dataset(kind(samples=20_000, **DECOYS), 0)
    for column, values in zip(data.columns, data.train.x.T, strict=True):
        assert np.mean((column.low <= values) & (values <= column.high)) > 0.97
        if column.kind == "category":
            counts = np.bincount(values.astype(int))
            assert len(counts) == len(column.levels)
            assert counts[int(column.typical)] > 0.93 * counts.max()
        else:
            assert max(np.mean(values < column.typical), np.mean(values > column.typical)) < 0.52


@pytest.mark.parametrize("kind", KINDS)
def test_every_setting_works_at_both_ends_of_its_range(kind):
    for name, declared in kind.declared().items():
        if declared.low is None or name in (
            "samples",
            "low",
            "high",
            "left",
            "right",
            "bottom",
            "top",
        ):
            continue
        for value in (declared.low, declared.high):
            task = {"task": declared.task} if declared.task and kind in SIGNALS else {}
            data = load_dataset(kind(**{name: value, "samples": 5, **task}), 0)
            assert np.isfinite(data.train.y).all() and np.isfinite(data.train.x).all()
            assert np.isfinite(data.truth.noise(data.train.x)).all()


@pytest.mark.parametrize("inputs", ["uniform", "normal"])
def test_correlated_inputs_keep_their_own_distributions(inputs):
    settings = FormulaData(features=3, inputs=inputs, correlation=0.6, samples=50_000)
    x = load_dataset(settings, 0).train.x
    np.testing.assert_allclose(np.corrcoef(x.T)[np.triu_indices(3, 1)], 0.6, atol=0.01)
    law = stats.uniform(0, 10) if inputs == "uniform" else stats.norm()
    assert stats.kstest(x[:, 2], law.cdf).pvalue > 0.001


def test_decoys_leave_the_rest_alone():
    plain = load_dataset(FormulaData(samples=5000), 0).train
    decoyed = load_dataset(FormulaData(samples=5000, **DECOYS), 0).train
    assert np.array_equal(plain.y, decoyed.y) and np.array_equal(plain.x, decoyed.x[:, :1])
    with_x = np.corrcoef(decoyed.x.T)[0]
    assert 0.99 < with_x[3] < 1 and np.abs(with_x[[1, 2, 4]]).max() < 0.05


def test_without_noise_the_class_is_certain_and_the_threshold_itself_is_below():
    data = load_dataset(FormulaData(formula="x", noise=0, task="classification", threshold=5), 0)
    above = data.truth.mean(np.array([[4.0], [5.0], [6.0]]))[:, 1]
    np.testing.assert_allclose(above, [0, 0, 1], atol=1e-15)
    assert np.array_equal(data.test.y, data.test.x[:, 0] > 5)


@pytest.mark.parametrize(
    ("formula", "median"), [("x", 5), ("x > 2", 0.5), ("7", 7), ("1e-8x", 5e-8), ("1000 + x", 1005)]
)
def test_the_median_threshold_is_round_and_splits_the_values(formula, median):
    assert median_threshold(FormulaData(formula=formula)) == pytest.approx(median)


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"samples": 5_000_000, "features": 100}, "data.samples"),
        ({"formula": "x3", "features": 2}, "data.features"),
        ({"low": 3, "high": 3}, "data.high"),
        ({"low": 1e9, "high": 1e9 + 1e-6}, "data.high"),
    ],
)
def test_impossible_data_is_refused_on_loading(settings, key):
    with pytest.raises(InputError) as caught:
        load_dataset(FormulaData(**settings), 0)
    assert caught.value.key == key


def test_a_threshold_that_leaves_one_class_gets_a_note():
    lopsided, even = (FormulaData(task="classification", threshold=t) for t in (-5, 4.5))
    assert '"above"' in load_dataset(lopsided, 0).notes[0] and not load_dataset(even, 0).notes


def test_the_normal_distribution_is_scipys():
    z = np.linspace(-10, 10, 9999)
    np.testing.assert_allclose(normal_cdf(z), stats.norm.cdf(z), atol=1e-12, rtol=0)
    np.testing.assert_allclose(normal_quantile(stats.norm.cdf(z / 2)), z / 2, atol=2e-5)


def test_generated_data_imports_nothing_heavy():
    script = (
        "import sys; from engine.data.load import load_dataset;"
        "from engine.scene.data import named;"
        "data = load_dataset(named.Holiday(correlation=0.5), 0); data.truth.mean(data.test.x);"
        "assert not {'scipy', 'pandas', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=FOLDER.parent)
