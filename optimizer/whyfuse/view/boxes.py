"""A graph as nested boxes: runs of tiny subgraphs, subgraphs, scopes and stretches of layers.

Every box is a range of one order in which the layers can run, so no choice of open and closed
boxes has a cycle. A box is divided only when somebody looks into it.
"""

import heapq
import re
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import groupby, pairwise, takewhile
from math import ceil
from typing import Literal, NamedTuple

from whyfuse.graph import Graph, Layer, Subgraph
from whyfuse.text import count

TERMINALS = ("input", "output")
_MOST_SHOWN = 30  # in one box; more are cut into stretches
_STRETCHES = 10
_FEW = 12  # so few subgraphs are never folded, and so few layers never grouped
_TINY_SHARE = 0.04  # of the layers of the box that a subgraph is in
_DEEPEST_SCOPE = 12
_DOTTED_LEVEL = re.compile(r"[^.]*\.(?:\d+\.)*")


class Box(NamedTuple):
    id: int  # negative, unlike a layer's, and made from names so that it outlasts a toggle
    kind: Literal["model", "run", "subgraph", "scope", "stretch"]
    label: str
    start: int
    stop: int
    subgraph: Subgraph | None = None  # that it is, or lies in


Item = Box | int  # or a layer, by its position in the order


class _Span(NamedTuple):
    start: int
    stop: int
    subgraph: Subgraph | None


class Boxes:
    def __init__(self, graph: Graph) -> None:
        """`graph` has no copies or debug layers yet, which belong to no subgraph."""
        self.layers: list[Layer] = []
        self._spans: list[_Span] = []
        for subgraph, layers in _in_run_order(graph):
            self._spans.append(_Span(len(self.layers), len(self.layers) + len(layers), subgraph))
            self.layers += layers
        self.position = {layer.id: at for at, layer in enumerate(self.layers)}
        self.root = Box(0, "model", "", 0, len(self.layers))
        self._is_split = bool(graph.subgraph_of)
        self._starts = [span.start for span in self._spans]
        self._contents: dict[int, list[Item]] = {}
        self._keys: dict[int, str] = {}

    def within(self, box: Box) -> list[Item]:
        if box.id not in self._contents:
            has_subgraphs = self._is_split and box.kind in ("model", "run")
            self._contents[box.id] = self._subgraphs(box) if has_subgraphs else self._scopes(box)
        return self._contents[box.id]

    def is_open(self, box: Box, opened: Container[int]) -> bool:
        """A model's only subgraph is always open, since one box would tell nothing."""
        return box.id in opened or box.stop - box.start == len(self.layers)

    def shown(self, opened: Container[int]) -> Iterator[tuple[Item, Box]]:
        """All that is not in a closed box, each with the box that it is directly in."""
        parents = [self.root]
        for parent in parents:
            for item in self.within(parent):
                yield item, parent
                if isinstance(item, Box) and self.is_open(item, opened):
                    parents.append(item)

    def path_to(self, position: int) -> list[Box]:
        """The boxes round a layer, from the outermost in."""
        path = [self.root]
        while True:
            boxes = (x for x in self.within(path[-1]) if isinstance(x, Box))
            if not (inner := next((x for x in boxes if x.start <= position < x.stop), None)):
                return path[1:]
            path.append(inner)

    def layers_of(self, box: Box) -> list[Layer]:
        return self.layers[box.start : box.stop]

    def subgraphs_of(self, box: Box) -> list[Subgraph]:
        return [span.subgraph for span in self._spans_of(box) if span.subgraph]

    def scope_of(self, box: Box) -> str:
        """The longest scope that most of a box's layers are in."""
        paths = [_scope(layer.name) for layer in self.layers_of(box)]
        most, scope = len(paths) / 2, ""
        for depth in range(_DEEPEST_SCOPE):
            names = Counter(path[depth] for path in paths if len(path) > depth).most_common(1)
            if not names or names[0][1] <= most:
                break
            scope += names[0][0]
            paths = [path for path in paths if path[depth : depth + 1] == [names[0][0]]]
        return scope.rstrip("/.")

    def _spans_of(self, box: Box) -> list[_Span]:
        first, last = (bisect_right(self._starts, at) for at in (box.start, box.stop - 1))
        return self._spans[first - 1 : last]

    def _id(self, key: str) -> int:
        id_ = -1 - (zlib.crc32(key.encode()) >> 2)
        while self._keys.setdefault(id_, key) != key:
            id_ -= 1
        return id_

    def _subgraphs(self, box: Box) -> list[Item]:
        spans = self._spans_of(box)
        tiny = _TINY_SHARE * (box.stop - box.start) * (len(spans) > _FEW)
        runs: list[list[_Span]] = []
        for is_tiny, alike in groupby(spans, lambda span: span.stop - span.start < tiny):
            run = list(alike)
            runs += [run] if is_tiny else [[span] for span in run]
        if len(runs) == 1 or len(runs) > _MOST_SHOWN:
            step = 1 if len(spans) <= _MOST_SHOWN else ceil(len(spans) / _STRETCHES)
            runs = [spans[at : at + step] for at in range(0, len(spans), step)]
        return [self._run(run) for run in runs]

    def _run(self, spans: Sequence[_Span]) -> Item:
        start, stop, subgraph = spans[0].start, spans[-1].stop, spans[0].subgraph
        if len(spans) > 1:
            id_ = self._id(f"run {self.layers[start].id} {len(spans)}")
            number = sum(span.subgraph is not None for span in spans)
            label = count(number, "subgraph") if number else "Layers without a backend"
            return Box(id_, "run", label, start, stop)
        if subgraph is None:
            return start
        return Box(self._id(subgraph.label), "subgraph", subgraph.label, start, stop, subgraph)

    def _scopes(self, box: Box) -> list[Item]:
        if box.stop - box.start <= _FEW:
            return list(range(box.start, box.stop))
        paths = _scopes_of(self.layers_of(box))
        shared = _shared(paths)
        items: list[Item] = []
        seen: Counter[str] = Counter()
        start = box.start
        for name, alike in groupby(paths, lambda path: path[len(shared) : len(shared) + 1]):
            inside = list(alike)
            stop = start + len(inside)
            if name and len(inside) > 1:
                label = "".join(_shared(inside)).rstrip("/.")
                seen[label] += 1
                id_ = self._id(f"{box.id} scope {seen[label]} {label}")
                items.append(Box(id_, "scope", label, start, stop, box.subgraph))
            else:
                items += range(start, stop)
            start = stop
        return items if len(items) <= _MOST_SHOWN else self._stretches(box, items)

    def _stretches(self, box: Box, items: list[Item]) -> list[Item]:
        step = max(ceil(len(items) / _STRETCHES), _FEW)
        cuts = [item.start if isinstance(item, Box) else item for item in items[::step]]
        return [
            Box(
                self._id(f"{box.id} stretch {number}"),
                "stretch",
                f"{self.layers[start].name} to {self.layers[stop - 1].name}",
                start,
                stop,
                box.subgraph,
            )
            if stop - start > 1
            else start
            for number, (start, stop) in enumerate(pairwise([*cuts, box.stop]))
        ]


def _scope(name: str) -> list[str]:
    """The levels of "/encoder/layer.3/Add" or "encoder.layer.3.add", each with its separator."""
    if "/" not in name:
        return _DOTTED_LEVEL.findall(name[: name.rfind(".") + 1])[:_DEEPEST_SCOPE]
    levels = [f"{level}/" for level in name.split("/")[:-1]]
    return (["".join(levels[:2]), *levels[2:]] if name[0] == "/" else levels)[:_DEEPEST_SCOPE]


def _shared(paths: Sequence[list[str]]) -> list[str]:
    levels = zip(min(paths), max(paths), strict=False)
    return [level for level, _ in takewhile(lambda pair: pair[0] == pair[1], levels)]


def _scopes_of(layers: Sequence[Layer]) -> list[list[str]]:
    """A layer whose name says nothing of its place must not cut its neighbours' scope in two."""
    own = [_scope(layer.name) if layer.kind == "compute" else [] for layer in layers]
    own = [[] if path == ["/"] else path for path in own]
    scopes = {"".join(path) for path in own}
    for at, layer in enumerate(layers):
        if f"{layer.name}/" in scopes:  # a fused layer, named for the scope of its parts
            own[at] = _scope(f"{layer.name}/")
    following: list[list[str]] = [[]]
    for path in reversed(own):
        following.append(path or following[-1])
    paths: list[list[str]] = []
    for layer, path, below in zip(layers, own, reversed(following), strict=False):
        above = paths[-1] if paths else []
        guess = (below or above) if layer.kind != "compute" else _shared([above, below])
        paths.append(path or guess)
    return paths


def _in_run_order(graph: Graph) -> Iterator[tuple[Subgraph | None, list[Layer]]]:
    """The subgraphs, and one by one the layers that are in none, without inputs and outputs."""
    units: list[tuple[Subgraph | None, list[Layer]]] = list(graph.members.items())
    loose = [x for x in graph.order if x.id not in graph.subgraph_of and x.kind not in TERMINALS]
    units += ((None, [layer]) for layer in loose)
    if not loose or not graph.members:
        yield from units
        return
    unit_of = {layer.id: at for at, (_, layers) in enumerate(units) for layer in layers}
    readers = [
        {unit_of.get(id_, at) for layer in layers for id_ in graph.readers_of(layer)} - {at}
        for at, (_, layers) in enumerate(units)
    ]
    waits = Counter(reader for each in readers for reader in each)
    ready = [at for at in range(len(units)) if not waits[at]]
    while ready:
        at = heapq.heappop(ready)
        yield units[at]
        for reader in readers[at]:
            waits[reader] -= 1
            if not waits[reader]:
                heapq.heappush(ready, reader)
