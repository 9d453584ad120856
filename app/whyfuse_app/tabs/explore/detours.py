"""Graphs that the canvas shows in place of the stage's: a layer's inside, and one rewrite."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from whyfuse.graph import Graph, Layer
from whyfuse.view import Drawing, StageView, pack_pane, pack_scene
from whyfuse.view.colours import Colouring
from whyfuse.view.drawing import Colours
from whyfuse.view.excerpts import excerpt, neighbourhood
from whyfuse.view.inside import graph_inside, insides
from whyfuse.view.layers import draw_graph
from whyfuse.view.replay import Step, step_of
from whyfuse.view.scene import Packed
from whyfuse_app import state
from whyfuse_app.ui.graph import Target
from whyfuse_app.visit import Visit

INSIDE, WAS, NOW = "inside", "was", "now"  # the names of their panes
_DOOR = re.compile(r"(\d{1,10})\.(\d{1,3})")
_NUMBER = re.compile(r"[1-9]\d{0,8}")
_CONTEXT = 2  # steps round a rewrite


class Door(NamedTuple):
    """The way into one of the graphs that a layer holds."""

    layer: Layer
    which: int

    def __str__(self) -> str:
        return f"{self.layer.id}.{self.which}"


class Detour(NamedTuple):
    graphs: Mapping[str, Graph]  # by pane
    scene: Packed
    noted: Mapping[str, list[int]] = {}
    doors: Sequence[Door] = ()  # from the outermost in
    step: Step | None = None
    number: int = 0  # of the step, from 1

    def find(self, target: Target | None) -> tuple[Graph, Layer] | None:
        graph = self.graphs.get(target.pane) if target and target.kind == "node" else None
        layer = graph.layers.get(target.id) if graph and target else None
        return (graph, layer) if graph and layer else None


def detour_of(visit: Visit, view: StageView) -> Detour | None:
    step, path = visit.params.get("step", ""), tuple(state.listed(visit.params, "inside"))
    if _NUMBER.fullmatch(step) and int(step) <= len(view.result.stages[view.stage].rewrites):
        return visit.derived(("step", view.stage, step), lambda: _rewrite(view, int(step)))
    if path:
        return visit.derived(("inside", view.stage, path), lambda: _inside(view, path))
    return None


def spell_doors(doors: Sequence[Door]) -> str | None:
    return ",".join(map(str, doors)) or None


def _inside(view: StageView, path: Sequence[str]) -> Detour | None:
    graph, doors = view.after, list[Door]()
    for match in map(_DOOR.fullmatch, path):
        layer = graph.layers.get(int(match[1])) if match else None
        if not match or not layer or int(match[2]) >= len(insides(layer)):
            break
        doors.append(Door(layer, int(match[2])))
        graph = graph_inside(view.result.model.source, graph, *doors[-1])
    if not doors:
        return None
    own, outer = Colouring(graph), Colouring(view.after).of_layer(doors[0].layer)

    def colours(layer: Layer) -> Colours:
        backend, split, _, time = outer
        return backend, split, own.of_layer(layer)[2], time

    pane = pack_pane(draw_graph(graph, colours=colours), INSIDE)
    return Detour({INSIDE: graph}, pack_scene([pane], f"inside {spell_doors(doors)}"), doors=doors)


def _rewrite(view: StageView, number: int) -> Detour:
    step = step_of(view, number - 1)
    (_, edit), was, now = step
    old, new = ([layer.id for layer in side] for side in (edit.old, edit.new))
    seeds = old or [i for x in edit.new for i in now.producers_of(x) + now.readers_of(x)]
    near = neighbourhood(was, filter(was.layers.__contains__, seeds), _CONTEXT) | {*new}

    def drawing(graph: Graph, changed: list[int], became: list[int]) -> Drawing:
        alike = {id_: (id_,) for id_ in near} | dict.fromkeys(changed, tuple(became))
        return excerpt(draw_graph(graph, counterparts=alike), near)

    panes = [
        pack_pane(drawing(was, old, new), WAS, "Just before"),
        pack_pane(drawing(now, new, old), NOW, "Just after"),
    ]
    scene = pack_scene(panes, f"rewrite {view.stage} {number}")
    return Detour({WAS: was, NOW: now}, scene, {WAS: old, NOW: new}, step=step, number=number)
