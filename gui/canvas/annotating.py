"""Adding, moving, wording and deleting a panel's annotations, by pointer and by keyboard."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu

from engine.plotting.anchors import Site, described, located, sites_of
from engine.plotting.grips import Grip, dragged, grip_at, knobs
from engine.plotting.page.notes import outline_of
from engine.plotting.page.placing import Placed
from engine.plotting.page.readout import Reading, card_shapes, handle_at
from engine.plotting.page.shapes import Blocks, Shape
from engine.scene.annotations import Annotation
from gui.canvas.widget import Canvas

_Key, _Type, _Cursor = Qt.Key, QEvent.Type, Qt.CursorShape
_TEMPLATES = {
    "Add &arrow": Annotation(kind="arrow", x=(0, 0), y=(0, 0)),
    "Add &label": Annotation(kind="label", text="Label", x=0, y=0),
    "Highlight a &box": Annotation(kind="highlight", x=(0, 0), y=(0, 0)),
    "Highlight a range of &x": Annotation(kind="highlight", x=(0, 0)),
    "Highlight a range of &y": Annotation(kind="highlight", y=(0, 0)),
}
_WAYS: dict[int, complex] = {
    _Key.Key_Left: -1,
    _Key.Key_Right: 1,
    _Key.Key_Up: -1j,
    _Key.Key_Down: 1j,
}
_ENTER = _Key.Key_Return, _Key.Key_Enter, _Key.Key_F2
_DELETE = _Key.Key_Delete, _Key.Key_Backspace
_KEYS = {*_WAYS, *_ENTER, *_DELETE, _Key.Key_Escape}
_PASSING = Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason
_HINT = "Drag or click to place it", "Or choose a plot with the arrows, and Enter"


@dataclass(frozen=True)
class _Hold:
    """A press on an annotation, which has `moved` once the pointer has gone far enough."""

    grip: Grip
    annotation: Annotation
    site: Site
    placed: Placed
    start: complex
    moved: bool = False


class Annotator(QObject):
    """Installed on its canvas, it sees events first, and keeps those that concern it.

    Until a gesture and its typing are over, the canvas shows a draft. So each is one undo step.
    """

    edited = Signal(object, object)
    """All the annotations as plain values, and a token that joins edits into one undo step."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self._saved: tuple[Annotation, ...] = ()
        self._armed: Annotation | None = None
        self._aimed_at = ""
        """The key of the plot that the keyboard would put the armed annotation on."""
        self._hold: _Hold | None = None
        self.selected: int | None = None
        self._nudges = object()
        self.field = QLineEdit(canvas, placeholderText="Text, *italics*, **bold**, $maths$")
        self.field.setAccessibleName("The annotation's text")
        self.field.hide()
        self.menu = QMenu("&Annotate", canvas)
        self.menu.aboutToShow.connect(self._fill_menu)
        canvas.guides = self._guides
        self.field.installEventFilter(self)

    def follow(self, annotations: tuple[Annotation, ...]) -> None:
        """An undo, or a turn to another step, ends whatever was being done to the earlier ones."""
        if annotations != self._saved:
            self._saved = annotations
            if annotations != self._canvas.draft:
                self._let_go()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if isinstance(event, QKeyEvent) and kind != _Type.KeyRelease:
            return self._take_key(event, watched is self.field)
        if isinstance(event, QFocusEvent) and event.lostFocus() and event.reason() not in _PASSING:
            if watched is self.field:
                self._finish_typing()
            if not (self.field.isVisible() or self._canvas.hasFocus()):
                self._let_go()
        elif watched is self.field:
            return False
        elif kind == _Type.Hide:
            self._let_go()
        elif isinstance(event, QContextMenuEvent):
            return self._offer(event)
        elif isinstance(event, QMouseEvent):
            return self._take_pointer(event, complex(*self._canvas.on_page(event.position())))
        return False

    @property
    def _shown(self) -> tuple[Annotation, ...]:
        return self._saved if self._canvas.draft is None else self._canvas.draft

    def _plots(self) -> list[tuple[Site, Placed]]:
        places = {placed.plot.key: placed for placed in self._canvas.plots()}
        sites = sites_of(self._canvas.framed_figure)
        return [(site, places[site.plot.key]) for site in sites if site.plot.key in places]

    def _held_whole(self, index: int | None) -> _Hold | None:
        """A hold on all of an annotation, if it is on show."""
        for site, placed in self._plots():
            for note in placed.plot.notes:
                if note.index == index:
                    return _Hold(Grip(note), self._shown[index], site, placed, 0j)
        return None

    def _fill_menu(self) -> None:
        menu = self.menu
        menu.clear()
        self._add_templates(menu)
        found = located(sites_of(self._canvas.framed_figure), self._saved)
        menu.addSeparator()
        for index, annotation in enumerate(self._saved):
            verb, act = ("Select", self._select) if index in found else ("Delete", self._delete)
            title = f"{verb} {described(annotation)}" + " (not on these axes)" * (
                index not in found
            )
            menu.addAction(title.replace("&", "&&"), partial(act, index))
        if self._saved:
            menu.addAction("&Delete all", partial(self._delete, None))

    def _add_templates(self, menu: QMenu) -> None:
        for title, template in _TEMPLATES.items():
            action = menu.addAction(title, partial(self._arm, template))
            action.setEnabled(bool(self._canvas.plots()))

    def _offer(self, event: QContextMenuEvent) -> bool:
        """While painting, the right button is the eraser."""
        canvas, menu = self._canvas, self.menu
        at = complex(*canvas.on_page(event.pos().toPointF()))
        placed = canvas.plot_under(event.pos().toPointF())
        if self._hold or not canvas.plots() or (placed and canvas.tool_for(placed)):
            return True
        self._aimed_at = placed.plot.key if placed else self._aimed_at
        if placed and (grip := grip_at(placed, at, canvas.sheet(), inside=True)):
            menu, index = QMenu(canvas), grip.note.index
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Edit the &text", partial(self._begin_typing, index))
            menu.addAction(f"&Delete the {grip.note.kind}", partial(self._delete, index))
            menu.addSeparator()
            self._add_templates(menu)
        canvas.hover(None)
        menu.popup(event.globalPos())
        return True

    def _arm(self, template: Annotation) -> None:
        self._select(None)
        self._armed = template
        self._canvas.setCursor(_Cursor.CrossCursor)

    def _select(self, index: int | None) -> None:
        self._finish_typing()
        self.selected, self._armed, self._nudges = index, None, object()
        self._canvas.hover(None)
        # Only until it lets go does the canvas take the focus, which otherwise goes to its card.
        self._canvas.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._canvas.setFocus()
        self._canvas.show_draft(self._canvas.draft)

    def _let_go(self) -> None:
        if self._armed or self._hold or self.selected is not None:
            self.selected = self._armed = self._hold = None
            self._close_field()
            self._canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self._canvas.unsetCursor()
            self._canvas.show_draft(None)

    def _take_pointer(self, event: QMouseEvent, at: complex) -> bool:
        kind, is_left = event.type(), event.button() == Qt.MouseButton.LeftButton
        if hold := self._hold:
            reach = QApplication.startDragDistance() * self._canvas.devicePixelRatioF() / 2
            if kind == _Type.MouseMove and (hold.moved or abs(at - hold.start) >= reach):
                self._hold = replace(hold, moved=True)
                self._canvas.drop_gesture()
                self._draft(hold, at - hold.start)
            elif kind == _Type.MouseButtonRelease and is_left:
                return self._release(hold)
            return True
        if kind == _Type.MouseMove and not event.buttons():
            if self.field.isVisible():
                return True  # A read-out would lie under the field.
            is_mine = bool(self._armed or self._hold_at(event, at))
            if is_mine:
                self._canvas.hover(None)
                self._canvas.setCursor(
                    _Cursor.CrossCursor if self._armed else _Cursor.SizeAllCursor
                )
            return is_mine
        if kind not in (_Type.MouseButtonPress, _Type.MouseButtonDblClick) or not is_left:
            return False
        self._finish_typing()
        if (hold := self._hold_at(event, at)) is None:
            self._let_go()
            return False
        if kind == _Type.MouseButtonDblClick and not hold.grip.is_new:
            self._begin_typing(hold.grip.note.index)
            return True
        self._select(hold.grip.note.index)
        self._hold = hold
        # The canvas hears of it too, since a click on an arrow's tip is meant for the row there.
        return hold.grip.is_new or hold.grip.is_text

    def _hold_at(self, event: QMouseEvent, at: complex) -> _Hold | None:
        """Paint and handles come first, unless an annotation is about to be placed."""
        canvas, grip = self._canvas, None
        if not (self._armed or self._saved) or not (placed := canvas.plot_under(event.position())):
            return None
        if not self._armed:
            grip = None if canvas.tool_for(placed) else grip_at(placed, at, canvas.sheet())
            if not grip or (
                not grip.is_text and handle_at(placed, at.real, at.imag, canvas.sheet())
            ):
                return None
        for site, now in self._plots():
            if site.plot.key == placed.plot.key:
                if grip:
                    return _Hold(grip, self._shown[grip.note.index], site, now, at)
                return self._new_hold(site, now, at)
        return None

    def _new_hold(self, site: Site, placed: Placed, at: complex) -> _Hold:
        assert self._armed
        grip = Grip.fresh(len(self._saved), self._armed, placed, at)
        return _Hold(grip, self._armed, site, placed, at)

    def _draft(self, hold: _Hold, step: complex) -> tuple[Annotation, ...]:
        moved = dragged(hold.annotation, hold.grip, step, hold.site, hold.placed)
        draft = _with(self._saved, hold.grip.note.index, moved)
        self._canvas.show_draft(draft)
        return draft

    def _release(self, hold: _Hold) -> bool:
        self._hold = None
        if hold.grip.is_new:
            if not hold.moved:
                grip, step = hold.grip.unfolded(hold.placed, self._canvas.sheet())
                self._draft(replace(hold, grip=grip), step)
            self._begin_typing(hold.grip.note.index)
        elif hold.moved:
            self._commit(self._shown, None)
        return hold.moved or hold.grip.is_new or hold.grip.is_text

    def _take_key(self, event: QKeyEvent, is_typing: bool) -> bool:
        """Its keys come ahead of the window's shortcuts."""
        key = event.key()
        wanted = (*_ENTER, _Key.Key_Escape) if is_typing else _KEYS
        is_held = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        is_busy = self._armed or self.selected is not None
        if (
            key not in wanted
            or is_held
            or not is_busy
            or (self.field.isVisible() and not is_typing)
        ):
            return False
        event.accept()
        if event.type() == _Type.ShortcutOverride:
            return True
        if key == _Key.Key_Escape:
            self._let_go()
        elif is_typing:
            self._finish_typing(must_end=False)
        elif self._armed:
            self._place_by_key(key)
        elif self.selected is not None and not self._hold:
            if key in _ENTER:
                self._begin_typing(self.selected)
            elif key in _DELETE:
                self._delete(self.selected)
            elif hold := self._held_whole(self.selected):
                if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                    hold = replace(hold, grip=hold.grip.by_its_end())
                step = _WAYS[key] * self._canvas.sheet().em / 2
                self._commit(self._draft(hold, step), self._nudges)
        return True

    def _aim(self, step: int = 0) -> tuple[Site, Placed]:
        plots = self._plots()
        keys = [site.plot.key for site, _ in plots]
        place = keys.index(self._aimed_at) if self._aimed_at in keys else 0
        self._aimed_at = keys[(place + step) % len(keys)]
        return plots[keys.index(self._aimed_at)]

    def _place_by_key(self, key: int) -> None:
        if not self._plots():
            return
        if way := _WAYS.get(key):
            self._aim(int(way.real + way.imag))
            self._canvas.show_draft(None)
        elif key in _ENTER:
            site, placed = self._aim()
            left, top, right, bottom = placed.area
            hold = self._new_hold(site, placed, complex(left + right, top + bottom) / 2)
            self._select(hold.grip.note.index)
            self._release(hold)

    def _begin_typing(self, index: int) -> None:
        self._select(index)
        if (hold := self._held_whole(index)) is None:
            self._let_go()
            return
        canvas, field = self._canvas, self.field
        note = replace(hold.grip.note, text=hold.annotation.text or "text")
        box = outline_of(note, hold.placed, canvas.sheet()).card or hold.placed.area
        left, top, right, bottom = (round(side / canvas.devicePixelRatioF()) for side in box)
        least = field.fontMetrics().horizontalAdvance(field.placeholderText() + "mm")
        field.resize(min(max(right - left, least), canvas.width()), field.sizeHint().height())
        corner = QPoint((left + right) // 2, (top + bottom) // 2) - field.rect().center()
        field.move(max(min(corner.x(), canvas.width() - field.width()), 0), max(corner.y(), 0))
        field.setText(hold.annotation.text)
        field.selectAll()
        field.show()
        field.setFocus()

    def _finish_typing(self, must_end: bool = True) -> None:
        """Text that is refused stays in the field, to be mended. A label with none is deleted."""
        if self.field.isHidden() or self.selected is None:
            return
        before, index, text = self._shown, self.selected, self.field.text().strip()
        worded = before[index].model_copy(update={"text": text})
        is_gone = worded.kind == "label" and not text
        if self._commit(_with(before, index, None if is_gone else worded), None):
            self._close_field()
            if is_gone:
                self._let_go()
        elif must_end:
            self._close_field()
        else:
            self._canvas.show_draft(before)

    def _close_field(self) -> None:
        had_focus = self.field.hasFocus()
        self.field.removeEventFilter(self)
        if had_focus:
            self._canvas.setFocus()
        self.field.hide()
        self.field.installEventFilter(self)

    def _delete(self, index: int | None) -> None:
        """One, or with no index all."""
        self._let_go()
        self._commit(() if index is None else _with(self._saved, index, None), None)

    def _commit(self, annotations: tuple[Annotation, ...], gesture: object) -> bool:
        """Whether the scene took them."""
        self._canvas.show_draft(annotations)
        self.edited.emit([dict(annotation) for annotation in annotations], gesture)
        self._canvas.show_draft(None)
        if (
            self.selected is not None
            and self.selected >= len(self._saved)
            and self.field.isHidden()
        ):
            self._let_go()
        return annotations == self._saved

    def _guides(self, plots: list[Placed]) -> Iterator[Shape]:
        """What only the window shows: the plot that is aimed at, and the selection's knobs."""
        sheet = self._canvas.sheet()
        if self._armed and plots:
            placed = min(plots, key=lambda it: (it.plot.key != self._aimed_at, not it.plot.framed))
            area, hint = placed.area, [Reading(line) for line in _HINT]
            yield Blocks(np.array([area], float), None, 1.0, sheet.theme.accent, 2 * sheet.hairline)
            corner = area.left - sheet.em, area.top - sheet.em
            yield from card_shapes(hint, placed, *corner, self._canvas.page(), sheet)
        for placed in plots if self.selected is not None else ():
            for note in placed.plot.notes:
                if note.index == self.selected:
                    yield from knobs(note, placed, sheet)


def _with(
    annotations: tuple[Annotation, ...], index: int, new: Annotation | None
) -> tuple[Annotation, ...]:
    return *annotations[:index], *([new] if new else []), *annotations[index + 1 :]
