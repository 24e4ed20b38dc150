"""Scenes as TOML files."""

import contextlib
import functools
import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from engine.errors import InputError
from engine.scene import table_sources
from engine.scene.atomic import replacing, version_for
from engine.scene.dotted import steps_in, with_dotted_keys
from engine.scene.edits import changed, plain, validated
from engine.scene.migration import FORMAT
from engine.scene.scene import Scene
from engine.scene.steps import compact
from engine.scene.toml_text import array_entry_text, layout_text, read_toml, table_text

SCENE_SUFFIX = ".toml"
MAX_SCENE_BYTES = 16_000_000


def read_scene(path: Path | str) -> Scene:
    """The scene in a file. Raises InputError, naming the file, if there is none."""
    path = Path(path)
    with naming_failures(path), path.open("rb") as file:
        content = file.read(MAX_SCENE_BYTES + 1)
        _check_size(content)
        with contextlib.suppress(UnicodeDecodeError):
            return scene_from_text(content.decode("utf-8-sig"), *folders_of(path))
    raise InputError(f"{path.name} is not a scene file: it is not UTF-8 text.")


@contextlib.contextmanager
def naming_failures(path: Path) -> Iterator[None]:
    """Turns a failure to read a scene from this file into an InputError that names the file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}", error.key) from None


def write_scene(
    scene: Scene, path: Path | str, inputs: Collection[Path] = (), expected: str | None = None
) -> str:
    """Save a scene as `replacing` does, never over one of its tables. Gives the new version."""
    content = scene_text(scene, folders_of(Path(path))[0]).encode()
    _check_size(content)
    with replacing(path, {*inputs, *table_sources.table_files(scene)}, expected) as draft:
        draft.write_bytes(content)
    return version_for(content)


def scene_from_text(text: str, *folders: Path) -> Scene:
    """The scene in TOML text, with its tables looked for from each of `folders` in turn."""
    try:
        raw = read_toml(text)
    except ValueError as error:
        raise InputError(f"This is not valid TOML: {error}.") from None
    if not raw:
        raise InputError("The scene is empty.")
    for step in steps_in(raw):
        if isinstance(step.get("changes"), dict):
            step["changes"] = with_dotted_keys(step["changes"])
    _move_tables(raw, lambda path: table_sources.located(path, folders or [Path()]))
    table_sources.spread_pasted(raw)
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
        _move_tables(raw, lambda path: table_sources.relative(path, folder))
    pasted = table_sources.gather_pasted(raw)
    data, models = raw.pop("data"), raw.pop("models")
    panels, steps = raw.pop("panels", {}), raw.pop("steps", [])
    layout = _taken_layout(raw, "layout")
    parts = [table_text(raw), table_text({"data": data})]
    parts += [array_entry_text("models", model) for model in models]
    if panels:
        parts.append(table_text({"panels": panels}))
    parts += layout
    for step in steps:
        layout = _taken_layout(step.get("changes", {}), "steps.changes.layout")
        parts += [array_entry_text("steps", step), *layout]
    return "\n".join([*parts, *map(_pasted_text, pasted)])


def _taken_layout(group: dict[str, Any], header: str) -> list[str]:
    """The text of a group's layout, if it has one, which is then no longer in the group."""
    is_table = isinstance(group.get("layout"), dict)
    return [layout_text(header, group.pop("layout"))] if is_table else []


def folders_of(path: Path) -> tuple[Path, Path]:
    """Where a file really is, and where it was named. They differ if it is a link."""
    is_link = os.path.islink(path)  # noqa: PTH114 (Path raises for a name that is too long)
    return Path(os.path.realpath(path)).parent if is_link else path.parent, path.parent


@functools.lru_cache(maxsize=4)
def _pasted_text(cells: str) -> str:
    """Kept, as a megabyte is slow to quote, and unsaved work is copied after every edit."""
    return array_entry_text("pasted", {"cells": cells})


def _check_size(content: bytes) -> None:
    if len(content) > MAX_SCENE_BYTES:
        raise InputError(f"A scene file may hold at most {MAX_SCENE_BYTES // 10**6} MB.")


def _move_tables(raw: dict[str, Any], move: Callable[[str], str]) -> None:
    for group, key in table_sources.places(raw, "path"):
        if group[key] and isinstance(group[key], str):
            group[key] = move(group[key])
