"""Turns what validation found into a sentence that names the key and the cause."""

import difflib
from collections.abc import Iterable

from pydantic import ValidationError

from engine.errors import InputError
from engine.scene.annotations import Annotation
from engine.scene.kinds import KINDS
from engine.scene.panels import PANELS
from engine.scene.scene import MAX_MODELS, Scene
from engine.scene.settings import SettingError, Settings
from engine.scene.step import Goal, Step

_NOT_A_GROUP = "must be a table of settings"
_MESSAGES = {
    "missing": "is missing",
    "dict_type": _NOT_A_GROUP,
    "model_type": _NOT_A_GROUP,
    "model_attributes_type": _NOT_A_GROUP,
    "tuple_type": "must be a list",
    "string_type": "must be text",
    "string_unicode": "must be UTF-8 text",
}


def suggestion(given: object, known: Iterable[str]) -> str:
    """The nearest known name as a question, or else all of them."""
    names = list(known)
    nearest = difflib.get_close_matches(str(given).lower()[:80], names, n=1)
    return f'Did you mean "{nearest[0]}"?' if nearest else f"Choose from {', '.join(names)}."


def explained(failure: ValidationError) -> InputError:
    """The first thing that is wrong with a scene."""
    error = failure.errors(include_url=False)[0]
    parts, group = _place([str(part) for part in error["loc"]])
    key, context = ".".join(parts), error.get("ctx", {})
    match error["type"]:
        case "value_error":
            cause = context["error"]
            key = ".".join([*parts, cause.name]) if isinstance(cause, SettingError) else key
            message = str(cause)
        case "union_tag_invalid" if parts == ["panels", context["tag"]]:
            message = f"is not a kind of panel, so it needs a kind. {suggestion(parts[-1], PANELS)}"
        case "extra_forbidden":
            owner = group.model_fields.get("kind")
            of_kind = f' of kind "{owner.default}"' if owner and not owner.is_required() else ""
            message = f"is not a setting{of_kind}. {suggestion(parts[-1], group.model_fields)}"
        case "union_tag_invalid":
            key, given = f"{key}.kind", context["tag"]
            message = f'cannot be "{given:.60}". {suggestion(given, KINDS[parts[0]])}'
        case "union_tag_not_found":
            key, message = f"{key}.kind", f"is missing. {suggestion('', KINDS[parts[0]])}"
        case "too_short" | "too_long" if key == "models":
            message = f"must list from 1 to {MAX_MODELS} models"
        case "too_long":
            message = f"must list at most {context['max_length']}"
        case other:
            message = _MESSAGES.get(other) or error["msg"].replace("Input should", "must")
    # Validators give either the rest of a sentence about the key, or a sentence of their own.
    joint = " " if message[:1].islower() else ": "
    ending = "" if message.endswith((".", "?")) else "."
    return InputError(f"{key:.120}{joint}{message}{ending}", key)


def _place(location: list[str]) -> tuple[list[str], type[Settings]]:
    """A location without pydantic's own labels, and the group of settings that it lies in."""
    match location:
        case ["data", kind, *rest]:
            return ["data", *rest[:1]], KINDS["data"][kind]
        case ["panels", panel, _, "annotations", *rest]:
            return ["panels", panel, "annotations", *rest[:2]], Annotation
        case ["models" | "panels" as group, member, kind, *rest]:
            return [group, member, *rest[:1]], KINDS[group][kind]
        case ["steps", _, "goals", _, _]:
            return location, Goal
        case ["steps", *_]:
            return location[:3], Step
    return location, Scene
