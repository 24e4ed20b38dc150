"""One slide of a lesson: its words, its question or exercise, and its changes to the scene."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from engine.scene.dotted import Changes
from engine.scene.settings import SettingError, Settings
from engine.wording import joined

LETTERS = "ABCDEF"
"""Of a question's choices, in order."""
MAX_GOALS = 4

Comparison = Literal["under", "at most", "at least", "over"]
Evidence = Literal["before", "own", "none"]


class Goal(Settings):
    """What an exercise asks of one live number."""

    number: str = Field(min_length=1, max_length=200)
    """As in a caption, without the braces: `tubes.0.error`."""
    comparison: Comparison = "under"
    value: float
    label: str = Field(default="", max_length=200)
    """What the class knows the number as. It is plain text."""


class Step(Settings):
    """One slide of a lesson."""

    title: str = ""
    caption: str = ""
    """May hold numbers from the live result, such as `{tubes.0.variance:.2f}`."""
    question: str = ""
    """If given, it is asked first, and the title, the caption and the plots are its answer."""
    evidence: Evidence = "before"
    """Whose plots are seen while the question is up. An exercise always has its own."""
    choices: tuple[str, ...] = Field(default=(), max_length=len(LETTERS))
    answer: str = ""
    """The letter of the right choice, if one is right."""
    goals: tuple[Goal, ...] = Field(default=(), max_length=MAX_GOALS)
    """They make the step an exercise."""
    text_only: bool = False
    """The step has no plots, and fits nothing."""
    notes: str = ""
    changes: Changes = Field(default_factory=dict)
    """Applied to the lesson's own scene, not to the step before, so steps can be reordered."""
    controls: tuple[str, ...] = ()
    """Dotted keys of the settings worth touching."""

    @field_validator("answer")
    @classmethod
    def _capitalise(cls, letter: str) -> str:
        return letter.strip().upper()

    @model_validator(mode="after")
    def _check(self) -> Self:
        letters = list(LETTERS[: len(self.choices)])
        if self.answer and self.answer not in letters:
            known = joined(letters, "or") if letters else "the step has none"
            raise SettingError("answer", f"must be the letter of a choice: {known}")
        if self.goals and self.text_only:
            raise SettingError("goals", "need plots to be judged on, and this step is text_only")
        return self
