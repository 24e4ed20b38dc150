import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.data.dataset import TrainingSets
from engine.data.load import load_dataset
from engine.data.painted_scenes import sample_as_points
from engine.data.painting.strokes import Brush, Erase, Place, Sketch, Spray
from engine.data.painting.text import MAX_POINTS, read_points
from engine.errors import InputError
from engine.learners.registry import learner_for
from engine.runtime.task import Stop
from engine.scene.data import PaintedData, SketchData
from engine.scene.data.generated import GeneratedData
from engine.scene.edits import changed, validated
from engine.scene.files import scene_from_text, scene_text
from engine.scene.kinds import DATA_KINDS
from engine.scene.models import Forest, Tree

BRUSH = Brush(np.array([0.3, 0.3]))


def painted(tool, settings, *path, brush=BRUSH):
    stroke = Sketch(settings) if tool is Sketch else tool(settings, brush)
    for place in path:
        ((key, text),) = stroke.to(np.array(place, float)).items()
    return settings.model_copy(update={key.removeprefix("data."): text})


def test_a_tree_follows_a_dragged_point_all_the_way_and_a_forest_about_two_thirds():
    before = PaintedData()
    after = painted(Place, before, (5, 3.5), (5, 6), (5, 9.5))

    def share_followed(model):
        fits = []
        for data in (load_dataset(before, 0), load_dataset(after, 0)):
            learner = learner_for(model, data, 0)
            fits += learner.predict(TrainingSets.of(data.train), Stop(), np.array([[5.0]]))
        return (fits[1] - fits[0]).item() / 6

    assert share_followed(Tree()) == pytest.approx(1)
    assert share_followed(Forest(n_estimators=2000)) == pytest.approx(1 - (8 / 9) ** 9, abs=0.04)


def test_a_press_picks_up_a_near_point_without_a_jump_and_otherwise_adds_one():
    start = PaintedData(points="1 1, 5.00001 5")
    assert painted(Place, start, (5.1, 5), (5.1, 5)) == start
    assert painted(Place, start, (5.1, 5), (7.1, 8)).points == "1 1, 7 8"
    assert painted(Place, start, (3, 3), (2.123456, 40)).points == "1 1, 5.00001 5, 2.123 10"


def test_classes_along_one_feature_are_picked_where_they_are_drawn_and_only_slide():
    start = PaintedData(task="classification", points="5 3 0, 5 3 1")
    brush = Brush(np.array([0.3, 0.03]), 1, class_heights=np.array([0.0, 1.0]))
    assert painted(Place, start, (5, 1), (8, 0.2), brush=brush).points == "5 3 0, 8 3 1"
    assert load_dataset(painted(Place, start, (2, 0.5), brush=brush), 0).train.y.tolist() == [
        0,
        1,
        1,
    ]


def test_a_fast_eraser_misses_nothing_on_its_way():
    assert painted(Erase, PaintedData(points="2 5, 5 5, 5 7, 8 5"), (0, 5), (10, 5)).points == "5 7"


def test_spray_is_as_thick_at_any_speed_and_stays_in_view():
    blank = PaintedData(features=2, task="classification", points="")
    brush = Brush(BRUSH.unit, value=1)
    fast = read_points(painted(Spray, blank, (1, 5), (9, 5), brush=brush))
    slow = read_points(painted(Spray, blank, *np.linspace((1, 5), (9, 5), 300), brush=brush))
    assert len(fast) == len(slow) > 30 and set(fast[:, 2]) == {1}
    assert 0.1 < fast[:, 1].std() < 0.4 and np.ptp(fast[:, 0]) > 7
    assert read_points(painted(Spray, blank, (0, 0), (10, 0), brush=brush))[:, 1].min() > 0


def test_a_sketch_changes_only_the_stretch_passed_over_and_is_sampled_like_a_formula():
    sketch = painted(Sketch, SketchData(heights="1 1", noise=0, samples=300), (8, 9), (4, 5))
    rows = load_dataset(sketch, 0).train
    x = rows.x[:, 0]
    inside, outside = abs(x - 6) < 1.9, abs(x - 6) > 2.1
    np.testing.assert_allclose(rows.y[inside], x[inside] + 1, atol=0.01)
    np.testing.assert_allclose(rows.y[outside], 1)


def test_the_view_holds_still_and_nothing_is_held_out():
    data = load_dataset(PaintedData(points="4 4, 5 5, 6 4", left=-1, top=20), 0)
    assert (data.columns[0].low, data.columns[0].high, data.target_range) == (-1, 10, (0, 20))
    assert data.truth is None and len(data.train.y) == 3 and not len(data.test.y)


@pytest.mark.parametrize("features", [1, 2])
@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize("points", ["1 2.5, 3 4.5", "1 2 0, 3 4 5", "1 2 0.5, 3 4 9"])
def test_any_points_suit_any_task_and_dimension(features, task, points):
    data = load_dataset(PaintedData(features=features, task=task, points=points), 0)
    assert data.train.x.shape == (2, features) and data.train.y[0] < data.train.y[1]
    assert not data.classes or data.train.y.max() < len(data.classes)


@pytest.mark.parametrize("kind", [n for n, k in DATA_KINDS.items() if issubclass(k, GeneratedData)])
def test_any_generated_sample_turns_into_points_that_save_compactly(kind):
    scene = validated({"data": {"kind": kind, "samples": 40}})
    edited = changed(scene, sample_as_points(scene))
    sample, points = load_dataset(scene.data, 0), load_dataset(edited.data, 0)
    assert points.classes == sample.classes
    assert [c.name for c in points.columns] == [c.name for c in sample.columns[:2]]
    for old, new in zip(
        [*sample.train.x.T[:2], sample.train.y], [*points.train.x.T, points.train.y], strict=True
    ):
        np.testing.assert_allclose(new, old, atol=np.ptp(old) / 1000)
    text = scene_text(edited)
    assert len(text) < 1500 and scene_from_text(text, None).data == edited.data


def test_the_sample_on_show_is_the_one_that_becomes_points():
    scene = validated({"panels": {"tubes": {"sample": 3}}})
    third = load_dataset(scene.data, 0).training_sets(range(2, 3))
    np.testing.assert_allclose(
        read_points(sample_as_points(scene)["data"])[:, 2], third.y[0], atol=1e-3
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (PaintedData(points="1 2, 3"), "Point 2 must be two or three numbers"),
        (PaintedData(points="1 nan, 3 4"), "Point 1"),
        (PaintedData(points="1 1," * MAX_POINTS + "1 1"), "holds up to 1,500 points"),
        (PaintedData(top=-1), "must end above"),
        (SketchData(heights="1"), "A sketch must be"),
    ],
)
def test_bad_paintings_are_explained(settings, message):
    with pytest.raises(InputError, match=message):
        load_dataset(settings, 0)


@given(st.text("0123 ,.-einf\n", max_size=30))
def test_any_text_gives_finite_points_or_a_message(text):
    try:
        points = read_points(PaintedData(task="classification", points=text))
    except InputError as error:
        assert error.key == "data.points"
    else:
        assert np.isfinite(points).all()
