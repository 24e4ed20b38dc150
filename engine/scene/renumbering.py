"""Keeping what names a model on that model, once another is removed or it is renamed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from engine.markup import LIVE_NUMBER
from engine.scene.dotted import Changes
from engine.scene.scene import Scene
from engine.scene.steps import shown_index

_NUMBERED = re.compile(r"((?:panels\.[^.]+\.changes\.)?([^.]+))\.(\d{1,3})(?=\.)")
REMOVED = "removed"
"""In place of a model's number, so that a text shows no value and not another model's."""


@dataclass(frozen=True)
class _Renumbering:
    """To a scene, from before the models at these places were removed in turn."""

    removed: Sequence[int]
    scene: Scene

    def place(self, old: int) -> int | None:
        for gone in self.removed:
            if old == gone:
                return None
            old -= old > gone
        return old

    def key(self, key: str) -> str:
        """Of a setting, or of a live number."""
        if not (found := _NUMBERED.match(key)):
            return key
        panel = self.scene.panels.get(found[2])
        if "models" in panel.changes if panel else found[2] != "models":
            return key
        place = self.place(int(found[3]))
        return f"{found[1]}.{REMOVED if place is None else place}{key[found.end() :]}"

    def text(self, text: str) -> str:
        return LIVE_NUMBER.sub(lambda it: it[0].replace(it["key"], self.key(it["key"]), 1), text)


def with_step_renumbered(scene: Scene) -> Scene:
    """The scene, with its step on show speaking of the models as the view numbers them."""
    if not scene.removed_models or (index := shown_index(scene)) is None:
        return scene
    step, now = scene.steps[index], _Renumbering(scene.removed_models, scene)
    texts = {name: now.text(getattr(step, name)) for name in ("title", "caption", "question")}
    lists = {
        "choices": tuple(map(now.text, step.choices)),
        "goals": tuple(it.model_copy(update={"number": now.key(it.number)}) for it in step.goals),
        "controls": tuple(key for key in map(now.key, step.controls) if f".{REMOVED}." not in key),
    }
    steps = *scene.steps[:index], step.model_copy(update=texts | lists), *scene.steps[index + 1 :]
    return scene.model_copy(update={"steps": steps})


def panels_renumbered(before: Scene, after: Scene, removed: Sequence[int]) -> Changes:
    """The changes that keep panels' titles, annotations and choices on their models."""
    now, names = _Renumbering(removed, after), after.model_names()
    places = {name: now.place(old) for old, name in enumerate(before.model_names())}
    changes: Changes = {}
    for name, panel in after.panels.items():
        if "models" in panel.changes:
            continue
        new: Changes = {"title": now.text(panel.title), "annotations": ()}
        for note in panel.annotations:
            if (place := places.get(note.plot_title)) is not None:
                new["annotations"] += (note.model_copy(update={"plot_title": names[place]}),)
            elif not (note.plot_title in places and note.plot_title in names):
                new["annotations"] += (note,)
        if number := getattr(panel, "model", None):
            new["model"] = None if (place := now.place(number - 1)) is None else place + 1
        if swept := getattr(panel, "parameter", ""):
            new["parameter"] = now.key(swept).removeprefix(f"models.{REMOVED}.")
        changes |= {
            f"panels.{name}.{key}": it for key, it in new.items() if it != getattr(panel, key)
        }
    return changes
