"""The scene and the framing that an exported figure carries, each one word in its metadata."""

import base64
import contextlib
import mmap
import re
import zlib
from pathlib import Path

from pydantic import BaseModel, ValidationError

from engine.errors import InputError
from engine.export.options import ExportOptions
from engine.scene import files
from engine.scene.data.table import TableData
from engine.scene.dotted import overrides
from engine.scene.edits import changed, difference, for_panel, plain, value_at
from engine.scene.scene import Changes, Scene
from engine.scene.steps import at_step, without_steps

FIGURE_SUFFIXES = (".pdf", ".svg", ".png")


class Framing(BaseModel, frozen=True):
    """Which panel a figure shows, if only one, and on what page."""

    panel: str | None
    options: ExportOptions


def scene_token(scene: Scene) -> str:
    """The scene without the speaker's notes, and with any table known only by name and hash."""
    return _token("scene", files.scene_text(_public(scene)))


def figure_tokens(scene: Scene, framing: Framing) -> str:
    return f"{scene_token(scene)} {_token('framing', framing.model_dump_json())}"


def embedded_scene(path: Path | str) -> Scene:
    """The scene in a PDF, SVG or PNG that Forestscope made. Its table is looked for beside it.

    If the figure is of one panel, that one is maximised.
    """
    path = Path(path)
    with files.naming_failures(path):
        if (text := _carried_text(path, "scene")) is not None:
            scene = files.scene_from_text(text, *files.folders_of(path))
            framing = embedded_framing(path)
            if framing and framing.panel in scene.panels and len(scene.panels) > 1:
                return changed(scene, {"maximised": framing.panel})
            return scene
    raise InputError(
        f"{path.name} carries no scene: Forestscope did not make it, or it was changed since. "
        "A worksheet never carries one."
    )


def embedded_framing(path: Path) -> Framing | None:
    """None if it is missing or damaged, since the scene opens well enough without it."""
    with contextlib.suppress(OSError, ValidationError):
        return Framing.model_validate_json(_carried_text(path, "framing") or "")
    return None


def _token(kind: str, text: str) -> str:
    packed = zlib.compress(text.encode(), level=9)
    return f"forestscope-{kind}:{base64.urlsafe_b64encode(packed).decode()}."


def _carried_text(path: Path, kind: str) -> str | None:
    """None if the file is empty, or its token is missing, damaged or too large."""
    with (
        contextlib.suppress(ValueError, zlib.error),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        if token := re.search(rf"forestscope-{kind}:([\w=-]+)\.".encode(), content):
            unpacker = zlib.decompressobj()
            text = unpacker.decompress(base64.urlsafe_b64decode(token[1]), files.MAX_SCENE_BYTES)
            return text.decode() if unpacker.eof else None
    return None


def _public(scene: Scene) -> Scene:
    panels = {
        name: panel.model_copy(update={"changes": _public_changes(scene, name)})
        for name, panel in scene.panels.items()
    }
    views = {"panels": panels, "pinned": scene.pinned and _public(scene.pinned)}
    base = _without_rows(without_steps(scene)).model_copy(update=views)
    # A step may bring a table of its own, so its changes are worked out afresh.
    steps = tuple(
        step.model_copy(
            update={"notes": "", "changes": difference(base, _public(at_step(scene, index)))}
        )
        for index, step in enumerate(scene.steps)
    )
    return base.model_copy(update={"steps": steps})


def _without_rows(scene: Scene) -> Scene:
    data = scene.data.for_export() if isinstance(scene.data, TableData) else scene.data
    return scene.model_copy(update={"data": data})


def _public_changes(scene: Scene, panel: str) -> Changes:
    """A panel's own changes, with the hash of any table that they bring."""
    changes, view = scene.panels[panel].changes, for_panel(scene, panel)
    keys = list(changes)
    brings = any(overrides(changes, f"data.{it}") for it in ("path", "pasted", "bundled"))
    if brings and isinstance(view.data, TableData):
        view = _without_rows(view)
        keys += [] if "data" in keys else ["data.sha256"]
    return {key: plain(value_at(view, key)) for key in keys}
