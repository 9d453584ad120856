from pathlib import Path

import pytest

import whyfuse

SAMPLES = Path(__file__).parents[2] / "sample_models"


@pytest.fixture(scope="session")
def sample():
    def optimized(name, **settings):
        return whyfuse.optimize(whyfuse.load(SAMPLES / f"{name}.onnx"), **settings)

    return optimized


@pytest.fixture
def segmenter(sample):
    return sample("tiny_segmenter", dims={"batch": 1})
