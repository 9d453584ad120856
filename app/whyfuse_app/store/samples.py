"""The models that come with the page: its own samples, and the onnx package's architectures."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import onnx

from whyfuse.view.assets import data_folder

_ARCHITECTURES = {
    "resnet50": "ResNet-50",
    "densenet121": "DenseNet-121",
    "inception_v1": "Inception v1",
    "inception_v2": "Inception v2",
    "shufflenet": "ShuffleNet",
    "squeezenet": "SqueezeNet",
    "vgg19": "VGG-19",
    "bvlc_alexnet": "AlexNet",
    "zfnet512": "ZFNet-512",
}


class Listed(NamedTuple):
    ref: str  # what a URL calls it
    path: Path
    title: str
    shows: str = ""


@cache
def samples() -> list[Listed]:
    folder = data_folder(Path(__file__).parents[1], "sample_models")
    entries = tomllib.loads((folder / "samples.toml").read_text(encoding="utf-8"))["sample"]
    return [
        Listed(f"sample:{Path(x['file']).stem}", folder / x["file"], x["title"], x["shows"])
        for x in entries
    ]


@cache
def architectures() -> list[Listed]:
    folder = Path(onnx.__file__).parent / "backend/test/data/light"
    listed = (
        Listed(f"onnx:{name}", folder / f"light_{name}.onnx", title)
        for name, title in _ARCHITECTURES.items()
    )
    return [each for each in listed if each.path.is_file()]
