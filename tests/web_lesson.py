"""A small lesson with one of everything, and ways to write and read its web page."""

import json
import re

import pytest

from engine.export.render import exported
from engine.export.request import Request
from engine.export.web import plan
from engine.scene.edits import validated

LEAF, NOISE = "models.0.min_samples_leaf", "data.noise"
LESSON = validated(
    {
        "title": "Leaves",
        "data": {"formula": "3*sin(x) + x", "samples": 60, "noise": 2},
        "models": [{"kind": "tree"}],
        "panels": {"tubes": {"repeats": 20, "errors": False}},
        "steps": [
            {
                "title": "A **full** tree",
                "caption": "At noise {data.noise} the variance $v^2$ is {tubes.0.variance:.3f}.",
                "notes": "Whisper this.",
                "controls": [NOISE, "panels.tubes.truth", "data.formula", "models.7.max_depth"],
            },
            {
                "title": "Calmer",
                "question": "What do large leaves do?",
                "choices": ["Raise the variance", "Lower it", "Nothing"],
                "answer": "B",
                "caption": "They average noise away.",
                "changes": {LEAF: 10},
            },
            {
                "title": "A bargain",
                "question": "Get the error under 6.",
                "goals": [{"number": "tubes.0.error", "value": 6, "label": "error"}],
                "caption": "Middling leaves do it.",
                "controls": [LEAF],
            },
            {"title": "In short", "caption": "- one\n- two", "text_only": True},
        ],
    }
)


def page_bytes(scene=LESSON, seconds=2.5, **given):
    """With a small allowance of work, so as to be quick."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "SECONDS", seconds)
        return exported(Request(scene, **{"handout": bool(scene.steps)} | given), ".html")


def lesson_in(content):
    return json.loads(re.search(rb'application/json">(.*?)</script>', content)[1])


def values_of(step):
    """For each state, what its controls say."""
    controls = step["controls"]
    return [
        tuple(it["values"][at] for it, at in zip(controls, state["at"], strict=True))
        for state in step["states"]
    ]
