"""The built-in lessons, made quick enough to go through every step."""

from engine.scene.edits import changed, difference
from engine.scene.lessons import load_lesson
from engine.scene.steps import at_step, without_steps

_MOST = {"repeats": 6, "trials": 4, "seeds": 2}
_MOST_ROWS = 1000


def quick_lesson(name):
    """The lesson with few repeats and rows in each step, and all else as it is."""
    lesson, steps = load_lesson(name), []
    for index, step in enumerate(lesson.steps):
        view = at_step(lesson, index)
        caps = {
            f"panels.{panel}.{key}": _MOST[key] if value == "auto" else min(value, _MOST[key])
            for panel, settings in view.panels.items()
            for key, value in settings
            if key in _MOST
        }
        if getattr(view.data, "samples", 0) > _MOST_ROWS:
            caps["data.samples"] = _MOST_ROWS
        view = changed(view, caps)
        steps.append(step.model_copy(update={"changes": difference(without_steps(lesson), view)}))
    return changed(lesson, {"steps": steps})
