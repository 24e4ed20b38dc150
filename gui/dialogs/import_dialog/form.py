"""Every guess about a table, each in a control that overrules it."""

import re
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from engine.scene.data.table import TableData
from gui.controls.inputs import Combo, TextField
from gui.widgets import label, set_flag, tip

if TYPE_CHECKING:
    from engine.data.tables.preview import Preview

_OPTIONS = {
    "task": {"regression": "Regression", "classification": "Classification"},
    "split": {"random": "Random rows", "groups": "Whole groups", "time": "The latest rows"},
    "encoding": {
        "utf-8": "UTF-8",
        "utf-8-sig": "UTF-8 with a mark",
        "utf-16": "UTF-16",
        "cp1252": "Western (1252)",
        "cp1250": "Central European (1250)",
        "cp1251": "Cyrillic (1251)",
        "cp1253": "Greek (1253)",
        "cp1254": "Turkish (1254)",
        "cp1255": "Hebrew (1255)",
        "cp1256": "Arabic (1256)",
        "cp1257": "Baltic (1257)",
        "cp874": "Thai (874)",
        "cp932": "Japanese (Shift JIS)",
        "gb18030": "Chinese (GB 18030)",
        "big5": "Chinese (Big5)",
        "cp949": "Korean (949)",
        "mac-roman": "Mac Roman",
        "cp850": "DOS (850)",
    },
    "separator": {name: name.capitalize() for name in ("comma", "semicolon", "tab")}
    | {"bar": "Bar |", "space": "Space", "gaps": "Two or more spaces"},
    "decimal": {"point": "Point, 1.5", "comma": "Comma, 1,5"},
    "date_order": {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"},
}
_LINES = ("header", "first_line", "last_line")
_READING = ("sheet", "encoding", "separator", *_LINES, "decimal", "date_order", "missing")
_RARE = ("sheet", "group")
_RESETS = {"target": {"task": "auto"}, "split": {"group": ""}}
_TYPED = (*_LINES, "missing")


class GuessForm(QWidget):
    edited = Signal(object)
    """New values by the names of their settings."""

    def __init__(self) -> None:
        super().__init__()
        self.inputs: dict[str, Combo | TextField] = {}
        self._offered: dict[str, dict[str, str]] = {}
        self._layout = QFormLayout(self, verticalSpacing=6)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for heading, names in (
            ("WHAT TO PREDICT", ("target", "task")),
            ("WHAT TO TEST ON", ("split", "group")),
            ("HOW IT IS READ", _READING),
        ):
            title = label(heading, "heading")
            title.setContentsMargins(0, 14 if self.inputs else 0, 0, 0)
            self._layout.addRow(title)
            for name in names:
                self._add(name)

    def show_preview(self, preview: "Preview") -> None:
        settings, table, roles = preview.settings, preview.table, preview.roles
        found = dict(table.found) if table else {}
        if roles:
            found |= {"target": roles.target, "task": roles.task, "split": roles.dependence.split}
        if found.get("split", settings.split) not in ("random", "auto"):
            found["group"] = (roles.dependence.column or "The rows' order") if roles else None
        columns = {name: name for name in table.fields} if table else {}
        sheets = {name: name for name in table.sheets} if table else {}
        options = _OPTIONS | {"target": columns, "group": columns, "sheet": sheets}
        for name, widget in self.inputs.items():
            given = getattr(settings, name)
            is_guessed = given == _default(name)
            if isinstance(widget, Combo):
                value = None if is_guessed else found.get(name) or given
                guess = found.get(name) if is_guessed else None
                self._offer(widget, name, options[name], value, guess)
            elif not widget.isModified():
                widget.put("" if is_guessed else _written(given))
                widget.setPlaceholderText(_guess(_written(found[name]) if name in found else None))
            applies = name in found or not is_guessed or (table is None and name not in _RARE)
            self._layout.setRowVisible(widget, applies or name in ("target", "task", "split"))

    def blame(self, key: str | None) -> None:
        for name, widget in self.inputs.items():
            set_flag(widget, "wrong", key == f"data.{name}")

    def commit_typing(self) -> None:
        """Apply any text that has been typed but not entered."""
        for name in _TYPED:
            self._enter(name)

    def _add(self, name: str) -> None:
        setting = TableData.declared()[name]
        widget = self.inputs[name] = TextField() if name in _TYPED else Combo()
        if isinstance(widget, TextField):
            widget.editingFinished.connect(partial(self._enter, name))
        else:
            widget.activated.connect(partial(self._choose, name))
        widget.setToolTip(tip(setting.help))
        widget.setAccessibleName(setting.label)
        self._layout.addRow(label(setting.label), widget)

    def _offer(
        self, combo: Combo, name: str, options: dict[str, str], value: str | None, guess: str | None
    ) -> None:
        """The first item always leaves the choice to the guess."""
        options = options | ({value: value} if value and value not in options else {})
        if list(options) != list(self._offered.get(name, [None])):
            self._offered[name] = options
            combo.clear()
            combo.addItems(["", *options.values()])
        combo.setItemText(0, _guess(options.get(guess, guess) if guess else None))
        combo.setCurrentIndex(list(options).index(value) + 1 if value else 0)

    def _choose(self, name: str, index: int) -> None:
        value = list(self._offered[name])[index - 1] if index else _default(name)
        self.edited.emit({name: value} | _RESETS.get(name, {}))

    def _enter(self, name: str) -> None:
        field = self.inputs[name]
        if not isinstance(field, TextField) or not field.isModified():
            return
        field.setModified(False)
        text = field.text().strip()
        value: Any = text
        if name == "missing":
            value = [] if text == "nothing" else [m for m in re.split(r"\s*[,;]\s*", text) if m]
        self.edited.emit({name: value if text else _default(name)})


def _default(name: str) -> Any:
    return TableData.declared()[name].default


def _written(value: Any) -> str:
    return (", ".join(value) or "nothing") if isinstance(value, tuple) else str(value)


def _guess(text: str | None) -> str:
    return f"{text} (guessed)" if text else "Guess"
