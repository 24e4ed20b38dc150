"""What makes groups, what makes a split by time, and what is called a leak."""

import numpy as np
import pandas as pd
import pytest

from engine.data.tables.dataset import table_dataset
from engine.errors import InputError
from engine.scene.data.table import TableData
from tests.dependent_tables import pasted, patients, random_walk


def dataset_of(frame, **settings):
    return table_dataset(TableData(**pasted(frame, **settings)), 0)


def noted(dataset, start):
    return "".join(note for note in dataset.notes if note.startswith(start))


def by_level(levels, name, effect=2.0, rows=600):
    """Independent rows, whose target depends on a category."""
    random = np.random.default_rng(1)
    level, a = random.integers(len(levels), size=rows), random.normal(size=rows)
    y = effect * random.normal(size=len(levels))[level] + a + random.normal(size=rows)
    return pd.DataFrame({name: np.array(levels)[level], "a": a, "y": y})


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("written", ["{}", "P{}", "Ward-{}x"])
@pytest.mark.parametrize("name", ["patient_id", "Subject", "userId", "batch ID", "v1"])
def test_an_identifier_that_repeats_makes_groups_and_is_no_feature(name, written, shuffled):
    frame = patients().sample(frac=1, random_state=0) if shuffled else patients()
    frame.insert(0, name, frame.pop("patient_id").map(written.format))
    dataset = dataset_of(frame)
    assert (dataset.split, dataset.feature_names) == ("groups", tuple("abcd"))
    assert f'"{name}"' in noted(dataset, "Split by") and "40 groups" in noted(dataset, "Split by")
    assert not noted(dataset, "Possible leak")


TOWNS = [f"{first}{last}" for first in ("Ash", "Elm", "Oak", "Yew", "Fir") for last in "abcdefgh"]


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("town", TOWNS),
        ("subject", ["art", "maths", "music", "Latin", "physics", "history"]),
        ("vendor_id", range(1, 4)),
        ("year", range(1980, 2020)),
    ],
)
def test_a_category_makes_no_groups_however_much_it_matters(name, levels, in_order):
    frame = by_level(levels, name)
    dataset = dataset_of(frame.sort_values(name) if in_order else frame)
    assert dataset.split == "random" and name in dataset.feature_names


def test_codes_for_places_and_a_measurement_that_is_repeated_by_design_make_no_groups():
    assert dataset_of(by_level(range(1, 41), "PULocationID")).split == "random"
    heat = np.arange(20, 60).repeat(5)
    frame = pd.DataFrame({"heat": heat, "a": heat**2 / 7, "y": np.sin(heat / 6)})
    assert dataset_of(frame).split == "random"


@pytest.mark.parametrize("seed", range(5))
def test_only_a_date_along_which_targets_are_alike_splits_by_time(seed):
    walk = random_walk(120, seed).sample(frac=1, random_state=0)
    dataset = dataset_of(walk)
    assert dataset.split == "time" and '"date"' in noted(dataset, "Split by time")
    assert dataset.test.x[:, 0].min() > dataset.train.x[:, 0].max() and len(dataset.test.y) == 30
    assert dataset_of(walk.assign(y=walk.a + walk.date.dt.day_of_week / 4)).split == "random"
    assert dataset_of(walk.rename(columns={"date": "birth date"})).split == "random"


def test_rows_of_one_day_that_are_alike_make_no_series():
    frame = by_level(pd.date_range("2020-01-01", periods=60), "date").sort_values("y")
    assert dataset_of(frame).split == "random"


def test_the_guess_can_be_overruled():
    random = dataset_of(patients(), split="random")
    assert random.split == "random" and "patient_id" in random.feature_names
    for wish in ("keep", "verbatim"):
        kept = dataset_of(patients(), **{wish: ["patient_id"]})
        assert kept.split == "groups" and "patient_id" in kept.feature_names
    assert dataset_of(patients(), ignore=["patient_id"]).split == "groups"
    assert dataset_of(by_level(TOWNS, "town"), group="Town").split == "groups"
    assert dataset_of(random_walk().assign(y=range(400, 0, -1)), group="date").split == "time"
    by_order = dataset_of(patients(), split="time")
    assert by_order.row_numbers.tolist() == list(range(1, 241))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"split": "groups"}, "No column looks like an identifier"),
        ({"group": "nothing"}, "nothing"),
        ({"group": "side"}, "has 2 values"),
        ({"split": "time", "group": "town"}, "no order in time"),
    ],
)
def test_a_split_that_cannot_be_made_names_its_cause(settings, cause):
    frame = by_level(TOWNS, "town").assign(side=[0, 1] * 300)
    with pytest.raises(InputError, match=cause) as refusal:
        dataset_of(frame, **settings)
    assert refusal.value.key == "data.group"


def test_a_row_with_no_group_is_its_own_and_one_with_no_time_is_dropped():
    frame = patients().astype({"patient_id": "Int64"})
    frame.loc[[0, 7], "patient_id"] = None
    assert "42 groups" in noted(dataset_of(frame), "Split by")
    walk = random_walk()
    walk.loc[4, "date"], walk.loc[1, "y"] = None, None
    dataset = dataset_of(walk)
    assert "1 row with no time, first on line 6" in noted(dataset, "Dropped")
    assert dataset.row_numbers[:4].tolist() == [1, 3, 4, 6]


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_a_feature_that_gives_the_target_away_is_pointed_out(task):
    frame = by_level(TOWNS[:3], "town", rows=300).sort_values("y")
    assert not noted(dataset_of(frame), "Possible leak")
    frame["after"] = np.exp(frame.y / 3) + 0.001 * frame.a
    if task == "classification":
        frame["y"] = np.where(frame.y > frame.y.quantile(0.9), "lost", "kept")
        frame["letter"] = frame.y.map({"lost": "farewell", "kept": "welcome"})
    note = noted(dataset_of(frame), "Possible leak")
    assert '"after"' in note and ('"letter"' in note) == (task == "classification")
    assert '"a"' not in note and '"town"' not in note
