"""Turning each feature's values into ranks and sort keys, once for all of a set's trees."""

import numpy as np

from engine.arrays import Floats
from engine.kernels.compiler import kernel
from engine.kernels.ordering import MISSING_RANK, sort_key
from engine.kernels.records import Counts, Keys, Training, at


@kernel
def rank_rows(values: Floats, by_value: Keys, first: int, runs: Counts, out: Training) -> None:
    """Set `out.ranks` and `out.order` for the features from `first` on.

    `values` is (sets, features, rows), and `by_value`, which is used up, is its argsort. That puts
    tied rows in an order that depends on the processor, so here they are put in order of row.
    """
    sets, features, rows = values.shape
    for index in range(sets):
        for feature in range(features):
            line, places = values[index, feature], by_value[index, feature]
            ranks, order = out.ranks[index, first + feature], out.order[index, first + feature]
            is_category, rank, run, previous = out.is_category[first + feature], -1, 0, -np.inf
            for place in range(rows):
                row = at(places[place])
                value = line[row]
                is_new = (place == 0) | ((value != previous) & (not np.isnan(previous)))
                rank, run, previous = rank + is_new, place if is_new else run, value
                ranks[row] = (
                    MISSING_RANK if np.isnan(value) else int(value) if is_category else rank
                )
                # Where the row's run of ties starts; and at that place, the run's next free one.
                runs[row], places[place] = run, place
            for each in range(rows):
                order[at(places[at(runs[each])])] = sort_key(ranks[each], each)
                places[at(runs[each])] += 1
