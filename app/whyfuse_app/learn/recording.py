"""A selector's steps on one turn, as assets/learn_stepper.js plays them."""

import math
import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from whyfuse.select.connected import select_connected
from whyfuse.select.sequence import select_sequences
from whyfuse.select.split_id import select_by_split_id
from whyfuse.select.steps import NO_NODE, Record, Replay, Step
from whyfuse.select.walk import MOST_VISITS, count_visits, walk_split_ids
from whyfuse.text import count
from whyfuse_app.learn.turn import Turn

WALK = "walk"
_Select = Callable[[Sequence[Sequence[int]], Sequence[bool], Record], list[list[int]]]
_SELECTORS: Mapping[str, _Select] = {
    "split-id": select_by_split_id,
    "connected": select_connected,
    "sequence": select_sequences,
}


class Algorithm(NamedTuple):
    title: str
    label: str  # what the number on a layer is called
    about: str
    code: str
    says: Mapping[str, tuple[int, str]]


@cache
def algorithms() -> dict[str, Algorithm]:
    text = Path(__file__).with_name("algorithms.toml").read_text(encoding="utf-8")
    return {name: Algorithm(**entry) for name, entry in tomllib.loads(text).items()}


def record(turn: Turn, name: str, shown: Sequence[int], backwards: bool = False) -> dict[str, Any]:
    """The steps at the nodes in `shown`, which are numbered by their place in it.

    A selector runs on the whole turn, so its groups are the model's own. The walk would use up
    its visits on the way, and runs on the shown nodes alone.
    """
    if name == WALK:
        turn, shown = turn.only(shown), range(len(shown))
    select = partial(walk_split_ids, backwards=backwards) if name == WALK else _SELECTORS[name]
    steps: list[Step] = []
    groups = select(turn.producers, turn.selected, steps.append)

    algorithm, replay = algorithms()[name], Replay(turn.producers, turn.selected)
    number = {node: place for place, node in enumerate(shown)}
    played: list[dict[str, Any]] = []
    changes: dict[int, int] = {}
    for step in steps:
        node, source = step.node, step.source
        is_again = replay.labels[node] != 0
        changes |= {number[n]: replay.labels[n] for n in replay.apply(step) if n in number}
        if node not in number:
            continue
        variants = {
            "output": turn.nodes[node][0].kind == "output",
            "again": is_again,
            "other": not turn.selected[node],
            "source": not turn.producers[node],
        }
        keys = (f"{step.action}:{variant}" for variant, fits in variants.items() if fits)
        says = next((key for key in keys if key in algorithm.says), step.action)
        entry = {"says": says, "node": number[node], "labels": list(changes.items())}
        if source != NO_NODE:
            # A source that is not shown has only its name.
            entry |= {
                "source": number.get(source, turn.name(source)),
                "from": replay.labels[source],
            }
        if step.action == "refuse":
            detour = replay.detour(source, node)
            entry["cycle"] = [[number.get(end) for end in edge] for edge in detour]
        played.append(entry)
        changes = {}
    return {
        "backend": turn.backend,
        "label": algorithm.label,
        "code": algorithm.code.splitlines(),
        "says": algorithm.says,
        "names": list(map(turn.name, shown)),
        "selected": [turn.selected[node] for node in shown],
        "steps": played,
        "lastLabels": list(changes.items()),
        "ending": _ending(turn, name, len(groups)),
    }


def _ending(turn: Turn, name: str, groups: int) -> str:
    fewest = len(select_by_split_id(turn.producers, turn.selected))
    outcome = f"{turn.backend} gets {count(groups, 'subgraph')}, " + (
        "the fewest possible." if groups == fewest else f"where the fewest possible is {fewest:,}."
    )
    if name != WALK:
        return f"Done: {outcome}"
    visits = count_visits(turn.producers)
    sweep = f"Split id needs {len(turn.nodes):,}."
    if visits <= MOST_VISITS:
        return f"Done: {outcome} It took {count(visits, 'visit')}; {sweep}"
    whole = f"{visits:,}" if visits < 10**12 else f"about 10^{round(math.log10(visits))}"
    return f"Stopped after {MOST_VISITS:,} visits. The whole walk needs {whole}; {sweep}"
