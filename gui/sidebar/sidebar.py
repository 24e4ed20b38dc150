"""The column that holds the sections."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from gui.dialogs.tables import Tables
from gui.painting.strip import PaintStrip, ToPoints
from gui.sidebar.data import DataSection
from gui.sidebar.models import ModelsSection
from gui.state.document import Document
from gui.state.preferences import Preferences
from gui.widgets import Scroller, column, ems


class Sidebar(QFrame):
    def __init__(self, document: Document, preferences: Preferences, tables: Tables) -> None:
        super().__init__()
        self.data = DataSection(document, tables)
        self.painting = PaintStrip(document, preferences)
        self.data.tools.addWidget(self.painting)
        self.to_points = ToPoints(document)
        self.models = ModelsSection(document, preferences)
        content = column(
            column(self.data, self.to_points, spacing=0),
            self.models,
            None,
            spacing=8,
            margins=(11, 9, 10, 10),
        )
        self.scroller = Scroller(content)
        self.setLayout(column(self.scroller))
        self.models.added.connect(self.reveal)
        # So that a click on any button ends the typing in a field.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def reveal(self, widget: QWidget) -> None:
        """Scroll to a widget, once the layout has made room for it."""
        QTimer.singleShot(30, widget, lambda: self.scroller.ensureWidgetVisible(widget, 0, ems(5)))

    def sizeHint(self) -> QSize:
        return QSize(ems(20), 0)

    def minimumSizeHint(self) -> QSize:
        return QSize(ems(16), 0)
