"""Measures against scikit-learn's, their baselines, and how often their intervals cover."""

import numpy as np
import pytest
from sklearn import dummy, metrics

from engine.data.dataset import Rows, TrainingSets
from engine.learners.registry import learner_for
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.runtime.task import Stop, Task
from engine.scene.adapted_models import AdaBoost, Linear
from engine.scene.edits import validated
from engine.scene.models import Boosting, Forest
from engine.stats.error_curve import Scoring
from engine.stats.intervals import error_of_mean, standard_error
from engine.stats.measures import LOSSES, baseline
from engine.stats.scores import Score, measure_for, skill_notes
from engine.stats.staged import StagedFit
from tests.fitting import numbers, table


def reference(loss, chances, y):
    labels, chosen = np.arange(chances.shape[1]), chances.argmax(axis=1)
    match loss:
        case "squared":
            return metrics.brier_score_loss(y, chances, labels=labels, scale_by_half=True)
        case "mistakes":
            return 1 - metrics.accuracy_score(y, chosen)
        case "balanced":
            return 1 - metrics.balanced_accuracy_score(y, chosen)
        case "log":
            return metrics.log_loss(y, chances, labels=labels)
    scores = chances[:, 1] if len(labels) == 2 else chances
    return 1 - metrics.roc_auc_score(y, scores, multi_class="ovr")


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("loss", LOSSES)
def test_losses_and_baselines_are_scikit_learns(loss, classes):
    random = np.random.default_rng(classes)
    shares = np.arange(1, classes + 1) / sum(range(classes + 1))
    train_y, y = random.choice(classes, (2, 90), p=shares)
    # Few votes, so that there are ties and sure mistakes.
    chances = random.multinomial(4, (np.eye(classes)[y] + 2 * shares) / 3) / 4
    assert LOSSES[loss](chances, 1.0 * y).mean() == pytest.approx(reference(loss, chances, y))
    prior = dummy.DummyClassifier().fit(chances, train_y).predict_proba(chances)
    assert baseline(loss, 1.0 * train_y, 1.0 * y, classes) == pytest.approx(
        reference(loss, prior, y)
    )


def test_copies_of_a_row_in_one_group_make_a_mean_no_surer():
    terms = np.random.default_rng(0).normal(size=30)
    alone = standard_error(terms)
    assert alone == pytest.approx(terms.std(ddof=1) / 30**0.5)
    assert standard_error(np.tile(terms, 6), np.tile(np.arange(30), 6)) == pytest.approx(
        error_of_mean(terms)
    )
    assert alone < error_of_mean(terms) < 1.1 * alone


def predicted_rows(random, rows, classes, copies=1):
    """Rows, in groups of near `copies`, and a fair model's predictions of them."""
    signal, noise = random.normal(size=(2, rows // copies)).repeat(copies, axis=1)
    y = 2 * signal + 0.9 * noise + 0.4 * random.normal(size=rows)
    groups = np.arange(rows) // copies if copies > 1 else None
    if not classes:
        return 2 * signal[:, None], Rows(signal[:, None], y, groups)
    chance = 1 / (1 + np.exp(2 - 2 * signal))
    return np.column_stack([1 - chance, chance]), Rows(signal[:, None], 1.0 * (y > 1.5), groups)


@pytest.mark.parametrize(("rows", "copies"), [(76, 1), (360, 6)])
@pytest.mark.parametrize(("loss", "classes"), [("squared", 0), *((loss, 2) for loss in LOSSES)])
def test_the_interval_of_a_test_error_covers(loss, classes, rows, copies):
    random, covered = np.random.default_rng(0), []
    predictions, many = predicted_rows(random, 200_000, classes)
    exact = LOSSES[loss](predictions, many.y).mean()
    for _ in range(500):
        score = Score.of(loss, *predicted_rows(random, rows, classes, copies), many.y[:99])
        covered.append(score.low <= exact <= score.high)
    assert 0.92 <= np.mean(covered) <= 0.99


def test_no_mistakes_in_a_few_rows_is_no_proof_of_perfection():
    y = np.arange(76.0) % 2
    score = Score.of("mistakes", np.eye(2)[y.astype(int)], Rows(y[:, None], y), y)
    assert (score.value, score.low, score.high) == pytest.approx((0, 0, 0.05))


def test_beating_the_baseline_by_what_luck_could_give_is_told_from_skill():
    dataset = table(range(4), range(4))
    errors = {"A": 1.0, "B": 1.2, "C": 0.9, "D": 0.7}
    scores = {name: Score(error, baseline=1.0, gain_se=0.1) for name, error in errors.items()}
    scores["E"] = Score(0.2, high=0.4, baseline=1.0, gain_se=0.5)
    assert skill_notes(scores, measure_for("error", dataset), dataset) == [
        "A and B: no better than always answering the mean.",
        "C: not clearly better than always answering the mean.",
    ]


@pytest.mark.parametrize("name", ["brier", "log_loss", "auc", "balanced_error"])
@pytest.mark.parametrize(
    "model",
    [Forest(n_estimators=30), Boosting(n_estimators=30), Linear(), AdaBoost(n_estimators=3)],
)
def test_a_curve_in_any_measure_is_that_of_the_first_so_many_members(model, name):
    random = np.random.default_rng(0)
    x = random.normal(size=(120, 2))
    dataset = table(x, np.digitize(x[:, 0] + random.normal(size=120), [-1, 1]), 3, holdout=0.4)
    measure, test = measure_for(name, dataset), dataset.test
    curve = Task().complete(StagedFit(dataset, model, 0, (Scoring(measure),)))[Scoring].shown
    learner = learner_for(model, dataset, 0)
    members = learner.fit(TrainingSets.of(dataset.train), range(learner.size), Stop())
    totals = members.each(test.x)[0].cumsum(axis=0)
    for size, loss in zip(curve.trees[::-5], curve.test_error[::-5], strict=True):
        chances = learner.finish(totals[size - 1], size).round(12)
        assert loss == pytest.approx(reference(measure.loss, chances, test.y), rel=1e-6)
    assert curve.trees[-1] == learner.size and curve.test.value == pytest.approx(
        curve.test_error[-1]
    )


def scene_of(tmp_path, columns, panels):
    path = tmp_path / "rows.csv"
    np.savetxt(path, np.column_stack(columns), "%g", ",", header="a,b,y", comments="")
    data = {"kind": "table", "path": str(path), "target": "y"}
    models = [{"kind": "forest", "n_estimators": 30}]
    return finished(validated({"data": data, "models": models, "panels": panels}))


def test_a_model_of_a_rare_class_from_noise_is_said_to_have_no_skill(tmp_path):
    random = np.random.default_rng(0)
    columns = *random.normal(size=(2, 1000)), random.permutation(1000) < 30
    outcome = scene_of(tmp_path, columns, {"oob": {"measure": "score"}, "tuning": {"trials": 5}})
    for panel, [found] in outcome.report()["panels"].items():
        assert found["baseline_error"] == pytest.approx(0.03, abs=0.015)
        figure = outcome.figure(panel, Look(load_theme()))
        name = "Forest" if panel == "oob" else "Forest's best trial"
        sentence = f"{name}: no better than always answering the commonest class."
        assert sentence in figure.note and sentence in outcome.report()["notes"]
        plot = next(figure.layout.plots())
        level = 1 - found["baseline_error"] if panel == "oob" else 100 * found["baseline_error"]
        assert plot.y.low < level < plot.y.high


def test_a_table_is_drawn_in_its_own_units_and_a_far_baseline_does_not_flatten_it(tmp_path):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 600))
    outcome = scene_of(tmp_path, (a, b, 1e5 * a + 1e4 * noise), {"oob": {}})
    [found] = outcome.report()["panels"]["oob"]
    [plot] = outcome.figure("oob", Look(load_theme())).layout.plots()
    assert found["baseline_error"] == pytest.approx(1e10, rel=0.3)
    assert "better" not in " ".join(outcome.report()["notes"])
    assert plot.y.label == "RMSE" and 1 < plot.y.high / found["test_error"][-1] ** 0.5 < 4
    [line] = (line for line in plot.named_lines if line.label == "no skill")
    assert line.name == f"no skill: {found['baseline_error'] ** 0.5:,.0f}"
    assert line.y[0] > plot.y.high


@pytest.mark.parametrize("validation", ["oob", "cross_validation"])
def test_the_best_trial_follows_the_measure_and_the_errors_keep_their_meaning(validation):
    data = {"formula": "x1 + x2", "task": "classification", "noise": 3, "samples": 120}
    model, search = {"kind": "forest", "n_estimators": 20}, {"trials": 12, "validation": validation}
    [usual], [by_auc] = (
        numbers("tuning", data, model, measure=name, **search) for name in ("error", "auc")
    )
    assert by_auc["validation_error"] == usual["validation_error"]
    best = np.argmax(by_auc["measured"]["validation"])
    assert by_auc["best"] == {name: tried[best] for name, tried in by_auc["settings"].items()}
    assert by_auc["best"] != usual["best"] and by_auc["measured"]["baseline"] == 0.5
