"""A comparison as two linked drawings."""

from collections.abc import Iterator, Mapping

from whyfuse.comparison.comparison import Comparison
from whyfuse.comparison.outline import Outline
from whyfuse.comparison.region import KINDS, Region
from whyfuse.comparison.wording import backend_of
from whyfuse.gc_pause import gc_paused
from whyfuse.runtime.profiles import format_ms
from whyfuse.text import count
from whyfuse.view import Badge, Cluster, Drawing, Node, Shape, pack_pane, pack_scene
from whyfuse.view.palette import NEUTRAL, RAMP, backend_colours, ramp_colour
from whyfuse.view.results import AFTER, BEFORE
from whyfuse.view.scene import Packed

PANES = (BEFORE, AFTER)
KIND_COLOURS = {"same": NEUTRAL, "replaced": 2, "changed": 1, "added": 3, "removed": 5}
# What a comparison puts in each of the renderer's colourings.
COLOURING_OF = {"change": "backend", "backend": "split", "time": "time"}

_MOST_COUNTERPARTS = 32
_MOST_CHIPS = 4


def scene_of(comparison: Comparison, subject: str = "") -> Packed:
    with gc_paused():
        painter = _Painter(comparison)
        titles = _titles(comparison)
        panes = [pack_pane(painter.drawing(side), PANES[side], titles[side]) for side in (0, 1)]
        return pack_scene(panes, subject)


def _titles(comparison: Comparison) -> tuple[str, str]:
    if comparison.settings:
        return comparison.before.name, comparison.after.name
    return "Before", "After"


def colourings_of(comparison: Comparison) -> dict[str, str]:
    """Those that this comparison has, with their titles, the usual one first."""
    found = {"change": "Change"}
    if comparison.settings:
        return {"backend": "Backend"} | found
    if comparison.onnxruntime:
        found["backend"] = "Provider"
    return found | ({"time": "Time"} if _times(comparison) else {})


def legend_of(comparison: Comparison, colouring: str) -> dict[str, int]:
    if colouring == "backend":
        return _backends(comparison)
    if colouring == "time" and (times := _times(comparison)):
        return {"0 ms": RAMP[0], f"{format_ms(max(times.values()))} ms": RAMP[-1]}
    return {kind: KIND_COLOURS[kind] for kind in KINDS if comparison.kinds[kind]}


def _times(comparison: Comparison) -> Mapping[int, float]:
    return comparison.onnxruntime.region_ms if comparison.onnxruntime else {}


def _backends(comparison: Comparison) -> dict[str, int]:
    sides = (comparison.before, comparison.after)
    names = {backend_of(item) for side in sides for item in side.items.values()} - {""}
    colours = backend_colours(names)
    return {name: colours[name] for name in sorted(names)}


class _Painter:
    def __init__(self, comparison: Comparison) -> None:
        self.outlines = comparison.before, comparison.after
        self._comparison = comparison
        self._backends = _backends(comparison)
        self._times = _times(comparison)
        self._slowest = max(self._times.values(), default=0) or 1
        self._ids = [
            [outline.drawn(region.sides[side]) for region in comparison.regions]
            for side, outline in enumerate(self.outlines)
        ]

    def drawing(self, side: int) -> Drawing:
        outline, region_at = self.outlines[side], self._comparison.region_at[side]
        backends = {id_: backend_of(item) for item in outline.items.values() for id_ in item.drawn}
        ends = self._ends(side)
        nodes = [
            self._painted(node, side, region_at[node.id], backends[node.id])
            if node.id in region_at
            else node._replace(counterparts=ends.get((node.title, node.subtitle), ()))
            for node in outline.drawing.nodes
        ]
        groups = [
            group._replace(colours=(NEUTRAL, group.colours[0], NEUTRAL, NEUTRAL))
            for group in outline.drawing.groups
        ]
        return Drawing(nodes, outline.drawing.edges, groups, list(self._clusters(side)))

    def _ends(self, side: int) -> dict[tuple[str, str], tuple[int, ...]]:
        others = self.outlines[1 - side].drawing.nodes
        return {(x.title, x.subtitle): (x.id,) for x in others if x.shape == Shape.TERMINAL}

    def _painted(self, node: Node, side: int, index: int, backend: str) -> Node:
        comparison = self._comparison
        region = comparison.regions[index]
        if not backend and region.after:
            backend = backend_of(comparison.after.items[region.after[0]])
        ms = self._times.get(index)
        time = NEUTRAL if ms is None else ramp_colour(ms / self._slowest)
        chips = node.chips or self._chips(region, side, node)
        if ms is not None and side == 0 and node.id == self._ids[0][index][0]:
            chips = (f"{format_ms(ms)} ms", *chips)
        return node._replace(
            chips=chips,
            colours=(
                KIND_COLOURS[region.kind],
                self._backends.get(backend, NEUTRAL),
                node.colours[2],
                time,
            ),
            badge=self._badge(index) if node.id == self._ids[side][index][0] else Badge.NONE,
            counterparts=tuple(self._ids[1 - side][index][:_MOST_COUNTERPARTS]),
        )

    def _badge(self, index: int) -> Badge:
        comparison = self._comparison
        if comparison.agreement and comparison.agreement.parts_at == index:
            return Badge.ERROR
        sites = comparison.contrasts_at.get(index, ())
        is_missed = any(each.fused_by == "neither" and each.regions[0] == index for each in sites)
        return Badge.MISSED if is_missed else Badge.NONE

    def _chips(self, region: Region, side: int, node: Node) -> tuple[str, ...]:
        """So that colour is not the only sign of a change."""
        comparison = self._comparison
        if node.shape != Shape.LAYER or region.kind == "same" or not comparison.is_related:
            return ()
        if region.kind == "changed":
            if comparison.settings:
                return tuple(f"was {each.before}" for each in region.differences if side)
            return tuple(dict.fromkeys(f"other {x.aspect}" for x in region.differences if side))
        if region.kind != "replaced":
            return ("folded" if region.note == "constant" and region.before else region.kind,)
        if side == 0 or len(region.after) > 1 or comparison.settings:
            return ()
        ops = [comparison.before.items[at].op for at in region.before[: _MOST_CHIPS + 1]]
        if len(ops) > _MOST_CHIPS or len(set(ops)) < len(ops):
            return (f"was {len(region.before):,} nodes",)
        if len(ops) == 1:
            return (f"was {ops[0]}" if ops[0] != node.title else "replaced",)
        return tuple(op for op in ops if not node.title.endswith(op))

    def _clusters(self, side: int) -> Iterator[Cluster]:
        other: Outline = self.outlines[1 - side]
        for index, region in enumerate(self._comparison.regions):
            ids = self._ids[side][index]
            if region.kind != "replaced" or region.note or len(ids) < 2:
                continue
            keys = region.sides[1 - side]
            is_named = len(keys) == 1 and not self._comparison.settings
            what = other.ops_of(keys) if is_named else count(len(keys), self._comparison.noun)
            yield Cluster("uncertain" if region.doubt else f"{('became', 'was')[side]} {what}", ids)
