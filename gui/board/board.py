"""The scene's panels, tiled, with a drawer for the settings of one of them."""

from functools import partial

from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtWidgets import QFrame, QMenu

from engine.data.painting.scenes import painted_panel
from engine.plotting.arrange import panel_rows
from engine.plotting.marks import Region
from engine.plotting.theme import Look, Theme, load_theme
from engine.runtime.events import Frame
from engine.scene.panel_settings import Zoom
from engine.scene.panels import PANELS
from engine.scene.scene import Changes
from gui.board.card import PanelCard
from gui.canvas import Canvas
from gui.chooser import Choice, described
from gui.controls import Form
from gui.painting.brushwork import Brushwork
from gui.state.bridge import Bridge
from gui.state.document import Document
from gui.widgets import Button, ElidedLabel, Scroller, column, discard, ems, label, row, set_flag

GAP = 7
DRAWER_EMS = 17.5


class Board(QFrame):
    """Only panels that can be seen do any work. A `bare` board has no buttons, for an audience."""

    export_wanted = Signal(str)
    arranged = Signal()

    def __init__(self, document: Document, bridge: Bridge, bare: bool = False) -> None:
        super().__init__()
        self.document, self.bridge, self._bare = document, bridge, bare
        self.cards: dict[str, PanelCard] = {}
        self.maximised: str | None = None
        self.drawer: Drawer | None = None
        self._dragging = False
        self._painted = painted_panel(document.scene)
        self._style: tuple[Theme, float] = (load_theme(), 10)
        self._empty = label("No panels are open. Choose “Add panel” to see the models.", "muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._empty.setParent(self)
        self.setMinimumSize(320, 240)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        set_flag(self, "bare", bare)
        bridge.framed.connect(self._show_frame)
        bridge.changed.connect(self._show_waiting)
        document.changed.connect(self._follow_scene)
        document.changed.connect(self._follow_views)
        document.changed.connect(self._make_room_to_paint)
        document.opened.connect(self._show_all)
        self._follow_scene()

    def looks(self) -> dict[str, Look]:
        return {name: card.canvas.look() for name, card in self.cards.items() if card.isVisible()}

    def prepare(self, frame: Frame) -> None:
        if card := self.cards.get(frame.panel):
            card.canvas.prepare(frame.figure)

    def set_style(self, theme: Theme, text_size: float) -> None:
        self._style = theme, text_size
        for card in self.cards.values():
            card.canvas.set_style(theme, text_size)
        self._tile()

    def maximise(self, name: str | None) -> None:
        """Give one panel all the room. The same name again, or None, brings back the others."""
        self.maximised = None if name == self.maximised else name
        if self.drawer and self.maximised not in (None, self.drawer.name):
            self.show_settings(None)
        self._tile()

    def maximise_at(self, place: int) -> None:
        if place < len(self.cards):
            self.maximise(list(self.cards)[place])

    def step_back(self) -> None:
        """Close the drawer, or if there is none bring back all the panels."""
        if self.drawer:
            self.show_settings(None)
        else:
            self.maximise(None)

    def show_settings(self, name: str | None) -> None:
        """Open a panel's settings. The same name again, or None, closes them."""
        earlier, self.drawer = self.drawer, None
        if earlier:
            discard(earlier)
        if name and not (earlier and earlier.name == name):
            self.drawer = Drawer(self, name)
            self.drawer.show()
            self.drawer.dismiss.setFocus()
        for card in self.cards.values():
            card.settings.setChecked(self.drawer is not None and card.name == self.drawer.name)
        self._tile()

    def reset_zoom(self) -> None:
        self.document.edit({f"panels.{name}.zoom": {} for name in self.cards})

    def panel_choices(self) -> list[Choice]:
        """The panels that could be added."""
        return [
            Choice(kind.heading, described(kind), partial(self._add_panel, name))
            for name, kind in PANELS.items()
            if name not in self.cards
        ]

    def fill_menu(self, menu: QMenu) -> None:
        menu.clear()
        for card in self.cards.values():
            menu.addMenu(card.menu)

    def showEvent(self, event: QEvent) -> None:
        if self not in self.bridge.audiences:
            self.bridge.audiences.append(self)
        self._tile()

    def hideEvent(self, event: QEvent) -> None:
        if not event.spontaneous() and self in self.bridge.audiences:
            self.bridge.audiences.remove(self)
            self.bridge.request()

    def resizeEvent(self, event: QEvent) -> None:
        self._tile()

    def _follow_scene(self) -> None:
        names = list(self.document.scene.panels)
        if names == list(self.cards):
            return
        earlier, self.maximised = self.cards, None
        self.cards = {name: earlier.get(name) or self._new_card(name) for name in names}
        for name in earlier.keys() - names:
            discard(earlier[name])
        if self.drawer and self.drawer.name not in names:
            self.show_settings(None)
        self._tile()

    def _follow_views(self) -> None:
        for name, card in self.cards.items():
            card.canvas.set_view(self.document.scene.panels[name])

    def _show_all(self) -> None:
        """A method, as Qt would not disconnect a partial when a presenter's board is deleted."""
        self.maximise(None)

    def _make_room_to_paint(self) -> None:
        """Taking up a brush maximises its panel. A lesson's steps lay themselves out."""
        earlier, self._painted = self._painted, painted_panel(self.document.scene)
        if self._painted not in (earlier, self.maximised) and not self.document.scene.steps:
            self.maximise(self._painted if self._painted in self.cards else None)

    def _new_card(self, name: str) -> PanelCard:
        card = PanelCard(name, self)
        card.set_bare(self._bare)
        card.settings_wanted.connect(self.show_settings)
        card.maximise_wanted.connect(self.maximise)
        card.export_wanted.connect(self.export_wanted)
        card.close_wanted.connect(self._close_panel)
        card.hidden.connect(self._let_go)
        card.canvas.set_style(*self._style)
        Brushwork.of(self.document).serve(card.canvas)
        card.canvas.resized.connect(self.bridge.request)
        card.canvas.edited.connect(self._edit)
        card.canvas.zoomed.connect(partial(self._zoom, name))
        card.canvas.set_view(self.document.scene.panels[name])
        card.canvas.dragging.connect(self._drag)
        card.canvas.lit.connect(self._light)
        if name in self.bridge.frames:
            card.show_frame(self.bridge.frames[name])
        return card

    def _tile(self) -> None:
        room = self.rect()
        if self.drawer:
            width = min(ems(DRAWER_EMS), room.width() // 2)
            self.drawer.setGeometry(room.width() - width, 0, width, room.height())
            room.setWidth(room.width() - width)
        self._empty.setGeometry(room)
        self._empty.setVisible(not self.cards)
        names = [self.maximised] if self.maximised else list(self.cards)
        # By the whole board's shape, so that opening the drawer moves no panel to another row.
        rows = panel_rows(names, self.width() / max(self.height(), 1))
        for down, across in enumerate(rows):
            top, height = _share(room.height(), down, len(rows))
            for place, name in enumerate(across):
                left, width = _share(room.width(), place, len(across))
                self.cards[name].setGeometry(QRect(left, top, width, height))
        for name, card in self.cards.items():
            card.show_maximised(name == self.maximised)
            card.setVisible(name in names)
        self.arranged.emit()
        self.bridge.request()

    def _show_frame(self, frame: Frame) -> None:
        if frame.panel in self.cards:
            self.cards[frame.panel].show_frame(frame)

    def _show_waiting(self) -> None:
        for card in self.cards.values():
            card.show_waiting(self.bridge.message)

    def _add_panel(self, name: str) -> None:
        """With its settings open, which is where one steps, sweeps or searches."""
        if self.document.edit({f"panels.{name}": {}}):
            self.show_settings(name)

    def _close_panel(self, name: str) -> None:
        self.document.edit({f"panels.{name}": None})

    def _edit(self, changes: Changes) -> None:
        self.document.edit(changes)

    def _zoom(self, name: str, zoom: Zoom, gesture: object) -> None:
        self.document.edit({f"panels.{name}.zoom": zoom}, gesture)

    def _drag(self, on: bool) -> None:
        was, self._dragging = self._dragging, on
        if on and not was:
            self.document.begin_drag()
        elif was and not on:
            self.document.end_drag()

    def _let_go(self, canvas: Canvas) -> None:
        self._drag(False)
        Brushwork.of(self.document).release(canvas)

    def _light(self, region: Region | None) -> None:
        self.bridge.live.light(region)


class Drawer(QFrame):
    """A panel's settings, beside the plots and never over them."""

    def __init__(self, board: Board, name: str) -> None:
        super().__init__(board)
        self.name = name
        self.form = Form(board.document, f"panels.{name}", folds=False)
        self.dismiss = Button("close", "Close the settings", partial(board.show_settings, None))
        heading = row(ElidedLabel(PANELS[name].heading, "title"), None, self.dismiss)
        about = label(described(PANELS[name]), "muted", wrap=True)
        content = column(heading, about, self.form, None, spacing=8, margins=(12, 12, 10, 10))
        self.setLayout(column(Scroller(content)))


def _share(length: int, place: int, count: int) -> tuple[int, int]:
    """The start and size of one of `count` equal parts, with gaps between and around them."""
    start, end = (round((length - GAP) * edge / count) for edge in (place, place + 1))
    return start + GAP, end - start - GAP
