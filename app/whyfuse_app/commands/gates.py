"""Limits that `whyfuse optimize` holds a result to, for a team's CI."""

import argparse
from collections.abc import Iterator

from whyfuse import Result
from whyfuse.backends import BUILT_IN
from whyfuse.options import choose
from whyfuse.rules import RULES
from whyfuse.text import Text, count
from whyfuse_app.commands.settings import comma_separated


def add_gates(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("limits; past one, the exit status is 1").add_argument
    add("--max-subgraphs", type=int, metavar="N", help="at most N subgraphs")
    add("--max-copies", type=int, metavar="N", help="at most N copies, imports and permutes")
    add(
        "--forbid-backend",
        action="append",
        default=[],
        metavar="BACKEND",
        help="no layer computes on this backend; repeatable",
    )
    add(
        "--forbid-miss",
        action="append",
        default=[],
        metavar="RULE",
        help="this rule misses nowhere; repeatable",
    )


def broken_gates(result: Result, args: argparse.Namespace) -> Iterator[Text]:
    counts = result.counts
    for limit, actual, nouns in (
        (args.max_subgraphs, counts.subgraphs, ("subgraph", "subgraphs")),
        (args.max_copies, counts.copies, ("copy", "copies")),
    ):
        if limit is not None and actual > limit:
            over = "{actual}, and the limit is {limit}.{cause}"
            yield Text(over, actual=count(actual, *nouns), limit=limit, cause=_main_cause(result))
    names = [*(backend.name for backend in result.options.backends), *BUILT_IN]
    for word in comma_separated(args.forbid_backend):
        yield from _layers_on(result, choose(word, names, "backend"))
    for word in comma_separated(args.forbid_miss):
        rule = choose(word, RULES, "rule")
        if misses := [miss for miss in result.misses if miss.rule.name == rule]:
            yield Text(
                "{rule} missed at {sites}. {first.site.headline}. {messages}",
                rule=rule,
                sites=count(len(misses), "site"),
                first=misses[0],
                messages=" ".join(str(reason.message) for reason in misses[0].reasons),
            )


def _main_cause(result: Result) -> Text | str:
    splitting = (finding for finding in result.findings if finding.cost.copies)
    worst = max(splitting, key=lambda finding: finding.cost.copies, default=None)
    return Text(" The main cause: {worst.title}. {worst.lines[0]}", worst=worst) if worst else ""


def _layers_on(result: Result, backend: str) -> Iterator[Text]:
    graph = result.graph
    layers = [x for x in graph.order if x.kind == "compute" and graph.backend_of[x.id] == backend]
    if layers:
        why = next(note for note in result.why(layers[0].id).notes if note.topic == "backend")
        yield Text(
            "{number} on {backend}: {layers}. For {layers[0]}: {why}",
            number=count(len(layers), "layer is", "layers are"),
            backend=backend,
            layers=layers,
            why=" ".join(map(str, why.lines)),
        )
