"""The signal of a typed formula."""

import functools

from engine.data.formula.domain import check_domain, explain
from engine.data.formula.parser import read_formula
from engine.data.generators.process import feature_names
from engine.data.generators.signal import Signal, check_range, normal_inputs, uniform_inputs
from engine.errors import InputError
from engine.scene.data.formula import FormulaData

_NORMAL_REACH = 6.0
"""A standard normal goes further about once in 500 million draws."""


def formula_signal(settings: FormulaData) -> Signal:
    formula = read_formula(settings.formula)
    features = settings.features or formula.features
    if features < formula.features:
        raise InputError(
            f"The formula uses x{formula.features}, but the number of features is {features}.",
            "data.features",
        )
    names = ["x1"] if features == 1 and formula.numbered else feature_names(features)
    if settings.inputs == "normal":
        advice = "Normal inputs can take any value: try uniform ones."
        check_domain(formula, -_NORMAL_REACH, _NORMAL_REACH, advice)
        inputs = normal_inputs(names)
    else:
        check_range(settings.low, settings.high, "data.high")
        advice = f"The inputs run from {settings.low:g} to {settings.high:g}."
        check_domain(formula, settings.low, settings.high, advice)
        inputs = uniform_inputs(names, settings.low, settings.high)
    return Signal(inputs, formula, explain=functools.partial(explain, formula, advice=advice))
