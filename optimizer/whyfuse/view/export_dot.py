"""A drawing in Graphviz's DOT language, in the page's light colours."""

import re
from collections import defaultdict
from collections.abc import Iterator

from whyfuse.text import printable
from whyfuse.view.assets import joined_assets
from whyfuse.view.drawing import NO_GROUP, Badge, Drawing, Node, Shape

_LONGEST_LINE = 200  # characters; Graphviz refuses a string of more than 16 kB
_BADGES = {Badge.MISSED: "missed fusion", Badge.ERROR: "no backend"}


def to_dot(drawing: Drawing, title: str) -> str:
    return "\n".join(_lines(drawing, title)) + "\n"


def _lines(drawing: Drawing, title: str) -> Iterator[str]:
    # The light theme stands first, so it is the one that is left.
    css = dict(reversed(re.findall(r"--graph-([\w-]+): (#\w+);", joined_assets("graph.css"))))
    font = 'fontname="Helvetica"'
    yield f"digraph {_quoted(title)} {{"
    yield f'  graph [{font} fontsize=10 labeljust="l" ranksep=0.3 style="rounded,filled"]'
    yield f'  node [{font} fontsize=11 shape="box" style="rounded,filled" height=0.3]'
    colours = f'color="{css["edge"]}" fontcolor="{css["muted"]}"'
    yield f"  edge [{font} fontsize=9 arrowsize=0.7 {colours}]"
    members: dict[int, list[str]] = defaultdict(list)
    for node in drawing.nodes:
        members[node.group].append(f"{node.id} [{_attributes(node, css)}]")
    for index, group in enumerate(drawing.groups):
        line, ink = css[f"{group.colours[0]}"], css[f"{group.colours[0]}-ink"]
        yield f"  subgraph cluster_{index} {{"
        colours = f'color="{line}" fillcolor="{line}17" fontcolor="{ink}"'
        yield f"    graph [label={_quoted(group.label)} {colours}]"
        yield from (f"    {each}" for each in members[index])
        yield "  }"
    yield from (f"  {each}" for each in members[NO_GROUP])
    for edge in drawing.edges:
        label = f" [label={_quoted(f' {edge.label}')}]" if edge.label else ""
        yield f"  {edge.source} -> {edge.target}{label}"
    yield "}"


def _attributes(node: Node, css: dict[str, str]) -> str:
    lines, more = [node.title], ""
    if node.shape == Shape.TERMINAL:
        line, fill, ink = css["text"], css["text"], css["paper"]
    elif node.shape == Shape.PILL:
        line, fill, ink = css["muted"], css["surface"], css["muted"]
        more = ' style="rounded,filled,dashed"'
    else:
        line, fill, ink = (css[f"{node.colours[0]}{part}"] for part in ("", "-fill", "-ink"))
        lines += [node.subtitle, "".join(f"+{chip} " for chip in node.chips).rstrip()]
    if node.badge in _BADGES:
        lines.append(f"({_BADGES[node.badge]})")
        line, more = css["alert"], f"{more} penwidth=2"
    label = _quoted(*filter(None, lines))
    return f'label={label} color="{line}" fillcolor="{fill}" fontcolor="{ink}"{more}'


def _quoted(*lines: str) -> str:
    """In a label Graphviz expands escapes such as \\N, and entities such as &lt;."""
    short = (x if len(x) <= _LONGEST_LINE else f"…{x[-_LONGEST_LINE:]}" for x in lines)
    escaped = (
        printable(line).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        for line in short
    )
    return '"' + "\\n".join(escaped) + '"'
