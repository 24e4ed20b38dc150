"""What the lesson on reading a table says holds for any seed."""

import numpy as np
import pytest
from pytest import approx

from engine.data.load import load_dataset
from engine.runtime.task import Task
from engine.scene.lessons import load_lesson
from engine.stats.prediction_intervals import prediction_intervals
from engine.stats.unseen import unseen_predictions
from tests.engine.test_lesson_claims import shown


@pytest.mark.parametrize("seed", range(20))
def test_each_steps_claim_holds_for_a_new_sample(seed):
    def step(number, panel):
        return shown("reading-a-table", number, panel, {"seed": seed})

    forest, line = step(2, "errors")
    assert line["rmse"] < forest["rmse"] + 0.5 < line["rmse"] + 5
    curves = {k: it["partial_dependence"] for k, it in step(3, "effects")[0]["features"].items()}
    assert min(curves[it][-1] - curves[it][0] for it in ("bmi", "s5")) > 3 * np.ptp(curves["age"])
    [patient] = step(4, "explain")
    parts = patient["contributions"]
    assert parts["bmi"] > 10 and sum(parts[f"s{it}"] for it in range(1, 7)) < -10
    assert 103 in step(1, "rows")[0]["worst_rows"]
    assert step(5, "errors")[0]["interval_coverage"] == approx(0.9, abs=0.025)

    lesson = load_lesson("reading-a-table")
    fit = Task(), (dataset := load_dataset(lesson.data, seed)), lesson.models[0], seed
    rows = dataset.rows_at(np.arange(dataset.rows))
    intervals = prediction_intervals(*fit).around(rows.x, unseen_predictions(*fit))
    assert np.diff(intervals).mean() / np.ptp(rows.y) == approx(0.55, abs=0.07)
    assert (rows.y.min(), rows.y.max(), *rows.y[dataset.row_numbers == 103]) == (25, 346, 302)
