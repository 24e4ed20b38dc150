"""Studies that go through one forest at the same time, though it is too large to keep.

Whichever grows a run of its trees puts the questions of all the others to it too, and leaves them
their answers. So each tree is grown once, and is held no longer than it would be for one study.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from engine.learners.learner import Members
from engine.runtime.cache import footprint
from engine.runtime.task import Stop

_AHEAD_BYTES = 48 * 2**20
"""Of the answers left for one study. One that lags further has to grow those trees again."""


@dataclass(eq=False)
class Pass:
    """One study's way through the runs."""

    question: Callable[[Members], Any]
    stop: Stop
    unanswered: dict[range, None]
    answers: dict[range, Any] = field(default_factory=dict)
    answer_bytes: int = 0

    @property
    def has_room(self) -> bool:
        return len(self.answers) * self.answer_bytes < _AHEAD_BYTES and not self.stop.flag[0]


class SharedPasses:
    """Safe on any thread."""

    def __init__(self) -> None:
        self._passes: list[Pass] = []
        self._growing: set[range] = set()
        self._change = threading.Condition()

    @contextlib.contextmanager
    def joined(self, one: Pass) -> Iterator[None]:
        self._passes.append(one)
        try:
            yield
        finally:
            self._passes.remove(one)

    def answer(self, one: Pass, run: range, grow: Callable[[range], Members]) -> Any:
        """While another thread grows this run, this one takes a later run and does not idle."""
        while (free := self._claim(one, run)) is not None:
            try:
                self._ask_all(one, grow(free))
            finally:
                with self._change:
                    self._growing.remove(free)
                    self._change.notify_all()
        return one.answers.pop(run)

    def _claim(self, one: Pass, run: range) -> range | None:
        """The next run to grow, or None once `run` has its answer."""
        with self._change:
            while run not in one.answers:
                one.stop.check()
                for free in (run, *one.unanswered) if one.has_room else (run,):
                    if free not in self._growing:
                        self._growing.add(free)
                        return free
                self._change.wait()
        return None

    def _ask_all(self, asker: Pass, members: Members) -> None:
        _leave_answer(asker, members)
        for other in [*self._passes]:
            if members.span in other.unanswered and other.has_room:
                # A question that fails will fail again in its own study, which tells of it.
                with contextlib.suppress(Exception):
                    _leave_answer(other, members)


def _leave_answer(one: Pass, members: Members) -> None:
    answer = one.question(members)
    one.answer_bytes = one.answer_bytes or footprint(answer)
    one.answers[members.span] = answer
    one.unanswered.pop(members.span, None)
