"""Keeping what names a model on that model, once another is removed or it is renamed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from engine.markup import LIVE_NUMBER
from engine.scene.dotted import Changes, place_among
from engine.scene.scene import Scene
from engine.scene.steps import shown_index

_NUMBERED = re.compile(r"((?:panels\.[^.]+\.changes\.)?([^.]+))\.(\d{1,3})(?=\.)")
_GONE = "removed"
"""In place of a model's number, so that a text shows no value and not another model's."""


@dataclass(frozen=True)
class _Renumbering:
    """From models of these colours to those of a scene. A model keeps its colour."""

    colours: Sequence[object]
    scene: Scene

    def place(self, old: int) -> int | None:
        return place_among(old, self.colours, [model.colour for model in self.scene.models])

    def key(self, key: str) -> str:
        """Of a setting, or of a live number."""
        if not (found := _NUMBERED.match(key)):
            return key
        panel = self.scene.panels.get(found[2])
        if "models" in panel.changes if panel else found[2] != "models":
            return key
        place = self.place(int(found[3]))
        return f"{found[1]}.{_GONE if place is None else place}{key[found.end() :]}"

    def text(self, text: str) -> str:
        return LIVE_NUMBER.sub(lambda it: it[0].replace(it["key"], self.key(it["key"]), 1), text)


def with_step_renumbered(scene: Scene) -> Scene:
    """The scene, with its whole step on show speaking of the models as the view numbers them."""
    if (index := shown_index(scene)) is None:
        return scene
    step, models = scene.steps[index], scene.steps[index].changes.get("models")
    if not (isinstance(models, list) and all(isinstance(it, dict) for it in models)):
        return scene
    now = _Renumbering([model.get("colour") for model in models], scene)
    if all(now.place(old) == old for old in range(len(models))):
        return scene
    texts = {name: now.text(getattr(step, name)) for name in ("title", "caption", "question")}
    lists = {
        "choices": tuple(map(now.text, step.choices)),
        "goals": tuple(it.model_copy(update={"number": now.key(it.number)}) for it in step.goals),
        "controls": tuple(key for key in map(now.key, step.controls) if f".{_GONE}." not in key),
    }
    steps = *scene.steps[:index], step.model_copy(update=texts | lists), *scene.steps[index + 1 :]
    return scene.model_copy(update={"steps": steps})


def panels_renumbered(before: Scene, after: Scene) -> Changes:
    """The changes that keep panels' titles, annotations and choices on their models."""
    now, names = _Renumbering([model.colour for model in before.models], after), after.model_names()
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
            new["parameter"] = now.key(swept).removeprefix(f"models.{_GONE}.")
        changes |= {
            f"panels.{name}.{key}": it for key, it in new.items() if it != getattr(panel, key)
        }
    return changes
