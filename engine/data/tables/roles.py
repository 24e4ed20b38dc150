"""Which column is the target, which task it sets, and which columns are no features."""

import functools
import re
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.tables.arrow import spread
from engine.data.tables.dependence import Dependence, find_dependence
from engine.data.tables.fields import Field
from engine.data.tables.limits import MAX_CLASSES
from engine.data.tables.names import Names, is_unnamed, words_of
from engine.data.tables.table import Table
from engine.errors import InputError
from engine.scene.data.table import TableData
from engine.scene.settings import TaskName

BY_CHOICE = "your choice"
_ROW_NUMBERS = "row numbers"
_GROUPS = "the groups' identifier"

_TARGET_NAMES: tuple[str, ...] = ("target", "label", "class", "outcome", "response")
_TARGET_NAMES += ("survived", "species", "diagnosis", "y")
_CLASS_WORDS = {"class", "label", "category", "cluster", "type", "species", "digit", "cultivar"}
_ID_WORDS = {"id", "no", "nr", "num", "number", "index", "idx", "key", "row", "rowid", "rownames"}
_MEASURE = re.compile(r"x\d*|(?i:t|time|step|hour|day|week|month|year|age|dose|depth|size)s?")
_SERIAL_NAME = re.compile(r"(?i)(?:(?<![ab])id|code|serial|account|acct|phone|ssn|parcel|order)$")
"""Too loose a sign on its own, but telling above long numbers that are all different."""
_LEAST_SERIAL = 100_000
_MANY_LEVELS = 20


@dataclass(frozen=True)
class Roles:
    target: str
    task: TaskName
    left_out: dict[str, str]
    """The reason for each column that is neither the target nor a feature."""
    dependence: Dependence


def assign_roles(table: Table, settings: TableData) -> Roles:
    if not table.fields or len(table.lines) < 2:
        rows = "only one row" if len(table.lines) else "a header but no rows"
        raise InputError(f"The table has {rows}. A model needs at least two.", "data.path")
    names = Names(list(table.fields))
    ignored = names.find_all(settings.ignore, "data.ignore")
    kept = names.find_all(settings.keep, "data.keep")
    left_out = {name: reason for name, reason in _useless(table).items() if name not in kept}
    left_out |= {name: BY_CHOICE for name in table.fields if name in ignored}
    named = settings.target and names.find(settings.target, "data.target")
    target = named or _guess_target(table.fields, left_out)
    left_out.pop(target, None)
    if len(left_out) == len(table.fields) - 1:
        # A count that is all there is to predict from must be a measurement.
        left_out = {n: why for n, why in left_out.items() if why != _ROW_NUMBERS or _is_id_name(n)}
    task = _guess_task(table.fields[target]) if settings.task == "auto" else settings.task
    dependence = find_dependence(table, settings, target, task == "classification")
    group = dependence.column
    is_wanted = group == target or group in kept or (group and table.fields[group].verbatim)
    if dependence.split == "groups" and not is_wanted and left_out.get(group) != BY_CHOICE:
        left_out[group] = _GROUPS
    return Roles(target, task, left_out, dependence)


def _guess_target(fields: dict[str, Field], left_out: dict[str, str]) -> str:
    """One with a telling name, or else the last that is of any use and is mostly filled in."""
    folded = {name.casefold(): name for name in fields if left_out.get(name) != BY_CHOICE}
    usable = [name for name in fields if name not in left_out]
    names = usable if len(usable) > 1 else list(folded.values()) or list(fields)
    filled = (name for name in reversed(names) if np.isnan(fields[name].values).mean() <= 0.5)
    last = next(filled, names[-1])
    return next((folded[name] for name in _TARGET_NAMES if name in folded), last)


def _guess_task(target: Field) -> TaskName:
    """Whole numbers are classes if there are two, or if they look like codes, not counts."""
    if target.kind == "category":
        # Too many numbers with leading zeros to be classes are amounts, padded to a width.
        are_many = len(target.levels) > max(_MANY_LEVELS, min(MAX_CLASSES, len(target.values) / 3))
        return "regression" if are_many and target.is_padded else "classification"
    values, counts = np.unique(target.known(), return_counts=True)
    if target.kind == "date" or target.unit or not len(values) or not _are_whole(values):
        return "regression"
    recur = counts.mean() >= 3
    from_start = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    is_named = bool(_CLASS_WORDS & set(words_of(target.name)))
    is_even = len(values) <= 3 or (len(values) <= _MANY_LEVELS and counts.min() > counts.max() / 2)
    is_pair = len(values) == 2 and (recur or from_start)
    are_classes = is_pair or (recur and (is_named or (from_start and is_even)))
    return "classification" if are_classes else "regression"


@functools.lru_cache(maxsize=1)
def _useless(table: Table) -> dict[str, str]:
    reasons = {name: _why_useless(field) for name, field in table.fields.items()}
    return {name: reason for name, reason in reasons.items() if reason}


def _why_useless(field: Field) -> str:
    known = field.known()
    if not len(known):
        return "empty"
    # One value beside gaps still tells two kinds of row apart.
    if len(known) == len(field.values) and known.min() == known.max():
        return "constant"
    if field.kind == "category":
        return _why_no_category(field, len(known))
    if field.kind == "date" or field.unit or len(known) < 3 or not _are_whole(known):
        return ""
    if _is_id_name(field.name):
        if _counting(known) > 0.9:
            return _ROW_NUMBERS
        return "identifiers" if _is_nearly_unique(known) and not is_unnamed(field.name) else ""
    if _SERIAL_NAME.search(field.name) and known.min() >= _LEAST_SERIAL and not field.verbatim:
        return "identifiers" if _is_nearly_unique(known) else ""
    if len(known) < max(8, len(field.values)) or known.min() not in (0, 1):
        return ""
    counts_rows = _counting(known) == 1
    if not counts_rows and not field.verbatim and known.max() > 0.8 * len(known):
        # A few rows may have been repeated or deleted since they were numbered.
        firsts = known[np.sort(np.unique(known, return_index=True)[1])]
        steps = np.sign(np.diff(firsts))
        is_sorted = len(firsts) >= 0.85 * len(known) and (steps == steps[0]).all()
        counts_rows = is_sorted and _counting(firsts) > 0.9
    return _ROW_NUMBERS if counts_rows and not _MEASURE.fullmatch(field.name) else ""


def _counting(values: Floats) -> float:
    """The share of the steps that go on counting as the first does, up or down by one."""
    steps = np.diff(values)
    return float(np.mean(steps == np.sign(steps[0]))) if steps[0] else float(np.mean(steps == 1))


def _is_nearly_unique(values: Floats) -> bool:
    return len(np.unique(values)) > 0.9 * len(values)


def _why_no_category(field: Field, known: int) -> str:
    levels = len(field.levels)
    words = np.mean([level.count(" ") + 1 for level in spread(field.levels, 50)])
    is_sparse = known < len(field.values) / 2
    if words >= 5 and (is_sparse or (levels > known / 2 and levels >= 8)):
        return "free text"
    is_unique = levels == known and (known >= 8 or _is_id_name(field.name))
    return "identifiers" if is_unique or levels > max(_MANY_LEVELS, known / 2) else ""


def _is_id_name(name: str) -> bool:
    words = words_of(name)
    is_index = not words or words[0] in ("unnamed", "index", "id")
    return is_index or is_unnamed(name) or words[-1] in _ID_WORDS


def _are_whole(values: Floats) -> bool:
    if not float(values[0]).is_integer():
        return False
    return bool(((values == np.rint(values)) & (np.abs(values) < 2.0**64)).all())
