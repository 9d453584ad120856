"""On random graphs and options, what is explained and promised is what the optimizer does."""

import os
import random
import re
from collections import Counter

import pytest

import whyfuse
from support.random_nets import RandomNet

SEEDS = range(int(os.environ.get("WHYFUSE_SEEDS", 120)))


def optimized(seed):
    net = RandomNet(seed)
    return whyfuse.optimize(net.model(*net.outputs), **net.settings())


def counted(report):
    kinds = Counter(layer["kind"] for layer in report["layers"])
    return {
        "layer": kinds["compute"],
        "subgraph": len(report["subgraphs"]),
        "cop": kinds["copy"] + kinds["permute"],
        "convert": kinds["convert"],
    }


def promised(effect):
    """The changes in counts that the words on a fix's button promise."""
    changes = {}
    for verb, listed in re.findall(r"(removes|adds) ((?:(?!adds).)*)", effect):
        for number, noun in re.findall(r"(\d+) (layer|subgraph|cop|convert)", listed):
            changes[noun] = int(number) * (1 if verb == "adds" else -1)
    return changes


def applications(report, rule):
    return sum(entry["rule"] == rule for entry in report["substitutions"] + report["removed"])


@pytest.mark.parametrize("seed", SEEDS)
def test_each_offered_fix_does_what_it_says(seed):
    result = optimized(seed)
    before = result.to_dict()
    for finding in result.findings:
        for fix in result.fixes(finding):
            after = result.rerun(**fix.settings).to_dict()
            changes = {k: n - counted(before)[k] for k, n in counted(after).items()}
            if fix.fused:
                rule = finding.misses[0].rule.name
                assert f"fuses {fix.fused} site" in fix.effect
                assert changes.pop("layer") < 0
                assert applications(after, rule) >= fix.fused
                sites = [{*m.sources} for m in result.misses if m.rule.name == rule]
                left = [{*m["sources"]} for m in after["missed"] if m["rule"] == rule]
                assert sum(site not in left for site in sites) >= fix.fused
            assert promised(fix.effect) == {k: n for k, n in changes.items() if n}
            assert len(after["errors"]) <= len(before["errors"])


def test_the_random_models_are_offered_many_kinds_of_fix():
    offered = set()
    for result in map(optimized, range(120)):
        for finding in result.findings:
            offered.update(key for fix in result.fixes(finding) for key in fix.settings)
    assert offered >= {"backends", "pin", "disable", "selector", "dims", "freeze_weights"}


@pytest.mark.parametrize("seed", SEEDS)
def test_the_answers_are_those_of_the_report(seed):
    result = optimized(seed)
    report, explained = result.to_dict(), set()
    for entry in report["layers"]:
        for note in result.why(entry["id"]).notes:
            assert note.to_dict()["text"]
            if note.topic == "missed":
                explained |= {(note.miss.rule.name, r.code) for _, r in note.checks if r}
            if note.topic == "backend" and entry["backend"]:
                assert str(note.title) == f"Why {entry['backend']}"
            # With this selector, nothing but a path through another backend splits a backend.
            if note.topic == "subgraph" and note.brief == "split-id selector":
                assert result.warnings  # or a subgraph in between failed
    assert explained == {(m["rule"], m["reason"]) for m in report["missed"] if m["fusion"]}
    dice, nodes = random.Random(seed), len(result.model.source.proto.graph.node)
    for _ in range(10):
        assert result.why(f"#{dice.randrange(nodes)}", f"#{dice.randrange(nodes)}").notes
