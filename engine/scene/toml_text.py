"""Plain values as TOML text, and back."""

import tomllib
from typing import Any

import tomli_w

_DEEPEST = 80
"""Enough for a layout in which every panel is split off the one before."""
_MOST_BITS = 1024
_TOO_DEEP = "it is nested too deeply"


def read_toml(text: str) -> dict[str, Any]:
    """Raises ValueError also for what is valid, but too deep or too large to be worked with."""
    try:
        raw = tomllib.loads(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    _check(raw, depth=0)
    return raw


def _check(value: Any, depth: int) -> None:
    if depth >= _DEEPEST:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, int) and value.bit_length() > _MOST_BITS:
        raise ValueError("a number is too large")
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            _check(member, depth + 1)


def table_text(table: dict[str, Any]) -> str:
    return tomli_w.dumps(_spelled(table), indent=2)


def array_entry_text(name: str, table: dict[str, Any]) -> str:
    """One `[[name]]` table. Given them all, the library would squeeze short ones into a list."""
    return f"[[{name}]]\n" + table_text({name: table}).removeprefix(f"[{name}]\n")


def layout_text(header: str, layout: dict[str, Any]) -> str:
    """A layout with a line for each key. The library would spread its tree over many tables."""
    return f"[{header}]\n" + "".join(f"{_pair(*pair)}\n" for pair in layout.items())


def _pair(key: str, value: Any) -> str:
    return table_text({key: 0}).removesuffix("0\n") + _inline(value)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_pair(*pair) for pair in value.items()) + " }"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return table_text({"value": value}).removeprefix("value = ").rstrip()


def _spelled(value: Any) -> Any:
    """TOML has no null, so None is spelled "none"."""
    if isinstance(value, dict):
        return {name: _spelled(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_spelled(member) for member in value]
    return "none" if value is None else value
