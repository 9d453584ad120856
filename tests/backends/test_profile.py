import pytest

import whyfuse
from support.checks import CPU, backend_of, checked
from support.net import Net
from support.profiles import backend, profile
from whyfuse.backends import BUILT_IN, profile_text
from whyfuse.errors import BackendError


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ("layout = 'NCHW'", "layout is not a known key; did you mean 'layouts'"),
        (
            "runner = 'refrence'",
            "runner has the unknown value 'refrence'; did you mean 'reference'?",
        ),
        (
            "[[ops]]\nnames = ['Convv']",
            "ops[1].names has the unknown value 'Convv'; did you mean 'Conv'",
        ),
        ("[[ops]]\nnames = ['Conv']\ntypes = ['flaot32']", "did you mean 'float32'"),
        ("[[ops]]\nnames = 'Conv'", "ops[1].names must be a list, not 'Conv'."),
        ("[[ops]]\ntypes = ['int8']", "ops[1].names is missing."),
        (
            "constraints = [{check = 'max-rnk'}]",
            "constraints[1].check has the unknown value 'max-rnk'; did you mean 'max-rank'",
        ),
        ("constraints = [{check = 'max-rank', rank = '4'}]", "rank must be a whole number"),
        ("[[rules]]\nname = 'fuse-activations'", "did you mean 'fuse-activation'"),
        (
            "[[rules]]\nname = 'fold-pad'\nop = ['Conv']",
            "rules[1].op is not a known key; did you mean 'ops'?",
        ),
        ("[options]\nweight_budget = '8 MB'", "options.weight_budget must be a whole number"),
        (
            "[options]\nweight_buget = 8",
            "options.weight_buget is not a known key; did you mean 'weight_budget'?",
        ),
        ("format = 2", "format is 2, but this whyfuse reads format 1."),
        ("ops = [", "is not valid TOML"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_nearest_word(toml, words):
    with pytest.raises(BackendError) as caught:
        profile("Mine", toml)
    assert str(caught.value).startswith("Mine.toml") and words in str(caught.value)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_copy_of_a_profile_saved_on_windows_works(name, tmp_path):
    path = tmp_path / "mon profil é.toml"
    text = profile_text(name).replace(f'name = "{name}"', 'name = "Mine"')
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    net = Net()
    net.op("Relu", net.conv(net.input()))
    assert {x.backend for x in checked(net.model(), backends=[path, *CPU]).graph.members} == {
        "Mine"
    }


def test_an_edited_profile_is_read_again(tmp_path):
    net = Net()
    net.op("Neg", net.input())
    model, path = whyfuse.load(net.model()), tmp_path / "mine.toml"
    for op, taker in (("Neg", "Mine"), ("Abs", "CpuAcc")):
        path.write_text(f'name = "Mine"\n[[ops]]\nnames = ["{op}"]')
        assert backend_of(whyfuse.optimize(model, backends=[path, *CPU]), "neg") == taker


@pytest.mark.parametrize(
    ("limit", "why"),
    [
        ("types = ['int8']", "takes Conv in int8, not float32"),
        ("constraints = [{check = 'max-rank', rank = 3}]", "takes up to 3 axes, and `x` has 4"),
        ("constraints = [{check = 'constant-inputs', slots = [0]}]", "needs `x` to be a constant"),
        (
            "constraints = [{check = 'max-kernel', size = 2}]",
            "takes kernels up to 2 a side, not 3×3",
        ),
        ("constraints = [{check = 'max-outputs', count = 0}]", "cannot give the output `conv.out`"),
        (
            "constraints = [{check = 'attribute-in', name = 'group', values = [1]}]",
            "takes group 1, not `2`",
        ),
    ],
)
def test_a_refusal_gives_the_limit_and_the_value(limit, why):
    net = Net()
    net.conv(net.input(), group=2)
    mine = backend("Mine", f"[[ops]]\nnames = ['Conv']\n{limit}")
    (placement,) = whyfuse.optimize(net.model(), backends=[mine, *CPU]).placements.values()
    assert str(placement.refusals[0].message) == f"Mine {why}"
