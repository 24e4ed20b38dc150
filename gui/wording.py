"""The engine names things by the keys of a scene file. The window says what its labels say."""

import contextlib
import re
from collections.abc import Iterator

from engine.errors import InputError
from engine.scene.data import TableData
from engine.scene.dotted import own_key
from engine.scene.edits import setting_at
from engine.scene.scene import Scene
from engine.scene.settings import Settings


def titled_groups(scene: Scene) -> Iterator[tuple[str, str, Settings]]:
    """The key, title and settings of the data, of each model and of each panel."""
    yield "data", "Data", scene.data
    for index, (model, name) in enumerate(zip(scene.models, scene.model_names(), strict=True)):
        yield f"models.{index}", name, model
    for name, panel in scene.panels.items():
        yield f"panels.{name}", scene.panel_title(name), panel


def own_setting_keys(scene: Scene, group: str) -> list[str]:
    """If the group is a panel, the keys of its own changes that a control can move."""
    name, keys = group.removeprefix("panels."), []
    for key in scene.panels[name].changes if name != group else ():
        with contextlib.suppress(InputError):
            if key not in ("data.pasted", "data.points") and setting_at(scene, own_key(name, key)):
                keys.append(own_key(name, key))
    return keys


def in_table_terms(message: str) -> str:
    """A message about a table, with labels in place of the keys."""
    message = re.sub(r" \(data\.\w+[^)]*\)\.$", ".", message)
    message = re.sub(r"list it in data\.(\w+)", r"set its type to \1", message)
    message = re.sub(r'(data\.\w+) to "\w+" or "\w+"', r"\1", message)
    labels = {f"data.{name}": setting.label for name, setting in TableData.declared().items()}
    return re.sub(
        r"(?<= )data\.\w+",
        lambda key: f"the {labels[key[0]].lower()}" if key[0] in labels else key[0],
        message,
    )
