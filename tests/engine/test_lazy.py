import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.lazy import lazy
from tests.waiting import until


class Sample:
    def __init__(self, draw):
        self.draw = draw

    @lazy
    def rows(self):
        return self.draw()


def test_threads_share_one_working_out_and_hold_up_no_other_instance():
    gate, draws = threading.Event(), []
    large = Sample(lambda: (draws.append(1), gate.wait(), [1, 2])[-1])
    with ThreadPoolExecutor(4) as pool:
        try:
            readers = [pool.submit(lambda: large.rows) for _ in range(3)]
            until(lambda: draws)
            assert pool.submit(lambda: Sample(lambda: [3]).rows).result(30) == [3]
        finally:
            gate.set()
    assert all(reader.result() is large.rows for reader in readers)
    assert draws == [1]
    assert copy.deepcopy(large).rows == [1, 2]


def test_a_failure_is_not_remembered():
    sample = Sample([].pop)
    with pytest.raises(IndexError):
        _ = sample.rows
    sample.draw = list
    assert sample.rows == []
