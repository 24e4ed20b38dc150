"""The engine's messages name the keys of a scene file. The window says what its labels say."""

import re

from engine.scene.data import TableData


def in_table_terms(message: str) -> str:
    """A message about a table, with labels in place of the keys."""
    message = re.sub(r" \(data\.\w+[^)]*\)\.$", ".", message)
    message = re.sub(r"list it in data\.(\w+)", r"set its type to \1", message)
    message = re.sub(r'(data\.\w+) to "\w+" or "\w+"', r"\1", message)
    labels = {f"data.{name}": setting.label for name, setting in TableData.declared().items()}
    return re.sub(
        r"(?<= )data\.\w+",
        lambda key: f"the {labels[key[0]].lower()}" if key[0] in labels else key[0],
        message,
    )
