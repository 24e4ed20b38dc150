import contextlib
import gc
import threading
import time
import weakref
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pytest

from engine.data.load import load_dataset
from engine.errors import InputError, NotApplicable
from engine.runtime.cache import Cache, content_key, footprint
from engine.runtime.pool import Queue, thread_count
from engine.runtime.scheduler import HANDICAP, Scheduler, Watcher
from engine.runtime.task import Partial, Progress
from engine.scene.edits import validated
from tests.waiting import until


@dataclass(frozen=True)
class Call:
    name: str
    run: object = field(repr=False)


def watcher(partials=False):
    return Watcher(lambda: None, partials)


def watch(scheduler, study, by=None, lane="", memory_share=0.0):
    return scheduler.watch(study, content_key(study), by or watcher(), Queue(lane, memory_share))


def end_of(scheduler, study, partials=False, **queue):
    run = watch(scheduler, study, watcher(partials), **queue)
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


def test_a_cancelled_study_is_freed_without_the_cycle_collector(scheduler):
    held, gate = [], threading.Event()

    def study(task):
        array = np.zeros(1)
        held.append(weakref.ref(array))
        return list(
            task.map(lambda _: (held.append(array.size), gate.wait(), task.stop.check()), range(9))
        )

    gc.disable()
    try:
        run = watch(scheduler, Call("a", study), by := watcher())
        until(lambda: len(held) == 3)  # Both threads are in a block.
        scheduler.leave(run, by)
        gate.set()
        until(lambda: not scheduler.busy)
        assert held[0]() is None
    finally:
        gc.enable()


def test_equal_studies_run_once_and_are_remembered(scheduler):
    calls, gate = [], threading.Event()
    study = Call("a", lambda task: gate.wait() and (calls.append(1) or "done"))
    runs = [watch(scheduler, study, watcher()) for _ in range(2)]
    gate.set()
    until(lambda: all(run.state.finished for run in runs) and not scheduler.busy)
    runs.clear()
    gc.collect()
    assert end_of(scheduler, study).result == "done"
    assert calls == [1]


def test_studies_that_need_the_same_thing_work_it_out_once_and_together(scheduler):
    calls, both = [], threading.Barrier(2, timeout=30)

    def total(task):
        calls.append(1)
        return sum(task.map(lambda block: both.wait() * 0 + block, range(6)))

    studies = [Call(name, lambda task: task.once("total", partial(total, task))) for name in "ab"]
    runs = [watch(scheduler, study) for study in studies]
    until(lambda: all(run.state.finished for run in runs))
    assert ([run.state.result for run in runs], calls) == ([15, 15], [1])


def test_shared_work_is_taken_over_when_its_study_is_cancelled(scheduler):
    begun, mine = threading.Event(), watcher()

    def kernel(task):
        begun.set()
        until(lambda: task.stop.flag[0])
        return "half"

    first = watch(scheduler, Call("a", lambda task: task.once("key", partial(kernel, task))), mine)
    begun.wait()
    second = watch(scheduler, Call("b", lambda task: task.once("key", lambda: "whole")))
    scheduler.leave(first, mine)
    until(lambda: second.state.finished)
    assert second.state.result == "whole"


def test_only_the_last_watcher_to_leave_cancels(scheduler):
    study = Call("endless", lambda task: sum(task.map(abs, range(10**12))))
    one, two = watcher(), watcher()
    run = watch(scheduler, study, one)
    watch(scheduler, study, two)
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
    run = watch(scheduler, Call("a", kernel), mine)
    begun.wait()
    scheduler.leave(run, mine)
    until(lambda: not scheduler.busy)
    assert end_of(scheduler, Call("a", lambda task: "whole")).result == "whole"


def test_fits_that_hold_every_worker_do_not_hold_up_a_quick_study(scheduler):
    gate, held = threading.Event(), []
    slow = Call("slow", lambda task: list(task.map(lambda _: held.append(1) or gate.wait(), "abc")))
    watch(scheduler, slow, watcher())
    until(lambda: len(held) >= 2)
    try:
        assert (
            end_of(
                scheduler, Call("", lambda task: sum(task.map(abs, range(9)))), lane="quick"
            ).result
            == 36
        )
    finally:
        gate.set()


def test_only_an_urgent_study_gets_a_spare_thread_at_once(scheduler, monkeypatch):
    monkeypatch.setattr("engine.runtime.pool.SLOW_JOB", 1000.0)
    gate, begun = threading.Event(), []
    for name in "ab":
        watch(scheduler, Call(name, lambda _: (begun.append(1), gate.wait())), lane="fits")
    until(lambda: len(begun) == 2)
    usual = watch(scheduler, Call("usual", lambda _: 1), lane="usual")
    queue = Queue("data", is_urgent=True)
    urgent = scheduler.watch(Call("urgent", lambda _: 2), None, watcher(), queue)
    until(lambda: urgent.state.finished)
    assert not usual.state.finished
    gate.set()
    until(lambda: usual.state.finished)


def test_a_paused_pool_begins_only_urgent_work_until_it_resumes(scheduler, monkeypatch):
    monkeypatch.setattr("engine.runtime.pool.SLOW_JOB", 1000.0)
    scheduler.pool.pause()
    usual = watch(scheduler, Call("usual", lambda _: 1))
    queue = Queue("data", is_urgent=True)
    urgent = scheduler.watch(Call("urgent", lambda _: 2), None, watcher(), queue)
    until(lambda: urgent.state.finished)
    assert not usual.state.finished
    scheduler.pool.resume()
    until(lambda: usual.state.finished)


def test_a_pause_that_nobody_ends_runs_out(scheduler):
    scheduler.pool.pause()
    assert end_of(scheduler, Call("usual", lambda _: 1)).result == 1


def test_partial_results_are_made_only_when_wanted_and_due(scheduler):
    def study(task):
        made = []
        for done in range(100):
            time.sleep(0.001)
            yield Partial(Progress(done, 100, "trees"), lambda done=done: made.append(done))
        return made

    assert end_of(scheduler, Call("headless", study)).result == []
    state = end_of(scheduler, Call("live", study), partials=True)
    assert 0 < len(state.result) < 30
    assert state.progress == Progress(100, 100, "trees")


def test_hundreds_of_studies_all_get_turns_on_the_same_few_threads(scheduler):
    before, turns = threading.active_count(), Counter()

    def endless(name, task):
        while True:
            turns[name] += 1
            yield Partial(Progress(0, 1, "trees"))

    runs = [watch(scheduler, Call(str(name), partial(endless, name))) for name in range(700)]
    until(lambda: len(turns) == len(runs) and min(turns.values()) > 2)
    assert threading.active_count() <= before


@pytest.mark.parametrize(("share", "most"), [(0.6, 1), (0.3, 3)])
def test_no_more_fits_run_together_than_memory_allows(share, most):
    running, counts = set(), []

    def fit(block):
        running.add(block)
        time.sleep(0.003)
        counts.append(len(running))
        running.discard(block)

    with contextlib.closing(Scheduler(8)) as many:
        end_of(many, Call("a", lambda task: list(task.map(fit, range(60)))), memory_share=share)
    assert len(counts) == 60
    assert max(counts) <= most


def test_studies_that_differ_in_the_middle_of_a_long_array_have_different_keys():
    @dataclass(frozen=True)
    class Masked:
        mask: np.ndarray
        count: object = 1

    mask = np.zeros(2000, bool)
    other = np.arange(2000) == 1000
    keys = [content_key(Masked(*given)) for given in [(mask,), (other,), (mask, 1.0)]]
    assert len(set(keys)) == 3
    assert content_key(Masked(mask.copy())) == keys[0]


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


def test_a_study_passes_cancelled_ones_of_its_lane_that_are_slow_to_stop(scheduler):
    gate, begun, by = threading.Event(), [], watcher()
    slow = (Call(name, lambda _: (begun.append(1), gate.wait())) for name in "ab")
    stale = [watch(scheduler, study, by, lane="forest") for study in slow]
    try:
        until(lambda: len(begun) == 2)
        for run in stale:
            scheduler.leave(run, by)
        assert end_of(scheduler, Call("new", lambda _: 1), lane="forest").result == 1
    finally:
        gate.set()


def test_a_study_with_something_to_show_gives_way_to_one_with_nothing():
    turns = []

    def endless(name, result, task):
        while True:
            turns.append(name)
            time.sleep(0.001)
            yield Partial(Progress(0, 1, "trees"), result)

    with contextlib.closing(Scheduler(1)) as one:
        blank = watch(one, Call("blank", partial(endless, "blank", None)), watcher(True))
        shown = watch(one, Call("shown", partial(endless, "shown", lambda: 1)), watcher(True))
        until(lambda: shown.state.result)
        assert (shown.queue.handicap, blank.queue.handicap) == (HANDICAP, 0)
        seen = turns.count("shown")
        until(lambda: turns.count("shown") > seen + 1)
        assert blank.queue.served > HANDICAP


def test_a_cancelled_study_stops_drawing_rows_and_the_next_draws_them_all(scheduler, monkeypatch):
    data = validated({"data": {"kind": "taxi", "samples": 50_000}}).data
    dataset = load_dataset(data, 4021)
    whole = dataset.training_sets(range(1))
    batches, gate, draw = [], threading.Event(), type(dataset.truth).draw

    def held_up(process, draws):
        batches.append(draws)
        gate.wait()
        return draw(process, draws)

    monkeypatch.setattr(type(dataset.truth), "draw", held_up)
    run = watch(scheduler, Call("cancelled", lambda task: dataset.train), by := watcher())
    until(lambda: batches)
    scheduler.leave(run, by)
    gate.set()
    until(lambda: not scheduler.busy)
    assert len(batches) == 1
    drawn = end_of(scheduler, Call("next", lambda task: dataset.train)).result
    assert np.array_equal(drawn.x, whole.x[0]) and np.array_equal(drawn.y, whole.y[0])
