"""Users' text in a file that a spreadsheet may open."""

import re
from typing import Any

_STARTS_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")


def inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and _STARTS_FORMULA.match(cell) else cell
