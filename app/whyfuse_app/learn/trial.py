"""A lesson's graph under some choices of its controls, as the real optimizer leaves it."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

from whyfuse_app.learn.facts import Facts, facts_of, holds
from whyfuse_app.learn.lesson import Lesson, Picks, Statement
from whyfuse_app.learn.sketch import Part, Sketch


class Trial:
    def __init__(self, lesson: Lesson, picks: Picks) -> None:
        self.lesson = lesson
        self.picks = picks
        settings: dict[str, Any] = dict(lesson.settings)
        layers = dict(lesson.layers)
        for name, title in picks.items():
            choice = lesson.controls[name].choices[title]
            settings |= choice.settings
            layers |= {layer: {**layers[layer], **new} for layer, new in choice.layers.items()}
        parts = (
            Part(name, **{**fields, "reads": tuple(fields.get("reads", ()))})
            for name, fields in layers.items()
        )
        self.sketch = Sketch(tuple(parts), lesson.channels)
        self.result = self.sketch.optimized(**settings)

    @cached_property
    def facts(self) -> Facts:
        return facts_of(self.result)

    def bears_out(self, statement: Statement) -> bool:
        return holds(statement.facts, self.facts)

    @property
    def is_solved(self) -> bool:
        return all(map(self.bears_out, self.lesson.goals))


def trial(lesson: Lesson, picks: Mapping[str, str] = {}) -> Trial:
    """A control that `picks` leaves out has its first choice."""
    firsts = {name: next(iter(control.choices)) for name, control in lesson.controls.items()}
    return _cached(lesson, tuple({**firsts, **picks}.items()))


@lru_cache(maxsize=64)
def _cached(lesson: Lesson, picks: tuple[tuple[str, str], ...]) -> Trial:
    return Trial(lesson, dict(picks))
