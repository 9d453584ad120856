"""The right column's top: what is selected, or else the partition."""

from functools import partial

from dash import html
from dash.development.base_component import Component

from whyfuse.explain import Explanation
from whyfuse.explain.rewrites import about_rule
from whyfuse.graph import Graph, Layer, dtypes, ops
from whyfuse.text import Name, Text
from whyfuse.trace import STAGES
from whyfuse.view.inside import insides
from whyfuse.view.reading import layer_heading
from whyfuse.view.replay import Step
from whyfuse.view.results import BEFORE
from whyfuse_app.measured.tensors import tensor_sections
from whyfuse_app.tabs.explore import details, moves, regions
from whyfuse_app.tabs.explore.answers import cards, note_body
from whyfuse_app.tabs.explore.detours import Detour
from whyfuse_app.tabs.explore.look import FEEDS, Focus, Look
from whyfuse_app.tabs.explore.trail import rule_title
from whyfuse_app.ui.components import (
    button,
    disclosure,
    empty_state,
    note,
    rich,
    section,
    sets,
    shortcut,
)
from whyfuse_app.ui.graph import Target
from whyfuse_app.visit import Visit

_USUAL_REACH = "2"


def inspector(visit: Visit) -> list[Component]:
    look = Look(visit)
    if look.detour:
        return _on_detour(look, look.detour)
    if subgraph := look.subgraph:
        return regions.about_subgraph(look, subgraph)
    if look.box:
        return regions.about_box(look, look.box)
    if look.explanation is None:
        hint = empty_state(
            "Click a layer or a subgraph",
            html.P(
                "See why it is there and what it became. Shift-click a second layer to ask "
                "why the two were not fused."
            ),
        )
        return [*regions.partition(look), section("Inspector", hint)]
    if len(look.layers) == 2:
        title = html.H3(look.words(look.explanation.title), className="subject")
        return [section("Two layers", title, note(look.explanation.subtitle), *cards(look))]
    return _layer(look, look.layers[0], look.explanation)


def _layer(look: Look, layer: Layer, explanation: Explanation) -> list[Component]:
    look.scope = layer.name.rpartition("/")[0]  # the heading has it
    is_source = look.pane == BEFORE and layer.kind == "compute"
    head = [html.H3(layer.name, className="subject"), note(explanation.subtitle)]
    if look.view.stage != STAGES[-1] and not is_source:
        head.append(note("These answers are about the result of all the stages."))
    rows = [
        disclosure(look.visit, name, rich(each.title), each.brief, partial(note_body, look, each))
        for name, each in look.notes.items()
        if not look.is_card(each)
    ]
    if explanation.layer and explanation.layer.kind == "compute":
        rows += details.pin(look, layer, explanation.layer)
    rows += details.layer_rows(look, look.graph, layer)
    ways, answers = [_ways_on(look, layer), regions.box_buttons(look)], cards(look)
    holds_a_graph = layer.op in ops.CONTROL_FLOW or layer.holds("precompiled")
    body = [*ways, *answers] if holds_a_graph else [*answers, *ways]
    return [
        section(layer_heading(layer, look.pane), *head, *body),
        *tensor_sections(look.visit, explanation.layer),
        section("Details", *rows),
    ]


def _ways_on(look: Look, layer: Layer) -> Component | None:
    view = look.view
    ids = (layer.id,) if look.graph is view.after else view.became.get(layer.id)
    if not ids:
        return None
    here = view.after.layers[ids[0]]
    buttons = [
        button(label, id_, sets({"focus": str(Focus(reach, here.id))}) | shortcut(key))
        for label, id_, reach, key in (
            ("Neighbours", "focus-near", _USUAL_REACH, "f"),
            ("What feeds it", "focus-feeds", FEEDS, "u"),
        )
    ]
    return html.Div([*_doors(look, here), *buttons], className="buttons")


def _doors(look: Look, layer: Layer) -> list[Component]:
    names = insides(layer)
    return [
        button(
            "Look inside" if len(names) == 1 else f"Inside {name}",
            f"look-inside-{which}",
            sets(moves.enter(look, layer, which)),
        )
        for which, name in enumerate(names)
    ]


def _on_detour(look: Look, detour: Detour) -> list[Component]:
    parts = [_rewrite(look, detour.step)] if detour.step else []
    if found := detour.find(look.asked):
        return parts + _part(look, detour, *found)
    if detour.step:
        return parts
    layer = detour.doors[-1].layer
    about = (
        "These layers compute what it does. They run as one."
        if layer.body
        else "A body is neither partitioned nor rewritten: it runs as a part of its layer. "
        "What it reads from outside is drawn as its inputs."
    )
    return [section("Inside", html.H3(layer.name, className="subject"), note(about))]


def _rewrite(look: Look, step: Step) -> Component:
    rule, (old, new, _, constants) = step.rewrite
    template = "{old} became {new}." if old and new else "{new} came in between."
    if [x.name for x in old] == [x.name for x in new]:
        template = "{old} changed in place."
    if not new:
        template = "{old} became a constant." if constants else "{old} went."
    names = {"old": [Name(x.name) for x in old], "new": [Name(x.name) for x in new]}
    title = html.H3(rule_title(rule), className="subject")
    return section("Rewrite", title, note(about_rule(rule)), html.P(rich(Text(template, **names))))


def _part(look: Look, detour: Detour, graph: Graph, layer: Layer) -> list[Component]:
    buttons = _doors(look, layer) if detour.doors else []
    # The nodes of a body are numbered within it, and have no place in the model's own list.
    if layer.sources and all(door.layer.body for door in detour.doors):
        sources = (x for x in look.view.before.order if layer.sources[0] in x.sources)
        if source := next(sources, None):
            changes = {"view": "both", "sel": str(Target(source.id, pane=BEFORE))}
            buttons.append(button("Show its source node", "show-source", sets(changes)))
    about = note(f"{layer.op_type} · {dtypes.name_of(graph.data_type(layer))}")
    title = html.H3(layer.name, className="subject")
    return [
        section("Layer", title, about, html.Div(buttons, className="buttons")),
        section("Details", *details.layer_rows(look, graph, layer)),
    ]
