"""What studies need of memory. Like a learner's `seconds`, each need is a rough formula."""

from collections.abc import Iterator

from engine.data.dataset import Dataset
from engine.learners.growing import most_nodes
from engine.learners.rules import rules_for
from engine.runtime.budget import Need
from engine.scene.adapted_models import AdaBoost, OptionalBooster, SklearnForest
from engine.scene.models import BoostedTrees, GrownModel, Model, TreeRules

FLOAT = 8

_NODE = 48
"""Without its values."""
_LIBRARY_COPIES = 4
"""A library's fit is held in its process and in ours, packed and unpacked."""


def fitting(dataset: Dataset, model: Model, rows: int, kept_stages: int = 0) -> Iterator[Need]:
    """To fit one member at a time to the same rows. Boosting may have to keep its stages."""
    cells, classes = rows * len(dataset.columns), len(dataset.classes)
    boosted = isinstance(model, BoostedTrees | OptionalBooster)
    trees, member = classes if boosted and classes > 2 else 1, member_bytes(dataset, model, rows)
    rows_or_classes = "rows or classes" if classes > 2 else "rows"
    yield Need(12 * cells, "rows or features")
    yield Need(FLOAT * cells + 140 * rows, "rows or features", lasting=False)
    yield Need(member + 2 * FLOAT * rows * trees, rows_or_classes, lasting=False)
    stages = "trees or rows, or less depth"
    if isinstance(model, GrownModel):
        yield Need(min(kept_stages, model.size) * member if boosted else 0, stages)
    elif isinstance(model, AdaBoost):
        # A vote can be summed as it goes, but a median or a bagged copy needs all its trees.
        kept = kept_stages if classes and not model.bagged else model.n_estimators
        yield Need(min(kept, model.n_estimators) * member, stages)
    elif boosted:
        yield Need(_LIBRARY_COPIES * getattr(model, "n_estimators", 1) * member, stages)
    elif isinstance(model, SklearnForest):
        yield Need(_LIBRARY_COPIES * member, rows_or_classes, lasting=False)


def member_bytes(dataset: Dataset, model: Model, rows: int) -> int:
    """The most that one member's trees can take."""
    classes, nodes = len(dataset.classes), _nodes(dataset, model, rows)
    if isinstance(model, BoostedTrees | OptionalBooster):
        return nodes * (classes if classes > 2 else 1) * (_NODE + FLOAT)
    return nodes * (_NODE + FLOAT * (classes or 1))


def refitting(dataset: Dataset, model: Model) -> Iterator[Need]:
    """To fit to one fresh training set after another, keeping none."""
    rows = dataset.set_size
    yield Need(FLOAT * rows * len(dataset.columns), "rows or features", lasting=False)
    yield from (need._replace(lasting=False) for need in fitting(dataset, model, rows))


def ranking(dataset: Dataset, model: Model) -> Iterator[Need]:
    """To refit, and on a table also to fit to all the training rows and keep each row's terms."""
    if dataset.truth:
        yield from refitting(dataset, model)
        return
    yield from fitting(dataset, model, dataset.training_rows)
    yield predictions(dataset, 4 * dataset.rows, "rows")


def predictions(dataset: Dataset, points: float, remedy: str) -> Need:
    """To keep a prediction at so many points."""
    fewer = f"{remedy} or classes" if dataset.outputs > 2 else remedy
    return Need(FLOAT * points * dataset.outputs, fewer)


def _nodes(dataset: Dataset, model: Model, rows: int) -> int:
    """The most that one of the model's trees can have; 0 if it has no trees."""
    if isinstance(model, TreeRules):
        return most_nodes(rules_for(model, dataset, rows), rows)
    if not isinstance(model, OptionalBooster | AdaBoost):
        return 0
    depth = getattr(model, "max_depth", None) or 32
    leaves = getattr(model, "num_leaves", 2 ** (3 if depth == "auto" else min(depth, 32)))
    # CatBoost keeps all its leaves, even the empty ones, but only a few numbers for each.
    return leaves // 4 if model.kind == "catboost" else 2 * min(leaves, rows)
