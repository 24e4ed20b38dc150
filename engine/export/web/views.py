"""One step of a page, and its finished results at any position of its controls."""

import contextlib
import heapq
import math
from dataclasses import dataclass, replace

from engine.errors import InputError
from engine.export.live_numbers import LiveNumbers
from engine.export.pages import Page, plots_for
from engine.export.request import Request
from engine.export.step_words import step_slide
from engine.export.web.costs import fitting_seconds
from engine.export.web.ladders import Ladder, Position, ladders_for, moved
from engine.runtime.outcome import Outcome
from engine.scene.edits import changed, setting_at
from engine.scene.goals import Verdict, judged
from engine.scene.scene import Scene
from engine.scene.slides import Slide, filled
from engine.stops import last_count

_SEARCH_SECONDS, _A_TRY = 10.0, 0.02
"""For finding values that meet an exercise's goals, and the least that one try is counted as."""


@dataclass(frozen=True)
class Result:
    page: Page
    slides: list[Slide]
    """With their live numbers."""
    verdicts: list[Verdict]
    shortfall: float
    """How far the goals are from being met: 0 if they are, and up to 2 for each that is not."""


class StepViews:
    """`slides` are the step as it is asked, or answered, or first one and then the other."""

    def __init__(self, request: Request, index: int | None, slides: list[Slide]) -> None:
        self.slides = slides
        self.view = (request if index is None else replace(request, step=index)).shown
        self._request = replace(request, step=None)
        self._goals = slides[-1].goals if slides else ()
        if index is not None and slides:
            step_slide(replace(request, step=index))  # Refuses a live number that has no value.
        if index is not None and request.scene.steps[index].text_only:
            self.view = changed(self.view, {"panels": {}, "pinned": None})
        elif not request.panel and self.view.maximised:
            # The panels behind a maximised one are fitted only if the step names them.
            behind = self.view.panels.keys() - {self.view.maximised}
            if not any(f"{name}." in repr(slides) for name in behind):
                self._request = replace(self._request, panel=self.view.maximised)
        outcome = self._outcome(self.view)
        self.view = outcome.scene  # With the request's panel, if the scene had none of that name.
        keys = slides[-1].controls if slides and outcome.names else ()
        self.ladders: list[Ladder] = list(ladders_for(outcome, keys, self._last_nodes(keys)))
        self.own: Position = tuple(ladder.own for ladder in self.ladders)
        self.own_result = self._result(outcome)
        self.searched_seconds = 0.0

    def result(self, position: Position) -> Result | None:
        """None if the values do not go together, or the picture would not be of those values."""
        if position == self.own:
            return self.own_result
        with contextlib.suppress(InputError):
            outcome = self._outcome(moved(self.view, self.ladders, position))
            values = (it.stops[place] for it, place in zip(self.ladders, position, strict=True))
            keys = (ladder.key for ladder in self.ladders)
            if not any(_is_past_last(outcome, *pair) for pair in zip(keys, values, strict=True)):
                return self._result(outcome)
        return None

    def solution(self) -> Position | None:
        """A position that meets every goal. It is looked for around whichever has come nearest."""
        nearest, seen = [(self.own_result.shortfall, self.own)], {self.own}
        if not self.own_result.shortfall:
            return self.own
        while nearest:
            for position in self._around(heapq.heappop(nearest)[1]):
                if position in seen:
                    continue
                seen.add(position)
                self.searched_seconds += _A_TRY
                if (left := _SEARCH_SECONDS - self.searched_seconds) <= 0:
                    return None
                with contextlib.suppress(InputError):
                    seconds = fitting_seconds(moved(self.view, self.ladders, position))
                    if seconds <= left / 2 and (result := self.result(position)):
                        self.searched_seconds += seconds
                        if not result.shortfall:
                            return position
                        heapq.heappush(nearest, (result.shortfall, position))
        return None

    def _around(self, position: Position) -> list[Position]:
        """One control moved by 1, 4, 16 and so on stops, or to its end."""
        return [
            (*position[:at], min(max(position[at] + by, 0), len(it.stops) - 1), *position[at + 1 :])
            for stride in (4**power for power in range(5))
            for at, it in enumerate(self.ladders)
            for by in (stride, -stride)
        ]

    def _outcome(self, view: Scene) -> Outcome:
        return replace(self._request, scene=view).outcome()

    def _result(self, outcome: Outcome) -> Result:
        numbers = LiveNumbers(outcome.scene, outcome.numbers)
        verdicts = [judged(goal, numbers.known) for goal in self._goals]
        shortfall = 0.0
        for goal, verdict in zip(self._goals, verdicts, strict=True):
            if verdict.met is None:
                shortfall += 2
            elif not verdict.met:
                value = float(numbers.value(goal.number) or 0)
                size = math.hypot(value, goal.value) or 1
                shortfall += 1e-9 + abs(value - goal.value) / size
        slides = [filled(slide, numbers.fill) for slide in self.slides]
        return Result(plots_for(self._request, outcome), slides, verdicts, shortfall)

    def _last_nodes(self, keys: tuple[str, ...]) -> dict[str, int]:
        """Only a grown tree can tell how many nodes there are to slide through."""
        lasts = {}
        for key in (key for key in keys if key.endswith(".node")):
            with contextlib.suppress(InputError):
                ends = setting_at(self.view, key).slider or (1, 1)
                lasts[key] = _node_shown(self._outcome(changed(self.view, {key: ends[1]})), key)
        return lasts


def _is_past_last(outcome: Outcome, key: str, value: object) -> bool:
    """Asked for tree 50 of 10, a panel shows the tenth, which its slider would misstate."""
    if not isinstance(value, int):
        return False
    if key.endswith(".node"):
        return value > (_node_shown(outcome, key) or value)
    is_member = key.endswith((".stage", ".tree"))
    return is_member and value > (last_count(key, outcome.scene, outcome.dataset) or value)


def _node_shown(outcome: Outcome, key: str) -> int:
    if (found := outcome.numbers.get(key.split(".")[1])) is None:
        return 0
    return max((found[str(model)].get("node") or 0 for model in found.models), default=0)
