"""The middle column: the counts and the stepper, the two graphs, and what running them showed."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.comparison import Comparison, wording
from whyfuse.comparison.picture import COLOURING_OF, legend_of, scene_of
from whyfuse.runtime.profiles import format_ms
from whyfuse.runtime.worker import Job
from whyfuse.text import count
from whyfuse.view.scene import Packed
from whyfuse_app import state
from whyfuse_app.tabs.compare import controls, request
from whyfuse_app.tabs.compare.place import Place
from whyfuse_app.tabs.compare.request import FORMS, comparison_of, form_of, job_of
from whyfuse_app.ui.components import acts, attributes, swatch
from whyfuse_app.ui.graph import focus
from whyfuse_app.visit import Visit

_STEPS = "Constants, sizes and duplicates are passed over, unless their row is chosen"


def headline(visit: Visit) -> list[Component]:
    comparison = comparison_of(visit)
    if comparison is None:
        return []
    counts = [html.Span([html.B(n), f" {noun}"]) for n, noun in wording.figures(comparison)]
    about = None
    if not comparison.settings and comparison.is_related:
        counts.insert(1, html.Span("Regions:", className="lead"))
        about = "Nodes are counted as the files have them, with Constant nodes"
    return [
        html.Div(counts, className="counts", title=about),
        *_stepper(Place(visit, comparison)),
    ]


def _stepper(place: Place) -> list[Component]:
    steps = place.steps
    if not steps:
        return []
    where = f"{steps.index(place.index) + 1:,} of {len(steps):,}" if place.index in steps else ""
    previous, following = (
        html.Button(
            sign,
            id=f"compare-{word.lower()}",
            title=f"{word} change ({word[0].lower()})",
            **place.go(place.neighbour(forward), place.among),
            **attributes(aria_label=f"{word} change"),
        )
        for sign, word, forward in (
            ("\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}", "Previous", False),
            ("›", "Next", True),
        )
    )
    label = html.Span(where or count(len(steps), "change"), id="compare-where", title=_STEPS)
    return [html.Div([previous, label, following], className="compare-stepper")]


def scene(visit: Visit) -> Packed | None:
    comparison = comparison_of(visit)
    subject = repr(state.among(visit.params, ("model", "with", "other", "swap")))
    return scene_of(comparison, subject) if comparison else None


def _tint(visit: Visit) -> str:
    return visit.choice("tint", controls.tints(visit))


def marks(visit: Visit) -> dict[str, Any] | None:
    comparison = comparison_of(visit)
    if comparison is None:
        return None
    return focus(Place(visit, comparison).target, COLOURING_OF[_tint(visit)])


def legend(visit: Visit) -> list[html.Span]:
    comparison = comparison_of(visit)
    entries = legend_of(comparison, _tint(visit)) if comparison else {}
    return [html.Span([swatch(colour), label]) for label, colour in entries.items()]


def cover(visit: Visit) -> Component | None:
    """What lies over the graph while there is none."""
    if comparison_of(visit):
        return None
    job = job_of(visit)
    if job is None:
        return html.Div(_welcome(visit))
    if job.state not in ("failed", "cancelled"):
        return html.Div(_progress(visit, job), className="compare-wait")
    again = html.Button("Compare again", id="compare-start", className="button", **acts("start"))
    why = html.P(job.error or "The comparison was cancelled.", role="alert")
    return html.Div([why, again], className="compare-wait")


def _welcome(visit: Visit) -> list[Component]:
    choices = [
        html.Button(
            [html.B(title), html.Span(controls.ABOUT[form])],
            id=f"choose-{form}",
            **controls.chooses(visit, form),
        )
        for form, title in FORMS.items()
    ]
    title = html.H2(f"Compare {visit.library.title(visit.params['model'])} with")
    return [title, html.Div(choices, className="compare-choices")]


def _progress(visit: Visit, job: Job) -> list[Component]:
    visit.again()
    return [
        html.P(f"{job.label}…", role="status"),
        html.Progress(value=str(job.fraction), **attributes(aria_label="Progress")),
        html.Button("Cancel", id="compare-cancel", className="button", **acts("cancel")),
    ]


def strip(visit: Visit) -> list[Component]:
    comparison = comparison_of(visit)
    if comparison is None:
        return []
    rows = [_timing(visit, comparison)] if form_of(visit) == "baseline" else []
    if facts := comparison.onnxruntime:
        words: list[Any] = [wording.runtime_in_words(comparison, facts)]
        if facts.runs:
            words += [
                " ",
                html.B(f"{format_ms(facts.total_ms)} ms"),
                " ",
                wording.profile_in_words(facts),
            ]
        rows.append([html.P(words, id="compare-profile")])
    if agreement := comparison.agreement:
        tone = {True: "agrees", False: "differs", None: None}[agreement.agree]
        rows.append([html.P(agreement.message, id="compare-agreement", className=tone)])
        if agreement.parts_at is not None:
            goes = Place(visit, comparison).go(agreement.parts_at)
            rows[-1].append(
                html.Button("Where they part", id="compare-part", className="button", **goes)
            )
    rows += [[html.P(warning)] for warning in comparison.warnings]
    return [html.Div(row, className="run-line") for row in rows]


def _timing(visit: Visit, comparison: Comparison) -> list[Component]:
    job = job_of(visit)
    if comparison.settings and (timing := comparison.settings.timing):
        devices = dict.fromkeys(side.device for side in timing.sides)
        about = f" Medians of {timing.runs} runs in turns, on {' and '.join(devices)}."
        words = html.P([html.B(wording.timing_in_words(timing)), about], id="compare-timing")
        return [words, html.Button("Run again", className="button", **acts("start"))]
    if job and job.state not in ("failed", "cancelled") and not comparison.warnings:
        return _progress(visit, job)
    run = html.Button("Time both", id="compare-start", className="button primary", **acts("start"))
    return [run, html.P((job and job.error) or "Measure the change in time on this machine.")]


def job_stamp(visit: Visit) -> object:
    job = job_of(visit)
    return job and (id(job), job.state), request.stamp(visit)
