"""A graph that the user edits: layers with a backend each, and edges. A link spells it as

a:gpu,b:ref:a,c:gpu:a.b         NAME:BACKEND[:READS], each layer after those that it reads
"""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

import networkx as nx

from whyfuse import Result
from whyfuse.backends import DEFAULT_BACKENDS
from whyfuse.errors import OptionError
from whyfuse.text import Name, Text
from whyfuse_app.learn.sketch import INPUT, Part, Sketch

# In the order in which a click goes through them.
BACKENDS = {"gpu": "GpuAcc", "ref": "CpuRef", "cpu": "CpuAcc"}
EMPTY = "none"
_SHORT = {name: short for short, name in BACKENDS.items()}
_FIRST = DEFAULT_BACKENDS[0]  # needs no pin
_RESERVED = (INPUT, "y")
_NAMES = [letter for letter in ascii_lowercase if letter not in _RESERVED]
MOST_LAYERS = len(_NAMES)
_LAYER = re.compile(rf"([a-z][a-z0-9]{{0,15}}):({'|'.join(BACKENDS)})(?::([a-z0-9.]+))?")


class Cell(NamedTuple):
    backend: str
    reads: tuple[str, ...] = ()  # with none, it reads the model's input


class Sandbox:
    """Never changed: each edit returns another."""

    def __init__(self, layers: Mapping[str, Cell]) -> None:
        self.layers = dict(layers)

    @classmethod
    def parse(cls, text: str) -> "Sandbox":
        layers: dict[str, Cell] = {}
        for word in [] if text == EMPTY else text.split(","):
            match = _LAYER.fullmatch(word)
            if not match or match[1] in (*layers, *_RESERVED):
                raise OptionError(f"The sandbox in this link is broken at {word[:40]!r}.")
            reads = tuple(dict.fromkeys(match[3].split("."))) if match[3] else ()
            if not layers.keys() >= set(reads):
                raise OptionError(f"In this link's sandbox, {match[1]} reads an unknown layer.")
            layers[match[1]] = Cell(BACKENDS[match[2]], reads)
        if len(layers) > MOST_LAYERS:
            raise OptionError(f"A sandbox holds at most {MOST_LAYERS} layers.")
        return cls(layers)

    def __str__(self) -> str:
        words = (
            ":".join(filter(None, (name, _SHORT[backend], ".".join(reads))))
            for name, (backend, reads) in self.layers.items()
        )
        return ",".join(words) or EMPTY

    @cached_property
    def digraph(self) -> "nx.DiGraph[str]":
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(self.layers)
        graph.add_edges_from((s, name) for name, cell in self.layers.items() for s in cell.reads)
        return graph

    @property
    def sketch(self) -> Sketch:
        """No rule fuses a Conv or a Sum with another, so every layer stays as it was drawn."""
        return Sketch(
            tuple(
                Part(
                    name, "Sum" if len(reads) > 1 else "Conv", reads, backend * (backend != _FIRST)
                )
                for name, (backend, reads) in self.layers.items()
            )
        )

    def optimized(self, selector: str) -> Result:
        return self.sketch.optimized(selector=selector)

    @property
    def is_full(self) -> bool:
        return len(self.layers) >= MOST_LAYERS

    def with_layer(self, after: str = "") -> "Sandbox":
        name = next(letter for letter in _NAMES if letter not in self.layers)
        return Sandbox(self.layers | {name: Cell(_FIRST, (after,) if after else ())})

    def without_layer(self, gone: str) -> "Sandbox":
        """Its readers take over its inputs, so that the graph does not fall apart."""

        def bridged(reads: Iterable[str]) -> tuple[str, ...]:
            names = (x for n in reads for x in (self.layers[n].reads if n == gone else [n]))
            return tuple(dict.fromkeys(names))

        kept = ((name, cell) for name, cell in self.layers.items() if name != gone)
        return Sandbox({name: cell._replace(reads=bridged(cell.reads)) for name, cell in kept})

    def with_next_backend(self, name: str) -> "Sandbox":
        backends = list(BACKENDS.values())
        backend = backends[(backends.index(self.layers[name].backend) + 1) % len(backends)]
        return Sandbox(self.layers | {name: self.layers[name]._replace(backend=backend)})

    def way_back(self, source: str, target: str) -> list[str]:
        """The path that an edge from `source` to `target` would close into a cycle, if any."""
        if not nx.has_path(self.digraph, target, source):
            return []
        return list(nx.shortest_path(self.digraph, target, source))

    def with_edge(self, source: str, target: str) -> "Sandbox":
        """Raises OptionError if the edge would close a cycle."""
        if way := self.way_back(source, target):
            raise OptionError(str(why_no_edge(way)))
        cell = self.layers[target]
        edited = Sandbox(self.layers | {target: cell._replace(reads=(*cell.reads, source))})
        order = nx.lexicographical_topological_sort(edited.digraph, list(self.layers).index)
        return Sandbox({name: edited.layers[name] for name in order})

    def without_edge(self, source: str, target: str) -> "Sandbox":
        backend, reads = self.layers[target]
        return Sandbox(
            self.layers | {target: Cell(backend, tuple(n for n in reads if n != source))}
        )


def why_no_edge(way_back: list[str]) -> Text:
    first, *between, last = map(Name, way_back if len(way_back) > 1 else way_back * 2)
    if first == last:
        return Text("{first} cannot read its own output.", first=first)
    return Text(
        "{first} cannot read {last}: {last} already needs {first}{through}, so each would wait "
        "for the other.",
        first=first,
        last=last,
        through=Text(", by way of {between}", between=between) if between else "",
    )


class Preset(NamedTuple):
    title: str
    about: str
    graph: str


@cache
def presets() -> dict[str, Preset]:
    text = Path(__file__).with_name("presets.toml").read_text(encoding="utf-8")
    return {name: Preset(**entry) for name, entry in tomllib.loads(text).items()}
