"""A run's figures and sentences, as the page shows them."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from whyfuse.graph import Graph
from whyfuse.text import Name, Text
from whyfuse_app.ui.components import rich
from whyfuse_app.ui.graph import Target, selects

if TYPE_CHECKING:
    from whyfuse.runtime.measure import Time
    from whyfuse.runtime.records import Side, StepTime


def in_ms(ms: float, stand_in: bool) -> str:
    """Every time on the page goes through here, so that none loses its stand-in's star."""
    from whyfuse.runtime.profiles import format_ms

    return f"{format_ms(ms)} ms{'*' * stand_in}"


def sum_in_ms(steps: Collection[StepTime]) -> str:
    return in_ms(sum(step.time.ms for step in steps), any(step.stand_in for step in steps))


def spread(time: Time) -> str:
    from whyfuse.runtime.profiles import format_ms

    return f"{format_ms(time.low_ms)}–{format_ms(time.high_ms)}"


def device_of(timed: StepTime | Side) -> str:
    return timed.device + ", a stand-in" * timed.stand_in


def target_of(graph: Graph, step: StepTime) -> Target:
    """What a click on a step selects: its subgraph if it ran all of that, else its first layer."""
    subgraph = graph.subgraph_of.get(step.layers[0])
    if subgraph and len(step.layers) == len(graph.members[subgraph]):
        return Target(subgraph.id, "group")
    return Target(step.layers[0])


def with_names(sentence: str, names: Mapping[str, int | None]) -> list[Any]:
    """A sentence from the worker, with these names as chips, which select a layer if given one."""
    quoted = "|".join(re.escape(f"`{name}`") for name in sorted(names, key=len, reverse=True))
    pieces: list[Any] = re.split(f"({quoted})", sentence) if names else [sentence]
    pieces[1::2] = [Name(piece[1:-1], names[piece[1:-1]]) for piece in pieces[1::2]]
    facts = {f"piece{index}": piece for index, piece in enumerate(pieces)}
    return rich(
        Text("".join(f"{{{field}}}" for field in facts), **facts),
        lambda name: None if name.layer is None else selects(Target(name.layer)),
    )
