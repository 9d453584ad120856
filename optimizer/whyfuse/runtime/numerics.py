"""Looks at every tensor of a run, and finds the first layer whose numbers go wrong.

The run goes layer by layer. So fp16 is rounded after each, which ONNX Runtime's CPU would not do.
"""

from dataclasses import replace

from whyfuse.graph import Graph, Layer, dtypes
from whyfuse.runtime.original import Original
from whyfuse.runtime.progress import Progress, part_of
from whyfuse.runtime.records import BadKind, BadLayer, Fix, Numbers, TensorRecord
from whyfuse.runtime.statistics import (
    WHOLLY_WRONG,
    error_of,
    format_error,
    is_numeric,
    statistics_of,
)
from whyfuse.runtime.subject import Subject
from whyfuse.text import Name, Text, count

TOLERANCE = 0.03  # fp16's own rounding stays well below it, even in deep models
_MOST_FIXES = 4
_PASS_ON = ("copy", "permute", "debug")


def examine(subject: Subject, progress: Progress) -> Numbers:
    """With a fix for the first bad layer, if fp16 is on."""
    numbers = _observe(subject, part_of(progress, 0, 2, "Checking the numbers"))
    bad = numbers.first_bad
    if bad and bad.kind != "nan" and subject.options.fp16:
        fix = _checked_fix(subject, bad, part_of(progress, 1, 2, "Checking a fix"))
        numbers = replace(numbers, first_bad=replace(bad, fix=fix))
    return numbers if subject.options.debug else replace(numbers, tensors=[])


def _observe(subject: Subject, progress: Progress) -> Numbers:
    subject = subject.but(debug=True)
    graph, imported = subject.graph, subject.stages["Import"].graph
    # A model's output may have another name by now, but its counterpart has the output's.
    outputs = {layer.name: _origin(graph, layer.inputs[0]) for layer in graph.of_kind("output")}
    wanted = {_origin(graph, layer.inputs[0]) for layer in graph.of_kind("debug")}
    original = Original(imported, subject.model.source, subject.feeds, wanted | outputs.keys())
    run = subject.start()
    records: dict[str, TensorRecord] = {}
    for step in run.reporting(progress):
        if step.kind == "debug":
            name, value = _origin(graph, step.inputs[0]), run.values[step.outputs[0]]
            expected = original.counterpart(name, value)
            if hasattr(value, "dtype"):
                records[name] = TensorRecord(
                    name=name,
                    layer=graph.producer_ids[name],
                    debug_layer=step.layers[0].id,
                    dtype=dtypes.name_of(dtypes.of_array(value)),
                    shape=list(value.shape),
                    statistics=statistics_of(value) if is_numeric(value) else None,
                    error=_error(value, expected),
                )
    errors = {}
    for name, value in run.results().items():
        seen = records.get(name)
        error = seen.error if seen else _error(value, original.counterpart(name, value))
        if error is not None:
            errors[name] = error
    bad = _first_bad(graph, records)
    return Numbers(
        tensors=list(records.values()),
        output_errors=errors,
        first_bad=bad,
        notice=_notice(errors, subject.options.fp16),
    )


def _origin(graph: Graph, name: str) -> str:
    """The tensor whose value this one only passes on."""
    while (producer := graph.producer(name)) and producer.kind in _PASS_ON:
        name = producer.inputs[0]
    return name


def _error(value: object, expected: object) -> float | None:
    return error_of(value, expected) if is_numeric(value) and is_numeric(expected) else None


def _not_finite(record: TensorRecord | None) -> int:
    return (
        record.statistics.nans + record.statistics.infinities if record and record.statistics else 0
    )


def _first_bad(graph: Graph, records: dict[str, TensorRecord]) -> BadLayer | None:
    """What the optimizer or a kernel spoilt comes before a NaN that the model itself makes."""
    first_nan = None
    for record in records.values():
        layer, lost = graph.layers[record.layer], _not_finite(record)
        given = sum(_not_finite(records.get(_origin(graph, name))) for name in layer.inputs)
        # With no counterpart to say so, fp16 is to blame for infinities that it was not given.
        unexplained = record.error is None and record.dtype == "float16" and lost > given
        narrowed = layer.half or layer.kind == "convert"
        if lost and (record.error == WHOLLY_WRONG or (unexplained and narrowed)):
            what = "overflows: {number} of {tensor} became infinite or NaN in {record.dtype}"
            return _bad_layer("overflow", what, layer, record, lost)
        if record.error is not None and record.error > TOLERANCE:
            what = f"diverges: {{tensor}} {_is_off(record.error)} from the unoptimized fp32 model's"
            return _bad_layer("diverges", what, layer, record, 0)
        if not first_nan and record.statistics and record.statistics.nans:
            what = "gives NaN, as it does in the unoptimized model: {number} of {tensor}"
            first_nan = _bad_layer("nan", what, layer, record, record.statistics.nans)
    return first_nan


def _bad_layer(
    kind: BadKind, what: str, layer: Layer, record: TensorRecord, number: int
) -> BadLayer:
    message = Text(
        f"{{layer}} is the first layer that {what}.",
        layer=layer,
        record=record,
        tensor=Name(record.name),
        number=count(number, "value"),
    )
    return BadLayer(
        kind=kind, layer=layer.id, name=layer.name, tensor=record.name, message=str(message)
    )


def _is_off(error: float) -> str:
    return "differs wholly" if error == WHOLLY_WRONG else f"differs by {format_error(error)}"


def _notice(errors: dict[str, float], fp16: bool) -> str:
    worst = max(errors, key=errors.__getitem__, default=None)
    if worst is None or errors[worst] <= TOLERANCE:
        return ""
    lead = "Rounded to fp16 after every layer, as fp16 hardware does, the" if fp16 else "The"
    return f"{lead} output `{worst}` {_is_off(errors[worst])} from the unoptimized fp32 model's."


def _checked_fix(subject: Subject, first: BadLayer, progress: Progress) -> Fix | None:
    """Keep the bad layer in fp32, run again, and go on with the next. None if fp16 is not why."""
    added: list[str] = []
    bad, error, works, halves = first, WHOLLY_WRONG, False, _halves(subject)
    for attempt in range(_MOST_FIXES):
        more = _to_keep(subject.stages["Substitute"].graph, bad, reach=8**attempt)
        if not more:
            break
        added += more
        subject = subject.but(keep_fp32=subject.options.keep_fp32.union(added))
        numbers = _observe(subject, part_of(progress, attempt, _MOST_FIXES))
        error, left = max(numbers.output_errors.values(), default=0.0), numbers.first_bad
        works = error <= TOLERANCE and not (left and left.kind == "overflow")
        if works or not left:
            break
        bad = left
    if not added:
        return None
    along = halves - _halves(subject) - len(added)
    message = Text(
        "Keep {names} in fp32{along}. In a run with that, the outputs {agree} fp32's."
        if works
        else "Keeping {names} in fp32 was not enough in a run; switch fp16 off.",
        names=list(map(Name, added)),
        along=f"; {count(along, 'other layer')} must then stay in fp32 too" * (along > 0),
        agree=f"are within {format_error(error)} of" if error else "equal",
    )
    return Fix(
        keep_fp32=sorted(subject.options.keep_fp32), works=works, error=error, message=str(message)
    )


def _halves(subject: Subject) -> int:
    return sum(layer.half for layer in subject.stages["Substitute"].graph.order)


def _to_keep(graph: Graph, bad: BadLayer, reach: int) -> list[str]:
    """If the bad layer is in fp32 already, the loss lies before it: the nearest `reach` layers."""
    layer = graph.layers[bad.layer]
    if layer.kind == "convert":  # it overflows on behalf of its readers
        return [reader.name for reader in graph.readers(layer.outputs[0]) if reader.half]
    if layer.half:
        return [layer.name]
    upstream, seen = [layer], {layer.id}
    for each in upstream:  # grows as it goes, nearest first
        for id_ in graph.producers_of(each):
            if id_ not in seen:
                seen.add(id_)
                upstream.append(graph.layers[id_])
    return [each.name for each in upstream if each.half][:reach]
