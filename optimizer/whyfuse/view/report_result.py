"""What the HTML report of a result holds: its graphs, findings, explanations and timings."""

from __future__ import annotations

from collections.abc import Container, Iterator
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING, Any

from whyfuse.explain import Finding, Note
from whyfuse.explain.subgraphs import subgraph_note
from whyfuse.gc_pause import gc_paused
from whyfuse.graph import Layer, Subgraph
from whyfuse.options import Options
from whyfuse.text import Name, Text, count
from whyfuse.trace import STAGES
from whyfuse.view import reading
from whyfuse.view.colours import Colouring
from whyfuse.view.palette import NEUTRAL
from whyfuse.view.report import Entry, Opening, Report, Section, Target, View, to_html
from whyfuse.view.report_overview import OverviewPart, size_of
from whyfuse.view.report_timings import Timings
from whyfuse.view.results import AFTER, BEFORE, StageView

if TYPE_CHECKING:
    from whyfuse.result import Result
    from whyfuse.runtime import Profile

_MOST_SITES = 8


def result_html(
    result: Result,
    profile: Profile | None = None,
    stage: str = STAGES[-1],
    opening: Opening | None = None,
    opened: Container[int] = (),
) -> str:
    """`opened` are the boxes of the overview that show what they hold."""
    with gc_paused():
        timings = Timings(result, profile) if profile else None
        return to_html(_Content(StageView(result, stage), timings, opened).report(opening))


class _Content:
    def __init__(self, view: StageView, timings: Timings | None, opened: Container[int]) -> None:
        self._view = view
        self._result = view.result
        self._timings = timings
        self._times = timings.times if timings else None
        self._overview = OverviewPart(view, opened, self._times)
        self._colourings = reading.PLAIN_COLOURINGS | ({"time": "Time"} if timings else {})

    def report(self, opening: Opening | None) -> Report:
        result, view, timings = self._result, self._view, self._timings
        about = [*_settings(result.options), *[f"after {view.stage}"] * (view.stage != STAGES[-1])]
        return Report(
            result.model.name,
            self._views(),
            [*self._general(), *([timings.section()] if timings else [])],
            dict(self._details()),
            [(x.figure, x.label, x.is_alert) for x in reading.headline_counts(view)],
            " · ".join(about),
            self._colourings,
            timings.strip() if timings else None,
            opening or Opening(reading.opening_view(view)),
            self._link,
            self._overview.opens,
        )

    def _views(self) -> list[View]:
        times = self._times
        colouring = Colouring(self._view.after, times)
        legends = {name: colouring.legend(name) for name in self._colourings}
        has_removed = len(self._view.became) < len(self._view.before.layers)
        with_removed = {name: {"removed": NEUTRAL, **legend} for name, legend in legends.items()}
        both = self._view.scene("", True, times)
        layers = both | {"panes": [both["panes"][-1] | {"title": ""}]}
        shown = {
            "overview": (self._overview.scene, legends),
            "layers": (layers, legends),
            "both": (both, with_removed if has_removed else legends),
        }
        return [View(name, title, *shown[name]) for name, title in reading.VIEWS.items()]

    def _link(self, name: Name) -> Target | None:
        view, id_ = self._view, name.layer
        if id_ is not None and id_ in view.after.layers:
            return Target(AFTER, "node", id_)
        if id_ is not None and id_ in view.before.layers:
            return Target(BEFORE, "node", id_)
        return self._overview.link(name)

    def _general(self) -> Iterator[Section]:
        result = self._result
        problems = [
            Entry(title, list(map(self._without_folders, lines)), tone=tone)
            for title, lines, tone in (
                ("This result cannot run", result.errors, "alert"),
                ("Warnings", result.warnings, "warning"),
            )
            if lines
        ]
        if problems:
            yield Section("Problems", problems)
        if backends := list(self._backends()):
            yield Section("Backends", backends)
        nothing = "No fusion was missed, and every layer is on the first backend."
        entries = list(map(self._finding, result.findings))
        yield Section("Findings in this model", entries, note="" if entries else nothing)

    def _backends(self) -> Iterator[Entry]:
        members = self._view.after.members
        for backend in self._result.options.backends:
            if own := [each for each in members if each.backend == backend.name]:
                layers = [layer for each in own for layer in members[each]]
                aside = f"{size_of(layers)} in {count(len(own), 'subgraph')}"
                yield Entry(backend.name, self._overview.listed(own), aside)

    def _without_folders(self, text: Text) -> Text | str:
        """A model may give its weight files by their whole path, and a warning quotes that."""
        words = quoted = str(text)
        for location in self._result.model.source.weights.locations:
            words = words.replace(repr(location), repr(PureWindowsPath(location).name))
        return text if words == quoted else words

    def _finding(self, finding: Finding) -> Entry:
        ids = list(dict.fromkeys(finding.layers))
        sites: list[Any] = [self._result.graph.layers[id_] for id_ in ids[:_MOST_SITES]]
        sites += [f"{len(ids) - len(sites):,} more"] * (len(ids) > len(sites))
        template = "{cost}, at {sites:all}." if ids else "{cost}."
        return Entry(
            finding.title,
            [*finding.lines, Text(template, cost=finding.cost_in_words, sites=sites)],
            finding.brief,
            "alert" if finding.kind in ("missed", "error") else "warning",
            advice=finding.advice,
            marks={"pane": AFTER, "nodes": ids},
        )

    def _details(self) -> Iterator[tuple[Target, list[Section]]]:
        view = self._view
        for layer in view.after.order:
            yield Target(AFTER, "node", layer.id), self._layer(layer, AFTER)
        for subgraph, layers in view.after.members.items():
            yield Target(AFTER, "group", subgraph.id), [self._subgraph(subgraph, layers)]
        yield from self._overview.details()
        for layer in view.before.order:
            yield Target(BEFORE, "node", layer.id), self._layer(layer, BEFORE)

    def _layer(self, layer: Layer, pane: str) -> list[Section]:
        explanation = self._result.why(reading.subject_of(self._view, layer, pane))
        cards, rows = [], []
        for note in explanation.notes:
            if reading.leads(note, explanation, pane):
                cards.append(_entry(note, pane))
            else:
                rows.append(_entry(note, pane, note.brief))
        if self._timings and pane == AFTER:
            rows += self._timings.of_layer(layer.id)
        first = Section(reading.layer_heading(layer, pane), cards, layer.name, explanation.subtitle)
        return [first, Section("Details", rows)] if rows else [first]

    def _subgraph(self, subgraph: Subgraph, layers: list[Layer]) -> Section:
        entries = [_entry(subgraph_note(self._result, subgraph), AFTER)]
        if self._timings:
            entries += self._timings.of_subgraph(subgraph.id)
        return Section("Subgraph", entries, subgraph.label, size_of(layers))


def _entry(note: Note, pane: str, aside: str | None = None) -> Entry:
    checks = [
        (
            Text("{claim} ({brief})", claim=claim, brief=reason.brief)
            if reason and reason.brief
            else claim,
            reason is None,
        )
        for claim, reason in note.checks
    ]
    marks = {"pane": pane, "nodes": list(note.culprits), "edges": list(note.edges)}
    return Entry(
        note.title,
        note.lines,
        aside,
        "alert" if aside is None and (note.topic == "missed" or note.advice) else "plain",
        checks,
        note.advice,
        marks if note.culprits or note.edges else None,
    )


def _settings(options: Options) -> Iterator[str]:
    yield " › ".join(backend.name for backend in options.backends)
    switches = {"fp16": options.fp16, "debug": options.debug, "frozen": options.freeze_weights}
    yield from (name for name, is_on in switches.items() if is_on)
    yield f"{options.selector} selector"
    yield options.layout
    yield from (f"{name} = {size}" for name, size in options.dims.items())
    yield from (f"{name} pinned to {backend}" for name, backend in options.pin.items())
    yield from (f"{name} in fp32" for name in sorted(options.keep_fp32))
    yield from (f"{rule} off" for rule in sorted(options.disable))
