"""`whyfuse optimize`: a summary or the report, exports, and limits."""

import argparse
import json
from collections import Counter
from collections.abc import Callable

from whyfuse import Result
from whyfuse.errors import OptionError
from whyfuse.text import count
from whyfuse_app.commands.destinations import check_destinations, files_named, writing
from whyfuse_app.commands.gates import add_gates, broken_gates
from whyfuse_app.commands.output import complain, say, say_json
from whyfuse_app.commands.settings import add_settings, optimized

_MOST_FINDINGS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="an ONNX file")
    parser.add_argument("--json", action="store_true", help="print the report, not a summary")
    parser.add_argument("-o", "--output", metavar="OUT.onnx", help="write the optimized model")
    parser.add_argument(
        "--subgraph",
        metavar="BACKEND:SPLIT",
        help="with -o, write only this subgraph (or give its id)",
    )
    parser.add_argument("--html", metavar="OUT.html", help="write the interactive report")
    parser.add_argument("--time", action="store_true", help="with --html, run and add the times")
    parser.add_argument("--dot", metavar="OUT.dot", help="write the graph for Graphviz")
    parser.add_argument("--report", metavar="OUT.json", help="write the report that --json prints")
    add_settings(parser)
    add_gates(parser)


def run(args: argparse.Namespace) -> int:
    _check_exports(args)
    result = optimized(args)
    broken = list(broken_gates(result, args))
    _export(result, args)
    if args.json:
        say_json(result.to_dict())
    else:
        _say_summary(result)
    for kind, texts in (("warning", result.warnings), ("error", result.errors), ("limit", broken)):
        for text in texts:
            complain(text, kind)
    # A layer that no backend takes is part of the report, but passes no check.
    is_checked = any((args.forbid_backend, args.forbid_miss)) or (
        args.max_subgraphs,
        args.max_copies,
    ) != (None, None)
    return 1 if broken or (is_checked and result.errors) else 0


def _check_exports(args: argparse.Namespace) -> None:
    if args.subgraph is not None and not args.output:
        raise OptionError("--subgraph needs -o OUT.onnx to write to.")
    if args.time and not args.html:
        raise OptionError("--time needs --html OUT.html; `whyfuse run` prints times.")
    check_destinations(args.output, args.html, args.dot, args.report)


def _export(result: Result, args: argparse.Namespace) -> None:
    read = [*result.model.files, *files_named(args)]
    if args.output:
        result.save(args.output, args.subgraph, keep=read)
    texts: list[tuple[str | None, Callable[[], str]]] = [
        (args.html, lambda: result.to_html(result.profile() if args.time else None)),
        (args.dot, result.to_dot),
        (args.report, lambda: json.dumps(result.to_dict())),
    ]
    for path, text in texts:
        if path:
            with writing(path, read) as file:
                file.write(text().encode())


def _say_summary(result: Result) -> None:
    graph, counts = result.graph, result.counts
    before = len(result.stages["Import"].graph.of_kind("compute"))
    say(
        f"{result.model.name}: {before:,} → {count(counts.layers, 'layer')}, "
        f"{count(counts.subgraphs, 'subgraph')}, {count(counts.copies, 'copy', 'copies')}, "
        f"{count(counts.missed, 'missed fusion')}"
    )
    subgraphs = Counter(subgraph.backend for subgraph in graph.members)
    layers = Counter(graph.backend_of[layer.id] for layer in graph.of_kind("compute"))
    for backend, number in subgraphs.items():
        say(f"{backend}: {count(layers[backend], 'layer')} in {count(number, 'subgraph')}", 2)
    rewrites = (
        each for stage in result.stages.values() for each in stage.rewrites if each.edit.old
    )
    if applied := Counter(rewrite.rule for rewrite in rewrites):
        say()
        say("Rules that applied")
        for rule, number in applied.most_common():
            say(f"{number:>6,}  {rule}")
    if findings := result.findings:
        say()
        say("Findings (`whyfuse why` explains them)")
        for finding in findings[:_MOST_FINDINGS]:
            say(f"{finding.title} ({finding.cost_in_words})", 2, 2)
        if len(findings) > _MOST_FINDINGS:
            say(f"and {len(findings) - _MOST_FINDINGS} more", 2)
