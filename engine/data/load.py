"""From the data settings of a scene to a Dataset."""

import functools
import hashlib

from engine.data.dataset import Dataset
from engine.data.generators.dataset import GeneratedDataset
from engine.data.generators.modified import Modified
from engine.data.generators.signal import NoisySignal
from engine.data.generators.typed import formula_signal
from engine.scene.data import Data, FormulaData, TableData


def load_dataset(settings: Data, seed: int) -> Dataset:
    """Raises InputError if the settings describe no usable data."""
    if isinstance(settings, TableData):
        # Imported late because it brings pandas.
        from engine.data.tables.dataset import table_dataset

        return table_dataset(settings, seed)
    return _described(settings, seed)


def median_threshold(settings: FormulaData) -> float:
    """The threshold that makes the two classes about equally common."""
    return formula_signal(settings).median(settings.correlation)


@functools.lru_cache(maxsize=4)
def _described(settings: FormulaData, seed: int) -> Dataset:
    fingerprint = hashlib.sha256(f"{seed} {settings.model_dump_json()}".encode()).hexdigest()[:24]
    process = Modified(NoisySignal(formula_signal(settings), settings), settings)
    return GeneratedDataset(process, settings.samples, seed, fingerprint)
