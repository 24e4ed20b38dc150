"""The scene that an exported figure carries, as one word in the file's own metadata."""

import base64
import mmap
import re
import zlib
from pathlib import Path

from engine.errors import InputError
from engine.lessons import at_step
from engine.scene.data.table import TableData
from engine.scene.edits import difference
from engine.scene.files import MAX_SCENE_BYTES, scene_from_text, scene_text
from engine.scene.scene import Scene
from engine.scene.steps import without_steps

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
    try:
        with (
            path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            word = b"".join(_TOKEN.findall(content)[:1])
        packed = base64.urlsafe_b64decode(word)
        unpacker = zlib.decompressobj()
        text = unpacker.decompress(packed, MAX_SCENE_BYTES).decode()
        if not unpacker.eof:
            raise ValueError
        return scene_from_text(text, path.parent)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, zlib.error):
        raise InputError(
            f"{path.name} carries no scene: Forestscope did not make it, or it was changed since."
        ) from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}", error.key) from None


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
