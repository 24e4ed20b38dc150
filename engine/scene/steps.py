"""A lesson's steps: going to one, and adding, changing and removing them.

In a file, a step lists only its changes to the scene. In the window the scene is the view on
show, which every slider alters, so there each step is *whole*: it lists all that it shows.
"""

import contextlib
from collections.abc import Callable, Sequence

from engine.errors import InputError
from engine.scene.data import TableData
from engine.scene.edits import changed, difference, pin_changes, plain
from engine.scene.scene import PICTURE, Changes, Scene
from engine.scene.settings import same
from engine.scene.step import Step

VIEW = (*PICTURE, "layout", "maximised", "lettered", "selection", "pinned")
"""The parts of a scene that are seen."""


def without_steps(scene: Scene) -> Scene:
    """The view on show."""
    return scene.model_copy(update={"steps": (), "shown_step": None, "removed_models": ()})


def at_step(scene: Scene, index: int) -> Scene:
    """The scene as a step shows it, without the steps. One with no steps is its own first step."""
    count = len(scene.steps) or 1
    if not 0 <= index < count:
        raise InputError(f"There is no step {index + 1}: the last is step {count}.")
    if not scene.steps:
        return scene
    try:
        return without_steps(changed(without_steps(scene), scene.steps[index].changes))
    except InputError as error:
        raise InputError(f"Step {index + 1}: {error}", error.key) from None


def shown_index(scene: Scene) -> int | None:
    """Which step the view came from, counted from 0."""
    number = scene.shown_step or 0
    return number - 1 if 1 <= number <= len(scene.steps) else None


def begun(scene: Scene, index: int | None = None) -> Scene:
    """A scene as the window holds it: at the given step, else as it was left, else at its first."""
    if not scene.steps:
        return scene
    whole = _rewritten(scene, snapshot)
    if index is None and shown_index(scene) is not None:
        return whole
    return turned_to(whole, index or 0)


def compact(scene: Scene) -> Scene:
    """A scene as a file holds it."""
    if not any(step.changes.keys() == set(VIEW) for step in scene.steps):
        return scene
    return _rewritten(scene, lambda view: difference(without_steps(scene), view))


def snapshot(scene: Scene) -> Changes:
    """The changes of a whole step that shows this view."""
    parts = {part: plain(getattr(scene, part)) for part in VIEW if part != "pinned"}
    return parts | {"pinned": pin_changes(scene)}


def turned_to(scene: Scene, index: int) -> Scene:
    """The scene with one of its whole steps on show. A step with a `fault` leaves the view be."""
    view = scene
    with contextlib.suppress(InputError):
        view = at_step(scene, index)
    pinned = view.pinned or _passing_pin(scene)
    lesson = {"steps": scene.steps, "shown_step": index + 1, "removed_models": ()}
    return view.model_copy(update=lesson | {"pinned": pinned})


def fault(scene: Scene) -> InputError | None:
    """Why the step on show describes no view, if it does not."""
    try:
        if (index := shown_index(scene)) is not None:
            at_step(scene, index)
    except InputError as error:
        return error
    return None


def is_at_step(scene: Scene) -> bool:
    """Whether the view is just as its step has it."""
    index = None if scene.removed_models else shown_index(scene)
    return index is not None and same(scene.steps[index].changes, snapshot(scene))


def has_step_data(scene: Scene) -> bool:
    """Whether the data on show is the step's own."""
    index = shown_index(scene)
    return index is not None and same(scene.steps[index].changes.get("data"), plain(scene.data))


def adds_nothing(scene: Scene, saved: Scene | None) -> bool:
    """Whether all of a scene is in the saved one. Merely turning to another step adds nothing."""
    if saved is None or not scene.steps:
        return scene == saved
    same_lesson = (scene.title, scene.about, scene.steps) == (saved.title, saved.about, saved.steps)
    return same_lesson and (scene == saved or _shows_some_step(scene))


def with_step_added(scene: Scene, controls: Sequence[str] = ()) -> Scene:
    """The view on show as a new step, after the one that it came from."""
    index = shown_index(scene)
    place = len(scene.steps) if index is None else index + 1
    steps = list(scene.steps)
    steps.insert(place, Step(changes=snapshot(scene), controls=tuple(controls)))
    return changed(scene, {"steps": steps, "shown_step": place + 1, "removed_models": ()})


def with_step_moved(scene: Scene, index: int, place: int) -> Scene:
    order = list(range(len(scene.steps)))
    order.insert(place, order.pop(index))
    shown = order.index(shown_index(scene) or 0) + 1
    return changed(scene, {"steps": [scene.steps[old] for old in order], "shown_step": shown})


def with_step_removed(scene: Scene, index: int) -> Scene:
    """The scene at the step that takes this one's place, or with the same view if none is left."""
    rest = changed(scene, {f"steps.{index}": None})
    if not rest.steps:
        return without_steps(rest)
    rest = rest.model_copy(update={"pinned": _passing_pin(scene), "shown_step": 1})
    return turned_to(rest, min(index, len(rest.steps) - 1))


def table_found(scene: Scene, old: TableData, new: TableData) -> Changes:
    """The changes that send whole steps and the pinned view after a table that was lost.

    Those that read it just as `old` does will read it as `new` does. The rest keep their own ways.
    """
    place = {name: getattr(new, name) for name in ("path", "pasted", "sha256")}

    def found(view: Scene | None) -> Changes:
        if not (view and isinstance(view.data, TableData) and _source(view.data) == _source(old)):
            return {}
        return {"data": plain(new if view.data == old else view.data.model_copy(update=place))}

    changes = {f"pinned.{key}": value for key, value in found(scene.pinned).items()}
    for index, step in enumerate(scene.steps):
        with contextlib.suppress(InputError):
            if data := found(at_step(scene, index)):
                changes[f"steps.{index}.changes"] = step.changes | data
    return changes


def _source(data: TableData) -> tuple[object, ...]:
    return data.path, data.pasted, data.bundled, data.sha256


def _shows_some_step(scene: Scene) -> bool:
    """At a step with a fault, the view is still that of the step before."""
    view = snapshot(scene)
    showing = [at for at, step in enumerate(scene.steps) if same(step.changes, view)]
    return shown_index(scene) in showing or (bool(showing) and fault(scene) is not None)


def _passing_pin(scene: Scene) -> Scene | None:
    """A pin that was set while on a step stays as the steps turn. A step's own does not."""
    with contextlib.suppress(InputError):
        if scene.pinned and (index := shown_index(scene)) is not None:
            return None if at_step(scene, index).pinned == scene.pinned else scene.pinned
    return None


def _rewritten(scene: Scene, changes_for: Callable[[Scene], Changes]) -> Scene:
    """A step that does not fit the scene is left as it is, to be explained when it is shown."""
    steps = list(scene.steps)
    for index, step in enumerate(steps):
        with contextlib.suppress(InputError):
            steps[index] = step.model_copy(update={"changes": changes_for(at_step(scene, index))})
    return scene.model_copy(update={"steps": tuple(steps)})
