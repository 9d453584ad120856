"""The inspector for more than a layer: the whole partition, a subgraph, or a box."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.graph import Layer, Subgraph
from whyfuse.text import count
from whyfuse.view.boxes import Box
from whyfuse.view.palette import backend_colours
from whyfuse_app.learn.glossary import define
from whyfuse_app.measured.timing import profile_of
from whyfuse_app.tabs.explore import details, moves
from whyfuse_app.tabs.explore.answers import cards
from whyfuse_app.tabs.explore.look import Look
from whyfuse_app.tabs.explore.search import searches
from whyfuse_app.ui.components import button, chip, note, section, sets, shortcut, swatch
from whyfuse_app.ui.graph import Target, selects

_MOST_OPS = 8
_KINDS = {"run": "Folded subgraphs", "scope": "Scope", "stretch": "Stretch of layers"}


def partition(look: Look) -> list[Component]:
    """How many subgraphs each backend has, and what splits the first one's."""
    members = look.view.without_copies.members
    by_backend: dict[str, list[Subgraph]] = {x.name: [] for x in look.result.options.backends}
    for subgraph in members:
        by_backend.setdefault(subgraph.backend, []).append(subgraph)
    used = {name: subgraphs for name, subgraphs in by_backend.items() if subgraphs}
    if not used:
        return []
    colours, rows = backend_colours(look.view.after.backend_of.values()), []
    for name, subgraphs in used.items():
        layers = sum(x.kind == "compute" for each in subgraphs for x in members[each])
        words = [
            swatch(colours[name]),
            html.B(name),
            html.Span(count(len(subgraphs), "subgraph"), title=define("subgraph")),
            html.Small(count(layers, "layer")),
        ]
        rows.append(html.Button(words, **selects(Target(subgraphs[0].id, "group"))))
    first = next(iter(by_backend))
    about = _splitters(look, used[first]) if first in used else note(f"{first} got no layer.")
    return [section("Partition", html.Div(rows, className="shares"), about)]


def _splitters(look: Look, splits: Sequence[Subgraph]) -> Component:
    backend = splits[0].backend
    if len(splits) == 1:
        return note(f"Nothing splits {backend}.")
    between = Counter(
        (layer.op_type, subgraph.backend)
        for subgraph, layers in look.view.without_copies.members.items()
        if subgraph.backend != backend and splits[0].id < subgraph.id < splits[-1].id
        for layer in layers
        if layer.kind == "compute"
    )
    if not between:
        return note(f"The {look.result.options.selector} selector splits {backend}.")
    chips: list[Any] = [
        chip(f"{op} × {number:,}", searches(f"op:{op} backend:{home}"))
        for (op, home), number in between.most_common(_MOST_OPS)
    ]
    chips += [html.Small(f"and {len(between) - len(chips):,} more")] * (len(between) > len(chips))
    return html.Div(
        [
            note(f"{backend} is split by these ops, which run elsewhere:"),
            html.Div(chips, id="splitters", className="chips"),
        ]
    )


def about_subgraph(look: Look, subgraph: Subgraph) -> list[Component]:
    layers = look.view.without_copies.members[subgraph]
    head = [html.H3(subgraph.label, className="subject"), _ops(layers), *_measured(look, subgraph)]
    return [section("Subgraph", *head, box_buttons(look), *cards(look)), *_edge(look, layers)]


def about_box(look: Look, box: Box) -> list[Component]:
    boxes = look.overview.boxes
    layers = boxes.layers_of(box)
    head = [html.H3(box.label, className="subject"), _ops(layers)]
    if box.kind == "run":
        backends = Counter(each.backend for each in boxes.subgraphs_of(box))
        head.append(note(", ".join(f"{n:,} on {name}" for name, n in backends.items())))
    elif box.subgraph:
        head.append(
            note("In ", chip(box.subgraph.label, selects(Target(box.subgraph.id, "group"))))
        )
    return [section(_KINDS[box.kind], *head, box_buttons(look)), *_edge(look, layers)]


def box_buttons(look: Look) -> Component | None:
    """Open or close the selected box of the overview, or close the one round the selection."""
    if look.mode != "overview":
        return None
    boxes, box, buttons = look.overview.boxes, look.box, []
    is_open = box is not None and boxes.is_open(box, look.opened)
    if box and not is_open:
        buttons.append(button("Open", "open-box", sets(moves.flip_box(look, box))))
    closable = [*look.enclosing, *filter(None, [box] * is_open)]
    if inner := next((x for x in reversed(closable) if not boxes.is_open(x, ())), None):
        does = sets(moves.flip_box(look, inner)) | shortcut("Backspace")
        label = "Close" if inner is box else f"Close {inner.label}"
        buttons.append(button(label, "close-box", does))
    return html.Div(buttons, className="buttons") if buttons else None


def _ops(layers: Sequence[Layer]) -> Component:
    ops = Counter(layer.op_type for layer in layers if layer.kind == "compute")
    common = [f"{op} × {number:,}" for op, number in ops.most_common(_MOST_OPS)]
    others = [count(len(ops) - _MOST_OPS, "other op")] * (len(ops) > _MOST_OPS)
    converts = len(layers) - ops.total()
    others += [f"and {count(converts, 'convert')}"] * bool(converts)
    return note(f"{count(ops.total(), 'layer')}: {', '.join(common + others)}")


def _edge(look: Look, layers: Sequence[Layer]) -> list[Component]:
    graph = look.view.without_copies
    return [
        section(f"{title} · {len(names):,}", details.tensors(look, graph, names))
        for title, names in zip(("Inputs", "Outputs"), graph.boundary(layers), strict=True)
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
