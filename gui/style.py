"""The window's palette, style sheet and icons, all made from a theme."""

import functools
from string import Template

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QColor, QFont, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from engine.plotting.theme import Theme
from gui.lettering import font_family
from resources import FOLDER

ICONS = FOLDER / "icons"
SMALL_TEXT = 0.92
_CONTROL_TEXT = 1.05

Role = QPalette.ColorRole


def mixed(base: str | QColor, other: str | QColor, share: float) -> QColor:
    """`base` with a share of `other` stirred in."""
    one, two = QColor(base), QColor(other)
    pairs = (one.red(), two.red()), (one.green(), two.green()), (one.blue(), two.blue())
    return QColor(*(round(a + (b - a) * share) for a, b in pairs))


def apply_style(theme: Theme, text_size: float) -> None:
    """Restyle the whole application. `text_size` is in points."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    shades = _shades(theme)
    font = QFont(font_family())
    font.setPointSizeF(text_size * _CONTROL_TEXT)
    sheet = Template((FOLDER / "window.qss").read_text("utf-8")).substitute(
        shades,
        small=f"{font.pointSizeF() * SMALL_TEXT:.1f}",
        veil=f"#d0{shades['tint'][1:]}",
        knob=round(text_size * 1.3),
        arrow=(ICONS / "arrow.svg").as_posix(),
    )
    app.setPalette(_palette(shades))
    app.setFont(font)
    app.setStyleSheet(sheet)
    # The first sheet brings back the system's own fonts for menus, tables and messages.
    app.setFont(font)
    # Windows and macOS have no family of this name.
    QFont.insertSubstitutions("monospace", ["Consolas", "Menlo", "DejaVu Sans Mono"])


@functools.cache
def icon(name: str, colour: str) -> QIcon:
    """One of the line icons, drawn large enough for any screen."""
    drawing = (ICONS / f"{name}.svg").read_text("utf-8").replace("currentColor", colour)
    result = QIcon()
    for side in (16, 20, 24, 32, 48, 96):
        sized = drawing.replace("<svg ", f'<svg width="{side}" height="{side}" ')
        pixmap = QPixmap()
        pixmap.loadFromData(QByteArray(sized.encode()))
        result.addPixmap(pixmap)
    return result


def _shades(theme: Theme) -> dict[str, str]:
    is_dark = QColor(theme.paper).lightnessF() < 0.5
    blends = {
        "desk": mixed(theme.paper, *(("#000000", 0.3) if is_dark else (theme.muted, 0.08))),
        "hover": mixed(theme.paper, theme.ink, 0.08),
        "tint": mixed(theme.paper, theme.accent, 0.2 if is_dark else 0.11),
        "alarm": mixed(theme.paper, theme.warning, 0.2 if is_dark else 0.1),
        "edge": mixed(theme.faint, theme.muted, 0.25),
        "dim": mixed(theme.paper, theme.muted, 0.55),
    }
    given = {name: getattr(theme, name) for name in ("paper", "ink", "muted", "accent", "warning")}
    return given | {"line": theme.faint} | {name: shade.name() for name, shade in blends.items()}


def _palette(shades: dict[str, str]) -> QPalette:
    roles = {
        "paper": (Role.Window, Role.Base, Role.Button, Role.HighlightedText, Role.ToolTipText),
        "ink": (Role.WindowText, Role.Text, Role.ButtonText, Role.ToolTipBase),
        "muted": (Role.PlaceholderText,),
        "accent": (Role.Highlight, Role.Accent, Role.Link),
        "desk": (Role.AlternateBase,),
        "tint": (Role.Midlight,),
        "edge": (Role.Mid,),
    }
    palette = QPalette(QColor(shades["paper"]))
    for shade, group in roles.items():
        for role in group:
            palette.setColor(role, QColor(shades[shade]))
    for role in roles["ink"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(shades["dim"]))
    return palette
