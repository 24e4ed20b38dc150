"""Changes to a layout: moving, adding, removing and resizing its panels."""

from collections.abc import Collection, Mapping
from typing import Literal

from engine.scene.layout import Node, Path, Split, names_in, panel_cells, split_of

Side = Literal["left", "right", "top", "bottom"]

_USUAL_ROOM = (1.2, 1)
"""A screen's shape, in units of the shape that suits a panel."""
_OPPOSITE: dict[Side, Side] = {"left": "right", "right": "left", "top": "bottom", "bottom": "top"}


def fitted(layout: Split, names: Collection[str]) -> Split | None:
    """The layout of just these panels. A new one takes half of the largest."""
    listed = names_in(layout)
    node = _replaced(layout, {name: None for name in listed if name not in names})
    for name in (name for name in names if name not in listed):
        if not isinstance(node, Split):
            break
        cells = panel_cells(node, *_USUAL_ROOM)
        host = max(reversed(cells), key=lambda it: round(cells[it].width * cells[it].height, 3))
        is_wide = cells[host].width > cells[host].height
        node = beside(node, name, host, "right" if is_wide else "bottom")
    return node if isinstance(node, Split) else None


def beside(node: Node, name: str, host: str | None, side: Side) -> Node:
    """The layout with a panel put on one side of another, or with no `host` of them all.

    Where it joins the host's own row or column, it is as large as the host and the rest give way.
    """
    if name in names_in(node):
        rest = _replaced(node, {name: None})
        return node if rest is None or name == host else beside(rest, name, host, side)
    across, after = side in ("left", "right"), side in ("right", "bottom")
    if isinstance(node, Split) and bool(node.across) == across and host in (None, *node.parts):
        sized = list(zip(node.parts, node.shares, strict=True))
        place = node.parts.index(host) if host else after * (len(sized) - 1)
        sized.insert(place + after, (name, sized[place][1] if host else 1 / len(sized)))
    elif host in (None, node):
        sized = [(node, 1), (name, 1)] if after else [(name, 1), (node, 1)]
    elif isinstance(node, Split):
        across, parts = bool(node.across), (beside(it, name, host, side) for it in node.parts)
        sized = list(zip(parts, node.shares, strict=True))
    else:
        return node
    return split_of(across, sized) or node


def swapped(node: Node, one: str, other: str) -> Node:
    return _replaced(node, {one: other, other: one}) or node


def nudged(node: Node, name: str, side: Side) -> Node:
    """A panel swapped with its neighbour on one side. With none there, it takes that whole edge."""
    cells = panel_cells(node, 1, 1)
    own = cells[name]

    def contact(other: str) -> float:
        cell = cells[other]
        if abs(getattr(cell, _OPPOSITE[side]) - getattr(own, side)) > 1e-9:
            return 0
        if side in ("left", "right"):
            return min(cell.bottom, own.bottom) - max(cell.top, own.top)
        return min(cell.right, own.right) - max(cell.left, own.left)

    neighbour = max(cells, key=contact)
    if contact(neighbour) > 1e-9:
        return swapped(node, name, neighbour)
    spans = own.height if side in ("left", "right") else own.width
    return node if spans > 1 - 1e-9 else beside(node, name, None, side)


def resized(node: Node, path: Path, share: float) -> Node:
    """The part at `path` given this share of the room that it and the part before it have."""
    assert isinstance(node, Split)
    parts, shares, place = list(node.parts), node.shares, path[0]
    if len(path) > 1:
        parts[place] = resized(parts[place], path[1:], share)
    else:
        both = shares[place - 1] + shares[place]
        shares[place - 1 : place + 1] = both * (1 - share), both * share
    return _like(node, parts, shares) or node


def _replaced(node: Node, names: Mapping[str, str | None]) -> "Node | None":
    """With panels renamed or removed. Other splits keep their sizes as they were typed."""
    if isinstance(node, str):
        return names.get(node, node)
    parts = [_replaced(part, names) for part in node.parts]
    if all(new is old for new, old in zip(parts, node.parts, strict=True)):
        return node
    return split_of(bool(node.across), list(zip(parts, node.shares, strict=True)))


def _like(split: Split, parts: list[Node], shares: list[float]) -> Split:
    """A split that runs the same way. Inner splits stay apart, so that paths hold during a drag."""
    sized = split_of(True, [(str(place), share) for place, share in enumerate(shares)])
    sizes = sized.sizes if isinstance(sized, Split) else ()
    return Split.model_validate({"across" if split.across else "down": parts, "sizes": sizes})
