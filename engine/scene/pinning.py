"""The pinned comparison: an earlier view, which a scene keeps in order to draw it as ghosts."""

from engine.scene.edits import picture_of
from engine.scene.scene import Changes, Scene


def pinned_scene(scene: Scene) -> Scene | None:
    """The view that was pinned, if any. It is the same object for as long as it stays pinned."""
    return scene.pinned


def pin_toggled(scene: Scene) -> Changes:
    """The edit that pins the view on show, or lets go of the one that is pinned."""
    return {"pinned": picture_of(scene) if scene.pinned is None else None}
