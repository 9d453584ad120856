import numpy as np
import pytest

import whyfuse
from comparison.pairs import changes, compared
from support import patterns
from support.net import Net


def chain(*middle, **attributes):
    net = Net()
    x = net.op("Relu", net.conv(net.input("x", ["n", 4, 6, 6])))
    for op in middle:
        x = net.op(op, x, name="middle", **attributes)
    return net.model(net.op("Tanh", net.conv(x)))


def part(before, after):
    comparison = compared(before, after, run=True)
    assert comparison.agreement.agree is False
    return comparison.title_of(comparison.regions[comparison.agreement.parts_at])


def test_nothing_runs_unless_it_is_asked_for():
    assert "agreement" not in whyfuse.compare(chain(), chain()).to_dict()


def test_an_export_agrees_on_seeded_inputs_whose_sizes_are_told():
    model = chain("Identity")
    agreement = compared(model, whyfuse.optimize(model).to_onnx(), run=True).agreement
    assert agreement.agree
    assert "seeded inputs (n=1)" in agreement.message


def test_fp16_is_held_to_its_own_precision():
    half = whyfuse.optimize(chain(), fp16=True, dims={"n": 2}).to_onnx()
    agreement = compared(chain(), half, run=True).agreement
    assert agreement.agree
    assert max(agreement.errors.values()) > 0


def test_the_first_region_where_the_models_part_is_named():
    assert part(chain("Sigmoid"), chain("Cos")) == "Sigmoid → Cos"
    assert part(chain("Sigmoid"), chain()) == "Sigmoid removed"
    assert part(chain(), chain("Neg")) == "Neg added"


def test_values_in_the_wrong_order_part_where_they_were_reordered():
    models = [chain("Transpose", perm=perm) for perm in ([0, 1, 3, 2], [0, 1, 2, 3])]
    assert part(*models) == "Transpose: other attributes"


def test_given_inputs_are_used():
    zeros = {"x": np.zeros((1, 4, 6, 6), np.float32)}

    def only(op):
        net = Net()
        return net.model(net.op(op, net.input()))

    assert whyfuse.compare(only("Relu"), only("Tanh"), feeds=zeros).agreement.agree
    assert not whyfuse.compare(only("Relu"), only("Tanh"), run=True).agreement.agree


def test_values_cut_what_structure_cannot():
    def build(is_fused):
        net = Net(opset=20)
        x = net.input()
        for n in range(8):
            x = net.op("Gelu", x) if is_fused else patterns.gelu(net, x, f"g{n}")
        return net.model(x)

    ((kind, _, _),) = changes(build(False), build(True))
    assert kind == "replaced?"
    regions = compared(build(False), build(True), run=True).regions
    assert [(len(each.before), len(each.after), each.doubt) for each in regions] == [(5, 1, "")] * 8


@pytest.mark.parametrize(
    ("op", "domain", "cause"),
    [("RandomNormalLike", None, "draws random numbers"), ("Mystery", "my.ops", "cannot load")],
)
def test_a_model_that_cannot_be_compared_by_running_is_still_matched(op, domain, cause):
    comparison = compared(chain(op, domain=domain), chain(op, domain=domain), run=True)
    assert comparison.kinds == {"same": 5}
    assert comparison.agreement.agree is None
    assert cause in comparison.agreement.message
