import itertools
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

from engine.data.dataset import TrainingSets
from engine.errors import InputError
from engine.learners.registry import learner_for
from engine.panels.tree.study import OneTree
from engine.panels.tree_diagram.labels import text_width
from engine.plotting.arrange import arrange
from engine.plotting.marks import Text
from engine.plotting.page.shapes import Box, Label
from engine.plotting.page.sheet import Sheet
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.runtime.scheduler import Scheduler
from engine.runtime.task import Stop, Task
from engine.scene.edits import changed, validated

THEME = load_theme()
WAVE = {"kind": "formula", "formula": "3sin(x)+x", "samples": 60}
BLOBS = {"kind": "blobs", "samples": 90}
FOREST = {"kind": "forest", "n_estimators": 20}
BOOSTING = {"kind": "boosting", "n_estimators": 20}


def outcome_of(data, models, **panels):
    return finished(validated({"data": data, "models": models, "panels": panels}))


def result(outcome, panel, model=0):
    return outcome.numbers[panel].models[model].result


def table(folder, **columns):
    pd.DataFrame(columns).to_csv(folder / "table.csv", index=False)
    return {"kind": "table", "path": str(folder / "table.csv"), "target": "y", "holdout": 0}


def messy(folder, rows=150):
    rng = np.random.default_rng(0)
    size, day = rng.normal(size=rows), rng.integers(0, 400, rows)
    town = rng.choice(["Ayr", "Bath", "Cork", "Derry", "Ely"], rows)
    y = size + day / 100 + 2 * np.isin(town, ["Ayr", "Ely"]) + rng.normal(size=rows)
    size[::7] = np.nan
    return table(folder, size=size, day=np.datetime64("2020-01-01") + day, town=town, y=y)


def diagram(outcome, width=70, height=40):
    return next(outcome.figure("tree", Look(THEME, width, height)).layout.plots())


def texts(plot):
    return [mark.text for mark in plot.marks if isinstance(mark, Text)]


def fitted(outcome, model=0):
    learner = learner_for(outcome.scene.models[model], outcome.dataset, 0)
    return learner, learner.fit(TrainingSets.of(outcome.dataset.train), range(learner.size), Stop())


def test_samples_are_those_that_the_trees_were_grown_on():
    models = [FOREST, {"kind": "linear", "bags": 5}, dict(BOOSTING, subsample=0.5)]
    outcome = outcome_of(WAVE, models, bootstrap={})
    for model in range(3):
        assert (
            result(outcome, "bootstrap", model).counts == fitted(outcome, model)[1].draws()
        ).all()


@pytest.mark.parametrize(
    ("rows", "sampling", "share"),
    [
        (10, {"max_samples": 4}, 0.3439),
        (10, {}, 0.6513),
        (5000, {}, 0.6322),
        (10, {"max_samples": 4, "bootstrap": False}, 0.4),
    ],
)
def test_the_share_in_bag_follows_its_formula(rows, sampling, share):
    model = {"kind": "bagging", "n_estimators": 2000, **sampling}
    [entry] = outcome_of(dict(WAVE, samples=rows), [model], bootstrap={}).report()["panels"][
        "bootstrap"
    ]
    assert entry["expected_share"] == pytest.approx(share, abs=1e-4)
    assert entry["mean_share"] == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize(
    ("panel", "model", "advice"),
    [
        ("bootstrap", {"kind": "extra_trees"}, "Turn Bootstrap on"),
        ("bootstrap", BOOSTING, "Lower Subsample"),
        ("bootstrap", {"kind": "tree"}, "Use Bagging or Forest"),
        ("growth", {"kind": "linear"}, "Set Bagged copies"),
        ("tree", {"kind": "linear"}, "add Tree, Forest or Boosting"),
    ],
)
def test_a_panel_that_cannot_apply_says_what_to_change(panel, model, advice):
    assert advice in outcome_of(WAVE, [model], **{panel: {}}).figure(panel, Look(THEME)).note


@pytest.mark.parametrize("data", [WAVE, BLOBS])
def test_growth_has_the_error_curves_own_errors(data):
    models = [FOREST, BOOSTING, dict(FOREST, voting="majority")]
    panels = outcome_of(data, models, oob={}, growth={"stages": "1, 7, 2,000"}).report()["panels"]
    for grown, curve in zip(panels["growth"], panels["oob"], strict=True):
        assert grown["stages"] == [1, 7, 20]
        assert grown["test_error"] == pytest.approx([curve["test_error"][i] for i in (0, 6, 19)])


def test_a_forest_grows_as_the_running_mean_of_its_trees():
    outcome = outcome_of(WAVE, [FOREST], growth={"stage": 6})
    grown, (_, trees) = result(outcome, "growth"), fitted(outcome)
    each = trees.each(grown.grid)[0]
    assert grown.newest.fit == pytest.approx(each[5])
    assert grown.newest.earlier == pytest.approx(each[:5])
    assert grown.stages[0].prediction == pytest.approx(each[:6].mean(axis=0))
    assert (grown.newest.draws == trees.draws()[5]).all()


@pytest.mark.parametrize("stage", [1, 4])
def test_boosting_shows_scikit_learns_residuals_and_tree(stage):
    outcome = outcome_of(WAVE, [BOOSTING], growth={"stage": stage})
    grown, x, y = result(outcome, "growth"), outcome.dataset.train.x, outcome.dataset.train.y
    oracle = GradientBoostingRegressor(n_estimators=stage).fit(x, y)
    before = [np.full(len(y), y.mean()), *oracle.staged_predict(x)][stage - 1]
    assert grown.newest.residuals[:, 0] == pytest.approx(y - before)
    assert grown.newest.fit[:, 0] == pytest.approx(
        oracle.estimators_[-1, 0].predict(grown.grid.points())
    )
    assert grown.stages[0].prediction[:, 0] == pytest.approx(oracle.predict(grown.grid.points()))


def test_boosted_classes_show_each_leafs_mean_residual():
    data = dict(WAVE, task="classification", threshold=5)
    outcome = outcome_of(data, [dict(BOOSTING, max_depth=1)], growth={"stage": 3})
    grown, x, y = result(outcome, "growth"), outcome.dataset.train.x, outcome.dataset.train.y
    oracle = GradientBoostingClassifier(n_estimators=3, max_depth=1).fit(x, y)
    residuals = y - list(oracle.staged_predict_proba(x))[1][:, 1]
    left = x[:, 0] <= oracle.estimators_[2, 0].tree_.threshold[0]
    assert grown.newest.residuals[:, 1] == pytest.approx(residuals)
    assert grown.newest.fit[[0, -1], 1] == pytest.approx(
        [residuals[left].mean(), residuals[~left].mean()]
    )


@pytest.mark.parametrize("model", [dict(FOREST, n_estimators=40), dict(BOOSTING, n_estimators=40)])
def test_stepping_gives_the_bytes_of_a_fresh_run(model):
    scene = validated(
        {"data": dict(WAVE, samples=4000), "models": [model], "panels": {"growth": {}}}
    )
    stepped, fresh = Scheduler(2), Scheduler(1)
    for stage in (5, 31, 38, 30):
        scene = changed(scene, {"panels.growth.stage": stage})
        last = finished(scene, scheduler=stepped)
    one, other = (result(o, "growth").stages[0] for o in (last, finished(scene, scheduler=fresh)))
    stepped.close(), fresh.close()
    assert one.prediction.tobytes() == other.prediction.tobytes()


@pytest.mark.parametrize(
    ("panel", "key", "value"), [("growth", "stages", "5, lots"), ("tree", "branch", "left")]
)
def test_bad_text_is_refused_by_name(panel, key, value):
    with pytest.raises(InputError, match="such as") as raised:
        validated({"panels": {panel: {key: value}}})
    assert raised.value.key == f"panels.{panel}.{key}"


def by_hand(question, column, value):
    """The answer that a reader of the printed rule would give."""
    condition = question.condition(column)
    if np.isnan(value):
        return question.missing_yes
    if column.kind == "category":
        return column.levels[int(value)] in re.findall(r"[A-Z]\w+", condition)
    if condition == "is missing":
        return False
    written = condition.removeprefix("≤ ").replace("−", "-")
    return value <= (pd.Timestamp(written).timestamp() if column.kind == "date" else float(written))


@pytest.mark.parametrize("kind", ["forest", "extra_trees"])
def test_printed_rules_give_the_models_answer_for_every_row(tmp_path, kind):
    data = dict(messy(tmp_path), holdout=0.25)
    outcome = outcome_of(data, [{"kind": kind, "n_estimators": 4, "max_depth": 6}], tree={})
    dataset = outcome.dataset
    x = np.vstack([dataset.train.x, dataset.test.x])
    for number, answers in enumerate(fitted(outcome)[1].each(x)[0], 1):
        nodes = (
            Task().complete(OneTree(dataset, outcome.scene.models[0], 0, number, 0, "", None)).nodes
        )
        for row, answer in zip(x, answers, strict=True):
            branch = ""
            while question := nodes[branch].question:
                feature = question.feature
                branch += "ny"[int(by_hand(question, dataset.columns[feature], row[feature]))]
            assert nodes[branch].value == answer


def test_dates_read_as_dates_and_categories_as_sets(tmp_path):
    written = "\n".join(texts(diagram(outcome_of(messy(tmp_path), [{"kind": "tree"}], tree={}))))
    assert re.search(r"day\s≤ 202\d-\d\d-\d\d\n", written)
    assert re.search(r"town\sin \{Ayr, Ely\}", written)


def test_missing_values_have_their_side_shown(tmp_path):
    data = table(tmp_path, x=[None, None, 3, 4, 5, 6], y=range(6)) | {"task": "regression"}
    outcome = outcome_of(data, [{"kind": "tree"}], tree={"row": 1})
    assert any("missing" in text for text in texts(diagram(outcome)))
    assert "x is missing → 0.50" in outcome.figure("tree", Look(THEME)).note


def test_a_split_on_gaps_alone_is_drawn_as_is_missing(tmp_path):
    data = table(tmp_path, x=[0, 0, 0, None, None], y=["low"] * 3 + ["high"] * 2)
    plot = diagram(outcome_of(data, [{"kind": "tree"}], tree={"answers": False}))
    assert "x is missing" in texts(plot)
    yes, no = sorted(plot.spots[1:], key=lambda spot: spot.extent[0])
    assert "high 100%" in yes.readout and "Reached if x is missing" in yes.readout
    assert "low 100%" in no.readout and "Reached if x is not missing" in no.readout


def test_close_large_numbers_keep_their_digits():
    points = {"kind": "formula", "formula": "x", "low": 20180131, "high": 20180132, "samples": 2}
    outcome = outcome_of(points, [{"kind": "tree"}], tree={})
    [rule] = [text for text in texts(diagram(outcome)) if "≤" in text]
    low, high = sorted(outcome.dataset.train.x[:, 0])
    assert low <= float(rule.split("≤")[1]) < high


def test_two_neighbouring_day_numbers_are_told_apart(tmp_path):
    outcome = outcome_of(
        table(tmp_path, x=[20180131, 20180132], y=["a", "b"]), [{"kind": "tree"}], tree={}
    )
    assert "x ≤ 20180131.5" in texts(diagram(outcome))


def test_a_constant_target_is_one_leaf(tmp_path):
    data = table(tmp_path, x=[0.5, 3.1, 2.2, 7.4], y=[1234.567] * 4) | {"task": "regression"}
    outcome = outcome_of(data, [{"kind": "tree"}], tree={"first_splits": True})
    assert texts(diagram(outcome)) == ["1234.567", "4 rows", "variance 0"]
    assert outcome.report()["panels"]["tree"][0]["first_splits"] == {"x": 0}


def test_leaves_and_votes_carry_the_users_own_labels(tmp_path):
    data = table(tmp_path, x=[*range(10), *range(100, 110)], y=[3] * 10 + [8] * 10)
    outcome = outcome_of(data, [FOREST], tree={"probe": ["x=105"]})
    assert {"3", "8"} <= set(texts(diagram(outcome)))
    [entry] = outcome.report()["panels"]["tree"]
    assert (entry["votes"], entry["prediction"]) == ({"3": 0, "8": 20}, "8")


@pytest.mark.parametrize("data", [WAVE, BLOBS])
@pytest.mark.parametrize("model", [FOREST, BOOSTING, dict(FOREST, ccp_alpha=0.05)])
def test_the_path_and_the_poll_agree_with_the_model(data, model):
    outcome = outcome_of(data, [model], tree={"row": 9, "tree": 4})
    learner, trees = fitted(outcome)
    each = trees.each(outcome.dataset.train.x[[8]])[0, :, 0]
    [outline] = [state.result for state in outcome.numbers["tree"].extras.values()]
    value = outline.nodes[outline.leaf].value
    assert value == pytest.approx(each[3, : len(value)])
    assert result(outcome, "tree").prediction == pytest.approx(learner.finish(each.sum(axis=0), 20))


def test_a_dominant_predictor_takes_every_bagged_root_but_not_every_forest_root():
    models = [{"kind": "bagging"}, {"kind": "forest"}]
    stumps, whole = (
        outcome_of({"kind": "dominant"}, models, tree={"answers": answers}).report()["panels"][
            "tree"
        ]
        for answers in (False, True)
    )
    assert stumps[0]["first_splits"]["x1"] > 0.95 and stumps[1]["first_splits"]["x1"] < 0.5
    assert [one["first_splits"] for one in stumps] == [one["first_splits"] for one in whole]


def test_a_folded_branch_opens_on_a_click_and_there_is_a_way_back():
    outcome = outcome_of(dict(WAVE, samples=400), [FOREST], tree={})
    spot = max(
        diagram(outcome).spots, key=lambda s: len((s.click or {}).get("panels.tree.branch", ""))
    )
    opened = finished(changed(outcome.scene, spot.click))
    spots = diagram(opened).spots
    assert spots[0].lights == spot.lights
    low, high = spot.lights[0]
    x = outcome.dataset.train.x[fitted(outcome)[1].draws()[0] > 0, 0]
    assert f"\n{((low < x) & (x <= high)).sum()} rows" in spot.readout
    assert {"panels.tree.branch": ""} in [one.click for one in spots]


@pytest.mark.parametrize(("width", "height"), [(26, 17), (38, 24), (70, 38), (140, 70)])
@pytest.mark.parametrize("projected", [False, True])
def test_boxes_never_overlap_and_their_text_is_whole(tmp_path, width, height, projected):
    sheet = Sheet(THEME, 14, lambda text, bold: 0.95 * text_width(text), True, projected=projected)
    for data, tree in itertools.product((WAVE, BLOBS, messy(tmp_path)), (1, 2, 3)):
        figure = outcome_of(data, [FOREST], tree={"tree": tree}).figure(
            "tree", Look(THEME, width, height, projected=projected)
        )
        plot = next(figure.layout.plots())
        boxes = [spot.extent for spot in plot.spots]
        assert all(0 <= a[0] < a[1] <= plot.x.high and plot.y.low - 1e-9 <= a[2] for a in boxes)
        for a, b in itertools.combinations(boxes, 2):
            assert a[1] <= b[0] or b[1] <= a[0] or a[3] <= b[2] or b[3] <= a[2]
        page = arrange(figure, Box(0, 0, 14 * width, 14 * height), sheet)
        assert set(texts(plot)) <= {shape.text for shape in page.shapes if isinstance(shape, Label)}
        room = page.plots[0].area
        assert room.height / -plot.y.low > 0.88 * room.width / plot.x.high


@pytest.mark.parametrize("source", ["wave", "blobs", "table"])
def test_every_kind_of_learner_is_drawn_or_explained(tmp_path, source):
    data = {"wave": WAVE, "blobs": BLOBS, "table": messy(tmp_path)}[source]
    models = [
        FOREST,
        dict(BOOSTING, subsample=0.6),
        {"kind": "tree"},
        {"kind": "linear", "bags": 4},
    ]
    models += [{"kind": kind, "n_estimators": 4} for kind in ("sklearn_forest", "sklearn_boosting")]
    for growth in ({}, {"view": "line", "stage": 1}, {"stages": "2, 5"}):
        outcome = outcome_of(data, models, bootstrap={}, growth=growth, tree={"first_splits": True})
        assert not outcome.crashed
        for name, look in itertools.product(outcome.names, (Look(THEME), Look(THEME, 8, 5))):
            assert any(outcome.figure(name, look).layout.plots())
        assert all(
            entry["stages"]
            for i, entry in enumerate(outcome.report()["panels"]["growth"])
            if i != 2
        )
