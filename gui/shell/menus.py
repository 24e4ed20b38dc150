"""The menus and the toolbar, made from the rows in `gui.shell.commands`."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from gui.shell.commands import BUTTONS, TOOLBAR, UNLABELLED, Command, Menu
from gui.widgets import Button, ems, row, tip


def spelled(action: QAction) -> tuple[str, str]:
    """An action's title and its shortcut, as they are read."""
    keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    return action.text().replace("&", "").rstrip("…"), keys


class _Toolbar(QToolBar):
    """Where it is narrow, buttons give up their names before any is hidden."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__("Toolbar", window, movable=False)
        self.labelled: list[Button] = []

    def resizeEvent(self, event: QResizeEvent) -> None:
        style = Qt.ToolButtonStyle
        for button in self.labelled:
            button.setToolButtonStyle(style.ToolButtonTextBesideIcon)
        for button in self.labelled:
            if self.sizeHint().width() > self.width():
                button.setToolButtonStyle(style.ToolButtonIconOnly)


class Menus(QObject):
    """`actions` and `buttons` are by command name, and `submenus` by title."""

    def __init__(
        self, window: QMainWindow, menus: dict[str, Menu], prepare: Callable[[], None]
    ) -> None:
        """`prepare` is called before every command."""
        super().__init__(window)
        self._window, self._prepare = window, prepare
        self._commands: dict[str, Command] = {}
        self.actions: dict[str, QAction] = {}
        self.buttons: dict[str, Button] = {}
        self.submenus: dict[str, QMenu] = {}
        for title, entries in menus.items():
            menu = self.submenus[title] = window.menuBar().addMenu(title)
            for entry in entries:
                if isinstance(entry, Command):
                    menu.addAction(self._action(entry))
                elif entry:
                    self.submenus[entry] = menu.addMenu(entry)
                else:
                    menu.addSeparator()
        self.middle = row(None, None)
        self.toolbar = _Toolbar(window)
        for name in TOOLBAR.split():
            if name == "|":
                self.toolbar.addSeparator()
            else:
                self.toolbar.addWidget(self._tool(name))
        window.addToolBar(self.toolbar)
        window.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)

    def restyle(self) -> None:
        self.toolbar.setIconSize(QSize(ems(1.25), ems(1.25)))

    def refresh(self) -> None:
        """Enable and tick whatever should be."""
        for name, command in self._commands.items():
            action, button = self.actions[name], self.buttons.get(name)
            for item in (action, button) if button else (action,):
                if command.enabled:
                    item.setEnabled(command.enabled())
                if command.checked:
                    item.setChecked(command.checked())
        symbol = "pause" if self.actions["samples"].isChecked() else "play"
        self.buttons["samples"].show_as(symbol, "Play samples")

    def _action(self, command: Command) -> QAction:
        action = QAction(command.title, self._window, checkable=command.checked is not None)
        keys = command.keys.split("; ") if isinstance(command.keys, str) else [command.keys]
        action.setShortcuts([QKeySequence(key) for key in keys if key])
        action.triggered.connect(partial(self._run, command))
        self._commands[command.name], self.actions[command.name] = command, action
        return action

    def _run(self, command: Command, *_: object) -> None:
        self._prepare()
        command.run()
        self.refresh()

    def _tool(self, name: str) -> QWidget:
        if name == "_":
            stretch = QWidget()
            stretch.setLayout(self.middle)
            stretch.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
            return stretch
        if name == "view":
            return self._view_button()
        (icon, help), action = BUTTONS[name], self.actions[name]
        title, keys = spelled(action)
        button = Button(icon, title, action.trigger, labelled=name not in UNLABELLED)
        button.setCheckable(action.isCheckable())
        button.setToolTip(tip(f"{help} ({keys})"))
        self.buttons[name] = button
        self.toolbar.labelled += [button] * (name not in UNLABELLED)
        return button

    def _view_button(self) -> Button:
        button = Button("theme", "Theme and text size")
        menu = QMenu(button)
        menu.addActions([it for name, it in self.actions.items() if name.startswith("theme_")])
        menu.addSeparator()
        menu.addActions([self.actions[name] for name in ("larger", "smaller", "usual")])
        button.setMenu(menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return button
