"""Models that see a row only through its dot products: planes, SVMs and nearest neighbours.

A shuffle, or a step along a grid, moves those by one feature's terms alone. Whole copies of the
rows would take as many times longer as there are features.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.data.grid import Grid
from engine.learners.adapted.encoding import Encoder
from engine.learners.learner import spans
from engine.learners.shuffles import ShuffledAnswers, Shuffles

_CACHED_CELLS = 2**16
_WILD = 1e3
"""Standard deviations. Taking so large a term from a sum would leave mostly rounding error."""
_FEWEST_POINTS = 64
"""With fewer at a time, the vectors take longer to read than to multiply."""


class Products(NamedTuple):
    """One fitted model."""

    vectors: Floats  # (terms, vectors)
    finish: Callable[[Floats, Floats], Floats]
    """(points, outputs), from the points' products with the vectors, and with themselves."""
    cells: int = 0
    """What that needs for a point, if more than its products."""

    def blocks(self, points: int, copies: int = 1) -> list[slice]:
        size = max(_FEWEST_POINTS, _CACHED_CELLS // max(self.vectors.shape[1], self.cells, 1))
        return [slice(it.start, it.stop) for it in spans(points, max(1, size // copies))]

    def answers(self, z: Floats) -> Floats:
        parts = (z[some] for some in self.blocks(len(z)))
        return np.concatenate([self.finish(it @ self.vectors, (it**2).sum(axis=1)) for it in parts])

    def crossed(self, rows: Floats, cells: Floats, is_shown: Flags) -> Floats:
        """Each row with its shown terms replaced by each of the `cells` in turn."""
        held, vectors = np.where(is_shown, 0.0, rows), self.vectors[is_shown]
        products, norms, parts = held @ self.vectors, (held**2).sum(axis=1), []
        for some in self.blocks(len(rows) * len(cells)):
            row, cell = np.divmod(np.arange(some.start, some.stop), len(cells))
            shown = cells[cell]
            moved = products[row] + shown @ vectors
            parts.append(self.finish(moved, norms[row] + (shown**2).sum(axis=1)))
        return np.concatenate(parts)


def grid_products(sets: list[list[Products]], encode: Encoder, grid: Grid) -> Floats:
    """`Members.each`, where each term comes from one feature."""
    if grid.averages:
        return grid.mean_of(lambda some: grid_products(sets, encode, some))
    cells = encode.only(dict(zip(grid.features, np.meshgrid(*grid.ticks), strict=True)))
    is_shown = np.isin(encode.sources(), grid.features)
    each = zip(sets, encode(grid.rows[None]), cells, strict=True)
    return np.array([[it.crossed(z, at, is_shown) for it in members] for members, z, at in each])


def shuffled_products(
    members: Iterable[Products],
    encode: Encoder,
    classes: int,
    shuffles: Shuffles,
    unseen: Flags | None,
) -> ShuffledAnswers:
    """`Members.shuffled`, where each term comes from one feature."""
    z, sources, features = encode(shuffles.x), encode.sources(), np.arange(shuffles.x.shape[2])
    terms_of = [np.flatnonzero(sources == it) for it in features]
    unshuffled = np.zeros((z.shape[1], classes or 1))
    changes = np.zeros((len(features), len(z) - 1, *unshuffled.shape))
    for place, member in enumerate(members):
        scored = np.arange(z.shape[1]) if unseen is None else np.flatnonzero(unseen[place])
        for rows in (scored[some] for some in member.blocks(len(scored), len(z) - 1)):
            own, donors = z[0, rows], z[1:, rows]
            products, norms = own @ member.vectors, (own**2).sum(axis=1)
            moves, growths = donors - own, donors**2 - own**2
            unshuffled[rows] += (answers := member.finish(products, norms))
            wild = set(sources[abs(own).max(axis=0) > _WILD].tolist())
            for feature, (change, terms) in enumerate(zip(changes, terms_of, strict=True)):
                if feature in wild:
                    whole = np.where(sources == feature, donors, own)
                    moved, grown = whole @ member.vectors, (whole**2).sum(axis=2).ravel()
                else:
                    moved = products + np.dot(moves[..., terms], member.vectors[terms])
                    grown = (norms + growths[..., terms].sum(axis=2)).ravel()
                shuffled = member.finish(moved.reshape(len(grown), -1), grown)
                change[:, rows] += shuffled.reshape(-1, *answers.shape) - answers
    return ShuffledAnswers(unshuffled, features, changes)
