"""The first rows and the list of columns. Only what is on screen is ever formatted."""

import math
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

from engine.wording import counted
from gui.style import Role
from gui.widgets import ems, shade, tip

if TYPE_CHECKING:
    from engine.data.tables.fields import Field
    from engine.data.tables.layout import Row
    from engine.data.tables.preview import Preview

Index = QModelIndex | QPersistentModelIndex
Part = Qt.ItemDataRole

_NAME, _TYPE, _USE = range(3)
_TITLES_SHOWN = 3
_FITTED_COLUMNS = 20
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class _Fields(QAbstractTableModel):
    """A model of a preview's columns."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.fields: list[Field] = []
        self.target = ""
        self.left_out: dict[str, str] = {}

    def show(self, preview: "Preview", fields: list["Field"], reshaped: bool = False) -> bool:
        """Keeps the view's place if it can. Whether it had to start afresh."""
        reshaped |= [f.name for f in fields] != [f.name for f in self.fields]
        if reshaped:
            self.beginResetModel()
        self.fields, roles = fields, preview.roles
        self.target, self.left_out = (roles.target, roles.left_out) if roles else ("", {})
        if reshaped:
            self.endResetModel()
        elif fields:
            last = self.index(self.rowCount() - 1, self.columnCount() - 1)
            self.dataChanged.emit(self.index(0, 0), last)
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, last.column())
        return reshaped

    def look(self, field: "Field", role: int) -> Any:
        """The target stands out, and what is left out fades."""
        if role == Part.BackgroundRole and field.name == self.target:
            return shade(Role.Midlight)
        if role == Part.ForegroundRole and field.name in self.left_out:
            return shade(Role.PlaceholderText)
        return None


class _Rows(_Fields):
    """Values as they were understood, below any titles that were passed over."""

    titles: tuple["Row", ...] = ()
    lines: tuple[int, ...] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.lines)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.fields)

    def data(self, index: Index, role: int = Part.DisplayRole) -> Any:
        field, row = self.fields[index.column()], index.row() - len(self.titles)
        if row < 0:
            return _faint("   ".join(self.titles[row].filled[:40]), role)
        cell, value = field.first_cells[row][:500], field.values[row]
        if role == Part.TextAlignmentRole:
            return _RIGHT if field.kind == "number" else _LEFT
        if role == Part.ToolTipRole:
            return tip(f"In the file: {cell}") if cell else None
        if field.problem:
            return _faint(cell, role)
        if math.isnan(value):
            missing = f"missing ({cell})" if cell else "missing"
            return _faint(missing, role) or self.look(field, role)
        return field.label(value)[:500] if role == Part.DisplayRole else self.look(field, role)

    def headerData(self, at: int, orientation: Qt.Orientation, role: int = Part.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(self.lines[at]) if role == Part.DisplayRole else None
        field = self.fields[at]
        parts = {
            Part.DisplayRole: field.name,
            Part.ToolTipRole: tip(field.name),
            Part.TextAlignmentRole: _RIGHT if field.kind == "number" else _LEFT,
        }
        return parts.get(Part(role))


class _Columns(_Fields):
    ticked = Signal(str, bool)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.fields)

    def columnCount(self, parent: Index | None = None) -> int:
        return 3

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        can_tick = index.column() == _NAME and self.fields[index.row()].name != self.target
        return flags | Qt.ItemFlag.ItemIsUserCheckable if can_tick else flags

    def data(self, index: Index, role: int = Part.DisplayRole) -> Any:
        field = self.fields[index.row()]
        if role == Part.CheckStateRole and index.column() == _NAME:
            is_out = field.name in self.left_out
            return Qt.CheckState.Unchecked if is_out else Qt.CheckState.Checked
        if role == Part.DisplayRole:
            return (field.name, f"▾ {field.kind}", self.use(field))[index.column()]
        if role == Part.ToolTipRole:
            return tip((field.name, "Click to change the type.", self.use(field))[index.column()])
        return self.look(field, role)

    def setData(self, index: Index, value: Any, role: int = Part.EditRole) -> bool:
        name = self.fields[index.row()].name
        self.ticked.emit(name, name in self.left_out)
        return True

    def headerData(self, at: int, orientation: Qt.Orientation, role: int = Part.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == Part.DisplayRole:
            return ("Name", "Type", "Use")[at]
        return None

    def use(self, field: "Field") -> str:
        if field.name in self.left_out:
            return f"left out: {self.left_out[field.name]}"
        if field.problem:
            return "needs a choice: see above"
        use = "target" if field.name == self.target else "feature"
        return f"{use}, {counted(len(field.levels), 'level')}" if field.kind == "category" else use


class _Grid(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__(wordWrap=False, cornerButtonEnabled=False)
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        across, down = self.horizontalHeader(), self.verticalHeader()
        across.setDefaultAlignment(_LEFT)
        across.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        down.setDefaultAlignment(_RIGHT)
        down.setDefaultSectionSize(ems(1.9))
        for header in (across, down):
            header.setSectionsClickable(False)


class RowsGrid(_Grid):
    def __init__(self) -> None:
        super().__init__("First rows")
        self.rows = _Rows(self)
        self.setModel(self.rows)
        self.horizontalHeader().setDefaultSectionSize(ems(9))

    def show_preview(self, preview: "Preview") -> None:
        table, rows = preview.table, self.rows
        fields = list(table.fields.values()) if table else []
        titles, lines = rows.titles, rows.lines
        rows.titles, rows.lines = (), ()
        if table and fields:
            rows.titles = table.above[-_TITLES_SHOWN:]
            shown = table.lines[: len(fields[0].first_cells)].tolist()
            rows.lines = (*(title.line for title in rows.titles), *shown)
        if rows.show(preview, fields, (titles, lines) != (rows.titles, rows.lines)):
            self.clearSpans()
            for row in range(len(rows.titles) if len(fields) > 1 else 0):
                self.setSpan(row, 0, 1, len(fields))
            for at, field in enumerate(fields[:_FITTED_COLUMNS]):
                self.setColumnWidth(at, self._width(field))

    def reveal(self, name: str) -> None:
        at = [field.name for field in self.rows.fields].index(name)
        room = self.viewport().width() - self.columnWidth(at)
        self.horizontalScrollBar().setValue(self.horizontalHeader().sectionPosition(at) - room // 2)

    def _width(self, field: "Field") -> int:
        shown = [
            f"missing ({cell})" if math.isnan(value) else field.label(value)
            for cell, value in zip(field.first_cells, field.values, strict=False)
        ]
        widest = max(self.fontMetrics().horizontalAdvance(t[:40]) for t in (field.name, *shown))
        return min(max(widest, ems(2)), ems(14)) + ems(1.4)


class ColumnsGrid(_Grid):
    typed = Signal(str, str)
    """A column's name, and the type chosen for it."""
    made_verbatim = Signal(str, bool)
    pointed = Signal(str)

    def __init__(self) -> None:
        super().__init__("Columns")
        self.columns = _Columns(self)
        self.setModel(self.columns)
        self.setShowGrid(False)
        self.verticalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(_TYPE, ems(9))
        self.setColumnWidth(_USE, ems(17))
        self.clicked.connect(self._offer_types)
        self.activated.connect(self._offer_types)
        self.selectionModel().currentRowChanged.connect(self._point)
        self._menu = QMenu(self)
        for kind in ("number", "category", "date"):
            self._menu.addAction(kind, lambda kind=kind: self.typed.emit(self._asked, kind))
        self._menu.addSeparator()
        self._verbatim = self._menu.addAction("verbatim: no codes, flags or multiples")
        self._verbatim.setCheckable(True)
        self._verbatim.triggered.connect(lambda on: self.made_verbatim.emit(self._asked, on))

    def show_preview(self, preview: "Preview", sought: str) -> None:
        """List the columns whose name, type or use holds the `sought` text."""
        model, sought = self.columns, sought.strip().casefold()
        fields = list(preview.table.fields.values()) if preview.table else []
        left_out = preview.roles.left_out if preview.roles else {}

        def described(field: "Field") -> str:
            use = f"left out: {left_out[field.name]}" if field.name in left_out else ""
            return f"{field.name}\n{field.kind}\n{use}".casefold()

        model.show(preview, [field for field in fields if sought in described(field)])

    def _point(self, index: QModelIndex) -> None:
        if index.isValid():
            self.pointed.emit(self.columns.fields[index.row()].name)

    def _offer_types(self, index: QModelIndex) -> None:
        if index.column() == _TYPE:
            field = self.columns.fields[index.row()]
            self._asked = field.name
            self._verbatim.setChecked(field.verbatim)
            self._menu.popup(self.viewport().mapToGlobal(self.visualRect(index).bottomLeft()))


def _faint(text: str, role: int) -> Any:
    if role == Part.FontRole:
        font = QFont()
        font.setItalic(True)
        return font
    parts = {Part.DisplayRole: text, Part.ForegroundRole: shade(Role.PlaceholderText)}
    return parts.get(Part(role))
