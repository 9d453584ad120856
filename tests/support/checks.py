"""What has to hold for every result, with ONNX Runtime as the judge of the numbers."""

import json

import networkx as nx
import numpy as np
import onnx

import whyfuse
from support.net import feeds_for
from whyfuse.onnx_io import ort

CPU = ["CpuAcc", "CpuRef"]


def run_in_ort(model, feeds):
    session = ort.onnxruntime().InferenceSession(
        model.SerializeToString(), ort.session_options(), providers=["CPUExecutionProvider"]
    )
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feeds), strict=True))


def assert_close(actual, expected, tolerance=1e-4):
    """Each output has its type and shape, and is within `tolerance` of its largest value."""
    assert list(actual) == list(expected)
    for name, want in expected.items():
        got = actual[name]
        assert (got.dtype, got.shape) == (want.dtype, want.shape), name
        scale = float(np.abs(want[np.isfinite(want)]).max(initial=0.1))
        np.testing.assert_allclose(
            got.astype(float), want.astype(float), rtol=0, atol=tolerance * scale, err_msg=name
        )


def assert_sound(report, node_count):
    """Every source node is accounted for, backends meet at copies, and subgraphs have an order."""
    layers = {layer["id"]: layer for layer in report["layers"]}
    accounted = {s for entry in report["layers"] + report["removed"] for s in entry["sources"]}
    assert accounted == set(range(node_count))
    backend_of = {subgraph["id"]: subgraph["backend"] for subgraph in report["subgraphs"]}

    def unit(layer):
        return layer["id"] if layer["subgraph"] is None else f"subgraph {layer['subgraph']}"

    units = nx.DiGraph()
    for layer in layers.values():
        if layer["kind"] == "compute":
            assert backend_of[layer["subgraph"]] == layer["backend"]
        for source in map(layers.get, layer["inputs"]):
            if layer["kind"] not in ("copy", "permute"):
                assert source["backend"] == layer["backend"], f"no copy before {layer['name']}"
            # A debug layer and its copies may leave a subgraph and come back to it.
            if unit(source) != unit(layer) and source["kind"] != "debug":
                units.add_edge(unit(source), unit(layer))
    assert nx.is_directed_acyclic_graph(units)


def checked(model, feeds=None, tolerance=None, **settings):
    """Optimize a model, and see that the result is sound and computes what the model does."""
    feeds = feeds_for(model) if feeds is None else feeds
    tolerance = tolerance or (2e-2 if settings.get("fp16") else 1e-4)
    expected = run_in_ort(model, feeds)
    result = whyfuse.optimize(whyfuse.load(model), **settings)
    assert_sound(json.loads(json.dumps(result.to_dict())), len(model.graph.node))
    exported = result.to_onnx()
    if all(v.type.tensor_type.HasField("shape") for v in (*model.graph.input, *model.graph.output)):
        onnx.checker.check_model(exported, full_check=True)
    assert_close(run_in_ort(exported, feeds), expected, tolerance)
    assert_close(result.run(feeds), expected, tolerance)
    return result


def ops_of(result):
    """The ops of the layers that compute, in order."""
    return [layer.op for layer in result.graph.order if layer.kind == "compute"]


def rules_applied(result):
    return [rewrite.rule for stage in result.stages.values() for rewrite in stage.rewrites]


def layer_named(result, name):
    return next(layer for layer in result.graph.order if layer.name == name)


def backend_of(result, name):
    return result.graph.backend_of[layer_named(result, name).id]
