"""Scenes as TOML files."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomli_w

from engine.atomic import replacing
from engine.errors import InputError
from engine.scene.edits import FORMAT, changed, plain, read_toml, validated
from engine.scene.scene import Scene
from engine.scene.steps import compact

SCENE_SUFFIX = ".toml"
MAX_SCENE_BYTES = 16_000_000


def read_scene(path: Path | str) -> Scene:
    """The scene in a file. Raises InputError, naming the file, if there is none."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SCENE_BYTES + 1)
        _check_size(content)
        return scene_from_text(content.decode("utf-8-sig"), path.parent)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not a scene file: it is not UTF-8 text.") from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}", error.key) from None


def write_scene(scene: Scene, path: Path | str) -> None:
    """Save a scene. If that fails, any earlier file stays as it was."""
    content = scene_text(scene, Path(path).parent).encode()
    _check_size(content)
    with replacing(path) as draft:
        draft.write_bytes(content)


def scene_from_text(text: str, folder: Path | None = None) -> Scene:
    """The scene in TOML text, with its table looked for from `folder`."""
    try:
        raw = read_toml(text)
    except ValueError as error:
        raise InputError(f"This is not valid TOML: {error}.") from None
    if not raw:
        raise InputError("The scene is empty.")
    for step in _steps(raw):
        step["changes"] = _with_dotted_keys(step["changes"])
    _move_tables(raw, lambda path: absolute(path, folder))
    scene = validated(raw)
    if scene.panels:
        return scene
    usual = ("oob", "importance") if scene.data.kind == "table" else ("tubes", "oob")
    return changed(scene, {"panels": {name: {} for name in usual}})


def scene_text(scene: Scene, folder: Path | None = None) -> str:
    """A scene as TOML without its defaults. A table's path is relative to `folder`, if given."""
    raw = {"format": FORMAT} | plain(compact(scene))
    raw |= {"data": plain(scene.data), "models": plain(scene.models)}
    if all(model.colour == place for place, model in enumerate(scene.models)):
        for model in raw["models"]:
            del model["colour"]
    if folder is not None:
        _move_tables(raw, lambda path: _relative(path, folder))
    raw = _spelled(raw)
    # Written a table at a time, as the library would squeeze short ones into inline lists.
    tables = {name: raw.pop(name, []) for name in ("data", "models", "panels", "steps")}
    parts = [_toml(raw), _toml({"data": tables["data"]})]
    parts += [_array_entry("models", model) for model in tables["models"]]
    parts += [_toml({"panels": tables["panels"]})] if scene.panels else []
    parts += [_array_entry("steps", step) for step in tables["steps"]]
    return "\n".join(parts)


def absolute(path: str, folder: Path | None = None) -> str:
    """A table's path as scenes hold it in memory."""
    return os.path.normpath((folder or Path()).absolute().joinpath(path))


def _relative(path: str, folder: Path) -> str:
    # There is no relative path from one Windows drive to another.
    with contextlib.suppress(ValueError):
        path = os.path.relpath(path, folder)
    return Path(path).as_posix()


def _check_size(content: bytes) -> None:
    if len(content) > MAX_SCENE_BYTES:
        raise InputError(f"A scene file may hold at most {MAX_SCENE_BYTES // 10**6} MB.")


def _toml(table: dict[str, Any]) -> str:
    return tomli_w.dumps(table, indent=2)


def _array_entry(name: str, table: dict[str, Any]) -> str:
    return f"[[{name}]]\n" + _toml({name: table}).removeprefix(f"[{name}]\n")


def _spelled(value: Any) -> Any:
    """TOML has no null, so None is spelled "none"."""
    if isinstance(value, dict):
        return {name: _spelled(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_spelled(member) for member in value]
    return "none" if value is None else value


def _steps(raw: dict[str, Any]) -> list[dict[str, Any]]:
    """The steps that have changes. Anything malformed is left for validation to explain."""
    steps = raw["steps"] if isinstance(raw.get("steps"), list) else []
    tables = [step for step in steps if isinstance(step, dict)]
    return [step for step in tables if isinstance(step.get("changes"), dict)]


def _with_dotted_keys(changes: dict[str, Any]) -> dict[str, Any]:
    """TOML reads an unquoted `data.noise = 2` as a table, which must not replace all the data."""
    dotted: dict[str, Any] = {}
    for key, value in changes.items():
        has_kind = key.partition(".")[0] in ("data", "models") and key.count(".") < 2
        if has_kind and isinstance(value, dict) and "kind" not in value:
            dotted |= _with_dotted_keys({f"{key}.{name}": part for name, part in value.items()})
        else:
            dotted[key] = value
    return dotted


def _move_tables(raw: dict[str, Any], move: Callable[[str], str]) -> None:
    """Rewrite every table's path: the scene's own, and any in its steps."""
    places = [(raw.get("data"), "path")]
    for step in _steps(raw):
        places += [(step["changes"], "data.path"), (step["changes"].get("data"), "path")]
    for group, key in places:
        if isinstance(group, dict) and isinstance(group.get(key), str) and group[key]:
            group[key] = move(group[key])
