"""Settings of the models that the compiled grower fits. Names and meanings are scikit-learn's."""

from typing import Any, ClassVar, Literal, Self

from engine.errors import InputError
from engine.scene.limits import MAX_FEATURES, MAX_ROWS
from engine.scene.settings import Number, Settings, TaskName, setting

MAX_TREES = 10_000
PATIENCE = 20
"""How many trees early stopping waits for a lower error, unless told otherwise."""

Criterion = Literal["auto", "squared_error", "gini", "entropy"]
ClassWeight = Literal["none", "balanced"]
CRITERIA = {"regression": ("squared_error",), "classification": ("gini", "entropy")}
FeatureCount = int | float | Literal["auto", "sqrt", "log2"] | None


def tree_count(default: int = 100) -> Any:
    return Number(1, MAX_TREES, slider=(1, 2000), log=True, main=True).setting(
        default, "Trees", "How many trees the ensemble grows."
    )


def depth_limit(default: int | None) -> Any:
    return Number(1, 1000, slider=(1, 20), main=True).setting(
        default, "Depth", "The most questions between the root and a leaf."
    )


def step_size(default: float, most: float = 2) -> Any:
    return Number(0.0001, most, slider=(0.005, 1), log=True, main=True).setting(
        default, "Learning rate", "The share of each tree's correction that is applied."
    )


def stage_share(least: float) -> Any:
    return Number(least, 1, slider=(0.05, 1)).setting(
        1.0, "Subsample", "The share of rows that each stage sees."
    )


def features_per_split(default: FeatureCount, main: bool = False) -> Any:
    return Number(1, MAX_FEATURES, slider=(1, 50), main=main).setting(
        default,
        "Features per split",
        'Features tried at each split; "auto" is all for numbers and "sqrt" for classes.',
    )


def class_weighting() -> Any:
    return setting(
        "none",
        "Class weight",
        'With "balanced", each class counts as much as any other, however rare it is.',
        task="classification",
    )


def _bootstrap(default: bool) -> Any:
    return setting(default, "Bootstrap", "Each tree draws its rows with replacement.")


class Model(Settings):
    """What every model has. `title` is its default name and the docstring its description."""

    title: ClassVar[str]
    kind: str
    name: str = setting("", "Name", "What the panels call this model.", visual=True)
    colour: int | None = Number(0, 99, visual=True).setting(
        None, "Colour", "Its place in the palette, from 0."
    )
    hidden: bool = setting(False, "Hidden", "Keep the model but do not draw it.", visual=True)

    @property
    def bagged(self) -> bool:
        """Whether a copy of it is fitted to each of several bootstrap samples."""
        return bool(getattr(self, "bags", None))

    @property
    def size_setting(self) -> str:
        """The setting that counts its members, if it has any. Raising it only adds members."""
        return "bags" if self.bagged else "n_estimators"

    @property
    def size(self) -> int:
        return getattr(self, self.size_setting, 1)

    def resized(self, size: int) -> Self:
        return self.model_copy(update={self.size_setting: size})

    def ranking(self) -> "Model":
        """The same fit, with answers that put rows in order, as an AUC needs."""
        return self


class TreeRules(Model):
    """When a tree stops growing."""

    max_depth: int | None = depth_limit(None)
    min_samples_leaf: int | float = Number(
        1, MAX_ROWS, slider=(1, 100), log=True, main=True
    ).setting(1, "Leaf size", "The fewest rows that a leaf may hold.")
    max_features: FeatureCount = features_per_split(None)
    min_samples_split: int | float = Number(2, MAX_ROWS, slider=(2, 200), log=True).setting(
        2, "Rows to split", "The fewest rows that a node needs to be split."
    )
    min_weight_fraction_leaf: float = Number(0, 0.5, slider=(0, 0.5)).setting(
        0.0, "Leaf share", "The smallest share of the tree's weight that a leaf may hold."
    )
    max_leaf_nodes: int | None = Number(2, MAX_ROWS, slider=(2, 256), log=True).setting(
        None, "Leaves", "The most leaves; the best splits are made first."
    )
    min_impurity_decrease: float = Number(0, 1e18, slider=(0, 1)).setting(
        0.0, "Least gain", "The least weighted fall in impurity that is worth a split."
    )
    ccp_alpha: float = Number(0, 1e18, slider=(0, 1)).setting(
        0.0, "Pruning", "Cost-complexity pruning: the fall in impurity that each leaf must earn."
    )
    class_weight: ClassWeight = class_weighting()


class TargetTrees(TreeRules):
    """Trees fitted to the target itself, rather than to residuals."""

    criterion: Criterion = setting(
        "auto", "Criterion", 'The impurity; "auto" is squared error for numbers, Gini for classes.'
    )


def check_criterion(model: Model, task: TaskName, key: str | None = None) -> None:
    """Raises InputError, blaming `key`, if the model's criterion is for the other task."""
    if isinstance(model, TargetTrees) and model.criterion not in ("auto", *CRITERIA[task]):
        raise InputError(
            f'The criterion "{model.criterion}" does not apply to {task}. '
            f"Use {' or '.join(CRITERIA[task])}.",
            key,
        )


class Tree(TargetTrees):
    """One decision tree."""

    title = "Tree"
    kind: Literal["tree"] = "tree"


class AveragedTrees(TargetTrees):
    """Trees grown apart and then averaged."""

    n_estimators: int = tree_count()
    bootstrap: bool = _bootstrap(True)
    max_samples: int | float | None = Number(1, MAX_ROWS, slider=(0.05, 1.0)).setting(
        None, "Rows per tree", "Rows that each tree draws; without bootstrap, a subsample."
    )
    voting: Literal["probabilities", "majority"] = setting(
        "probabilities",
        "Combine by",
        "Average the trees' probabilities, or count their votes.",
        task="classification",
    )


class Bagging(AveragedTrees):
    """The average of trees grown on bootstrap samples."""

    title = "Bagging"
    kind: Literal["bagging"] = "bagging"


class Forest(AveragedTrees):
    """Bagged trees that may use only a few random features at each split."""

    title = "Forest"
    kind: Literal["forest"] = "forest"
    max_features: FeatureCount = features_per_split("sqrt", main=True)


class ExtraTrees(AveragedTrees):
    """The average of trees that cut at random places."""

    title = "Extra trees"
    kind: Literal["extra_trees"] = "extra_trees"
    max_features: FeatureCount = features_per_split("auto", main=True)
    bootstrap: bool = _bootstrap(False)


class BoostedTrees(TreeRules):
    """Trees grown one after another."""

    n_estimators: int = tree_count()
    learning_rate: float = step_size(0.1)
    max_depth: int | None = depth_limit(3)
    subsample: float = stage_share(0.001)
    loss: Literal["squared_error", "huber", "absolute_error"] = setting(
        "squared_error",
        "Loss",
        "What the trees reduce. Huber and absolute error let outliers pull less.",
        task="regression",
    )


class Boosting(BoostedTrees):
    """Small trees, each fitted to what the ones before it got wrong."""

    title = "Boosting"
    kind: Literal["boosting"] = "boosting"


GrownModel = Tree | Bagging | Forest | ExtraTrees | Boosting


def member_word(model: Model) -> str:
    """What one of the model's members is called."""
    has_trees = isinstance(model, Tree) or hasattr(model, "n_estimators")
    return "tree" if has_trees and not model.bagged else "fit"
