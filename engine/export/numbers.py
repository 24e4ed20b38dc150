"""Panels' numbers as CSV: those of the report, the curves that are drawn, and listed rows."""

import contextlib
import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from engine.errors import NotApplicable
from engine.export.curves import PREFIX, Curves, curves_of
from engine.export.inert import inert
from engine.plotting.listing import ListedColumn
from engine.plotting.marks import Figure
from engine.plotting.theme import Look, load_theme
from engine.runtime.findings import Findings
from engine.runtime.outcome import Outcome
from engine.scene.listing import ListingSettings

Row = dict[str, Any]

_PLACES = ("plot", "x_name", "x", "y_name", "y")
_ROOMY = 200.0, 120.0
"""In ems: enough that no figure leaves a plot out."""


def csv_bytes(outcome: Outcome) -> bytes:
    """A row for each model and item, such as a feature or a point of a curve; a column for each
    key and each curve. A panel that lists rows gives them all instead, in the data's order.
    """
    report, rows, listings = outcome.report(), list[Row](), {}
    is_alone = len(outcome.names) == 1
    for panel in outcome.names:
        found = outcome.numbers[panel]
        if isinstance(found.panel.settings, ListingSettings) and (it := _figure(found).listing):
            listings[panel] = it
            continue
        owner = {} if is_alone else {"panel": panel}
        for index, model in enumerate(found.panel.scene.model_names()):
            drawn = model_curves(found, index)
            rows += [
                owner | {"model": model} | row
                for row in _rows(report["panels"][panel][index], *drawn)
            ]
        for extra in report.get("extras", {}).get(panel, ()):
            rows += [owner | {"model": ""} | row for row in _rows(extra, {}, [])]

    # What the report holds stays in front.
    keys = dict.fromkeys(key for row in rows for key in row)
    header = sorted(keys, key=lambda key: key in _PLACES or key.startswith(PREFIX))
    listed: dict[str, dict[str, ListedColumn | str]] = {}
    for panel, listing in listings.items():
        listed[panel] = {} if is_alone else {"panel": panel, "plot": panel}
        taken = {*keys, *listed[panel]}
        listed[panel] |= {
            f"{panel}: {it.name}" if it.name in taken else it.name: it for it in listing.exported()
        }
        header = list(dict.fromkeys([*header, *listed[panel]]))

    # The mark at the start is how Excel knows that it is UTF-8.
    text = io.TextIOWrapper(file := io.BytesIO(), "utf-8-sig", newline="", write_through=True)
    csv.writer(text).writerow(map(inert, header))
    # Most cells are empty, so a line costs only those that its row has.
    blank = dict.fromkeys(header, "")
    lines = (blank | {key: inert(cell) for key, cell in row.items()} for row in rows)
    csv.writer(text).writerows(line.values() for line in lines)
    for panel, listing in listings.items():
        from engine.export.listing_csv import write_lines  # Late, because it brings pyarrow.

        write_lines(file, header, listed[panel], np.argsort(listing.numbers))
    return file.getvalue()


def model_curves(found: Findings, index: int) -> tuple[dict[str, float], list[Curves]]:
    """The level lines and the curves that a panel draws for one model."""
    own = {at: state for at, state in found.models.items() if at == index}
    return curves_of(_figure(replace(found, models=own)), found.panel.scene.model_names()[index])


def _figure(found: Findings) -> Figure:
    with contextlib.suppress(NotApplicable):
        return replace(found, ghost=None).figure(Look(load_theme(), *_ROOMY, live=False))
    return Figure()


def _rows(entry: Mapping[str, Any], levels: Row, drawn: list[Curves]) -> list[Row]:
    """Single numbers share a row, arrays run down the rows together, and so do named values.

    Curves join the arrays that they are drawn along. Others get rows that name their `plot`.
    """
    rows: dict[tuple[Any, ...], Row] = {}
    for key, value in entry.items():
        if key.endswith("interval") and value:
            rows.setdefault((), {}).update({f"{key}_low": value[0], f"{key}_high": value[1]})
            continue
        for place, cell in _cells(value):
            names = [part for part in place if isinstance(part, str)]
            item = {"item": " / ".join(map(str, place))} if names or len(place) > 1 else {}
            rows.setdefault(place, item)[key] = cell
    single, further = rows.pop((), {}) | levels, []
    down = [row for place, row in rows.items() if len(place) == 1 and "item" not in row]
    for curves in drawn:
        x = curves.places["x"]
        is_along = len(x) == len(down) and (curves.is_named or x in entry.values())
        if is_along and "x" not in down[0]:
            for row, points in zip(down, curves.rows(), strict=True):
                row.update(points)
        else:
            further += [{"plot": curves.plot} | row for row in curves.rows()]
    return [single | row for row in (*(rows.values() or [{}]), *further)]


def _cells(value: Any, place: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(value, dict | list):
        for name, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _cells(member, (*place, name))
    else:
        yield place, value
