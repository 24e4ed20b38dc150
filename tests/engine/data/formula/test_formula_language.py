import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.formula.operations import FUNCTIONS
from engine.data.formula.parser import MAX_LENGTH, read_formula
from engine.data.load import load_dataset
from engine.errors import InputError
from engine.scene.data import FormulaData

X = np.random.default_rng(0).uniform(0.1, 10, (200, 50))
x, x2, x3 = X.T[:3]

MEANINGS = {
    "3sin(x)+x": 3 * np.sin(x) + x,
    "x^2": x**2,
    "SIN(X)": np.sin(x),
    "2πx": 2 * np.pi * x,
    "x²": x**2,
    "x⁻¹ + eˣ": 1 / x + np.exp(x),
    "y = 2 x1 x2": 2 * x * x2,
    "f(x₁, x₂) = x₁x₂ − x_3": x * x2 - x3,
    "3 sin(x1 + x2) + x1 - x2": 3 * np.sin(x + x2) + x - x2,
    "exp(-x²) + 1.5 exp(-(x-2)²)": np.exp(-(x**2)) + 1.5 * np.exp(-((x - 2) ** 2)),
    "sin(2x) + 2(x-0.5)³ - 0.5x": np.sin(2 * x) + 2 * (x - 0.5) ** 3 - 0.5 * x,
    "(x1 + ... + x50)/√50": X.sum(axis=1) / np.sqrt(50),
    "x1 + x2 + … + x9": X[:, :9].sum(axis=1),
    "x1² + x3² + ... + x9²": (X[:, :9:2] ** 2).sum(axis=1),
    "1x1 + ... + 4x4": X[:, :4] @ [1, 2, 3, 4],
    "x1x2 + ... + x4x5": (X[:, :4] * X[:, 1:5]).sum(axis=1),
    "x1 - x2 - ... - x5": x - X[:, 1:5].sum(axis=1),
    "x1 * ... * x20": X[:, :20].prod(axis=1),
    "max(x1, ..., x5) - min(x, 2)": X[:, :5].max(axis=1) - np.minimum(x, 2),
    "√2x": np.sqrt(2) * x,
    "-x^2": -(x**2),
    "2^-x": 2**-x,
    "2^3^2": 512 + 0 * x,
    "e^-x^2": np.exp(-(x**2)),
    "x - (x2 - x3) - -x": x - (x2 - x3) + x,
    "x/x2/x3*2": x / x2 / x3 * 2,
    "1/2x": x / 2,
    "1e-2x + 2ex": 0.01 * x + 2 * np.e * x,
    "(x+1)(x-1)": x**2 - 1,
    "xsinx": x * np.sin(x),
    "sin 2x cos x": np.sin(2 * x) * np.cos(x),
    "sin²(x) + cos^2 x": 1 + 0 * x,
    "sin(x)^2": np.sin(x) ** 2,
    "2|x - 5| + ||x2| - 3|": 2 * abs(x - 5) + abs(x2 - 3),
    "ln(x) + log10(x) + log(x, 2)": np.log(x) + np.log10(x) + np.log2(x),
    "np.sin(x) × 2 ÷ [1 + x]": np.sin(x) * 2 / (1 + x),
    "x % 3 + x mod 2 + x // 4": x % 3 + x % 2 + x // 4,
    "(x > 5) - (x2 ≤ 5)": 1.0 * (x > 5) - (x2 <= 5),
    "2 < x < 5": 1.0 * ((x > 2) & (x < 5)),
    "x > 2 and not x2 > 5 or x3 < 1": 1.0 * ((x > 2) & (x2 <= 5) | (x3 < 1)),
    "1 if x < 3 else 2 if x < 6 else 3": 1 + (x >= 3) + (x >= 6),
    "if x > 5 then 1 else -x": np.where(x > 5, 1, -x),
    "if(x > 5, 1, -x)": np.where(x > 5, 1, -x),
    "if(x > 5, 1, 0) + (if x2 > 5 then 2 else 0)": (x > 5) + 2 * (x2 > 5),
    "√(x - 5) if x > 5 else 0": np.sqrt(np.maximum(x - 5, 0)),
    "x > 5 and log(x - 5) > 0": 1.0 * (x > 6),
    "0": 0 * x,
}


def run_source(formula):
    with np.errstate(all="ignore"):
        return eval(formula.source("X"), {"np": np, "X": X})


@pytest.mark.parametrize("text", MEANINGS)
def test_formulas_and_their_numpy_source_mean_what_a_person_means(text):
    formula = read_formula(text)
    np.testing.assert_allclose(formula(X), MEANINGS[text], atol=1e-12, strict=False)
    np.testing.assert_allclose(run_source(formula), MEANINGS[text], atol=1e-12)
    assert run_source(formula).shape == (len(X),)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_agrees_with_its_source(name):
    arguments = ["x1/10", "x2", "x3"][: FUNCTIONS[name].arguments]
    formula = read_formula(f"2^{name}({', '.join(arguments)})^2")
    np.testing.assert_allclose(run_source(formula), formula.root.evaluate(X))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("log(x-5)", '"log(x-5)" at character 1 is undefined where x = 0: a logarithm'),
        ("x + 1/0", '"1/0" at character 5 is undefined: it divides by zero'),
        ("9**9**9", "at character 1 is too large"),
        ("1e999", "too large"),
        ("exp(exp(x))", "too large where x ="),
        ("sqrt(x1 - x2)", "a square root needs"),
        ("(x - 5)^0.5", "no fractional power"),
        ("x^-1", "divides by zero"),
        ("log(x - 5) > 0", "a logarithm needs"),
        ("log(x-7) if x < 3 else log(x-4)", '"log(x-7)"'),
        ("log(x-4) if x > 3 else 0", "where x = 3.5"),
        ("1/(x - 3.3)^2 + x^5", "runs off to infinity where x = 3.3."),
        ("1/(x1 - x2 + 0.123)", "runs off to infinity"),
        ("tan(x)", "runs off to infinity"),
        ("sin(", 'Nothing closes the "(" at character 4'),
        ("x)", 'Unexpected ")" at character 2'),
        ("x +", 'must follow "+" at character 3'),
        ("foo(x)", 'Unknown function "foo" at character 1'),
        ("2sqr(x)", 'Unknown function "sqr" at character 2. Did you mean "sqrt"'),
        ("x + y", 'Unknown name "y" at character 5'),
        ('__import__("os")', 'Unknown function "__import__" at character 1'),
        ("x.real", 'Unexpected "." at character 2'),
        ("0,5x", "Decimals take a point"),
        ("2 3", 'Unexpected "3" at character 3'),
        ("sin(x, 2)", '"sin" takes one value, not 2'),
        ("x0", "No such feature"),
        ("x/2π", "Add brackets"),
        ("e^2x", "Add brackets"),
        ("sin^-1(x)", "asin"),
        ("(x1>1) | (x2>1) | (x3>1)", 'Write "or"'),
        ("1 if x > 2", 'Expected "else"'),
        ("x1 + ... + sin(x5)", "Cannot tell what the dots"),
        ("x1 - x2 + ... - x10", "Cannot tell what the dots"),
        ("x1 + x3 + ... + x8", "Cannot tell what the dots"),
        ("x1 + x2 + x4 + ... + x16", "Cannot tell what the dots"),
        ("x + x^2 + ... + x^5/5", "Cannot tell what the dots"),
        ("x1 + ...", "a term on each side"),
        ("1 + ... + 1e15", "too many terms"),
        (" ", "empty"),
        ("y =", "empty"),
        ("(" * 500 + "x" + ")" * 500, "nested"),
        ("-" * 500 + "x", "nested"),
        ("x" + "/2" * 500, "nested"),
        ("x+" * MAX_LENGTH, "longer than the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_mistakes_are_named_and_placed(text, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        load_dataset(FormulaData(formula=text), 0)
    assert caught.value.key == "data.formula"


@pytest.mark.parametrize(
    "text",
    [
        "1/(1 + x)",
        "1/(1 + exp(-200(x - 5)))",
        "1/(0.001 + (x - 3.3)²)",
        "√x",
        "x^x",
        "1/(x - 5) if |x - 5| > 1 else 0",
        "1/(floor(x) - 2.5)",
        "tan(x/10)",
        "log(x + 1e-6)",
        "sin(x - 3.3)/(x - 3.3)",
        "x1/(x2 + 1)",
        "sin(1/(x + 0.01))",
        "1/exp(-x)",
        "x1 + ... + x5000",
    ],
)
def test_steep_but_bounded_formulas_are_accepted(text):
    assert np.isfinite(load_dataset(FormulaData(formula=text), 0).train.y).all()


def test_normal_inputs_must_suit_the_formula_beyond_the_view():
    with pytest.raises(InputError, match="Normal inputs"):
        load_dataset(FormulaData(formula="√(x + 4)", inputs="normal"), 0)


def test_a_gap_too_narrow_for_the_search_is_still_never_a_target():
    data = FormulaData(formula="√(|x - 3.14159| - 1e-4)", samples=500_000)
    with pytest.raises(InputError, match=r"undefined where x = 3\.141"):
        _ = load_dataset(data, 0).train


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_the_truth_is_nan_past_the_range_without_warnings(task):
    truth = load_dataset(FormulaData(formula="log(x)", low=1, task=task), 0).truth
    mean = truth.mean(np.array([[-1.0], [0.0], [2.0]]))
    assert np.isnan(mean[:2]).all() and np.isfinite(mean[2]).all()


WORDS = "x x1 x2 x9 0 1 2.5 1e308 1e999 pi e // == ... if then else and or not y= ſin"
PIECES = [*WORDS.split(), *"+-*/%^(()),|√²⁻<. İ", *FUNCTIONS]
WELL_FORMED = st.recursive(
    st.sampled_from(["x1", "x2", "0", "2", "0.5", "pi", "1e30"]),
    lambda inner: st.one_of(
        st.builds("({}){}({})".format, inner, st.sampled_from([*"+-*/^%<", " or ", ""]), inner),
        st.builds("{}({})".format, st.sampled_from(["sin", "log", "tan", "exp", "√", "-"]), inner),
    ),
)


@settings(max_examples=600)
@given(st.text(max_size=12) | st.lists(st.sampled_from(PIECES)).map("".join) | WELL_FORMED)
def test_any_text_gives_finite_targets_or_a_message(text):
    try:
        targets = load_dataset(FormulaData(formula=text, samples=50), 0).train.y
    except InputError as error:
        assert error.key == "data.formula"
    else:
        assert np.isfinite(targets).all()
        compile(read_formula(text).source(), "formula", "eval")
