"""Debug: a layer on CpuRef after every tensor, which looks at its values during a run."""

from whyfuse.backends import LAST_RESORT
from whyfuse.graph import Draft, Graph, Layer
from whyfuse.options import Options
from whyfuse.trace import Stage


def add_debug_layers(graph: Graph, options: Options) -> Stage:
    if not options.debug:
        return Stage("Debug", graph, skipped=True)
    draft = Draft(graph)
    with draft.batch():
        for name in (name for layer in graph.order for name in layer.outputs):
            if name and graph.tensors[name].container is None:
                _watch(draft, name)
    return Stage("Debug", draft.snapshot(), draft.rewrites)


def _watch(draft: Draft, name: str) -> None:
    seen = draft.new_tensor(f"{name}:debug", draft.tensors[name]._replace(value=None))
    debug = Layer(draft.new_id(), seen, "Debug", (name,), (seen,), kind="debug")
    readers = draft.readers(name)
    draft.insert("insert-debug", debug, [reader.id for reader in readers])
    for layer in (debug, *readers):
        if layer.kind in ("debug", "output"):
            draft.backend_of[layer.id] = LAST_RESORT
