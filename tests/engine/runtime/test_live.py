"""Live and Outcome, on stand-in panels whose studies can be held up or made to fail."""

import json
import threading
import time
from dataclasses import dataclass

import numpy as np
import pytest

import engine.runtime.findings
import engine.runtime.live
import engine.runtime.picture
import engine.runtime.pool
import engine.runtime.work
from engine.errors import InputError, NotApplicable
from engine.plotting.marks import Axis, Bars, Figure, Image, Line, Plot, Scale, Subplots, Tube
from engine.plotting.theme import Look, load_theme
from engine.runtime.events import Busy, Drawn, Failed, Frame, Loaded
from engine.runtime.live import Live
from engine.runtime.outcome import finished
from engine.runtime.panel import Panel
from engine.runtime.report import report_text
from engine.runtime.scheduler import Scheduler, State
from engine.runtime.task import Cancelled, Partial, Progress, Stop
from engine.scene.edits import changed, pin_toggled, validated
from tests.waiting import until

LOOK = Look(load_theme())
MODELS = [{"kind": "tree", "max_depth": 1}, {"kind": "forest", "max_depth": 2}]
SCENE = validated({"models": MODELS, "panels": {"tubes": {}, "oob": {}}})


class Rig:
    """A study's result is its model's depth. By depth, it can be `held`, `endless` or `failing`."""

    def __init__(self):
        self.events, self.fitted, self.cancelled = [], [], []
        self.held, self.endless, self.failing = set(), set(), {}
        self.scheduler = Scheduler(2)
        self.live = Live(self.events.append, self.scheduler)

    def panel(self, name):
        rig = self

        @dataclass(frozen=True)
        class Study:
            dataset: object
            model: object

            def needs(self):
                return ()

            def run(self, task):
                return rig.fit(self.model.max_depth, task)

        def numbers(depth):
            return {"depth": np.float64(depth), "gaps": np.array([np.nan]), "notes": ["A note."]}

        return Panel(
            lambda panel, model: Study(panel.dataset, model),
            self.figure,
            numbers,
            ("depth", "gaps"),
        )

    def fit(self, depth, task):
        self.fitted.append(depth)
        if depth in self.failing:
            raise self.failing[depth]
        until(lambda: depth not in self.held or task.stop.flag[0])
        while depth in self.endless:
            time.sleep(0.004)
            yield Partial(Progress(1, 2, "trees"), lambda: depth)
        if task.stop.flag[0]:
            self.cancelled.append(depth)
        return depth

    def figure(self, view):
        depths = np.array([series.result for series in view.series], float)
        top = depths.max()
        image = Image(np.zeros((1, 1)), (0, 1, 0, 1), Scale(0, top, "viridis"))
        marks = (image, Line(depths, depths, "#000000"))
        plot = Plot("plot", Axis(0, top, follows=True), Axis(0, top), marks, features=(0,))
        return Figure(Subplots(((plot,),)), scale=image.scale)

    def show(self, changes=None, dragging=False, names=("tubes",), look=LOOK):
        return self.live.show(changed(SCENE, changes or {}), dict.fromkeys(names, look), dragging)

    def settle(self, *arguments, **options):
        """The frames that showing this brings."""
        before = len(self.of(Frame))
        self.show(*arguments, **options)
        until(lambda: self.live.settled)
        return self.of(Frame)[before:]

    def of(self, kind):
        if kind is Frame:
            return [frame for drawn in self.of(Drawn) for frame in drawn.frames]
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def plot(self):
        return next(self.of(Frame)[-1].figure.layout.plots())

    @property
    def depths(self):
        frames = self.of(Frame)
        return list(self.plot.marks[-1].y) if frames and frames[-1].figure.layout.cells else []


@pytest.fixture
def rig(monkeypatch):
    made = Rig()
    for module in (engine.runtime.work, engine.runtime.findings):
        monkeypatch.setattr(module, "panel_of_kind", made.panel)
    monkeypatch.setattr(engine.runtime.live, "ensure_compiled", lambda announce, in_full: None)
    yield made
    made.live.close()
    made.scheduler.close()
    until(lambda: not made.scheduler.busy)


def test_data_comes_first_and_two_panels_share_equal_studies(rig):
    frames = rig.settle(names=("tubes", "oob"))
    assert rig.events.index(rig.of(Loaded)[0]) < rig.events.index(rig.of(Drawn)[0])
    assert {frame.panel for frame in frames if frame.finished} == {"tubes", "oob"}
    assert sorted(rig.fitted) == [1, 2]
    assert frames[-1].numbers["1"]["depth"] == 2


def test_the_loop_ends_its_own_pauses(rig, monkeypatch):
    monkeypatch.setattr(engine.runtime.pool, "SLOW_JOB", 60)
    rig.endless.add(2)
    rig.show()
    until(lambda: rig.depths == [1, 2])
    rig.endless.clear()
    until(lambda: rig.live.settled)
    rig.live.expect()
    assert rig.settle({"models.1.max_depth": 3})[-1].finished and rig.depths == [1, 3]


def test_an_edit_refits_and_redraws_only_what_it_touches(rig):
    both = {"names": ("tubes", "oob")}
    rig.settle(**both)
    assert rig.settle(**both) == []
    assert [frame.panel for frame in rig.settle({"panels.oob.train": False}, **both)] == ["oob"]
    assert len(rig.settle({"models.0.name": "Oak"}, look=Look(LOOK.theme, 30), **both)) == 2
    rig.settle({"models.1.max_depth": 5}, **both)
    rig.settle(**both)
    assert sorted(rig.fitted) == [1, 2, 5]


def test_hidden_models_and_panels_do_no_work(rig):
    assert rig.settle(names=()) == []
    assert "hidden" in rig.settle({"models.0.hidden": True, "models.1.hidden": True})[0].figure.note
    rig.settle({"models.0.hidden": True})
    assert rig.fitted == [2]


def test_a_panel_that_comes_back_gets_its_picture_again(rig):
    rig.settle()
    rig.settle(names=("oob",))
    assert [frame.panel for frame in rig.settle()] == ["tubes"]


def test_superseded_work_is_cancelled_and_never_drawn(rig):
    rig.held = {7}
    rig.show({"models.1.max_depth": 7})
    until(lambda: 7 in rig.fitted)
    rig.settle()
    until(lambda: rig.cancelled == [7])
    assert rig.depths == [1, 2]


@pytest.mark.parametrize("edit", [{"models.0.max_depth": 3}, {"selection": "1"}, {}])
def test_a_fit_goes_on_through_an_edit_or_a_closed_panel_that_leaves_it_alone(rig, edit):
    rig.endless.add(2)
    rig.show(names=("tubes", "oob"))
    until(lambda: rig.of(Frame))
    generation = rig.show(edit)
    until(lambda: any(event.generation == generation for event in rig.of(Loaded)))
    time.sleep(0.05)
    rig.endless.clear()
    until(lambda: rig.live.settled)
    assert rig.of(Frame)[-1].finished
    assert (rig.fitted.count(2), rig.cancelled) == (1, [])


def test_a_slow_model_is_named_and_does_not_hold_back_the_rest(rig):
    rig.held = {2}
    rig.show()
    until(lambda: rig.depths == [1])
    assert rig.of(Frame)[-1].figure.note == "Still fitting Forest…"
    rig.held = set()
    until(lambda: rig.live.settled)
    assert (rig.depths, rig.of(Frame)[-1].figure.note) == ([1, 2], "")


def test_a_drag_gets_pictures_in_order_while_it_goes_on(rig):
    rig.endless = set(range(1000))
    depths = iter(range(3, 1000))

    def drag():
        rig.show({"models.1.max_depth": next(depths), "seed": len(rig.events)}, dragging=True)
        return len({frame.generation for frame in rig.of(Frame)}) >= 5

    until(drag)
    rig.endless = set()
    rig.settle()
    generations = [frame.generation for frame in rig.of(Frame)]
    assert generations == sorted(generations)
    assert rig.depths == [1, 2]


def test_dragging_a_slow_model_lets_each_fit_give_its_picture(rig):
    rig.settle()
    rig.held = {5}
    rig.show({"models.1.max_depth": 5}, dragging=True)
    until(lambda: 5 in rig.fitted)
    rig.show({"models.1.max_depth": 6}, dragging=True)
    rig.held = set()
    until(lambda: rig.live.settled)
    lines = [next(frame.figure.layout.plots()).marks[-1] for frame in rig.of(Frame)]
    assert [list(line.y) for line in lines[-2:]] == [[1, 5], [1, 6]]


def test_scales_hold_still_until_the_drag_ends(rig):
    rig.settle()
    for depth in (5, 9):
        frame = rig.settle({"models.1.max_depth": depth}, dragging=True)[-1]
        assert (rig.plot.x.high, rig.plot.y.high) == (depth, 2)
        assert frame.figure.scale.high == rig.plot.marks[0].scale.high == 2
    rig.settle({"models.1.max_depth": 9})
    assert rig.plot.y.high == rig.plot.marks[0].scale.high == 9


def test_a_pin_keeps_ghosts_until_it_is_let_go(rig):
    rig.settle(pin_toggled(changed(SCENE, {"models.1.max_depth": 8})))
    _, ghost, line = rig.plot.marks
    assert (list(ghost.y), list(line.y), rig.plot.y.high) == ([1, 8], [1, 2], 8)
    assert ghost.opacity < line.opacity
    rig.settle()
    assert len(rig.plot.marks) == 2


def test_a_lit_region_is_shaded_within_the_axes(rig):
    rig.settle()
    rig.live.light({0: (-np.inf, 0.5)})
    until(lambda: isinstance(rig.plot.marks[-1], Bars))
    assert (rig.plot.marks[-1].left[0], rig.plot.marks[-1].right[0]) == (0, 0.5)
    rig.live.light(None)
    until(lambda: len(rig.plot.marks) == 2)


@pytest.mark.parametrize("failure", [NotApplicable("No trees here."), KeyError("No trees here.")])
def test_a_model_that_fails_is_explained_beside_the_others(rig, failure):
    rig.failing = {2: failure}
    note = rig.settle()[-1].figure.note
    assert note.startswith("Forest: ")
    assert "No trees here." in note
    assert rig.depths == [1]


@pytest.mark.parametrize("changes", [{"data.formula": "sin("}, {"models.1.max_depth": 6}])
def test_bad_input_leaves_the_last_good_picture(rig, changes):
    rig.failing = {6: InputError("Too deep.", "models.1.max_depth")}
    rig.settle()
    assert rig.settle(changes) == []
    assert [failed.error.key for failed in rig.of(Failed)] == list(changes)
    rig.settle({"models.1.max_depth": 3})
    assert rig.depths == [1, 3]


def test_compiling_is_announced(rig, monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(
        engine.runtime.live, "ensure_compiled", lambda say, in_full: say() or compiled.wait()
    )
    rig.show()
    until(lambda: any("Compiling" in busy.message for busy in rig.of(Busy)))
    compiled.set()
    until(lambda: rig.depths == [1, 2])


def test_a_prepared_scene_is_fitted_before_it_is_shown(rig):
    rig.settle()
    rig.live.prepare(changed(SCENE, {"models.1.max_depth": 4}))
    until(lambda: 4 in rig.fitted)
    rig.settle({"models.1.max_depth": 4})
    assert sorted(rig.fitted) == [1, 2, 4]


def test_a_prepared_scene_waits_for_the_end_of_a_drag(rig):
    rig.live.prepare(changed(SCENE, {"models.1.max_depth": 4}))
    rig.settle(dragging=True)
    time.sleep(0.1)
    assert sorted(rig.fitted) == [1, 2]
    rig.settle()
    until(lambda: 4 in rig.fitted)


def test_closing_cancels_and_delivers_no_more(rig):
    rig.held = {1, 2}
    rig.show()
    until(lambda: len(rig.fitted) == 2)
    rig.live.close()
    delivered = len(rig.events)
    until(lambda: len(rig.cancelled) == 2)
    assert len(rig.events) == delivered


def test_a_report_has_every_model_and_only_valid_json(rig):
    rig.failing = {2: NotApplicable("No trees here.")}
    outcome = finished(changed(SCENE, {"models.0.hidden": True}), ["oob"], None, rig.scheduler)
    assert rig.fitted == [2]
    assert json.loads(report_text(outcome.report())) == {
        "data": {"rows": 10, "task": "regression", "split": "random", "features": {"x": "number"}},
        "notes": ["A note.", "Error against trees: Forest: No trees here."],
        "panels": {"oob": [{"depth": 1, "gaps": [None]}, {"depth": None, "gaps": None}]},
    }


def test_waiting_for_an_outcome_can_be_stopped(rig):
    rig.held, stop = {1, 2}, Stop()
    threading.Thread(target=lambda: until(lambda: len(rig.fitted) == 2) or stop.set()).start()
    with pytest.raises(Cancelled):
        finished(SCENE, stop=stop, scheduler=rig.scheduler)
    until(lambda: len(rig.cancelled) == 2)


def test_progress_is_that_of_the_work_still_going():
    done = State(progress=Progress(5, 5, "shuffles"), finished=True)
    trees = Progress(100, 100, "trees")
    for other, expected in (
        (State(), None),
        (State(progress=trees), trees),
        (State(progress=trees, finished=True), trees),
    ):
        assert engine.runtime.findings.Findings(None, {0: done, 1: other}, {}).progress == expected


def test_all_panels_change_together(rig):
    both = {"names": ("tubes", "oob")}
    for depth in range(3, 30):
        rig.show({"models.1.max_depth": depth}, dragging=True, **both)
        time.sleep(0.002)
    rig.settle(**both)
    for drawn in rig.of(Drawn):
        tubes, oob = (frame.numbers["1"]["depth"] for frame in drawn.frames)
        assert tubes == oob


@pytest.mark.parametrize("stage", ["findings.overlaid", "picture.held"])
def test_a_failure_in_drawing_shows_in_its_panel_which_settles(rig, monkeypatch, stage):
    rig.settle()
    with monkeypatch.context() as broken:
        broken.setattr(f"engine.runtime.{stage}", lambda *_: 1 / 0)
        [frame] = rig.settle({"models.1.max_depth": 5}, dragging=True)
    assert frame.finished
    assert "ZeroDivisionError" in frame.figure.note
    rig.settle({"models.1.max_depth": 5})
    assert rig.depths == [1, 5]


def test_a_panel_whose_own_changes_misfit_says_so_beside_the_others(rig):
    changes = {"panels.oob.changes": {"data.formula": "sin("}}
    tubes, oob = rig.settle(changes, names=("tubes", "oob"))
    assert tubes.figure.layout.cells
    assert "own changes" in oob.figure.note
    assert not rig.of(Failed)


@pytest.mark.parametrize("edit", [{"data.noise": 2}, {"models.0.max_depth": 2}])
def test_every_tube_in_a_picture_has_the_same_number_of_repeats(edit):
    scene = validated({"data": {"samples": 80}, "panels": {"tubes": {"repeats": 300}}})
    scene, events, scheduler = changed(scene, pin_toggled(scene)), [], Scheduler(2)
    live = Live(events.append, scheduler)
    for shown in (scene, changed(scene, edit)):
        live.show(shown, {"tubes": LOOK})
        until(lambda: live.settled)
    live.close()
    scheduler.close()
    figures = [event.frames[0].figure for event in events if isinstance(event, Drawn)]
    counts = [
        {len(it.curves) for plot in figure.layout.plots() for it in plot.marks if type(it) is Tube}
        for figure in figures
    ]
    assert {len(alike) for alike in counts} - {0} == {1}
    assert counts[-1] == {300}
    assert any(alike and max(alike) < 300 for alike in counts)


@pytest.mark.parametrize(("formula", "is_unskilled"), [("4*sin(0.7*x1)", False), ("0*x1", True)])
def test_skill_is_judged_only_on_all_the_repeats(formula, is_unskilled):
    data = {"formula": formula, "features": 3, "samples": 50, "noise": 2}
    scene = validated({"data": data, "panels": {"tubes": {"repeats": 400}}})
    events, scheduler = [], Scheduler(2)
    live = Live(events.append, scheduler)
    live.show(scene, {"tubes": LOOK})
    until(lambda: live.settled)
    live.close()
    scheduler.close()
    notes = [event.frames[0].figure.note for event in events if isinstance(event, Drawn)]
    *rough, last = ["always answering the mean" in note for note in notes]
    assert (set(rough), last) == ({False}, is_unskilled)
