"""Damaged models give a result or a WhyfuseError. WHYFUSE_SEEDS=5000 tries more of them."""

import os
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import whyfuse
from support.random_nets import RandomNet

SAMPLES = sorted((Path(__file__).parents[2] / "sample_models").glob("*.onnx"))
SEEDS = range(int(os.environ.get("WHYFUSE_SEEDS", 200)))
NUMBERS = [0, 0, 1, -1, 2, 3, -7, 99, 2**31, -(2**63), 2**63 - 1]


def damage_bytes(dice, data):
    data = bytearray(data)
    if dice.random() < 0.1:
        return data[: dice.randrange(len(data))]
    for _ in range(dice.randint(1, 3)):  # the nodes come first, and the weights after them
        data[dice.randrange(min(len(data), 4000))] = dice.randrange(dice.choice([20, 128, 256]))
    return data


def damage_structure(dice, model):
    graph = model.graph
    node, other, number = dice.choice(graph.node), dice.choice(graph.node), dice.choice(NUMBERS)
    numbers = [dice.choice(NUMBERS) for _ in range(dice.randint(1, 5))]
    stored = dice.choice(graph.initializer or [onnx.TensorProto()])
    described = dice.choice(graph.input).type.tensor_type
    match dice.randrange(14):
        case 0:
            node.op_type = other.op_type
        case 1 if node.input:
            node.input[dice.randrange(len(node.input))] = dice.choice(
                ["", stored.name, *other.input]
            )
        case 2:
            del dice.choice([node.input, node.output, node.attribute, node.attribute])[-1:]
        case 3:
            node.input.append(stored.name)
        case 4:
            node.attribute.extend(list(other.attribute))
        case 5 if node.attribute:
            attribute = dice.choice(node.attribute)
            value = dice.choice([number, numbers, 0.5, "text"])
            attribute.CopyFrom(helper.make_attribute(attribute.name, value))
        case 6 if node.attribute:
            attribute = dice.choice(node.attribute)
            if attribute.ints:
                attribute.ints[dice.randrange(len(attribute.ints))] = number
            else:
                attribute.i = number
        case 7:
            stored.dims[:] = numbers[1:]
        case 8:
            stored.data_type = dice.randrange(27)
        case 9:
            stored.CopyFrom(numpy_helper.from_array(np.array(numbers), stored.name))
        case 10:
            described.ClearField(dice.choice(["shape", "shape", "elem_type"]))
        case 11 if described.shape.dim:
            dice.choice(described.shape.dim).dim_value = number
        case 12:
            model.opset_import[0].version = dice.randrange(30)
        case 13 if node.output:
            node.output[0] = ""


@pytest.mark.parametrize("seed", SEEDS)
def test_a_damaged_model_gives_a_result_or_a_clear_error(seed, tmp_path):
    dice, net, path = random.Random(seed), RandomNet(seed), tmp_path / "model.onnx"
    model = onnx.load(dice.choice(SAMPLES)) if seed % 2 else net.model(*net.outputs)
    if seed % 3:
        for _ in range(dice.randint(1, 4)):
            damage_structure(dice, model)
    data = model.SerializeToString()
    path.write_bytes(data if seed % 3 else damage_bytes(dice, data))
    with suppress(whyfuse.WhyfuseError):
        result = whyfuse.optimize(whyfuse.load(path), **{**net.settings(), "dims": {}})
        result.to_dict()
        result.to_onnx()
