"""Reading and changing a scene by dotted keys, such as "models.0.max_depth"."""

import contextlib
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, cast

from pydantic import ValidationError

from engine.errors import InputError
from engine.scene.assignment import assign, kind_of, members_of, place_in
from engine.scene.dotted import PANEL_CHANGE, renumbered, split_own_key, with_dotted_keys
from engine.scene.layout import names_in
from engine.scene.messages import explained, suggestion
from engine.scene.migration import migrated
from engine.scene.panel_settings import PanelSettings
from engine.scene.panels import PANELS
from engine.scene.rearranging import fitted
from engine.scene.scene import PICTURE, Changes, Scene
from engine.scene.settings import Setting, Settings, defaults_of, same


def validated(raw: dict[str, Any]) -> Scene:
    """The scene that plain values describe. Raises InputError for the first thing wrong."""
    return _completed(raw, given=raw)


def changed(scene: Scene, changes: Changes) -> Scene:
    """The scene after these changes, made in order and validated together.

    A key may name a whole group. None removes a model, a panel or a step, and the index one past
    the last adds one. Text is read by the key's type. The layout and the panels' own changes
    follow: they keep to their panels and models, and lose what no longer fits.
    """
    raw = dict(scene)
    for key, value in changes.items():
        models = raw["models"]
        assign(raw, key, value)
        if key.split(".")[0] == "models" and key.count(".") < 2:
            _follow_models(raw, models)
    return _completed(raw, given=changes)


def for_panel(scene: Scene, name: str) -> Scene:
    """The scene as one panel sees it, after its own changes."""
    return _applied(scene, scene.panels[name].changes)


def picture_of(scene: Scene) -> Scene:
    """The scene with nothing but its `PICTURE`."""
    return Scene.model_construct(**{part: getattr(scene, part) for part in PICTURE})


def pin_toggled(scene: Scene) -> Changes:
    """The edit that pins the view on show, or lets go of the one that is pinned."""
    return {"pinned": picture_of(scene) if scene.pinned is None else None}


def pin_changes(scene: Scene) -> Changes | None:
    """The pinned view as a file holds it."""
    return difference(picture_of(scene), scene.pinned) if scene.pinned else None


def value_at(scene: Scene, key: str) -> Any:
    """A setting's value, or a whole group. A panel that is not shown has its defaults."""
    scene, key = _as_seen(scene, key)
    value: Any = scene
    for part in key.split("."):
        if value is scene.panels and part in PANELS and part not in value:
            value = PANELS[part].model_validate({})
            continue
        members = vars(value) if isinstance(value, Settings) else members_of(value, key)
        if isinstance(members, list):
            value = members[place_in(part, len(members), key)]
        elif part in members:
            value = members[part]
        else:
            raise InputError(f"{key} is not a setting. {suggestion(part, members)}", key)
    return value


def setting_at(scene: Scene, key: str) -> Setting:
    """The declaration of a setting."""
    scene, key = _as_seen(scene, key)
    owner, _, name = key.rpartition(".")
    group = value_at(scene, owner) if owner else scene
    declared = group.declared() if isinstance(group, Settings) else {}
    if name not in declared:
        raise InputError(f"{key} is not a setting. {suggestion(name, declared)}", key)
    return declared[name]


def difference(old: Scene, new: Scene) -> Changes:
    """The changes, in plain values, that turn one scene into another."""
    changes = plain(_difference(old, new, ""))
    return changes | {"pinned": pin_changes(new)} if "pinned" in changes else changes


def plain(value: Any) -> Any:
    """Settings as dicts and lists, with `kind` first and other defaults left out."""
    if isinstance(value, Settings):
        defaults = defaults_of(type(value))
        kept = {"kind": value.kind} if hasattr(value, "kind") else {}
        for name, given in value:
            if not same(given, defaults[name]):
                is_pin = isinstance(value, Scene) and name == "pinned"
                kept[name] = pin_changes(cast(Scene, value)) if is_pin else plain(given)
        return kept
    if isinstance(value, dict):
        members = {name: plain(member) for name, member in value.items()}
        for name, member in value.items():
            if isinstance(member, PanelSettings) and member.kind == name:
                del members[name]["kind"]
        return members
    return [plain(member) for member in value] if isinstance(value, list | tuple) else value


def _as_seen(scene: Scene, key: str) -> tuple[Scene, str]:
    """For a panel's own value of a setting, the panel's scene and the setting's key in it."""
    panel, setting = split_own_key(key)
    if panel is not None and panel in scene.panels:
        return for_panel(scene, panel), setting
    return scene, key


def _parsed(raw: dict[str, Any]) -> Scene:
    """Each part checked by itself."""
    raw = migrated(raw)
    if isinstance(data := raw.get("data"), dict):
        raw["data"] = {"kind": kind_of(data)} | data
    try:
        return Scene.model_validate(raw)
    except ValidationError as failure:
        raise explained(failure) from None


def _applied(scene: Scene, changes: Changes) -> Scene:
    """The scene after changes that nothing else need follow."""
    if not changes:
        return scene
    raw = dict(scene)
    for key, value in changes.items():
        assign(raw, key, value)
    return _parsed(raw)


def _completed(raw: dict[str, Any], given: Collection[str]) -> Scene:
    """The scene, once its parts agree. A misfit goes, but is an error if it was `given`."""

    def is_given(key: str) -> bool:
        return any(f"{key}.".startswith(f"{it}.") or it.startswith(f"{key}.") for it in given)

    pinned, layout = (None if raw.get(it) == "none" else raw.get(it) for it in ("pinned", "layout"))
    scene = _parsed(raw | {"pinned": None, "layout": layout})
    panels = dict(scene.panels)
    for name, panel in scene.panels.items():
        if panel.changes and is_given(f"panels.{name}.changes"):
            panels[name] = panel.model_copy(update={"changes": _checked_changes(scene, name)})
        elif panel.changes and any(map(is_given, ("data", "models"))):
            panels[name] = panel.model_copy(update={"changes": _fitting(scene, panel.changes)})
    for key in filter(is_given, ("layout", "maximised")):
        _check_names(key, names_in(getattr(scene, key)), panels)
    layout = scene.layout and fitted(scene.layout, panels)
    maximised = scene.maximised if scene.maximised in panels else ""
    scene = scene.model_copy(update={"panels": panels, "layout": layout, "maximised": maximised})
    return scene if pinned is None else scene.model_copy(update={"pinned": _pin(scene, pinned)})


def _check_names(key: str, names: list[str], panels: Collection[str]) -> None:
    for name, count in Counter(names).items():
        if name not in panels:
            hint = suggestion(name, panels) if panels else ""
            raise InputError(f'{key} names "{name:.60}", which is not under panels. {hint}', key)
        if count > 1:
            raise InputError(f'{key} names "{name}" more than once.', key)


def _checked_changes(scene: Scene, name: str) -> Changes:
    """A panel's changes, with typed text read as values."""
    changes = scene.panels[name].changes
    with _blaming(f"panels.{name}.changes"):
        for key, value in changes.items():
            if not PANEL_CHANGE.fullmatch(key):
                raise InputError(f"{key:.60} is not a key of the seed, the data or a model.", key)
            if re.fullmatch(r"models\.\d+", key) and value in (None, "none"):
                raise InputError(f"{key} cannot be removed. Set its hidden to true.", key)
        view = _applied(scene, changes)
        return {key: plain(value_at(view, key)) for key in changes}


def _fitting(scene: Scene, changes: Changes) -> Changes:
    """As many of the changes as the scene accepts."""
    with contextlib.suppress(InputError):
        _applied(scene, changes)
        return changes
    kept: Changes = {}
    for key, value in changes.items():
        with contextlib.suppress(InputError):
            _applied(scene, kept | {key: value})
            kept[key] = value
    return kept


def _pin(scene: Scene, pinned: Any) -> Scene:
    """The view that changes to this scene lead to. Later edits of the scene leave it be."""
    if isinstance(pinned, Scene):
        return pinned
    if not isinstance(pinned, dict):
        raise InputError('pinned must be a table of changes, or "none".', "pinned")
    with _blaming("pinned"):
        for key in (key for key in pinned if key.split(".")[0] not in PICTURE):
            raise InputError(f"{key:.60} is not a key of the seed, data, models or panels.", key)
        return changed(picture_of(scene), with_dotted_keys(pinned))


@contextlib.contextmanager
def _blaming(owner: str) -> Iterator[None]:
    """Gives a mistake in a set of changes its whole key."""
    try:
        yield
    except InputError as error:
        joint = "." if error.key and str(error).startswith(error.key[:60]) else ": "
        raise InputError(f"{owner}{joint}{error}", f"{owner}.{error.key}") from None


def _follow_models(raw: dict[str, Any], before: Any) -> None:
    """Renumber the models in the panels' own changes. What is malformed waits for validation."""
    panels, after = raw["panels"], raw["models"]
    if isinstance(panels, dict) and all(isinstance(it, list | tuple) for it in (before, after)):
        raw["panels"] = panels = dict(panels)
        for name, panel in panels.items():
            opened = dict(panel) if isinstance(panel, Settings | dict) else {}
            if isinstance(own := opened.get("changes"), dict) and own:
                panels[name] = opened | {"changes": renumbered(own, before, after)}


def _difference(old: Any, new: Any, key: str) -> Changes:
    if old is new:
        return {}
    pairs: list[tuple[Any, Any, Any]]
    if isinstance(new, Settings) and type(old) is type(new) and key not in ("layout", "pinned"):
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
