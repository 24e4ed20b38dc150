"""The rows as a listing: a table in the window, and its first lines in a file."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from engine.arrays import Ints
from engine.panels.rows.columns import Columns, cell_width
from engine.panels.rows.query import found_by, ordered, sort_keys
from engine.panels.rows.settings import RowsSettings
from engine.panels.rows.study import ROWS_KEYS, Predicted, RowPredictions
from engine.plotting.common import one_bar
from engine.plotting.listing import BAR_OPACITY, LINE_EMS, PADDING_EMS, ListedColumn, Listing
from engine.plotting.marks import Axis, Figure, Line, Mark, Plot, Subplots, Text
from engine.runtime.cache import Cache
from engine.runtime.panel import Panel, View
from engine.wording import counted, quoted

RowsView = View[RowsSettings, Predicted]

_WIDEST_HEADING, _MOST_SPARE = 10.0, 3.0
_NARROWEST_TEXT, _NARROWEST_NAME = 4.6, 7.0
_MARGIN = 1.2
"""The ems that a page's edges or the scroll bar take."""
_HEADING_EMS, _NOTE_EMS = 2.7, 3.0
_answers = Cache(32 * 2**20, 16)
"""Recent sorts and searches, as a figure is made again on each change of the selection."""


class _Table:
    def __init__(self, view: RowsView) -> None:
        self.view, self.settings, self.theme = view, view.settings, view.look.theme
        self.columns = Columns(view.dataset, self.theme)
        found, scene = {one.index: one.result for one in view.series}, view.scene
        self.models = [
            self.columns.of_model(name, self.theme.model_colour(model.colour or 0), found.get(at))
            for at, (name, model) in enumerate(zip(scene.model_names(), scene.models, strict=True))
            if not model.hidden
        ]
        self.truth = self.columns.of_truth()
        self.shown = self._arranged()
        self.sorted_by = next((it for it in self.shown if it.name == self.settings.sort), None)

    def figure(self) -> Figure:
        settings, columns, lines = self.settings, self.columns, self._lines()
        query = settings.model_dump(exclude={"title", "changes"}), [it.name for it in columns.data]
        listing = Listing(tuple(self.shown), columns.numbers, lines, self._exported, query)
        if self.view.look.live:
            return Figure(note=self._note(len(lines)), listing=listing)
        look = self.view.look
        height = max(look.height - _MARGIN - _NOTE_EMS, _HEADING_EMS + LINE_EMS)
        first = lines[: max(1, int((height - _HEADING_EMS) / LINE_EMS))]
        width = max(look.width - _MARGIN, self.shown[0].width)
        count = int(np.cumsum([it.width for it in self.shown]).searchsorted(width + 1e-6))
        marks = tuple(self._marks(self.shown[:count], first))
        axes = Axis(0, width, follows=True), Axis(_HEADING_EMS - height, _HEADING_EMS, follows=True)
        notes = [self._note(len(lines))]
        notes += [f"These are the first {len(first):,}."] * (len(first) < len(lines))
        if count < len(self.shown):
            notes.append(f"Left off: {counted(len(self.shown) - count, 'column')}.")
        plot = Plot("rows", *axes, marks, framed=False)
        return Figure(Subplots(((plot,),)), note=" ".join(notes), listing=listing)

    def _exported(self) -> list[ListedColumn]:
        predicted = (column for group in (*self.models, self.truth) for column in group)
        return [self.columns.row, *self.columns.data, self.columns.set, *predicted]

    def _arranged(self) -> list[ListedColumn]:
        """What a row is known and judged by comes first, and is narrowed until it is in view.

        If that is not enough, the later models' predictions make way for their errors.
        """
        columns, room = self.columns, self.view.look.width - _MARGIN
        known_by = [columns.row, *filter(None, [columns.name]), columns.target]
        first = known_by + [column for model in self.models for column in model[:2]]
        later: list[ListedColumn] = []
        for prediction, *_ in reversed(self.models[1:]):
            if sum(map(self._least_width, first)) > room:
                first.remove(prediction)
                later.insert(0, prediction)
        least, wanted = (np.array([*map(it, first)]) for it in (self._least_width, _wanted_width))
        share = np.clip((room - least.sum()) / max((wanted - least).sum(), 1e-9), 0, 1)
        widths = least + share * (wanted - least)
        others = [column for column in columns.data if column not in known_by]
        others.sort(key=lambda column: column.heading[0] == "left out")
        rest = [*later, *self.truth[:2], *others, columns.set]
        widths = np.append(widths, [*map(_wanted_width, rest)])
        widths += np.clip((room - widths.sum()) / len(widths), 0, _MOST_SPARE)
        return [replace(it, width=w) for it, w in zip(first + rest, widths.tolist(), strict=True)]

    def _least_width(self, column: ListedColumn) -> float:
        """Text can be cut short, but not a number."""
        cut = _NARROWEST_NAME if column is self.columns.name else _NARROWEST_TEXT
        width = min(column.width, cut) if column.kind == "category" else column.width
        return min(max(width, 3.3), _wanted_width(column))

    def _lines(self) -> Ints:
        view, settings, columns = self.view, self.settings, self.columns
        lines = places = self._kept("places", lambda: np.argsort(columns.numbers, kind="stable"))
        results = [one.result for one in view.series]
        fits = tuple(result.key for result in results)

        def worst_first() -> Ints:
            sizes = np.sum([np.abs(result.errors[places]) for result in results], axis=0)
            return ordered(places, sizes, descending=True)

        if settings.worst_first:
            lines = self._kept(fits, worst_first) if results else places
        elif column := self.sorted_by:
            is_data = any(it.name == column.name for it in columns.data)
            lines = self._kept(
                (column.name, settings.descending, is_data or (fits, *view.scene.model_names())),
                lambda: ordered(places, sort_keys(column, places), settings.descending),
            )
        elif settings.descending:
            lines = places[::-1]
        if search := settings.search.strip():
            searched = [columns.row, columns.set, *columns.data]
            found = self._kept(("search", search), lambda: found_by(search, searched, len(places)))
            lines = lines[found[lines]]
        return lines[np.isin(lines, view.selected())] if settings.selected_only else lines

    def _kept(self, question: object, answer: Callable[[], Any]) -> Any:
        key = self.view.dataset.fingerprint, question
        if (kept := _answers.get(key)) is None:
            _answers.put(key, kept := answer())
        return kept

    def _note(self, count: int) -> str:
        settings, rows = self.settings, len(self.columns.numbers)
        note = counted(rows, "row")
        if settings.selected_only or settings.search.strip():
            note = f"{count:,} of {note}" + ", selected" * settings.selected_only
            note += f", with {quoted(settings.search)}" * bool(settings.search.strip())
        if settings.worst_first:
            note += ", worst first" * bool(self.view.series)
        elif self.sorted_by:
            note += f", by {quoted(settings.sort)}"
        elif settings.sort:
            note += f". There is no column {quoted(settings.sort)} to sort by"
        # Or else the line is needed to say why a model has no result.
        if self.models and len(self.view.series) == len(self.models):
            note += f". Error is {self.models[0][1].help}"
        if any(np.isnan(one.result.errors).any() for one in self.view.series):
            note += ". The earliest rows have no past to be predicted from"
        return f"{note}."

    def _marks(self, columns: list[ListedColumn], places: Ints) -> Iterator[Mark]:
        """In ems, from the top left of the first line."""
        theme, edges = self.theme, np.cumsum([0, *(column.width for column in columns)])
        tops = -LINE_EMS * np.arange(len(places))
        is_selected = np.isin(places, self.view.selected())
        for line, top in enumerate(tops):
            if is_selected[line] or line % 2:
                fill = (theme.accent, 0.16) if is_selected[line] else (theme.muted, 0.06)
                yield one_bar((0, edges[-1], top - LINE_EMS, top), *fill)
        yield Line(edges[[0, -1]], np.zeros(2), theme.muted, 0.7)
        for column, left, right in zip(columns, edges, edges[1:], strict=False):
            values, colour = column.values(places), column.colour or theme.ink
            is_text, fit = column.flush_left, column.width - 2 * PADDING_EMS
            x = left + PADDING_EMS if is_text else right - PADDING_EMS
            cell = Text(x, 0, "", theme.ink, (float(not is_text), 0.5), 9.5, fit=fit)
            above, name = column.heading
            yield replace(cell, y=1.95, text=above, colour=column.colour or theme.muted, size=9)
            yield replace(cell, y=0.75, text=name, colour=colour, size=9, bold=True)
            for top, text, bar in zip(tops, column.texts(values), column.bars(values), strict=True):
                if bar:
                    sides = right - bar * column.width, right, top - LINE_EMS + 0.15, top - 0.15
                    yield one_bar(sides, colour, BAR_OPACITY)
                yield replace(cell, y=top - LINE_EMS / 2, text=text)


def _wanted_width(column: ListedColumn) -> float:
    return max(column.width, min(cell_width(column.heading), _WIDEST_HEADING))


PANEL: Panel[RowsSettings, Predicted] = Panel(
    lambda panel, model: RowPredictions(panel.dataset, model, panel.scene.seed),
    lambda view: _Table(view).figure(),
    Predicted.numbers,
    ROWS_KEYS,
    waits_for_models=False,
)
