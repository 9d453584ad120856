"""The right column's top: the selected layer, source node, pair of layers or subgraph."""

from collections import Counter
from functools import partial

from dash import html
from dash.development.base_component import Component

from whyfuse.explain import Explanation
from whyfuse.graph import Layer, Subgraph
from whyfuse.text import count
from whyfuse.trace import STAGES
from whyfuse_app.tabs.explore import details
from whyfuse_app.tabs.explore.answers import note_body
from whyfuse_app.tabs.explore.look import Look
from whyfuse_app.timing import profile_of
from whyfuse_app.ui.components import card, disclosure, empty_state, note, rich, section
from whyfuse_app.visit import Visit

_MOST_OPS = 8


def inspector(visit: Visit) -> list[Component]:
    look = Look(visit)
    if subgraph := look.subgraph:
        return _subgraph(look, subgraph)
    if look.explanation is None:
        hint = empty_state(
            "Click a layer or a subgraph",
            html.P(
                "See why it is there and what it became. Shift-click a second layer to ask "
                "why the two were not fused."
            ),
        )
        return [section("Inspector", hint)]
    if len(look.layers) == 2:
        title = html.H3(look.words(look.explanation.title), className="subject")
        return [section("Two layers", title, note(look.explanation.subtitle), *_cards(look))]
    return _layer(look, look.layers[0], look.explanation)


def _layer(look: Look, layer: Layer, explanation: Explanation) -> list[Component]:
    look.scope = layer.name.rpartition("/")[0]  # the heading has it
    is_source = look.graph is look.view.before and layer.kind == "compute"
    kind = {"input": "Model input", "output": "Model output"}.get(layer.kind, "Layer")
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
    rows += details.layer_rows(look, layer)
    return [
        section("Source node" if is_source else kind, *head, *_cards(look)),
        section("Details", *rows),
    ]


def _subgraph(look: Look, subgraph: Subgraph) -> list[Component]:
    # Before copies and debug layers, the tensors at its edge have the model's own names.
    is_late = STAGES.index(look.view.stage) > STAGES.index("Substitute")
    graph = look.result.stages["Substitute"].graph if is_late else look.view.after
    layers = graph.members[subgraph]
    ops = Counter(layer.op_type for layer in layers)
    common = [f"{op} × {number:,}" for op, number in ops.most_common(_MOST_OPS)]
    others = [count(len(ops) - _MOST_OPS, "other op")] * (len(ops) > _MOST_OPS)
    inputs, outputs = graph.boundary(layers)
    return [
        section(
            "Subgraph",
            html.H3(subgraph.label, className="subject"),
            note(f"{count(len(layers), 'layer')}: {', '.join(common + others)}"),
            *_measured(look, subgraph),
            *_cards(look),
        ),
        section(f"Inputs · {len(inputs):,}", details.tensors(look, graph, inputs)),
        section(f"Outputs · {len(outputs):,}", details.tensors(look, graph, outputs)),
    ]


def _measured(look: Look, subgraph: Subgraph) -> list[Component]:
    profile = profile_of(look.visit)
    if profile is None:
        return []
    from whyfuse.runtime.profiles import format_ms

    steps = [x for x in profile.steps if x.kind == "subgraph" and x.subgraph == subgraph.id]
    ms = html.B(f"{format_ms(sum(step.time.ms for step in steps))} ms")
    devices = dict.fromkeys(step.device + ", a stand-in" * step.stand_in for step in steps)
    return [note(ms, f" on {' and '.join(devices)}")] if steps else []


def _cards(look: Look) -> list[Component]:
    return [
        card(
            look.words(each.title),
            *note_body(look, each),
            tone="alert" if each.topic == "missed" or each.advice else "plain",
        )
        for each in look.notes.values()
        if look.is_card(each)
    ]
