"""Reads a large model with the bytes of its large weights kept apart from the ModelProto.

Protobuf copies all that it parses, and copies it again whenever it is read. Stepping over the
weights halves the memory that opening a model takes. Everything else is still protobuf's to parse.
"""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import onnx
from google.protobuf.message import DecodeError, Message

LARGE_BYTES = 2**16  # of a weight
_VARINT, _DELIMITED, _FIXED_BYTES = 0, 2, {1: 8, 5: 4}  # wire types


class Parts(NamedTuple):
    proto: onnx.ModelProto
    raw_data: dict[int, bytes]  # of the graph's initializers, by position


def read_parts(file: BinaryIO, size: int) -> Parts:
    """Raises DecodeError, as protobuf does."""
    model, raw_data = onnx.ModelProto(), {}
    for graph_end in _large(file, size, model, model.GRAPH_FIELD_NUMBER):
        graph = model.graph
        for tensor_end in _large(file, graph_end, graph, graph.INITIALIZER_FIELD_NUMBER):
            tensor = graph.initializer.add()
            for end in _large(file, tensor_end, tensor, tensor.RAW_DATA_FIELD_NUMBER):
                raw_data[len(graph.initializer) - 1] = _read(file, end - file.tell())
    return Parts(model, raw_data)


def _large(file: BinaryIO, end: int, message: Message, number: int) -> Iterator[int]:
    """Merges a message from the file, but for the large values of one field.

    At each of those it yields where the value ends, and the caller reads it.
    """
    start = at = file.tell()  # of what has not been merged, and of the next field
    while at < end:
        key = _varint(file)
        kind, length = key & 7, 0
        if kind in _FIXED_BYTES:
            length = _FIXED_BYTES[kind]
        elif kind in (_VARINT, _DELIMITED):
            length = _varint(file) * (kind == _DELIMITED)
        else:
            raise DecodeError
        value = file.tell()
        if value + length > end:
            raise DecodeError
        if key >> 3 == number and length >= LARGE_BYTES:
            file.seek(start)
            message.MergeFromString(_read(file, at - start))
            file.seek(value)
            yield value + length
            start = value + length
        at = file.seek(value + length)
    file.seek(start)
    message.MergeFromString(_read(file, end - start))


def _varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        [byte] = _read(file, 1)
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise DecodeError


def _read(file: BinaryIO, length: int) -> bytes:
    data = file.read(length)
    if len(data) < length:  # it was cut while it was being read
        raise DecodeError
    return data
