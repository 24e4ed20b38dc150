"""A panel's numbers as CSV."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from typing import Any

from engine.runtime.outcome import Outcome

_STARTS_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")


def csv_bytes(outcome: Outcome) -> bytes:
    """A row for each model and item, such as a feature or a forest size; a column for each key."""
    report, rows = outcome.report(), []
    for panel in outcome.names:
        models = outcome.numbers[panel].panel.scene.model_names()
        entries = list(zip(models, report["panels"][panel], strict=True))
        entries += [("", extra) for extra in report.get("extras", {}).get(panel, ())]
        owner = {"panel": panel} if len(outcome.names) > 1 else {}
        for model, entry in entries:
            rows += [owner | {"model": model} | row for row in _rows(entry)]
    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    table: list[list[Any]] = [columns, *([row.get(key) for key in columns] for row in rows)]
    csv.writer(text).writerows([inert(cell) for cell in line] for line in table)
    # The mark at the start is how Excel knows that it is UTF-8.
    return text.getvalue().encode("utf-8-sig")


def _rows(entry: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Single numbers share a row, arrays run down the rows together, and so do named values."""
    rows: dict[object, dict[str, Any]] = {}
    for key, value in entry.items():
        if key.endswith("interval") and value:
            rows.setdefault((), {}).update({f"{key}_low": value[0], f"{key}_high": value[1]})
            continue
        for place, cell in _cells(value):
            names = [part for part in place if isinstance(part, str)]
            item = {"item": " / ".join(map(str, place))} if names or len(place) > 1 else {}
            rows.setdefault(place, item)[key] = cell
    single = rows.pop((), {})
    return [single | row for row in rows.values()] or [single]


def _cells(value: Any, place: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(value, dict | list):
        for name, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _cells(member, (*place, name))
    else:
        yield place, value


def inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and _STARTS_FORMULA.match(cell) else cell
