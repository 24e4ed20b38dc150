"""Calling each kernel once on two rows, which compiles it. The parts can run side by side.

The first plot waits for `compile_grower` and `compile_opening`. A kernel that the opening scene
does not call belongs in `compile_others`.
"""

from dataclasses import replace

import numpy as np

from engine.data.dataset import Rows, TrainingSets
from engine.data.fixed import FixedDataset, Heading
from engine.data.grid import Grid
from engine.kernels import records
from engine.kernels.colouring import colour_cells, paste_cells
from engine.kernels.density import curve_density, shade_density
from engine.kernels.ensembles import note_leaves
from engine.kernels.geometry import cut_polyline, place_points, snap_bars, thin_polyline
from engine.kernels.moments import Moments, Targets, add_predictions, decompose
from engine.kernels.scoring import Ensemble, score_stages
from engine.kernels.shuffling import Walks, add_at, add_shuffled_changes
from engine.learners.growing import grow, workspace
from engine.learners.medians import MedianStages
from engine.learners.node_scan import NodeScan, weighted_rows
from engine.learners.presorting import presorted
from engine.learners.registry import learner_for
from engine.learners.rules import rules_for
from engine.learners.sampling import balance_of
from engine.learners.trees import Trees
from engine.runtime.task import Stop
from engine.scene.models import Boosting, Forest

_ROWS = Rows(np.array([[0.0], [1.0]]), np.zeros(2))
_DATASET = FixedDataset("warm-up", [Heading("x")], _ROWS, target="y")


def compile_grower() -> None:
    """For `PlainRules`. It takes longest, so even the sorting is left to the other part."""
    x, y, line = _ROWS.x[None].copy(), _ROWS.y[None].copy(), np.arange(2).reshape(1, 1, 2)
    ranks, tails = line.astype(np.int32), (np.zeros((1, 1), records.TAIL), line.astype(np.uint8))
    training = records.Training(x, y, line, ranks, *tails, np.zeros(1, bool), np.ones(1, bool))
    rules, keys = rules_for(Forest(), _DATASET, 2), np.zeros((1, 1), np.uint64)
    grow(training, balance_of(Forest(), _DATASET, y), rules, keys, Stop(), None)
    _one_leaf().each(_ROWS.x)
    _one_leaf().draws()  # It shares the grower's steps.


def _one_leaf() -> Trees:
    one_leaf = records.NodeArrays(
        roots=np.zeros((1, 1, 1), np.int64),
        splits=np.array([(np.inf, 0, 0)], records.SPLIT),
        nodes=np.zeros(1, records.NODE),
        values=np.zeros((1, 1)),
        levels=np.zeros(0),
    )
    rules = rules_for(Forest(), _DATASET, 2)
    return Trees(one_leaf, rules, 0, range(1), range(1), 2, np.zeros(1, bool))


def compile_others() -> None:
    _one_leaf().permutation_importance(_ROWS, out_of_bag=True)
    _one_leaf().contributions(_ROWS.x, 0)
    rules, rows = rules_for(Forest(), _DATASET, 2), weighted_rows(_ROWS.y, np.ones(2), 0)
    note_leaves(
        np.zeros(0, records.SPLIT), workspace(rules, 2, 1, 1, Stop()), np.zeros(0, np.uint32)
    )
    for is_category in np.array([[False], [True]]):
        training = presorted(TrainingSets.of(_ROWS).part(range(1)), is_category, Stop())
        NodeScan(training, rules._replace(most_levels=2), rows, np.arange(2), np.uint64(0)).cuts(0)
    MedianStages((_one_leaf(),), np.ones((1, 1)), range(1)).total(_ROWS.x)


def compile_other_growers() -> None:
    """It follows `compile_grower` in one process, which has the grower's steps at hand."""
    for model in (Boosting(), Forest(max_leaf_nodes=2), Boosting(max_leaf_nodes=2)):
        learner_for(model, _DATASET, 0).fit(TrainingSets.of(_ROWS), range(1), Stop())
    replace(_one_leaf(), depths=(1,)).total(_ROWS.x)


def compile_opening() -> None:
    presorted(TrainingSets.of(_ROWS), np.zeros(1, bool), Stop())
    trees = _one_leaf()
    trees.total(Grid.over(_DATASET, (0,)))
    unseen, walks, changes = np.ones((1, 1), bool), Walks.for_rows(2, 1), np.zeros((1, 1, 1))
    add_shuffled_changes(trees.forest, _ROWS.x, unseen, np.zeros(1, np.intp), walks, changes)
    ensemble = Ensemble(_ROWS.y, np.zeros((2, 1)), np.zeros(2), True, False)
    score_stages(np.zeros((1, 2, 1)), np.zeros((1, 2), np.int32), ensemble, np.zeros((1, 3)))
    moments, cell = Moments.empty(1, 1, 1), np.zeros((1, 1))
    add_predictions(cell[None], 0, Targets(cell, cell, cell[0]), moments)
    decompose(moments, cell, cell[0], moments, np.zeros((2, 1)), np.zeros((2, 1)))
    add_at(np.zeros(1, np.int64), cell, cell)
    density = np.zeros((2, 2), np.float32)
    curve_density(np.zeros((1, 2)), 0.0, 1.0, density)
    shade_density(density, 1.0, np.zeros(1, np.uint32), np.zeros((2, 2), np.uint32))
    colour_cells(np.zeros((1, 1, 1)), 0.0, 1.0, np.zeros(1, np.uint32), np.zeros((1, 1), np.uint32))
    paste_cells(np.zeros((1, 1), np.uint32), np.arange(4.0), np.zeros(4), density.view(np.uint32))
    place_points(np.zeros(1), np.zeros(1), np.zeros((2, 4)), np.zeros((1, 2)))
    snap_bars(np.zeros((2, 2)), np.zeros((1, 4)))
    thin_polyline(np.zeros((1, 2)), 1.0, np.zeros((1, 2)))
    cut_polyline(np.zeros((1, 2)), np.zeros(4), 1.0, 1.0, 0.0, np.zeros((1, 4)))
