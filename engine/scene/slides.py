"""What a step has on show, before and after its answer. Screens and files all ask here."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from engine.scene.goals import Verdict
from engine.scene.scene import Scene
from engine.scene.settings import same
from engine.scene.step import Goal


@dataclass(frozen=True)
class Slide:
    """Its words are as they were written. Their live numbers are those of the step's own view."""

    title: str = ""
    question: str = ""
    choices: tuple[str, ...] = ()
    """Lettered by `LETTERS`."""
    right: int | None = None
    """Which choice to mark."""
    caption: str = ""
    picture: int | None = None
    """The step whose plots are seen, from 0. With none, the words have all the room."""
    controls: tuple[str, ...] = ()
    goals: tuple[Goal, ...] = ()
    asking: bool = False
    picked: int | None = None
    """The choice that the class has made."""
    verdicts: tuple[Verdict, ...] = ()
    """How each goal stands, once it has been judged."""


def filled(slide: Slide, fill: Callable[[str], str]) -> Slide:
    """The slide with each of its texts passed through `fill`, which puts in the live numbers."""
    return replace(
        slide,
        title=fill(slide.title),
        question=fill(slide.question),
        choices=tuple(map(fill, slide.choices)),
        caption=fill(slide.caption),
    )


def slide_of(scene: Scene, index: int, asking: bool = False) -> Slide:
    """A step with its answer, or with nothing of it while `asking`, if it has a question."""
    step = scene.steps[index]
    choices = step.choices if step.question else ()
    if asking and step.question:
        return Slide(
            title="Exercise" if step.goals else "Question",
            question=step.question,
            choices=choices,
            picture=_evidence(scene, index),
            # A slider would give a question's answer away, and is how an exercise's is found.
            controls=step.controls if step.goals else (),
            goals=step.goals,
            asking=True,
        )
    return Slide(
        title=step.title,
        question=step.question,
        choices=choices,
        right=ord(step.answer) - ord("A") if choices and step.answer else None,
        caption=step.caption,
        picture=None if step.text_only else index,
        controls=() if step.text_only else step.controls,
        goals=step.goals,
    )


def worksheet_slide(scene: Scene, index: int) -> Slide:
    """A step as it is asked, but never with plots that answer an earlier question."""
    slide = slide_of(scene, index, asking=True)
    if slide.picture is None:
        return slide
    # A later step may stay on the answer's view, to say more about it.
    view = scene.steps[slide.picture].changes
    steps = enumerate(scene.steps)
    first = next(at for at, step in steps if not step.text_only and same(step.changes, view))
    is_answer = slide_of(scene, first, asking=True).picture != first
    return replace(slide, picture=None) if is_answer else slide


def _evidence(scene: Scene, index: int) -> int | None:
    step = scene.steps[index]
    if step.goals or step.evidence == "own":
        return None if step.text_only else index
    earlier = reversed(range(index)) if step.evidence == "before" else ()
    return next((at for at in earlier if not scene.steps[at].text_only), None)
