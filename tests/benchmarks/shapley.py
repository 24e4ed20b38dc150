"""Shapley values of a forest, against the shap package."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from engine.runtime.task import Task
from engine.scene.models import Bagging
from engine.stats.fitted import FittedModel
from tests.benchmarks import peers
from tests.benchmarks.headline import dataset_of
from tests.benchmarks.timing import CORES, against, duration, heading, row, timed

FRIEDMAN = {
    "formula": "10sin(pi*x1*x2) + 20(x3 - 0.5)^2 + 10x4 + 5x5",
    "features": 10,
    "low": 0,
    "high": 1,
    "samples": 2000,
}


def run():
    heading("Shapley values", "work", "cores", "Forestscope", "shap", "greatest difference")
    dataset = dataset_of(FRIEDMAN)
    fitted, x = FittedModel(Task(), dataset, Bagging(n_estimators=100), 0), dataset.test.x[:100]
    chunks = list(fitted.ask(lambda trees: trees))

    def contributions(cores):
        with ThreadPoolExecutor(cores) as pool:
            return sum(pool.map(lambda trees: trees.contributions(x, 0), chunks))

    for cores in sorted({1, CORES}):
        own, sums = timed(partial(contributions, cores))
        theirs, values = peers.shap_values([it.forest for it in chunks], x, cores)
        gap = "–" if theirs is None else f"{np.abs(sums[:, :-1] - values).max() / 100:.0e}"
        name = "100 rows' contributions, 100 full trees on 2,000 × 10"
        row(name, cores, duration(own), against(theirs, own), gap)
