"""The sandbox's page: edit a graph, group it by hand, or see the selectors side by side."""

from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse import Result
from whyfuse.text import Name, Text, count
from whyfuse.view import Drawing, Shape, StageView, pack_pane
from whyfuse.view.palette import backend_colours
from whyfuse.view.results import AFTER
from whyfuse_app import state
from whyfuse_app.learn.grouping import Grouping, Verdict, fewest_subgraphs
from whyfuse_app.learn.links import SANDBOX, STEPPER, page_link
from whyfuse_app.learn.recording import WALK, algorithms
from whyfuse_app.learn.sandbox import EMPTY, MOST_LAYERS, Sandbox, presets, why_no_edge
from whyfuse_app.learn.sketch import INPUT
from whyfuse_app.state import Changes
from whyfuse_app.tabs.learn.prose import Prose
from whyfuse_app.tabs.learn.screen import (
    Screen,
    actions,
    button,
    explore_button,
    heading,
    picture,
    tally,
)
from whyfuse_app.ui.components import (
    attributes,
    card,
    chip,
    empty_state,
    note,
    rich,
    section,
    segmented,
    sets,
    swatch,
)
from whyfuse_app.visit import Visit

_VIEWS = {"edit": "Edit", "group": "Group by hand", "compare": "Side by side"}
_TOOLS = {"backend": "Change backend", "edge": "Connect", "add": "Add after", "remove": "Remove"}
_HINTS = {
    EMPTY: "Build a graph, and see how it is divided into subgraphs as you go.",
    "backend": "Click a layer to move it to the next backend. The partition and the copies follow.",
    "edge": "Click a layer, then the layer that should read it. If it already does, the edge goes.",
    "add": "Click a layer, or the input x, to add one that reads it.",
    "remove": "Click a layer to remove it. Its readers take over its inputs.",
    "group": "Be the selector. Click two layers to put them in one subgraph, and the same two "
    "again to take the second out.",
}
_NO_PAIR = {"try.first": None, "try.second": None}


def sandbox_of(params: state.Params) -> Sandbox:
    return Sandbox.parse(params.get("sketch") or next(iter(presets().values())).graph)


def graph_buttons(titles: Mapping[str, str], links: Mapping[str, Changes], chosen: str) -> Any:
    buttons = [
        html.Button(
            title,
            id=f"learn-graph-{name}",
            title=presets()[name].about if name in presets() else None,
            **sets(links[name]),
            **attributes(aria_pressed=name == chosen),
        )
        for name, title in titles.items()
    ]
    return html.Div(buttons, className="segmented learn-graphs")


def _becomes(sandbox: Sandbox | str) -> Changes:
    return {"sketch": str(sandbox), "try.groups": None, **_NO_PAIR}


class SandboxScreen(Screen):
    def __init__(self, visit: Visit) -> None:
        super().__init__(visit)
        params = visit.params
        self.sandbox = sandbox = sandbox_of(params)
        self.selectors = {name: each.title for name, each in algorithms().items() if name != WALK}
        self.selector = visit.choice("try.selector", self.selectors)
        self.view = visit.choice("try.view", _VIEWS) if sandbox.layers else "edit"
        self.tool = "group" if self.view == "group" else visit.choice("try.tool", _TOOLS)
        self.grouping = Grouping.parse(sandbox, params.get("try.groups", ""))
        first, second = (params.get(key, "") for key in _NO_PAIR)
        has_first = self.tool in ("edge", "group") and first in sandbox.layers
        # Both are in the URL only after an edge between them was refused.
        is_refused = has_first and self.tool == "edge" and second in sandbox.layers
        self.way_back = sandbox.way_back(first, second) if is_refused else []
        self.first = first if has_first and not second else ""

    @cached_property
    def result(self) -> Result:
        return self.sandbox.optimized(self.selector)

    @cached_property
    def verdict(self) -> Verdict:
        return self.grouping.judge()

    def picture(self) -> dict[str, Any]:
        if not self.sandbox.layers:
            return picture([], "blank")
        if self.view == "compare":
            # Without outlines the three have one layout, and only their tags differ.
            panes = [pack_pane(_drawing(self.result, "Assign"), name) for name in self.selectors]
            return picture(panes, "wide", subgraphs=list(map(self._numbers, self.selectors)))
        ids = {layer.name: layer.id for layer in self.result.stages["Import"].graph.order}
        clicks = {ids[name]: self._click(name) for name in self.sandbox.layers}
        if self.tool == "add":
            clicks[ids[INPUT]] = self._added("")
        way = [ids[name] for name in self.way_back]
        shared: dict[str, Any] = {
            "clicks": clicks,
            "cleared": _NO_PAIR,
            "current": ids.get(self.first),
        }
        if self.view == "edit":
            pane = pack_pane(_drawing(self.result, "Copies"), AFTER)
            arcs = [(way[-1], way[0], "refused")] if way else []
            return picture([pane], "sandbox", edges=pairwise(way), arcs=arcs, **shared)
        return picture(
            [pack_pane(_drawing(self.result, "Assign"), AFTER)],
            "sandbox",
            subgraphs=[{ids[name]: number for name, number in self.grouping.number_of.items()}],
            nodes=[ids[name] for name in self.verdict.mixed],
            cycle=[] if self.verdict.mixed else [(ids[a], ids[b]) for a, b in self.verdict.cycle],
            **shared,
        )

    def _numbers(self, selector: str) -> dict[int, int]:
        subgraph_of = self.sandbox.optimized(selector).graph.subgraph_of
        return {id_: subgraph.id + 1 for id_, subgraph in subgraph_of.items()}

    def _added(self, after: str) -> Changes:
        return {} if self.sandbox.is_full else _becomes(self.sandbox.with_layer(after))

    def _click(self, name: str) -> Changes:
        sandbox, first = self.sandbox, self.first
        if self.tool == "backend":
            return _becomes(sandbox.with_next_backend(name))
        if self.tool == "add":
            return self._added(name)
        if self.tool == "remove":
            return _becomes(sandbox.without_layer(name))
        if first in ("", name):
            return {**_NO_PAIR, "try.first": None if first else name}
        if self.tool == "group":
            return {**_NO_PAIR, "try.groups": str(self.grouping.toggled(first, name))}
        if first in sandbox.layers[name].reads:
            return _becomes(sandbox.without_edge(first, name))
        if sandbox.way_back(first, name):
            return {"try.second": name}
        return _becomes(sandbox.with_edge(first, name))

    def head(self) -> Any:
        counts = [tally(len(self.sandbox.layers), "layer")]
        if self.view == "group":
            counts.append(tally(self.verdict.subgraphs, "subgraph"))
        elif self.sandbox.layers:
            if self.view == "edit":
                counts.append(tally(self.result.counts.subgraphs, "subgraph"))
            counts.append(tally(self.result.counts.copies, "copy", "copies"))
        views = segmented("try.view", "View", _VIEWS, self.view)
        rows = [html.Div([html.Div(counts, className="counts"), views], className="learn-row")]
        if self.view == "edit":
            tools = segmented("try.tool", "What a click on a layer does", _TOOLS, self.tool)
            last = next(reversed(self.sandbox.layers), "")
            add = button("Add a layer", "learn-add", self._added(last), primary=not last)
            rows.append(html.Div([tools, add], className="learn-row"))
        return rows

    def foot(self) -> Any:
        if not self.sandbox.layers:
            return empty_state("An empty sandbox", html.P("Add a layer, or start from a preset."))
        if self.view != "compare":
            return None
        columns = []
        for name, title in self.selectors.items():
            subgraphs = count(self.sandbox.optimized(name).counts.subgraphs, "subgraph")
            about = note(algorithms()[name].about)
            columns.append(html.Div([html.H3(f"{title}: {subgraphs}"), about]))
        return html.Div(columns, className="learn-columns")

    def left(self) -> Any:
        graphs = {name: preset.graph for name, preset in presets().items()} | {"empty": EMPTY}
        titles = {name: preset.title for name, preset in presets().items()} | {"empty": "Nothing"}
        links = {name: _becomes(graph) for name, graph in graphs.items()}
        chosen = next((name for name, graph in graphs.items() if graph == str(self.sandbox)), "")
        return section("Start from", graph_buttons(titles, links, chosen))

    def right(self) -> Any:
        if self.view == "compare":
            return None
        body: list[Any] = Prose().paragraphs(_HINTS[self.tool if self.sandbox.layers else EMPTY])
        if self.first:
            body.append(card(None, html.P([chip(self.first), " is picked. Now click the other."])))
        if self.way_back:
            why = html.P(rich(why_no_edge(self.way_back)))
            body.append(card("That edge would close a cycle", why, tone="alert"))
        if self.sandbox.is_full:
            body.append(note(f"The sandbox is full: it holds {MOST_LAYERS} layers."))
        parts = [heading("Sandbox", _VIEWS[self.view]), html.Div(body, className="learn-prose")]
        if self.view == "group":
            reset = button("Start again", "learn-ungroup", {"try.groups": None, **_NO_PAIR})
            return [*parts, self._verdict_card(), actions(reset)]
        if not self.sandbox.layers:
            return parts
        stepper = {**page_link(STEPPER), "try.on": SANDBOX, "try.algorithm": self.selector}
        link = html.Button("Copy link", id="learn-link", className="button")
        selector = segmented("try.selector", "Selector", self.selectors, self.selector)
        fewest = f"Fewest subgraphs possible, over all backends: {fewest_subgraphs(self.sandbox)}."
        return [
            *parts,
            section("Selector", selector, note(fewest)),
            section("Layers", *map(self._layer_row, self.sandbox.layers)),
            actions(
                button("Step through", "learn-step", stepper), explore_button(self.result), link
            ),
        ]

    def _layer_row(self, name: str) -> Component:
        sandbox = self.sandbox
        backend, reads = sandbox.layers[name]

        def edit(label: Any, job: str, does: str, edited: Sandbox, look: str) -> Component:
            return html.Button(
                label,
                id=f"learn-{job}-{name}",
                className=look,
                title=does,
                **sets(_becomes(edited)),
            )

        colour = swatch(backend_colours([])[backend])
        edges = [
            edit(f"{x} ×", f"cut-{x}", "Remove this edge", sandbox.without_edge(x, name), "chip")
            for x in reads
        ]
        moved = sandbox.with_next_backend(name)
        return html.Div(
            [
                html.B(name),
                edit([colour, backend], "move", "Move to the next backend", moved, "learn-backend"),
                html.Span(["reads", *(edges or [chip(INPUT)])], className="note"),
                edit("×", "remove", "Remove this layer", sandbox.without_layer(name), "remove"),
            ],
            className="learn-layer",
        )

    def _verdict_card(self) -> Component:
        mixed, cycle, subgraphs, minimum = self.verdict
        if mixed:
            text = Text(
                "{names:all} are not all on one backend, and a subgraph runs on one.",
                names=list(map(Name, mixed)),
            )
            return card("Not valid: mixed backends", html.P(rich(text)), tone="alert")
        if cycle:
            number_of = self.grouping.number_of
            template = "Subgraph {late} waits for {early}, since {b} reads {a}."
            lines = [
                Text(template, late=number_of[b], early=number_of[a], a=Name(a), b=Name(b))
                for a, b in cycle
            ]
            return card("Not valid: a cycle", *(html.P(rich(x)) for x in lines), tone="alert")
        yours = f"You have {count(subgraphs, 'subgraph')}"
        if subgraphs == minimum:
            best = html.P(f"{yours}, and no valid partition has fewer.")
            return card("Valid, and the minimum", best, tone="good")
        more = html.P(f"{yours}, and {minimum} would do.")
        return card(f"Valid, but {subgraphs - minimum} above the minimum", more)


def _drawing(result: Result, stage: str) -> Drawing:
    """Here a layer's name and backend matter, and its op and shapes do not."""
    view = StageView(result, stage)
    drawing, graph = view.drawing(), view.after
    nodes = [
        node._replace(title=graph.layers[node.id].name, subtitle=graph.backend_of[node.id])
        if node.shape == Shape.LAYER
        else node
        for node in drawing.nodes
    ]
    return drawing._replace(nodes=nodes, edges=[edge._replace(label="") for edge in drawing.edges])
