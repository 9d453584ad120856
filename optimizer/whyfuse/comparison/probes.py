"""Runs a file's graph in ONNX Runtime as it is, and keeps a sketch of the tensors asked for."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import onnx

from whyfuse.errors import RunError
from whyfuse.graph import Graph
from whyfuse.graph.dtypes import Array
from whyfuse.model import Model
from whyfuse.onnx_io import ort
from whyfuse.runtime.sessions import cause_of
from whyfuse.runtime.statistics import WHOLLY_WRONG, error_of, is_numeric

_SAMPLES = 1024
_BYTES_AT_ONCE = 2**30  # of inner tensors in one run
_UNKNOWN_BYTES = 2**21


class Sketch(NamedTuple):
    shape: tuple[int, ...]
    samples: Array
    quantiles: Array  # these do not depend on the layout

    @classmethod
    def of(cls, array: Array) -> "Sketch":
        flat = array.reshape(-1)
        places = np.linspace(0, flat.size - 1, min(flat.size, _SAMPLES)).astype(int)
        return cls(array.shape, flat[places], np.sort(flat)[places])

    def error(self, other: "Sketch") -> float:
        return error_of(other.samples, self.samples) if self.shape == other.shape else WHOLLY_WRONG

    def error_in_any_layout(self, other: "Sketch") -> float:
        return error_of(other.quantiles, self.quantiles)


def open_model(
    model: Model, options: Any, providers: Sequence[str], inner: Sequence[str] = ()
) -> Any:
    """A session that also outputs these inner tensors."""
    proto = _with_distinct_names(model)
    extra = sorted(set(inner) - {value.name for value in proto.graph.output})
    proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in extra)
    for problem in model.source.weights.problems():
        raise RunError(problem)
    if model.path:
        folder = str(model.path.absolute().parent)
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", folder
        )
    try:
        return ort.onnxruntime().InferenceSession(
            proto.SerializeToString(), options, list(providers), enable_fallback=False
        )
    except Exception as error:  # ONNX Runtime's errors have no common base
        raise RunError(f"ONNX Runtime cannot load {model.name}: {cause_of(error)}.") from None


def _with_distinct_names(model: Model) -> onnx.ModelProto:
    """ONNX Runtime refuses two nodes of one name, and its profile knows nodes only by name."""
    proto = model.source.whole_proto()
    taken = set()
    for position, node in enumerate(proto.graph.node):
        name = model.source.node_name(position)
        node.name = f"{name}#{position}" if name in taken else name
        taken.add(node.name)
    return proto


def run_session(model: Model, session: Any, feeds: Mapping[str, Any]) -> dict[str, Any]:
    quiet = ort.onnxruntime().RunOptions()
    quiet.log_severity_level = 4
    # Ctrl-C does not reach a thread that is inside ONNX Runtime.
    with ThreadPoolExecutor(1) as thread:
        try:
            values = thread.submit(session.run, None, dict(feeds), quiet).result()
        except Exception as error:
            raise RunError(f"ONNX Runtime cannot run {model.name}: {cause_of(error)}.") from None
        finally:
            quiet.terminate = True
    return dict(zip((output.name for output in session.get_outputs()), values, strict=True))


def outputs_of(
    model: Model, feeds: Mapping[str, Any], inner: Sequence[str] = (), times: int = 1
) -> list[dict[str, Any]]:
    """The outputs and these inner tensors, for each of some runs."""
    session = open_model(model, ort.session_options(), ["CPUExecutionProvider"], inner)
    return [run_session(model, session, feeds) for _ in range(times)]


def sketches_of(
    model: Model, graph: Graph, feeds: Mapping[str, Any], names: Sequence[str]
) -> dict[str, Sketch]:
    sketches: dict[str, Sketch] = {}
    for batch in _batches(graph, names):
        values = outputs_of(model, feeds, batch)[0]
        sketches |= {name: Sketch.of(values[name]) for name in batch if is_numeric(values[name])}
    return sketches


def _batches(graph: Graph, names: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for name in names:
        batch.append(name)
        size += graph.tensors[name].nbytes or _UNKNOWN_BYTES
        if size > _BYTES_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
