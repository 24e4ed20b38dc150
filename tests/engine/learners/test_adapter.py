import importlib.util
import os
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble, linear_model
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from engine.data.dataset import Rows, TrainingSets
from engine.data.fixed import FixedDataset, Heading
from engine.data.grid import Grid
from engine.errors import NotApplicable
from engine.learners import adapter
from engine.learners.adapted import processes
from engine.learners.adapted.encoding import Encoder, Preparation, categories_of
from engine.learners.adapted.members import random_state
from engine.learners.adapted.recipes import recipe_for
from engine.learners.adapter import adapted_learner
from engine.learners.coefficients import standardised_coefficients
from engine.learners.registry import learner_for
from engine.learners.sampling import bootstrap_draws
from engine.runtime.task import Cancelled, Stop
from engine.scene import adapted_models as models

KINDS = get_args(models.AdaptedModel)
BOOSTERS = [kind for kind in KINDS if kind().kind in adapter.STAGED]


def small(kind, **changes):
    if issubclass(kind, models.OptionalBooster) and not importlib.util.find_spec(kind().kind):
        pytest.skip(f"{kind.title} is optional")
    few = {"n_estimators": 8, "min_child_samples": 2}
    return kind(**{name: few[name] for name in few if name in kind.model_fields} | changes)


def table(x, y, classes=0, headings=None):
    headings = headings or [Heading(f"x{index}") for index in range(x.shape[1])]
    names = tuple(map(str, range(classes)))
    return FixedDataset("rows", headings, Rows(x, y.astype(float)), target="y", classes=names)


def plain(classes=0, rows=60, features=3, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, features))
    y = 3 * x[:, 0] + random.normal(size=rows)
    if classes:
        y = np.digitize(y, np.quantile(y, np.linspace(0, 1, classes + 1)[1:-1]))
    return table(x * 5 + 20, y, classes)


def messy(classes=0, rows=150):
    random = np.random.default_rng(1)
    signal, level = random.normal(size=rows), random.integers(3, size=rows)
    x = np.column_stack(
        [
            level,
            signal,
            1.7e9 + random.uniform(0, 1e7, rows),
            np.full(rows, 0.1),
            np.full(rows, np.nan),
            random.integers(200, size=rows),
        ]
    )
    y = 2 * signal + 3 * (level == 1)
    x[random.random(x.shape) < 0.05] = np.nan
    headings = [
        Heading("few", "category", ("a", "b", "c", "unseen")),
        Heading("signal"),
        Heading("when", "date"),
        Heading("constant"),
        Heading("empty"),
        Heading("many", "category", tuple(map(str, range(200)))),
    ]
    return table(x, np.digitize(y, [0, 2][: classes - 1]) if classes else y, classes, headings)


def predicted(model, data, x=None, train=None):
    sets = TrainingSets.of(train or data.train)
    where = data.train.x if x is None else x
    return learner_for(model, data, 0).predict(sets, Stop(), where)[0][0]


def fitted(model, data, span=None):
    learner = learner_for(model, data, 0)
    return learner.fit(TrainingSets.of(data.train), span or range(learner.size), Stop())


def with_powers(degree, estimator):
    powers = PolynomialFeatures(degree, include_bias=False)
    return make_pipeline(StandardScaler(), powers, StandardScaler(), estimator)


@settings(max_examples=25)
@given(st.integers(3, 30), st.integers(1, 3), st.integers(1, 3), st.sampled_from([0, 0.01, 30]))
def test_least_squares_is_scikit_learns(rows, features, degree, alpha):
    data, x = plain(0, rows, features), plain(0, 9, features, seed=1).train.x
    model = models.Ridge(alpha=alpha, degree=degree) if alpha else models.Polynomial(degree=degree)
    reference = linear_model.Ridge(alpha) if alpha else linear_model.LinearRegression(tol=1e-10)
    expected = with_powers(degree, reference).fit(data.train.x, data.train.y).predict(x)
    assert predicted(model, data, x)[:, 0] == pytest.approx(expected, rel=1e-6, abs=1e-6)


def test_the_square_of_a_two_valued_feature_is_not_rounding_magnified():
    data = table(np.array([[0.1], [0.7], [0.1], [0.7]]), np.array([0, 1, 0, 1]))
    assert predicted(models.Polynomial(), data, np.array([[0.4]])) == pytest.approx(0.5)


def test_a_polynomial_passes_through_as_many_points_as_it_has_terms():
    data = plain(rows=10, features=1)
    assert predicted(models.Polynomial(degree=9), data)[:, 0] == pytest.approx(
        data.train.y, abs=1e-4
    )


@settings(max_examples=25)
@given(st.integers(4, 40), st.integers(2, 4), st.integers(1, 3), st.sampled_from([0.001, 1, 30]))
def test_bagged_logistic_regression_is_scikit_learns_on_each_resample(
    rows, classes, features, alpha
):
    data = plain(classes, rows, features)
    x, y = data.train.x, data.train.y
    members = fitted(models.Ridge(alpha=alpha, bags=3), data)
    z = StandardScaler().fit_transform(x)
    for answers, counts in zip(members.each(x)[0], members.draws(), strict=True):
        drawn = np.repeat(np.arange(rows), counts)
        present = np.unique(y[drawn]).astype(int)
        expected = np.zeros((rows, classes))
        expected[:, present] = 1
        if len(present) > 1:
            reference = linear_model.LogisticRegression(C=1 / alpha, tol=1e-10, max_iter=9999)
            expected[:, present] = reference.fit(z[drawn], y[drawn]).predict_proba(z)
        assert answers == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("features", [1, 3])
def test_bagged_lines_use_the_trees_resamples(features):
    data = plain(rows=4, features=features)
    x, rows = data.train.x, np.random.default_rng(0).integers(0, 4, (4, 4))
    sets = TrainingSets(x[rows], data.train.y[rows], range(2, 6))
    members = adapted_learner(models.Linear(bags=9), data, 7).fit(sets, range(3, 9), Stop())
    draws, each = bootstrap_draws(7, sets.repeats, range(3, 9), 4), members.each(x)
    for one, member in np.ndindex(4, 6):
        scaler, drawn = StandardScaler().fit(sets.x[one]), np.repeat(range(4), draws[one, member])
        z, y = scaler.transform(sets.x[one])[drawn], sets.y[one, drawn]
        expected = np.full(4, y[0])
        if np.ptp(y):
            expected = linear_model.LinearRegression().fit(z, y).predict(scaler.transform(x))
        assert each[one, member, :, 0] == pytest.approx(expected)
    assert members.total(x) == pytest.approx(each.sum(axis=1))
    assert members.total(x, squared=True) == pytest.approx((each**2).sum(axis=1))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_large_linear_fits_go_to_scikit_learn_with_the_same_result(classes, monkeypatch):
    data, model = messy(classes), models.Linear(bags=2)
    monkeypatch.setattr(adapter, "BATCHED_SECONDS", np.inf)
    batched = predicted(model, data)
    monkeypatch.setattr(adapter, "BATCHED_SECONDS", 0)
    assert predicted(model, data) == pytest.approx(batched, abs=0.01)


@pytest.mark.parametrize("alpha", [0.5, 20.0])
def test_the_lasso_of_two_classes_leaves_its_intercept_free(alpha):
    random = np.random.default_rng(0)
    x = StandardScaler().fit_transform(random.normal(size=(300, 4)))
    y = 1.0 * (x[:, 0] + random.normal(size=300) > 1.5)
    exact = LogisticRegression(C=1 / alpha, l1_ratio=1, solver="saga", tol=1e-9, max_iter=10**5)
    expected = exact.fit(x, y).predict_proba(x)
    assert predicted(models.Lasso(alpha=alpha), table(x, y, 2)) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_polynomial_of_far_more_terms_than_rows_passes_through_them(seed):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 10, (40, 1)) + random.normal(0, 0.1, (40, 2))
    y = np.sin(x[:, 0]) + random.normal(size=40)
    assert predicted(models.Polynomial(degree=20), table(x, y))[:, 0] == pytest.approx(y, abs=1e-3)


def test_encoding_is_scikit_learns_and_learns_from_the_training_rows_only():
    data = messy()
    train, test = data.train.x[:120], data.train.x[120:].copy()
    test[0, 0] = 3
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", max_categories=50, sparse_output=False)
    reference = make_column_transformer((numbers, [1, 2, 3, 4]), (levels, [0, 5])).fit(train)
    encoded = Encoder(train[None], categories_of(data), Preparation())(test[None])[0]
    assert encoded == pytest.approx(reference.transform(test), abs=1e-9)


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_learns_from_a_messy_table(kind, classes):
    data = messy(classes)
    answers, y = predicted(small(kind), data), data.train.y
    if classes:
        assert answers.sum(axis=1) == pytest.approx(1)
        assert (answers.argmax(axis=1) == y).mean() > 0.6
    else:
        assert ((answers[:, 0] - y) ** 2).mean() < 0.7 * y.var()


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_copes_with_rows_that_teach_little(kind):
    data, model = plain(3), small(kind)
    x, y = data.train.x, data.train.y
    assert (predicted(model, data, train=Rows(x[y != 1], y[y != 1]))[:, 1] == 0).all()
    only = predicted(model, data, train=Rows(x[y == 2][:2], y[y == 2][:2]))
    assert only == pytest.approx(np.tile([0, 0, 1], (len(x), 1)))
    alike = predicted(model, data, train=Rows(x[[0, 0, 0, 0]], np.array([0.0, 2, 0, 2])))
    assert alike.sum(axis=1) == pytest.approx(1)
    assert predicted(model, data, x[:0]).shape == (0, 3)
    assert np.isfinite(predicted(model, plain(rows=2))).all()
    assert predicted(model, table(x, np.full(len(x), 1234.567))) == pytest.approx(1234.567)


@pytest.mark.parametrize(
    ("kind", "classes"),
    [(kind, n) for kind in BOOSTERS for n in (0, 2, 3)],
)
def test_stages_add_up_to_the_librarys_own_predictions(kind, classes, monkeypatch):
    monkeypatch.setattr(adapter, "PREVIEW_SECONDS", 0)
    data = plain(classes)
    model = small(kind, subsample=0.7)
    learner, x = adapted_learner(model, data, 0), data.train.x
    chunks = list(learner.chunks(TrainingSets.of(data.train), Stop()))
    assert [len(chunk.span) for chunk in chunks] == [2, 6]
    running = np.concatenate([chunk.each(x)[0] for chunk in chunks]).cumsum(axis=0)
    assert sum(chunk.total(x)[0] for chunk in chunks) == pytest.approx(running[-1], abs=1e-4)
    for count in (1, 4, 8):
        shorter = model.model_copy(update={"n_estimators": count})
        reference = recipe_for(shorter, classes, len(x), random_state(0)).build()
        reference.fit(x, data.train.y)
        expected = reference.predict_proba(x) if classes else reference.predict(x)[:, None]
        assert learner.finish(running[count - 1], count) == pytest.approx(expected, abs=1e-4)
    if kind is not models.CatBoost:
        assert sum(chunk.impurity_decrease().sum(axis=0) for chunk in chunks).argmax() == 0


@pytest.mark.parametrize("kind", [*BOOSTERS, models.AdaBoost])
def test_a_booster_that_stops_early_adds_nothing_more(kind):
    x = np.repeat([[0.0], [1.0]], 3, axis=0)
    changes = {"min_child_samples": 20} if kind is models.LightGBM else {}
    members = fitted(small(kind, **changes), table(x, x[:, 0] + 5))
    assert members.each(x).sum(axis=1) == pytest.approx(members.total(x), abs=1e-5)
    assert members.total(x).mean() == pytest.approx(5.5)


@pytest.mark.parametrize("kind", [models.XGBoost, models.LightGBM, models.CatBoost])
def test_optional_boosters_fit_or_explain_a_tiny_subsample_and_a_huge_target(kind):
    data = plain(rows=10)
    tiny = small(kind, subsample=0.05, n_estimators=50)
    if kind is models.CatBoost:
        with pytest.raises(NotApplicable, match="Raise Subsample"):
            predicted(tiny, data)
    else:
        assert np.isfinite(predicted(tiny, data)).all()
    with pytest.raises(NotApplicable, match="larger units"):
        predicted(small(kind), table(data.train.x, 1e55 * data.train.y))


def test_the_forests_trees_are_those_of_one_whole_forest():
    data = plain()
    x, y = data.train.x, data.train.y
    forest = ensemble.RandomForestRegressor(6, random_state=random_state(0)).fit(x, y)
    members = fitted(models.SklearnForest(n_estimators=6), data, range(4, 6))
    for place, tree in enumerate(forest.estimators_[4:]):
        assert members.each(x)[0, place, :, 0] == pytest.approx(tree.predict(x))
        drawn = np.bincount(forest.estimators_samples_[4 + place], minlength=len(y))
        assert (members.draws()[place] == drawn).all()
        gain = members.impurity_decrease()[place]
        assert gain / gain.sum() == pytest.approx(tree.feature_importances_)


def test_bagged_copies_are_fitted_to_their_draws():
    data = plain(features=1)
    x, y = data.train.x, data.train.y
    members = fitted(models.SklearnTree(bags=3, max_depth=2), data)
    assert (members.draws() == bootstrap_draws(0, range(1), range(3), len(y))[0]).all()
    for answers, counts in zip(members.each(x)[0], members.draws(), strict=True):
        expected = DecisionTreeRegressor(max_depth=2).fit(x, y, sample_weight=counts).predict(x)
        assert answers[:, 0] == pytest.approx(expected)


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize(
    "model",
    [
        models.Linear(bags=10),
        models.Neighbours(bags=10),
        models.AdaBoost(bags=4, n_estimators=3),
        models.SklearnForest(n_estimators=10),
    ],
    ids=lambda model: model.kind,
)
def test_shuffling_the_signal_raises_the_out_of_bag_error_most(model, classes):
    data = plain(classes, rows=150)
    members, unseen = fitted(model, data), plain(classes, rows=150, seed=1).train
    for rise in (
        members.permutation_importance(data.train, True).mean(0),
        members.permutation_importance(unseen, False).mean(0),
    ):
        assert rise[0] > 4 * np.abs(rise[1:]).max()


@pytest.mark.parametrize("kind", [models.Polynomial, models.Neighbours, models.SklearnBoosting])
def test_many_terms_are_answered_in_batches_to_the_same_effect(kind):
    data = plain(features=25 if kind is models.Polynomial else 300)
    grid, members = Grid.over(data, (0, 1)), fitted(small(kind), data)
    expected = members.each(grid.points()[::999])
    assert members.each(grid)[:, :, ::999] == pytest.approx(expected)


def test_a_member_depends_only_on_its_seed_repeat_and_place():
    data, model = plain(), models.SklearnTree(bags=4, max_features=1)

    def answers(seed, repeats, span):
        members = adapted_learner(model, data, seed).fit(data.training_sets(repeats), span, Stop())
        return members.each(data.train.x)

    assert (answers(0, range(3), range(4))[2:, 1:] == answers(0, range(2, 3), range(1, 4))).all()
    assert (answers(0, range(1), range(4)) != answers(1, range(1), range(4))).any()


@pytest.mark.parametrize(
    ("model", "rows", "features", "remedy"),
    [
        (models.SupportVectors(), 500_000, 1, "fewer rows"),
        (models.Polynomial(degree=5), 10, 50, "Lower the degree"),
        (models.Polynomial(degree=6), 50_000, 10, "Lower the degree"),
        (models.SklearnForest(bootstrap=False, max_samples=0.5), 10, 1, "Turn Bootstrap on"),
    ],
)
def test_hopeless_work_is_refused(model, rows, features, remedy):
    with pytest.raises(NotApplicable, match=remedy):
        predicted(model, plain(0, rows, features))


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (models.Linear(), "2,500,000 coefficients"),
        (models.Lasso(), "2,500,000 coefficients"),
        (models.SklearnBoosting(), "500 classes are too many .* fewer stages"),
    ],
)
def test_thousands_of_features_with_hundreds_of_classes_are_refused(model, cause):
    with pytest.raises(NotApplicable, match=cause):
        predicted(model, table(np.zeros((500, 5_000)), np.arange(500), 500))


def test_an_absent_package_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(NotApplicable, match=r"pip install .*\[lightgbm\]"):
        adapted_learner(models.LightGBM(), plain(), 0)


def test_a_long_fit_can_be_stopped_and_its_process_is_ended():
    predicted(models.SupportVectors(), plain())
    process, stop = processes._idle[-1], Stop()
    data = plain(rows=30_000)
    learner = adapted_learner(models.SupportVectors(C=1000), data, 0)
    threading.Timer(0.2, stop.set).start()
    with pytest.raises(Cancelled):
        learner.fit(TrainingSets.of(data.train), range(1), stop)
    assert process.child.wait(timeout=20) != 0


def test_a_call_takes_over_the_process_of_one_just_cancelled(monkeypatch):
    monkeypatch.setattr(processes, "TURN_SECONDS", 30)
    monkeypatch.setattr(processes, "GRACE_SECONDS", 30)
    monkeypatch.setattr(processes._Call, "last_abandoned", -np.inf)
    processes._close_idle()
    first, stop = processes.call("os", Stop(), os.getpid), Stop()
    threading.Timer(0.1, stop.set).start()
    with pytest.raises(Cancelled):
        processes.call("time", stop, time.sleep, 1.0)
    assert processes.call("os", Stop(), os.getpid) == first


def test_a_call_takes_a_process_that_comes_free_before_a_new_one_has_loaded(tmp_path, monkeypatch):
    (tmp_path / "held_up.py").write_text("""
import os, time
while os.path.exists(__file__ + ".held"):
    time.sleep(0.01)
def process_after(seconds):
    time.sleep(seconds)
    return os.getpid()
""")
    monkeypatch.syspath_prepend(tmp_path)
    processes._close_idle()
    call = partial(processes.call, "held_up", Stop(), import_module("held_up").process_after)
    first, hold = call(0), tmp_path / "held_up.py.held"
    hold.touch()
    with ThreadPoolExecutor(2) as pool:
        try:
            assert list(pool.map(call, [0.2] * 4, timeout=20)) == [first] * 4
            assert len(processes._calls) == 1
        finally:
            hold.unlink()


def test_a_library_that_cannot_be_loaded_is_named_to_every_call():
    with ThreadPoolExecutor(6) as pool:
        calls = [pool.submit(processes.call, "unheard_of", Stop(), os.getpid) for _ in range(6)]
    assert all("unheard_of is installed but cannot" in str(it.exception()) for it in calls)


def test_a_librarys_process_does_without_numba():
    processes._close_idle()
    predicted(models.SupportVectors(), plain())
    loaded = processes._idle[-1].ask(eval, "list(__import__('sys').modules)")
    assert "sklearn.svm" in loaded
    assert "numba" not in loaded


def test_a_librarys_warnings_stay_out_of_this_process(capfd):
    filters = list(warnings.filters)
    unconverged = models.Lasso(alpha=1e-9, degree=8)
    assert np.isfinite(predicted(unconverged, plain())).all()
    assert warnings.filters == filters
    assert capfd.readouterr() == ("", "")


def test_no_model_brings_scikit_learn_into_this_process():
    code = """
import sys
from engine.data.load import load_dataset
from engine.learners.adapter import adapted_learner
from engine.scene.adapted_models import Linear, Neighbours
from engine.scene.data import FormulaData
from engine.runtime.task import Stop
data = load_dataset(FormulaData(), 0)
for model in Linear(), Neighbours():
    adapted_learner(model, data, 0).predict(data.training_sets(range(3)), Stop(), data.train.x)
print("sklearn" in sys.modules)
"""
    root = Path(adapter.__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=root)
    assert (done.stdout.strip(), done.stderr) == ("False", "")


def test_coefficients_are_per_standard_deviation_and_miss_an_interaction():
    random = np.random.default_rng(0)
    x = random.normal(size=(2000, 5))
    y = 3 * x[:, 0] - 2 * x[:, 1] + 1.5 * x[:, 2] * x[:, 0] + random.normal(size=2000)
    linear, lasso = standardised_coefficients(table(x * [1, 100, 1, 1, 1], y), 0)
    assert linear == pytest.approx([3, -2, 0, 0, 0], abs=0.2)
    assert (np.abs(lasso) < np.abs(linear)).all()
    for signed in standardised_coefficients(table(x, y > 0, 2), 0):
        assert signed[0] > 1 and signed[1] < -1


def test_the_lasso_of_classes_that_a_plane_parts_drops_noise_and_stays_near_the_linear_model():
    x = np.random.default_rng(0).normal(size=(300, 12))
    x[:, 0] += np.sign(x[:, 0])
    linear, lasso = standardised_coefficients(table(x, x[:, 0] > 0, 2), 0)
    assert linear[0] < lasso[0] < 2 * linear[0]
    assert not lasso[1:].any()


@pytest.mark.parametrize(("rows", "features"), [(300, 6), (40, 60), (7, 2)])
def test_the_lassos_coefficients_are_those_of_lasso_cv(rows, features):
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, features))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y = 5 + 3 * x[:, 0] - x[:, 1] + random.normal(size=rows)
    folds = KFold(5, shuffle=True, random_state=random_state(0))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        expected = LassoCV(cv=folds).fit(x, y).coef_
    assert standardised_coefficients(table(x, y), 0)[1] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_coefficients_give_one_value_for_each_column(classes):
    for values in standardised_coefficients(messy(classes), 0):
        assert values[:2].min() > 2 * np.abs(values[2:5]).max()
        assert values[3:5] == pytest.approx(0, abs=1e-9)
    assert np.isfinite(standardised_coefficients(plain(min(classes, 2), rows=2), 0)).all()
