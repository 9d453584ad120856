"""Copies: a copy or permute for each backend and layout, other than its own, that uses a tensor."""

from whyfuse.graph import UNASSIGNED, Draft, Graph, Layer
from whyfuse.graph.attributes import NO_ATTRIBUTES
from whyfuse.options import Options
from whyfuse.trace import Stage

TO_NHWC, TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)
_PERMUTES = {True: NO_ATTRIBUTES.updated(perm=TO_NHWC), False: NO_ATTRIBUTES.updated(perm=TO_NCHW)}


def add_copies(graph: Graph, options: Options) -> Stage:
    draft = Draft(graph)
    with draft.batch():
        _insert_links(draft, graph, options)
    return Stage("Copies", draft.snapshot(), draft.rewrites)


def _insert_links(draft: Draft, graph: Graph, options: Options) -> None:
    backend_of, layers = graph.backend_of, graph.layers
    profiles = {
        name: options.backend(name).profile for name in {*backend_of.values()} - {UNASSIGNED}
    }
    nhwc = {name for name, each in profiles.items() if each.layout_for(options.layout) == "NHWC"}

    def is_nhwc(layer: Layer) -> bool:
        # The model's own inputs and outputs keep the model's layout.
        return layer.id in graph.subgraph_of and backend_of[layer.id] in nhwc

    for layer in graph.order:
        home = backend_of[layer.id]
        for name in layer.outputs:
            tensor = graph.tensors[name]
            has_layout = bool(nhwc) and tensor.rank == 4
            made = (home, has_layout and is_nhwc(layer))
            if made[1]:
                draft.channels_last.add(name)
            uses: dict[tuple[str, bool], list[int]] = {}  # by permute factor
            for id_ in graph.reader_ids.get(name, ()):
                factor = (backend_of[id_], has_layout and is_nhwc(layers[id_]))
                if factor != made:
                    uses.setdefault(factor, []).append(id_)
            for (backend, wants_nhwc), readers in uses.items():
                permutes = wants_nhwc != made[1]
                suffix = f":{'NHWC' if wants_nhwc else 'NCHW'}" if permutes else ""
                moved = draft.new_tensor(f"{name}@{backend}{suffix}", tensor._replace(value=None))
                link = Layer(draft.new_id(), moved, "MemCopy", (name,), (moved,), kind="copy")
                if permutes:
                    link = link._replace(op="Permute", attrs=_PERMUTES[wants_nhwc], kind="permute")
                elif {home, backend} <= profiles.keys() and (
                    profiles[home].memory in profiles[backend].imports
                ):
                    link = link._replace(op="MemImport")
                draft.insert(f"insert-{link.kind}", link, readers)
                draft.backend_of[link.id] = backend
                if wants_nhwc:
                    draft.channels_last.add(moved)


def moved_bytes(graph: Graph, link: Layer) -> int | None:
    """What a copy, permute or convert writes; 0 for an import, None if a size is not known."""
    return 0 if link.op == "MemImport" else graph.tensors[link.outputs[0]].nbytes
