"""The changes to a scene that let its data be painted, and the painting be seen."""

from engine.data.load import load_dataset
from engine.data.painting.conversion import as_points
from engine.data.painting.text import MAX_POINTS
from engine.panels.mosaic.settings import MosaicSettings
from engine.panels.tubes.settings import TubesSettings
from engine.scene.data import PaintedData, SketchData
from engine.scene.data.generated import GeneratedData
from engine.scene.scene import Changes, Scene

PAINTED_PANELS = {1: "tubes", 2: "mosaic"}
"""Where data with so many features is painted."""
_POINTS_DRAWN: dict[str, Changes] = {
    "tubes": {"panels.tubes.sample": 1},
    "mosaic": {"panels.mosaic.points": True},
}


def painted_panel(scene: Scene) -> str | None:
    """Where the scene's data is painted or sketched, if it is."""
    if isinstance(scene.data, PaintedData):
        return PAINTED_PANELS[scene.data.features]
    return "tubes" if isinstance(scene.data, SketchData) else None


def into_view(scene: Scene) -> Changes:
    """Open the panel in which the data is painted, with room to paint."""
    if isinstance(scene.data, SketchData):
        return {"panels.tubes.truth": True}
    if not isinstance(scene.data, PaintedData):
        return {}
    room = {"panels.mosaic.tiles": 1} if scene.data.features == 2 else {}
    return room | _POINTS_DRAWN[PAINTED_PANELS[scene.data.features]]


def points_drawn(scene: Scene, points: PaintedData) -> Changes:
    """Have the panel in which these points are painted draw them, if it is open."""
    panel = PAINTED_PANELS[points.features]
    return _POINTS_DRAWN[panel] if panel in scene.panels else {}


def sample_as_points(scene: Scene) -> Changes:
    """Replace generated data with the training set that is on show, in the features on show."""
    assert isinstance(scene.data, GeneratedData)
    first_rows = scene.data.model_copy(update={"samples": min(scene.data.samples, MAX_POINTS)})
    dataset = load_dataset(first_rows, scene.seed)
    tubes, mosaic = scene.panel(TubesSettings), scene.panel(MosaicSettings)
    repeat = (tubes.sample or 1) - 1 if len(dataset.columns) == 1 else 0
    return {"data": as_points(dataset, repeat, (mosaic.across, mosaic.up))}
