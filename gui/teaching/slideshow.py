"""What the audience sees: the plots, the caption and the step's controls, sized to the screen."""

import math

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QContextMenuEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QLayout, QLineEdit, QSizePolicy, QWidget

from engine.markup import escaped
from engine.plotting.page.sheet import BODY, SMALL
from gui.board.board import Board
from gui.controls.typed import SliderControl
from gui.lettering import font_family
from gui.rich_text import RichLabel
from gui.state.preferences import USUAL_TEXT_SIZE, Preferences
from gui.teaching.all_controls import AllControls
from gui.teaching.knobs import Knobs
from gui.teaching.pointer import Halo
from gui.teaching.prose import Caption
from gui.teaching.question import ChoiceKeys, Curtain, QuestionCard
from gui.teaching.walk import Walk
from gui.widgets import ElidedLabel, column, discard, label, row

SCREEN_EMS = (53, 40)
"""At the usual text size, the smallest text goes so many times into the width or the height."""
CONTROLS_EMS = 17
POINTS_PER_PIXEL = 0.75
HINT_MILLISECONDS = 6000

_Key = Qt.Key
_CONTROL_KEYS = (_Key.Key_Left, _Key.Key_Right, _Key.Key_Up, _Key.Key_Down, _Key.Key_Space)


class Slideshow(QFrame):
    closed = Signal()
    menu_wanted = Signal(QPoint)

    def __init__(self, walk: Walk, preferences: Preferences) -> None:
        super().__init__()
        self.setWindowTitle("Forestscope: presenting")
        self._walk, self._preferences = walk, preferences
        self._em = 0
        self._plot_style: tuple[object, float] | None = None
        self.board = Board(walk.document, walk.bridge, bare=True)
        self.curtain = Curtain(walk, preferences, self.board)
        self.question = QuestionCard(walk, preferences)
        self.all_controls: AllControls | None = None
        ChoiceKeys(walk, self)
        self.title, self.place = RichLabel(role="slide"), label(role="muted")
        self.message = ElidedLabel(role="problem")
        self.hint = label("F1 lists the keys", "muted")
        QTimer.singleShot(HINT_MILLISECONDS, self.hint, self.hint.hide)
        self.caption = Caption(walk, most_lines=4)
        self.knobs = Knobs(walk, preferences)
        self.knob_row = QWidget()
        self.knob_row.setLayout(column(self.knobs))
        self.knob_row.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._top = row(self.title, None, self.message, self.hint, self.place, spacing=16)
        self._bottom = column(self.caption, self.knob_row)
        self._asked = column(self.question)
        slide = column(self._top, self._asked, self.board, self._bottom, spacing=0)
        slide.setStretch(2, 1)
        layout = self._beside = row(slide, spacing=0)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(layout)
        self.halo = Halo(self)
        self.cover = QFrame(self)
        self.cover.setStyleSheet("background: black")
        self.cover.setCursor(Qt.CursorShape.BlankCursor)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        walk.changed.connect(self._follow)
        walk.captioned.connect(self._show_title)
        walk.turned.connect(self._refocus)
        self.curtain.evidence_changed.connect(self._restyle_plots)
        walk.document.failed.connect(self._follow)
        walk.bridge.changed.connect(self._say)
        preferences.restyled.connect(self._scale)
        self.knobs.refresh()
        self._follow()

    def toggle_controls(self) -> None:
        """Bring out every control beside the plots, or put them away."""
        earlier, self.all_controls = self.all_controls, None
        if earlier:
            discard(earlier)
            self.setFocus()
        else:
            tray = AllControls(self.curtain.seen, self._preferences, self.toggle_controls)
            self.all_controls = tray
            tray.installEventFilter(self)
            self._beside.insertWidget(0, tray)
            self._scale()
        self._walk.explore(earlier is None)

    def showEvent(self, event: QEvent) -> None:
        self.windowHandle().installEventFilter(self.halo)
        self.setFocus()

    def resizeEvent(self, event: QEvent) -> None:
        self.cover.setGeometry(self.rect())
        self._scale()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()

    def focusNextPrevChild(self, next: bool) -> bool:
        """Tab goes first to the controls that have just been brought out."""
        if not (self.all_controls and self.hasFocus()):
            return super().focusNextPrevChild(next)
        [tab] = [it for it in self.all_controls.tabs.values() if it.isChecked()]
        tab.setFocus(Qt.FocusReason.TabFocusReason)
        return True

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_wanted.emit(event.globalPos())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            # A control that was reached with Tab keeps the keys that work it.
            event.setAccepted(event.key() in _CONTROL_KEYS)
            return event.isAccepted()
        if isinstance(event, QKeyEvent) and event.key() in (_Key.Key_Return, _Key.Key_Enter):
            self._refocus()
        return False

    def _show_title(self) -> None:
        """A slide of words alone sets its own title."""
        slide, lesson = self._walk.slide, escaped(self._walk.document.scene.title)
        is_alone = self._walk.index is not None and slide.picture is None
        self.title.setText("" if is_alone else slide.title or lesson)

    def _follow(self) -> None:
        walk = self._walk
        self._show_title()
        self.place.setText("" if walk.index is None else f"{walk.index + 1} / {walk.count}")
        self.title.setVisible(bool(self.title.text()))
        if self.all_controls and self.all_controls.board is not self.curtain.seen:
            self.toggle_controls()
        self.cover.setVisible(walk.blank)
        self.cover.raise_()
        for widget in self.knobs.findChildren(QWidget):
            if isinstance(widget, QLineEdit):
                widget.returnPressed.connect(self._refocus, Qt.ConnectionType.UniqueConnection)
            elif widget.focusPolicy() != Qt.FocusPolicy.NoFocus:
                # After a slider is dragged, the clicker must still turn the page.
                widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
                widget.installEventFilter(self)
        for control in self.knobs.findChildren(SliderControl):
            # Tab goes straight to the slider, which the arrows move.
            control.field.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
            if control.setting.words:
                control.words.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.setTabOrder(control.slider, control.play)
        self._say()

    def _refocus(self) -> None:
        self.setFocus()

    def _say(self) -> None:
        problem = self._walk.document.problem
        is_shown = problem and problem.key in [control.key for control in self.knobs.controls]
        self.message.setText(self._walk.bridge.message or ("" if is_shown else str(problem or "")))

    def _scale(self) -> None:
        fit = min(self.width() / SCREEN_EMS[0], self.height() / SCREEN_EMS[1])
        # Gentler than in the window, where the same steps start from far smaller text.
        em = max(10, math.ceil(fit * (self._preferences.text_size / USUAL_TEXT_SIZE) ** 0.7))
        if em != self._em:
            self._em, points = em, em * POINTS_PER_PIXEL
            self.setProperty("text_size", points)
            self.setStyleSheet(
                f'QWidget {{ font-family: "{font_family()}"; font-size: {points}pt; }}'
                f'QLabel[role="slide"] {{ font-size: {1.4 * points:.1f}pt; font-weight: 600; }}'
            )
            self.caption.set_size(1.1 * em)
            self._asked.setContentsMargins(em, em // 4, em, 0)
            self.knobs.grid.setHorizontalSpacing(round(1.5 * em))
            self.halo.resize(4 * em, 4 * em)
            self._top.setContentsMargins(em, em // 2, em, 0)
            self._bottom.setContentsMargins(em, 0, em, 2 * em // 3)
            self._bottom.setSpacing(em // 3)
        self.question.set_size(1.1 * em)
        if self.all_controls:
            self.all_controls.setFixedWidth(CONTROLS_EMS * em)
        style = self._preferences.theme, em * BODY.size / SMALL.size * POINTS_PER_PIXEL
        if style != self._plot_style:
            self._plot_style = style
            self.curtain.seen.set_style(*style)

    def _restyle_plots(self) -> None:
        self._plot_style = None
        self._scale()
