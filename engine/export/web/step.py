"""One step as the page's script reads it: its controls, and its words and pictures at each stop."""

import contextlib
from collections.abc import Callable, Iterable
from typing import Any

from engine.errors import InputError
from engine.export.html_text import html_text
from engine.export.parts import Parts
from engine.export.request import Request
from engine.export.web.costs import fitting_seconds
from engine.export.web.ladders import Position
from engine.export.web.pictures import picture_of, rooms_for, steadied
from engine.export.web.plan import SECONDS, Demand, essential
from engine.export.web.views import Result, StepViews
from engine.plotting.theme import load_theme
from engine.scene.slides import Slide
from engine.wording import joined

Tick = Callable[[], None]
Record = dict[str, Any]
_WORDS_SECONDS = 0.1
"""What a position costs, beyond its fits, in a step that has numbers but no picture."""


class _Shared(str):
    """A picture or a text, which is stored once however often it is used."""


class WebStep:
    """Making one works out the step's own view, and what more would cost."""

    def __init__(
        self, request: Request, index: int | None, slides: list[Slide], is_seen: bool, tick: Tick
    ) -> None:
        self.index, self.warnings = index, list[str]()
        self._is_worksheet = request.worksheet
        self.views = views = StepViews(request, index, slides)
        page, theme = views.own_result.page, load_theme(request.options.theme)
        self._rooms = rooms_for(page, theme) if is_seen and page.panels else ()
        pictures = [picture_of(page, room) for room in self._rooms]
        solution = views.solution() if views.own_result.verdicts else None
        self._essential = essential(views.own, solution)
        needed = zip(views.ladders, solution or views.own, strict=True)
        drawing = sum(it.seconds for it in pictures)
        self.demand = Demand(
            [ladder.rungs(views.view, place) for ladder, place in needed],
            solution,
            min(fitting_seconds(views.view), SECONDS / 3) + views.searched_seconds + 2 * drawing,
            drawing or _WORDS_SECONDS,
            sum(len(it.source) for it in pictures),
        )
        tick()

    def record(self, positions: list[Position], most_bytes: float, tick: Tick) -> Record:
        """The step as the page's script reads it."""
        views, results, states = self.views, dict[Position, Result](), dict[Position, Record]()
        for position in positions:
            if result := views.result(position):
                results[position] = result
            else:
                tick()
        stored: set[str] = set()
        pages = steadied([result.page for result in results.values()])
        for (position, result), page in zip(results.items(), pages, strict=True):
            # A panel may refuse values only as it draws them.
            with contextlib.suppress(*[InputError] * (position != views.own)):
                state = self._state(result, page)
                more = stored.union(_shared_in(state))
                fits = not self._rooms or sum(map(len, more)) <= most_bytes
                if fits or position in self._essential:
                    states[position], stored = state, more
            tick()
        # The way to an exercise's solution was worked out first, which the order must not tell.
        states = {views.own: states[views.own]} | dict(sorted(states.items()))
        rungs = [sorted(set(places)) for places in zip(*states, strict=True)]
        controls = [
            {"label": it.label, "kind": it.kind, "values": [it.texts[place] for place in places]}
            for it, places in zip(views.ladders, rungs, strict=True)
        ]
        if fixed := [
            it.label for it, places in zip(views.ladders, rungs, strict=True) if len(places) < 2
        ]:
            self.warnings.append(
                f"{joined(fixed, 'and')} cannot be moved on the page, for want of time or room. "
                "Try fewer panels, repeats or controls."
            )
        is_unmet = all(results[position].shortfall for position in states)
        if is_unmet:
            self.warnings.append("No values of its controls were found that meet its goals.")
        return {
            "index": self.index or 0,
            "slides": [
                {
                    "asking": it.asking,
                    "right": it.right,
                    "picture": it.picture,
                    "live": bool(it.controls),
                }
                for it in views.slides
            ],
            "controls": controls,
            "unmet": is_unmet,
            "sizes": [[room.box.width, room.box.height] for room in self._rooms],
            "states": [
                {"at": [it.index(place) for it, place in zip(rungs, position, strict=True)]} | state
                for position, state in states.items()
            ],
        }

    def _state(self, result: Result, page: Parts) -> Record:
        def text(markup: str) -> _Shared:
            return _Shared(html_text(markup))

        pictures = [picture_of(page, room) for room in self._rooms]
        return {
            "pictures": [_Shared(picture.source) for picture in pictures],
            "description": _Shared(pictures[0].description if pictures else ""),
            "words": [
                {name: text(getattr(slide, name)) for name in ("title", "question", "caption")}
                | {"choices": list(map(text, slide.choices))}
                for slide in result.slides
            ],
            "goals": [
                {"text": f"{it.wanted}: now {it.present}"}
                if self._is_worksheet
                else {"text": str(it), "met": bool(it.met)}
                for it in result.verdicts
            ],
        }


def _shared_in(value: Any) -> Iterable[str]:
    found: dict[str, int] = {}
    numbered(value, found)
    return found


def numbered(value: Any, shared: dict[str, int]) -> Any:
    """Plain data with a number for each `_Shared` text, which is added to `shared`."""
    if isinstance(value, dict):
        return {key: numbered(member, shared) for key, member in value.items()}
    if isinstance(value, list):
        return [numbered(member, shared) for member in value]
    return shared.setdefault(value, len(shared)) if isinstance(value, _Shared) else value
