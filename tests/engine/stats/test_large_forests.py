"""Several panels on a forest that is slow to grow and too large to keep."""

import contextlib
import threading
import time

import numpy as np
import pytest

import engine.learners.grown
import engine.runtime.budget
import engine.stats.fitted
import engine.stats.shared_passes
import engine.stats.unseen
from engine.data.dataset import TrainingSets
from engine.data.load import load_dataset
from engine.panels.errors.class_study import ClassStudy
from engine.panels.errors.number_study import NumberStudy
from engine.panels.rows.study import RowPredictions
from engine.plotting.theme import Look, load_theme
from engine.runtime.cache import Cache
from engine.runtime.findings import Findings
from engine.runtime.outcome import finished
from engine.runtime.pool import Queue
from engine.runtime.scheduler import Scheduler, State, Watcher
from engine.runtime.task import Task
from engine.scene.edits import validated
from engine.scene.models import Boosting, Forest
from engine.sources import FIRST_QUESTIONS
from engine.stats.fitted import FittedModel
from engine.stats.unseen import unseen_predictions
from tests.engine.stats.test_fitted_model import grown, noisy  # noqa: F401
from tests.waiting import until

FOREST = Forest(n_estimators=50)


@pytest.fixture
def large(monkeypatch):
    """Trees come one at a time, none is kept, and every fit counts as slow."""
    monkeypatch.setattr(engine.stats.fitted, "block_size", lambda seconds: 1)
    monkeypatch.setattr(engine.stats.fitted, "_LEAST_ROOM", 1)
    monkeypatch.setattr(engine.stats.fitted, "_BYTES_A_CELL", 10**9)
    monkeypatch.setattr(engine.stats.unseen, "_SLOW_SECONDS", 0)


def two_passes(dataset):
    task = Task()
    fitted = FittedModel(task, dataset, FOREST, 0)
    places = dataset.test.x, dataset.train.x
    return [fitted.ask(lambda members, x=x: members.total(x)) for x in places]


@pytest.mark.parametrize(("room", "growths"), [(2**30, 51), (0, 100)])
def test_passes_that_overlap_grow_each_tree_once(large, grown, monkeypatch, room, growths):  # noqa: F811
    dataset = noisy()
    expected = [np.array(list(one)) for one in two_passes(dataset)]
    grown.clear()
    monkeypatch.setattr(engine.stats.shared_passes, "_AHEAD_BYTES", room)
    ahead, behind = two_passes(dataset)
    first = next(behind)
    assert np.array_equal(list(ahead), expected[0])
    assert np.array_equal([first, *behind], expected[1])
    assert grown.total() == growths


def test_a_question_that_fails_spoils_only_its_own_pass(large):
    fitted = FittedModel(Task(), noisy(), FOREST, 0)
    failing = fitted.ask(lambda members: 1 / (members.span.start - 5))
    next(failing)
    assert list(fitted.ask(lambda members: members.span.start)) == list(range(50))
    with pytest.raises(ZeroDivisionError):
        list(failing)


@pytest.mark.parametrize("threads", [1, 4])
def test_the_first_questions_get_the_numbers_of_a_forest_that_is_kept(request, threads):
    data = {"kind": "friedman1", "samples": 300}
    scene = validated({"data": data, "models": [FOREST], "panels": FIRST_QUESTIONS["panels"]})

    def report(threads):
        with contextlib.closing(Scheduler(threads)) as scheduler:
            return finished(scene, scheduler=scheduler).report()["panels"]

    kept = report(1)
    request.getfixturevalue("large")
    shared = report(threads)
    assert shared == report(2)
    assert shared["rows"] == kept["rows"]
    for panel, key in (("errors", "full_error"), ("explain", "interval")):
        assert shared[panel][0][key] == pytest.approx(kept[panel][0][key])


def test_a_study_takes_over_from_one_that_is_cancelled(large, monkeypatch):
    dataset, begun, go_on = noisy(), threading.Event(), threading.Event()
    expected, left_out = unseen_predictions(Task(), dataset, FOREST, 0), FittedModel._left_out

    def held_up(*arguments):
        begun.set()
        go_on.wait(30)
        return left_out(*arguments)

    monkeypatch.setattr(FittedModel, "_left_out", held_up)
    study, watcher = RowPredictions(dataset, FOREST, 0), Watcher(lambda: None)
    with contextlib.closing(Scheduler(2)) as scheduler:
        first = scheduler.watch(study, "first", watcher, Queue(""))
        assert begun.wait(30)
        second = scheduler.watch(study, "second", watcher, Queue(""))
        scheduler.leave(first, watcher)
        go_on.set()
        until(lambda: second.state.finished)
    assert np.array_equal(second.state.result.predictions, expected)


@pytest.mark.parametrize("model", [FOREST, Boosting(n_estimators=5)])
@pytest.mark.parametrize("classes", [0, 3])
def test_a_first_look_is_the_first_trees_on_held_out_rows(large, model, classes):
    dataset = noisy(classes=classes)
    study = ClassStudy(dataset, model, 0, 1) if classes else NumberStudy(dataset, model, 0, False)
    steps = Task().steps(study)
    next(steps)
    scored = next(steps).result().scored
    [expected] = FittedModel(Task(), dataset, model, 0).predict(dataset.test.x, size=2)
    assert scored.is_first_look
    assert scored.predictions == pytest.approx(expected)
    assert np.array_equal(dataset.rows_at(scored.places).y, dataset.test.y)


@pytest.mark.parametrize(
    ("rough", "note"), [({0, 1}, "A first look at 2,000 held-out"), ({0}, "Forest is still")]
)
def test_a_first_look_says_so_and_ranks_nothing(large, rough, note):
    models = [FOREST, Boosting(n_estimators=5)]
    scene = validated({"data": {"kind": "friedman1"}, "models": models, "panels": {"errors": {}}})
    whole = finished(scene).numbers["errors"]
    states = dict(whole.models)
    for at in rough:
        study = NumberStudy(whole.panel.dataset, scene.models[at], scene.seed, False)
        states[at] = State(next(Task().steps(study)).result())
    said = Findings(whole.panel, states, {}, 0, 0, None).figure(Look(load_theme())).note
    assert note in said
    assert "beat" not in said


def test_predictions_too_large_to_cache_are_shared_while_they_are_held():
    task, dataset = Task(results=Cache(100)), noisy()
    held = unseen_predictions(task, dataset, FOREST, 0)
    assert unseen_predictions(task, dataset, FOREST, 0) is held


@pytest.mark.parametrize("fits", [1, 3])
def test_the_memory_guard_counts_a_fit_for_each_thread_that_holds_one(large, monkeypatch, fits):
    data = {"kind": "friedman1", "samples": 300}
    scene = validated({"data": data, "models": [FOREST], "panels": {"rows": {}}})
    needs = list(RowPredictions(load_dataset(scene.data, 0), FOREST, 0).needs())
    limit = sum(need.size * (1 if need.lasting else fits + 0.5) for need in needs)
    monkeypatch.setattr(engine.runtime.budget, "MAX_BYTES", limit)
    grow, growing, counts = engine.learners.grown.grow, [], []

    def slowly(*arguments):
        growing.append(None)
        time.sleep(0.005)
        counts.append(len(growing))
        growing.pop()
        return grow(*arguments)

    monkeypatch.setattr(engine.learners.grown, "grow", slowly)
    with contextlib.closing(Scheduler(8)) as scheduler:
        finished(scene, scheduler=scheduler)
    assert len(counts) == 50
    assert max(counts) <= fits


def test_rows_that_are_in_use_are_not_sorted_again_after_a_fit_to_others():
    dataset = noisy()
    in_use = TrainingSets.of(dataset.train)
    TrainingSets.of(dataset.test)
    assert TrainingSets.of(dataset.train) is in_use
