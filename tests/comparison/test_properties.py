"""Random models against copies whose relation to them is known, with every name scrambled."""

import random

import onnx
import pytest

import whyfuse
from comparison.pairs import changes
from support.disguise import disguised
from support.random_nets import RandomNet

# These move across other nodes or cancel out, and are then reported as removed or added.
RESTLESS = {"Transpose", "Reshape", "Flatten", "Unsqueeze", "QuantizeLinear", "DequantizeLinear"}
ONE_OP = {"Gemm", "Gelu", "LayerNormalization", "RMSNormalization", "Attention", "HardSwish"}
UNARY = {"Relu", "Sigmoid", "Cos", "Sin", "Softsign", "Elu", "LeakyRelu"}


def random_model(seed):
    net = RandomNet(seed)
    return net, net.model(*net.outputs)


@pytest.mark.parametrize("seed", range(60))
def test_a_renamed_and_reordered_copy_is_the_same(seed):
    _, model = random_model(seed)
    copy, order = disguised(model, seed)
    comparison = whyfuse.compare(model, copy)
    assert comparison.kinds == {"same": len(model.graph.node)}
    for region in comparison.regions:
        first, second = model.graph.node[region.before[0]], order[region.after[0]]
        assert first.op_type == model.graph.node[second].op_type


def provenance(result, exported):
    """For each exported node that has source nodes: its own, and those of its whole layer."""
    layers = result.stages["Substitute"].graph.of_kind("compute")
    parts = {part.name: (part, layer) for layer in layers for part in layer.nested()}
    whole = {layer.name: (layer, layer) for layer in layers}
    found = {}
    for at, node in enumerate(exported.graph.node):
        # A pattern that is written as one standard op has its layer's name.
        is_part = node.name in parts and parts[node.name][0].op_type == node.op_type
        part, layer = (parts if is_part else whole).get(node.name, (None, None))
        if part and part.sources:
            found[at] = (
                set(part.sources if is_part or node.op_type in ONE_OP else ()),
                set(layer.sources),
            )
    return found


def twins(model):
    """For each node, those that compute the very same; no comparison can tell them apart."""
    keys = [(n.op_type, *n.input, *map(str, n.attribute)) for n in model.graph.node]
    return [{at for at, other in enumerate(keys) if other == key} for key in keys]


@pytest.mark.parametrize("seed", range(150))
def test_regions_agree_with_the_provenance_of_an_export(seed):
    net, model = random_model(seed)
    result = whyfuse.optimize(model, **(net.settings() if seed % 2 else {}))
    exported = result.to_onnx()
    copy, order = disguised(exported, seed)
    regions = whyfuse.compare(model, copy).regions
    sources_of, alike, alike_after = provenance(result, exported), twins(model), twins(exported)
    assert sources_of
    held = {order[at]: set(region.before) for region in regions for at in region.after}
    for at, (sources, _) in sources_of.items():
        nodes = set().union(*(held[twin] for twin in alike_after[at]))
        for source in sources:
            assert model.graph.node[source].op_type in RESTLESS or alike[source] & nodes

    # One huge region would pass too, so a region that is not in doubt may hold nothing else.
    gone = {source for entry in result.to_dict()["removed"] for source in entry["sources"]}
    for region in regions:
        written = [twin for at in region.after for twin in alike_after[order[at]]]
        known = set().union(*(sources_of[at][1] for at in written if at in sources_of))
        for at in region.before if known and not region.doubt else ():
            assert at in gone or alike[at] & known or model.graph.node[at].op_type in RESTLESS


def test_few_regions_of_an_export_are_uncertain():
    regions = []
    for seed in range(150, 200):
        _, model = random_model(seed)
        copy, _ = disguised(whyfuse.optimize(model).to_onnx(), seed)
        regions += whyfuse.compare(model, copy).regions
    assert sum(bool(region.doubt) for region in regions) < 0.02 * len(regions)


@pytest.mark.parametrize("seed", range(40))
def test_an_inserted_node_is_the_only_change(seed):
    _, model = random_model(seed)
    edited = onnx.ModelProto.FromString(model.SerializeToString())
    read = {name for node in model.graph.node for name in node.input}
    nodes = [
        node
        for node in edited.graph.node
        if node.input[0] in {"x", "y"} or (node.op_type in UNARY and node.output[0] in read)
    ]
    node = random.Random(seed).choice(nodes)
    edited.graph.node.append(onnx.helper.make_node("Atan", node.input[:1], ["new"], "new"))
    node.input[0] = "new"
    assert changes(model, edited) == {("added", "", "new")}
    assert changes(edited, model) == {("removed", "new", "")}
