"""Everything in the menus and the toolbar, as rows of data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

from engine.scene.pinning import pin_toggled
from engine.sources import opening_scene
from gui.state.preferences import THEMES, USUAL_TEXT_SIZE

if TYPE_CHECKING:
    from gui.shell.window import MainWindow

Key = QKeySequence.StandardKey


@dataclass(frozen=True)
class Command:
    """Its functions are given the window. `icon` names a file in resources/icons."""

    name: str
    title: str
    run: Callable[["MainWindow"], object]
    keys: tuple[str | Key, ...] = ()
    icon: str = ""
    help: str = ""
    enabled: Callable[["MainWindow"], bool] | None = None
    checked: Callable[["MainWindow"], bool] | None = None


def _theme(name: str) -> Command:
    title = "&High contrast" if name == "contrast" else f"&{name.capitalize()}"
    return Command(
        f"theme_{name}", title, lambda w: w.preferences.set_theme(name),
        checked=lambda w: w.preferences.theme_name == name,
    )  # fmt: skip


# A string is a separator if empty, and otherwise the title of a menu that the window fills.
# fmt: off
MENUS: dict[str, list[Command | str]] = {
    "&File": [
        Command("new", "&New scene", lambda w: w.files.open_scene(opening_scene()), (Key.New,)),
        Command("open", "&Open…", lambda w: w.files.browse(), (Key.Open,)),
        "Open &recent",
        Command("table", "Open a &table…", lambda w: w.tables.browse(), ("Ctrl+T",)),
        "",
        Command("save", "&Save", lambda w: w.files.save(), (Key.Save,)),
        Command("save_as", "Save &as…", lambda w: w.files.save_as(), ("Ctrl+Shift+S",)),
        Command(
            "export", "&Export…", lambda w: w.export(), ("Ctrl+E",), "export",
            "Make a figure, a film, a table of numbers or a script",
        ),
        Command("script", "Export as s&cript…", lambda w: w.export(suffix=".py")),
        "",
        Command("quit", "&Quit", lambda w: w.close(), ("Ctrl+Q", "Ctrl+W")),
    ],
    "&Edit": [
        Command(
            "undo", "&Undo", lambda w: w.document.undo(), (Key.Undo,), "undo",
            enabled=lambda w: w.document.can_undo,
        ),
        Command(
            "redo", "&Redo", lambda w: w.document.redo(), ("Ctrl+Shift+Z", "Ctrl+Y"), "redo",
            enabled=lambda w: w.document.can_redo,
        ),
        "",
        Command("paste", "&Paste cells", lambda w: w.tables.paste(), (Key.Paste,)),
    ],
    "&Scene": [
        Command("data", "Choose &data…", lambda w: w.sidebar.data.choose(), ("Ctrl+D",)),
        Command("model", "Add &model…", lambda w: w.sidebar.models.choose(), ("Ctrl+Shift+M",)),
        Command(
            "panel", "&Add panel…", lambda w: w.choose_panel(), ("Ctrl+Shift+A",), "panel",
            "Look at the models in another way",
            enabled=lambda w: bool(w.board.panel_choices()),
        ),
        "",
        Command(
            "sample", "&New sample", lambda w: w.document.player.next_sample(), ("Ctrl+R",), "dice",
            "Draw everything afresh, with the next seed",
        ),
        Command(
            "samples", "P&lay samples", lambda w: w.document.player.toggle_samples(),
            ("Ctrl+Shift+R",), "play", "Draw one new sample after another, or stop playing",
            checked=lambda w: w.document.player.key is not None,
        ),
        Command(
            "pin", "&Pin", lambda w: w.document.edit(pin_toggled(w.document.scene)),
            ("Ctrl+P",), "pin",
            "Keep the present result as a ghost, to compare before and after",
            checked=lambda w: w.document.scene.pinned is not None,
        ),
        Command("stop", "&Stop or resume", lambda w: w.status.toggle(), ("Ctrl+.",)),
    ],
    "&Lesson": [
        Command(
            "lessons", "&Lessons…", lambda w: w.teaching.show_gallery(), ("Ctrl+L",), "lessons",
            "Open a ready-made lesson",
        ),
        Command(
            "present", "&Present", lambda w: w.teaching.presenter.toggle(), ("F5", "Shift+F5"),
            "present", "Fill the screen with the plots, sized for the back row",
            checked=lambda w: w.teaching.presenter.stage is not None,
        ),
        "",
        Command(
            "next_step", "&Next step", lambda w: w.teaching.walk.forward(), ("PgDown",),
            enabled=lambda w: bool(w.document.scene.steps),
        ),
        Command(
            "previous_step", "P&revious step", lambda w: w.teaching.walk.back(), ("PgUp",),
            enabled=lambda w: bool(w.document.scene.steps),
        ),
        "",
        Command(
            "add_step", "&Add this view as a step", lambda w: w.teaching.add_step(), ("Ctrl+K",)
        ),
        Command(
            "edit_steps", "&Edit steps", lambda w: w.teaching.toggle_editor(), ("Ctrl+Shift+K",),
            checked=lambda w: w.teaching.editing,
        ),
    ],
    "&View": [
        *map(_theme, THEMES),
        "",
        Command(
            "larger", "La&rger text", lambda w: w.preferences.step_text_size(1),
            ("Ctrl++", "Ctrl+="),
        ),
        Command(
            "smaller", "S&maller text", lambda w: w.preferences.step_text_size(-1), ("Ctrl+-",)
        ),
        Command(
            "usual", "&Usual text", lambda w: w.preferences.set_text_size(USUAL_TEXT_SIZE),
            ("Ctrl+0",),
        ),
        "",
        Command(
            "sidebar", "&Controls", lambda w: w.sidebar.setVisible(w.sidebar.isHidden()),
            ("Ctrl+B",), checked=lambda w: not w.sidebar.isHidden(),
        ),
        "&Panels",
        Command(
            "restore", "&All panels", lambda w: w.board.step_back(), ("Esc",),
            enabled=lambda w: not w.teaching.presenter.stage and bool(
                w.board.maximised or w.board.drawer
            ),
        ),
        Command(
            "automatic", "Arran&ge panels automatically",
            lambda w: w.document.edit({"layout": None, "maximised": ""}),
            enabled=lambda w: w.document.scene.layout is not None,
        ),
        Command("zoom", "Reset &zoom", lambda w: w.board.reset_zoom(), ("Alt+0",)),
    ],
    "&Help": [
        Command("keys", "&Keys and gestures", lambda w: w.show_help(), ("F1",)),
    ],
}
# fmt: on

TOOLBAR = (
    "lessons", "|", "sample", "samples", "pin", "|", "undo", "redo",
    " ", "panel", "export", "present", "|", "view",
)  # fmt: skip
"""Commands by name. "|" is a separator, " " the stretch, and "view" the theme and text size."""
UNLABELLED = ("samples", "undo", "redo")
