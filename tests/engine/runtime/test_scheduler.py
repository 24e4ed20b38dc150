import gc
import threading
import time
import weakref
from dataclasses import dataclass, field

import numpy as np
import pytest

from engine.errors import InputError, NotApplicable
from engine.runtime.cache import Cache, footprint
from engine.runtime.pool import thread_count
from engine.runtime.scheduler import Scheduler, Watcher
from engine.runtime.task import Progress


@dataclass(frozen=True)
class Call:
    name: str
    run: object = field(repr=False)


@dataclass(frozen=True)
class OtherCall(Call):
    pass


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def watcher(rough=False):
    return Watcher(lambda: None, rough)


def end_of(scheduler, study, rough=False):
    run = scheduler.watch(study, watcher(rough))
    until(lambda: run.state.finished)
    return run.state


@pytest.fixture
def scheduler():
    made = Scheduler(2)
    yield made
    made.close()


def test_blocks_come_in_order_and_only_a_few_are_begun_early(scheduler):
    begun, leads = [], []

    def work(block):
        begun.append(block)
        time.sleep(0.001 * (block % 3))
        return block

    def study(task):
        return [leads.append(len(begun) - part) or part for part in task.map(work, range(60))]

    assert end_of(scheduler, Call("a", study)).result == list(range(60))
    assert max(leads) <= 4


def test_equal_studies_run_once_and_are_remembered(scheduler):
    calls, gate = [], threading.Event()
    study = Call("a", lambda task: gate.wait() and (calls.append(1) or "done"))
    runs = [scheduler.watch(study, watcher()) for _ in range(2)]
    gate.set()
    until(lambda: all(run.state.finished for run in runs) and not scheduler.busy)
    runs.clear()
    gc.collect()
    assert end_of(scheduler, study).result == "done"
    assert calls == [1]


def test_only_the_last_watcher_to_leave_cancels(scheduler):
    study = Call("endless", lambda task: sum(task.map(abs, range(10**12))))
    one, two = watcher(), watcher()
    run = scheduler.watch(study, one)
    scheduler.watch(study, two)
    scheduler.leave(run, one)
    assert not run.stop.flag[0]
    scheduler.leave(run, two)
    until(lambda: not scheduler.busy)
    assert not run.state.finished


def test_what_a_stopped_kernel_returns_is_never_kept(scheduler):
    begun = threading.Event()

    def kernel(task):
        begun.set()
        until(lambda: task.stop.flag[0])
        return "half"

    mine = watcher()
    run = scheduler.watch(Call("a", kernel), mine)
    begun.wait()
    scheduler.leave(run, mine)
    until(lambda: not scheduler.busy)
    assert end_of(scheduler, Call("a", lambda task: "whole")).result == "whole"


def test_fits_that_hold_every_worker_do_not_hold_up_a_quick_study(scheduler):
    gate, held = threading.Event(), []
    slow = Call("slow", lambda task: list(task.map(lambda _: held.append(1) or gate.wait(), "abc")))
    scheduler.watch(slow, watcher())
    until(lambda: len(held) >= 2)
    try:
        assert (
            end_of(scheduler, OtherCall("", lambda task: sum(task.map(abs, range(9))))).result == 36
        )
    finally:
        gate.set()


def test_rough_results_are_made_only_when_wanted_and_due(scheduler):
    def study(task):
        made = []
        for done in range(1000):
            task.offer(Progress(done, 1000, "repeats"), lambda done=done: made.append(done))
        return made

    assert end_of(scheduler, Call("headless", study)).result == []
    state = end_of(scheduler, Call("live", study), rough=True)
    assert state.result[0] == 0
    assert len(state.result) < 100
    assert state.progress == Progress(1000, 1000, "repeats")


@pytest.mark.parametrize(
    ("failure", "words", "crashed"),
    [
        (NotApplicable("Add a feature."), "Add a feature.", False),
        (InputError("No such class.", "key"), "No such class.", False),
        (ZeroDivisionError("oops"), "ZeroDivisionError: oops", True),
    ],
)
def test_a_failure_in_a_block_ends_only_its_study(scheduler, caplog, failure, words, crashed):
    def work(block):
        raise failure

    state = end_of(scheduler, Call("bad", lambda task: list(task.map(work, range(9)))))
    assert words in state.problem
    assert state.crashed == ("Traceback" in caplog.text) == crashed
    assert end_of(scheduler, Call("good", lambda task: sum(task.map(abs, [1, 2])))).result == 3


def test_a_finished_study_lets_go_of_its_data(scheduler):
    def study_of(data):
        return Call("a", lambda task: sum(task.map(lambda block: data[block], range(5))))

    data = np.ones(5)
    alive, study = weakref.ref(data), study_of(data)
    assert end_of(scheduler, study).result == 5
    del data, study
    until(lambda: alive() is None)


def test_the_cache_is_bounded_by_bytes():
    cache = Cache(100_000)
    for name in "abc":
        cache.put(name, [np.zeros(4000)])
    cache.get("a")
    cache.put("d", np.zeros(4000)[:1])
    cache.put("huge", np.zeros(10_000))
    assert [name for name in ["a", "b", "c", "d", "huge"] if cache.get(name) is not None] == [
        *"acd"
    ]
    assert cache.size <= cache.limit


def test_views_of_one_array_are_counted_once():
    whole = np.zeros(100_000)
    assert whole.nbytes < footprint({"a": whole[:5], "b": whole[5:]}) < 1.1 * whole.nbytes


def test_the_environment_sets_the_threads(monkeypatch):
    monkeypatch.setenv("FORESTSCOPE_THREADS", "8")
    assert thread_count() == 8
    monkeypatch.setenv("FORESTSCOPE_THREADS", "0")
    with pytest.raises(InputError, match="from 1 to"):
        thread_count()
