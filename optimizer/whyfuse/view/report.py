"""One HTML file that shows scenes beside a panel of text, with the page's renderer and styles.

    html = to_html(Report("a.onnx", [View("layers", "Layers", scene)], [Section("Findings", ...)]))

assets/report*.js read what is packed here. Text reaches the page only as data, never as markup.
"""

import gzip
import hashlib
import html
import json
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from whyfuse.text import Name, Text, printable
from whyfuse.view.assets import joined_assets

Words = Text | str


class Target(NamedTuple):
    pane: str
    kind: str  # "node" or "group"
    id: int


class Entry(NamedTuple):
    """A card; or, if it has an `aside`, a row that opens."""

    title: Words
    lines: Sequence[Words] = ()
    aside: str | None = None
    tone: str = "plain"  # or "alert", "warning" or "good"
    checks: Sequence[tuple[Words, bool]] = ()  # each claim, and whether it holds
    advice: Sequence[Words] = ()
    marks: Mapping[str, Any] | None = None  # while it is on show: {pane, nodes, edges}


class Section(NamedTuple):
    title: str
    entries: Sequence[Entry] = ()
    heading: str = ""
    note: Words = ""


class View(NamedTuple):
    name: str
    title: str
    scene: Mapping[str, Any]  # from pack_scene. A pane that several views share is stored once.
    legends: Mapping[str, Mapping[str, int]] = {}  # for each colouring: label and palette index


class Bar(NamedTuple):
    label: str
    figure: str
    size: float
    tooltip: str
    colour: int | None = None  # hatched without one
    target: Target | None = None


class Strip(NamedTuple):
    """Below the graph: a figure, a line about it, bars in proportion, and a footnote."""

    figure: str
    about: str
    bars: Sequence[Bar]
    footnote: str = ""


class Opening(NamedTuple):
    """What the reader sees first. Left empty, it is the first view and the first colouring."""

    view: str = ""
    colouring: str = ""
    selection: Target | None = None
    places: Mapping[str, Any] = {}  # by pane, as the renderer's `pane.place()` notes them


class Report(NamedTuple):
    title: str
    views: Sequence[View]
    sections: Sequence[Section] = ()  # always in the panel
    details: Mapping[Target, Sequence[Section]] = {}  # above those, while the target is selected
    counts: Sequence[tuple[str, str, bool]] = ()  # figure, label, and whether it is an alert
    about: str = ""  # beside the title, such as the settings
    colourings: Mapping[str, str] = {"backend": "Backend"}  # of drawing.COLOURINGS, with titles
    strip: Strip | None = None
    opening: Opening = Opening()
    link: Callable[[Name], Target | None] = lambda name: None  # what a click on a name selects
    opens: Mapping[Target, Target] = {}  # where a double click leads


_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · whyfuse</title>
<link rel="icon" href="data:image/svg+xml;base64,{icon}">
<style>{styles}</style>
</head>
<body>
<noscript><p class="opening">This report needs JavaScript to draw its graph.</p></noscript>
<script id="report" type="application/gzip">{data}</script>
<script>{script}</script>
</body>
</html>
"""


def to_html(report: Report) -> str:
    styles = joined_assets("graph*.css", "shell*.css", "explore*.css", "report*.css")
    script = joined_assets("graph*.js", "report*.js") + "\nWhyfuseReport.start();"
    data = json.dumps(_plain(report), separators=(",", ":")).encode()
    return _PAGE.format(
        policy=f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(styles)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        title=html.escape(printable(report.title)),
        icon=b64encode(joined_assets("icon.svg").encode()).decode(),
        styles=styles,
        data=b64encode(gzip.compress(data, compresslevel=6, mtime=0)).decode(),
        script=script,
    )


def framed(page: str, title: str) -> str:
    """For a notebook. The sandbox keeps the page's scripts and styles apart from the host's."""
    return (
        f'<iframe sandbox="allow-scripts" title="{html.escape(printable(title))}" '
        'style="width: 100%; height: 640px; box-sizing: border-box; border: 1px solid #8884; '
        f'border-radius: 8px" srcdoc="{html.escape(page)}"></iframe>'
    )


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _plain(report: Report) -> dict[str, Any]:
    def words(text: Words) -> list[Any]:
        """Strings, and for each name a list of its text and its target."""
        return [
            [_spelled(piece.text), report.link(piece)]
            if isinstance(piece, Name)
            else _spelled(piece)
            for piece in ([text] if isinstance(text, str) else text.pieces())
        ]

    def entry(entry: Entry) -> dict[str, Any]:
        fields = {
            "title": words(entry.title),
            "lines": list(map(words, entry.lines)),
            "tone": entry.tone,
            "checks": [(words(claim), holds) for claim, holds in entry.checks],
            "advice": list(map(words, entry.advice)),
            "marks": entry.marks,
        }
        return {key: value for key, value in fields.items() if value} | {"aside": entry.aside}

    def section(section: Section) -> dict[str, Any]:
        return {
            "title": section.title,
            "heading": _spelled(section.heading),
            "note": words(section.note) if section.note else None,
            "entries": list(map(entry, section.entries)),
        }

    panes = {id(pane["nodes"]): pane for view in report.views for pane in view.scene["panes"]}
    place = {key: index for index, key in enumerate(panes)}

    def view(view: View) -> dict[str, Any]:
        shown = [(place[id(pane["nodes"])], pane["title"]) for pane in view.scene["panes"]]
        legends = {name: list(legend.items()) for name, legend in view.legends.items()}
        # One subject, so that the reader's place is kept from view to view.
        scene = {**view.scene, "subject": "report", "panes": shown}
        return {**view._asdict(), "scene": scene, "legends": legends}

    strip = report.strip
    return {
        "title": _spelled(report.title),
        "about": _spelled(report.about),
        "counts": report.counts,
        "colourings": dict(report.colourings),
        "panes": list(panes.values()),
        "views": list(map(view, report.views)),
        "sections": list(map(section, report.sections)),
        "details": {_key(at): list(map(section, each)) for at, each in report.details.items()},
        "opens": {_key(at): target for at, target in report.opens.items()},
        "strip": strip and {**strip._asdict(), "bars": [bar._asdict() for bar in strip.bars]},
        "opening": report.opening._asdict(),
    }


def _key(target: Target) -> str:
    return ",".join(map(str, target))


def _spelled(text: str) -> str:
    return text if text.isprintable() else printable(text)
