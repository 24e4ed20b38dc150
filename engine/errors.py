"""The failures that are explained to the user. Anything else is a bug."""


class InputError(Exception):
    """Something the user typed or opened is wrong. `key` names the setting at fault, if any."""

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key


class NotApplicable(Exception):
    """The scene is fine, but a panel has nothing to show for it. Says why, and what to change."""


class TableNotFound(InputError):
    """The scene's table is not where it was, or is not the same one. The window asks for it."""
