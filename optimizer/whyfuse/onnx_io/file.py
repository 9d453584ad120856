"""From a path to a ModelProto, or to a sentence that says what the file is instead."""

import warnings
from pathlib import Path
from typing import BinaryIO

import onnx
from google.protobuf.message import DecodeError

from whyfuse import limits
from whyfuse.errors import ModelError
from whyfuse.onnx_io.parts import Parts, read_parts

MANY_WEIGHTS_BYTES = 2**24  # a smaller file is quicker to parse whole than to step through
_HEAD_BYTES = 64
# Offset, signature, and what a file that has it is.
_OTHER_KINDS = (
    (0, b"version https://git-lfs", "a Git LFS pointer, not the model; run `git lfs pull`"),
    (4, b"TFL3", "a TensorFlow Lite model; convert it to ONNX first"),
    (4, b"ORTM", "in ONNX Runtime's own .ort format; open the .onnx file that it was made from"),
    (0, b"GGUF", "a GGUF file, which holds no ONNX graph"),
    (0, b"\x89HDF", "an HDF5 (Keras) file; convert it to ONNX first"),
    (0, b"\x80\x02\x8a\x0a", "a PyTorch checkpoint; export it with torch.onnx.export"),
    (0, b"\x1f\x8b", "a gzip archive; unpack it first"),
    (8, b'{"', "a safetensors file, which holds weights but no graph"),
    (0, b"<!DOCTYPE", "a web page, not the model; download the raw file"),
    (0, b"<!doctype", "a web page, not the model; download the raw file"),
)


def read_model(path: Path, name: str) -> Parts:
    """Parse a model without its external weights. `name` is what messages call the file."""
    form = format_of(path)
    try:
        if path.is_dir():
            raise ModelError(f"{name} is a folder, not an ONNX file.")
        if path.exists() and not path.is_file():
            raise ModelError(f"{name} is a device or a pipe, not an ONNX file.")
        size = path.stat().st_size
        if size > limits.FILE_BYTES:
            raise ModelError(
                f"{name} is over 2 GiB, the most that an ONNX file can hold; "
                "save the model with external weights."
            )
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            parts = _parse(file, size, form or "protobuf")
    except (FileNotFoundError, ValueError):  # the latter for a name that no file can have
        raise ModelError(f"{name} does not exist.") from None
    except OSError as error:
        raise ModelError(f"{name} cannot be read: {error.strerror}.") from None
    if not head:
        raise ModelError(f"{name} is empty.")
    if parts is None or not parts.proto.HasField("graph"):
        raise ModelError(f"{name} is {_what_it_is(head, form)}.")
    return parts


def format_of(path: Path) -> str | None:
    """The format that ONNX's own tools take a file of this name to have."""
    return onnx.serialization.registry.get_format_from_file_extension(path.suffix.lower())


def _parse(file: BinaryIO, size: int, form: str) -> Parts | None:
    file.seek(0)
    if form == "protobuf":
        try:
            if size < MANY_WEIGHTS_BYTES:
                return Parts(onnx.ModelProto.FromString(file.read()), {})
            return read_parts(file, size)
        except DecodeError:
            return None
    serializer, data = onnx.serialization.registry.get(form), file.read()
    try:
        with warnings.catch_warnings(action="ignore"):  # that a text format is experimental
            return Parts(
                serializer.deserialize_proto(str(data, "utf-8-sig"), onnx.ModelProto()), {}
            )
    except Exception:  # each text parser has error classes of its own
        return _parse(file, size, "protobuf")


def _what_it_is(head: bytes, form: str | None) -> str:
    for offset, signature, kind in _OTHER_KINDS:
        if head.startswith(signature, offset):
            return kind
    if head.startswith(b"PK\x03\x04"):
        if b"data.pkl" in head or b"/data/" in head or b"/version" in head:
            return "a PyTorch checkpoint; export it with torch.onnx.export"
        return "a zip archive; unpack it first"
    if head.startswith(b"\x08"):  # every ONNX file begins with its IR version
        return "cut short or damaged: it begins like an ONNX model but cannot be read to its end"
    if form not in (None, "protobuf"):
        return f"not a model in ONNX's {form} text format"
    return "not an ONNX model"
