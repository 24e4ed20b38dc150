"""The figures' typeface in Qt."""

import functools

from PySide6.QtCore import QLoggingCategory, QPointF, Qt
from PySide6.QtGui import QFont, QFontDatabase, QFontMetricsF, QPainterPath, QPolygonF

from engine.plotting.page.maths import formula
from engine.plotting.page.sheet import FONT_FAMILY, FONT_FOLDER

_MEASURED_AT = 200


@functools.cache
def font_family() -> str:
    """The family's name, once it has been loaded. Needs an application."""
    # Qt would warn of each font that it passes over in its search for a script.
    QLoggingCategory.setFilterRules("qt.text.font.db=false")
    for file in sorted(FONT_FOLDER.glob("*.ttf")):
        QFontDatabase.addApplicationFont(str(file))
    return FONT_FAMILY


@functools.lru_cache(maxsize=64)
def font(pixels: int, bold: bool, italic: bool = False) -> QFont:
    chosen = QFont(font_family())
    chosen.setPixelSize(max(pixels, 1))
    chosen.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    chosen.setItalic(italic)
    # Hinting across would let text outgrow the room that was measured for it.
    chosen.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return chosen


@functools.lru_cache(maxsize=8192)
def measure(text: str, bold: bool, italic: bool = False) -> float:
    """The width of a line in ems."""
    return QFontMetricsF(font(_MEASURED_AT, bold, italic)).horizontalAdvance(text) / _MEASURED_AT


@functools.lru_cache(maxsize=64)
def outline(source: str, pixels: float) -> QPainterPath:
    """A formula whose baseline starts at the origin."""
    path = QPainterPath()
    path.setFillRule(Qt.FillRule.WindingFill)
    for contour in formula(source).contours:
        path.addPolygon(QPolygonF([QPointF(x, y) for x, y in (contour * pixels).tolist()]))
    return path


def undrawable(text: str) -> str:
    """The letters that no installed font has. Qt finds the others by itself."""
    metrics = QFontMetricsF(font(_MEASURED_AT, False))
    letters = (letter for letter in dict.fromkeys(text) if letter.isprintable())
    return "".join(letter for letter in letters if not metrics.inFontUcs4(ord(letter)))
