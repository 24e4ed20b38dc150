"""The sidebar's section for the models: a card for each."""

from functools import partial

from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QColor, QIcon, QPaintEvent, QPixmap
from PySide6.QtWidgets import QFrame, QMenu, QToolButton, QWidget

from engine.scene.kinds import MODEL_KINDS
from engine.scene.models import GrownModel, Model
from engine.scene.scene import MAX_MODELS
from gui.chooser import Choice, Chooser, described
from gui.controls import Form
from gui.controls.inputs import TextField
from gui.state.document import Document
from gui.state.preferences import Preferences
from gui.widgets import Button, column, discard, label, row, smooth_painter, tip


class ModelsSection(QWidget):
    added = Signal(object)
    """The card of a model that the user has just added."""

    def __init__(self, document: Document, preferences: Preferences) -> None:
        super().__init__()
        self.document, self.preferences = document, preferences
        self.cards: list[ModelCard] = []
        self.add = Button("add", "Add model", self.choose, labelled=True, role="quiet")
        self._stack = column(spacing=6)
        self.setLayout(column(row(label("MODELS", "heading"), None, self.add), self._stack))
        document.changed.connect(self._follow_scene)
        preferences.restyled.connect(self._follow_scene)
        self._follow_scene()

    def choose(self) -> None:
        trees, others = [Choice("Trees")], [Choice("To compare with")]
        for name, kind in MODEL_KINDS.items():
            choice = Choice(kind.title, described(kind), partial(self._add, name))
            (trees if issubclass(kind, GrownModel) else others).append(choice)
        Chooser(self.add, trees + others)

    def _add(self, kind: str) -> None:
        if self.document.edit({f"models.{len(self.cards)}": {"kind": kind}}):
            self.added.emit(self.cards[-1])

    def _follow_scene(self) -> None:
        scene = self.document.scene
        while len(self.cards) > len(scene.models):
            self._remove_card(-1)
        for index, (model, name) in enumerate(zip(scene.models, scene.model_names(), strict=True)):
            if index == len(self.cards):
                self._insert_card(index)
            elif self.cards[index].form.kind is not type(model):
                self._remove_card(index)
                self._insert_card(index)
            self.cards[index].show_model(model, name)
        self.add.setEnabled(len(self.cards) < MAX_MODELS)

    def _insert_card(self, index: int) -> None:
        self.cards.insert(index, ModelCard(self.document, self.preferences, index))
        self._stack.insertWidget(index, self.cards[index])

    def _remove_card(self, index: int) -> None:
        card = self.cards.pop(index)
        self._stack.removeWidget(card)
        discard(card)


class ModelCard(QFrame):
    """The model at one place in the scene, in its own colour."""

    def __init__(self, document: Document, preferences: Preferences, index: int) -> None:
        super().__init__()
        self.document, self.preferences, self.index = document, preferences, index
        self.key = f"models.{index}"
        self._colour, self._name = "", ""
        self.name = TextField("name")
        self.name.setAccessibleName("The model's name")
        self.name.setToolTip(tip(f"{self.model.title}: {described(type(self.model))}"))
        self.name.editingFinished.connect(self._rename)
        self.name.abandoned.connect(lambda: self.name.put(self._name))
        self.eye = Button("shown", "Hide", self._toggle_hidden)
        self.more = Button("more", "Duplicate, rename, recolour or remove")
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.more.setMenu(self.menu)
        self.form = Form(document, self.key, omit=Model.declared())
        heading = row(self.name, self.eye, self.more, spacing=1)
        body = column(self.form, margins=(6, 0, 1, 0))
        self.setLayout(column(heading, body, spacing=0, margins=(7, 4, 5, 3)))

    @property
    def model(self) -> Model:
        return self.document.scene.models[self.index]

    def show_model(self, model: Model, name: str) -> None:
        theme = self.preferences.theme
        colour = theme.muted if model.hidden else theme.model_colour(model.colour or 0)
        if name != self._name:
            self._name = name
            self.name.put(name)
            self.setAccessibleName(name)
        if colour != self._colour:
            self._colour = colour
            self.name.setStyleSheet(f"color: {colour};")
            self.form.set_colour(colour)
            self.update()
        if model.hidden:
            self.eye.show_as("hidden", f"Show {name}")
        else:
            self.eye.show_as("shown", f"Hide {name}")
        self.form.setVisible(not model.hidden)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with smooth_painter(self) as painter:
            painter.setClipRect(0, 0, 4, self.height())
            painter.setBrush(QColor(self._colour))
            painter.drawRoundedRect(QRectF(self.rect()), 8, 8)

    def _fill_menu(self) -> None:
        count = len(self.document.scene.models)
        self.menu.clear()
        self.menu.addAction("&Duplicate", self._duplicate).setEnabled(count < MAX_MODELS)
        self.menu.addAction("Re&name", self._begin_renaming)
        self.menu.addAction("&Remove", partial(self._edit, "", None)).setEnabled(count > 1)
        self.menu.addSeparator()
        for place, colour in enumerate(self.preferences.theme.models):
            swatch = QPixmap(32, 32)
            swatch.fill(QColor(colour))
            recolour = partial(self._edit, ".colour", place)
            self.menu.addAction(QIcon(swatch), f"Colour &{place + 1}", recolour)

    def _edit(self, suffix: str, value: object) -> None:
        self.document.edit({self.key + suffix: value})

    def _toggle_hidden(self) -> None:
        self._edit(".hidden", not self.model.hidden)

    def _duplicate(self) -> None:
        twin = self.model.model_copy(update={"colour": None, "hidden": False})
        self.document.edit({f"models.{len(self.document.scene.models)}": twin})

    def _begin_renaming(self) -> None:
        self.name.setFocus()
        self.name.selectAll()

    def _rename(self) -> None:
        if self.name.isModified():
            self._edit(".name", self.name.text().strip())
            self.name.put(self._name)
