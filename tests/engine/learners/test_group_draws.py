import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from engine.data.dataset import Rows, TrainingSets
from engine.data.fixed import FixedDataset, Heading
from engine.learners.registry import learner_for
from engine.runtime.task import Stop
from engine.scene.adapted_models import Linear, Neighbours
from engine.scene.models import Bagging, Boosting, Forest

GROUPS = np.random.default_rng(0).permutation(3 * np.arange(12).repeat([1, 2, 3, 30] * 3))


def fit(model, classes=()):
    random = np.random.default_rng(1)
    x = random.normal(size=(len(GROUPS), 1))
    y = 1.0 * random.integers(3, size=len(x)) if classes else x[:, 0] + random.normal(size=len(x))
    dataset = FixedDataset("rows", [Heading("x")], Rows(x, y, GROUPS), target="y", classes=classes)
    members = learner_for(model, dataset, 0).fit(TrainingSets.of(dataset.train), range(20), Stop())
    return members, x, y


@pytest.mark.parametrize(
    ("model", "drawn"),
    [
        (Forest(), 12),
        (Forest(class_weight="balanced"), 12),
        (Forest(bootstrap=False, max_samples=0.5), 6),
        (Boosting(subsample=0.25), 3),
        (Neighbours(bags=20), 12),
    ],
)
def test_members_draw_whole_groups(model, drawn):
    draws = fit(model, ("a", "b", "c"))[0].draws()
    _, firsts, group = np.unique(GROUPS, return_index=True, return_inverse=True)
    np.testing.assert_array_equal(draws, draws[:, firsts][:, group])
    assert (draws[:, firsts].sum(axis=1) == drawn).all() and len(np.unique(draws, axis=0)) > 10


@pytest.mark.parametrize(
    ("model", "reference"),
    [
        (Bagging(max_depth=3), DecisionTreeRegressor(max_depth=3)),
        (Bagging(bootstrap=False, max_samples=0.1), DecisionTreeRegressor()),
        (Bagging(criterion="entropy"), DecisionTreeClassifier(criterion="entropy")),
        (Linear(bags=20), LinearRegression()),
    ],
)
def test_each_member_is_scikit_learns_fit_to_its_groups(model, reference):
    classify = isinstance(reference, DecisionTreeClassifier)
    members, x, y = fit(model, ("a", "b", "c") if classify else ())
    for draws, answers in zip(members.draws(), members.each(x)[0], strict=True):
        expected = reference.fit(x, y, sample_weight=draws).predict(x)
        ours = answers.argmax(axis=1) if classify else answers[:, 0]
        assert ours[draws > 0] == pytest.approx(expected[draws > 0])
