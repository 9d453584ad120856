import pytest

import whyfuse
from support.net import Net


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"backends": ["GpuAc"]}, "no backend named 'GpuAc'; did you mean 'GpuAcc'"),
        ({"backends": []}, "No backend is chosen"),
        ({"backends": ["CpuRef", "cpuref"]}, "CpuRef is listed twice"),
        ({"backends": ["nowhere.toml"]}, "nowhere.toml cannot be read"),
        ({"selector": "splitid"}, "did you mean 'split-id'"),
        ({"disable": ["fold-pads"]}, "did you mean 'fold-pad'"),
        ({"pin": ["neg"]}, "pin takes a dict"),
        ({"fp61": True}, "did you mean 'fp16'"),
        ({"dims": {"bach": 1}}, "no input size named 'bach'; did you mean 'batch'"),
        ({"dims": {"batch": 0}}, "whole number from 1 to 2³¹ − 1, not 0"),
        ({"backend_options": {"CpuAcc": {"budget": 1}}}, "CpuAcc has no option 'budget'"),
    ],
)
def test_a_wrong_option_gets_one_sentence(settings, words):
    net = Net()
    net.op("Neg", net.input(shape=["batch"]))
    with pytest.raises(whyfuse.WhyfuseError) as caught:
        whyfuse.optimize(net.model(), **settings)
    assert words in str(caught.value)
