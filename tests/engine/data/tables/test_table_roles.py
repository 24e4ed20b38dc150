"""The target, the task, and the columns and rows that are left out."""

import numpy as np
import pytest

from engine.data.tables.limits import MAX_CLASSES
from engine.errors import InputError

ROWS = 40
SIZES = np.random.default_rng(0).normal(size=ROWS).round(2)
SORTED_CLASSES = ["a"] * 20 + ["b"] * 20


def table(**columns):
    rows = zip(*columns.values(), strict=True)
    return "\n".join(",".join(map(str, row)) for row in [columns, *rows]) + "\n"


def features(dataset):
    return [column.name for column in dataset.columns]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("n", range(1, ROWS + 1), "row numbers"),
        ("X", range(ROWS), "row numbers"),
        ("Unnamed: 0", range(ROWS), "row numbers"),
        ("PassengerId", range(892, 892 + ROWS), "row numbers"),
        ("Sample No.", [*range(20), *range(20)], "row numbers"),
        ("customer_id", [7919 * at % 1000 for at in range(ROWS)], "identifiers"),
        ("code", [f"K-{at}-B" for at in range(ROWS)], "identifiers"),
        ("remark", [f"this is what person {at} had to say" for at in range(ROWS)], "free text"),
        ("site", ["north"] * ROWS, "constant"),
        ("spare", [""] * ROWS, "empty"),
    ],
)
def test_useless_columns_are_left_out_and_can_be_put_back(opened, name, cells, reason):
    content = table(**{name: cells}, size=SIZES, y=SORTED_CLASSES)
    dataset = opened(content)
    assert features(dataset) == ["size"]
    assert any(f'Left out as {reason}: "{name}"' in note for note in dataset.notes)
    assert features(opened(content, keep=[name])) == [name, "size"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("year", range(1980, 1980 + ROWS)),
        ("x", range(ROWS)),
        ("weight", np.sort(SIZES)),
        ("income", [1000 + 7 * at**2 for at in range(ROWS)]),
        ("rank", np.argsort(SIZES) + 1),
        ("store_id", [1, 2, 3, 7] * 10),
        ("when", np.datetime64("2024-01-01") + np.arange(ROWS)),
        ("flag", [0, 0, 0, ""] * 10),
    ],
)
def test_real_features_stay_though_unique_or_sorted(opened, name, cells):
    assert features(opened(table(**{name: cells}, size=SIZES, y=SORTED_CLASSES))) == [name, "size"]


def test_a_count_that_is_the_only_feature_stays(opened):
    assert features(opened(table(load=range(ROWS), y=SIZES))) == ["load"]
    with pytest.raises(InputError, match=r"No column is left.*row numbers"):
        opened(table(id=range(ROWS), y=SIZES))


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        ([0, 1] * 20, ("0", "1")),
        ([1, 2] * 20, ("1", "2")),
        ([8, 3] * 20, ("3", "8")),
        ([0, 1, 2, 3] * 10, ("0", "1", "2", "3")),
        (["b10", "b2"] * 20, ("b2", "b10")),
        ([0, 1e-8] * 20, ()),
        ([3, 5, 5, 6, 6, 6, 7, 8] * 5, ()),
        ([*SIZES[:-3], "?", "?", "?"], ()),
    ],
)
def test_the_task_is_guessed_and_labels_are_the_users_own(opened, cells, classes):
    dataset = opened(table(size=SIZES, y=cells))
    assert dataset.classes == classes
    assert f"Guessed the task: {dataset.task} (data.task)." in dataset.notes


def test_the_task_can_be_switched(opened):
    assert opened(table(size=SIZES, y=[3, 8] * 20), task="regression").train.y[:2].tolist() == [
        3,
        8,
    ]
    assert opened(table(size=SIZES, y=[0.5, 2] * 20), task="classification").classes == ("0.5", "2")
    with pytest.raises(InputError, match="holds text"):
        opened(table(size=SIZES, y=SORTED_CLASSES), task="regression")


def test_too_many_classes_are_refused(opened):
    values = np.arange(MAX_CLASSES + 1) / 2
    with pytest.raises(InputError, match=f"limit is {MAX_CLASSES}. Choose regression"):
        opened(table(x=values, y=values), task="classification")


def test_a_target_that_is_not_named_is_guessed_aloud(opened):
    dataset = opened(table(Label=SORTED_CLASSES, size=SIZES, site=["north"] * ROWS))
    assert 'Guessed the target: "Label" (data.target).' in dataset.notes
    assert opened(table(a=SIZES, b=-SIZES, id=range(ROWS))).target == "b"


def test_names_are_matched_forgivingly_unless_that_is_ambiguous(opened):
    content = table(
        **{"Body Mass (g)": SIZES, "ph": -SIZES, "pH": SIZES**2, "Kind": SORTED_CLASSES}
    )
    assert features(opened(content, target="kind", ignore=["body_mass_g", "ph"])) == ["pH"]
    with pytest.raises(InputError, match='could mean any of "ph" and "pH"'):
        opened(content, target="PH")
    with pytest.raises(InputError, match='Did you mean "Kind"') as failure:
        opened(content, ignore=["Kinds"])
    assert failure.value.key == "data.ignore"


def test_names_stay_as_typed(opened):
    names = ["<b>x</b>", "cost_$_per_$", "=1+1"]
    assert features(opened(table(**dict.fromkeys(names, SIZES), y=SORTED_CLASSES))) == names


def test_rows_without_a_target_are_dropped_with_a_note(opened):
    dataset = opened("x,y\n1,2.5\n2,\n3,?\n4,7\n")
    assert dataset.train.x[:, 0].tolist() == [1, 4]
    assert "Dropped 2 rows with no target, first on line 3." in dataset.notes


def test_repeated_rows_are_counted(opened):
    x, gaps = [*range(10, 70, 2), *range(10, 30, 2)], ["", 1] * 20
    notes = opened(table(x=x, gaps=gaps, y=[value / 3 for value in x])).notes
    assert any(note.startswith("10 rows repeat") and "flatter the OOB" in note for note in notes)
    assert not any("repeat" in note for note in opened(table(x=x, y=range(ROWS))).notes)


def test_a_target_that_never_varies_is_noted(opened):
    dataset = opened(table(size=SIZES, y=[1234.567] * ROWS))
    assert dataset.task == "regression"
    assert any("never varies" in note for note in dataset.notes)


def test_a_column_of_occasional_remarks_is_not_guessed_as_the_target(opened):
    remarks = ["lodged", "", "", ""] * (ROWS // 4)
    assert opened(table(size=SIZES, crop=SIZES**2, notes=remarks)).target == "crop"


@pytest.mark.parametrize("label", ["Mean", "North Total", "Subtotal:"])
def test_totals_among_the_rows_are_dropped_but_answers_that_sound_alike_stay(opened, label):
    def text(odd_line):
        lines = [f"North,{'ab'[at % 2]},{size},{at % 7}.5" for at, size in enumerate(SIZES)]
        return "\n".join(["site,kind,size,y", *lines[:20], odd_line, *lines[20:], odd_line])

    dataset = opened(text(f"{label},,,70"))
    assert dataset.rows == ROWS and dataset.train.y.max() == 6.5
    assert any("2 rows of totals, first on line 22" in note for note in dataset.notes)
    assert opened(text(f"{label},,,70"), last_line=99).rows == ROWS + 2
    assert opened(text(f"{label},a,,70")).rows == ROWS + 2


def test_an_answer_that_skips_the_next_questions_is_no_total(opened):
    answers = ["Good,price,yes", "Poor,taste,no", "Good,taste,no", "Average,,"] * (ROWS // 4)
    lines = [f"{it},{['north', 'south'][at % 3 > 0]},{at % 7}.5" for at, it in enumerate(answers)]
    assert opened("\n".join(["rating,why,again,site,y", *lines])).rows == len(lines)


@pytest.mark.parametrize(("levels", "is_noted"), [(20, False), (80, True)])
def test_many_thin_levels_are_noted(opened, levels, is_noted):
    rows = range(400)
    town, y = [f"town {row % levels}" for row in rows], [row * 37 % 101 / 3 for row in rows]
    notes = opened(table(town=town, y=y)).notes
    assert any(note.startswith("Many levels with few rows") for note in notes) == is_noted


@pytest.mark.parametrize(("every", "is_noted"), [(2, False), (53, True)])
def test_levels_are_thin_by_the_rows_of_a_rare_class(opened, every, is_noted):
    rows = range(4000)
    shop = [f"shop {row * row % 157}" for row in rows]
    notes = opened(table(shop=shop, y=["no" if row % every else "yes" for row in rows])).notes
    assert any("few rows of a rare class each: " in note for note in notes) == is_noted
