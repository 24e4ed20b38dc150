"""Setting one dotted key among a scene's plain values, before they are validated."""

import contextlib
from typing import Any, get_args, get_origin

from pydantic import ValidationError

from engine.errors import InputError
from engine.scene.annotations import Place
from engine.scene.dotted import split_own_key
from engine.scene.kinds import KINDS
from engine.scene.layout import Split
from engine.scene.messages import suggestion
from engine.scene.panels import PANELS
from engine.scene.scene import PICTURE, Scene
from engine.scene.settings import Settings, defaults_of, same
from engine.scene.toml_text import read_toml


def assign(raw: dict[str, Any], key: str, value: Any) -> None:
    """Set one key in `raw`, opening copies of the groups on the way to it."""
    *path, name = _parts(key)
    group: Any = raw
    for depth, part in enumerate(path):
        place: Any = part
        if isinstance(group, list):
            place = place_in(part, len(group) + 1, key)
            if place == len(group):
                group.append({})
        elif path[:depth] == ["panels"] or (depth, path[0], part) == (2, "panels", "changes"):
            group.setdefault(part, {})
        elif (depth, path[0], part) == (2, "panels", "annotations"):
            group.setdefault(part, [])
        elif depth == 0 and part in ("layout", "pinned") and not isinstance(group[part], dict):
            members = dict(group[part]) if isinstance(group[part], Settings) else {}
            group[part] = {it: members[it] for it in members if part == "layout" or it in PICTURE}
        elif part not in group:
            raise InputError(f"{key} is not a setting. {suggestion(part, group)}", key)
        group[place] = members_of(group[place], key)
        group = group[place]

    is_member = path in (["models"], ["panels"], ["steps"]) or path[2:] == ["annotations"]
    removed = is_member and (value is None or value == "none")
    is_table = key in ("data", "layout", "pinned")
    if isinstance(value, str):
        value = _from_text(value, _annotation(path, group, name), is_member or is_table)
    if isinstance(group, list):
        index = place_in(name, len(group) if removed else len(group) + 1, key)
        group[index : index + 1] = [] if removed else [value]
    elif name == "kind" and 0 < len(path) < 3 and path[0] in KINDS:
        kept = _shared(group, KINDS[path[0]], value)
        group.clear()
        group.update(kept, kind=value)
    else:
        group[name] = None if removed else value


def _parts(key: str) -> list[str]:
    """A key's parts. Within a set of changes, the rest of the key is one."""
    if key.startswith("pinned."):
        return key.split(".", 1)
    return key.split(".", 3 if split_own_key(key)[0] is not None else -1)


def members_of(group: Any, key: str) -> Any:
    if isinstance(group, Settings | dict):
        return dict(group)
    if isinstance(group, list | tuple):
        return list(group)
    raise InputError(f"{key} is not a setting.", key)


def place_in(part: str, count: int, key: str) -> int:
    if part not in map(str, range(count)):
        owner = key.partition(".")[0]
        raise InputError(f"{key} is not in this scene, whose {owner} are counted from 0.", key)
    return int(part)


def kind_of(data: dict[str, Any]) -> Any:
    return data.get("kind", "table" if "path" in data else "formula")


def _annotation(path: list[str], group: Any, name: str) -> Any:
    """The declared type of a member of an opened group, if it has one."""
    kind: Any
    match path:
        case []:
            kind = Scene
        case ["data"] | ["models", _] if isinstance(group, dict):
            kind = KINDS[path[0]].get(str(kind_of(group)))
        case ["panels", _, "annotations", _] if name in ("x", "y"):
            return tuple[Place, ...]
        case ["layout"]:
            kind = Split
        case ["panels", panel] if isinstance(group, dict):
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
        for name, default in defaults_of(old).items()
        if name in group and name in new.model_fields and not same(group[name], default)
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
