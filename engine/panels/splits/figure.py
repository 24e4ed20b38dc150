"""The splits panel: one node's search for a split, beside the tree as it stood by then."""

from dataclasses import replace

from engine.panels.splits.node_plots import NodePlots
from engine.panels.splits.settings import SplitsSettings
from engine.panels.splits.study import SPLIT_KEYS, NodeSplit, SplitSearch
from engine.panels.splits.tree_plots import SplitsView, tree_plots
from engine.plotting.common import class_keys
from engine.plotting.marks import Figure, Subplots
from engine.runtime.panel import Instance, Panel, Series
from engine.scene.models import Model
from engine.wording import short

_ROOM_FOR_BOTH = 56.0, 22.0
"""The least width and height, in ems."""
_BARS_WIDTH, _LOWEST_DIAGRAM, _CUTS_LETTERING = 13.0, 11.0, 4.5
_ROOM_FOR_CURVE = 15.0
"""With fewer ems of height, the rows get them all."""


def _study(panel: Instance[SplitsSettings], model: Model) -> SplitSearch:
    settings, dataset = panel.settings, panel.dataset
    named = {side: getattr(settings, side) for side in ("feature", "across", "up")}
    found = {side: dataset.feature_index(it, panel.key(side)) for side, it in named.items() if it}
    tree, seed, part = min(settings.tree, model.size), panel.scene.seed, panel.channel()
    return SplitSearch(dataset, model, seed, tree, part, settings.node, found.get("feature"))


def _figure(view: SplitsView) -> Figure:
    look, shown = view.look, view.settings.view
    series = next((it for it in view.series if it.index + 1 == view.settings.model), view.series[0])
    if shown == "auto":
        fits = look.width >= _ROOM_FOR_BOTH[0] and look.height >= _ROOM_FOR_BOTH[1]
        shown = "both" if fits else "split"
    width, height = max(look.width - 1.2, 12.0), max(look.height - 4.5, 8.0)
    if shown == "split":
        layout = _split(view, series, width, height)
    elif shown == "tree":
        cuts, diagram = tree_plots(
            view, series, replace(look, width=0.55 * (width - 5), height=height - 2)
        )
        cuts = replace(cuts, title=_title(view, series), title_colour=series.colour)
        layout = Subplots(((Subplots(((cuts,),)), Subplots(((diagram,),))),), widths=(0.45, 0.55))
    else:
        shared = max(height - _CUTS_LETTERING, 4.0)
        room = replace(
            look,
            width=0.42 * (width - 8),
            height=max(0.5 * shared, min(_LOWEST_DIAGRAM, 0.7 * shared)),
        )
        cuts, diagram = tree_plots(view, series, room)
        tree = Subplots(
            ((Subplots(((diagram,),)),), (Subplots(((cuts,),)),)),
            heights=(room.height, shared - room.height),
        )
        layout = Subplots(
            ((_split(view, series, 0.58 * width, height), tree),), widths=(0.58, 0.42)
        )
    legend = (
        class_keys(view.dataset, look.theme) if series.result.classes and shown != "split" else []
    )
    return Figure(layout, tuple(legend), note=_note(view, series, shown))


def _split(view: SplitsView, series: Series[NodeSplit], width: float, height: float) -> Subplots:
    plots = NodePlots(view, series)
    bars = min(_BARS_WIDTH, 0.3 * width) if len(view.dataset.columns) > 1 else 0.0
    title, gains = _title(view, series), plots.gain_plot()
    if height < _ROOM_FOR_CURVE:
        rows = plots.rows_plot(title, width - bars - 5, height - 5)
        subtitle = gains.title + f": gain {short(plots.gain)}" * (plots.at is not None)
        along = Subplots(((replace(rows, x=gains.x, subtitle=subtitle),),))
    else:
        rows = plots.rows_plot(title, width - bars - 5, 0.6 * (height - 7))
        along = Subplots(((rows,), (gains,)), heights=(3.0, 2.0))
    if not bars:
        return along
    return Subplots(((along, plots.features_plot(bars, height - 3)),), widths=(width - bars, bars))


def _title(view: SplitsView, series: Series[NodeSplit]) -> str:
    found, outline, classes = series.result, series.result.so_far.outline, view.dataset.classes
    title = series.name + f", tree {outline.number:,}" * (outline.size > 1)
    if classes and not found.classes:
        title += f", for {classes[view.channel() if len(classes) > 2 else 1]}"
    return f"{title} · node {found.node:,}" + ", a leaf" * (found.chosen is None)


def _note(view: SplitsView, series: Series[NodeSplit], shown: str) -> str:
    found, notes, has_split = series.result, [], shown != "tree"
    if view.settings.model not in (None, series.index + 1):
        notes.append(f"Model {view.settings.model} has no trees to draw.")
    if has_split and view.look.live and found.chosen is not None:
        notes.append("Drag the cut to try to beat the tree.")
    if shown != "split" and view.look.live:
        notes.append("Click a box to go to it.")
    if shown != "split" and found.boosted:
        notes.append("Boxes give what is added, after the learning rate.")
    if has_split and not all(offer.tried for offer in found.offers):
        notes.append("Grey features were hidden from this node.")
    if has_split and found.chosen is None and found.impurity:
        notes.append("The model's settings, or rows that no cut parts, stop the tree here.")
    weights = found.inside["weight"]
    if weights.min() < weights.max():
        notes.append("Larger dots weigh more.")
    return " ".join(notes)


PANEL = Panel(_study, _figure, NodeSplit.numbers, SPLIT_KEYS)
