"""A scene's numbers in the shape that `forestscope report` prints."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.data.dataset import Dataset
from engine.runtime.findings import Findings
from engine.wording import THIS_MODEL


def report(dataset: Dataset, findings: Mapping[str, Findings]) -> dict[str, Any]:
    """The data, the notes, each panel's entry for each model, and any further studies' numbers."""
    notes = list(dataset.notes)
    panels, extras = {}, {}
    for name, found in findings.items():
        panels[name] = [dict(found[str(index)]) for index in found.models]
        notes += found.panel.dataset.notes
        further = [dict(entry) for entry in found["extras"]]
        names = found.panel.scene.model_names()
        for index, entry in zip(found.models, panels[name], strict=True):
            notes += [
                names[index] + note.removeprefix(THIS_MODEL)
                if note.startswith(THIS_MODEL)
                else note
                for note in entry.pop("notes", None) or ()
            ]
        for entry in further:
            notes += entry.pop("notes", None) or ()
        notes += [
            f"{found.panel.scene.panel_title(name)}: {problem}" for problem in found.problems()
        ]
        if further:
            extras[name] = further
    data = {
        "rows": dataset.rows,
        "task": dataset.task,
        "split": dataset.split,
        "features": {column.name: column.kind for column in dataset.columns},
    }
    whole = {"data": data, "notes": list(dict.fromkeys(notes)), "panels": panels}
    return _plain(whole | ({"extras": extras} if extras else {}))


def report_text(numbers: Any, indent: str = "") -> str:
    """JSON with a line for each key, and each array of numbers kept on one line."""
    inner = indent + "  "
    if isinstance(numbers, dict) and numbers:
        lines = [f"{json.dumps(key)}: {report_text(part, inner)}" for key, part in numbers.items()]
        opening, closing = "{}"
    elif isinstance(numbers, list) and numbers and isinstance(numbers[0], dict | list | str):
        lines = [report_text(part, inner) for part in numbers]
        opening, closing = "[]"
    else:
        return json.dumps(numbers, allow_nan=False)
    return f"{opening}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{closing}"


def _plain(value: Any) -> Any:
    """Arrays as lists, and None for whatever is not a finite number."""
    if type(value) is float:  # First, as a wide table has many thousands.
        return value if math.isfinite(value) else None
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
        return np.where(np.isfinite(value), value.astype(object), np.array(None)).tolist()
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(member) for member in value]
    return value
