"""The modifiers that suit any process: flipped labels and decoy columns."""

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Column, Rows
from engine.data.generators.process import Draws, Process, brier_noise
from engine.scene.data.generated import GeneratedData

COPY_BLUR = 0.02
"""How far a near copy strays, as a share of the original's range."""


class Modified:
    """Another process, with decoys after its columns and some of its labels changed."""

    def __init__(self, process: Process, settings: GeneratedData) -> None:
        self._process = process
        self._settings = settings
        self._flipped = settings.flipped if process.classes else 0.0
        self.columns = process.columns + self._decoy_columns()
        self.target = process.target
        self.classes = process.classes

    def draw(self, draws: Draws) -> Rows:
        rows = self._process.draw(draws)
        x, y = rows.x, rows.y
        if len(self.columns) > x.shape[1]:
            x = np.hstack([x, *self._decoys(x, draws)])
        if self._flipped:
            chance, choice = draws.uniform("flips", 2).T
            other = (y + 1 + np.floor(choice * (len(self.classes) - 1))) % len(self.classes)
            y = np.where(chance < self._flipped, other, y)
        return Rows(x, y)

    def mean(self, x: Floats) -> Floats:
        mean = self._process.mean(x[:, : len(self._process.columns)])
        if not self._flipped:
            return mean
        return (1 - self._flipped) * mean + self._flipped * (1 - mean) / (len(self.classes) - 1)

    def noise(self, x: Floats) -> Floats:
        return brier_noise(self.mean(x)) if self.classes else self._process.noise(x)

    def _decoy_columns(self) -> tuple[Column, ...]:
        settings, first = self._settings, self._process.columns[0]
        columns = [Column(f"noise {n + 1}", 0.0, 1.0, 0.5) for n in range(settings.noise_columns)]
        if settings.near_copy:
            margin = 2 * COPY_BLUR * (first.high - first.low)
            span = first.low - margin, first.high + margin
            columns.append(Column(f"copy of {first.name}", *span, first.typical))
        if settings.decoy_levels:
            levels = tuple(f"L{n + 1}" for n in range(settings.decoy_levels))
            columns.append(Column("decoy category", 0.0, len(levels) - 1, 0.0, "category", levels))
        return tuple(columns)

    def _decoys(self, x: Floats, draws: Draws) -> list[Floats]:
        settings, first = self._settings, self._process.columns[0]
        decoys = [draws.uniform("noise columns", settings.noise_columns)]
        if settings.near_copy:
            decoys.append(x[:, :1] + COPY_BLUR * (first.high - first.low) * draws.normal("copy"))
        if settings.decoy_levels:
            decoys.append(np.floor(settings.decoy_levels * draws.uniform("decoy category")))
        return decoys
