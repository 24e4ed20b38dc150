"""The tree panel: one tree's diagram, with a point's path and what all the trees make of it."""

import math
from dataclasses import replace

from engine.panels.subject import Subject, subject_of
from engine.panels.tree.member_plots import AnswerStrips, first_splits_plot, strips_of
from engine.panels.tree.member_predictions import MEMBER_KEYS, MemberPredictions, MemberQuery
from engine.panels.tree.settings import TreeSettings
from engine.panels.tree.study import OneTree
from engine.panels.tree_diagram.diagram import Detail, Diagram
from engine.panels.tree_diagram.labels import Wording
from engine.panels.tree_diagram.outline import Outline
from engine.plotting.common import class_keys
from engine.plotting.marks import Figure, Key, Plot, Subplots
from engine.plotting.theme import Look
from engine.runtime.panel import Instance, Panel, View
from engine.scene.adapted_models import AdaBoost, has_own_trees
from engine.scene.models import Boosting, Model

_CRAMPED = 24.0
"""In a panel with less height, the answers' heading and keys give way to the diagram."""


def _subject(panel: Instance[TreeSettings]) -> Subject | None:
    return subject_of(panel) if panel.settings.answers else None


def _study(panel: Instance[TreeSettings], model: Model) -> MemberQuery:
    subject = _subject(panel)
    point, row = (subject.point, subject.training_row) if subject else (None, None)
    return MemberQuery(panel.dataset, model, panel.scene.seed, point, row)


def _drawn_model(panel: Instance[TreeSettings]) -> int | None:
    """The one asked for, or else the first ensemble that has enough trees, or else a tree."""
    settings = panel.settings
    sizes = {
        index: model.size
        for index, model in enumerate(panel.scene.models)
        if has_own_trees(model) and not model.hidden
    }
    if settings.model and settings.model - 1 in sizes:
        return settings.model - 1
    return min(sizes, key=lambda index: -min(sizes[index], max(settings.tree, 2)), default=None)


def _extras(panel: Instance[TreeSettings]) -> list[OneTree]:
    settings, index = panel.settings, _drawn_model(panel)
    if index is None or not settings.diagram:
        return []
    model = panel.scene.models[index]
    part = panel.channel()
    number, subject = min(settings.tree, model.size), _subject(panel)
    point = subject.point if subject else None
    return [OneTree(panel.dataset, model, panel.scene.seed, number, part, settings.branch, point)]


class _Drawing:
    def __init__(self, view: View[TreeSettings, MemberPredictions]) -> None:
        self.view, self.scene, self.dataset = view, view.scene, view.dataset
        self.settings, self.theme = view.settings, view.look.theme
        self.index, self.subject = _drawn_model(view), _subject(view)
        self.actual = self.subject.actual if self.subject else None
        self.study = next(iter(_extras(view)), None)
        self.outline: Outline | None = view.extra(self.study) if self.study else None
        self.boosted = self.study is not None and isinstance(self.study.model, Boosting)
        self.words = Wording(self.outline, self.dataset, self.boosted) if self.outline else None
        self.rooted = [one for one in view.series if one.result.first_splits is not None]
        self.cramped = bool(self.words) and view.look.height < _CRAMPED
        self.has_bars = self.settings.first_splits and bool(self.rooted)

    def figure(self) -> Figure:
        look, settings, legend, note = self.view.look, self.settings, self._legend(), self._note()
        width = max(look.width - 1.2, 6.0)
        keys = sum(2.6 + 0.45 * len(key.label) for key in legend)
        taken = 1.5 * math.ceil(keys / width) + 1.2 * math.ceil(0.42 * len(note) / width)
        room = replace(look, width=width, height=max(look.height - 1.6 - taken, 6.0))
        bars = min(0.27 * width, 18.0) if self.words or settings.answers else width
        rest = replace(room, width=width - (bars + 1)) if self.has_bars else room
        main = self._main(rest)
        if not self.has_bars:
            if main is None:
                note = note or "Turn on Diagram, Answers or First splits."
            return Figure(main or Subplots(()), legend, note=note)
        splits = first_splits_plot(self.rooted, self.dataset, replace(room, width=bars))
        if main is None:
            return Figure(Subplots(((splits,),)), legend, note=note)
        return Figure(_beside(main, splits, rest.width, bars), legend, note=note)

    def _main(self, room: Look) -> Subplots | None:
        """The diagram above the answers."""
        answers = self.settings.answers
        rows = len(strips_of(self.view)) if answers else 0
        axis = (0.6 if self.dataset.classes else 1.8) + (0.0 if self.cramped else 1.4)
        least = 2.6 if rows == 1 and not (self.cramped or self.dataset.classes) else 1.3
        strip = min(rows * min(max(0.07 * room.height, least), 3.0), 0.3 * room.height)
        if not self.words:
            strip = room.height - axis
        plots: list[Plot] = []
        if self.words:
            beneath = strip + axis + 0.6 if answers else 0.0
            height = max(room.height - 1.7 - beneath, 3.0)
            plots.append(self._diagram(self.words, replace(room, height=height)))
        if self.subject:
            drawn = (self.index or 0, self.outline.number - 1) if self.outline else (-1, 0)
            strips = AnswerStrips(self.view, replace(room, height=strip), drawn)
            title = "" if self.cramped else f"Every tree's answer {self.subject.text}"
            plots.append(strips.plot(title, self.actual))
        if len(plots) < 2:
            return Subplots((tuple(plots),)) if plots else None
        # An empty first column keeps the diagram from lining up with the answers' axis.
        below = Subplots(((None, plots[1]),), widths=(1e-6, 1.0))
        return Subplots(((plots[0],), (below,)), heights=(height, strip))

    def _diagram(self, words: Wording, room: Look) -> Plot:
        assert self.index is not None and self.study is not None
        outline, model = words.outline, self.scene.models[self.index]
        title = self.scene.model_names()[self.index]
        if outline.size > 1:
            title += f", tree {outline.number:,} of {outline.size:,}"
        if self.boosted and self.dataset.classes:
            classes = self.dataset.classes
            title += f", for {classes[self.study.part if len(classes) > 2 else 1]}"
        leaves = outline.nodes[""].leaves
        title += f" · {leaves:,} leaves, depth {outline.depth}" if leaves > 1 else " · one leaf"
        colour = self.theme.model_colour(model.colour or 0)
        detail = Detail(self.settings.levels, self.settings.impurity)
        return Diagram(words, room, detail, colour, self.view.key("branch")).plot(title)

    @property
    def _actual_name(self) -> str:
        is_row = self.subject and self.subject.place is not None
        return f"actual {self.dataset.target}" if is_row else "truth"

    def _legend(self) -> tuple[Key, ...]:
        theme, keys = self.theme, []
        if self.settings.answers or (self.words and self.words.has_shares):
            keys += class_keys(self.dataset, theme)
        explained = self.settings.answers and not self.cramped
        if explained and not self.dataset.classes:
            keys.append(Key("trees together", theme.ink))
            if self.actual is not None:
                keys.append(Key(self._actual_name, theme.ink, "dashed"))
        if explained and self.outline and self.outline.size > 1:
            keys.append(
                Key("this tree", theme.accent, "triangle" if self.dataset.classes else "circle")
            )
        if self.has_bars and len(self.rooted) > 1:
            keys += [Key(one.name, one.colour, "fill") for one in self.rooted]
        return tuple(keys)

    def _note(self) -> str:
        notes, words, settings = [], self.words, self.settings
        if self.cramped and self.subject:
            caption = f"Each tree's answer {self.subject.text}"
            if not self.dataset.classes and self.actual is not None:
                caption += f"; {self._actual_name} dashed"
            notes.append(f"{caption}.")
        elif words and (leaf := words.outline.leaf):
            notes.append(f"Path: {'; '.join(words.way_to(leaf, 24))} → {words.answer(leaf)}.")
        if self.index is None and (settings.diagram or settings.first_splits):
            notes.append("To see a tree's questions, add Tree, Forest or Boosting.")
        elif settings.model and settings.model - 1 != self.index and settings.diagram:
            notes.append(f"Model {settings.model} has no trees to draw.")
        if self.boosted and words:
            score = "log odds" if len(self.dataset.classes) == 2 else "class's score"
            notes.append(f"Leaves add to the {score if self.dataset.classes else 'prediction'}.")
        if words and words.has_shares and self.study and isinstance(self.study.model, AdaBoost):
            notes.append("Shares are of this round's weights.")
        elif words and words.has_shares and words.outline.nodes[""].by_class is not None:
            notes.append("Rows are counted as they are; shares are of balanced classes.")
        if settings.answers and any(one.result.running for one in self.view.series):
            notes.append("Boosting's answers are its predictions so far.")
        return " ".join([*notes, *(self.subject.notes if self.subject else ())])


def _beside(main: Subplots, splits: Plot, width: float, bars: float) -> Subplots:
    """An empty last row keeps the bars' axis from shortening the diagram."""
    apart = Subplots(((splits,), (None,)), heights=(1.0, 1e-6))
    return Subplots(((main, apart),), widths=(width, bars - 1))


PANEL = Panel(
    _study, lambda view: _Drawing(view).figure(), MemberPredictions.numbers, MEMBER_KEYS, _extras
)
