"""The band that holds the middle share of a model's refits, and its spread around their mean."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.plotting.common import finite_range
from engine.plotting.marks import Axis, Band, Line, Mark, Plot
from engine.plotting.theme import Theme
from engine.wording import short


def middle_band(x: Floats, curves: Floats, share: float, colour: str, model: str) -> Band:
    # Sorting along the last axis is several times quicker than np.quantile.
    ranked = np.sort(curves.T.astype(np.float32 if len(curves) > 2000 else float, order="C"))
    outside = round((1.0 - share) / 2 * (len(curves) - 1))
    low, high = ranked[:, outside].astype(float), ranked[:, -1 - outside].astype(float)
    return Band(x, low, high, colour, 0.14, f"{model}, middle {share:.0%}")


def opaque(band: Band, layer: int, theme: Theme) -> list[Mark]:
    """On paper of its own, or two colours would mix to grey. Upper layers are deeper."""
    paper = replace(band, colour=theme.paper, opacity=1.0, label="")
    return [paper, replace(band, opacity=0.45 if layer else 0.25)]


def outline(band: Band, is_dotted: bool, name: str) -> list[Mark]:
    low = Line(band.x, band.low, band.colour, *((2.0, "dotted") if is_dotted else (1.5, "solid")))
    return [low, replace(low, y=band.high, name=name)]


def spread_plot(bands: list[tuple[str, Band, Floats]], x_axis: Axis, theme: Theme) -> Plot:
    """Each model's band less its mean fit. Along a steep curve, the eye misjudges widths."""
    fills, outlines, reach = list[Mark](), list[Mark](), 0.0
    for layer, (name, band, mean) in enumerate(bands):
        label = f"{band.label}, less the mean"
        band = replace(band, low=band.low - mean, high=band.high - mean, label=label)
        fills += opaque(band, layer, theme)
        width = short(float(np.mean(band.high - band.low)))
        outlines += outline(band, False, f"{name}: {width} wide")
        reach = max(reach, finite_range(abs(np.append(band.low, band.high)))[1])
    reach = 1.05 * reach or 1.0
    y_axis = Axis(-reach, reach, "fit − mean fit")
    return Plot(
        "spread", x_axis, y_axis, (*fills, *outlines), subtitle="straightened, with mean widths"
    )
