"""Notes on the layers that the optimizer puts between others: copy, permute, convert, debug."""

from __future__ import annotations

from typing import TYPE_CHECKING

from whyfuse.explain.notes import Note
from whyfuse.explain.placement import precision_note
from whyfuse.graph import Graph, Layer, dtypes
from whyfuse.stages.copies import moved_bytes
from whyfuse.text import Name, Text, format_bytes, format_shape

if TYPE_CHECKING:
    from whyfuse.result import Result


def transfer_note(result: Result, link: Layer) -> Note:
    graph = result.graph
    if link.kind == "debug":
        line = Text(
            "Debug layers are on, so a run looks at the values of {tensor} here.",
            tensor=Name(link.name.removesuffix(":debug")),
        )
        return Note("transfer", Text("Why this debug layer"), [line], "debug is on")
    lines = _why_convert(result, link) if link.kind == "convert" else _why_moved(graph, link)
    if link.op == "MemImport":
        return Note("transfer", Text("Why this import"), lines, "0 B")
    tensor, nbytes = graph.tensors[link.outputs[0]], moved_bytes(graph, link)
    size = "" if nbytes is None else format_bytes(nbytes)
    written = Text(
        "It writes {shape} {type}, {size} on every run."
        if size
        else "It writes {shape} {type}; how many bytes depends on sizes that are open.",
        shape=format_shape(tensor.shape),
        type=dtypes.name_of(tensor.dtype),
        size=size,
    )
    return Note("transfer", Text("Why this {link.kind}", link=link), [*lines, written], size)


def _ends(graph: Graph, link: Layer) -> tuple[Layer, list[Layer]]:
    producer = graph.producer(link.inputs[0])
    assert producer
    return producer, graph.readers(link.outputs[0])


def _called(layer: Layer) -> Text:
    template = {"compute": "{x}", "input": "the model input {x}", "output": "the model output {x}"}
    return Text(template.get(layer.kind, "the {x.kind} layer {x}"), x=layer)


def _mismatch(producer: Layer, given: str, readers: list[Layer], wanted: str) -> Text:
    return Text(
        "The values come from {producer} {given}, but {readers} {need} them {wanted}.",
        producer=_called(producer),
        given=given,
        readers=list(map(_called, readers)),
        need="needs" if len(readers) == 1 else "need",
        wanted=wanted,
    )


def _why_convert(result: Result, convert: Layer) -> list[Text]:
    graph = result.stages["Substitute"].graph  # where no copy hides its neighbours
    convert = graph.layers[convert.id]
    producer, readers = _ends(graph, convert)
    given, wanted = (
        dtypes.name_of(graph.tensors[n].dtype) for n in convert.inputs + convert.outputs
    )
    lines = [_mismatch(producer, f"in {given}", readers, f"in {wanted}")]
    for layer in (producer, *readers[:3]):
        if layer.kind in ("input", "output"):
            lines.append(Text("The model's own {layer.kind}s keep their type.", layer=layer))
        elif note := precision_note(result, layer):
            lines.append(Text("About {layer}: {line}", layer=layer, line=note.lines[0]))
    return lines


def _why_moved(graph: Graph, link: Layer) -> list[Text]:
    producer, readers = _ends(graph, link)
    source, target = graph.backend_of[producer.id], graph.backend_of[link.id]
    if link.kind == "permute":
        given, wanted = (
            "NHWC" if name in graph.channels_last else "NCHW" for name in link.inputs + link.outputs
        )
        return [_mismatch(producer, f"in {given} on {source}", readers, f"in {wanted} on {target}")]
    memory = Text(
        "{target} can read the memory of {source}, so no bytes move."
        if link.op == "MemImport"
        else "{target} cannot read the memory of {source}, so the tensor is copied.",
        source=source,
        target=target,
    )
    return [_mismatch(producer, f"on {source}", readers, f"on {target}"), memory]
