"""Beside the tree diagram: every tree's answer for one point, and the trees' first splits."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.data.dataset import Dataset
from engine.panels.tree.member_predictions import MemberPredictions
from engine.panels.tree.settings import TreeSettings
from engine.panels.tree_diagram.labels import brief_names, text_width
from engine.plotting.common import MOST_POINTS, finite_range, one_bar, padded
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
from engine.runtime.panel import Series, View
from engine.scene.adapted_models import has_own_trees
from engine.scene.models import member_word
from engine.scene.scene import Changes
from engine.wording import counted, short

_MOST_SPOTS = 300
_SEEN, _UNSEEN = "trained on it", "never saw it"
_Series = Series[MemberPredictions]


@dataclass(frozen=True, eq=False)
class Strip:
    """Some of a model's trees, counted from 0, with their answers and what they say together."""

    series: _Series
    name: str
    trees: Ints
    answers: Floats
    prediction: Floats


def strips_of(view: View[TreeSettings, MemberPredictions]) -> list[Strip]:
    """One for each model. For a training row, the trees that did not train on it go apart."""
    strips = []
    for one in view.series:
        answers, prediction, in_bag = one.result.answers, one.result.prediction, one.result.in_bag
        assert answers is not None and prediction is not None
        if in_bag is None or in_bag.all():
            name = one.name if in_bag is None else f"{one.name}, {_SEEN}"
            strips.append(Strip(one, name, np.arange(len(answers)), answers, prediction))
            continue
        for words, chosen in ((_UNSEEN, ~in_bag), (_SEEN, in_bag)):
            if len(trees := np.flatnonzero(chosen)):
                some = answers[trees]
                strips.append(Strip(one, f"{one.name}, {words}", trees, some, some.mean(axis=0)))
    return strips


class AnswerStrips:
    """A row for each strip. `drawn` is the model's index and the tree's that the diagram shows."""

    def __init__(
        self, view: View[TreeSettings, MemberPredictions], look: Look, drawn: tuple[int, int]
    ) -> None:
        self.strips, self.dataset, self.key = strips_of(view), view.dataset, view.key
        self.look, self.drawn = look, drawn
        self.theme = look.theme
        self.marks: list[Mark] = []
        self.spots: list[Iterator[Spot]] = []

    def plot(self, title: str, actual: float | None) -> Plot:
        """`actual` is what the answers are aiming at."""
        x = Axis(0, 1, ticks=())
        if not self.dataset.classes:
            aim = [] if actual is None else [actual]
            targets = self.dataset.train.y
            values = np.concatenate([targets[thinned(len(targets), MOST_POINTS)], aim])
            low, high = np.quantile(values, [0.02, 0.98])
            every = np.concatenate([[low, high, *aim], *(one.answers[:, 0] for one in self.strips)])
            x = Axis(*padded(*finite_range(every), 0.04), follows=True, quantity="prediction")
        names = []
        for row, strip in enumerate(self.strips):
            prediction = strip.prediction
            if self.dataset.classes:
                self._votes(strip, -row)
                winner = brief_names(self.dataset.classes)[prediction.argmax()]
                said = f"{winner} ({prediction.max():.0%})"
            else:
                self._dots(strip, -row, x)
                said = short(prediction[0], min(abs(prediction[0]), x.high - x.low) or None)
            names.append((-float(row), f"{strip.name}: {said}"))
        y = Axis(0.5 - len(names), 0.5, ticks=tuple(names), follows=True)
        if actual is not None and not self.dataset.classes:
            ends = np.array([y.low, y.high])
            self.marks.insert(0, Line(np.full(2, actual), ends, self.theme.ink, 1.2, "dashed"))
        spots = LazySpots(itertools.chain(*self.spots))
        return Plot("answers", x, y, tuple(self.marks), subtitle=title, spots=spots)

    def _dots(self, strip: Strip, row: int, x: Axis) -> None:
        """Equal answers pile up. Boosting's run down the row, from its first stage to its last."""
        one, values, mean = strip.series, strip.answers[:, 0], strip.prediction[0]
        step = 0.45 * (x.high - x.low) / max(self.look.width - 8, 1)
        lifts = np.linspace(0.36, -0.36, len(values))
        if not one.result.running:
            lifts = _piled(np.rint((values - x.low) / step))
            lifts *= min(0.45 * len(self.strips) / self.look.height, 0.36 / (lifts.max() or 1))
        some, y = thinned(len(values), MOST_POINTS), row + lifts
        size = float(np.clip(1.1 * self.look.height / len(self.strips), 4.0, 6.5))
        self.marks.append(Points(values[some], y[some], one.colour, size, opacity=0.6))
        ends = np.array([row - 0.44, row + 0.44])
        self.marks.append(Line(np.full(2, mean), ends, self.theme.ink, 2.2))
        if len(at := self._drawn_in(strip)):
            self.marks.append(
                Points(values[at], y[at], self.theme.accent, 8, edge=self.theme.paper)
            )
        reach = 0.3 * len(self.strips) / self.look.height

        def spot(at: int) -> Spot:
            extent = (values[at] - step, values[at] + step, y[at] - reach, y[at] + reach)
            return self._spot(one, int(strip.trees[at]), extent, f"{values[at]:.6g}")

        self.spots.append(map(spot, range(len(values))[thinned(len(values), _MOST_SPOTS)]))

    def _votes(self, strip: Strip, row: int) -> None:
        """A cell for each tree in the colour of its choice: sorted, but for boosting's stages."""
        one, shares = strip.series, strip.answers
        choices, count, theme = shares.argmax(axis=1), len(shares), self.theme
        order = np.arange(count) if one.result.running else np.argsort(choices, kind="stable")
        left = np.argsort(order) / count
        gap = min(0.12 / self.look.width, 0.3 / count) if count < 3 * self.look.width else 0.0
        half = min(0.38, 1.5 * len(self.strips) / self.look.height)
        bottom, top = np.array([row - half]), np.array([row + half])
        tallies: list[Mark] = []
        for label in np.unique(choices).tolist():
            starts = left[choices == label]
            colour = theme.class_colour(label)
            self.marks.append(Bars(starts, starts + 1 / count - gap, bottom, top, colour))
            name = brief_names(self.dataset.classes)[label]
            text, room = f"{len(starts):,} for {name}", len(starts) / count
            if count > 1 and not one.result.running:
                if 0.9 * text_width(text) + 1 >= room * 0.7 * self.look.width:
                    text = f"{len(starts):,}" if room * self.look.width > 3 else ""
                middle, wide = starts.min() + room / 2, text_width(text) / self.look.width * 0.7
                plate = (middle - wide, middle + wide, row - half, row + half)
                if 2 * wide < room:
                    tallies.append(one_bar(plate, colour))
                tallies.append(Text(middle, row, text, theme.paper, bold=True))
        self.marks += tallies
        if one.model.size > 1 and len(drawn := self._drawn_in(strip)):
            at = left[drawn] + 0.5 / count
            self.marks.append(Points(at, bottom, theme.accent, 8, "triangle", theme.paper))

        def spot(at: int) -> Spot:
            said = f"{self.dataset.classes[choices[at]]} ({shares[at].max():.0%})"
            extent = (left[at], left[at] + 1 / count, row - half, row + half)
            return self._spot(one, int(strip.trees[at]), extent, said)

        self.spots.append(map(spot, range(count)[thinned(count, _MOST_SPOTS)]))

    def _drawn_in(self, strip: Strip) -> Ints:
        """Where the diagram's tree is in the strip, if anywhere."""
        model, tree = self.drawn
        return np.flatnonzero((strip.trees == tree) & (strip.series.index == model))

    def _spot(self, one: _Series, tree: int, extent: Extent, said: str) -> Spot:
        word = member_word(one.model)
        who = f"after {counted(tree + 1, word)}" if one.result.running else f"{word} {tree + 1:,}"
        click: Changes | None = None
        if has_own_trees(one.model):
            click = {self.key("model"): one.index + 1, self.key("tree"): tree + 1}
        hint = "\nClick to draw this tree" if click else ""
        return Spot(extent, f"{one.name}, {who}: {said}{hint}", click)


def _piled(bins: Floats) -> Floats:
    """0, 1, -1, 2, -2 and so on, for the values in each bin."""
    order = np.argsort(bins, kind="stable")
    rank = np.empty(len(bins))
    rank[order] = np.arange(len(bins)) - np.searchsorted(bins[order], bins[order])
    return np.ceil(rank / 2) * np.where(rank % 2, 1, -1)


def first_splits_plot(series: list[_Series], dataset: Dataset, look: Look) -> Plot:
    """Bars for the features most often at the root, with the rest together."""
    shares = np.array([one.result.first_splits for one in series], float)
    ranked = np.argsort(-shares.sum(axis=0), kind="stable")
    ranked = ranked[: max(np.count_nonzero(shares.any(axis=0)), min(len(ranked), 4))]
    most = max(2, int((look.height - 5) / (1.6 + 0.8 * len(series))))
    kept = ranked if len(ranked) <= most else ranked[: most - 1]
    names, table = [dataset.columns[feature].name for feature in kept], shares[:, kept]
    if len(kept) < len(ranked):
        names.append(f"{len(ranked) - len(kept):,} others")
        table = np.column_stack([table, shares[:, ranked[len(kept) :]].sum(axis=1)])
    pitch = min((look.height - 4.5) / len(names), 2.0 + 1.6 * len(series))
    rows, thick = -pitch * np.arange(len(names)), (pitch - 1.6) / len(series)
    theme = look.theme
    marks: list[Mark] = [
        Text(0, row, name, theme.ink, (0, 1), offset=(2, 0))
        for row, name in zip(rows, names, strict=True)
    ]
    for place, (one, lengths) in enumerate(zip(series, table, strict=True)):
        top = rows - 1.2 - place * thick
        marks.append(Bars(np.zeros(1), lengths, top - 0.9 * thick, top, one.colour))
        marks += [
            Text(share, y - thick / 2, f"{share:.0%}", theme.muted, (0, 0.5), 8, offset=(3, 0))
            for share, y in zip(lengths, top, strict=True)
        ]
    spots = tuple(
        Spot(
            (0, 1, row - pitch, row),
            "\n".join([name, *(f"{o.name}: {s:.1%}" for o, s in zip(series, column, strict=True))]),
        )
        for row, name, column in zip(rows, names, table.T, strict=True)
    )
    x = Axis(0, 1 + 2.8 / max(look.width - 4, 2), "share of trees", "percent")
    y = Axis(4.5 - look.height, 0, ticks=(), follows=True)
    return Plot("first splits", x, y, tuple(marks), "First split", spots=spots)
