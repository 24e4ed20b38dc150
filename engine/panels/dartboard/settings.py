"""Settings of the dartboard panel."""

from typing import Literal

from engine.scene.panel_settings import class_choice, repeat_count
from engine.scene.probes import Place, Probe, ProbedSettings, probe_place


class DartboardSettings(ProbedSettings):
    """Each dart is one refit's errors at two probes: off centre is bias, scattered is variance."""

    heading = "Dartboard"
    kind: Literal["dartboard"] = "dartboard"
    repeats: int = repeat_count(200)
    probe_a: Place = probe_place("Probe A")
    probe_b: Place = probe_place("Probe B")
    shown_class: str = class_choice()

    def probes(self) -> tuple[Probe, ...]:
        return Probe("probe_a", "A", 0.2), Probe("probe_b", "B", 0.8)
