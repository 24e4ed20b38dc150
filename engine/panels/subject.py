"""The one point that a panel is about: its own row, the first selected row, or else its probe."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.data.probes import placed_probes
from engine.data.selection import places_of
from engine.errors import InputError
from engine.runtime.panel import Instance


@dataclass(frozen=True)
class Subject:
    point: tuple[float, ...]
    text: str
    """Such as "for row 17 (training)" or "at x = 2.5"."""
    actual: float | None
    """A row's target, or else the true value there, if that is a known number."""
    place: int | None = None
    """If it is a row, its place among the training and then the held-out rows."""
    training_row: int | None = None
    notes: tuple[str, ...] = ()


def subject_of(panel: Instance[Any]) -> Subject:
    """Of a panel with `FollowingSettings`. Raises InputError if the data lacks its row."""
    dataset = panel.dataset
    if panel.settings.row is not None:
        return _row(panel, _own_place(panel), ())
    [probe] = placed_probes(panel.scene, dataset, panel.name)
    if probe.row is not None and np.array_equal(probe.point, probe.cells, equal_nan=True):
        return _row(panel, int(places_of(dataset, np.array([probe.row]))[0]), probe.notes)
    truth = None
    if dataset.truth and not dataset.classes:
        truth = float(dataset.truth.mean(np.array([probe.point]))[0, 0])
    rest = ", the rest typical" if len(probe.values) < len(probe.columns) else ""
    return Subject(probe.point, f"at {probe.text}{rest}", truth, notes=probe.notes)


def _row(panel: Instance[Any], place: int, notes: tuple[str, ...]) -> Subject:
    dataset, is_training = panel.dataset, place < panel.dataset.training_rows
    row = dataset.rows_at(np.array([place]))
    label = f", of class {dataset.classes[int(row.y[0])]}" if dataset.classes else ""
    role = "training" if is_training else "held out"
    text = f"for row {dataset.row_numbers[place]:,} ({role}){label}"
    point, actual = tuple(row.x[0].tolist()), float(row.y[0])
    return Subject(point, text, actual, place, place if is_training else None, notes)


def _own_place(panel: Instance[Any]) -> int:
    dataset, number = panel.dataset, panel.settings.row
    if dataset.truth or not getattr(panel.settings, "counts_held_out", True):
        if number <= dataset.training_rows:
            return number - 1
        cause = f"there are only {dataset.training_rows:,} training rows"
    elif len(found := places_of(dataset, np.array([number]))):
        return int(found[0])
    elif number < (last := dataset.row_numbers.max()):
        cause = "it was left out when the table was read"
    else:
        cause = f"the last usable row is {last:,}"
    raise InputError(f"Row {number:,} cannot be followed: {cause}.", panel.key("row"))
