"""Lessons, as their files in lessons/ have them. docs/learn.md describes the format."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

Table = Mapping[str, Any]
Picks = Mapping[str, str]  # for some of a lesson's controls, the title of a choice


@dataclass(frozen=True, eq=False)
class Statement:
    """An answer to the question, a goal of the task, or words of the prose; and what it means."""

    says: str
    facts: Table
    given: Picks = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Choice:
    title: str
    settings: Table = field(default_factory=dict)
    layers: Mapping[str, Table] = field(default_factory=dict)


class Control(NamedTuple):
    label: str
    choices: Mapping[str, Choice]  # by title; the first is how the lesson begins


@dataclass(frozen=True, eq=False, kw_only=True)
class Lesson:
    name: str
    number: int
    title: str
    intro: str
    question: str
    answers: Sequence[Statement]
    reveal: str
    task: str
    goals: Sequence[Statement]
    solved: str
    layers: Mapping[str, Table]
    controls: Mapping[str, Control]
    claims: Sequence[Statement]
    covers: Sequence[str] = ()  # the explanations that link here, as links.py names them
    settings: Table = field(default_factory=dict)
    channels: int = 8
    stages: Sequence[str] = ("Import", "Copies")  # drawn before and after the reveal
    beside: bool = False  # whether the first of these stays, beside the second
    why: str = ""  # the layer that is explained beside the graph until another is clicked
    why_in_words: bool = True  # or only by marks on the graph, where the prose says the same
    topic: str = "backend"  # of the note that is shown about a layer, if it has one
    compare: str = ""  # the control whose choices the reveal lists with their counts
    task_starts: Picks = field(default_factory=dict)


@cache
def lessons() -> dict[str, Lesson]:
    """In the order of their files' names, such as 03-diamond.toml."""
    files = sorted(Path(__file__).with_name("lessons").glob("*.toml"))
    read = (_read(file, number) for number, file in enumerate(files, 1))
    return {lesson.name: lesson for lesson in read}


def _read(file: Path, number: int) -> Lesson:
    data = tomllib.loads(file.read_text(encoding="utf-8"))
    for key in ("answers", "goals", "claims"):
        data[key] = [Statement(**each) for each in data[key]]
    data["controls"] = {
        name: Control(control["label"], {x["title"]: Choice(**x) for x in control["choices"]})
        for name, control in data["controls"].items()
    }
    return Lesson(name=file.stem.partition("-")[2], number=number, **data)
