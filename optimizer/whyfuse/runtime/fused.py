"""ONNX Runtime's single kernels for fused layers."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from whyfuse.graph import Layer, dtypes, ops
from whyfuse.graph.attributes import NO_ATTRIBUTES
from whyfuse.graph.parameters import RUNTIME, parameter
from whyfuse.onnx_io.lowering import Lowering

_LARGEST = float(np.finfo(np.float32).max)
# In the order in which FusedConv takes them, with ONNX's defaults.
_PARAMETERS: dict[str, dict[str, float]] = {
    "LeakyRelu": {"alpha": 0.01},
    "Elu": {"alpha": 1.0},
    "HardSigmoid": {"alpha": 0.2, "beta": 0.5},
    "Clip": {"min": -_LARGEST, "max": _LARGEST},
}
CONV_ACTIVATIONS = ops.named("Relu Clip LeakyRelu Sigmoid HardSigmoid Tanh")
GEMM_ACTIVATIONS = ops.named("Relu LeakyRelu Elu Sigmoid HardSigmoid Tanh Softplus")


@dataclass(frozen=True)
class FusedKernels:
    """What one execution provider has, beside FusedConv, the GELUs, SiLU and the layer norms."""

    gemm_activations: Container[str] = ()
    hard_swish: bool = False

    def nodes(self, lowering: Lowering, layer: Layer) -> Sequence[Layer] | None:
        assert layer.body
        if lowering.draft.tensors[layer.outputs[0]].dtype not in (dtypes.FLOAT, dtypes.FLOAT16):
            return None
        if layer.body.kind == "composite":
            return self._composite(lowering, layer._replace(body=None))
        if layer.body.kind != "activation" or layer.holds("quantized"):
            return None
        host, *rest = layer.parts()
        nodes = lowering.nodes(host)
        joined = self._joined(lowering, nodes[-1], rest[0]) if len(rest) == 1 else None
        return [*nodes[:-1], joined] if joined else [*nodes, *rest]

    def _composite(self, lowering: Lowering, layer: Layer) -> list[Layer] | None:
        match layer.op:
            case "Gelu":
                op = "FastGelu" if layer.attrs.get("approximate") == "tanh" else "Gelu"
                return [layer._replace(op=f"com.microsoft::{op}", attrs=NO_ATTRIBUTES)]
            case "Swish":
                attrs = NO_ATTRIBUTES.updated(alpha=1.0)
                return [layer._replace(op="com.microsoft::QuickGelu", attrs=attrs)]
            case "LayerNormalization":  # ONNX Runtime has it at every opset
                return [layer]
            case "RMSNormalization":
                return [layer._replace(op="SimplifiedLayerNormalization")]
            case "HardSwish" if self.hard_swish and lowering.draft.opset >= 14:
                return [layer]
        return None

    def _joined(self, lowering: Lowering, host: Layer, activation: Layer) -> Layer | None:
        given = {
            key: parameter(lowering.draft, activation, key, default)
            for key, default in _PARAMETERS.get(activation.op, {}).items()
        }
        if activation.body or RUNTIME in given.values():
            return None
        numbers = {key: float(np.clip(value, -_LARGEST, _LARGEST)) for key, value in given.items()}
        if host.op == "Conv" and activation.op in CONV_ACTIVATIONS:
            attrs = host.attrs.updated(activation_params=tuple(numbers.values()) or None)
        elif host.op == "Gemm" and activation.op in self.gemm_activations:
            attrs = host.attrs.updated(**{f"activation_{k}": v for k, v in numbers.items()})
        else:
            return None
        return host._replace(
            op=f"com.microsoft::Fused{host.op}",
            # A third slot that is left blank would count as a bias.
            inputs=tuple(filter(None, host.inputs)),
            outputs=activation.outputs,
            attrs=attrs.updated(activation=activation.op),
        )
