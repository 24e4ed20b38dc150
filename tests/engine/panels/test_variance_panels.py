"""The trade-off, averaging and dartboard panels, and their probes."""

import json
from dataclasses import replace

import numpy as np
import pytest

from engine.data.load import load_dataset
from engine.data.probes import placed_probes
from engine.errors import InputError
from engine.learners import grown
from engine.learners.registry import learner_for
from engine.panels.tradeoff.sweeps import Sweep
from engine.plotting.anchors import annotated
from engine.plotting.ghosts import with_ghosts
from engine.plotting.marks import Points
from engine.plotting.theme import Look, load_theme
from engine.plotting.transforms import held
from engine.runtime.outcome import finished
from engine.runtime.panel import panel_of_kind
from engine.runtime.scheduler import Scheduler
from engine.runtime.task import Stop, Task
from engine.scene.edits import changed, validated
from engine.scene.files import scene_from_text, scene_text
from engine.scene.kinds import KINDS
from engine.stats.samples import MANY_POINTS, Samples
from tests.fitting import first_panel

LOOK = Look(load_theme())
FOREST = {"kind": "forest", "n_estimators": 12}
WAVE = {"formula": "3*sin(x) + x", "samples": 25}
PLANE = {"formula": "3*sin(x1) + x2", "samples": 25}
BLOBS = {"kind": "blobs", "samples": 40}


def scene_of(panel, data=WAVE, models=(FOREST,), **settings):
    return validated({"data": data, "models": list(models), "panels": {panel: settings}})


def data_of(scene):
    return load_dataset(scene.data, scene.seed)


def study_of(scene, index=0):
    return panel_of_kind(next(iter(scene.panels))).study(first_panel(scene), scene.models[index])


def entries(scene):
    return finished(scene).report()["panels"][next(iter(scene.panels))]


def plots(scene, name):
    return list(finished(scene).figure(name, LOOK).layout.plots())


@pytest.fixture
def grown_trees(monkeypatch):
    """A list that gains the number of trees in each call of the grower."""
    counts, grow = [], grown.grow

    def counting(training, balance, rules, keys, *rest):
        counts.append(keys.size)
        return grow(training, balance, rules, keys, *rest)

    monkeypatch.setattr(grown, "grow", counting)
    return counts


@pytest.fixture
def table(tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "rides.csv"
    rows = [
        f"{km:.2f},{'ab'[i % 2]}=x,2024-0{1 + i % 9}-1{i % 7},{2 * km + random.normal():.2f}"
        for i, km in enumerate(random.uniform(0, 10, 60))
    ]
    path.write_text("\n".join(["km,zone,day,fare", *rows]))
    return {"kind": "table", "path": str(path), "target": "fare"}


@pytest.mark.parametrize(
    ("data", "model"),
    [
        (WAVE, FOREST),
        (PLANE | {"formula": "1e9 + x1 - x2"}, FOREST),
        (BLOBS, FOREST),
        (BLOBS, FOREST | {"voting": "majority"}),
        (WAVE, {"kind": "linear", "bags": 6}),
    ],
)
def test_the_terms_are_those_of_the_textbook(data, model):
    scene = scene_of("tradeoff", data, [model], parameter="data.samples", values=[25], repeats=8)
    dataset = data_of(changed(scene, {"data.samples": 25}))
    learner, sets = learner_for(scene.models[0], dataset, 0), dataset.training_sets(range(8))
    members, half = learner.fit(sets, range(learner.size), Stop()), 0.5 if dataset.classes else 1
    if len(dataset.columns) == 1:
        x, weights = np.linspace(0, 10, 500)[:, None], np.r_[0.5, np.ones(498), 0.5] / 499
        each, truth = members.each(x), dataset.truth.mean(x)
        variance = each.mean(axis=1).var(axis=0, ddof=1)[:, 0] @ weights
        bias2 = ((each.mean(axis=(0, 1)) - truth) ** 2)[:, 0] @ weights - variance / 8
        centred = (each - each.mean(axis=0)) * np.sqrt(weights / 7)[:, None]
    else:
        x = Samples(Task(), dataset, False, MANY_POINTS).points(range(8)).x
        each = members.each(x)
        errors = each.mean(axis=1) - np.array([dataset.truth.mean(points) for points in x])
        variance = half * ((errors[::2] - errors[1::2]) ** 2).sum(axis=2).mean() / 2
        bias2 = half * (errors[::2] * errors[1::2]).sum(axis=2).mean()
        centred = each[::2] - each[1::2]
    # Every pair of different members, across the training sets.
    covariances = np.einsum("rapk,rbpk->ab", centred, centred)
    shared = covariances[~np.eye(learner.size, dtype=bool)].mean()
    observed = np.eye(dataset.outputs)[sets.y.astype(int)] if dataset.classes else sets.y[..., None]
    train = half * ((members.each(sets.x).mean(axis=1) - observed) ** 2).sum(axis=2).mean()

    (entry,) = entries(scene)
    assert entry["variance"] == pytest.approx([variance], rel=1e-4)
    assert entry["bias2"] == pytest.approx([bias2], rel=1e-4)
    assert entry["train_error"] == pytest.approx([train], rel=1e-4)
    assert entry["rho"] == pytest.approx([shared / covariances.diagonal().mean()], abs=0.02)


def test_fewer_features_per_split_decorrelate_the_trees():
    formula = f"({' + '.join(f'x{i}' for i in range(1, 51))}) / sqrt(50)"
    data = {"formula": formula, "inputs": "normal", "samples": 100}
    scene = scene_of(
        "tradeoff",
        data,
        [{"kind": "forest"}],
        parameter="max_features",
        values=[1, 7, 25, 50],
        repeats=100,
    )
    (entry,) = entries(scene)
    # One run of 100 repeats varies by about 5%, and so does the reference.
    assert entry["rho"] == pytest.approx([0.017, 0.032, 0.050, 0.063], rel=0.15)
    assert entry["variance"] == pytest.approx([0.056, 0.086, 0.123, 0.149], rel=0.15)
    assert entry["bias2"] == pytest.approx([0.83, 0.73, 0.70, 0.69], rel=0.06)


@pytest.mark.parametrize("data", [WAVE, PLANE, BLOBS])
def test_measured_variance_follows_the_formula(data):
    (entry,) = entries(scene_of("averaging", data, [{"kind": "forest"}], repeats=500))
    rho, sigma2 = entry["rho"], entry["member_variance"]
    assert 0 < rho < 1
    for trees in (1, 10, 100):
        at = entry["trees"].index(trees)
        formula = rho * sigma2 + (1 - rho) * sigma2 / trees
        assert entry["formula"][at] == pytest.approx(formula)
        assert abs(entry["variance"][at] - formula) < 3 * entry["variance_se"][at] < 0.25 * formula


def test_identical_trees_gain_nothing_from_averaging():
    (entry,) = entries(scene_of("averaging", models=[FOREST | {"bootstrap": False}], repeats=20))
    assert entry["rho"] == pytest.approx(1)
    assert entry["variance"] == pytest.approx([entry["floor"]] * len(entry["trees"]))


@pytest.mark.parametrize(("rho", "variance"), [(0, 0.01), (0.5, 0.505), (1, 1)])
def test_the_mean_of_correlated_normals(rho, variance):
    (entry,) = entries(scene_of("averaging", form="pure", rho=rho, count=100))
    assert entry["variance"] == pytest.approx([1, variance], rel=0.04)


@pytest.mark.parametrize(
    ("kind", "parameter"),
    [("forest", "n_estimators"), ("boosting", "n_estimators"), ("ridge", "bags")],
)
@pytest.mark.parametrize("data", [WAVE, BLOBS])
def test_a_sweep_of_sizes_equals_separate_fits(kind, parameter, data):
    scene = scene_of("tradeoff", data, [{"kind": kind}], parameter=parameter, repeats=4)
    (together,) = entries(changed(scene, {"panels.tradeoff.values": "7,1,30"}))
    apart = [entries(changed(scene, {"panels.tradeoff.values": [n]}))[0] for n in (7, 1, 30)]
    for key in ("bias2", "variance", "train_error"):
        assert together[key] == pytest.approx([entry[key][0] for entry in apart])


def test_a_sweep_of_sizes_grows_each_tree_once_and_trusts_no_dip(grown_trees):
    scene = scene_of("tradeoff", parameter="n_estimators", values=[*range(20, 41)], repeats=3)
    curves = Task().complete(study_of(scene))
    assert sum(grown_trees) == 3 * 40
    assert curves.terms["error"].argmin() != curves.best == 20


def test_a_sweep_of_the_data_calls_nothing_best_and_judges_skill_where_there_is_most():
    data = WAVE | {"task": "classification", "class_share": 0.5, "samples": 60}
    scene = scene_of("tradeoff", data, parameter="data.threshold", values=[5, 11], repeats=9)
    (entry,), (plot, *_) = entries(scene), plots(scene, "tradeoff")
    assert entry["no_skill_error"][1] < 0.5 * entry["no_skill_error"][0]
    assert entry["best"] == 11
    assert not any("skill" in note for note in entry.get("notes", ()))
    assert "best" not in plot.subtitle


def test_the_footnote_of_swept_data_judges_skill_where_the_report_does():
    data = WAVE | {"task": "classification", "samples": 60}
    models = [{"kind": "tree"}]
    scene = scene_of(
        "tradeoff", data, models, parameter="data.threshold", values=[5, 12], repeats=30
    )
    (entry,) = entries(scene)
    assert entry["best"] == 12
    assert entry["best_error"] == entry["error"][1] > entry["no_skill_error"][1]
    assert entry["error"][0] < entry["no_skill_error"][0]
    assert "better than" not in finished(scene).figure("tradeoff", LOOK).note
    assert "notes" not in entry


def test_an_annotation_stays_when_the_models_come_to_share_a_plot():
    note = {"kind": "highlight", "x": [1, 2], "plot": "errors 1", "plot_title": "Forest"}
    models = [{"kind": "tree"}, FOREST]
    scene = scene_of("tradeoff", WAVE, models, repeats=2, layout="overlaid", annotations=[note])

    def notes(scene):
        figure = annotated(
            finished(scene).figure("tradeoff", LOOK), scene.panels["tradeoff"].annotations
        )
        return next(figure.layout.plots()).notes

    assert notes(scene)
    other = changed(scene, {"models.1": {"kind": "boosting", "n_estimators": 2}})
    assert not notes(other)


def test_a_reference_is_drawn_before_the_swept_models_arrive():
    scene = scene_of("tradeoff", models=[FOREST | {"hidden": True}, {"kind": "linear"}], repeats=3)
    (plot,) = plots(scene, "tradeoff")
    assert [spot.click for spot in plot.spots] == [None] * len(plot.x.ticks)


def test_the_key_to_the_interval_has_the_swept_models_colour():
    scene = scene_of("tradeoff", models=[{"kind": "linear"}, FOREST], repeats=3)
    figure = finished(scene).figure("tradeoff", LOOK)
    assert figure.legend[0].colour == next(figure.layout.plots()).title_colour


def test_a_rough_curve_is_whole_and_more_repeats_carry_on(grown_trees):
    scene, task = scene_of("tradeoff", models=[{"kind": "forest"}], values=[1, 9]), Task()
    task.complete(study_of(scene))
    rough = task.complete(replace(study_of(scene), repeats=2))
    assert np.isfinite(rough.terms["error"]).all()
    grown_trees.clear()
    more = replace(study_of(scene), repeats=110)
    carried_on = task.complete(more)
    assert sum(grown_trees) < 2 * 40 * 100
    assert np.array_equal(carried_on.terms["error"], Task().complete(more).terms["error"])


@pytest.mark.parametrize("parameter", ["max_depth", "n_estimators", "data.samples"])
def test_a_click_adopts_a_value_and_refits_nothing(parameter):
    scene = scene_of("tradeoff", parameter=parameter, repeats=2)
    spot = plots(scene, "tradeoff")[0].spots[1]
    clicked = changed(scene, spot.click)
    sweep = Sweep.of(first_panel(clicked))
    assert clicked != scene
    assert repr(study_of(clicked)) == repr(study_of(scene))
    assert sweep.place(sweep.owner_for(0), data_of(clicked)) == 1


def test_values_may_be_counts_shares_and_words():
    scene = scene_of("tradeoff", PLANE, [FOREST, {"kind": "linear"}], parameter="max_features")
    scene = changed(
        scene, {"panels.tradeoff.values": "1,1.0,none,sqrt", "panels.tradeoff.repeats": 5}
    )
    assert scene_from_text(scene_text(scene)) == scene
    forest, line = entries(scene)
    one, whole, unlimited, root = forest["variance"]
    assert one == root != whole == unlimited
    assert json.dumps(forest["values"]) == '[1, 1.0, "none", "sqrt"]'
    assert len(set(line["error"])) == 1
    assert line["rho"] is None


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"parameter": "max_dept"}, 'Did you mean "max_depth"'),
        ({"parameter": "criterion"}, "no numeric setting"),
        ({"values": "1,0"}, "max_depth must be a whole number"),
        ({"values": [True]}, "must list numbers"),
        ({"values": list(range(1, 200))}, "at most 100"),
        ({"parameter": "data.low", "values": [20]}, "cannot be made"),
    ],
)
def test_a_bad_sweep_names_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        finished(
            changed(scene_of("tradeoff"), {f"panels.tradeoff.{k}": v for k, v in changes.items()})
        )


def test_values_that_make_no_data_are_left_out():
    scene = scene_of("tradeoff", PLANE, parameter="data.features", values=[1, 3], repeats=3)
    report = finished(scene).report()
    assert [error is None for error in report["panels"]["tradeoff"][0]["error"]] == [True, False]
    assert "uses x2" in report["notes"][0]


def test_every_slider_has_usual_values_that_it_accepts():
    cases = [
        (WAVE | {"samples": samples}, kind, "", group)
        for kind, group in KINDS["models"].items()
        for samples in (2, 5000)
    ]
    generators = {k: group for k, group in KINDS["data"].items() if "samples" in group.model_fields}
    cases += [({"kind": kind}, "tree", "data.", group) for kind, group in generators.items()]
    for data, model, prefix, group in cases:
        for name in (name for name, declared in group.declared().items() if declared.slider):
            scene = scene_of("tradeoff", data, [{"kind": model}], parameter=prefix + name)
            sweep = Sweep.of(first_panel(scene))
            owner = sweep.owners[sweep.owner_for(0)]
            assert 1 <= len(sweep.values) <= 14, name
            assert all(sweep.variant(owner, value) for value in sweep.values), (name, sweep.values)


def test_a_table_has_no_truth_and_scores_only_unseen_rows(table):
    scene = scene_of("tradeoff", table, [{"kind": "tree"}, FOREST], values=["none"], repeats=30)
    tree, forest = entries(scene)
    assert (tree["bias2"], tree["noise"], tree["train_error"]) == (None, None, [pytest.approx(0)])
    assert tree["bias2_plus_noise"][0] > 0.7
    assert 0 < forest["rho"][0] < 1
    swept_data = changed(scene, {"panels.tradeoff.parameter": "data.holdout"})
    assert "rows are fixed" in finished(swept_data).figure("tradeoff", LOOK).note
    (darts,) = entries(scene_of("dartboard", table, repeats=10))
    assert darts["truth"] is darts["bias2"] is None
    assert min(darts["variance"]) > 0


def test_darts_are_the_errors_of_the_refits():
    scene = scene_of(
        "dartboard", models=[{"kind": "linear"}], repeats=40, probe_a=["x=1"], probe_b=7
    )
    sets, probes = data_of(scene).training_sets(range(40)), np.array([1.0, 7.0])
    lines = [
        np.polyval(np.polyfit(x[:, 0], y, 1), probes) for x, y in zip(sets.x, sets.y, strict=True)
    ]
    errors = lines - (3 * np.sin(probes) + probes)
    assert Task().complete(study_of(scene)).errors == pytest.approx(errors)
    assert entries(scene)[0]["variance"] == pytest.approx(errors.var(axis=0, ddof=1))


def test_full_holes_keep_their_proportions():
    data = {"formula": "x", "task": "classification", "threshold": 2.5, "samples": 40}
    scene = scene_of("dartboard", data, [{"kind": "tree"}], repeats=400)
    [board] = plots(scene, "dartboard")
    errors = Task().complete(study_of(scene)).errors
    counts = np.sort(np.unique(errors.round(5), axis=0, return_counts=True)[1])
    areas = np.sort(board.marks[board.backdrop].size) ** 2
    assert counts[-2] > 36
    assert areas[-2] / areas[-1] == pytest.approx(counts[-2] / counts[-1])


def test_darts_in_a_heap_have_no_edges_to_rub_each_other_out():
    models = [{"kind": "tree"}, {"kind": "ridge", "alpha": 1e4}]
    data = {"formula": "0*x", "samples": 300}
    boards = plots(scene_of("dartboard", data, models, repeats=100), "dartboard")
    assert [it.marks[it.backdrop].edge for it in boards] == [LOOK.theme.paper, None]


@pytest.mark.parametrize("kind", ["forest", "boosting"])
def test_moving_a_probe_grows_no_tree(kind, grown_trees):
    scene, task = scene_of("dartboard", BLOBS, [{"kind": kind}], repeats=20), Task()
    before = task.complete(study_of(scene))
    grown_trees.clear()
    moved = study_of(changed(scene, {"panels.dartboard.probe_a": "x1=0.5,x2=1"}))
    after = task.complete(moved)
    assert not grown_trees
    assert np.array_equal(after.errors, Task().complete(moved).errors)
    assert not np.array_equal(after.errors, before.errors)


def test_probes_are_dragged_in_the_tubes_and_the_mosaic():
    scene = scene_of("dartboard", PLANE, repeats=5)
    scene = changed(scene, {"panels.tubes.repeats": 5, "panels.mosaic": {}})
    scene = changed(scene, plots(scene, "mosaic")[-1].handles[1].move(3.14159, 9.0))
    scene = changed(scene, plots(scene, "tubes")[0].handles[1].move(4.0, 123.0))
    assert [probe.point for probe in placed_probes(scene, data_of(scene))] == [(2, 5), (4, 9)]
    assert scene_from_text(scene_text(scene)) == scene


def test_probes_take_levels_and_dates_and_outlast_their_data(table):
    scene = scene_of("dartboard", table, repeats=3, probe_a=["zone=b=x", "day=2024-03-01"])
    probe = placed_probes(scene, data_of(scene))[0]
    assert probe.point[1:] == (1, 1_709_251_200)
    assert probe.moved({1: -0.2}) == {probe.keys[0]: ["zone=a=x", "day=2024-03-01"]}
    notes = finished(changed(scene, {"data": WAVE})).report()["notes"]
    assert any('ignores "zone=b=x"' in note for note in notes)


@pytest.mark.parametrize(("then", "now"), [(1, 9), (9, 1)])
def test_pinned_darts_stay_on_a_board_with_room_for_both(then, now):
    scene = scene_of("dartboard", repeats=30)
    old, new = (
        finished(changed(scene, {"data.noise": noise})).figure("dartboard", LOOK)
        for noise in (then, now)
    )
    before, after, both = (
        next(it.layout.plots()) for it in (old, new, with_ghosts(new, old, LOOK.theme))
    )
    ghosts, darts = both.marks[both.backdrop :][:2]
    assert np.array_equal(ghosts.x, before.marks[before.backdrop].x)
    assert darts is after.marks[after.backdrop]
    assert both.x.high == max(before.x.high, after.x.high)


def test_pinned_importances_are_outlined_on_an_axis_with_room_for_both():
    old, new = (
        finished(changed(scene_of("importance"), {"data.formula": text})).figure("importance", LOOK)
        for text in ("9 * x1", "x1")
    )
    before, both = (next(it.layout.plots()) for it in (old, with_ghosts(new, old, LOOK.theme)))
    bars = [it for it in before.marks if getattr(it, "leaves_ghost", False)]
    for bar, outline in zip(bars, both.marks[-len(bars) :], strict=True):
        assert outline.colour is None and np.array_equal(outline.right, bar.right)
    assert both.x.high == before.x.high > next(new.layout.plots()).x.high


def test_boards_share_one_scale_which_holds_still_in_a_drag():
    scene = scene_of("dartboard", models=[{"kind": "tree"}, {"kind": "linear"}], repeats=30)
    before = finished(scene).figure("dartboard", LOOK)
    noisier = finished(changed(scene, {"data.noise": 9})).figure("dartboard", LOOK)
    (tree, line), during = before.layout.plots(), next(held(noisier, before).layout.plots())
    assert tree.x == line.x == during.x != next(noisier.layout.plots()).x
    assert during.marks[: during.backdrop] == tree.marks[: tree.backdrop]
    assert isinstance(during.marks[during.backdrop], Points)
    assert during.marks[during.backdrop] is not tree.marks[tree.backdrop]


def test_the_numbers_do_not_depend_on_the_threads():
    panels = {name: {"repeats": 30} for name in ("tradeoff", "averaging", "dartboard")}
    scene, reports = validated({"data": PLANE, "models": [FOREST], "panels": panels}), []
    for threads in (1, 4):
        scheduler = Scheduler(threads)
        reports.append(finished(scene, scheduler=scheduler).report())
        scheduler.close()
    assert reports[0] == reports[1]
