"""Dropping the points of a polyline that the eye cannot miss, so that it is quicker to paint."""

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import kernel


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
