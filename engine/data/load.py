"""From the data settings of a scene to a Dataset."""

import functools
from collections.abc import Callable
from typing import Any

from engine.data.dataset import Dataset, fingerprint_of
from engine.data.generators import functions, shapes, stories
from engine.data.generators.dataset import GeneratedDataset
from engine.data.generators.modified import Modified
from engine.data.generators.process import Draws, Process
from engine.data.generators.signal import NoisySignal, Signal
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
    return _SIGNALS[settings.kind](settings).median(settings.correlation)


@functools.lru_cache(maxsize=4)
def _described(settings: GeneratedData | PaintedData, seed: int) -> Dataset:
    """Data that its settings describe in full, unlike a table, whose file may change."""
    fingerprint = fingerprint_of(seed, settings.model_dump_json())
    if isinstance(settings, PaintedData):
        return painted_dataset(settings, seed, fingerprint)
    process = Modified(_process(settings), settings)
    dataset = GeneratedDataset(process, settings.samples, seed, fingerprint)
    if isinstance(settings, SketchData) and settings.height_is_target:
        dataset.target_range = settings.bottom, settings.top
    if isinstance(settings, SignalData) and dataset.classes and settings.threshold is not None:
        dataset.notes = _lopsided(process)
    return dataset


def _lopsided(process: Process) -> tuple[str, ...]:
    """A note if the threshold leaves next to nothing in one class."""
    shares = process.mean(process.draw(Draws.first(200, "balance")).x).mean(axis=0)
    if shares.min() > 0.02:
        return ()
    common = process.classes[shares.argmax()]
    return (f'Nearly every row is in the class "{common}". Move the threshold to balance them.',)


def _process(settings: GeneratedData) -> Process:
    if isinstance(settings, SignalData):
        return NoisySignal(_SIGNALS[settings.kind](settings), settings)
    return _SHAPES[settings.kind](settings)
