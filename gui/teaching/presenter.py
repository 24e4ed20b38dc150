"""Presenter mode: which screen the slideshow is on, and the keys that a clicker sends."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence, QScreen, QShortcut
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from engine.scene.edits import pin_toggled
from gui.state.preferences import THEMES, Preferences
from gui.teaching.pen import Pen
from gui.teaching.slideshow import Slideshow
from gui.teaching.walk import Walk

Keys = dict[tuple[str, ...], tuple[str, Callable[[], object]]]
"""What each does, and its title in the menu if it has a place there."""


class Presenter(QObject):
    """With a second screen the slideshow goes there, and the window is the lecturer's desk."""

    changed = Signal()
    lessons_wanted = Signal()

    def __init__(self, window: QMainWindow, walk: Walk, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._walk, self._preferences = window, walk, preferences
        self.slideshow: Slideshow | None = None
        self.has_desk = False
        self._desk_keys: list[QShortcut] = []
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        # Queued, so that Qt has finished moving windows off a screen that has gone.
        app.screenAdded.connect(self.place, Qt.ConnectionType.QueuedConnection)
        app.screenRemoved.connect(self.place, Qt.ConnectionType.QueuedConnection)

    def toggle(self) -> None:
        if self.slideshow:
            self.stop()
            return
        self.slideshow = Slideshow(self._walk, self._preferences)
        self.slideshow.closed.connect(self.stop)
        desk = self._window.centralWidget() or self._window
        self.pen = Pen(self.slideshow, desk, self._walk, self._preferences)
        keys = self._clicker_keys() | self._slideshow_keys(self.slideshow)
        _bind(self.slideshow, keys)
        self.menu = _KeysMenu(self.slideshow, keys)
        self.slideshow.menu_wanted.connect(self.menu.popup)
        self._desk_keys = _bind(self._window, self._clicker_keys())
        self.place()

    def stop(self) -> None:
        slideshow, self.slideshow = self.slideshow, None
        if slideshow is None:
            return
        for shortcut in self._desk_keys:
            shortcut.setEnabled(False)
            shortcut.deleteLater()
        self._desk_keys, self.has_desk = [], False
        self.pen.put_away()
        self._walk.set_blank(False)
        self._walk.explore(False)
        self._show_desk(True)
        slideshow.hide()
        slideshow.deleteLater()
        self._window.activateWindow()
        self.changed.emit()

    def audience_screen(self) -> QScreen | None:
        """A screen other than the window's, if there is one."""
        others = [it for it in QGuiApplication.screens() if it is not self._window.screen()]
        return others[-1] if others else None

    def place(self) -> None:
        """Put the slideshow where it belongs, now that the screens are what they are."""
        if self.slideshow is None:
            return
        audience = self.audience_screen()
        screen, self.has_desk = audience or self._window.screen(), audience is not None
        self._show_desk(self.has_desk)
        self.slideshow.knob_row.setVisible(not self.has_desk)
        if self.has_desk:
            self.slideshow.hint.hide()
        self.slideshow.hide()
        self.slideshow.setWindowState(Qt.WindowState.WindowNoState)
        self.slideshow.setScreen(screen)
        self.slideshow.setGeometry(screen.geometry())
        self.slideshow.showFullScreen()
        self.pen.refresh()
        (self._window if self.has_desk else self.slideshow).activateWindow()
        self.changed.emit()

    def _show_desk(self, shown: bool) -> None:
        """Behind the slideshow, the window's plots would only cost frames."""
        if desk := self._window.centralWidget():
            desk.setVisible(shown)

    def _clicker_keys(self) -> Keys:
        walk = self._walk
        return {
            ("Right", "Down", "Space"): ("Next", walk.forward),
            ("Left", "Up"): ("Back", walk.back),
            ("Home",): ("", partial(walk.go, 0)),
            ("End",): ("", lambda: walk.go(walk.count - 1)),
            ("B", "."): ("Blank the screen", lambda: walk.set_blank(not walk.blank)),
            ("D",): ("Pen on or off", self.pen.toggle),
            ("E",): ("Wipe the ink", self.pen.wipe),
            ("S",): ("All the controls", self._toggle_controls),
            ("Esc",): ("", self._escape),
        }

    def _slideshow_keys(self, slideshow: Slideshow) -> Keys:
        """The window has menus for most of these."""
        walk = self._walk
        return {
            ("PgDown",): ("", walk.forward),
            ("PgUp",): ("", walk.back),
            ("N",): ("New sample", lambda: walk.seen.player.next_sample()),
            ("Shift+N",): ("Play samples", lambda: walk.seen.player.toggle_samples()),
            ("P",): ("Pin", lambda: walk.seen.edit(pin_toggled(walk.seen.scene))),
            ("Ctrl+Z",): ("", lambda: walk.seen.undo()),
            ("R",): ("Reset the step", self._reset),
            ("T",): ("Next theme", self._next_theme),
            ("+", "="): ("Larger text", partial(self._preferences.step_text_size, 1)),
            ("-",): ("Smaller text", partial(self._preferences.step_text_size, -1)),
            ("H",): ("Pointer ring", slideshow.halo.toggle),
            ("Ctrl+L",): ("Another lesson…", self.lessons_wanted.emit),
            ("F5", "Shift+F5"): ("Stop presenting", self.stop),
            ("F1", "?"): ("", lambda: self.menu.popup(slideshow.place.mapToGlobal(QPoint()))),
        }

    def _reset(self) -> None:
        """Ink would be left pointing at what has gone."""
        self.pen.wipe()
        self._walk.reset()

    def _toggle_controls(self) -> None:
        if self.slideshow:
            self.slideshow.toggle_controls()

    def _escape(self) -> None:
        if self.pen.is_on:
            self.pen.toggle()
        elif self.slideshow and self.slideshow.all_controls:
            self.slideshow.toggle_controls()
        else:
            self.stop()

    def _next_theme(self) -> None:
        place = THEMES.index(self._preferences.theme_name) + 1
        self._preferences.set_theme(THEMES[place % len(THEMES)])


class _KeysMenu(QMenu):
    """Qt fires no shortcut while a menu is open, so it reads the keys that it lists."""

    def __init__(self, parent: QWidget, keys: Keys) -> None:
        super().__init__(parent)
        self._acts = {QKeySequence(it): act for names, (_, act) in keys.items() for it in names}
        for names, (title, act) in keys.items():
            if title:
                key = QKeySequence(names[0]).toString(QKeySequence.SequenceFormat.NativeText)
                self.addAction(f"{title}\t{key}", act)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        pressed, typed = QKeySequence(event.keyCombination()), QKeySequence(event.key())
        act = self._acts.get(pressed) or self._acts.get(typed)
        if act and event.key() not in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Escape):
            self.close()
            act()
        else:
            super().keyPressEvent(event)


def _bind(window: QWidget, keys: Keys) -> list[QShortcut]:
    shortcuts = []
    for names, (_, act) in keys.items():
        shortcut = QShortcut(window)
        shortcut.setKeys([QKeySequence(name) for name in names])
        shortcut.activated.connect(act)
        shortcuts.append(shortcut)
    return shortcuts
