"""A tree as boxes and lines. Lengths are in ems of the boxes' text, from the top left."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.panels.tree_diagram.labels import LONGEST_NAME, Wording, text_width
from engine.panels.tree_diagram.layout import unfold
from engine.panels.tree_diagram.split_rules import region_of
from engine.plotting.marks import (
    Axis,
    Bars,
    Extent,
    LazySpots,
    Line,
    Mark,
    Plot,
    Points,
    Spot,
    Text,
)
from engine.plotting.theme import Look
from engine.scene.scene import Changes
from engine.wording import counted

_LINE = 1.12
_PADDING, _NARROWEST = 0.36, 2.0
_LEAST_DROP, _MOST_DROP = 1.45, 4.5
_FOOT = 1.25
"""Room beneath the last level, for the count of folded leaves."""
_SMALLEST, _LARGEST = 0.86, 1.45
"""The size of the boxes' text, beside the figure's."""
_SMALL, _EDGE = 0.86, 0.78
_CURVE = np.linspace(0, 1, 13)


class Detail(NamedTuple):
    most_levels: int
    impurity: bool


class _Card(NamedTuple):
    """How a part of a box looks. Boxes never overlap, so all parts that look alike are one mark."""

    layer: int
    colour: str | None
    edge: str | None = None
    opacity: float = 1.0
    rounded: bool = True

    def at(self, *sides: Extent) -> Bars:
        left, right, bottom, top = np.array(sides).T
        return Bars(left, right, bottom, top, *self[1:4], rounded=self.rounded)


class _Plan:
    """The boxes that fit, with each question either on one line or `wrapped` onto two.

    A node's `impurity` goes "beneath" its rows, "beside" them, or nowhere. A `terse` box has only
    its question or its answer.
    """

    def __init__(
        self,
        words: Wording,
        look: Look,
        most_levels: int,
        wrapped: bool,
        impurity: str = "",
        terse: bool = False,
    ) -> None:
        self.impurity, self.terse = impurity, terse
        self.least = max(_SMALLEST, look.smallest_text / 10)
        # Where text has a least size, all of a box's is of one size, so that more boxes fit.
        self.small, self.edge = (1.0, 1.0) if look.smallest_text else (_SMALL, _EDGE)
        self.words, self.wrapped, outline = words, wrapped, words.outline
        self.lines, self.width_of = functools.cache(self._lines), functools.cache(self._width_of)
        self.box_height = (
            (2 - terse + wrapped + (impurity == "beneath")) * _LINE
            + 0.4
            + (0.4 if words.has_shares else 0.0)
        )
        self.head = 1.8 if outline.top else 0.2
        spare = look.height / self.least - self.head - _FOOT + _LEAST_DROP
        levels = min(most_levels, max(1, int(spare / (self.box_height + _LEAST_DROP)) - 1))
        splits = [
            branch
            for branch, node in outline.nodes.items()
            if branch.startswith(outline.top) and len(branch) - len(outline.top) < levels
            if node.question
        ]
        splits.sort(key=self._priority)
        self.tree = unfold(outline.top, splits, self._room_for, look.width / self.least - 1)
        self.fixed = self.head + self.tree.levels * self.box_height + _FOOT
        tallest = look.height / (self.fixed + (self.tree.levels - 1) * _LEAST_DROP)
        self.scale = min(_LARGEST, look.width / (self.tree.width + 1), tallest)

    def merit(self) -> tuple[int, int, float]:
        """More nodes, then more detail if it leaves the text legible, then larger text."""
        detail = 1 + bool(self.impurity) - self.terse
        return len(self.tree.opened), detail * (self.scale >= self.least), self.scale

    def _room_for(self, branch: str, is_open: bool) -> float:
        """Its box, or the words above it."""
        above = self.edge * text_width(self.words.on_edge(branch))
        return max(self.width_of(branch, is_open), above)

    def _width_of(self, branch: str, is_open: bool) -> float:
        bold, small = self.lines(branch, is_open)
        holds_condition = is_open and not self.wrapped
        widths = [min(text_width(bold[0]), LONGEST_NAME * (2 if holds_condition else 1))]
        widths += [min(text_width(line), 2 * LONGEST_NAME) for line in bold[1:]]
        widths += [min(self.small * text_width(line), 2 * LONGEST_NAME) for line in small]
        return max(*widths, _NARROWEST) + 2 * _PADDING

    def _lines(self, branch: str, is_open: bool) -> tuple[list[str], list[str]]:
        """The bold ones, and the small ones beneath."""
        words, node = self.words, self.words.outline.nodes[branch]
        small = counted(node.rows, "row")
        if is_open and not words.has_shares:
            small += f" · {words.answer(branch)}"
        if self.impurity:
            small += ("\n" if self.impurity == "beneath" else " · ") + words.impurity(branch)
        beneath = [] if self.terse else small.split("\n")
        if not is_open:
            return [words.answer(branch)], beneath
        name, condition = words.rule(branch)
        return [name, condition] if self.wrapped else [f"{name} {condition}"], beneath

    def _priority(self, branch: str) -> tuple[int, int]:
        """Level by level and the fullest first, but with the point's path a level ahead."""
        outline = self.words.outline
        on_path = outline.leaf is not None and outline.leaf.startswith(branch)
        return 2 * len(branch) - (3 if on_path else 0), -outline.nodes[branch].rows


class Diagram:
    """`look` is the room for the diagram alone, and `key` the setting that a click changes."""

    selects_rows = True

    def __init__(self, words: Wording, look: Look, detail: Detail, colour: str, key: str) -> None:
        self.key = key
        self.words, self.outline, self.look, self.colour = words, words.outline, look, colour
        self.theme = look.theme
        plans = (_Plan(words, look, detail.most_levels, wrapped) for wrapped in (False, True))
        plain = max(plans, key=_Plan.merit)
        places = ("beneath", "beside") if detail.impurity else ()
        fuller = (_Plan(words, look, detail.most_levels, plain.wrapped, at) for at in places)
        wraps = (False, True) if look.projected else ()
        terser = (_Plan(words, look, detail.most_levels, it, terse=True) for it in wraps)
        self.plan = plan = max([plain, *fuller, *terser], key=_Plan.merit)
        self.width, self.height = look.width / plan.scale, look.height / plan.scale
        self.size = 10 * plan.scale
        drops = plan.tree.levels - 1
        self.drop = min(_MOST_DROP, (self.height - plan.fixed) / max(drops, 1))
        self.head = plan.head + 0.3 * (self.height - plan.fixed - drops * self.drop)
        self.stretch = min(1.8, (self.width - 1) / plan.tree.width)

    def plot(self, title: str) -> Plot:
        tree = self.plan.tree
        marks: list[Mark] = [mark for split in sorted(tree.opened) for mark in self._edges(split)]
        cards = defaultdict[_Card, list[Extent]](list)
        for card, sides in itertools.chain(*map(self._cards, tree.middles)):
            cards[card].append(sides)
        marks += [card.at(*cards[card]) for card in sorted(cards, key=lambda card: card.layer)]
        marks += itertools.chain(*map(self._lettering, tree.middles))
        buttons: list[Spot] = []
        if self.outline.top:
            self._add_way_back(marks, buttons)
        spots = LazySpots(itertools.chain(map(self._spot, tree.middles), buttons))
        axes = Axis(0, self.width, follows=True), Axis(-self.height, 0, follows=True)
        plot = Plot("diagram", *axes, tuple(marks), title, title_colour=self.colour, framed=False)
        return replace(plot, spots=spots)

    def _sides(self, branch: str) -> Extent:
        plan, level = self.plan, len(branch) - len(self.outline.top)
        middle = self.width / 2 + (plan.tree.middles[branch] - plan.tree.width / 2) * self.stretch
        half = plan.width_of(branch, branch in plan.tree.opened) / 2
        top = -self.head - level * (plan.box_height + self.drop)
        spared = _LINE if plan.wrapped and branch not in plan.tree.opened else 0.0
        return middle - half, middle + half, top - plan.box_height + spared, top

    def _on_path(self, branch: str) -> bool:
        return self.outline.leaf is not None and self.outline.leaf.startswith(branch)

    def _is_folded(self, branch: str) -> bool:
        return branch not in self.plan.tree.opened and self.outline.nodes[branch].leaves > 1

    def _edges(self, split: str) -> list[Mark]:
        """A line to each child, as thick as its share of the rows."""
        nodes, theme = self.outline.nodes, self.theme
        left, right, bottom, _ = self._sides(split)
        lines, labels = [], []
        for turn, side in (("y", -1), ("n", 1)):
            child = self._sides(split + turn)
            end = (child[0] + child[1]) / 2
            start = (left + right) / 2 + side * min(0.5, abs(end - (left + right) / 2))
            x = start + (end - start) * _CURVE**2 * (3 - 2 * _CURVE)
            y = bottom - self.drop * (1.5 * _CURVE * (1 - _CURVE) + _CURVE**3)
            share = nodes[split + turn].rows / nodes[self.outline.top].rows
            width = (0.7 + 3.0 * share) * self.plan.scale
            if self._on_path(split + turn):
                lines.append(Line(x, y, theme.accent, max(width, 3.4)))
            else:
                lines.append(Line(x, y, theme.muted, width, opacity=0.5))
            if text := self.words.on_edge(split + turn):
                at, size = x[6] if abs(end - start) > 4 else end, self.plan.edge * self.size
                labels.append(Text(at, y[6], text, theme.muted, size=size, backing=theme.paper))
        return [*lines, *labels]

    def _cards(self, branch: str) -> Iterator[tuple[_Card, Extent]]:
        theme, node = self.theme, self.outline.nodes[branch]
        left, right, bottom, top = sides = self._sides(branch)
        is_open, (colour, strength) = branch in self.plan.tree.opened, self._tint(node.value)
        if self._is_folded(branch):
            yield (
                _Card(0, theme.faint, theme.muted),
                (left + 0.3, right - 0.3, bottom - 0.26, top - 1),
            )
        if self._on_path(branch):
            yield _Card(1, theme.accent), (left - 0.14, right + 0.14, bottom - 0.14, top + 0.14)
        else:
            yield _Card(4, None, theme.muted if is_open else colour), sides
        yield _Card(2, theme.paper), sides
        yield _Card(3, colour, None, strength * (0.3 if is_open else 1.0)), sides
        if self.words.has_shares:
            start, width = left + _PADDING, right - left - 2 * _PADDING
            for label, share in enumerate(node.value.tolist()):
                if share >= 0.004:
                    band = (start, start + share * width, bottom + 0.22, bottom + 0.56)
                    yield _Card(5, theme.class_colour(label), rounded=False), band
                start += share * width

    def _lettering(self, branch: str) -> Iterator[Mark]:
        theme, (left, right, bottom, top) = self.theme, self._sides(branch)
        middle, is_open = (left + right) / 2, branch in self.plan.tree.opened
        size, leaf = self.plan.edge * self.size, self.outline.leaf
        if self._is_folded(branch) and leaf and self._on_path(branch):
            # The path goes on out of sight, perhaps to another answer than this box's.
            end, room = f"→ {self.words.answer(leaf)}", right - left + 0.4
            yield Text(
                middle, bottom - 0.26, end, theme.accent, (0.5, 1), size, bold=True, fit=room
            )
        elif self._is_folded(branch):
            more = f"+{self.outline.nodes[branch].leaves:,}"
            if right - left > (2.7 + 0.64 * len(more)) * self.plan.edge:
                more += " leaves"
            yield Text(middle, bottom - 0.26, more, theme.muted, (0.5, 1), size)
        bold, small = self.plan.lines(branch, is_open)
        for place, line in enumerate([*bold, *small]):
            is_bold, y = place < len(bold), top - 0.2 - (place + 0.5) * _LINE
            ink = theme.muted if is_open and not is_bold else theme.ink
            size, room = self.size * (1 if is_bold else self.plan.small), right - left - 0.2
            yield Text(middle, y, line, ink, size=size, bold=is_bold, fit=room)
        if branch == self.outline.leaf:
            at = np.array([middle]), np.array([bottom - 0.6])
            yield Points(*at, theme.accent, 0.7 * self.size, "triangle")

    def _tint(self, value: np.ndarray) -> tuple[str, float]:
        """Deeper for a purer class, a higher mean, or a larger correction."""
        words = self.words
        if words.has_shares:
            purity = (value.max() - 1 / len(value)) / (1 - 1 / len(value))
            return self.theme.class_colour(int(value.argmax())), 0.05 + 0.3 * purity
        if words.boosted:
            largest = max(-words.low, words.high) or 1.0
            return self.theme.class_colour(int(value[0] > 0)), 0.06 + 0.4 * abs(value[0]) / largest
        return self.colour, 0.05 + 0.45 * (value[0] - words.low) / (words.high - words.low or 1.0)

    def click(self, branch: str) -> tuple[Changes | None, str]:
        """What a click on a box changes, and the hint that says so."""
        if branch == self.outline.top and branch:
            return {self.key: branch[:-1]}, "Click to select its rows and go up a level"
        if branch and self.outline.nodes[branch].question:
            return {self.key: branch}, "Click to select its rows and open this branch"
        return None, "Click to select its rows"

    def ways_back(self) -> list[tuple[str, Changes]]:
        return [("Whole tree", {self.key: ""}), ("Up", {self.key: self.outline.top[:-1]})]

    def _spot(self, branch: str) -> Spot:
        left, right, bottom, top = self._sides(branch)
        click, hint = self.click(branch)
        region = region_of(self.outline.path(branch), self.words.dataset.columns)
        extent = (left, right, bottom - _FOOT if self._is_folded(branch) else bottom, top)
        rows = functools.partial(self.outline.rows_reaching, branch, self.words.dataset)
        readout = self.words.readout(branch, hint)
        return Spot(extent, readout, click, region, rows if self.selects_rows else None)

    def _add_way_back(self, marks: list[Mark], spots: list[Spot]) -> None:
        theme, size, start = self.theme, 0.9 * self.size, 0.1
        for name, click in self.ways_back() if self.look.live else []:
            sides = (start, start + 0.9 * text_width(name) + 1.2, -1.45, -0.1)
            marks.append(_Card(0, theme.faint).at(sides))
            marks.append(Text(sum(sides[:2]) / 2, -0.78, name, theme.accent, size=size, bold=True))
            spots.append(Spot(sides, click=click))
            start = sides[1] + 0.4
        way = "Where " + "; ".join(self.words.way_to(self.outline.top))
        marks.append(Text(start, -0.78, way, theme.muted, (0, 0.5), size, fit=self.width - start))
