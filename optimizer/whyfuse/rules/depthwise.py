"""In NCHW, Arm's depthwise kernels take their weights as 1×C×H×W, where ONNX has C×1×H×W."""

from whyfuse.graph import Draft, Edit, Graph, Layer, Tensor, dtypes
from whyfuse.graph.parameters import is_depthwise
from whyfuse.rewrite import Reason, Rule, Site, guard
from whyfuse.rewrite.guards import backend_has_rule, unless_constant
from whyfuse.rules import tiers
from whyfuse.text import Text

_SWAP = (1, 0, 2, 3)  # its own inverse


def _match_conv(graph: Graph, conv: Layer) -> Site | None:
    if not is_depthwise(graph, conv) or conv.holds("permuted-weights"):
        return None
    is_plain_2d = graph.tensors[conv.inputs[1]].rank == 4 and conv.inputs.count(conv.inputs[1]) == 1
    return Site(graph, [conv]) if is_plain_2d else None


@guard("The backend works in NCHW")
def _channels_first(site: Site) -> Reason | None:
    if site.backends[site.backend].layouts[0] == "NCHW":
        return None
    return Reason(
        "other-layout",
        Text("{site.backend} works in NHWC, where the weights need no permute.", site=site),
        cause=Text("the backend works in NHWC"),
    )


def _permute_weights(draft: Draft, site: Site) -> Edit:
    conv = site.host
    name, weight = conv.inputs[1], draft.tensors[conv.inputs[1]]
    assert weight.shape
    dtype = dtypes.FLOAT16 if conv.half else weight.dtype
    permuted = draft.new_tensor(
        f"{name}:permuted", Tensor(dtype, tuple(weight.shape[i] for i in _SWAP))
    )
    restored = draft.new_tensor(name, Tensor(dtype, weight.shape))
    permute = draft.new_layer(permuted, "Transpose", [name], permuted, perm=_SWAP)
    restore = draft.new_layer(restored, "Transpose", [permuted], restored, perm=_SWAP)
    parts = [restore, conv.reading({name: restored})]
    outer = conv.reading({name: permuted}).made_of("permuted-weights", parts)
    return Edit([conv], [outer, permute._replace(half=conv.half)])


PERMUTE_DEPTHWISE_WEIGHTS = Rule(
    name="permute-depthwise-weights",
    title="Permute depthwise weights",
    about="The weights of a depthwise Conv get a Transpose into the order of the backend's kernel.",
    phase="prepare",
    tier=tiers.FUSE,
    roots=frozenset({"Conv"}),
    fused_roots=True,
    match=_match_conv,
    guards=(backend_has_rule, _channels_first),
    build=_permute_weights,
)


def _match_permute(graph: Graph, transpose: Layer) -> Site | None:
    conv = graph.only_reader(transpose.outputs[0])
    is_weight = conv and conv.holds("permuted-weights") and conv.inputs[1] == transpose.outputs[0]
    return Site(graph, [transpose]) if is_weight else None


@guard("The weights are constants")
def _constant_weights(site: Site) -> Reason | None:
    conv = site.graph.readers(site.host.outputs[0])[0]
    return unless_constant(site.graph, [(conv, "weight", site.host.inputs[0])])


def _fold_permute(draft: Draft, site: Site) -> Edit:
    permute = site.host
    return Edit(
        [permute], constants={permute.outputs[0]: draft.value(permute.inputs[0]).transposed(_SWAP)}
    )


FOLD_WEIGHT_PERMUTE = Rule(
    name="fold-weight-permute",
    title="Fold the weight permute",
    about="The Transpose of constant depthwise weights is done once, ahead of the run.",
    phase="prepare",
    tier=tiers.FUSE,
    roots=frozenset({"Transpose"}),
    match=_match_permute,
    guards=(backend_has_rule, _constant_weights),
    build=_fold_permute,
)
