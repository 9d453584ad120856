"""Puts the benchmark's models into a folder. MiniLM and Piper come from Hugging Face.

python benchmarks/models.py FOLDER
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.net import Net

ARCHITECTURES = Path(onnx.__file__).parent / "backend" / "test" / "data" / "light"
FLOAT = onnx.TensorProto.FLOAT
DOWNLOADS = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "piper_high": ("rhasspy/piper-voices", "en/en_GB/cori/high/en_GB-cori-high.onnx"),
}


def deep(nodes: int) -> onnx.ModelProto:
    """A residual net."""
    net = Net()
    x = net.input()
    for _ in range(nodes // 7):
        inner = net.op("Relu", net.batch_norm(net.conv(x)))
        x = net.op("Relu", net.op("Add", net.batch_norm(net.conv(inner)), x))
    return net.model(x)


def wide(nodes: int) -> onnx.ModelProto:
    """Every branch reads the input, and one Concat reads every branch."""
    net = Net()
    x = net.input()
    branches = [net.op("Relu", net.conv(x, kernel=1)) for _ in range(nodes // 2)]
    return net.model(net.op("Concat", *branches, axis=1))


def split(nodes: int) -> onnx.ModelProto:
    """A ladder in which every fourth layer is one that only CpuRef takes."""
    net = Net()
    x = net.input()
    for _ in range(nodes // 4):
        x = net.op("Add", net.op("Cos", net.op("Relu", net.conv(x, kernel=1))), x)
    return net.model(x)


def heavy(folder: Path, layers: int = 12, width: int = 8192) -> Path:
    """Saves a chain of MatMuls whose weights, 3.2 GB of them, are in a file of their own."""
    nodes, weights = [], []
    values = np.random.default_rng(0).random((width, width), np.float32)
    with (folder / "heavy.data").open("wb") as file:
        for at in range(layers):
            weight = onnx.TensorProto(name=f"w{at}", dims=values.shape, data_type=FLOAT)
            weight.data_location = weight.EXTERNAL
            place = {"location": "heavy.data", "offset": file.tell(), "length": values.nbytes}
            for key, value in place.items():
                weight.external_data.add(key=key, value=str(value))
            values.tofile(file)
            weights.append(weight)
            nodes.append(helper.make_node("MatMul", [f"x{at}", weight.name], [f"x{at + 1}"]))
    ends = ([helper.make_tensor_value_info(f"x{at}", FLOAT, [1, width])] for at in (0, layers))
    graph = helper.make_graph(nodes, "heavy", *ends, weights)
    onnx.save(helper.make_model(graph), folder / "heavy.onnx")
    return folder / "heavy.onnx"


def main(folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    folder.mkdir(parents=True, exist_ok=True)
    for name in ("resnet50", "densenet121", "inception_v1"):
        shutil.copyfile(ARCHITECTURES / f"light_{name}.onnx", folder / f"{name}.onnx")
    for name, (repository, file) in DOWNLOADS.items():
        shutil.copyfile(hf_hub_download(repository, file), folder / f"{name}.onnx")
    onnx.save(deep(20_000), folder / "residual20k.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
