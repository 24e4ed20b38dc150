"""Reading and changing a scene by dotted keys, such as "models.0.max_depth"."""

import contextlib
from typing import Any, get_args, get_origin

from pydantic import ValidationError

from engine.errors import InputError
from engine.scene.kinds import KINDS
from engine.scene.messages import explained, suggestion
from engine.scene.migration import migrated
from engine.scene.panel_settings import PanelSettings
from engine.scene.panels import PANELS
from engine.scene.scene import Changes, Scene
from engine.scene.settings import Setting, Settings, same
from engine.scene.toml_text import read_toml


def validated(raw: dict[str, Any]) -> Scene:
    """The scene that plain values describe. Raises InputError for the first thing wrong."""
    raw = migrated(raw)
    if isinstance(data := raw.get("data"), dict):
        raw = raw | {"data": {"kind": _kind_of(data)} | data}
    try:
        return Scene.model_validate(raw)
    except ValidationError as failure:
        raise explained(failure) from None


def changed(scene: Scene, changes: Changes) -> Scene:
    """The scene after these changes, made in order and validated together.

    A key may name a whole group. None removes a model, a panel or a step, and the index one past
    the last adds one. Text is read by the key's type.
    """
    raw = dict(scene)
    for key, value in changes.items():
        _assign(raw, key, value)
    return validated(raw)


def for_panel(scene: Scene, name: str) -> Scene:
    """The scene as one panel sees it, after its own changes. Raises InputError if they misfit."""
    changes = scene.panels[name].changes
    return changed(scene, changes) if changes else scene


def value_at(scene: Scene, key: str) -> Any:
    """A setting's value, or a whole group. A panel that is not shown has its defaults."""
    value: Any = scene
    for part in key.split("."):
        if value is scene.panels and part in PANELS and part not in value:
            value = PANELS[part].model_validate({})
            continue
        members = vars(value) if isinstance(value, Settings) else _opened(value, key)
        if isinstance(members, list):
            value = members[_index(part, len(members), key)]
        elif part in members:
            value = members[part]
        else:
            raise InputError(f"{key} is not a setting. {suggestion(part, members)}", key)
    return value


def setting_at(scene: Scene, key: str) -> Setting:
    """The declaration of a setting."""
    owner, _, name = key.rpartition(".")
    group = value_at(scene, owner) if owner else scene
    declared = group.declared() if isinstance(group, Settings) else {}
    if name not in declared:
        raise InputError(f"{key} is not a setting. {suggestion(name, declared)}", key)
    return declared[name]


def difference(old: Scene, new: Scene) -> Changes:
    """The changes, in plain values, that turn one scene into another."""
    return plain(_difference(old, new, ""))


def plain(value: Any) -> Any:
    """Settings as dicts and lists, with `kind` first and other defaults left out."""
    if isinstance(value, Settings):
        fields = type(value).model_fields
        kept = {"kind": value.kind} if hasattr(value, "kind") else {}
        for name, given in value:
            if not same(given, fields[name].get_default(call_default_factory=True)):
                kept[name] = plain(given)
        return kept
    if isinstance(value, dict):
        members = {name: plain(member) for name, member in value.items()}
        for name, member in value.items():
            if isinstance(member, PanelSettings) and member.kind == name:
                del members[name]["kind"]
        return members
    return [plain(member) for member in value] if isinstance(value, list | tuple) else value


def _difference(old: Any, new: Any, key: str) -> Changes:
    if old is new:
        return {}
    pairs: list[tuple[Any, Any, Any]]
    if isinstance(new, Settings) and type(old) is type(new):
        pairs = [(name, getattr(old, name), value) for name, value in new]
    elif key == "models" and len(old) == len(new):
        pairs = list(zip(range(len(new)), old, new, strict=True))
    elif key == "panels":
        if list(old) != list(new):
            return {key: new}
        pairs = [(name, old[name], new[name]) for name in new]
    else:
        return {} if same(old, new) else {key: new}
    changes: Changes = {}
    for name, before, after in pairs:
        changes |= _difference(before, after, f"{key}.{name}".lstrip("."))
    return changes


def _assign(raw: dict[str, Any], key: str, value: Any) -> None:
    """Set one key in `raw`, opening copies of the groups on the way to it."""
    *path, name = key.split(".")
    group: Any = raw
    for depth, part in enumerate(path):
        place: Any = part
        if isinstance(group, list):
            place = _index(part, len(group) + 1, key)
            if place == len(group):
                group.append({})
        elif path[:depth] == ["panels"]:
            group.setdefault(part, {})
        elif part not in group:
            raise InputError(f"{key} is not a setting. {suggestion(part, group)}", key)
        group[place] = _opened(group[place], key)
        group = group[place]

    is_member = path in (["models"], ["panels"], ["steps"])
    removed = is_member and (value is None or value == "none")
    if isinstance(value, str):
        value = _from_text(value, _annotation(path, group, name), is_member or key == "data")
    if isinstance(group, list):
        index = _index(name, len(group) if removed else len(group) + 1, key)
        group[index : index + 1] = [] if removed else [value]
    elif name == "kind" and path and path[0] in KINDS:
        kept = _shared(group, KINDS[path[0]], value)
        group.clear()
        group.update(kept, kind=value)
    else:
        group[name] = None if removed else value


def _opened(group: Any, key: str) -> Any:
    if isinstance(group, Settings | dict):
        return dict(group)
    if isinstance(group, list | tuple):
        return list(group)
    raise InputError(f"{key} is not a setting.", key)


def _index(part: str, count: int, key: str) -> int:
    if part not in map(str, range(count)):
        owner = key.partition(".")[0]
        raise InputError(f"{key} is not in this scene, whose {owner} are counted from 0.", key)
    return int(part)


def _kind_of(data: dict[str, Any]) -> Any:
    return data.get("kind", "table" if "path" in data else "formula")


def _annotation(path: list[str], group: Any, name: str) -> Any:
    """The declared type of a member of an opened group, if it has one."""
    kind: Any
    match path:
        case []:
            kind = Scene
        case ["data"] | ["models", _] if isinstance(group, dict):
            kind = KINDS[path[0]].get(str(_kind_of(group)))
        case ["panels", panel]:
            kind = PANELS.get(str(group.get("kind", panel)))
        case _:
            kind = None
    return kind.model_fields[name].annotation if kind and name in kind.model_fields else None


def _from_text(text: str, annotation: Any, is_group: bool) -> Any:
    """Lists and tables typed as in TOML, or a list as `a,b`. Settings read any other text."""
    options = (annotation, *get_args(annotation)) if get_origin(annotation) else ()
    listed = next((option for option in options if get_origin(option) is tuple), None)
    if not (is_group or listed or get_origin(annotation) is dict):
        return text
    value = _literal(text)
    if isinstance(value, list | dict) or not listed:
        return value
    if text == "none" and type(None) in options:
        return None
    items = [item.strip() for item in text.strip("[]").split(",") if item.strip()]
    return items if get_args(listed)[0] is str else [_literal(item) for item in items]


def _literal(text: str) -> Any:
    with contextlib.suppress(ValueError):
        return read_toml(f"value = {text}")["value"]
    return text


def _shared(group: dict[str, Any], kinds: dict[str, Any], new_kind: Any) -> dict[str, Any]:
    """The settings that were moved from their defaults, and that another kind accepts."""
    old, new = kinds.get(str(group.get("kind"))), kinds.get(str(new_kind))
    if old is None or new is None or old is new:
        return dict(group)
    kept = {
        name: group[name]
        for name, field in old.model_fields.items()
        if name in group
        and name in new.model_fields
        and not same(group[name], field.get_default(call_default_factory=True))
    }
    while kept:
        try:
            new.model_validate(kept)
            break
        except ValidationError as failure:
            error = failure.errors()[0]
            cause = error.get("ctx", {}).get("error")
            blamed = error["loc"][0] if error["loc"] else getattr(cause, "name", None)
            del kept[str(blamed) if blamed in kept else next(reversed(kept))]
    return kept
