"""The pinned comparison: an earlier view, which a scene keeps in order to draw it as ghosts."""

from engine.scene.edits import changed
from engine.scene.scene import Changes, Scene
from engine.scene.steps import snapshot


def pinned_scene(scene: Scene) -> Scene | None:
    """The view that was pinned, if any. Raises InputError if it is not valid."""
    return None if scene.pinned is None else changed(scene, scene.pinned | {"pinned": None})


def pin_toggled(scene: Scene) -> Changes:
    """The changes that pin the view on show, or let the pinned one go."""
    return {"pinned": snapshot(scene) if scene.pinned is None else None}
