"""The signals of the textbook generators. Friedman's are those of Friedman (1991)."""

import numpy as np

from engine.arrays import Floats
from engine.data.generators.process import feature_names
from engine.data.generators.signal import Inputs, Signal, normal_inputs, uniform_inputs
from engine.scene.data import named


def friedman1(settings: named.Friedman1) -> Signal:
    def function(x: Floats) -> Floats:
        x1, x2, x3, x4, x5 = x.T[:5]
        return 10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5

    return Signal(uniform_inputs(feature_names(settings.features), 0, 1), function)


def friedman2(settings: named.Friedman2) -> Signal:
    return Signal(_circuit(), lambda x: np.hypot(_reactance(x), x[:, 0]), "impedance")


def friedman3(settings: named.Friedman3) -> Signal:
    return Signal(_circuit(), lambda x: np.arctan2(_reactance(x), x[:, 0]), "phase")


def _circuit() -> Inputs:
    names = ("resistance", "frequency", "inductance", "capacitance")
    return uniform_inputs(names, (0, 40 * np.pi, 0, 1), (100, 560 * np.pi, 1, 11))


def _reactance(x: Floats) -> Floats:
    _, frequency, inductance, capacitance = x.T
    # Only a view past the range can reach a divisor of zero.
    divisor = frequency * capacitance
    return frequency * inductance - 1 / np.where(divisor == 0, np.nan, divisor)


def steps(settings: named.Steps) -> Signal:
    def function(x: Floats) -> Floats:
        return np.clip(np.floor(x[:, 0] / 10 * (settings.steps + 1)), 0, settings.steps)

    return Signal(uniform_inputs(["x"], 0, 10), function)


def checkerboard(settings: named.Checkerboard) -> Signal:
    def function(x: Floats) -> Floats:
        # The far edges belong to the last squares, not to the first ones beyond the board.
        square = np.floor(x * settings.squares) - (x == 1)
        return 1 - 2 * (square.sum(axis=1) % 2)

    return Signal(uniform_inputs(feature_names(2), 0, 1), function, classes=("dark", "light"))


def dominant(settings: named.Dominant) -> Signal:
    return Signal(
        normal_inputs(feature_names(settings.features)),
        lambda x: settings.strength * x[:, 0] + x[:, 1:].sum(axis=1),
    )
