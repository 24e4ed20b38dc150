"""Two standard errors each way cover the exact value in 92 to 98% of simulated seeds."""

import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

from engine.data.dataset import Rows
from engine.data.target import Target
from engine.stats.decomposition import RunningMoments
from engine.stats.intervals import student
from engine.stats.scores import Score

GRID = np.linspace(0.2, 9.8, 25)


def wave(x):
    return 3 * np.sin(x) + x


@pytest.fixture(scope="module")
def lines():
    """Least-squares lines through 10 noisy points. Drawn from these, their own terms are exact."""
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, (200_000, 10))
    y, middle = wave(x) + random.normal(size=x.shape), x.mean(axis=1, keepdims=True)
    slope = ((x - middle) * y).sum(axis=1) / ((x - middle) ** 2).sum(axis=1)
    return y.mean(axis=1, keepdims=True) + slope[:, None] * (GRID - middle)


@pytest.mark.parametrize("repeats", [9, 30, 100, 1000])
def test_the_terms_of_a_line_through_ten_points_are_covered(lines, repeats):
    random, truth = np.random.default_rng(1), Target(wave(GRID)[:, None], np.ones(25))
    bias2, variance = np.mean((lines.mean(axis=0) - wave(GRID)) ** 2), lines.var(axis=0).mean()
    covered = []
    for _ in range(2000):
        sums = RunningMoments(truth, np.ones(25))
        sums.add(lines[random.integers(len(lines), size=repeats), :, None])
        it = sums.totals()
        gaps = np.array([it.bias2 - bias2, it.variance - variance, it.error - bias2 - variance - 1])
        covered.append(abs(gaps) <= 2 * np.array([it.bias2_se, it.variance_se, it.error_se]))
    shares = np.mean(covered, axis=0)
    assert shares.min() >= 0.92 and shares.max() <= 0.98, shares


def scores_of_days(memory, rows):
    """Each day's residual keeps `memory` of the last one's."""
    shocks, zeros = np.random.default_rng(0).normal(size=(600, rows + 100)), np.zeros((rows, 1))
    series = lfilter([1], [1, -memory], shocks)[:, 100:]
    return [Score.of("squared", zeros, Rows(zeros, y, times=np.arange(rows)), y) for y in series]


@pytest.mark.parametrize(("memory", "rows"), [(0, 40), (0.5, 100), (0.8, 100), (0.9, 500)])
def test_an_error_is_covered_when_neighbouring_days_share_their_luck(memory, rows):
    shown = [score for score in scores_of_days(memory, rows) if np.isfinite(score.se)]
    assert len(shown) > 480
    assert 0.92 <= np.mean([it.low < 1 / (1 - memory**2) < it.high for it in shown]) <= 0.98


def test_an_error_that_wanders_has_no_interval():
    assert np.mean([np.isnan(score.se) for score in scores_of_days(1, 100)]) > 0.92


@pytest.mark.parametrize("draws", [5, 10, 100])
def test_the_series_for_students_t(draws):
    exact = stats.t.ppf(stats.norm.cdf(2), draws - 1)
    assert 2 * student(draws) == pytest.approx(exact, rel=0.005)
