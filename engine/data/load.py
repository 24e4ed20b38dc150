"""From the data settings of a scene to a Dataset."""

import functools
from collections.abc import Callable
from typing import Any

from engine.arrays import Floats
from engine.data.dataset import Dataset, fingerprint_of
from engine.data.generators import functions, shapes, stories
from engine.data.generators.dataset import GeneratedDataset
from engine.data.generators.modified import Modified
from engine.data.generators.process import Draws, Process
from engine.data.generators.signal import NoisySignal, Signal, cut_at_share
from engine.data.generators.typed import formula_signal
from engine.data.painting.dataset import painted_dataset, sketch_signal
from engine.scene.data import Data, PaintedData, SketchData, TableData
from engine.scene.data.generated import GeneratedData, SignalData

_SIGNALS: dict[str, Callable[[Any], Signal]] = {
    "formula": formula_signal,
    "sketch": sketch_signal,
    "step": functions.steps,
    "checkerboard": functions.checkerboard,
    "friedman1": functions.friedman1,
    "friedman2": functions.friedman2,
    "friedman3": functions.friedman3,
    "dominant": functions.dominant,
    "holiday": stories.holiday,
    "taxi": stories.taxi,
}
_SHAPES: dict[str, Callable[[Any], Process]] = {
    "moons": shapes.moons,
    "circles": shapes.circles,
    "spirals": shapes.spirals,
    "blobs": shapes.blobs,
}


def load_dataset(settings: Data, seed: int) -> Dataset:
    """Raises InputError if the settings describe no usable data."""
    if isinstance(settings, TableData):
        # Imported late because it brings pyarrow.
        from engine.data.tables.dataset import table_dataset

        return table_dataset(settings, seed)
    return _described(settings, seed)


def median_threshold(settings: SignalData) -> float:
    """The threshold that makes the two classes about equally common."""
    return _median(_unscaled(settings))


def _unscaled(settings: SignalData) -> SignalData:
    """So that a drag of any of these three measures the signal only once."""
    return settings.model_copy(update={"noise": 1.0, "samples": 2, "class_share": None})


@functools.lru_cache(maxsize=2)
def _median(settings: SignalData) -> float:
    return _SIGNALS[settings.kind](settings).median(settings.correlation)


def _threshold(settings: SignalData) -> float | None:
    """The one that divides the classes: for the share asked for, as given, or at the median."""
    if settings.task != "classification":
        return None
    if settings.class_share:
        return _cut(settings, settings.class_share)[0]
    return median_threshold(settings) if settings.threshold is None else settings.threshold


@functools.lru_cache(maxsize=2)
def _cut(settings: SignalData, share: float) -> tuple[float, float]:
    signal, noise = _survey(_unscaled(settings))
    return cut_at_share(signal + settings.noise * noise, share)


@functools.lru_cache(maxsize=2)
def _survey(settings: SignalData) -> tuple[Floats, Floats]:
    return NoisySignal(_SIGNALS[settings.kind](settings), settings).survey()


@functools.lru_cache(maxsize=4)
def _described(settings: GeneratedData | PaintedData, seed: int) -> Dataset:
    """Data that its settings describe in full, unlike a table, whose file may change."""
    fingerprint = fingerprint_of(seed, settings.model_dump_json())
    if isinstance(settings, PaintedData):
        return painted_dataset(settings, seed, fingerprint)
    threshold = _threshold(settings) if isinstance(settings, SignalData) else None
    process = Modified(_process(settings, threshold), settings)
    dataset = GeneratedDataset(process, settings.samples, seed, fingerprint)
    dataset.threshold = threshold
    if isinstance(settings, SketchData) and settings.height_is_target:
        dataset.target_range = settings.bottom, settings.top
    if isinstance(settings, SignalData) and dataset.classes:
        if settings.class_share:
            dataset.notes = _share_missed(settings, settings.class_share, dataset.classes[-1])
        elif settings.threshold is not None:
            dataset.notes = _lopsided(process)
    return dataset


def _share_missed(settings: SignalData, share: float, name: str) -> tuple[str, ...]:
    """A note if the values are tied, as on a step without noise, so that no threshold serves."""
    reached = _cut(settings, share)[1]
    if abs(reached - share) < 0.1 * min(share, 1 - share):
        return ()
    return (f'The class "{name}" has {reached:.1%} of the rows. Add noise to reach {share:.1%}.',)


def _lopsided(process: Process) -> tuple[str, ...]:
    """A note if the threshold leaves next to nothing in one class."""
    shares = process.mean(process.draw(Draws.first(200, "balance")).x).mean(axis=0)
    if shares.min() > 0.02:
        return ()
    common = process.classes[shares.argmax()]
    return (f'Nearly every row is in the class "{common}". Move the threshold to balance them.',)


def _process(settings: GeneratedData, threshold: float | None) -> Process:
    if isinstance(settings, SignalData):
        return NoisySignal(_SIGNALS[settings.kind](settings), settings, threshold or 0.0)
    return _SHAPES[settings.kind](settings)
