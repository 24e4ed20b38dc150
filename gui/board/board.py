"""The scene's panels, laid out as it says, with a drawer for the settings of one of them."""

import itertools
from collections.abc import Callable
from functools import partial, reduce

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtWidgets import QFrame, QMenu

from engine.arrays import Ints
from engine.errors import InputError
from engine.export.live_numbers import LiveNumbers
from engine.plotting.marks import Extent, Plot, Region
from engine.plotting.selected import rows_within
from engine.plotting.theme import Look, Theme, load_theme
from engine.runtime.events import Frame
from engine.scene.instances import compared, differences, duplicated, free_name, letter_of, made_in
from engine.scene.layout import Cell, Node, Path, Split, names_in, panel_cells, placed
from engine.scene.panel_settings import Zoom
from engine.scene.panels import PANELS, QUESTIONS
from engine.scene.rearranging import Side, beside, nudged, resized, swapped
from engine.scene.scene import MAX_PANELS, Changes
from engine.scene.selection import selecting, toggled
from gui.board.card import PanelCard
from gui.board.drawer import Drawer
from gui.board.handles import DropMark, Gutter
from gui.canvas import Canvas
from gui.chooser import Choice, described
from gui.painting.brushwork import Brushwork
from gui.state.bridge import Bridge
from gui.state.document import Document
from gui.widgets import discard, ems, label, set_flag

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
        self.gutters: list[Gutter] = []
        self.drop_mark = DropMark(self)
        self.drawer: Drawer | None = None
        self._dragging = False
        self._tiled: object = None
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
        self._follow_scene()

    @property
    def maximised(self) -> str | None:
        return self.document.scene.maximised or None

    @property
    def aspect(self) -> float:
        """That of the whole board, so that opening the drawer moves no panel to another row."""
        return self.width() / max(self.height(), 1)

    @property
    def layout_on_show(self) -> "Node | None":
        return self.document.scene.shown_layout(self.aspect)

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
        self.document.edit({"maximised": name if name and name != self.maximised else ""})

    def maximise_at(self, place: int) -> None:
        """The panel at this place in reading order."""
        names = names_in(self.document.scene.layout) or list(self.cards)
        if place < len(names):
            self.maximise(names[place])

    def step_back(self) -> None:
        """Close the drawer, or else bring back all the panels, or else clear the selection."""
        if self.drawer:
            self.show_settings(None)
        elif self.maximised:
            self.maximise(None)
        else:
            self._select([])

    def show_settings(self, name: str | None) -> None:
        """Open a panel's settings. The same name again, or None, closes them."""
        earlier, self.drawer = self.drawer, None
        if earlier:
            if earlier.isAncestorOf(self.focusWidget()) and earlier.name in self.cards:
                self.cards[earlier.name].settings.setFocus()
            discard(earlier)
        if name and not (earlier and earlier.name == name):
            self.drawer = Drawer(self.document, name, partial(self.show_settings, None), self)
            self.drawer.show()
            self.drawer.dismiss.setFocus()
        for card in self.cards.values():
            card.settings.setChecked(self.drawer is not None and card.name == self.drawer.name)
        self._tile()

    def reset_zoom(self) -> None:
        self.document.edit({f"panels.{name}.zoom": {} for name in self.cards})

    def panel_choices(self) -> list[Choice]:
        """The panels that could be added, under the questions that they answer."""
        choices = []
        for question, names in QUESTIONS.items() if len(self.cards) < MAX_PANELS else ():
            choices.append(Choice(question))
            for name in names:
                kind, add = PANELS[name], partial(self._add_panel, name)
                choices.append(Choice(kind.heading, described(kind), add, f"panels/{name}"))
        return choices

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
        scene = self.document.scene
        kinds = {name: type(panel) for name, panel in scene.panels.items()}
        if (tiled := (list(kinds.items()), scene.layout, scene.maximised)) != self._tiled:
            self._tiled = tiled
            for name in [name for name, card in self.cards.items() if card.kind != kinds.get(name)]:
                discard(self.cards.pop(name))
            self.cards = {name: self.cards.get(name) or self._new_card(name) for name in kinds}
            drawer = self.drawer
            if drawer and (
                kinds.get(drawer.name) != drawer.form.kind
                or scene.maximised not in ("", drawer.name)
            ):
                self.show_settings(None)
            self._tile()
        for name, card in self.cards.items():
            is_titled = bool(scene.panels[name].title)
            card.follow(scene)
            self._show_title(name)
            has_company = len(kinds) > 1 and not scene.maximised
            card.title.setVisible(not self._bare or has_company or is_titled)
        if self.drawer:
            self.drawer.title.setText(scene.panel_title(self.drawer.name))

    def _show_title(self, name: str) -> None:
        scene, frame = self.document.scene, self.bridge.frames.get(name)
        numbers = LiveNumbers(scene, {name: frame.numbers} if frame else {}, name)
        title = f"{letter_of(scene, name)} {numbers.fill(scene.panel_markup(name))}".lstrip()
        self.cards[name].show_title(title, differences(scene, name, scene.panels))

    def _new_card(self, name: str) -> PanelCard:
        card = PanelCard(name, type(self.document.scene.panels[name]), self)
        card.set_bare(self._bare)
        card.settings_wanted.connect(self.show_settings)
        card.maximise_wanted.connect(self.maximise)
        card.export_wanted.connect(self.export_wanted)
        card.close_wanted.connect(self._close_panel)
        card.duplicate_wanted.connect(self._duplicate)
        card.nudge_wanted.connect(self._nudge)
        card.carried.connect(self._carry)
        card.dropped.connect(self._drop)
        card.hidden.connect(self._let_go)
        card.canvas.set_style(*self._style)
        Brushwork.of(self.document).serve(card.canvas, name)
        card.canvas.resized.connect(self.bridge.request)
        card.edited.connect(self._edit)
        card.canvas.zoomed.connect(partial(self._zoom, name))
        card.annotator.edited.connect(partial(self._annotate, name))
        card.canvas.dragging.connect(self._drag)
        card.canvas.lit.connect(self._light)
        card.canvas.picked.connect(self._select)
        if card.listing:
            card.listing.table.picked.connect(self._select)
        card.canvas.brushed.connect(partial(self._brush, name))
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
        layout, size = self.layout_on_show, (room.width() - GAP, room.height() - GAP)
        cells = panel_cells(layout, *size)
        for name, card in self.cards.items():
            if name in cells:
                card.setGeometry(_rectangle(cells[name]))
            card.show_maximised(name == self.maximised)
            card.setVisible(name in cells)
        self._place_gutters(None if self._bare else layout, Cell(0, 0, *size))
        self.arranged.emit()
        self.bridge.request()

    def _place_gutters(self, layout: "Node | None", room: Cell) -> None:
        """The same widgets are used again, so that one outlasts its own drag."""
        found = {path: (node, _rectangle(cell)) for path, node, cell in placed(layout, room)}
        paths = [path for path in found if path and path[-1]]
        while len(self.gutters) < len(paths):
            self.gutters.append(Gutter(self))
            self.gutters[-1].moved.connect(self._resize)
            self.gutters[-1].dragging.connect(self._drag)
        for gutter, path in itertools.zip_longest(self.gutters, paths):
            if path:
                split, before = found[path[:-1]][0], found[(*path[:-1], path[-1] - 1)][1]
                gutter.place(
                    path, isinstance(split, Split) and bool(split.across), before, found[path][1]
                )
            gutter.setVisible(bool(path))

    def _rearrange(self, change: Callable[[Node], Node]) -> None:
        """The automatic rows stay until something really moves."""
        layout = self.layout_on_show
        if isinstance(layout, Split) and (moved := change(layout)) != layout:
            self.document.edit({"layout": moved})

    def _resize(self, path: Path, share: float) -> None:
        self._rearrange(lambda layout: resized(layout, path, share))

    def _nudge(self, name: str, side: Side) -> None:
        self._rearrange(lambda layout: nudged(layout, name, side))

    def _carry(self, name: str, point: QPoint | None) -> None:
        others = {it.name: it.geometry() for it in self.cards.values() if it.isVisible()}
        room = reduce(QRect.united, others.values(), QRect())
        if point is None or others.pop(name, None) is None:
            self.drop_mark.clear()
        else:
            self.drop_mark.aim(point, room, others)

    def _drop(self, name: str) -> None:
        host, side = self.drop_mark.target or (None, None)
        self.drop_mark.clear()
        if side:
            self._rearrange(lambda layout: beside(layout, name, host, side))
        elif host in self.cards:
            self._rearrange(lambda layout: swapped(layout, name, host or name))

    def _show_frame(self, frame: Frame) -> None:
        if frame.panel in self.cards:
            self.cards[frame.panel].show_frame(frame)
            if "{" in self.document.scene.panels[frame.panel].title:
                self._show_title(frame.panel)
                self._check_title(frame)

    def _check_title(self, frame: Frame) -> None:
        scene, name = self.document.scene, frame.panel
        try:
            if frame.finished and frame.numbers.panel.settings == scene.panels[name]:
                LiveNumbers(scene, {name: frame.numbers}, name).checked(scene.panels[name].title)
        except InputError as error:
            self.document.report(InputError(str(error), f"panels.{name}.title"))

    def _show_waiting(self) -> None:
        for card in self.cards.values():
            card.show_waiting(self.bridge.message)

    def _add_panel(self, kind: str) -> None:
        """With its settings open, which is where one steps, sweeps or searches."""
        name = free_name(self.document.scene, kind)
        if self.document.edit({f"panels.{name}": {"kind": kind}, "maximised": ""}):
            self.show_settings(name)

    def _duplicate(self, name: str) -> None:
        twin, changes = duplicated(self.document.scene, name, self.aspect)
        if self.document.edit(changes):
            self.show_settings(twin)

    def _close_panel(self, name: str) -> None:
        self.document.edit({f"panels.{name}": None})

    def _edit(self, name: str, changes: Changes) -> None:
        if name in self.document.scene.panels:
            self.document.edit(made_in(self.document.scene, name, changes), sliding=self._dragging)

    def _select(self, numbers: list[int] | Ints, joins: bool = False) -> None:
        scene = self.document.scene
        numbers = toggled(scene.selection, numbers) if joins else numbers
        self.document.edit(selecting(scene.panels, numbers), sliding=self._dragging)

    def _brush(self, name: str, plot: Plot, extent: Extent) -> None:
        if frame := self.cards[name].frame:
            self._select(rows_within(plot, frame.numbers.panel.dataset, extent).tolist())

    def _zoom(self, name: str, zoom: Zoom, gesture: object) -> None:
        """Panels that share their axes zoom together."""
        names = compared(self.document.scene, name, self.cards) or [name]
        self.document.edit({f"panels.{other}.zoom": zoom for other in names}, gesture)

    def _annotate(self, name: str, annotations: list[Changes], gesture: object) -> None:
        self.document.edit({f"panels.{name}.annotations": annotations}, gesture)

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


def _rectangle(cell: Cell) -> QRect:
    """A cell in whole pixels, with a gap on its left and above it."""
    left, top, right, bottom = map(round, cell)
    return QRect(left + GAP, top + GAP, max(right - left - GAP, 1), max(bottom - top - GAP, 1))
