"""Polylines made quick to paint. Qt takes 50 ms over one wide, jagged line of 500 points."""

import numpy as np

from engine.arrays import Floats, writable
from engine.plotting.page.shapes import Box

_UNSEEN = 0.15
"""Pixels by which thinning may move a line."""


def thinned(xy: Floats) -> Floats:
    """A polyline without the points that move it by less than the eye can see."""
    from engine.kernels.thinning import thin_polyline  # Importing numba would delay the window.

    kept = np.empty(xy.shape)
    return kept[: thin_polyline(writable(xy), _UNSEEN, kept)]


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
