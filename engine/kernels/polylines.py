"""Placing polylines on a page, and thinning and cutting them so that they are quick to paint."""

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import kernel

_FAR = 1e5
"""Pixels beyond which positions are pulled in, since painters overflow."""


@kernel
def place_points(x: Floats, y: Floats, frame: Floats, out: Floats) -> None:
    """Fill `out` (points, 2) with places on the page. NaN stays NaN.

    `frame` (2, 4) holds, for x and for y, the two ends of the axis and then their two pixels.
    """
    for point in range(len(out)):
        for side in range(2):
            value = y[point] if side else x[point]
            share = (value - frame[side, 0]) / (frame[side, 1] - frame[side, 0])
            place = frame[side, 2] + share * (frame[side, 3] - frame[side, 2])
            out[point, side] = _FAR if place > _FAR else -_FAR if place < -_FAR else place


@kernel
def thin_polyline(xy: Floats, tolerance: float, out: Floats) -> int:
    """Copy to `out` the points of `xy` (points, 2) that matter, and count them.

    From each kept point, the line runs on for as long as one direction passes within `tolerance`
    of every point on the way. NaN fails every test, so gaps are kept.
    """
    kept = anchor = 0
    along_x = along_y = reach = least = most = 0.0
    for point in range(len(xy)):
        dx, dy = xy[point, 0] - xy[anchor, 0], xy[point, 1] - xy[anchor, 1]
        ahead, aside = dx * along_x + dy * along_y, dy * along_x - dx * along_y
        if point > 1 and ahead >= reach and least * ahead <= aside <= most * ahead:
            kept -= 1
        elif point:
            anchor = point - 1
            dx, dy = xy[point, 0] - xy[anchor, 0], xy[point, 1] - xy[anchor, 1]
            ahead, aside = np.sqrt(dx * dx + dy * dy), 0.0
            along_x, along_y, least, most = dx / ahead, dy / ahead, -1.0, 1.0
        reach = ahead
        least, most = (
            max(least, (aside - tolerance) / ahead),
            min(most, (aside + tolerance) / ahead),
        )
        out[kept, 0], out[kept, 1] = xy[point, 0], xy[point, 1]
        kept += 1
    return kept


@kernel
def cut_polyline(
    xy: Floats, within: Floats, on: float, off: float, overlap: float, out: Floats
) -> int:
    """Fill `out` (pieces, 4) with the ends of a line's inked pieces, and count all that there are.

    One pattern of `on` and `off` lengths runs through the whole line, whereas Qt would restart it
    in each segment. Pieces grow by `overlap` at both ends. Segments that end in NaN, or that lie
    wholly to one side of `within` (left, top, right, bottom), are left out.
    """
    count, phase = 0, 0.0
    for point in range(len(xy) - 1):
        x, y = xy[point, 0], xy[point, 1]
        dx, dy = xy[point + 1, 0] - x, xy[point + 1, 1] - y
        length = np.sqrt(dx * dx + dy * dy)
        beside = max(x, x + dx) < within[0] or min(x, x + dx) > within[2]
        beyond = max(y, y + dy) < within[1] or min(y, y + dy) > within[3]
        if beside or beyond or not length > 0:
            continue
        dash = -phase
        while dash < length:
            start, end = max(dash, 0.0), min(dash + on, length)
            if end > start:
                if count < len(out):
                    first, last = (start - overlap) / length, (end + overlap) / length
                    out[count, 0], out[count, 1] = x + first * dx, y + first * dy
                    out[count, 2], out[count, 3] = x + last * dx, y + last * dy
                count += 1
            dash += on + off
        phase = (phase + length) % (on + off)
    return count
