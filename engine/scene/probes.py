"""Probes: points that a panel asks about, which are dragged in the tubes or the mosaic."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator

from engine.scene.limits import MAX_ROWS
from engine.scene.panel_settings import PanelSettings
from engine.scene.settings import Number, setting


def _as_texts(given: Any) -> Any:
    entries = given if isinstance(given, list | tuple) else [given]
    return [str(entry) if isinstance(entry, int | float) else entry for entry in entries]


Place = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]
"""Entries such as "x1=2.5", "island=Dream" or "row 17". Bare values go to the features in order."""


def probe_place(label: str) -> Any:
    return setting(
        (),
        label,
        "Such as x1=2, x2=5 (the rest at their medians) or row 17. Drag it in the tubes or mosaic.",
    )


@dataclass(frozen=True)
class Probe:
    name: str
    """That of the `Place` setting which holds it."""
    letter: str
    """What it is marked with in the plots."""
    home: float = 0.5
    """Until it is placed, how far along the most telling feature it lies, from 0 to 1."""


class ProbedSettings(PanelSettings):
    """The settings of a panel that has probes."""

    def probes(self) -> tuple[Probe, ...]:
        """Those now in use."""
        raise NotImplementedError


class FollowingSettings(ProbedSettings):
    """Of a panel about one point: its `row`, the first selected row, or else its `probe`."""

    probe: Place = probe_place("Probe")
    row: int | None = Number(1, MAX_ROWS, slider=(1, 100), main=True).setting(
        None, "Row", "Follow this row of the data, counted from 1, instead of the probe."
    )

    def probes(self) -> tuple[Probe, ...]:
        return (Probe("probe", "P"),) if self.row is None else ()
