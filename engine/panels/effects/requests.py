"""From the panel's settings and the selection to its studies."""

from engine.errors import NotApplicable
from engine.panels.effects.settings import EffectsSettings
from engine.panels.effects.study import Choice, Effects, RowCurves
from engine.runtime.panel import Instance
from engine.scene.models import Model

_MOST_LIT, _LIT_CELLS = 12, 4_000_000


def effects_study(panel: Instance[EffectsSettings], model: Model) -> Effects:
    return Effects(_choice(panel), model, panel.settings.view == "map")


def detailed_model(panel: Instance[EffectsSettings]) -> int:
    """Single rows are drawn for one model: that with the most members, which is the smoothest."""
    models = panel.scene.models
    return max(range(len(models)), key=lambda at: (not models[at].hidden, models[at].size))


def selection_studies(panel: Instance[EffectsSettings]) -> list[RowCurves]:
    """The subject's curves, and those of an even choice of the other selected rows."""
    places = panel.selected()
    if not len(places) or panel.settings.view != "dependence":
        return []
    choice = _choice(panel)
    room = _LIT_CELLS // (choice.count * choice.points * len(panel.dataset.columns))
    count = min(len(places), _MOST_LIT, max(room, 1))
    lit = tuple(int(places[at * len(places) // count]) for at in range(count))
    model = panel.scene.models[detailed_model(panel)]
    others = [RowCurves(choice, model, lit[1:])] * (count > 1)
    return [RowCurves(choice, model, lit[:1], unseen=True), *others]


def _choice(panel: Instance[EffectsSettings]) -> Choice:
    settings, dataset = panel.settings, panel.dataset
    named = tuple(dataset.feature_index(name, panel.key("features")) for name in settings.features)
    count = len(named) or min(settings.top, len(dataset.columns))
    if settings.view == "map":
        if len(dataset.columns) < 2:
            raise NotApplicable("A map needs two features, and the data has one.")
        count = 2
    return Choice(dataset, panel.scene.seed, named, count, settings.points, panel.channel())
