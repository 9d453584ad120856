"""Debug: a layer on CpuRef after every tensor, which looks at its values during a run."""

from whyfuse.backends import LAST_RESORT
from whyfuse.graph import Draft, Graph, Layer
from whyfuse.options import Options
from whyfuse.trace import Stage


def add_debug_layers(graph: Graph, options: Options) -> Stage:
    if not options.debug:
        return Stage("Debug", graph, skipped=True)
    draft = Draft(graph)
    for layer in graph.order:
        for name in layer.outputs:
            tensor = graph.tensors[name]
            if name and tensor.container is None:
                seen = draft.new_tensor(f"{name}:debug", tensor._replace(value=None))
                debug = Layer(draft.new_id(), seen, "Debug", (name,), (seen,), kind="debug")
                readers = list(graph.reader_ids.get(name, ()))
                draft.insert("insert-debug", debug, readers)
                draft.backend_of[debug.id] = LAST_RESORT
                for id_ in readers:
                    if graph.layers[id_].kind == "output":
                        draft.backend_of[id_] = LAST_RESORT
    return Stage("Debug", draft.snapshot(), draft.rewrites)
