"""Work that would need too much memory is refused before any of it is done."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from engine.errors import InputError

MAX_BYTES = 4 * 10**9
"""For all the studies of one panel."""


class Need(NamedTuple):
    size: float
    """In bytes."""
    remedy: str
    """What there should be fewer of."""
    lasting: bool = True
    """Held as long as the study runs, and so beside those of the others, not just for one fit."""


def afford(studies: Iterable[Iterable[Need]]) -> float:
    """The share of their spare memory that one fit may take, which limits the fits at a time.

    Raises InputError if studies with these needs are too large to run together.
    """
    each = [list(needs) for needs in studies]
    passing = ([need for need in needs if not need.lasting] for needs in each)
    lasting = [need for needs in each for need in needs if need.lasting]
    one_fit = max(passing, key=total, default=[])
    if total(counted := lasting + one_fit) <= MAX_BYTES:
        return total(one_fit) / max(MAX_BYTES - total(lasting), 1)
    by_remedy = Counter[str]()
    for need in counted:
        by_remedy[need.remedy] += int(need.size)
    [(remedy, _)] = by_remedy.most_common(1)
    others = ", or fewer models" if max(map(total, each)) <= MAX_BYTES else ""
    raise InputError(
        f"This would need about {total(counted) / 1e9:,.1f} GB of memory, and the limit for a "
        f"panel is {MAX_BYTES / 1e9:g} GB. Use fewer {remedy}{others}."
    )


def total(needs: Iterable[Need]) -> float:
    return sum(need.size for need in needs)
