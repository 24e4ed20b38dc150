"""The part of an exported script that makes X_train, y_train, X_test and y_test.

Users' text goes in only through repr, and a formula only as the tree that it was read into.
The generators are restated as short formulas that need no Forestscope. A test runs each script and
compares its rows with the generator's.
"""

import textwrap

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset, Rows
from engine.data.formula.parser import read_formula
from engine.data.generators.modified import COPY_BLUR
from engine.data.generators.signal import OUTLIER_SIZE
from engine.data.painting.text import read_heights
from engine.scene.data import FormulaData, SketchData
from engine.scene.data.generated import GeneratedData, SignalData

_RANDOM = '''\
def random_bits(key, index):
    """SplitMix64. Drawing as Forestscope does gives the very rows that it shows."""
    bits = key + (np.array(index, np.uint64, ndmin=1) + 1) * 0x9E3779B97F4A7C15
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    return bits ^ bits >> 31


def draw(purpose, rows, columns=1, normal=False):
    """(rows, columns) of numbers that are uniform on 0..1, or standard normal."""
    key = zlib.crc32(purpose.encode())
    for index in SEED, 0, np.arange(rows)[:, None], np.arange(columns):
        key = random_bits(key, index)
    u, v = (((bits >> 12) + 0.5) / 2**52 for bits in (key, random_bits(key, 0)))
    return np.sqrt(-2 * np.log(u)) * np.cos(2 * np.pi * v) if normal else u
'''

_CIRCUIT = "reactance = X[:, 1] * X[:, 2] - 1 / (X[:, 1] * X[:, 3])\n"

# Each is filled in from the generator's settings, `s`.
_SIGNALS = {
    "step": "signal = np.floor(X[:, 0] / 10 * ({s.steps} + 1))",
    "checkerboard": "signal = 1 - 2 * (np.floor({s.squares} * X).sum(axis=1) % 2)",
    "friedman1": """\
x1, x2, x3, x4, x5 = X.T[:5]
signal = 10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + 5 * x5""",
    "friedman2": _CIRCUIT + "signal = np.hypot(reactance, X[:, 0])",
    "friedman3": _CIRCUIT + "signal = np.arctan2(reactance, X[:, 0])",
    "dominant": "signal = {s.strength} * X[:, 0] + X[:, 1:].sum(axis=1)",
    "holiday": """\
days, budget = 2 + np.floor(13 * U[:, 0]), 200 + 50 * np.floor(37 * U[:, 1])
forecast, (family, adventurous) = np.digitize(U[:, 2], [0.3, 0.7]), U.T[3:] > 0.55
X = np.column_stack([days, budget, forecast, family, adventurous])
signal = {s.weather} * (forecast - 1) + (days - 8) / 5 + np.tanh((budget - 900) / 400)
signal += 0.8 * family - 1.6 * adventurous * (1 - family)""",
    "taxi": """\
length, east, north = np.clip(ndtri(U.T[:3]), -3, 3)
distance, start = np.clip(3 * np.exp(0.6 * length), 0.5, 18), 3 * (east + 1j * north)
end = (start + distance / 1.3 * np.exp(2j * np.pi * U[:, 4])).round(3)
distance, hour, start = distance.round(2), (24 * U[:, 3]).round(2), start.round(3)
passengers = 1 + np.digitize(U[:, 5], [0.6, 0.8, 0.88, 0.93, 0.97])
day = np.digitize(U[:, 6], [0.13, 0.26, 0.4, 0.55, 0.72, 0.88])
weather, payment = np.digitize(U[:, 7], [0.7, 0.95]), np.digitize(U[:, 8], [0.5, 0.7])
places = start.real, start.imag, end.real, end.imag
X = np.column_stack([distance, hour, *places, passengers, day, weather, payment])
peak = np.exp(-(((hour - 8.5) / 1.5) ** 2)) + np.exp(-(((hour - 17.5) / 2) ** 2))
signal = 4 + {s.rate} * distance * (1 + {s.rush} * peak * (day < 5) + 0.1 * weather)
signal += 2 * ((hour < 5) | (hour >= 22)) + 2.5 * (abs(end) < 2.5) + 3 * (passengers > 4)""",
}
_OWN_INPUTS = {"holiday": 5, "taxi": 9}
"""Generators that shape their inputs themselves, from this many uniform numbers `U`."""

_CURVES = {
    "moons": "y * (1 + 0.5j) + (1 - 2 * y) * (np.exp(1j * np.pi * along) + 0.5j * {s.gap})",
    "circles": "np.where(y, {s.radius}, 1) * np.exp(2j * np.pi * along)",
    "spirals": "(0.15 + 0.85 * along) * np.exp(2j * np.pi * ({s.turns} * along + y / {k}))",
    "blobs": "np.sqrt(0.75) / np.sin(np.pi / {k}) * np.exp(2j * np.pi * (y / {k} + 1 / 8))",
}


def generated_source(settings: GeneratedData, dataset: Dataset, seed: int) -> str:
    if isinstance(settings, SignalData):
        lines = _inputs(settings, dataset) + _signal(settings) + _noisy(settings, dataset)
    else:
        lines = _shapes(settings, dataset)
    body = "\n".join([*lines, *_modifiers(settings, dataset), "return X, y"])
    return (
        f"SEED = {seed}\n\n\n{_RANDOM}\n\n"
        f"def sample(name, n):\n{textwrap.indent(body, '    ')}\n\n\n"
        f'X_train, y_train = sample("training", {dataset.rows})\n'
        f'X_test, y_test = sample("test", {len(dataset.test.y)})'
    )


def painted_source(dataset: Dataset) -> str:
    def points(rows: Rows) -> str:
        return _array(np.column_stack([rows.x, rows.y]).ravel())

    width = len(dataset.columns) + 1
    target = ".astype(int)" if dataset.classes else ""
    return (
        "# For each point in turn: its features, then its target.\n"
        f"train = {points(dataset.train)}.reshape(-1, {width})\n"
        f"test = {points(dataset.test)}.reshape(-1, {width})\n"
        f"X_train, y_train = train[:, :-1], train[:, -1]{target}\n"
        f"X_test, y_test = test[:, :-1], test[:, -1]{target}"
    )


def _array(values: Floats) -> str:
    text = ", ".join(map(repr, values.tolist()))
    if len(text) <= 60:
        return f"np.array([{text}])"
    return f"np.array([\n{textwrap.indent(textwrap.fill(text, 88), '    ')}\n])"


def _draw(purpose: str, columns: int = 1, normal: bool = False) -> str:
    details = (f", {columns}" if columns > 1 else "") + (", normal=True" if normal else "")
    return f'draw(f"{{name}} {purpose}", n{details})'


def _inputs(settings: SignalData, dataset: Dataset) -> list[str]:
    decoys = settings.noise_columns + settings.near_copy + bool(settings.decoy_levels)
    columns = dataset.columns[: len(dataset.columns) - decoys]
    normal = settings.kind == "dominant" or getattr(settings, "inputs", "") == "normal"
    lines = []
    numbers = _draw("inputs", _OWN_INPUTS.get(settings.kind, len(columns)), normal)
    if rho := settings.correlation:
        copula = f"2 * np.sin(np.pi * {rho} / 6)  # Gaussian copula."
        lines = [
            f"rho = {rho if normal else copula}",
            f"own = {numbers if normal else f'ndtri({numbers})'}",
            f"shared = {_draw('shared inputs', normal=True)}",
        ]
        mixed = "np.sqrt(rho) * shared + np.sqrt(1 - rho) * own"
        numbers = mixed if normal else f"ndtr({mixed})"
    if normal or settings.kind in _OWN_INPUTS:
        return [*lines, f"{'X' if normal else 'U'} = {numbers}"]
    ends = np.array([(column.low, column.high) for column in columns]).T
    low, high = (repr(float(end[0])) if np.ptp(end) == 0 else _array(end) for end in ends)
    return [*lines, f"low, high = {low}, {high}", f"X = low + (high - low) * {numbers}"]


def _signal(settings: SignalData) -> list[str]:
    if isinstance(settings, FormulaData):
        return [f"signal = {read_formula(settings.formula).source()}"]
    if isinstance(settings, SketchData):
        return [
            f"heights = {_array(read_heights(settings))}",
            "signal = np.interp(X[:, 0], np.linspace(low, high, len(heights)), heights)",
        ]
    return [_SIGNALS[settings.kind].format(s=settings)]


def _noisy(settings: SignalData, dataset: Dataset) -> list[str]:
    lines = [f"noise = {settings.noise} * {_draw('noise', normal=True)}[:, 0]"]
    if settings.noise_growth:
        first = dataset.columns[0]
        along = f"np.interp(X[:, 0], [{first.low}, {first.high}], [-1, 1])"
        lines.append(f"noise *= 1 + {settings.noise_growth} * {along}")
    if settings.outliers:
        lines.append(f"noise[{_draw('outliers')}[:, 0] < {settings.outliers}] *= {OUTLIER_SIZE}")
    if not dataset.classes:
        return [*lines, "y = signal + noise"]
    return [*lines, f"y = (signal + noise > {dataset.threshold}).astype(int)"]


def _shapes(settings: GeneratedData, dataset: Dataset) -> list[str]:
    count, noise = len(dataset.classes), settings.model_dump()["noise"]
    labels = f"({count} * choice).astype(int)"
    if share := settings.class_share:
        labels = f"np.digitize(choice, (1 - {share}) * np.arange(1, {count}) / {count - 1})"
    return [
        f"choice, along = {_draw('places', 2)}.T",
        f"y = {labels}",
        f"place = {_CURVES[settings.kind].format(s=settings, k=count)}",
        "X = np.column_stack([place.real, place.imag])",
        f"X += {noise} * {_draw('scatter', 2, normal=True)}",
    ]


def _modifiers(settings: GeneratedData, dataset: Dataset) -> list[str]:
    first, count = dataset.columns[0], len(dataset.classes)
    decoys = []
    if settings.noise_columns:
        decoys.append(_draw("noise columns", settings.noise_columns))
    if settings.near_copy:
        blur = COPY_BLUR * (first.high - first.low)
        decoys.append(f"X[:, :1] + {blur} * {_draw('copy', normal=True)}")
    if settings.decoy_levels:
        decoys.append(f"np.floor({settings.decoy_levels} * {_draw('decoy category')})")
    lines = [f"X = np.hstack([X, {decoy}])" for decoy in decoys]
    if settings.flipped and count:
        lines += [
            f"chance, choice = {_draw('flips', 2)}.T",
            f"other = (y + 1 + ({count - 1} * choice).astype(int)) % {count}",
            f"y = np.where(chance < {settings.flipped}, other, y)",
        ]
    return lines
