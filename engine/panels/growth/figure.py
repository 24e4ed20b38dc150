"""The growth panel: an ensemble's newest member beside the whole so far, or several stages."""

from engine.data.dataset import Dataset
from engine.data.slices import Slice, class_index
from engine.panels.growth.lines import GrowthLines
from engine.panels.growth.settings import GrowthSettings
from engine.panels.growth.study import GROWTH_KEYS, Grown, Growth
from engine.panels.growth.surfaces import GrowthSurfaces
from engine.plotting.marks import (
    Figure,
)
from engine.runtime.panel import Panel, View
from engine.scene.models import Model
from engine.scene.scene import Scene


def _study(scene: Scene, dataset: Dataset, model: Model) -> Growth:
    settings = scene.panel(GrowthSettings)
    class_index(dataset, settings.shown_class, "panels.growth.shown_class")
    names = {"panels.growth.across": settings.across}
    if settings.view == "surface" or (settings.view == "auto" and len(dataset.columns) > 1):
        names["panels.growth.up"] = settings.up
    along, stages = Slice.along(dataset, names, settings.reach), tuple(settings.compared)
    return Growth(dataset, model, scene.seed, along, stages or (settings.stage,), not stages)


def _figure(view: View[Grown]) -> Figure:
    along_one = len(view.series[0].result.grid.features) == 1
    return (GrowthLines if along_one else GrowthSurfaces)(view).figure()


PANEL = Panel(_study, _figure, Grown.numbers, GROWTH_KEYS)
