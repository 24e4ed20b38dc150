"""A table's settings in, a Dataset out."""

import functools
import threading
from collections.abc import Callable

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.data.dataset import Dataset, Rows, fingerprint_of, minority_share
from engine.data.fixed import FixedDataset, Heading
from engine.data.formula.tree import LARGEST_VALUE
from engine.data.tables.dependence import Dependence, leaks
from engine.data.tables.fields import Field
from engine.data.tables.limits import MAX_CLASSES
from engine.data.tables.numbers import plain_numbers
from engine.data.tables.roles import BY_CHOICE, Roles, assign_roles
from engine.data.tables.table import Table, read_table
from engine.errors import InputError
from engine.randomness import branch
from engine.scene.data.table import TableData
from engine.scene.settings import Split
from engine.wording import counted, listed, quoted

_NOTED_REPEATS = 0.01
_LEAST_UNITS = 3
_MANY_LEVELS, _FEW_ROWS_A_LEVEL = 50, 20
_MAX_COLUMN_NOTES = 20
_building = threading.Lock()


def table_dataset(settings: TableData, seed: int) -> Dataset:
    """Cached, but a file that has changed is read again."""
    table = read_table(settings)
    with _building:
        split_by = _usable(table, settings.model_copy(update={"holdout": 0.0}))
        return split_by(settings.holdout, seed)


@functools.lru_cache(maxsize=1)
def _usable(table: Table, settings: TableData) -> Callable[[float, int], Dataset]:
    """The rows that have a target, in the columns that are used, for any hold-out and seed."""
    roles = assign_roles(table, settings)
    target = table.fields[roles.target]
    unused = {roles.target, *roles.left_out}
    features = [field for field in table.fields.values() if field.name not in unused]
    split, by = roles.dependence.split, table.fields.get(roles.dependence.column)
    for field in (target, *features, by or target):
        if field.problem:
            raise field.problem
    # A row with no time could be anyone's future.
    needed = {"target": target} | ({"time": by} if by and split == "time" else {})
    known, dropped = _complete_rows(needed, table)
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
    rows = np.flatnonzero(known)
    units = None if split == "random" else _units(by, rows, split)
    groups = units if split == "groups" else None
    times = units.astype(float) if units is not None and split == "time" else None
    # A group's rows would vouch for each other, so one stands for all.
    apart = slice(None) if groups is None else np.unique(groups, return_index=True)[1]
    suspects = [field for field in features if field is not by]
    notes = (
        *table.notes,
        *column_notes,
        *_guess_notes(roles, settings),
        *_thin_level_notes(features, y, bool(classes)),
        *_left_out_notes(roles),
        *_split_notes(roles.dependence, units, settings),
        *_leak_notes(leaks(suspects, rows[apart], y[apart], len(classes))),
        *dropped,
        *_row_notes(columns, y, groups),
    )
    fingerprint = fingerprint_of(table.fingerprint, roles, notes)

    @functools.lru_cache(maxsize=1)
    def split_by(holdout: float, seed: int) -> Dataset:
        dataset = FixedDataset(
            fingerprint,
            headings,
            Rows(np.column_stack(columns), y, groups, times),
            target=target.name,
            classes=classes,
            holdout=holdout,
            seed=seed,
            notes=notes,
            numbers=rows + 1,
        )
        dataset.fields = lambda: tuple(table.fields.values())
        if by and groups is not None:
            names = np.unique(by.values[known & ~np.isnan(by.values)])
            dataset.group_name = lambda group: by.label(names[group]) if group < len(names) else "?"
        return dataset

    return split_by


def _complete_rows(needed: dict[str, Field], table: Table) -> tuple[Flags, list[str]]:
    """The rows that have all that is `needed`, and notes on those that do not."""
    known, notes = np.ones(len(table.lines), bool), []
    for role, field in needed.items():
        if (lacking := known & np.isnan(field.values)).any():
            notes.append(
                f"Dropped {counted(lacking.sum(), 'row')} with no {role}, "
                f"first on line {table.lines[lacking.argmax()]:,}."
            )
            known &= ~lacking
    return known, notes


def _units(by: Field | None, rows: Ints, split: Split) -> Ints:
    """Each row's group or time, numbered in order. A row with no group is one by itself."""
    if by is None:
        return np.arange(len(rows))
    if split == "time" and by.kind == "category":
        raise InputError(
            f"The column {quoted(by.name)} holds text, which has no order in time. Choose a column "
            "of dates or numbers, or list this one in data.dates.",
            "data.group",
        )
    values, units = np.unique(by.values[rows], return_inverse=True)
    lacking = np.isnan(values[units])
    units[lacking] += np.arange(lacking.sum())
    if units.max() + 1 < _LEAST_UNITS:
        raise InputError(
            f"The column {quoted(by.name)} has {counted(len(values), 'value')}; a split by "
            f"{split} needs at least {_LEAST_UNITS}.",
            "data.group",
        )
    return units


def _target(target: Field, known: Flags, roles: Roles) -> tuple[Floats, tuple[str, ...]]:
    """The target's values, and the labels of its classes if it has any."""
    name, y = quoted(target.name), target.values[known]
    if len(y) < 2:
        rows = counted(len(y), "row")
        message = f"The target {name} has a value in {rows}; it needs at least two."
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


def _guess_notes(roles: Roles, settings: TableData) -> list[str]:
    notes = []
    if not settings.target:
        notes.append(f"Guessed the target: {quoted(roles.target)} (data.target).")
    if settings.task == "auto":
        notes.append(f"Guessed the task: {roles.task} (data.task).")
    return notes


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


def _split_notes(dependence: Dependence, units: Ints | None, settings: TableData) -> list[str]:
    if units is None:
        return []
    name = quoted(dependence.column) if dependence.column else "the order of the rows"
    is_guess = settings.split == "auto" and not settings.group
    if dependence.split == "groups":
        reason = ", which looks like an identifier that repeats" if is_guess else ""
        return [
            f"Split by {name}{reason}: each of its {units.max() + 1:,} groups is held out or drawn "
            "whole (data.split)."
        ]
    reason = ", since neighbouring targets are strongly alike" if is_guess else ""
    return [
        f"Split by time along {name}{reason}: the latest rows are held out, and no model is scored "
        "on its past (data.split)."
    ]


def _leak_notes(names: list[str]) -> list[str]:
    alone = "alone predicts" if len(names) == 1 else "each alone predict"
    note = (
        f"Possible leak: {listed(names)} {alone} the target almost perfectly. Leave out whatever "
        "is not known before the target is (data.ignore)."
    )
    return [note] if names else []


def _thin_level_notes(features: list[Field], y: Floats, has_classes: bool) -> list[str]:
    """A level with few rows of a rare class is as easily fitted as one with few of any."""
    rows = len(y) * min(2 * minority_share(y), 1) if has_classes else len(y)
    least = max(_MANY_LEVELS, rows / _FEW_ROWS_A_LEVEL)
    names = [it.name for it in features if it.kind == "category" and len(it.levels) > least]
    note = (
        f"Many levels with few rows{' of a rare class' * (rows < len(y) / 2)} each: "
        f"{listed(names)}. Trees can fit noise by sorting such levels, and may do far better "
        "without them (data.ignore)."
    )
    return [note] if names else []


def _row_notes(columns: list[Floats], y: Floats, groups: Ints | None) -> list[str]:
    notes = []
    if y.min() == y.max():
        notes.append("The target never varies, so there is nothing to learn.")
    repeats = _repeated_rows([y, *columns])
    if repeats and groups is not None:
        # Twins in one group stay together.
        repeats -= _repeated_rows([groups.astype(float), y, *columns])
    if repeats >= max(2, _NOTED_REPEATS * len(y)):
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
