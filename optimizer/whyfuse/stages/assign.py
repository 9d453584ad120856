"""Assign: each layer goes to the first backend that takes it."""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from whyfuse.backends import LAST_RESORT, Backend, Refusal
from whyfuse.graph import UNASSIGNED, Draft, Edit, Graph, Layer, Tensor, dtypes, ops
from whyfuse.onnx_io.load import Source
from whyfuse.options import Options
from whyfuse.stages.naming import layers_named
from whyfuse.stages.precision import switch_precision
from whyfuse.text import Name, Text, count
from whyfuse.trace import Placement, Stage

_OVERFLOW = "overflow"  # why a layer stays in fp32 on whichever backend it ends


def assign(graph: Graph, source: Source, options: Options) -> Stage:
    draft = Draft(graph)
    words, warnings = layers_named(graph, source, options.pin, "pin")
    assigner = Assigner(draft, options, {id_: options.pin[word] for id_, word in words.items()})
    assigner.place(graph.order)
    warnings += _refused_pins(assigner, words, options)
    return Stage(
        "Assign",
        draft.snapshot(),
        draft.rewrites,
        placements=assigner.placements,
        warnings=warnings,
    )


class Assigner:
    def __init__(
        self,
        draft: Draft,
        options: Options,
        pins: Mapping[int, str],
        placements: Mapping[int, Placement] | None = None,
    ) -> None:
        self.placements = dict(placements or {})
        self._draft = draft
        self._backends = options.backends
        self._pins = pins

    def place(self, layers: Iterable[Layer], failures: Mapping[int, Refusal] = {}) -> None:
        """Assign layers. A backend that refused one before, or has now failed it, is not asked."""
        draft = self._draft
        widened: list[int] = []
        ids = [layer.id for layer in layers]
        # A layer that fell back to fp32 for the backend that failed it gets a new chance at fp16.
        converts = switch_precision(draft, filter(self._lacked_fp16, failures))
        for layer in [draft.layers[id_] for id_ in ids if id_ in draft.layers]:
            if layer.kind == "compute":
                self._place(layer, self._refusals(layer, failures.get(layer.id)), widened)
            elif layer.kind == "convert":
                converts.append(layer)
        converts += switch_precision(draft, widened)
        for convert in converts:
            if convert.id in draft.layers:
                self._place_convert(draft.layers[convert.id], failures.get(convert.id))

    def _lacked_fp16(self, id_: int) -> bool:
        why = self.placements[id_].widened if id_ in self.placements else None
        return why is not None and why.constraint != _OVERFLOW

    def _refusals(self, layer: Layer, failure: Refusal | None) -> tuple[Refusal, ...]:
        earlier = self.placements.get(layer.id)
        return (*(earlier.refusals if earlier else ()), *([failure] if failure else ()))

    def _place(self, layer: Layer, refusals: tuple[Refusal, ...], widened: list[int]) -> None:
        draft = self._draft
        pin = self._pins.get(layer.id)
        backends = self._backends
        if pin:
            backends = tuple(sorted(backends, key=lambda backend: backend.name != pin))
        for backend in backends:
            if refusals and any(each.backend == backend.name for each in refusals):
                continue
            takers: Sequence[Layer] = [layer]
            refusal, in_fp16 = self._ask(backend, layer)
            fallbacks = [in_fp16]
            if refusal and layer.body and layer.body.kind == "composite":
                takers = layer.parts()
                refused, fallbacks = self._ask_for_parts(backend, layer, takers)
                if not refused:
                    refusal = None
                    draft.replace("use-parts", Edit([layer], takers))
            if refusal:
                refusals += (refusal,)
                continue
            for taker, fallback in zip(takers, fallbacks, strict=True):
                draft.backend_of[taker.id] = backend.name
                if fallback:
                    widened.append(taker.id)
                if refusals or pin or fallback:
                    placement = Placement(taker, refusals, backend.name == pin, fallback)
                    self.placements[taker.id] = placement
            return
        draft.backend_of[layer.id] = UNASSIGNED
        self.placements[layer.id] = Placement(layer, refusals)

    def _ask(self, backend: Backend, layer: Layer) -> tuple[Refusal | None, Refusal | None]:
        """The backend's refusal, if any; and its refusal of fp16, if it takes the layer in fp32."""
        refusal = backend.refusal(self._draft, layer)
        if refusal is None or not layer.half:
            return refusal, None
        wide = backend.refusal(self._as_fp32(layer), layer._replace(half=False))
        return (wide, None) if wide else (None, refusal)

    def _as_fp32(self, layer: Layer) -> Graph:
        """The draft as it would be with this layer's tensors in fp32."""
        draft = self._draft
        wide = {
            name: draft.tensors[name].retyped(dtypes.FLOAT)
            for name in layer.inputs + layer.outputs
            if draft.tensors[name].dtype == dtypes.FLOAT16
        }
        tensors = cast(dict[str, Tensor], ChainMap(wide, draft.tensors))
        return Graph(draft.opset, draft.layers, tensors, draft.producer_ids, draft.reader_ids)

    def _ask_for_parts(
        self, backend: Backend, layer: Layer, parts: Sequence[Layer]
    ) -> tuple[bool, list[Refusal | None]]:
        """Whether any part of a composite is refused, and why each must fall back to fp32."""
        answers = [self._ask(backend, part) for part in parts]
        fallbacks = [fallback for _, fallback in answers]
        if layer.half and layer.op in ops.WIDE_INSIDE:
            why = Text("has no {layer.op}, whose parts can overflow in fp16", layer=layer)
            fallbacks = [Refusal(backend.name, _OVERFLOW, why)] * len(parts)
        return any(refusal for refusal, _ in answers), fallbacks

    def _place_convert(self, convert: Layer, failure: Refusal | None) -> None:
        """Beside the layer that fell back, or else the fp16 layer that it serves."""
        draft = self._draft
        near = [draft.layers[i] for i in (*draft.producers_of(convert), *draft.readers_of(convert))]
        fell_back = [x for x in near if x.id in self.placements and self.placements[x.id].widened]
        served = next(iter(fell_back or [layer for layer in near if layer.half]), None)
        wish = served and draft.backend_of.get(served.id)
        refusals = self._refusals(convert, failure)
        if refusals:
            self.placements[convert.id] = Placement(convert, refusals)
        failed = {refusal.backend for refusal in refusals}
        takers = (
            backend.name
            for backend in sorted(self._backends, key=lambda backend: backend.name != wish)
            if backend.name not in failed and backend.refusal(draft, convert) is None
        )
        # The user did not ask for this layer, so it may use the last resort even if that is off.
        draft.backend_of[convert.id] = next(takers, LAST_RESORT)


def _refused_pins(assigner: Assigner, words: Mapping[int, str], options: Options) -> list[Text]:
    refused: dict[str, list[Placement]] = {}
    for id_, word in words.items():
        placement = assigner.placements.get(id_)
        if placement and not placement.pinned:
            refused.setdefault(word, []).append(placement)
    warnings = []
    for word, placements in refused.items():
        pin = options.pin[word]
        refusal = next((each for each in placements[0].refusals if each.backend == pin), None)
        warnings.append(
            Text(
                "The pin of {word} to {pin} was not followed{how_often}: {why}.",
                word=Name(word),
                pin=pin,
                how_often=f" for {count(len(placements), 'layer')}" if len(placements) > 1 else "",
                why=refusal.message if refusal else f"{pin} is not among the chosen backends",
            )
        )
    return warnings
