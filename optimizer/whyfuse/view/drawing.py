"""A drawing as plain data. The records are tuples, so that tens of thousands are cheap."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from whyfuse.view.palette import NEUTRAL

COLOURINGS = ("backend", "split", "type", "time")
Colours = tuple[int, int, int, int]
"""One palette index for each of `COLOURINGS`."""
UNCOLOURED: Colours = (NEUTRAL, NEUTRAL, NEUTRAL, NEUTRAL)
NO_GROUP = -1


class Shape(IntEnum):
    LAYER = 0
    TERMINAL = 1  # a model's input or output
    PILL = 2  # copy, permute, convert or debug
    SUMMARY = 3  # a whole subgraph or scope


class Badge(IntEnum):
    NONE = 0
    MISSED = 1
    ERROR = 2


class Node(NamedTuple):
    id: int
    """Fits 32 signed bits. The renderer keeps the user's place and selection by it."""
    shape: Shape
    title: str
    subtitle: str = ""
    """A summary shows each of its lines. Terminals and pills show it only in their tooltip."""
    chips: tuple[str, ...] = ()
    colours: Colours = UNCOLOURED
    group: int = NO_GROUP
    """A position in `Drawing.groups`."""
    badge: Badge = Badge.NONE
    counterparts: tuple[int, ...] = ()
    """Ids of nodes in the other pane."""


class Edge(NamedTuple):
    source: int
    target: int
    label: str = ""


class Group(NamedTuple):
    """An outlined subgraph. Collapsing every group must leave the graph without a cycle."""

    id: int
    label: str
    colours: Colours = UNCOLOURED


class Cluster(NamedTuple):
    """A dashed outline round some nodes. It never moves them."""

    label: str
    nodes: Sequence[int]


class Drawing(NamedTuple):
    """Nodes may come in any order. Edges and clusters name them by id."""

    nodes: Sequence[Node]
    edges: Sequence[Edge]
    groups: Sequence[Group] = ()
    clusters: Sequence[Cluster] = ()
