"""The growth panel: an ensemble's newest member beside the whole so far, or several stages."""

from engine.panels.growth.lines import GrowthLines
from engine.panels.growth.settings import GrowthSettings
from engine.panels.growth.study import GROWTH_KEYS, Grown, Growth
from engine.panels.growth.surfaces import GrowthSurfaces
from engine.panels.slicing import slice_for
from engine.plotting.marks import Figure
from engine.runtime.panel import Instance, Panel, View
from engine.scene.models import Model


def _study(panel: Instance[GrowthSettings], model: Model) -> Growth:
    settings = panel.settings
    panel.channel()
    suits_surface = settings.view == "auto" and len(panel.dataset.columns) > 1
    is_surface = settings.view == "surface" or suits_surface
    along = slice_for(panel, "across", "up") if is_surface else slice_for(panel, "across")
    stages = tuple(settings.compared)
    return Growth(
        panel.dataset, model, panel.scene.seed, along, stages or (settings.stage,), not stages
    )


def _figure(view: View[GrowthSettings, Grown]) -> Figure:
    along_one = len(view.series[0].result.grid.features) == 1
    return (GrowthLines if along_one else GrowthSurfaces)(view).figure()


PANEL = Panel(_study, _figure, Grown.numbers, GROWTH_KEYS)
