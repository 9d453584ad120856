"""LayerNorm and RMSNorm, as exporters spell them out, become one layer each."""

import numpy as np

from whyfuse.graph import Constant, Draft, Edit, Graph, Layer, dtypes, ops
from whyfuse.graph.parameters import reduced_axes
from whyfuse.rewrite import Reason, Rule, guard
from whyfuse.rewrite.guards import unknown_shape
from whyfuse.rewrite.patterns import GUARDS, Bound, Match, Pattern
from whyfuse.rules import tiers
from whyfuse.text import Text

_MEAN = frozenset({"ReduceMean"})


def _trailing_axes(graph: Graph, mean: Layer) -> int | None:
    """How many of the last axes a mean is taken over, if that is what it does."""
    axes, rank = reduced_axes(graph, mean), graph.tensors[mean.inputs[0]].rank or 0
    if not axes or not mean.attrs.get("keepdims", 1):
        return None
    return len(axes) if axes == tuple(range(rank - len(axes), rank)) else None


def _fits_normalized_axes(graph: Graph, bound: Bound, name: str) -> bool:
    """Whether a Mul or Add after the normalization is its own scale or shift."""
    mean = graph.producer(bound["variance"])
    shape, data = graph.tensors[bound[name]].static_shape, graph.tensors[bound["x"]].shape
    if mean is None or not shape or len(shape) != _trailing_axes(graph, mean):
        return False
    sizes = ("?",) * len(shape) if data is None else data[-len(shape) :]
    return all(a == b or (isinstance(a, str) and b > 1) for a, b in zip(sizes, shape, strict=True))


def _divided(value: str) -> list[list[str]]:
    """The choices that divide a value by the root of its variance."""
    return [
        ["padded = Add(variance, EPSILON)"],
        ["root = Sqrt(padded)"],
        [
            f"normal = Div({value}, root)",
            f"inverse = Reciprocal(root); normal = Mul({value}, inverse)",
            f"inverse = Div(1, root); normal = Mul({value}, inverse)",
        ],
    ]


_FITS = {
    "SCALE": lambda graph, bound: _fits_normalized_axes(graph, bound, "SCALE"),
    "SHIFT": lambda graph, bound: _fits_normalized_axes(graph, bound, "SHIFT"),
}
_LAYER_NORM = Pattern(
    "LayerNormalization",
    [
        ["mean = ReduceMean(x)"],
        ["centred = Sub(x, mean)"],
        ["squares = Pow(centred, 2)", "squares = Mul(centred, centred)"],
        ["variance = ReduceMean(squares)"],
        ["twin = Sub(x, mean)", "twin = centred"],  # old exporters subtract twice
        *_divided("twin"),
        [
            "scaled = Mul(normal, SCALE); y = Add(scaled, SHIFT)",
            "y = Mul(normal, SCALE)",
            "y = normal",
        ],
    ],
    least=3,
    scalars=frozenset({"EPSILON"}),
    fits=_FITS,
)


def _is_not_centred(graph: Graph, bound: Bound) -> bool:
    """The second half of a LayerNorm looks like an RMSNorm. Taking it would hide why it missed."""
    subtract = graph.plain_producer(bound["x"], {"Sub"})
    mean = subtract and graph.plain_producer(subtract.inputs[1], _MEAN)
    return not (subtract and mean and mean.inputs[0] == subtract.inputs[0])


_RMS_NORM = Pattern(
    "RMSNormalization",
    [
        ["variance = ReduceMean(squares)"],
        ["squares = Pow(x, 2)", "squares = Mul(x, x)"],
        *_divided("x"),
        ["y = Mul(normal, SCALE)", "y = normal"],
    ],
    least=3,
    scalars=frozenset({"EPSILON"}),
    fits={**_FITS, "x": _is_not_centred},
)


@guard("The means are taken over the last axes")
def _over_last_axes(site: Match) -> Reason | None:
    graph = site.graph
    means = [layer for layer in site.layers if layer.op in _MEAN]
    wanted = _trailing_axes(graph, means[0])
    for mean in means:
        if wanted is None or _trailing_axes(graph, mean) != wanted:
            axes = reduced_axes(graph, mean)
            if axes is None or (
                graph.tensors[mean.inputs[0]].rank is None and max(axes, default=0) >= 0
            ):
                return unknown_shape(graph, mean, mean.inputs[0], "to know which axes are the last")
            return Reason(
                "unsupported-axes",
                Text(
                    "{mean} averages over the axes {axes}{drops}, but {site.pattern.op} averages "
                    "over the same last axes throughout, and keeps them.",
                    mean=mean,
                    axes=str(list(axes)),
                    drops="" if mean.attrs.get("keepdims", 1) else " and drops them",
                    site=site,
                ),
                brief=Text("axes {axes}", axes=str(list(axes))),
                fix=Text("Transpose so that these axes come last. That computes the same."),
                culprits=[mean],
                cause=Text("the mean is not over the last axes"),
            )
    return None


def _normalized_shape(site: Match) -> tuple[int, ...] | None:
    graph = site.graph
    if "SCALE" in site.bound:
        return graph.tensors[site.bound["SCALE"]].static_shape
    data, axes = graph.tensors[site.bound["x"]], _trailing_axes(graph, site.layer("variance"))
    return data._replace(shape=data.shape and data.shape[-(axes or 1) :]).static_shape


@guard("The normalized sizes are known")
def _sizes_known(site: Match) -> Reason | None:
    if _normalized_shape(site):
        return None
    return unknown_shape(site.graph, site.first, site.bound["x"], "the sizes that are normalized")


def _build(draft: Draft, site: Match) -> Edit:
    bound, shape = site.bound, _normalized_shape(site)
    assert shape
    dtype = draft.tensors[bound["x"]].dtype
    scale = bound.get("SCALE") or draft.new_constant(
        f"{site.first.name}:ones",
        Constant(dtype, shape, lambda: np.ones(shape, dtypes.NUMPY[dtype])),
    )
    inputs = [bound["x"], scale, *filter(None, [bound.get("SHIFT")])]
    return site.composite(inputs, axis=-len(shape), epsilon=draft.scalar(bound["EPSILON"]))


FUSE_LAYER_NORM = Rule(
    name="fuse-layer-norm",
    title="Fuse LayerNorm",
    about="Mean, Sub, Pow, mean, Add, Sqrt and Div, with their scale and shift, become one "
    "LayerNormalization.",
    tier=tiers.PATTERNS,
    roots=_MEAN,
    match=_LAYER_NORM.match,
    guards=(*GUARDS, _over_last_axes, _sizes_known),
    build=_build,
    joins=(ops.named("ReduceMean Sub Pow Sqrt"), ops.named("Sub Pow ReduceMean Add Sqrt Div")),
)

FUSE_RMS_NORM = Rule(
    name="fuse-rms-norm",
    title="Fuse RMSNorm",
    about="Pow, mean, Add, Sqrt and Div, with their scale, become one RMSNormalization.",
    tier=tiers.PATTERNS,
    roots=_MEAN,
    match=_RMS_NORM.match,
    guards=(*GUARDS, _over_last_axes, _sizes_known),
    build=_build,
    joins=(ops.named("Pow ReduceMean Sqrt"), ops.named("ReduceMean Add Div Reciprocal")),
)
