"""Partial dependence against scikit-learn's brute method, which works out the same quantity.

Both forests are fitted beforehand. Both sides run on one core, and average over the same 1,000 of
the 2,000 rows at the same 50 points. The second line times all that the Effects panel works out:
30 individual curves and ALE too. scikit-learn's recursion method is far quicker than its brute one,
but weighs branches by the training rows that took them, which is another quantity.
"""

from sklearn.inspection import partial_dependence

from engine.panels.effects.study import Choice, Effects
from engine.runtime.task import Task
from engine.scene.models import Bagging
from engine.stats.fitted import FittedModel
from tests.benchmarks import peers
from tests.benchmarks.tables import frame_of
from tests.benchmarks.timing import against, duration, heading, row, timed
from tests.fitting import table


def run():
    *x, y = frame_of(2_000, 10, 0, 0).to_numpy().T
    dataset, task = table(list(zip(*x, strict=True)), y), Task()
    study = Effects(Choice(dataset, 0, tuple(range(6)), 6, 50, 0), Bagging(), has_map=False)
    task.complete(study)
    fitted, lines = FittedModel(task, dataset, study.model, 0), study.choice.lines(task)
    forest = peers.sklearn_forest(100, 10).fit(dataset.train.x, y)

    def brute():
        for line in lines:
            ticks = dict(zip(line.features, line.ticks, strict=True))
            partial_dependence(forest, line.rows, list(ticks), custom_values=ticks, method="brute")

    theirs, _ = timed(brute)
    title = "Partial dependence: 100 full trees on 2,000 × 10, six features, 50 points, one core"
    heading(title, "work", "Forestscope", "scikit-learn, partial dependence alone")
    for name, work in (
        ("partial dependence", lambda: fitted.predict(*lines)),
        ("with individual curves and ALE", lambda: task.complete(study)),
    ):
        own, _ = timed(work)
        row(name, duration(own), against(theirs, own))
