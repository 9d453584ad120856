"""Moves layers between fp32 and fp16, and keeps the converts round them right."""

from collections.abc import Iterable

from whyfuse.graph import Draft, Edit, Layer, dtypes, ops

_OTHER = {dtypes.FLOAT: dtypes.FLOAT16, dtypes.FLOAT16: dtypes.FLOAT}


def switch_precision(draft: Draft, ids: Iterable[int]) -> list[Layer]:
    """Take each of these layers to the other precision. Returns the converts that it inserts.

    A tensor has at most one convert that is not yet in a subgraph, shared by the readers that want
    the other precision, so inverse converts never meet. Constants are converted when written out.
    """
    tensors = draft.tensors
    wanted: dict[str, dict[int, int]] = {}  # by tensor, the type that a switched reader wants
    retyped: dict[str, int] = {}
    for layer in [draft.layers[id_] for id_ in ids]:
        old = dtypes.FLOAT16 if layer.half else dtypes.FLOAT
        kept_wide = ops.float_slots_kept_wide(layer.op)
        for slot, name in enumerate(layer.inputs):
            if tensors[name].dtype == old and name in draft.producer_ids and slot not in kept_wide:
                wanted.setdefault(name, {})[layer.id] = _OTHER[old]
        retyped |= {name: _OTHER[old] for name in layer.outputs if tensors[name].dtype == old}
        draft.layers[layer.id] = layer._replace(half=not layer.half)
        for name in [x for part in layer.parts()[:-1] for x in part.outputs] if layer.body else ():
            if tensors[name].dtype == old:  # inside a composite, which may yet become its parts
                tensors[name] = tensors[name].retyped(_OTHER[old])
    homes = dict.fromkeys(_home(draft, name) for name in (*wanted, *retyped))
    with draft.batch():
        converts = [_reconcile(draft, home, retyped.get(home), wanted) for home in homes]
    return [convert for convert in converts if convert]


def _is_free_convert(draft: Draft, layer: Layer | None) -> bool:
    # One that is in a subgraph stays as it is: a new reader of it could close a cycle.
    return layer is not None and layer.kind == "convert" and layer.id not in draft.subgraph_of


def _home(draft: Draft, name: str) -> str:
    producer = draft.producer(name)
    return producer.inputs[0] if producer and _is_free_convert(draft, producer) else name


def _reconcile(
    draft: Draft, home: str, new_type: int | None, wanted: dict[str, dict[int, int]]
) -> Layer | None:
    """Give every reader of a tensor the type that it wants."""
    tensor = draft.tensors[home]
    dtype = new_type or tensor.dtype
    convert = next((x for x in draft.readers(home) if _is_free_convert(draft, x)), None)
    need_other = []
    for name in (home, *(convert.outputs if convert else ())):
        switched, before = wanted.get(name, {}), draft.tensors[name].dtype
        for id_ in list(draft.reader_ids.get(name, ())):
            if convert and id_ == convert.id:
                continue
            if switched.get(id_, before) != dtype:
                need_other.append(id_)
            if name != home:
                draft.rewire(id_, {name: home})
    if new_type:
        draft.tensors[home] = tensor.retyped(dtype)
    if convert and need_other and not new_type:
        for id_ in need_other:
            draft.rewire(id_, {home: convert.outputs[0]})
        return None
    if convert:
        draft.replace("cancel-converts", Edit([convert]))
    if not need_other:
        return None
    suffix = "fp16" if dtype == dtypes.FLOAT else "fp32"
    twin = draft.new_tensor(f"{home}:{suffix}", tensor.retyped(_OTHER[dtype]))
    convert = Layer(draft.new_id(), twin, "Convert", (home,), (twin,), kind="convert")
    draft.insert("insert-convert", convert, need_other)
    return convert
