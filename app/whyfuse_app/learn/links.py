"""Ways into Learn from other tabs. A link is a change to the page's URL, for `sets(...)`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from whyfuse_app.learn.lesson import lessons

if TYPE_CHECKING:
    from whyfuse.explain import Finding, Note
    from whyfuse.graph import Layer
    from whyfuse_app.state import Changes

STEPPER, SANDBOX, GLOSSARY = "stepper", "sandbox", "glossary"
OWN_MODEL = "model"


class LessonLink(NamedTuple):
    title: str
    changes: Changes


def page_link(page: str) -> Changes:
    """To a lesson by its name, or to the stepper, the sandbox or the glossary, at its start."""
    return {"tab": "learn", "learn": page, "try": None}


def lesson_for(about: Note | Finding, layer: Layer | None = None) -> LessonLink | None:
    """The lesson that covers an explanation. `layer` is the one that a note explains."""
    for subject in _subjects(about, layer):
        for lesson in lessons().values():
            if subject in lesson.covers:
                return LessonLink(lesson.title, page_link(lesson.name))
    return None


def stepper_link(around: Layer | None = None) -> Changes:
    """To the stepper on the current model and options, or on the layers near one of them."""
    near = None if around is None else str(around.id)
    return {**page_link(STEPPER), "try.on": OWN_MODEL, "try.around": near}


def _subjects(about: Note | Finding, layer: Layer | None) -> Iterator[str]:
    """What an explanation is about, from the particular to the general."""
    from whyfuse.explain import Note

    misses = [about.miss] if isinstance(about, Note) else about.misses[:1]
    yield from (f"reason:{reason.code}" for miss in misses if miss for reason in miss.reasons)
    if not isinstance(about, Note):
        yield f"finding:{about.kind}"
        return
    if about.topic == "transfer" and layer:
        yield f"note:transfer:{layer.kind}"
    if about.topic == "subgraph":
        yield f"note:subgraph:{'path' if about.culprits else 'selector'}"
    yield f"note:{about.topic}"
