"""What a SOURCE on the command line, or a dropped file, opens as."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from engine.data.tables.formats import TABLE_SUFFIXES
from engine.errors import InputError
from engine.export.embedded import FIGURE_SUFFIXES, embedded_scene
from engine.scene.data.table import TableData
from engine.scene.edits import changed, difference, validated
from engine.scene.files import SCENE_SUFFIX, naming_failures, read_scene
from engine.scene.lessons import lesson_names, load_lesson
from engine.scene.messages import suggestion
from engine.scene.scene import Changes, Scene
from engine.scene.steps import at_step, without_steps
from engine.scene.table_sources import absolute
from resources import FOLDER

_TOML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|#[^\n]*+)*+(?:\[+[a-z][a-z_.]*\]+ *[\r\n#]|[a-z_.]+ *=)"
)

FIRST_QUESTIONS: Changes = {
    "panels": {"errors": {}, "effects": {}, "rows": {}, "explain": {}},
    "maximised": "",
}
"""What a table is explored with: where a model is wrong, what drives it, and why this row."""


def opening_scene() -> Scene:
    return read_scene(FOLDER / "opening.toml")


def table_scene(settings: TableData, explored: bool = False) -> Scene:
    """A table alone gets a forest, and for a command its error against trees and importances."""
    panels: dict[str, object] = {"oob": {}, "importance": {}}
    scene = validated(
        {"data": settings, "models": [{"kind": "forest", "colour": 1}], "panels": panels}
    )
    return changed(scene, FIRST_QUESTIONS) if explored else scene


def table_opened(scene: Scene, settings: TableData) -> Changes:
    """The edit that puts a table in a scene. Panels and models that the user has chosen stay."""
    opening, changes = opening_scene(), dict[str, object](data=settings)
    if scene.steps:
        return changes
    if not scene.layout and scene.panels == opening.panels:
        changes |= FIRST_QUESTIONS
        if scene.models == opening.models:
            return changes | {"models": table_scene(settings).models}
    # The opening forest tries two of its three features, which would starve it among dozens.
    starved = "forest", getattr(opening.models[-1], "max_features", None)
    for at, model in enumerate(scene.models):
        if (
            scene.data.kind != "table"
            and (model.kind, getattr(model, "max_features", 0)) == starved
        ):
            changes[f"models.{at}.max_features"] = "sqrt"
    return changes


def open_source(
    source: str | Path | None,
    target: str | None = None,
    overrides: Iterable[str] = (),
    step: int | None = None,
    explored: bool = False,
) -> Scene:
    """The scene of a file, figure, lesson or table, or the opening one, after any `KEY=VALUE`.

    In a lesson, overrides go into each step that they fit. They must fit `step`, or else any one.
    """
    scene = opening_scene() if source is None else _read(str(source), explored)
    changes = dict(map(_override, overrides))
    if target is not None:
        if scene.data.kind != "table":
            raise InputError("--target names a column of a table, and this scene has no table.")
        changes = {"data.target": target} | changes
    if not changes:
        return scene
    return _with_steps_changed(scene, changes, step) if scene.steps else changed(scene, changes)


def _read(source: str, explored: bool) -> Scene:
    path = Path(source)
    is_file = os.path.isfile(path)  # noqa: PTH113 (Path raises for a name that is too long)
    if not is_file and source in lesson_names():
        return load_lesson(source)
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"{source} is a folder. Name a scene file, a table or a lesson.")
    if not is_file and (path.suffix or len(path.parts) > 1):
        raise InputError(f"There is no file {source:.300}.")
    if not is_file:
        hint = suggestion(source, lesson_names())
        raise InputError(f'There is no file or lesson called "{source:.60}". {hint}')
    suffix = path.suffix.lower()
    if suffix in FIGURE_SUFFIXES:
        return embedded_scene(path)
    if suffix != SCENE_SUFFIX and (suffix in TABLE_SUFFIXES or not _starts_like_toml(path)):
        data = validated({"data": {"path": absolute(source)}}).data
        assert isinstance(data, TableData)
        return table_scene(data, explored)
    return read_scene(path)


def _starts_like_toml(path: Path) -> bool:
    with naming_failures(path), path.open("rb") as file:
        return bool(_TOML_START.match(file.read(100_000)))


def _override(text: str) -> tuple[str, str]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not key or not equals:
        raise InputError(f'--set takes KEY=VALUE, such as data.samples=50, not "{text:.60}".')
    return key, absolute(value) if f".{key}".endswith(".data.path") else value


def _with_steps_changed(lesson: Scene, changes: Changes, chosen: int | None) -> Scene:
    steps, misfits = list(lesson.steps), {}
    for index, step in enumerate(lesson.steps):
        try:
            shown = changed(at_step(lesson, index), changes)
        except InputError as error:
            misfits[index] = error
            continue
        own = difference(without_steps(lesson), shown)
        steps[index] = step.model_copy(update={"changes": own})
    if chosen in misfits or len(misfits) == len(steps):
        raise misfits[chosen if chosen in misfits else 0]
    return changed(lesson, {"steps": steps, "shown_step": None, "removed_models": ()})
