"""The sidebar's section for the data."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.scene.data import TableData
from engine.scene.kinds import DATA_KINDS
from gui.chooser import Choice, Chooser, described
from gui.controls import Form
from gui.dialogs.tables import Tables
from gui.state.document import Document
from gui.widgets import Button, column, discard, label, row, tip


class DataSection(QWidget):
    """The kind of data and its settings. Further tools go in `tools`, above the settings."""

    def __init__(self, document: Document, tables: Tables) -> None:
        super().__init__()
        self.document, self.tables = document, tables
        self.kind = Button("down", "Kind of data", self.choose, labelled=True, role="chooser")
        self.kind.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
        self.kind.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.kind.setAccessibleDescription("The kind of data")
        self.kind.setToolTip(tip("Choose a generator, open a table or paint points"))
        self.about = label(role="muted", wrap=True)
        self.columns = Button("table", "Columns and target…", tables.review, labelled=True)
        self.tools = column(self.columns)
        self.form = self._new_form()
        heading = row(label("DATA", "heading"), None, self.kind)
        self._layout = column(heading, self.about, self.tools, self.form, spacing=5)
        self.setLayout(self._layout)
        document.changed.connect(self._follow_scene)
        document.loaded.connect(self._follow_scene)
        self._follow_scene()

    def choose(self) -> None:
        """Offer every source of data."""
        generated = [
            Choice(kind.title, described(kind), partial(self._switch, name))
            for name, kind in DATA_KINDS.items()
            if kind is not TableData
        ]
        own, bundled = self.tables.own_choices(), self.tables.bundled_choices()
        choices = [Choice("Your own table"), *own, Choice("Generated and drawn"), *generated]
        choices += [Choice("Classic tables"), *bundled]
        Chooser(self.kind, choices, self.document.scene.data.title)

    def _switch(self, kind: str) -> None:
        if kind != self.document.scene.data.kind:
            self.document.edit({"data": {"kind": kind}})

    def _new_form(self) -> Form:
        # How a table is read is chosen beside its preview.
        declared = self.document.scene.data.declared()
        is_table = isinstance(self.document.scene.data, TableData)
        omit = [name for name, setting in declared.items() if is_table and not setting.main]
        return Form(self.document, "data", omit)

    def _follow_scene(self) -> None:
        data, dataset = self.document.scene.data, self.document.dataset
        if type(data) is not self.form.kind:
            discard(self.form)
            self.form = self._new_form()
            self._layout.addWidget(self.form)
        about = "" if data.kind == "formula" else described(type(data))
        if isinstance(data, TableData):
            about = data.source_name
            if dataset and self.document.sound.scene.data is data:
                about += f"\n{dataset.rows:,} rows, predicting {dataset.target}"
        self.kind.show_as("down", data.title)
        self.about.setText(about)
        self.about.setVisible(bool(about))
        self.columns.setVisible(isinstance(data, TableData))
