"""Colouring a heatmap's cells from a table of 256 colours for each ramp, the last of them clear."""

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.kernels.compiler import brief_kernel, step
from engine.kernels.records import at

_CLEAR = 255


@brief_kernel
def colour_cells(
    values: Floats, low: float, high: float, table: NDArray[np.uint32], out: NDArray[np.uint32]
) -> None:
    """Colour `out` (rows from the top, columns) by `values` (rows from the bottom, columns, ramps).

    A cell takes the ramp of its largest value, at that value's place from `low` to `high`.
    """
    rows, columns, ramps = values.shape
    scale = _CLEAR / (high - low if high != low else 1.0)
    for row in range(rows):
        for column in range(columns):
            best, largest = 0, values[row, column, 0]
            for ramp in range(1, ramps):
                value = values[row, column, at(ramp)]
                if value > largest or np.isnan(value):
                    best, largest = ramp, value
            entry = (_CLEAR + 1) * best + _level((largest - low) * scale)
            out[at(rows - 1 - row), column] = table[at(entry)]


@brief_kernel
def paste_cells(
    cells: NDArray[np.uint32], box: Floats, clip: Floats, out: NDArray[np.uint32]
) -> None:
    """Stretch `cells` (rows, columns) over `box`, and copy the part within `clip` to `out`.

    Both are a left, top, right and bottom in the pixels of `out`. Each pixel takes the cell under
    its centre.
    """
    rows, columns = cells.shape
    left, top = int(max(box[0], clip[0], 0)), int(max(box[1], clip[1], 0))
    right, bottom = int(min(box[2], clip[2], out.shape[1])), int(min(box[3], clip[3], len(out)))
    across, down, above = columns / (box[2] - box[0]), rows / (box[3] - box[1]), -1
    for y in range(top, bottom):
        row = min(int((y + 0.5 - box[1]) * down), rows - 1)
        if row == above:
            for x in range(left, right):
                out[at(y), at(x)] = out[at(y - 1), at(x)]
        else:
            for x in range(left, right):
                column = min(int((x + 0.5 - box[0]) * across), columns - 1)
                out[at(y), at(x)] = cells[at(row), at(column)]
        above = row


@step
def _level(place: float) -> int:
    return _CLEAR if np.isnan(place) else int(min(max(place, 0.0), _CLEAR - 1.0))
