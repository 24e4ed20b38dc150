"""The failures that are explained to the user. Anything else is a bug."""

import re

_LONG_WORD = re.compile(r"(\S{100})\S{50,}(\S{100})")


class InputError(Exception):
    """Something the user typed or opened is wrong. `key` names the setting at fault, if any."""

    def __init__(self, message: str, key: str | None = None) -> None:
        # Messages quote what was given, which may be of any length and need not be text at all.
        text = message.encode(errors="backslashreplace").decode().replace("\0", "\\0")
        super().__init__(_LONG_WORD.sub(r"\1…\2", text))
        self.key = key


class NotApplicable(Exception):
    """The scene is fine, but a panel has nothing to show for it. Says why, and what to change."""


class TableNotFound(InputError):
    """The scene's table is not where it was, or is not the same one. The window asks for it."""
