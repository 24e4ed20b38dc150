"""How time grows with the work, and falls with a second thread."""

from tests.benchmarks.headline import RIDGES, scene_of
from tests.benchmarks.timing import duration, heading, ours, row


def _tubes(repeats=200, trees=100):
    return scene_of(RIDGES, {"kind": "bagging", "n_estimators": trees}, tubes={"repeats": repeats})


def _curve(rows=20_000):
    data = {"kind": "friedman1", "samples": rows}
    return scene_of(data, {"kind": "forest", "n_estimators": 40}, oob={})


def run():
    heading("Scaling", "change", "before", "after", "ratio")
    for name, before, after in [
        ("10 times the repeats", (_tubes(),), (_tubes(repeats=2000),)),
        ("10 times the trees", (_tubes(),), (_tubes(trees=1000),)),
        ("10 times the rows, from 20,000 (n log n gives 12.3)", (_curve(),), (_curve(200_000),)),
        ("tubes: 2 threads, then 1", (_tubes(1000), 2), (_tubes(1000), 1)),
        ("error curve: 2 threads, then 1", (_curve(), 2), (_curve(), 1)),
    ]:
        first, second = ours(*before)[0], ours(*after)[0]
        row(name, duration(first), duration(second), f"{second / first:.2f}")
