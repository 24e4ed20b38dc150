"""The pinned comparison: an earlier view, which a scene keeps in order to draw it as ghosts."""

from engine.scene.edits import changed
from engine.scene.scene import Scene


def pinned_scene(scene: Scene) -> Scene | None:
    """The view that was pinned, if any. Raises InputError if it is not valid."""
    return None if scene.pinned is None else changed(scene, scene.pinned | {"pinned": None})
