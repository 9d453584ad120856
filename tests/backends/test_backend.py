"""Backends written in Python."""

import re
from pathlib import Path

import pytest

import whyfuse
from support.checks import CPU, backend_of, checked, ops_of
from support.net import Net
from support.profiles import profile
from whyfuse.backends import Edit, Rewrite, Views, fuse
from whyfuse.errors import BackendError


def chain(*ops):
    net = Net()
    x = net.input()
    for op in ops:
        x = net.op(op, x)
    return net


@pytest.fixture
def documented(tmp_path, monkeypatch):
    """The class in the manual."""
    manual = (Path(__file__).parents[2] / "docs" / "backends.md").read_text(encoding="utf-8")
    toml = re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1]
    (tmp_path / "myacc.toml").write_text(toml, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    return names["MyAcc"]("myacc.toml")


def test_a_rule_of_its_own_fires_misses_and_can_be_switched_off(documented):
    net, backends = chain("Neg", "Exp"), [documented, "CpuRef"]
    assert ops_of(checked(net.model(), backends=backends)) == ["NegExp"]
    assert ops_of(checked(net.model(), backends=backends, disable=["fuse-neg-exp"])) == [
        "Neg",
        "Exp",
    ]
    result = checked(net.model("neg.out", "exp.out"), backends=backends)
    (miss,) = result.to_dict()["missed"]
    assert (miss["rule"], miss["reason"]) == ("fuse-neg-exp", "graph-output")
    assert "model output" in str(result.why("exp"))


def answering(answer):
    class Mine(whyfuse.Backend):
        def optimize(self, offer):
            return answer(offer, *offer.layers)

    return [Mine(profile("Mine", "all_ops = true\n[options]\nlevel = 1")), *CPU]


def swapped(old, *new):
    return [Rewrite("mine", Edit([old], new))]


def test_all_four_views_are_applied():
    def answer(offer, neg, exp, identity, sin):
        assert offer.options == {"level": 2}
        return Views(
            [Rewrite("mine", fuse(offer.graph, [neg, exp], "NegExp"))], [identity], [], [sin]
        )

    model, options = chain("Neg", "Exp", "Identity", "Sin").model(), {"Mine": {"level": 2}}
    result = checked(
        model, backends=answering(answer), disable="remove-identity", backend_options=options
    )
    assert ops_of(result) == ["NegExp", "Sin"]


def test_one_failed_layer_sends_the_whole_subgraph_on():
    backends = answering(lambda _, a, b: Views(failed=[a], untouched=[b], why_failed="is {busy}"))
    result = checked(chain("Neg", "Exp").model(), backends=backends)
    assert backend_of(result, "exp") == "CpuAcc"
    assert str(result.warnings[0]).startswith("Mine is {busy}. Its 2 layers")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda o, a, b, c: None, "with None, not with Views"),
        (lambda o, a, b, c: Views(untouched=[a, b]), "'sin' is in none of them"),
        (lambda o, a, b, c: Views(untouched=[a, b, c], failed=[b]), "'exp' is in several"),
        (
            lambda o, a, b, c: Views(untouched=[a, b, c, o.graph.producer("x")]),
            "'x' was not offered",
        ),
        (lambda o, a, b, c: Views(swapped(b), untouched=[a, c]), "must put layers in the place"),
        (
            lambda o, a, b, c: Views(swapped(b, b._replace(id=a.id)), untouched=[a, c]),
            "the id of another layer",
        ),
        (
            lambda o, a, b, c: Views(swapped(b, b._replace(inputs=("x",))), untouched=[a, c]),
            "has the inputs ['neg.out']",
        ),
        (
            lambda o, a, b, c: Views(swapped(b, b._replace(outputs=())), untouched=[a, c]),
            "does not give its output 'exp.out'",
        ),
        (
            lambda o, a, b, c: Views(swapped(b, b._replace(outputs=("?",))), untouched=[a, c]),
            "no tensor of the graph",
        ),
        (
            lambda o, a, b, c: Views(
                [Rewrite("mine", fuse(o.graph, [a, c], "Ends"))], untouched=[b]
            ),
            "has a cycle",
        ),
        (lambda o, a, b, c: Views(untouched=[a, b, c], settled=False), "never settled"),
    ],
)
def test_invalid_views_are_refused(answer, words):
    with pytest.raises(BackendError) as caught:
        whyfuse.optimize(chain("Neg", "Exp", "Sin").model(), backends=answering(answer))
    assert "Mine" in str(caught.value) and words in str(caught.value)
