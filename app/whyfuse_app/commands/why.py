"""`whyfuse why`: the explanation of one layer or two, or else the model's findings."""

import argparse
from collections.abc import Sequence
from typing import Any

from whyfuse import Result
from whyfuse.explain import Explanation, Fix
from whyfuse.text import Text, count
from whyfuse_app.commands.output import complain, say, say_json
from whyfuse_app.commands.settings import add_settings, optimized

_MOST_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="an ONNX file")
    parser.add_argument("layer", nargs="?", help="the name of a layer, a source node or a tensor")
    parser.add_argument("other", nargs="?", help="a second layer: why were the two not fused?")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    parser.add_argument("--all", action="store_true", help=f"list more than {_MOST_SHOWN} findings")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    result = optimized(args)
    explanation = None if args.layer is None else result.why(args.layer, args.other)
    for warning in result.warnings:
        complain(warning, "warning")
    if args.json:
        say_json(_explanation_data(result, explanation) if explanation else _findings_data(result))
    elif explanation:
        _say_explanation(result, explanation)
    else:
        _say_findings(result, None if args.all else _MOST_SHOWN)
    return 0


def _explanation_data(result: Result, explanation: Explanation) -> dict[str, Any]:
    data = explanation.to_dict()
    for note, entry in zip(explanation.notes, data["notes"], strict=True):
        entry["fixes"] = [fix.to_dict() for fix in result.fixes(note)]
    return data


def _findings_data(result: Result) -> dict[str, Any]:
    return {
        "findings": [
            {**finding.to_dict(), "fixes": [fix.to_dict() for fix in result.fixes(finding)]}
            for finding in result.findings
        ],
        "blockers": [blocker.to_dict() for blocker in result.blockers()],
    }


def _say_explanation(result: Result, explanation: Explanation) -> None:
    say(explanation.heading()[1])
    for note in explanation.notes:
        say()
        for indent, line in note.text():
            say(line, indent, 2)
        _say_fixes(result.fixes(note), 2)


def _say_findings(result: Result, most: int | None) -> None:
    findings = result.findings
    if not findings:
        first = result.options.backends[0].name
        say(f"No findings: every layer is on {first}, and no fusion was missed.")
    blockers = {blocker.op: blocker for blocker in result.blockers()}
    layers = result.graph.layers
    for number, finding in enumerate(findings[:most], 1):
        say(f"{number}. {finding.title} ({finding.cost_in_words})", hang=3)
        for line in finding.lines:
            say(line, 3)
        if len(finding.misses) > 1:
            say(Text("Also at {others}.", others=[layers[id_] for id_ in finding.layers[1:]]), 3)
        if finding.op in blockers:
            say(blockers[finding.op].message, 3)
        for advice in finding.advice:
            say(f"Fix: {advice}", 3)
        _say_fixes(result.fixes(finding), 3)
        say()
    if most and len(findings) > most:
        say(f"{count(len(findings) - most, 'more finding')}; --all lists them.")


def _say_fixes(fixes: Sequence[Fix], indent: int) -> None:
    for fix in fixes:
        say(f"Tried: {fix}.", indent, 2)
