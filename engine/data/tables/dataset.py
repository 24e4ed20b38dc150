"""A table's settings in, a Dataset out."""

import functools
import threading
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.data.dataset import Dataset, Rows, fingerprint_of
from engine.data.fixed import FixedDataset, Heading
from engine.data.formula.tree import LARGEST_VALUE
from engine.data.tables.fields import Field
from engine.data.tables.limits import MAX_CLASSES
from engine.data.tables.numbers import plain_numbers
from engine.data.tables.roles import BY_CHOICE, Roles, assign_roles
from engine.data.tables.table import Table, read_table
from engine.errors import InputError
from engine.randomness import branch
from engine.scene.data.table import TableData
from engine.wording import counted, listed, quoted

_NOTED_REPEATS = 0.01
_MAX_COLUMN_NOTES = 20
_building = threading.Lock()


@dataclass(frozen=True, eq=False)
class _Usable:
    """All the rows that have a target, in the columns that are used."""

    fingerprint: str
    headings: list[Heading]
    columns: list[Floats]
    y: Floats
    numbers: Ints
    target: str
    classes: tuple[str, ...]
    notes: tuple[str, ...]


def table_dataset(settings: TableData, seed: int) -> Dataset:
    """Cached, but a file that has changed is read again."""
    table = read_table(settings)
    with _building:
        usable = _usable(table, settings.model_copy(update={"holdout": 0.0}))
        return _split(usable, settings.holdout, seed)


@functools.lru_cache(maxsize=1)
def _split(usable: _Usable, holdout: float, seed: int) -> Dataset:
    rows = Rows(np.column_stack(usable.columns), usable.y)
    return FixedDataset(
        usable.fingerprint,
        usable.headings,
        rows,
        target=usable.target,
        classes=usable.classes,
        holdout=holdout,
        seed=seed,
        notes=usable.notes,
        numbers=usable.numbers,
    )


@functools.lru_cache(maxsize=1)
def _usable(table: Table, settings: TableData) -> _Usable:
    roles = assign_roles(table, settings)
    target = table.fields[roles.target]
    features = [
        f for f in table.fields.values() if f is not target and f.name not in roles.left_out
    ]
    for field in (target, *features):
        if field.problem:
            raise field.problem
    known = ~np.isnan(target.values)
    y, classes = _target(target, known, roles)
    if not features:
        raise _no_features(roles)
    columns = [field.values if known.all() else field.values[known] for field in features]
    for field, values in zip(features, columns, strict=True):
        _check_size(field.name, values, "data.ignore")
    headings = [
        Heading(f.name, f.kind, tuple(f.levels.to_pylist()) if f.kind == "category" else ())
        for f in features
    ]
    column_notes = [note for field in (target, *features) for note in field.notes]
    if len(column_notes) > _MAX_COLUMN_NOTES:
        more = len(column_notes) - _MAX_COLUMN_NOTES
        column_notes[_MAX_COLUMN_NOTES:] = [f"There are {more:,} more such notes on other columns."]
    notes = (
        *table.notes,
        *column_notes,
        *_role_notes(roles, settings),
        *_row_notes(columns, y, known, table),
    )
    fingerprint = fingerprint_of(table.fingerprint, roles, notes)
    numbers = np.flatnonzero(known) + 1
    return _Usable(fingerprint, headings, columns, y, numbers, target.name, classes, notes)


def _target(target: Field, known: Flags, roles: Roles) -> tuple[Floats, tuple[str, ...]]:
    """The target's values, and the labels of its classes if it has any."""
    name, y = quoted(target.name), target.values[known]
    if len(y) < 2:
        message = (
            f"The target {name} has a value in {counted(len(y), 'row')}; it needs at least two."
        )
        raise InputError(message, "data.target")
    if roles.task == "regression":
        if target.kind == "category" and (amounts := plain_numbers(target.levels)) is not None:
            y = amounts[y.astype(int)]
        elif target.kind == "category":
            raise InputError(
                f"The target {name} holds text, such as {quoted(target.levels[-1].as_py())}, so it "
                "needs classification. If it is meant to be numbers, list it in data.numbers.",
                "data.task",
            )
        _check_size(target.name, y, "data.target")
        return y, ()
    values, indices = np.unique(y, return_inverse=True)
    if len(values) > MAX_CLASSES:
        advice = "Choose another target." if target.kind == "category" else "Choose regression."
        raise InputError(
            f"The target {name} has {len(values):,} classes; the limit is {MAX_CLASSES}. {advice}",
            "data.target" if target.kind == "category" else "data.task",
        )
    classes = tuple(target.label(value) for value in values)
    if len(classes) == 1:
        message = f"The target {name} has only one class, {listed(classes)}; it needs at least two."
        raise InputError(message, "data.target")
    return indices.astype(float), classes


def _check_size(name: str, values: Floats, key: str) -> None:
    """The spread of a squared error takes a fourth power, which must not overflow."""
    if (np.abs(values) > LARGEST_VALUE).any():
        raise InputError(
            f"The column {quoted(name)} has values beyond ±{LARGEST_VALUE:g}. Give it in larger "
            "units or, if they stand for gaps, list them in data.missing.",
            key,
        )


def _no_features(roles: Roles) -> InputError:
    if roles.left_out:
        message = f"No column is left to predict from. {' '.join(_left_out_notes(roles))}"
        return InputError(message, "data.ignore")
    return InputError(
        f"The table has only one column, {quoted(roles.target)}, so there is nothing to predict "
        "from. If it should have more, set data.separator.",
        "data.separator",
    )


def _role_notes(roles: Roles, settings: TableData) -> list[str]:
    notes = []
    if not settings.target:
        notes.append(f"Guessed the target: {quoted(roles.target)} (data.target).")
    if settings.task == "auto":
        notes.append(f"Guessed the task: {roles.task} (data.task).")
    return notes + _left_out_notes(roles)


def _left_out_notes(roles: Roles) -> list[str]:
    notes = []
    for reason in dict.fromkeys(roles.left_out.values()):
        names = listed([name for name, why in roles.left_out.items() if why == reason])
        notes.append(
            f"Left out as asked: {names}."
            if reason == BY_CHOICE
            else f"Left out as {reason}: {names} (data.keep puts a column back)."
        )
    return notes


def _row_notes(columns: list[Floats], y: Floats, known: Flags, table: Table) -> list[str]:
    notes = []
    if not known.all():
        notes.append(
            f"Dropped {counted((~known).sum(), 'row')} with no target, "
            f"first on line {table.lines[known.argmin()]:,}."
        )
    if y.min() == y.max():
        notes.append("The target never varies, so there is nothing to learn.")
    if (repeats := _repeated_rows([y, *columns])) >= max(2, _NOTED_REPEATS * len(y)):
        notes.append(
            f"{repeats:,} rows repeat an earlier row in the columns used. Repeats flatter the OOB "
            "and test errors, since a row that is left out may have a twin in training."
        )
    return notes


def _repeated_rows(columns: list[Floats]) -> int:
    """Counted by a 64-bit hash of each row."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    repeats = 0
    for count, values in enumerate(columns, 1):
        hashes = branch(hashes, (values + 0.0).view(np.uint64))
        # Most tables' rows differ within a few columns, so look early and ever more rarely.
        if count.bit_count() == 1 or count == len(columns):
            repeats = int((np.diff(np.sort(hashes)) == 0).sum())
            if not repeats:
                break
    return repeats
