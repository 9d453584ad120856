"""The top of the tab: the total, Run and Cancel, the files, and what a reader must know."""

from dash import html
from dash.development.base_component import Component

from whyfuse.runtime import Profile
from whyfuse_app.measured import report
from whyfuse_app.measured.timing import WHOLE, profile_of, statuses
from whyfuse_app.measured.words import in_ms, spread
from whyfuse_app.ui.components import attributes, card, chip, empty_state, note, section, sets
from whyfuse_app.visit import Visit


def total(visit: Visit) -> list[Component]:
    profile = profile_of(visit)
    if profile is None:
        return [html.P("Not measured with these options", className="note")]
    details = [
        f"Middle half {spread(profile.total)}",
        f"set-up {in_ms(profile.setup_ms, profile.stand_in)}",
        *report.devices(profile),
    ]
    time = html.B(in_ms(profile.total.ms, profile.stand_in))
    return [
        html.P([time, " ", " · ".join(report.facts(visit, profile))]),
        note(" · ".join(details)),
    ]


def buttons(visit: Visit) -> list[Component]:
    jobs = statuses(visit)
    if jobs[WHOLE].state != "failed" and (going := report.progress(visit, jobs)):
        return going[::-1]
    if visit.result.errors:
        return []
    if not profile_of(visit):
        return [report.run_button("Run", primary=True)]
    return [
        _save("csv", "CSV", "Save the steps and layers as a table"),
        _save("trace", "Perfetto", "Save the timeline as a trace, to open in Perfetto"),
        report.run_button("Run again"),
    ]


def _save(kind: str, title: str, hint: str) -> Component:
    does = attributes(data_save=kind)
    return html.Button(f"↓ {title}", id=f"save-{kind}", className="button", title=hint, **does)


def notes(visit: Visit) -> list[Component]:
    whole, profile = statuses(visit)[WHOLE], profile_of(visit)
    if profile:
        straying = [card(None, each, tone="alert") for each in report.straying(profile)]
        return straying + _notes(profile)
    if visit.result.errors:
        return [card(None, html.P(report.CANNOT_RUN), tone="alert")]
    if whole.state == "failed":
        return [card("The run failed", report.failure(whole.words), tone="alert")]
    words = (
        "A run times every subgraph, copy and layer on this machine. Then it compares CPU with "
        "GPU kernels, before with after substitutions, and fp32 with fp16."
    )
    title = "Measuring…" if whole.state == "going" else "Press Run to see where the time goes"
    return [empty_state(title, html.P(words))]


def _notes(profile: Profile) -> list[Component]:
    lines = list(map(html.P, profile.notes))
    if profile.stand_in:
        return [card(report.stand_in_title(profile), *lines, tone="warning")]
    return [card(None, *lines)] if lines else []


def inputs(visit: Visit) -> Component:
    name = report.inputs_name(visit)
    choose = html.Button(
        "Choose another…" if name else "Use your own .npz…",
        id="choose-inputs",
        className="button",
        title="Arrays by the names of the model's inputs, as numpy.savez writes them",
        **attributes(data_inputs=True),
    )
    if not name:
        return section(
            "Inputs", html.Div(note("Seeded random values"), className="override"), choose
        )
    remove = html.Button(
        "×",
        id="remove-inputs",
        className="remove",
        **sets({"inputs": None}),
        **attributes(aria_label="Use seeded inputs"),
    )
    return section(
        "Inputs", html.Div([chip(name), html.Small(), remove], className="override"), choose
    )
