"""Polylines made quick to paint. Qt takes 50 ms over one wide, jagged line of 500 points."""

import numpy as np

from engine.arrays import Floats
from engine.figures.page.shapes import Box

_UNSEEN = 0.08
"""Pixels by which one round of thinning may move a line."""


def thinned(xy: Floats) -> Floats:
    """A polyline without the points that move it by less than the eye can see."""
    points = np.ascontiguousarray(xy).view(np.complex128).ravel()
    while len(points) > 60:
        before, after = points[1:-1:2] - points[:-2:2], points[2::2] - points[1:-1:2]
        turn = before.conj() * after
        needless = (np.abs(turn.imag) <= _UNSEEN * np.abs(before + after)) & (turn.real >= 0)
        kept = np.ones(len(points), bool)
        kept[1:-1:2] = ~needless
        count, points = len(points), points[kept]
        if len(points) > 0.8 * count:
            break
    return points.view(np.float64).reshape(-1, 2)


def segments(xy: Floats, within: Box | None) -> Floats:
    """(segments, 4): both ends of each piece of a polyline that has a length and may be seen."""
    starts, ends = xy[:-1], xy[1:]
    kept = np.abs(ends - starts).sum(axis=1) > 0
    if within:
        low, high = np.minimum(starts, ends), np.maximum(starts, ends)
        kept &= ((high >= within[:2]) & (low <= within[2:])).all(axis=1)
    return np.hstack([starts, ends])[kept]


def overlapping(pieces: Floats, by: float) -> Floats:
    """Segments lengthened at both ends, which closes the gaps at their corners."""
    step = pieces[:, 2:] - pieces[:, :2]
    step *= (by / np.hypot(*step.T))[:, None]
    return pieces + np.hstack([-step, step])


def dashed(pieces: Floats, on: float, off: float) -> Floats:
    """Segments cut to one pattern that runs through them all. Qt would restart it in each."""
    step = pieces[:, 2:] - pieces[:, :2]
    along = np.concatenate([[0], np.hypot(*step.T).cumsum()])
    dashes = np.arange(0, along[-1], on + off)
    cuts = np.sort(np.concatenate([along, dashes, np.minimum(dashes + on, along[-1])]))
    starts, ends = cuts[:-1], cuts[1:]
    inked = (ends > starts) & ((starts + ends) / 2 % (on + off) < on)
    starts, ends = starts[inked], ends[inked]
    owner = np.searchsorted(along, starts, side="right") - 1
    direction = step[owner] / np.diff(along)[owner, None]
    places = (
        pieces[owner, :2] + direction * (cut - along[owner])[:, None] for cut in (starts, ends)
    )
    return np.hstack(list(places))
