"""Guards that several rules share."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from whyfuse.graph import Graph, Layer, dtypes
from whyfuse.graph.parameters import support_name
from whyfuse.graph.tensor import is_named
from whyfuse.rewrite.pairs import Pair
from whyfuse.rewrite.rule import Reason, RuleSupport, Site, guard
from whyfuse.text import Name, Text, format_shape

_MOST_CULPRITS = 16


def _outside_readers(site: Site) -> Iterator[tuple[Layer, str, list[Layer]]]:
    """Each tensor that the rewrite would remove and that others read: producer, name, readers."""
    graph, inside = site.graph, {layer.id for layer in site.layers}
    for layer in site.inner:
        ids = graph.reader_ids.get(layer.outputs[0], {})
        if not inside.issuperset(ids):
            outside = islice((id_ for id_ in ids if id_ not in inside), _MOST_CULPRITS)
            yield layer, layer.outputs[0], [graph.layers[id_] for id_ in outside]


@guard("Nothing else reads the value in between")
def no_other_reader(site: Site) -> Reason | None:
    for producer, name, readers in _outside_readers(site):
        others = [reader for reader in readers if reader.kind != "output"]
        if not others:
            continue
        total = site.graph.reader_count(name) - (len(readers) - len(others))
        if isinstance(site, Pair) and producer is site.host:
            fix = (
                "If the model allows it, let {others} read the output of {last} instead, which "
                "changes what it computes. A copy of {producer} for {them} computes the same, but "
                "does that work twice."
            )
        else:
            fix = (
                "Remove {others} if nobody needs the result. Otherwise give {them} a copy of the "
                "layers up to {producer}, which computes the same but does that work twice."
            )
        return Reason(
            "fan-out",
            Text(
                "The output of {producer} is also read by {others}, which {need} the value from "
                "before {last}.",
                producer=producer,
                others=others,
                need="needs" if len(others) == 1 else "need",
                last=site.last,
            ),
            brief=Text("it has {total:,} readers", total=total),
            fix=Text(
                fix,
                others=others,
                last=site.last,
                producer=producer,
                them="it" if len(others) == 1 else "them",
            ),
            culprits=others,
            tensor=name,
            cause=Text("the output of {producer.op} has another reader", producer=producer),
        )
    return None


@guard("The value in between is not a model output")
def not_a_model_output(site: Site) -> Reason | None:
    for producer, name, readers in _outside_readers(site):
        if outputs := [reader for reader in readers if reader.kind == "output"]:
            return Reason(
                "graph-output",
                Text(
                    "The output of {producer} is the model output {outputs}, so it has to exist "
                    "on its own.",
                    producer=producer,
                    outputs=outputs,
                ),
                fix=Text(
                    "If nobody needs {outputs}, remove it from the model's outputs. The other "
                    "outputs stay the same.",
                    outputs=outputs,
                ),
                culprits=outputs,
                tensor=name,
                cause=Text("the output of {producer.op} is a model output", producer=producer),
            )
    return None


EXCLUSIVE = (no_other_reader, not_a_model_output)


@guard("They are on the same backend")
def same_backend(site: Site) -> Reason | None:
    backend_of, host = site.graph.backend_of, site.host
    for other in site.layers:
        if backend_of[other.id] != site.backend and other.kind == "compute":
            return Reason(
                "different-backend",
                Text(
                    "{host} is on {site.backend} but {other} is on {theirs}, and a fused layer "
                    "runs on one backend.",
                    host=host,
                    site=site,
                    other=other,
                    theirs=backend_of[other.id],
                ),
                brief=Text("{site.backend} and {theirs}", site=site, theirs=backend_of[other.id]),
                fix=Text(
                    "Put both on one backend, by a pin or by the order of backends. The results "
                    "stay the same."
                ),
                culprits=[other],
                cause=Text("{other.op} is on {theirs}", other=other, theirs=backend_of[other.id]),
            )
    return None


@guard("They are in the same subgraph", after=[same_backend])
def same_subgraph(site: Site) -> Reason | None:
    graph, host = site.graph, site.host
    for other in site.layers:
        apart = graph.subgraph_of.get(other.id) != graph.subgraph_of.get(host.id)
        # Layers on two backends are in two subgraphs anyway, and the guard above says so.
        if apart and graph.backend_of[other.id] == site.backend:
            return Reason(
                "different-subgraph",
                Text(
                    "{host} and {other} are in different subgraphs of {site.backend}, and a "
                    "backend fuses only within one.",
                    host=host,
                    other=other,
                    site=site,
                ),
                fix=Text("Choose a selector that keeps them together. The results stay the same."),
                culprits=[other],
                cause=Text("the two are in different subgraphs"),
            )
    return None


def cases_for_host(site: Site) -> list[RuleSupport]:
    """The cases in which the host's backend has the rule for the host's op."""
    backend, op = site.backends.get(site.backend), support_name(site.graph, site.host)
    cases = backend.rules.get(site.rule.name, ()) if backend else ()
    return [case for case in cases if not case.ops or op in case.ops or site.host.op in case.ops]


def cases_for_type(site: Site) -> list[RuleSupport]:
    dtype = site.graph.data_type(site.host)
    return [case for case in cases_for_host(site) if not case.types or dtype in case.types]


@guard(
    "{site.backend} has this rule for {site.host.op}",
    "The backend has this rule for the op and its type",
)
def backend_has_rule(site: Site) -> Reason | None:
    if cases_for_type(site):
        return None
    what = support_name(site.graph, site.host)
    if cases_for_host(site):
        what = f"{dtypes.name_of(site.graph.data_type(site.host))} {what}"
    elif not (
        site.backend in site.backends and site.rule.name in site.backends[site.backend].rules
    ):
        what = "any layer"
    return Reason(
        "backend-lacks-rule",
        Text("{site.backend} does not have {site.rule.name} for {what}.", site=site, what=what),
        fix=Text("Only a backend that has the rule can do this; the model is not at fault."),
        cause=Text("{site.backend} lacks the rule for {what}", site=site, what=what),
    )


def unless_constant(
    graph: Graph, wanted: Iterable[tuple[Layer, str, str]], *, small: bool = False
) -> Reason | None:
    """Fails unless each (layer, role, tensor) is a constant and, if `small`, can be read."""
    missing = [
        (layer, role, name)
        for layer, role, name in wanted
        if name and (graph.peek(name) if small else graph.constant(name)) is None
    ]
    if not missing:
        return None
    sentences, culprits = [], []
    for layer, role, name in missing:
        origin, _, _, producer = _origin(graph, name)
        sentences.append(
            Text(
                "the {role} of {layer}, {name}, {origin}",
                role=role,
                layer=layer,
                name=Name(name),
                origin=origin,
            )
        )
        culprits.append(producer or layer)
    _, role, name = missing[0]
    _, cause, fix, _ = _origin(graph, name)
    return Reason(
        "not-constant",
        Text("This needs fixed values, but {sentences}.", sentences=sentences),
        brief=Text("{name} is not", name=Name(name)),
        fix=Text(fix, name=Name(name)),
        culprits=culprits,
        tensor=name,
        cause=Text(cause, role=role),
    )


def _origin(graph: Graph, name: str) -> tuple[Text, str, str, Layer | None]:
    """Where a tensor that is not a constant comes from, that as a cause, its fix and producer."""
    producer, tensor = graph.producer(name), graph.tensors[name]
    if tensor.default:
        return (
            Text("is also listed as a model input, so a caller may override it"),
            "weights are listed as model inputs",
            "Treat overridable weights as constants, or export without "
            "keep_initializers_as_inputs. Results stay the same unless a caller overrides {name}.",
            None,
        )
    if producer is None:
        return (
            Text("cannot be read"),
            "a stored value cannot be read",
            "Put the model's weights file beside it.",
            None,
        )
    if producer.kind == "input":
        return (
            Text("is a model input"),
            "the {role} is a model input",
            "If {name} is the same on every run, store it in the model. It then computes the same.",
            producer,
        )
    if tensor.value:
        return (
            Text(
                "is computed from constants by {producer}, which was not folded", producer=producer
            ),
            "the {role} was not folded into a constant",
            "See why {name} was not folded; the model need not change.",
            producer,
        )
    if tensor.elements is not None:
        return (
            Text("is computed by {producer} from sizes that are not set", producer=producer),
            "the {role} depends on sizes that are not set",
            "Set the input sizes. The result then holds for those sizes only.",
            producer,
        )
    return (
        Text("is computed during the run by {producer}", producer=producer),
        "the {role} is computed during the run",
        "If {name} is the same on every run, store it in the model. It then computes the same.",
        producer,
    )


def unknown_shape(graph: Graph, layer: Layer, tensor: str, need: str) -> Reason:
    """The reason of a guard that needs sizes. `need` continues "This needs …"."""
    shape = graph.tensors[tensor].shape
    open_sizes: Sequence[Name] = [Name(str(d)) for d in dict.fromkeys(shape or ()) if is_named(d)]
    return Reason(
        "unknown-shape",
        Text(
            "This needs {need}, but {tensor} at {layer} has {shape}.",
            need=need,
            tensor=Name(tensor),
            layer=layer,
            shape="no known shape" if shape is None else f"the shape {format_shape(shape)}",
        ),
        brief=Text("{shape}", shape=format_shape(shape)),
        fix=Text("Set {sizes}. The result then holds for those sizes only.", sizes=open_sizes)
        if open_sizes
        else Text("Set the input sizes. If this size depends on the data, no setting can fix it."),
        culprits=[layer],
        tensor=tensor,
        cause=Text("sizes are not known"),
    )


def unless_float(graph: Graph, layer: Layer) -> Reason | None:
    dtype = graph.data_type(layer)
    if dtype in dtypes.FLOATS:
        return None
    return Reason(
        "type-mismatch",
        Text(
            "{layer} computes in {type}, and this is known to be safe only in {floats:or}.",
            layer=layer,
            type=dtypes.NAMES.get(dtype, "a type that is not known"),
            floats=sorted(map(dtypes.name_of, dtypes.FLOATS)),
        ),
        brief=Text("{type}", type=dtypes.name_of(dtype)),
        fix=Text(
            "Do this in the float model, before it is quantized or cast. Results then change "
            "by rounding."
        ),
        culprits=[layer],
        cause=Text("the layer computes in {type}", type=dtypes.name_of(dtype)),
    )


@guard("It computes in a float type")
def float_typed(site: Site) -> Reason | None:
    return unless_float(site.graph, site.host)
