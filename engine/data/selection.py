"""From rows' numbers, which users know them by, to their places in a dataset."""

import numpy as np

from engine.arrays import Ints
from engine.data.dataset import Dataset, once_a_dataset
from engine.scene.selection import selected_numbers


def places_of(dataset: Dataset, numbers: Ints) -> Ints:
    """Among the training and then the held-out rows. Numbers that no row has are left out."""
    by_number = _places_by_number(dataset)
    places = by_number[numbers[numbers < len(by_number)]]
    return places[places >= 0]


def selected_places(dataset: Dataset, selection: str) -> Ints:
    """The subject comes first."""
    numbers = selected_numbers(selection)
    return places_of(dataset, numbers) if len(numbers) else numbers


@once_a_dataset
def _places_by_number(dataset: Dataset) -> Ints:
    numbers = dataset.row_numbers
    places = np.full(numbers.max(initial=0) + 1, -1)
    places[numbers] = np.arange(len(numbers))
    return places
