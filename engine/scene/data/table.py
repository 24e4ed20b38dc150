"""Settings of data read from a table. Whatever is left at "auto" is guessed."""

import functools
from pathlib import Path, PureWindowsPath
from typing import ClassVar, Literal

from engine.scene.atomic import stamp_of, version_for, version_of
from engine.scene.settings import Number, Settings, Split, TaskName, setting

Auto = Literal["auto"]
Separator = Literal["comma", "semicolon", "tab", "bar", "space", "gaps"]
DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy", "ymd"]

_LAST_LINE = 10**8


@functools.lru_cache(maxsize=8)
def _file_hash(path: str, stamp: tuple[int, ...]) -> str:
    """A gigabyte takes seconds, so a file is hashed again only once it has changed."""
    return version_of(Path(path))


class TableData(Settings):
    """A file of your own."""

    title: ClassVar[str] = "Table"
    kind: Literal["table"] = "table"
    path: str = setting("", "File", "The table's file, relative to the scene file.")
    pasted: str = setting("", "Pasted cells", "The table itself, in place of a file.")
    bundled: Literal["iris", "wine", "breast_cancer", "diabetes"] | None = setting(
        None, "Bundled set", "One of scikit-learn's data sets, in place of a file."
    )
    sha256: str = setting("", "Hash", "What an exported figure knows of the table's content.")
    target: str = setting("", "Target", "The column to predict.")
    task: TaskName | Auto = setting("auto", "Task", "Predict a number or a class.")
    ignore: tuple[str, ...] = setting((), "Left out", "Columns that the models do not see.")
    keep: tuple[str, ...] = setting((), "Put back", "Columns to use even if they look useless.")
    holdout: float = Number(0, 0.9, slider=(0, 0.9), main=True).setting(
        0.25, "Held out", "The share of rows kept back for testing."
    )
    split: Split | Auto = setting(
        "auto", "Split", "Test on random rows, on whole groups of rows, or on the latest rows."
    )
    group: str = setting("", "Split by", "The column that groups the rows, or orders them in time.")
    sheet: str = setting("", "Sheet", "The workbook's sheet that holds the table.")
    encoding: str = setting("auto", "Encoding", "How the text is stored, such as utf-8 or cp1250.")
    separator: Separator | Auto = setting(
        "auto", "Separator", "What stands between columns; gaps are two or more spaces."
    )
    header: int | Auto = Number(0, 1000).setting(
        "auto", "Header line", "The line that names the columns, or 0 if none does."
    )
    first_line: int | Auto = Number(1, _LAST_LINE).setting(
        "auto", "First line", "The first line of data."
    )
    last_line: int | Auto = Number(1, _LAST_LINE).setting(
        "auto", "Last line", "The last line of data."
    )
    decimal: DecimalMark | Auto = setting(
        "auto", "Decimal mark", "Whether one and a half is 1.5 or 1,5."
    )
    date_order: DateOrder | Auto = setting(
        "auto", "Date order", "The order of day, month and year in dates such as 01/02/24."
    )
    missing: tuple[str, ...] | None = setting(
        None, "Missing markers", "What stands for a missing value, besides an empty cell."
    )
    numbers: tuple[str, ...] = setting((), "Numbers", "Columns to read as numbers.")
    categories: tuple[str, ...] = setting((), "Categories", "Columns to read as categories.")
    dates: tuple[str, ...] = setting((), "Dates", "Columns to read as dates.")
    verbatim: tuple[str, ...] = setting(
        (), "Verbatim", "Columns in which to look for no codes, flags or multiples; * for all."
    )

    @property
    def source_name(self) -> str:
        """What to call the table, with no folder in it."""
        if self.bundled:
            return self.bundled.replace("_", " ")
        # Windows paths split at both kinds of slash, whichever system saved the scene.
        return PureWindowsPath(self.path).name if self.path else "pasted cells"

    def content_hash(self) -> str:
        """The SHA-256 of the cells or the file as they are now; empty if there are neither."""
        cells = self.pasted.encode(errors="replace")
        return version_for(cells) if cells else _file_hash(self.path, stamp_of(Path(self.path)))

    def for_export(self) -> "TableData":
        """These settings as an exported figure may carry them: no rows and no folder."""
        name = self.source_name if self.path else ""
        sha256 = self.sha256 or self.content_hash()
        return self.model_copy(update={"path": name, "pasted": "", "sha256": sha256})
