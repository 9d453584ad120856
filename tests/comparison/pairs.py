"""Comparisons in a form that is short to assert on."""

import onnx

import whyfuse
from support.disguise import disguised
from whyfuse.onnx_io import ort


def compared(before, after, seed=0, **keywords):
    """With the second model's inner names dealt out anew, so that they can only mislead."""
    copy, _ = disguised(after, seed, interface=False, reorder=False)
    comparison = whyfuse.compare(before, copy, **keywords)
    for side, model in (("before", before), ("after", after)):
        placed = [at for region in comparison.to_dict()["regions"] for at in region[side]]
        assert sorted(placed) == list(range(len(model.graph.node)))
    return comparison


def changes(before, after, **keywords):
    """Each region that is not the same: its kind, with "?" if uncertain, and its nodes' names."""
    return {
        (
            region.kind + "?" * bool(region.doubt),
            " ".join(before.graph.node[at].name for at in region.before),
            " ".join(after.graph.node[at].name for at in region.after),
        )
        for region in compared(before, after, **keywords).regions
        if region.kind != "same"
    }


def optimized_by_onnxruntime(model, level, folder):
    options = ort.session_options()
    levels = ort.onnxruntime().GraphOptimizationLevel
    options.graph_optimization_level = getattr(levels, f"ORT_ENABLE_{level.upper()}")
    options.optimized_model_filepath = str(folder / "optimized.onnx")
    providers = ["CPUExecutionProvider"]
    ort.onnxruntime().InferenceSession(model.SerializeToString(), options, providers=providers)
    return onnx.load(folder / "optimized.onnx")
