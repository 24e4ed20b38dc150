"""Settings of data read from a table."""

from typing import ClassVar, Literal

from engine.scene.settings import Settings, TaskName, setting


class TableData(Settings):
    """A file of your own."""

    title: ClassVar[str] = "Table"
    kind: Literal["table"] = "table"
    path: str = setting("", "File", "The table's file, relative to the scene file.")
    target: str = setting("", "Target", "The column to predict.")
    task: TaskName | Literal["auto"] = setting("auto", "Task", "Predict a number or a class.")
    ignore: tuple[str, ...] = setting((), "Left out", "Columns that the models do not see.")
    holdout: float = setting(
        0.25, "Held out", "The share of rows kept back for testing.",
        low=0, high=0.9, slider=(0, 0.9), main=True,
    )  # fmt: skip
