"""The right column's foot: the result's errors and warnings, its findings and substitutions."""

import zlib
from functools import partial
from typing import Any

from dash import html
from dash.development.base_component import Component

from whyfuse.explain import Finding
from whyfuse.text import Name, Text
from whyfuse_app.tabs.explore.answers import advice, fixes, lesson, paragraphs
from whyfuse_app.tabs.explore.look import Look
from whyfuse_app.tabs.explore.substitutions import substitutions
from whyfuse_app.ui.components import card, disclosure, note, rich, section, waiting
from whyfuse_app.visit import Visit

_MOST_PROBLEMS = 4
_MOST_FINDINGS = 6  # before "more"
_MOST_SITES = 5


def problems(visit: Visit) -> list[Component]:
    look = Look(visit)

    def listed(title: str, lines: list[Text], tone: str) -> list[Component]:
        if not lines:
            return []
        first, rest = paragraphs(look, lines[:_MOST_PROBLEMS]), lines[_MOST_PROBLEMS:]
        if rest:
            more = [html.Summary(f"{len(rest):,} more"), html.Pre("\n\n".join(map(str, rest)))]
            first.append(html.Details(more, className="more"))
        return [card(title, *first, tone=tone)]

    errors, warnings = look.result.errors, look.result.warnings
    if wanted := visit.library.wanted(visit.params["model"]):
        names = list(map(Name, wanted))
        warnings = [Text("Drop {names} here to run or export this model.", names=names), *warnings]
    return listed("This result cannot run", errors, "alert") + listed(
        "Warnings" if len(warnings) > 1 else "Warning", warnings, "warning"
    )


def findings(visit: Visit) -> Component:
    look = Look(visit)
    found = look.result.findings
    rows = [_row(look, each) for each in found[:_MOST_FINDINGS]]
    if rest := found[_MOST_FINDINGS:]:
        rows.append(
            disclosure(
                visit,
                "findings",
                "Smaller findings",
                f"{len(rest):,}",
                lambda: html.Div([_row(look, each) for each in rest]),
            )
        )
    if len({each.op for each in found if each.op}) > 1:
        title = "Ops that break the partition"
        rows.append(disclosure(visit, "blockers", title, "ranked", partial(_blockers, look, None)))
    if not found:
        rows.append(note("No fusion was missed, and every layer is on the first backend."))
    return section("Findings in this model", *rows, substitutions(look))


def open_findings(visit: Visit) -> list[Finding]:
    if "finding-" not in visit.params.get("open", ""):
        return []
    return [each for each in visit.result.findings if visit.is_open(_name(each))]


def _name(finding: Finding) -> str:
    return f"finding-{zlib.crc32(finding.key.encode()):x}"


def _row(look: Look, finding: Finding) -> Component:
    title = [html.Span(className=f"mark mark-{finding.kind}"), *rich(finding.title)]
    return disclosure(
        look.visit, _name(finding), title, finding.brief, partial(_body, look, finding)
    )


def _body(look: Look, finding: Finding) -> list[Any]:
    layers = look.result.graph.layers
    ids = list(dict.fromkeys(finding.layers))
    sites: list[Any] = [Name(layers[id_].name, id_) for id_ in ids[:_MOST_SITES]]
    sites += [f"{len(ids) - len(sites):,} more"] * (len(ids) > len(sites))
    where = Text(
        "{cost}{at}{sites:all}.", cost=finding.cost_in_words, at=", at " * bool(ids), sites=sites
    )
    return [
        *paragraphs(look, finding.lines),
        note(*look.words(where)),
        *(_blockers(look, finding.op) if finding.op else []),
        *advice(look, finding.advice),
        *fixes(look, finding.key, finding),
        *lesson(finding),
    ]


def _blockers(look: Look, op: str | None) -> list[Component]:
    ranked = look.visit.later(("blockers", op), lambda: look.result.blockers([op] if op else None))
    if ranked is None:
        return [waiting("Rerunning as if the first backend took more…")]
    return paragraphs(look, (each.message for each in ranked))
