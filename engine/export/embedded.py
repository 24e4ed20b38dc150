"""The scene that an exported figure carries, as one word in the file's own metadata."""

import base64
import contextlib
import mmap
import re
import zlib
from pathlib import Path

from engine.errors import InputError
from engine.scene.data.table import TableData
from engine.scene.edits import difference
from engine.scene.files import MAX_SCENE_BYTES, naming_failures, scene_from_text, scene_text
from engine.scene.scene import Scene
from engine.scene.steps import at_step, without_steps

FIGURE_SUFFIXES = (".pdf", ".svg", ".png")

_PREFIX = "forestscope-scene:"
_TOKEN = re.compile(_PREFIX.encode() + rb"([\w=-]+)\.")


def scene_token(scene: Scene) -> str:
    """The scene without the speaker's notes, and with any table known only by name and hash."""
    packed = zlib.compress(scene_text(_public(scene)).encode(), level=9)
    return f"{_PREFIX}{base64.urlsafe_b64encode(packed).decode()}."


def embedded_scene(path: Path | str) -> Scene:
    """The scene in a PDF, SVG or PNG that Forestscope made. Its table is looked for beside it."""
    path = Path(path)
    with naming_failures(path):
        if (text := _carried_text(path)) is not None:
            return scene_from_text(text, path.parent)
    raise InputError(
        f"{path.name} carries no scene: Forestscope did not make it, or it was changed since."
    )


def _carried_text(path: Path) -> str | None:
    """None if the file is empty, or its token is missing, damaged or too large."""
    with (
        contextlib.suppress(ValueError, zlib.error),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        if token := _TOKEN.search(content):
            unpacker = zlib.decompressobj()
            text = unpacker.decompress(base64.urlsafe_b64decode(token[1]), MAX_SCENE_BYTES)
            return text.decode() if unpacker.eof else None
    return None


def _public(scene: Scene) -> Scene:
    data = scene.data.for_export() if isinstance(scene.data, TableData) else scene.data
    base = without_steps(scene).model_copy(update={"data": data})
    # A step may bring a table of its own, so its changes are worked out afresh.
    steps = tuple(
        step.model_copy(
            update={"notes": "", "changes": difference(base, _public(at_step(scene, index)))}
        )
        for index, step in enumerate(scene.steps)
    )
    return base.model_copy(update={"steps": steps})
