"""The same work as other libraries do it. Each gives None if it is not installed."""

import importlib.util
import shutil
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier, RandomForestRegressor

from tests.benchmarks.timing import CORES, timed

_RANGER = """
a <- commandArgs(TRUE); n <- as.integer(a[2:8])
names(n) <- c("sets", "rows", "p", "m", "trees", "mtry", "cores")
suppressMessages(library(ranger)); input <- file(a[1], "rb")
block <- function(rows, columns) matrix(readBin(input, "double", rows * columns), rows, columns,
    byrow = TRUE, dimnames = list(NULL, paste0("v", 1:columns)))
x <- block(n["sets"] * n["rows"], n["p"]); y <- block(n["sets"] * n["rows"], 1)
at <- block(n["m"], n["p"])
work <- function() for (set in 1:n["sets"]) {
    rows <- (set - 1) * n["rows"] + 1:n["rows"]
    fit <- ranger(x = x[rows, , drop = FALSE], y = if (a[9] == "True") factor(y[rows]) else y[rows],
        num.trees = n["trees"], mtry = n["mtry"], min.node.size = 1, num.threads = n["cores"],
        importance = a[10], oob.error = n["m"] == 0, write.forest = n["m"] > 0, verbose = FALSE)
    if (n["m"] > 0) predict(fit, at, num.threads = n["cores"], verbose = FALSE)
}
times <- c()
while (length(times) < 25 && sum(times) < 2) times <- c(times, system.time(work())["elapsed"])
cat(median(times))
"""


def sklearn_forest(trees, features, classes=False, **settings):
    kind = RandomForestClassifier if classes else RandomForestRegressor
    return kind(trees, max_features=features, **settings)


def lightgbm_forest(trees, features, classes, x, jobs):
    from lightgbm import LGBMClassifier, LGBMRegressor

    return (LGBMClassifier if classes else LGBMRegressor)(
        boosting_type="rf",
        n_estimators=trees,
        num_leaves=min(len(x), 131_072),
        min_child_samples=1,
        min_data_in_bin=1,
        subsample=0.632,
        subsample_freq=1,
        feature_fraction_bynode=features / x.shape[1],
        n_jobs=jobs,
        verbose=-1,
    )


def xgboost_forest(trees, features, classes, x, jobs):
    from xgboost import XGBRFClassifier, XGBRFRegressor

    return (XGBRFClassifier if classes else XGBRFRegressor)(
        n_estimators=trees,
        max_depth=0,
        grow_policy="depthwise",
        subsample=0.632,
        min_child_weight=1e-3,
        colsample_bynode=features / x.shape[1],
        n_jobs=jobs,
    )


LIBRARY_FORESTS = {"lightgbm": lightgbm_forest, "xgboost": xgboost_forest}


def in_parallel(work, jobs):
    """The seconds for all the jobs, shared among processes that are already started."""
    with Parallel(CORES) as parallel:
        parallel(delayed(work)(*job) for job in jobs[:1] * 2 * CORES)
        return timed(lambda: parallel(delayed(work)(*job) for job in jobs))[0]


def refit(library, x, y, at, trees):
    features = x.shape[1]
    if library == "sklearn":
        return sklearn_forest(trees, features).fit(x, y).predict(at)
    return LIBRARY_FORESTS[library](trees, features, False, x, 1).fit(x, y).predict(at)


def refits(library, x, y, at, trees):
    """A forest for each training set in `x` (sets, rows, features), predicting `at` some points."""
    if not importlib.util.find_spec(library):
        return None
    return in_parallel(refit, [(library, *rows, at, trees) for rows in zip(x, y, strict=True)])


def library_fit(library, x, y, trees, features, classes=False):
    """Fitting alone: these libraries give no OOB error."""
    if not importlib.util.find_spec(library):
        return None
    return timed(lambda: LIBRARY_FORESTS[library](trees, features, classes, x, CORES).fit(x, y))[0]


def ranger(x, y, trees, features, at=None, classes=False, importance="none"):
    """Timed inside R. With no points to predict `at`, it gives the OOB error instead."""
    if not shutil.which("Rscript"):
        return None
    at = np.empty((0, x.shape[2])) if at is None else at
    with tempfile.TemporaryDirectory() as folder:
        rows, script = Path(folder, "rows"), Path(folder, "ranger.R")
        np.concatenate([x.ravel(), y.ravel(), at.ravel()]).tofile(rows)
        script.write_text(_RANGER)
        sizes = map(str, (*x.shape, len(at), trees, features, CORES))
        done = subprocess.run(
            ["Rscript", script, rows, *sizes, str(classes), importance], capture_output=True
        )
    return float(done.stdout) if done.returncode == 0 else None


def sklearn_curve(x, y, trees, features, shuffle):
    """One fit on all cores, then the whole OOB curve from its trees: quicker than warm starts."""
    forest = sklearn_forest(trees, features, n_jobs=CORES).fit(x, y)
    x, random = x.astype(np.float32), np.random.default_rng(0)
    totals, votes, curve, rises = np.zeros(len(y)), np.zeros(len(y)), [], []
    for tree, drawn in zip(forest.estimators_, forest.estimators_samples_, strict=True):
        out = np.bincount(drawn, minlength=len(y)) == 0
        answers = tree.predict(x[out], check_input=False)
        totals[out] += answers
        votes += out
        curve.append(np.mean((totals[votes > 0] / votes[votes > 0] - y[votes > 0]) ** 2))
        if shuffle:
            copies, every = np.tile(x[out], (x.shape[1], 1, 1)), np.arange(x.shape[1])
            copies[every, :, every] = random.permutation(x[out]).T
            shuffled = tree.predict(np.concatenate(copies), check_input=False).reshape(
                len(every), -1
            )
            rises.append(((shuffled - y[out]) ** 2 - (answers - y[out]) ** 2).mean(axis=1))
    return curve, rises, forest.feature_importances_


def adaboost_curves(train, test, trees):
    """Each round needs the one before, so more cores would not help."""
    model = AdaBoostClassifier(n_estimators=trees).fit(train.x, train.y)
    return [
        [np.mean(at != rows.y) for at in model.staged_predict(rows.x)] for rows in (train, test)
    ]


def shap_values(forests, x, cores):
    """The seconds that shap takes for the sum of our very trees, and its values.

    It has no threads, so the rows are shared among processes, each with its explainer ready.
    """
    if not importlib.util.find_spec("shap"):
        return None, None
    trees = [tree for forest in forests for tree in _shap_trees(forest)]
    with ProcessPoolExecutor(cores, get_context("spawn"), _start_shap, (trees,)) as pool:
        list(pool.map(_shap_rows, [x[:10]] * 4 * cores))
        return timed(lambda: np.vstack(list(pool.map(_shap_rows, np.array_split(x, cores)))))


def _shap_trees(forest):
    roots = forest.roots.ravel()
    for start, end in zip(roots, [*roots[1:], len(forest.splits)], strict=True):
        splits = forest.splits[start:end]
        left = splits["left"].astype(int) - start
        is_leaf = left == np.arange(end - start)
        yield {
            "children_left": np.where(is_leaf, -1, left),
            "children_right": np.where(is_leaf, -1, left + 1),
            "children_default": np.where(is_leaf, -1, left),
            "features": np.where(is_leaf, -1, splits["feature"].astype(int)),
            "thresholds": np.where(is_leaf, 0.0, splits["threshold"]),
            "values": forest.values[start:end].copy(),
            "node_sample_weight": forest.nodes["weight"][start:end].copy(),
        }


def _start_shap(trees):
    import shap

    global _explainer
    _explainer = shap.TreeExplainer({"trees": trees}, feature_perturbation="tree_path_dependent")


def _shap_rows(x):
    return _explainer.shap_values(x, check_additivity=False)
