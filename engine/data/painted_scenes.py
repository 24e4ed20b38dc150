"""The changes to a scene that let its data be painted, and the painting be seen."""

from engine.data.load import load_dataset
from engine.data.painting.conversion import as_points
from engine.data.painting.text import MAX_POINTS
from engine.scene.data import PaintedData, SketchData
from engine.scene.data.generated import GeneratedData
from engine.scene.instances import free_name
from engine.scene.painting import PaintableSettings
from engine.scene.panels import PANELS
from engine.scene.scene import Changes, Scene


def home_for(scene: Scene, features: int) -> tuple[str, PaintableSettings]:
    """The panel for data with so many features, or a new one. Best is one that changes nothing."""

    def suits(kind: type) -> bool:
        return issubclass(kind, PaintableSettings) and kind.painted_features == features

    fresh = next(kind for kind in PANELS.values() if suits(kind)).model_validate({})
    homes = [(name, panel) for name, panel in scene.panels.items() if suits(type(panel))]
    name, panel = min(
        homes, key=lambda home: len(home[1].changes), default=(free_name(scene, fresh.kind), fresh)
    )
    assert isinstance(panel, PaintableSettings)
    return name, panel


def painted_features(scene: Scene) -> int:
    """How many features the scene's data is painted or sketched in; 0 if it is neither."""
    if isinstance(scene.data, PaintedData):
        return scene.data.features
    return int(isinstance(scene.data, SketchData))


def into_view(scene: Scene, earlier: Scene) -> Changes:
    """Open the panel in which the data is painted, with room to paint.

    Taking up a brush maximises its panel, except in a lesson, whose steps lay themselves out.
    """
    features = painted_features(scene)
    maximises = features != painted_features(earlier) and not scene.steps
    if not features:
        return {"maximised": ""} if maximises else {}
    name, panel = home_for(scene, features)
    values = {"kind": panel.kind} | panel.roomy | panel.showing[scene.data.kind]
    return _of(name, values) | ({"maximised": name} if maximises else {})


def points_drawn(scene: Scene, name: str) -> Changes:
    """Have the panel that is being painted in draw the points, if it can leave them out."""
    panel = scene.panels[name]
    return _of(name, panel.showing["points"]) if isinstance(panel, PaintableSettings) else {}


def sample_as_points(scene: Scene) -> Changes:
    """Replace generated data with the training set that is on show, in the features on show."""
    assert isinstance(scene.data, GeneratedData)
    first_rows = scene.data.model_copy(update={"samples": min(scene.data.samples, MAX_POINTS)})
    dataset = load_dataset(first_rows, scene.seed)
    _, panel = home_for(scene, min(len(dataset.columns), 2))
    return {"data": as_points(dataset, panel.training_set(), panel.chosen_features())}


def _of(name: str, values: Changes) -> Changes:
    return {f"panels.{name}.{setting}": value for setting, value in values.items()}
