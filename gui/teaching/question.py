"""A step's question on screen: its card, the curtain that holds its answer back, and its keys."""

import math

from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.markup import escaped, plain_text
from engine.plotting.page.shapes import Blocks, Box, Label, Maths, Shape, Stroke
from engine.plotting.page.sheet import Sheet
from engine.plotting.page.slide_words import Words, question_card, words_alone
from engine.scene.slides import Slide
from engine.scene.step import LETTERS
from gui.board.board import Board
from gui.lettering import measure
from gui.rich_text import paint_text
from gui.state.preferences import USUAL_TEXT_SIZE, Preferences
from gui.teaching.walk import Walk
from gui.widgets import discard, smooth_painter

_MOST_OF_WINDOW = 0.45
"""The share of the window's height that a card may take from the plots."""
_CURTAIN_EMS = (29, 17)
"""Words alone are so large that the board is at least this many ems wide and high."""


class _WordsView(QWidget):
    """Paints laid-out words. A click on a choice picks it."""

    def __init__(self, walk: Walk, preferences: Preferences, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._walk, self._preferences = walk, preferences
        self.words = Words([], 0, [])
        self.setMouseTracking(True)
        for signal in (walk.changed, walk.captioned, preferences.restyled):
            signal.connect(self._follow)

    def paintEvent(self, event: QPaintEvent) -> None:
        with smooth_painter(self) as painter:
            if self.testAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent):
                painter.fillRect(self.rect(), QColor(self._preferences.theme.paper))
            for shape in self.words.shapes:
                _paint(painter, shape)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        is_over = self._walk.asking and self._choice_at(event.position()) is not None
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_over else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._choice_at(event.position())) is not None:
            self._walk.pick(index)
        elif self._walk.asking and not self._walk.slide.choices and not self._walk.slide.goals:
            self._walk.reveal()

    def _choice_at(self, point: QPointF) -> int | None:
        boxes = enumerate(self.words.choices)
        return next((index for index, box in boxes if box.holds(point.x(), point.y())), None)

    def _follow(self) -> None:
        raise NotImplementedError

    def _sheet(self, pixels: float) -> Sheet:
        return Sheet(self._preferences.theme, round(pixels), measure, live=True)

    def _show(self, words: Words, texts: list[str]) -> None:
        self.words = words
        self.setAccessibleName(" ".join(filter(None, texts)))
        self.update()


class QuestionCard(_WordsView):
    """The question, choices and goals of a step that has plots on show, asked or answered."""

    def __init__(self, walk: Walk, preferences: Preferences) -> None:
        super().__init__(walk, preferences)
        self._pixels = 15.0
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.hide()

    def set_size(self, pixels: float) -> None:
        self._pixels = pixels
        self._follow()

    def resizeEvent(self, event: QEvent) -> None:
        self._follow()

    def _follow(self) -> None:
        slide = self._walk.slide
        is_wanted = slide.picture is not None and bool(slide.question or slide.goals)
        if is_wanted:
            room = Box(0, 0, self.width(), _MOST_OF_WINDOW * self.window().height())
            self._show(question_card(slide, room, self._sheet(self._pixels)), _spoken(slide))
            self.setFixedHeight(math.ceil(self.words.bottom))
        self.setVisible(is_wanted)


class Curtain(_WordsView):
    """Covers a board whose plots are not to be seen, with a question's `evidence` or with words.

    Beneath a question the panels work on, to be ready.
    """

    evidence_changed = Signal()

    def __init__(self, walk: Walk, preferences: Preferences, board: Board) -> None:
        super().__init__(walk, preferences, board)
        self._board = board
        self.evidence: Board | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        board.installEventFilter(self)
        preferences.restyled.connect(self._style_evidence)
        self._follow()

    @property
    def seen(self) -> Board:
        """The board that is on top."""
        return self.evidence or self._board

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._follow()
        return False

    def _follow(self) -> None:
        walk = self._walk
        self.setGeometry(self._board.rect())
        self._follow_evidence()
        is_covered = walk.obstacle is not None or walk.slide.picture != walk.index
        if is_covered and not self.evidence:
            self._set_words()
        else:
            self._show(Words([], 0, []), [])
        self.setVisible(is_covered)
        self.raise_()

    def _set_words(self) -> None:
        slide, (across, down) = self._walk.slide, _CURTAIN_EMS
        em = min(self.width() / across, self.height() / down)
        em *= (self._preferences.text_size / USUAL_TEXT_SIZE) ** 0.7
        if obstacle := self._walk.obstacle:
            slide, em = Slide(title=escaped(obstacle[0]), caption=escaped(obstacle[1])), 0.6 * em
        room = Box(0, 0, self.width(), self.height()).grown(-self.height() / 20)
        room = room._replace(left=0.07 * self.width(), right=0.93 * self.width())
        texts = [plain_text(slide.title), *_spoken(slide), plain_text(slide.caption)]
        self._show(words_alone(slide, room, self._sheet(em)), texts)

    def _follow_evidence(self) -> None:
        bridge = self._walk.evidence
        if bridge is not (self.evidence and self.evidence.bridge):
            if self.evidence:
                discard(self.evidence)
            self.evidence = Board(bridge.document, bridge, bare=True) if bridge else None
            if self.evidence:
                self.evidence.setParent(self)
                self.evidence.setGeometry(self.rect())
                self.evidence.show()
            self._style_evidence()
        elif self.evidence:
            self.evidence.setGeometry(self.rect())

    def _style_evidence(self) -> None:
        if self.evidence:
            self.evidence.set_style(self._preferences.theme, self._preferences.text_size)
        self.evidence_changed.emit()


class ChoiceKeys(QObject):
    """While choices are up in a window, their letters and numbers outrank its other keys."""

    def __init__(self, walk: Walk, window: QWidget) -> None:
        super().__init__(window)
        self._walk = walk
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kinds = QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress
        if not isinstance(event, QKeyEvent) or event.type() not in kinds:
            return False
        walk, held = self._walk, Qt.KeyboardModifier
        count = len(walk.slide.choices) if walk.asking and not walk.blank else 0
        keys = {ord(key): at for at in range(count) for key in (LETTERS[at], str(at + 1))}
        is_command = event.modifiers() & (held.ControlModifier | held.AltModifier)
        if is_command or event.key() not in keys:
            return False
        if event.type() == QEvent.Type.KeyPress:
            walk.pick(keys[event.key()])
        event.accept()
        return True


def _spoken(slide: Slide) -> list[str]:
    """For screen readers."""
    marks = {slide.picked: " (picked)", slide.right: " (right)"}
    choices = (f"{LETTERS[at]}: {text}{marks.get(at, '')}" for at, text in enumerate(slide.choices))
    return [*map(plain_text, (slide.question, *choices)), *map(str, slide.verdicts)]


def _paint(painter: QPainter, shape: Shape) -> None:
    if isinstance(shape, Label | Maths):
        paint_text(painter, [shape])
    elif isinstance(shape, Blocks):
        (left, top, right, bottom), fill = shape.sides[0], QColor(shape.fill or "")
        fill.setAlphaF(shape.opacity)
        path = QPainterPath()
        sides = QRectF(left, top, right - left, bottom - top)
        path.addRoundedRect(sides, shape.radius, shape.radius)
        painter.fillPath(path, fill)
    elif isinstance(shape, Stroke):
        painter.setPen(QPen(QColor(shape.colour), shape.width, c=Qt.PenCapStyle.RoundCap))
        painter.drawPolyline([QPointF(x, y) for x, y in shape.xy.tolist()])
