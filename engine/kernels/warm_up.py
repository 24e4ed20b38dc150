"""Compiling every kernel ahead of its first use."""

import numpy as np

from engine.kernels.compiler import cache_folder


def is_compiled() -> bool:
    return (cache_folder() / "complete").exists()


def compile_all() -> None:
    """Run each kernel once on a few rows. That compiles it, or loads it from the cache."""
    from engine.data.dataset import TrainingSets
    from engine.data.grid import Grid
    from engine.data.load import load_dataset
    from engine.kernels.density import curve_density
    from engine.kernels.scoring import fold_errors
    from engine.learners.registry import learner_for
    from engine.scene.data import FormulaData
    from engine.scene.models import Forest
    from engine.task import Stop

    dataset = load_dataset(FormulaData(), 0)
    train = dataset.train
    trees = learner_for(Forest(), dataset, 0).fit(TrainingSets.of(train), range(1), Stop())
    trees.total(Grid.over(dataset, (0,)))
    trees.oob_rise(train)
    fold_errors(trees.each(train.x)[0], train.y.copy(), trees.draws(), True, False, np.zeros((10,1)), np.zeros(10), np.zeros((1,3)))
    curve_density(np.zeros((1, 2)), 0.0, 1.0, np.zeros((2, 2), np.float32))
    (cache_folder() / "complete").touch()
