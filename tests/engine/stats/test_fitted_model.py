"""The one fit that panels share."""

import contextlib
from collections import Counter

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeRegressor

import engine.learners.grown
import engine.stats.fitted
from engine.data.splits import folds
from engine.plotting.theme import Look, load_theme
from engine.runtime.cache import Cache
from engine.runtime.live import Live
from engine.runtime.scheduler import Scheduler
from engine.runtime.task import Cancelled, Task
from engine.scene.adapted_models import Linear
from engine.scene.edits import changed, validated
from engine.scene.models import Boosting, Forest, Tree
from engine.stats.error_curve import Scoring
from engine.stats.fitted import FittedModel
from engine.stats.refits import Refits
from engine.stats.staged import StagedFit
from tests.fitting import table
from tests.waiting import until


@pytest.fixture
def grown(monkeypatch):
    """How many times each tree has been grown, by its key."""
    counts, grow = Counter(), engine.learners.grown.grow

    def counting(training, balance, rules, keys, *rest):
        forest = grow(training, balance, rules, keys, *rest)
        counts.update((rules, key) for key in keys.ravel().tolist())
        return forest

    monkeypatch.setattr(engine.learners.grown, "grow", counting)
    return counts


@pytest.fixture
def show():
    with contextlib.closing(Scheduler(2)) as scheduler:
        live = Live(lambda event: None, scheduler)

        def settle(scene):
            live.show(scene, dict.fromkeys(scene.panels, Look(load_theme())))
            until(lambda: live.settled)

        yield settle
        live.close()


def noisy(rows=400, classes=0, holdout=0.25):
    random = np.random.default_rng(1)
    x = random.normal(size=(rows, 4))
    y = x[:, 0] + x[:, 1] ** 2 + random.normal(size=rows)
    return table(x, np.digitize(y, [0, 2]) if classes else y, classes, holdout=holdout)


def test_panels_grow_each_tree_once_between_them_and_a_probe_grows_none(show, grown):
    models = [{"kind": "forest"}, {"kind": "boosting"}]
    data = {"kind": "friedman1", "samples": 15_000}
    scene = validated({"data": data, "models": models, "panels": {"oob": {}, "tree": {}}})
    show(scene)
    assert (len(grown), max(grown.values())) == (200, 1)
    scene = changed(scene, {"panels.importance": {}, "panels.growth": {"stage": 60}})
    show(scene)
    show(changed(scene, {"panels.tree.probe": "x1=0.9", "panels.tree.tree": 77}))
    assert (len(grown), max(grown.values())) == (200, 1)


def test_tubes_mosaic_and_dartboard_share_their_refits(show, grown):
    panels = {"tubes": {"repeats": 20}, "mosaic": {}, "dartboard": {"repeats": 30}}
    data = {"formula": "x1 + x2", "samples": 50}
    show(validated({"data": data, "models": [{"kind": "forest"}], "panels": panels}))
    assert (len(grown), max(grown.values())) == (30 * 100, 1)


@pytest.mark.parametrize("model", [Forest(n_estimators=30), Boosting(n_estimators=30)])
@pytest.mark.parametrize("room", [0, 300_000])
def test_what_is_not_kept_is_grown_again_to_the_same_bits(model, room, monkeypatch):
    dataset = noisy(8000)
    [expected] = FittedModel(Task(), dataset, model, 0).predict(dataset.test.x)
    monkeypatch.setattr(
        engine.stats.fitted, "_LEAST_ROOM", room // (1 if model.kind == "forest" else 30)
    )
    task = Task(fits=Cache(900_000))
    for _ in range(2):
        [again] = FittedModel(task, dataset, model, 0).predict(dataset.test.x)
        assert again.tobytes() == expected.tobytes()
    assert task.fits.size <= room


def test_refits_never_push_a_fitted_model_out():
    dataset, task = noisy(40), Task()
    FittedModel(task, dataset, Forest(), 0).predict(dataset.train.x)
    for seed in range(2 * task.fits.most):
        Refits(task, dataset, Forest(n_estimators=2), seed).predict(range(2), dataset.train.x)
    assert FittedModel(task, dataset, Forest(), 0).is_kept


def test_a_booster_that_was_cancelled_in_mid_fit_is_finished_by_the_next_to_ask():
    dataset, model, first = noisy(8000), Boosting(), Task()
    FittedModel(first, dataset, model, 0).members(range(1))
    first.stop.set()
    with pytest.raises(Cancelled):
        FittedModel(first, dataset, model, 0).members(range(99, 100))
    answers = [
        FittedModel(task, dataset, model, 0).predict(dataset.test.x)
        for task in (Task(fits=first.fits), Task())
    ]
    assert np.array_equal(*answers)


@pytest.mark.parametrize("model", [Forest(n_estimators=9), Boosting(n_estimators=9)])
def test_refits_are_the_same_however_they_were_cut_up(model):
    dataset, task, alone = noisy(60, classes=3), Task(), Task()
    alone.keeps_fits = False
    for start, stop in np.sort(np.random.default_rng(0).integers(0, 30, (12, 2))).tolist():
        asked = range(start, stop + 1), dataset.test.x
        ([kept], runs), ([fresh], [run]) = (
            Refits(it, dataset, model, 0).predict(*asked, score=True) for it in (task, alone)
        )
        assert np.array_equal(kept, fresh)
        assert np.array_equal(np.concatenate([it.predictions for it in runs]), run.predictions)


def test_leaves_part_the_rows_as_scikit_learns_do():
    dataset = noisy()
    (x, y), points = (dataset.train.x, dataset.train.y), dataset.train.x
    ours = FittedModel(Task(), dataset, Tree(max_depth=4), 0).leaves(points)[0, :, 0]
    theirs = DecisionTreeRegressor(max_depth=4).fit(x, y).apply(points)
    assert np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


def test_leaves_and_in_bag_weights_give_the_forests_prediction():
    dataset = noisy()
    fitted = FittedModel(Task(), dataset, Forest(n_estimators=150, min_samples_leaf=3), 0)
    together = fitted.leaves(dataset.train.x)[..., 0] == fitted.leaves(dataset.test.x[:1])[..., 0]
    weights = together * fitted.in_bag()
    weights = (weights / weights.sum(axis=1, keepdims=True)).mean(axis=0)
    assert weights @ dataset.train.y == pytest.approx(fitted.predict(dataset.test.x)[0][0, 0])


def test_a_forests_unseen_predictions_give_its_oob_and_test_errors():
    dataset, task = noisy(), Task()
    unseen = FittedModel(task, dataset, Forest(), 0).unseen_predictions()[:, 0]
    curve, rows = (
        task.complete(StagedFit(dataset, Forest(), 0, (Scoring(),)))[Scoring].usual,
        len(dataset.train.y),
    )
    assert ((unseen[:rows] - dataset.train.y) ** 2).mean() == pytest.approx(curve.oob_error[-1])
    assert ((unseen[rows:] - dataset.test.y) ** 2).mean() == pytest.approx(curve.test_error[-1])


@pytest.mark.parametrize("trees", [5, 10, 20])
def test_a_small_forests_unseen_error_is_that_of_the_whole_forest(trees):
    dataset = noisy(8000, holdout=0.5)
    unseen = FittedModel(Task(), dataset, Forest(n_estimators=trees), 0).unseen_predictions()[:, 0]
    x = np.concatenate([dataset.train.x, dataset.test.x])
    misses = np.minimum((unseen - x[:, 0] - x[:, 1] ** 2) ** 2, 2)
    assert misses[:4000].mean() == pytest.approx(misses[4000:].mean(), rel=0.15)


def test_without_a_bag_unseen_predictions_are_cross_validated():
    dataset = noisy(holdout=0)
    x, y, fold_of = dataset.train.x, dataset.train.y, np.empty(400, int)
    for number, (_, fold) in enumerate(folds(dataset.train, 5, False, 0)):
        fold_of[fold] = number
    expected = cross_val_predict(LinearRegression(), x, y, cv=PredefinedSplit(fold_of))
    assert FittedModel(Task(), dataset, Linear(), 0).unseen_predictions()[:, 0] == pytest.approx(
        expected
    )


@pytest.mark.parametrize("model", [Tree(), Forest(n_estimators=2), Boosting(max_depth=8)])
def test_no_unseen_prediction_knows_its_rows_label(model):
    random = np.random.default_rng(2)
    dataset = table(random.normal(size=(600, 3)), random.integers(0, 2, 600), classes=2)
    unseen = FittedModel(Task(), dataset, model, 0).unseen_predictions()
    assert unseen.sum(axis=1) == pytest.approx(1)
    assert (unseen.argmax(axis=1) == dataset.train.y).mean() == pytest.approx(0.5, abs=0.08)
