"""Settings of the models that other libraries fit. Names and meanings are those libraries'."""

from typing import Any, Literal

from engine.errors import NotApplicable
from engine.scene import models
from engine.scene.limits import MAX_ROWS
from engine.scene.settings import Number, setting


def _degree(default: int) -> Any:
    return Number(1, 30, slider=(1, 12), main=True).setting(
        default, "Degree", "The highest power, or product, of the numeric features."
    )


def _penalty(help: str, slider: tuple[float, float]) -> Any:
    return Number(1e-9, 1e12, slider=slider, log=True, main=True).setting(1.0, "Penalty", help)


def _leaf_penalty(default: float) -> Any:
    return Number(0, 1e9, slider=(0, 20)).setting(
        default, "Leaf penalty", "How strongly the leaves' values are shrunk towards zero."
    )


class Baggable(models.Model):
    """A model that is fitted once, or many times over on bootstrap samples."""

    bags: int | None = Number(1, models.MAX_TREES, slider=(1, 200), log=True, main=True).setting(
        None, "Bagged copies", "Average this many copies, each fitted to a bootstrap sample."
    )


class Linear(Baggable):
    """Least squares for numbers, logistic regression for classes."""

    title = "Linear"
    kind: Literal["linear"] = "linear"


class Polynomial(Baggable):
    """A linear model of the features' powers and products."""

    title = "Polynomial"
    kind: Literal["polynomial"] = "polynomial"
    degree: int = _degree(2)


class Ridge(Baggable):
    """A linear model whose coefficients are all shrunk towards zero."""

    title = "Ridge"
    kind: Literal["ridge"] = "ridge"
    alpha: float = _penalty("The weight on the sum of squared coefficients.", (0.001, 1000))
    degree: int = _degree(1)


class Lasso(Baggable):
    """A linear model whose weakest coefficients are set to zero."""

    title = "Lasso"
    kind: Literal["lasso"] = "lasso"
    alpha: float = _penalty("The weight on the sum of absolute coefficients.", (0.001, 100))
    degree: int = _degree(1)


class Neighbours(Baggable):
    """The average of the training rows that lie nearest."""

    title = "Nearest neighbours"
    kind: Literal["knn"] = "knn"
    n_neighbors: int = Number(1, 10_000, slider=(1, 100), log=True, main=True).setting(
        5, "Neighbours", "How many of the nearest rows are averaged."
    )
    weights: Literal["uniform", "distance"] = setting(
        "uniform", "Weights", "Count all the neighbours alike, or the nearer ones more."
    )


class SupportVectors(Baggable):
    """A support vector machine: a smooth fit that rests on the hardest rows."""

    title = "SVM"
    kind: Literal["svm"] = "svm"
    C: float = Number(1e-6, 1e6, slider=(0.01, 1000), log=True, main=True).setting(
        1.0, "C", "The cost of an error: higher follows the rows more closely."
    )
    kernel: Literal["rbf", "linear", "poly"] = setting(
        "rbf", "Kernel", "Local bumps, a plane or a cubic.", main=True
    )
    gamma: float | Literal["scale"] = Number(
        1e-6, 1000, slider=(0.01, 100), log=True, main=True
    ).setting(
        "scale", "Gamma", 'How fast a row\'s influence fades; "scale" suits it to the features.'
    )
    epsilon: float = Number(0, 10, slider=(0, 1), task="regression").setting(
        0.1, "Epsilon", "Errors below this many of the target's standard deviations are free."
    )

    def ranking(self) -> models.Model:
        return self if self.bagged else Margins(**dict(self))


class Margins(SupportVectors):
    """An SVM whose answers rise with its decision function. They are no probabilities."""


class AdaBoost(Baggable):
    """Small trees, each giving more weight to the rows that the ones before it got wrong."""

    title = "AdaBoost"
    kind: Literal["adaboost"] = "adaboost"
    n_estimators: int = models.tree_count(50)
    learning_rate: float = models.step_size(1.0)
    max_depth: int | Literal["auto"] = Number(1, 1000, slider=(1, 20), main=True).setting(
        "auto", "Depth", 'The depth of each tree; "auto" is 3 for numbers and 1 for classes.'
    )
    class_weight: models.ClassWeight = models.class_weighting()

    def depth(self, classify: bool) -> int:
        return (1 if classify else 3) if self.max_depth == "auto" else self.max_depth


class SklearnTree(Baggable, models.TargetTrees):
    """scikit-learn's own decision tree, to check ours against."""

    title = "scikit-learn tree"
    kind: Literal["sklearn_tree"] = "sklearn_tree"


class SklearnForest(models.AveragedTrees):
    """scikit-learn's own random forest, to check ours against."""

    title = "scikit-learn forest"
    kind: Literal["sklearn_forest"] = "sklearn_forest"
    max_features: models.FeatureCount = models.features_per_split("auto", main=True)


def has_own_trees(model: models.Model) -> bool:
    """Whether each of its members is a tree of our grower's, or one for each class."""
    return isinstance(model, models.GrownModel | AdaBoost) and not model.bagged


def check_sampling(model: models.Model) -> None:
    if isinstance(model, SklearnForest) and model.max_samples and not model.bootstrap:
        raise NotApplicable(
            "scikit-learn's forest cannot subsample without bootstrap. "
            'Turn Bootstrap on, or set Rows per tree to "none".'
        )


class SklearnBoosting(models.BoostedTrees):
    """scikit-learn's own gradient boosting, to check ours against."""

    title = "scikit-learn boosting"
    kind: Literal["sklearn_boosting"] = "sklearn_boosting"


class OptionalBooster(models.Model):
    """Gradient boosting from a package of its own, which has the same name as the `kind`."""

    n_estimators: int = models.tree_count()
    learning_rate: float = models.step_size(0.1)
    subsample: float = models.stage_share(0.05)
    class_weight: models.ClassWeight = models.class_weighting()


class XGBoost(OptionalBooster):
    """Gradient boosting with penalised leaves, from the optional XGBoost package."""

    title = "XGBoost"
    kind: Literal["xgboost"] = "xgboost"
    learning_rate: float = models.step_size(0.3)
    max_depth: int | None = models.depth_limit(6)
    min_child_weight: float = Number(0, MAX_ROWS, slider=(0, 50)).setting(
        1.0, "Leaf weight", "The least curvature of the loss in a leaf: for numbers, its rows."
    )
    reg_lambda: float = _leaf_penalty(1.0)


class LightGBM(OptionalBooster):
    """Gradient boosting that grows the best leaf first, from the optional LightGBM package."""

    title = "LightGBM"
    kind: Literal["lightgbm"] = "lightgbm"
    min_child_samples: int = Number(1, MAX_ROWS, slider=(1, 100), log=True, main=True).setting(
        20, "Leaf size", "The fewest rows that a leaf may hold."
    )
    num_leaves: int = Number(2, 131_072, slider=(2, 256), log=True, main=True).setting(
        31, "Leaves", "The most leaves in a tree."
    )
    reg_lambda: float = _leaf_penalty(0.0)


class CatBoost(OptionalBooster):
    """Gradient boosting with one question for each level, from the optional CatBoost package."""

    title = "CatBoost"
    kind: Literal["catboost"] = "catboost"
    learning_rate: float = models.step_size(0.1, most=1)
    max_depth: int = Number(1, 16, slider=(1, 10), main=True).setting(
        6, "Depth", "The questions between the root and a leaf."
    )
    reg_lambda: float = _leaf_penalty(3.0)


AdaptedModel = (
    Linear
    | Polynomial
    | Ridge
    | Lasso
    | Neighbours
    | SupportVectors
    | AdaBoost
    | SklearnTree
    | SklearnForest
    | SklearnBoosting
    | XGBoost
    | LightGBM
    | CatBoost
)
