"""The scene file's format, and the one place where older files are brought up to date.

A scene holds only what differs from the defaults. So a change of default or of meaning needs an
upgrade here, which writes into an older scene what it used to take for granted.
"""

from typing import Any, Final

from engine.errors import InputError
from engine.scene import format_1

FORMAT: Final = 2

_UPGRADES = {1: format_1.upgraded}
"""What turns each format into the next. Format 2 only added keys, which format 1 may use too."""


def migrated(raw: dict[str, Any]) -> dict[str, Any]:
    """A scene's plain values in today's format. One that names no format is taken to be in it."""
    version = raw.get("format", FORMAT)
    if type(version) is not int or version < 1:
        raise InputError(f"format must be a whole number from 1 to {FORMAT}.", "format")
    if version > FORMAT:
        raise InputError(
            f"This scene is in format {version}, from a newer Forestscope. "
            f"This one reads formats up to {FORMAT}: update it to open the scene.",
            "format",
        )
    for older in range(version, FORMAT):
        raw = _UPGRADES[older](raw)
    return raw | {"format": FORMAT}
