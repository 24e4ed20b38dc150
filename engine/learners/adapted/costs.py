"""Rough times for each kind of model, and the sizes past which there is no point in starting."""

import math

from engine.errors import NotApplicable
from engine.learners.adapted.members import Problem
from engine.scene import adapted_models as adapted

MAX_POLYNOMIAL_TERMS = 10_000
MAX_CELLS = 250_000_000
"""Rows times terms: 2 GB, of which a fit needs several copies."""
MAX_COEFFICIENTS = 1_000_000
"""Terms times classes. A logistic solver holds 25 copies of them, and its steps slow to match."""
MAX_SVM_ROWS = 100_000
MAX_FIT_SECONDS = 3600

_CALL = 6e-4
"""What scikit-learn spends on checking its inputs, however few they are."""


def line_seconds(problem: Problem, rows: int, points: int) -> float:
    """One of many linear models that numpy fits together."""
    terms = problem.terms
    answering = 2e-9 * points * (terms + 1) * max(1, 2 * problem.classes)
    if problem.classes:
        size = (terms + 1) * (1 if problem.classes == 2 else problem.classes)
        solving = 1e-9 * size**2 * (rows + size)
        return answering + 8e-6 + 1e-7 * rows * (problem.classes + size) + solving
    if terms == 1:
        return answering + 2e-7 + 1e-8 * rows
    return answering + 2e-6 * terms + rows * terms * (3e-8 + 1e-9 * min(rows, terms))


def library_seconds(problem: Problem, rows: int, points: int) -> float:
    """One estimator, one tree of a forest, or one stage of a booster."""
    model, terms, depth = problem.model, problem.terms, math.log2(rows + 1)
    channels = problem.classes if problem.classes > 2 else 1
    match model:
        case adapted.Neighbours():
            searched = min(rows, (depth + model.n_neighbors) * 2.0 ** min(0.7 * terms, 30))
            each_point = 5e-7 + 1e-9 * searched * (20 + terms)
            if terms > 15:  # The library then gives up its k-d tree for a product of matrices.
                each_point = 5e-7 + 3.5e-11 * rows * (43 + terms)
            return 2 * _CALL + 1e-7 * rows * depth + points * each_point
        case adapted.SupportVectors():
            kernel = 1e-8 + 1e-9 * terms
            return 3 * _CALL + kernel * rows * (2 * rows * math.sqrt(1 + model.C) + points)
        case adapted.OptionalBooster():
            leaves = 2 ** getattr(model, "max_depth", 0) if model.kind == "catboost" else 32
            each_term = 5e-9 * rows + 3e-9 * min(rows, 256) * leaves
            each = 2e-5 + terms * each_term + 5e-8 * (rows + points)
            return channels * each + 8 * _CALL / model.n_estimators
        case adapted.SklearnBoosting():
            tree = _tree_seconds(terms, rows, points, min(model.max_depth or depth, depth))
            return channels * (_CALL / 2 + tree)
        case adapted.SklearnTree() | adapted.SklearnForest():
            tree = _tree_seconds(terms, rows, points, min(model.max_depth or depth, depth))
            # A count of draws may be far above the rows, and the library lists every one.
            return 2 * _CALL + tree + 2e-8 * int(getattr(model, "max_samples", None) or 0)
    passes = 30 * channels if problem.classes else min(rows, terms) / 4
    if isinstance(model, adapted.Lasso):
        passes = 100 * channels if problem.classes > 2 else 20
    return 2 * _CALL + 2e-9 * terms * (rows * (10 + passes) + 5 * points)


def _tree_seconds(terms: int, rows: int, points: int, levels: float) -> float:
    return levels * (5e-9 * terms * rows * math.log2(rows + 1) + 5e-9 * points)


def refuse_if_hopeless(problem: Problem, rows: int) -> None:
    """Raise NotApplicable if one fit would not go into memory, or would take hours."""
    model, terms = problem.model, problem.terms
    degree = getattr(model, "degree", 1)
    remedy = "Lower the degree, or use" if degree > 1 else "Use"
    if degree > 1 and terms > MAX_POLYNOMIAL_TERMS:
        raise NotApplicable(
            f"Degree {degree} would make more than {MAX_POLYNOMIAL_TERMS:,} terms of these "
            "features. Lower the degree, or use fewer features."
        )
    if isinstance(model, adapted.SupportVectors) and rows > MAX_SVM_ROWS:
        raise NotApplicable(
            f"An SVM's time grows with the square of the rows, and {rows:,} is past its limit of "
            f"{MAX_SVM_ROWS:,}. Use fewer rows, hold more out, or choose a forest."
        )
    if problem.is_linear and terms * problem.classes > MAX_COEFFICIENTS:
        raise NotApplicable(
            f"{terms:,} terms and {problem.classes:,} classes make {terms * problem.classes:,} "
            f"coefficients, and the limit is {MAX_COEFFICIENTS:,}. "
            f"{remedy} fewer features or classes, or choose a forest."
        )
    # A booster is fitted in one call, and with many classes has a tree for each at every stage.
    is_booster = isinstance(model, adapted.OptionalBooster | adapted.SklearnBoosting)
    stages = getattr(model, "n_estimators", 1) if is_booster else 1
    if rows * terms > MAX_CELLS or stages * library_seconds(problem, rows, 0) > MAX_FIT_SECONDS:
        classes = f" and {problem.classes:,} classes" * (problem.classes > 2)
        raise NotApplicable(
            f"{rows:,} rows of {terms:,} terms{classes} are too many for this model. "
            f"{remedy} fewer {'stages, ' * is_booster}rows or features, or choose a forest."
        )
