"""Each guard of each rule fails somewhere, with the right code, words and culprit."""

from functools import cache

import pytest

import whyfuse
from rules import backend_cases, general_cases  # noqa: F401 (they fill CASES)
from rules.cases import CASES, fed
from support.checks import checked
from support.net import Net
from whyfuse.rules import RULES


@cache
def failing_guard(index):
    """The guard that fails as a case says it should."""
    each = CASES[index]
    result = (checked if each.runs else whyfuse.optimize)(each.model(), **each.settings)
    found = []
    for miss in (miss for miss in result.misses if miss.rule.name == each.rule):
        for guard, reason in zip(miss.site.guards, miss.answers, strict=False):
            if reason and reason.code == each.code:
                message, culprits = str(reason.message), [layer.name for layer in reason.culprits]
                found.append((message, culprits))
                if culprits == each.culprits.split() and all(
                    w in message for w in each.words.split("|")
                ):
                    assert str(miss.site.headline) and reason.cause and str(reason.cause)
                    assert str(reason.brief) and str(reason.fix)
                    return guard
    pytest.fail(f"No such reason among {found}")


@pytest.mark.parametrize("index", range(len(CASES)), ids=[f"{c.rule}:{c.code}" for c in CASES])
def test_the_guard_names_its_reason_and_culprit(index):
    assert failing_guard(index) in RULES[CASES[index].rule].guards


@pytest.mark.parametrize("rule", RULES)
def test_every_guard_has_a_case(rule):
    covered = {failing_guard(index) for index, each in enumerate(CASES) if each.rule == rule}
    assert [guard.general for guard in RULES[rule].guards if guard not in covered] == []


def test_all_the_guards_that_fail_are_reported():
    net = Net()
    made = net.conv(net.input())
    model = net.model(made, net.op("Clip", made, max=fed(net, "top")), net.op("Neg", made))
    missed = whyfuse.optimize(model, pin={"clip": "CpuRef"}).to_dict()["missed"]
    codes = {"different-backend", "fan-out", "graph-output", "not-constant"}
    assert {each["reason"] for each in missed} == codes


def test_a_check_that_could_not_be_made_is_not_shown_as_passed():
    net = Net()
    net.op("Relu", net.conv(net.input()))
    (miss,) = whyfuse.optimize(net.model(), pin={"relu": "CpuAcc"}).misses
    claims = [str(check.claim) for check in miss.checklist()]
    assert "They are on the same backend" in claims and not any("subgraph" in c for c in claims)
