"""Placing marks on a page, and thinning and cutting lines so that they are quick to paint."""

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import brief_kernel, step

_SEAM = 0.15
"""Pixels of overlap that hide the pale seam between two anti-aliased segments."""
_FAR = 1e5
"""Pixels beyond which positions are pulled in, since painters overflow."""


@brief_kernel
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


@brief_kernel
def snap_bars(corners: Floats, out: Floats) -> int:
    """Fill `out` (bars, 4) with the left, top, right and bottom of the bars that have an area, and
    count them. `corners` (2 × bars, 2) has one corner of each, and then the opposite ones.
    """
    count = 0
    for bar in range(len(out)):
        is_seen = True
        for side in range(2):
            one, other = corners[bar, side], corners[len(out) + bar, side]
            is_seen &= abs(other - one) > 0
            # Whole pixels make crisp edges, but would misstate the thickness of a thin bar.
            if abs(other - one) >= 3:
                one, other = np.rint(one), np.rint(other)
            out[count, side], out[count, side + 2] = min(one, other), max(one, other)
        count += is_seen
    return count


@brief_kernel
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


@brief_kernel
def cut_polyline(
    xy: Floats, within: Floats, on: float, off: float, width: float, out: Floats
) -> int:
    """Fill `out` (pieces, 4) with the ends of a line's inked pieces, and count all that there are.

    One pattern of `on` and `off` lengths runs through the whole line, whereas Qt would restart it
    in each segment. Pieces are lengthened to close the corners of a line of `width`, if any.
    Those that end in NaN, or lie beside `within` (left, top, right, bottom), are left out.
    """
    count, phase = 0, 0.0
    for point in range(len(xy) - 1):
        x, y = xy[point, 0], xy[point, 1]
        dx, dy = xy[point + 1, 0] - x, xy[point + 1, 1] - y
        length = np.sqrt(dx * dx + dy * dy)
        if not length > 0:
            continue
        dash, before, after = -phase, _overlap(xy, point, width), _overlap(xy, point + 1, width)
        while dash < length:
            start, end = max(dash, 0.0), min(dash + on, length)
            first, last = (start - before) / length, (end + after) / length
            x0, y0, x1, y1 = x + first * dx, y + first * dy, x + last * dx, y + last * dy
            beside = max(x0, x1) < within[0] or min(x0, x1) > within[2]
            beyond = max(y0, y1) < within[1] or min(y0, y1) > within[3]
            if end > start and not (beside or beyond):
                if count < len(out):
                    out[count, 0], out[count, 1], out[count, 2], out[count, 3] = x0, y0, x1, y1
                count += 1
            dash += on + off
        phase = (phase + length) % (on + off)
    return count


@step
def _overlap(xy: Floats, point: int, width: float) -> float:
    """How far two segments run on past the point that they share: a mitre, cut short if sharp."""
    if width == 0 or point == 0 or point == len(xy) - 1:
        return 0.0
    ax, ay = xy[point, 0] - xy[point - 1, 0], xy[point, 1] - xy[point - 1, 1]
    bx, by = xy[point + 1, 0] - xy[point, 0], xy[point + 1, 1] - xy[point, 1]
    if np.isnan(ax + ay + bx + by):
        return 0.0
    lengths = np.sqrt((ax * ax + ay * ay) * (bx * bx + by * by))
    half_turn_tangent = abs(ax * by - ay * bx) / (lengths + ax * bx + ay * by + 1e-9)
    return min(_SEAM + width / 2 * half_turn_tangent, 0.3 * width)
