"""As much of a table as can be shown, and what stands in the way of using it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from engine.data.dataset import ColumnKind
from engine.data.tables.dataset import table_dataset
from engine.data.tables.names import Names, UnknownName
from engine.data.tables.roles import Roles, assign_roles
from engine.data.tables.table import TYPE_SETTINGS, Table, read_table
from engine.errors import InputError
from engine.scene.data.table import TableData
from engine.wording import counted, quoted


@dataclass
class Preview:
    settings: TableData
    """Those asked for, less any names that the table does not have."""
    table: Table | None = None
    roles: Roles | None = None
    summary: str = ""
    notes: list[str] = field(default_factory=list)
    problem: InputError | None = None

    def using(self, settings: TableData, name: str, used: bool) -> dict[str, Any]:
        """The changes to `settings` that put a column back or leave it out."""
        return self._listing(settings, name, "keep" if used else "ignore", ("keep", "ignore"))

    def typing(self, settings: TableData, name: str, kind: ColumnKind) -> dict[str, Any]:
        """The changes to `settings` that give a column a type."""
        changes = self._listing(settings, name, TYPE_SETTINGS[kind], TYPE_SETTINGS.values())
        return changes | ({"task": "auto"} if self.roles and self.roles.target == name else {})

    def _listing(
        self, settings: TableData, name: str, chosen: str, among: Iterable[str]
    ) -> dict[str, Any]:
        names = Names(list(self.table.fields) if self.table else [])
        lists = {
            key: [given for given in getattr(settings, key) if names.meant(given) != [name]]
            for key in among
        }
        return lists | {chosen: [*lists[chosen], name]}


def preview(settings: TableData) -> Preview:
    """Another file, sheet or header brings other names: choices about absent ones are dropped."""
    notes: list[str] = []
    while True:
        shown = Preview(settings, notes=notes)
        try:
            shown.table = read_table(settings)
            shown.roles = assign_roles(shown.table, settings)
            dataset = table_dataset(settings, 0)
        except UnknownName as unknown:
            settings = _without(settings, str(unknown.key).removeprefix("data."), unknown.name)
            notes.append(f"This table has no {quoted(unknown.name)}, so that choice is dropped.")
            continue
        except InputError as error:
            shown.problem = error
            return shown
        parts = [counted(dataset.rows, "row"), counted(len(dataset.columns), "feature")]
        if dataset.classes:
            parts.append(f"{len(dataset.classes)} classes")
        shown.summary = ", ".join(parts)
        shown.notes += dataset.notes
        return shown


def _without(settings: TableData, key: str, name: str) -> TableData:
    given = getattr(settings, key)
    rest = "" if isinstance(given, str) else tuple(other for other in given if other != name)
    return settings.model_copy(update={key: rest})
