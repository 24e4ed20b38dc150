"""One fitted estimator, made to answer alike whichever library it is from."""

from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.errors import NotApplicable
from engine.learners.adapted.lines import ABSENT, plane_products
from engine.learners.adapted.members import Problem
from engine.learners.adapted.products import Products
from engine.learners.adapted.recipes import recipe_for
from engine.learners.class_weights import balanced_weights, is_balanced

_NOTHING_TO_LEARN = ("either constant", "targets are equal")
"""CatBoost's ways of saying that no split helps."""


class Fitted:
    """An estimator that knows only the classes that are `present`, numbered from 0.

    With no estimator, where there was nothing to learn, it always gives the `prior`.
    """

    def __init__(self, estimator: Any, present: Ints | None, prior: Floats) -> None:
        self.estimator, self.present, self.prior = estimator, present, prior

    @classmethod
    def to(
        cls, z: Floats, y: Floats, problem: Problem, estimator: Any, always: bool = False
    ) -> "Fitted":
        """Fit it, unless the rows are all alike and it need not `always` be fitted."""
        target: Floats | Ints
        model, classes, given = problem.model, problem.classes, {}
        if classes:
            present, target = np.unique(y.astype(int), return_inverse=True)
            prior = np.bincount(y.astype(int), minlength=classes) / len(y)
            if is_balanced(model, True):
                prior = (prior > 0) / len(present)
                if recipe_for(model, classes, len(y), 0).weighs_rows:
                    given["sample_weight"] = balanced_weights(y[None])[0]
        else:
            present, target, prior = None, y, np.array([y[0] + (y - y[0]).mean()])
        same_inputs = ((z == z[0]) | (np.isnan(z) & np.isnan(z[0]))).all()
        if not always and (same_inputs or (y == y[0]).all()):
            return cls(None, present, prior)
        try:
            estimator.fit(z, target, **given)
        except Exception as error:
            if "Too few sampling units" in str(error):
                message = "CatBoost drew no rows for a tree. Raise Subsample, or add rows."
                raise NotApplicable(message) from None
            if not any(sign in str(error) for sign in _NOTHING_TO_LEARN):
                raise
            return cls(None, present, prior)
        fitted = cls(estimator, present, prior)
        fitted.keep(z, target)
        return fitted

    def keep(self, z: Floats, target: Any) -> None:
        """Note whatever else is needed of the rows that it was just fitted to."""

    def answers(self, z: Floats) -> Floats:
        """(points, outputs). An estimator with no probabilities gives its choice all the weight."""
        if self.estimator is None or not len(z):
            return np.tile(self.prior, (len(z), 1))
        if self.present is None:
            return self.estimator.predict(z).astype(float)[:, None]
        if hasattr(self.estimator, "predict_proba"):
            return self._placed(self.estimator.predict_proba(z))
        return np.eye(len(self.prior))[self.present[self.estimator.predict(z)]]

    def margins(self, z: Floats) -> Floats:
        """(points, classes): an SVM's decision function, bent to lie within 0 and 1."""
        if self.estimator is None or self.present is None or not len(z):
            return self.answers(z)
        scores = self.estimator.decision_function(z)
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return self._placed(0.5 + np.arctan(scores) / np.pi)

    def gain(self, terms: int) -> Floats:
        """The fall in impurity that each term brought to a tree."""
        return np.zeros(terms) if self.estimator is None else _tree_gain(self.estimator)

    def products(self, terms: int) -> Products:
        """Of a linear model, or of any that had nothing to learn."""
        return plane_products(self._plane(terms), 0 if self.present is None else len(self.prior))

    def _plane(self, terms: int) -> Floats:
        """A linear model's intercepts and then its slopes: (1 + terms, outputs)."""
        if self.estimator is None:
            return np.vstack([self._untrained(), np.zeros((terms, len(self.prior)))])
        plane = np.vstack([self.estimator.intercept_, np.atleast_2d(self.estimator.coef_).T])
        if self.present is None:
            return plane
        plane = np.pad(plane, ((0, 0), (len(self.present) - plane.shape[1], 0)))
        return np.vstack([self._placed(plane[:1], ABSENT), self._placed(plane[1:])])

    def _untrained(self) -> Floats:
        if self.present is None:
            return self.prior
        return np.log(self.prior, out=np.full_like(self.prior, ABSENT), where=self.prior > 0)

    def _placed(self, values: Floats, absent: float = 0.0) -> Floats:
        placed = np.full((len(values), len(self.prior)), absent)
        placed[:, self.present] = values
        return placed


class Staged(Fitted):
    """A booster. Its stages add up to its prediction, or for classes to a score for each."""

    def steps(self, z: Floats, runs: list[range]) -> Floats:
        """What each run of stages adds: (runs, points, outputs)."""
        steps = np.zeros((len(runs), len(z), len(self.prior)))
        if self.estimator is not None and len(z):
            self._fill(steps, z, runs)
        elif runs[0].start == 0:
            steps[0] = self._untrained()
        return steps

    def stage_gain(self, stage: int, terms: int) -> Floats:
        raise NotImplementedError

    def _fill(self, steps: Floats, z: Floats, runs: list[range]) -> None:
        z = self._inputs(z)
        for step, run in zip(steps, runs, strict=True):
            scores = self._scores(z, run).reshape(len(step), -1)
            if self.present is not None:
                if scores.shape[1] == 1:
                    scores = np.column_stack([np.zeros(len(step)), scores])
                scores = self._placed(scores, ABSENT if run.start == 0 else 0.0)
            step[:] = scores

    def _inputs(self, z: Floats) -> Any:
        return np.ascontiguousarray(z, np.float32)

    def _scores(self, z: Any, run: range) -> Floats:
        raise NotImplementedError


class SklearnStages(Staged):
    def _scores(self, z: Any, run: range) -> Floats:
        booster = self.estimator
        scores = np.zeros((len(z), booster.n_trees_per_iteration_))
        for trees in booster.estimators_[max(run.start, 1) : run.stop]:
            values = [tree.tree_.predict(z)[:, 0] for tree in trees]
            scores += booster.learning_rate * np.column_stack(values)
        if run.start == 0:
            staged = getattr(booster, "staged_decision_function", booster.staged_predict)
            scores += next(staged(z)).reshape(scores.shape)
        return scores

    def stage_gain(self, stage: int, terms: int) -> Floats:
        return np.sum([_tree_gain(tree) for tree in self.estimator.estimators_[stage]], axis=0)


class XGBoostStages(Staged):
    def _scores(self, z: Any, run: range) -> Floats:
        several = self.present is not None and len(self.present) > 2
        # Every call would otherwise add the starting score again.
        nothing = np.zeros((len(z), self.estimator.n_classes_ if several else 1), np.float32)
        return self.estimator.get_booster().inplace_predict(
            z, (run.start, run.stop), "margin", base_margin=nothing if run.start else None
        )

    def stage_gain(self, stage: int, terms: int) -> Floats:
        gain = np.zeros(terms)
        tree = self.estimator.get_booster()[stage]
        for name, amount in tree.get_score(importance_type="total_gain").items():
            gain[int(name.removeprefix("f"))] = amount
        return gain


class LightGBMStages(Staged):
    def _inputs(self, z: Floats) -> Any:
        return np.ascontiguousarray(z)

    def _scores(self, z: Any, run: range) -> Floats:
        booster = self.estimator.booster_
        return booster.predict(z, run.start, len(run), raw_score=True, num_threads=1)

    def stage_gain(self, stage: int, terms: int) -> Floats:
        so_far = self.estimator.booster_.feature_importance
        return so_far("gain", stage + 1) - (so_far("gain", stage) if stage else 0)


class CatBoostStages(Staged):
    def _scores(self, z: Any, run: range) -> Floats:
        return self.estimator.predict(
            z, "RawFormulaVal", ntree_start=run.start, ntree_end=run.stop, thread_count=1
        )


STAGED: dict[str, type[Staged]] = {
    "sklearn_boosting": SklearnStages,
    "xgboost": XGBoostStages,
    "lightgbm": LightGBMStages,
    "catboost": CatBoostStages,
}


def _tree_gain(tree: Any) -> Floats:
    return tree.tree_.compute_feature_importances(normalize=False)
