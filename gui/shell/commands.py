"""Everything in the menus and the toolbar, as rows of data."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

from PySide6.QtGui import QKeySequence

from engine.scene.edits import pin_toggled
from engine.sources import opening_scene
from gui.board.board import Board
from gui.dialogs.tables import Tables
from gui.shell.files import Files
from gui.shell.status import Status
from gui.sidebar import Sidebar
from gui.state.document import Document
from gui.state.preferences import THEMES, USUAL_TEXT_SIZE, Preferences
from gui.teaching.teaching import Teaching

Key = QKeySequence.StandardKey


class Command(NamedTuple):
    """Several `keys` have "; " between them."""

    name: str
    title: str
    run: Callable[[], object]
    keys: str | Key = ""
    enabled: Callable[[], bool] | None = None
    checked: Callable[[], bool] | None = None

    def when(self, enabled: Callable[[], bool]) -> "Command":
        return self._replace(enabled=enabled)

    def ticked(self, checked: Callable[[], bool]) -> "Command":
        return self._replace(checked=checked)


Menu = list[Command | str]
"""A string is a separator if empty, and otherwise the title of a menu that the window fills."""


class Window(Protocol):
    """What the commands work on."""

    board: Board
    document: Document
    files: Files
    preferences: Preferences
    sidebar: Sidebar
    status: Status
    tables: Tables
    teaching: Teaching

    def choose_panel(self) -> None: ...
    def close(self) -> bool: ...
    def export(self, panel: str | None = None, suffix: str = ".pdf") -> None: ...
    def show_help(self) -> None: ...


def menus_of(window: Window) -> dict[str, Menu]:
    return {
        "&File": _file(window),
        "&Edit": _edit(window.document, window.tables),
        "&Scene": _scene(window),
        "&Lesson": _lesson(window.teaching),
        "&View": [*_looks(window.preferences), "", *_view(window)],
        "&Help": [Command("keys", "&Keys and gestures", window.show_help, "F1")],
    }


def _file(window: Window) -> Menu:
    files = window.files
    return [
        Command("new", "&New scene", lambda: files.open_scene(opening_scene()), Key.New),
        Command("open", "&Open…", files.browse, Key.Open),
        "Open &recent",
        Command("table", "Open a &table…", window.tables.browse, "Ctrl+T"),
        "",
        Command("save", "&Save", files.save, Key.Save),
        Command("save_as", "Save &as…", files.save_as, "Ctrl+Shift+S"),
        Command("export", "&Export…", window.export, "Ctrl+E"),
        Command("script", "Export as s&cript…", partial(window.export, suffix=".py")),
        "",
        Command("quit", "&Quit", window.close, "Ctrl+Q; Ctrl+W"),
    ]


def _edit(document: Document, tables: Tables) -> Menu:
    return [
        Command("undo", "&Undo", document.undo, Key.Undo, lambda: document.can_undo),
        Command("redo", "&Redo", document.redo, "Ctrl+Shift+Z; Ctrl+Y", lambda: document.can_redo),
        "",
        Command("paste", "&Paste cells", tables.paste, Key.Paste),
    ]


def _scene(window: Window) -> Menu:
    document, player = window.document, window.document.player
    play = Command("samples", "P&lay samples", player.toggle_samples, "Ctrl+Shift+R")
    pin = Command("pin", "&Pin", lambda: document.edit(pin_toggled(document.scene)), "Ctrl+P")
    return [
        Command("data", "Choose &data…", window.sidebar.data.choose, "Ctrl+D"),
        Command("model", "Add &model…", window.sidebar.models.choose, "Ctrl+Shift+M"),
        Command("panel", "&Add panel…", window.choose_panel, "Ctrl+Shift+A").when(
            lambda: bool(window.board.panel_choices())
        ),
        "",
        Command("sample", "&New sample", player.next_sample, "Ctrl+R"),
        play.ticked(lambda: player.key is not None),
        pin.ticked(lambda: document.scene.pinned is not None),
        Command("stop", "&Stop or resume", window.status.toggle, "Ctrl+."),
    ]


def _lesson(teaching: Teaching) -> Menu:
    walk, presenter = teaching.walk, teaching.presenter
    present = Command("present", "&Present", presenter.toggle, "F5; Shift+F5")
    edit = Command("edit_steps", "&Edit steps", teaching.toggle_editor, "Ctrl+Shift+K")
    return [
        Command("lessons", "&Lessons…", teaching.show_gallery, "Ctrl+L"),
        present.ticked(lambda: presenter.slideshow is not None),
        "",
        Command("next_step", "&Next step", walk.forward, "PgDown").when(lambda: walk.count > 0),
        Command("previous_step", "P&revious step", walk.back, "PgUp").when(lambda: walk.count > 0),
        "",
        Command("add_step", "&Add this view as a step", teaching.add_step, "Ctrl+K"),
        edit.ticked(lambda: teaching.editing),
    ]


def _looks(preferences: Preferences) -> Menu:
    def theme(name: str) -> Command:
        title = "&High contrast" if name == "contrast" else f"&{name.capitalize()}"
        command = Command(f"theme_{name}", title, partial(preferences.set_theme, name))
        return command.ticked(lambda: preferences.theme_name == name)

    step, resize = preferences.step_text_size, preferences.set_text_size
    return [
        *map(theme, THEMES),
        "",
        Command("larger", "La&rger text", partial(step, 1), "Ctrl++; Ctrl+="),
        Command("smaller", "S&maller text", partial(step, -1), "Ctrl+-"),
        Command("usual", "&Usual text", partial(resize, USUAL_TEXT_SIZE), "Ctrl+0"),
    ]


def _view(window: Window) -> Menu:
    board, document, sidebar = window.board, window.document, window.sidebar
    show = Command("sidebar", "&Controls", lambda: sidebar.setVisible(sidebar.isHidden()), "Ctrl+B")
    presenter = window.teaching.presenter
    arrange = partial(document.edit, {"layout": None, "maximised": ""})
    return [
        show.ticked(lambda: not sidebar.isHidden()),
        "&Panels",
        Command("restore", "&All panels and rows", board.step_back, "Esc").when(
            lambda: (
                bool(board.maximised or board.drawer or document.scene.selection)
                and not presenter.slideshow
            )
        ),
        Command("automatic", "Arran&ge panels automatically", arrange).when(
            lambda: document.scene.layout is not None
        ),
        Command(
            "letters",
            "&Letter the panels",
            lambda: document.edit({"lettered": not document.scene.lettered}),
        ).ticked(lambda: document.scene.lettered),
        Command("zoom", "Reset &zoom", board.reset_zoom, "Alt+0"),
    ]


TOOLBAR = "lessons | sample samples pin | undo redo _ panel export present | view"
"""Commands by name. "|" is a separator, "_" the stretch, and "view" the theme and text size."""
BUTTONS = {
    "lessons": ("lessons", "Open a ready-made lesson"),
    "sample": ("dice", "Draw everything afresh, with the next seed"),
    "samples": ("play", "Draw one new sample after another, or stop playing"),
    "pin": ("pin", "Keep the present result as a ghost, to compare before and after"),
    "undo": ("undo", "Undo"),
    "redo": ("redo", "Redo"),
    "panel": ("panel", "Look at the models in another way"),
    "export": ("export", "Make a figure, a film, a table of numbers or a script"),
    "present": ("present", "Fill the screen with the plots, sized for the back row"),
}
"""Each one's file in resources/icons, and its tooltip."""
UNLABELLED = ("samples", "undo", "redo")
