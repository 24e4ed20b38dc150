"""A figure's listing as a table. Only the cells that are seen are ever formatted."""

from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QTableView

from engine.arrays import Floats, Ints
from engine.plotting.listing import BAR_OPACITY, LINE_EMS, PADDING_EMS, Listing
from gui.lettering import font_family
from gui.style import Role, mixed
from gui.widgets import shade, tip

Index = QModelIndex | QPersistentModelIndex
_Data, _Align, _Modifier = Qt.ItemDataRole, Qt.AlignmentFlag, Qt.KeyboardModifier
_TOP, _ELIDE = QModelIndex(), Qt.TextElideMode.ElideRight
_NO_ROWS: Ints = np.zeros(0, np.int64)
_BLOCK, _MOST_BLOCKS = 16, 600
_ALIGNED = tuple(
    (side | _Align.AlignVCenter).value for side in (_Align.AlignRight, _Align.AlignLeft)
)
"""By whether a column is flush left."""
_TEXT = 0.95
"""Of an em."""


class _Cells(QAbstractTableModel):
    def __init__(self, view: "ListingView") -> None:
        super().__init__(view)
        self.listing = Listing((), _NO_ROWS, _NO_ROWS, list)
        self._view, self._rows, self._columns = view, 0, 0
        self._blocks: dict[tuple[int, int], tuple[list[str], Floats]] = {}

    def show(self, listing: Listing) -> None:
        """Lines come and go at the end, since a reset would lose the scrolling and the widths."""
        rows, columns = len(listing.lines), len(listing.columns)
        if rows < self._rows:
            self.beginRemoveRows(_TOP, rows, self._rows - 1)
            self._rows = rows
            self.endRemoveRows()
        if columns < self._columns:
            self.beginRemoveColumns(_TOP, columns, self._columns - 1)
            self._columns = columns
            self.endRemoveColumns()
        self.listing, self._blocks = listing, {}
        if columns > self._columns:
            self.beginInsertColumns(_TOP, self._columns, columns - 1)
            self._columns = columns
            self.endInsertColumns()
        if rows > self._rows:
            self.beginInsertRows(_TOP, self._rows, rows - 1)
            self._rows = rows
            self.endInsertRows()

    def cell(self, line: int, place: int) -> tuple[str, float]:
        """Its text, and its bar."""
        block, within = divmod(line, _BLOCK)
        if (block, place) not in self._blocks:
            if len(self._blocks) > _MOST_BLOCKS:
                self._blocks.clear()
            column = self.listing.columns[place]
            values = column.values(self.listing.lines[block * _BLOCK :][:_BLOCK])
            self._blocks[block, place] = column.texts(values), column.bars(values)
        texts, bars = self._blocks[block, place]
        return texts[within], bars[within]

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else self._rows

    def columnCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else self._columns

    def data(self, index: Index, role: int = _Data.DisplayRole) -> Any:
        if role not in (_Data.DisplayRole, _Data.ToolTipRole) or not index.isValid():
            return None
        text = self.cell(index.row(), index.column())[0]
        return text if role == _Data.DisplayRole else tip(text[:1000])

    def headerData(self, place: int, way: Qt.Orientation, role: int = _Data.DisplayRole) -> Any:
        if way != Qt.Orientation.Horizontal or not 0 <= place < self._columns:
            return None
        column, view = self.listing.columns[place], self._view
        if role == _Data.DisplayRole:
            room, metrics = view.columnWidth(place) - 2 * view.padding, view.header.fontMetrics()
            above, name = column.heading
            arrow = view.arrows.get(column.name, "")
            lines = (f"{arrow}{above}", name) if len(above) < len(name) else (above, arrow + name)
            cut = (metrics.elidedText(it, _ELIDE, room + 2) for it in lines)
            return "\n".join(cut)
        if role == _Data.ForegroundRole:
            return QColor(column.colour) if column.colour else shade(Role.Text)
        if role == _Data.TextAlignmentRole:
            return _ALIGNED[column.flush_left]
        if role == _Data.ToolTipRole:
            return tip(f"{column.name}\n{column.help}".strip())
        return column.name if role == _Data.AccessibleTextRole else None


class _Painter(QStyledItemDelegate):
    """One call into Python for a cell, where Qt's own would ask the model for seven things."""

    def __init__(self, view: "ListingView") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        view, line, place, box = self._view, index.row(), index.column(), QRect(option.rect)
        listing = view.cells.listing
        text, bar = view.cells.cell(line, place)
        if view.is_selected[row := listing.lines[line]]:
            share = 0.32 if listing.numbers[row] == view.selected[0] else 0.15
            painter.fillRect(box, mixed(shade(Role.Base), shade(Role.Accent), share))
        if bar:
            colour, area = QColor(listing.columns[place].colour or ""), QRectF(box)
            colour.setAlphaF(BAR_OPACITY)
            painter.fillRect(area.adjusted((1 - bar) * area.width(), 2, 0, -2), colour)
        box.adjust(view.padding, 0, -view.padding, 0)
        if len(text) * view.em > box.width():
            text = view.metrics.elidedText(text, _ELIDE, box.width() + 2)
        painter.setPen(view.ink)
        painter.drawText(box, _ALIGNED[listing.columns[place].flush_left], text)


class ListingView(QTableView):
    """The selection is the scene's, so it is only asked for here, and comes back by `light`.

    Qt's own holds just the subject: it would take seconds over many scattered lines.
    """

    picked = Signal(object, bool)
    """Rows' numbers, with the subject first, and whether they join or leave the selection."""

    def __init__(self) -> None:
        super().__init__()
        self.selected, self.is_selected = _NO_ROWS, np.zeros(0, bool)
        self.keeps_selection = False
        """Whether a plain click only changes the subject."""
        self.arrows: dict[str, str] = {}
        """By column, the mark of its sort."""
        self.padding, self.ink, self.metrics = 0, shade(Role.Text), self.fontMetrics()
        self.em, self._widths, self._anchor = 0.0, list[int](), 0
        self._is_opening = True
        self.header, self.cells = self.horizontalHeader(), _Cells(self)
        self.setModel(self.cells)
        self.setItemDelegate(_Painter(self))
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        # Or under a style sheet, each scroll would paint all the lines again.
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAutoScroll(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.header.setHighlightSections(False)
        self.header.setMinimumSectionSize(12)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def show_listing(self, listing: Listing, em: float, finished: bool) -> None:
        """`em` is in pixels. The subject stays in view until the first `finished` listing."""
        earlier = self.cells.listing
        if em != self.em:
            self.em, self.padding = em, int(PADDING_EMS * em)
            font = f'font-family: "{font_family()}"; font-size: {int(_TEXT * em + 0.5)}px;'
            self.setStyleSheet(
                f"QTableView, QHeaderView {{ border: none; {font} }}"
                f"QHeaderView {{ font-weight: 600; font-size: {int(0.9 * em + 0.5)}px; }}"
                f"QHeaderView::section {{ padding: 1px {self.padding}px; }}"
                "QTableView::corner { border: none; background: transparent; }"
            )
            self.verticalHeader().setDefaultSectionSize(round(LINE_EMS * em))
        self.cells.show(listing)
        if (widths := [int(column.width * em) for column in listing.columns]) != self._widths:
            self._widths = widths
            for place, width in enumerate(widths):
                self.setColumnWidth(place, width)
        self.header.viewport().update()
        self._mark(reveal=self._is_opening)
        self._is_opening &= not finished
        if earlier.columns and listing.query != earlier.query:
            self.scrollToTop()

    def light(self, numbers: Ints) -> None:
        if not np.array_equal(numbers, self.selected):
            self.selected = numbers
            self._mark(reveal=True)

    def _mark(self, reveal: bool) -> None:
        listing = self.cells.listing
        self.is_selected = np.isin(listing.numbers, self.selected)
        self.selectionModel().clearSelection()
        if (line := self._line_of(self.selected[:1])) is not None:
            index = self.cells.index(line, max(self.currentIndex().column(), 0))
            flags = QItemSelectionModel.SelectionFlag
            self.selectionModel().setCurrentIndex(index, flags.Select | flags.Rows)
            if reveal:
                self._reveal(line)
        self.viewport().update()

    def _line_of(self, number: Ints | int) -> int | None:
        listing = self.cells.listing
        places = np.flatnonzero(np.isin(listing.numbers, number))
        lines = np.flatnonzero(listing.lines == places[0]) if len(places) else places
        return int(lines[0]) if len(lines) else None

    def _reveal(self, line: int) -> None:
        """Without moving sideways."""
        across = self.horizontalScrollBar().value()
        self.executeDelayedItemsLayout()
        self.updateGeometries()
        # A line that was reached from afar goes in the middle, among its neighbours.
        is_near = -2 * self.rowHeight(line) < self.rowViewportPosition(line) < self.height()
        hint = QTableView.ScrollHint
        self.scrollTo(
            self.cells.index(line, 0), hint.EnsureVisible if is_near else hint.PositionAtCenter
        )
        self.horizontalScrollBar().setValue(across)

    def _choose(self, line: int, modifiers: Qt.KeyboardModifier) -> None:
        """Shift takes the lines from the last one clicked, and Control adds or removes."""
        listing = self.cells.listing
        number = int(listing.numbers[listing.lines[line]])
        joins, others = bool(modifiers & _Modifier.ControlModifier), _NO_ROWS
        if modifiers & _Modifier.ShiftModifier:
            if self._anchor not in self.selected:
                self._anchor = int(next(iter(self.selected), number))
            start = self._line_of(self._anchor)
            first, last = sorted((line if start is None else start, line))
            others = listing.numbers[listing.lines[first : last + 1]]
            others, joins = np.union1d(others, self.selected) if joins else others, False
        else:
            self._anchor = number
            others = self.selected if self.keeps_selection and not joins else others
        self.picked.emit(np.append(number, others[others != number]), joins)

    def paintEvent(self, event: QPaintEvent) -> None:
        self.ink, self.metrics = shade(Role.Text), self.fontMetrics()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), shade(Role.Base))
        super().paintEvent(event)
        if self.hasFocus() and not self.selectionModel().hasSelection():
            # Until an arrow key selects a line, nothing else shows that the keys are here.
            with QPainter(self.viewport()) as painter:
                painter.setPen(shade(Role.Accent))
                painter.drawRect(self.viewport().rect().adjusted(0, 0, -1, -1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if index.isValid() and event.button() == Qt.MouseButton.LeftButton:
            self.setCurrentIndex(index)
            self._choose(index.row(), event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """A drag would move Qt's current line away from the subject."""

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        listing, before = self.cells.listing, self.currentIndex()
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self.picked.emit(listing.numbers[listing.lines], False)
        elif event.key() == Qt.Key.Key_Down and not len(self.selected) and len(listing.lines):
            # Qt would step past the top line, which after Worst first is the one that matters.
            self._choose(max(self.rowAt(0), 0), _Modifier.NoModifier)
        elif event.key() == Qt.Key.Key_Space and before.isValid():
            self._choose(before.row(), event.modifiers())
        else:
            super().keyPressEvent(event)
            if (index := self.currentIndex()).column() != before.column():
                self.scrollTo(index)
            if index.isValid() and index.row() != before.row():
                self._choose(index.row(), event.modifiers() & _Modifier.ShiftModifier)

    def keyboardSearch(self, text: str) -> None:
        """Qt's would format every line."""
