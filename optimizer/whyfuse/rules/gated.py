"""Activations that multiply a value by a gate computed from it: GELU, SiLU and HardSwish."""

from collections.abc import Sequence

from whyfuse.graph import Draft, Edit, Graph, Layer, ops
from whyfuse.rewrite import Guard, Rule
from whyfuse.rewrite.guards import EXCLUSIVE, float_typed
from whyfuse.rewrite.patterns import GUARDS, Match, Pattern, complete
from whyfuse.rules import tiers

_HALF_TIMES_GATE = [
    ["gate = Add(curve, 1)"],
    [
        "gated = Mul(x, gate); y = Mul(gated, 0.5)",
        "y = Mul(halved, gate); halved = Mul(x, 0.5)",
        "halved = Mul(gate, 0.5); y = Mul(x, halved)",
    ],
]
_GELU = Pattern(
    "Gelu",
    [
        ["curve = Erf(scaled)"],
        ["scaled = Div(x, 1.41421356)", "scaled = Mul(x, 0.70710678)"],
        *_HALF_TIMES_GATE,
    ],
    least=2,
)
_TANH_GELU = Pattern(
    "Gelu",
    [
        ["curve = Tanh(scaled)"],
        ["scaled = Mul(sum, 0.79788456)"],
        ["sum = Add(x, small)"],
        ["small = Mul(cube, 0.044715)"],
        ["cube = Pow(x, 3)", "cube = Mul(x, square); square = Mul(x, x)"],
        *_HALF_TIMES_GATE,
    ],
    least=5,
)
_SILU = Pattern("Swish", [["gate = Sigmoid(x)"], ["y = Mul(x, gate)"]], least=2)
_HARD_SWISH = Pattern(
    "HardSwish",
    [["gate = HardSigmoid(x, alpha=0.16666667, beta=0.5)"], ["y = Mul(x, gate)"]],
    least=2,
)
_CLIPPED_HARD_SWISH = Pattern(
    "HardSwish",
    [
        ["ramp = Clip(shifted, min=0, max=6)"],
        ["shifted = Add(x, 3)"],
        [
            "gated = Mul(x, ramp); y = Div(gated, 6)",
            "gated = Mul(x, ramp); y = Mul(gated, 0.16666667)",
            "gate = Div(ramp, 6); y = Mul(x, gate)",
            "gate = Mul(ramp, 0.16666667); y = Mul(x, gate)",
        ],
    ],
    least=4,  # the first three alone are a HardSigmoid
)
_BY_ROOT = {
    root: pattern
    for pattern in (_GELU, _TANH_GELU, _SILU, _HARD_SWISH, _CLIPPED_HARD_SWISH)
    for root in pattern.roots
}


def _match(graph: Graph, root: Layer) -> Match | None:
    return _BY_ROOT[root.op].match(graph, root)


def _build(_: Draft, site: Match) -> Edit:
    return site.composite(
        [site.bound["x"]], approximate="tanh" if site.pattern is _TANH_GELU else None
    )


def _rule(
    name: str, title: str, about: str, roots: str, guards: Sequence[Guard[Match]] = GUARDS
) -> Rule[Match]:
    return Rule(
        name=name,
        title=title,
        about=about,
        tier=tiers.PATTERNS,
        roots=ops.named(roots),
        match=_match,
        guards=guards,
        build=_build,
        joins=(ops.named(roots), ops.named("Add Mul" if "Erf" in roots else "Mul")),
    )


FUSE_GELU = _rule(
    "fuse-gelu", "Fuse GELU", "The Erf and the Tanh form of GELU each become one Gelu.", "Erf Tanh"
)
FUSE_SILU = _rule(
    "fuse-silu",
    "Fuse SiLU",
    "x · Sigmoid(x) becomes one Swish.",
    "Sigmoid",
    (*EXCLUSIVE, float_typed),
)
FUSE_HARD_SWISH = _rule(
    "fuse-hard-swish",
    "Fuse HardSwish",
    "x · HardSigmoid(x) and x · Clip(x + 3, 0, 6) / 6 each become one HardSwish.",
    "HardSigmoid Clip",
    [guard for guard in GUARDS if guard is not complete],
)
