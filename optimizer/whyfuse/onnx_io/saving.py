"""Writes a model to disk one weight at a time, so that saving never holds a copy of them all."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx

from whyfuse import limits
from whyfuse.files import replacing
from whyfuse.graph import Constant, Tensor, dtypes
from whyfuse.onnx_io.lowering import write_constant

_INLINE_BYTES = 1024  # tensors below this stay in the model file even when weights go outside
_GRAPH = onnx.ModelProto.GRAPH_FIELD_NUMBER
_INITIALIZER = onnx.GraphProto.INITIALIZER_FIELD_NUMBER
_RAW_DATA = onnx.TensorProto.RAW_DATA_FIELD_NUMBER


def write_model(
    model: onnx.ModelProto, constants: Mapping[str, Constant], path: Path, inputs: Sequence[Path]
) -> None:
    """`model` has no initializers yet. Those that one file cannot hold go to PATH.data."""
    with replacing(path, inputs) as file:
        if sum(map(_size, constants.values())) < 0.9 * limits.FILE_BYTES:
            file.writelines(_serialized(model, constants))
        else:
            _write_external(model, constants, path.with_name(f"{path.name}.data"), inputs)
            file.write(model.SerializeToString())


def _size(value: Constant) -> int:
    return Tensor.holding(value).nbytes or 0


def _serialized(model: onnx.ModelProto, constants: Mapping[str, Constant]) -> Iterator[memoryview]:
    """The model's bytes, with float weights straight from their arrays.

    Protobuf would copy every weight three times on its way to the file. A nested message is just
    its field's header and then its bytes, so each weight can follow the header of its tensor.
    """
    records: list[tuple[bytes, Constant | None]] = []
    for name, value in constants.items():
        tensor, size = onnx.TensorProto(name=name, data_type=value.dtype, dims=value.shape), 0
        if value.dtype in dtypes.FLOATS:
            size = _size(value)
            head = tensor.SerializeToString() + _header(_RAW_DATA, size)
        else:
            write_constant(tensor, name, value)
            head = tensor.SerializeToString()
        records.append((_header(_INITIALIZER, len(head) + size) + head, value if size else None))
    graph = model.graph.SerializeToString()
    length = len(graph) + sum(len(head) + (_size(value) if value else 0) for head, value in records)
    model.ClearField("graph")
    # Tools tell an ONNX file by its first field. The opsets go last, where ONNX puts them: a file
    # that was cut short then lacks them, and is refused.
    opsets = onnx.ModelProto(opset_import=model.opset_import).SerializeToString()
    model.ClearField("opset_import")
    yield memoryview(model.SerializeToString() + _header(_GRAPH, length) + graph)
    for head, weight in records:
        yield memoryview(head)
        if weight:
            array = weight.array()
            yield np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data
    yield memoryview(opsets)


def _header(field: int, length: int) -> bytes:
    """What precedes a length-delimited field with a number below 16."""
    header = [field << 3 | 2]
    while length >= 0x80:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*header, length])


def _write_external(
    model: onnx.ModelProto, constants: Mapping[str, Constant], path: Path, inputs: Sequence[Path]
) -> None:
    with replacing(path, inputs) as file:
        for name, value in constants.items():
            tensor = onnx.TensorProto()  # on its own, since a model frees no part of itself
            write_constant(tensor, name, value)
            data = tensor.raw_data
            if len(data) >= _INLINE_BYTES:
                onnx.external_data_helper.set_external_data(
                    tensor, path.name, file.tell(), len(data)
                )
                tensor.ClearField("raw_data")
                file.write(data)
            model.graph.initializer.append(tensor)
