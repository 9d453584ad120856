"""The controls for a result's options. A tab puts any of these panels in its left column."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.backends import LAST_RESORT
from whyfuse.backends.profile import LAYOUTS
from whyfuse.rules import RULES
from whyfuse.text import count
from whyfuse.view.palette import backend_colours
from whyfuse_app import state
from whyfuse_app.learn.glossary import define
from whyfuse_app.learn.links import stepper_link
from whyfuse_app.panels import Panel
from whyfuse_app.ui.components import (
    attributes,
    chip,
    disclosure,
    field,
    flips,
    note,
    section,
    segmented,
    sets,
    swatch,
    switch,
)
from whyfuse_app.visit import Visit

_SELECTORS = {
    "split-id": ("Split id", "The fewest subgraphs for each backend in turn"),
    "connected": ("Connected", "Merges connected layers wherever no cycle comes of it"),
    "sequence": ("Sequence", "Unbranched runs of layers"),
    "per-layer": ("Per layer", "One subgraph for each layer, to time them"),
}
_MOST_RULES_SHOWN = 6


def slots(panels: Iterable[Panel]) -> list[Component]:
    return [html.Div(id=panel.id) for panel in panels]


def _backends(visit: Visit) -> Component:
    graph, library = visit.result.graph, visit.library
    layers = Counter(graph.backend_of[x.id] for x in graph.order if x.kind == "compute")
    switches = state.backend_switches(visit.params, library.backends)
    colours = backend_colours(layers.keys() | {library.backend(ref).name for ref in switches})
    rows = []
    for ref, on in switches.items():
        profile = library.backend(ref).profile
        name = profile.name
        grip = html.Button(
            id=f"move-{ref}",
            className="grip",
            title="Drag, or press the up and down arrow keys",
            **attributes(aria_label=f"Move {name}"),
        )
        taken = layers[name] if on or ref == LAST_RESORT else 0  # it gets failed subgraphs when off
        tally = count(taken, "layer") if taken else "0" * on
        label = [swatch(colours[name]), html.B(name), html.Small(tally)]
        does = attributes(data_backend_switch=True)
        toggle = switch(label, on, does, f"backend-{ref}", profile.about)
        rows.append(html.Li([grip, toggle], **attributes(data_backend=ref)))
    listing = html.Ol(rows, className="backends")
    return section("Backends, first choice on top", listing, hint=define("backend"))


def _options(visit: Visit) -> list[Component]:
    options, tensors = visit.result.options, visit.result.model.source.graph.tensors
    switches = [
        switch("fp16", options.fp16, flips("fp16"), "option-fp16", "Compute in half precision"),
        switch(
            "Debug layers",
            options.debug,
            flips("debug"),
            "option-debug",
            "Put a layer after every tensor, which looks at its values during a run",
        ),
    ]
    if any(tensor.default for tensor in tensors.values()):
        switches.append(
            switch(
                "Treat overridable weights as constants",
                options.freeze_weights,
                flips("freeze"),
                "option-freeze",
                "This model lists weights among its inputs, so a caller may replace them",
            )
        )
    return [section("Options", *switches)]


def _selection(visit: Visit) -> list[Component]:
    options = visit.result.options
    titles = {name: title for name, (title, _) in _SELECTORS.items()}
    hints = {name: hint for name, (_, hint) in _SELECTORS.items()}
    layouts = {layout: layout for layout in LAYOUTS}
    return [
        section(
            "Subgraph selection",
            segmented("selector", "Selector", titles, options.selector, hints),
            html.Button(
                "Watch it choose", id="watch-selector", className="link", **sets(stepper_link())
            ),
            hint=define("selector"),
        ),
        section(
            "Backend layout",
            segmented("layout", "Layout", layouts, options.layout),
            hint=define("layout"),
        ),
    ]


def _rule_counts(visit: Visit) -> dict[str, int]:
    """The rules that fired, missed or are off, fusions first, with how often each fired."""
    result = visit.result
    fired = Counter(each.rule for stage in result.stages.values() for each in stage.rewrites)
    matched = {
        *fired,
        *result.options.disable,
        *(x.rule.name for x in result.misses if x.rule.joins),
    }
    names = [name for name in RULES if name in matched]
    return {name: fired[name] for name in sorted(names, key=lambda name: not RULES[name].joins)}


def _rules(visit: Visit) -> Component:
    counts, disabled = _rule_counts(visit), visit.result.options.disable

    def rule_switch(name: str) -> Component:
        rule = RULES[name]
        label = [rule.title, html.Small(f"{counts[name]:,}")] if counts.get(name) else rule.title
        return switch(
            label, name not in disabled, flips("disable", name), f"rule-{name}", rule.about
        )

    first = list(counts)[:_MOST_RULES_SHOWN]
    rest = [name for name in {**counts, **RULES} if name not in first]
    more = f"{len(counts) - len(first)} more matched" if len(counts) > len(first) else ""
    return section(
        "Rules that matched",
        *(map(rule_switch, first) if first else [note("None in this model.")]),
        disclosure(visit, "rules", "All rules", more, lambda: list(map(rule_switch, rest))),
    )


def _sizes(visit: Visit) -> Component | None:
    dims = visit.result.options.dims
    fields = [
        field(f"dim.{name}", name, str(dims.get(name, "")), "any")
        for name in visit.result.model.open_dims
    ]
    return section("Input sizes", *fields) if fields else None


def _overrides(visit: Visit) -> Component | None:
    def row(key: str, name: str, effect: str) -> Any:
        remove = html.Button(
            "×",
            className="remove",
            **sets({f"{key}.{name}": None}),
            **attributes(aria_label=f"Remove the setting for {name}"),
        )
        return html.Div([chip(name), html.Small(effect), remove], className="override")

    rows = [row("pin", name, to) for name, to in state.family(visit.params, "pin").items()]
    rows += [row("fp32", name, "fp32") for name in state.family(visit.params, "fp32")]
    return section("Pinned", *rows) if rows else None


BACKENDS = Panel("controls-backends", _backends, state.OPTION_KEYS)
OPTIONS = Panel("controls-options", _options, ("model", "fp16", "debug", "freeze"))
SELECTION = Panel("controls-selection", _selection, ("selector", "layout"))
RULE_SWITCHES = Panel(
    "controls-rules",
    _rules,
    ("disable",),
    stamp=lambda visit: (_rule_counts(visit), visit.is_open("rules")),
)
SIZES = Panel("controls-sizes", _sizes, ("model",))
OVERRIDES = Panel("controls-overrides", _overrides, ("pin", "fp32"))
CONTROL_PANELS = (BACKENDS, OPTIONS, SELECTION, SIZES, OVERRIDES, RULE_SWITCHES)
