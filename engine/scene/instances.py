"""Panels as named instances: adding and duplicating them, and saying how they differ."""

import itertools
from collections.abc import Iterable
from string import ascii_lowercase
from typing import Any

from engine.errors import InputError
from engine.scene.data import Data, FormulaData, TableData
from engine.scene.dotted import overrides, own_key, split_own_key
from engine.scene.edits import for_panel, setting_at, value_at
from engine.scene.layout import automatic, panel_cells
from engine.scene.rearranging import beside
from engine.scene.scene import Changes, Scene
from engine.wording import exact_text, shortened, tidied

_LONGEST_VALUE = 40


def free_name(scene: Scene, kind: str) -> str:
    """A name for a further panel: its kind, numbered if that is taken."""
    names = itertools.chain([kind], (f"{kind}{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in scene.panels)


def duplicated(scene: Scene, name: str, aspect: float) -> tuple[str, Changes]:
    """The name of a panel's copy, and the edit that puts it on the panel's right."""
    twin = free_name(scene, scene.panels[name].kind)
    panels = list(scene.panels.items())
    untitled = scene.panels[name].model_copy(update={"title": ""})
    panels.insert(list(scene.panels).index(name) + 1, (twin, untitled))
    changes: Changes = {"panels": dict(panels), "maximised": ""}
    cells = panel_cells(automatic(list(changes["panels"]), aspect), 1, 1)
    if scene.layout or cells[name].top != cells[twin].top:
        layout = scene.layout or automatic(list(scene.panels), aspect) or name
        changes["layout"] = beside(layout, twin, name, "right")
    return twin, changes


def letter_of(scene: Scene, name: str) -> str:
    """A panel's place in reading order, as "(a)", if panels are lettered. After z come aa, bb."""
    if not scene.lettered:
        return ""
    names, cells = list(scene.panels), panel_cells(scene.layout, 1, 1)
    if name in cells:
        names = sorted(cells, key=lambda it: (round(cells[it].top, 2), cells[it].left))
    rounds, place = divmod(names.index(name), len(ascii_lowercase))
    return f"({ascii_lowercase[place] * (rounds + 1)})"


def made_in(scene: Scene, name: str, changes: Changes) -> Changes:
    """An edit made in a panel's plots. What the panel overrides, it changes for that panel."""
    own = scene.panels[name].changes
    return {own_key(name, key) if overrides(own, key) else key: new for key, new in changes.items()}


def compared(scene: Scene, name: str, shown: Iterable[str]) -> list[str]:
    """The shown panels of this one's kind, itself included, if any has changes of its own."""
    alike = [other for other in shown if scene.panels[other].kind == scene.panels[name].kind]
    return alike if any(scene.panels[other].changes for other in alike) else []


def differences(scene: Scene, name: str, shown: Iterable[str]) -> str:
    """What sets a panel apart, such as "Noise = 3". Those it is compared with give theirs too."""
    others = compared(scene, name, shown)
    keys = dict.fromkeys(key for other in others for key in scene.panels[other].changes)
    if scene.panels[name].title:  # Its plots name the models that it does show.
        keys = dict.fromkeys(key for key in keys if not key.endswith(".hidden"))
    view = for_panel(scene, name)
    return ",  ".join(filter(None, dict.fromkeys(stated(view, key) for key in keys)))


def setting_title(scene: Scene, key: str) -> str:
    """A setting's label, with its model's or its panel's name where there could be doubt."""
    panel, key = split_own_key(key)
    if panel is not None and panel in scene.panels:
        return f"{scene.panel_title(panel)}: {setting_title(for_panel(scene, panel), key)}"
    label = setting_at(scene, key).label.rstrip(" =")
    match key.split("."):
        case ["models", index, _] if len(scene.models) > 1:
            return f"{scene.model_names()[int(index)]}: {label.lower()}"
        case ["panels", name, _] if name in scene.panels:
            kinds = [other.kind for other in scene.panels.values()]
            if kinds.count(scene.panels[name].kind) > 1:
                return f"{scene.panel_title(name)}: {label.lower()}"
    return label


def stated(view: Scene, key: str) -> str:
    """A setting and its value. Nothing if this view lacks it, as it may lack another panel's."""
    try:
        value = value_at(view, key)
    except InputError:
        return ""
    match key.split("."):
        case ["data"] | ["data", "kind" | "path" | "pasted" | "bundled" | "sha256" | "points"]:
            return f"Data = {_data_name(view.data)}"
        case ["models"]:
            return f"Models = {_text(view.model_names())}"
        case ["models", index] | ["models", index, "kind" | "name" | "colour" | "hidden"]:
            name = view.model_names()[int(index)]
            return f"Without {name}" if view.models[int(index)].hidden else f"With {name}"
    try:
        return f"{setting_title(view, key)} = {_text(value)}"
    except InputError:
        return f"{key} = {_text(value)}"


def _data_name(data: Data) -> str:
    """Never a table's cells or its folder, since this goes into figures."""
    if isinstance(data, TableData):
        return _text(data.source_name)
    return _text(data.formula if isinstance(data, FormulaData) else data.title)


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        text = ", ".join(map(_text, value)) or "none"
    elif isinstance(value, bool):
        text = "on" if value else "off"
    else:
        text = exact_text(value) if isinstance(value, float) else "none" if value is None else value
    return shortened(tidied(str(text)), _LONGEST_VALUE)
